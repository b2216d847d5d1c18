"""`decant.write`: Arrow data from other libraries, in any format."""

import sqlite3
from contextlib import closing
from datetime import UTC, date, datetime
from decimal import Decimal
from pathlib import Path
from random import Random

import pandas as pd
import polars as pl
import program
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from program import connect_duckdb
from random_tables import random_fields, random_table
from values import assert_same_values

import decant

NUMBERS = pa.schema({"n": pa.int64()})


def reader(batches):
    return pa.RecordBatchReader.from_batches(NUMBERS, batches)


@pytest.mark.parametrize("extension", ["parquet", "orc", "avro", "feather", "ion", "pkl", "h5"])
@pytest.mark.parametrize("seed", range(8))
def test_random_slices_come_back(extension, seed):
    """A slice's buffers start before its first value, and end with no room to spare."""
    rng = Random(seed)
    table = random_table(rng, random_fields(rng, 6, depth=3), [30, 0, 17]).slice(3, 41)
    summary = decant.write(table, f"table.{extension}", verify=True)
    assert (summary.rows, summary.columns) == table.shape
    assert summary.bytes == Path(summary.output).stat().st_size
    assert_same_values(program.read(summary.output), table)


@pytest.mark.parametrize("extension", ["csv", "jsonl"])
@pytest.mark.parametrize("seed", range(8))
def test_text_is_what_the_command_writes(extension, seed):
    rng = Random(seed)
    table = random_table(rng, random_fields(rng, 6, depth=3), [30, 17]).slice(3, 41)
    decant.write(table, f"ours.{extension}")
    program.decant("convert", program.write_stream("table.arrows", table), f"theirs.{extension}")
    assert Path(f"ours.{extension}").read_bytes() == Path(f"theirs.{extension}").read_bytes()


def test_a_frame_of_pandas_keeps_its_index_and_types():
    frame = pd.DataFrame(
        {
            "kind": pd.Categorical(["b", "a", None]),
            "n": pd.array([1, None, 2**53 + 1], dtype="Int64"),
            "at": pd.to_datetime(["2024-03-01 07:00:00.000000001"] * 3, utc=True),
        },
        index=pd.Index(["x", "y", "z"], name="key"),
    )
    decant.write(frame, "frame.parquet")
    pd.testing.assert_frame_equal(pd.read_parquet("frame.parquet"), frame)


@pytest.mark.parametrize("extension", ["parquet", "orc", "avro", "feather"])
def test_a_frame_of_polars(extension):
    frame = pl.DataFrame(
        {
            "text": ["short", None, "longer than a string view holds inline"],
            "kind": pl.Series(["b", "a", None], dtype=pl.Categorical),
            "size": pl.Series(["s", "l", "s"], dtype=pl.Enum(["s", "l"])),
            "bytes": [b"\xff", b"", None],
            "tags": [["a"], [], None],
            "point": [{"x": 1.5, "y": "up"}, None, {"x": None, "y": None}],
            "day": [date(2024, 3, 1), None, date(1, 1, 1)],
            "at": [datetime(2024, 3, 1, tzinfo=UTC), None, None],
            "price": [Decimal("1.50"), None, Decimal("-2.25")],
            "nothing": [None, None, None],
        }
    )
    decant.write(frame, f"frame.{extension}")
    assert decant.read(f"frame.{extension}").to_polars().to_dicts() == frame.to_dicts()


def test_a_result_of_duckdb_and_a_table_of_ours():
    decant.write(connect_duckdb().sql("select range as n from range(300000)"), "numbers.orc")
    decant.write(decant.read("numbers.orc", where="n >= 299998"), "last.csv")
    assert Path("last.csv").read_text() == "n\n299998\n299999\n"


def test_partitions_appends_and_delta():
    table = pa.table({"day": [1, 2, 1], "n": [10, 20, 30]})
    assert decant.write(table, "days", partition_by=["day"]).files == 2
    decant.write(table, "days", partition_by=["day"], append=True)
    assert sorted(pq.read_table("days/day=1")["n"].to_pylist()) == [10, 10, 30, 30]
    decant.write(table, "lake", to="delta")
    decant.write(table, "lake", append=True)
    assert [decant.count("lake", version=version) for version in (0, 1)] == [3, 6]


def test_a_value_that_would_change_is_refused_until_it_is_cast():
    table = pa.table({"at": pa.array([1000, 1001], pa.timestamp("ns"))})
    with pytest.raises(decant.Error, match="cast=") as caught:
        decant.write(table, "lake", to="delta")
    assert caught.value.column == "at"
    assert not Path("lake").exists()
    decant.write(table, "lake", to="delta", cast={"at": "timestamp[us]"})
    assert decant.read("lake").to_arrow()["at"].cast("int64").to_pylist() == [1, 1]


def test_a_failed_cast_names_its_row_among_all_batches():
    table = pa.table({"n": pa.chunked_array([[1, 2], [3, 300]])})
    with pytest.raises(decant.Error) as caught:
        decant.write(table, "numbers.parquet", cast={"n": "int8"})
    assert (caught.value.column, caught.value.row, caught.value.text) == ("n", 4, "300")


def test_a_generator_runs_on_the_calling_thread():
    with closing(sqlite3.connect(":memory:")) as database:
        cursor = database.execute("values (1), (2), (3)")
        decant.write(reader(pa.record_batch({"n": row}) for row in cursor), "numbers.parquet")
    assert pq.read_table("numbers.parquet")["n"].to_pylist() == [1, 2, 3]


@pytest.mark.parametrize("failure", [ZeroDivisionError, KeyboardInterrupt])
def test_a_generator_raises_its_own_exception_and_leaves_nothing(failure):
    def batches():
        yield pa.record_batch({"n": [1]})
        raise failure

    with pytest.raises(failure):
        decant.write(reader(batches()), "numbers.parquet")
    assert list(Path().iterdir()) == []


def test_a_batch_of_other_types_is_refused():
    with pytest.raises(decant.Error, match="other columns"):
        decant.write(reader([pa.record_batch({"n": [1.5]})]), "numbers.parquet")


def test_a_refused_output_takes_nothing_from_a_stream():
    Path("numbers.csv").touch()
    batches = reader(pa.record_batch({"n": [n]}) for n in (1, 2))
    with pytest.raises(FileExistsError, match="overwrite=True"):
        decant.write(batches, "numbers.csv")
    decant.write(batches, "numbers.csv", overwrite=True)
    assert Path("numbers.csv").read_text() == "n\n1\n2\n"


def test_what_is_no_table_is_refused():
    with pytest.raises(TypeError, match="not dict"):
        decant.write({"n": [1]}, "numbers.csv")
    with pytest.raises(decant.Error, match="no table"):
        decant.write(pa.chunked_array([[1]]), "numbers.csv")


@pytest.mark.parametrize("ids", [[1, 2, 3], [1, 2, 4]])
def test_a_named_index_arrives_whatever_its_values(ids):
    decant.write(pd.DataFrame({"id": ids, "n": [7, 8, 9]}).set_index("id"), "frame.csv")
    assert decant.read("frame.csv").to_arrow().to_pydict() == {"n": [7, 8, 9], "id": ids}


def test_python_objects_in_a_frame_of_polars_are_refused():
    with pytest.raises(decant.Error, match="addresses") as caught:
        decant.write(pl.DataFrame({"o": pl.Series([object()], dtype=pl.Object)}), "frame.parquet")
    assert caught.value.column == "o"


REQUIRED = pa.field("n", pa.int64(), nullable=False)
GAPS = pa.array([1, None])
BROKEN_PROMISES = {
    "column": pa.table([GAPS], pa.schema([REQUIRED])),
    "field": pa.table({"s": pa.StructArray.from_arrays([GAPS], fields=[REQUIRED])}),
    "item": pa.table({"l": pa.ListArray.from_arrays([0, 1, 2], GAPS, pa.list_(REQUIRED))}),
}


@pytest.mark.parametrize("extension", ["orc", "pkl", "rc", "seq", "h5"])
@pytest.mark.parametrize("table", BROKEN_PROMISES.values(), ids=BROKEN_PROMISES)
def test_a_null_that_the_schema_denies_is_refused(table, extension):
    with pytest.raises(decant.Error, match="says that none is"):
        decant.write(table, f"table.{extension}")
    decant.write(table.slice(0, 1), f"table.{extension}")
    assert_same_values(program.read(f"table.{extension}"), table.slice(0, 1))


def test_a_null_under_a_null_struct_breaks_no_promise():
    structs = pa.StructArray.from_arrays([GAPS], fields=[REQUIRED], mask=GAPS.is_null())
    decant.write(pa.table({"s": structs}), "table.orc")
    assert program.read("table.orc")["s"].to_pylist() == [{"n": 1}, None]


NOT_TEXT = pa.array([b"sound", b"\xff"]).view(pa.string())
STRINGS_NOT_TEXT = {
    "plain": NOT_TEXT,
    "view": pa.array([b"sound", b"\xff"], pa.binary_view()).view(pa.string_view()),
    "struct": pa.StructArray.from_arrays([NOT_TEXT], ["s"]),
    "list": pa.ListArray.from_arrays([0, 1, 2], NOT_TEXT),
    "dictionary": pa.DictionaryArray.from_arrays([0, 1], NOT_TEXT),
    "union": pa.UnionArray.from_sparse(pa.array([0, 0], pa.int8()), [NOT_TEXT]),
}


@pytest.mark.parametrize("strings", STRINGS_NOT_TEXT.values(), ids=STRINGS_NOT_TEXT)
def test_a_string_that_is_not_text_is_refused(strings):
    table = pa.table({"name": strings})
    with pytest.raises(decant.Error, match="not UTF-8") as caught:
        decant.write(table, "table.jsonl")
    assert caught.value.column == "name"
    decant.write(table.slice(0, 1), "table.jsonl")
    assert "sound" in Path("table.jsonl").read_text()


def test_bytes_in_a_string_can_be_cast():
    decant.write(pa.table({"name": NOT_TEXT}), "table.parquet", cast={"name": "binary"})
    assert pq.read_table("table.parquet")["name"].to_pylist() == [b"sound", b"\xff"]


def test_decimal_scale_has_a_limit():
    values = pa.array([7], pa.decimal128(3, 0)).view(pa.decimal128(3, -(2**31)))
    with pytest.raises(decant.Error, match="a decimal's scale is -2147483648"):
        decant.write(pa.table({"v": values}), "out.parquet")
