"""The keywords of each function, for type checkers. `./dev format` writes this file."""

from collections.abc import Iterable, Mapping
from os import PathLike
from typing import TypedDict


class _Input(TypedDict, total=False):
    from_: str | None
    """Read as this format: csv, tsv, txt, lines, jsonl, json, parquet, orc, avro, feather, arrow-
    stream, pickle, hdf5, hdf4, ion, ion-binary, xml, har, fixed-width, hive, sequencefile, rcfile,
    protobuf, thrift-binary, thrift-compact, delta"""
    select: Iterable[str] | None
    """Only these columns or nested fields, in this order"""
    where: str | None
    """Only the rows for which this SQL condition is true"""
    filename_column: str | None
    """Add a column with the path of each row's file"""
    limit: int | None
    """Only the first N rows"""
    cast: Mapping[str, str] | Iterable[str] | None
    """Give a column this type, rounding if need be; may be repeated"""
    schema: str | PathLike[str] | None
    """Read under this schema: decant's, Avro's, Protobuf's, Thrift's or Hive's"""


class _TextInput(TypedDict, total=False):
    delimiter: str | None
    """The delimiter, where it is not to be detected; also: tab, space"""
    header: bool | None
    """The first row holds the column names"""
    skip_rows: int | None
    """Skip the first N lines"""
    null: Iterable[str] | None
    """Read this as null; may be repeated"""
    quotes: bool | None
    """If False: A double quote is an ordinary character"""
    drop_empty_rows: bool | None
    """Leave out rows of bare delimiters"""
    encoding: str | None
    """The encoding, if not UTF-8 or UTF-16 with a byte order mark"""
    date_format: str | None
    """How dates are written, such as %d/%m/%Y"""
    decimal: str | None
    """The decimal mark, . or , (the other may group thousands)"""
    records: str | None
    """The array of rows inside a JSON document, such as data.items"""
    rejects: str | PathLike[str] | None
    """Set bad rows aside in FILE, as JSON Lines, and go on"""


class _InputInOneFormat(TypedDict, total=False):
    table: str | None
    """Which table of a file that has several"""
    row: str | None
    """XML: the element, or path of elements, that is a row"""
    widths: Iterable[int] | None
    """Fixed-width text: the width of each column"""
    layout: str | PathLike[str] | None
    """Fixed-width text: a CSV of column, start and length"""
    catalog: str | PathLike[str] | None
    """Ion: the shared symbol tables"""
    follow_links: bool | None
    """HDF5, HDF4, Delta Lake: read other files that it names"""
    keep_secrets: bool | None
    """HAR: redact nothing"""
    message: str | None
    """Protobuf, Thrift: the type of the records"""
    serde: str | None
    """RCFile: how its values are stored; also: binary:gregorian"""
    nested_delimiters: str | None
    """Hive text: what parts items, then keys from values, and so on"""
    escape: str | None
    """Hive text: what the table is ESCAPED BY"""
    version: int | None
    """Delta Lake: the table as of this version"""


class _Transforms(TypedDict, total=False):
    explode: Iterable[str] | None
    """One row for each item of these lists"""
    flatten: bool | None
    """A column for each field of a struct"""
    rename: Mapping[str, str] | Iterable[str] | None
    """Rename a column; may be repeated"""
    derive: Mapping[str, str] | Iterable[str] | None
    """Compute a column; may be repeated"""
    check: Iterable[str] | None
    """Stop at a row that fails this, or send it to rejects=; may be repeated"""
    distinct: bool | None
    """Leave out repeated rows"""
    distinct_on: Iterable[str] | None
    """One row for each value of these columns"""
    keep: str | None
    """Which of those rows (default: first)"""
    group_by: Iterable[str] | None
    """One row for each group, with what agg= names"""
    agg: Iterable[str] | None
    """Of count, sum, min, max and mean, such as 'count(*), total=sum(fare)'"""
    sort_by: Iterable[str] | None
    """Sort by these columns; A:desc reverses one"""


class _Running(TypedDict, total=False):
    overwrite: bool | str | None
    """Replace files, or the partitions written; =all, the whole data set"""
    explain: bool | None
    """Say what was read and what was skipped"""
    threads: int | None
    """Worker threads (default: one for each core)"""
    memory: int | str | None
    """Memory to aim for, such as 512MB (default: 128MB a thread)"""
    quiet: bool | None
    """No progress, notices or summary"""


class ReadOptions(
    _Input,
    _TextInput,
    _InputInOneFormat,
    _Transforms,
    _Running,
    total=False,
):
    pass


class _Output(TypedDict, total=False):
    to: str | None
    """Write this format"""
    compression: str | None
    """none, snappy, zstd, lz4, gzip, bzip2, xz or brotli, as the format allows"""
    row_group_size: int | None
    """Rows in each Parquet row group, ORC stripe or Feather batch"""
    stripe_size: int | str | None
    """Bytes of values in each ORC stripe, such as 64MB"""
    bloom: Iterable[str] | None
    """Write Parquet or ORC bloom filters for these columns"""
    avro_schema: str | PathLike[str] | None
    """Write Avro with this schema"""
    out_table: str | None
    """The name of the HDF5 table"""
    out_row: str | None
    """The name of XML's row element"""
    out_schema: str | PathLike[str] | None
    """Write Protobuf or Thrift with this schema"""
    out_message: str | None
    """The type of the records in that schema"""
    out_serde: str | None
    """How an RCFile stores its values"""
    compress_by: str | None
    """What a SequenceFile compresses at a time (default: block)"""
    append: bool | None
    """Add the rows to an Avro file, or files to a folder"""
    merge_schema: bool | None
    """Let a Delta table gain columns"""


class _DelimitedOutput(TypedDict, total=False):
    out_delimiter: str | None
    """The delimiter; also: tab, space"""
    out_null: str | None
    """Write this for null, instead of nothing"""
    out_header: bool | None
    """If False: Leave out the row of column names"""
    escape_formulas: bool | None
    """Put ' before text that a spreadsheet would run as a formula"""
    out_escape: str | None
    """Hive text: put this before a delimiter in a value"""


class _OutputFiles(TypedDict, total=False):
    partition_by: Iterable[str] | None
    """Write a folder for each value, as A=1/B=2/"""
    max_file_size: int | str | None
    """Write a folder of files that are at most about this large"""
    verify: bool | None
    """Read the output back and compare, before it appears"""
    in_place: bool | None
    """Compact the one input folder; it is verified"""


class WriteOptions(
    _Output,
    _DelimitedOutput,
    _OutputFiles,
    _Running,
    total=False,
):
    cast: Mapping[str, str] | Iterable[str] | None
    """Give a column this type, rounding if need be; may be repeated"""


class ConvertOptions(
    _Input,
    _TextInput,
    _InputInOneFormat,
    _Transforms,
    _Output,
    _DelimitedOutput,
    _OutputFiles,
    _Running,
    total=False,
):
    pass


class CountOptions(
    _Input,
    _TextInput,
    _InputInOneFormat,
    _Transforms,
    _Running,
    total=False,
):
    pass


class SchemaOptions(
    _Input,
    _TextInput,
    _InputInOneFormat,
    _Transforms,
    _Running,
    total=False,
):
    as_: str | None
    """For other tools: avro, arrow, hive, json-schema, sql, proto or thrift"""


class InspectOptions(
    _Input,
    _TextInput,
    _InputInOneFormat,
    _Running,
    total=False,
):
    scan: bool | None
    """Read the values, for exact ranges and nulls"""


class ValidateOptions(
    _Input,
    _TextInput,
    _InputInOneFormat,
    _Running,
    total=False,
):
    pass


class DiffOptions(
    _Input,
    _TextInput,
    _InputInOneFormat,
    _Running,
    total=False,
):
    unordered: bool | None
    """The rows may be in any order"""
    key: Iterable[str] | None
    """Match the rows by these columns"""
    show: int | None
    """How many differences to show (default: 10)"""


class CompatOptions(
    _Input,
    _TextInput,
    _InputInOneFormat,
    _Running,
    total=False,
):
    mode: str | None
    """backward, forward or full, each also with -transitive, or none"""


class _WhatMatters(TypedDict, total=False):
    workload: str | None
    """analytics, write-heavy, full-scan, archive or exchange"""
    engine: Iterable[str] | None
    """What must read it: spark, hive, impala, duckdb, pandas"""
    needs: Iterable[str] | None
    """Of append, schema-evolution, splittable and human-readable"""


class _Measuring(TypedDict, total=False):
    formats: Iterable[str] | None
    """The candidates, each FORMAT[:CODEC[:LEVEL]], or all"""
    full: bool | None
    """Measure the whole input, not a sample"""
    sample_rows: int | None
    """Rows in the sample"""
    storage_speed: int | str | None
    """Bytes that storage moves in a second, for each core (default: 200MB)"""


class _Cost(TypedDict, total=False):
    rows_per_day: int | None
    """Rows that arrive each day"""
    retention: str | None
    """How long rows are kept, such as 90d, 6w, 18m or 7y"""
    price_per_gb: float | None
    """Of keeping a gigabyte for a month, in any currency"""


class AdviseOptions(
    _WhatMatters,
    _Measuring,
    _Cost,
    _Input,
    _TextInput,
    _InputInOneFormat,
    _Running,
    total=False,
):
    report: str | PathLike[str] | None
    """Also write a page with charts"""


class PackOptions(
    _Running,
    total=False,
):
    compression: str | None
    """deflate (the default), gzip, snappy, lz4, zstd, bzip2 or none"""
    compress_by: str | None
    """Compress several files at a time (the default), or each alone"""
    follow_links: bool | None
    """Pack what a link leads to, under its name"""
    skip_special: bool | None
    """Leave out links, pipes, sockets and devices"""
    verify: bool | None
    """Read the output back and compare, before it appears"""


class UnpackOptions(
    _Running,
    total=False,
):
    where: str | None
    """Only the files for which this SQL condition on key is true"""
