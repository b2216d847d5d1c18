"""The formats that hold columns or objects."""

import io
import pickle
import shutil
from pathlib import Path

import pyarrow.parquet as pq
from target import FLAT, NESTED, Target, codecs, of_format, reading, save_nested

DELTA_COMMIT = "table.delta/_delta_log/00000000000000000000.json"


def unchecked_parquet():
    """Our own pages have checksums, which keep most changes from the decoders."""
    encodings = {"id": "DELTA_BINARY_PACKED", "city": "DELTA_BYTE_ARRAY"}
    for options in [
        {"write_page_index": True, "row_group_size": 5},
        {"data_page_version": "2.0", "use_deprecated_int96_timestamps": True},
        {"use_dictionary": False, "column_encoding": encodings | {"fare": "BYTE_STREAM_SPLIT"}},
    ]:
        for table in FLAT, NESTED:
            file = io.BytesIO()
            pq.write_table(table, file, compression="none", store_schema=False, **options)
            yield file.getvalue()


def pickled_objects():
    for protocol in range(pickle.HIGHEST_PROTOCOL + 1):
        yield pickle.dumps(NESTED.to_pylist()[:4], protocol)
        yield pickle.dumps(FLAT.to_pandas(), protocol)


def make_delta_table():
    shutil.rmtree("table.delta", ignore_errors=True)
    save_nested("table.delta", "--partition-by=paid")


def delta_commits():
    yield Path(DELTA_COMMIT).read_bytes()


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
    ),
    of_format("avro", "in.avro", *codecs("none", "none", "snappy")),
    of_format("feather", "in.feather", *codecs("none", "lz4")),
    of_format("arrow-stream", "in.arrows", *codecs("none", "lz4")),
    of_format("pickle", "in.pickle", more=pickled_objects),
    Target("delta", DELTA_COMMIT, reading("table.delta"), delta_commits, make_delta_table),
]
