"""Random schemas and edge values go through every format that `decant formats` lists, and back."""

import json
import os
import re
from random import Random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from program import attempt, decant, read, refusal, write, write_stream
from random_tables import LEAVES, STRINGS, MicrosecondRandom, random_fields, random_table
from values import assert_same_values, values

# A format of web requests takes no other table, and has a round trip of its own.
FORMATS = [
    f
    for f in json.loads(decant("formats", "--json").out)
    if f["read"] and f["write"] and f["types"] != "requests"
]
TABLE_FORMATS = [f for f in FORMATS if f["types"] != "one string"]
# The late seeds put extension types in lists and maps that have no items.
SEEDS = sorted({*range(int(os.environ.get("DECANT_SEEDS", "28"))), 93, 206, 230, 234})


def each(formats):
    return pytest.mark.parametrize("form", formats, ids=lambda form: form["name"])


def seeded(form, seed):
    """Delta has one unit of time, and its own tests show that it refuses what does not fit."""
    return (MicrosecondRandom if form["name"] == "delta" else Random)(seed)


def describe(field):
    """The field without what is only layout: a union's type codes, the name of a list's items."""
    return re.sub(r"=\d+(?=[,>])", "", str(field)).replace("<element: ", "<item: ")


def has_lone_blank(value):
    """Whether it has a list of one null or empty item, for which Hive's text may have no form."""
    if isinstance(value, list) and len(value) == 1 and value[0] in (None, "", b"", []):
        return True
    return isinstance(value, list | tuple) and any(map(has_lone_blank, value))


def without_lone_blanks(table, message):
    """The columns that have none, and the rows that have none. The refused row must have one."""
    flags = [list(map(has_lone_blank, values(column))) for column in table.columns]
    rows = [any(row) for row in zip(*flags, strict=True)]
    assert rows[int(re.search(r"row (\d+)", message)[1]) - 1], message
    kept = [i for i, column in enumerate(flags) if not any(column)]
    if kept:
        yield table.select(kept)
    yield pa.concat_tables(table.slice(i, 0 if bad else 1) for i, bad in enumerate(rows))


def conversions(table, form, *options):
    """Converts source.arrows. Gives what it held, the target, and the options that type that."""
    source = write_stream("source.arrows", table)
    target = f"table.{form['extensions'][0]}"
    # A Hive text file has no room to say what escapes its delimiters.
    writing, reading = (
        (["--out-escape=\\"], ["--escape=\\"]) if form["name"] == "hive" else ([], [])
    )
    result = attempt("convert", source, target, "--overwrite", *writing, *options)
    if "Hive's text cannot tell a list of one" in result.err:
        for rest in without_lone_blanks(table, result.err):
            yield from conversions(rest, form, *options)
        return
    assert result.status == 0, result.err
    if form["types"] == "inferred":
        reading += ["--schema", write("schema.json", decant("schema", source, "--json").out)]
    yield table, target, reading


def assert_round_trip(table, form, *options):
    for written, target, reading in conversions(table, form, "--verify", *options):
        back = read(target, *reading)
        back.validate(full=True)
        assert list(map(describe, back.schema)) == list(map(describe, written.schema))
        assert_same_values(back, written)


@each(TABLE_FORMATS)
def test_every_leaf_type(form):
    fields = [pa.field(f"c{i}", kind) for i, kind in enumerate(LEAVES)]
    assert_round_trip(random_table(seeded(form, 0), fields, [100, 100, 100]), form)


@each(TABLE_FORMATS)
@pytest.mark.parametrize("seed", SEEDS)
def test_random_schema(form, seed):
    rng = seeded(form, seed)
    fields = random_fields(rng, rng.choice([1, 2, 6, 10]), depth=3)
    lengths = rng.choice([[1], [2], [40], [9, 0, 17], [70, 3]])
    table = random_table(rng, fields, lengths)
    assert_round_trip(table, form, "--compression", rng.choice(form["compression"]))


@each(TABLE_FORMATS)
def test_no_rows(form):
    assert_round_trip(random_table(Random(1), random_fields(Random(1), 8, depth=2), []), form)


@each(TABLE_FORMATS)
def test_lone_column_of_awkward_strings(form):
    """With no delimiter in a row, a null is a blank line and any character could pass for one."""
    assert_round_trip(pa.table({"text": [None, *STRINGS, None, None]}), form)


@each(TABLE_FORMATS)
def test_rows_of_nulls(form):
    assert_round_trip(pa.table({"a": [None, 1, None], "b": [None, "x", None]}), form)


@each(FORMATS)
def test_one_string_column_in_every_compression(form):
    lines = [text for text in STRINGS if "\n" not in text and "\r" not in text]
    schema = pa.schema([pa.field("line", pa.string(), nullable=False)])
    table = pa.table([lines], schema=schema)
    for codec in form["compression"]:
        if form["types"] == "one string":
            target = f"{codec}.{form['extensions'][0]}"
            source = write_stream("source.arrows", table)
            decant("convert", source, target, "--compression", codec, "--verify")
            assert_same_values(read(target), table)
        else:
            assert_round_trip(table, form, "--compression", codec)


def sparse_union(codes, **members):
    return pa.UnionArray.from_sparse(pa.array(codes, pa.int8()), [*members.values()], [*members])


NUMBERS = pa.array([1, 2])
RUNS = pa.RunEndEncodedArray.from_arrays(pa.array([2], pa.int32()), ["a"])
MAPS = pa.MapArray.from_arrays([0, 1, 2], ["j", "k"], RUNS)
LABEL = pa.field("label", pa.dictionary(pa.int32(), pa.string()), nullable=False)
RARE_COLUMNS = {
    "required dictionary in null structs": pa.StructArray.from_arrays(
        [pa.array(["a"], LABEL.type)], fields=[LABEL], mask=pa.array([True])
    ),
    "union in a union": sparse_union([0, 1], a=NUMBERS, b=sparse_union([0, 0], c=NUMBERS)),
    "runs in a map in a null list": pa.FixedSizeListArray.from_arrays(
        MAPS, 1, mask=pa.array([True, False])
    ),
    "large dictionary": pa.array(["a", "b", "a"], pa.large_string()).dictionary_encode(),
    "long binary": pa.array([b"a" * 39] * 50),
}


@each(TABLE_FORMATS)
@pytest.mark.parametrize("name", RARE_COLUMNS)
def test_column_that_few_seeds_reach(form, name):
    assert_round_trip(pa.table({"v": RARE_COLUMNS[name]}), form)


@pytest.mark.parametrize(
    "option", ["--out-null=NA", "--out-delimiter=;", "--out-delimiter=.", "--no-out-header"]
)
def test_delimited_output_is_verified_under_its_own_options(option):
    fields = [pa.field(f"c{i}", kind) for i, kind in enumerate(LEAVES)]
    source = write_stream("source.arrows", random_table(Random(0), fields, [100]))
    decant("convert", source, "table.csv", "--verify", option)


@pytest.mark.parametrize(
    ("column", "null"), [([5, 0, None], "0"), ([0.5, -1.5, None], "-1.5"), ([True, False], "false")]
)
def test_value_that_would_read_back_as_null_is_refused(column, null):
    pq.write_table(
        pa.table({"id": range(1, 100 * len(column) + 1), "a": column * 100}), "a.parquet"
    )
    arguments = ["convert", "a.parquet", "a.csv", f"--out-null={null}"]
    assert "row 2, column 'a': this value would read back as null" in refusal(*arguments)
    decant(*arguments, "--verify", "--select", "a", "--where", f"a is null or a <> {null}")
