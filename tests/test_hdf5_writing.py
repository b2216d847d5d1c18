"""What h5py and pandas read from our files."""

import datetime
from decimal import Decimal
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from program import decant, read, refusal, write, write_stream
from values import assert_same_values


def convert(table, *options):
    decant("convert", write_stream("a.arrows", table), "a.h5", "--verify", *options)
    assert_same_values(read("a.h5"), table)
    return "a.h5"


@pytest.mark.parametrize("codec", ["gzip", "gzip:9", "none"])
def test_many_chunks_in_pandas_and_h5py(codec):
    count = 250_000
    numbers = np.arange(count)
    words = pa.array(["", "Łódź", "nan", None, "a much longer word"]).take(numbers % 5)
    table = pa.table({"id": numbers, "half": numbers / 2, "word": words, "odd": numbers % 2 == 1})
    frame = pd.read_hdf(convert(table, "--compression", codec, "--threads", 3))
    pd.testing.assert_frame_equal(frame, table.to_pandas(), check_index_type=False)
    with h5py.File("a.h5") as file:
        rows = file["data/table"]
        assert (rows.compression or "none", rows.fletcher32) == (codec[:4], True)
        assert rows.chunks[0] < count / 8
        assert np.array_equal(rows["odd"], table["odd"])
        assert np.array_equal(file["data/nulls"]["word"], numbers % 5 == 3)
    decant("convert", "a.arrows", "b.h5", "--compression", codec, "--threads", 1)
    assert Path("a.h5").read_bytes() == Path("b.h5").read_bytes()


@pytest.mark.filterwarnings("ignore::tables.NaturalNameWarning")
def test_pandas_sees_types_names_and_nulls():
    at = pa.array([1_600_000_000, None], pa.timestamp("s"))
    table = pa.table(
        {
            "index": pa.array([1, 2], pa.uint8()),
            "km/h": pa.array([0.5, None], pa.float32()),
            "größe \\ 🙂": [7, None],
            "_v_name": ["x", None],
            "local": at,
            "paris": at.cast(pa.timestamp("ns", "Europe/Paris")),
            "offset": at.cast(pa.timestamp("us", "-08:00")),
            "span": pa.array([None, 5], pa.duration("ms")),
        }
    )
    frame = pd.read_hdf(convert(table))
    expected = table.to_pandas(coerce_temporal_nanoseconds=True)
    pd.testing.assert_frame_equal(frame, expected, check_index_type=False)
    assert len(pd.read_hdf("a.h5", where="local > '2000'")) == 1


def test_times_are_nanoseconds_where_those_hold_them():
    """pandas 2 takes every count of time for nanoseconds, whatever the file says."""
    last = (2**63 - 1) // 1000
    table = pa.table(
        {
            "near": pa.array([-last, last, None], pa.timestamp("us", "Asia/Tokyo")),
            "far": pa.array([0, last + 1, None], pa.timestamp("us")),
            "day": pa.array([1, 106_751, None], pa.date32()),
            "far_day": pa.array([1, 106_752, None], pa.date32()),
            "span": pa.array([1, -1, None], pa.duration("s")),
            "raw": [b"", b"", b""],
        }
    )
    with h5py.File(convert(table)) as file:
        rows = file["data/table"]
        assert rows[0].tolist()[1:6] == (-last * 1000, 0, 86_400 * 10**9, 86_400, 10**9)
        assert (rows.attrs["near_dtype"], rows.attrs["far_dtype"]) == (
            "datetime64",
            "datetime64[us]",
        )


def test_what_pandas_lacks_is_carried_without_loss():
    table = pa.table(
        {
            "big": [2**53 + 1, None],
            "flag": [True, None],
            "day": [datetime.date(2024, 2, 29), None],
            "price": [Decimal("1.50"), None],
            "tags": [["a"], None],
        }
    )
    frame = pd.read_hdf(convert(table))
    assert list(frame.iloc[0]) == [str(2**53 + 1), 1, pd.Timestamp("2024-02-29"), "1.50", '["a"]']
    assert frame.iloc[1].isna().all()


def test_bytes_long_strings_and_arrays_in_h5py():
    count = 3000
    table = pa.table(
        {
            "raw": [b"\0\xff\0", None] * (count // 2),
            "zero": ["a\0"] * count,
            "essay": ["é" * 50_000] + ["short"] * (count - 1),
            "point": pa.array([[1, None], None, [3, 4]] * (count // 3), pa.list_(pa.int16(), 2)),
        }
    )
    with h5py.File(convert(table)) as file:
        rows, nulls = file["data/table"][:3], file["data/nulls"][:3]
    assert [bytes(raw) for raw in rows["raw"]] == [b"\0\xff\0", b"", b"\0\xff\0"]
    assert bytes(rows["zero"][0]) == b"a\0"
    assert [text.decode() for text in rows["essay"]] == table["essay"][:3].to_pylist()
    assert rows["point"].tolist() == [[1, 0], [0, 0], [3, 4]]
    assert nulls["point"].tolist() == [[0, 2], [1, 1], [0, 0]]


def test_name_metadata_and_a_pipe():
    field = pa.field("a", pa.int64(), metadata={"units": "m"})
    table = pa.table([[1]], schema=pa.schema([field], {"source": "I1\n.", "CLASS": "x"}))
    arguments = ["convert", write_stream("a.arrows", table), "-", "--to", "hdf5", "--out-table"]
    write("a.h5", decant(*arguments, "2024/trips").out)
    assert read("a.h5", "--table", "2024/trips").equals(table, check_metadata=False)
    assert read("a.h5").schema.equals(table.schema, check_metadata=True)
    with pd.HDFStore("a.h5", "r") as store:
        assert store.root._v_attrs.source == "I1\n."  # Not unpickled.
        assert store["2024/trips"].a.tolist() == [1]
    assert "--out-table needs a name" in refusal(*arguments, "/")


def test_rows_that_another_program_added_are_read():
    convert(pa.table({"a": [1.5, None]}))
    with h5py.File("a.h5", "r+") as file:
        file["data/table"].resize((3,))
        file["data/table"][2] = (2, 4.0)
    assert read("a.h5").to_pydict() == {"a": [1.5, None, 4]}


def test_folders_of_files():
    rng = np.random.default_rng(0)
    table = pa.table({"x": rng.random(30_000), "k": np.arange(30_000) // 10_000})
    options = ["--to", "hdf5", "--partition-by", "k", "--max-file-size", "50kB", "--verify"]
    decant("convert", write_stream("a.arrows", table), "out", *options)
    sizes = [path.stat().st_size for path in Path("out").glob("*/*.h5")]
    assert len(sizes) >= 6
    assert max(sizes) <= 50_000
    assert_same_values(read("out"), table)


def test_the_size_limit_counts_padding_for_later_strings():
    words = ["x" * (300 if i % 20_000 == 19_999 else 3) for i in range(60_000)]
    table = pa.table({"word": words})
    options = ["--to", "hdf5", "--compression", "none", "--max-file-size", "1MB"]
    decant("convert", write_stream("a.arrows", table), "out", *options)
    assert max(path.stat().st_size for path in Path("out").glob("*.h5")) <= 2**20
    assert_same_values(read("out"), table)


def test_too_many_columns_are_refused():
    convert(pa.table({f"column number {i}": [0.5] for i in range(1500)}))
    wide = pa.table({f"column number {i}": [0.5] for i in range(2000)})
    assert "2,000 columns need more" in refusal("convert", write_stream("b.arrows", wide), "b.h5")
