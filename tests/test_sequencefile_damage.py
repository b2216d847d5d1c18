"""Cut files and false lengths are refused with the byte offset of their record or block."""

import re
import struct
from itertools import accumulate
from pathlib import Path
from random import Random

import pytest
from program import attempt, decant, read, refusal, write
from sequence_files import SYNC, SequenceFile, compress, text, vint

LAYOUTS = [("none", None), ("snappy", "record"), ("deflate", "block")]
each_layout = pytest.mark.parametrize(("codec", "unit"), LAYOUTS)


def sample(codec="none", unit=None):
    records = [(struct.pack(">i", i), text(f"value {i}")) for i in range(6)]
    return SequenceFile("IntWritable", "Text", records, codec, unit, {"a": "b"})


def offset_in(message):
    return int(re.search(r"a\.seq, (?:row \d+, )?byte (\d+)", message)[1])


@each_layout
def test_every_cut(codec, unit):
    """All the cuts of a file are validated by one command."""
    file = sample(codec, unit)
    pieces = [file.header(), *file.frames(run=3)]
    whole, ends = b"".join(pieces), [*accumulate(map(len, pieces))]
    names = [write(f"{size:03}.seq", whole[:size]) for size in range(len(whole) + 1)]
    lines = attempt("validate", *names).out.decode().splitlines()
    for size in range(len(whole) + 1):
        [line] = [line for line in lines if f" {size:03}.seq" in line]
        if size in ends:
            assert line.startswith("whole"), line
            continue
        assert line.startswith("invalid"), line
        offset = int(re.search(r"byte (\d+)", line)[1])
        assert offset == max(e for e in ends if e < size) if size > ends[0] else offset <= size


@pytest.mark.parametrize(
    ("frame", "reason"),
    [
        (struct.pack(">ii", 2**31 - 1, 4), "cut or damaged"),
        (struct.pack(">ii", -2, 4) + bytes(20), "claims -2 bytes"),
        (struct.pack(">ii", 5, 6) + bytes(5), "6 of them its key's"),
        (struct.pack(">ii", 5, -1) + bytes(5), "-1 of them its key's"),
        (SYNC[:-1] + b"?", "sync marker"),
        (struct.pack(">ii", 4, 3) + bytes(4), "3 bytes cannot be one"),
        (struct.pack(">iii", 7, 4, 0) + b"\3ab", "3 bytes cannot be one"),
        (struct.pack(">iii", 4, 4, 0), "0 bytes cannot be one"),
        (struct.pack(">iii", 13, 4, 0) + vint(2**62), "9 bytes cannot be one"),
    ],
)
def test_false_record(frame, reason):
    start = Path(sample().save()).read_bytes()
    message = refusal("convert", write("a.seq", start + frame), "a.parquet")
    assert reason in message
    assert offset_in(message) == len(start)


def block(count, *buffers):
    return SYNC + vint(count) + b"".join(text(compress("deflate", data)) for data in buffers)


@pytest.mark.parametrize(
    ("frame", "reason"),
    [
        (block(2**40, b"\4", bytes(4), b"\1", b"\0"), "claims 1099511627776 records"),
        (block(-1, b"", b"", b"", b""), "claims -1 records"),
        (block(2**24, b"\4", bytes(4), b"\1", b"\0"), "lengths for another number"),
        (block(1, b"\4\4", bytes(8), b"\1\1", b"\0\0"), "lengths for another number"),
        (block(1, b"\4", bytes(4), vint(2**28), b"\0"), "add up to 268435456 bytes"),
        (block(1, b"\4", bytes(4), vint(2**40), b"\0"), "over 256 MB"),
        (block(1, b"\4", bytes(4), vint(-1), b""), "a length of -1"),
        (block(1, b"\4", bytes(4), b"\1", bytes(10**6)), "deflate|gzip|zlib|more than"),
        (SYNC + b"\1" + vint(2**50), "cut or damaged"),
        (struct.pack(">iii", 5, 4, 0) + b"\0", "a block must begin here"),
    ],
    ids=lambda part: part if isinstance(part, str) else "",
)
def test_false_block(frame, reason):
    start = Path(sample("deflate", "block").save()).read_bytes()
    message = refusal("convert", write("a.seq", start + frame), "a.parquet")
    assert re.search(reason, message)
    assert offset_in(message) == len(start)


def test_count_does_not_believe_a_block():
    header = sample("deflate", "block").header()
    name = write("a.seq", header + block(1000, b"\4", bytes(4), b"\1", b"\0"))
    assert offset_in(refusal("count", name)) == len(header)


@each_layout
def test_rows_before_the_damage_are_read(codec, unit):
    name = write("a.seq", Path(sample(codec, unit).save(run=2)).read_bytes()[:-1])
    assert read(name, "--limit", 4)["key"].to_pylist() == [0, 1, 2, 3]


def test_damage_far_into_a_file_of_many_parts():
    file = SequenceFile("NullWritable", "Text", [(b"", text("x" * 1000))] * 9000)
    frames = [file.header(), *file.frames()]
    frames[8001] = struct.pack(">ii", 1003, 1004) + frames[8001][8:]
    name = write("a.seq", b"".join(frames))
    for command in (["count", name], ["convert", name, "a.parquet"]):
        assert offset_in(refusal(*command, "--threads", 2)) == sum(map(len, frames[:8001]))


def test_unselected_values_are_not_decompressed():
    file = sample("deflate", "block")
    data = Path(file.save()).read_bytes()
    name = write("a.seq", data[:-1] + bytes([data[-1] ^ 1]))
    assert offset_in(refusal("convert", name, "a.parquet")) == len(file.header())
    assert read(name, "--select", "key").num_rows == 6


def test_headers():
    header = sample("snappy", "block").header()
    assert "it is empty" in refusal("cat", write("a.seq", b""))
    assert "magic bytes" in refusal("cat", write("a.seq", b"SEQ\7" + header[4:]))
    assert "SnoppyCodec" in refusal("cat", write("a.seq", header.replace(b"Snappy", b"Snoppy")))
    assert "byte" in refusal("cat", write("a.seq", b"SEQ\6" + vint(2**40) + header[5:]))
    assert read(write("a.csv", "SEQ,NAME\n1,a\n")).column_names == ["SEQ", "NAME"]


@each_layout
def test_changed_bytes_never_crash(codec, unit):
    rng = Random(0)
    whole = Path(sample(codec, unit).save(run=2)).read_bytes()
    names = []
    for number in range(400):
        data = bytearray(whole)
        data[rng.randrange(len(data))] = rng.choice([0, 0x7F, 0x80, 0x88, 0xFF, rng.randrange(256)])
        names.append(write(f"{number}.seq", bytes(data)))
    result = attempt("validate", *names, "--json")
    assert result.status in {1, 2}  # A codec of another name cannot be checked.
    assert len(result.out.splitlines()) == len(names)
    decant("validate", "a.seq")
