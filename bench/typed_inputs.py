"""Writes a table in each typed format, with another project's writer and its usual settings."""

from pathlib import Path
from typing import Any

import fastavro
import pyarrow as pa
import pyarrow.feather as feather
import pyarrow.orc as orc
import pyarrow.parquet as pq

AVRO_SYNC = bytes(range(0xD0, 0xE0))
AVRO_LEAVES = {
    "bool": "boolean",
    "int64": "long",
    "double": "double",
    "string": "string",
    "large_string": "string",
    "date32[day]": {"type": "int", "logicalType": "date"},
    "timestamp[us]": {"type": "long", "logicalType": "timestamp-micros"},
}


def write(table: pa.Table, path: Path) -> None:
    # In a small sample a rare field may be null throughout, and ORC has no type for that.
    table = table.cast(retyped(table.schema, {pa.null(): pa.string()}))
    match path.suffix:
        case ".parquet":
            pq.write_table(table, path, compression="snappy")
        case ".orc":
            orc.write_table(table, path, compression="snappy")
        case ".feather":
            feather.write_feather(table, path, compression="lz4")
        case _:
            _write_avro(table, path)


def retyped(schema: pa.Schema, changes: dict[pa.DataType, pa.DataType]) -> pa.Schema:
    """Changes leaf types at any depth, and makes large lists plain."""

    def changed(field: pa.Field) -> pa.Field:
        kind = field.type
        if pa.types.is_struct(kind):
            return field.with_type(pa.struct(map(changed, kind)))
        if pa.types.is_list(kind) or pa.types.is_large_list(kind):
            return field.with_type(pa.list_(changed(kind.value_field)))
        return field.with_type(changes.get(kind, kind))

    return pa.schema(map(changed, schema))


def _write_avro(table: pa.Table, path: Path) -> None:
    schema = _avro_type(pa.struct(table.schema), "row")
    # fastavro takes times as counts too, and much faster.
    counts = {pa.timestamp("us"): pa.int64(), pa.date32(): pa.int32()}
    table = table.cast(retyped(table.schema, counts))
    records = (record for batch in table.to_batches(4096) for record in batch.to_pylist())
    with path.open("wb") as file:
        fastavro.writer(file, schema, records, codec="snappy", sync_marker=AVRO_SYNC)


def _avro_type(kind: pa.DataType, name: str) -> Any:
    def optional(field: pa.Field) -> list[Any]:
        return ["null", _avro_type(field.type, f"{name}_{field.name}")]

    if pa.types.is_struct(kind):
        fields = [{"name": field.name, "type": optional(field)} for field in kind]
        return {"type": "record", "name": name, "fields": fields}
    if pa.types.is_nested(kind):
        return {"type": "array", "items": optional(kind.value_field)}
    return AVRO_LEAVES[str(kind)]
