"""decant reads what liborc writes."""

from datetime import UTC, date, datetime, timedelta
from pathlib import Path
from random import Random
from zoneinfo import ZoneInfo

import numpy as np
import pyarrow as pa
import pyarrow.orc
import pyarrow.parquet as pq
import pyorc
import pytest
from large_tables import flat_table, nested_table
from orc_layout import (
    CALENDAR,
    DATA,
    ROW_INDEX,
    STATISTICS,
    WRITER,
    PlainFile,
)
from program import decant, json_lines, read, refusal, write
from values import assert_same_values


def signed_table():
    table = flat_table()
    return table.select([f.name for f in table.schema if not pa.types.is_unsigned_integer(f.type)])


def by_pyorc(schema, rows, **options):
    options.setdefault("compression", pyorc.CompressionKind.NONE)
    with Path("a.orc").open("wb") as file, pyorc.Writer(file, schema, **options) as writer:
        writer.writerows(rows)
    return "a.orc"


def column_text(name, **options):
    return [next(iter(row.values())) for row in json_lines(decant("cat", name, **options).out)]


LAYOUTS = {
    "plain": {"compression": "uncompressed"},
    "dictionaries": {"compression": "snappy", "dictionary_key_size_threshold": 0.8},
    "version 0.11": {
        "compression": "zlib",
        "file_version": "0.11",
        "dictionary_key_size_threshold": 1,
    },
    "small stripes": {"compression": "zstd", "stripe_size": 100_000},
    "odd row groups": {"compression": "lz4", "row_index_stride": 777},
}


@pytest.mark.parametrize("make", [signed_table, nested_table])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_reads_every_value_that_liborc_wrote(make, layout):
    table = make().slice(0, 150_000 if layout == "dictionaries" else 60_000)
    pyarrow.orc.write_table(table, "a.orc", **LAYOUTS[layout])
    assert_same_values(read("a.orc").cast(table.schema), table)
    # Parts of another size start at other row groups.
    decant("convert", "a.orc", "a.feather", "--row-group-size", 50_000, "--threads", 3)
    assert_same_values(read("a.feather").cast(table.schema), table)


def test_one_large_stripe_becomes_several_row_groups():
    table = pa.table({"n": np.arange(600_000), "w": pa.array(["a", "b", None] * 200_000)})
    pyarrow.orc.write_table(table, "a.orc", dictionary_key_size_threshold=1)
    assert pyarrow.orc.ORCFile("a.orc").nstripes == 1
    decant("convert", "a.orc", "a.parquet")
    assert pq.ParquetFile("a.parquet").num_row_groups in range(4, 8)
    assert_same_values(pq.read_table("a.parquet"), table)


def test_stripe_with_a_useless_row_index_is_still_read():
    table = pa.table({"n": np.arange(400_000) ** 2})
    pyarrow.orc.write_table(table, "a.orc")
    file = PlainFile("a.orc")
    index = file.stream(1, ROW_INDEX)
    size = index.stop - index.start
    # Fields that a reader does not know, and so no entries.
    file.body[index] = b"\x78\x80\x00" * (size % 2) + b"\x78\x00" * (size // 2 - size % 2)
    assert_same_values(read(file.save("b.orc")), table)


def test_select_reads_no_other_column():
    pyarrow.orc.write_table(pa.table({"a": [1, 2], "b": ["x", "y"], "c": [3, 4]}), "a.orc")
    file = PlainFile("a.orc")
    file.body[file.stream(2, DATA)] = b"\xff\xff"
    assert read(file.save("b.orc"), "--select", "c,a").to_pydict() == {"c": [3, 4], "a": [1, 2]}
    assert "column 'b': a string is not UTF-8" in refusal("cat", "b.orc")


def test_root_that_is_no_struct_is_one_column():
    assert read(by_pyorc("array<int>", [[1], None, []])).to_pydict() == {"value": [[1], None, []]}


def test_union_and_map_with_a_null_key():
    table = read(by_pyorc("struct<u:uniontype<int,string>>", [(1,), ("a",), (None,)]))
    assert str(table.schema.types[0]) == "sparse_union<tag_0: int32=0, tag_1: string=1>"
    assert table["u"].to_pylist() == [1, "a", None]
    entries = column_text(by_pyorc("struct<m:map<string,int>>", [({None: 1, "a": 2},)]))
    assert entries == [[{"key": None, "value": 1}, {"key": "a", "value": 2}]]


def test_sparks_types_in_integers():
    schema = pyorc.Struct(t=pyorc.BigInt(), d=pyorc.BigInt())
    schema["t"].set_attributes({"spark.sql.catalyst.type": "timestamp_ntz"})
    schema["d"].set_attributes({"spark.sql.catalyst.type": "interval day to second"})
    rows = json_lines(decant("cat", by_pyorc(schema, [(1, 1_500_000)])).out)
    assert rows == [{"t": "1970-01-01T00:00:00.000001", "d": "PT1.500S"}]


def test_brotli():
    """liborc does not write it, so this is a file without rows whose footer is compressed here."""
    file = PlainFile(by_pyorc("struct<name:string>", []))
    block = pa.compress(bytes(file.footer), "brotli", asbytes=True)
    file.footer = (2 * len(block)).to_bytes(3, "little") + block
    file.postscript[2] = 6
    assert read(file.save("b.orc")).schema == pa.schema({"name": pa.string()})


def test_hive_acid_is_refused_by_name():
    schema = (
        "struct<operation:int,originalTransaction:bigint,bucket:int,rowId:bigint,"
        "currentTransaction:bigint,row:struct<a:int>>"
    )
    assert "Hive ACID" in refusal("cat", by_pyorc(schema, [(0, 1, 0, 0, 1, (5,))]))


def test_text_that_starts_with_the_magic_is_not_orc():
    assert read(write("a.csv", "ORCID,name\n1,a\n")).column_names == ["ORCID", "name"]
    assert read("-", stdin=Path(by_pyorc("int", [1])).read_bytes()).num_rows == 1


@pytest.mark.parametrize("zone", ["America/Los_Angeles", "Australia/Lord_Howe", "Asia/Kolkata"])
def test_timestamps_show_the_writers_clock_with_no_environment(zone):
    rng = Random(zone)
    start = datetime(1905, 1, 1, tzinfo=UTC)
    times = [start + timedelta(days=rng.uniform(0, 10 ** rng.randint(4, 6))) for _ in range(500)]
    times = [time.astimezone(ZoneInfo(zone)) for time in times]
    schema = "struct<clock:timestamp,instant:timestamp with local time zone>"
    name = by_pyorc(schema, [(time, time) for time in times], timezone=ZoneInfo(zone))
    for environment in {}, {"TZ": "Asia/Tokyo"}:
        table = read(name, env=environment)
        assert table["clock"].to_pylist() == [time.replace(tzinfo=None) for time in times]
        assert table["instant"].to_pylist() == [time.astimezone(UTC) for time in times]


class SecondsAndNanos(pyorc.converters.ORCConverter):
    from_orc = None

    @staticmethod
    def to_orc(pair, _zone):
        return pair


YEAR_9999 = 253_402_300_799


@pytest.mark.parametrize(
    ("times", "unit", "last"),
    [
        ([(0, 1)], "ns", "1970-01-01T00:00:00.000000001"),
        ([(0, 0), (YEAR_9999, 999_999_000)], "us", "9999-12-31T23:59:59.999999"),
        ([(10**13, 10**6)], "ms", "+318857-05-20T17:46:40.001"),
        ([(0, 1), (YEAR_9999, 0)], None, None),
    ],
)
def test_unit_of_timestamps_follows_their_values(times, unit, last):
    converters = {pyorc.TypeKind.TIMESTAMP: SecondsAndNanos}
    name = by_pyorc("struct<t:timestamp,n:int>", [(t, 1) for t in times], converters=converters)
    if unit is None:
        assert "column 't': its times reach too far" in refusal("cat", name)
        assert read(name, "--select", "n").num_rows == 2
        return
    without_statistics = PlainFile(name)
    without_statistics.footer[STATISTICS] = None
    for file in name, without_statistics.save("b.orc"):
        assert read(file).schema.types[0] == pa.timestamp(unit)
        assert column_text(file)[-1] == last


@pytest.mark.parametrize(
    ("writer", "calendar", "day"),
    [(0, None, 1), (None, None, 1), (0, 1, 1), (1, 1, 1), (0, 2, 6), (1, None, 6)],
)
def test_old_dates_follow_the_files_calendar(writer, calendar, day):
    row = (date(1000, 1, 6), datetime(1000, 1, 6, 12, tzinfo=UTC))
    file = PlainFile(by_pyorc("struct<d:date,t:timestamp>", [row]))
    file.footer[WRITER], file.footer[CALENDAR] = writer, calendar
    rows = json_lines(decant("cat", file.save("b.orc")).out)
    assert rows == [{"d": f"1000-01-0{day}", "t": f"1000-01-0{day}T12:00:00"}]


def test_dates_from_spark_2_are_rebased_only_once():
    with Path("a.orc").open("wb") as file, pyorc.Writer(file, "struct<d:date>") as writer:
        writer.set_user_metadata(**{"org.apache.spark.version": b"2.4.8"})
        writer.write((date(1000, 1, 6),))
    for copy in "a.parquet", "a.avro":
        decant("convert", "a.orc", copy)
        assert column_text(copy) == column_text("a.orc")
