"""Python's own values and NumPy's, as `pickle.dumps` saves them, and the pickles that we write."""

import array
import collections
import dataclasses
import datetime as dt
import gzip
import json
import pickle
import pickletools
import subprocess
import sys
import types
import uuid
from decimal import Decimal
from pathlib import Path
from random import Random
from zoneinfo import ZoneInfo

import dateutil.tz
import numpy as np
import pyarrow as pa
import pytest
from program import decant, json_lines, read, refusal, write, write_stream
from random_tables import STRINGS
from values import assert_same_values

each_protocol = pytest.mark.parametrize("protocol", range(6))
Pair = collections.namedtuple("Pair", "left right")


@dataclasses.dataclass
class Point:
    x: int
    y: str


@dataclasses.dataclass(slots=True)
class Slotted:
    x: int


class Settings(dict):
    pass


class Word(str):
    pass


def saved(value, protocol=5):
    return write("a.pkl", pickle.dumps(value, protocol))


def rows_of(value, *options):
    return read(saved(value), *options).to_pylist()


@each_protocol
def test_values_of_the_standard_library(protocol):
    rng = Random(protocol)
    integers = [0, -1, 255, 256, 65536, 2**31, -(2**47) - 1, 2**47, 2**63 - 1, -(2**63)]
    rows = [
        {
            "text": text,
            "int": rng.choice(integers),
            "big": rng.choice([2**63, -(2**63) - 1, -(256**10), 10**37, 1]),
            "real": rng.choice([0.1, -0.0, 5e-324, float("inf"), 1e300]),
            "flag": rng.choice([True, False, None]),
            "bytes": rng.choice([b"", b"\xff\x00", bytearray(b"ab"), rng.randbytes(20_000)]),
            "money": Decimal(rng.choice(["1.50", "-0.001", "1E+3", "12345678901234567890.5"])),
            "id": uuid.UUID(int=rng.choice([1, 2**63, 2**128 - 1, rng.getrandbits(128)])),
            "day": rng.choice([dt.date.min, dt.date.max]),
            "time": dt.time(23, 59, 58, rng.randrange(10**6)),
            "moment": rng.choice([dt.datetime.min, dt.datetime.max]),
            "span": dt.timedelta(rng.randint(-(10**6), 10**6), 5, 7),
            "nested": {"list": [[1], [], None], "none": None},
        }
        for text in [*STRINGS, "\\u0041", "a\\\\u"]
    ]
    assert read(saved(rows, protocol)).to_pylist() == rows


@each_protocol
def test_instances_and_collections_are_plain_data(protocol):
    row = {
        "point": Point(1, "a"),
        "slotted": Slotted(2) if protocol >= 2 else {"x": 2},
        "space": types.SimpleNamespace(a=1),
        "pair": Pair(1, "b"),
        "ordered": collections.OrderedDict(a=1),
        "default": collections.defaultdict(list, a=[1]),
        "counter": collections.Counter([5, 5]),
        "settings": Settings(a=1),
        "word": Word("w"),
        "sets": [{1}, frozenset([2]), collections.deque([3], 5), (4,)],
        "complex": 1 + 2j,
    }
    assert read(saved([row], protocol)).to_pylist() == [
        {
            "point": {"x": 1, "y": "a"},
            "slotted": {"x": 2},
            "space": {"a": 1},
            "pair": {"column_1": 1, "column_2": "b"},
            "ordered": {"a": 1},
            "default": {"a": [1]},
            "counter": [(5, 2)],
            "settings": {"a": 1},
            "word": "w",
            "sets": [[1], [2], [3], [4]],
            "complex": {"real": 1.0, "imag": 2.0},
        }
    ]


def test_times_with_zones_are_instants():
    zones = [dt.UTC, dt.timezone(-dt.timedelta(hours=3, seconds=1)), ZoneInfo("Europe/Paris")]
    walls = [
        (2024, 7, 1, 12),
        (2024, 10, 27, 2, 30),
        (2024, 3, 31, 2, 30),
        (2100, 7, 1),
        (1890, 1, 1),
    ]
    moments = [dt.datetime(*w, tzinfo=z, fold=f) for z in zones for w in walls for f in (0, 1)]
    others = [dateutil.tz.UTC, dateutil.tz.tzoffset(None, 60), dateutil.tz.gettz("Asia/Tokyo")]
    moments += [dt.datetime(2024, 7, 1, tzinfo=zone) for zone in others]
    assert rows_of(moments) == [{"value": each.astimezone(dt.UTC)} for each in moments]


def test_strings_of_python_2():
    write("a.pkl", b"(lp1\n(dp2\nS'k'\np3\nS'\\xc5\\xbc\\n\\'\\101'\nsS'n'\nI01\nsa(dg3\nU\x01zsa.")
    assert read("a.pkl").to_pylist() == [{"k": "ż\n'A", "n": True}, {"k": "z", "n": None}]
    write("a.pkl", b"(l(i__main__\nOld\n(dS'b'\nS'\\xff'\nsba.")
    assert read("a.pkl").to_pylist() == [{"b": b"\xff"}]


@pytest.mark.parametrize(
    ("value", "columns"),
    [
        (
            [{"a": 1}, None, {"b": 2.5}, {"b": 1}],
            {"a": [1, *[None] * 3], "b": [None, None, 2.5, 1]},
        ),
        ([(1, "a"), [2, "b"], Pair(3, "c")], {"column_1": [1, 2, 3], "column_2": [*"abc"]}),
        ([(1,), (2, 3)], {"value": [[1], [2, 3]]}),
        ([1, "a", None], {"value": [1, "a", None]}),
        ([Point(1, "a")], {"x": [1], "y": ["a"]}),
        ({"a": [1, 2], "b": np.array([0.5, 1])}, {"a": [1, 2], "b": [0.5, 1]}),
        ({"a": 1, "b": [2]}, {"a": [1], "b": [[2]]}),
        ({1: "a", 2: "b"}, {"key": [1, 2], "value": ["a", "b"]}),
        ({"rows": [{"a": 1}]}, {"a": [1]}),
        (7, {"value": [7]}),
        ([], {}),
    ],
)
def test_what_the_rows_are(value, columns):
    assert read(saved(value)).to_pydict() == columns


def test_many_keys_are_columns_only_if_the_rows_have_them():
    keys = [f"k{n}" for n in range(1500)]
    assert read(saved([dict.fromkeys(keys, 1)] * 2)).column_names == keys
    assert rows_of([{key: 1} for key in keys]) == [{"value": [(key, 1)]} for key in keys]


def test_several_tables_are_listed_and_picked():
    name = saved({"users": [{"id": 1}], "grid": np.eye(2), "note": "hi"})
    assert "3 tables: 'users', 'grid', 'note'" in refusal("cat", name)
    assert read(name, "--table", "note").to_pylist() == [{"value": "hi"}]
    tables = json.loads(decant("inspect", name, "--json").out)["tables"]
    assert [(each["name"], each["rows"]) for each in tables] == [
        *[("users", 1), ("grid", 2), ("note", 1)]
    ]


@pytest.mark.parametrize("protocol", [2, 4])
def test_appended_pickles_are_more_rows(protocol):
    rows = [{"a": n, "b": "x", "c": "x"} for n in range(3)]
    for pieces in (rows, [rows[:2], [], rows[2:]]):
        write("a.pkl", b"".join(pickle.dumps(piece, protocol) for piece in pieces))
        assert read("a.pkl").to_pylist() == rows
    write("a.pkl", pickle.dumps(rows, protocol) + b"rubbish")
    assert "byte" in refusal("cat", "a.pkl")


@pytest.mark.parametrize("protocol", [0, 2, 4, 5])
def test_numpy_types(protocol):
    columns = {
        code: np.array([1, 0, 100]).astype(code)
        for code in ["i1", ">i2", "u4", ">u8", "f2", ">f4", "?", "U3", ">U3", "S3", "O", "m8[ms]"]
    }
    columns["nan"] = np.array([np.nan, 0, 1])
    want = {name: each.astype(each.dtype.newbyteorder("=")) for name, each in columns.items()}
    for unit in ["Y", "M", "W", "D", "h", "5m", "s", "ns"]:
        columns[unit] = np.array(["2024-02-29T10:20", "NaT", "1969-12-31"], "M8[s]").astype(
            f"M8[{unit}]"
        )
        want[unit] = columns[unit].astype("M8[ns]")
    columns["text"], want["text"] = np.array([*"aż "], "T"), [*"aż "]
    assert_same_values(read(saved(columns, protocol)), pa.table(want))
    del columns["text"], want["text"]
    scalars = [{name: each[i] for name, each in columns.items()} for i in range(3)]
    assert_same_values(read(saved(scalars, protocol)), pa.table(want))


@pytest.mark.parametrize("protocol", [4, 5])
@pytest.mark.parametrize("kind", ["i4", "O"])
def test_numpy_orders(protocol, kind):
    cube = np.arange(9000 * 6).reshape(9000, 2, 3).astype(kind)
    for each in (cube, np.asfortranarray(cube), cube.transpose(2, 0, 1).copy().transpose(1, 2, 0)):
        assert read(saved(each, protocol))["value"].to_pylist() == cube.tolist()
        assert read(saved([{"a": each}], protocol))["a"].to_pylist() == [cube.tolist()]
    for each in (cube[:, 0].copy(), np.asfortranarray(cube[:, 0])):
        assert [*read(saved(each, protocol)).to_pydict().values()] == each.T.tolist()


@pytest.mark.parametrize("text", ["U2", "O"])
def test_numpy_records(text):
    fields = [("a", ">i2"), ("s", text), ("t", "M8[ns]"), ("v", "f4", 2), ("r", [("d", "M8[D]")])]
    records = np.array([(1, "x", 1000, [1, 2], (1,))] * 2, np.dtype(fields, align=True))
    when, day = dt.datetime(1970, 1, 1, 0, 0, 0, 1), dt.date(1970, 1, 2)
    want = [{"a": 1, "s": "x", "t": when, "v": [1, 2], "r": {"d": day}}] * 2
    assert rows_of(records) == rows_of(records.view(np.recarray)) == want
    assert rows_of([{"inner": records}]) == [{"inner": want}]


@pytest.mark.parametrize(
    ("value", "words"),
    [
        (array.array("i"), "array._array_reconstructor"),
        (Path("a"), "PosixPath"),
        (len, "row 1, column 'a': the pickle holds builtins.len"),
        (np.ma.array([1]), "_mareconstruct"),
        (np.array([1], "m8[Y]"), "timedelta64[Y]"),
        (dt.time(1, tzinfo=dt.UTC), "datetime.time with a time zone"),
        ("\ud800", "not Unicode"),
    ],
)
def test_other_values_are_refused_by_name(value, words):
    assert words in refusal("cat", saved([{"a": value}]))


def test_format_is_known_by_its_header_also_in_a_pipe_or_compressed():
    data = pickle.dumps([{"a": 1}])
    assert json_lines(decant("cat", "-", stdin=gzip.compress(data)).out) == [{"a": 1}]
    assert read(write("a.bin", data)).to_pylist() == [{"a": 1}]
    assert "of no format" in refusal("cat", write("b.bin", b"\x80\x04\xfe\xfe\xfe"))


def test_python_reads_what_we_write_with_only_its_standard_library():
    table = pa.table(
        {
            "int": [-(2**63), 300, None],
            "unsigned": pa.array([2**64 - 1, 0, 70_000], pa.uint64()),
            "real": pa.array([0.5, float("inf"), None], pa.float32()),
            "text": ["ż" * 200, "", None],
            "bytes": [b"\xff" * 300, b"", None],
            "money": [Decimal("-1.50"), Decimal(0), None],
            "id": pa.array([b"\xff" * 16, bytes(16), None], pa.uuid()),
            "day": [dt.date.min, dt.date.max, None],
            "time": [dt.time.max, dt.time.min, None],
            "moment": pa.array([-1000, 10**18, None], pa.timestamp("ns")),
            "instant": pa.array([0, 10**9, None], pa.timestamp("s", "Asia/Tokyo")),
            "span": [dt.timedelta(-1, 2, 3), dt.timedelta(10**6), None],
            "nested": [{"a": [True, None]}, {"a": []}, None],
            "map": pa.array([[("k", 1), ("k", 2)], [], None], pa.map_(pa.string(), pa.int8())),
            **{f"c{n}": [n] * 3 for n in range(300)},
        }
    )
    source = write_stream("a.arrows", table)
    decant("convert", source, "a.pkl.gz", "--row-group-size", 2)
    data = gzip.decompress(Path("a.pkl.gz").read_bytes())
    assert pickle.loads(data) == table.to_pylist()
    assert [*pickletools.genops(data)][-1][2] == len(data) - 1
    alone = [sys.executable, "-S", "-c", "import pickle, sys; pickle.load(sys.stdin.buffer)"]
    subprocess.run(alone, input=data, check=True)
    assert_same_values(read(write("twice.pkl", data * 2)), pa.concat_tables([table] * 2))


def test_times_that_python_lacks_are_written_as_counts():
    times = {"t": pa.array([1], pa.timestamp("ns")), "d": pa.array([10**7], pa.date32())}
    decant("convert", write_stream("a.arrows", pa.table(times)), "a.pkl", "--verify")
    assert pickle.loads(Path("a.pkl").read_bytes()) == [{"t": 1, "d": 10**7}]


def test_repeated_names_are_refused_since_a_dict_would_lose_one():
    source = write_stream("a.arrows", pa.table([[1], [2]], names=["a", "a"]))
    assert "the key 'a' twice" in refusal("convert", source, "a.pkl")
