"""Every CSV and JSON file of the corpus reads with the right values, or is refused."""

import json
from datetime import date, datetime
from decimal import Decimal

import pandas as pd
import pyarrow.csv
import pytest
from corpus import CORPUS, each_file, needs_corpus, readings
from program import decant, read, refusal
from values import assert_same_values

pytestmark = needs_corpus

REFUSED = {
    "bad.csv": "line 2",
    "bad_skip_lines.csv": "line 5",
    "test_empty_columns_long_row.csv": "line 2",
    "test_empty_columns_short_row.csv": "line 2",
    "test_extra_header.csv": "line 2",
    "test_latin1.csv": "--encoding",
}
# What pandas must be told, and decant too where it does not guess.
HINTS = {
    "Datagov_FY10_EDU_recp_by_State.csv": ({"skiprows": 2}, []),
    "dummy.tsv": ({"sep": "\t"}, []),
    "sniff_limit.csv": ({"sep": ";"}, []),
    "null_byte.csv": ({"engine": "python"}, []),
    "test_utf16_big.csv": ({"encoding": "utf-16"}, []),
    "test_utf16_little.csv": ({"encoding": "utf-16"}, []),
    "test_latin1.csv": ({"encoding": "latin1"}, ["--encoding", "latin1"]),
    "no_header_row.csv": ({"names": ["column_1", "column_2", "column_3"]}, ["--no-header"]),
}
UNREADABLE = ["empty.csv", *(REFUSED.keys() - HINTS.keys())]


def spells(text, value):
    """Whether a field's text says this value."""
    match value:
        case None:
            return text == ""
        case bool():
            return text.lower() == str(value).lower()
        case int() | Decimal():
            return Decimal(text) == value
        case float():
            return float(text) == value
        case datetime():
            return pd.Timestamp(text) == value
        case date():
            return pd.Timestamp(text).date() == value
    return text == value


def assert_spelled_by(table, rows):
    assert table.num_rows == len(rows)
    for got, want in zip(table.to_pylist(), rows, strict=True):
        assert list(got) == list(want)
        assert {name: value for name, value in got.items() if not spells(want[name], value)} == {}


@each_file("csv/csvkit/*", "csv/readr/*", leaving=UNREADABLE)
def test_csv_equals_pandas(path):
    hints, options = HINTS.get(path.name, ({}, []))
    frame = pd.read_csv(path, dtype=str, keep_default_na=False, **hints)
    while frame.columns[-1].startswith("Unnamed: ") and (frame.iloc[:, -1] == "").all():
        frame = frame.iloc[:, :-1]
    for table in readings(path, *options):
        assert_spelled_by(table, frame.to_dict("records"))


@pytest.mark.parametrize("name", REFUSED)
def test_csv_is_refused(name):
    assert REFUSED[name] in refusal("convert", CORPUS / "csv" / "csvkit" / name, "out.parquet")


def test_empty_csv_has_no_rows():
    assert [table.num_rows for table in readings(CORPUS / "csv/csvkit/empty.csv")] == [0, 0]


@each_file("csv/csv-spectrum/csvs/*")
def test_csv_equals_its_json(path):
    want = json.loads((path.parent.parent / "json" / f"{path.stem}.json").read_bytes())
    if b"\r" not in path.read_bytes():  # One file has lost the CR that its answer still has.
        want = [{name: text.replace("\r", "") for name, text in row.items()} for row in want]
    for table in readings(path):
        assert_spelled_by(table, want)


@each_file("csv/arrow-testing/*")
def test_csv_equals_pyarrows(path):
    for table in readings(path):
        # pyarrow would round integers past int64, so it gets the types.
        options = pyarrow.csv.ConvertOptions(column_types=table.schema)
        assert_same_values(table, pyarrow.csv.read_csv(path, convert_options=options))
    assert str(read(path).schema.field("c2").type) == "int64"


def members(pairs):
    """An object with the names that decant gives, and without nulls, as it may lack their keys."""
    found = {}
    for position, (key, value) in enumerate(pairs, 1):
        found[f"{key}_2" if key in found else key or f"column_{position}"] = value
    return {key: value for key, value in found.items() if value is not None}


def parse(text):
    return json.loads(text, parse_float=Decimal, object_pairs_hook=members)


@each_file("json/*/*json", "csv/csv-spectrum/json/*", "parquet/arrow-testing/*.json")
def test_json_equals_pythons(path):
    text = path.read_bytes()
    if path.suffix == ".ndjson" or "multiline" in path.name:
        want = [parse(line) for line in text.splitlines()]
    else:
        want = parse(text)
        want = want if isinstance(want, list) else [want]
    if not all(isinstance(record, dict) for record in want) or not any(want):
        want = [members([("value", record)]) for record in want]
    decant("convert", path, "trip.parquet")
    decant("convert", "trip.parquet", "trip.feather")
    for source in path, "trip.feather":
        assert [parse(line) for line in decant("cat", source).out.splitlines()] == want


@each_file("json/csvkit/*_converted.csv")
def test_converted_csv_equals_pandas(path):
    rows = pd.read_csv(path, dtype=str, keep_default_na=False).to_dict("records")
    assert_spelled_by(read(path), rows)
