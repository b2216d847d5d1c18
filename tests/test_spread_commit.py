"""Output from many machines appears whole or not at all, whatever becomes of single tasks."""

import os
from pathlib import Path

import pyarrow as pa
import pytest
from folders import listed, names, snapshot
from program import decant as program
from program import read, write
from spreading import Cluster, assert_same_table, load, steps

import decant


@pytest.fixture
def source():
    return write("a.csv", "day,id\n" + "".join(f"{i % 3},{i}\n" for i in range(100, 200)))


def ids(folder="many"):
    return load(folder)["id"].to_pylist()


def test_repeated_attempts_add_nothing(source):
    class Repeating(Cluster):
        def answer(self, job, task):
            return [super().answer(job, task) for _ in range(3)][1]

    report = Repeating({}, 100).convert(source)
    assert ids() == list(range(100, 200))
    assert names("many") == ["_SUCCESS", *(f"part-{i:05}.parquet" for i in range(report.files))]
    assert listed() == ["a.csv", "many"]


def test_an_attempt_that_outlives_its_job_leaves_nothing(source):
    cluster = Cluster({}, 100)
    cluster.convert(source)
    before = snapshot()
    job, tasks = cluster.rounds[0]
    assert b"does not find the folder" in cluster.answer(job, tasks[0])
    assert snapshot() == before


def test_a_failure_that_comes_once_is_tried_again(source):
    class Flaky(Cluster):
        def run(self, job, tasks):
            if len(self.rounds) >= 2:
                return super().run(job, tasks)
            Path(source).rename("away")
            answers = super().run(job, tasks)
            Path("away").rename(source)
            return answers

    Flaky({}, 100).convert(source)
    assert ids() == list(range(100, 200))


def test_the_schedulers_own_exception_arrives_and_nothing_changes(source):
    class Interrupted(Cluster):
        def run(self, job, tasks):
            super().run(job, tasks)
            raise KeyboardInterrupt

    decant.convert(source, "many/")
    before = snapshot()
    with pytest.raises(KeyboardInterrupt):
        Interrupted({"overwrite": "all"}, 100).convert(source)
    assert snapshot() == before


@pytest.mark.parametrize("keeps_size", [False, True])
def test_an_input_that_changes_is_refused(source, keeps_size):
    def change():
        text = Path(source).read_text()
        write(source, text.replace("199", "999") if keeps_size else text + "0,0\n")
        os.utime(source, ns=(0, Path(source).stat().st_mtime_ns + 10**9))

    class Changing(Cluster):
        def answer(self, job, task):
            if len(self.rounds) == 1 and task == self.rounds[0][1][-1]:
                change()
            return super().answer(job, task)

    with pytest.raises(decant.Error, match=r"a\.csv: the file changed"):
        Changing({}, 100).convert(source)
    assert listed() == ["a.csv"]

    job, tasks, _, _ = steps.plan_reading(Cluster({}, 100), source, None, {})
    change()
    with pytest.raises(decant.Error, match="the file changed"):
        steps.read_share(job, tasks[0], {})


@pytest.mark.parametrize("form", ["parquet", "csv", "protobuf"])
def test_modes_do_what_they_do_on_one_machine(source, form):
    write("b.csv", "id,day\n7,1\n8,5\n9,5\n")
    for inputs, mode in [
        (source, {}),
        ("b.csv", {"append": True}),
        ("b.csv", {"overwrite": True}),
        (source, {"append": True, "where": "id < 0"}),
        ("b.csv", {"overwrite": "all"}),
    ]:
        options = {"to": form, "partition_by": "day", "quiet": True, **mode}
        decant.convert(inputs, "one", **options)
        Cluster(options, 200 if inputs == source else 8).convert(inputs)
        assert_same_table(load("many"), load("one"))
    with pytest.raises(FileExistsError, match="not empty"):
        Cluster({}).convert(source)


def test_the_folders_name_gives_the_format(source):
    Cluster({}, 400).convert(source, "out.csv.gz")
    assert names("out.csv.gz") == ["_SUCCESS", "part-00000.csv.gz", "part-00001.csv.gz"]
    assert ids("out.csv.gz") == list(range(100, 200))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sort_by": "id"}, "sort_by= needs the whole table"),
        ({"distinct": True}, "distinct=True needs"),
        ({"group_by": "day"}, "group_by= needs"),
        ({"limit": 1}, "limit= needs"),
        ({"rejects": "bad.jsonl"}, "rejects= needs"),
        ({"in_place": True}, "in_place=True is not for many machines"),
        ({"to": "delta"}, "Delta Lake table only from one machine"),
    ],
)
def test_what_needs_one_machine_is_refused(source, options, message):
    with pytest.raises(decant.Error, match=message):
        Cluster(options).convert(source)
    assert listed() == ["a.csv"]


def test_pipes_and_overlaps_are_refused(source):
    os.mkfifo("pipe.csv")
    for inputs, message in ("pipe.csv", "pipe"), ("-", "pipe"), (".", "lies in the input"):
        with pytest.raises(decant.Error, match=message):
            Cluster({}).convert(inputs)
    with pytest.raises(decant.Error, match="share_size takes a size"):
        Cluster({}, "large").convert(source)


def test_rows_from_elsewhere_are_committed_or_aborted_as_a_whole():
    first, second = pa.table({"id": [1, 2]}), pa.table({"id": [3]})
    options = {"append": True, "cast": "id=int8"}
    job = steps.begin_writing("many", first, options)
    answers = [steps.write_share(job, rows, options) for rows in (first, second, second, first[:0])]
    assert not Path("many").exists()
    steps.commit_writing(job, [answers[0], answers[2], answers[3]], options)
    assert load("many") == pa.table({"id": pa.array([1, 2, 3], "int8")})

    before = snapshot()
    job = steps.begin_writing("many", first, options)
    steps.write_share(job, first, options)
    steps.abort_writing(job, options)
    assert snapshot() == before

    job = steps.begin_writing("many", first, options)
    answer = steps.write_share(job, first, options)
    decant.write(pa.table({"id": ["x"]}), "many", overwrite="all")
    with pytest.raises(decant.Error, match="something else changed"):
        steps.commit_writing(job, [answer], options)
    assert (ids(), listed()) == (["x"], ["many"])


def test_a_private_folders_files_are_private_before_the_commit():
    rows, options = pa.table({"id": [1]}), {"append": True}
    Path("many").mkdir(0o700)
    steps.write_share(steps.begin_writing("many", rows, options), rows, options)
    [scratch] = Path().glob(".decant*")
    assert scratch.stat().st_mode & 0o777 == 0o700


def test_an_object_store(source, bucket):
    program("convert", source, bucket.url("in/a.csv"))
    for mode in {}, {"overwrite": "all"}:
        Cluster({"partition_by": "day", **mode}, 400).convert(bucket.url("in"), bucket.url("out"))
        assert sorted(read(bucket.url("out"))["id"].to_pylist()) == list(range(100, 200))
    files = [key for key in bucket.keys() if key.startswith("out/") and not key.endswith("/")]  # noqa: SIM118
    assert len(files) == 3 * 2 + 1
    assert "out/_SUCCESS" in files

    before = bucket.keys()
    with pytest.raises(decant.Error, match="id != 190"):
        Cluster({"overwrite": "all", "check": "id != 190"}, 400).convert(source, bucket.url("out"))
    assert bucket.keys() == before
