"""Other writers put any bytes where their formats, or the next ones, want text."""

import subprocess
import sys
from decimal import Decimal
from pathlib import Path

import polars as pl
import pyarrow as pa
import pyorc
import pytest
from avro_files import stored
from program import decant, read, refusal, write, write_stream


@pytest.mark.parametrize("form", ["Avro", "ORC", "Parquet"])
def test_clickhouses_binary_strings_need_a_cast(form):
    query = f"select unhex('ff00') as s format {form}"
    script = f"import chdb, sys; sys.stdout.buffer.write(chdb.query({query!r}).bytes())"
    name = write(f"a.{form}", subprocess.check_output([sys.executable, "-c", script]))
    assert "--cast COLUMN=binary" in refusal("cat", name)
    assert read(name, "--cast", "s=binary")["s"].to_pylist() == [b"\xff\0"]


def test_binary_metadata_is_not_passed_on():
    with Path("a.orc").open("wb") as file, pyorc.Writer(file, "struct<a:int>") as writer:
        writer.set_user_metadata(raw=b"\xff\xfe", note=b"kept")
        writer.write((1,))
    decant("convert", "a.orc", "a.parquet")
    decant("convert", "a.orc", "a.avro")
    assert pl.read_parquet_metadata("a.parquet")["note"] == "kept"
    assert stored("a.avro")[2] == [{"a": 1}]


def test_nested_strings_are_cast_by_their_bytes():
    write("a.jsonl", '{"v": [{"s": "abcd", "n": 1}]}\n')
    decant("convert", "a.jsonl", "a.parquet")
    table = read("a.parquet", "--cast", "v=list<struct<n: int8, s: binary>>")
    assert table["v"].to_pylist() == [[{"n": 1, "s": b"abcd"}]]


@pytest.mark.parametrize(
    "target", [["a.seq"], ["a.rc"], ["a.rc", "--out-serde=text"], ["a.pb"], ["a.tbin"]], ids=str
)
@pytest.mark.parametrize("kind", [pa.decimal128, pa.decimal256])
def test_a_decimal_beyond_its_precision_is_not_stored_as_text(target, kind):
    values = pa.array([Decimal("9.99"), Decimal("-10.00")], kind(4, 2)).view(kind(3, 2))
    table = pa.table({"a": pa.ListArray.from_arrays([0, 1, 2], values)})
    message = refusal("convert", write_stream("a.arrows", table), *target)
    assert "more digits than" in message or "does not fit in precision" in message
    decant("convert", "a.arrows", *target, "--limit=1", "--verify")
