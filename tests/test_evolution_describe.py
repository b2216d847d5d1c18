"""`decant schema --as`, checked by the tools that each language is for."""

import gzip
import json
from decimal import Decimal
from pathlib import Path
from random import Random

import fastavro
import pyarrow as pa
import pytest
from corpus import each_file, needs_corpus
from jsonschema import Draft202012Validator
from program import connect_duckdb, decant, read, write, write_stream
from random_avro import Schemas
from random_tables import LEAVES, random_fields, random_table
from values import assert_same_values

SEEDS = [None, *range(20)]


def described(source, language):
    return decant("schema", source, "--as", language).out.decode()


def random_source(seed):
    rng = Random(seed or 0)
    leaves = [pa.field(f"c{i}", kind) for i, kind in enumerate(LEAVES)]
    fields = leaves if seed is None else random_fields(rng, 6, depth=3)
    return write_stream("source.arrows", random_table(rng, fields, [30]))


def assert_lines_are_valid(source):
    schema = json.loads(described(source, "json-schema"))
    Draft202012Validator.check_schema(schema)
    validator = Draft202012Validator(schema)
    for line in decant("cat", source, "--to", "jsonl").out.split(b"\n")[:-1]:
        validator.validate(json.loads(line, parse_float=Decimal))
    assert not validator.is_valid({})
    return schema


@pytest.mark.parametrize("seed", SEEDS)
def test_json_schema_validates_the_json_lines(seed):
    assert_lines_are_valid(random_source(seed))


@pytest.mark.parametrize("seed", range(10))
def test_an_avro_file_and_its_schema_are_described_alike(seed):
    schemas = Schemas(Random(seed))
    schema = schemas.record() | {"doc": 'a "quoted" [doc], with: marks'}
    with Path("in.avro").open("wb") as file:
        fastavro.writer(file, schema, [schemas.value(schema) for _ in range(30)])
    write("in.avsc", json.dumps(schema))
    assert json.loads(described("in.avsc", "avro")) == schema
    assert json.loads(described("in.avsc", "json-schema")) == assert_lines_are_valid("in.avro")


@pytest.mark.parametrize("seed", SEEDS)
def test_the_avro_schema_reads_the_table_as_avro_output_holds_it(seed):
    source = random_source(seed)
    text = described(source, "avro")
    fastavro.parse_schema(json.loads(text))
    decant("convert", source, "plain.avro")
    schema = write("source.avsc", text)
    decant("convert", source, "demanded.avro", "--avro-schema", schema)
    expected = read("plain.avro", "--schema", schema)
    assert_same_values(read(source, "--schema", schema), expected)
    assert_same_values(read("demanded.avro"), expected)


@pytest.mark.parametrize("seed", SEEDS)
def test_duckdb_runs_the_sql(seed):
    source = random_source(seed)
    with connect_duckdb() as duckdb:
        duckdb.execute(described(source, "sql"))
        assert len(duckdb.execute("DESCRIBE source").fetchall()) == read(source).num_columns


def test_names_stay_text_in_sql():
    names = ['x" INT); DROP TABLE kept; --', "a\n); DROP TABLE kept; --", "select", "Select", ""]
    inner = pa.struct([(name, pa.duration("s")) for name in names])
    schema = pa.schema([(name, inner) for name in names])
    source = write_stream('t"; --.arrows', schema.empty_table())
    with connect_duckdb() as duckdb:
        duckdb.execute("CREATE TABLE kept (x INT)")
        duckdb.execute(described(source, "sql"))
        assert sorted(duckdb.execute("SHOW TABLES").fetchall()) == [("kept",), ('t"; --',)]
        columns = duckdb.execute('DESCRIBE "t""; --"').fetchall()
    assert [column[0] for column in columns] == [*names[:3], "Select_2", "column_5"]


def test_the_sql_table_holds_every_value():
    table = pa.table(
        {
            "u": pa.array([2**64 - 1], pa.uint64()),
            "instant": pa.array([1_700_000_000_123_456_789], pa.timestamp("ns", "UTC")),
            "clock": pa.array([1], pa.time64("ns")),
            "took": pa.array([1], pa.duration("ns")),
            "wide": pa.array([Decimal("1" * 60 + ".5")], pa.decimal256(70, 1)),
        }
    )
    with connect_duckdb() as duckdb:
        duckdb.execute(described(write_stream("t.arrows", table), "sql"))
        decant("convert", "t.arrows", "t.csv", "--cast", "took=int64")
        duckdb.execute("COPY t FROM 't.csv' (HEADER)")
        row = duckdb.execute("SELECT COLUMNS(*)::VARCHAR FROM t").fetchone()
    assert row == (
        str(2**64 - 1),
        "2023-11-14 22:13:20.123456789",
        "00:00:00.000000001",
        "1",
        "1" * 60 + ".5",
    )


def comparable(field):
    """Without what a writer may choose: dictionary IDs, the order of metadata, a default width."""
    kind = (
        {"bitWidth": 128} | field["type"] if field["type"]["name"] == "decimal" else field["type"]
    )
    children = field["children"]
    if kind["name"] == "map":
        children = [child | {"name": ""} for child in children[0]["children"]]
    return (
        field["name"],
        kind,
        field["nullable"],
        field.get("dictionary", {}) | {"id": 0},
        {entry["key"]: entry["value"] for entry in field.get("metadata", [])},
        [comparable(child) for child in children],
    )


@needs_corpus
@each_file("arrow/**/*.arrow_file")
def test_the_arrow_schema_is_that_of_arrows_own_json(path):
    want = json.loads(gzip.decompress(path.with_suffix(".json.gz").read_bytes()))["schema"]
    got = json.loads(described(path, "arrow"))
    assert list(map(comparable, got["fields"])) == list(map(comparable, want["fields"]))
