"""Runs the cases in transcripts/*.txt. Each has a folder of its own, and reads like this:

    == What the case shows
    -- a.csv
    the lines of a file to create
    $ a shell command
    a line of standard output, where ... stands for any text
    ! a line of standard error
    [2]

The last line is the exit status, if it is not 0. Blank lines at the end of a case are ignored.
"""

import os
import re
import subprocess
from pathlib import Path

import pytest
from program import PROGRAM, TIMEOUT_SECONDS, write

FOLDER = Path(__file__).parent / "transcripts"


def cases():
    for path in sorted(FOLDER.glob("*.txt")):
        for case in re.split(r"^== ", path.read_text(encoding="utf-8"), flags=re.MULTILINE)[1:]:
            title, _, body = case.partition("\n")
            yield pytest.param(body.rstrip("\n") + "\n", id=f"{path.stem}: {title}")


def transcribe(command):
    done = subprocess.run(
        ["bash", "-o", "pipefail", "-c", f'decant() {{ "$DECANT_PROGRAM" "$@"; }}; {command}'],
        env=os.environ | {"DECANT_PROGRAM": str(PROGRAM)},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        timeout=TIMEOUT_SECONDS,
        check=False,
    )
    errors = "".join(f"! {line}\n" for line in done.stderr.decode().splitlines())
    return done.stdout.decode() + errors + (f"[{done.returncode}]\n" if done.returncode else "")


@pytest.mark.parametrize("body", list(cases()))
def test_transcript(body):
    steps = re.findall(r"^(--|\$) (.*)\n((?:(?!-- |\$ ).*\n)*)", body, flags=re.MULTILINE)
    assert any(mark == "$" for mark, _, _ in steps)
    for mark, head, text in steps:
        if mark == "--":
            write(head, text)
            continue
        got = transcribe(head)
        if not re.fullmatch(".*".join(map(re.escape, text.split("..."))), got):
            assert got == text, head
