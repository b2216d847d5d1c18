"""Streams of records, Hadoop's containers, and the compression around them."""

from pathlib import Path

from target import NESTED, Target, codecs, of_format, reading, save_nested, written


def ion_as_typed():
    yield (
        b'$ion_1_0 $ion_symbol_table::{symbols:["id"]} {$10: 0x1F, a: m::1.5d3, b: {{aGk=}}} '
        b"{id: 4, c: (+ 1 2), d: 2024-01-31T10:00Z, e: '''x''' '''y''', f: {{\"z\"}}} /* . */"
    )


def of_records(name, file):
    """Every seed has the schema that lies beside the file."""
    return Target(
        name,
        file,
        reading(file),
        lambda: written(file, sources=lambda: [NESTED.slice(0, 2), NESTED]),
        lambda: save_nested(file),
    )


def compressed():
    for suffix in "gz", "zst", "bz2", "xz", "lz4":
        save_nested(f"seed.jsonl.{suffix}")
        yield Path(f"seed.jsonl.{suffix}").read_bytes()


CONTAINER_FORMS = [
    *codecs("none", "none", "snappy", "lz4"),
    ["--compression=none", "--out-serde=binary"],
]
TARGETS = [
    of_format("ion", "in.ion", more=ion_as_typed),
    of_format("ion-binary", "in.10n"),
    of_format("sequencefile", "in.seq", *CONTAINER_FORMS, ["--compress-by=record"]),
    of_format("rcfile", "in.rc", *CONTAINER_FORMS),
    of_records("protobuf", "in.pb"),
    of_records("thrift-binary", "in.tbin"),
    of_records("thrift-compact", "in.tcompact"),
    Target("codecs", "in.log.snappy", [["count", "in.log.snappy"]], compressed),
]
