"""Rows cross between decant and Hive's LazySimpleSerDe, which is called inside Spark's JVM."""

import json
from pathlib import Path
from random import Random

import pyarrow as pa
import pytest
from program import decant, read, write, write_stream
from random_tables import STRINGS
from values import assert_same_values

COLUMNS = {
    "boolean": pa.bool_(),
    "bigint": pa.int64(),
    "double": pa.float64(),
    "decimal(38,10)": pa.decimal128(38, 10),
    "string": pa.string(),
    "binary": pa.binary(),
    "date": pa.date32(),
    "timestamp": pa.timestamp("us"),
    "array<string>": pa.list_(pa.string()),
    "map<string,array<int>>": pa.map_(pa.string(), pa.list_(pa.int32())),
    "struct<a:string>": pa.struct({"a": "string"}),
}
DIALECTS = {
    "usual": ({"escape.delim": "\\"}, ["--out-escape=\\"]),
    "other": (
        {"escape.delim": "127", "field.delim": ",", "serialization.null.format": "null"},
        ["--out-escape=\x7f", "--out-delimiter=,", "--out-null=null"],
    ),
}


class LazySerde:
    def __init__(self, jvm, kinds, properties):
        self._hadoop = jvm.org.apache.hadoop
        table = jvm.java.util.Properties()
        table.setProperty("columns", ",".join(f"c{i}" for i in range(len(kinds))))
        table.setProperty("columns.types", ":".join(kinds))
        for name, value in {"serialization.escape.crlf": "true", **properties}.items():
            table.setProperty(name, value)
        self._serde = self._hadoop.hive.serde2.lazy.LazySimpleSerDe()
        self._serde.initialize(self._hadoop.conf.Configuration(), table)
        self._inspector = self._serde.getObjectInspector()

    def as_json(self, line):
        return self._hadoop.hive.serde2.SerDeUtils.getJSONString(self._row(line), self._inspector)

    def printed(self, line):
        return self._serde.serialize(self._row(line), self._inspector).toString()

    def _row(self, line):
        return self._serde.deserialize(self._hadoop.io.Text(line))


def written_lines(table, *options):
    decant("convert", write_stream("source.arrows", table), "ours.hive", *options)
    return Path("ours.hive").read_bytes().decode().split("\n")[:-1]


def random_columns(rng, texts, count):
    def column(kind, draw):
        return pa.array([None if rng.random() < 0.15 else draw() for _ in range(count)], kind)

    def text():
        return rng.choice(texts)

    draws = [
        lambda: rng.random() < 0.5,
        lambda: rng.choice([-(2**63), 2**63 - 1, 0, rng.getrandbits(40)]),
        lambda: rng.choice([rng.random() * 10.0 ** rng.randint(-30, 30), 1e20, -0.0, 5e-324]),
        lambda: rng.randint(-(10**27), 10**27),
        text,
        lambda: rng.choice([b"1", b"[\n]", '"\1é"'.encode()]),  # Hive's JSON has bytes unquoted.
        lambda: rng.randint(-100_000, 2_900_000),
        lambda: rng.randint(-(10**15), 2 * 10**17),
        lambda: [rng.choice([None, text()]) for _ in range(rng.choice([0, 2, 3]))],
        lambda: [(key, rng.choice([None, [], [1], [None, 2]])) for key in rng.sample(texts, 2)],
        lambda: {"a": text()},
    ]
    pairs = zip(COLUMNS.values(), draws, strict=True)
    return pa.table({f"c{i}": column(kind, draw) for i, (kind, draw) in enumerate(pairs)})


@pytest.mark.parametrize("name", DIALECTS)
def test_hive_reads_our_rows_and_we_read_them_as_it_prints_them(spark, name):
    properties, options = DIALECTS[name]
    serde = LazySerde(spark._jvm, COLUMNS, properties)
    # Hive prints a string that is its text for null as that, so it cannot give this one back.
    null = properties.get("serialization.null.format")
    texts = [text for text in [*STRINGS, "\1\2\3\4", "a\\\1"] if text != null]
    table = random_columns(Random(0), texts, 120)
    lines = written_lines(table, *options)

    # Hive's JSON is independent of our reader. It has no form for the other types that is exact.
    for line, want in zip(lines, table.to_pylist(), strict=True):
        got = json.loads(serde.as_json(line), strict=False)
        want["c9"] = want["c9"] and dict(want["c9"])
        want["c5"] = want["c5"] and json.loads(want["c5"], strict=False)
        for column in ["c0", "c1", "c2", "c4", "c5", "c8", "c9", "c10"]:
            assert got[column] == want[column], repr(line)
        assert got["c6"] == (want["c6"] and want["c6"].isoformat())

    pairs = ", ".join(f"{json.dumps(k)}={json.dumps(v)}" for k, v in properties.items())
    columns = ", ".join(f"c{i} {kind}" for i, kind in enumerate(COLUMNS))
    statement = f"CREATE TABLE t ({columns}) STORED AS TEXTFILE TBLPROPERTIES ({pairs})"
    theirs = write("000000_0", "".join(serde.printed(line) + "\n" for line in lines))
    assert_same_values(read(theirs, "--schema", statement), table)


def test_hive_reads_the_forms_that_it_never_writes(spark):
    flat = {name: kind for name, kind in COLUMNS.items() if "<" not in name}
    lone = {f"array<{name}>": pa.array([[None]], pa.list_(kind)) for name, kind in flat.items()}
    del lone["array<string>"], lone["array<binary>"]
    members = [pa.array([1]), pa.array([["a", "b"]])]
    others = {
        "struct<a:string>": (pa.array([{"a": None}], COLUMNS["struct<a:string>"]), '{"a":null}'),
        "array<struct<a:string>>": (pa.array([[{"a": ""}]]), '[{"a":""}]'),
        "string": (pa.array(["\\N"]), '"\\\\N"'),
        "map<string,string>": (
            pa.array([[("k", "\3")]], pa.map_("string", "string")),
            '{"k":"\\u0003"}',
        ),
        "uniontype<bigint,array<string>>": (
            pa.UnionArray.from_sparse(pa.array([1], pa.int8()), members),
            '{1:["a","b"]}',
        ),
    }
    cases = {name: (array, "[null]") for name, array in lone.items()} | others
    table = pa.table({f"c{i}": array for i, (array, _) in enumerate(cases.values())})
    [line] = written_lines(table, "--out-escape=\x7f")
    want = ",".join(f'"c{i}":{text}' for i, (_, text) in enumerate(cases.values()))
    assert LazySerde(spark._jvm, cases, {"escape.delim": "127"}).as_json(line) == f"{{{want}}}"


def test_hive_parses_the_statement_that_we_print(spark):
    table = random_columns(Random(0), STRINGS, 0).append_column("from", pa.array([], "uint8"))
    decant("convert", write_stream("source.arrows", table), "my-table.rc", "--out-serde=text")
    statement = decant("schema", "my-table.rc", "--as", "hive").out.decode()
    parser = spark._jvm.org.apache.hadoop.hive.ql.parse.ParseDriver()
    tree = parser.parse(statement.removesuffix(";\n")).toStringTree().lower()
    assert tree.count("(tok_tabcol ") == table.num_columns + 1
    assert "'escape.delim' '127'" in tree
