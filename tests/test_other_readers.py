"""pyarrow, DuckDB and Polars read what we write, equal."""

import json

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.csv
import pyarrow.feather
import pyarrow.json
import pyarrow.parquet as pq
import pytest
from large_tables import flat_table, nested_table, text
from program import connect_duckdb, decant, read, refusal, write, write_stream
from values import assert_same_values

CODECS = {form["name"]: form["compression"] for form in json.loads(decant("formats", "--json").out)}


def duckdb_table(query):
    return connect_duckdb().sql(query).to_arrow_table()


PARQUET_READERS = [
    lambda name: pq.read_table(name, page_checksum_verification=True),
    lambda name: duckdb_table(f"from '{name}'"),
    lambda name: pl.read_parquet(name).to_arrow(),
    read,
]


def assert_equal(got, want):
    """Readers choose their own offset widths; floats are compared by their bits."""
    got = got.cast(want.schema)
    for name, ours, theirs in zip(want.column_names, got.columns, want.columns, strict=True):
        if pa.types.is_floating(ours.type):
            assert ours.is_null().equals(theirs.is_null()), name
            same = ours.to_numpy().tobytes() == theirs.to_numpy().tobytes()
        else:
            same = ours.equals(theirs)
        assert same, name


def assert_parquet_is_read_back(table, *options):
    decant("convert", write_stream("a.arrows", table), "a.parquet", *options)
    for reader in PARQUET_READERS:
        assert_equal(reader("a.parquet"), table)


@pytest.mark.parametrize("make", [flat_table, nested_table])
def test_parquet_of_several_row_groups(make):
    assert_parquet_is_read_back(make())
    assert pq.read_metadata("a.parquet").num_row_groups > 1


@pytest.mark.parametrize("make", [flat_table, nested_table])
def test_parquet_from_slices_at_odd_offsets(make):
    batches = make().slice(29_001, 80_000).to_batches(max_chunksize=11_113)
    assert_parquet_is_read_back(pa.Table.from_batches(batches), "--row-group-size", 33_333)
    metadata = pq.read_metadata("a.parquet")
    sizes = [metadata.row_group(i).num_rows for i in range(metadata.num_row_groups)]
    assert sizes == [33_333, 33_333, 13_334]


@pytest.mark.parametrize("rows", [1, 7, 8, 9, 505, 32_768, 32_769])
def test_parquet_at_the_edges_of_runs_and_pages(rows):
    assert_parquet_is_read_back(flat_table().slice(0, rows))


@pytest.mark.parametrize("codec", CODECS["parquet"])
def test_parquet_codec(codec):
    assert_parquet_is_read_back(flat_table().slice(0, 3000), "--compression", codec)
    stored = pq.read_metadata("a.parquet").row_group(0).column(0).compression
    assert stored.removesuffix("_RAW") == {"none": "UNCOMPRESSED"}.get(codec, codec.upper())


def test_parquet_with_huge_strings_and_many_row_groups():
    table = pa.table({"text": ["x" * 3_000_000, None, "", *map(str, range(200))]})
    assert_parquet_is_read_back(table, "--row-group-size", 1)


@pytest.mark.parametrize("codec", CODECS["feather"])
@pytest.mark.parametrize("make", [flat_table, nested_table])
def test_feather_and_stream_codec(make, codec):
    table = make().slice(3, 5000)
    for target in "b.feather", "b.arrows":
        options = ["--compression", codec, "--row-group-size", 1999]
        decant("convert", write_stream("a.arrows", table), target, *options)
    assert_equal(pyarrow.feather.read_table("b.feather"), table)
    assert_equal(pa.ipc.open_stream("b.arrows").read_all(), table)
    assert_equal(pl.read_ipc("b.feather").to_arrow(), table)
    assert_equal(pl.read_ipc_stream("b.arrows").to_arrow(), table)


def changing_dictionaries(index_type, size):
    """Each batch has other entries, in another order, and some that no row uses."""
    rng = np.random.default_rng(3)
    chunks = []
    for batch in range(4):
        entries = text(rng.permutation(size) + batch * size // 2, "w")
        indices = pa.array(rng.integers(size - 1, size=50_000), mask=rng.random(50_000) < 0.1)
        chunks.append(pa.DictionaryArray.from_arrays(indices.cast(index_type), entries))
    return pa.chunked_array(chunks)


@pytest.mark.parametrize("target", ["b.parquet", "b.feather", "b.arrows"])
def test_dictionaries_that_change_between_batches(target):
    few, many = changing_dictionaries(pa.int8(), 20), changing_dictionaries(pa.int32(), 30_000)
    inner = pa.chunked_array([pa.StructArray.from_arrays([chunk], ["w"]) for chunk in few.chunks])
    table = pa.table({"few": few, "many": many, "inner": inner})
    plain = pa.schema({"few": pa.utf8(), "many": pa.utf8(), "inner": pa.struct({"w": pa.utf8()})})
    decant("convert", write_stream("a.arrows", table), target)
    readers = {
        "b.parquet": PARQUET_READERS,
        "b.feather": [pyarrow.feather.read_table, lambda name: pl.read_ipc(name).to_arrow(), read],
        "b.arrows": [lambda name: pa.ipc.open_stream(name).read_all(), read],
    }
    for reader in readers[target]:
        assert_equal(reader(target), table.cast(plain))
    assert read(target).schema == table.schema


@pytest.mark.parametrize("target", ["b.parquet", "b.arrows"])
def test_dictionaries_that_together_outgrow_their_index(target):
    table = pa.table({"w": changing_dictionaries(pa.int8(), 100)})
    decant("convert", write_stream("a.arrows", table), target)
    assert_same_values(read(target), table)
    # A Feather file has one dictionary for each column.
    assert "--cast" in refusal("convert", "a.arrows", "b.feather")


TEXT_TABLE = pa.table(
    {
        "n": [-(2**63), None, 2**63 - 1, 0],
        "x": [0.1, 5e-324, None, 1e300],
        "flag": [True, None, False, True],
        "text": ['a,"b"\r\nc', "", None, " 日本\\\t"],
    }
)


def test_csv():
    decant("convert", write_stream("a.arrows", TEXT_TABLE), "a.csv")
    nulls = pyarrow.csv.ConvertOptions(strings_can_be_null=True, quoted_strings_can_be_null=False)
    assert_equal(pyarrow.csv.read_csv("a.csv", convert_options=nulls), TEXT_TABLE)
    assert_equal(duckdb_table("from read_csv('a.csv', allow_quoted_nulls = false)"), TEXT_TABLE)
    assert_equal(pl.read_csv("a.csv").to_arrow(), TEXT_TABLE)


def test_json():
    table = TEXT_TABLE.append_column("tags", [[[{"k": 1}], [], None, [{"k": None}]]])
    for target in "a.jsonl", "a.json":
        decant("convert", write_stream("a.arrows", table), target)
        assert_equal(duckdb_table(f"from '{target}'"), table)
    assert_equal(pyarrow.json.read_json("a.jsonl"), table)
    assert_equal(pl.read_ndjson("a.jsonl").to_arrow(), table)
    assert_equal(pl.read_json("a.json").to_arrow(), table)


def test_text_that_repeats_reaches_parquet_whole():
    """Strings that come from text take another way into the encoder than Arrow's do."""
    names = [name for name in flat_table().column_names if name.startswith(("late", "int", "word"))]
    table = flat_table().select(names)
    decant("convert", write_stream("a.arrows", table), "a.csv")
    schema = write("schema.json", decant("schema", "a.arrows", "--json").out)
    decant("convert", "a.csv", "a.parquet", "--schema", schema)
    assert_equal(pq.read_table("a.parquet"), table)


@pytest.mark.parametrize("target", ["b.parquet", "b.feather"])
def test_pandas_metadata_is_kept_while_it_is_true(target):
    frame = pa.table({"key": ["a", "b"], "n": [1, 2]}).to_pandas().set_index("key")
    frame.to_parquet("a.parquet")
    load = pq.read_table if target == "b.parquet" else pyarrow.feather.read_table
    decant("convert", "a.parquet", target)
    assert load(target).to_pandas().equals(frame)
    decant("convert", "a.parquet", target, "--select", "n", "--overwrite")
    assert b"pandas" not in (load(target).schema.metadata or {})


def test_stored_type_is_ignored_once_another_tool_changes_the_field():
    table = pa.table({"at": pa.array([1], pa.timestamp("s")), "t": pa.array([1], pa.time32("s"))})
    decant("convert", write_stream("a.arrows", table), "a.parquet")
    stored = pq.read_table("a.parquet")
    changed = stored.set_column(0, stored.field(0).with_type(pa.string()), [["soon"]])
    pq.write_table(changed, "b.parquet")
    assert read("b.parquet")["at"].to_pylist() == ["soon"]


def test_int96_leaves_from_spark_are_instants():
    def nested(time):
        return pa.struct({"n": pa.int64(), "by": pa.map_(pa.utf8(), time), "at": time})

    rows = [{"n": 1, "by": [("k", 2000)], "at": 3000}]
    table = pa.table({"id": [7], "s": pa.array(rows, nested(pa.timestamp("ns")))})
    options = {"use_deprecated_int96_timestamps": True, "store_schema": False}
    with pq.ParquetWriter("a.parquet", table.schema, **options) as writer:
        writer.write_table(table)
        writer.add_key_value_metadata({"org.apache.spark.version": "4.1.0"})
    expected = pa.array(rows, nested(pa.timestamp("ns", "UTC")))
    assert read("a.parquet")["s"].chunk(0).equals(expected)
