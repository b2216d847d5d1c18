"""A cut or a false length in an RCFile is refused with its byte offset, and costs no memory."""

import struct
from random import Random

import pytest
from program import attempt, capped, refusal, write
from rcfile_files import SYNC, group, header, rcfile, sized, vint

CELLS = [[b"10", b"20", b"30"], [b"a", b"bc", b"bc"]]
OPTIONS = ["--schema", "id int, name string", "--serde", "text", "--threads", "1"]
HUGE = 2**31 - 1


def refused(content, *options):
    return refusal("convert", write("a.rc", content), "a.jsonl", *options, preexec_fn=capped())


def with_int(content, place, number):
    return content[: 4 * place] + struct.pack(">i", number) + content[4 * place + 4 :]


@pytest.mark.parametrize("deflate", [False, True])
def test_cut(deflate):
    content = rcfile(CELLS, CELLS, deflate=deflate)
    first_end = len(rcfile(CELLS, deflate=deflate))
    whole = {len(header(2, deflate=deflate)), first_end, first_end + len(SYNC)}
    for size in {*range(1, len(content), 5), len(content) - 1} - whole:
        assert "a.rc, byte " in refused(content[:size], *OPTIONS), size


@pytest.mark.parametrize("deflate", [False, True])
@pytest.mark.parametrize(
    "damage",
    [
        *({"rows": rows} for rows in (-1, 0, 2, 4, HUGE, 2**40)),
        *({"size": size} for size in (-1, 0, 4, 6, HUGE)),
        {"sizes": b""},
        {"sizes": vint(~2)},
        {"sizes": vint(1) + vint(2) + vint(~HUGE)},
        {"sizes": vint(1) + vint(2) + vint(HUGE)},
        {"sizes": vint(1) + vint(2) + vint(2**32 + 2)},
        {"sizes": vint(1) + vint(2) + vint(1)},
        {"sizes": vint(1) + vint(2) + b"\x88"},
    ],
    ids=str,
)
def test_false_number_in_a_key(damage, deflate):
    start = rcfile(CELLS, deflate=deflate) + SYNC
    bad = group(CELLS, deflate=deflate, **damage)
    message = refused(start + bad, *OPTIONS)
    assert (
        len(start) <= int(message.split("byte ")[1].split(":")[0].split(",")[0]) <= len(start + bad)
    )


@pytest.mark.parametrize("deflate", [False, True])
@pytest.mark.parametrize("place", range(3))
@pytest.mark.parametrize("number", [-2, 0, 5, HUGE])
def test_false_length_of_a_row_group(deflate, place, number):
    start, good = header(2, deflate=deflate), group(CELLS, deflate=deflate)
    assert f"byte {len(start)}" in refused(start + with_int(good, place, number), *OPTIONS)


def test_count_checks_the_rows_that_a_key_claims():
    source = write("a.rc", header(2) + group(CELLS, rows=HUGE))
    assert f"byte {len(header(2))}" in refusal("count", source)


@pytest.mark.parametrize("count", ["1", "3", "-1", "two", str(HUGE)])
def test_false_count_of_columns(count):
    assert "byte " in refused(header(count) + group(CELLS))


def test_wrong_sync_marker():
    start = rcfile(CELLS)
    assert f"byte {len(start)}" in refused(start + SYNC[:-1] + b"x" + group(CELLS), *OPTIONS)


@pytest.mark.parametrize(
    ("kind", "good", "bad"),
    [
        ("boolean", b"\1", b"\2"),
        ("smallint", b"\0\1", b"\1"),
        ("int", vint(300), vint(2**31)),
        ("bigint", vint(300), vint(300)[:-1]),
        ("double", bytes(8), bytes(4)),
        ("timestamp", bytes(4), b"\x80\0\0\0"),
        ("timestamp", bytes(4), b"\x80\0\0\0" + vint(10**9)),
        ("decimal(9,2)", b"\2\1\1", b"\2" + vint(HUGE) + b"\1"),
        ("array<int>", b"\0", vint(HUGE) + b"\xff"),
        ("array<int>", b"\1\1\5", b"\1\1\5\5"),
        ("array<boolean>", b"\2\3\0\1", b"\2\3\0\7"),
        ("array<string>", b"\1\1" + sized(b"a"), b"\1\1" + vint(2**63 - 1)),
        ("array<string>", b"\1\0", b"\1\1" + vint(-1)),
        ("array<array<int>>", b"\1\1\0\0\0\1\0", b"\1\1\xff\xff\xff\xff\0"),
        ("map<int,int>", b"\1\3\1\2", b"\1\2\2"),
        ("uniontype<int,string>", b"\1" + sized(b""), b"\2\0"),
    ],
)
def test_cell_that_is_no_value_is_refused_with_its_row(kind, good, bad):
    content = rcfile([[good, b""]], [[good, bad]])
    message = refused(content, "--schema", f"v {kind}", "--serde", "binary")
    assert "row 4" in message
    assert "column 'v'" in message


def test_changed_bytes_never_crash():
    inner = b"\3" + sized(b"abc") + b"\2\2\1\1"
    cell = b"\2\3" + (struct.pack(">i", len(inner)) + inner) * 2
    content, rng = rcfile([[cell, b"", cell], [vint(70_000)] * 3]), Random(0)
    options = ["--schema", "a array<struct<s:string,d:decimal(9,2)>>, n int"]
    assert attempt("cat", write("a.rc", content), *options).status == 0
    for _ in range(60):
        changed = bytearray(content)
        changed[rng.randrange(len(header(2)), len(content))] = rng.choice([0, 0x7F, 0x80, 0xFF])
        assert attempt("cat", write("a.rc", bytes(changed)), *options).status in (0, 2)
