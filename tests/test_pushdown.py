"""Parquet and ORC skip what a filter rules out, and never a row that it keeps."""

import re
from collections import Counter
from datetime import UTC, datetime, timedelta
from pathlib import Path
from random import Random
from zoneinfo import ZoneInfo

import polars as pl
import pyarrow as pa
import pyarrow.orc
import pyarrow.parquet as pq
import pyorc
import pytest
from corpus import each_file, needs_corpus
from program import attempt, connect_duckdb, decant, json_lines, read, write_stream
from random_filters import LEAVES, Sample
from random_tables import random_fields, random_table
from values import assert_same_list, assert_same_values

NOT_IN_ORC = ["uint8", "uint32", "uint64", "half", "code", "id", "clock"]


def by_decant(name, *options):
    def write(table, rng):
        bloom = ["--bloom", ",".join(table.column_names)] if rng.random() < 0.5 else []
        codec = ["--compression", rng.choice(["snappy", "zstd", "none"])]
        decant("convert", write_stream("source.arrows", table), name, *options, *bloom, *codec)
        return name

    return write


def parquet_by_pyarrow(table, rng):
    flat = [name for name in table.column_names if name not in ("outer", "flag")]
    pq.write_table(
        table,
        "a.parquet",
        row_group_size=rng.choice([500, 2500]),
        max_rows_per_page=rng.choice([50, 333, 2000]),
        write_page_index=rng.random() < 0.7,
        data_page_version=rng.choice(["1.0", "2.0"]),
        store_decimal_as_integer=rng.random() < 0.5,
        bloom_filter_options={name: {"ndv": 500} for name in rng.choice([flat, []])},
        dictionary_pagesize_limit=rng.choice([300, 2**20]),
        write_batch_size=rng.choice([17, 1024]),
        **rng.choice([{}, {"use_dictionary": False, "column_encoding": RARE_ENCODINGS}]),
    )
    return "a.parquet"


RARE_ENCODINGS = {
    "int32": "DELTA_BINARY_PACKED",
    "int64": "DELTA_BINARY_PACKED",
    "real": "BYTE_STREAM_SPLIT",
    "text": "DELTA_BYTE_ARRAY",
    "code": "DELTA_BYTE_ARRAY",
    "bytes": "DELTA_LENGTH_BYTE_ARRAY",
}


def parquet_by_duckdb(table, _rng):
    connection = connect_duckdb()
    connection.register("source", table)
    connection.execute("copy source to 'a.parquet' (row_group_size 2048)")
    return "a.parquet"


def parquet_by_polars(table, _rng):
    pl.DataFrame(table).write_parquet("a.parquet", row_group_size=2000, data_page_size=1000)
    return "a.parquet"


def orc_by_pyarrow(table, rng):
    # pyarrow would store the values that lie under a null struct, and so damage the file.
    pq.write_table(table, "cleared.parquet")
    pyarrow.orc.write_table(
        pq.read_table("cleared.parquet"),
        "a.orc",
        file_version=rng.choice(["0.11", "0.12"]),
        stripe_size=rng.choice([1, 2**26]),
        batch_size=2000,
        row_index_stride=rng.choice([104, 1000]),
        compression=rng.choice(["uncompressed", "zstd"]),
        dictionary_key_size_threshold=rng.choice([0, 1]),
        bloom_filter_columns=rng.choice([None, list(range(1, table.num_columns))]),
    )
    return "a.orc"


# Each writer, its number of rows, and the columns that it cannot write. Our pages and ORC row
# groups are of a fixed size.
WRITERS = {
    "our parquet": (by_decant("a.parquet", "--row-group-size", 40_000), 70_000, []),
    "our small parquet": (by_decant("a.parquet", "--row-group-size", 400), 6000, []),
    "our orc": (by_decant("a.orc", "--row-group-size", 25_000), 45_000, []),
    "our small orc": (by_decant("a.orc", "--row-group-size", 400), 6000, []),
    "pyarrow's parquet": (parquet_by_pyarrow, 6000, []),
    "duckdb's parquet": (parquet_by_duckdb, 8000, ["half"]),
    "polars's parquet": (parquet_by_polars, 6000, ["id"]),
    "pyarrow's orc": (orc_by_pyarrow, 6000, NOT_IN_ORC),
}


def skipped(explanation):
    counts = re.findall(r"(\w[\w ]*)s: read \d+, skipped (\d+)", explanation)
    return Counter({unit: int(count) for unit, count in counts})


def assert_same_rows(path, whole, *options):
    """Returns what was skipped. Feather has no statistics, so `whole` is read through."""
    got = decant("cat", path, *options, "--explain")
    want = decant("cat", whole, *options)
    if got.out != want.out:
        assert_same_list(got.out.splitlines(), want.out.splitlines(), str(options))
    return skipped(got.err)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("writer", WRITERS)
def test_pruned_and_unpruned_scans_agree(writer, seed):
    write, rows, leaving = WRITERS[writer]
    rng = Random(f"{writer} {seed}")
    if rows > 10_000:  # Fewer columns keep it quick. The lists need these two.
        leaving = rng.sample([name for name in LEAVES if name not in ("int32", "text")], 16)
    sample = Sample(rng, rows, leaving)
    path = write(sample.table, rng)
    decant("convert", path, "whole.feather", "--compression", "none")
    total = Counter()
    for _ in range(20):
        options = ["--where", sample.condition(), "--select", sample.selection()]
        total += assert_same_rows(path, "whole.feather", *options, "--threads", rng.choice([1, 3]))
    assert total["row group"] > 0
    assert total["row"] > 3 * rows


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("name", ["a.parquet", "a.orc"])
def test_columns_of_every_type_are_read_only_where_rows_match(name, seed):
    rng = Random(seed)
    table = random_table(rng, random_fields(rng, 6, depth=3), [300, 400])
    table = table.append_column("row", pa.array(range(700)))
    decant("convert", write_stream("whole.arrows", table), name, "--row-group-size", 600)
    for condition in ["row % 9 = 4", "row between 77 and 99 or row in (0, 598, 699)"]:
        assert_same_values(
            read(name, "--where", condition), read("whole.arrows", "--where", condition)
        )


def counted(path, condition):
    result = decant("cat", path, "--where", condition, "--explain")
    return json_lines(result.out), skipped(result.err)


ROWS = 100_000


@pytest.fixture
def table():
    """`key` is even, and in no order."""
    keys = [2 * (n * 7919 % ROWS) for n in range(ROWS)]
    return pa.table({"row": range(ROWS), "key": keys, "name": [f"n{key}" for key in keys]})


@pytest.mark.parametrize(
    ("name", "units"),
    [("a.parquet", {"row group": 1, "page": 9}), ("a.orc", {"stripe": 1, "row group": 9})],
)
def test_statistics_rule_out_parts(table, name, units):
    decant("convert", write_stream("a.arrows", table), name, "--row-group-size", 50_000)
    rows, counts = counted(name, "row = 99000")
    assert rows == table.slice(99_000, 1).to_pylist()
    assert counts >= Counter({**units, "row": ROWS - 1})


def test_pages_without_a_match_are_skipped_without_an_index(table):
    pq.write_table(table, "a.parquet", max_rows_per_page=1000, write_statistics=False)
    rows, counts = counted("a.parquet", "key = 0")
    assert rows == table.slice(0, 1).to_pylist()
    assert counts["page"] == 2 * 99


@pytest.mark.parametrize("name", ["a.parquet", "a.orc"])
@pytest.mark.parametrize("field", ["key", "name", "outer.key"])
def test_our_bloom_filters_rule_out_row_groups(table, name, field):
    table = table.append_column("outer", table.to_struct_array())
    source = write_stream("a.arrows", table)
    decant("convert", source, name, "--row-group-size", 10_000, "--bloom", field)
    rows, counts = counted(name, f"{field} = " + ("'n5000'" if field == "name" else "5000"))
    assert [row["key"] for row in rows] == [5000]
    assert counts["row group"] >= 8


def test_other_writers_bloom_filters_and_dictionaries_rule_out_row_groups(table):
    options = {"row_group_size": 10_000, "write_statistics": False}
    filters = {"key": {"ndv": 10_000, "fpp": 0.001}}
    pq.write_table(
        table, "a.parquet", use_dictionary=False, bloom_filter_options=filters, **options
    )
    pq.write_table(table, "b.parquet", **options)
    pyarrow.orc.write_table(table, "c.orc", bloom_filter_columns=[2], bloom_filter_fpp=0.001)
    for name in ["a.parquet", "b.parquet", "c.orc"]:
        rows, counts = counted(name, "key in (5000, 5001)")
        assert ([row["key"] for row in rows], counts["row group"]) == ([5000], 9)


def test_duckdb_reads_our_bloom_filters(table):
    table = table.append_column("few", pa.array([-0.0, 2.0] * (ROWS // 2)))
    source = write_stream("a.arrows", table)
    decant("convert", source, "a.parquet", "--row-group-size", 10_000, "--bloom", "key,name,few")
    connection = connect_duckdb()

    def excluded(column, value):
        query = "select bloom_filter_excludes from parquet_bloom_probe('a.parquet', ?, ?)"
        return [verdict for (verdict,) in connection.execute(query, [column, value]).fetchall()]

    for row in range(0, ROWS, 4999):
        for column in ["key", "name"]:
            assert not excluded(column, table[column][row].as_py())[row // 10_000]
    assert sum(sum(excluded("key", odd)) for odd in range(1, 200, 2)) >= 980
    assert (any(excluded("few", 0.0)), all(excluded("few", 1.0))) == (False, True)
    sizes = "select distinct path_in_schema, bloom_filter_length // 32 from parquet_metadata(?)"
    got = connection.execute(sizes, ["a.parquet"]).fetchall()
    assert sorted(got) == [("few", 1), ("key", 512), ("name", 512), ("row", None)]


def test_liborcs_bounds_of_floats_after_a_nan_are_not_believed():
    with Path("a.orc").open("wb") as file, pyorc.Writer(file, "struct<x:double,y:int>") as writer:
        writer.writerows([(float("nan"), 0), (5.0, 1), (1.0, 2)])
    assert counted("a.orc", "x = 5")[0] == [{"x": 5.0, "y": 1}]


@pytest.mark.parametrize("zone", ["UTC", "America/Los_Angeles", "Pacific/Kiritimati"])
def test_pyorcs_zones_floats_and_bytes_lose_no_row(zone):
    """liborc's filters hash a float before it is rounded, and a byte after it is overwritten."""
    start = datetime(1969, 12, 1, tzinfo=UTC)
    rows = [(start + timedelta(hours=n, microseconds=n), n / 10, n // 20) for n in range(2000)]
    options = {"row_index_stride": 8, "bloom_filter_columns": ["t", "f", "b"]}
    with (
        Path("a.orc").open("wb") as file,
        pyorc.Writer(
            file, "struct<t:timestamp,f:float,b:tinyint>", timezone=ZoneInfo(zone), **options
        ) as writer,
    ):
        writer.writerows(rows)
    stored = json_lines(decant("cat", "a.orc").out)
    for row in stored[7::199]:
        condition = f"t = '{row['t']}' and f = {row['f']}::float32 and b = {row['b']}"
        got, counts = counted("a.orc", condition)
        assert (got, counts["row group"] > 240) == ([row], True)


def test_liborcs_bounds_of_strings_with_a_zero_byte_are_not_believed():
    pyarrow.orc.write_table(pa.table({"x": ["a\0z", "a\0a"]}), "a.orc")
    assert len(counted("a.orc", "x::binary < x'610062'")[0]) == 1


@pytest.mark.parametrize("name", ["a.parquet", "a.orc"])
def test_fields_that_are_not_selected_are_not_read(table, name):
    """They are overwritten, so that reading them fails."""
    outer = pa.table({"outer": table.select(["row", "name"]).to_struct_array()})
    decant("convert", write_stream("a.arrows", outer), name, "--compression", "none")
    with Path(name).open("r+b") as file:
        file.seek(file.read().index(b"n15838"))
        file.write(b"\xff" * 6)
    assert attempt("cat", name).status == 2
    assert read(name, "--select", "outer.row").column(0).to_pylist() == list(range(ROWS))


def sql_literal(value):
    return "'" + value.replace("'", "''") + "'" if isinstance(value, str) else str(value)


def leaves_of(record, prefix=""):
    for name, value in record.items():
        path = prefix + '"' + name.replace('"', '""') + '"'
        if isinstance(value, dict):
            yield from leaves_of(value, path + ".")
        elif not isinstance(value, list) and "\0" not in str(value) and len(str(value)) < 2000:
            yield path, value


@needs_corpus
@each_file("parquet/**/*.parquet", "orc/*/*.orc", leaving=["large_string_map.brotli.parquet"])
def test_corpus_files_keep_the_rows_that_match(path):
    rng = Random(path.name)
    if attempt("convert", path, "whole.feather").status != 0:
        assert attempt("cat", path).status == 2
        return
    lines = decant("cat", "whole.feather", "--limit", 30_000).out.splitlines()
    rows = json_lines(b"\n".join(rng.sample(lines, min(len(lines), 5))))
    leaves = [leaf for row in rows for leaf in leaves_of(row)]
    for name, value in rng.sample(leaves, min(len(leaves), 4)):
        sign = rng.choice(["=", "=", "<=", ">="])
        condition = f"{name} is null" if value is None else f"{name} {sign} {sql_literal(value)}"
        options = ["--where", condition, "--limit", 20_000]
        got, want = attempt("cat", path, *options), attempt("cat", "whole.feather", *options)
        assert got.status == want.status, got.err
        assert_same_list(got.out.splitlines(), want.out.splitlines(), condition)
