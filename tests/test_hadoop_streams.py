"""Hadoop's compressed text files, and bzip2's blocks. tests/jvm has files that Hadoop wrote."""

import bz2
import json
import struct
import zlib
from pathlib import Path
from random import Random

import cramjam
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hadoop_streams import WRITERS, blocks, lzop, words
from program import attempt, decant, read, refusal, write

CHECKED = ["deflate", "lzop", "lzop at its best, with CRCs", "framed snappy"]


def as_csv(name, *options):
    return decant("cat", name, "--to", "csv", *options).out


@pytest.mark.parametrize("kind", WRITERS)
def test_reading(kind):
    suffix, compress = WRITERS[kind]
    text, more = words(20_000), words(300, seed=1)[5:]
    assert as_csv(write(f"part-00000.{suffix}", compress(text))) == text
    name = write(f"A.CSV.{suffix.upper()}", compress(text) + compress(more))
    assert as_csv(name) == text + more
    report = json.loads(decant("validate", name, "--json").out)
    assert bool(report.get("checksums")) == (kind in CHECKED)


@pytest.mark.parametrize("kind", WRITERS)
def test_cuts_are_refused(kind):
    suffix, compress = WRITERS[kind]
    data = compress(words(1000))
    for size in 11, 30, len(data) // 2, len(data) - 4, len(data) - 1:
        message = refusal("count", write(f"a.csv.{suffix}", data[:size]))
        assert "cut" in message
        assert kind == "deflate" or "byte" in message


@pytest.mark.parametrize("kind", WRITERS)
def test_flipped_bits(kind):
    suffix, compress = WRITERS[kind]
    rng, text = Random(kind), words(300)
    whole = compress(text)
    for place in [*range(10, 20), *rng.sample(range(10, len(whole)), 8)]:
        data = bytearray(whole)
        data[place] ^= 1 << rng.randrange(8)
        result = attempt("cat", write(f"a.csv.{suffix}", data), "--to", "csv")
        assert result.status in (0, 2)
        assert result.status == 2 or result.out == text or kind not in CHECKED


def test_a_false_size_names_its_place():
    data = blocks(cramjam.snappy.compress_raw, words(10))
    name = write("a.csv.snappy", data + struct.pack(">II", 100, 2**32 - 1) + b"x" * 50)
    assert f"byte {len(data) + 4}" in refusal("count", name)


def test_a_folder_of_parts_with_empty_ones_and_an_index():
    Path("out").mkdir()
    write("out/part-0.lzo", lzop(b"n\n1\n"))
    write("out/part-0.lzo.index", struct.pack(">Q", 42))
    write("out/part-1.snappy", bytes(4))
    write("out/part-2.deflate", zlib.compress(b"n\n2\n"))
    assert read("out").to_pydict() == {"n": [1, 2]}


def test_a_suffix_that_only_names_the_codec_inside():
    pq.write_table(pa.table({"n": [1]}), "a.parquet.snappy")
    assert read("a.parquet.snappy").to_pydict() == {"n": [1]}
    assert as_csv(write("b.csv.deflate", "x\n1\n")) == b"x\n1\n"


def test_they_are_not_written():
    assert "does not write" in refusal("convert", write("a.csv", "n\n1\n"), "b.csv.snappy")


@pytest.mark.parametrize("threads", [1, 2, 7])
def test_bzip2_of_many_blocks_and_streams(threads):
    text = words(150_000)
    data = bz2.compress(text[:-5000], 1) + bz2.compress(b"") + bytes(2) + bz2.compress(text[-5000:])
    assert as_csv(write("a.csv.bz2", data), "--threads", threads) == text


@pytest.mark.parametrize("magic", [0x314159265359, 0x177245385090])
def test_bzip2_whose_blocks_hold_the_magic(magic):
    """A block starts with a bit for each byte value that it uses."""
    letters = [0x30 + bit for bit in range(48) if magic >> (47 - bit) & 1]
    rng = Random(0)
    lines = [bytes(rng.sample(letters, len(letters))) + b"\n" for _ in range(15_000)]
    data = bz2.compress(b"".join(lines), 1)
    bits = f"{int.from_bytes(data):b}"
    assert bits.count(f"{magic:048b}") >= bits.count(f"{0x314159265359:048b}") // 2 + 2
    assert decant("cat", write("a.log.bz2", data), "--to", "lines").out == b"".join(lines)


def test_bzip2_that_lacks_a_block():
    data = bz2.compress(words(20_000), 1)
    bits, magic = f"{int.from_bytes(data):0{8 * len(data)}b}", f"{0x314159265359:048b}"
    head, first, _, *rest = bits.split(magic)
    bits = magic.join([head, first, *rest])
    bits += "0" * (-len(bits) % 8)
    name = write("a.log.bz2", int(bits, 2).to_bytes(len(bits) // 8))
    assert "its checksum does not match" in refusal("count", name)
