"""Tables that decant writes, read by deltalake and Polars; and theirs, changed by decant."""

import json
import os
import shutil
from datetime import UTC, date, datetime
from decimal import Decimal
from pathlib import Path

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from delta_writing import actions, alter, by_deltalake, commit, commits, pairs, put
from deltalake import DeltaTable, write_deltalake
from folders import csv_of, harmless_refusal, names
from program import decant, json_lines, read, write, write_stream
from values import assert_same_values, values

OLD = [(1, 10), (2, 11)]
NEW = [(2, 20), (3, 21)]


def refused(rows, *options):
    source = write_stream("new.arrows", rows) if isinstance(rows, pa.Table) else csv_of(rows)
    return harmless_refusal("convert", source, "t", "--to", "delta", *options)


def columns(table="t"):
    return {field.name: field.type for field in read(table).schema}


def statistics():
    [add] = actions("add")
    return json.loads(add["stats"], parse_float=Decimal)


def test_table_is_named_by_option_extension_or_its_log():
    put(OLD)
    decant("convert", csv_of(OLD), "days.delta")
    decant("convert", csv_of(NEW), "t", "--append")
    assert (pairs("days.delta"), pairs()) == (OLD, OLD + NEW)
    assert actions("protocol", 0) == [{"minReaderVersion": 1, "minWriterVersion": 2}]
    history = DeltaTable("t").history()
    assert [entry["operationParameters"]["mode"] for entry in history] == [
        "Append",
        "ErrorIfExists",
    ]


@pytest.mark.parametrize(
    ("layout", "mode", "rows"),
    [
        ([], "--append", OLD + NEW),
        ([], "--overwrite", NEW),
        (["--partition-by", "day"], "--append", OLD + NEW),
        (["--partition-by", "day"], "--overwrite", OLD[:1] + NEW),
        (["--partition-by", "day"], "--overwrite=all", NEW),
    ],
)
def test_each_change_is_one_version_and_the_old_one_stays(layout, mode, rows):
    put(OLD, *layout)
    assert "the table exists" in refused(NEW)
    put(NEW, mode, "--verify")
    assert pairs() == rows
    assert len(commits()) == 2
    assert sorted(pl.read_delta("t", version=0)["id"]) == [10, 11]
    is_partitioned = bool(layout) and mode != "--overwrite=all"
    assert DeltaTable("t").metadata().partition_columns == (["day"] if is_partitioned else [])


def test_only_overwrite_all_changes_columns_and_partitioning():
    put(OLD, "--partition-by", "day")
    identity = DeltaTable("t").metadata().id
    other = pa.table({"word": ["a"], "n": [1.5]})
    assert "--merge-schema" in refused(other, "--overwrite")
    assert "partitioned by day" in refused(NEW, "--append", "--partition-by", "id")
    put(other, "--overwrite=all", "--partition-by", "word")
    assert by_deltalake().select(["word", "n"]).to_pylist() == other.to_pylist()
    assert DeltaTable("t").metadata().id == identity


def test_no_rows():
    put(OLD, "--partition-by", "day")
    for mode in ("--append", "--overwrite"):
        assert "as it was" in put([], mode).err
    assert len(commits()) == 1
    put(OLD, table="flat")
    assert "now empty" in put([], "--overwrite", table="flat").err
    assert pairs("flat") == []
    assert "needs a column" in harmless_refusal("convert", write("none.csv", ""), "none.delta")


def test_places_that_are_refused():
    Path("t").mkdir()
    write("t/notes.txt", "precious")
    for mode in ([], ["--append"], ["--overwrite=all"]):
        assert "is no Delta table" in refused(OLD, *mode)
    Path("t/_delta_log").mkdir()
    assert "has no version" in refused(OLD, "--append")
    Path("t/notes.txt").unlink()
    put(OLD, "--partition-by", "day")
    for output in ("t/extra.parquet", "t/day=1/extra.parquet", "t/day=9/", "t/inner.delta"):
        assert "lies in the Delta table" in harmless_refusal("convert", "new.csv", output)
    plain = ["convert", "new.csv", "t", "--to", "parquet", "--overwrite=all"]
    assert "this is a Delta table" in harmless_refusal(*plain)
    assert "standard output" in harmless_refusal("cat", "new.csv", "--to", "delta")
    assert "does not apply" in harmless_refusal("convert", "new.csv", "a.orc", "--merge-schema")


def test_object_store_is_refused_before_any_request(bucket):
    assert "put-if-absent" in harmless_refusal("convert", csv_of(OLD), bucket.url("t.delta"))
    assert not bucket.server.requests


def test_append_follows_the_schema():
    fields = [("id", pa.int32(), False), ("price", pa.string()), ("note", pa.string())]
    schema = pa.schema([pa.field(*field) for field in fields])
    write_deltalake("t", pa.table([[1], ["x"], ["y"]], schema=schema))
    decant("convert", write("a.csv", "price,id\n1.50,2\n"), "t", "--append")
    assert by_deltalake(where="id = 2").to_pylist() == [{"id": 2, "price": "1.50", "note": None}]
    for text, message in [
        ("id\n3000000000\n", "line 2, column 'id'"),
        ("id,note\n,a\n", "NOT NULL"),
        ("note\na\n", "NOT NULL"),
        ("id,extra\n3,a\n", "--merge-schema"),
    ]:
        assert message in harmless_refusal("convert", write("b.csv", text), "t", "--append")
    for mode in ([], ["--merge-schema"]):
        assert "NOT NULL" in refused(pa.table({"id": [3, None]}), "--append", *mode)
        assert "column 'id'" in refused(pa.table({"id": [0.5]}), "--append", *mode)


@pytest.mark.parametrize("transform", [[], ["--sort-by", "id"]])
def test_merge_schema_adds_columns_and_nested_fields(transform):
    old = {"id": 1, "code": "x", "who": {"since": "long ago"}, "items": [{"n": 1}]}
    new = {"id": 2, "code": "2024-01-31T10:00:00+02:00", "extra": 1.5}
    new |= {"who": {"age": 7, "since": "2024-01-31T10:00:00+02:00"}, "items": [{"m": True}]}
    decant("convert", write("old.jsonl", json.dumps(old)), "t", "--to", "delta")
    nested = write("nested.jsonl", json.dumps({"who": new["who"]}))
    assert "--merge-schema" in harmless_refusal("convert", nested, "t", "--append")
    options = ["--from", "jsonl", "--append", "--merge-schema", *transform]
    decant("convert", "-", "t", *options, stdin=json.dumps(new).encode())
    old |= {
        "extra": None,
        "who": {"since": "long ago", "age": None},
        "items": [{"n": 1, "m": None}],
    }
    new["items"] = [{"n": None, "m": True}]
    assert by_deltalake(where="true order by id").to_pylist() == read("t").to_pylist() == [old, new]
    assert "same name" in refused(pa.table({"ID": [3]}), "--append", "--merge-schema")


@pytest.mark.parametrize(
    ("kind", "value", "text"), [(pa.binary(), b"ab", "YWI="), (pa.float32(), 0.1, 0.1)]
)
def test_merge_schema_parses_nested_bytes_and_floats(kind, value, text):
    put(pa.table({"o": pa.array([{"x": value}], pa.struct([("x", kind)]))}))
    options = ["t", "--append", "--merge-schema"]
    decant("convert", write("same.jsonl", json.dumps({"o": {"x": text}, "n": 1})), *options)
    old, new = read("t").to_pylist()
    assert new == {"o": old["o"], "n": 1}
    wider = write("wider.jsonl", json.dumps({"o": {"x": text, "y": 1}}))
    assert "text adds no field" in harmless_refusal("convert", wider, *options)


def test_merge_schema_prints_no_number_into_a_string():
    inner = {"s": pa.string(), "m": pa.map_(pa.string(), pa.string())}
    inner["n"] = pa.map_(pa.string(), pa.float64())
    put(pa.table({"o": pa.array([{"s": "a"}], pa.struct(inner))}))
    options = ["t", "--append", "--merge-schema"]
    for value in ["1.50", "[1.50]", '{"a": 1.50}', '"x"}}\n{"o": {"s": 1.50']:
        text = write("number.jsonl", '{"o": {"s": ' + value + "}}")
        assert "does not fit string: '1.50'" in harmless_refusal("convert", text, *options)
    text = write("in_map.jsonl", '{"o": {"m": {"k": 1.50}}}')
    assert "does not fit string: '1.50'" in harmless_refusal("convert", text, *options)
    text = write("fits.jsonl", '{"o": {"s": "1.50", "m": {"k": "v"}, "n": {"k": 1.50}, "new": 1}}')
    decant("convert", text, *options)
    added = read("t")["o"][1].as_py()
    assert added == {"s": "1.50", "m": [("k", "v")], "n": [("k", 1.5)], "new": 1}


def test_timestamp_without_a_zone_is_a_feature():
    put(OLD)
    at = datetime(2024, 1, 31, 10, 0, 0, 1)
    rows = pa.table({"id": [20], "at": pa.array([at], pa.timestamp("ns"))})
    assert "timestampNtz" in put(rows, "--append", "--merge-schema").err
    protocol = DeltaTable("t").protocol()
    assert protocol.reader_features == ["timestampNtz"]
    assert sorted(protocol.writer_features) == ["appendOnly", "invariants", "timestampNtz"]
    assert by_deltalake(where="id = 20")["at"].to_pylist() == [at]


def test_nanoseconds_are_refused_by_value():
    rows = pa.table({"at": pa.array([1000, 1001], pa.timestamp("ns", "UTC"))})
    assert "column 'at'" in refused(rows)
    put(rows, "--cast", "at=timestamptz")
    assert values(by_deltalake()["at"]) == [1000, 1000]


def test_original_types_hold_until_another_writer_adds_rows():
    rows = pa.table({"n": pa.array([1], pa.uint8()), "N": pa.array([90], pa.duration("s"))})
    put(rows)
    put(rows, "--append")
    assert read("t").schema == rows.schema
    assert "column 'n'" in refused(pa.table({"n": [-1]}), "--append")
    assert by_deltalake().to_pylist() == [{"n": 1, "N_2": 90}] * 2
    write_deltalake("t", pa.table({"n": pa.array([-1], pa.int16()), "N_2": [0]}), mode="append")
    put(rows, "--append")
    decant("convert", "t", "--in-place")
    assert columns() == {"n": pa.int16(), "N": pa.int64()}
    assert sorted(read("t")["n"].to_pylist()) == [-1, 1, 1, 1]
    put(rows, "--overwrite")
    assert read("t").schema == rows.schema


def test_column_of_nulls_takes_strings_later():
    put(pa.table({"id": [1], "note": [None]}))
    put(pa.table({"id": [2], "note": ["a"]}), "--append")
    assert read("t")["note"].to_pylist() == [None, "a"]


def test_names_that_differ_in_case_at_any_depth():
    inner = pa.array([{"Ä": 1, "ä": 2}])
    rows = pa.table([[1], [2], inner, [3]], names=["a", "A", "a_2", "unit price"])
    put(rows, "--partition-by", "A")
    assert_same_values(read("t"), rows)
    [theirs] = by_deltalake().to_pylist()
    assert theirs == {"a": 1, "A_3": 2, "a_2": {"Ä": 1, "ä_2": 2}, "unit price": 3}


KEYS = {
    "string": ["a b", "a/b=c%20d+", "Łódź:#?", "__HIVE_DEFAULT_PARTITION__", '"\\', " ", "007"],
    "bool": [True, False],
    "int": [-1, 2**63 - 1],
    "double": [0.1, 1e30, -5.0],
    "decimal": [Decimal("-0.50"), Decimal("12345678901234567890.10")],
    "date": [date(1, 1, 1), date(9999, 12, 31)],
    "local": [datetime(1969, 12, 31, 23, 59, 59, 1), datetime(2024, 1, 31)],
    "instant": [datetime(2024, 1, 31, 1, 2, 3, 4000, UTC), datetime(2024, 1, 31, tzinfo=UTC)],
}


@pytest.mark.parametrize("kind", KEYS)
def test_partition_values(kind):
    keys = [*KEYS[kind], None]
    put(pa.table({"day": keys, "id": range(len(keys))}), "--partition-by", "day")
    assert pairs() == [(key, i) for i, key in enumerate(keys)]
    # Their spelling of a value is the same partition.
    theirs = pa.table({"day": keys[1:], "id": range(100, 99 + len(keys))})
    write_deltalake(
        "t", theirs.filter([key != KEYS["string"][3] for key in keys[1:]]), mode="append"
    )
    put(pa.table({"day": keys[1:], "id": range(201, 200 + len(keys))}), "--overwrite")
    assert pairs() == [(key, i and 200 + i) for i, key in enumerate(keys)]


@pytest.mark.parametrize(
    ("keys", "message"),
    [(["a", ""], "empty string"), ([b"a"], "bytes"), (pa.array([10**7], pa.date32()), "year")],
)
def test_partition_values_that_would_not_come_back(keys, message):
    assert message in refused(pa.table({"k": keys, "id": range(len(keys))}), "--partition-by", "k")


BOUNDED = {
    "byte": pa.array([-128, 127, -1], pa.int8()),
    "long": pa.array([2**63 - 1, -(2**63), 2**53 + 1]),
    "float": pa.array([0.1, 0.7, 0.3], pa.float32()),
    "double": pa.array([1.0, float("nan"), 5e-324]),
    "infinite": pa.array([1.0, float("inf"), float("-inf")]),
    "narrow": pa.array([Decimal("-0.0000001"), Decimal("0.0000002"), Decimal(0)]),
    "wide": pa.array([Decimal(f"{'9' * 27}.{n}000000001") for n in (3, 1, 2)]),
    "text": pa.array(["é" * 80 + "z", "é" * 80, 'a"\n']),
    "last": pa.array(["\U0010ffff" * 30, "", "a"]),
    "flag": pa.array([True, False, True]),
    "day": pa.array([date(9999, 12, 31), date(1, 1, 1), date(2024, 2, 29)]),
    "instant": pa.array([1_000_001, -999, 1_000_999], pa.timestamp("us", "UTC")),
    "local": pa.array([1_000_001, -999, 1_000_999], pa.timestamp("us")),
}


def test_filters_that_use_the_statistics_miss_no_row():
    rows = pa.table({"id": range(3), **BOUNDED})
    # Two row groups in one file, then each value as its own file's bounds, then only nulls.
    put(rows, "--row-group-size", 2)
    for row in range(3):
        put(rows.slice(row, 1), "--append")
    put(pa.table({"id": [3]}), "--append")
    whole = pl.from_arrow(read("t"))
    table = DeltaTable("t").to_pyarrow_dataset()
    for name, column in BOUNDED.items():
        for value in (None, *column):
            if value is None:
                ours, arrows = pl.col(name).is_null(), pa.compute.field(name).is_null()
            else:
                ours = pl.col(name) == pl.from_arrow(pa.repeat(value, 1)).first()
                arrows = pa.compute.field(name) == value
            expected = sorted(whole.filter(ours)["id"])
            assert expected
            assert sorted(pl.scan_delta("t").filter(ours).collect()["id"]) == expected, (
                name,
                value,
            )
            if str(value) != "nan":
                found = table.to_table(["id"], filter=arrows)["id"].to_pylist()
                assert sorted(found) == expected, (name, value)


def test_statistics_are_bounds():
    nested = [{"a": 2, "b": [1]}, None, {"a": None, "b": None}]
    put(pa.table({"s": nested, "raw": [b"a", None, b"b"], **BOUNDED}), "--row-group-size", 2)
    stats = statistics()
    bounds = {name: (least, stats["maxValues"][name]) for name, least in stats["minValues"].items()}
    assert stats["numRecords"] == 3
    assert stats["nullCount"] == {"s": {"a": 2}, "raw": 1, **dict.fromkeys(BOUNDED, 0)}
    assert bounds.keys() == {"s", *BOUNDED} - {"double", "infinite", "last"}
    for name in ("byte", "long", "narrow", "wide", "flag"):
        assert bounds[name] == (min(BOUNDED[name].to_pylist()), max(BOUNDED[name].to_pylist()))
    assert [*map(float, bounds["float"])] == BOUNDED["float"].to_pylist()[:2]
    assert bounds["text"][0] == 'a"\n'
    assert "é" * 80 + "z" < bounds["text"][1] < "ë"
    assert bounds["instant"] == ("1969-12-31T23:59:59.999Z", "1970-01-01T00:00:01.001Z")
    assert bounds["local"] == ("1969-12-31T23:59:59.999", "1970-01-01T00:00:01.001")


@pytest.mark.parametrize(
    ("properties", "indexed"),
    [
        ({}, [f"c{i}" for i in range(32)]),
        ({"delta.dataSkippingNumIndexedCols": "1"}, ["c0"]),
        ({"delta.dataSkippingStatsColumns": "c39, `C2`"}, ["c2", "c39"]),
    ],
)
def test_table_says_which_columns_have_statistics(properties, indexed):
    rows = pa.table({f"c{i}": [i] for i in range(40)})
    put(rows)
    alter(properties=properties)
    put(rows, "--append")
    assert list(statistics()["minValues"]) == indexed


def test_options_of_parquet_files_apply():
    rows = pa.table({"day": [1] * 30_000, "id": range(30_000)})
    put(rows, "--max-file-size", "40kB", "--compression", "none", "--bloom", "id", "--verify")
    sizes = [Path("t", add["path"]).stat().st_size for add in actions("add")]
    assert sizes == [add["size"] for add in actions("add")]
    assert len(sizes) > 5
    assert max(sizes) <= 40_000
    assert_same_values(read("t"), rows)
    alter(properties={"delta.parquet.compression.codec": "SNAPPY"})
    put(NEW, "--append")
    metadata = pq.read_metadata(Path("t", actions("add")[0]["path"]))
    assert metadata.row_group(0).column(0).compression == "SNAPPY"


def test_table_is_its_own_input():
    put(OLD + NEW, "--partition-by", "day")
    decant("convert", "t", "t", "--overwrite=all", "--where", "id > 10")
    decant("convert", "t", "t", "--append", "--where", "id = 21")
    assert pairs() == [OLD[1], *NEW, NEW[1]]
    assert not actions("commitInfo")[0]["isBlindAppend"]
    decant("convert", "t", "t", "--overwrite", "--version", 0)
    assert pairs() == OLD + NEW


def test_in_place_compacts_without_changing_data():
    put(OLD, "--partition-by", "day")
    alter(["appendOnly"], {"delta.appendOnly": "true"})
    put(NEW, "--append")
    assert "appendOnly" in refused(NEW, "--overwrite")
    for option in (
        ["--where", "id > 10"],
        ["--select", "id,day"],
        ["--version", 0],
        ["--distinct"],
    ):
        assert "only compacts" in harmless_refusal("convert", "t", "--in-place", *option)
    decant("convert", "t", "--in-place", "--sort-by", "id:desc")
    assert [file["dataChange"] for file in actions("add") + actions("remove")] == [False] * 7
    assert read("t", "--where", "day = 2")["id"].to_pylist() == [20, 11]
    assert pairs() == OLD + NEW


@pytest.mark.parametrize(
    ("feature", "properties", "column_metadata"),
    [
        ("invariants", None, {"delta.invariants": '{"expression": {"expression": "id > 3"}}'}),
        ("checkConstraints", {"delta.constraints.small": "id < 3"}, None),
        ("generatedColumns", None, {"delta.generationExpression": "day + 1"}),
        ("identityColumns", None, {"delta.identity.start": 1}),
        ("allowColumnDefaults", None, {"CURRENT_DEFAULT": "7"}),
        ("inCommitTimestamp", {"delta.enableInCommitTimestamps": "true"}, None),
        ("icebergCompatV2", {"delta.enableIcebergCompatV2": "true"}, None),
        ("rowTracking", None, None),
        ("clustering", None, None),
        ("somethingNew", None, None),
    ],
)
def test_active_feature_is_refused_by_name(feature, properties, column_metadata):
    put(OLD)
    if properties or column_metadata:
        alter([feature])
        put(NEW, "--append")
    alter([feature], properties, column_metadata)
    for mode in ("--append", "--overwrite=all"):
        assert f"'{feature}'" in refused(NEW, mode)


def test_change_data_feed_shows_an_overwrite():
    properties = {"delta.enableChangeDataFeed": "true"}
    write_deltalake("t", pa.table({"day": [1], "id": [10]}), configuration=properties)
    put(NEW[:1], "--overwrite")
    changes = pa.table(DeltaTable("t").load_cdf(starting_version=1).read_all()).to_pylist()
    assert {row["id"]: row["_change_type"] for row in changes} == {10: "delete", 20: "insert"}
    assert "reserves" in refused(pa.table({"_change_type": ["a"]}), "--append", "--merge-schema")


def test_checkpoint_replaces_the_commits_before_it():
    put(OLD, "--partition-by", "day")
    commit({"txn": {"appId": "stream", "version": 7}})
    put([("", 19), *NEW], "--overwrite")
    for number in range(30, 39):
        put([(4, number)], "--append")
    expected = pairs()
    assert json.loads(Path("t/_delta_log/_last_checkpoint").read_text())["version"] == 10
    for path in commits()[:10]:
        path.unlink()
    assert pairs() == expected
    assert DeltaTable("t").transaction_version("stream") == 7
    rows = pq.read_table(f"t/_delta_log/{10:020}.checkpoint.parquet")
    assert [row["partitionValues"] for row in rows["remove"].drop_null().to_pylist()] == [
        [("day", "2")]
    ]
    write_deltalake("t", pa.table({"day": [5], "id": [50]}), mode="append")
    assert pairs() == [*expected, (5, 50)]


CORPUS = Path(os.environ.get("DECANT_CORPUS", "")) / "delta"
THEIR_TABLES = [
    "delta-kernel/data-reader-nested-struct/delta",
    "delta-kernel/data-reader-timestamp_ntz/delta",
    "delta-kernel/dv-with-columnmapping/delta",
    "delta-kernel/multi-part-checkpoint/delta",
    "delta-kernel/parquet-all-types/delta",
    "delta-kernel/table-with-columnmapping-mode-id/delta",
    "delta-kernel/v2-checkpoint-parquet/delta",
    "delta-rs/delta-0.8.0-null-partition",
    "delta-rs/delta-0.8.0-special-partition",
    "delta-rs/simple_table_with_cdc",
    "delta-rs/table-with-dv-small",
    "delta-rs/table_with_column_mapping",
]


@pytest.mark.skipif("DECANT_CORPUS" not in os.environ, reason="DECANT_CORPUS is not set")
@pytest.mark.parametrize("name", THEIR_TABLES)
def test_table_of_another_writer(name):
    shutil.copytree(CORPUS / name, "t", copy_function=shutil.copyfile)
    for folder in (Path("t"), *Path("t").rglob("*/")):
        folder.chmod(0o755)
    decant("convert", "t", "rows.feather")
    rows = decant("cat", "t").out.splitlines()

    def assert_rows(expected):
        assert sorted(decant("cat", "t").out.splitlines()) == sorted(expected)
        if "mode-id" not in name:  # deltalake cannot read that one.
            theirs = decant("cat", write_stream("theirs.arrows", by_deltalake())).out
            assert sorted(map(str, json_lines(theirs))) == sorted(
                str(json.loads(line)) for line in expected
            )

    decant("convert", "rows.feather", "t", "--append")
    assert_rows(rows * 2)
    decant("convert", "rows.feather", "t", "--overwrite")
    assert_rows(rows)
    decant("convert", "rows.feather", "t", "--append", "--merge-schema", "--derive", "added=1")
    decant("convert", "t", "--in-place")
    assert_rows([row[:-1] + b',"added":%s}' % added for row in rows for added in (b"null", b"1")])
    assert not [path for path in names("t") if ".decant" in path]
