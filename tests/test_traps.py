"""Inputs that converters tend to get wrong, converted to Parquet and read by pyarrow."""

import gzip
from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path
from random import Random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from program import decant, read, refusal, write
from values import assert_same_list, assert_same_values, exact_float, values

MANY = 150_000  # More rows than a usual sample, read block or row group.


def repeat(row, count):
    """That many lines, each with its index in place of '#'."""
    return "".join(row.replace("#", str(index)) + "\n" for index in range(count))


def converted(name, content=None, *options):
    decant("convert", name if content is None else write(name, content), "out.parquet", *options)
    return pq.read_table("out.parquet")


def as_json(*texts):
    return pa.json_().wrap_array(pa.array(texts, pa.string()))


def decimals(scale, *texts):
    return pa.array(map(Decimal, texts), pa.decimal128(38, scale))


TRAPS = {
    "leading_zeros.csv": (
        "agent,phone,visits\n007,+49301234,0\n120,+33145678,12\n",
        {"agent": ["007", "120"], "phone": ["+49301234", "+33145678"], "visits": [0, 12]},
    ),
    "huge_integers.csv": (
        "serial\n9223372036854775809\n-314159265358979323846264338\n",
        {"serial": decimals(0, "9223372036854775809", "-314159265358979323846264338")},
    ),
    "long_decimals.csv": (
        "sum,price\n73019284650918273.41,1.50\n0.123456789012345678901,2.25\n",
        {
            "sum": decimals(21, "73019284650918273.41", "0.123456789012345678901"),
            "price": [1.5, 2.25],
        },
    ),
    "last_float_digit.csv": (
        "ratio\n0.30000000000000004\n0.00012345678901234567\n",
        {"ratio": [0.30000000000000004, 0.00012345678901234567]},
    ),
    "integers_with_gaps.csv": (
        "id,parent\n1,\n2,9007199254740993\n",
        {"id": [1, 2], "parent": [None, 9007199254740993]},
    ),
    "number_lookalikes.csv": (
        "mask,batch\n0x1F,12E3\n0x00A0,7E400\n",
        {"mask": ["0x1F", "0x00A0"], "batch": ["12E3", "7E400"]},
    ),
    "null_or_empty.csv": ('id,note\n1,\n2,""\n3,ok\n', {"id": [1, 2, 3], "note": [None, "", "ok"]}),
    "null_words.csv": ("word\nNA\nnull\nNone\noak\n", {"word": ["NA", "null", "None", "oak"]}),
    "ambiguous_dates.csv": ("due\n03/04/2023\n11/12/2023\n", {"due": ["03/04/2023", "11/12/2023"]}),
    "nanosecond_text.csv": (
        "seen\n1970-01-01T00:00:15.123456789\n1970-01-01T00:00:15.000000001\n",
        {"seen": pa.array([15_123_456_789, 15_000_000_001], pa.timestamp("ns"))},
    ),
    "utc_offsets.jsonl": (
        '{"sent":"2023-08-14T09:00:00+05:30"}\n{"sent":"2023-08-14T21:00:00-08:00"}\n',
        {"sent": [datetime(2023, 8, 14, 3, 30, tzinfo=UTC), datetime(2023, 8, 15, 5, tzinfo=UTC)]},
    ),
    "column_names.csv": (
        "\ufeffkey,KEY,unit price,ship-to.city\n1,2,3,Graz\n",
        {"key": [1], "KEY": [2], "unit price": [3], "ship-to.city": ["Graz"]},
    ),
    "utf16.csv": (
        "\ufeffid,city\r\n1,Łódź\r\n2,Málaga\r\n".encode("utf-16-le"),
        {"id": [1, 2], "city": ["Łódź", "Málaga"]},
    ),
    "semicolon_in_value.csv": (
        "colour\nred\ngreen\nblack;white\n",
        {"colour": ["red", "green", "black;white"]},
    ),
    "gzip_members.csv.gz": (
        b"".join(gzip.compress(part) for part in (b"tree\nash\n", b"elm\n", b"fir\n")),
        {"tree": ["ash", "elm", "fir"]},
    ),
    "mixed_kinds.jsonl": (
        '{"v":17}\n{"v":"n/a"}\n{"v":true}\n{"v":2.5}\n{"v":null}\n',
        {"v": as_json("17", '"n/a"', "true", "2.5", None)},
    ),
    "long_json_numbers.jsonl": (
        '{"id":18446744073709551617,"rate":1.00000000000000000001}\n{"id":5,"rate":0.5}\n',
        {
            "id": decimals(0, "18446744073709551617", "5"),
            "rate": decimals(20, "1.00000000000000000001", "0.5"),
        },
    ),
    "json_strings.jsonl": (
        '{"pin":"0815","hash":"00C0FFEE00C0FFEE00C0FFEE00C0FFEE","lot":"05-06-07"}\n',
        {"pin": ["0815"], "hash": ["00C0FFEE00C0FFEE00C0FFEE00C0FFEE"], "lot": ["05-06-07"]},
    ),
    "empty_containers.jsonl": (
        '{"opts":{},"tags":[]}\n{"opts":null,"tags":null}\n{"opts":{},"tags":["a",null]}\n',
        {"opts": as_json("{}", None, "{}"), "tags": [[], None, ["a", None]]},
    ),
}


@pytest.mark.parametrize("name", TRAPS)
def test_small_trap(name):
    content, columns = TRAPS[name]
    got, want = converted(name, content), pa.table(columns)
    assert got.schema == want.schema
    assert_same_values(got, want)


LATE_TRAPS = {
    # The header, the usual row, the last one, and the last two values of column v.
    "fraction.csv": ("id,v\n", "#,4", "0,2.75", [4.0, 2.75]),
    "leading_zero.csv": ("id,v\n", "#,8150", "0,0042", ["8150", "0042"]),
    "quotes.csv": ("id,v\n", "#,small", '0,"a 9"" pan"', ["small", 'a 9" pan']),
    "newlines.csv": ("id,v\n", '#,"top\n1,a\nend"', "0,x", ["top\n1,a\nend", "x"]),
    "field.jsonl": ("", '{"id":#}', '{"id":0,"v":"disk full"}', [None, "disk full"]),
}


@pytest.mark.parametrize("name", LATE_TRAPS)
def test_last_row_differs_from_all_before_it(name):
    header, usual, last, tail = LATE_TRAPS[name]
    table = converted(name, header + repeat(usual, MANY) + last + "\n")
    assert_same_list(table["id"].to_pylist(), [*range(MANY), 0])
    assert table["v"][-2:].to_pylist() == tail


DAMAGE = {
    "extra_field.csv": ("item,shelf\n" + repeat("bolt,top", 35) + "nut,top,spare\n", "line 37"),
    "cut_in_quotes.csv": ("item,note\n" + repeat('bolt,"ok"', 41) + 'nut,"on ord', "line 43"),
    "cut_record.jsonl": (repeat('{"item":"bolt"}', 52) + '{"item":"nu', "line 53"),
    "cut_gzip.csv.gz": (gzip.compress(("id\n" + repeat("#", 5000)).encode())[:-500], "is cut"),
}


@pytest.mark.parametrize("name", DAMAGE)
def test_damage_is_refused(name):
    content, words = DAMAGE[name]
    assert words in refusal("convert", write(name, content), "out.parquet")


def write_int96(columns):
    options = {"use_deprecated_int96_timestamps": True, "store_schema": False}
    pq.write_table(pa.table(columns), "a.parquet", row_group_size=1, **options)
    return "a.parquet"


def test_int96_takes_its_unit_from_each_columns_values():
    far = [datetime(2000, 1, 1), datetime(9999, 12, 31, 23, 59, 59), datetime(1600, 1, 1)]
    columns = {
        "far": far,
        "fine": pa.array([0, 1, -1], pa.timestamp("ns")),
        "nested": [[moment] for moment in far],
    }
    assert_same_values(converted(write_int96(columns)), pa.table(columns))


def test_edge_values_pass_unchanged():
    table = pa.table(
        {
            "at": pa.array([1_000_000_001, -1, None], pa.timestamp("ns", "UTC")),
            "count": pa.array([2**64 - 1, 0, None], pa.uint64()),
            "level": [float("nan"), -0.0, None],
        }
    )
    pq.write_table(table, "a.parquet", store_schema=False)
    got = converted("a.parquet")
    assert got.schema == table.schema
    assert_same_values(got, table)


def columns_of(form, texts):
    """The same texts as a column of CSV or of JSON Lines."""
    lines = ["v", *texts] if form == "csv" else [f'{{"v":{text}}}' for text in texts]
    return read(write(f"a.{form}", "\n".join(lines)))["v"]


@pytest.mark.parametrize("form", ["csv", "jsonl"])
def test_numbers_of_every_length_equal_pythons(form):
    """Each length takes its own way through the vector parsers."""
    rng = Random(1)
    integers = [rng.randint(-(2**bits), 2**bits - 1) for bits in rng.choices(range(64), k=20_000)]
    assert_same_list(columns_of(form, map(str, integers)).to_pylist(), integers)

    short = [f"{n % 10 ** rng.randint(1, 15) / 10**k:.{k}f}" for k in range(1, 9) for n in integers]
    texts = [rng.choice(["", "-"]) + text for text in short[::7]]
    texts += [repr(rng.random() * 10.0 ** rng.randint(-320, 308)) for _ in range(20_000)]
    assert_same_list(values(columns_of(form, texts)), [exact_float(text) for text in texts])


def test_times_of_every_year_equal_pythons():
    rng = Random(2)
    moments = [datetime.min + (datetime.max - datetime.min) * rng.random() for _ in range(20_000)]
    moments = [m.replace(microsecond=rng.choice([0, 500_000, m.microsecond])) for m in moments]
    texts = [moment.isoformat(rng.choice("T ")) for moment in moments]
    assert_same_list(columns_of("csv", texts).to_pylist(), moments)
    days = [moment.date() for moment in moments]
    assert_same_list(columns_of("csv", map(str, days)).to_pylist(), days)


NEAR_MISSES = {
    "12": ["012", "-012", "00", "+12", "1 2", "1-2", "12-", "-", "--1", "1:", "/1", "1e3", "１２"],
    "1.5": ["01.5", "+1.5", "1.5.1", ".", "1.5e", "1.5f", "1.-5", "1.0e999", "0x1.8p1", "1_0.5"],
    "true": ["tRUE", "truee", "tru", "t", "1"],
    "2024-02-29": ["2023-02-29", "1900-02-29", "2024-13-01", "2024-04-31", "2024-00-10", "2024-01"],
    "2024-02-29T10:00:00": [
        *["2024-02-29T25:00:00", "2024-02-29T10:60:00", "2024-02-30T10:00:00"],
        *["2024-02-29X10:00:00", "2024-02-29T10:00:0a", "2024-02-29T10:00:00Z"],
    ],
}


@pytest.mark.parametrize("row", [0, 77, 40_001])
def test_one_near_miss_keeps_its_column_text(row):
    pairs = [(usual, odd) for usual, odds in NEAR_MISSES.items() for odd in odds]
    usual, odd = zip(*pairs, strict=True)
    lines = [",".join(usual)] * 40_100
    lines[row] = ",".join(odd)
    header = ",".join(f"c{i}" for i in range(len(pairs)))
    table = converted("a.csv", "\n".join([header, *lines]))
    assert tuple(column[row].as_py() for column in table.columns) == odd
    assert tuple(column[row + 1].as_py() for column in table.columns) == usual


FOLDER_TRAPS = {
    "added_column": (
        {"a.parquet": {"id": [1]}, "b.parquet": {"id": [2], "fee": [Decimal("0.35")]}},
        {"id": [1, 2], "fee": [None, Decimal("0.35")]},
    ),
    "partition_values": (
        {
            "store=007/aisle=A%2FB/part.parquet": {"id": [1]},
            "store=120/aisle=__HIVE_DEFAULT_PARTITION__/part.parquet": {"id": [2]},
        },
        {"id": [1, 2], "store": ["007", "120"], "aisle": ["A/B", None]},
    ),
}


@pytest.mark.parametrize("name", FOLDER_TRAPS)
def test_folder_trap(name):
    files, expected = FOLDER_TRAPS[name]
    for path, columns in files.items():
        Path(name, path).parent.mkdir(parents=True, exist_ok=True)
        pq.write_table(pa.table(columns), Path(name, path))
    assert converted(name).to_pydict() == expected
