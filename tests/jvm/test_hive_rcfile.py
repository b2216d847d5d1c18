"""RCFiles cross between decant and Hive's own classes, in both SerDes and each codec."""

from base64 import b64encode
from datetime import date, datetime
from decimal import Decimal
from functools import cache
from random import Random

import pyarrow as pa
import pytest
from hive_rcfile import CODECS, HiveRcFile
from program import decant, read, refusal, write_stream
from pyarrow import types
from values import DAY, assert_same_list, values

ROWS = 60
NINE_FIELDS = pa.struct([(f"f{i}", pa.int32()) for i in range(9)])
UNION = pa.sparse_union([pa.field("tag_0", pa.int32()), pa.field("tag_1", pa.list_(pa.string()))])
COLUMNS = {
    "boolean": pa.bool_(),
    "tinyint": pa.int8(),
    "smallint": pa.int16(),
    "int": pa.int32(),
    "bigint": pa.int64(),
    "float": pa.float32(),
    "double": pa.float64(),
    "decimal(9,2)": pa.decimal128(9, 2),
    "decimal(38,10)": pa.decimal128(38, 10),
    "string": pa.string(),
    "binary": pa.binary(),
    "date": pa.date32(),
    "timestamp": pa.timestamp("us"),
    "array<timestamp>": pa.list_(pa.timestamp("us")),
    "array<array<bigint>>": pa.list_(pa.list_(pa.int64())),
    "map<int,decimal(9,2)>": pa.map_(pa.int32(), pa.decimal128(9, 2)),
    "struct<s:string,b:binary,m:map<date,boolean>>": pa.struct(
        [("s", pa.string()), ("b", pa.binary()), ("m", pa.map_(pa.date32(), pa.bool_()))]
    ),
    f"struct<{','.join(f'f{i}:int' for i in range(9))}>": NINE_FIELDS,
    "uniontype<int,array<string>>": UNION,
    "struct<u:uniontype<int,array<string>>,n:double>": pa.struct([("u", UNION), ("n", "double")]),
}
HIVE_COLUMNS = {f"c{i}": name for i, name in enumerate(COLUMNS)}
SCHEMA = ", ".join(f"{name} {kind}" for name, kind in HIVE_COLUMNS.items())
FORMS = [("text", "none"), ("text", "snappy"), *(("binary", codec) for codec in ["none", *CODECS])]


def random_leaf(rng, kind):
    """As `values` gives it, and as Hive's text."""
    if types.is_boolean(kind):
        value = rng.random() < 0.5
        return value, str(value).lower()
    if types.is_integer(kind):
        limit = 2 ** rng.choice([7, rng.randrange(kind.bit_width), kind.bit_width - 1])
        value = rng.choice([-limit, limit - 1, -113, -112, rng.randrange(-limit, limit)])
        return value, str(value)
    if types.is_floating(kind):
        value = rng.choice([0.0, -0.0, 1.5, rng.randrange(-(10**6), 10**6) / 8])
        return value.hex(), str(value)
    if types.is_decimal(kind):
        limit = 10 ** rng.choice([kind.precision, rng.randrange(kind.precision)])
        digits = rng.choice([0, 128, -128, limit - 1, 1 - limit, limit // 10, rng.randrange(limit)])
        value = Decimal(f"{digits}e-{kind.scale}")
        return value, f"{value:f}"
    if types.is_date(kind):
        day = date.fromordinal(rng.randint(date(1583, 1, 1).toordinal(), date.max.toordinal()))
        return (day - date(1970, 1, 1)).days * DAY, str(day)
    if types.is_timestamp(kind):
        year, micros = rng.choice([1700, 1969, 1970, 2024, 2039, 2200]), rng.randrange(10**6)
        time = datetime(year, 12, 31, 23, 59, 59, rng.choice([0, 1, 100_000, micros]))
        return (time - datetime(1970, 1, 1)) // time.resolution * 1000, str(time)
    if types.is_binary(kind):
        value = rng.choice([b"\xbf", b"\0", rng.randbytes(rng.randint(1, 200))])
        return value, b64encode(value).decode()
    value = rng.choice(["a", "Łódź 日本 🙂", "a,b\tc", "long " * 60])
    return value, value


def random_value(rng, kind, level):
    if rng.random() < 0.15:
        return None, "\\N"
    mark = chr(level + 1)
    if types.is_union(kind):
        tag, value = rng.randrange(kind.num_fields), None
        while value is None:
            value, text = random_value(rng, kind[tag].type, level + 1)
        return (tag, value), f"{tag}{mark}{text}"
    if types.is_struct(kind):
        fields = [random_value(rng, field.type, level + 1) for field in kind]
        return tuple(value for value, _ in fields), mark.join(text for _, text in fields)
    if types.is_map(kind):
        keys = dict(random_leaf(rng, kind.key_type) for _ in range(rng.choice([0, 1, 6])))
        items = {key: random_value(rng, kind.item_type, level + 2) for key in keys}
        texts = (f"{keys[key]}{chr(level + 2)}{text}" for key, (_, text) in items.items())
        return [(key, value) for key, (value, _) in items.items()], mark.join(texts)
    if types.is_list(kind):
        items = [random_value(rng, kind.value_type, level + 1) for _ in range(rng.choice([2, 9]))]
        return [value for value, _ in items], mark.join(text for _, text in items)
    if types.is_string(kind) and rng.random() < 0.2:
        return "", ""
    return random_leaf(rng, kind)


@cache
def sample():
    """The values of each column, and the rows as Hive's text."""
    rng = Random(0)
    columns = [[random_value(rng, kind, 1) for _ in range(ROWS)] for kind in COLUMNS.values()]
    lines = ["\1".join(text for _, text in row) for row in zip(*columns, strict=True)]
    return [[value for value, _ in column] for column in columns], lines


@pytest.fixture(scope="module")
def hive(spark):
    return HiveRcFile(spark._jvm, HIVE_COLUMNS)


@pytest.mark.parametrize(("serde", "codec"), FORMS)
def test_hives_file_is_read(hive, serde, codec):
    columns, lines = sample()
    table = read(hive.write("hive.rc", lines, serde, codec, group_rows=25), "--schema", SCHEMA)
    for name, got, want in zip(COLUMNS, table.columns, columns, strict=True):
        assert_same_list(values(got), want, name)


@pytest.mark.parametrize(("serde", "codec"), [form for form in FORMS if "bzip2" not in form])
def test_hive_reads_ours_in_splits(hive, serde, codec):
    lines = sample()[1]
    source = hive.write("hive.rc", lines, "text", "none", group_rows=ROWS)
    options = ["--out-serde", serde, "--compression", codec, "--row-group-size", 13]
    decant("convert", source, "ours.rc", "--schema", SCHEMA, *options)
    assert_same_list(hive.read("ours.rc", serde, splits=3), hive.respelled(lines))


def test_hive_finds_no_rows_even_in_its_own_bzip2(hive):
    assert hive.read(hive.write("hive.rc", sample()[1], "binary", "bzip2", ROWS), "binary") == []


def test_old_dates_are_those_that_hive_shows(spark):
    hive = HiveRcFile(spark._jvm, {"d": "date", "t": "timestamp"})
    days = ["0001-01-01", "1000-06-15", "1582-10-04", "1582-10-15", "9999-12-31"]
    source = hive.write("old.rc", [f"{d}\1{d} 12:00:00.5" for d in days], "binary", "none", 9)
    options = ["--schema", "d date, t timestamp", "--cast", "t=timestamp[us]"]
    assert read(source, *options).to_pylist() == [
        {"d": date.fromisoformat(day), "t": datetime.fromisoformat(f"{day} 12:00:00.5")}
        for day in days
    ]


def test_nanoseconds_cross_both_ways(spark):
    hive = HiveRcFile(spark._jvm, {"t": "timestamp"})
    lines = ["1969-12-31 23:59:59.000000001", "2024-02-29 01:02:03.123456789"]
    source = hive.write("hive.rc", lines, "binary", "none", 9)
    options = ["--schema", "t timestamp", "--cast", "t=timestamp[ns]"]
    assert read(source, *options)["t"].equals(pa.chunked_array([lines]).cast("timestamp[ns]"))
    decant("convert", source, "ours.rc", *options)
    assert hive.read("ours.rc", "binary") == lines


def test_char_and_varchar_are_strings(spark):
    hive = HiveRcFile(spark._jvm, {"v": "varchar(5)", "c": "char(2)", "a": "array<varchar(5)>"})
    source = hive.write("hive.rc", ["abc\1xy\1a\2\2b"], "binary", "none", 9)
    table = read(
        source, "--schema", "v varchar(5), c char(2), a array<varchar(5)>", "--serde=binary"
    )
    assert table.to_pylist() == [{"v": "abc", "c": "xy", "a": ["a", "", "b"]}]


def test_decimal_that_hive_would_round_is_refused(spark):
    hive = HiveRcFile(spark._jvm, {"d": "decimal(9,3)"})
    source = hive.write("hive.rc", ["1.5", "1.125"], "binary", "none", 9)
    message = refusal("cat", source, "--schema", "d decimal(9,2)", "--serde", "binary")
    assert "row 2" in message
    assert "does not fit decimal(9, 2)" in message


def test_empty_binary_is_null_to_hive_and_harms_no_other_value(spark):
    source = write_stream("a.arrows", pa.table({"b": [b"a", b"", b"", None, None, b"b"]}))
    decant("convert", source, "ours.rc")
    lines = HiveRcFile(spark._jvm, {"b": "binary"}).read("ours.rc", "binary")
    assert lines == ["YQ==", *["\\N"] * 4, "Yg=="]
