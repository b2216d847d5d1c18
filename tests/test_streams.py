"""Compressed text, checked both ways against other implementations, and cut or damaged."""

import bz2
import gzip
import lzma
import zipfile
from functools import partial
from pathlib import Path
from random import Random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from program import attempt, decant, read, refusal, write


def arrow_compress(codec, data):
    return pa.compress(data, codec, asbytes=True)


def arrow_decompress(codec, data):
    return pa.CompressedInputStream(pa.BufferReader(data), codec).read()


CODECS = {
    "gzip": ("gz", partial(gzip.compress, compresslevel=1), gzip.decompress),
    "bzip2": ("bz2", partial(bz2.compress, compresslevel=1), bz2.decompress),
    "xz": ("xz", partial(lzma.compress, preset=0), lzma.decompress),
    "zstd": ("zst", partial(arrow_compress, "zstd"), partial(arrow_decompress, "zstd")),
    "lz4": ("lz4", partial(arrow_compress, "lz4"), partial(arrow_decompress, "lz4")),
}
each_codec = pytest.mark.parametrize("codec", CODECS)


def rows(count, width=1):
    return ("id,word\n" + "".join(f"{i},{'w' * width}{i % 97}\n" for i in range(count))).encode()


@each_codec
def test_reads_by_magic_bytes_from_a_file_or_a_pipe(codec):
    suffix, compress, _ = CODECS[codec]
    text = rows(20_000)
    data = compress(text)
    for name in f"a.csv.{suffix}", f"B.CSV.{suffix.upper()}", "unmarked.csv":
        assert decant("cat", write(name, data), "--to", "csv").out == text
    assert decant("cat", "-", "--from", "csv", "--to", "csv", stdin=data).out == text


@each_codec
def test_every_member_is_data(codec):
    suffix, compress, _ = CODECS[codec]
    data = b"".join(map(compress, [b"id,tree\n1,a", b"", b"sh\n2,elm\n", b"3,fir\n"]))
    assert read(write(f"a.csv.{suffix}", data))["tree"].to_pylist() == ["ash", "elm", "fir"]


@each_codec
def test_output_of_several_chunks_is_read_by_others(codec):
    suffix, _, decompress = CODECS[codec]
    text = rows(45_000, width=100)
    decant("convert", write("a.csv", text), f"b.csv.{suffix}", "--compression", f"{codec}:1")
    assert decompress(Path(f"b.csv.{suffix}").read_bytes()) == text


@each_codec
def test_output_with_no_rows_is_a_whole_stream(codec):
    suffix, _, decompress = CODECS[codec]
    decant("convert", write("a.csv", "id\n"), f"b.jsonl.{suffix}")
    data = Path(f"b.jsonl.{suffix}").read_bytes()
    assert data
    assert decompress(data) == b""


@pytest.mark.parametrize("spelling", ["gzip", "zlib", "deflate", "gzip:9"])
def test_spellings_of_gzip(spelling):
    result = decant("cat", write("a.csv", rows(3)), "--to", "csv", "--compression", spelling)
    assert gzip.decompress(result.out) == rows(3)


@each_codec
def test_cut_stream_is_never_excused(codec):
    suffix, compress, _ = CODECS[codec]
    data = compress(rows(5000))
    for size in 0, 3, len(data) // 2, len(data) - 4, len(data) - 1:
        name = write(f"a.csv.{suffix}", data[:size])
        assert name in refusal("convert", name, "a.parquet", "--rejects", "bad.jsonl")
    assert "cut" in refusal("count", write(f"a.csv.{suffix}", data + data[:20]))


@each_codec
def test_junk_after_the_stream_is_refused(codec):
    suffix, compress, _ = CODECS[codec]
    name = write(f"a.csv.{suffix}", compress(rows(3)) + b"3,a row that was appended\n")
    assert name in refusal("convert", name, "a.parquet")


@each_codec
def test_flipped_bit_in_our_output_never_gives_other_values(codec):
    suffix, _, _ = CODECS[codec]
    rng = Random(codec)
    text = ("word\n" + "".join(f"w{rng.randbytes(20).hex()}\n" for _ in range(300))).encode()
    whole = decant("cat", write("a.csv", text), "--to", "csv", "--compression", codec).out
    for _ in range(8):
        data = bytearray(whole)
        data[rng.randrange(len(data))] ^= 1 << rng.randrange(8)
        result = attempt("cat", write(f"b.csv.{suffix}", data), "--to", "csv")
        assert result.status == 2 or (result.status, result.out) == (0, text)


def test_compressed_utf16_and_parquet():
    text = "\ufeffcity\nŁódź\n".encode("utf-16-le")
    assert read(write("a.csv.gz", gzip.compress(text))).to_pydict() == {"city": ["Łódź"]}
    pq.write_table(pa.table({"id": [1]}), "b.parquet")
    name = write("b.parquet.gz", gzip.compress(Path("b.parquet").read_bytes()))
    assert read(name).to_pydict() == {"id": [1]}


def test_zip_is_read_only_if_it_holds_one_file():
    with zipfile.ZipFile("a.csv.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.csv", rows(3))
    assert decant("cat", "a.csv.zip", "--to", "csv").out == rows(3)
    with zipfile.ZipFile("a.csv.zip", "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("b.csv", rows(3))
    assert "zip" in refusal("convert", "a.csv.zip", "a.parquet")
