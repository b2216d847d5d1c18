"""Inputs of many parts give the same rows, types and line numbers on any number of threads."""

import csv
import gzip
import io
import json
import re
from pathlib import Path
from random import Random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from program import decant, json_lines, read, refusal, write
from values import assert_same_list

ROWS = 300_000  # More than two Parquet row groups.
PADDING = "p" * 24  # So that the rows fill several 4 MB parts of text too.


def assert_same_on_any_threads(name, text, want):
    """Text output and Parquet output cut the input in different places."""
    data = text.encode()
    write(name, data)
    packed = write(f"{name}.gz", gzip.compress(data, compresslevel=1))
    form = Path(name).suffix[1:]
    for source, threads in (name, 1), (name, 2), (name, 7), (packed, 7), ("-", 2):
        arguments = [source, "--from", form, "--threads", threads]
        stdin = data if source == "-" else b""
        decant("convert", *arguments, "-o", "out.parquet", "--overwrite", stdin=stdin)
        got = pq.read_table("out.parquet")
        if not got.equals(want):
            assert_same_list(got.to_pylist(), want.to_pylist(), f"{source} on {threads} threads")
            assert got.schema == want.schema
    outputs = [decant("cat", name, "--threads", threads).out for threads in (1, 7)]
    outputs.append(decant("cat", "out.parquet").out)
    assert len(set(outputs)) == 1
    assert int(decant("count", name).out) == want.num_rows


CSV_FIELDS = {
    "quoted lines that look like rows": ['"top\n1,a\n2,b\n3,c\nend"', '"x\n4,""y""\n5,z"', PADDING],
    "quotes at the ends of lines": ['"\n"', '",\n"', '"""\n"""', '"\n1,"', f'"\n\n{PADDING * 4}"'],
    "stray quotes": [f'12" {PADDING}', 'a"', f'"b\n7,{PADDING}"', 'c""d"'],
    "line ends in quotes": ['"a\r\nb"', '"\r"', f"日本語{PADDING * 2}🙂"],
}


@pytest.mark.parametrize(
    ("kind", "ends"),
    [
        ("quoted lines that look like rows", ["\n"]),
        ("quotes at the ends of lines", ["\r\n"]),
        ("stray quotes", ["\n"]),
        ("line ends in quotes", ["\n", "\r\n", "\r"]),
    ],
)
def test_csv_equals_pythons(kind, ends):
    rng = Random(kind)
    cells = zip(rng.choices(CSV_FIELDS[kind], k=ROWS), rng.choices(ends, k=ROWS), strict=True)
    text = "id,body\n" + "".join(f"{i},{field}{end}" for i, (field, end) in enumerate(cells))
    bodies = [body for _, body in csv.reader(io.StringIO(text, newline=""))][1:]
    assert_same_on_any_threads("a.csv", text, pa.table({"id": range(ROWS), "body": bodies}))


def test_csv_field_larger_than_a_part():
    bodies = ["small"] * 2000
    bodies[1000] = "1,looks like a row\n" * 600_000
    text = "id,body\n" + "".join(f'{i},"{body}"\n' for i, body in enumerate(bodies))
    assert_same_on_any_threads("a.csv", text, pa.table({"id": range(2000), "body": bodies}))


def test_blank_lines_of_one_column_are_nulls_at_any_boundary():
    words = Random(1).choices([None, None, PADDING * 3], k=ROWS)
    text = "word\r\n" + "".join(f"{word or ''}\r\n" for word in words)
    assert_same_on_any_threads("a.csv", text, pa.table({"word": words}))


def test_two_thousand_columns():
    columns = {f"c{c}": range(c, c + 500) for c in range(2000)}
    lines = [columns, *zip(*columns.values(), strict=True)]
    text = "".join(",".join(map(str, line)) + "\n" for line in lines)
    assert_same_on_any_threads("a.csv", text, pa.table(columns))


def records(count):
    """Inner objects have the keys of the records, and strings look like the gaps between them."""
    notes = ['},{"id":1,"note":"x"},{', "\\", '"}\n{"', "]", PADDING * 4]
    return [
        {"id": i, "note": notes[i % 5], "items": [{"id": k, "note": "}"} for k in range(i % 4)]}
        for i in range(count)
    ]


JSON_LAYOUTS = {
    "lines.jsonl": lambda rows: "".join(json.dumps(row) + "\r\n" for row in rows),
    "one_line.json": lambda rows: json.dumps(rows, separators=(",", ":")),
    "pretty.json": lambda rows: json.dumps(rows, indent=2),
    "unindented.json": lambda rows: json.dumps(rows, indent=0),
    "pretty_records.json": lambda rows: "\n".join(json.dumps(row, indent=0) for row in rows),
}


@pytest.mark.parametrize("name", JSON_LAYOUTS)
def test_json_equals_pythons(name):
    rows = records(140_000 if name == "one_line.json" else 60_000)
    text = JSON_LAYOUTS[name](rows)
    assert_same_on_any_threads(name, text, pa.Table.from_pylist(rows))


@pytest.mark.parametrize("first", ",:]}")
def test_json_array_that_starts_with_no_value(first):
    source = write("in.json", "[" + first + '{"a":1},' * 2_000_000 + '{"a":1}]')
    assert "in.json, line 1" in refusal("count", source, "--threads=2")


def test_json_record_larger_than_a_part():
    rows = records(2000)
    rows[1000]["items"] = [{"id": 1, "note": PADDING}] * 250_000
    assert_same_on_any_threads("a.json", json.dumps(rows), pa.Table.from_pylist(rows))


@pytest.mark.parametrize("threads", [1, 7])
def test_records_end_where_their_array_does(threads):
    rows = records(20) * 2000
    write("a.json", json.dumps({"before": rows, "rows": rows[3:], "after": rows}))
    got = read("a.json", "--records", "rows", "--threads", threads)
    assert got.equals(pa.Table.from_pylist(rows[3:]))


def lines_with(usual, odd):
    """Many copies of one line, with `odd` mapping row numbers to others."""
    lines = [usual + "\n"] * ROWS
    for row, line in odd.items():
        lines[row] = line + "\n"
    return "".join(lines)


BAD_ROWS = [131_071, 131_072, 170_001, ROWS - 1]
BAD_INPUTS = {
    # The header, a good row, a bad one, and the lines that each row takes.
    "csv": ("id,body\n", f'1,"{PADDING}\nb"', '1,"a\nb",extra', 2),
    "tsv": ("id\tbody\r\n", f"1\t{PADDING}\r", "1\r", 1),
    "jsonl": ("", f'{{"id":1,"body":"{PADDING}"}}\n', '{"id":1,"body":}\n', 2),
}


@pytest.mark.parametrize("form", BAD_INPUTS)
@pytest.mark.parametrize(("threads", "suffix"), [(1, ""), (7, ""), (2, ".gz")])
def test_late_bad_rows_have_exact_lines(form, threads, suffix):
    header, good, bad, height = BAD_INPUTS[form]
    data = (header + lines_with(good, dict.fromkeys(BAD_ROWS, bad))).encode()
    name = write(f"a.{form}{suffix}", gzip.compress(data, 1) if suffix else data)
    lines = [header.count("\n") + row * height + 1 for row in BAD_ROWS]
    assert f"line {lines[0]}:" in refusal("convert", name, "out.parquet", "--threads", threads)
    for target in "out.parquet", "out.csv":
        options = ["--threads", threads, "--rejects", "bad.jsonl", "--overwrite", "--json"]
        report = json.loads(decant("convert", name, target, *options).out)
        assert report["rows"] == ROWS - len(BAD_ROWS)
        assert [reject["line"] for reject in json_lines(Path("bad.jsonl").read_text())] == lines


def test_rejects_are_listed_once_when_a_late_type_restarts_the_job():
    odd = {5: "1,x,extra", 140_000: "1,x,extra", 200_000: "2.5,x", 280_000: "1"}
    write("a.csv", "id,body\n" + lines_with(f"1,{PADDING}", odd))
    decant("convert", "a.csv", "out.parquet", "--rejects", "bad.jsonl")
    rejects = json_lines(Path("bad.jsonl").read_text())
    assert [reject["line"] for reject in rejects] == [7, 140_002, 280_002]
    assert pq.read_table("out.parquet")["id"].to_pylist().index(2.5) == 199_998


def test_late_error_in_a_pretty_array_and_late_bad_byte_have_exact_lines():
    record = f'  {{\n    "body": "{PADDING}"\n  }},'
    write("a.json", "[\n" + lines_with(record, {200_000: '  {\n    "body": oops\n  },'}) + "{}]")
    assert re.search(r"line 600003\b", refusal("convert", "a.json", "out.parquet"))
    text = "id,body\n" + lines_with(f"1,{PADDING}", {200_000: "1,café"})
    write("a.csv", text.encode("latin1"))
    assert re.search(r"line 200002\b", refusal("convert", "a.csv", "out.parquet"))


CSV_CHANGES = {
    # The usual text, the odd one, the type, and how the two come back.
    "fraction": ("4", "2.75", "double", "4.0", "2.75"),
    "leading zero": ("8150", "0042", "string", "8150", "0042"),
    "word": ("1.50", "free", "string", "1.50", "free"),
    "huge": ("1", "9223372036854775808", "decimal(38, 0)", "1", "9223372036854775808"),
    "digits": ("0.5", "9007199254740993", "decimal(38, 1)", "0.5", "9007199254740993.0"),
    "first value": ("", "5", "int64", "", "5"),
    "not a bool": ("TRUE", "2", "string", "TRUE", "2"),
    "not a date": ("2024-02-29", "2023-02-29", "string", "2024-02-29", "2023-02-29"),
    "day first": ("01/02/2024", "31/01/2024", "date", "2024-02-01", "2024-01-31"),
    "month first": ("01/02/2024", "01/31/2024", "date", "2024-01-02", "2024-01-31"),
    "nanoseconds": (
        *("2024-01-01 00:00:00", "2024-01-01 00:00:00.000000001", "timestamp[ns]"),
        *("2024-01-01T00:00:00", "2024-01-01T00:00:00.000000001"),
    ),
    "zone": (
        *("2024-01-01 00:00:00", "2024-01-01 00:00:00Z", "string"),
        *("2024-01-01 00:00:00", "2024-01-01 00:00:00Z"),
    ),
}
JSON_CHANGES = {
    "fraction": ("4", "2.75", "double", "4.0", "2.75"),
    "kind": ("1", '"1"', "json", "1", '"1"'),
    "first value": ("null", "[true]", "list<bool>", "null", "[true]"),
    "first item": ("[]", "[1]", "list<int64>", "[]", "[1]"),
    "not a date": ('"2024-02-29"', '"soon"', "string", '"2024-02-29"', '"soon"'),
    "container": ('{"a":1}', "[1]", "json", '{"a":1}', "[1]"),
    "first key": ("{}", '{"a":1}', "struct<a: int64>", '{"a":null}', '{"a":1}'),
    "inner key": (
        *('[{"a":1}]', '[{"b":"x"}]', "list<struct<a: int64, b: string>>"),
        *('[{"a":1,"b":null}]', '[{"a":null,"b":"x"}]'),
    ),
}


def assert_change_is_seen(name, kind, form, want):
    decant("convert", name, "out.parquet")
    assert json.loads(decant("schema", "out.parquet", "--json").out)["fields"][0]["type"] == kind
    # A file is started again, and a pipe is typed first.
    for data in None, decant("cat", name, "--to", "parquet", "--threads", 7).out:
        got = decant("cat", "-" if data else "out.parquet", "--to", form, stdin=data or b"")
        assert_same_list(got.out.decode().splitlines(), want.splitlines())


@pytest.mark.parametrize("change", CSV_CHANGES)
def test_csv_type_changes_on_one_row_in_the_middle(change):
    usual, odd, kind, usual_back, odd_back = CSV_CHANGES[change]

    def text(usual, odd):
        return "v,w\n" + lines_with(f"{usual},w", {171_717: f"{odd},w"})

    assert_change_is_seen(write("a.csv", text(usual, odd)), kind, "csv", text(usual_back, odd_back))


@pytest.mark.parametrize("change", JSON_CHANGES)
def test_json_type_changes_on_one_row_in_the_middle(change):
    usual, odd, kind, usual_back, odd_back = JSON_CHANGES[change]

    def text(usual, odd):
        return lines_with(f'{{"v":{usual}}}', {171_717: f'{{"v":{odd}}}'})

    name = write("a.jsonl", text(usual, odd))
    assert_change_is_seen(name, kind, "jsonl", text(usual_back, odd_back))


@pytest.mark.parametrize("threads", [1, 7])
@pytest.mark.parametrize("target", ["out.parquet", "out.feather", "out.csv"])
def test_keys_that_keep_appearing_are_columns_in_order(threads, target):
    rows = range(20_000, ROWS, 41_000)
    odd = {row: f'{{"k{row}":{row},"body":"x"}}' for row in rows}
    write("a.jsonl", lines_with(f'{{"body":"{PADDING}"}}', odd))
    decant("convert", "a.jsonl", target, "--threads", threads)
    table = read(target)
    assert table.column_names == ["body", *(f"k{row}" for row in rows)]
    for row in rows:
        assert (table[f"k{row}"][row].as_py(), table[f"k{row}"].null_count) == (row, ROWS - 1)


def test_limit_in_a_late_part_types_only_the_rows_before_it():
    write("a.csv", "v,w\n" + lines_with(f"1,{PADDING}", {200_000: "x,y", 200_001: "bad"}))
    for limit, kind in (200_000, pa.int64()), (200_001, pa.string()):
        table = read("a.csv", "--limit", limit, "--threads", 7, "--memory", "16MB")
        assert (table.num_rows, table["v"].type) == (limit, kind)
