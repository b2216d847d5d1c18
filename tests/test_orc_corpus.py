"""Every ORC file of the corpus reads with the right values, or is refused by name."""

import gzip
import json
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.orc
import pytest
from corpus import CORPUS, each_file, needs_corpus, readings
from program import decant, json_lines, read, refusal
from pyarrow import types
from values import assert_same_list, assert_same_values, values

pytestmark = needs_corpus
# liborc leaves Julian dates as they are.
JULIAN = {
    "date_tbl.orc": ["0001-01-01", "1970-06-12", "2008-11-21", "9999-12-31"],
    "hive2_pre_gregorian.orc": ["1582-10-04", *["1582-10-15", "1582-10-16"] * 2],
}
SPECIAL = [*JULIAN, "TestOrcFile.testTimestamp.orc", "version1999.orc"]


@each_file("orc/*/*.orc", leaving=SPECIAL)
def test_equals_liborcs(path):
    want = pyarrow.orc.read_table(path)
    assert int(decant("count", path).out) == want.num_rows
    for got in readings(path):
        assert_same_values(got, want)
    decant("convert", path, "trip.orc")
    assert_same_values(pyarrow.orc.read_table("trip.orc"), want)


def expected(value, kind):
    """From ORC's JSON to the form that `values` gives."""
    if value is None:
        return None
    if types.is_struct(kind):
        return tuple(expected(value[field.name], field.type) for field in kind)
    if types.is_map(kind) or types.is_list(kind):
        return [expected(item, kind.field(0).type) for item in value]
    if types.is_union(kind):
        member = expected(value["value"], kind.field(value["tag"]).type)
        return None if member is None else (value["tag"], member)
    if types.is_temporal(kind):
        return int(np.datetime64(value, "ns").astype("int64"))
    return bytes(value) if types.is_binary(kind) else value


# The files print floats with fewer digits than they have.
@each_file("orc/orc/expected/*.jsn.gz")
def test_equals_its_expected_json(path):
    table = read(path.parent.parent / path.name.replace(".jsn.gz", ".orc"))
    with gzip.open(path, "rt") as file:
        rows = [json.loads(line, parse_float=Decimal) for line in file]
    if table.column_names == ["value"]:
        rows = [{"value": row} for row in rows]
    assert table.num_rows == len(rows)
    for field, column in zip(table.schema, table.columns, strict=True):
        want = [expected(row[field.name], field.type) for row in rows]
        if types.is_floating(field.type):
            want = [None if number is None else float(number) for number in want]
            assert np.allclose(column, pa.array(want, field.type), rtol=1e-6, equal_nan=True)
        else:
            assert_same_list(values(column), want, field.name)


@pytest.mark.parametrize("name", JULIAN)
def test_julian_dates_are_those_that_hive_shows(name):
    rows = json_lines(decant("cat", CORPUS / "orc" / "impala" / name).out)
    assert [row["d"] for row in rows] == JULIAN[name]


@each_file("orc/orc/encrypted/*.orc")
def test_encrypted_columns_are_refused_by_name(path):
    assert "encrypted columns" in refusal("convert", path, "out.parquet")


def test_unknown_version_is_refused():
    assert "version 19.99" in refusal("cat", CORPUS / "orc" / "orc" / "version1999.orc")
