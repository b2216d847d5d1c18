"""The peers' calls that `bench.peers` lacks. As a program, it times one.

All libraries are imported before the clock starts, whichever is timed.
"""

import sys
import tarfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import deltalake  # noqa: F401 - Polars would import it inside the timed call.
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
from amazon.ion import simpleion

from bench import peers
from bench.corners.timing import print_best
from bench.routes.python import READERS

type Call = Callable[[Any, Any], object]


def _polars_reading(scan: Callable[[Any], Any]) -> dict[str, Call]:
    return {"Polars": lambda a, b: scan(a).lazy().sink_parquet(b, compression="snappy")}


def _polars_writing(save: Callable[[pl.LazyFrame, Any], object]) -> dict[str, Call]:
    return {"Polars": lambda a, b: save(pl.scan_parquet(a), b)}


def _route(name: str) -> dict[str, Call]:
    tool = name.partition(".")[0]
    return {tool: lambda a, b: READERS[name](a).to_parquet(b, compression="snappy")}


def _pandas_writing(method: str, **options: object) -> dict[str, Call]:
    return {"pandas": lambda a, b: getattr(pd.read_parquet(a), method)(b, **options)}


def _duckdb(query: str) -> dict[str, Call]:
    connection = peers.duckdb_connection()

    def run(source: Path, target: Path) -> object:
        paths = {"a": str(source), "b": str(target)}
        used = {name: path for name, path in paths.items() if f"${name}" in query}
        return connection.execute(query, used).fetchall()

    return {"DuckDB": run}


def _ion(is_binary: bool) -> dict[str, Call]:
    def save(source: Path, target: Path) -> None:
        with target.open("wb") as file:
            rows = pq.read_table(source).to_pylist()
            simpleion.dump(rows, file, binary=is_binary, sequence_as_stream=True)

    return {"amazon-ion": save}


def _polars(ask: Callable[[pl.LazyFrame], object], scan: Any) -> dict[str, Call]:
    return {"Polars": lambda a, _: ask(scan(a))}


def _tar(source: Path, target: Path) -> None:
    with tarfile.open(target, "w") as archive:
        archive.add(source)


def _untar(source: Path, target: Path) -> None:
    with tarfile.open(source.with_suffix(".tar")) as archive:
        archive.extractall(target, filter="data")


def _ranges(rows: pl.LazyFrame) -> object:
    each = pl.all()
    parts = each.min().name.suffix("<"), each.max().name.suffix(">"), each.null_count()
    return rows.select(parts).collect()


def _tabs(rows: pl.LazyFrame, target: Path) -> None:
    rows.sink_csv(target, separator="\t")


def _commands(extension: str, scan: Any) -> dict[str, dict[str, Call]]:
    read = f"read_{extension}($a)"
    ranges = "min(COLUMNS(*)), max(COLUMNS(*)), count(COLUMNS(*))"
    whole = ", sample_size = -1" if extension == "csv" else ""
    urgent = pl.col("is_urgent") & (pl.col("billed") > 5000)
    by_command = {
        "count": _duckdb(f"SELECT count(*) FROM {read}")
        | _polars(lambda rows: rows.select(pl.len()).collect(), scan),
        "head": _duckdb(f"FROM {read} LIMIT 10")
        | _polars(lambda rows: rows.head(10).collect(), scan),
        "cat": _duckdb(f"COPY (FROM {read} WHERE is_urgent AND billed > 5000) TO $b (FORMAT json)")
        | {"Polars": lambda a, b: scan(a).filter(urgent).sink_ndjson(b)},
        # decant's types come from all of a text, so the peer's must too.
        "schema": _duckdb(f"DESCRIBE FROM read_{extension}($a{whole})"),
        "inspect": _duckdb(f"SELECT {ranges} FROM {read}") | _polars(_ranges, scan),
        "validate": _duckdb(f"SELECT bit_xor(hash(COLUMNS(*))) FROM {read}")
        | _polars(pl.LazyFrame.collect, scan),
        "diff": {"Polars": lambda a, _: scan(a).collect().equals(scan(a).collect())},
    }
    return {f"{name}-{extension}": calls for name, calls in by_command.items()}


PEERS: dict[str, dict[str, Call]] = {
    "tsv-parquet": _polars_reading(partial(pl.scan_csv, separator="\t")),
    "txt-parquet": _polars_reading(partial(pl.scan_csv, separator="|")),
    "log-parquet": _polars_reading(pl.scan_lines),
    "hive-parquet": _polars_reading(
        partial(pl.scan_csv, separator="\1", has_header=False, null_values="\\N")
    ),
    "arrows-parquet": _polars_reading(pl.read_ipc_stream),
    "delta-parquet": _polars_reading(pl.scan_delta),
    "pickle-parquet": _route("pandas.read_pickle"),
    "h5-parquet": _route("pandas.read_hdf"),
    "hdf-parquet": _route("pyhdf.VS"),
    "ion-parquet": _route("amazon-ion"),
    "10n-parquet": _route("amazon-ion"),
    "xml-parquet": _route("pandas.read_xml"),
    "har-parquet": _route("pandas.json_normalize"),
    "fwf-parquet": _route("pandas.read_fwf"),
    "parquet-tsv": _polars_writing(_tabs),
    "parquet-txt": _polars_writing(_tabs),
    "parquet-log": _polars_writing(
        lambda rows, b: rows.sink_csv(b, include_header=False, quote_style="never")
    ),
    "parquet-hive": _polars_writing(
        lambda rows, b: rows.sink_csv(b, separator="\1", include_header=False, null_value="\\N")
    ),
    "parquet-json": _polars_writing(lambda rows, b: rows.collect().write_json(b))
    | _duckdb("COPY (FROM read_parquet($a)) TO $b (FORMAT json, ARRAY true)"),
    "parquet-arrows": _polars_writing(
        lambda rows, b: rows.collect().write_ipc_stream(b, compression="lz4")
    ),
    "parquet-delta": _polars_writing(lambda rows, b: rows.collect().write_delta(b)),
    "parquet-pickle": _pandas_writing("to_pickle"),
    "parquet-h5": _pandas_writing("to_hdf", key="rows"),
    "parquet-xml": _pandas_writing("to_xml", index=False),
    "parquet-ion": _ion(is_binary=False),
    "parquet-10n": _ion(is_binary=True),
    **_commands("csv", pl.scan_csv),
    **_commands("parquet", pl.scan_parquet),
    "pack": {"tarfile": _tar},
    "unpack": {"tarfile": _untar},
}


if __name__ == "__main__":
    case, tool, source, target, repeats = sys.argv[1:]
    pa.table({"a": [1]}).to_pandas()  # Its first use imports more.
    print_best(partial(PEERS[case][tool], Path(source), Path(target)), target, int(repeats))
