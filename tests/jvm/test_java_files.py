"""Java's Avro reads what we write, and we read what it writes."""

import json
import re
from datetime import UTC, date, datetime
from decimal import Decimal
from random import Random

import avro_schemas
import pyarrow as pa
import pytest
from java_avro import CODEC_NAMES
from program import attempt, decant, read, write, write_stream
from random_tables import LEAVES, random_fields, random_table
from stored import assert_same_rows, assert_same_stored, stored_rows

CODECS = ["none", "snappy", "gzip", "zstd", "bzip2", "xz"]
EVERY_LEAF = [pa.field(f"c{i}", kind) for i, kind in enumerate(LEAVES)]


def write_avro(table, *options):
    decant("convert", write_stream("source.arrows", table), "ours.avro", *options)


def assert_java_reads(java, name, table):
    assert_same_rows(java.read(name), stored_rows(table, "avro"), table.schema)


def assert_both_ways(java, table, codec):
    write_avro(table, "--compression", codec)
    assert java.codec("ours.avro") == CODEC_NAMES.get(codec, codec)
    assert_java_reads(java, "ours.avro", table)
    java.copy("ours.avro", "theirs.avro", codec)
    back = read("theirs.avro")
    assert back.column_names == table.column_names
    assert_same_stored(back, table, "avro")


@pytest.mark.parametrize("codec", CODECS)
def test_every_leaf_type(java, codec):
    assert_both_ways(java, random_table(Random(codec), EVERY_LEAF, [60, 40]), codec)


@pytest.mark.parametrize("seed", range(36))
def test_random_schema(java, seed):
    rng = Random(seed)
    table = random_table(
        rng, random_fields(rng, 8, depth=3), rng.choice([[], [1], [30], [9, 0, 17]])
    )
    assert_both_ways(java, table, CODECS[seed % len(CODECS)])


@pytest.mark.parametrize("codec", CODECS)
def test_many_blocks(java, codec):
    rng = Random(0)
    table = pa.table({"n": range(300), "text": [rng.randbytes(4000).hex() for _ in range(300)]})
    write_avro(pa.Table.from_batches(table.to_batches(70)), "--compression", codec)
    assert_java_reads(java, "ours.avro", table)


@pytest.mark.parametrize("codec", CODECS)
@pytest.mark.parametrize("begun_by", ["decant", "Java"])
def test_append(java, codec, begun_by):
    rng = Random(codec)
    fields = [pa.field("n", pa.int64()), pa.field("tags", pa.list_(pa.string()))]
    first, *later = (random_table(rng, fields, [rows]) for rows in (20, 1, 0, 30))
    write_avro(first, "--compression", codec)
    name = "ours.avro"
    if begun_by == "Java":
        java.copy(name, name := "theirs.avro", codec)
    for table in later:
        decant("convert", write_stream("more.arrows", table), name, "--append")
    assert java.codec(name) == CODEC_NAMES.get(codec, codec)
    assert_java_reads(java, name, pa.concat_tables([first, *later]))


def test_avro_schema_chooses_the_encodings(java):
    price = {"logicalType": "decimal", "precision": 10, "scale": 3}
    types = {
        "state": {"type": "enum", "name": "State", "symbols": ["OPEN", "PAID"]},
        "id": "long",
        "note": ["string", "null"],
        "price": {"type": "fixed", "name": "Price", "size": 8, **price},
        "day": {"type": "int", "logicalType": "date"},
        "at": {"type": "long", "logicalType": "timestamp-millis"},
        "sizes": {"type": "array", "items": "double"},
    }
    fields = [{"name": name, "type": kind} for name, kind in types.items()]
    fields.append({"name": "shop", "type": "string", "default": "main"})
    schema = json.dumps({"type": "record", "name": "shop.Order", "fields": fields})
    table = pa.table(
        {
            "id": pa.array([1, -(2**31)], pa.int32()),
            "state": ["PAID", "OPEN"],
            "note": [None, "größe"],
            "price": [Decimal("-0.01"), Decimal("1234567.89")],
            "day": [date(1, 1, 1), date(9999, 12, 31)],
            "at": [
                datetime(1969, 12, 31, 23, 59, 59, 999_000, UTC),
                datetime(2024, 2, 29, tzinfo=UTC),
            ],
            "sizes": pa.array([[], [0.5, -0.0]], pa.list_(pa.float32())),
        }
    )
    write_avro(table, "--avro-schema", write("order.avsc", schema))
    assert java.schema("ours.avro").equals(java.parse(schema))
    assert_java_reads(
        java, "ours.avro", table.select(list(types)).append_column("shop", [["main"] * 2])
    )


@pytest.mark.parametrize("seed", range(30))
def test_javas_random_data(java, seed):
    """Has what no Arrow table leads to: enums, namespaces, shared types and null in any branch."""
    text = avro_schemas.text(avro_schemas.Generator(Random(seed), plain=True).record(depth=3))
    java.write_random("theirs.avro", java.parse(text), count=20, seed=seed)
    table = read("theirs.avro")
    assert_java_reads(java, "theirs.avro", table)
    write_avro(table.replace_schema_metadata(), "--avro-schema", write("a.avsc", text))
    assert java.schema("ours.avro").equals(java.parse(text))
    assert_java_reads(java, "ours.avro", table)


def test_schema_resolves_as_in_java(java):
    compared = 0
    for seed in range(90):
        generator = avro_schemas.Generator(Random(seed), plain=True)
        first = generator.record(depth=2)
        old, new = map(avro_schemas.text, [first, generator.changed(first, changes=2)])
        if old == new or not java.can_read(reader=new, writer=old):
            continue
        java.write_random("old.avro", java.parse(old), count=10, seed=seed)
        options = "--schema", write("new.avsc", new), "--overwrite"
        result = attempt("convert", "old.avro", "new.feather", *options)
        # Where decant refuses, Java rounds, mends the text or gives rows of defaults.
        if re.search("allow rounding|UTF-?8|none of its columns", result.err):
            continue
        assert result.status == 0, f"{result.err}\nold: {old}\nnew: {new}"
        rows = stored_rows(read("new.feather"), "avro")
        assert java.read("old.avro", java.parse(new)) == rows, f"\nold: {old}\nnew: {new}"
        compared += 1
    assert compared >= 25
