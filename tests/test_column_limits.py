"""What a few bytes of the formats that hold columns or objects may expand to, and how wide and
deep their tables may be."""

import pickle
import struct
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.feather
import pyarrow.orc
import pyarrow.parquet as pq
import pytest
from avro_files import block, header, long, record, write_avro
from delta_logs import log_file
from orc_layout import LENGTH, PlainFile, varint
from program import capped, decant, read, refusal, write, write_stream
from pyhdf.SD import SD, SDC

MEGABYTE = 1 << 20
LIMIT = "over 256 MB, and over 256 times its size"
FORMATS = ["parquet", "orc", "avro", "feather", "arrows", "pickle", "delta"]


def assert_refused(name, what):
    message = refusal("convert", name, "out.jsonl", "--threads=2", preexec_fn=capped())
    assert name in message
    assert f"{what} would expand from" in message
    assert LIMIT in message


def one_list(items):
    return pa.table({"v": pa.ListArray.from_arrays([0, len(items)], items)})


def save_feather(table, name, **options):
    make = pa.ipc.new_stream if name.endswith(".arrows") else pa.ipc.new_file
    with make(name, table.schema, options=pa.ipc.IpcWriteOptions(**options)) as writer:
        writer.write_table(table)
    return name


def repeated(value, count):
    return pa.DictionaryArray.from_arrays(np.zeros(count, np.int32), [value])


@pytest.mark.parametrize("name", ["in.feather", "in.arrows"])
def test_compressed_feather_batch(name):
    zeros = pa.array(np.zeros(10 * MEGABYTE, np.int64))
    save_feather(pa.table(dict.fromkeys("abcd", zeros)), name, compression="zstd")
    assert_refused(name, "the compressed data")


@pytest.mark.parametrize("name", ["in.feather", "in.arrows"])
def test_feather_rows_that_take_no_bytes(name):
    nulls = pa.Array.from_buffers(pa.null(), 1 << 30, [None])
    save_feather(pa.table({"v": nulls}), name)
    assert_refused(name, "a batch of rows")


def views_of_one_string(count):
    view = struct.pack("<i4sii", MEGABYTE, b"xxxx", 0, 0)
    buffers = [None, pa.py_buffer(view * count), pa.py_buffer(b"x" * MEGABYTE)]
    return pa.Array.from_buffers(pa.string_view(), count, buffers)


def views_of_views(depth):
    values = pa.array([1] * 100, pa.int8())
    for _ in range(depth):
        values = pa.ListViewArray.from_arrays([0] * 100, [100] * 100, values)
    return values


@pytest.mark.parametrize(
    "make_items",
    [
        lambda: pa.Array.from_buffers(pa.struct([]), 2**31 - 1, [None]),
        lambda: pa.RunEndEncodedArray.from_arrays([2**31 - 1], [1.5]),
        lambda: pa.RunEndEncodedArray.from_arrays([2000], ["x" * MEGABYTE]),
        lambda: repeated("x" * MEGABYTE, 2000),
        lambda: views_of_one_string(2000),
        lambda: views_of_views(8),
    ],
)
def test_feather_row(make_items):
    assert_refused(save_feather(one_list(make_items()), "in.feather"), "a row")


def test_parquet_row_of_runs():
    pq.write_table(one_list(pa.nulls(1000, pa.binary(MEGABYTE // 2))), "wide.parquet")
    assert_refused("wide.parquet", "a row")
    pq.write_table(one_list(pa.nulls(20_000_000, pa.bool_())), "long.parquet")
    assert_refused("long.parquet", "a row")


def test_parquet_row_of_codes():
    pq.write_table(one_list(repeated("x" * MEGABYTE, 2000)), "in.parquet", store_schema=False)
    assert_refused("in.parquet", "a row")


def test_parquet_row_of_repeated_prefixes():
    items = views_of_one_string(300).cast(pa.string())
    options = {"use_dictionary": False, "column_encoding": "DELTA_BYTE_ARRAY"}
    pq.write_table(
        one_list(items), "in.parquet", compression="zstd", write_statistics=False, **options
    )
    assert_refused("in.parquet", "a row")


def test_parquet_false_count_of_lengths():
    options = {"use_dictionary": False, "column_encoding": "DELTA_LENGTH_BYTE_ARRAY"}
    pq.write_table(pa.table({"v": ["abcdefgh"] * 5}), "in.parquet", compression="none", **options)
    data, header = Path("in.parquet").read_bytes(), b"\x80\x01\x04\x05\x10"
    false = header[:3] + varint(2**30) + header[4:]
    at = data.index(header)
    write("in.parquet", data[:at] + false + data[at + len(false) :])
    assert_refused("in.parquet", "the compressed data")


def with_orc_length(column, length):
    """The column's only length is replaced, in a run that takes as many bytes."""
    file = PlainFile("in.orc")
    place = file.stream(column, LENGTH)
    assert place.stop - place.start == 6
    file.body[place] = b"\x76\x00" + length.to_bytes(4)
    return file.save("in.orc")


def test_orc_row():
    rows = one_list(pa.Array.from_buffers(pa.struct([]), 2**24, [None]))
    pyarrow.orc.write_table(rows, "in.orc")
    assert_refused(with_orc_length(1, 2**31 - 2), "a row")


def test_orc_dictionary():
    rows = pa.table({"v": ["a"] * 10})
    pyarrow.orc.write_table(rows, "in.orc", dictionary_key_size_threshold=1)
    file = PlainFile("in.orc")
    footer, stripe = file.stripe_footer(), file.footer.all(3)[0]
    footer.change(2, 1, 2, 2**31 - 2)
    start = stripe[1] + stripe[2] + stripe[3]
    file.body[start : start + stripe[4]] = bytes(footer)
    file.footer.change(3, 0, 4, len(bytes(footer)))
    assert_refused(file.save("in.orc"), "the dictionary")


def save_avro(kind, values):
    return write_avro("in.avro", record(v=kind), [{"v": value} for value in values])


def test_avro_nulls_of_a_wide_type():
    kind = {"type": "array", "items": ["null", {"type": "fixed", "name": "F", "size": MEGABYTE}]}
    assert_refused(save_avro(kind, [[None] * 2000]), "a row")


def test_avro_empty_items_end_a_batch():
    rows = block(2000, (long(10_000) + long(0)) * 2000)
    write("in.avro", header(record(v={"type": "array", "items": "null"})) + rows)
    assert len(read("in.avro", preexec_fn=capped())["v"].combine_chunks().values) == 20_000_000


def test_pickle_row_of_one_object():
    assert_refused(write("in.pickle", pickle.dumps([{"v": ["x" * MEGABYTE] * 900}])), "a row")


def test_delta_checkpoint_of_one_action():
    path = log_file(0, "checkpoint.parquet")
    path.parent.mkdir(parents=True)
    actions = pa.StructArray.from_arrays(
        [repeated("x" * 100_000, 5000), np.ones(5000, np.int64)], ["appId", "version"]
    )
    pq.write_table(pa.table({"txn": actions}), path, store_schema=False)
    assert_refused("t", "the checkpoint")


def test_hdf5_row_of_chunks():
    with h5py.File("in.h5", "w") as file:
        file.create_dataset("v", (100_000, 1200), np.float64, chunks=(100_000, 1))
    assert_refused("in.h5", "a row of chunks")


def test_hdf5_block_of_strings_that_is_larger_than_a_batch():
    texts = [str(i).ljust(MEGABYTE // 8) for i in range(1100)]
    pd.DataFrame({"v": pd.array(texts, "str")}).to_hdf("in.h5", key="t")
    assert read("in.h5", "--limit=2")["v"].to_pylist() == texts[:2]


def test_hdf4_row_of_fill_values():
    file = SD("in.hdf", SDC.WRITE | SDC.CREATE)
    file.create("v", SDC.FLOAT64, (1, 200_000_000)).endaccess()
    file.end()
    assert_refused("in.hdf", "a row")


SHORT, LONG, LENGTH_OF_LONG = 600, 1100, 2 * MEGABYTE


def uneven_strings():
    """Over 2 GB, in rows that would share a batch if it were sized by those before them."""
    codes = np.repeat(np.int32([0, 1]), [SHORT, LONG])
    return pa.DictionaryArray.from_arrays(codes, ["", "x" * LENGTH_OF_LONG])


def save_uneven_parquet(name):
    pq.write_table(pa.table({"v": uneven_strings()}), name, store_schema=False)


def save_uneven_hdf5(name):
    with h5py.File(name, "w") as file:
        texts = [""] * SHORT + ["x" * LENGTH_OF_LONG] + [""] * (LONG - 1)
        start = file.create_dataset("v", data=texts).id.get_offset() + 16 * SHORT
    data = bytearray(Path(name).read_bytes())
    data[start : start + 16 * LONG] = data[start : start + 16] * LONG
    write(name, bytes(data))


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("in.parquet", save_uneven_parquet),
        ("in.feather", lambda name: save_feather(pa.table({"v": uneven_strings()}), name)),
        ("in.h5", save_uneven_hdf5),
    ],
)
def test_column_of_over_2_gb(name, save):
    save(name)
    decant("convert", name, "out.orc", "--threads=2", preexec_fn=capped())
    options = ["--derive", "n=length(v)", "--group-by", "n", "--agg", "rows=count(*)"]
    lengths = read("out.orc", *options, "--threads=2", preexec_fn=capped())
    assert lengths.to_pydict() == {"n": [0, LENGTH_OF_LONG], "rows": [SHORT, LONG]}


@pytest.mark.parametrize("name", ["in.parquet", "in.orc"])
@pytest.mark.parametrize("where", ["id >= 0", "id % 5 = 0", "id % 5 = 0 and s.v != 'y'"])
def test_no_row_is_lost_when_a_batch_is_read_again(name, where):
    lengths = [0] * 2000 + [MEGABYTE // 4] * 700 + [1] * 100
    codes = np.repeat(np.int32([0, 1, 2]), [2000, 700, 100])
    strings = pa.DictionaryArray.from_arrays(codes, ["", "x" * (MEGABYTE // 4), "x"])
    table = pa.table({"id": range(2800), "s": pa.StructArray.from_arrays([strings], ["v"])})
    pq.write_table(table, "in.parquet", store_schema=False)
    if name == "in.orc":
        decant("convert", "in.parquet", name, "--row-group-size=5000")
    got = read(name, "--where", where, "--derive", "n=length(s.v)", "--select", "id,n")
    ids = list(range(0, 2800, 5 if "%" in where else 1))
    assert got.to_pydict() == {"id": ids, "n": [lengths[i] for i in ids]}


@pytest.mark.parametrize("suffix", ["parquet", "orc", "avro", "feather"])
def test_a_row_that_could_not_be_read_is_not_written(suffix):
    source = write_stream("in.arrows", one_list(pa.array(np.zeros(17_000_000, np.bool_))))
    assert "could not be read back" in refusal("convert", source, f"out.{suffix}")


@pytest.mark.parametrize(
    "suffix", ["parquet", "orc", "avro", "pickle", "h5", "delta", "ion", "seq", "pb"]
)
@pytest.mark.parametrize("kind", [str, int])
def test_narrow_dictionary_with_many_values(suffix, kind):
    values = [kind(i) for i in range(500)]
    codes = pa.array(range(100), pa.int8())
    chunks = [
        pa.DictionaryArray.from_arrays(codes, values[i : i + 100]) for i in range(0, 500, 100)
    ]
    table = pa.table({"v": pa.chunked_array(chunks), "id": range(500)})
    decant("convert", write_stream("in.arrows", table), f"out.{suffix}", "--verify")
    assert read(f"out.{suffix}")["v"].to_pylist() == values
    assert read(f"out.{suffix}", "--where", f"v = {values[400]!r}")["id"].to_pylist() == [400]


@pytest.mark.parametrize("suffix", ["pickle", "h5"])
def test_decimal_beyond_its_precision_is_not_written(suffix):
    wide = pa.array([12345], pa.decimal128(5, 0)).view(pa.decimal128(3, 0))
    source = write_stream("in.arrows", one_list(wide))
    assert "more digits than decimal(3, 0)" in refusal("convert", source, f"out.{suffix}")


@pytest.mark.parametrize("scale", [1000, -1000])
def test_decimal_scale(scale):
    def save(scale):
        values = pa.array([7], pa.decimal128(3, 0)).view(pa.decimal128(3, scale))
        return write_stream("in.arrows", one_list(values))

    decant("convert", save(scale), "out.parquet", "--verify")
    scale += scale // 1000
    assert f"column 'v': a decimal's scale is {scale}," in refusal("cat", save(scale))
    text = write("in.csv", "v\n0\n")
    assert f"scale is {scale}," in refusal("cat", text, f"--cast=v=decimal(3, {scale})")


def save_deep_avro(depth):
    kind = "long"
    for _ in range(depth):
        kind = {"type": "array", "items": kind}
    return write("in.avro", header(record(v=kind)) + block(1, long(1) * (depth + 1) + bytes(depth)))


@pytest.mark.parametrize(
    ("suffix", "deepest", "limit"),
    [
        ("parquet", 122, 120),
        ("pickle", 121, 120),
        ("orc", 199, 200),
        ("feather", 63, 63),
        ("delta", 100, 100),
    ],
)
def test_what_is_too_deep_to_read_is_not_written(suffix, deepest, limit):
    decant("convert", save_deep_avro(deepest), f"out.{suffix}")
    line = '{"v":' + "[" * deepest + "1" + "]" * deepest + "}\n"
    assert decant("cat", f"out.{suffix}", "--to=jsonl").out == line.encode()
    assert f" {limit} " in refusal("convert", save_deep_avro(deepest + 1), f"deeper.{suffix}")


def test_parquet_schema_of_endless_depth():
    depth, name = 100_000, b"\x18\x01a"
    root, group, leaf = (
        b"\x48\x01r\x15\2\0",
        b"\x35\0" + name + b"\x15\2\0",
        b"\x15\2\x25\0" + name + b"\0",
    )
    footer = (
        b"\x15\2\x19\xfc" + varint(depth + 2) + root + group * depth + leaf + b"\x16\0\x19\x0c\0"
    )
    write("in.parquet", b"PAR1" + footer + struct.pack("<I", len(footer)) + b"PAR1")
    assert "deeper than 255 levels" in refusal("count", "in.parquet")


def nested(depth, wrap):
    values = pa.array([1, None])
    for _ in range(depth):
        values = wrap(values)
    return values


@pytest.mark.parametrize("suffix", FORMATS)
def test_wide_and_deep_tables_come_back(suffix):
    structs = nested(60, lambda inner: pa.StructArray.from_arrays([inner], ["a"]))
    lists = nested(60, lambda inner: pa.ListArray.from_arrays([0, 1, 2], inner))
    table = pa.table({f"c{i}": [i, None] for i in range(10_000)} | {"s": structs, "l": lists})
    source, name = write_stream("in.arrows", table), f"out.{suffix}"
    decant("convert", source, name, "--threads=2", preexec_fn=capped())
    assert read(name, "--threads=2", preexec_fn=capped()).to_pylist() == table.to_pylist()
    decant("inspect", name, preexec_fn=capped())
