"""No control character gets from the data to a terminal, and a pipe gets them all."""

import fcntl
import json
import os
import pty
import re
import subprocess
import termios
import tty
from contextlib import suppress
from pathlib import Path

import h5py
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from engines import FORMATS
from har_files import document, entry, save
from program import PROGRAM, decant, write

WILD = "w\x1b[31m\x9b\x07\r\x7f\u202e\u2066w"
RAW = os.fsdecode(b"r\x1b[31m\x9b\x07r")
CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
OUR_OWN = re.compile(r"\r\x1b\[K|\x1b\[[12]?m")


def shown(*arguments):
    """What a terminal gets by both streams and by /dev/tty, once it is known to be harmless."""
    ours, theirs = pty.openpty()
    tty.setraw(theirs)
    with subprocess.Popen(
        [PROGRAM, *arguments],
        stdout=theirs,
        stderr=theirs,
        start_new_session=True,
        preexec_fn=lambda: fcntl.ioctl(1, termios.TIOCSCTTY, 0),  # noqa: PLW1509
    ):
        os.close(theirs)
        output = b""
        with suppress(OSError):  # A terminal ends with an error rather than an empty read.
            while piece := os.read(ours, 4096):
                output += piece
    os.close(ours)
    text = OUR_OWN.sub("", output.decode())
    assert not CONTROL.search(text), text
    return text


@pytest.fixture(autouse=True)
def _wild_files():
    columns = {WILD: [WILD], "inner": [{WILD: WILD}], "bytes": [b"\x9b\x1b"]}
    table = pa.table(columns).replace_schema_metadata({WILD: WILD})
    for name in "a.parquet", f"{WILD}.parquet":
        pq.write_table(table, name)
    Path(f"{RAW}.parquet").symlink_to("a.parquet")
    pq.write_table(pa.table({WILD: [1], "other" + WILD: [WILD]}), "b.parquet")
    pq.write_table(pa.table({WILD: [WILD + "2"]}), "c.parquet")
    write("bad.csv", f'"{WILD}",b\n1,2\n"{WILD}",2,3\n')
    write("raw.csv", b"a,b\n\x9b\x1b[31m,2\n")
    with h5py.File("a.h5", "w") as file:
        for name in WILD, WILD + "2":
            file.create_dataset(name, data=[1]).attrs[WILD] = WILD
    field = {"name": "a", "type": "string", "doc": WILD, "default": WILD}
    write("a.avsc", json.dumps({"type": "record", "name": "r", "doc": WILD, "fields": [field]}))
    write("a.proto", f'syntax = "proto3"; import "{WILD}"; message A {{ {WILD} a = 1; }}')
    write("a.thrift", f"struct A {{ 1: {WILD} a }}")
    write("a.hql", f"CREATE TABLE a (`{WILD}` string COMMENT '{WILD}')")
    Path("files").mkdir()
    write(f"files/{WILD}", WILD)
    Path(f"files/{RAW}").symlink_to("nowhere")


REPORTS = [
    ["schema", "a.parquet"],
    ["schema", "a.h5"],
    ["schema", "a.proto"],
    ["schema", "a.thrift"],
    ["schema", "a.hql"],
    ["inspect", f"{RAW}.parquet", "--scan"],
    ["inspect", "a.h5"],
    ["validate", f"{WILD}.parquet", f"{RAW}.parquet", "bad.csv", "raw.csv", "a.h5"],
    ["diff", f"{RAW}.parquet", "b.parquet"],
    ["diff", "a.parquet", "c.parquet"],
    ["compat", f"{WILD}.parquet", "b.parquet"],
    ["advise", f"{RAW}.parquet", "--formats", "parquet:zstd", "--select", WILD],
    ["count", "raw.csv"],
    ["count", f"no {RAW}"],
    ["count", "a.parquet", "--where", f"'{WILD}' ="],
    ["count", "a.parquet", f"--{RAW}"],
    ["convert", "a.parquet", f"{RAW}.avro"],
    ["convert", "b.parquet", f"{WILD}/", "--partition-by", WILD, "--to", "csv"],
    ["convert", "bad.csv", "out.csv", "--rejects", f"{RAW}.jsonl"],
    ["pack", "files", f"{RAW}.seq"],
]


@pytest.mark.parametrize("form", [[], ["--json"]])
@pytest.mark.parametrize("command", REPORTS, ids=lambda command: command[0])
def test_reports_notices_and_errors(command, form):
    assert shown(*command, *form)


@pytest.mark.parametrize("source", [f"{WILD}.parquet", "a.avsc"], ids=["data", "schema"])
def test_schemas_for_other_tools(source):
    languages = re.search(r"takes (.*), not", shown("schema", source, "--as", "?"))[1]
    for language in re.split(", | or ", languages):
        assert "error" not in shown("schema", source, "--as", language)


@pytest.mark.parametrize("name", ["table", *(n for n in FORMATS if FORMATS[n]["write"])])
def test_rows_in_each_format(name):
    source = "a.parquet"
    if name == "har":
        source = save("a.har", document([entry(response={"statusText": WILD})]))
    if name in ("lines", "xml", "hive"):  # They refuse some of the characters.
        source = write("a.jsonl", json.dumps({"a": "[31m\x9b\x7f\u202e"}))
    text = shown("cat", source, "--to", name, "--keep-secrets")
    assert "[31m" in text or re.search("output is binary|no place for one|is a folder", text)


@pytest.mark.parametrize("path", ["-", "/dev/stdout", "/dev/stderr", "/dev/tty"])
def test_each_way_to_the_terminal(path):
    assert "w\\u001b[31m\\u009b" in shown("convert", "c.parquet", path, "--to", "csv")
    assert "output is binary" in shown("convert", "c.parquet", path, "--to", "parquet")
    assert "\\u009b" in shown("convert", "bad.csv", "out.csv", "--rejects", path)
    assert "</html>" in shown("advise", "c.parquet", "--formats", "csv:none", "--report", path)


@pytest.mark.parametrize("command", [["cat", "--to", "jsonl"], ["schema", "--json"]])
def test_json_keeps_its_meaning(command):
    piped = decant(*command, "a.parquet").out
    assert json.loads(shown(*command, "a.parquet")) == json.loads(piped)


def test_a_pipe_gets_every_character():
    assert decant("cat", "c.parquet", "--to", "csv").out.decode() == f'"{WILD}"\n"{WILD}2"\n'
    assert WILD in decant("schema", "c.parquet", "--as", "sql").out.decode()
