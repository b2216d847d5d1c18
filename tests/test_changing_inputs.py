"""An input that changes while it is read is refused by name, and leaves no output."""

import os
import shutil
from pathlib import Path
from random import Random

import numpy as np
import pytest
from engines import FORMATS
from har_files import document, entry, save
from hdf4_files import write_data_sets
from program import decant, write
from system_calls import at_call, supervised


def cut(path):
    os.truncate(path, path.stat().st_size // 2)


def grow(path):
    with path.open("ab") as file:
        file.write(path.read_bytes())


def rewrite(path):
    with path.open("r+b") as file:
        file.write(b"\t")


def replace(path):
    Path(shutil.copy(path, "copy")).replace(path)


CHANGES = {cut: "shrank", grow: "grew", rewrite: "changed", replace: "was replaced"}


def input_in(form):
    name = f"a.{form['extensions'][0]}"
    if form["name"] == "hdf4":
        return write_data_sets(name, heat=np.arange(9, dtype="int32"))
    if form["name"] == "har":
        return save(name, document([entry()]))
    if form["name"] == "fixed-width":
        return write(name, "id  word\n1   one\n22  two\n")
    decant("convert", write("words.csv", "word\none\ntwo\n"), name)
    return name


def reads_of(arguments, path):
    reads = []
    result = supervised(arguments, lambda call: reads.append(call.file()), ["read"])
    assert result.status == 0, result.err
    return reads.count(path.resolve())


def changed_at_read(arguments, path, index, change):
    """Runs the command, and changes the file just before one of its reads."""
    reads = []
    os.utime(path, (0, 0))  # A file's clock may tick too slowly to tell the change from the making.

    def on_read(call):
        reads.append(call.file())
        if reads[-1] == path.resolve() and reads.count(reads[-1]) == index + 1:
            change(path)

    return supervised(arguments, on_read, ["read"])


def assert_refused(result, path, how):
    assert result.status == 2
    assert f"error: {path}" in result.err
    assert f"the file {how} while decant read it" in result.err
    assert not list(Path().glob("out.*"))


@pytest.mark.parametrize("name", FORMATS)
def test_each_format(name):
    source = input_in(FORMATS[name])
    path = next(Path(source).glob("*.parquet")) if name == "delta" else Path(source)
    whole = path.read_bytes()
    command = ["convert", source, "out.parquet"]
    count = reads_of(command, path)
    Path("out.parquet").unlink()
    for change, how in Random(name).sample(list(CHANGES.items()), 2):
        path.write_bytes(whole)
        index = Random(name + how).randrange(count)
        assert_refused(changed_at_read(command, path, index, change), path, how)


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("name", ["a.csv", "a.jsonl"])
def test_text_in_its_second_pass(name, change):
    # The word in the middle spoils the guess, so the file is read again.
    numbers = "".join(f"{i * 7919**4 % 10**18}\n" for i in range(100_000))
    decant("convert", write("ids.csv", f"id\n{numbers}word\n{numbers}"), name)
    path, covering = Path(name), []
    middle = path.stat().st_size // 2
    os.utime(path, (0, 0))

    def at_second_visit(call):
        _, _, size, offset, *_ = call.arguments
        if call.file() == path.resolve() and offset <= middle < offset + size:
            covering.append(offset)
            if len(covering) == 2:
                change(path)

    result = supervised(["convert", name, "out.parquet"], at_second_visit, ["read"])
    assert len(covering) >= 2
    assert_refused(result, path, CHANGES[change])


def test_file_that_a_library_reads_by_itself():
    path = Path(input_in(FORMATS["hdf4"]))
    os.utime(path, (0, 0))
    command = ["convert", path, "out.parquet"]
    count, reads = reads_of(command, path), []
    Path("out.parquet").unlink()

    def after_our_last_read(call):
        if call.name == "read":
            reads.append(call.file())
        elif reads.count(path.resolve()) == count:
            path.touch()

    result = supervised(command, after_our_last_read, ["read", "library read"])
    assert_refused(result, path, "changed")


@pytest.mark.parametrize("change", CHANGES)
def test_file_to_pack(change):
    Path("files").mkdir()
    path = Path(write("files/a", "contents"))
    result = changed_at_read(["pack", "files", "out.seq"], path, 0, change)
    assert_refused(result, path, CHANGES[change])


def test_file_to_append_to_keeps_what_another_program_added():
    path = Path(input_in(FORMATS["avro"]))
    whole = path.read_bytes()
    command = ["convert", "words.csv", path, "--append"]
    assert_refused(supervised(command, at_call(0, lambda _: grow(path)), ["sync"]), path, "grew")
    assert path.read_bytes() == whole * 2


def test_file_that_is_cut_before_its_turn():
    Path("logs").mkdir()
    first, second = (Path(write(f"logs/{day}.csv", "id\n1\n2\n")) for day in (1, 2))
    command = ["convert", "logs", "out.parquet", "--threads", 1]
    result = changed_at_read(command, first, 0, lambda _: os.truncate(second, 5))
    assert_refused(result, second, "shrank")


@pytest.mark.parametrize("change", [Path.unlink, lambda path: path.rename("b.csv")])
def test_file_that_only_loses_its_name_is_read(change):
    path = Path(write("a.csv", "id\n1\n2\n"))
    result = changed_at_read(["cat", path, "--to", "csv"], path, 0, change)
    assert (result.status, result.out, path.exists()) == (0, b"id\n1\n2\n", False)
