"""Folders and globs as one table."""

import resource
from datetime import UTC, date, datetime
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.orc
import pyarrow.parquet as pq
import pytest
from program import capped, decant, explained, json_lines, read, refusal, write


def put(path, content=None, **columns):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    if content is not None:
        return write(path, content)
    pq.write_table(pa.table(columns), path)
    return path


def few_descriptors():
    resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256))


def test_a_folder_is_read_in_the_order_of_its_names_without_hidden_files():
    for number in 10, 2, 1:
        put(f"in/part-{number}.parquet", id=[number])
    put("in/sub/part-0.csv", "id\n11\n")
    for hidden in "_SUCCESS", ".part-1.parquet.crc", "_temporary/0/a.parquet", ".git/a.csv":
        put(f"in/{hidden}", 'not a table,\n"')
    assert read("in").to_pydict() == {"id": [1, 2, 10, 11]}


@pytest.mark.parametrize(
    ("pattern", "ids"),
    [
        ("in/*.csv", [1]),
        ("in/*/*.csv", [2, 3]),
        ("in/**/*.csv", [1, 2, 4, 3]),
        ("in/[xz]", [2, 4]),
        ("i?/y/c.csv", [3]),
        ("in/**", [1, 2, 4, 3]),
    ],
)
def test_globs(pattern, ids):
    for number, path in enumerate(["a.csv", "x/b.csv", "y/c.csv", "x/deep/d.csv", "_x/e.csv"], 1):
        put(f"in/{path}", f"id\n{number}\n")
    assert read(pattern)["id"].to_pylist() == ids


def test_a_name_with_wildcards_is_first_a_name():
    put("a[1].csv", "id\n1\n")
    put("a1.csv", "id\n2\n")
    assert read("a[1].csv")["id"].to_pylist() == [1]


def test_nothing_to_read_is_refused():
    put("in/_SUCCESS", "")
    assert "the folder has no data files" in refusal("count", "in")
    assert "no file matches" in refusal("count", "in/*.csv")
    Path("in/loop").symlink_to(".")
    assert "leads back" in refusal("count", "in")


def test_a_file_of_no_known_format_is_not_passed_over():
    put("in/a.csv", "id\n1\n")
    put("in/notes.md", "hello")
    assert "in/notes.md" in refusal("count", "in")


@pytest.mark.parametrize(
    ("marker", "name", "inputs"),
    [
        ("_delta_log/0.json", "Delta Lake", ["t", "t/*", "t/data/../**/*.parquet"]),
        (".hoodie/hoodie.properties", "Hudi", ["t"]),
        ("metadata/v1.metadata.json", "Iceberg", ["t", "t/data", "t/data/k=1/*.parquet"]),
        ("delta_0000001_0000001_0000/bucket_00000", "Hive ACID", ["t"]),
    ],
)
def test_a_table_with_a_log_is_not_read_as_loose_files(marker, name, inputs):
    put("t/data/k=1/a.parquet", id=[1])
    put(f"t/{marker}", "{}")
    for path in inputs:
        assert name in refusal("count", path)


WIDENINGS = [
    (pa.int8(), -3, pa.int64(), 2**40, pa.int64()),
    (pa.uint32(), 2**32 - 1, pa.int8(), -1, pa.int64()),
    (pa.uint64(), 2**64 - 1, pa.int8(), -1, pa.decimal128(20, 0)),
    (pa.int64(), 2**53, pa.float32(), 0.5, pa.float64()),
    (pa.decimal128(5, 3), Decimal("1.125"), pa.int32(), 2**31 - 1, pa.decimal128(13, 3)),
    (pa.decimal128(38, 0), 10**37, pa.decimal128(3, 2), Decimal("0.35"), pa.decimal256(40, 2)),
    (pa.null(), None, pa.bool_(), True, pa.bool_()),
    (pa.large_string(), "a", pa.dictionary(pa.int8(), pa.string()), "b", pa.string()),
    (pa.binary(2), b"ab", pa.binary(), b"\xff", pa.binary()),
    (
        pa.timestamp("ms", "Asia/Tokyo"),
        datetime(2020, 1, 1, tzinfo=UTC),
        pa.timestamp("ns", "UTC"),
        datetime(1960, 1, 1, 0, 0, 0, 1, tzinfo=UTC),
        pa.timestamp("ns", "UTC"),
    ),
    (
        pa.timestamp("us"),
        datetime(9999, 12, 31),
        pa.timestamp("ns"),
        datetime(2020, 1, 1, 0, 0, 0, 1),
        pa.timestamp("us"),
    ),
    (pa.list_(pa.int8()), [1, None], pa.large_list(pa.int32()), [2**20], pa.list_(pa.int32())),
    (
        pa.map_(pa.string(), pa.int8()),
        [("a", 1)],
        pa.map_(pa.string(), pa.int32()),
        [("b", 2**20)],
        pa.map_(pa.string(), pa.int32()),
    ),
]


@pytest.mark.parametrize(("a_type", "a", "b_type", "b", "wide"), WIDENINGS, ids=str)
def test_types_widen(a_type, a, b_type, b, wide):
    put("a.parquet", x=pa.array([a, None], a_type))
    put("b.parquet", x=pa.array([b], b_type))
    assert read("a.parquet", "b.parquet")["x"] == pa.chunked_array([[a, None, b]], wide)
    assert read("b.parquet", "a.parquet")["x"] == pa.chunked_array([[b, a, None]], wide)


def test_a_date_widens_to_a_time():
    put("in/a.parquet", x=[date(2020, 1, 2)])
    put("in/b.parquet", x=[datetime(2021, 1, 1, 5)])
    assert read("in")["x"].to_pylist() == [datetime(2020, 1, 2), datetime(2021, 1, 1, 5)]


def test_structs_merge_by_name():
    put("in/a.parquet", s=[{"a": 1, "b": "x"}, None])
    put("in/b.parquet", s=[{"c": True, "a": 0.5}])
    assert read("in")["s"].to_pylist() == [
        {"a": 1, "b": "x", "c": None},
        None,
        {"a": 0.5, "b": None, "c": True},
    ]


def test_a_value_that_widening_would_change_is_refused():
    put("in/a.parquet", x=[1, 2**53 + 1])
    put("in/b.parquet", x=[0.5])
    message = refusal("convert", "in", "out.parquet")
    assert "in/a.parquet" in message
    assert str(2**53 + 1) in message


def test_nanoseconds_that_microseconds_lack_are_refused_beside_far_times():
    put("in/a.parquet", x=[datetime(9999, 12, 31)])
    put("in/b.parquet", x=pa.array([1], pa.timestamp("ns")))
    assert "in/b.parquet" in refusal("convert", "in", "out.parquet")


def test_orc_files_that_differ_in_unit_are_one_table():
    times = [datetime(2020, 1, 1, 0, 0, 0, 5), datetime(9999, 1, 1)]
    for number, time in enumerate(times):
        put(f"{number}.parquet", x=[time])
    Path("in").mkdir()
    pa.orc.write_table(pq.read_table("0.parquet"), "in/0.orc")
    decant("convert", "1.parquet", "in/1.orc")
    assert read("in")["x"].to_pylist() == times


def test_kinds_that_differ_are_refused_with_the_file():
    put("in/a.parquet", s=[{"x": 1}], id=[1])
    put("in/b.parquet", s=[{"x": "1"}], id=[2])
    message = refusal("count", "in", "--where", "s.x is null")
    assert "in/b.parquet, column 's.x': it is string here and int64 in an earlier input" in message
    assert read("in", "--select", "id")["id"].to_pylist() == [1, 2]


def test_text_is_read_as_the_string_that_another_format_has():
    put("in/a.parquet", zip=["007"], day=["soon"], n=[1])
    put("in/b.csv", "zip,day,n,empty\n1.50,2020-01-02,2,\n")
    put("in/c.jsonl", '{"day": "2020-01-03", "n": 2.5, "empty": 4}\n')
    assert read("in").to_pydict() == {
        "zip": ["007", "1.50", None],
        "day": ["soon", "2020-01-02", "2020-01-03"],
        "n": [1, 2, 2.5],
        "empty": [None, None, 4],
    }


def test_a_nested_date_is_read_as_the_string_that_another_format_has():
    put("in/a.parquet", s=[{"day": "soon"}], days=[["never"]])
    put("in/b.jsonl", '{"s": {"day": "2020-01-03 10:00:00+02:00"}, "days": ["2020-01-04"]}\n')
    assert read("in").to_pydict() == {
        "s": [{"day": "soon"}, {"day": "2020-01-03 10:00:00+02:00"}],
        "days": [["never"], ["2020-01-04"]],
    }


def test_nested_kinds_that_differ_are_refused_with_a_hint_that_works():
    put("in/a.parquet", s=[{"x": 1}])
    put("in/b.parquet", s=[{"x": "one"}])
    assert "--cast gives all of 's' one type" in refusal("cat", "in")
    table = read("in", "--cast", "s=struct<x: string>")
    assert table["s"].to_pylist() == [{"x": "1"}, {"x": "one"}]


@pytest.mark.parametrize("extension", ["csv", "parquet"])
def test_files_that_each_have_a_column_of_their_own_take_little_memory(extension):
    count = 1000
    for i in range(count):
        content = f"c{i}\n{i}\n" if extension == "csv" else None
        put(f"in/{i}.{extension}", content, **{f"c{i}": [i]})
    decant("convert", "in", "out.parquet", "--threads", 2, preexec_fn=capped(300))
    table = pq.read_table("out.parquet")
    assert [column.drop_null().to_pylist() for column in table] == [[i] for i in range(count)]


def test_a_folder_may_pad_the_number_that_its_files_hold():
    for month in 1, 10:
        put(f"in/month={month:02}/a.parquet", month=[month])
    assert read("in")["month"].to_pylist() == [1, 10]
    assert read("in", "--where", "month < 2")["month"].to_pylist() == [1]
    put("text/month=01/a.csv", "month\n1\n")
    assert "int64 in the files and string in the folders' names" in refusal("cat", "text")
    assert read("text", "--cast", "month=int8")["month"].to_pylist() == [1]


@pytest.mark.parametrize(
    "options",
    [("--derive", "x=new"), ("--sort-by", "new"), ("--check", "new > 0"), ("--distinct-on", "new")],
)
def test_a_transform_may_name_a_column_of_a_pruned_partition(options):
    put("in/k=1/a.parquet", id=[1])
    put("in/k=2/a.parquet", id=[2], new=[5])
    table = read("in", "--where", "k = 1", *options)
    assert table.select(["id", "new"]).to_pydict() == {"id": [1], "new": [None]}


def test_partitions_are_decoded_once_and_typed_together():
    put("in/n=1/day=2020-01-31/s=a%2Fb%2541/a.csv", "id\n1\n")
    put("in/n=20/day=__HIVE_DEFAULT_PARTITION__/s=100%/a.parquet", id=[2])
    put("in/n=3/s=/a.jsonl", '{"id": 3}')
    assert read("in").to_pydict() == {
        "id": [1, 3, 2],
        "n": [1, 3, 20],
        "s": ["a/b%41", "", "100%"],
        "day": [date(2020, 1, 31), None, None],
    }
    assert read("in", "--cast", "n=string", "--select", "n")["n"].to_pylist() == ["1", "3", "20"]


def test_two_partitions_never_become_one_number():
    for version in "1.1", "1.10":
        put(f"in/v={version}/price=2.50/a.csv", "id\n1\n")
    assert read("in").to_pydict() == {"id": [1, 1], "v": ["1.1", "1.10"], "price": [2.5, 2.5]}


def test_the_folders_around_an_input_count_where_there_are_several():
    paths = [put(f"run=7/in/k={k}/a.parquet", id=[k]) for k in (1, 2)]
    assert read(paths[0]).column_names == ["id"]
    assert read("run=7/in/k=1").column_names == ["id"]
    assert read(*paths).to_pydict() == {"id": [1, 2], "k": [1, 2]}
    assert read("run=7/in/k=2/*").to_pydict() == {"id": [2], "k": [2]}


def test_a_column_in_both_the_path_and_the_file_must_agree():
    put("in/k=1/a.parquet", k=["1"], id=[1])
    put("in/b.parquet", k=["x"], id=[2])
    assert read("in").to_pydict() == {"k": ["x", "1"], "id": [2, 1]}
    put("in/k=2/a.parquet", k=["3"], id=[3])
    assert "another value than its folder's" in refusal("convert", "in", "out.csv")


@pytest.mark.parametrize("extension", ["csv", "jsonl", "parquet", "avro"])
def test_a_saved_schema_has_the_partition_columns(extension):
    write("a.csv", "id\n1\n")
    for k in "1", "2":
        Path(f"in/k={k}").mkdir(parents=True)
        decant("convert", "a.csv", f"in/k={k}/a.{extension}")
    write("s.json", decant("schema", "in", "--cast", "k=int8", "--json").out)
    table = read("in", "--schema", "s.json", "--filename-column", "file")
    assert table["k"] == pa.chunked_array([[1, 2]], pa.int8())
    assert table["file"].to_pylist() == [f"in/k={k}/a.{extension}" for k in (1, 2)]
    write("s.json", decant("schema", "a.csv", "--json").out)
    assert "'k'" in refusal("cat", "in", "--schema", "s.json")


def test_the_filename_column_takes_no_other_column_s_place():
    put("a.csv", "id\n1\n")
    assert "a column already" in refusal("cat", "a.csv", "--filename-column", "id")


def test_pyarrow_s_partitions():
    names = ["a b", "a/b", "é=%20", "../x", None, "", "x+y"]
    table = pa.table({"id": range(7), "name": names, "day": [date(2020, 1, 1)] * 7})
    ds.write_dataset(
        table, "in", format="parquet", partitioning=["name", "day"], partitioning_flavor="hive"
    )
    assert read("in").sort_by("id") == table


def test_pruned_partitions_are_not_opened():
    put("in/year=2020/a.parquet", "damaged")
    put("in/year=2021/a.parquet", id=[1, 2])
    put("in/year=2022/a.parquet", id=[3])
    where = "year > 2020 and year % 2 = 1 and id > 1"
    assert read("in", "--where", where).to_pydict() == {"id": [2], "year": [2021]}
    assert explained("count", "in", "--where", where)["partitions"] == (1, 2)
    assert decant("count", "in", "--where", "year >= 2021").out == b"3\n"


def test_files_are_skipped_by_mixed_terms_and_missing_columns():
    put("in/k=1/a.parquet", id=[1])
    put("in/k=2/a.parquet", id=[2], fee=[5])
    put("in/k=3/a.parquet", id=[3])
    for where, ids in {
        "(k = 1 and id = 1) or (k = 2 and id = 2)": [1, 2],
        "fee = 5": [2],
        "fee is null": [1, 2, 3],
    }.items():
        assert explained("count", "in", "--where", where)["files"][0] == len(ids)
    assert read("in", "--where", "fee is null")["id"].to_pylist() == [1, 3]
    assert read("in", "--where", "k = 1", "--select", "fee").to_pydict() == {"fee": [None]}
    assert read("in", "--where", "k = 9").to_pydict() == {"id": [], "k": []}


@pytest.mark.parametrize("extension", ["parquet", "csv.gz", "avro", "feather"])
def test_more_files_than_descriptors(extension):
    decant("convert", write("a.csv", "id,name\n1,x\n2,y\n"), f"a.{extension}")
    content = Path(f"a.{extension}").read_bytes()
    for k in range(1000):
        put(f"in/k={k}/a.{extension}", content)
    decant("convert", "in", "out.parquet", preexec_fn=few_descriptors)
    assert pq.read_table("out.parquet")["k"].to_pylist() == [k // 2 for k in range(2000)]
    assert pq.read_metadata("out.parquet").num_row_groups == 1


@pytest.mark.parametrize("options", [[], ["--select", "fee,id"], ["--where", "id < 1e9"]])
def test_a_file_outside_the_sample_may_differ(options):
    for number in range(200):
        put(f"in/{number}.parquet", id=pa.array([number], pa.int32()))
    put("in/101.parquet", id=[101], fee=[0.5])
    decant("convert", "in", "out.parquet", *options)
    table = pq.read_table("out.parquet")
    assert table["id"] == pa.chunked_array([range(200)], pa.int64())
    assert table["fee"].to_pylist() == [None] * 101 + [0.5] + [None] * 98


def test_an_error_in_one_of_many_files_names_it():
    for number in range(200):
        put(f"in/{number}.parquet", id=[0, 300 if number == 101 else 1])
    message = refusal("convert", "in", "out.parquet", "--cast", "id=int8")
    assert "in/101.parquet" in message
    assert "row 2" in message


@pytest.mark.parametrize("extension", ["jsonl", "parquet", "orc", "avro", "feather"])
def test_nested_fields_are_selected_and_filtered(extension):
    rows = (
        '{"id":1,"a.b":"flat","a":{"b":"inner","c":{"d":1,"e":2}},"l":[{"x":1,"y":2},null]}\n'
        '{"id":2,"a":null,"l":[]}\n{"id":3,"a":{"c":{"d":5}}}\n'
    )
    name = f"t.{extension}"
    decant("convert", write("rows.jsonl", rows), name)
    assert read(name, "--select", "a.c.d,id,l.y,a.b").to_pydict() == {
        "a.c.d": [1, None, 5],
        "id": [1, 2, 3],
        "l.y": [[2, None], [], None],
        "a.b": ["flat", None, None],
    }
    found = decant("cat", name, "--select", "a.c.e", "--where", "a.c.d < 5")
    assert json_lines(found.out) == [{"a.c.e": 2}]
    assert "the fields of 'a.c' are d, e" in refusal("cat", name, "--select", "a.c.z")


def test_the_limit_counts_the_rows_that_are_kept():
    write("a.csv", "id\n" + "".join(f"{i}\n" for i in range(100_000)))
    assert read("a.csv", "--where", "id % 40000 = 0", "--limit", 2)["id"].to_pylist() == [0, 40000]


def test_a_filter_is_judged_by_the_whole_input_s_types():
    rows = [f"{i},padding padding\n" for i in range(200_000)]
    rows[120_000] = "x7,late\n"
    write("a.csv", "code,note\n" + "".join(rows))
    decant("convert", "a.csv", "out.csv", "--where", "code = 'x7'")
    assert Path("out.csv").read_text() == "code,note\nx7,late\n"


def test_an_empty_input_needs_a_schema_to_be_filtered():
    write("empty.jsonl", "")
    assert "--schema could give it columns" in refusal("count", "empty.jsonl", "--where", "id > 1")
    write("s.json", decant("schema", write("a.jsonl", '{"id": 1}'), "--json").out)
    assert decant("count", "empty.jsonl", "--where", "id > 1", "--schema", "s.json").out == b"0\n"


@pytest.mark.parametrize("rows", ["", "1,\n"])
def test_a_column_without_values_meets_any_type(rows):
    write("a.csv", "id,fare\n" + rows)
    assert read("a.csv", "--where", "fare > 10").num_rows == 0
    decant("convert", "a.csv", "a.parquet", "--derive", "double=fare * 2")
    assert pq.read_table("a.parquet")["double"].to_pylist() == [None] * rows.count("\n")
    assert "the columns are id, fare" in refusal("count", "a.csv", "--where", "tip > 1")
