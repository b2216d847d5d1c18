"""The marks of the Julian-Gregorian calendar. tests/jvm has files that Spark itself wrote."""

from datetime import date
from pathlib import Path

import fastavro
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from program import decant, read, refusal, write_stream

DAY = 86_400
EPOCH = date(1970, 1, 1).toordinal()
SPARK = "org.apache.spark."
SPARK_2 = {SPARK + "version": "2.4.8"}
# A count of days, and the date that Java's old calendar shows for it.
OLD_DAYS = {
    -719164: date(1, 1, 1),
    -682947: date(100, 2, 28),
    -682946: date(100, 3, 1),  # Its 29 February.
    -682945: date(100, 3, 1),
    -141704: date(1582, 1, 1),
    -141428: date(1582, 10, 4),
    -141427: date(1582, 10, 15),
    19723: date(2024, 1, 1),
}
STORED = [*OLD_DAYS, None]
SHOWN = [*(day.toordinal() - EPOCH for day in OLD_DAYS.values()), None]


def table_of(days, instants, zoneless):
    def micros(counts, zone):
        ticks = [None if count is None else count * DAY * 10**6 + 1 for count in counts]
        return pa.array(ticks * 500, pa.timestamp("us", zone))

    columns = {
        "day": pa.array(days * 500, pa.date32()),
        "instant": micros(instants, "UTC"),
        "zoneless": micros(zoneless, None),
    }
    records = pa.StructArray.from_arrays(list(columns.values()), list(columns))
    return pa.table(
        columns | {"nested": pa.ListArray.from_arrays(range(len(records) + 1), records)}
    )


def write_marked(name, table, marks, **options):
    if name.endswith(".avro"):
        decant("convert", write_stream("in.arrows", table), "unmarked.avro", "--overwrite")
        with Path("unmarked.avro").open("rb") as old, Path(name).open("wb") as new:
            blocks = fastavro.block_reader(old)
            writer = fastavro.write.Writer(new, blocks.writer_schema, metadata=dict(marks))
            for block in blocks:
                writer.write_block(block)
            writer.flush()
    else:
        with pq.ParquetWriter(name, table.schema, store_schema=False, **options) as writer:
            writer.write_table(table)
            writer.add_key_value_metadata(marks)
    return name


@pytest.mark.parametrize(
    ("name", "marks", "days", "instants"),
    [
        *(
            (name, marks, shown, shown)
            for name in ("in.parquet", "in.avro")
            for marks, shown in [
                ({}, STORED),
                (SPARK_2, SHOWN),
                ({SPARK + "version": "3.0.0"}, STORED),
                ({SPARK + "version": "10.0.0"}, STORED),
                ({SPARK + "version": "3.5.1", SPARK + "legacyDateTime": ""}, SHOWN),
            ]
        ),
        ("in.parquet", {"writer.date.proleptic": "false"}, SHOWN, STORED),
        ("in.parquet", {"writer.date.proleptic": "true"}, STORED, STORED),
        ("in.avro", {"writer.proleptic": "false", "writer.time.zone": "UTC"}, SHOWN, SHOWN),
        ("in.avro", {"writer.proleptic": "true"}, STORED, STORED),
    ],
)
def test_marked_columns_are_rebased_once(name, marks, days, instants):
    write_marked(name, table_of(STORED, STORED, STORED), marks)
    expected = table_of(days, instants, STORED)
    assert read(name).equals(expected)
    for copy in ("copy.parquet", "copy.avro"):
        decant("convert", name, copy)
        assert read(copy).equals(expected)


@pytest.mark.parametrize(
    ("marks", "shown"),
    [
        ({SPARK + "version": "3.0.3"}, SHOWN),
        ({SPARK + "version": "3.1.0"}, STORED),
        ({SPARK + "version": "3.5.1", SPARK + "legacyDateTime": ""}, STORED),
        ({SPARK + "version": "3.5.1", SPARK + "legacyINT96": ""}, SHOWN),
        ({"writer.date.proleptic": "true", "writer.time.zone": "UTC"}, SHOWN),
    ],
)
def test_int96_has_marks_of_its_own(marks, shown):
    table = table_of(STORED, STORED, STORED).select(["instant"])
    write_marked("in.parquet", table, marks, use_deprecated_int96_timestamps=True)
    expected = table_of(shown, shown, shown)["instant"].cast(pa.int64())
    assert read("in.parquet")["instant"].type.tz == "UTC"
    assert read("in.parquet")["instant"].cast(pa.int64()).equals(expected)


@pytest.mark.parametrize(
    ("zone", "stored", "shown"),
    [
        # The example in Spark's source, and the last second before each zone's rules agree.
        ("America/Los_Angeles", -12243196800, -12244061222),
        ("PST", -12243196800, -12244061222),
        ("America/Los_Angeles", -2717640001, -2717640001 - 422),
        ("America/Los_Angeles", -2717640000, -2717640000),
        ("Europe/Paris", -2208988801, -2208988801 + 3039),
        ("Europe/Paris", -2208988800, -2208988800),
        ("GMT+08:00", -12219292800 - 8 * 3600, -12219292800 - 8 * 3600),
        ("No/Where", 0, 0),
    ],
)
def test_instants_keep_the_wall_clock_of_the_writers_zone(zone, stored, shown):
    table = pa.table({"t": pa.array([stored * 1000], pa.timestamp("ms", "UTC"))})
    write_marked("in.parquet", table, SPARK_2 | {SPARK + "timeZone": zone})
    assert read("in.parquet", env={})["t"][0].value == shown * 1000


def test_an_old_instant_in_an_unknown_zone_is_refused():
    table = table_of(STORED, STORED, STORED)
    write_marked("in.parquet", table, SPARK_2 | {SPARK + "timeZone": "No/Where"})
    assert "'No/Where'" in refusal("convert", "in.parquet", "out.parquet")


def test_an_append_never_shifts_a_date():
    write_marked("old.avro", pa.table({"day": pa.array([-719164], pa.date32())}), SPARK_2)
    decant("convert", "-", "old.avro", "--append", stdin=b"day\n2024-01-01\n")
    rows = b"day\n2024-01-02\n1500-01-01\n"
    message = refusal("convert", "-", "old.avro", "--append", stdin=rows)
    assert "row 2, column 'day'" in message
    assert "Julian" in message
    assert read("old.avro")["day"].to_pylist() == [date(1, 1, 1), date(2024, 1, 1)]
