"""The formats that hold columns or objects."""

import bz2
import io
import json
import pickle
import struct
import zlib
from collections import OrderedDict, namedtuple
from datetime import UTC, datetime, time, timedelta
from pathlib import Path
from random import Random
from types import SimpleNamespace
from uuid import UUID
from zoneinfo import ZoneInfo

import delta_logs as logs
import h5py
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.feather
import pyarrow.orc
import pyarrow.parquet as pq
import pyorc
from avro_files import record, write_avro
from random_avro import Schemas
from sample_tables import FLAT, NESTED
from target import HEAD, Target, codecs, of_format, reading, tables

Point = namedtuple("Point", "x y")
# Sixteen literals, a copy of them, and the end marker.
LZO_BLOCK = b"\x21" + bytes(range(16)) + b"\x2e\x3c\x00" + b"\x11\x00\x00"


def saved(save, table, **options):
    """Nothing if the library has no form for the table."""
    file = io.BytesIO()
    try:
        save(table, file, **options)
    except pa.ArrowException, OSError:
        return []
    return [file.getvalue()]


def unchecked_parquet():
    """Our own pages have checksums, which keep most changes from the decoders."""
    deltas = {"id": "DELTA_BINARY_PACKED", "city": "DELTA_BYTE_ARRAY", "tip": "DELTA_BYTE_ARRAY"}
    splits = {"fare": "BYTE_STREAM_SPLIT", "city": "DELTA_LENGTH_BYTE_ARRAY", "paid": "RLE"}
    small_pages = {"data_page_size": 1, "write_batch_size": 3}
    plain = {"compression": "none", "store_schema": False}
    for options in [
        {"write_page_index": True, "row_group_size": 7, **small_pages},
        {"data_page_version": "2.0", "use_deprecated_int96_timestamps": True},
        {"use_dictionary": False, "column_encoding": deltas},
        {"use_dictionary": False, "column_encoding": splits, "store_decimal_as_integer": True},
        {"use_dictionary": False, "compression": "snappy"},
        {"dictionary_pagesize_limit": 8, **small_pages},
    ]:
        for names in ["id", "city", "fare"], ["id", "paid", "tip", "at"], ["id", "stops", "counts"]:
            yield from saved(pq.write_table, NESTED.select(names), **plain | options)
    for table in tables(12):
        yield from saved(pq.write_table, table, compression="none")


def foreign_orc():
    for options in [
        {"file_version": "0.11"},
        {"dictionary_key_size_threshold": 1, "row_index_stride": 3, "bloom_filter_columns": [1]},
    ]:
        for table in FLAT, NESTED.select(["id", "stops", "counts"]):
            yield from saved(pyarrow.orc.write_table, table, **options)
    file = io.BytesIO()
    schema = "struct<id:bigint,u:uniontype<int,string>,at:timestamp,b:tinyint>"
    zone = ZoneInfo("Europe/Warsaw")
    with pyorc.Writer(file, schema, timezone=zone, compression=0, row_index_stride=10) as writer:
        for i in range(40):
            # The few large numbers are patches.
            number = i * 7 % 13 + (2**40 if i == 30 else 0)
            writer.write(
                (number, [i, "x", None][i % 3], datetime(1900 + 5 * i, 1, 1, tzinfo=UTC), i)
            )
    yield file.getvalue()


def foreign_avro():
    for seed in range(12):
        schemas = Schemas(Random(seed))
        schema = schemas.record(2)
        yield Path(
            write_avro("seed", schema, [schemas.value(schema) for _ in range(4)])
        ).read_bytes()
    logical = {
        "big": {"type": "bytes", "logicalType": "big-decimal"},
        "span": {"type": "fixed", "name": "D", "size": 12, "logicalType": "duration"},
    }
    schema = record(
        id="long", next=["null", "R"], none={"type": "array", "items": "null"}, **logical
    )
    last = {"id": 4, "next": None, "none": [None], "big": b"\2\7\2", "span": bytes(12)}
    yield Path(write_avro("seed", schema, [last | {"next": last}] * 2)).read_bytes()


def first_feather():
    return saved(pyarrow.feather.write_feather, FLAT.select(["id", "city", "day"]), version=1)


def growing_dictionaries():
    file = io.BytesIO()
    batches = [
        pa.record_batch({"id": [3], "d": pa.DictionaryArray.from_arrays([0], list(entries))})
        for entries in ("a", "ab", "c")
    ]
    options = pa.ipc.IpcWriteOptions(emit_dictionary_deltas=True)
    with pa.ipc.new_stream(file, batches[0].schema, options=options) as writer:
        for batch in batches:
            writer.write_batch(batch)
    yield file.getvalue()


def pickled_objects():
    for protocol in range(pickle.HIGHEST_PROTOCOL + 1):
        yield pickle.dumps(NESTED.to_pylist()[:4], protocol)
    at = datetime(2024, 1, 1, tzinfo=ZoneInfo("Europe/Warsaw"))
    odd = [at, time(1), timedelta(1), UUID(int=1), 2**70, 1j, b"x", {1: 2}, {3}, np.float16(1)]
    records = np.zeros(2, [("id", ">i4"), ("s", "S3"), ("u", "U2"), ("v", "f4", 2), ("t", "M8[D]")])
    columns = [
        pd.Categorical(["a", None, "b"]),
        pd.array([1, None, 3], "Int8"),
        pd.date_range(at, periods=3),
        pd.period_range("2024-01", periods=3, freq="M"),
        pd.interval_range(0, 3),
        pd.array(["a", None, "c"], "string[pyarrow]"),
        pd.array([[1], None, []], pd.ArrowDtype(pa.list_(pa.int8()))),
        np.array([{"a": np.arange(2)}, None, np.nan], object),
    ]
    pairs = pd.MultiIndex.from_tuples([(1, "a"), (2, "b")])
    for value in [
        *({"id": 3, "v": one} for one in odd),
        *(pd.DataFrame({"id": [3, 4, 5], "v": column}) for column in columns),
        pd.DataFrame(np.eye(2), index=pairs, columns=pairs),
        pd.Series([1.5, 2.5], name="id"),
        [Point(1, 2), Point(3, None)],
        [SimpleNamespace(id=3), OrderedDict(id=4)],
        {"id": np.arange(2), "m": np.ones((2, 2, 2), order="F")},
        {"a": records, "b": [{"id": 1}]},
        records,
    ]:
        yield pickle.dumps(value, 2)
        yield pickle.dumps(value, 5)


def hdf5_chunks(values):
    """By the number of the filter that undoes each."""
    lz4 = pa.compress(values, "lz4_raw", asbytes=True)
    size = len(values)
    return {
        1: zlib.compress(values),
        305: LZO_BLOCK,
        307: bz2.compress(values),
        32001: struct.pack("<4B3I", 2, 1, 2, 1, size, size, size + 16) + values,
        32004: struct.pack(">QII", size, size, len(lz4)) + lz4,
        32015: pa.compress(values, "zstd", asbytes=True),
    }


def make_hdf5_file():
    """All that libhdf5 parses comes first, and is the head. Chunks and heaps come after it."""
    head_size, rows = 1 << 16, 32
    values = np.arange(rows, dtype=np.uint8) % 16
    with h5py.File("seed.h5", "w", meta_block_size=head_size) as file:
        file.create_dataset("id", data=values.astype(">i4"), compression="lzf", shuffle=True)
        file.create_dataset("summed", data=values, fletcher32=True)
        for number, chunk in hdf5_chunks(values.tobytes()).items():
            options = {"compression": number, "allow_unknown_filter": True, "chunks": (rows,)}
            dataset = file.create_dataset(f"f{number}", (rows,), "u1", **options)
            dataset.id.write_direct_chunk((0,), chunk)
        file["text"] = ["Łódź"[: i % 5] for i in range(rows)]
        lists = file.create_dataset("lists", (rows,), h5py.vlen_dtype("i2"), chunks=(8,))
        for i in range(0, rows, 3):
            lists[i] = [i] * (1 + i % 4)
        file["padded"] = np.array([b"ab"] * rows)
        file.create_dataset("labelled", data=values % 2, dtype=h5py.enum_dtype({"a": 0, "b": 1}))
    data = Path("seed.h5").read_bytes()
    start = len(data[:head_size].rstrip(b"\0")) + 4096
    start += len(data[start:]) - len(data[start:].lstrip(b"\0"))
    HEAD.write_bytes(data[:start])
    Path("seed.tail").write_bytes(data[start:])


def delta_actions(mapping=None):
    """Writes the files of the table `t`, and returns what a commit says of them."""
    names = {name: f"c-{name}" if mapping else name for name in ("id", "day", "at", "s", "k")}
    numbers = iter(range(1, 9))

    def field(name, kind):
        return logs.field(name, kind, mapping and names[name], next(numbers))

    items = {"type": "array", "elementType": "decimal(9,2)", "containsNull": True}
    fields = [field("id", "long"), field("day", "date"), field("at", "timestamp_ntz")]
    fields.append(field("s", logs.struct_of(field("k", items))))
    columns = {names["id"]: FLAT["id"].cast(pa.int32()), names["at"]: FLAT["at"]}
    bounds = {names["id"]: 4, names["at"]: "2024-02-29T00:30:01.000"}
    stats = {"minValues": bounds, "maxValues": bounds, "nullCount": {names["id"]: 0}}
    files = [
        logs.add(f"{mapping}{i}.parquet", columns, {names["day"]: "2024-01-31"}, stats)
        for i in range(3)
    ]
    return [
        logs.protocol("deletionVectors", "columnMapping", "timestampNtz", "v2Checkpoint"),
        logs.metadata(*fields, partitions=["day"], mapping=mapping),
        logs.deleting(files[0], [1, 4], "i"),
        logs.deleting(files[1], [2, 3, 11]),
        files[2],
        {"txn": {"appId": "a", "version": 1}},
    ]


def make_delta_table():
    logs.commit(0, *delta_actions("name"))
    logs.commit(0, *delta_actions())


def delta_commits():
    for mapping in None, "name":
        actions = delta_actions(mapping)
        for own in actions, [*actions[:3], logs.removal(actions[3])]:
            yield "".join(json.dumps(action) + "\n" for action in own).encode()


def make_checkpointed_table():
    make_delta_table()
    logs.log_file(0).unlink()


def delta_checkpoints():
    """Without checksums. Maps are structs here, which the reader takes too."""
    actions = delta_actions()
    actions[1]["metaData"] |= {"format": {"provider": "parquet"}, "configuration": {"a": "b"}}
    parsed = [
        logs.changed(one, stats=None, stats_parsed=json.loads(one["add"]["stats"]))
        for one in actions[2:5]
    ]
    for own in actions, [*actions[:2], *parsed]:
        table = pa.Table.from_struct_array(pa.array(own))
        options = {"compression": "none", "store_schema": False, "write_statistics": False}
        yield from saved(pq.write_table, table, use_dictionary=False, **options)


TARGETS = [
    of_format(
        "parquet",
        "in.parquet",
        *codecs("none", "snappy"),
        ["--compression=none", "--bloom=id", "--row-group-size=4"],
        more=unchecked_parquet,
    ),
    of_format(
        "orc",
        "in.orc",
        *codecs("none", "none", "snappy", "lz4"),
        ["--compression=none", "--bloom=id", "--row-group-size=4"],
        more=foreign_orc,
    ),
    of_format("avro", "in.avro", *codecs("none", "none", "snappy"), more=foreign_avro),
    of_format("feather", "in.feather", *codecs("none", "lz4"), more=first_feather),
    of_format("arrow-stream", "in.arrows", *codecs("none", "lz4"), more=growing_dictionaries),
    of_format("pickle", "in.pickle", more=pickled_objects),
    Target(
        "hdf5-values",
        "in.h5",
        reading("in.h5")[:1],
        lambda: [Path("seed.tail").read_bytes()],
        make_hdf5_file,
    ),
    Target("delta", str(logs.log_file(0)), reading("t"), delta_commits, make_delta_table),
    Target(
        "delta-checkpoint",
        str(logs.log_file(0, "checkpoint.parquet")),
        reading("t")[2:],
        delta_checkpoints,
        make_checkpointed_table,
    ),
]
