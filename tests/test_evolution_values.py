"""Under a schema, a value arrives as the same value or is refused with its cause."""

import datetime as dt
import json
import math
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from program import decant, json_lines, read, refusal, write, write_stream
from test_evolution import Field, avro_rows, avsc, record, resolved, write_avro

ENUM = {"type": "enum", "name": "E", "symbols": ["ABCD", "B"]}
FIXED = {"type": "fixed", "name": "F", "size": 3}
INSTANT = {"type": "long", "logicalType": "timestamp-millis"}
DATE = {"type": "int", "logicalType": "date"}
TIME = {"type": "int", "logicalType": "time-millis"}


def map_of(values):
    return {"type": "map", "values": values}


def typed(values):
    return write_stream("in.arrows", pa.table({"a": values}))


def lines(*values):
    return write("in.jsonl", "".join(json.dumps({"a": value}) + "\n" for value in values))


def writing(source, kind):
    return "convert", source, "out.avro", "--avro-schema", avsc(record(a=kind))


def written(source, kind):
    decant(*writing(source, kind))
    return [row["a"] for row in avro_rows("out.avro")]


@pytest.mark.parametrize(
    ("values", "kind"),
    [
        ([1234], "bytes"),
        ([1234], FIXED),
        ([True], ["bytes", "int"]),
        ([b"\xd7m\xf8"], "long"),
        ([b"\xd7m\xf8"], ["long", "boolean"]),
        ([b"\x00\x10\x83"], ENUM),
        (["ABCD"], ["int", FIXED]),
        ([""], ["null", "double"]),
        ([" "], "null"),
        ([""], ["null", "int", "boolean"]),
        ([""], ["null", record("S", x="int")]),
        ([0.1], ["string", "float"]),
        ([{"x": 0.1}], map_of("float")),
        ([{"x": 1234}], map_of("bytes")),
        (pa.array([[("x", "ABCD")]], pa.map_(pa.string(), pa.string())), record("S", x="bytes")),
        (pa.array([2], pa.duration("s")), "long"),
        (pa.array([2], pa.duration("s")), ["bytes", "long"]),
        (pa.array([[2]], pa.list_(pa.time64("ns"))), {"type": "array", "items": "long"}),
    ],
)
def test_a_typed_value_that_would_change_is_refused(values, kind):
    message = refusal(*writing(typed(values), kind))
    assert "row 1, column 'a" in message
    assert "--decimal" not in message


@pytest.mark.parametrize(
    ("values", "kind", "expected"),
    [
        ([math.inf, 0.5], ["string", "float"], [math.inf, 0.5]),
        ([2.0**60], ["string", "long"], [2**60]),
        ([Decimal("1.5")], ["string", "double"], [1.5]),
        ([{"x": "ABCD"}], map_of("bytes"), [{"x": b"ABCD"}]),
        ([{"x": 1, "y": 0.1}], ["int", map_of("double")], [{"x": 1.0, "y": 0.1}]),
        (pa.array([None], pa.int64()), ["null", "bytes"], [None]),
    ],
)
def test_a_typed_value_of_another_type_arrives_as_itself(values, kind, expected):
    assert written(typed(values), kind) == expected


def test_own_schema_files_and_casts_do_not_go_through_base64_or_null():
    def own(kind):
        field = {"name": "a", "type": kind, "nullable": True}
        return write("own.json", json.dumps({"version": 1, "fields": [field]}))

    assert "'1234'" in refusal("cat", typed([1234]), "--schema", own("binary"))
    assert "'1234'" in refusal("cat", typed([1234]), "--cast", "a=binary")
    assert "makes it a null" in refusal("cat", typed([""]), "--schema", own("double"))
    assert read(typed([""]), "--cast", "a=double")["a"].to_pylist() == [None]


def test_append_keeps_a_unit_or_refuses():
    write_avro("plain.avro", record(a="long"), [{"a": 1}])
    write_avro("instant.avro", record(a=INSTANT), [{"a": 1}])
    seconds = typed(pa.array([2], pa.duration("s")))
    for source in (seconds, "instant.avro"):
        assert "bare count" in refusal("convert", source, "plain.avro", "--append")
    decant("convert", seconds, "plain.avro", "--append", "--cast", "a=int64")
    assert avro_rows("plain.avro") == [{"a": 1}, {"a": 2}]
    decant("convert", seconds, "own.avro")
    decant("convert", typed(pa.array([3000], pa.duration("ms"))), "own.avro", "--append")
    assert [span.seconds for span in read("own.avro")["a"].to_pylist()] == [2, 3]


INNER = record(
    "x.I", n=Field(type=["null", "string"], default=None), z=Field(type="int", default=1)
)


@pytest.mark.parametrize(
    ("kind", "value", "expected"),
    [
        ("string", {"string": "a"}, "a"),
        ("long", {"int": 5}, 5),
        (ENUM, {"E": "B"}, "B"),
        (DATE, {"int": 1}, dt.date(1970, 1, 2)),
        ({"type": "array", "items": ["null", "int"]}, {"array": [{"int": 1}, 2]}, [1, 2]),
        (INNER, {"x.I": {"n": {"string": "q"}, "z": 5}}, {"n": "q", "z": 5}),
        (INNER, {"I": {"z": 5}}, {"n": None, "z": 5}),
        (record("I", I=record("J", z="int")), {"I": {"z": 5}}, {"I": {"z": 5}}),
        (map_of("int"), {"map": {"k": 1}}, {"k": 1}),
        (map_of("int"), {"map": 1}, {"map": 1}),
        (map_of(INNER), {"map": {"k": {"z": 5}}}, {"k": {"n": None, "z": 5}}),
        (map_of(INNER), {"map": {"z": 5}}, {"map": {"n": None, "z": 5}}),
        ("R", {"R": {"a": {"R": {"a": None}}}}, {"a": {"a": None}}),
    ],
)
def test_a_nullable_value_may_name_its_branch(kind, value, expected):
    rows = resolved(lines(value, None), record(a=["null", kind]))
    assert rows == [{"a": expected}, {"a": None}]


def test_named_branches_are_read_across_blocks():
    values = [{"x.I": {"n": {"string": "q" * (i % 50)}, "z": i}} for i in range(100_000)]
    assert [row["z"] for row in written(lines(*values), ["null", INNER])] == list(range(100_000))


@pytest.mark.parametrize(
    ("kind", "value"),
    [
        (["null", "string"], {"int": 1}),
        (["null", "string"], {"string": "a", "b": 1}),
        (["null", "bytes"], {"bytes": "ABCD"}),
        (["null", "double"], ""),
        ("string", {"string": "a"}),
        ("string", 1),
        (DATE, 20240131),
        (DATE, 2**31),
        (TIME, 86_400_000),
    ],
)
def test_json_that_is_not_plainly_the_value_is_refused(kind, value):
    assert "does not fit" in refusal(*writing(lines(value), kind))


def test_symbols_are_checked_although_the_metadata_has_the_same_enum():
    schema = record(a=ENUM)
    decant("convert", write_avro("in.avro", schema, [{"a": "B"}]), "in.parquet")
    table = pq.read_table("in.parquet")
    stale = table.set_column(0, table.field(0), pa.array(["Z"]).dictionary_encode())
    pq.write_table(stale, "in.parquet")
    for reader in (schema, schema | {"doc": "Not the same text."}):
        assert "no such symbol: 'Z'" in refusal("cat", "in.parquet", "--schema", avsc(reader))
    assert resolved("in.parquet", record(a=ENUM | {"default": "B"})) == [{"a": "B"}]
    message = refusal("convert", "in.parquet", "plain.avro")
    assert "input's metadata; --cast COLUMN=string" in message


@pytest.mark.parametrize("option", ["--schema", "--avro-schema"])
@pytest.mark.parametrize("name", ["in.jsonl", "in.parquet", "in.avro"])
def test_a_printed_schema_fits_json_of_mixed_kinds(option, name):
    values = [{"m": 1, "e": {}, "l": [1, "1"]}, {"m": "s", "e": {}, "l": [{"string": "a"}]}]
    source = lines(*values)
    if name != source:
        decant("convert", source, name)
    write("printed.avsc", decant("schema", name, "--as", "avro").out)
    decant("convert", name, "out.avro", option, "printed.avsc")
    decant("convert", name, "out.avro", "--append")
    assert avro_rows("out.avro")[1]["a"]["m"] == '"s"'
    assert json_lines(decant("cat", "out.avro", "--to", "jsonl").out) == [
        {"a": value} for value in values * 2
    ]


def test_a_printed_schema_keeps_a_durations_unit():
    source = typed(pa.array([2], pa.duration("s")))
    write("printed.avsc", decant("schema", source, "--as", "avro").out)
    decant("convert", source, "out.avro", "--avro-schema", "printed.avsc")
    assert read("out.avro")["a"].to_pylist() == [dt.timedelta(seconds=2)]


def test_a_default_of_json_text_is_stored_as_written():
    text = Field(type={"type": "string", "decant:type": "json"}, default="[1]")
    assert resolved(lines(1), record(a="int", b=text)) == [{"a": 1, "b": "[1]"}]


@pytest.mark.parametrize("name", ["in.jsonl", "in.csv"])
@pytest.mark.parametrize(
    ("kind", "count", "expected"),
    [
        (INSTANT, 1704067200000, dt.datetime(2024, 1, 1, tzinfo=dt.UTC)),
        (DATE, -1, dt.date(1969, 12, 31)),
        (TIME, 1000, dt.time(0, 0, 1)),
        ([DATE, "long"], 5, 5),
    ],
)
def test_a_bare_integer_is_the_count_of_an_avro_date_or_time(name, kind, count, expected):
    source = lines(count) if name == "in.jsonl" else write(name, f"a\n{count}\n")
    assert written(source, kind) == [expected]


def test_a_missing_zone_is_named_and_its_hint_works():
    command = writing(write("in.csv", "a\n2024-01-01 10:00:00\n"), INSTANT)
    assert "it has no zone; --cast to this type takes it as UTC" in refusal(*command)
    decant(*command, "--cast", "a=timestamp[ms, tz=UTC]")
    assert avro_rows("out.avro") == [{"a": dt.datetime(2024, 1, 1, 10, tzinfo=dt.UTC)}]


def test_bytes_that_are_not_utf8_are_shown_with_their_row():
    message = refusal("cat", typed([b"ok", b"a\xff"]), "--schema", avsc(record(a="string")))
    assert "row 2, column 'a': these bytes are not UTF-8" in message
    assert "a\\xff" in message.lower()
