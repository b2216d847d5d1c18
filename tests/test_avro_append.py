"""--append and --avro-schema."""

import json
import resource
import signal
import subprocess
import time
from pathlib import Path

import pyarrow as pa
import pytest
from avro_files import block, header, long, record, stored, write_avro
from program import PROGRAM, bytes_written, decant, read, refusal, write, write_stream

SUIT = {"type": "enum", "name": "Suit", "symbols": ["HEART", "SPADE"]}
CARD = record("games.Card", zip="string", rank="int", suit=SUIT) | {"doc": "One card"}
CARD["fields"].append({"name": "deck", "type": "string", "default": "red"})
FIRST = {"zip": "1", "rank": 1, "suit": "HEART", "deck": "blue"}


def cards(*lines):
    return write("more.csv", "suit,rank,zip\n" + "".join(line + "\n" for line in lines))


def test_users_schema_is_written_and_types_the_text():
    write("card.avsc", "// The deck is red unless said.\n" + json.dumps(CARD, indent=2))
    decant("convert", cards("SPADE,7,1.50"), "a.avro", "--avro-schema", "card.avsc")
    schema, _, rows = stored("a.avro")
    assert schema == CARD
    assert rows == [{"zip": "1.50", "rank": 7, "suit": "SPADE", "deck": "red"}]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"rank": [2**40]}, "column 'rank'"),
        ({"rank": [1.5]}, "column 'rank'"),
        ({"suit": ["CLUB"]}, "CLUB"),
        ({"zip": pa.array([None], pa.string())}, "column 'zip'"),
        ({"joker": [True]}, "joker"),
    ],
)
def test_what_the_users_schema_cannot_hold_is_refused(change, cause):
    source = write_stream(
        "a.arrows", pa.table({"zip": ["1"], "rank": [1], "suit": ["HEART"]} | change)
    )
    write("card.avsc", json.dumps(CARD))
    assert cause in refusal("convert", source, "a.avro", "--avro-schema", "card.avsc")


def test_nanoseconds_go_into_microseconds_only_if_they_fit():
    write("t.avsc", json.dumps(record(t={"type": "long", "logicalType": "timestamp-micros"})))
    for name, nanos in [("fits", 5000), ("finer", 5001)]:
        write_stream(name, pa.table({"t": pa.array([nanos], pa.timestamp("ns", "UTC"))}))
    decant("convert", "fits", "a.avro", "--avro-schema", "t.avsc")
    assert stored("a.avro")[2] == [{"t": 5}]
    assert "column 't'" in refusal("convert", "finer", "b.avro", "--avro-schema", "t.avsc")


@pytest.mark.parametrize("codec", ["null", "snappy", "bzip2"])
def test_append_keeps_the_bytes_and_the_codec(codec):
    before = Path(write_avro("a.avro", CARD, [FIRST], codec=codec)).read_bytes()
    decant("convert", cards("SPADE,7,007"), "a.avro", "--append")
    assert Path("a.avro").read_bytes().startswith(before)
    added = {"zip": "007", "rank": 7, "suit": "SPADE", "deck": "red"}
    assert stored("a.avro")[1:] == (codec, [FIRST, added])


def test_append_makes_a_missing_file_and_can_read_its_own():
    for _ in range(2):
        decant("convert", cards("SPADE,7,x"), "a.avro", "--append")
    decant("convert", "a.avro", "a.avro", "--append")
    assert stored("a.avro")[2] == [{"suit": "SPADE", "rank": 7, "zip": "x"}] * 4


def test_append_respects_the_types_that_were_carried():
    table = pa.table({"unit price": pa.array([1], pa.uint8())})
    decant("convert", write_stream("a.arrows", table), "a.avro")
    assert "uint8" in refusal("convert", write("a.csv", "unit price\n300\n"), "a.avro", "--append")
    decant("convert", write("a.csv", "unit price\n200\n"), "a.avro", "--append")
    assert read("a.avro")["unit price"].to_pylist() == [1, 200]


def test_failed_append_leaves_the_file_as_it_was():
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, 10_000))

    before = Path(write_avro("a.avro", CARD, [FIRST])).read_bytes()
    many = [f"SPADE,{i},{i}" for i in range(300_000)]
    assert "too large" in refusal("convert", cards(*many), "a.avro", "--append", preexec_fn=limit)
    assert "CLUB" in refusal("convert", cards(*many, "CLUB,1,1"), "a.avro", "--append")
    assert "compressed" in refusal("convert", cards(), "a.avro", "--append", "--compression", "xz")
    assert Path("a.avro").read_bytes() == before


def test_killed_append_leaves_the_file_as_it_was():
    before = Path(write_avro("a.avro", CARD, [FIRST])).read_bytes()
    # With --schema the input is not spooled, so all that is written is output.
    write("card.avsc", json.dumps(CARD))
    arguments = ["convert", "-", "a.avro", "--append", "--from", "csv", "--schema", "card.avsc"]
    with subprocess.Popen([PROGRAM, *arguments], stdin=subprocess.PIPE, bufsize=0) as process:
        process.stdin.write(b"suit,rank,zip\n")
        deadline = time.monotonic() + 30
        while bytes_written(process) <= len(before):
            assert time.monotonic() < deadline
            process.stdin.write(b"SPADE,7,one more row of the endless input\n" * 30_000)
        process.send_signal(signal.SIGKILL)
    assert Path("a.avro").read_bytes() == before
    assert sorted(path.name for path in Path().iterdir()) == ["a.avro", "card.avsc"]


def test_appends_at_the_same_time_lose_nothing():
    write_avro("a.avro", CARD, [FIRST])
    source = cards(*["SPADE,7,x"] * 1000)
    command = [PROGRAM, "convert", source, "a.avro", "--append", "--quiet"]
    processes = [subprocess.Popen(command) for _ in range(6)]
    assert [process.wait(60) for process in processes] == [0] * 6
    assert len(stored("a.avro")[2]) == 6001


def test_append_is_refused_where_it_cannot_be_whole():
    whole = Path(write_avro("a.avro", CARD, [FIRST])).read_bytes()
    write("cut.avro", whole[:-5])
    write("text.avro", "zip\n1\n")
    source = cards("SPADE,7,x")
    assert "cut.avro, byte" in refusal("convert", source, "cut.avro", "--append")
    assert "not an Avro" in refusal("convert", source, "text.avro", "--append")
    assert "needs a file" in refusal("convert", source, "-", "--to", "avro", "--append")
    assert "does not apply to parquet" in refusal("convert", source, "a.parquet", "--append")


def test_append_refuses_a_time_of_day_in_the_files_dates():
    for name, ticks in [("days", [0]), ("times", [86_400_000, 1000])]:
        write_stream(name, pa.table({"d": pa.array(ticks, pa.date64())}))
    decant("convert", "days", "a.avro")
    assert "column 'd'" in refusal("convert", "times", "a.avro", "--append")


def test_names_that_avro_forbids_are_not_passed_on():
    illegal = record("", **{"my col": "int"})
    write("a.avro", header(illegal) + block(1, long(7)))
    decant("convert", "a.avro", "b.avro")
    assert stored("b.avro")[2] == [{"my_col": 7}]
    assert read("b.avro").to_pylist() == [{"my col": 7}]
    decant("convert", "b.avro", "a.avro", "--append")
    assert read("a.avro").num_rows == 2
    write("s.avsc", json.dumps(illegal | {"name": "R"}))
    assert "'my col'" in refusal("convert", "a.avro", "c.avro", "--avro-schema", "s.avsc")
