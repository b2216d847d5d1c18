"""What RCFile's cells are taken for, and how much of a file is read."""

import json
import struct
from datetime import date, datetime
from pathlib import Path
from random import Random

import pyarrow as pa
import pytest
from corpus import CORPUS, each_file, needs_corpus
from program import decant, read, refusal, write, write_stream
from random_tables import LEAVES, random_fields, random_table
from rcfile_files import group, header, rcfile, sized, vint
from test_round_trip import FORMATS, assert_round_trip
from values import assert_same_values

PEOPLE = [[b"1", b"22", b"\\N"], [b"ann", b"", b"\\N"]]
BINARY_PEOPLE = [[vint(1), vint(22), b""], [b"ann", b"\xbf", b""]]
PEOPLE_COLUMNS = {"id": [1, 22, None], "name": ["ann", "", None]}
PEOPLE_SCHEMA = ["--schema", "id int, name string"]
SERDES = "ROW FORMAT SERDE 'org.apache.hadoop.hive.serde2.columnar"


def columns_of(content, *options):
    return read(write("a.rc", content), *options).to_pydict()


@each_file("rcfile/*/*.rc", "rcfile/*/*.rcfile")
def test_corpus_file_is_whole(path):
    assert int(decant("count", path).out) == read(path).num_rows > 0
    decant("validate", path)


@needs_corpus
@pytest.mark.parametrize(
    ("name", "twin", "kinds"),
    [
        *((f"hive/smbbucket_{n}.rc", f"smbbucket_{n}.txt", "is") for n in (1, 2, 3)),
        ("impala/oldrcfile.rc", "smbbucket_1.txt", "is"),
        ("hive/part.rc", "part_tiny.txt", "issssisds"),
    ],
)
def test_corpus_file_equals_its_text(name, twin, kinds):
    names = {"i": "int", "s": "string", "d": "double"}
    schema = ", ".join(f"c{i} {names[kind]}" for i, kind in enumerate(kinds))
    rows = read(CORPUS / "rcfile" / name, "--schema", schema).to_pylist()
    lines = (CORPUS / "rcfile/hive" / twin).read_text().splitlines()
    parsers = [{"i": int, "s": str, "d": float}[kind] for kind in kinds]
    wanted = [
        [parse(text) for parse, text in zip(parsers, line.split("\1"), strict=False)]
        for line in lines
    ]
    assert sorted(list(row.values()) for row in rows) == sorted(wanted)


@needs_corpus
def test_corpus_file_of_nested_columns():
    schema = "m map<string,string>, s struct<i:int,s:string,d:double>"
    path = CORPUS / "rcfile/hive/complex.rcfile"
    [row, _] = read(path, "--schema", schema, "--select", "m,s").to_pylist()
    assert row["m"] == [("mymapk3", "mymapv3"), ("mymapk4", "mymapv4")]
    assert row["s"] == {"i": 2, "s": "bye", "d": 3.5}


def seeded_table(seed):
    rng = Random(1000 + seed)
    leaves = [pa.field(f"c{i}", kind) for i, kind in enumerate(LEAVES)]
    return random_table(rng, random_fields(rng, 6, depth=3) if seed else leaves, [70, 0, 30])


@pytest.mark.parametrize("seed", range(12))
def test_random_table_comes_back_from_the_text_serde(seed):
    [form] = [form for form in FORMATS if form["name"] == "rcfile"]
    assert_round_trip(seeded_table(seed), form, "--out-serde", "text")


@pytest.mark.parametrize("seed", range(12))
def test_random_table_goes_on_to_parquet_with_its_types(seed):
    table = seeded_table(seed)
    decant("convert", write_stream("source.arrows", table), "a.rc", "--row-group-size", 40)
    decant("convert", "a.rc", "a.parquet")
    assert_same_values(read("a.parquet"), table)


def test_runs_of_sizes_of_every_length():
    rng = Random(0)
    runs = [[b"x" * rng.choice([0, 1, 2, 127, 128, 300])] * n for n in [*range(1, 130), 9000]]
    cells = [cell for run in runs for cell in run]
    assert columns_of(rcfile([cells]))["_c0"] == [cell.decode() for cell in cells]


@pytest.mark.parametrize("cells", [PEOPLE, BINARY_PEOPLE])
def test_serde_is_the_one_that_fits(cells):
    assert columns_of(rcfile(cells), *PEOPLE_SCHEMA) == PEOPLE_COLUMNS


@pytest.mark.parametrize(
    ("cells", "kind", "as_text", "as_binary"),
    [
        ([b"7", b"0"], "int", [7, 0], [55, 48]),
        ([b"a", b"", b"\\N"], "string", ["a", "", None], ["a", None, "\\N"]),
        ([b"12345.75"], "double", [12345.75], list(struct.unpack(">d", b"12345.75"))),
    ],
)
def test_cells_that_fit_both_serdes_are_refused(cells, kind, as_text, as_binary):
    content, statement = rcfile([cells]), f"CREATE TABLE t (v {kind})"
    for schema in (f"v {kind}", f"{statement} STORED AS RCFILE"):
        assert "--serde" in refusal("cat", write("a.rc", content), "--schema", schema)
    for serde, name, wanted in [
        ("text", "ColumnarSerDe", as_text),
        ("binary", "LazyBinaryColumnarSerDe", as_binary),
    ]:
        assert columns_of(content, "--schema", statement, "--serde", serde)["v"] == wanted
        schema = f"{statement} {SERDES}.{name}' STORED AS RCFILE"
        assert columns_of(content, "--schema", schema)["v"] == wanted


def test_serde_is_not_needed_where_both_agree():
    assert columns_of(rcfile([[b"a", b"bc"]]), "--schema", "v string") == {"v": ["a", "bc"]}


def test_serde_is_shown_by_a_later_group_or_an_unselected_column():
    assert columns_of(rcfile([[b"7"]], [[b"12"]]), "--schema", "v int")["v"] == [7, 12]
    assert columns_of(rcfile([[b"7"]], [[vint(300)]]), "--schema", "v int")["v"] == [55, 300]
    options = ["--schema", "v int, w int", "--select", "v"]
    assert columns_of(rcfile([[b"7"], [b"12"]]), *options)["v"] == [7]


def test_text_under_a_wrong_type_is_not_taken_for_binary():
    source = write("a.rc", rcfile([[b"Y", b"N"], [b"12", b"13"]]))
    assert "'Y'" in refusal("cat", source, "--schema", "v int, w int", "--select", "v")


def test_cells_without_a_schema_lose_nothing():
    content = rcfile([*PEOPLE, [b"a", b"b", b""]], [[b"3"], ["é".encode()], [b"\xff"]])
    assert columns_of(content) == {
        "_c0": ["1", "22", None, "3"],
        "_c1": ["ann", "", None, "é"],
        "_c2": [b"a", b"b", None, b"\xff"],
    }
    assert "--schema" in decant("cat", "a.rc").err
    assert columns_of(rcfile([[b"\xc3", b"\xa9"]])) == {"_c0": [b"\xc3", b"\xa9"]}


def test_columns_that_the_file_lacks_are_null():
    options = ["--schema", "id int, name string, born date"]
    assert columns_of(rcfile(PEOPLE), *options) == PEOPLE_COLUMNS | {"born": [None] * 3}
    assert "2 columns, and the schema has 3" in decant("cat", "a.rc", *options).err


def test_columns_that_the_schema_lacks_are_not_dropped():
    source = write("a.rc", rcfile(PEOPLE))
    assert "2 columns, and the schema has 1" in refusal("cat", source, "--schema", "id int")
    assert read(source, "--schema", "id int", "--select", "id").to_pydict() == {"id": [1, 22, None]}


def test_partitions_of_a_table_may_differ_in_serde():
    for day, cells in [(1, PEOPLE), (2, BINARY_PEOPLE)]:
        Path(f"t/day={day}").mkdir(parents=True)
        write(f"t/day={day}/000000_0", rcfile(cells))
    schema = "CREATE TABLE t (id int, name string) PARTITIONED BY (day int) STORED AS RCFILE"
    wanted = {name: cells * 2 for name, cells in PEOPLE_COLUMNS.items()}
    assert read("t", "--schema", schema).to_pydict() == wanted | {"day": [1, 1, 1, 2, 2, 2]}


def test_struct_may_gain_fields_but_not_lose_them():
    content = rcfile([[b"\3" + vint(300) + sized(b"x")]])
    options = ["--serde", "binary", "--schema"]
    wide = columns_of(content, *options, "s struct<a:bigint,b:string,c:int>")
    assert wide == {"s": [{"a": 300, "b": "x", "c": None}]}
    assert "binary SerDe" in refusal("cat", "a.rc", *options, "s struct<a:int>")


@pytest.mark.parametrize(
    ("serde", "cells"), [("text", [b"\xe9", b"", b"\\N"]), ("binary", [b"\xe9", b"\xbf", b""])]
)
def test_strings_that_are_not_utf8_are_read_as_bytes(serde, cells):
    options = ["--schema", "v string", "--serde", serde]
    assert "UTF-8" in refusal("cat", write("a.rc", rcfile([cells])), *options)
    assert read("a.rc", *options, "--cast", "v=binary")["v"].to_pylist() == [b"\xe9", b"", None]


def test_cast_of_a_time_rounds_from_the_stored_value():
    content = rcfile([[struct.pack(">I", 2**31 + 1) + vint(987_654_321)]])
    options = ["--schema", "t timestamp", "--cast", "t=timestamp[ms]"]
    assert columns_of(content, *options) == {"t": [datetime(1970, 1, 1, 0, 0, 1, 123_000)]}


def test_calendar_of_old_dates():
    cells, options = [[vint(-719_162)]], ["--schema", "d date"]
    assert columns_of(rcfile(cells), *options) == {"d": [date(1, 1, 3)]}
    assert "binary:gregorian" in decant("cat", "a.rc", *options).err
    first = {"d": [date(1, 1, 1)]}
    assert columns_of(rcfile(cells), *options, "--serde", "binary:gregorian") == first
    assert columns_of(rcfile(cells, metadata={"presto.writer.version": "1"}), *options) == first


def test_unselected_column_is_not_decompressed():
    write("a.rc", header(2, deflate=True) + group(PEOPLE, deflate=True, stored=b"no deflate"))
    assert read("a.rc", *PEOPLE_SCHEMA, "--select", "id")["id"].to_pylist() == [1, 22, None]
    assert read("a.rc", "--select", "_c0").num_rows == 3
    assert read("a.rc", *PEOPLE_SCHEMA, "--serde", "text", "--where", "id = 5").num_rows == 0
    assert decant("count", "a.rc").out == b"3\n"
    assert "byte " in refusal("cat", "a.rc", *PEOPLE_SCHEMA)


@pytest.mark.parametrize("serde", ["text", "binary"])
def test_large_file_has_row_groups_of_4_mb_that_threads_share(serde):
    ids = pa.array(range(150_000))
    words = pa.array([None if n % 7 == 0 else "word " * (n % 41) for n in range(len(ids))])
    table = pa.table({"id": ids, "words": words})
    source = write_stream("source.arrows", table)
    decant("convert", source, "a.rc", "--out-serde", serde, "--compression", "none")
    report = json.loads(decant("inspect", "a.rc", "--json").out)
    assert report["rows"] == len(ids)
    assert 3 <= report["units"]["row group"] <= 5
    sizes = [column["bytes"] for column in report["columns"]]
    assert 0.95 < sum(sizes) / Path("a.rc").stat().st_size < 1
    assert sizes[1] > 10 * sizes[0]
    assert read("a.rc", "--threads", 3).equals(table)
    assert read("a.rc", "--where", "id % 1000 = 3").equals(table.take([*range(3, len(ids), 1000)]))


def test_options_that_do_not_apply_are_refused():
    source = write("a.csv", "id\n1\n")
    assert "text or binary" in refusal("convert", source, "a.rc", "--out-serde", "lazy")
    assert "--out-serde text" in refusal("convert", source, "a.rc", "--out-null", "NA")


def test_own_file_is_read_under_the_lower_case_names_of_its_table():
    decant("convert", write("a.csv", "UserID,Name\n7,ann\n"), "a.rc")
    assert read("a.rc", "--schema", "userid bigint, name string").to_pylist() == [
        {"userid": 7, "name": "ann"}
    ]


def test_another_writers_table_keeps_its_serde():
    Path("t").mkdir()
    write("t/000000_0", rcfile(PEOPLE))
    assert "--to rcfile" in refusal("convert", "t", "--in-place")
    append = ["convert", write("a.csv", "id,name\n7,bo\n"), "t", "--append"]
    assert "--out-serde" in refusal(*append)
    decant(*append, "--out-serde", "text")


def test_appended_file_has_the_tables_serde_and_order():
    Path("t").mkdir()
    decant("convert", write("a.csv", "id,name\n1,ann\n"), "t/a.rc", "--out-serde", "text")
    decant("convert", write("b.csv", "name,id\nbo,7\n"), "t", "--append")
    assert b"LazyBinary" not in Path("t/part-00000.rc").read_bytes()
    assert read("t/part-00000.rc").column_names == ["id", "name"]
