"""Replays what the fuzzer found. Beside each input, NAME.says has a part of its error.

An empty NAME.says means that every command succeeds.
"""

import os
from pathlib import Path

import pytest
from program import attempt, capped
from target import FINDINGS, HEAD, INPUT
from targets import TARGETS


def first_error(target, content):
    Path(target.file).write_bytes((HEAD.read_bytes() if HEAD.exists() else b"") + content)
    for command in target.commands:
        words = [os.fsdecode(content.split(b"\0")[0]) if w == INPUT else w for w in command]
        result = attempt(*words, preexec_fn=capped())
        assert result.status in (0, 1, 2), result.err
        if result.status == 2:
            return result.err
    return ""


@pytest.mark.parametrize(
    ("target", "finding"),
    [
        pytest.param(TARGETS[folder.name], finding, id=f"{folder.name}/{finding.name}")
        for folder in sorted(FINDINGS.iterdir())
        for finding in TARGETS[folder.name].findings()
    ],
)
def test_finding_is_mended(target, finding):
    target.set_up()
    error = first_error(target, finding.read_bytes())
    expected = finding.with_suffix(".says").read_text().strip()
    assert expected in error
    assert bool(error) == bool(expected), error
