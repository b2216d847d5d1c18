"""The schema saved beside Protobuf and Thrift data is always the one that reads it right."""

from dataclasses import dataclass
from pathlib import Path

import pytest
from program import attempt, decant, read, refusal, write


@dataclass
class Form:
    name: str
    extension: str
    suffix: str
    swapped: str  # A user's schema, with other numbers than decant would choose.


FORMS = [
    Form(
        "protobuf",
        "pb",
        "proto",
        'syntax = "proto3"; message R { optional int64 a = 2; optional int64 b = 1; }',
    ),
    Form("thrift-compact", "tcompact", "thrift", "struct R { 2: i64 a, 1: i64 b }"),
]
FIRST, SECOND = {"a": 1, "b": 2}, {"a": 3, "b": 4}


@pytest.fixture(params=FORMS, ids=lambda form: form.name)
def form(request):
    write("ab.csv", "a,b\n1,2\n")
    write("ba.csv", "b,a\n4,3\n")
    write(f"own.{request.param.suffix}", request.param.swapped)
    return request.param


def rows(*arguments):
    return sorted(read(*arguments).to_pylist(), key=lambda row: row["a"])


def names(folder="."):
    return sorted(str(path.relative_to(folder)) for path in Path(folder).rglob("*"))


def test_schema_lies_beside_the_file(form):
    Path("out").mkdir()
    decant("convert", "ab.csv", f"out/x.{form.extension}.gz", "--verify")
    decant("convert", "ba.csv", f"out/y.{form.extension}")
    assert f"x.{form.extension}.{form.suffix}" in names("out")
    for inputs in [["out"], ["out/*"], sorted(Path("out").iterdir())]:
        assert rows(*inputs) == [FIRST, SECOND]
    decant("convert", "out", "--in-place", "--to", form.name)
    assert rows("out") == [FIRST, SECOND]
    assert len(names("out")) == 3


def test_overwriting_replaces_or_removes_the_schema(form):
    data, own = f"x.{form.extension}", f"own.{form.suffix}"
    decant("convert", "ab.csv", data)
    before = names()
    decant("convert", "ba.csv", data, "--overwrite")
    assert (rows(data), names()) == ([SECOND], before)
    decant("convert", "ab.csv", data, "--overwrite", "--out-schema", own, "--verify")
    assert "none was found" in refusal("cat", data)
    assert rows(data, "--schema", own) == [FIRST]


def test_users_schema_is_kept(form):
    data = f"x.{form.extension}"
    beside = write(f"{data}.{form.suffix}", form.swapped)
    assert "--overwrite replaces it" in refusal("convert", "ab.csv", data)
    decant("convert", "ab.csv", data, "--out-schema", beside)
    decant("convert", "ba.csv", data, "--out-schema", beside, "--overwrite")
    assert (rows(data), Path(beside).read_text()) == ([SECOND], form.swapped)


def test_failure_leaves_both_as_they_were(form):
    data = f"x.{form.extension}"
    failing = ["convert", "ba.csv", data, "--overwrite", "--check", "a = 0"]
    before = names()
    with pytest.raises(AssertionError, match="a = 0"):
        decant(*failing)
    assert names() == before
    decant("convert", "ab.csv", data)
    with pytest.raises(AssertionError, match="a = 0"):
        decant(*failing)
    assert rows(data) == [FIRST]


def test_schema_that_another_file_shares_is_not_changed(form):
    data = f"x.{form.extension}"
    decant("convert", "ab.csv", data)
    assert "this file too" in refusal("convert", "ba.csv", f"{data}.gz", "--overwrite")
    decant("convert", data, f"{data}.gz")
    assert rows(data, f"{data}.gz") == [FIRST, FIRST]


def test_pipe_needs_a_schema_that_decant_can_print(form):
    assert "--out-schema" in refusal("cat", "ab.csv", "--to", form.name)
    schema = write(f"made.{form.suffix}", decant("schema", "ab.csv", "--as", form.suffix).out)
    data = decant("cat", "ba.csv", "--to", form.name, "--out-schema", schema).out
    assert rows(write(f"x.{form.extension}", data), "--schema", schema) == [SECOND]


def test_files_added_to_a_folder_take_its_numbers(form):
    decant("convert", "ab.csv", "out/", "--to", form.name, "--verify")
    schema = Path(f"out/_schema.{form.suffix}").read_text()
    decant("convert", "ba.csv", "out/", "--append", "--verify")
    assert rows("out") == [FIRST, SECOND]
    assert "'c'" in refusal("convert", write("c.csv", "a,c\n5,6\n"), "out/", "--append")
    own = ["--out-schema", f"own.{form.suffix}"]
    assert "has another" in refusal("convert", "ab.csv", "out/", "--append", *own)
    assert "has another" in refusal("convert", "ab.csv", f"out/x.{form.extension}", *own)
    assert Path(f"out/_schema.{form.suffix}").read_text() == schema

    decant("convert", "ba.csv", "out/", "--to", form.name, "--overwrite")
    assert rows("out") == [SECOND]
    decant("convert", "ab.csv", "out/", "--to", form.name, "--overwrite", *own)
    assert "none was found" in refusal("cat", "out")
    assert "--out-schema" in refusal("convert", "ba.csv", "out/", "--append")
    decant("convert", "ba.csv", "out/", "--append", *own)
    assert rows("out", "--schema", own[1]) == [FIRST, SECOND]


@pytest.mark.parametrize("how", ["--append", "--overwrite"])
def test_partitions_share_one_schema(form, how):
    options = ["out/", "--to", form.name, "--partition-by", "day", "--verify"]
    decant("convert", write("1.csv", "a,day,b\n1,7,2\n"), *options)
    decant("convert", write("2.csv", "day,b,a\n8,4,3\n"), *options, how)
    assert rows("out") == [FIRST | {"day": 7}, SECOND | {"day": 8}]
    assert rows("out/day=8") == [SECOND]


def test_partitions_under_the_users_schema(form):
    own = f"own.{form.suffix}"
    options = ["--to", form.name, "--out-schema", own, "--partition-by"]
    decant("convert", write("1.csv", "a,day,b\n1,7,2\n"), "out/", *options, "day", "--verify")
    assert rows("out/day=7", "--schema", own) == [FIRST]
    assert "partition column" in refusal("convert", "ab.csv", "other/", *options, "a")


@pytest.mark.parametrize("key", ["x.{}", "set/"])
def test_object_store(form, bucket, key):
    url = bucket.url(key.format(form.extension))
    options = ["--to", form.name, "--overwrite"]
    decant("convert", "ab.csv", url, *options)

    def objects():
        return [name for name in bucket.keys() if not name.endswith("/")]  # noqa: SIM118

    before = objects()
    bucket.server.denies = lambda request: (
        request.method in {"PUT", "POST"} and request.path.endswith(form.extension)
    )
    refusal("convert", "ba.csv", url, *options)
    bucket.server.denies = None
    assert (rows(url), objects()) == ([FIRST], before)
    decant("convert", "ba.csv", url, *options)
    assert (rows(url), len(objects())) == ([SECOND], len(before))


def test_schema_behind_a_link_is_not_changed(form):
    own = f"own.{form.suffix}"
    first, second = f"x.{form.extension}", f"y.{form.extension}"
    for data in (first, second):
        decant("convert", "ab.csv", data, "--out-schema", own)
        Path(f"{data}.{form.suffix}").symlink_to(own)
    assert "remove the link" in refusal("convert", "ab.csv", first, "--overwrite")
    decant("convert", "ba.csv", first, "--overwrite", "--out-schema", own)
    assert (rows(first, second), Path(own).read_text()) == ([FIRST, SECOND], form.swapped)


def test_file_behind_a_link_keeps_a_schema_that_fits(form):
    data, link = f"x.{form.extension}", f"latest.{form.extension}"
    decant("convert", "ab.csv", data)
    Path(link).symlink_to(data)
    assert "has another" in refusal("convert", "ba.csv", link, "--overwrite")
    decant("convert", "ba.csv", link, "--overwrite", "--out-schema", f"{data}.{form.suffix}")
    assert rows(data) == [SECOND]


def test_schema_and_compat_take_data(form):
    old, new = f"x.{form.extension}", f"y.{form.extension}"
    decant("convert", "ab.csv", old)
    decant("convert", "ba.csv", new)
    assert decant("schema", old).out.split() == [b"a", b"int64", b"b", b"int64"]
    assert b"it is number" in attempt("compat", old, new).out


def test_inner_message_is_not_written_beside_its_schema(form):
    text = {
        "proto": form.swapped + " message Outer { int64 a = 1; int64 b = 2; R r = 3; }",
        "thrift": form.swapped + " struct Outer { 1: i64 a, 2: i64 b, 3: R r }",
    }[form.suffix]
    data = f"x.{form.extension}"
    options = ["--out-schema", write(f"{data}.{form.suffix}", text), "--out-message"]
    assert "outer type" in refusal("convert", "ab.csv", data, *options, "R")
    decant("convert", "ab.csv", data, *options, "Outer")
    assert rows(data, "--select", "a,b") == [FIRST]


def test_an_enum_given_as_digits_is_verified(form):
    text = {
        "proto": 'syntax = "proto3"; enum E { X = 0; Y = 1; }'
        " message R { E a = 1; repeated E b = 2; }",
        "thrift": "enum E { X, Y } struct R { 1: E a, 2: list<E> b }",
    }[form.suffix]
    schema, data = write(f"e.{form.suffix}", text), f"x.{form.extension}"
    source = write("e.jsonl", '{"a": "1", "b": ["0", "Y", "7"]}')
    decant("convert", source, data, "--out-schema", schema, "--verify")
    assert rows(data, "--schema", schema) == [{"a": "Y", "b": ["X", "Y", "7"]}]
