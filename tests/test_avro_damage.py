"""A damaged Avro file gets an error with the byte offset of its block, and takes little memory."""

import re
import zlib
from pathlib import Path
from random import Random

import pytest
from avro_files import SYNC, block, header, long, record, sized, write_avro
from program import attempt, capped, decant, refusal, write

SCHEMA = record(s="string", v={"type": "array", "items": "long"}, o=["null", "boolean"])
ROW = sized(b"ab") + long(1) + long(7) + long(0) + long(1) + b"\x01"
HUGE = 2**40


def refused(content):
    return refusal("convert", write("a.avro", content), "a.parquet", preexec_fn=capped(256))


DAMAGED = {
    "too many rows": (block(3, ROW * 2), "damaged"),
    "very many rows": (block(2**30, ROW), "damaged"),
    "absurdly many rows": (block(HUGE, ROW), f"claims {HUGE} rows"),
    "too few rows": (block(1, ROW * 2), "bytes over"),
    "negative rows": (block(-1, ROW), "claims -1 rows"),
    "long block": (long(1) + long(HUGE) + ROW + SYNC, f"claims {HUGE} bytes"),
    "short block": (long(1) + long(len(ROW) - 1) + ROW + SYNC, "sync marker"),
    "wrong marker": (block(1, ROW)[:-1] + b"x", "sync marker"),
    "cut marker": (block(1, ROW)[:-1], "cut"),
    "cut count": (b"\x80", "cut"),
    "long string": (block(1, long(HUGE) + ROW), f"claims {HUGE} bytes"),
    "negative string": (block(1, long(-2) + ROW), "claims -2 bytes"),
    "long array": (block(1, sized(b"") + long(HUGE) + ROW), f"claims {HUGE} items"),
    "endless number": (block(1, sized(b"") + long(1) + b"\xff" * 20), "more than 64 bits"),
    "third choice": (block(1, ROW[:-2] + long(2)), "neither null"),
    "boolean of 2": (block(1, ROW[:-1] + b"\x02"), "neither 0 nor 1"),
    "not UTF-8": (block(1, ROW.replace(b"ab", b"a\xff")), "not UTF-8"),
}


@pytest.mark.parametrize("name", DAMAGED)
def test_damaged_block(name):
    damaged, cause = DAMAGED[name]
    before = header(SCHEMA) + block(2, ROW * 2)
    after = b"" if cause == "cut" else block(1, ROW)
    message = refused(before + damaged + after)
    assert f"a.avro, byte {len(before)}" in message
    assert cause in message


def test_rows_before_the_damage_can_be_read():
    write("a.avro", header(SCHEMA) + block(2, ROW * 2) + block(1, ROW)[:-3])
    assert decant("head", "-n", 2, "a.avro").out.count(b"\n") == 2


def test_values_that_take_no_bytes_cannot_be_endless():
    nulls = record(v={"type": "array", "items": "null"})
    assert "claims" in refused(header(nulls) + block(1, long(HUGE) + long(0)))
    assert "claims" in refused(header(record(v="null")) + block(2**30, b""))


@pytest.mark.parametrize(
    ("codec", "data"),
    [
        ("snappy", b"\xff\xff\xff\xff\x07" + b"\0a" + b"1234"),
        ("snappy", bytes([len(ROW), len(ROW) - 1 << 2]) + ROW + b"1234"),
        ("zstandard", b"\x28\xb5\x2f\xfd\xe0" + (2**30).to_bytes(8, "little") + b"\x01\0\0"),
        ("deflate", zlib.compress(ROW * 50, wbits=-15)[:-3]),
        ("bzip2", b"BZh91AY&SY"),
        ("xz", b"nothing"),
    ],
)
def test_false_compressed_data(codec, data):
    before = header(SCHEMA, codec)
    assert f"byte {len(before)}" in refused(before + block(1, data))


def test_damaged_header():
    whole = header(SCHEMA)
    for size in (5, 17, 40, len(whole) - 1):
        assert re.search(r"byte \d+: the Avro header is cut", refused(whole[:size]))
    assert "header is cut" in refused(b"Obj\x01" + long(1) + long(HUGE))
    assert "no type is named 'strng'" in refused(header(record(s="strng")))
    assert "'lzma'" in refused(header(SCHEMA, "lzma"))


def test_schema_that_doubles_at_each_level():
    schema = record("T0", a="int")
    for level in range(1, 40):
        schema = record(f"T{level}", a=schema, b=f"T{level - 1}")
    message = refusal("cat", write("a.avro", header(schema)))
    assert "over a million fields" in message


@pytest.mark.parametrize("codec", ["null", "deflate", "snappy", "zstandard"])
def test_random_damage_gives_an_error_or_data(codec):
    rng = Random(codec)
    rows = [{"s": f"é{i}", "v": [i] * (i % 4), "o": [None, True][i % 2]} for i in range(300)]
    whole = Path(
        write_avro("whole.avro", SCHEMA, rows, codec=codec, sync_interval=500)
    ).read_bytes()
    clean = decant("cat", "whole.avro").out
    first_block = whole.index(whole[-16:]) + 16
    for _ in range(30):
        data = bytearray(whole)
        at = rng.randrange(first_block, len(whole))
        data[at] ^= 1 << rng.randrange(8)
        result = attempt("cat", write("a.avro", data), preexec_fn=capped(256))
        if result.status == 0:
            assert codec != "snappy" or result.out == clean  # Only Snappy has a checksum.
        else:
            assert result.status == 2
            assert int(re.search(r"a\.avro, byte (\d+)", result.err)[1]) <= at
