"""Four threads give what one gives, on a table of many parts. `./dev races` runs this too."""

import json

import pyarrow as pa
import pyarrow.compute as pc
import pytest
from program import decant, read, write_stream

ROWS = 150_000
FORMATS = [
    form
    for form in json.loads(decant("formats", "--json").out)
    if form["write"] and form["types"] in ("stored", "inferred")
]
MANY = "--threads=4"


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    ids = pa.array(range(ROWS))
    groups = pc.bit_wise_and(pc.multiply(ids, 7919), 1023)
    words = pc.binary_join_element_wise("word", groups.cast(pa.string()), "-")
    table = pa.table({"id": ids, "kind": pc.bit_wise_and(ids, 7), "word": words})
    path = tmp_path_factory.mktemp("source") / "rows.arrows"
    return write_stream(path, pa.Table.from_batches(table.to_batches(5000)))


def assert_same(got, want):
    assert got.rename_columns(want.column_names).cast(want.schema).equals(want)


@pytest.mark.parametrize(
    "extension", [*(form["extensions"][0] for form in FORMATS), "csv.gz", "csv.bz2", "csv.zst"]
)
def test_every_format(source, extension):
    decant("convert", source, f"rows.{extension}", MANY)
    decant("convert", f"rows.{extension}", "back.parquet", MANY)
    assert_same(read("back.parquet", MANY), read(source, "--threads=1"))


@pytest.mark.parametrize(
    "options",
    [
        "--sort-by=word,id:desc",
        "--distinct-on=word --keep=last",
        "--group-by=word --agg=sum(id) --sort-by=word",
        "--where=kind=3 --derive=twice=2*id --limit=9000",
    ],
)
def test_transforms(source, options):
    assert_same(read(source, MANY, *options.split()), read(source, "--threads=1", *options.split()))


def test_partitions_and_their_comparison(source):
    decant("convert", source, "parts/", "--partition-by=kind", "--verify", MANY)
    for matching in "--unordered", "--key=id":
        decant("diff", source, "parts", matching, MANY)
