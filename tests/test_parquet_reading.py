"""Our page decoder against libparquet's, on files that pyarrow and DuckDB lay out in many ways."""

import re
from pathlib import Path
from random import Random

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from avro_files import long
from program import attempt, connect_duckdb, decant, read, refusal, write, write_stream
from values import assert_same_values

ROWS = 300_000  # Enough for one row group to be read in pieces.


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(5)

    def gaps(values, share=0.2):
        return pa.array(values, mask=rng.random(len(values)) < share)

    def lists(items, count):
        offsets = np.sort(rng.integers(0, len(items), count + 1)).astype(np.int32)
        empty = pa.array((np.diff(offsets) == 0) & (rng.random(count) < 0.5))
        return pa.ListArray.from_arrays(offsets, items, mask=empty)

    words = gaps(rng.integers(0, 50, 3 * ROWS)).cast(pa.string())
    inner = pa.StructArray.from_arrays(
        [lists(words, 2 * ROWS), gaps(rng.random(2 * ROWS) < 0.5)],
        ["words", "flag"],
        mask=pa.array(rng.random(2 * ROWS) < 0.1),
    )
    return pa.table(
        {
            "id": np.arange(ROWS),
            "few": gaps(rng.integers(0, 5, ROWS).astype(np.int16)),
            "wide_codes": rng.integers(0, 100_000, ROWS).astype(np.int32),
            "price": gaps(rng.integers(0, 3000, ROWS) / 100),
            "sparse": gaps(np.full(ROWS, 7), 0.997),
            "late": pa.array(np.maximum(np.arange(ROWS), 100_000)).cast(pa.large_string()),
            "kind": gaps(rng.choice(["é", "a,b", "", 'q"'], ROWS)),
            "nested": lists(inner, ROWS),
        }
    )


LAYOUTS = {
    "version 1": {"data_page_version": "1.0", "data_page_size": 20_000},
    "version 2": {"data_page_version": "2.0", "compression": "zstd", "write_page_checksum": True},
    "short dictionaries": {"dictionary_pagesize_limit": 300, "compression": "none"},
    "plain": {"use_dictionary": False, "compression": "lz4"},
    "delta": {
        "use_dictionary": False,
        "column_encoding": {
            "id": "DELTA_BINARY_PACKED",
            "price": "BYTE_STREAM_SPLIT",
            "late": "DELTA_BYTE_ARRAY",
            "kind": "DELTA_LENGTH_BYTE_ARRAY",
        },
    },
    "small groups": {"row_group_size": 7001, "compression": "gzip"},
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layout(table, layout):
    pq.write_table(table, "a.parquet", **LAYOUTS[layout])
    assert read("a.parquet", "--threads", 3).equals(table)


def test_duckdbs_layout(table):
    duckdb = connect_duckdb()
    duckdb.register("t", table)
    duckdb.sql(f"copy t to 'a.parquet' (row_group_size {ROWS}, parquet_version v2)")
    assert read("a.parquet", "--threads", 3).equals(pq.read_table("a.parquet"))


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "avro", "orc", "parquet", "feather"])
def test_writers_make_the_same_of_codes_as_of_values(table, suffix):
    pq.write_table(table, "a.parquet")
    decant("convert", "a.parquet", f"coded.{suffix}")
    decant("convert", write_stream("a.arrows", table), f"plain.{suffix}")
    if suffix in ("csv", "jsonl"):
        assert Path(f"coded.{suffix}").read_bytes() == Path(f"plain.{suffix}").read_bytes()
    else:
        assert read(f"coded.{suffix}").equals(table)
        assert read(f"plain.{suffix}").equals(table)


def test_order_of_categories_outlasts_a_full_dictionary():
    names = [f"category {i}" for i in reversed(range(500))]
    column = pa.DictionaryArray.from_arrays(pa.array([499, 0, 3] * 99, pa.int32()), names)
    pq.write_table(pa.table({"c": column}), "a.parquet")
    got = read("a.parquet")["c"]
    assert got.chunk(0).dictionary.to_pylist() == names
    assert_same_values(pa.table({"c": got}), pa.table({"c": column}))


@pytest.mark.parametrize("checksums", [False, True])
def test_damaged_page_gives_an_error_with_its_offset_or_data(table, checksums):
    rng = Random(checksums)
    options = {"compression": "snappy" if checksums else "none", "write_page_checksum": checksums}
    pq.write_table(table.slice(0, 200), "whole.parquet", **options)
    whole = Path("whole.parquet").read_bytes()
    pages_end = len(whole) - 8 - int.from_bytes(whole[-8:-4], "little")
    offsets = 0
    for _ in range(60):
        data = bytearray(whole)
        data[rng.randrange(4, pages_end)] ^= 1 << rng.randrange(8)
        result = attempt("cat", write("a.parquet", data))
        assert result.status in (0, 2)
        assert result.status == 0 or "a.parquet" in result.err
        offsets += bool(re.search(r"byte \d+", result.err))
    assert offsets > (40 if checksums else 3)


def test_row_counts_in_page_headers_are_not_trusted():
    """Arrow 11 wrote the count of values for that of rows."""
    numbers = np.arange(ROWS)
    pairs = pa.ListArray.from_arrays(np.arange(0, 2 * ROWS + 1, 2), np.repeat(numbers, 2))
    table = pa.table({"id": numbers, "pair": pairs})
    pq.write_table(table, "a.parquet", data_page_version="2.0", max_rows_per_page=20_000)
    values, no_nulls = b"\x15\x80\xf1\x04", b"\x15\x00"
    counts = values + no_nulls + b"\x15\xc0\xb8\x02"
    whole = Path("a.parquet").read_bytes()
    assert whole.count(counts) > 10
    write("b.parquet", whole.replace(counts, values + no_nulls + values))
    assert read("b.parquet").equals(pq.read_table("a.parquet"))


@pytest.mark.parametrize("false_count", [776, 778])
def test_false_count_of_a_row_group(false_count):
    pq.write_table(pa.table({"n": range(777)}), "a.parquet")
    before, _, after = Path("a.parquet").read_bytes().rpartition(b"\x16" + long(777))
    write("b.parquet", before + b"\x16" + long(false_count) + after)
    assert "as many rows as its metadata says" in refusal("cat", "b.parquet")
