"""Avro files by way of fastavro, and by hand."""

import io
import json
import struct
import uuid
from decimal import Decimal
from pathlib import Path
from unittest import mock

import fastavro
from values import DAY, exact_float

SYNC = bytes(range(16))
TICKS = {"date": DAY, "millis": 10**6, "micros": 10**3, "nanos": 1}


def record(name="R", /, **types):
    fields = [{"name": key, "type": kind} for key, kind in types.items()]
    return {"type": "record", "name": name, "fields": fields}


def write_avro(name, schema, rows, **options):
    with Path(name).open("wb") as file:
        fastavro.writer(file, schema, rows, **options)
    return name


def stored(name):
    """The schema, the codec and the rows, with logical types left as what they are stored as."""
    with mock.patch.dict(fastavro.read.LOGICAL_READERS, clear=True):
        reader = fastavro.reader(io.BytesIO(Path(name).read_bytes()))
        return json.loads(reader.metadata["avro.schema"]), reader.codec, list(reader)


def fastavro_columns(name):
    """What fastavro reads, in the form of `values.values`. The schema must not be recursive."""
    schema, _, rows = stored(name)
    schema = fastavro.schema.expand_schema(schema)
    return {
        field["name"]: [meaning(row[field["name"]], field["type"]) for row in rows]
        for field in schema["fields"]
    }


def meaning(value, schema):
    if value is None:
        return None
    if isinstance(schema, list):
        others = [branch for branch in schema if branch != "null"]
        if len(others) == 1:
            return meaning(value, others[0])
        member = next(i for i, branch in enumerate(others) if is_of(value, branch))
        return member, meaning(value, others[member])
    schema = {"type": schema} if isinstance(schema, str) else schema
    match schema.get("logicalType", "").rpartition("-")[2], schema["type"]:
        case "decimal", _:
            return Decimal(f"{int.from_bytes(value, signed=True)}E{-schema.get('scale', 0)}")
        case "uuid", "string":
            return uuid.UUID(value).bytes
        case "duration", _:
            months, days, milliseconds = struct.unpack("<3I", value)
            return months, days, milliseconds * 10**6
        case unit, "int" | "long" if unit in TICKS:
            return value * TICKS[unit]
        case _, "float" | "double":
            return exact_float(value)
        case _, "array":
            return [meaning(item, schema["items"]) for item in value]
        case _, "map":
            return [(key, meaning(item, schema["values"])) for key, item in value.items()]
        case _, "record":
            return tuple(meaning(value[f["name"]], f["type"]) for f in schema["fields"])
    return value


def is_of(value, schema):
    if schema in ("float", "double"):
        return isinstance(value, float)
    return fastavro.validate(value, schema, raise_errors=False)


def long(value):
    rest, out = (value << 1) ^ (value >> 63), b""
    while rest > 127:
        rest, out = rest >> 7, out + bytes([rest & 127 | 128])
    return out + bytes([rest])


def sized(data):
    return long(len(data)) + data


def header(schema, codec="null"):
    entries = [b"avro.schema", json.dumps(schema).encode(), b"avro.codec", codec.encode()]
    return b"Obj\x01" + long(2) + b"".join(map(sized, entries)) + long(0) + SYNC


def block(count, data):
    return long(count) + sized(data) + SYNC
