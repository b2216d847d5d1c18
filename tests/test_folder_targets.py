"""What --append, --overwrite and --in-place may do to a folder, and what they never do."""

import os
import resource
import signal
import stat
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from folders import (
    csv_of,
    data_files,
    days,
    harmless_refusal,
    listed,
    names,
    snapshot,
    without_privilege,
    write_days,
)
from program import PROGRAM, bytes_written, decant, read, write, write_stream

OLD = [(1, 10), (2, 20), (3, 30)]
NEW = [(2, 21), (4, 41)]
AFTER = {
    "--append": [(1, 10), (2, 20), (2, 21), (3, 30), (4, 41)],
    "--overwrite": [(1, 10), (2, 21), (3, 30), (4, 41)],
    "--overwrite=all": NEW,
}
each_mode = pytest.mark.parametrize("mode", AFTER)
each_replacing = pytest.mark.parametrize("mode", ["--overwrite", "--overwrite=all"])


def refused_days(rows, *options, **how):
    source = csv_of(rows)
    return harmless_refusal("convert", source, "out", "--partition-by", "day", *options, **how)


def put_table(path, **columns):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.table(columns), path)


def wait_for(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


@contextmanager
def paused(*arguments):
    """A conversion that has listed its target and waits, for a --schema that comes by a pipe."""
    schema = b'{"fields": [{"name": "day", "type": "int64"}, {"name": "id", "type": "int64"}]}'
    os.mkfifo("schema.json")
    command = [PROGRAM, "convert", *arguments, "--schema", "schema.json"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        with Path("schema.json").open("wb") as pipe:
            yield process
            pipe.write(schema)
        process.message = process.stderr.read()
    Path("schema.json").unlink()


def test_existing_folder_needs_an_option_unless_it_is_empty():
    Path("out").mkdir()
    write_days(OLD)
    assert "--overwrite=all" in refused_days(NEW)


@each_mode
@pytest.mark.parametrize("form", ["parquet", "avro", "csv"])
def test_each_mode(mode, form):
    write_days(OLD, mode, "--to", form)
    write_days(NEW, mode, "--to", form)
    assert days() == AFTER[mode]
    assert len(names()) == len(AFTER[mode]) + 1
    assert listed() == ["new.csv", "out"]
    assert Path("out/_SUCCESS").stat().st_mtime_ns >= max(
        p.stat().st_mtime_ns for p in data_files()
    )


@pytest.mark.parametrize("mode", ["--append", "--overwrite"])
@pytest.mark.parametrize("day", [2, 4])
def test_change_to_one_partition_leaves_the_others_untouched(mode, day):
    write_days(OLD)
    before = [Path(path).stat().st_ino for path in ("out", "out/day=1")]
    write_days([(day, 99)], mode)
    assert [Path(path).stat().st_ino for path in ("out", "out/day=1")] == before
    kept = [row for row in OLD if mode == "--append" or row[0] != day]
    assert days() == sorted([*kept, (day, 99)])


def test_overwrite_replaces_only_the_innermost_partitions():
    by = ["--partition-by", "a,b"]
    decant("convert", write("a.csv", "a,b,x\n1,1,1\n1,2,2\n2,1,3\n"), "out", *by)
    decant("convert", write("a.csv", "a,b,x\n1,2,4\n1,3,5\n"), "out", *by, "--overwrite")
    assert read("out")["x"].to_pylist() == [1, 4, 5, 3]


def test_append_continues_in_the_format_and_the_numbers_of_the_folder():
    decant("convert", csv_of(OLD), "out/", "--to", "csv", "--compression", "gzip")
    Path("out/part-00000.csv.gz").rename("out/part-99999.csv.gz")
    decant("convert", csv_of(NEW), "out", "--append")
    decant("convert", csv_of(OLD), "out", "--append")
    assert names()[1:] == ["part-99999.csv.gz", "part-x100000.csv.gz", "part-x100001.csv.gz"]
    assert days() == OLD + NEW + OLD


@pytest.mark.parametrize(("mode", "ids"), [("--append", [1, 2]), ("--overwrite", [2])])
def test_partition_is_known_by_its_value_not_its_spelling(mode, ids):
    folder = "out/city=New%20York/at=2024-01-31 10%3A00%3A00"
    put_table(f"{folder}/data.parquet", id=[1])
    source = write("a.csv", "id,city,at\n2,New York,2024-01-31T10:00:00\n")
    decant("convert", source, "out", "--partition-by", "city,at", mode)
    assert read("out")["id"].to_pylist() == ids
    assert data_files() == [Path(folder, "part-00000.parquet")]


@pytest.mark.parametrize("mode", ["--append", "--overwrite"])
@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("day,id\n4,1\n", [], "partitioned by day, and the new files would be not partitioned"),
        ("day,id\n4,1\n", ["--partition-by", "id"], "would be partitioned by id"),
        ("day,id\n4,1\n", ["--partition-by", "day", "--to", "orc"], "would be orc"),
        ("day,id\n4,x\n", ["--partition-by", "day"], "int64 in the data set, and string"),
        ("day,id\nx,1\n", ["--partition-by", "day"], "int64 in the data set, and string"),
        ("day,id\n4,1.5\n", ["--partition-by", "day"], "int64 in the data set, and double"),
    ],
)
def test_files_that_would_not_fit_in_are_refused(mode, text, options, message):
    write_days(OLD)
    assert message in harmless_refusal("convert", write("a.csv", text), "out", mode, *options)


def test_new_rows_take_the_types_of_the_data_set():
    first = pa.table({"day": pa.array([1], pa.int8()), "id": pa.array([1], pa.int32()), "x": [0.5]})
    first = first.append_column("none", pa.array([True]))
    decant("convert", write_stream("a.arrows", first), "out", "--partition-by", "day")
    source = write("a.csv", "day,id,x,none,more\n2,2,3,,new\n")
    decant("convert", source, "out", "--partition-by", "day", "--append")
    assert pq.read_schema(data_files()[1]).types == [*first.schema.types[1:], pa.string()]
    assert read("out").to_pylist()[1] == {"day": 2, "id": 2, "x": 3, "none": None, "more": "new"}
    assert "3000000000" in refused_days([(3, 3_000_000_000)], "--append")


@each_replacing
@pytest.mark.parametrize("other", ["README.md", "notes.txt", ".git/HEAD", "old/a.parquet", "_mine"])
def test_folder_that_holds_anything_else_is_not_deleted(mode, other):
    write_days(OLD)
    Path("out/day=2", other).parent.mkdir(exist_ok=True)
    write(f"out/day=2/{other}", "precious")
    assert other.split("/")[0] in refused_days(NEW, mode)


@pytest.mark.parametrize("mode", ["--append", "--overwrite"])
def test_anything_else_stays_where_nothing_is_deleted(mode):
    write_days(OLD)
    Path("out/.git/empty").mkdir(parents=True)
    Path("out/_link").symlink_to("../new.csv")
    write("out/day=1/_notes", "precious")
    Path("out/day=1").chmod(0o750)
    write_days(NEW, mode)
    assert days() == AFTER[mode]
    assert Path("out/day=1/_notes").read_text() == "precious"
    assert Path("out/.git/empty").is_dir()
    assert Path("out/_link").readlink() == Path("../new.csv")
    assert stat.S_IMODE(Path("out/day=1").stat().st_mode) == 0o750


@each_replacing
def test_markers_go_with_their_files(mode):
    write_days(OLD)
    write("out/day=2/.part-00000.parquet.crc", "stale")
    write("out/_metadata", "stale")
    write_days(NEW, mode)
    assert len(names()) == len(AFTER[mode]) + 1


def test_folder_of_loose_files_takes_overwrite_all():
    Path("data").mkdir()
    csv_of(OLD, "data/mine.csv")
    command = ["convert", csv_of(NEW), "data/", "--to", "csv"]
    assert "every file in the folder" in harmless_refusal(*command, "--overwrite")
    put_table("data/other.parquet", id=[1])
    assert "several formats" in harmless_refusal(*command, "--overwrite=all")
    Path("data/other.parquet").unlink()
    decant(*command, "--overwrite=all")
    decant(*command, "--overwrite")
    assert days("data") == NEW


@each_mode
def test_links_are_not_followed_out(mode):
    write_days(OLD)
    Path("out/day=2").rename("elsewhere")
    Path("out/day=2").symlink_to("../elsewhere")
    assert "link" in refused_days(NEW, mode)


def test_link_to_the_folder_stays_one():
    write_days(OLD, out="real")
    Path("out").symlink_to("real")
    write_days(NEW, "--overwrite=all")
    assert Path("out").is_symlink()
    assert days("real") == NEW


@each_replacing
def test_input_is_not_deleted(mode):
    decant("convert", csv_of(OLD), "out/")
    Path("link.parquet").symlink_to("out/part-00000.parquet")
    for source in ("out/part-00000.parquet", "link.parquet", "out/*.parquet", "out"):
        assert "--in-place" in harmless_refusal("convert", source, "out", mode)


@pytest.mark.parametrize(
    ("source", "out"),
    [
        ("out", "out/all.parquet"),
        ("out/", "./out/../out/more/"),
        ("out", "out"),
        ("out/*/*.parquet", "out/day=1/all.parquet"),
        ("out/*/*.parquet", "out/day=9/"),
        ("out/**/*.parquet", "out/all.parquet"),
        ("o*", "other.csv"),
    ],
)
def test_output_among_the_inputs_is_refused(source, out):
    write_days(OLD)
    options = ["--append", "--partition-by", "day"] if source == out else []
    assert "write it elsewhere" in harmless_refusal("convert", source, out, *options)


def test_output_beside_a_glob_is_fine():
    csv_of(OLD)
    decant("convert", "*.csv", "all.parquet")
    decant("convert", "*.csv", "out/")
    assert days() == OLD


@each_mode
@pytest.mark.parametrize(
    ("log", "name"),
    [
        ("_delta_log/0.json", "Delta"),
        (".hoodie/x", "Hudi"),
        ("metadata/v1.metadata.json", "Iceberg"),
    ],
)
def test_table_with_a_log_is_no_target(mode, log, name):
    write_days(OLD)
    Path("out", log).parent.mkdir()
    write(f"out/{log}", "{}")
    assert name in refused_days(NEW, mode)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["new.csv", "-", "--partition-by", "day"], "standard output"),
        (["new.csv", "new.csv", "--max-file-size", "1MB", "--overwrite"], "this is a file"),
        (["new.csv", "no/out/"], "No such file or directory"),
        (["new.csv", "out/", "--rejects", "out/bad.csv"], "inside the output"),
        (["new.csv", "--in-place"], "needs a folder"),
        ([".", "out", "--in-place"], "no output"),
        (["new.csv", "-", "--to", "csv", "--verify"], "not a pipe"),
        (["new.csv", "/dev/null", "--to", "csv", "--verify"], "not a pipe"),
    ],
)
def test_options_that_make_no_sense(arguments, message):
    csv_of(OLD)
    assert message in harmless_refusal("convert", *arguments)


@each_mode
def test_permissions_are_kept(mode):
    write_days(OLD, umask=0o077)
    write_days(NEW, mode, umask=0o022)
    assert stat.S_IMODE(Path("out").stat().st_mode) == 0o700
    if mode != "--append":
        assert {stat.S_IMODE(path.stat().st_mode) for path in data_files()} == {0o600}


@each_mode
def test_folder_in_a_closed_parent_is_changed_file_by_file(mode):
    Path("closed/out").mkdir(parents=True)
    Path("closed").chmod(0o555)
    write_days(OLD, out="closed/out", preexec_fn=without_privilege)
    write_days(NEW, mode, out="closed/out", preexec_fn=without_privilege)
    assert days("closed/out") == AFTER[mode]
    assert len(names("closed/out")) == len(AFTER[mode]) + 1
    assert not list(Path("closed").rglob(".*"))
    Path("closed").chmod(0o755)


@each_mode
def test_read_only_partition_is_not_changed(mode):
    write_days(OLD)
    Path("out/day=2").chmod(0o555)
    assert "Permission denied" in refused_days(NEW, mode, preexec_fn=without_privilege)


@each_mode
def test_late_bad_row_or_full_disk_leaves_the_data_set_as_it_was(mode):
    write_days(OLD)
    many = [(i % 2, i * 7919) for i in range(400_000)]
    assert "line 400002" in refused_days([*many, (1, "2,3")], mode).replace(",", "")
    limit = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, 10_000))  # noqa: E731
    assert "File too large" in refused_days(many, mode, preexec_fn=limit)


@each_mode
def test_kill_at_any_moment_leaves_the_old_or_the_new(mode):
    write_days([(day, 0) for day in range(300)], "--to", "csv")
    source = csv_of([(day, 1) for day in range(100, 400)])
    command = [PROGRAM, "convert", source, "out", "--partition-by", "day", "--to", "csv", mode]
    old = snapshot("out")
    for staged in ("", "stage/day=250", "stage/_SUCCESS"):
        with subprocess.Popen(command) as process:
            while process.poll() is None and not list(Path().glob(f".decant-*/{staged}")):
                pass
            process.send_signal(signal.SIGKILL)
        if snapshot("out") != old:
            break
    else:
        subprocess.run(command, check=True)
    rows = days()
    assert [day for day, number in rows if number == 1] == list(range(100, 400))
    assert len(rows) == {"--append": 600, "--overwrite": 400, "--overwrite=all": 300}[mode]
    # The next writer clears away what a killed one left.
    write_days(OLD, "--overwrite=all")
    assert listed() == ["new.csv", "out"]


def test_writers_of_one_folder_take_turns():
    sources = [csv_of([(1, i), (2, i)], f"{i}.csv") for i in range(6)]
    options = ["out", "--partition-by", "day", "--append", "--quiet"]
    processes = [subprocess.Popen([PROGRAM, "convert", source, *options]) for source in sources]
    assert [process.wait(60) for process in processes] == [0] * 6
    assert sorted(days()) == [(day, i) for day in (1, 2) for i in range(6)]
    assert not list(Path().glob(".*"))


@pytest.mark.parametrize("form", ["parquet", "orc", "jsonl"])
def test_in_place_compacts_each_partition(form):
    for number in range(3):
        write_days([(day, number) for day in ("007", "a b", "")], "--append", "--to", form)
    write("out/_notes", "precious")
    before = read("out")
    assert "3 files" in decant("convert", "out", "--in-place").err
    assert read("out") == before
    assert [path.name for path in data_files()] == [f"part-00000.{form}"] * 3
    assert Path("out/_notes").read_text() == "precious"
    assert listed() == ["new.csv", "out"]


def test_in_place_keeps_the_names_of_folders_and_the_order_of_files():
    for folder in ("x=1.50/at=2024-01-31 10%3A00%3A00", "x=2/at=2024-02-01 00%3A00%3A00"):
        for number in (2, 10):
            put_table(f"out/{folder}/f{number}.parquet", id=[number])
    before, folders = read("out"), {str(Path(name).parent) for name in names()}
    decant("convert", "out", "--in-place")
    assert read("out") == before
    assert {str(path.parent.relative_to("out")) for path in data_files()} == folders


def test_one_partition_is_compacted_and_keeps_what_its_files_record():
    table = pa.table(
        {"zip": ["12", "13"], "id": [1, 2], "day": pa.array([1, 2], pa.int8()), "x": [0, 0]}
    )
    decant("convert", write_stream("a.arrows", table), "out", "--partition-by", "zip,day")
    decant("convert", "out/zip=12", "--in-place")
    assert read("out") == table


def test_in_place_refuses_what_it_would_lose_or_move():
    write_days(OLD)
    assert "keeps the layout" in harmless_refusal(
        "convert", "out", "--in-place", "--partition-by", "id"
    )
    write("out/notes.txt", "day,id\n")
    assert "notes.txt" in harmless_refusal("convert", "out", "--in-place")


@pytest.mark.parametrize("option", [["--where", "day = 1"], ["--limit", "1"]])
def test_in_place_deletes_rows_only_with_consent(option):
    write_days(OLD)
    for more in [], ["--overwrite"]:
        message = harmless_refusal("convert", "out", "--in-place", *option, *more)
        assert f"delete the rows that {option[0]} leaves out" in message
    decant("convert", "out", "--in-place", *option, "--overwrite=all")
    assert days() == OLD[:1]


def test_emptied_partition_keeps_what_its_files_record():
    table = pa.table({"zip": ["12", "13"], "id": [1, 2]})
    decant("convert", write_stream("a.arrows", table), "out", "--partition-by", "zip")
    emptied = decant("convert", "out/zip=12", "--in-place", "--where", "false", "--overwrite=all")
    assert "an empty file took the place of 1 file" in emptied.err
    assert read("out") == table.slice(1)


@pytest.mark.parametrize(
    ("form", "text", "option"),
    [
        ("csv", b"1,2\n", ["--no-header"]),
        ("csv", b"a:b\n1:2\n", ["--delimiter", ":"]),
        ("csv", b"x,y\na,b\n1,2\n", ["--skip-rows", "1"]),
        ("csv", b"a,b\n\xe9,2\n", ["--encoding", "windows-1252"]),
        ("json", b'{"more": 1, "data": [{"a": 1}]}', ["--records", "data"]),
    ],
)
def test_in_place_changes_how_text_is_read_only_with_consent(form, text, option):
    Path("out").mkdir()
    write(f"out/a.{form}", text)
    before = read("out", *option)
    assert "--to " in harmless_refusal("convert", "out", "--in-place", *option)
    decant("convert", "out", "--in-place", *option, "--to", form)
    assert read("out") == before


def test_delimited_files_keep_their_form():
    Path("out").mkdir()
    write("out/part-0.csv", "id;day\n10;1\n")
    for arguments in ["out", "--in-place"], [csv_of(NEW), "out", "--append"]:
        assert "delimiter is ';'" in harmless_refusal("convert", *arguments)
    decant("convert", "new.csv", "out", "--append", "--out-delimiter", ";")
    assert Path("out/part-00001.csv").read_text() == "id;day\n21;2\n41;4\n"


@pytest.mark.parametrize("folder", ["out", "out.json", "out.csv.gz"])
@pytest.mark.parametrize("extension", ["json", "ndjson"])
def test_json_lines_stay_lines_under_their_extension(folder, extension):
    Path(folder).mkdir()
    write(f"{folder}/part-0.{extension}", '{"day":1,"id":10}\n')
    write(f"{folder}/part-1.{extension}", "")
    decant("convert", csv_of(NEW[:1]), folder, "--append")
    assert Path(folder, f"part-00002.{extension}").read_text() == '{"day":2,"id":21}\n'
    decant("convert", folder, "--in-place")
    [file] = data_files(folder)
    assert file.name == f"part-00000.{extension}"
    assert file.read_text() == '{"day":1,"id":10}\n{"day":2,"id":21}\n'


@pytest.mark.parametrize(("mode", "ids"), [("--append", [1, 2, 3]), ("--overwrite", [2, 3])])
@pytest.mark.parametrize("value", ["12", "2024-01-31"])
def test_strings_join_partitions_that_only_look_typed(mode, ids, value):
    pq.write_to_dataset(pa.table({"id": [1], "key": [value]}), "out", partition_cols=["key"])
    source = write_stream("a.arrows", pa.table({"id": [2, 3], "key": [value, "other"]}))
    decant("convert", source, "out", "--partition-by", "key", mode)
    assert listed("out") == ["_SUCCESS", f"key={value}", "key=other"]
    assert sorted(read("out")["id"].to_pylist()) == ids


@pytest.mark.parametrize("mode", ["--append", "--overwrite"])
@pytest.mark.parametrize("form", ["parquet", "csv"])
def test_empty_input_leaves_partitions_as_they_are(mode, form):
    write_days(OLD, "--to", form)
    options = ["out", "--partition-by", "day", "--to", form, mode]
    for name in "a.jsonl", "a.csv":
        assert "as it was" in decant("convert", write(name, ""), *options).err
    assert days() == OLD
    assert "'day'" in harmless_refusal("convert", write("a.jsonl", "{}\n"), *options)


@pytest.mark.parametrize("day", [1, 2])
@pytest.mark.parametrize("is_cut", [False, True])
def test_overwrite_mends_a_partition(day, is_cut):
    write_days(OLD)
    put_table(f"out/day={day}/part-00000.parquet", id=["ten"])
    if is_cut:
        write(f"out/day={day}/part-00000.parquet", "PAR1")
    if day > 1:
        assert "int64 in the data set" in refused_days([("x", 0)], "--overwrite")
    assert "keep their own types" in write_days([OLD[day - 1]], "--overwrite").err
    assert days() == OLD


def test_rejects_among_the_inputs_are_refused():
    write_days(OLD)
    arguments = ["convert", "out", "a.orc", "--rejects"]
    assert "--rejects lies in the input" in harmless_refusal(*arguments, "out/bad.jsonl")
    decant(*arguments, "out/_bad.jsonl")
    assert days() == OLD


def test_in_place_keeps_files_that_come_meanwhile():
    write_days(OLD)
    write_days(NEW, "--append")
    with paused("out", "--in-place") as process:
        put_table("out/day=2/late.parquet", id=[22])
        put_table("out/day=5/late.parquet", id=[50])
    assert process.returncode == 0, process.message
    assert sorted(days()) == sorted([*OLD, *NEW, (2, 22), (5, 50)])
    assert len(data_files()) == 4


def test_in_place_keeps_a_file_that_comes_under_one_of_its_own_names():
    put_table("out/day=1/a.parquet", id=[1])
    with paused("out", "--in-place") as process:
        put_table("out/day=1/part-00000.parquet", id=[2])
    assert process.returncode == 0, process.message
    assert sorted(days()) == [(1, 1), (1, 2)]


def test_in_place_stops_if_a_file_changes_meanwhile():
    write_days(OLD, "--to", "csv")
    with paused("out", "--in-place") as process:
        write(data_files()[0], "id\n11\n")
    assert "changed the file" in process.message
    assert days() == [(1, 11), *OLD[1:]]


@pytest.mark.parametrize("out", ["a.parquet", "a.orc", "a.feather", "a.csv.gz", "a.json"])
def test_verified_file_is_the_same_file(out):
    rows = [(i, i) for i in range(300_000)]
    rows[150_000] = ("x", 0)
    decant("convert", csv_of(rows), out, "--verify")
    decant("convert", "new.csv", "plain-" + out)
    assert Path(out).read_bytes() == Path("plain-" + out).read_bytes()


@pytest.mark.parametrize("out", ["out.csv", "out.csv/"])
def test_verify_finds_a_byte_that_the_disk_changed(out):
    schema = write("schema.json", '{"fields": [{"name": "word", "type": "string"}]}')
    options = ["--from", "csv", "--schema", schema, "--verify"]
    command = [PROGRAM, "convert", "-", out, *options]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdin.write(b"word\n")
        while bytes_written(process) < 100_000:
            process.stdin.write(b"abcdefghijklmnopqrstuvwxyz\n" * 30_000)
        opened = Path(f"/proc/{process.pid}/fd").iterdir()
        unnamed = (path for path in opened if path.readlink().is_relative_to(Path.cwd()))
        with next(Path().rglob("part-*") if out.endswith("/") else unnamed).open("r+b") as file:
            file.seek(10)
            file.write(b"?")
        assert b"column 'word'" in process.communicate()[1]
    assert listed() == ["schema.json"]


def test_error_under_guessed_types_is_not_final():
    rows = [(1, i) for i in range(400_000)]
    rows[200_000] = (1, "x")
    write_days(rows, "--derive", "n=length(id)", "--where", "id like 'x%'")
    assert read("out").to_pylist() == [{"day": 1, "id": "x", "n": 1}]
    write_days([(2, number) for _, number in rows], "--append")
    assert read("out", "--where", "day = 2")["id"][0].as_py() == "0"


def test_verify_follows_an_append():
    decant("convert", csv_of(OLD), "a.avro", "--verify")
    decant("convert", csv_of(NEW), "a.avro", "--verify", "--append")
    assert days("a.avro") == OLD + NEW
