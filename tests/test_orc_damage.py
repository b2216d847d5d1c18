"""A damaged ORC file is refused with the place of the damage, and in little memory."""

import os
import re
from pathlib import Path
from random import Random

import numpy as np
import pyarrow as pa
import pyarrow.orc
import pytest
from large_tables import flat_table, nested_table
from orc_layout import (
    LENGTH,
    ROWS,
    STRIPES,
    TYPES,
    PlainFile,
)
from program import attempt, capped, decant, refusal, write, write_stream


def place_of_damage(name):
    message = refusal("convert", name, "out.jsonl", "--threads", 1, preexec_fn=capped(300))
    return int(re.search(r", byte (\d+)", message)[1])


def small_file(maker, codec):
    table = nested_table().select(["lists", "struct", "map"]).slice(0, 300)
    for name in "flag", "int8", "runs", "text_of_3", "late_text", "double", "decimal18", "moment":
        table = table.append_column(name, flat_table()[name].slice(49_900, 300))
    if maker == "decant":
        decant("convert", write_stream("a.arrows", table), "a.orc", "--compression", codec)
    else:
        codec = {"none": "uncompressed", "gzip": "zlib"}.get(codec, codec)
        pyarrow.orc.write_table(
            table, "a.orc", compression=codec, dictionary_key_size_threshold=0.5
        )
    return Path("a.orc").read_bytes()


@pytest.mark.parametrize("maker", ["decant", "liborc"])
@pytest.mark.parametrize("codec", ["none", "snappy", "zstd", "gzip", "lz4"])
def test_seeded_damage_is_read_or_refused_with_its_place(maker, codec):
    """ORC has no checksums, so a changed value can pass."""
    whole = small_file(maker, codec)
    rng = Random(maker + codec)
    refused = 0
    for _ in range(int(os.environ.get("DECANT_SEEDS", "30"))):
        data = bytearray(whole)
        at = rng.randrange(rng.choice([0, len(data) - 600]), len(data) - 8)
        size = rng.choice([1, 1, 8])
        data[at : at + size] = rng.choice([b"\xff" * size, b"\0" * size, rng.randbytes(size)])
        result = attempt("cat", write("b.orc", data), "--threads", 1, preexec_fn=capped(300))
        if result.status != 0:
            refused += 1
            assert result.status == 2, (at, result.err)
            assert re.search(r"b\.orc, (row \d+, )?byte \d+", result.err), (at, result.err)
    assert refused > 0


def test_cut_file_is_refused_with_its_place():
    whole = small_file("decant", "snappy")
    for size in 0, 3, 20, len(whole) // 2, len(whole) - 30, len(whole) - 1:
        assert place_of_damage(write("b.orc", whole[:size])) <= size


def lists_file():
    lengths = np.random.default_rng(1).integers(9, size=100)
    table = pa.table({"l": [[1.5] * n for n in lengths], "s": ["x" * n for n in lengths]})
    pyarrow.orc.write_table(table, "a.orc")
    return PlainFile("a.orc")


@pytest.mark.parametrize("column", [1, 3])
@pytest.mark.parametrize("length", [b"\x00\x10\x00\x00", b"\x7f\xff\xff\xff"])
def test_false_length_is_refused_without_the_memory_that_it_asks_for(column, length):
    file = lists_file()
    start = file.stream(column, LENGTH).start
    # Ten runs that each repeat a four-byte number ten times.
    file.body[start : start + 50] = (b"\x1f" + length) * 10
    assert 3 < place_of_damage(file.save("b.orc")) <= len(file.body)


@pytest.mark.parametrize("rows", [99, 101, 2**40])
def test_false_row_count_is_refused(rows):
    file = lists_file()
    file.footer.change(STRIPES, 0, 5, rows)
    assert place_of_damage(file.save("b.orc")) == len(file.body)
    file.footer[ROWS] = rows
    assert place_of_damage(file.save("b.orc")) < len(file.body)


@pytest.mark.parametrize(
    "change",
    [(STRIPES, 0, 3, 2**62), (STRIPES, 0, 1, 2**64 - 1), (TYPES, 1, 2, b"\x00"), (TYPES, 2, 1, 99)],
)
def test_false_footer_is_refused(change):
    file = lists_file()
    file.footer.change(*change)
    assert place_of_damage(file.save("b.orc")) == len(file.body)
    assert place_of_damage(file.save("b.orc", footer_length=2**40)) > len(file.body)


def test_damaged_block_is_named_by_its_start():
    decant("convert", write_stream("a.arrows", pa.table({"x": np.arange(9000) / 7})), "a.orc")
    data = bytearray(Path("a.orc").read_bytes())
    middle = len(data) // 2
    data[middle] ^= 1
    assert place_of_damage(write("b.orc", data)) == data.rindex(b"\x28\xb5\x2f\xfd", 0, middle) - 3
