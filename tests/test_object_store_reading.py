"""Reading from S3."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from program import decant, read, refusal


def parquet_bytes(table, **options):
    sink = pa.BufferOutputStream()
    pq.write_table(table, sink, **options)
    return sink.getvalue().to_pybytes()


def test_an_object_reads_as_the_file_does(bucket):
    table = pa.table({"id": range(1000), "name": [f"n{i}" for i in range(1000)]})
    assert read(bucket.put("a b/100%.parquet", parquet_bytes(table))) == table


def test_folders_globs_and_partitions(bucket):
    for k in "1", "2", "a%2Fb":
        bucket.put(f"t/k={k}/part.csv", f"id\n{len(k)}\n".encode())
    bucket.put("t/_SUCCESS", b"")
    bucket.put("t/_temporary/0/part.csv", b"id\n9\n")
    bucket.put("t2/other.csv", b"id\n9\n")
    expected = {"id": [1, 1, 5], "k": ["1", "2", "a/b"]}
    for key in "t", "t/", "t/*/*.csv", "t/**/*.csv":
        assert read(bucket.url(key)).to_pydict() == expected
    bucket.server.requests.clear()
    assert read(bucket.url("t"), "--where", "k = '1'").num_rows == 1
    assert not [request for request in bucket.server.requests if "k=2" in request.path]


def fetched(bucket):
    spans = [re.findall(r"\d+", r.range) for r in bucket.server.requests if r.range]
    return [int(last) - int(first) + 1 for first, last in spans]


def test_only_the_ranges_that_are_needed_are_fetched(bucket):
    noise = np.random.default_rng(0).random(500_000)
    content = parquet_bytes(pa.table({"id": range(500_000), "x": noise}), row_group_size=50_000)
    url = bucket.put("a.parquet", content)
    assert decant("count", url).out == b"500000\n"
    assert sum(fetched(bucket)) <= 2 * 65536
    assert read(url, "--where", "id = 123456")["x"].to_pylist() == [noise[123456]]
    assert sum(fetched(bucket)) < len(content) / 3


def test_a_long_text_takes_few_requests(bucket):
    url = bucket.put("a.csv", b"id,name\n" + b"1234567,abcdefg\n" * 2_000_000)
    assert decant("count", url).out == b"2000000\n"
    assert len(fetched(bucket)) < 50


def test_failures_name_the_object(bucket):
    assert bucket.url("none.csv") in refusal("count", bucket.url("none.csv"))
    url = bucket.put("a.csv", b"id\n" + b"1\n" * 1000)
    bucket.server.denies = lambda request: request.method == "GET"
    message = refusal("convert", url, "out.csv")
    assert url in message
    assert "denied" in message.lower()


def test_a_secret_in_a_url_is_refused_and_not_shown(bucket):
    for url in f"s3://key:hidden@{bucket.name}/a.csv", "ftp://user:hidden@127.0.0.1/a.csv":
        assert "hidden" not in refusal("count", url)


def lines_of(digit, count):
    return b"id\n" + (digit * 15 + b"\n") * count


@pytest.mark.parametrize("how", ["denies", "drops"])
def test_download_that_fails_midway_names_the_object(bucket, how):
    url = bucket.put("a.csv", lines_of(b"1", 100_000))
    setattr(bucket.server, how, lambda request: request.range and len(fetched(bucket)) > 2)
    assert url in refusal("convert", url, "out.parquet")


@pytest.mark.parametrize(
    ("before", "after", "options", "how"),
    [
        (100_000, 100_000, [], "changed"),
        (100_000, 100_000, ["--limit", 20_000], "changed"),
        (100_000, 200_000, [], "grew"),
        (10, 20, [], "grew"),
        (10, 5, [], "shrank"),
    ],
)
def test_object_that_is_replaced_meanwhile_is_refused(bucket, before, after, options, how):
    url = bucket.put("a.csv", lines_of(b"1", before))

    def replace(request):
        if request.range and len(fetched(bucket)) == (1 if before == 10 else 2):
            bucket.put("a.csv", lines_of(b"2", after))

    bucket.server.denies = replace
    message = refusal("convert", url, "out.parquet", *options)
    assert f"{url}: the file {how} while decant read it" in message
