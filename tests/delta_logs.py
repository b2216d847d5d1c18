"""Delta tables put together action by action, for what `deltalake` does not write."""

import json
import struct
import uuid
import zlib
from base64 import z85encode
from collections import defaultdict
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from deltalake import DeltaTable, QueryBuilder
from values import assert_same_list, values


def field(name, kind, physical=None, number=None, nullable=True):
    mapped = {"delta.columnMapping.physicalName": physical, "delta.columnMapping.id": number}
    return {
        "name": name,
        "type": kind,
        "nullable": nullable,
        "metadata": mapped if physical else {},
    }


def struct_of(*fields):
    return {"type": "struct", "fields": list(fields)}


def metadata(*fields, partitions=(), mapping=None):
    action = {
        "id": str(uuid.UUID(int=1)),
        "format": {"provider": "parquet", "options": {}},
        "schemaString": json.dumps(struct_of(*fields)),
        "partitionColumns": list(partitions),
        "configuration": {"delta.columnMapping.mode": mapping} if mapping else {},
    }
    return {"metaData": action}


def protocol(*features):
    versions = {"minReaderVersion": 3, "minWriterVersion": 7}
    return {"protocol": {**versions, "readerFeatures": features, "writerFeatures": features}}


def log_file(version, suffix="json", root="t"):
    return Path(root, "_delta_log", f"{version:020}.{suffix}")


def commit(version, *actions, root="t"):
    path = log_file(version, root=root)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(action) + "\n" for action in actions))


def actions_of(version, root="t"):
    return [json.loads(line) for line in log_file(version, root=root).read_text().splitlines()]


def add(name, columns, partitions=None, stats=None, **options):
    """Writes a data file of the table `t`."""
    table, path = pa.table(columns), Path("t", name)
    path.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(table, path, **options)
    action = {
        "path": name,
        "partitionValues": partitions or {},
        "size": path.stat().st_size,
        "modificationTime": 0,
        "dataChange": True,
        "stats": json.dumps({"numRecords": len(table), **(stats or {})}),
    }
    return {"add": action}


def changed(action, **members):
    return {"add": {**action["add"], **members}}


def removal(action):
    kept = {key: action["add"].get(key) for key in ["path", "deletionVector"]}
    return {"remove": {**kept, "dataChange": True}}


def bitmap(rows):
    """In RoaringBitmap's portable format, with one bucket and no run containers."""
    groups = defaultdict(list)
    for row in sorted(rows):
        groups[row >> 16].append(row & 0xFFFF)
    head = struct.pack("<II", 12346, len(groups))
    head += b"".join(struct.pack("<HH", key, len(lows) - 1) for key, lows in groups.items())
    offsets, bodies = b"", b""
    for lows in groups.values():
        offsets += struct.pack("<I", len(head) + 4 * len(groups) + len(bodies))
        if len(lows) > 4096:
            bodies += sum(1 << low for low in lows).to_bytes(8192, "little")
        else:
            bodies += struct.pack(f"<{len(lows)}H", *lows)
    return struct.pack("<IQI", 1681511377, 1, 0) + head + offsets + bodies


def deleting(action, rows, storage="u"):
    """The same file with a deletion vector. A stored one is the second in its file."""
    data = bitmap(rows)
    vector = {"storageType": storage, "sizeInBytes": len(data), "cardinality": len(rows)}
    if storage == "i":
        text = z85encode(data + bytes(-len(data) % 4)).decode()
        return changed(action, deletionVector={**vector, "pathOrInlineDv": text})
    name = uuid.uuid5(uuid.NAMESPACE_OID, action["add"]["path"] + data.hex())
    path = Path("t", "ab", f"deletion_vector_{name}.bin")
    path.parent.mkdir(exist_ok=True)
    first, own = (
        struct.pack(">I", len(one)) + one + struct.pack(">I", zlib.crc32(one))
        for one in (bitmap([0]), data)
    )
    path.write_bytes(b"\1" + first + own)
    text = "ab" + z85encode(name.bytes).decode() if storage == "u" else path.resolve().as_uri()
    vector |= {"pathOrInlineDv": text, "offset": 1 + len(first)}
    return changed(action, deletionVector=vector)


def by_deltalake(root="t", version=None):
    """Through its query engine, which knows deletion vectors and column mapping."""
    table = DeltaTable(root, version=version)
    return pa.table(QueryBuilder().register("t", table).execute("select * from t").read_all())


def assert_same_rows(got, want):
    """In any order of rows and of columns."""
    assert sorted(got.column_names) == sorted(want.column_names)
    ours, theirs = (
        sorted(zip(*(values(table[name]) for name in got.column_names), strict=True), key=repr)
        for table in (got, want)
    )
    assert_same_list(ours, theirs)
