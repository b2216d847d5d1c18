"""What a small input may take in memory, in the formats that are read a record at a time."""

import gzip
import json
import lzma
import struct
import zlib
from functools import cache
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pytest
import rcfile_files
from program import capped, decant, read, refusal, write, write_stream
from protobuf_files import schema, sized, varint
from sequence_files import SYNC, SequenceFile, text, vint

MB = 1 << 20
FORMATS = ["ion", "10n", "pb", "tbin", "tcompact", "seq", "rc"]
ION_MAGIC = b"\xe0\1\0\xea"


def zstd(data):
    return pa.compress(data, "zstd", asbytes=True)


@cache
def megabyte(unit, compress):
    return compress(unit * (MB // len(unit)))


def packed(start, unit, megabytes, end=b"", compress=zstd):
    """Members may follow each other, so this is quick to make."""
    return compress(start) + megabyte(unit, compress) * megabytes + compress(end)


def refused(name, content, *options):
    write(name, content)
    message = refusal("convert", name, "out.parquet", "--threads=2", *options, preexec_fn=capped())
    assert name in message
    return message


def converted(name, content, *options):
    """The number of rows."""
    write(name, content)
    decant("convert", name, "out.parquet", "--threads=2", *options, preexec_fn=capped())
    return int(decant("count", "out.parquet").out)


def thrift(body):
    return write("row.thrift", f"struct Row {{ {body} }}")


def nulls_in_a_list(count, kind, rows=1):
    offsets = pa.array(np.arange(rows + 1, dtype="int32") * count)
    return pa.table({"a": pa.ListArray.from_arrays(offsets, pa.nulls(rows * count, kind))})


def test_a_window_that_is_too_large():
    def zstd_with(bits):
        return b"\x28\xb5\x2f\xfd\0" + bytes([bits - 10 << 3]) + b"\x11\0\0a\n"

    def xz_with(bits):
        data = bytearray(lzma.compress(b"a\n", preset=0))
        data[16] = 2 * (bits - 12)
        data[20:24] = zlib.crc32(data[12:20]).to_bytes(4, "little")
        return bytes(data)

    for name, make in ("a.log.zst", zstd_with), ("a.log.xz", xz_with):
        assert converted(name, make(28), "--overwrite") == 1
        assert "a window of over 256 MB" in refused(name, make(31), "--overwrite")


def test_gzip_members_count_together():
    value = packed(b"", b"\0", 2000, compress=gzip.compress)
    key = b"".join(map(vint, [1, len(value), 2000 * MB, 1, 0]))
    header = rcfile_files.header(1, deflate=True)
    stored_key = zlib.compress(key)
    group = struct.pack(">iii", len(key) + len(value), len(key), len(stored_key))
    assert "256 times its size" in refused("a.rc", header + group + stored_key + value)


def test_a_length_that_claims_too_much():
    content = packed(varint(1500 * MB), b"\0", 1500)
    assert "over 256 MB" in refused("a.pb.zst", content, "--schema", schema("bytes a = 1;"))


def test_a_thrift_record_without_an_end():
    content = packed(b"", b"\x08\0\1\0\0\0\0\2\0\2\1\3\0\3\1", 1500)
    assert "over 256 MB" in refused("a.tbin.zst", content, "--schema", thrift("1: i32 a"))


def test_short_records_after_a_long_one():
    long = sized(b"\x0a" + sized(bytes(3 * MB)))
    content = (long + b"\2\x10\1" * 400_000) * 2
    options = ["--schema", schema("bytes a = 1; int32 b = 2;"), "--select=b"]
    for name, data in ("a.pb", content), ("a.pb.zst", zstd(content)):
        assert read(write(name, data), *options)["b"].to_pylist() == [0, *[1] * 400_000] * 2


def test_empty_items_of_a_wide_type():
    fields = range(1, 500)
    item = "".join(f"optional int64 f{i} = {i};" for i in fields)
    proto = schema(f"message Item {{ {item} }} repeated Item items = 1;")
    assert "over 256 MB in memory" in refused("a.pb", sized(b"\x0a\0" * MB), "--schema", proto)
    item = " ".join(f"{i}: i64 f{i}" for i in fields)
    idl = write("row.thrift", f"struct Item {{ {item} }} struct Row {{ 1: list<Item> items }}")
    content = b"\x0f\0\1\x0c" + MB.to_bytes(4) + bytes(MB + 1)
    assert "over 256 MB in memory" in refused("a.tbin", content, "--schema", idl)


def test_a_long_value_deep_in_a_recursion():
    record = b"\x12" + sized(b"x" * 20 * MB)
    for _ in range(90):
        record = b"\x0a" + sized(record)
    proto = schema("Row next = 1; string text = 2;")
    assert "recursive value" in refused("a.pb.zst", zstd(sized(record)), "--schema", proto)


def test_thrift_that_nests_too_deeply_is_not_written():
    source = write("a.jsonl", '{"next":' * 300 + "{}" + "}" * 300)
    idl = thrift("1: optional Row next")
    assert "nests over 256" in refusal("convert", source, "a.tbin", "--out-schema", idl)


@pytest.mark.parametrize("suffix", ["10n", "pb", "tcompact", "rc"])
def test_a_row_that_could_not_be_read_is_not_written(suffix):
    wide = pa.struct([(f"f{i}", pa.string()) for i in range(200)])
    kind = pa.struct([("wide", wide)]) if suffix in {"pb", "tcompact"} else wide
    source = write_stream("a.arrows", nulls_in_a_list(300_000, kind))
    message = refusal("convert", source, f"a.{suffix}")
    assert "16 million values" in message or "over 256 MB" in message


@pytest.mark.parametrize(
    ("start", "unit", "megabytes", "reason"),
    [
        (b'"', b"a", 270, "longer than 256 MB"),
        (b'"\\n', b"a", 270, "longer than 256 MB"),
        (ION_MAGIC + b"\xae\x04\0\0\0\x80", b"a", 270, "longer than 256 MB"),
        (b"1", b"0", 2, "a million characters"),
        (b"", b"a::", 1, "10,000 annotations"),
        (ION_MAGIC + b"\xce\x10\0\0\x80", b"\x20", 32, "16 million values"),
        (b"$ion_symbol_table::{symbols:[", b'"",', 20, "a million values"),
    ],
    ids=lambda part: part if isinstance(part, str) else "",
)
def test_an_ion_value_without_an_end(start, unit, megabytes, reason):
    assert reason in refused("a.ion.zst", packed(start, unit, megabytes))


def test_ion_symbols_that_are_used_many_times():
    table = f'$ion_symbol_table::{{symbols:["{"x" * 100_000}"]}}'
    assert "spelled out" in refused("a.ion", table + "{a:[" + "$10," * 100_000 + "]}")
    assert converted("a.ion", table + "{a:$10}" * 12_000, "--select=a") == 12_000


def test_ion_symbol_tables_without_an_end():
    table = '$ion_symbol_table::{imports:$ion_symbol_table,symbols:["' + "x" * 100_000 + '"]}'
    assert "symbols in force" in refused("a.ion.zst", packed(b"", table.encode(), 300))


def test_ion_symbol_tables_are_not_all_kept():
    pad = "x" * 200_000
    tables = (f'$ion_symbol_table::{{symbols:["{pad}","s{i}"]}} {{a:$11}}' for i in range(1200))
    write("a.ion.zst", b"".join(zstd(table.encode()) for table in tables))
    values = read("a.ion.zst", "--threads=2", preexec_fn=capped(200))["a"].to_pylist()
    assert values == [f"s{i}" for i in range(1200)]


def test_an_ion_import_of_very_many_symbols():
    table = f'$ion_symbol_table::{{imports:[{{name:"t",max_id:{2**61}}}],symbols:["a"]}}'
    assert converted("a.ion", f"{table} {{${2**61 + 10}:1}}") == 1


def test_ion_items_that_lack_most_fields():
    item = ",".join(f"f{i}:1" for i in range(1000))
    assert "16 million values" in refused("a.ion", f"{{a:[{{{item}}}" + ",{}" * 200_000 + "]}")


def test_ion_with_ever_more_fields():
    def struct_of(value):
        return "{" + ",".join(f"f{i}:{value}" for i in range(100)) + "}"

    assert "250,000 different fields" in refused("a.ion", struct_of(struct_of(struct_of(1))))


def test_sequencefile_records_that_expand():
    file = SequenceFile("NullWritable", "Text", codec="zstd", unit="record")
    value = packed(vint(1500 * MB), b"a", 1500)
    assert "256 MB" in refused("a.seq", file.header() + struct.pack(">ii", len(value), 0) + value)

    file = SequenceFile("Text", "Text", codec="zstd", unit="block")
    half = text(zstd(vint(200 * MB))) + text(packed(b"", b"a", 200))
    assert "256 MB" in refused("a.seq", file.header() + SYNC + vint(1) + half + half)


def test_the_largest_packed_file_comes_back():
    Path("in").mkdir()
    write("in/a", "short")
    with Path("in/b").open("wb") as file:
        file.truncate(256 * MB)
    decant("pack", "in", "a.seq", "--compression=zstd")
    assert json.loads(decant("validate", "a.seq", "--json").out)["rows"] == 2


def test_rcfile_columns_count_together():
    stored = packed(b"", b"a", 200, compress=gzip.compress)
    key = vint(1) + (vint(len(stored)) + vint(200 * MB) + text(vint(200 * MB))) * 8
    sizes = struct.pack(">iii", len(key) + 8 * len(stored), len(key), len(zlib.compress(key)))
    content = rcfile_files.header(8, deflate=True) + sizes + zlib.compress(key) + stored * 8
    assert "the row group would expand" in refused("a.rc", content)


def test_rcfile_runs_of_billions_of_cells():
    rows = 2**31 - 1
    group = rcfile_files.group([[b""]], rows=rows, sizes=vint(0) + vint(~(rows - 1)))
    source = write("a.rc", rcfile_files.header(1) + group * 200)
    assert "--serde" in refusal("cat", source, "--schema", "a string", preexec_fn=capped())


def test_rcfile_lists_of_nulls():
    def nulls(count):
        return vint(count) + bytes((count + 7) // 8)

    fields = ",".join(f"f{i}:bigint" for i in range(100))
    options = ["--schema", f"id int, a array<struct<{fields}>>", "--serde=binary"]
    assert "a row would expand" in refused(
        "a.rc", rcfile_files.rcfile([[b"\1"], [nulls(MB)]]), *options
    )

    cells = [b""] * 600 + [nulls(2000)] * 60
    source = write("a.rc", rcfile_files.rcfile([[*map(vint, range(660))], cells]))
    table = read(source, *options)
    assert table["id"].to_pylist() == [*range(660)]
    assert pc.list_value_length(table["a"]).to_pylist() == [None] * 600 + [2000] * 60


@pytest.mark.parametrize("suffix", FORMATS)
def test_ten_thousand_columns(suffix):
    table = pa.table({f"c{i}": [i, None] if i % 2 else [str(i), ""] for i in range(10_000)})
    decant("convert", write_stream("a.arrows", table), f"a.{suffix}", preexec_fn=capped())
    assert read(f"a.{suffix}", preexec_fn=capped()) == table


@pytest.mark.parametrize("suffix", FORMATS)
@pytest.mark.parametrize("wrap", [lambda x: [x], lambda x: {"a": x}], ids=["lists", "structs"])
def test_sixty_levels(suffix, wrap):
    value = 1
    for _ in range(60):
        value = wrap(value)
    table = pa.table({"a": [value, None]})
    decant("convert", write_stream("a.arrows", table), f"a.{suffix}")
    assert read(f"a.{suffix}") == table
