"""Spark reads our Avro, ORC and Parquet, equal, and we read Spark's."""

import json
from datetime import UTC, datetime
from random import Random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from program import decant, read, write_stream
from py4j.protocol import Py4JJavaError
from random_tables import LEAVES
from spark_files import load, random_fields, random_table, save, spark_has
from stored import assert_same_stored

FORMS = ["avro", "orc", "parquet"]
OUR_CODECS = {f["name"]: f["compression"] for f in json.loads(decant("formats", "--json").out)}
SPARK_CODECS = {
    "avro": ["uncompressed", "deflate", "snappy", "bzip2", "xz", "zstandard"],
    "orc": ["none", "snappy", "zlib", "lzo", "zstd", "lz4"],
    "parquet": ["none", "snappy", "gzip", "lz4", "lz4_raw", "zstd"],
}
EDGE_TIMES = [
    datetime.min,
    datetime(1582, 10, 4, 23, 59, 59, 999_999),
    datetime(1582, 10, 15),
    datetime(1677, 9, 21, 0, 12, 43, 1),
    datetime(1899, 12, 31, 23, 59, 59, 500_000),
    *[datetime(1969, 12, 31, 23, 59, 58, micros) for micros in (0, 1, 999, 1000, 1001, 999_999)],
    datetime(1969, 12, 31, 23, 59, 59),
    datetime(1970, 1, 1, 0, 0, 0, 1),
    datetime(2014, 12, 31, 23, 59, 59, 999_999),
    datetime(2015, 1, 1),
    datetime(2262, 4, 12),
    datetime.max,
]


def each_codec(codecs):
    pairs = [(form, codec) for form in FORMS for codec in codecs[form]]
    # Spark comes without a Brotli library for Parquet.
    return pytest.mark.parametrize(("form", "codec"), [p for p in pairs if p[1] != "brotli"])


def assert_both_ways(spark, table, form):
    decant("convert", write_stream("source.arrows", table), f"ours.{form}")
    frame = load(spark, f"ours.{form}")
    assert form == "avro" or frame.columns == table.column_names
    assert_same_stored(frame.toArrow(), table, form)
    theirs = save(frame, form)
    back = read(theirs)
    assert back.column_names == frame.columns
    # Spark's ORC writer loses entries of a map that has dates for keys.
    assert_same_stored(back, load(spark, theirs).toArrow() if form == "orc" else table, form)


def long_table(rows=25_000):
    """Long enough for several pages, blocks and row groups, with and without dictionaries."""
    rng = Random(0)
    return pa.table(
        {
            "id": range(rows),
            "sparse": [rng.randrange(10**12) if rng.random() < 0.1 else None for _ in range(rows)],
            "outliers": [rng.randrange(1 << (40 if n % 97 == 0 else 6)) for n in range(rows)],
            "word": [rng.choice(["red", "green", "größe", "", None]) for _ in range(rows)],
            "key": [rng.randbytes(12).hex() for _ in range(rows)],
            "flags": [[n % 3 == 0] * (n % 4) for n in range(rows)],
        }
    )


@pytest.mark.parametrize("form", FORMS)
def test_every_leaf_type(spark, form):
    fields = [pa.field(f"c{i}", kind) for i, kind in enumerate(LEAVES) if spark_has(kind, form)]
    assert_both_ways(spark, random_table(Random(0), fields, [100, 100], form), form)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("seed", range(10))
def test_random_schema(spark, form, seed):
    rng = Random(seed)
    lengths = rng.choice([[1], [40], [9, 0, 17], [70, 3]])
    assert_both_ways(spark, random_table(rng, random_fields(rng, 8, form), lengths, form), form)


@pytest.mark.parametrize("form", FORMS)
def test_no_rows(spark, form):
    assert_both_ways(spark, long_table(10).slice(0, 0), form)


@pytest.mark.parametrize("form", FORMS)
def test_times_at_the_edges(spark, form):
    instants = [time.replace(tzinfo=UTC) for time in EDGE_TIMES]
    days = [time.date() for time in EDGE_TIMES]
    assert_both_ways(spark, pa.table({"wall": EDGE_TIMES, "instant": instants, "day": days}), form)


def test_last_second_of_1969_in_orc_is_refused_by_spark_and_not_shifted(spark):
    table = pa.table({"wall": [datetime(1969, 12, 31, 23, 59, 59, 500_000)]})
    decant("convert", write_stream("source.arrows", table), "ours.orc")
    with pytest.raises(Py4JJavaError, match="nanos > 999999999 or < 0"):
        load(spark, "ours.orc").toArrow()


@pytest.fixture(scope="module")
def long():
    return long_table()


@each_codec(OUR_CODECS)
def test_our_codec(spark, long, form, codec):
    decant("convert", write_stream("source.arrows", long), f"a.{form}", "--compression", codec)
    assert load(spark, f"a.{form}").toArrow().equals(long)


@each_codec(SPARK_CODECS)
def test_sparks_codec(spark, long, form, codec):
    pq.write_table(long, "source.parquet")
    assert read(save(load(spark, "source.parquet"), form, compression=codec)).equals(long)


def test_struct_of_int96_and_zoneless_times(spark, configure):
    configure("spark.sql.parquet.outputTimestampType", "INT96")
    configure("spark.sql.session.timeZone", "America/Los_Angeles")
    noon = "'2024-07-01 12:00:00.000001'"
    members = f"'wall', timestamp_ntz {noon}, 'instant', timestamp {noon}"
    path = save(
        spark.sql(f"SELECT named_struct({members}, 'more', array(named_struct({members}))) s"),
        "parquet",
    )
    leaves = pq.read_metadata(path).schema
    assert [leaf.physical_type for leaf in leaves] == ["INT64", "INT96"] * 2
    column = read(path)["s"]
    for kind in column.type, column.type["more"].type.value_type:
        assert (kind["wall"].type.tz, kind["instant"].type.tz) == (None, "UTC")
    times = {
        "wall": datetime(2024, 7, 1, 12, 0, 0, 1),
        "instant": datetime(2024, 7, 1, 19, 0, 0, 1, UTC),
    }
    assert column.to_pylist() == [{**times, "more": [times]}]
