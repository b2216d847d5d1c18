"""An object is whole or absent, and a folder of them has _SUCCESS only when it is whole."""

import signal
import subprocess
from pathlib import Path
from random import Random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from folders import csv_of, days, listed, write_days
from program import PROGRAM, TIMEOUT_SECONDS, decant, read, refusal, write, write_stream

OLD = [(1, 10), (2, 20), (3, 30)]
NEW = [(2, 21), (4, 41)]


def objects(bucket):
    return {key: bucket.get(key) for key in bucket.keys() if not key.endswith("/")}  # noqa: SIM118


def changes(bucket):
    """In order: the objects that came to be, and those that were deleted."""
    return [
        ("delete" if request.method == "DELETE" else "add", request.path.split("/", 2)[2])
        for request in bucket.server.requests
        if (request.method, "uploadId" in request.query)
        in {("POST", True), ("PUT", False), ("DELETE", False)}
        and not request.path.endswith("/")
    ]


def large_table():
    return pa.table({"noise": [Random(i).randbytes(1 << 20) for i in range(23)]})


def test_object_needs_overwrite(bucket):
    url = bucket.url("a b/t.parquet")
    decant("convert", csv_of(OLD), url, "--verify")
    assert list(objects(bucket)) == ["a b/t.parquet"]
    assert pq.read_table(pa.BufferReader(bucket.get("a b/t.parquet"))) == read("new.csv")
    assert "--overwrite" in refusal("convert", csv_of(NEW), url)
    assert days(url) == OLD
    decant("convert", "new.csv", url, "--overwrite")
    assert days(url) == NEW
    assert "cannot be appended" in refusal("convert", "new.csv", bucket.url("t.avro"), "--append")


def test_large_object_goes_in_parts(bucket):
    decant("convert", write_stream("a.arrows", large_table()), bucket.url("t.arrows"))
    assert pa.ipc.open_stream(bucket.get("t.arrows")).read_all() == large_table()


def test_failed_conversion_sends_nothing(bucket):
    source = write("a.csv", "a,b\n" + "1,2\n" * 300_000 + "1,2,3\n")
    refusal("convert", source, bucket.url("t.csv"))
    refusal("convert", source, bucket.url("out"), "--partition-by", "a")
    assert {request.method for request in bucket.server.requests} <= {"GET", "HEAD"}


@pytest.mark.parametrize("part", [1, 2, 3])
@pytest.mark.parametrize("may_abort", [True, False])
def test_failed_upload_is_never_completed(bucket, part, may_abort):
    url = bucket.put("t.arrows", b"old")
    bucket.server.denies = lambda request: (
        f"partNumber={part}" in request.query or (request.method == "DELETE" and not may_abort)
    )
    assert url in refusal("convert", write_stream("a.arrows", large_table()), url, "--overwrite")
    assert objects(bucket) == {"t.arrows": b"old"}
    assert not [r for r in bucket.server.requests if r.method == "POST" and "uploadId" in r.query]
    # Arrow sends the last part while it closes, and cannot abort after that.
    if may_abort and part < 3:
        assert "Uploads" not in bucket.client.list_multipart_uploads(Bucket=bucket.name)


@pytest.mark.parametrize(
    ("mode", "after"),
    [
        ("--append", sorted(OLD + NEW)),
        ("--overwrite", [(1, 10), (2, 21), (3, 30), (4, 41)]),
        ("--overwrite=all", NEW),
    ],
)
def test_old_objects_go_after_the_new_are_up_and_the_marker_comes_last(bucket, mode, after):
    url = bucket.url("out")
    bucket.put("outer.csv", b"a neighbour")
    write_days(OLD, out=url)
    assert "not empty" in refusal("convert", "new.csv", url, "--partition-by", "day")
    bucket.server.requests.clear()
    write_days(NEW, mode, "--verify", out=url)
    first, *middle, last = changes(bucket)
    assert (first, last) == (("delete", "out/_SUCCESS"), ("add", "out/_SUCCESS"))
    assert [what for what, _ in middle] == ["add"] * 2 + ["delete"] * (5 - len(after))
    assert days(url) == after
    assert len(objects(bucket)) == len(after) + 2


@pytest.mark.parametrize("mode", ["--append", "--overwrite", "--overwrite=all"])
def test_failed_upload_leaves_the_data_set_as_it_was(bucket, mode, tmp_path_factory, monkeypatch):
    spool = tmp_path_factory.mktemp("spool")
    monkeypatch.setenv("TMPDIR", str(spool))
    write_days(OLD, out=bucket.url("out"))
    before = objects(bucket)
    bucket.server.denies = lambda request: request.method == "PUT" and "day=4" in request.path
    refusal("convert", csv_of(NEW), bucket.url("out"), "--partition-by", "day", mode)
    assert objects(bucket) == before
    assert not list(spool.iterdir())


def test_awkward_values_and_compaction(bucket):
    rows = [(day, i) for i, day in enumerate(["../x", "a b", "é+%", "a/b"])]
    url = bucket.url("out/")
    write_days(rows, out=url)
    write_days(rows, "--append", out=url)
    decant("convert", url, "--in-place")
    assert sorted(days(url)) == sorted(rows * 2)
    assert len(objects(bucket)) == len(rows) + 1


@pytest.mark.parametrize(
    ("other", "named"),
    [("README.md", "README.md"), ("_private/x", "_private"), ("_delta_log/0.json", "Delta")],
)
def test_prefix_that_holds_anything_else_is_not_deleted(bucket, other, named):
    write_days(OLD, out=bucket.url("out"))
    bucket.put(f"out/{other}", b"precious")
    before = objects(bucket)
    message = refusal("convert", "new.csv", bucket.url("out/"), "--overwrite=all")
    assert named in message
    assert objects(bucket) == before


def test_input_is_known_under_any_spelling(bucket):
    write_days(OLD, out=bucket.url("out"))
    before = objects(bucket)
    for source in bucket.url("out").replace("s3:", "s3a:"), bucket.url("out").replace("s3:", "S3:"):
        options = ["--partition-by", "day", "--overwrite=all"]
        assert "--in-place" in refusal("convert", source, bucket.url("out"), *options)
    assert "--in-place" in refusal("convert", bucket.url("out"), bucket.url("x/../out/all.csv"))
    assert objects(bucket) == before


def test_connection_that_drops_in_an_upload_leaves_the_object_as_it_was(bucket):
    url = bucket.put("t.arrows", b"old")
    bucket.server.drops = lambda request: "partNumber=1" in request.query
    assert url in refusal("convert", write_stream("a.arrows", large_table()), url, "--overwrite")
    assert objects(bucket) == {"t.arrows": b"old"}
    assert "Uploads" not in bucket.client.list_multipart_uploads(Bucket=bucket.name)


def stopped_at(bucket, is_moment, stop, *arguments):
    """The status of a run that gets a signal while the store handles a request."""
    sent = []

    def signal_once(request):
        if is_moment(request) and not sent:
            sent.append(process.send_signal(stop))

    bucket.server.denies = signal_once
    process = subprocess.Popen([PROGRAM, *arguments])
    return process.wait(TIMEOUT_SECONDS)


def test_interrupted_upload_is_aborted(bucket):
    url = bucket.put("t.arrows", b"old")
    command = ["convert", write_stream("a.arrows", large_table()), url, "--overwrite"]
    status = stopped_at(bucket, lambda r: r.method == "POST", signal.SIGTERM, *command)
    assert status == -signal.SIGTERM
    assert objects(bucket) == {"t.arrows": b"old"}
    assert "Uploads" not in bucket.client.list_multipart_uploads(Bucket=bucket.name)


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGKILL])
def test_stopped_change_of_a_folder(bucket, stop, monkeypatch):
    Path("spool").mkdir()
    monkeypatch.setenv("TMPDIR", "spool")
    write_days(OLD, out=bucket.url("out"))
    before = objects(bucket)
    source = csv_of([(day, 0) for day in range(20)])
    command = ["convert", source, bucket.url("out"), "--partition-by", "day", "--overwrite=all"]
    assert stopped_at(bucket, lambda r: r.method in ("PUT", "POST"), stop, *command) == -stop
    if stop == signal.SIGKILL:
        assert "out/_SUCCESS" not in objects(bucket)
        assert before.items() - objects(bucket).items() == {("out/_SUCCESS", b"")}
        assert listed("spool")
        write_days(OLD, out=bucket.url("other"))
    else:
        assert objects(bucket) == before
    assert not listed("spool")
