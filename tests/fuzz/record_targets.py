"""Streams of records, Hadoop's containers, and the compression around them."""

import bz2
import io
import json
import struct
import zipfile
from dataclasses import replace
from pathlib import Path

import rcfile_files
from hadoop_streams import WRITERS, blocks, lzo_block, lzop, words
from ion_values import in_binary
from program import decant, write
from protobuf_files import schema, sized
from sample_tables import NESTED
from sequence_files import MODES, SYNC, SequenceFile, blob, text, vint
from target import Target, codecs, of_format, reading, save_nested, written

ION_TEXTS = [
    '{id: 0x1F, a: m::1.5d3, b: {{aGk=}}, f: {{"z\\x00"}}, g: null.int, "": -0., id: 1_000}',
    "{id: 4, c: (+ 1 a), d: 2024-01-31T10:00Z, e: '''x''' /* . */ '''\\u00e9''', h: [1, 2e0, a]}",
    "[{id: 1, t: 2024T}, {id: 2, t: 2024-02-29T23:59:59.1234567890123-00:00}] // .",
    f"1 a::b::2.50 nan +inf -{2**300} 0b11 1d-400 [[[()]]] {{a: {{a: $0}}}} 'x y'",
    "{id: 3, d: 'decant:date'::9999999, t: 'decant:instant'::-99999999999.000}",
    "{id: 5, deep: " + "[{a:" * 25 + "1" + "}, 2]" * 25 + "}",
]
ION_CATALOG = '$ion_shared_symbol_table::{name: "t", version: 2, symbols: ["id", null, "b"]}'
ION_TABLES = (
    '$ion_1_0 $ion_symbol_table::{imports: [{name: "t", version: 1, max_id: 4}], symbols: ["x"]} '
    '{$10: 1, $14: $12} $ion_symbol_table::{imports: $ion_symbol_table, symbols: ["y"]} {$15: $11}'
)


def of_ion(name, file, more):
    """Writing Ion again reads the notes."""
    options = ["--catalog=catalog.ion"]
    target = of_format(name, file, more=more, options=options)
    *commands, filtered = target.commands
    again = [["cat", file, f"--to={to}", *options] for to in ("ion", "ion-binary")]
    return replace(
        target,
        commands=[*commands, *again, filtered],
        set_up=lambda: write("catalog.ion", ION_CATALOG),
    )


def ion_texts():
    yield from (each.encode() for each in [*ION_TEXTS, ION_TABLES])
    yield ION_TEXTS[0].encode("utf-16-le")


def map_writable(classes, *entries):
    names = (bytes([i]) + len(name).to_bytes(2) + name for i, name in enumerate(classes, 1))
    return bytes([len(classes)]) + b"".join(names) + len(entries).to_bytes(4) + b"".join(entries)


SHORT = b"org.apache.hadoop.io.ShortWritable"
WRITABLES = {
    "NullWritable": b"",
    "BooleanWritable": b"\1",
    "ByteWritable": b"\xff",
    "ShortWritable": b"\1\2",
    "IntWritable": bytes(4),
    "LongWritable": bytes(8),
    "FloatWritable": struct.pack(">f", 1.5),
    "DoubleWritable": struct.pack(">d", 0.1),
    "VIntWritable": vint(-300),
    "VLongWritable": vint(2**40),
    "Text": text("3\1é\\N\1a\2b"),
    "UTF8": b"\0\x09a\xc0\x80\xed\xa0\xbd\xed\xb9\x82",
    "BytesWritable": blob(SYNC),
    "MD5Hash": bytes(range(16)),
    "MapWritable": map_writable([], b"\x8c" + text("k") + b"\x8e" + vint(500), b"\x8c\0\x89"),
    "SortedMapWritable": map_writable([SHORT], b"\1\0\7\x83" + blob(b"v")),
    "com.example.Click": b"\0\0\0\1a",
}


def sequence_files():
    names = [*WRITABLES]
    for i, (key, value) in enumerate(zip(names, names[1:] + names[:1], strict=True)):
        file = SequenceFile(key, value, [(WRITABLES[key], WRITABLES[value])] * 3)
        codec, unit = MODES[i % len(MODES)]
        older = replace(file, version=2 + i % 4)
        for form in file, older, replace(file, codec=codec, unit=unit, metadata={"a": "b"}):
            yield form.header() + b"".join(form.frames(run=2))
    header = SequenceFile("NullWritable", "Text", codec="lz4", unit="record").header()
    value = blocks(lzo_block, text("ab" * 40))
    yield header.replace(b"Lz4Codec", b"LzoCodec") + struct.pack(">ii", len(value), 0) + value


# NESTED's, for files that do not name their own.
HIVE_COLUMNS = (
    "--schema=id bigint, city string, fare double, paid boolean, tip decimal(3,2), day date, "
    "at timestamp, stops array<struct<n:bigint,tags:array<string>>>, counts map<string,int>"
)


def with_hive_columns(target):
    *commands, filtered = target.commands
    typed = ["cat", target.file, "--to=jsonl", HIVE_COLUMNS]
    return replace(target, commands=[*commands, typed, [*filtered, HIVE_COLUMNS]])


def without_our_header(file, header, *options):
    """The records of NESTED, as another writer would leave them."""
    save_nested(file, "--compression=none", *options)
    content = Path(file).read_bytes()
    marker = content[content.index(SYNC[:4]) + 4 :][:16]
    return header[:-16] + content[content.index(marker) :]


def more_sequence_files():
    yield from sequence_files()
    yield without_our_header("seed.seq", SequenceFile("BytesWritable", "Text").header())


def foreign_rcfiles():
    for serde in "text", "binary":
        header = rcfile_files.header(NESTED.num_columns)
        yield without_our_header("seed.rc", header, f"--out-serde={serde}")
    for deflate in False, True:
        yield rcfile_files.rcfile(*[[[b"7", b"7", b""], ["é".encode()] * 3]] * 2, deflate=deflate)


PROTO = """
    enum Kind { A = 0; B = 5; }
    message Stop { required sint32 n = 1; repeated string tags = 2; }
    optional int64 id = 1; optional string city = 2 [default = "x"]; optional Kind kind = 3;
    repeated Stop stops = 4; map<string, Kind> counts = 5; repeated Row rows = 6;
    oneof choice { Stop stop = 7; bytes raw = 8; float fare = 9; }
    repeated uint32 a = 10 [packed = true]; repeated double b = 11 [packed = true];
    repeated bool c = 12; repeated sint64 d = 13 [packed = true];
    optional google.protobuf.Timestamp at = 14; repeated google.protobuf.Duration waits = 15;
    optional google.protobuf.Int64Value box = 16; map<bool, Row> branches = 17;
    repeated group Part = 1000 { optional sfixed32 size = 1; }
"""
THRIFT = """
    enum Kind { A, B = 5 }
    struct Stop { 1: required i32 n, 2: set<string> tags }
    union Choice { 1: Stop stop, 2: binary raw, 3: double fare }
    struct Row {
      1: i64 id, 2: string city = "x", 3: Kind kind, 4: list<Stop> stops,
      5: map<string, Kind> counts, 6: list<Row> rows, 7: Choice choice, 10: list<i16> a,
      11: list<double> b, 12: list<bool> c, 13: list<i8> d, 14: bool paid, 15: uuid key,
      1000: list<list<i32>> grid = [[1]]
    }
"""
STOP = {"n": -3, "tags": ["x", "yy"]}
SHARED_RECORDS = [
    {"id": 4, "city": "Łódź", "kind": "B", "stops": [STOP] * 2, "counts": {"k": "A", "l": "9"}},
    {"id": 3, "a": [1, 300], "b": [0.5], "c": [True, False], "d": [-1, 99]},
    {"id": 5, "rows": [{"id": 6, "rows": [{"kind": "B", "stops": [STOP]}]}, {}]},
]
PROTO_RECORDS = [
    {"stop": STOP, "at": "2024-02-29T01:02:03.5Z", "box": 7, "part": [{"size": 1}]},
    {"raw": "AAE="},
    {"fare": 1.5},
]
THRIFT_RECORDS = [
    {"choice": {"stop": STOP}, "paid": True, "key": "00000000-0000-4000-8000-000000000001"},
    {"choice": {"raw": "AAE="}, "grid": [[2, 3], []]},
]


def encoded(form, definition, own_records):
    for record in [*SHARED_RECORDS, *own_records]:
        source = write("seed.jsonl", json.dumps(record))
        yield decant("cat", source, f"--to={form}", "--out-schema", definition).out


def of_protobuf():
    def seeds():
        records = [*encoded("protobuf", "in.pb.proto", PROTO_RECORDS)]
        yield from [*records, b"".join(records)]
        # A duration, a map of messages, two members of a oneof, and unknown fields.
        yield sized(b"\x7a\4\x08\1\x10\2\x8a\1\6\x08\1\x12\2\x08\1\x3a\2\x08\1\x42\1a")
        yield sized(b"\xa0\1\1\xa9\1" + bytes(8) + b"\xb3\1\x0d" + bytes(4) + b"\xb4\1")

    return Target(
        "protobuf",
        "in.pb",
        reading("in.pb", "--from=protobuf"),
        seeds,
        lambda: schema(PROTO, "proto2", "in.pb.proto"),
    )


def of_thrift(name, file):
    def seeds():
        records = [*encoded(name, f"{file}.thrift", THRIFT_RECORDS)]
        yield from [*records, b"".join(records), b"".join(map(blob, records))]
        yield from written(f"other-{file}", sources=lambda: [NESTED.slice(0, 3)])

    return Target(
        name, file, reading(file, f"--from={name}"), seeds, lambda: write(f"{file}.thrift", THRIFT)
    )


def zipped(content):
    memory = io.BytesIO()
    with zipfile.ZipFile(memory, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(zipfile.ZipInfo("a.log"), content, zipfile.ZIP_DEFLATED)
    return memory.getvalue()


def compressed():
    content = words(30)
    for suffix in "gz", "zst", "bz2", "xz", "lz4":
        decant("convert", write("seed.log", content), f"seed.log.{suffix}", "--overwrite")
        yield Path(f"seed.log.{suffix}").read_bytes() * 2
    for _, compress in WRITERS.values():
        yield compress(content) + compress(words(9))
    yield lzop(content * 100, "-F")
    yield zipped(content)
    yield bz2.compress(b"ab" * 120_000, 1) + bz2.compress(b"") + bytes(2) + bz2.compress(content)


# Framings that have no magic go by the name.
CODEC_NAMES = [f"in.log.{suffix}" for suffix in ("snappy", "lz4", "lzo_deflate", "deflate")]


def link_codec_names():
    for name in CODEC_NAMES[1:]:
        Path(name).symlink_to(CODEC_NAMES[0])


HADOOP_CODECS = codecs("none", "none", "snappy", "lz4", "zstd")
TARGETS = [
    of_ion("ion", "in.ion", ion_texts),
    of_ion("ion-binary", "in.10n", lambda: map(in_binary, ION_TEXTS)),
    with_hive_columns(
        of_format(
            "sequencefile",
            "in.seq",
            *HADOOP_CODECS,
            ["--compress-by=record"],
            more=more_sequence_files,
        )
    ),
    with_hive_columns(
        of_format(
            "rcfile",
            "in.rc",
            *HADOOP_CODECS,
            *[["--compression=none", "--out-serde=text"]] * 2,
            more=foreign_rcfiles,
        )
    ),
    of_protobuf(),
    of_thrift("thrift-binary", "in.tbin"),
    of_thrift("thrift-compact", "in.tcompact"),
    Target(
        "codecs",
        CODEC_NAMES[0],
        [["validate", *CODEC_NAMES], ["count", CODEC_NAMES[0]]],
        compressed,
        link_codec_names,
    ),
]
