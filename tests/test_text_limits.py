"""Small text that would take far more memory or time than its size."""

import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from program import capped, decant, read, refusal, write, write_stream

TOO_LONG = "a record is longer than 256 MB"
OUTSIDE = "over 256 MB of a stream lie outside its records"
TOO_WIDE = "over 100,000 columns"
TOO_SPARSE = "would expand to over 256 MB"
TWO_ROWS = b"<r><i>1</i><i>2</i>"


def repeating(name, head, unit, megabytes, tail=b""):
    """Frames of zstd may follow each other."""
    first, middle, last = (
        pa.compress(text, "zstd", asbytes=True)
        for text in (head, unit * ((1 << 20) // len(unit)), tail)
    )
    return write(f"{name}.zst", first + middle * megabytes + last)


def refused(name, *options):
    error = refusal("convert", name, "out.parquet", "--threads=2", *options, preexec_fn=capped())
    assert name in error
    return error


def converted(name, *options):
    decant("convert", name, "out.parquet", "--threads=2", *options, preexec_fn=capped())
    return pq.read_table("out.parquet")


def keys(count, name="c{}"):
    return json.dumps({name.format(i): i for i in range(count)})


@pytest.mark.parametrize(
    ("name", "head", "unit", "options", "says"),
    [
        ("a.csv", b"", b"\n", [], TOO_LONG),
        ("a.csv", b'a,b\n1,2\n"', b'1,""\n', [], f"line 3: {TOO_LONG}; if a quote never closes"),
        ("a.csv", b"a,b\n1,2\n", b",", [], "line 3: the row has over 4,000,000 delimiters"),
        ("a.csv", b"", b"a", ["--skip-rows=1"], OUTSIDE),
        ("a.log", b"a\n", b"a", [], f"line 2: {TOO_LONG}"),
        ("a.hive", b"", b"a", [], TOO_LONG),
        ("a.fwf", b"a b\n", b"a", [], TOO_LONG),
        ("a.json", b"", b"[", [], "deeper than 10,000 levels"),
        ("a.json", b'[{"a":["', b'\\"]}', [], TOO_LONG),
        ("a.json", b"[1", b" ", [], OUTSIDE),
        ("a.json", b'{"a":[', b"1234567,", ["--records=b"], TOO_LONG),
        ("a.xml", TWO_ROWS + b"<i>", b"<![CDATA[</i>]]>" + b"a" * 99, [], TOO_LONG),
        ("a.xml", TWO_ROWS + b"<!--", b"<i/>", [], TOO_LONG),
    ],
)
def test_endless_text_is_refused(name, head, unit, options, says):
    assert says in refused(repeating(name, head, unit, 2000), *options)


def test_a_quote_that_stays_open_to_the_end_of_a_large_file_is_a_cut():
    error = refused(repeating("a.csv", b'a,b\n1,2\n"', b"1,2\n", 150))
    assert "line 3: the file is cut" in error


@pytest.mark.parametrize(
    ("name", "head", "unit", "tail"),
    [
        ("a.csv", b'v,n\n"', b'""a\n', b'",1\nz,2'),
        ("a.jsonl", b'{"v":"', b'\\"a\\n', b'","n":1}\n{"n":2}'),
        ("a.xml", b"<r><i><!-- <a> --><v>", b'"a\n', b"</v><n>1</n></i><i><n>2</n></i></r>"),
    ],
)
def test_a_long_record_is_read(name, head, unit, tail):
    options = ["--row=i"] if name.endswith("xml") else []
    table = converted(repeating(name, head, unit, 17, tail), *options)
    assert table["n"].to_pylist() == [1, 2]
    assert table["v"][0].as_py() == '"a\n' * ((1 << 20) // len(unit) * 17)


@pytest.mark.parametrize(
    ("name", "unit", "says"),
    [("a.csv", b"a,", TOO_WIDE), ("a.hive", b"\1", TOO_WIDE), ("a.fwf", b"a ", "over 100 kB")],
)
def test_millions_of_columns_are_refused(name, unit, says):
    assert says in refused(repeating(name, b"", unit, 15, b"\n"))


def test_text_too_wide_to_read_back_is_not_written():
    fields = [(f"c{i}", pa.null()) for i in range(100_001)]
    write_stream("a.arrows", pa.schema([("s", pa.struct(fields))]).empty_table())
    assert TOO_WIDE in refusal("convert", "a.arrows", "a.jsonl")


@pytest.mark.parametrize(("outer", "says"), [(390, TOO_WIDE), (900, "over 400,000 different keys")])
def test_keys_that_multiply_are_refused(outer, says):
    inner = keys(1000)
    assert says in refused(write("a.jsonl", "".join(f'{{"k{i}":{inner}}}\n' for i in range(outer))))


def test_keys_that_become_a_maps_do_not_count():
    inner = keys(150)
    write("a.jsonl", "".join(f'{{"m":{{"k{i}":{inner}}}}}\n' for i in range(1100)))
    assert pa.types.is_map(converted("a.jsonl").schema.field("m").type)


def test_a_wide_first_record_gives_columns_however_long():
    record = keys(10_000, "a name that is long enough to take several blocks {}")
    assert converted(write("a.jsonl", f"{record}\n{record}\n")).shape == (2, 10_000)


def test_too_many_names_in_a_row_of_xml_are_refused():
    write("a.xml", "<r>" + "".join(f"<k{i}/>" for i in range(201_000)) + "</r>")
    assert "over 200,000 different names" in refused("a.xml")


def sparse_lists(name, rows, items):
    """Each of `rows` has so many empty items, and one more row has an item with 900 fields."""
    if name.endswith("xml"):
        full = "".join(f"<c{i}>{i}</c{i}>" for i in range(900))
        row = "<i>" + "<e/>" * items + "</i>"
        return write(name, f"<r><i><e>{full}</e></i>{row * rows}</r>")
    return write(name, f'{{"e":[{keys(900)}]}}\n' + (json.dumps({"e": [{}] * items}) + "\n") * rows)


@pytest.mark.parametrize("name", ["a.jsonl", "a.xml"])
def test_sparse_lists_are_read_a_few_at_a_time(name):
    decant("convert", sparse_lists(name, 200, 1000), "out.parquet", preexec_fn=capped(512))
    lists = pq.ParquetFile("out.parquet").read(["e.list.element.c7"])["e"].to_pylist()
    assert lists == [[{"c7": 7}]] + [[{"c7": None}] * 1000] * 200


@pytest.mark.parametrize("name", ["a.jsonl", "a.xml"])
def test_one_vast_sparse_list_is_refused(name):
    assert TOO_SPARSE in refused(sparse_lists(name, 1, 200_000))


def test_short_rows_of_a_wide_table_are_read_a_few_at_a_time():
    write("a.jsonl", keys(10_000) + "\n" + "{}\n" * 5000)
    decant("convert", "a.jsonl", "out.parquet", "--threads=2", preexec_fn=capped(384))
    assert pq.read_table("out.parquet", columns=["c7"])["c7"].to_pylist() == [7] + [None] * 5000


def test_lines_are_counted_through_a_long_start():
    write("a.csv", "é\r\n" * 600_000 + "a,b\n1,2\n" + "x\n" * 3)
    assert read("a.csv", "--skip-rows=600000", "--rejects=bad.jsonl").num_rows == 1
    assert read("bad.jsonl")["line"].to_pylist() == [600_003, 600_004, 600_005]
