"""HDF4 against pyhdf: files that it writes here, and the corpus."""

import gzip
import json
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyhdf.VS
import pytest
from corpus import CORPUS, each_file, needs_corpus
from hdf4_files import NUMBERS, write_data_sets
from program import decant, read, refusal, write
from pyhdf.HDF import HC, HDF
from pyhdf.SD import SD, SDC


def write_vdata(name, fields, records):
    file = HDF(name, HC.WRITE | HC.CREATE)
    tables = file.vstart()
    vdata = tables.create("stations", fields)
    vdata.write(records)
    vdata.source = "survey"
    vdata.detach()
    tables.end()
    file.close()
    return name


def as_array(column):
    shape = [len(column)]
    values = column.combine_chunks()
    while pa.types.is_fixed_size_list(values.type):
        shape.append(values.type.list_size)
        values = values.flatten()
    return values.to_numpy(zero_copy_only=False).reshape(shape)


def tables_of(path, *options):
    return json.loads(decant("inspect", path, "--json", *options).out).get("tables", [])


@pytest.mark.parametrize("kind", NUMBERS)
def test_a_data_set_has_a_row_for_its_first_dimension(kind):
    values = np.frombuffer(np.random.default_rng(3).bytes(8 * 60), kind)[:60].reshape(5, 4, 3)
    table = read(write_data_sets("a.hdf", heat=values))
    assert as_array(table["heat"]).tobytes() == values.tobytes()
    assert as_array(table["heat"]).dtype == values.dtype
    assert table.schema.metadata == {b"title": b"Soundings"}
    assert table.field("heat").metadata == {b"units": b"K", b"valid_range": b"[0,400]"}


@pytest.mark.parametrize("compression", [None, (SDC.COMP_DEFLATE, 6), (SDC.COMP_RLE,)])
def test_many_parts_from_a_pipe(compression):
    values = np.arange(600_000, dtype="int32").reshape(-1, 2)
    packed = gzip.compress(Path(write_data_sets("a.hdf", compression, n=values)).read_bytes(), 1)
    assert np.array_equal(as_array(read("-", stdin=packed)["n"]), values)


def test_a_vdata_has_a_column_for_each_field():
    fields = [("name", HC.CHAR8, 8), ("height", HC.FLOAT64, 1), ("place", HC.INT16, 2)]
    records = [[f"s{i}", i / 4, [i % 100, -7]] for i in range(5000)]
    table = read(write_vdata("a.hdf", fields, records))
    assert [list(row.values()) for row in table.to_pylist()] == records
    assert table.schema.metadata == {b"source": b"survey"}
    chosen = read("a.hdf", "--select", "height", "--where", "name = 's4999'")
    assert chosen.to_pylist() == [{"height": 1249.75}]
    assert decant("count", "a.hdf").out == b"5000\n"


def test_text_that_is_not_utf8_is_read_only_as_bytes():
    write_vdata("a.hdf", [("name", HC.CHAR8, 4)], [["ok"], ["caf\xe9"]])
    assert "row 2, column 'name': the text is not UTF-8" in refusal("cat", "a.hdf")
    assert read("a.hdf", "--cast", "name=binary")["name"].to_pylist() == [b"ok", b"caf\xe9"]


def test_several_tables_need_a_choice():
    write_data_sets("a.hdf", low=np.array([1, 2], "int8"), high=np.array([3], "int8"))
    assert "2 tables: 'low', 'high'; --table picks one" in refusal("cat", "a.hdf")
    assert [(table["name"], table["rows"]) for table in tables_of("a.hdf")] == [
        ("low", 2),
        ("high", 1),
    ]
    assert read("a.hdf", "--table", "high").to_pylist() == [{"high": 3}]


def test_a_cut_file_is_refused():
    whole = Path(write_data_sets("a.hdf", n=np.arange(3000, dtype="int32"))).read_bytes()
    for size in [*range(4, len(whole) - 1, 701), len(whole) - 2]:
        assert "the file is cut" in refusal("cat", write("cut.hdf", whole[:size]))


def test_it_is_not_written():
    assert "does not write hdf4" in refusal("convert", write("a.csv", "a\n1\n"), "a.hdf")


def expected_tables(path):
    """What pyhdf reads, in decant's order: arrays, and then lists of records."""
    file = SD(str(path))
    for index in range(file.info()[0]):
        data_set = file.select(index)
        if not (data_set.iscoordvar() and data_set.checkempty()):
            yield data_set
    tables = HDF(str(path)).vstart()
    reference = -1
    while True:
        try:
            reference = tables.next(reference)
        except pyhdf.error.HDF4Error:
            return
        vdata = tables.attach(reference)
        internal = ("Dim", "SDSVar", "CoordVar", "RIATTR", "Attr0", "_HDF_CHK")
        if not vdata._class.startswith(internal) and vdata._nfields > 0:
            yield vdata


def assert_equals_vdata(table, vdata):
    def plain(value, field):
        is_character = field[1] == HC.CHAR8 and field[2] == 1
        return chr(value).strip("\0") if is_character else value

    fields = vdata.fieldinfo()
    records = vdata.read(vdata._nrecs) if vdata._nrecs else []
    assert table.to_pylist() == [
        {field[0]: plain(value, field) for value, field in zip(record, fields, strict=True)}
        for record in records
    ]


@each_file("hdf4/hdf4/*.hdf", "hdf4/hdf4/*.dat", leaving=["Tables.hdf", "litend.dat"])
def test_corpus(path):
    tables = tables_of(path)
    if not tables:
        assert "no Vdata and no scientific data set" in refusal("cat", path)
    pairs = list(zip(tables, expected_tables(path), strict=True))
    for table, expected in pairs[:8] + pairs[8:][-2:]:
        if "szip" in table["name"] or path.name == "sds_szipped.dat":
            assert "szip" in refusal("cat", path, "--table", table["name"])
            continue
        found = read(path, "--table", table["name"])
        if table["kind"] == "Vdata":
            assert_equals_vdata(found, expected)
        elif table["rows"] > 0:
            assert np.array_equal(as_array(found.column(0)), expected.get())


@needs_corpus
def test_little_endian_data_sets():
    """pyhdf does not read these; the values are those that `hdp dumpsds` prints."""
    path = CORPUS / "hdf4/hdf4/litend.dat"
    data_sets = [table for table in tables_of(path) if table["kind"] == "data set"]
    assert len(data_sets) == 8
    for table in data_sets:
        values = as_array(read(path, "--table", table["name"]).column(0))
        assert np.array_equal(values, np.add.outer(np.arange(9) * 10, np.arange(7)))


@needs_corpus
def test_another_file_is_read_only_when_asked():
    path = CORPUS / "hdf4/hdf4/Tables.hdf"
    assert "'Tables_External_File'; --follow-links" in refusal("cat", path)
    table = read(path, "--follow-links")
    assert table["Column A"].to_pylist() == ["AB", "BC", "CD", "DE", "EF"]
    assert table["Column B"].to_pylist() == [1, 2, 3, 4, 5]
