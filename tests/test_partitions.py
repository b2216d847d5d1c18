"""--partition-by and --max-file-size: every value arrives, in order and in few files."""

import datetime
import decimal
import json
import resource
import subprocess
import time
from pathlib import Path
from random import Random

import numpy as np
import pyarrow as pa
import pyarrow.dataset
import pyarrow.parquet as pq
import pytest
from folders import by_id, data_files, days, harmless_refusal, listed, names, write_days
from program import PROGRAM, connect_duckdb, decant, read, write, write_stream
from random_tables import LEAVES, random_fields, random_table
from values import assert_same_values, values

TYPED = ["parquet", "orc", "avro", "feather", "arrow-stream"]
EVERY = [*TYPED, "csv", "tsv", "jsonl", "json"]
AWKWARD = [
    *("../x", "..", ".", "a/b", "/", "a\\b", "%", "%2F", "a=b", "a b", " a ", "a+b", "*", "?"),
    *("é", "日本", "😀", "line\nend", "\0", "_x", ".x", "12", "007", "1.50", "true", "A", "a"),
]


def keyed(keys, name="key"):
    return pa.table({"id": range(len(keys)), name: keys})


def partition(table, *options, by="key"):
    return decant(
        "convert", write_stream("in.arrows", table), "out", "--partition-by", by, *options
    )


def refused(table, *options, by="key"):
    source = write_stream("in.arrows", table)
    return harmless_refusal("convert", source, "out", "--partition-by", by, *options)


def scattered(rows, partitions, seed=0):
    rng = np.random.default_rng(seed)
    return pa.table(
        {
            "id": np.arange(rows),
            "key": rng.integers(0, partitions, rows),
            "noise": rng.random(rows),
            "word": pa.array(rng.integers(0, 50, rows)).cast(pa.string()),
        }
    )


def test_nested_folders_hold_the_other_columns():
    write("a.csv", "a,x,b\n1,p,u\n2,q,\n1,r,u\n1,s,v\n")
    report = json.loads(decant("convert", "a.csv", "out", "--partition-by", "b,a", "--json").out)
    assert (report["rows"], report["columns"], report["files"]) == (4, 3, 3)
    assert names() == [
        "_SUCCESS",
        "b=__HIVE_DEFAULT_PARTITION__/a=2/part-00000.parquet",
        "b=u/a=1/part-00000.parquet",
        "b=v/a=1/part-00000.parquet",
    ]
    assert report["bytes"] == sum(path.stat().st_size for path in data_files())
    own = pq.ParquetFile("out/b=u/a=1/part-00000.parquet").read()
    assert own.to_pydict() == {"x": ["p", "r"]}
    assert read("out").sort_by("x") == read("a.csv")
    assert listed() == ["a.csv", "out"]


@pytest.mark.parametrize(
    ("out", "options", "name"),
    [
        ("out/", [], "part-00000.parquet"),
        ("out.orc/", [], "part-00000.orc"),
        ("out.csv.gz/", [], "part-00000.csv.gz"),
        ("out.csv/", ["--to", "avro"], "part-00000.avro"),
        ("out/", ["--to", "jsonl", "--compression", "zstd"], "part-00000.jsonl.zst"),
    ],
)
def test_format_comes_from_the_option_or_the_name(out, options, name):
    decant("convert", write("a.csv", "a\n1\n"), out, *options)
    assert names(out) == ["_SUCCESS", name]
    assert read(out).to_pydict() == {"a": [1]}


@pytest.mark.parametrize("form", EVERY)
def test_awkward_values_come_back_and_stay_inside(form):
    table = keyed([*AWKWARD, "", None, "__HIVE_DEFAULT_PARTITION__", "NULL"])
    assert "Spark refuses" in partition(table, "--to", form, "--verify").err
    assert by_id(read("out")) == table
    assert len(data_files()) == table.num_rows
    assert listed() == ["in.arrows", "out"]


@pytest.mark.parametrize("name", ["_key", ".key", "..", "a/b", "a=b", "a b", "%41", "ключ"])
def test_awkward_column_names_come_back(name):
    table = keyed(["x", "y"], name)
    partition(table, by=name)
    assert by_id(read("out")) == table
    assert by_id(pa.dataset.dataset("out", partitioning="hive").to_table()) == table


def test_pyarrow_and_duckdb_read_the_values():
    table = keyed([value for value in AWKWARD if value != "\0"] + ["", None])
    partition(table)
    assert by_id(pa.dataset.dataset("out", partitioning="hive").to_table()) == table
    query = "select id, key from read_parquet('out/*/*.parquet', hive_partitioning = true)"
    assert sorted(connect_duckdb().sql(query).fetchall()) == list(enumerate(values(table["key"])))


def test_duckdb_reads_typed_values():
    row = {
        "n": -5,
        "day": datetime.date(2024, 1, 31),
        "at": datetime.datetime(2024, 1, 31, 1, 2, 3),
    }
    partition(pa.Table.from_pylist([{"id": 0, **row}]), by="n,day,at")
    # DuckDB does not find timestamps by itself, in its own folders either.
    query = "from read_parquet('out/**/*.parquet', hive_types = {'at': timestamp})"
    found = connect_duckdb().sql(query).to_arrow_table()
    assert found.to_pylist() == [{"id": 0, **row}]


@pytest.mark.parametrize("form", TYPED)
def test_types_and_positions_come_back(form):
    table = pa.table(
        {
            "text": ["12", "13"],
            "id": [0, 1],
            "small": pa.array([1, None], pa.int32()),
            "price": pa.array([decimal.Decimal("1.50")] * 2, pa.decimal128(5, 2)),
            "last": ["x", "y"],
        }
    )
    partition(table, "--to", form, by="price,text,small")
    assert by_id(read("out")) == table


def test_strings_that_text_files_would_not_give_back_get_a_notice():
    table = keyed(["1.5", "2.50"])
    assert "read as double" in partition(table, "--to", "jsonl").err
    assert by_id(read("out", "--cast", "key=string")) == table


@pytest.mark.parametrize("kind", LEAVES, ids=str)
def test_any_scalar_type_partitions_or_is_refused(kind):
    table = random_table(Random(3), [pa.field("key", kind)], [40, 25])
    table = table.append_column("id", pa.array(range(table.num_rows)))
    if kind in (pa.json_(), pa.month_day_nano_interval()):
        assert "cannot hold a value of" in refused(table)
        return
    printed = decant("cat", write_stream("in.arrows", table), "--to", "jsonl").out.splitlines()
    table = pa.concat_tables(table.slice(i, 1) for i, line in enumerate(printed) if len(line) < 90)
    partition(table)
    back = read("out")
    assert back.schema == table.schema
    assert dict(zip(values(back["id"]), values(back["key"]), strict=True)) == dict(
        zip(values(table["id"]), values(table["key"]), strict=True)
    )


@pytest.mark.parametrize("seed", range(15))
def test_random_columns_survive_splitting_and_spilling(seed):
    rng = Random(seed)
    table = random_table(rng, random_fields(rng, 4, depth=2), [90, 0, 210])
    keys = [rng.randrange(rng.choice([3, 400])) for _ in range(table.num_rows)]
    table = table.append_column("the key", pa.array(keys))
    memory = rng.choice(["100kB", "64MB"])
    partition(table, "--to", TYPED[seed % 5], "--memory", memory, "--verify", by="the key")
    back = read("out")
    order = sorted(range(len(keys)), key=keys.__getitem__)
    for name in table.column_names:
        own = values(table[name])
        assert values(back[name]) == [own[row] for row in order], name


@pytest.mark.parametrize(
    ("table", "by", "message"),
    [
        (keyed(["x" * 252]), "key", "over 255 bytes"),
        (keyed(["/" * 90]), "key", "over 255 bytes"),
        (keyed([[1]]), "key", "cannot hold a value of list<int64>"),
        (keyed([1]), "nope", "not a column"),
        (keyed([1]), "key,key", "twice"),
        (keyed([1]), "key,id", "leaves none for the files"),
    ],
)
def test_what_no_folder_can_stand_for_is_refused(table, by, message):
    assert message in refused(table, by=by)


def test_longest_name_is_written():
    partition(keyed(["x" * 251]))
    assert read("out") == keyed(["x" * 251])


def test_ten_thousand_partitions_in_little_memory_and_few_open_files():
    table = scattered(3_000_000, 10_000)
    pq.write_table(table, "in.parquet", row_group_size=100_000)
    command = [PROGRAM, "convert", "in.parquet", "out", "--partition-by", "key", "--memory", "32MB"]
    limit = lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64))  # noqa: E731
    peak = 0
    with subprocess.Popen(command, preexec_fn=limit) as process:  # noqa: PLW1509
        while process.poll() is None:
            status = Path(f"/proc/{process.pid}/status").read_text()
            peak = max([peak, *(int(s.split()[1]) for s in status.split("\n") if "RssAnon" in s)])
            time.sleep(0.01)
    assert process.returncode == 0
    assert 0 < peak < 64 << 10 < table.nbytes >> 10
    files = data_files()
    assert len(files) == 10_000
    assert {pq.read_metadata(path).num_row_groups for path in files[::50]} == {1}
    assert read("out") == table.sort_by("key")


@pytest.mark.parametrize("shape", ["few", "hundreds", "skewed", "sorted", "late"])
@pytest.mark.parametrize("memory", ["2MB", "256MB"])
def test_rows_keep_their_order_in_one_file_for_each_partition(shape, memory):
    table = scattered(400_000, 5 if shape == "few" else 300)
    ids, keys = table["id"].to_numpy(), table["key"].to_numpy()
    shapes = {
        "skewed": np.where(ids % 3 == 0, keys, 7),
        "sorted": ids // 9000,
        "late": np.where(ids < 300_000, keys % 2, keys),
    }
    table = table.set_column(1, "key", pa.array(shapes.get(shape, keys)))
    pq.write_table(table, "in.parquet", row_group_size=70_000)
    decant("convert", "in.parquet", "out", "--partition-by", "key", "--memory", memory, "--verify")
    assert len(data_files()) == len(table["key"].unique())
    assert read("out") == table.sort_by("key")


def test_row_group_size_holds_in_each_partition():
    partition(scattered(200_000, 20), "--row-group-size", "4000", "--memory", "2MB")
    for path in data_files():
        metadata = pq.read_metadata(path)
        sizes = [metadata.row_group(i).num_rows for i in range(metadata.num_row_groups)]
        assert sizes[:-1] == [4000, 4000]


def test_late_change_of_type_starts_again():
    rows = [(i % 3, i) for i in range(400_000)]
    rows[200_000] = ("x", 200_000)
    write_days(rows)
    assert len(data_files()) == 4
    assert sorted(days()) == sorted((str(day), number) for day, number in rows)


def test_wrong_guess_at_a_start_makes_no_folder():
    text = "".join(f'{i % 2},"{"7,inner\n" * 40}",{i}\n' for i in range(60_000))
    decant("convert", write("a.csv", "key,text,id\n" + text), "out", "--partition-by", "key")
    assert listed("out") == ["_SUCCESS", "key=0", "key=1"]
    assert by_id(read("out")) == read("a.csv")


def test_no_rows_leave_a_readable_data_set_that_takes_more():
    table = pa.table({"day": [1], "id": [1]}).slice(0, 0)
    assert "no partitions" in partition(table, by="day").err
    assert read("out") == table
    assert pq.read_table("out") == table
    write_days([(1, 5)], "--append")
    assert names() == ["_SUCCESS", "day=1/part-00000.parquet"]
    assert "as it was" in partition(table, "--overwrite", by="day").err
    assert days() == [(1, 5)]


@pytest.mark.parametrize("form", [*EVERY, "csv.gz", "json.zst"])
@pytest.mark.parametrize(("limit", "rows"), [(6_000, 3_000), (400_000, 200_000)])
def test_files_stay_under_the_size_and_list_in_order(form, limit, rows):
    table = scattered(rows, 1000).drop_columns("word")
    out = "out." + form.replace("arrow-stream", "arrows")
    decant("convert", write_stream("in.arrows", table), out, "--max-file-size", limit, "--verify")
    sizes = [path.stat().st_size for path in data_files(out)]
    assert max(sizes) <= limit
    assert len(sizes) > 3
    assert sum(sizes) > 0.55 * limit * len(sizes)
    assert_same_values(read(*data_files(out)), table)


def test_bloom_filters_count_towards_the_size():
    table = scattered(50_000, 3)
    partition(table, "--max-file-size", "60kB", "--bloom", "id")
    assert max(path.stat().st_size for path in data_files()) <= 60 << 10
    assert read("out", "--where", "id = 777") == table.slice(777, 1)


def test_no_memory_at_all_loses_no_row():
    table = scattered(3000, 200)
    partition(table, "--memory", "1", "--limit", 3000)
    assert read("out") == table.sort_by("key")


def test_partitions_roll_too():
    table = scattered(100_000, 3)
    partition(table, "--max-file-size", "100kB")
    assert max(path.stat().st_size for path in data_files()) <= 100 << 10
    assert read("out") == table.sort_by("key")


def test_row_over_the_size_gets_its_own_file():
    table = keyed(["a", "b" * 9000, "c"])
    source = write_stream("in.arrows", table)
    assert "1 row too large" in decant("convert", source, "out.csv", "--max-file-size", 5000).err
    assert [path.stat().st_size > 5000 for path in data_files("out.csv")] == [False, True, False]
    assert read("out.csv") == table


@pytest.mark.parametrize("room", [-50, 20])
def test_size_that_no_row_fits_is_refused(room):
    source = write_stream("in.arrows", keyed(range(100)))
    decant("convert", source, "none.parquet", "--limit", 0)
    limit = Path("none.parquet").stat().st_size + room
    assert "a larger --max-file-size" in harmless_refusal(
        "convert", source, "out", "--max-file-size", limit
    )
