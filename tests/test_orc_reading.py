"""decant reads what liborc writes, and refuses a damaged file with the place of the damage."""

import os
import re
import resource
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
    LENGTH,
    ROW_INDEX,
    ROWS,
    STATISTICS,
    STRIPES,
    TYPES,
    WRITER,
    PlainFile,
)
from program import attempt, decant, json_lines, read, refusal, write, write_stream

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


def little_memory():
    resource.setrlimit(resource.RLIMIT_DATA, (300 << 20, 300 << 20))


def place_of_damage(name):
    message = refusal("convert", name, "out.jsonl", "--threads", 1, preexec_fn=little_memory)
    return int(re.search(r", byte (\d+)", message)[1])


def small_file(maker, codec):
    table = nested_table().select(["lists", "struct", "map"]).slice(0, 300)
    for name in "flag", "int8", "runs", "text_of_3", "late_text", "double", "decimal18", "moment":
        table = table.append_column(name, flat_table()[name].slice(49_900, 300))
    if maker == "decant":
        decant("convert", write_stream("a.arrows", table), "a.orc", "--compression", codec)
    else:
        codec = {"none": "uncompressed", "gzip": "zlib"}.get(codec, codec)
        pyarrow.orc.write_table(
            table, "a.orc", compression=codec, dictionary_key_size_threshold=0.5
        )
    return Path("a.orc").read_bytes()


@pytest.mark.parametrize("maker", ["decant", "liborc"])
@pytest.mark.parametrize("codec", ["none", "snappy", "zstd", "gzip", "lz4"])
def test_seeded_damage_is_read_or_refused_with_its_place(maker, codec):
    """ORC has no checksums, so a changed value can pass."""
    whole = small_file(maker, codec)
    rng = Random(maker + codec)
    refused = 0
    for _ in range(int(os.environ.get("DECANT_SEEDS", "30"))):
        data = bytearray(whole)
        at = rng.randrange(rng.choice([0, len(data) - 600]), len(data) - 8)
        size = rng.choice([1, 1, 8])
        data[at : at + size] = rng.choice([b"\xff" * size, b"\0" * size, rng.randbytes(size)])
        result = attempt("cat", write("b.orc", data), "--threads", 1, preexec_fn=little_memory)
        if result.status != 0:
            refused += 1
            assert result.status == 2, (at, result.err)
            assert re.search(r"b\.orc, (row \d+, )?byte \d+", result.err), (at, result.err)
    assert refused > 0


def test_cut_file_is_refused_with_its_place():
    whole = small_file("decant", "snappy")
    for size in 0, 3, 20, len(whole) // 2, len(whole) - 30, len(whole) - 1:
        assert place_of_damage(write("b.orc", whole[:size])) <= size


def lists_file():
    lengths = np.random.default_rng(1).integers(9, size=100)
    table = pa.table({"l": [[1.5] * n for n in lengths], "s": ["x" * n for n in lengths]})
    pyarrow.orc.write_table(table, "a.orc")
    return PlainFile("a.orc")


@pytest.mark.parametrize("column", [1, 3])
@pytest.mark.parametrize("length", [b"\x00\x10\x00\x00", b"\x7f\xff\xff\xff"])
def test_false_length_is_refused_without_the_memory_that_it_asks_for(column, length):
    file = lists_file()
    start = file.stream(column, LENGTH).start
    # Ten runs that each repeat a four-byte number ten times.
    file.body[start : start + 50] = (b"\x1f" + length) * 10
    assert 3 < place_of_damage(file.save("b.orc")) <= len(file.body)


@pytest.mark.parametrize("rows", [99, 101, 2**40])
def test_false_row_count_is_refused(rows):
    file = lists_file()
    file.footer.change(STRIPES, 0, 5, rows)
    assert place_of_damage(file.save("b.orc")) == len(file.body)
    file.footer[ROWS] = rows
    assert place_of_damage(file.save("b.orc")) < len(file.body)


@pytest.mark.parametrize(
    "change",
    [(STRIPES, 0, 3, 2**62), (STRIPES, 0, 1, 2**64 - 1), (TYPES, 1, 2, b"\x00"), (TYPES, 2, 1, 99)],
)
def test_false_footer_is_refused(change):
    file = lists_file()
    file.footer.change(*change)
    assert place_of_damage(file.save("b.orc")) == len(file.body)
    assert place_of_damage(file.save("b.orc", footer_length=2**40)) > len(file.body)


def test_damaged_block_is_named_by_its_start():
    decant("convert", write_stream("a.arrows", pa.table({"x": np.arange(9000) / 7})), "a.orc")
    data = bytearray(Path("a.orc").read_bytes())
    middle = len(data) // 2
    data[middle] ^= 1
    assert place_of_damage(write("b.orc", data)) == data.rindex(b"\x28\xb5\x2f\xfd", 0, middle) - 3
