"""Reads what a tool wrote, with a reader that is not decant's."""

import json
from pathlib import Path

import chdb
import fastavro
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as pcsv
import pyarrow.json as pjson
import pyarrow.orc as orc
import pyarrow.parquet as pq

from bench import peers
from bench.typed_inputs import retyped

BLOCK_BYTES = 16 << 20
# Types that the text readers can parse and the digest can hash, and that lose no value.
COMMON_TYPES = {
    pa.date32(): pa.timestamp("ns"),
    pa.timestamp("us"): pa.timestamp("ns"),
    pa.string(): pa.large_string(),
    pa.string_view(): pa.large_string(),
}


def read(path: Path, schema: pa.Schema | None = None) -> pa.Table:
    """Text is parsed as `schema`, that of the truth; a typed file speaks for itself."""
    match path.suffix:
        case ".parquet":
            table = pq.ParquetFile(path, page_checksum_verification=True).read()
        case ".feather" | ".arrow":
            table = pa.ipc.open_file(path).read_all()
        case ".orc":
            table = orc.read_table(path)
        case ".avro":
            table = _read_avro(path)
        case ".csv":
            table = _read_csv(path, schema)
        case _:
            table = _read_json(path, schema)
    return table.cast(retyped(table.schema, COMMON_TYPES))


def size_of(path: Path) -> int:
    """Of a file, or of the files in a folder."""
    return sum(each.stat().st_size for each in (path, *path.rglob("*")) if each.is_file())


def count_rows(path: Path) -> int:
    return int(_query("count()", path)[0][0].as_py())


def _query(columns: str, path: Path) -> pa.Table:
    source = f"file({{path:String}}, {peers.CLICKHOUSE_FORMATS[path.suffix[1:]]})"
    # One thread keeps the rows in order.
    settings = "max_threads = 1, output_format_arrow_compression_method = 'none'"
    query = f"SELECT {columns} FROM {source} SETTINGS {settings}"
    try:
        result = chdb.query(query, "Arrow", params={"path": str(path)})
    except RuntimeError as error:
        raise OSError(str(error)) from error
    return pa.ipc.open_file(result.bytes()).read_all()


def _read_avro(path: Path) -> pa.Table:
    """ClickHouse is quick, but gives a zoneless time as its count."""
    table = _query("*", path)
    with path.open("rb") as file:
        fields = json.loads(fastavro.reader(file).metadata["avro.schema"])["fields"]
    for place, field in enumerate(fields):
        if pa.types.is_integer(table[place].type) and "local-timestamp-micros" in str(field):
            table = table.set_column(place, field["name"], table[place].cast(pa.timestamp("us")))
    return table


def _read_json(source: Path | pa.BufferReader, schema: pa.Schema) -> pa.Table:
    parse = pjson.ParseOptions(schema, unexpected_field_behavior="error")
    return pjson.read_json(source, pjson.ReadOptions(block_size=BLOCK_BYTES), parse)


def _read_csv(path: Path, schema: pa.Schema) -> pa.Table:
    nested = [field for field in schema if pa.types.is_nested(field.type)]
    kinds = {f.name: pa.large_string() if f in nested else f.type for f in schema}
    convert = pcsv.ConvertOptions(
        column_types=kinds,
        null_values=[""],
        strings_can_be_null=True,
        quoted_strings_can_be_null=False,
    )
    parse = pcsv.ParseOptions(newlines_in_values=True)
    table = pcsv.read_csv(path, pcsv.ReadOptions(block_size=BLOCK_BYTES), parse, convert)
    for field in nested:
        place = table.column_names.index(field.name)
        table = table.set_column(place, field.name, _parse_json_cells(table[place], field))
    return table


def _parse_json_cells(cells: pa.ChunkedArray, field: pa.Field) -> pa.ChunkedArray:
    before, after, glue = pa.array([f'{{"{field.name}":', "}\n", ""], cells.type)
    lines = pc.binary_join_element_wise(before, cells.fill_null("null"), after, glue)
    size = pc.sum(pc.binary_length(lines)).as_py()
    text = pa.BufferReader(lines.combine_chunks().buffers()[2][:size])
    return _read_json(text, pa.schema([field]))[0]
