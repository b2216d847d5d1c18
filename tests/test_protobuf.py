"""Protobuf streams are read and written as Protobuf's own library does."""

import gzip
import json
import re
import shutil
from pathlib import Path
from random import Random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from corpus import CORPUS, each_file, needs_corpus
from program import attempt, decant, json_lines, read, refusal, write, write_stream
from protobuf_files import (
    HEADS,
    compiled,
    expected,
    filled,
    parsed,
    random_body,
    rows,
    schema,
    sized,
    stream,
    varint,
)
from random_tables import random_fields, random_table
from values import assert_same_list, assert_same_values

PLAIN = "int32 id = 1; string name = 2;"
TREE = "int32 id = 1; repeated Row children = 2; Row next = 3; bytes data = 4;"
METRICS = """
syntax = "proto2";
package io.prometheus.client;
message LabelPair { optional string name = 1; optional string value = 2; }
message Number { optional double value = 1; }
message Quantile { optional double quantile = 1; optional double value = 2; }
message Summary {
  optional uint64 sample_count = 1; optional double sample_sum = 2; repeated Quantile quantile = 3;
}
message Metric {
  repeated LabelPair label = 1; optional Number gauge = 2; optional Number counter = 3;
  optional Summary summary = 4; optional Number untyped = 5; optional int64 timestamp_ms = 6;
}
message MetricFamily {
  enum Type { COUNTER = 0; GAUGE = 1; SUMMARY = 2; UNTYPED = 3; HISTOGRAM = 4; }
  optional string name = 1; optional string help = 2; optional Type type = 3;
  repeated Metric metric = 4;
}
"""


def data(*records):
    return write("data.pb", stream(records))


def plain(count):
    return [b"\x08" + varint(i) + b"\x12" + sized(b"n" * (i % 200)) for i in range(count)]


@pytest.mark.parametrize("seed", range(30))
def test_random_schema_in_both_directions(seed):
    rng = Random(seed)
    syntax = [*HEADS][seed % 3]
    kind = compiled(schema(random_body(rng, syntax, depth=2), syntax))
    records = [filled(rng, kind()).SerializeToString() for _ in range(12)]
    # Two messages in a row are one, merged: the last value wins, and lists are joined.
    records += [rng.choice(records) + rng.choice(records) for _ in range(8)]
    messages = [kind.FromString(record) for record in records]
    want = list(map(expected, messages))
    given = rng.choice(["row.proto", "compiled.desc"])
    if "protobuf.Duration" in Path("row.proto").read_text():
        # Two Durations may merge to one whose parts differ in sign.
        records, want = records[:12], want[:12]
    assert_same_list(rows(data(*records), "--schema", given), want)

    place = rng.randrange(len(want[0]))
    column = kind.DESCRIPTOR.fields[place].name
    assert rows("data.pb", "--schema", given, "--select", column) == [(r[place],) for r in want]

    decant("convert", "data.pb", "table.parquet", "--schema", given)
    decant("convert", "table.parquet", "back.pb", "--out-schema", given, "--verify")
    assert_same_list(list(map(expected, parsed(kind, "back.pb"))), want)


@pytest.mark.parametrize("seed", range(8))
def test_generated_schema_compiles_and_knows_every_field(seed):
    rng = Random(seed)
    table = random_table(rng, random_fields(rng, 10, depth=3), [20])
    decant("convert", write_stream("table.arrows", table), "table.pb")
    messages = parsed(compiled("table.pb.proto"), "table.pb")
    for message in messages:
        message.DiscardUnknownFields()
    assert_same_values(read(data(*messages), "--schema", "table.pb.proto"), table)


def test_generated_schema_keeps_nulls_apart_from_what_is_empty():
    lists = [None, [], [None], [[]], [[None, 0]]]
    pq.write_table(pa.table({"unit price": [0, None, 1, 2, 3], "l": lists}), "a.parquet")
    decant("convert", "a.parquet", "a.pb.gz")
    write("plain.pb", gzip.decompress(Path("a.pb.gz").read_bytes()))
    messages = parsed(compiled("a.pb.proto"), "plain.pb")
    assert [m.HasField("unit_price") for m in messages] == [True, False, True, True, True]
    assert len({m.l.SerializeToString() if m.HasField("l") else None for m in messages}) == 5
    assert read("a.pb.gz").to_pydict() == {"unit price": [0, None, 1, 2, 3], "l": lists}


def test_generated_schema_may_be_edited():
    table = pa.table({"a b": pa.array([1], pa.int8()), "c": pa.array([2], pa.int8())})
    decant("convert", write_stream("a.arrows", table), "a.pb")
    text = Path("a.pb.proto").read_text()
    write("a.pb.proto", text.replace("int32 c = 2;", "int64 c = 2; optional bool d = 3;"))
    want = pa.schema({"a b": pa.int8(), "c": pa.int64(), "d": pa.bool_()})
    assert read("a.pb").schema == want


def test_schema_and_numbers_pass_through_parquet():
    kind = compiled(schema("enum E { A = 0; B = 5; } sint64 n = 7; E e = 3; map<string, E> m = 9;"))
    message = kind(n=-4, e=5, m={"k": 5})
    decant("convert", data(message), "a.parquet", "--schema", "row.proto")
    assert [f.metadata[b"PARQUET:field_id"] for f in pq.read_schema("a.parquet")] == [
        b"7",
        b"3",
        b"9",
    ]
    decant("convert", "a.parquet", "whole.pb")
    assert parsed(kind, "whole.pb") == [message]
    assert rows("whole.pb") == [expected(message)]
    decant("convert", "a.parquet", "part.pb", "--select", "n")
    assert parsed(kind, "part.pb") == [kind(n=-4)]


def test_packed_and_unpacked_numbers_mix():
    record = b"\x08\x01\x0a\x02\x02\x03\x10\x09\x08\x04\x0a\x00"
    given = schema("repeated int32 a = 1; int32 b = 2;")
    assert rows(data(record), "--schema", given) == [([1, 2, 3, 4], 9)]


def test_groups_and_extensions():
    body = """repeated group Part = 1 { optional int32 n = 2; optional group Bit = 3 { } }
              extensions 100 to 200; extend Row { optional string note = 100; }"""
    given = schema(body, "proto2")
    record = b"\x0b\x10\x05\x1b\x1c\x0c\x0b\x0c\xa2\x06\x01x"
    assert rows(data(record), "--schema", given) == [([(5, ()), (None, None)], "x")]
    decant("convert", "data.pb", "back.pb", "--schema", given, "--out-schema", given)
    assert Path("back.pb").read_bytes() == sized(record)


def test_message_inside_itself_is_json():
    kind = compiled(schema(TREE))
    message = kind(id=1, children=[kind(id=2, children=[kind(data=b"\xff")])], next=kind())
    empty = {"id": 0, "children": [], "next": None, "data": ""}
    [(_, [child], following, _)] = rows(data(message), "--schema", "row.proto")
    assert json.loads(child) == empty | {"id": 2, "children": [empty | {"data": "/w=="}]}
    assert json.loads(following) == empty
    decant("convert", "data.pb", "a.parquet", "--schema", "row.proto")
    decant("convert", "a.parquet", "back.pb", "--out-schema", "row.proto", "--verify")
    assert parsed(kind, "back.pb") == [message]


def test_nesting_is_bounded():
    def nested(depth):
        record = b""
        for _ in range(depth):
            record = b"\x1a" + sized(record)
        return data(record)

    assert len(rows(nested(100), "--schema", schema(TREE))) == 1
    assert "deeper than 100" in refusal("cat", nested(5000), "--schema", "row.proto")
    assert "deeper than 100" in refusal("cat", data(b"\x7b" * 100_000), "--schema", "row.proto")


def test_messages_that_all_contain_each_other():
    fields = " ".join(f"M{i} m{i} = {i + 1};" for i in range(20))
    given = schema(fields + "".join(f"message M{i} {{ {fields} }}" for i in range(20)))
    [row] = json_lines(decant("cat", data(b"\x0a\x04\x12\x02\x1a\x00"), "--schema", given).out)
    assert set(row["m0"]["m1"]["m2"].values()) == {None}


def test_unknown_fields_are_counted():
    given = schema("message Inner { int32 a = 1; } repeated Inner inner = 1;")
    record = b"\x0a\x02\x38\x01" * 2 + b"\x2a\x01x" + b"\x33\x08\x01\x34"
    result = decant("cat", data(*[record] * 5000), "--schema", given, "--threads", "2")
    assert len(result.out.splitlines()) == 5000
    want = "field 5 (5,000 values), field 6 (5,000 values), field 7 of 'inner' (10,000 values)"
    assert f"left out, since the schema lacks them: {want}" in result.err


@pytest.mark.parametrize(
    ("body", "record", "reason"),
    [
        ("optional string s = 1;", b"\x0a\x01\xff", "column 's': a string is not UTF-8"),
        (
            "optional string s = 1;",
            b"\x08\x01",
            "is string in the schema, and the record has a varint",
        ),
        ("optional string s = 1;", b"\x0a" + varint(2**40), "claims 1099511627776 bytes"),
        ("optional int32 n = 1;", b"\x08" + varint(2**32), "has 32 bits in the schema"),
        ("optional int64 n = 1;", b"\x08" + b"\xff" * 10, "more than 64 bits"),
        ("optional double n = 1;", b"\x09\x00", "runs past the end"),
        ("repeated int32 n = 1;", b"\x0a\x02\x01\x80", "packed numbers is cut"),
        ("optional int32 n = 1;", b"\x00\x00", "a field has number 0"),
        ("optional int32 n = 1;", b"\x17", "has wire type 7"),
        ("optional int32 n = 1;", b"\x13\x1c", "a group ends that did not begin"),
        ("message M { required int32 r = 1; } optional M m = 1;", b"\x0a\x00", "column 'm.r'"),
        ("optional google.protobuf.Timestamp t = 1;", b"\x0a\x07\x08" + varint(2**37), "outside"),
        ("optional google.protobuf.Duration t = 1;", b"\x0a\x06\x10" + varint(10**9), "not valid"),
    ],
)
def test_bad_record_is_refused_with_its_offset(body, record, reason):
    source = data(*[b""] * 5000, record, b"")
    message = refusal("convert", source, "out.parquet", "--schema", schema(body, "proto2"))
    assert "data.pb, byte 5000" in message
    assert reason in message


def test_casts_reach_what_the_plain_types_do_not():
    given = schema("google.protobuf.Timestamp t = 1; string s = 2;")
    record = (
        b"\x0a" + sized(b"\x08" + varint(-62135596800) + b"\x10" + varint(1600)) + b"\x12\x01\xff"
    )
    casts = ["--cast", "t=timestamp[us, tz=UTC]", "--cast", "s=binary"]
    assert rows(data(record), "--schema", given, *casts) == [(-62135596800 * 10**9 + 2000, b"\xff")]


def test_every_cut_inside_a_record_is_refused():
    records = [b"\x08\x01", b"\x12" + sized(b"x" * 126)]
    whole, given = stream(records), schema(PLAIN)
    for size in (1, 2, 4, 5, 6, 60, len(whole) - 1):
        message = refusal("count", write("cut.pb", whole[:size]), "--schema", given)
        assert f"cut.pb, byte {0 if size < 3 else 3}: the record here is cut" in message


@pytest.mark.parametrize("size", [2**30, 2**63, 2**64 - 1])
def test_false_length_is_refused(size):
    whole = stream(plain(3))
    arguments = ["cat", "-", "--from", "protobuf", "--schema", schema(PLAIN)]
    assert f"byte {len(whole)}" in refusal(*arguments, stdin=whole + varint(size) + b"abc")


def test_flipped_bytes_never_crash():
    rng = Random(1)
    kind = compiled(schema(random_body(rng, "proto2", depth=2), "proto2"))
    whole = stream(filled(rng, kind()) for _ in range(5))
    for _ in range(40):
        damaged = bytearray(whole)
        damaged[rng.randrange(len(whole))] = rng.randrange(256)
        result = attempt("cat", write("data.pb", damaged), "--schema", "row.proto")
        assert result.status == 0 or re.search(r"error: data.pb, byte \d+", result.err), result.err


@pytest.mark.parametrize("way", ["file", "gzip", "pipe"])
def test_long_stream_with_a_large_record(way):
    records = plain(150_000)
    records[70_000] = b"\x12" + sized(b"x" * 3_000_000)
    whole = stream(records)
    source = {"file": "a.pb", "gzip": "a.pb.gz", "pipe": "-"}[way]
    if way != "pipe":
        write(source, gzip.compress(whole, 1) if way == "gzip" else whole)
    options = ["--from", "protobuf", "--schema", schema(PLAIN), "--threads", "3"]
    table = read(source, *options, stdin=whole)
    assert table["id"].to_pylist() == [0 if i == 70_000 else i for i in range(150_000)]
    assert len(table["name"][70_000].as_py()) == 3_000_000
    assert decant("count", source, *options, stdin=whole).out.strip() == b"150000"


def test_schema_is_found_beside_the_data():
    Path("set/day=1").mkdir(parents=True)
    write("set/day=1/a.pb", stream(plain(2)))
    assert "--schema, or put it at set/day=1/a.pb.proto" in refusal("cat", "set")
    schema(PLAIN, name="set/_schema.proto")
    assert rows("set") == [(0, "", 1), (1, "n", 1)]


def test_imports_and_the_choice_of_message():
    Path("tree/shop").mkdir(parents=True)
    write(
        "tree/shop/money.proto", 'syntax = "proto3"; package shop; message Money { int64 c = 1; }'
    )
    head = 'syntax = "proto3"; package shop; import "shop/money.proto"; import "rules.proto";'
    order = "message Order { Money total = 1 [(rules).positive = true]; }"
    given = write("tree/shop/order.proto", head + order)
    assert rows(data(b"\x0a\x02\x08\x07"), "--schema", given) == [((7,),)]

    write(given, head + order + "message Refund { Rule rule = 1; }")
    assert "shop.Order, shop.Refund" in refusal("cat", "data.pb", "--schema", given)
    arguments = ["cat", "data.pb", "--schema", given, "--message"]
    assert decant(*arguments, "Order").out == decant(*arguments, "shop.Order").out
    assert "imports were not found: rules.proto" in refusal(*arguments, "Refund")
    assert "no message named 'Other'" in refusal(*arguments, "Other")


def test_mistake_in_a_schema_is_placed():
    given = write("bad.proto", "message Row {\n  optional int32 a = ;\n}")
    assert refusal("cat", data(), "--schema", given).startswith("decant: error: bad.proto, line 2")


def test_text_is_written_under_a_schema():
    body = """enum E { A = 0; B = 1; } string zip = 1; E e = 2; uint32 absent = 3;
              repeated int32 none = 4; google.protobuf.Timestamp at = 5;"""
    kind = compiled(schema(body))
    source = write("a.csv", "e,zip,at\nB,10,1969-12-31T23:59:59.5Z\n9,020,\n")
    decant("convert", source, "a.pb", "--out-schema", "row.proto", "--verify")
    first = kind(zip="10", e=1, at={"seconds": -1, "nanos": 500_000_000})
    assert parsed(kind, "a.pb") == [first, kind(zip="020", e=9)]
    assert not Path("a.pb.proto").exists()
    source = write("b.jsonl", '{"zip": "1"}\n{"none": [4], "absent": 2}\n')
    decant("convert", source, "b.pb", "--out-schema", "row.proto", "--verify")
    assert parsed(kind, "b.pb") == [kind(zip="1"), kind(none=[4], absent=2)]


@pytest.mark.parametrize(
    ("body", "columns", "reason"),
    [
        ("int32 a = 1;", {"a": [2**31]}, "2147483648"),
        ("int32 a = 1;", {"a": [1, None]}, "null"),
        ("int32 a = 1;", {"a": [1], "b": [2]}, "column 'b'"),
        ("repeated int32 a = 1;", {"a": [[1, None]]}, "null"),
        ("enum E { A = 0; } E a = 1;", {"a": ["B"]}, "has no such name"),
        ("oneof o { int32 a = 1; int32 b = 2; }", {"a": [1], "b": [2]}, "holds only one"),
        (
            "map<string, int32> a = 1;",
            {"a": pa.array([[("k", 1), ("k", 2)]], pa.map_(pa.string(), pa.int32()))},
            "a key twice",
        ),
    ],
)
def test_value_that_the_schema_cannot_hold_is_refused(body, columns, reason):
    source = write_stream("a.arrows", pa.table(columns))
    assert reason in refusal("convert", source, "a.pb", "--out-schema", schema(body))


def test_descriptor_set_may_end_as_data_does():
    compiled(schema(PLAIN))
    shutil.copy("compiled.desc", "set.pb")
    assert decant("schema", "set.pb").out == decant("schema", "row.proto").out


def test_schema_with_a_byte_order_mark():
    given = write("row.proto", "\ufeff" + Path(schema(PLAIN)).read_text())
    assert read(data(b"\x08\x07"), "--schema", given).to_pylist() == [{"id": 7, "name": ""}]


def test_cast_reaches_a_nested_time():
    given = schema("repeated google.protobuf.Timestamp at = 1;")
    year_one = -62_135_596_800
    source = data(b"\x0a" + sized(b"\x08" + varint(year_one)))
    table = read(source, "--schema", given, "--cast", "at=list<timestamp[us, tz=UTC]>")
    assert table["at"][0].values.cast("int64").to_pylist() == [year_one * 10**6]


def test_map_with_field_ids_has_a_maps_wire_form():
    key = pa.field("key", pa.string(), nullable=False, metadata={"PARQUET:field_id": "7"})
    value = pa.field("value", pa.int64(), metadata={"PARQUET:field_id": "8"})
    columns = pa.schema([pa.field("m", pa.map_(key, value), nullable=False)])
    pq.write_table(pa.table({"m": [[("k", 5)]]}, columns), "a.parquet")
    decant("convert", "a.parquet", "a.pb", "--verify")
    kind = compiled(schema("map<string, int64> m = 1;"))
    assert [dict(row.m) for row in parsed(kind, "a.pb")] == [{"k": 5}]


@needs_corpus
@each_file("protobuf/prometheus/protobuf*")
def test_prometheus_stream(path):
    kind = compiled(write("metrics.proto", METRICS), "io.prometheus.client.MetricFamily")
    whole = gzip.decompress(path.read_bytes()) if path.suffix else path.read_bytes()
    want = list(map(expected, parsed(kind, write("plain.pb", whole))))
    assert rows(path, "--from", "protobuf", "--schema", "metrics.proto") == want
    assert len(want) == (6 if "multi" in path.name else 37)


@needs_corpus
def test_single_message_is_refused_as_such():
    shutil.copy(CORPUS / "protobuf/mitmproxy/protobuf01.bin", "one.pb")
    assert "give the .proto file with --schema" in refusal("cat", "one.pb")
    assert "looks like a single message" in refusal(
        "cat", "one.pb", "--schema", schema("string a = 1;")
    )


def test_stream_that_starts_with_the_magic_of_orc():
    schema("string a = 10; bytes b = 11;", name="a.pb.proto")
    content = stream([b"R" + sized(b"x" * 67) + b"Z" + sized(b"y" * 8)])
    assert content.startswith(b"ORC")
    assert rows(write("a.pb", content)) == [("x" * 67, b"y" * 8)]
