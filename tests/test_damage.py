"""Files in every format are cut at many lengths, and have single bits flipped.

The result is an error that names the file, or data where the format cannot tell.
"""

import json
import os
from pathlib import Path
from random import Random

import har_files
import numpy as np
import pyarrow as pa
import pytest
from hdf4_files import write_data_sets
from program import attempt, decant, json_lines, write, write_stream
from sample_tables import NESTED

import decant as package

COUNT = int(os.environ.get("DECANT_SEEDS", "150"))
FORMATS = {form["name"]: form for form in json.loads(decant("formats", "--json").out)}
TABLE = pa.concat_tables([NESTED] * 3)
COMPRESSED = "jsonl", "parquet", "orc", "avro", "feather", "sequencefile", "rcfile", "hdf5"
# The log of a Delta table has tests of its own, and its files are Parquet.
CASES = [
    *((name, "none") for name in FORMATS if name != "delta"),
    *(
        (name, codec)
        for name in COMPRESSED
        for codec in FORMATS[name]["compression"]
        if codec != "none"
    ),
]
# Nothing marks the end of these. In the first, a cut can even leave a shorter last value.
LINES = {"csv", "tsv", "txt", "lines", "hive", "fixed-width", "ion"}
UNMARKED = {
    "jsonl",
    "avro",
    "ion-binary",
    "sequencefile",
    "rcfile",
    "protobuf",
    "thrift-binary",
    "thrift-compact",
}
# Their libraries may crash, so they get a process each.
APART = {"hdf4", "hdf5"}
each_case = pytest.mark.parametrize(("name", "codec"), CASES)
pytestmark = pytest.mark.filterwarnings("ignore::decant.Notice")


def save(name, codec):
    path = f"damaged.{FORMATS[name]['extensions'][0]}"
    if name == "har":
        har_files.save(path, har_files.document([har_files.entry()] * 2))
    elif name == "fixed-width":
        write(path, "id  name\n" + "".join(f"{i:2}  n{i}\n" for i in range(40)))
    elif name == "hdf4":
        write_data_sets(path, depth=np.arange(40, dtype="i4"))
    else:
        table = pa.table({"line": ["one", "two words"] * 9}) if name == "lines" else TABLE
        decant("convert", write_stream("source.arrows", table), path, "--compression", codec)
    return path


def outcome(name, path, content):
    """The table, or nothing if the file is refused by its name."""
    write(path, content)
    if name in APART:
        result = attempt("convert", path, "out.arrows", may_crash=True)
        if result.status == 0:
            table = pa.ipc.open_stream(Path("out.arrows").read_bytes()).read_all()
            Path("out.arrows").unlink()
            return table
        assert (result.status, path in result.err) == (2, True), result.err
        assert not Path("out.arrows").exists()
        return None
    try:
        table = package.read(path, from_=name).to_arrow()
    except package.Error as error:
        message = str(error)
    else:
        assert all(map(str, table.schema))  # Its names are text.
        table.validate()
        return table
    # A NUL is no fault of the file's, but Python cannot be given it.
    assert path in message or "a name that holds a NUL" in message
    return None


def count_for(name):
    return COUNT // 6 if name in APART else COUNT


def cuts(name, whole):
    """Short of the last line end, which is no part of any value."""
    sizes = range(1, len(whole.removesuffix(b"\n")))
    rng = Random(name)
    return {*rng.sample(sizes, min(count_for(name), len(sizes))), *sizes[:4], *sizes[-4:]}


def flipped(name, whole):
    rng = Random(name)
    for _ in range(count_for(name)):
        data, bit = bytearray(whole), rng.randrange(len(whole) * 8)
        data[bit // 8] ^= 1 << bit % 8
        yield bytes(data)


@each_case
def test_cut_file(name, codec):
    path = save(name, codec)
    whole = Path(path).read_bytes()
    table = outcome(name, path, whole)
    assert table.num_rows > 1
    is_marked = name not in LINES | UNMARKED or (name == "jsonl" and codec != "none")
    for size in cuts(name, whole):
        rest = outcome(name, path, whole[:size])
        if rest is None or rest.equals(table):
            continue
        assert not is_marked, size
        assert rest.num_rows <= table.num_rows, size
        if name in UNMARKED and FORMATS[name]["types"] == "stored":
            assert rest.to_pylist() == table.slice(0, rest.num_rows).to_pylist(), size


@each_case
def test_flipped_bit(name, codec):
    path = save(name, codec)
    whole = Path(path).read_bytes()
    table = outcome(name, path, whole)
    for content in flipped(name, whole):
        changed = outcome(name, path, content)
        if name == "jsonl" and codec != "none":
            assert changed is None or changed.equals(table)


@pytest.mark.parametrize("name", sorted(FORMATS.keys() - APART - {"delta"}))
def test_program_outlives_damage(name):
    """With DECANT_PROGRAM=build/fuzz/decant, this is the same damage under the sanitizers."""
    path = save(name, "none")
    whole = Path(path).read_bytes()
    contents = [*(whole[:size] for size in cuts(name, whole)), *flipped(name, whole)]
    paths = [write(f"{i}.{path}", content) for i, content in enumerate(contents)]
    schema = [f"--schema={beside}" for beside in Path().glob(f"{path}.*")]
    result = attempt("validate", *paths, "--from", name, "--json", *schema)
    assert [report["file"] for report in json_lines(result.out)] == paths, result.err
