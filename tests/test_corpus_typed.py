"""Every Parquet and Arrow file of the corpus reads with the right values, or is refused."""

import csv
import json

import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet as pq
import pytest
from arrow_integration import read_integration
from corpus import CORPUS, each_file, needs_corpus, readings
from program import capped, connect_duckdb, decant, json_lines, read, refusal, write_stream
from values import assert_same_list, assert_same_values, values

pytestmark = needs_corpus
PARQUET = CORPUS / "parquet" / "parquet-testing"
OVERFULL_DECIMALS = CORPUS / "arrow/arrow-testing/1.0.0-bigendian/generated_decimal256.arrow_file"
SPECIAL = ["large_string_map.brotli.parquet", "incorrect_map_schema.parquet"]


@each_file("parquet/**/*.parquet", leaving=SPECIAL)
def test_parquet_equals_pyarrows(path):
    want = pq.ParquetFile(path).read()
    for got in readings(path):
        assert_same_values(got, want)
    assert_same_values(pq.ParquetFile("trip.parquet").read(), want)
    assert int(decant("count", path).out) == want.num_rows


@each_file("parquet/parquet-testing/*_expect.csv")
def test_parquet_equals_its_expected_csv(path):
    table = read(path.with_name(path.name.replace("_expect.csv", ".parquet")))
    columns = [column.cast(pa.string()).fill_null("").to_pylist() for column in table.columns]
    with path.open(newline="", encoding="utf-8") as file:
        want = list(map(tuple, csv.reader(file)))[1:]
    assert_same_list(list(zip(*columns, strict=True)), want)


def without_nulls(record):
    if not isinstance(record, dict):
        return record
    return {key: without_nulls(value) for key, value in record.items() if value is not None}


def test_blogs_equal_their_json():
    folder = CORPUS / "parquet" / "arrow-testing"
    got = json_lines(decant("cat", folder / "blogs.parquet").out)
    assert list(map(without_nulls, got)) == json.loads((folder / "blogs.json").read_text())


def test_map_with_optional_keys_equals_duckdbs():
    path = PARQUET / "incorrect_map_schema.parquet"
    want = connect_duckdb().sql(f"from '{path}'").to_arrow_table()
    for got in readings(path):
        assert_same_values(got, want)


def test_strings_of_more_than_two_gigabytes():
    """Two rows, each a map from a gigabyte of 'a' to 1. They are checked one at a time."""
    job = "convert", PARQUET / "large_string_map.brotli.parquet", "a.arrows", "--threads=1"
    assert "--memory" in refusal(*job, preexec_fn=capped())
    decant(*job, "--memory=12GB")
    megabyte = pa.py_buffer(b"a" * 2**20)
    rows = 0
    for batch in pa.ipc.open_stream("a.arrows"):
        for entries in batch["arr"]:
            assert entries.values.field("value").to_pylist() == [1]
            key = entries.values.field("key")[0].as_buffer()
            assert key.size == 2**30
            assert all(key.slice(at, 2**20).equals(megabyte) for at in range(0, 2**30, 2**20))
            rows += 1
    assert rows == 2


@each_file("parquet/**/*.encrypted")
def test_encrypted_parquet_is_refused_by_name(path):
    assert "is encrypted" in refusal("convert", path, "out.feather")


def test_future_arrow_version_is_refused():
    path = CORPUS / "arrow" / "arrow-testing" / "forward-compatibility" / "schema_v6.arrow"
    assert "version" in refusal("convert", path, "out.parquet").lower()


@each_file("arrow/**/*.arrow_file", "arrow/**/*.stream")
def test_arrow_equals_its_integration_json(path):
    want = read_integration(path.with_suffix(".json.gz"))
    # A stream holds the same table as its file, so one of them makes the trip.
    travels = path.suffix == ".arrow_file" and path != OVERFULL_DECIMALS
    for table in readings(path) if travels else [read(path)]:
        assert table.column_names == [name for name, _ in want]
        for i, (name, column) in enumerate(want):
            if str(table.field(i).type) in ("month_interval", "day_time_interval"):
                # pyarrow cannot hand these to Python, but reads the structs that carry them.
                got = carried_values(table.select([i]))
            else:
                got = values(table.column(i))
            assert_same_list(got, column, name)


def test_decimals_with_more_digits_than_their_type_reach_feather_but_not_parquet():
    decant("convert", OVERFULL_DECIMALS, "trip.feather")
    assert_same_values(read("trip.feather"), read(OVERFULL_DECIMALS))
    assert "column 'f0'" in refusal("convert", OVERFULL_DECIMALS, "trip.parquet")


def carried_values(table):
    decant("convert", write_stream("one.arrows", table), "one.parquet", "--overwrite")
    return values(pq.read_table("one.parquet").column(0))


@each_file("arrow/feather-v1*/*.feather")
@pytest.mark.filterwarnings("ignore:.*Feather V1")
def test_feather_v1_equals_pyarrows(path):
    want = pyarrow.feather.read_table(path)
    for got in readings(path):
        assert_same_values(got, want)
