"""Thrift streams, against Thrift's compiler and its Python library."""

import json
import uuid
from pathlib import Path
from random import Random

import pyarrow as pa
import pytest
from corpus import CORPUS, needs_corpus
from program import attempt, decant, json_lines, read, refusal, write, write_stream
from random_tables import LEAVES, random_fields, random_table
from thrift_files import compiled, decoded, each_protocol, encoded, stream

EVENT = """
enum Level { LOW = 1, HIGH = 5 }
struct Point { 1: required double x, 2: optional bool on }
union Payload { 1: string text, 2: Point point, 3: bool flag }
struct Event {
  1: required i64 id
  2: bool flag
  3: byte tiny
  4: i16 small
  5: i32 medium
  7: string name
  6: binary blob
  8: Level level
  9: list<bool> flags
  10: set<i32> codes
  11: map<string, list<Point>> paths
  40: Payload payload
  41: bool far_flag
  3000: map<Level, i64> totals
  42: list<list<string>> grid
  i32 unnumbered
}
"""


@pytest.fixture(scope="module")
def types():
    return compiled(EVENT)


def random_event(rng, types):
    """An event, and the row that it is."""

    def number(bits):
        edge = 1 << (bits - 1)
        return rng.choice([-edge, edge - 1, rng.randrange(-edge, edge) >> rng.randrange(bits)])

    def some(make):
        return [make() for _ in range(rng.choice([0, 1, 3, 14, 15, 16]))]

    def flag():
        return rng.random() < 0.5

    def text():
        return "aé\0𝄞"[: rng.randrange(5)] * rng.choice([1, 1, 40])

    def point():
        return {"x": rng.uniform(-1e9, 1e9), "on": rng.choice([None, True, False])}

    member, value = rng.choice([("text", text()), ("point", point()), ("flag", flag())])
    row = {
        "flag": flag(),
        "tiny": number(8),
        "small": number(16),
        "medium": number(32),
        "name": text(),
        "blob": rng.randbytes(rng.choice([0, 5, 200])),
        "level": rng.choice(["LOW", "HIGH", "-7"]),
        "flags": some(flag),
        "codes": sorted(set(some(lambda: number(32)))),
        "paths": [(key, some(point)[:2]) for key in sorted(set(some(text)))],
        "payload": {"text": None, "point": None, "flag": None, member: value},
        "far_flag": flag(),
        "totals": [(key, number(64)) for key in ["HIGH", "LOW"][: rng.randrange(3)]],
        "grid": some(lambda: some(text)[:2]),
        "unnumbered": number(32),
    }
    row = {"id": number(64)} | {k: v if rng.random() < 0.7 else None for k, v in row.items()}
    levels = {"LOW": 1, "HIGH": 5, "-7": -7}
    changes = {
        "level": levels.get,
        "paths": lambda paths: {key: [types.Point(**p) for p in own] for key, own in paths},
        "payload": lambda own: types.Payload(
            own["text"], own["point"] and types.Point(**own["point"]), own["flag"]
        ),
        "totals": lambda totals: {levels[key]: total for key, total in totals},
    }
    fields = {k: changes[k](v) if k in changes else v for k, v in row.items() if v is not None}
    return types.Event(**fields), row


@pytest.fixture(scope="module")
def sample(types):
    rng = Random(1)
    return tuple(zip(*(random_event(rng, types) for _ in range(300)), strict=True))


@each_protocol
@pytest.mark.parametrize("framed", [False, True])
def test_reads_what_the_library_writes(sample, kind, framed):
    events, rows = sample
    copies = 40  # For several blocks and parts.
    path = write(f"events.{kind}", stream(events, kind, framed) * copies)
    write(f"{path}.thrift", EVENT)
    table = read(path, "--threads", "3")
    table.validate(full=True)
    assert table.equals(pa.Table.from_pylist(list(rows), table.schema).take([*range(300)] * copies))
    assert decant("count", path).out == b"%d\n" % (300 * copies)
    chosen = read(path, "--select", "payload.point.x,grid", "--limit", "300")
    assert chosen.to_pydict()["grid"] == [row["grid"] for row in rows]


@each_protocol
def test_writes_the_bytes_that_the_library_does(sample, kind):
    events, rows = sample
    schema = write("event.thrift", EVENT)
    columns = read(write("none.tbin", b""), "--schema", schema).schema.remove_metadata()
    source = write_stream("rows.arrows", pa.Table.from_pylist(list(rows), columns))
    decant("convert", source, f"ours.{kind}", "--out-schema", schema, "--verify")
    assert Path(f"ours.{kind}").read_bytes() == stream(events, kind)
    assert not Path(f"ours.{kind}.thrift").exists()


def test_table_keeps_its_definition_through_parquet(sample):
    write("a.tbin", stream(sample[0], "tbin"))
    decant("convert", "a.tbin", "a.parquet", "--schema", write("event.thrift", EVENT))
    decant("convert", "a.parquet", "b.tcompact", "--verify")
    assert Path("b.tcompact.thrift").read_text() == EVENT
    assert Path("b.tcompact").read_bytes() == stream(sample[0], "tcompact")


@each_protocol
def test_library_reads_under_the_generated_schema(kind):
    table = pa.table(
        {
            "id": [1, None],
            "class": ["a", "b"],
            "the day": pa.array([19753, -1], pa.date32()),
            "tags": [["x", None], None],
            "at": [{"x": 0.5}, None],
            "sizes": pa.array([[("k", 1)], []], pa.map_(pa.string(), pa.uint8())),
        }
    )
    decant("convert", write_stream("t.arrows", table), f"t.{kind}")
    own = compiled(Path(f"t.{kind}.thrift").read_text())
    tags = [own.NullableString("x"), own.NullableString()]
    assert decoded(Path(f"t.{kind}").read_bytes(), own.Record, kind) == [
        own.Record(1, "a", 19753, tags, own.AtStruct(0.5), {"k": own.NullableI16(1)}),
        own.Record(None, "b", -1, None, None, {}),
    ]


@pytest.mark.parametrize("seed", range(4))
def test_library_reads_any_table_alike_in_both_protocols(seed):
    rng = Random(seed)
    leaves = [pa.field(f"c{i}", kind) for i, kind in enumerate(LEAVES)]
    fields = random_fields(rng, 10, depth=3) if seed else leaves
    source = write_stream("t.arrows", random_table(rng, fields, [20]))
    for kind in ["tbin", "tcompact"]:
        decant("convert", source, f"t.{kind}")
    own = compiled(Path("t.tbin.thrift").read_text())
    records = decoded(Path("t.tbin").read_bytes(), own.Record, "tbin")
    assert len(records) == 20
    again = decoded(Path("t.tcompact").read_bytes(), own.Record, "tcompact")
    assert stream(again, "tbin") == stream(records, "tbin")


@each_protocol
def test_uuid(kind):
    schema = write("u.thrift", "struct U { 1: uuid id }")
    value = uuid.UUID(int=0x00112233445566778899AABBCCDDEEFF)
    source = write("u.csv", f"id\n{value}\n")
    decant("convert", source, f"u.{kind}", "--out-schema", schema, "--verify")
    head = {"tbin": b"\x10\0\1", "tcompact": b"\x1d"}[kind]
    assert Path(f"u.{kind}").read_bytes() == head + value.bytes + b"\0"
    assert read(f"u.{kind}", "--schema", schema)["id"].to_pylist() == [value]


@each_protocol
def test_struct_inside_itself_is_json(kind):
    text = "struct Tree { 1: i32 n, 2: list<Tree> kids, 3: optional Tree twin }"
    tree = compiled(text).Tree
    data = stream([tree(1, [tree(2, [tree(3)]), tree(4)]), tree(5, None, tree(6))], kind)
    write(f"a.{kind}.thrift", text)

    def node(n, kids=None, twin=None):
        return {"n": n, "kids": kids, "twin": twin}

    assert json_lines(decant("cat", write(f"a.{kind}", data)).out) == [
        node(1, [node(2, [node(3)]), node(4)]),
        node(5, None, node(6)),
    ]
    decant("convert", f"a.{kind}", f"b.{kind}", "--verify")
    assert Path(f"b.{kind}").read_bytes() == data


@each_protocol
def test_fields_that_the_schema_lacks_are_reported(types, kind):
    events = [types.Event(1, name="a", paths={"k": [types.Point(0.5, True)] * 2})] * 3
    path = write(f"a.{kind}", stream(events, kind))
    older = "struct P { 1: double x } struct E { 1: i64 id, 11: map<string, list<P>> paths }"
    result = decant("cat", path, "--schema", write("older.thrift", older))
    assert json_lines(result.out)[0] == {"id": 1, "paths": {"k": [{"x": 0.5}] * 2}}
    assert "field 7 (3 values)" in result.err
    assert "field 2 of 'paths' (6 values)" in result.err


@each_protocol
@pytest.mark.parametrize("field", ["7: i32 other", "9: list<i8> other", "10: list<i32> other"])
def test_field_of_another_type_is_refused(types, kind, field):
    first = encoded(types.Event(1), kind)
    event = types.Event(2, name="a", flags=[True], codes={1})
    path = write(f"a.{kind}", first + encoded(event, kind))
    write(f"{path}.thrift", f"struct E {{ 1: i64 id, {field} }}")
    message = refusal("cat", path)
    assert f"byte {len(first)}, column 'other': the record has the type" in message
    assert read(path, "--select", "id")["id"].to_pylist() == [1, 2]


def test_absent_fields_take_their_defaults():
    text = """
    enum E { A = 1, B }
    const i32 LIMIT = 0x10
    struct P { 1: i32 x = 3, 2: string s }
    struct R {
      1: i32 n = LIMIT; 2: optional string s = 'a\\"b'; 3: E e = E.B; 4: bool b = 1
      5: double d = -2.5e3; 6: list<E> es = [E.A, 2]
      7: map<i32, P> m = {7: {"s": "t"}}; 8: binary raw = "hi"; 9: i64 none
    }"""
    write("a.tbin.thrift", text)
    assert read(write("a.tbin", b"\0")).to_pylist() == [
        {"n": 16, "s": 'a"b', "e": "B", "b": True, "d": -2500.0, "es": ["A", "B"]}
        | {"m": [(7, {"x": 3, "s": "t"})], "raw": b"hi", "none": None}
    ]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"id": 1, "level": "MIDDLE"}, "the enum 'Level' has no such symbol"),
        ({"id": 1, "payload": {"text": "a", "flag": True}}, "takes one member, and a value has 2"),
        ({"id": 1, "tiny": 200}, "column 'tiny'"),
        ({"id": 1, "flags": [None]}, "null"),
        ({"id": 1, "extra": 1}, "extra"),
        ({"name": "a"}, "id"),
    ],
)
def test_row_that_does_not_fit_the_schema_is_refused(row, message):
    source = write("a.jsonl", json.dumps(row))
    schema = write("event.thrift", EVENT)
    assert message in refusal("convert", source, "a.tbin", "--out-schema", schema)


@each_protocol
@pytest.mark.parametrize("framed", [False, True])
def test_cut_record_is_refused_with_its_offset(sample, kind, framed):
    whole, last = stream(sample[0][:3], kind, framed), stream(sample[0][3:4], kind, framed)
    write(f"a.{kind}.thrift", EVENT)
    for size in [1, 2, 5, *Random(0).sample(range(6, len(last)), 8), len(last) - 1]:
        message = refusal("count", write(f"a.{kind}", whole + last[:size]))
        assert f"byte {len(whole)}: the record here is cut" in message


@pytest.mark.parametrize(
    ("kind", "damage", "message"),
    [
        ("tbin", b"\x0b\0\7\x7f\xff\xff\xff", "is cut"),
        ("tbin", b"\x0b\0\7\xff\xff\xff\xff", "a length is negative"),
        ("tbin", b"\x0f\0\x09\x02\x7f\xff\xff\xff", "is cut"),
        ("tbin", b"\x0f\0\x63\0\0\0\0\5", "no type has the code 0"),
        ("tbin", b"\x0b\0\7\0\0\0\1\xff\x0a\0\1" + bytes(8), "UTF-8"),
        ("tbin", b"\x0c\0\x63" * 5000, "nests over"),
        ("tbin", b"", "lacks a field that the schema requires"),
        ("tcompact", b"\x78\xff\xff\xff\xff\x07", "is cut"),
        ("tcompact", b"\xbb\xff\xff\xff\xff\xff\xff\x7f\x89", "is cut"),
        ("tcompact", b"\x16" + b"\xff" * 10, "more than 64 bits"),
        ("tcompact", b"\x44\xff\xff\x7f", "too large for its type"),
        ("tcompact", b"\x1e", "no type has the code 14"),
        ("tcompact", b"\x19" * 5000, "nests over"),
    ],
)
def test_damage_is_refused_with_its_offset(types, kind, damage, message):
    whole = stream([types.Event(1)] * 5, kind)
    write(f"a.{kind}.thrift", EVENT)
    said = refusal("convert", write(f"a.{kind}", whole + damage + bytes(20)), "a.parquet")
    assert f"byte {len(whole)}" in said
    assert message in said


def test_records_without_fields_are_not_taken_for_frames():
    """Three of them and a string's header look like the size of a frame."""
    table = pa.table({"s": [None, None, None, "\x15" * 22]})
    decant("convert", write_stream("a.arrows", table), "a.tcompact")
    assert read("a.tcompact").to_pydict() == table.to_pydict()


def test_other_protocol_is_named(sample):
    write("a.tbin.thrift", EVENT)
    path = write("a.tbin", stream(sample[0], "tcompact"))
    assert "--from thrift-compact" in refusal("cat", path)


def test_pipes(sample):
    data = stream(sample[0], "tbin")
    options = ["--from", "thrift-binary", "--schema", write("event.thrift", EVENT)]
    out = ["--to", "thrift-compact", "--out-schema", "event.thrift"]
    assert decant("cat", "-", *options, *out, stdin=data).out == stream(sample[0], "tcompact")


def test_includes_are_followed_and_saved_as_one_file():
    Path("idl/common").mkdir(parents=True)
    Path("idl/shop").mkdir()
    write("idl/common/base.thrift", "typedef i64 Id enum Kind { A, B } struct Item { 1: Id id }")
    text = """include "common/base.thrift"
    struct Item { 1: base.Item inner, 2: base.Kind kind = base.Kind.B }"""
    source = write("a.jsonl", '{"inner": {"id": 4}}')
    schema = write("idl/shop/item.thrift", text)
    decant("convert", source, "a.tbin", "--out-schema", schema)
    decant("convert", "a.tbin", "b.tbin", "--schema", schema)
    own = compiled(Path("b.tbin.thrift").read_text())
    assert decoded(Path("b.tbin").read_bytes(), own.Item, "tbin") == [own.Item(own.Item2(4), 1)]


def test_schema_that_spells_out_too_large_is_refused():
    levels = [f"struct S{i + 1} {{ 1: S{i} a, 2: S{i} b }}" for i in range(40)]
    write("wide.thrift", "struct S0 { 1: i32 a }" + "\n".join(levels))
    assert "once its types are spelled out" in refusal("schema", "wide.thrift")
    write("deep.thrift", "struct S { 1: " + "list<" * 9999 + "i32" + ">" * 9999 + " a }")
    assert "nests over" in refusal("schema", "deep.thrift")


def test_advise_tries_the_record_streams():
    source = write("a.csv", "a,b\n" + "".join(f"{i},x{i % 7}\n" for i in range(500)))
    formats = "thrift-binary,thrift-compact:gzip,protobuf"
    result = attempt("advise", source, "--formats", formats, "--json")
    candidates = json.loads(result.out)["candidates"]
    assert [each["is_measured"] for each in candidates] == [True] * 5


COMPLEX = """
struct IntString { 1: i32 myint, 2: string myString, 3: i32 underscore_int }
union Value {
  1: i32 intValue, 2: i64 longValue, 3: string stringValue, 4: double doubleValue, 5: bool flag,
  6: list<string> lString, 7: map<string, string> unionMStringString
}
struct Complex {
  1: i32 aint, 2: string aString, 3: list<i32> lint, 4: list<string> lString,
  5: list<IntString> lintString, 6: map<string, string> mStringString,
  7: map<string, map<string, map<string, Value>>> attributes,
  8: Value unionField1, 9: Value unionField2, 10: Value unionField3
}
"""


@needs_corpus
def test_structs_in_hives_sequence_file():
    schema = write("complex.thrift", COMPLEX)
    result = decant("cat", CORPUS / "thrift/hive/complex.seq", "--schema", schema)
    rows = json_lines(result.out)
    assert result.err == ""
    assert [row["aString"] for row in rows] == [*(f"record_{i}" for i in range(10)), None]
    for i, row in enumerate(rows[:10]):
        assert row["lint"] == [i, 2 * i, 3 * i]
        assert row["lintString"] == [{"myint": i * i, "myString": str(i**3), "underscore_int": i}]
        assert row["attributes"][f"key_{i}"][f"erVal{i}"][f"value_{i}"]["doubleValue"] == 1.0


def test_a_struct_inside_itself_may_lack_a_field_that_has_a_default():
    idl = write("a.thrift", "struct Node { 1: i32 n = 7, 2: optional Node next }")
    decant("convert", write("a.jsonl", '{"n": 1, "next": {}}'), "a.tbin", "--out-schema", idl)
    assert json.loads(read("a.tbin", "--schema", idl)["next"][0].as_py())["n"] == 7
