"""Files in the Julian-Gregorian calendar give the dates and times that Spark shows."""

from random import Random

import pyarrow.parquet as pq
import pytest
from program import read
from spark_files import load, save
from stored import assert_same_stored

ZONES = ["UTC", "America/Los_Angeles", "Asia/Kolkata", "Europe/Amsterdam"]
EDGES = [
    *["0001-01-01 00:00:00", "0001-01-03 12:00:00", "0100-02-28 23:59:59.999999", "0100-03-01"],
    *["0200-03-01", "0300-02-28 23:00:00", "1000-02-28 23:59:59", "1000-03-01", "1500-03-01"],
    *["1582-10-04 23:59:59.999999", "1582-10-10 12:00:00", "1582-10-15", "1677-09-21"],
    *["1883-11-18 11:59:59", "1883-11-18 12:10:00", "1899-12-31 23:59:59.5", "1900-01-01"],
    *["1900-01-01 12:00:00", "1937-06-30 12:00:00", "1969-12-31 23:59:58.25", "1970-01-03"],
    *["2024-03-10 03:00:00", "2024-07-01 12:00:00.000001", "9999-12-31 12:00:00"],
]
REBASE_MODES = [
    "spark.sql.parquet.datetimeRebaseModeInWrite",
    "spark.sql.parquet.int96RebaseModeInWrite",
    "spark.sql.avro.datetimeRebaseModeInWrite",
]


def old_times(spark):
    rng = Random(0)
    texts = EDGES + [
        f"{rng.randint(1, 1950):04}-{rng.randint(1, 12)}-{rng.randint(1, 28)} "
        f"{rng.randrange(24)}:{rng.randrange(60)}:{rng.randrange(60)}.{rng.randrange(10**6):06}"
        for _ in range(300)
    ]
    listed = ", ".join(f"'{text}'" for text in texts)
    flat = spark.sql(f"SELECT explode(array({listed}, NULL)) text").selectExpr(
        "date(text) day", "timestamp(text) instant", "cast(text AS timestamp_ntz) wall"
    )
    return flat.selectExpr(
        "*",
        "named_struct('day', day, 'wall', wall, 'instants', array(instant, NULL)) nested",
        "map('a', array(day)) by_name",
    )


@pytest.fixture(params=ZONES)
def zone(request, spark, configure):
    """Spark's ORC goes by the JVM's zone, and its other formats by the session's."""
    zones = spark._jvm.java.util.TimeZone
    before = zones.getDefault()
    zones.setDefault(zones.getTimeZone(request.param))
    configure("spark.sql.session.timeZone", request.param)
    yield request.param
    zones.setDefault(before)


def rebase_in(configure, mode):
    for setting in REBASE_MODES:
        configure(setting, mode)


@pytest.mark.usefixtures("zone")
@pytest.mark.parametrize("mode", ["LEGACY", "CORRECTED"])
@pytest.mark.parametrize("stored_as", ["INT96", "TIMESTAMP_MICROS", "TIMESTAMP_MILLIS"])
def test_parquet(spark, configure, mode, stored_as):
    rebase_in(configure, mode)
    configure("spark.sql.parquet.outputTimestampType", stored_as)
    path = save(old_times(spark), "parquet")
    shown = load(spark, path).toArrow()
    assert_same_stored(read(path), shown)
    as_stored = pq.read_table(path, columns=["day"])["day"]
    assert as_stored.equals(shown["day"]) == (mode == "CORRECTED")


@pytest.mark.usefixtures("zone")
@pytest.mark.parametrize("mode", ["LEGACY", "CORRECTED"])
def test_avro(spark, configure, mode):
    rebase_in(configure, mode)
    path = save(old_times(spark), "avro")
    assert (b"org.apache.spark.legacyDateTime" in path.read_bytes()) == (mode == "LEGACY")
    assert_same_stored(read(path), load(spark, path).toArrow())


@pytest.mark.usefixtures("zone")
def test_orc(spark):
    """Spark always rebases ORC, and stores an instant as the writer's wall clock."""
    path = save(old_times(spark), "orc")
    nested = "struct<day: date, wall: timestamp_ntz, instants: array<timestamp_ntz>>"
    frame = load(spark, path)
    shown = frame.withColumns(
        {"instant": frame.instant.cast("timestamp_ntz"), "nested": frame.nested.cast(nested)}
    )
    assert_same_stored(read(path), shown.toArrow())
