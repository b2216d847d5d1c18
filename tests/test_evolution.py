"""--schema with an Avro schema, against fastavro's resolution."""

import io
import json
import random
from pathlib import Path

import fastavro
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from program import attempt, decant, read, refusal, write, write_stream
from random_avro import PROMOTIONS, Schemas

# Text does not say whether it stands for a string or for bytes.
NUMERIC = {kind: wider for kind, wider in PROMOTIONS.items() if kind not in ("string", "bytes")}


def write_avro(name, schema, rows):
    with Path(name).open("wb") as file:
        fastavro.writer(file, schema, rows)
    return name


def avro_rows(name, reader_schema=None):
    return list(fastavro.reader(io.BytesIO(Path(name).read_bytes()), reader_schema))


def record(name="R", /, **types):
    fields = [
        {"name": key} | (kind if isinstance(kind, Field) else {"type": kind})
        for key, kind in types.items()
    ]
    return {"type": "record", "name": name, "fields": fields}


class Field(dict):
    """A field's attributes, where it has more than a type."""


def avsc(schema):
    return write("reader.avsc", json.dumps(schema))


def resolved(source, schema, *options):
    decant("convert", source, "out.avro", "--overwrite", "--schema", avsc(schema), *options)
    return avro_rows("out.avro")


def random_pair(seed, promotions):
    schemas = Schemas(random.Random(seed))
    writer = schemas.record()
    reader = schemas.evolved(writer, promotions, in_union=True)
    write_avro("in.avro", writer, [schemas.value(writer) for _ in range(40)])
    expected = [as_bytes(row, reader) for row in avro_rows("in.avro", reader)]
    return reader, expected


def as_bytes(value, schema):
    """fastavro leaves a default of bytes as the Latin-1 text that the schema has."""
    if isinstance(schema, list):
        if isinstance(value, str) and "string" in schema:
            return value
        kinds = {dict: ("record", "map"), list: ("array",), str: ("bytes", "fixed")}
        for branch in schema:
            kind = branch if isinstance(branch, str) else branch["type"]
            if kind in kinds.get(type(value), ()):
                return as_bytes(value, branch)
        return value
    match schema if isinstance(schema, str) else schema["type"]:
        case "bytes" | "fixed" if isinstance(value, str):
            return value.encode("latin-1")
        case "array":
            return [as_bytes(item, schema["items"]) for item in value]
        case "map":
            return {key: as_bytes(item, schema["values"]) for key, item in value.items()}
        case "record":
            return {f["name"]: as_bytes(value[f["name"]], f["type"]) for f in schema["fields"]}
    return value


@pytest.mark.parametrize("seed", range(60))
def test_typed_input_resolves_as_in_fastavro(seed):
    reader, expected = random_pair(seed, PROMOTIONS)
    assert resolved("in.avro", reader) == expected
    with Path("out.avro").open("rb") as file:
        assert json.loads(fastavro.reader(file).metadata["avro.schema"]) == reader
    decant("convert", "in.avro", "in.parquet")
    assert resolved("in.parquet", reader) == expected
    # Without the Avro schema in its metadata, a table resolves by its values.
    write_stream("bare.arrows", read("in.avro").replace_schema_metadata())
    assert resolved("bare.arrows", reader) == expected


@pytest.mark.parametrize("seed", range(100, 130))
@pytest.mark.parametrize("name", ["in.jsonl", "in.csv"])
def test_text_resolves_as_its_avro_file_does(seed, name):
    reader, expected = random_pair(seed, NUMERIC)
    decant("convert", "in.avro", name)
    assert resolved(name, reader) == expected


def test_values_under_a_null_are_not_refused():
    inner = pa.StructArray.from_arrays(
        [pa.array([1, 2**60 + 1, None])], ["x"], mask=pa.array([False, True, True])
    )
    lists = pa.ListArray.from_arrays(
        [0, 1, 3, 3], pa.array([1, 2**60 + 1, None]), mask=pa.array([False, True, False])
    )
    write_stream("in.arrows", pa.table({"s": inner, "l": lists}))
    schema = record(
        s=["null", record("S", x="double")], l=["null", {"type": "array", "items": "double"}]
    )
    assert resolved("in.arrows", schema) == [
        {"s": {"x": 1.0}, "l": [1.0]},
        {"s": None, "l": None},
        {"s": None, "l": []},
    ]


@pytest.mark.parametrize(
    ("kind", "value", "wider"),
    [("int", 123456790, "float"), ("long", 2**53 + 1, "double"), ("long", 2**63 - 1, "double")],
)
def test_a_promotion_that_would_round_is_refused_with_its_row(kind, value, wider):
    def nested(leaf):
        return record(a={"type": "map", "values": ["null", "string", record("S", x=leaf)]})

    rows = [{"a": {"k": "text", "l": {"x": 2**24}}}] * 5000 + [
        {"a": {"k": None, "l": {"x": value}}}
    ]
    write_avro("in.avro", nested(kind), rows)
    message = refusal("convert", "in.avro", "out.avro", "--schema", avsc(nested(wider)))
    assert "row 5001, column 'a.x'" in message
    assert str(value) in message


def test_a_branch_that_does_not_resolve_is_refused_only_where_a_value_has_it():
    write_avro("in.avro", record(u=["int", "string"]), [{"u": 1}])
    assert resolved("in.avro", record(u="long")) == [{"u": 1}]
    write_avro("in.avro", record(u=["int", "string"]), [{"u": 1}, {"u": "x"}])
    assert "row 2, column 'u'" in refusal("cat", "in.avro", "--schema", avsc(record(u="long")))


def test_records_in_a_union_are_told_apart_by_name():
    cat, dog = record("Cat", age="int"), record("Dog", age="int")
    write_avro("in.avro", record(pet=[cat, dog]), [{"pet": ("Dog", {"age": 3})}])
    hound = record("Hound", age="long") | {"aliases": ["Dog"]}
    got = read("in.avro", "--schema", avsc(record(pet=[hound, cat])))["pet"].chunk(0)
    assert got.type.field(got.type_codes[0].as_py()).name == "Hound"


@pytest.mark.parametrize("name", ["in.avro", "in.jsonl", "in.parquet"])
def test_a_record_inside_itself_resolves_at_every_level(name):
    old = record("Node", n="int", gone="string", next=["null", "Node"])
    new = record(
        "Node",
        count=Field(type="double", aliases=["n"]),
        tag=Field(type="string", default="new"),
        next=["null", "Node"],
    )
    chain = None
    for n in range(30):
        chain = {"n": n, "gone": "x", "next": chain}
    write_avro("first.avro", old, [chain, {"n": 7, "gone": "y", "next": None}])
    decant("convert", "first.avro", name)
    assert resolved(name, new) == avro_rows("first.avro", new)


def test_unsigned_small_and_encoded_columns_resolve_by_value():
    table = pa.table(
        {
            "u": pa.array([1, 2**31 - 1], pa.uint64()),
            "s": pa.array([-1, 2], pa.int8()),
            "e": pa.array(["B", "A"], pa.large_string()).dictionary_encode(),
            "l": pa.array([[1], []], pa.large_list(pa.uint16())),
        }
    )
    pq.write_table(table, "in.parquet")
    enum = {"type": "enum", "name": "E", "symbols": ["A", "B"]}
    schema = record(u="int", s="float", e=enum, l={"type": "array", "items": "long"})
    assert resolved("in.parquet", schema) == table.to_pylist()
    pq.write_table(table.set_column(0, "u", pa.array([1, 2**31], pa.uint64())), "in.parquet")
    assert "row 2, column 'u'" in refusal("cat", "in.parquet", "--schema", "reader.avsc")


def test_a_dropped_column_is_not_decoded():
    table = pa.table({"kept": [1, 2], "gone": ["needle one", "needle two"]})
    pq.write_table(table, "in.parquet", compression="none", write_page_checksum=True)
    write("in.parquet", Path("in.parquet").read_bytes().replace(b"needle", b"NEEDLE"))
    refusal("cat", "in.parquet")
    assert resolved("in.parquet", record(kept="long")) == [{"kept": 1}, {"kept": 2}]


def test_defaults_fill_absent_keys_across_batches_and_bad_rows():
    rng = random.Random(1)
    forms = [({}, 5), ({"n": None}, None), ({"n": 1}, 1), ({"old": 2}, 2), ({"old": "bad"}, ...)]
    picks = [rng.choice(forms) for _ in range(60_000)]
    write("in.jsonl", "".join(json.dumps({"s": [row], **row}) + "\n" for row, _ in picks))
    field = Field(type=["int", "null"], default=5, aliases=["old"])
    schema = record(n=field, s={"type": "array", "items": record("S", n=field)})
    expected = [{"n": n, "s": [{"n": n}]} for _, n in picks if n is not ...]
    assert resolved("in.jsonl", schema, "--rejects", "bad.jsonl") == expected


def test_a_unions_member_keeps_its_branch_without_the_avro_schema():
    schema = record(u=["string", {"type": "enum", "name": "E", "symbols": ["A"]}])
    write_avro("in.avro", schema, [{"u": ("E", "A")}, {"u": ("string", "A")}])
    bare = write_stream("bare.arrows", read("in.avro").replace_schema_metadata())
    decant("convert", bare, "out.avro", "--avro-schema", avsc(schema))
    assert read("out.avro")["u"].chunk(0).type_codes.to_pylist() == [1, 0]


@pytest.mark.parametrize("seed", range(20))
def test_compat_accepts_what_resolves(seed):
    reader, _ = random_pair(seed, PROMOTIONS)
    assert decant("compat", "in.avro", avsc(reader), "--mode", "backward").out.startswith(
        b"backward  yes"
    )
    reader["fields"].append({"name": "required", "type": "int"})
    assert attempt("compat", "in.avro", avsc(reader), "--mode", "backward").status == 1


def test_compat_judges_each_named_type_once():
    def doubling(leaf):
        schema = record("L0", x=leaf)
        for level in range(1, 100):
            schema = record(f"L{level}", a=schema, b=f"L{level - 1}")
        return json.dumps(schema)

    def wide(leaf):
        return json.dumps([record(f"R{i}", x=leaf if i == 0 else "int") for i in range(30_000)])

    for make in (doubling, wide):
        old, new = write("old.avsc", make("int")), write("new.avsc", make("long"))
        report = json.loads(decant("compat", old, new, "--json").out)
        assert (report["modes"]["backward"], report["modes"]["forward"]) == (True, False)
        assert len(report["changes"]) == 1
