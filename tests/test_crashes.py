"""A crash or a hang in a library is an error that names the input, and leaves no output."""

import ctypes
import resource
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from folders import harmless_refusal, listed
from hdf4_files import write_data_sets
from program import PROGRAM, PYTHON_ENVIRONMENT, TIMEOUT_SECONDS, attempt, decant, write
from system_calls import supervised


def sound_file(name):
    return write_data_sets(name, heat=np.arange(6, dtype="int32"))


def crashing_file(name):
    """One bit tells libhdf4 that the length of a dimension is 257 numbers."""
    data = bytearray(Path(sound_file(name)).read_bytes())
    data[data.index(b"\0\1\0\6Values")] ^= 1
    return write(name, data)


@pytest.mark.parametrize(
    "command",
    [
        ["convert", "-o", "out.parquet"],
        ["convert", "-o", "out/"],
        ["convert", "-o", "out.delta"],
        ["count"],
        ["schema"],
        ["inspect"],
        ["validate"],
        ["advise"],
        ["diff", "good.hdf"],
    ],
)
def test_each_command_names_the_file(command):
    sound_file("good.hdf")
    message = harmless_refusal(*command, crashing_file("bad\x1b.hdf"), may_crash=True)
    assert "error: bad\\x1b.hdf: decant crashed" in message


def test_the_file_is_told_from_its_neighbours():
    Path("in").mkdir()
    for number in range(40):
        (crashing_file if number == 23 else sound_file)(f"in/{number}.hdf")
    message = harmless_refusal("convert", "in", "out/", "--threads", 4, may_crash=True)
    assert "error: in/23.hdf: decant crashed" in message


@pytest.mark.parametrize("fault", [signal.SIGABRT, signal.SIGBUS, signal.SIGFPE, signal.SIGILL])
def test_any_fault_of_a_worker(fault):
    write("a.csv", "id\n1\n")
    decant("convert", "a.csv", "a.parquet")
    decant("convert", "a.csv", "b.feather")

    def on_read(call):
        if call.file().name == "b.feather":
            assert call.thread != call.process.pid
            ctypes.CDLL(None).tgkill(call.process.pid, call.thread, fault)

    command = ["convert", "a.parquet", "b.feather", "-o", "out.csv", "--threads", 2]
    result = supervised(command, on_read, ["read", "create"], has_unnamed_files=False)
    assert result.status == 2
    assert "error: b.feather: decant crashed" in result.err
    assert listed() == ["a.csv", "a.parquet", "b.feather"]


def test_library_that_goes_round_in_a_loop():
    data = bytearray(Path(sound_file("a.hdf")).read_bytes())
    # The file's own group lists its members before its name. Now it has the last one twice.
    name = data.index(b"\0\5a.hdf")
    data[name - 3] = data[name - 1]
    command = [PROGRAM, "convert", write("a.hdf", data), "out/"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while process.poll() is None and time.monotonic() < deadline:
            if list(Path().glob(".decant-*")):
                process.send_signal(signal.SIGVTALRM)  # Its timer's ticks, but sooner.
            time.sleep(0.002)
        process.kill()
        assert "error: a.hdf: the HDF library got no further" in process.stderr.read()
    assert (process.returncode, listed()) == (2, ["a.hdf"])


def test_stack_overflow():
    def small_stack():
        resource.setrlimit(resource.RLIMIT_STACK, (48 << 10, 48 << 10))

    write("a.jsonl", '{"a":' * 60 + "1" + "}" * 60)
    result = attempt("convert", "a.jsonl", "a.parquet", preexec_fn=small_stack, may_crash=True)
    assert result.status == 2
    assert "error: a.jsonl: decant crashed" in result.err


def test_the_library_leaves_its_host_s_signals_alone():
    script = """
import re, decant
caught = lambda: int(re.search(r"SigCgt:\\s(\\w+)", open("/proc/self/status").read())[1], 16)
decant.convert("a.hdf", "out/")
print(caught() & 0x7fffffff)
"""
    sound_file("a.hdf")
    done = subprocess.run(
        [sys.executable, "-c", script], env=PYTHON_ENVIRONMENT, capture_output=True, check=True
    )
    assert int(done.stdout) & ~(1 << signal.SIGINT - 1) == 0
