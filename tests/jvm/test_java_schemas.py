"""decant judges and prints Avro schemas as Java's Avro does."""

import json
import os
from concurrent.futures import ThreadPoolExecutor
from random import Random

import avro_schemas
import pyarrow as pa
import pytest
from program import attempt, decant, write, write_stream
from random_tables import LEAVES, random_fields, random_table

PAIRS = int(os.environ.get("DECANT_PAIRS", "1200"))


def schema_pair(seed):
    rng = Random(seed)
    generator = avro_schemas.Generator(rng)
    first = generator.record(depth=rng.randint(1, 3))
    second = generator.changed(first, changes=rng.choice([1, 1, 2, 2, 4]))
    pair = [avro_schemas.text(first), avro_schemas.text(second)]
    return pair[::-1] if rng.random() < 0.25 else pair


def distinct_pairs():
    pairs, seed = {}, 0
    while len(pairs) < PAIRS:
        old, new = schema_pair(seed)
        if old != new:
            pairs[old, new] = seed
        seed += 1
    return {seed: pair for pair, seed in pairs.items()}


def test_compat_agrees_with_java(java):
    def judge(seed):
        old, new = pairs[seed]
        files = write(f"{seed}-old.avsc", old), write(f"{seed}-new.avsc", new)
        return attempt("compat", *files, "--mode", "backward")

    pairs = distinct_pairs()
    with ThreadPoolExecutor(2) as pool:
        results = pool.map(judge, pairs)
        verdicts = [java.can_read(reader=new, writer=old) for old, new in pairs.values()]
    assert 0.35 < sum(verdicts) / PAIRS < 0.65
    disputes = [
        f"Java says {verdict}, decant {result}\nold: {old}\nnew: {new}"
        for (old, new), verdict, result in zip(pairs.values(), verdicts, results, strict=True)
        if result.status != (0 if verdict else 1)
    ]
    assert not disputes, f"{len(disputes)} differ. The shortest: {min(disputes, key=len)}"


def assert_java_parses_the_schema(java, fields):
    source = write_stream("source.arrows", random_table(Random(0), fields, [3]))
    printed = decant("schema", source, "--as", "avro").out.decode()
    schema = java.parse(printed)
    assert len(schema.getFields()) == len(fields)
    decant("convert", source, "table.avro")
    assert schema.equals(java.schema("table.avro"))
    return schema


def test_java_knows_every_logical_type_that_is_printed(java):
    fields = [pa.field(f"c{i}", kind, pa.types.is_null(kind)) for i, kind in enumerate(LEAVES)]
    kinds = [field.schema() for field in assert_java_parses_the_schema(java, fields).getFields()]
    logical = [kind for kind in kinds if kind.getProp("logicalType")]
    assert len(logical) > 20
    assert [kind.toString() for kind in logical if kind.getLogicalType() is None] == []


@pytest.mark.parametrize("seed", range(20))
def test_java_parses_a_printed_schema(java, seed):
    assert_java_parses_the_schema(java, random_fields(Random(seed), 8, depth=3))


def test_java_parses_the_schema_of_awkward_json_keys(java):
    keys = ["", "1", "a b", "a_b", "a.b", "größe", "string", "Row", "null"]
    source = write("a.jsonl", json.dumps({key: dict.fromkeys(keys, 1) for key in keys}))
    schema = java.parse(decant("schema", source, "--as", "avro").out.decode())
    assert len(schema.getFields()) == len(keys)
