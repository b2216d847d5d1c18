"""SequenceFile against the corpus and a plain reader and writer. tests/jvm has Hadoop's own."""

import json
import math
import struct
from pathlib import Path
from random import Random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from corpus import CORPUS, each_file, needs_corpus
from program import decant, read, refusal, write, write_stream
from sequence_files import IO, MODES, SYNC, SequenceFile, blob, load, text, vint
from values import assert_same_values

each_mode = pytest.mark.parametrize(("codec", "unit"), MODES)


def packed(layout):
    return struct.Struct(layout).pack


WRITABLES = {
    "NullWritable": (pa.null(), lambda _: b"", [None, None]),
    "BooleanWritable": (pa.bool_(), packed("?"), [True, False] * 40),
    "ByteWritable": (pa.int8(), packed("b"), [-128, 0, 127]),
    "ShortWritable": (pa.int16(), packed(">h"), [-(2**15), 258, 2**15 - 1]),
    "IntWritable": (pa.int32(), packed(">i"), [-(2**31), 258, 2**31 - 1]),
    "LongWritable": (pa.int64(), packed(">q"), [-(2**63), 258, 2**63 - 1]),
    "VIntWritable": (pa.int32(), vint, [-(2**31), -113, -112, 127, 128, 2**31 - 1]),
    "VLongWritable": (
        pa.int64(),
        vint,
        [s * 2**n + d for s in (1, -1) for n in range(63) for d in (0, -1)],
    ),
    "FloatWritable": (pa.float32(), packed(">f"), [-0.0, 1.5, math.inf, math.nan]),
    "DoubleWritable": (pa.float64(), packed(">d"), [-0.0, 0.1, 5e-324, math.nan]),
    "Text": (pa.string(), text, ["", "\0\1\\N\n", "é🙂", "x" * 70_000]),
    "BytesWritable": (pa.binary(), blob, [b"", b"\xff\0", SYNC]),
    "MD5Hash": (pa.binary(16), bytes, [bytes(16), bytes(range(240, 256))]),
    "com.example.Click": (pa.binary(), bytes, [b"", b"\0\0\0\1a", b"\xff"]),
}


def numbered(count, **layout):
    records = [(struct.pack(">q", i), text(f"value {i}" * (i % 7))) for i in range(count)]
    return SequenceFile("LongWritable", "Text", records, **layout)


def numbered_table(count):
    return pa.table({"key": range(count), "value": [f"value {i}" * (i % 7) for i in range(count)]})


def options_for(codec, unit):
    return ["--compression", codec, *(["--compress-by", unit] if unit else [])]


@needs_corpus
@each_file("sequencefile/sequencefile-go/*")
def test_corpus_pairs(path):
    assert read(path).to_pydict() == {"key": [b"Alice", b"Bob"], "value": [b"Practice", b"Hope"]}
    decant("validate", path)


@needs_corpus
@pytest.mark.parametrize(
    ("name", "expected", "columns"),
    [
        ("kv1.seq", "kv1.txt", "key int, value string"),
        (
            "part.seq",
            "part_tiny.txt",
            "id int, name string, maker string, brand string, kind string, size int, box string, "
            "price double, remark string",
        ),
    ],
)
def test_corpus_rows(name, expected, columns):
    folder = CORPUS / "sequencefile/hive"
    lines = (folder / expected).read_text().splitlines()
    assert read(folder / name)["value"].to_pylist() == lines
    rows = read(folder / name, "--schema", columns)
    assert rows.schema.types[:2] == [pa.int32(), pa.string()]
    parsers = [{"int": int, "double": float}.get(c.split()[1], str) for c in columns.split(",")]
    assert [list(row.values()) for row in rows.to_pylist()] == [
        [parse(cell) for parse, cell in zip(parsers, line.split("\1"), strict=True)]
        for line in lines
    ]


@needs_corpus
def test_corpus_header_alone():
    path = CORPUS / "sequencefile/impala/tinytable_seq_snap_header_only"
    assert read(path).shape == (0, 2)
    assert read(path, "--schema", "a string, b string, c int").shape == (0, 3)
    assert decant("count", path).out == b"0\n"


@each_mode
def test_reading_each_mode(codec, unit):
    name = numbered(300, codec=codec, unit=unit).save(run=70)
    assert_same_values(read(name), numbered_table(300))
    assert read(name, "--select", "key")["key"].to_pylist() == [*range(300)]
    assert read(name, "--select", "value")["value"].equals(numbered_table(300)["value"])
    assert decant("count", name).out == b"300\n"


@each_mode
def test_writing_each_mode(codec, unit):
    count = 300 if unit == "record" else 12_000
    source = write_stream("a.arrows", numbered_table(count))
    decant("convert", source, "a.seq", "--verify", *options_for(codec, unit))
    assert load("a.seq") == numbered(count, codec=codec, unit=unit)


@pytest.mark.parametrize("name", WRITABLES)
def test_writable_is_typed_and_keeps_its_class(name):
    kind, encode, items = WRITABLES[name]
    file = SequenceFile(name, name, [(encode(item),) * 2 for item in items], "deflate", "block")
    table = read(file.save())
    assert table.schema.types == [kind, kind]
    assert_same_values(table, pa.table({half: pa.array(items, kind) for half in ("key", "value")}))
    decant("convert", "a.seq", "b.seq", "--verify")
    assert load("b.seq") == file


def test_class_and_metadata_come_back_from_parquet():
    file = SequenceFile("VIntWritable", "a.B", [(vint(300), b"xyz")], metadata={"job": "nightly"})
    decant("convert", file.save(), "a.parquet")
    decant("convert", "a.parquet", "b.seq", "--compression", "none")
    assert load("b.seq") == file


def test_class_goes_with_the_column_and_its_type():
    name = SequenceFile("VIntWritable", "a.B", [(vint(300), b"xyz")]).save()
    decant("convert", name, "b.seq", "--cast", "key=int64", "--cast", "value=string")
    assert (load("b.seq").key, load("b.seq").value) == ("LongWritable", "Text")


def test_files_of_different_unknown_classes_lose_the_class():
    names = [
        SequenceFile("Text", kind, [(text("k"), b"v")]).save(f"{kind}.seq")
        for kind in ("a.B", "a.C")
    ]
    decant("convert", *names, "-o", "both.seq")
    assert load("both.seq").value == "BytesWritable"
    assert read("both.seq")["value"].to_pylist() == [b"v", b"v"]


def test_old_utf8_class():
    java = b"a\xc0\x80\xed\xa0\xbd\xed\xb9\x82\xc3\xa9"
    name = SequenceFile("UTF8", "UTF8", [(b"\0\0", len(java).to_bytes(2) + java)]).save()
    assert read(name).to_pylist() == [{"key": "", "value": "a\0🙂é"}]


@pytest.mark.parametrize("version", range(1, 6))
def test_old_versions(version):
    layout = (
        {"codec": "deflate", "unit": "block" if version > 3 else "record"} if version > 2 else {}
    )
    name = numbered(20, version=version, **layout).save(run=None if version == 1 else 7)
    assert_same_values(read(name), numbered_table(20))


def a_map(*entries, classes=b"\0"):
    return classes + len(entries).to_bytes(4) + b"".join(entries)


def entry(name, value):
    """A Text, and an IntWritable or a NullWritable."""
    return b"\x8c" + text(name) + (b"\x89" if value is None else b"\x85" + value.to_bytes(4))


def test_maps_of_one_kind_are_typed():
    maps = [a_map(), a_map(entry("a", 1), entry("b", None)), a_map(entry("c", 3))]
    file = SequenceFile("NullWritable", "MapWritable", [(b"", item) for item in maps])
    assert read(file.save())["value"].to_pylist() == [[], [("a", 1), ("b", None)], [("c", 3)]]
    decant("convert", "a.seq", "b.seq", "--verify")
    assert load("b.seq").records == file.records
    decant("convert", "a.seq", "first.seq", "--limit", 1)
    assert read("first.seq").schema.types[1] == pa.map_(pa.string(), pa.int32())


def test_maps_of_several_kinds():
    odd = a_map(b"\x8c" + text("a") + b"\x8c" + text("b"))
    file = SequenceFile("NullWritable", "MapWritable", [(b"", a_map(entry("a", 1))), (b"", odd)])
    assert read(file.save())["value"].to_pylist() == [value for _, value in file.records]

    file.records[:1] *= 5000
    message = refusal("convert", file.save(), "a.parquet")
    assert f"row 5001, byte {Path('a.seq').stat().st_size - len(odd) - 8}" in message
    assert f"this map holds {IO}Text" in message
    assert read("a.seq", "--cast", "value=binary")["value"][-1].as_py() == odd


def test_text_that_is_not_utf8():
    name = SequenceFile("Text", "Text", [(text("a"), text("b")), (text("c"), text(b"\xe9"))]).save()
    message = refusal("convert", name, "a.parquet")
    assert all(part in message for part in ("row 2", "'value'", "not UTF-8", "=binary"))
    assert read(name, "--cast", "value=binary")["value"].to_pylist() == [b"b", b"\xe9"]
    assert "not UTF-8" in refusal("convert", name, "a.parquet", "--schema", "a string")


@pytest.mark.parametrize("run", [None, 1, 50])
@pytest.mark.parametrize("decoy", [b"", SYNC, SYNC + struct.pack(">iiq", 12, 8, -1) + blob(b"")])
def test_parts_agree_whatever_the_markers(run, decoy):
    """A decoy is the marker inside a value, alone or with what passes for a record after it."""
    rng = Random(1)
    items = [rng.randbytes(rng.choice([9, 900, 9000])) + decoy * 20 for _ in range(2500)]
    items[1000] = (bytes(5000) + decoy) * 600
    records = [(struct.pack(">q", i), blob(item)) for i, item in enumerate(items)]
    name = SequenceFile("LongWritable", "BytesWritable", records).save(run=run)
    expected = {"key": [*range(len(items))], "value": items}
    assert read(name, "--threads", 4, "--memory", "1GB").to_pydict() == expected
    decant("convert", name, name, "-o", "twice.parquet", "--threads", 3, "--memory", "1GB")
    assert pq.read_table("twice.parquet").to_pydict() == {k: 2 * v for k, v in expected.items()}


def test_pipe_and_name_without_extension():
    data = Path(numbered(50, codec="snappy", unit="block").save("part-00000")).read_bytes()
    assert_same_values(read("part-00000"), numbered_table(50))
    piped = decant("convert", "-", "-", "--to", "sequencefile", stdin=data).out
    assert_same_values(read("-", stdin=piped), numbered_table(50))


def test_inspect():
    name = numbered(250, codec="snappy", unit="block").save()
    shown = decant("inspect", name).out.decode()
    assert all(part in shown for part in ("snappy", "blocks  3", "250", f"{IO}LongWritable"))
    assert (
        "checksums of values match"
        in decant("validate", numbered(5, codec="gzip", unit="record").save()).out.decode()
    )


def rows_file(*lines, value="Text"):
    encode = text if value == "Text" else lambda line: blob(line.encode())
    return SequenceFile(
        "BytesWritable", value, [(blob(b""), encode(line)) for line in lines]
    ).save()


@pytest.mark.parametrize("value", ["Text", "BytesWritable"])
def test_hive_rows(value):
    name = rows_file("1\1a\nb\1x\2y", "\\N\1\1", "3", value=value)
    columns = "id int, note string, tags array<string>"
    assert read(name, "--schema", columns).to_pydict() == {
        "id": [1, None, 3],
        "note": ["a\nb", "", None],
        "tags": [["x", "y"], [], None],
    }
    assert "fewer fields" in decant("cat", name, "--schema", columns).err
    assert read(name, "--schema", columns, "--select", "note", "--where", "id = 1").num_rows == 1


def test_hive_row_that_does_not_fit():
    name = rows_file(*["1\1a"] * 5000, "one\1b")
    message = refusal("convert", name, "a.parquet", "--schema", "id int, note string")
    assert f"row 5001, byte {Path(name).stat().st_size - 18}, column 'id'" in message


def test_schema_of_the_pairs_themselves():
    name = numbered(5).save()
    schema = write("schema.json", decant("schema", name, "--json").out)
    assert_same_values(read(name, "--schema", schema), numbered_table(5))
    numbers = SequenceFile("Text", "IntWritable").save()
    assert "only Text and BytesWritable" in refusal("cat", numbers, "--schema", "a int")


PROTO = 'syntax = "proto3"; message Pair { int32 key = 1; string value = 2; }'
THRIFT = "struct Pair { 1: i32 key, 2: string value }"


@pytest.mark.parametrize(
    ("schema", "record", "unknown"),
    [
        (("a.proto", PROTO), b"\x08\7\x12\2hi", b"\x18\1"),
        (("a.thrift", THRIFT), b"\x08\0\1\0\0\0\7\x0b\0\2\0\0\0\2hi\0", b"\3\0\3\1\0"),
        (("a.thrift", THRIFT), b"\x15\x0e\x18\2hi\0", b"\x13\1\0"),
    ],
    ids=["protobuf", "binary", "compact"],
)
def test_values_that_are_protobuf_or_thrift(schema, record, unknown):
    def save(last):
        records = [(b"", blob(item)) for item in [record] * 5000 + [last]]
        return SequenceFile("NullWritable", "BytesWritable", records).save()

    reading = ["--schema", write(*schema)]
    name = save(record.removesuffix(b"\0") + unknown)
    assert read(name, *reading).to_pylist() == [{"key": 7, "value": "hi"}] * 5001
    assert "field 3" in decant("convert", name, "a.parquet", *reading).err
    message = refusal("convert", save(record.replace(b"hi", b"h\xff")), "b.parquet", *reading)
    assert f"row 5001, byte {Path(name).stat().st_size - len(record) - 12}" in message


def test_other_tables_are_written_as_hive_rows():
    table = pa.table({"id": [1, None], "note": ["a", ""], "tags": [["x", "y"], None]})
    decant("convert", write_stream("a.arrows", table), "a.seq")
    file = load("a.seq")
    assert (file.key, file.value, file.unit) == ("BytesWritable", "Text", "block")
    assert file.records == [(blob(b""), text("1\1a\1x\2y")), (blob(b""), text("\\N\1\1\\N"))]
    assert read("a.seq").equals(table)
    assert json.loads(decant("inspect", "a.seq", "--json").out)["rows"] == 2


def test_pairs_of_other_forms_come_back():
    table = pa.table(
        {
            "key": pa.array([1, 2**32 - 1], pa.uint32()),
            "value": pa.array(["a", "a"]).dictionary_encode(),
        }
    )
    decant("convert", write_stream("a.arrows", table), "a.seq", "--verify")
    assert (load("a.seq").key, load("a.seq").value) == ("LongWritable", "Text")
    assert read("a.seq").schema.types == table.schema.types


def test_null_in_a_pair_is_refused():
    source = write("a.csv", "key,value\n1,a\n2,\n")
    assert "column 'value': a value is null" in refusal("convert", source, "a.seq")
    decant("convert", source, "a.seq", "--rename", "key=id", "--verify")


def test_folder_of_files():
    source = write_stream("a.arrows", numbered_table(60_000))
    decant("convert", source, "out/", "--to", "sequencefile", "--max-file-size", "100KB")
    files = sorted(Path("out").glob("*.seq"))
    assert len(files) > 1
    assert [record for name in files for record in load(name).records] == numbered(60_000).records
    assert_same_values(read("out"), numbered_table(60_000))


def test_unknown_unit_is_refused():
    assert "block or record" in refusal(
        "convert", numbered(1).save(), "b.seq", "--compress-by", "x"
    )


def test_printed_statement_reads_the_pairs():
    decant("convert", write("a.csv", "key,value\nk,a\n"), "a.seq")
    statement = write("a.hql", decant("schema", "a.seq", "--as", "hive").out)
    assert read("a.seq", "--schema", statement).to_pylist() == [{"key": "k", "value": "a"}]


def test_compacting_keeps_the_keys():
    Path("t").mkdir()
    decant("convert", write("a.csv", "key,value\nk,a\n"), "t/a.seq")
    assert "keys" in refusal("convert", "t", "--in-place", "--schema", "a string")
    decant("convert", "t", "--in-place")
    assert read("t").to_pylist() == [{"key": "k", "value": "a"}]
