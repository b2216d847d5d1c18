"""Delta Lake tables give the rows that their logs say, under every command."""

import json
import shutil
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from pathlib import Path
from random import Random

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest
from corpus import each_file, needs_corpus
from delta_logs import (
    actions_of,
    add,
    assert_same_rows,
    by_deltalake,
    changed,
    commit,
    deleting,
    field,
    log_file,
    metadata,
    protocol,
    removal,
    struct_of,
)
from deltalake import DeltaTable, write_deltalake
from program import decant, explained, read, refusal, write, write_stream
from random_filters import Sample
from values import assert_same_list

ID = field("id", "long")


def count(*arguments):
    return int(decant("count", *arguments).out)


def ids(*arguments):
    return read(*arguments)["id"].to_pylist()


def inspected(*arguments):
    return json.loads(decant("inspect", *arguments, "--json").out)


@needs_corpus
@each_file("delta/delta-kernel/*/")
def test_the_kernels_tables_hold_what_it_expects(path):
    want = pq.read_table(path / "expected", coerce_int96_timestamp_unit="us")
    got = read(path / "delta")
    assert got.column_names == want.column_names
    if path.name == "data-reader-partition-values":
        # Its log has no zone, and the Spark that read it was in California.
        place = want.schema.get_field_index("as_timestamp")
        want = want.set_column(place, "as_timestamp", pc.subtract(want[place], timedelta(hours=7)))
    assert_same_rows(got, want)
    assert count(path / "delta") == inspected(path / "delta")["rows"] == len(want)
    decant("validate", path / "delta")


@needs_corpus
@each_file("delta/delta-rs/*/", "delta/delta-kernel/[bv]*/delta", "delta/*/dv-*/delta")
def test_each_version_of_a_public_table_is_as_deltalake_reads_it(path):
    latest = DeltaTable(path).version()
    for version in range(latest + 1):
        assert_same_rows(read(path, "--version", version), by_deltalake(path, version))
    assert inspected(path)["version"] == latest


def lived_in():
    """A table with eight versions, and a checkpoint at the fifth."""

    def rows(first, **more):
        numbers = range(first, first + 30)
        days = [date(2024, 1, 1 + n % 3) if n % 7 else None for n in numbers]
        names = [["a b", "c/d%20", "é=+"][n % 2] for n in numbers]
        return pa.table({"day": days, "id": numbers, "name": names, **more})

    write_deltalake("t", rows(0), partition_by=["name", "day"])
    write_deltalake("t", rows(30), mode="append")
    DeltaTable("t").delete("id % 5 = 0")
    DeltaTable("t").update({"id": "id + 1000"}, predicate="id < 10")
    write_deltalake("t", rows(60, more=[{"a": 1}] * 30), mode="append", schema_mode="merge")
    DeltaTable("t").create_checkpoint()
    write_deltalake(
        "t", rows(90, more=[{"a": 2, "b": "x"}] * 30), mode="append", schema_mode="merge"
    )
    DeltaTable("t").optimize.compact()
    write_deltalake("t", rows(120), mode="overwrite", predicate="id > 100", schema_mode="merge")


def test_every_version_of_a_table_that_changed():
    lived_in()
    for version in range(8):
        got, want = read("t", "--version", version), by_deltalake("t", version)
        assert got.column_names == [f.name for f in DeltaTable("t", version).schema().fields]
        assert_same_rows(got, want)
        assert count("t", "--version", version) == len(want)
    for version in range(5):
        log_file(version).unlink()
    assert_same_rows(read("t"), want)
    assert "cleaned out of the log; the next version that it still has is 4" in refusal(
        "count", "t", "--version", 3
    )
    assert "the latest is 7" in refusal("count", "t", "--version", 8)


def test_every_command_takes_a_table():
    lived_in()
    want = by_deltalake("t", 2)
    decant("convert", "t", "old.parquet", "--version", 2, "--verify")
    assert_same_rows(pq.read_table("old.parquet"), want)
    decant("diff", "t", "old.parquet", "--version", 2)
    assert "no input is one" in refusal("count", "old.parquet", "--version", 2)
    assert len(decant("head", "t", "-n", 3).out.splitlines()) == 3
    assert b"struct<a: int64, b: string>" in decant("schema", "t").out
    assert b"delta, 48 rows" in decant("validate", "t", "--version", 2).out
    decant("compat", "old.parquet", "t", "--mode", "backward")
    assert count("t", "old.parquet") == count("t") + len(want)
    files = read("t", "--filename-column", "file")["file"].to_pylist()
    assert {Path(name).is_file() for name in files} == {True}


def test_inspect_shows_the_log():
    lived_in()
    found, table = inspected("t"), DeltaTable("t")
    assert (found["version"], found["checkpoint"], found["formats"]) == (7, 4, ["delta"])
    assert (found["files"], found["rows"]) == (len(table.file_uris()), len(by_deltalake()))
    assert found["partitioned_by"] == {"name": 2, "day": 4}
    assert found["protocol"]["reader"] == 1
    history = [(one["version"], one["operation"]) for one in table.history()]
    assert [(one["version"], one["operation"]) for one in found["history"]] == history
    assert len(inspected("t", "--version", 2)["history"]) == 3
    assert b"OPTIMIZE" in decant("inspect", "t").out
    assert inspected("t", "--scan")["rows"] == found["rows"]


def test_a_table_without_files_has_its_columns():
    commit(0, protocol(), metadata(ID, field("k", "date"), partitions=["k"]))
    assert read("t").schema == pa.schema({"id": pa.int64(), "k": pa.date32()})
    assert count("t") == count("t", "--where", "k = '2024-01-01' and id > 1") == 0
    assert inspected("t")["files"] == 0
    decant("validate", "t")


PARTITIONS = [
    ("string", "007", "007"),
    ("byte", "-7", -7),
    ("boolean", "true", True),
    ("float", "1.0E10", 1e10),
    ("double", "-Infinity", float("-inf")),
    ("decimal(12,10)", "0E-10", Decimal(0)),
    ("binary", "\1é", "\1é".encode()),
    ("date", "0001-01-01", date.min),
    ("timestamp", "2024-01-02 03:04:05.6", datetime(2024, 1, 2, 3, 4, 5, 600_000, UTC)),
    ("timestamp", "2024-01-02T03:04:05.000006Z", datetime(2024, 1, 2, 3, 4, 5, 6, UTC)),
    ("timestamp_ntz", "2024-01-02 03:04:05", datetime(2024, 1, 2, 3, 4, 5)),
]


def test_partition_values_come_from_the_log_and_have_the_schemas_types():
    names = [f"p{n}" for n in range(len(PARTITIONS))]
    kinds, texts, wanted = zip(*PARTITIONS, strict=True)
    commit(
        0,
        protocol("timestampNtz"),
        metadata(*map(field, names, kinds, strict=True), ID, partitions=names),
        add("p0=x/a", {"id": [1], "p0": ["y"]}, dict(zip(names, texts, strict=True))),
        add("b", {"id": [2]}, dict.fromkeys(names)),
        add("c", {"id": [3]}, dict.fromkeys(names, "")),
    )
    rows = [list(row.values()) for row in read("t", "--null", "007").to_pylist()]
    assert rows == [[*wanted, 1], [*[None] * len(names), 2], [*[None] * len(names), 3]]
    commit(1, add("d", {"id": [4]}, {"p1": "300"}))
    assert "t/d" in refusal("cat", "t")


@pytest.mark.parametrize("mapping", ["name", "id"])
def test_columns_are_mapped_at_every_depth(mapping):
    def stored(name, number, kind):
        own = name if mapping == "name" else f"other{number}"
        return pa.field(own, kind, metadata={"PARQUET:field_id": str(number)})

    # The names are swapped, one field was dropped, and one is new.
    inner = pa.struct(
        [stored("a", 1, pa.int64()), stored("n", 2, pa.int8()), stored("b", 3, "str")]
    )
    logical = struct_of(
        field("a", "string", "b", 3), field("b", "long", "a", 1), field("n", "long", "new", 4)
    )
    schema = pa.schema(
        [
            stored("s", 5, inner),
            stored("l", 6, pa.list_(inner)),
            stored("m", 7, pa.map_(pa.string(), inner)),
            stored("id", 8, pa.string()),
            stored("i", 9, pa.int64()),
        ]
    )
    record = (1, 2, "x")
    columns = [[record, None], [[record], []], [[("k", record)], None], ["gone"] * 2, [10, 11]]
    commit(
        0,
        protocol("columnMapping"),
        metadata(
            field("id", "long", "i", 9),
            field("part", "integer", "p", 10),
            field("map", {"type": "map", "keyType": "string", "valueType": logical}, "m", 7),
            field("list", {"type": "array", "elementType": logical}, "l", 6),
            field("struct", logical, "s", 5),
            partitions=["part"],
            mapping=mapping,
        ),
        add(
            "a",
            pa.table(columns, schema),
            {"p": "5"},
            {"minValues": {"i": 10}, "maxValues": {"i": 11}},
        ),
    )
    one = {"a": "x", "b": 1, "n": None}
    assert read("t").to_pylist() == [
        {"id": 10, "part": 5, "map": [("k", one)], "list": [one], "struct": one},
        {"id": 11, "part": 5, "map": None, "list": [], "struct": None},
    ]
    got = read("t", "--select", "list.n,struct.n,id", "--where", "struct.b = 1")
    assert got.to_pylist() == [{"list.n": [None], "struct.n": None, "id": 10}]
    assert explained("cat", "t", "--where", "id > 11")["files"] == (0, 1)
    assert explained("cat", "t", "--where", "struct.b > 1")["row groups"] == (0, 1)
    assert inspected("t", "--select", "struct.a")["columns"][0]["min"] == "x"
    if mapping == "id":
        commit(1, add("b", {"i": [12]}))
        assert "by their ids, and this file has none" in refusal("cat", "t")


def test_old_files_take_the_types_that_columns_were_widened_to():
    late = datetime(9999, 12, 31, 1, 2, 3, 4)
    columns = {
        "long": (pa.array([-3], pa.int8()), -3),
        "double": (pa.array([0.1], pa.float32()), 0.10000000149011612),
        "decimal(20,4)": (pa.array([Decimal("1.25")]), Decimal("1.25")),
        "decimal(12,2)": (pa.array([7], pa.int32()), Decimal(7)),
        "timestamp_ntz": (pa.array([date(2024, 1, 2)]), datetime(2024, 1, 2)),
        "timestamp": (pa.array([late]), late.replace(tzinfo=UTC)),
        "string": (pa.array(["a"]).dictionary_encode(), "a"),
    }
    stored = {kind.upper(): own for kind, (own, _) in columns.items()}
    commit(
        0,
        protocol("typeWidening", "timestampNtz"),
        metadata(*[field(kind, kind) for kind in columns]),
        add("a", stored, use_deprecated_int96_timestamps=True),
    )
    assert read("t").to_pylist() == [{kind: want for kind, (_, want) in columns.items()}]
    assert count("t", "--where", '"long" < 300 and "double" > 0.1') == 1
    fine = {"timestamp": pa.array([1], pa.timestamp("ns"))}
    commit(1, add("b", fine, use_deprecated_int96_timestamps=True))
    assert "does not fit microseconds" in refusal("cat", "t")


@pytest.mark.parametrize("storage", ["i", "u", "p"])
def test_deleted_rows_are_never_seen(storage):
    rng, rows = Random(storage), 200_000
    deleted = {0, rows - 1, *rng.sample(range(70_000), 30_000), *range(95_000, 160_000)}
    whole = add(
        "a", {"id": range(rows), "s": [[n % 9] for n in range(rows)]}, row_group_size=50_000
    )
    lists = field("s", {"type": "array", "elementType": "long", "containsNull": True})
    commit(0, protocol("deletionVectors"), metadata(ID, lists), whole, add("b", {"id": [rows]}))
    first = deleting(whole, {5}, storage)
    commit(1, removal(whole), first)
    commit(2, deleting(whole, deleted, storage), removal(first))
    live = [n for n in range(rows + 1) if n not in deleted]
    got = read("t")
    assert_same_list(got["id"].to_pylist(), live)
    assert_same_list(got["s"].to_pylist()[:-1], [[n % 9] for n in live[:-1]])
    assert sorted(by_deltalake()["id"].to_pylist()) == live
    assert (count("t"), count("t", "--version", 1)) == (len(live), rows)
    assert ids("t", "--limit", 100) == live[:100]
    for low, high in [(0, 40), (49_990, 50_020), (60_000, 170_000), (100_000, 150_000)]:
        where, want = f"id between {low} and {high}", [n for n in live if low <= n <= high]
        assert_same_list(ids("t", "--where", where), want)
        assert count("t", "--where", where) == len(want)
    found = inspected("t")
    assert (found["rows"], found["deleted_rows"]) == (len(live), len(deleted))
    assert found["columns"][0]["lower_bound"] == 0


def test_advise_measures_the_rows_that_are_left():
    whole = add("a", {"id": range(5000)})
    commit(0, protocol("deletionVectors"), metadata(ID), deleting(whole, range(0, 5000, 2)))
    assert b"2,500 rows" in decant("advise", "t", "--formats", "csv").out


@pytest.mark.parametrize("seed", range(3))
def test_pruned_and_unpruned_scans_agree(seed):
    rng, rows = Random(seed), 3000
    lacking = ["uint8", "uint32", "uint64", "half", "code", "id", "clock", "second", "instant"]
    sample = Sample(rng, rows, lacking)
    keys = [["flag"], [], []][seed]
    for first in range(0, rows, 250):
        rows_here = sample.table.take(list(range(first, first + 250)))  # A slice aborts it.
        write_deltalake("t", rows_here, mode="append", partition_by=keys)
    if seed == 1:
        files = [one for n in range(12) for one in actions_of(n) if "add" in one]
        vectors = [deleting(one, rng.sample(range(250), 100)) for one in files]
        commit(12, protocol("deletionVectors", "timestampNtz"), *map(removal, files), *vectors)
    if seed == 2:
        only_typed = {"writeStatsAsJson": "false", "writeStatsAsStruct": "true"}
        table = DeltaTable("t")
        table.alter.set_table_properties(
            {f"delta.checkpoint.{k}": v for k, v in only_typed.items()}
        )
        table.create_checkpoint()
        assert "stats_parsed" in str(pq.read_schema(log_file(12, "checkpoint.parquet")))
    whole = read("t")
    assert len(whole) == (1800 if seed == 1 else rows)
    write_stream("whole.arrows", whole)
    skipped = 0
    for _ in range(40):
        options = ["--where", sample.condition(), "--select", sample.selection()]
        got = decant("cat", "t", *options, "--explain")
        want = decant("cat", "whole.arrows", *options)
        assert_same_list(got.out.splitlines(), want.out.splitlines(), str(options))
        skipped += int(got.err.split("files: ")[1].split("skipped ")[1].split()[0])
    assert skipped > 30


@pytest.mark.parametrize(
    ("kind", "value", "low", "high", "kept", "ruled_out"),
    [
        ("string", "abcz", "abc", "abc", "> 'abcy'", "> 'abd'"),
        ("string", "ab🙂", "ab", "ab\ufffd", "= 'ab🙂'", "< 'ab'"),
        ("double", float("nan"), 1, 2, "> 5", "< 0"),
        ("decimal(20,0)", Decimal(10**19 + 1), 1e19, 1e19, "> 10000000000000000000", "< 5"),
        (
            "timestamp",
            datetime(2024, 1, 1, 0, 0, 0, 999, UTC),
            "2023-12-31T16:00:00.000-08:00",
            "2024-01-01T00:00:00.000Z",
            "> '2024-01-01 00:00:00.000998Z'",
            "> '2024-01-01 00:00:00.001Z'",
        ),
    ],
)
def test_bounds_that_were_cut_or_rounded_lose_no_row(kind, value, low, high, kept, ruled_out):
    stats = {"minValues": {"v": low}, "maxValues": {"v": high}}
    commit(0, protocol(), metadata(field("v", kind)), add("a", {"v": [value]}, stats=stats))
    assert count("t", "--where", f"v {kept}") == 1
    assert explained("count", "t", "--where", f"v {ruled_out}")["files"] == (0, 1)


def test_a_null_count_without_bounds_skips_no_file():
    unknown = {"minValues": {}, "maxValues": {}, "nullCount": {"v": 0}}
    known = {"minValues": {"v": 1}, "maxValues": {"v": 1}, "nullCount": {"v": 0}}
    files = [add("a", {"v": [None, 5]}, stats=unknown), add("b", {"v": [1]}, stats=known)]
    commit(0, protocol(), metadata(field("v", "long")), *files)
    assert count("t", "--where", "v is null") == 1
    assert explained("count", "t", "--where", "v is null")["files"] == (1, 1)


def test_a_count_comes_from_the_log_where_that_has_it():
    files = [add(f"f{k}", {"id": range(k)}, {"k": str(k)}) for k in (1, 2, 3)]
    commit(0, protocol(), metadata(ID, field("k", "long"), partitions=["k"]), *files)
    counts = explained("count", "t", "--where", "k % 2 = 1")
    assert (counts["partitions"], counts["bytes"][0]) == ((2, 1), 0)
    assert count("t", "--where", "k % 2 = 1") == 4
    assert count("t", "--where", "k > '2'", "--cast", "k=string") == 3
    commit(1, changed(files[2], stats=None), changed(files[1], stats="{"))
    assert count("t") == 6


def test_a_table_is_never_read_as_loose_files():
    files = [add(name, {"id": [1]}) for name in ["a.parquet", "b.parquet", "k=1/c", "Xy/d"]]
    commit(0, protocol(), metadata(ID), files[0])
    Path("link").symlink_to("t/k=1")
    for inputs in [
        *(["t/*.parquet"], ["t/**/*.parquet"], ["*/a.parquet"], ["t/k=1"], ["t/Xy"], ["link"]),
        *(["."], ["t/a.parquet", "t/b.parquet"], ["t/k=1/c", "t/Xy/d"], ["t", "--from", "parquet"]),
    ]:
        assert "this is a Delta Lake table" in refusal("count", *inputs), inputs
    assert "this is a Delta Lake table" in refusal("count", ".", cwd="t/k=1")
    assert count("t/b.parquet") == count("t/", "--from", "delta") == 1
    assert "is a folder with _delta_log" in refusal("count", "t/a.parquet", "--from", "delta")
    assert "is a folder" in refusal("count", write("a.delta", "id\n1\n"))
    for region in ["east", "west"]:
        shutil.copytree("t", f"lake/region={region}")
    assert read("lake/*")["region"].to_pylist() == ["east", "west"]


def test_a_log_leads_outside_its_table_only_when_asked():
    inside, outside = add("a b%.parquet", {"id": [1]}), add("../out.parquet", {"id": [2]})
    uri = Path("t/a b%.parquet").resolve().as_uri()
    commit(0, protocol(), metadata(ID), changed(inside, path=uri))
    assert ids("t") == [1]
    commit(1, removal(changed(inside, path="a%20b%25.parquet")))
    assert ids("t") == []
    full = Path("out.parquet").resolve()
    for path in ["../out.parquet", "x/%2E%2E/%2e%2e/out.parquet", str(full), f"file:{full}"]:
        commit(2, changed(outside, path=path))
        assert "--follow-links reads it" in refusal("cat", "t")
        assert ids("t", "--follow-links") == [2]


def test_a_table_in_an_object_store(bucket):
    lived_in()
    for path in Path("t").rglob("*"):
        if path.is_file():
            bucket.put(f"lake/{path}", path.read_bytes())
    url = bucket.url("lake/t")
    assert read(url).equals(read("t"))
    assert count(url, "--version", 1, "--where", "id < 9") == 9
    assert "this is a Delta Lake table" in refusal("count", url + "/*/*/*.parquet")
    assert "this is a Delta Lake table" in refusal("count", bucket.url("lake"))
    gone = read("t", "--filename-column", "file")["file"][0].as_py()
    bucket.client.delete_object(Bucket=bucket.name, Key=f"lake/{gone}")
    assert "it is missing" in refusal("cat", url)
