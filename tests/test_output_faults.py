"""Each kind of output is whole or as it was after a fault at any call that changes the disk."""

import errno
import os
import shutil
import signal
from dataclasses import dataclass, field
from pathlib import Path
from random import Random

import pytest
from engines import FORMATS
from folders import snapshot, without_privilege
from har_files import document, entry, save
from program import attempt, decant, refusal, write
from system_calls import CHANGES, at_call, calls_of, supervised

# At how many moments each fault is tried. With 1000 and 1001, at all of them.
MOMENTS = int(os.environ.get("DECANT_SEEDS", "1"))
BY_DAY = ["--partition-by", "day"]
STOPS = [signal.SIGINT, signal.SIGTERM, signal.SIGHUP]
NEED_ROOM = ("create", "write", "mkdir", "link")


@dataclass
class Kind:
    """All output is in the folder `to`. The runs `before` make what is there at first."""

    command: list
    before: list = field(default_factory=list)
    # The table to look at, if bytes differ from run to run.
    table: str | None = None
    # Two files cannot get their names in one step. This one comes first, and harms nobody alone.
    first: str | None = None


def replacing(path, *options, old="old.csv", new="new.csv"):
    return Kind(
        ["convert", new, path, "--overwrite", *options], [["convert", old, path, *options]], path
    )


def each_format():
    for name, form in FORMATS.items():
        if not form["write"]:
            continue
        path = f"to/t.{form['extensions'][0]}"
        if form["types"] == "requests":
            yield name, replacing(path, old="old.har", new="new.har")
        elif form["types"] == "one string":
            yield name, replacing(path, "--select", "note")
        else:
            yield name, replacing(path)


def into_folder(*options, source="new.csv"):
    old = ["convert", "old.csv", "to/t", *BY_DAY]
    return Kind(["convert", source, "to/t", *BY_DAY, *options], [old], "to/t")


def compacting(path):
    old = ["convert", "old.csv", path, *BY_DAY, "--append"]
    return Kind(["convert", path, "--in-place"], [old, old], path)


KINDS = dict(each_format()) | {
    "new file": Kind(["convert", "new.csv", "to/t.csv.gz"]),
    "new file and schema": Kind(["convert", "new.csv", "to/t.pb"], first="to/t.pb.proto"),
    "other schema": replacing("to/t.pb", new="wide.csv"),
    "appended file": Kind(
        ["convert", "new.csv", "to/t.avro", "--append"],
        [["convert", "old.csv", "to/t.avro"]],
        "to/t.avro",
    ),
    "rejects": Kind(
        ["convert", "bad.csv", "to/t.csv", "--rejects", "to/bad.jsonl"], first="to/bad.jsonl"
    ),
    "new folder": Kind(["convert", "new.csv", "to/t", *BY_DAY]),
    "folder --append": into_folder("--append"),
    "folder --overwrite": into_folder("--overwrite"),
    "folder --overwrite=all": into_folder("--overwrite=all"),
    "folder --in-place": compacting("to/t"),
    "new delta": Kind(["convert", "new.csv", "to/t.delta", *BY_DAY], table="to/t.delta"),
    "delta --in-place": compacting("to/t.delta"),
    "pack": Kind(["pack", "files", "to/t.seq"], table="to/t.seq"),
    "unpack": Kind(["unpack", "files.seq", "to/t"], [["pack", "files", "files.seq"]]),
    "report": Kind(
        ["advise", "new.csv", "--formats", "csv:none", "--report", "to/t.html", "--json"]
    ),
    "sort spills": Kind(["convert", "long.csv", "to/t.csv", "--sort-by", "id", "--memory", "1"]),
}


def hidden():
    return [*Path("to").rglob(".decant-*"), *Path("spool").iterdir()]


class Trial:
    """Knows the output before and after a whole run, and how many calls that makes."""

    def __init__(self, name, has_unnamed_files, monkeypatch):
        self.kind = KINDS[name]
        self.name = name
        self.random = Random(name)
        self.how = {"has_unnamed_files": has_unnamed_files}
        for folder in "to", "spool", "files/inner":
            Path(folder).mkdir(parents=True)
        monkeypatch.setenv("TMPDIR", str(Path("spool").resolve()))
        self.write_inputs()
        for command in self.kind.before:
            decant(*command)
        shutil.copytree("to", "as it was")
        self.old = snapshot("to")
        self.old_rows = self.seen() if "delta" in name else None
        self.calls = calls_of(self.kind.command, **self.how)
        self.new = self.seen()
        assert not self.is_old()
        assert hidden() == []

    def write_inputs(self):
        write("old.csv", "day,id,note\n1,10,a\n2,20,b\n3,30,c\n")
        write("new.csv", "day,id,note\n2,21,d\n4,41,e\n")
        write("wide.csv", "note,fare\nf,1.5\n")
        write("bad.csv", "day,id\n2,21\n4,41,e\n")
        write("long.csv", "id\n" + "".join(f"{i * 5 % 12}\n" for i in range(12)))
        write("files/a", "one")
        write("files/inner/b", "two")
        save("old.har", document([entry("https://example.com/old")]))
        save("new.har", document([entry("https://example.com/new")]))

    def seen(self):
        if self.name == "report":
            return [text.endswith(b"</html>\n") for text in snapshot("to").values()]
        if self.kind.table:
            result = attempt("cat", self.kind.table, "--to", "jsonl")
            return result.status, sorted(result.out.splitlines())
        return self.visible()

    def visible(self):
        return {path: text for path, text in snapshot("to").items() if ".decant-" not in path}

    def restore(self):
        shutil.rmtree("to")
        shutil.copytree("as it was", "to")

    def runs(self, act, names=CHANGES):
        """The results of runs that each meet the fault at another call."""
        count = sum(call in names for call in self.calls)
        moments = MOMENTS if self.name in FORMATS else 2 * MOMENTS
        for index in self.random.sample(range(count), min(count, moments)):
            self.restore()
            fault = at_call(index, act)
            result = supervised(self.kind.command, fault, names, **self.how)
            if fault.count > index:
                yield result

    def is_old(self):
        return self.visible() == self.old

    def reads_as_old(self):
        if self.kind.first in self.visible():
            return self.visible() == {self.kind.first: self.new[self.kind.first]}
        # Files that a Delta table's log does not name are no part of it.
        return self.is_old() or ("delta" in self.name and self.seen() == self.old_rows)

    def is_new(self):
        return self.seen() == self.new


def check_full_disk(trial):
    for result in trial.runs(lambda _: errno.ENOSPC, NEED_ROOM):
        if result.status == 0:
            assert trial.is_new()
        else:
            assert (result.status, "No space left on device" in result.err) == (2, True), result
            assert trial.reads_as_old() if trial.name == "rejects" else trial.is_old(), result.err
        assert hidden() == []


def check_interruption(trial):
    stop = trial.random.choice(STOPS)
    for result in trial.runs(lambda call: call.process.send_signal(stop)):
        assert result.status in (-stop, 0), result
        assert trial.is_old() or trial.is_new()
        assert hidden() == []


def check_kill(trial):
    for result in trial.runs(lambda call: call.process.kill()):
        assert result.status == -signal.SIGKILL
        if trial.name == "other schema" and not Path("to/t.pb.proto").exists():
            assert "--schema" in refusal("cat", "to/t.pb")
            assert Path("to/.decant-old-t.pb.proto").read_bytes() == trial.old["to/t.pb.proto"]
        else:
            assert trial.reads_as_old() or trial.is_new()
        if hidden():
            again = [*trial.kind.command, *([] if trial.old else ["--overwrite"])]
            assert supervised(again, lambda _: None, **trial.how).status == 0
            assert hidden() == []


def check_read_only_target(trial):
    trial.restore()
    for path in [*Path("to").rglob("*"), Path("to")]:
        path.chmod(0o555)
    result = attempt(*trial.kind.command, preexec_fn=without_privilege)
    for path in [Path("to"), *Path("to").rglob("*")]:
        path.chmod(0o755)
    assert result.status == 2
    assert "error: to/" in result.err
    assert "Permission denied" in result.err
    assert snapshot("to") == trial.old


@pytest.mark.parametrize("name", KINDS)
def test_each_fault(name, monkeypatch):
    # Every other kind is written as to NFS, and the others in a run with one more moment.
    has_unnamed_files = (list(KINDS).index(name) + MOMENTS) % 2 == 0
    trial = Trial(name, has_unnamed_files, monkeypatch)
    check_full_disk(trial)
    check_interruption(trial)
    check_kill(trial)
    check_read_only_target(trial)
