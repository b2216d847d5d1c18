"""Statistics, page indexes and checksums are there, and true: readers skip rows by them."""

import math
import struct
import zlib
from decimal import Context, Decimal
from pathlib import Path
from random import Random

import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pytest
from large_tables import flat_table, nested_table
from parquet_layout import read_chunks
from program import connect_duckdb, decant, refusal, write, write_stream


@pytest.fixture(scope="module")
def flat_file(tmp_path_factory):
    folder = tmp_path_factory.mktemp("flat")
    source = write_stream(str(folder / "a.arrows"), flat_table())
    decant("convert", source, folder / "a.parquet")
    return folder / "a.parquet"


@pytest.fixture(scope="module")
def chunks(flat_file):
    return read_chunks(flat_file.read_bytes())


def decode(bound, kind):
    if kind in (pa.string(), pa.binary()):
        return bound.decode() if kind == pa.string() else bound
    if pa.types.is_floating(kind):
        return struct.unpack("<f" if len(bound) == 4 else "<d", bound)[0]
    if pa.types.is_decimal(kind):
        order = "little" if kind.precision <= 18 and len(bound) in (4, 8) else "big"
        return Decimal(int.from_bytes(bound, order, signed=True)).scaleb(-kind.scale, Context(76))
    return int.from_bytes(bound, "little", signed=not pa.types.is_unsigned_integer(kind))


def may_lack_bounds(name, rows):
    """Readers would take a NaN to lie between the bounds, and no short text is above the last."""
    has_nan = pa.types.is_floating(rows.type) and pc.any(pc.is_nan(rows)).as_py()
    return has_nan or name.startswith("last_")


def assert_true_of(summary, name):
    column = flat_table()[name]
    rows, kind = column[summary.start : summary.end], column.type
    assert summary.null_count == rows.null_count
    if pa.types.is_temporal(kind):
        rows = rows.cast(pa.int32() if kind.bit_width == 32 else pa.int64())
    least, greatest = pc.min_max(rows).as_py().values()
    if least is None:
        return
    if summary.low is None or summary.high is None:
        assert may_lack_bounds(name, rows)
        return
    low, high = decode(summary.low, kind), decode(summary.high, kind)
    assert low <= least
    assert high >= greatest
    if pa.types.is_floating(kind):  # A zero bound must hold both zeros.
        assert low != 0 or math.copysign(1, low) < 0
        assert high != 0 or math.copysign(1, high) > 0


def test_row_group_statistics_bound_the_values(chunks, subtests):
    for chunk in chunks:
        with subtests.test(chunk.name):
            assert_true_of(chunk.summary, chunk.name)
    [first, second] = [chunk.summary for chunk in chunks if chunk.name == "row"]
    bounds = [decode(bound, pa.int64()) for s in (first, second) for bound in (s.low, s.high)]
    assert bounds == [0, first.end - 1, second.start, second.end - 1]


def test_page_index_bounds_the_values(chunks, subtests):
    for chunk in chunks:
        column = flat_table()[chunk.name]
        with subtests.test(chunk.name):
            if chunk.page_summaries is None:
                assert may_lack_bounds(chunk.name, column[chunk.summary.start : chunk.summary.end])
                continue
            for summary in chunk.page_summaries:
                assert_true_of(summary, chunk.name)
                assert (summary.low is None) == (summary.null_count == summary.end - summary.start)
            filled = [summary for summary in chunk.page_summaries if summary.low is not None]
            for bounds in [s.low for s in filled], [s.high for s in filled]:
                decoded = [decode(bound, column.type) for bound in bounds]
                if chunk.boundary_order:
                    assert decoded == sorted(decoded, reverse=chunk.boundary_order == 2)


def assert_pages_are_listed_and_checksummed(chunks):
    for chunk in chunks:
        pages = [(page.offset, page.size) for page in chunk.pages]
        assert chunk.data_pages in (pages, pages[1:]), chunk.name  # The first may be a dictionary.
        assert all(page.checksum == zlib.crc32(page.body) for page in chunk.pages), chunk.name


def test_pages_of_flat_columns(chunks):
    assert len(chunks[0].data_pages) > 1
    assert_pages_are_listed_and_checksummed(chunks)


def test_pages_of_nested_columns():
    decant("convert", write_stream("a.arrows", nested_table()), "a.parquet")
    chunks = read_chunks(Path("a.parquet").read_bytes())
    assert_pages_are_listed_and_checksummed(chunks)
    lists = nested_table()["numbers"]
    for chunk in chunks:
        if chunk.name == "numbers.list.element":
            for page in chunk.page_summaries:
                items = pc.list_flatten(lists[page.start : page.end])
                assert decode(page.low, pa.int64()) <= pc.min(items).as_py()
                assert decode(page.high, pa.int64()) >= pc.max(items).as_py()


FILTERS = [
    "row between 131000 and 131100",
    "descending < -199990",
    "uint32 > 4294000000",
    "uint64 > 18440000000000000000",
    "few_uint32 = 2147483648",
    "int8 = -128",
    "late_int = 60000",
    "late_text = 'some longer text 199999'",
    "late_text_pages_null is null",
    "int64_most_null is not null",
    "int64_all_null is null",
    "words > 'z'",
    "long_text > '日'",
    "last_text > '日'",
    "double > 4",
    "zeros = 0",
    "rare_nan != 5",
    "specials < -1",
    "page_of_nan < 70010",
    "decimal9 < -32700",
    "decimal38 < 0",
]


@pytest.mark.parametrize("condition", FILTERS)
def test_filter_finds_the_same_rows_as_without_statistics(flat_file, condition):
    table = flat_table().select(list({"row", condition.split()[0]}))
    want = pl.from_arrow(table).filter(pl.sql_expr(condition))["row"].to_list()
    assert want
    query = f"select row from '{flat_file}' where {condition} order by row"
    assert [row for (row,) in connect_duckdb().sql(query).fetchall()] == want
    scan = pl.scan_parquet(flat_file).filter(pl.sql_expr(condition)).select("row")
    assert scan.collect()["row"].to_list() == want


@pytest.mark.parametrize("codec", ["none", "zstd"])
def test_flipped_bit_in_any_page_is_caught(codec):
    table = flat_table().select(["int64", "words", "double_some_null"]).slice(0, 40_000)
    decant("convert", write_stream("a.arrows", table), "a.parquet", "--compression", codec)
    whole = Path("a.parquet").read_bytes()
    rng = Random(codec)
    for page in (page for chunk in read_chunks(whole) for page in chunk.pages):
        data = bytearray(whole)
        data[page.offset + page.size - 1 - rng.randrange(len(page.body))] ^= 1 << rng.randrange(8)
        assert "checksum" in refusal("convert", write("b.parquet", data), "b.feather")
