"""Frames as each version of pandas saves them, against values that are written out here."""

import datetime as dt
import pickle
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from program import decant, read, refusal, write
from values import assert_same_values

from tools import pandas_pickles

SAVED = sorted((Path(__file__).parent / "pandas_pickles").glob("*.pkl"))
TIMES = [dt.datetime(2024, 3, 31, 1, 30), None, dt.datetime(1969, 7, 20, 20, 17, 40)]


def coded(codes, entries, **options):
    return pa.DictionaryArray.from_arrays(pa.array(codes, pa.int8()), entries, **options)


def days(*texts):
    return [text and dt.date.fromisoformat(text) for text in texts]


def spans(*ends):
    return [pair and {"left": pair[0], "right": pair[1], "closed": "right"} for pair in ends]


EXPECTED = {
    "plain": {
        "a": [1, 2, 3],
        "text": ["x", None, "ż"],
        "b": [4, 5, 6],
        "real": [0.5, None, -np.inf],
        "small": pa.array([1, 2, 255], pa.uint8()),
        "flag": [True, False, True],
        "c": [7, 8, 9],
    },
    "objects": {
        "words": ["x", None, None],
        "money": pa.array([Decimal("1.5"), None, -2], pa.decimal128(18, 2)),
        "day": days("2024-02-29", None, None),
        "tags": [["a"], [], None],
    },
    "times": {
        "naive": TIMES,
        "paris": pa.array(TIMES, pa.timestamp("us", "Europe/Paris")),
        "utc": pa.array(TIMES, pa.timestamp("us", "UTC")),
        "span": [dt.timedelta(seconds=90), None, dt.timedelta(seconds=-1)],
    },
    "categories": {
        "size": coded([1, None, 0], ["small", "big"], ordered=True),
        "number": coded([0, 1, 0], [10, 20]),
    },
    "nullable": {
        "count": pa.array([1, None, -3], pa.int16()),
        "flag": [None, True, False],
        "text": ["x", None, ""],
    },
    "periods": {
        "D": days("2024-02-14", None, "1969-12-31"),
        "W-WED": days("2024-02-08", None, "1969-12-25"),
        "M": days("2024-02-01", None, "1969-12-01"),
        "Q-JAN": days("2024-02-01", None, "1969-11-01"),
    },
    "intervals": {"bin": spans((0, 2), None, (2, 6)), "own": spans((0, 1), (1, 2), (2, 3))},
    "arrow": {
        "text": ["x", None, "ż"],
        "number": pa.array([1, None, 3], pa.int32()),
        "lists": [[1.5], None, []],
    },
    "range": {"index": [10, 5], "v": [1, 2]},
    "named": {"v_2": ["p", "q"], "v": [1, 2]},
    "multi": {"letter": ["a", "b"], "level_1": [1, None], "v": [1, 2]},
    "dated": {
        "when": pa.array(
            [dt.datetime(2023, 12, 31, 15), dt.datetime(2024, 1, 1, 15)],
            pa.timestamp("us", "Asia/Tokyo"),
        ),
        "v": [1, 2],
    },
    "labels": {"0": [1, 4], "a": [2, 5], "2.5": [3, 6]},
    "levels": {"x_min": [1], "x_2": [2]},
    "series": {"index": ["p", "q"], "price": [1.5, 2.5]},
    "unnamed": {"value": [1, 2]},
    "empty": {"v": pa.array([], pa.int64())},
}


def assert_all_tables(path, leaving=()):
    for name, columns in EXPECTED.items():
        if name not in leaving:
            got, want = read(path, "--table", name), pa.table(columns)
            # The unit of times depends on the version.
            assert str(got.schema).replace("[ns", "[us") == str(want.schema), name
            assert_same_values(got, want)


@pytest.mark.parametrize("version", ["1.0", "1.5", "2.2"])
def test_files_of_older_versions(version):
    [path] = [path for path in SAVED if path.name.startswith(f"pandas-{version}.")]
    assert_all_tables(path, leaving=["arrow"] if version == "1.0" else [])


@pytest.mark.parametrize("protocol", ["0", "5"])
def test_files_of_this_version(protocol):
    pandas_pickles.main(".", protocol)
    assert_all_tables(*Path().glob("*.pkl"))


def test_large_frame_is_read_in_ranges_as_pyarrow_converts_it():
    rows = 150_003
    rng = np.random.default_rng(0)
    numbers = rng.integers(0, 1000, rows)
    holes = rng.random(rows) < 0.1
    words = np.where(holes, None, np.char.add("é", numbers.astype(str)).astype(object))
    chunks = pa.chunked_array([pa.array(numbers, mask=holes)[3:], pa.array([1, 2, 3])])
    frame = pd.DataFrame(rng.random((rows, 3)), columns=[*"abc"], copy=False).assign(
        real=np.where(holes, np.nan, numbers).astype("float32"),
        masked=pd.arrays.IntegerArray(numbers, holes),
        text=pd.array(words, "str"),
        objects=pd.Series(words, dtype=object),
        category=pd.Categorical(words),
        chunked=pd.arrays.ArrowExtensionArray(chunks),
        when=pd.to_datetime(numbers, unit="ms", utc=True),
    )
    frame.to_pickle("a.pkl")
    got = read("a.pkl", "--threads", 3)
    got.validate(full=True)
    assert_same_values(got, pa.Table.from_pandas(frame))
    decant("convert", "a.pkl", "a.parquet", "--verify")
    assert read("a.pkl", "--select", "masked", "--where", "b < 0.001").num_rows == sum(
        frame.b < 0.001
    )


def test_arrow_backed_columns_keep_their_types():
    table = pa.table(
        {
            "money": pa.array([Decimal("1.5"), None], pa.decimal128(3, 1)),
            "when": pa.array([1, None], pa.timestamp("ms", "UTC")),
            "day": pa.array([1, None], pa.date32()),
            "time": pa.array([1, None], pa.time32("s")),
            "span": pa.array([1, None], pa.duration("s")),
            "flag": [True, None],
            "real": pa.array([np.nan, None], pa.float32()),
            "bytes": [b"\xff", None],
            "pair": pa.array([b"ab", None], pa.binary(2)),
            "record": [{"a": [1]}, None],
            "map": pa.array([[("k", 1)], None], pa.map_(pa.string(), pa.int8())),
            "code": pa.array(["a", None]).dictionary_encode(),
            "none": [None, None],
        }
    )
    table.to_pandas(types_mapper=pd.ArrowDtype).to_pickle("a.pkl")
    got = read("a.pkl")
    assert got.schema == table.schema
    assert_same_values(got, table)


def test_nan_stays_where_it_differs_from_a_missing_value():
    masked = pd.arrays.FloatingArray(np.array([np.nan, 1.0]), np.array([False, True]))
    objects = pd.Series([np.nan, None], dtype=object)
    pd.DataFrame({"masked": masked, "objects": objects}).to_pickle("a.pkl")
    assert decant("cat", "a.pkl").out.splitlines() == [
        b'{"masked":"NaN","objects":"NaN"}',
        b'{"masked":null,"objects":null}',
    ]


def test_periods_are_their_starts():
    names = ["Y", "Y-JUN", "Q", "2M", "W", "W-MON", "W-SAT", "h", "min", "s", "ms", "us", "ns"]
    moments = ["2024-02-14 10:11:12", "1969-12-31"]
    frame = pd.DataFrame({name: pd.PeriodIndex(moments, freq=name) for name in names})
    frame.to_pickle("a.pkl")
    starts = pa.table({name: pa.array(frame[name].dt.start_time) for name in names})
    assert_same_values(read("a.pkl"), starts)


def test_appended_frames_are_one_table_if_alike_and_else_several():
    frame = pd.DataFrame({"a": [1, 2, 3], "c": pd.Categorical([*"xyz"])})
    other = pd.DataFrame({"a": [4], "c": pd.Categorical(["w"])})
    write("alike.pkl", b"".join(map(pickle.dumps, [frame[:2], frame[2:], other])))
    decant("convert", "alike.pkl", "alike.parquet", "--verify")
    assert read("alike.parquet").to_pydict() == {"a": [1, 2, 3, 4], "c": [*"xyzw"]}
    write("unlike.pkl", pickle.dumps(frame) + pickle.dumps(other[["a"]]))
    assert "2 tables: '0', '1'" in refusal("cat", "unlike.pkl")
    assert read("unlike.pkl", "--table", 1).to_pydict() == {"a": [4]}


def test_columns_come_in_the_order_of_their_labels():
    frame = pd.DataFrame({"a": [1], "b": [0.5], "c": [2], "d": [3], "e": [4]}).copy()
    for each in (frame, frame.iloc[:, ::-1], frame[["d", "b", "a", "e"]]):
        each.to_pickle("a.pkl")
        assert_same_values(read("a.pkl"), pa.Table.from_pandas(each))


def test_attrs_are_left_out_with_a_notice():
    frame = pd.DataFrame({"a": [1]})
    frame.attrs["source"] = "x"
    frame.to_pickle("a.pkl")
    assert "attrs were left out" in decant("cat", "a.pkl").err


@pytest.mark.parametrize(
    ("values", "name"),
    [
        (pd.arrays.SparseArray([0, 1]), "sparse.IntIndex"),
        ([1, pd.Period("2024")], "row 2, column 'a': the pickle holds pandas.Period"),
    ],
)
def test_other_parts_of_pandas_are_refused_by_name(values, name):
    pd.DataFrame({"a": values}).to_pickle("a.pkl")
    assert name in refusal("cat", "a.pkl")
