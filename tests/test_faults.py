"""Output is whole or absent, whatever goes wrong."""

import os
import resource
import signal
import stat
import subprocess
import time
from pathlib import Path
from random import Random

import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet as pq
import pytest
from program import PROGRAM, attempt, bytes_written, decant, read, refusal, write, write_stream
from system_calls import supervised

OLD = b"what was there before"
each_target = pytest.mark.parametrize("target", ["out.parquet", "out.feather", "out.jsonl.gz"])
each_typed = pytest.mark.parametrize("name", ["a.parquet", "a.feather", "a.arrows"])


def rows(count):
    return "id,word\n" + "".join(f"{i * 7919},w{i}\n" for i in range(count))


def folder():
    return {path.name: path.read_bytes() for path in Path().iterdir()}


@each_target
def test_late_bad_row_leaves_the_target_as_it_was(target):
    write("a.csv", rows(300_000) + "1,2,3\n")
    write(target, OLD)
    assert "line 300002" in refusal("convert", "a.csv", target, "--overwrite").replace(",", "")
    assert Path(target).read_bytes() == OLD


@each_target
def test_full_disk_leaves_the_target_as_it_was(target):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, 10_000))

    write("a.csv", rows(50_000))
    write(target, OLD)
    message = refusal("convert", "a.csv", target, "--overwrite", preexec_fn=limit)
    assert f"{target}: cannot write: File too large" in message
    assert Path(target).read_bytes() == OLD


@pytest.mark.parametrize("command", [["cat"], ["count"], ["convert", "-o", "-", "--to", "parquet"]])
def test_full_standard_output_is_an_error(command):
    arguments = [PROGRAM, *command, write("a.csv", rows(3))]
    with Path("/dev/full").open("wb") as full:
        done = subprocess.run(arguments, stdout=full, stderr=subprocess.PIPE, check=False)
    assert done.returncode == 2
    assert b"No space left on device" in done.stderr


def test_failure_to_write_rejects_leaves_no_output():
    write("a.csv", rows(3) + "1,2,3\n")
    assert "No space left" in refusal("convert", "a.csv", "a.parquet", "--rejects", "/dev/full")


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("exists", [False, True])
def test_signal_in_the_middle_of_writing_leaves_nothing(stop, exists):
    write("schema.json", '{"fields": [{"name": "word", "type": "string"}]}')
    if exists:
        write("out.csv", OLD)
    before = folder()
    # With --schema the input is not spooled, so all that is written is output.
    arguments = ["convert", "-", "out.csv", "--from", "csv", "--schema", "schema.json"]
    with subprocess.Popen(
        [PROGRAM, *arguments, "--overwrite"],
        stdin=subprocess.PIPE,
        bufsize=0,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # noqa: PLW1509
    ) as process:
        process.stdin.write(b"word\n")
        deadline = time.monotonic() + 30
        while bytes_written(process) == 0:
            assert time.monotonic() < deadline
            process.stdin.write(b"one more row of the endless input\n" * 30_000)
        process.send_signal(stop)
        assert process.wait(10) in (-stop, 128 + stop)
    assert folder() == before


def test_existing_target_needs_overwrite_and_keeps_its_permissions():
    target = Path(write("out.csv", OLD))
    target.chmod(0o640)
    assert "--overwrite" in refusal("convert", write("a.csv", rows(3)), target)
    assert target.read_bytes() == OLD
    decant("convert", "a.csv", target, "--overwrite")
    assert folder() == {"a.csv": rows(3).encode(), "out.csv": rows(3).encode()}
    assert stat.S_IMODE(target.stat().st_mode) == 0o640


def test_new_target_follows_the_umask():
    decant("convert", write("a.csv", rows(3)), "out.csv", umask=0o027)
    assert stat.S_IMODE(Path("out.csv").stat().st_mode) == 0o640


def test_symbolic_link_stays_one():
    Path("link.csv").symlink_to(write("real.csv", OLD))
    decant("convert", write("a.csv", rows(3)), "link.csv", "--overwrite")
    assert Path("link.csv").is_symlink()
    assert Path("real.csv").read_text() == rows(3)


def test_input_may_be_its_own_target():
    decant("convert", write("a.csv", "a;b\n1;x\n"), "a.csv", "--overwrite")
    assert folder() == {"a.csv": b"a,b\n1,x\n"}


def test_target_that_cannot_be_made_is_named():
    write("a.csv", rows(3))
    Path("folder.csv/other").mkdir(parents=True)
    assert "missing/out.csv" in refusal("convert", "a.csv", "missing/out.csv")
    assert "folder.csv" in refusal("convert", "a.csv", "folder.csv", "--overwrite")


def test_spool_of_standard_input_is_removed():
    spooling_here = os.environ | {"TMPDIR": str(Path.cwd())}
    assert read("-", stdin=rows(100_000).encode(), env=spooling_here).num_rows == 100_000
    assert folder() == {}


@each_typed
def test_cut_typed_file_is_refused(name):
    decant("convert", write("a.csv", rows(100)), name, "--row-group-size", 30)
    whole = Path(name).read_bytes()
    for size in 0, 5, 20, len(whole) // 2, len(whole) - 8, len(whole) - 1:
        assert name in refusal("convert", write(name, whole[:size]), "out.csv")


def test_arrow_stream_cut_between_batches_is_refused():
    whole = Path(write_stream("a.arrows", pa.table({"a": [1]}))).read_bytes()
    assert "end marker" in refusal("convert", "-", "out.csv", stdin=whole[:-8])
    assert "end marker" in refusal("count", write("a.arrows", whole[:-8]))
    assert "end marker" in refusal("count", write("a.arrows", whole + whole))


@each_typed
def test_flipped_bit_in_a_typed_file_never_crashes(name):
    table = pa.table(
        {
            "word": pa.array(["ash", None, "elm"] * 5).dictionary_encode(),
            "tags": [["a", "b"], None, []] * 5,
            "at": [{"x": 1.5, "label": "p"}, None, {}] * 5,
        }
    )
    decant("convert", write_stream("source.arrows", table), name, "--compression", "none")
    whole = Path(name).read_bytes()
    rng = Random(name)
    for _ in range(int(os.environ.get("DECANT_SEEDS", "40"))):
        data, bit = bytearray(whole), rng.randrange(len(whole) * 8)
        data[bit // 8] ^= 1 << bit % 8
        result = attempt("cat", write(name, data))
        assert result.status == 0 or (result.status == 2 and name in result.err), (bit, result)


@pytest.mark.parametrize("save", [pq.write_table, pyarrow.feather.write_feather])
def test_string_that_is_not_utf8_is_refused(save):
    save(pa.table({"word": pa.array([b"ok", b"caf\xe9"]).view(pa.string())}), "table")
    assert "column 'word'" in refusal("convert", "table", "out.jsonl")


def test_reader_of_the_rejects_that_has_had_enough_is_a_failure():
    reader, writer = os.pipe()
    os.close(reader)
    write("a.csv", rows(3) + "1,2,3\n")
    command = ["convert", "a.csv", "out.csv", "--rejects", f"/dev/fd/{writer}"]
    assert "Broken pipe" in refusal(*command, pass_fds=[writer])
    os.close(writer)


def test_full_disk_at_the_last_bytes_leaves_no_rejects():
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    write("a.csv", rows(200) + "1,2,3\n")
    message = refusal("convert", "a.csv", "out.csv", "--rejects", "bad.jsonl", preexec_fn=limit)
    assert "out.csv: cannot write" in message


@pytest.mark.parametrize("target", ["out.csv", "out/", "out.delta"])
def test_temporary_files_of_a_living_run_stay(target):
    write("a.csv", rows(3))
    others = []

    def run_others(call):
        if others or call.name != "write":
            return
        own = list(Path().glob(".decant-*"))
        assert own
        others.extend(decant("convert", "a.csv", other) for other in ["b.csv", "b/", "b.delta"])
        assert list(Path().glob(".decant-*")) == own

    command = ["convert", "a.csv", target]
    assert supervised(command, run_others, ["write", "create"], has_unnamed_files=False).status == 0
    assert others
    assert read(target) == read("a.csv")


@pytest.mark.parametrize("mode", ["--overwrite", "--overwrite=all"])
def test_stage_that_was_left_inside_a_partition_is_cleared(mode):
    write("a.csv", "a,b,c\n1,2,3\n")
    decant("convert", "a.csv", "out", "--partition-by", "a,b")
    command = ["convert", "a.csv", "out/a=1/b=2/", "--select", "c", "--append"]
    supervised(command, lambda call: call.process.kill(), ["sync"])
    assert list(Path("out/a=1").glob(".decant-*"))
    decant("convert", "a.csv", "out", "--partition-by", "a,b", mode)
    assert not list(Path().rglob(".decant-*"))


def test_clearing_follows_no_link_and_spares_other_names():
    Path("kept").mkdir()
    write("kept/file", OLD)
    Path(".decant-0123456789abcdef.tmp").symlink_to("kept")
    write(".decant-notes.tmp", OLD)
    before = {*Path().rglob("*")}
    decant("convert", write("a.csv", rows(3)), "out.csv")
    assert {*Path().rglob("*")} == before | {Path("a.csv"), Path("out.csv")}


def test_count_checks_the_names_of_columns():
    assert "nope" in refusal("count", write("a.csv", rows(3)), "--select", "nope")
    assert decant("count", "a.csv", "--select", "word").out == b"3\n"


def test_ignored_hangup_stays_ignored():
    os.mkfifo("pipe.csv")
    with (
        subprocess.Popen(["nohup", PROGRAM, "convert", "pipe.csv", "out.csv"]) as process,
        Path("pipe.csv").open("w") as pipe,
    ):
        process.send_signal(signal.SIGHUP)
        pipe.write(rows(3))
    assert process.returncode == 0
