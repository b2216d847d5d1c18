"""liborc reads what decant writes: the values, the row index, statistics and bloom filters."""

import math
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from pathlib import Path
from random import Random

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.orc
import pyarrow.parquet as pq
import pyorc
import pytest
from large_tables import flat_table, nested_table, text
from orc_layout import ROW_INDEX, STATISTICS, Message, PlainFile
from program import decant, read, refusal, write_stream
from pyarrow import types
from pyorc import PredicateColumn, TypeKind
from values import assert_same_values

CODECS = ["none", "gzip", "snappy", "lz4", "zstd"]
GROUP = 10_000
TABLES = {"flat": flat_table, "nested": nested_table}


def written(table, *options):
    decant("convert", write_stream("source.arrows", table), "a.orc", "--overwrite", *options)
    return "a.orc"


def liborc(name, **options):
    return pyorc.Reader(Path(name).open("rb"), **options)


def assert_liborc_reads(name, table):
    got = pyarrow.orc.read_table(name)
    assert_same_values(got.cast(table.schema), table)


@pytest.mark.parametrize("shape", TABLES)
@pytest.mark.parametrize("codec", CODECS)
def test_liborc_and_decant_read_every_value(shape, codec):
    table = TABLES[shape]()
    table = table if codec == "snappy" else table.slice(7, 45_000)
    name = written(table, "--compression", codec)
    assert_liborc_reads(name, table)
    assert_same_values(read(name), table)


def test_columns_that_come_with_parquets_dictionaries():
    table = flat_table()
    pq.write_table(table, "a.parquet", row_group_size=45_000, dictionary_pagesize_limit=200_000)
    decant("convert", "a.parquet", "a.orc")
    assert_liborc_reads("a.orc", table)


def test_liborc_reads_integers_of_every_shape():
    rng = np.random.default_rng(3)
    row = np.arange(1500)
    columns = {}
    for bits in range(1, 64):
        noise = rng.integers(2**bits, size=len(row))
        columns |= {
            f"noise{bits}": noise - 2 ** (bits - 1),
            f"offset{bits}": -(2**bits) + noise % 100,
            f"patched{bits}": np.where(row % 300 == bits, noise, row % 3),
            f"many_patches{bits}": np.where(row % 18 == 0, noise, -(row % 5)),
            f"rising{bits}": np.cumsum(noise >> 11),
            f"falling{bits}": -np.cumsum(noise >> 11),
            f"repeats{bits}": noise[np.cumsum(rng.random(len(row)) < 0.1)],
        }
    assert_liborc_reads(written(pa.table(columns)), pa.table(columns))


@pytest.mark.parametrize("shape", TABLES)
@pytest.mark.parametrize("codec", ["none", "snappy"])
def test_liborc_seeks_to_every_row_group(shape, codec):
    table = TABLES[shape]()
    name = written(table, "--compression", codec)
    straight, seeking = liborc(name), liborc(name, batch_size=20)
    stripes = [len(stripe) for stripe in straight.iter_stripes()]
    ends = np.cumsum(stripes)
    starts = [
        row
        for end, size in zip(ends, stripes, strict=True)
        for row in range(end - size, end, GROUP)
    ]
    assert len(starts) >= table.num_rows // GROUP
    want = pyarrow.orc.read_table(name)
    for start in reversed(starts):
        seeking.seek(start)
        rows = seeking.read(20)
        for i, field in enumerate(want.schema):
            column = want.column(i).slice(start, len(rows))
            assert plain([row[i] for row in rows]) == plain(column.to_pylist()), (field, start)


def plain(value):
    """Without the differences between pyorc's and pyarrow's Python values."""
    if isinstance(value, dict):
        is_struct = list(value) == ["n", "w", "l"]
        return plain(list(value.values() if is_struct else value.items()))
    if isinstance(value, list | tuple):
        return list(map(plain, value))
    if isinstance(value, datetime):
        return value.replace(tzinfo=None)
    return "NaN" if isinstance(value, float) and math.isnan(value) else value


def assert_statistics(got, column):
    kind = column.type
    assert got["number_of_values"] == len(column) - column.null_count
    assert got["has_null"] == (column.null_count > 0)
    if types.is_boolean(kind):
        assert got["true_count"] == pc.sum(column, min_count=0).as_py()
    elif types.is_binary(kind) or types.is_string(kind):
        assert got["total_length"] == pc.sum(pc.binary_length(column), min_count=0).as_py()
    if types.is_boolean(kind) or types.is_binary(kind) or column.null_count == len(column):
        return
    extremes = pc.min_max(column).as_py()
    assert plain([got["minimum"], got["maximum"]]) == plain([extremes["min"], extremes["max"]])
    if types.is_floating(kind):
        assert got["sum"] == pytest.approx(pc.sum(column).as_py(), nan_ok=True)
    elif types.is_signed_integer(kind):
        total = int(pc.sum(column.cast(pa.decimal128(38, 0))).as_py())
        assert got.get("sum") == (total if -(2**63) <= total < 2**63 else None)


def test_statistics_of_the_file_each_stripe_and_each_row_group():
    table = flat_table()
    file = liborc(written(table))
    assert file.num_of_stripes > 1
    for i, column in enumerate(table.columns, start=1):
        assert_statistics(file[i].statistics, column)
        for stripe in file.iter_stripes():
            own = column.slice(stripe.row_offset, len(stripe))
            groups = stripe._statistics(i)
            assert len(groups) == math.ceil(len(stripe) / GROUP)
            for number, group in enumerate(groups):
                assert_statistics(group, own.slice(number * GROUP, GROUP))


def test_stripe_statistics_lie_before_the_footer():
    table = pa.table({"n": np.arange(30_000)})
    file = PlainFile(written(table, "--compression", "none", "--row-group-size", 12_000))
    stripes = Message(bytes(file.body[-file.postscript[5] :])).all(1)
    integers = [stripe.all(1)[1].all(2)[0] for stripe in stripes]
    assert [(own[1] // 2, own[2] // 2) for own in integers] == [
        (0, 11_999),
        (12_000, 23_999),
        (24_000, 29_999),
    ]


def test_long_strings_get_bounds_in_place_of_extremes():
    long = {"a": ["é" * 999, "日" * 999], "b": ["a", "\U0010ffff" * 999], "c": ["a" * 1024, "b"]}
    file = PlainFile(written(pa.table(long), "--compression", "none"))
    a, b, c = (own[4] and Message(own[4]) for own in file.footer.all(STATISTICS)[1:])
    assert (a[1], a[2]) == (None, None)
    assert "é" * 500 < a[4].decode() < long["a"][0]
    assert long["a"][1] < a[5].decode() < "日" * 340 + "本"
    assert b is None
    assert (c[1], c[2]) == (b"a" * 1024, b"b")


def test_dictionaries_are_sorted():
    rng = Random(1)
    stems = ["", "a", "a\0", "https://example.com/", "x" * 300]
    words = [
        rng.choice(stems) + "".join(rng.choices("\0ab", k=rng.randrange(9))) for _ in range(3000)
    ]
    file = PlainFile(written(pa.table({"w": words * 3}), "--compression", "none"))
    assert file.body[file.stream(1, 3)] == "".join(sorted(set(words))).encode()
    assert len(Message(bytes(file.body[file.stream(1, ROW_INDEX)])).all(1)) == 1


START = datetime(1960, 1, 1, tzinfo=UTC)
SEARCHES = {
    "long": (TypeKind.LONG, pa.int64(), lambda n: (n - 60_000) * 1_000_003),
    "double": (TypeKind.DOUBLE, pa.float64(), lambda n: n / 8 - 5000),
    "float": (TypeKind.FLOAT, pa.float32(), lambda n: n / 8 - 5000),
    "string": (TypeKind.STRING, pa.string(), lambda n: f"{n:06}" + "é" * (n % 7)),
    "few strings": (TypeKind.STRING, pa.string(), lambda n: f"{n // 600:04} {n % 6}"),
    "date": (TypeKind.DATE, pa.date32(), lambda n: date(1800, 1, 1) + timedelta(days=n)),
    "decimal": (TypeKind.DECIMAL, pa.decimal128(9, 2), lambda n: Decimal(n - 60_000) / 20),
    "time": (
        TypeKind.TIMESTAMP,
        pa.timestamp("us"),
        lambda n: START + timedelta(seconds=n * 9.0001),
    ),
}


def rows_searched(name, search, condition):
    kind = SEARCHES[search][0]
    column = PredicateColumn(kind, "v", precision=9, scale=2)
    return [row[0] for row in liborc(name, predicate=condition(column), column_names=["row", "v"])]


def search_table(search, numbers):
    _, kind, value = SEARCHES[search]
    return pa.table({"row": range(len(numbers)), "v": pa.array(map(value, numbers), kind)})


@pytest.mark.parametrize("search", SEARCHES)
def test_liborc_skips_row_groups_by_their_statistics(search):
    name = written(search_table(search, range(0, 180_000, 6)))
    value = SEARCHES[search][2]
    for row in 0, 9999, 10_000, 29_999:
        first = row // GROUP * GROUP
        found = rows_searched(name, search, lambda column, row=row: column == value(row * 6))
        assert found == list(range(first, first + GROUP))


@pytest.mark.parametrize("search", SEARCHES)
def test_liborc_skips_row_groups_by_their_bloom_filters(search):
    """Each group has values from the whole range, and of one remainder."""
    numbers = [6 * n + group for group in range(3) for n in range(GROUP)]
    table = search_table(search, numbers)
    value = SEARCHES[search][2]
    rows = range(2000, 30_000, 2500)

    def groups_read(name):
        for row in rows:
            found = rows_searched(
                name, search, lambda column, row=row: column == value(numbers[row])
            )
            assert row in found
            yield len(found) // GROUP

    assert sum(groups_read(written(table, "--bloom", "v"))) <= len(rows) + 2
    assert sum(groups_read(written(table))) >= 2 * len(rows)


def test_bloom_filter_of_an_unknown_column_is_refused():
    source = write_stream("a.arrows", pa.table({"a": [1]}))
    assert "--bloom names 'b'" in refusal("convert", source, "a.orc", "--bloom", "a,b")


def test_stripe_size():
    table = pa.table({"word": text(np.arange(300_000), "word ")})
    assert liborc(written(table, "--stripe-size", "1MB")).num_of_stripes in range(4, 7)
    assert liborc(written(table, "--stripe-size", "64MB")).num_of_stripes == 1
    assert_liborc_reads("a.orc", table)


@pytest.mark.parametrize("zone", [None, "UTC"])
def test_liborc_reads_fractions_around_1970(zone):
    fractions = [0, 1, 999_999, 10**6, 500 * 10**6, 10**9 - 1]
    nanos = [second * 10**9 + part for second in (-(10**9), -2, -1, 0, 1) for part in fractions]
    steps = {"ns": 1, "us": 10**3, "ms": 10**6}
    table = pa.table(
        {
            u: pa.array([n // step for n in nanos], pa.timestamp(u, zone))
            for u, step in steps.items()
        }
    )
    assert_liborc_reads(written(table), table)


def test_unions():
    members = [pa.array([1, 2, None, 4]), pa.array(["a", "b", "c", None])]
    union = pa.UnionArray.from_sparse(pa.array([0, 1, 0, 1], pa.int8()), members)
    assert list(liborc(written(pa.table({"u": union})))) == [(1,), ("b",), (None,), (None,)]


def test_decimal_with_more_digits_than_its_type_is_refused():
    wide = pa.array([Decimal("123.4")], pa.decimal128(9, 1)).view(pa.decimal128(3, 1))
    message = refusal("convert", write_stream("a.arrows", pa.table({"d": wide})), "a.orc")
    assert "column 'd'" in message
    assert "123.4" in message


def test_file_names_its_writer_and_keeps_metadata():
    name = written(pa.table({"a": [1]}, metadata={"origin": "here"}))
    file = pyarrow.orc.ORCFile(name)
    assert "decant" in file.software_version
    assert file.metadata["origin"] == b"here"
    assert read(name).schema.metadata == {b"origin": b"here"}
