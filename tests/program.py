"""Runs the program under test."""

import json
import os
import pty
import re
import resource
import subprocess
import time
import tty
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.ipc

ROOT = Path(__file__).resolve().parent.parent
PROGRAM = Path(os.environ.get("DECANT_PROGRAM", ROOT / "build" / "release" / "decant")).resolve()
# For a Python of its own that imports the package as it was built.
PYTHON_ENVIRONMENT = os.environ | {"PYTHONPATH": str(ROOT / "build" / "release" / "python")}
TIMEOUT_SECONDS = 120


@dataclass
class Result:
    status: int
    out: bytes
    err: str


def attempt(*arguments, stdin=b"", may_crash=False, **options):
    done = subprocess.run(
        [PROGRAM, *map(str, arguments)],
        input=stdin,
        capture_output=True,
        timeout=TIMEOUT_SECONDS,
        check=False,
        **options,
    )
    # The program reports a crash as it does a refusal, and no test may take it for one.
    assert may_crash or b"decant crashed" not in done.stderr, done.stderr
    return Result(done.returncode, done.stdout, done.stderr.decode())


def decant(*arguments, **options):
    """Runs a command that must succeed."""
    result = attempt(*arguments, **options)
    assert result.status == 0, result.err
    return result


def refusal(*arguments, **options):
    """The message of a command that must fail, and leave the working folder as it was."""
    before = sorted(Path().iterdir())
    result = attempt(*arguments, **options)
    assert result.status == 2, result.err
    assert "decant: error: " in result.err
    assert sorted(Path().iterdir()) == before
    return result.err


def capped(megabytes=1024):
    """For `preexec_fn`: the most memory that the program may take."""
    if PROGRAM.parent.name in ("fuzz", "threads"):
        return None  # A sanitizer reserves terabytes before the program starts.
    return lambda: resource.setrlimit(resource.RLIMIT_DATA, (megabytes << 20, megabytes << 20))


def on_terminal(*arguments, stream="stdout", wait=0):
    """The exit status and what was shown. The other stream is a pipe, read after `wait` seconds."""
    ours, theirs = pty.openpty()
    tty.setraw(theirs)
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, stream: theirs}
    with subprocess.Popen([PROGRAM, *arguments], **streams) as process:
        os.close(theirs)
        if wait:
            process.stdout.read(1)
            time.sleep(wait)
        process.communicate(timeout=TIMEOUT_SECONDS)
    shown = b""
    with suppress(OSError):  # A terminal ends with an error rather than an empty read.
        while piece := os.read(ours, 4096):
            shown += piece
    os.close(ours)
    return process.returncode, shown.decode()


def read(*arguments, **options):
    """The table that decant reads from these inputs."""
    result = decant("cat", *arguments, "--to", "arrow-stream", "--compression", "none", **options)
    return pa.ipc.open_stream(result.out).read_all()


def explained(*arguments):
    """For each unit that --explain names, how many were read and how many skipped."""
    counts = re.findall(
        r"decant: (.+): read (\d+), skipped (\d+)", decant(*arguments, "--explain").err
    )
    return {unit: (int(taken), int(skipped)) for unit, taken, skipped in counts}


def json_lines(text):
    return [json.loads(line) for line in text.splitlines()]


def write(name, content):
    """Writes text or bytes, with line ends as they are, and returns the name."""
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return name


def write_stream(name, table):
    """An Arrow stream keeps every type, and each batch's own dictionaries."""
    with pa.ipc.new_stream(name, table.schema) as writer:
        writer.write_table(table)
    return name


def bytes_written(process):
    counters = Path(f"/proc/{process.pid}/io").read_text().splitlines()
    return int(dict(line.split(": ") for line in counters)["wchar"])


def connect_duckdb():
    offline = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
    return duckdb.connect(config={**offline, "threads": 1})
