"""Avro files against fastavro, both ways."""

import json
import struct
from decimal import Decimal
from pathlib import Path
from random import Random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from avro_files import block, fastavro_columns, header, long, record, sized, stored, write_avro
from corpus import CORPUS, each_file, needs_corpus, readings
from program import decant, json_lines, read, refusal, write, write_stream
from random_avro import Schemas
from random_tables import LEAVES, random_table
from values import assert_same_list, assert_same_values, values

CODECS = {"null": "none", "deflate": "gzip", "zstandard": "zstd"}
CODECS |= {name: name for name in ("snappy", "bzip2", "xz")}
AVRO = CORPUS / "avro" / "avro" / "data"


def assert_as_fastavro_reads(table, name):
    want = fastavro_columns(name)
    assert table.column_names == list(want)
    for column, expected in want.items():
        assert_same_list(values(table[column]), expected, column)


def assert_comes_back(name):
    """Through Parquet, with the schema as it was."""
    decant("convert", name, "between.parquet", "--overwrite")
    decant("convert", "between.parquet", "back.avro", "--overwrite")
    assert stored("back.avro")[0] == stored(name)[0]
    assert repr(stored("back.avro")[2]) == repr(stored(name)[2])


@pytest.mark.parametrize("seed", range(40))
def test_random_schema(seed):
    rng = Random(seed)
    schemas = Schemas(rng)
    schema = schemas.record(4)
    rows = [schemas.value(schema) for _ in range(rng.choice([1, 30, 5000]))]
    write_avro("a.avro", schema, rows, codec=rng.choice(list(CODECS)))
    assert_as_fastavro_reads(read("a.avro"), "a.avro")
    assert_comes_back("a.avro")
    last = schema["fields"][-1]["name"]
    assert_same_values(read("a.avro", "--select", last), read("a.avro").select([last]))


def logical(kind, name, /, **more):
    return {"type": kind, "logicalType": name, **more}


EDGES = [-(2**63), -(2**56), -1, 0, 2**55, 2**63 - 1]
UNITS = ["millis", "micros", "nanos"]
LOGICAL = {
    "date": (logical("int", "date"), "date32[day]", [-(2**31), 0, 2**31 - 1]),
    "time_ms": (logical("int", "time-millis"), "time32[ms]", [0, 86_399_999]),
    "time_us": (logical("long", "time-micros"), "time64[us]", [0, 86_399_999_999]),
    **{
        f"{prefix[:5]}_{unit}": (
            logical("long", f"{prefix}timestamp-{unit}"),
            f"timestamp[{short}{zone}]",
            EDGES,
        )
        for unit, short in zip(UNITS, ["ms", "us", "ns"], strict=True)
        for prefix, zone in [("", ", tz=UTC"), ("local-", "")]
    },
    "decimal": (
        logical("bytes", "decimal", precision=9, scale=2),
        "decimal128(9, 2)",
        [b"\0", b"\xff\x6a", b"\x00\x80", b"\x80", b"\x3b\x9a\xc9\xff"],
    ),
    "wide_decimal": (
        logical("fixed", "decimal", precision=76, name="W", size=40),
        "decimal256(76, 0)",
        [number.to_bytes(40, signed=True) for number in (1 - 10**76, -1, 10**76 - 1)],
    ),
    "uuid": (logical("string", "uuid"), "extension<arrow.uuid>", ["0" * 8 + "-abcd" * 4 + "f" * 8]),
    "fixed_uuid": (
        logical("fixed", "uuid", name="U", size=16),
        "extension<arrow.uuid>",
        [b"u" * 16],
    ),
    "duration": (
        logical("fixed", "duration", name="D", size=12),
        "month_day_nano_interval",
        [struct.pack("<3I", 14, 3, 2**32 - 1)],
    ),
    "unknown": (logical("string", "varchar", maxLength=3), "string", ["abc"]),
    "invalid": (logical("string", "date"), "string", ["today"]),
}


@pytest.mark.parametrize("name", LOGICAL)
def test_logical_type(name):
    schema, arrow_type, samples = LOGICAL[name]
    inner = record("Inner", v=schema)
    rows = [{"outer": {"v": sample}} for sample in samples] + [{"outer": None}]
    write_avro("a.avro", record(outer=["null", inner]), rows)
    table = read("a.avro")
    assert str(table["outer"].type.field("v").type) == arrow_type
    assert_as_fastavro_reads(table, "a.avro")
    assert_comes_back("a.avro")


def test_big_decimals_keep_their_own_scales():
    numbers = [(150, 2), (-5, 30), (12, -3), (0, 0)]
    rows = [
        {"v": sized(n.to_bytes(2 if n > 127 else 1, signed=True)) + long(s)} for n, s in numbers
    ]
    write_avro("a.avro", record(v=logical("bytes", "big-decimal")), rows)
    got = [Decimal(text).as_tuple() for text in read("a.avro")["v"].to_pylist()]
    assert got == [Decimal(f"{n}E{-s}").as_tuple() for n, s in numbers]
    assert_comes_back("a.avro")


def test_string_that_is_no_uuid_needs_a_cast():
    write("a.avro", header(record(id=logical("string", "uuid"))) + block(1, sized(b"n/a")))
    assert "--cast COLUMN=string" in refusal("cat", "a.avro")
    assert read("a.avro", "--cast", "id=string")["id"].to_pylist() == ["n/a"]


@pytest.mark.parametrize("codec", CODECS)
def test_fastavro_reads_every_type_in_every_codec(codec):
    fields = [pa.field(f"c{i}", kind) for i, kind in enumerate(LEAVES)]
    source = write_stream("a.arrows", random_table(Random(2), fields, [150, 150]))
    decant("convert", source, "a.avro", "--compression", CODECS[codec])
    schema, written_codec, rows = stored("a.avro")
    assert written_codec == codec
    # Without decant's metadata, what is carried is read as it is stored.
    assert_as_fastavro_reads(read(write_avro("b.avro", schema, rows)), "a.avro")
    decant("convert", "a.avro", "a.feather")
    assert_same_values(read("a.feather"), read(source))


def test_null_may_be_either_branch_and_decimals_are_signed():
    schema = record(note=["string", "null"], cost=["null", LOGICAL["decimal"][0]])
    rows = long(0) + sized(b"") + long(1) + sized(b"\xff\x6a") + long(1) + long(0)
    decant("convert", write("a.avro", header(schema) + block(2, rows)), "a.parquet")
    want = {"note": ["", None], "cost": [Decimal("-1.50"), None]}
    assert pq.read_table("a.parquet").to_pydict() == want


def test_union_is_a_struct_with_one_member_set():
    write_avro("a.avro", record(v=["int", "null", "string"]), [{"v": v} for v in (1, None, "1")])
    want = [{"int": 1, "string": None}, None, {"int": None, "string": "1"}]
    assert [row["v"] for row in json_lines(decant("cat", "a.avro").out)] == want


def test_arrays_in_several_blocks_and_with_sizes():
    items = long(-2) + sized(long(1) + long(2)) + long(1) + long(3) + long(0)
    schema = record(v={"type": "array", "items": "long"}, w="int")
    write("a.avro", header(schema) + block(0, b"") + block(1, items + long(9)))
    assert read("a.avro").to_pylist() == [{"v": [1, 2, 3], "w": 9}]
    assert read("a.avro", "--select", "w").to_pylist() == [{"w": 9}]


def test_root_that_is_no_record_is_one_column():
    write_avro("a.avro", ["null", "string"], ["a", None])
    assert read("a.avro").to_pydict() == {"value": ["a", None]}
    assert_comes_back("a.avro")


TREE = record("Tree", n="long", next=["null", "Tree"], kids={"type": "array", "items": "Tree"})


def tree(rng, depth):
    following = tree(rng, depth - 1) if depth and rng.random() < 0.7 else None
    kids = [tree(rng, depth - 1) for _ in range(rng.randrange(3) if depth else 0)]
    return {"n": rng.choice(EDGES), "next": following, "kids": kids}


def test_recursive_schema_is_carried_as_json():
    rng = Random(3)
    rows = [tree(rng, 5) for _ in range(50)]
    write_avro("a.avro", TREE, rows)
    assert read("a.avro")["next"].type == pa.json_()
    assert json_lines(decant("cat", "a.avro").out) == rows
    assert_comes_back("a.avro")


@pytest.mark.parametrize(("depth", "fits"), [(900, True), (100_000, False)])
def test_deep_recursion(depth, fits):
    chain = long(1) * depth + long(0)
    write("a.avro", header(record("L", next=["null", "L"])) + block(1, chain))
    if fits:
        assert decant("cat", "a.avro").out.count(b"next") == depth + 1
        decant("convert", "a.avro", "b.avro", "--compression", "none")
        assert chain in Path("b.avro").read_bytes()
    else:
        assert "deeper than 1,000" in refusal("cat", "a.avro")


def test_names_that_avro_forbids_come_back():
    names = ["unit price", "unit_price", "1st", "größe", "", "a", "a"]
    inner = pa.StructArray.from_arrays([[1]] * len(names), names)
    table = pa.table([inner] * len(names), names)
    decant("convert", write_stream("a.arrows", table), "a.avro")
    legal = ["unit_price_2", "unit_price", "_1st", "gr__e", "_", "a", "a_2"]
    assert list(stored("a.avro")[2][0]) == legal
    assert read("a.avro").equals(table)


@pytest.mark.parametrize("threads", [1, 4])
def test_large_file_keeps_its_order(threads):
    count = 400_000
    table = pa.table({"n": range(count), "s": [f"row {i}" for i in range(count)]})
    decant("convert", write_stream("a.arrows", table), "a.avro", "--threads", threads)
    assert read("a.avro", "--threads", threads).equals(table)
    assert int(decant("count", "a.avro").out) == count
    assert [row["n"] for row in stored("a.avro")[2]] == list(range(count))


def test_header_metadata_is_kept():
    write_avro("a.avro", record(n="int"), [{"n": 1}], metadata={"origin": "till 4"})
    decant("convert", "a.avro", "a.parquet")
    assert pq.read_metadata("a.parquet").metadata[b"origin"] == b"till 4"


@needs_corpus
@each_file("avro/**/*.avro", leaving=["syncInMeta.avro"])
def test_corpus_equals_fastavros(path):
    for table in readings(path):
        assert_as_fastavro_reads(table, path)
    assert_comes_back(path)


@needs_corpus
def test_corpus_special_files():
    weather = json_lines((AVRO / "weather.json").read_text())
    assert json_lines(decant("cat", AVRO / "weather-snappy.avro").out) == weather
    assert "before Avro 1.3" in refusal("cat", AVRO / "test.avro12", "--from", "avro")
    assert "single message" in refusal("cat", AVRO / "messageV1/test_message.bin", "--from", "avro")

    # fastavro reads the same blocks once the header has only text in it.
    data = (AVRO / "syncInMeta.avro").read_bytes()
    schema = json.JSONDecoder().raw_decode(data[data.index(b'{"type"') :].decode("latin-1"))[0]
    sync = data[-16:]
    blocks = data[data.index(b"\0" + sync) + 17 :]
    write("plain.avro", header(schema, "deflate")[:-16] + sync + blocks)
    assert_as_fastavro_reads(read(AVRO / "syncInMeta.avro"), "plain.avro")
