"""Each peer's ways to convert a file. `python -m bench.peers JOB` times one of them.

Every function imports and connects, then returns the work to be timed. Imports are local so that
a peer's process holds no other peer.
"""
# ruff: noqa: PLC0415

import json
import re
import signal
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

type Codec = Literal["snappy", "zstd"]
type Work = Callable[[], object]

ZSTD_LEVEL = 1
LARGE_BLOCK_BYTES = 32 << 20


@dataclass(frozen=True)
class Job:
    peer: str
    call: str
    source: str
    format: str
    multiline: bool
    target: str
    codec: Codec
    repeats: int
    limit: float

    @property
    def level(self) -> int | None:
        return ZSTD_LEVEL if self.codec == "zstd" else None

    @property
    def scans_all(self) -> bool:
        return self.call.endswith("full inference")


def duckdb_connection() -> Any:
    import duckdb

    offline = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
    connection = duckdb.connect(config={**offline})
    connection.execute("SET enable_progress_bar = false")
    return connection


def _duckdb(job: Job) -> Work:
    connection = duckdb_connection()
    reader = "read_csv" if job.format == "csv" else "read_json"
    options = ", sample_size = -1" if job.scans_all else ""
    level = f", COMPRESSION_LEVEL {job.level}" if job.level else ""
    query = (
        f"COPY (FROM {reader}($source{options})) TO $target "
        f"(FORMAT parquet, COMPRESSION {job.codec}{level})"
    )
    return lambda: connection.execute(query, {"source": job.source, "target": job.target})


def _clickhouse(job: Job) -> Work:
    import chdb

    settings = {
        "output_format_parquet_compression_method": f"'{job.codec}'",
        "output_format_compression_level": ZSTD_LEVEL,
        # A repeat must infer the types again, as a first run would.
        "schema_inference_use_cache_for_file": 0,
        # Without these, doubles may be rounded, and `1e-5` or a quoted number is read as text.
        "precise_float_parsing": 1,
        "input_format_try_infer_exponent_floats": 1,
        "input_format_csv_try_infer_numbers_from_strings": 1,
    }
    if job.scans_all:
        settings["input_format_max_rows_to_read_for_schema_inference"] = 1 << 40
        settings["input_format_max_bytes_to_read_for_schema_inference"] = 1 << 40
    connection = chdb.connect()
    for name, value in settings.items():
        connection.query(f"SET {name} = {value}")
    reader = "CSVWithNames" if job.format == "csv" else "JSONEachRow"
    query = "INSERT INTO FUNCTION file({target:String}, Parquet) "
    query += f"SELECT * FROM file({{source:String}}, {reader})"
    return lambda: connection.query(query, params={"source": job.source, "target": job.target})


def _polars(job: Job) -> Work:
    import polars as pl

    read: dict[str, Any] = {"infer_schema_length": None} if job.scans_all else {}
    write: dict[str, Any] = {"compression": job.codec, "compression_level": job.level}
    if job.call.startswith("scan"):
        scan = pl.scan_csv if job.format == "csv" else pl.scan_ndjson
        return lambda: scan(job.source, **read).sink_parquet(job.target, **write)
    loaders: dict[str, Callable[..., pl.DataFrame]] = {
        "csv": pl.read_csv,
        "jsonl": pl.read_ndjson,
        "json": pl.read_json,
    }
    return lambda: loaders[job.format](job.source, **read).write_parquet(job.target, **write)


def _pyarrow(job: Job) -> Work:
    import pyarrow.csv as pcsv
    import pyarrow.json as pjson
    import pyarrow.parquet as pq

    blocks = {"block_size": LARGE_BLOCK_BYTES} if "large blocks" in job.call else {}
    load, read = pjson.read_json, {"read_options": pjson.ReadOptions(**blocks)}
    if job.format == "csv":
        load, read = pcsv.read_csv, {"read_options": pcsv.ReadOptions(**blocks)}
        read["parse_options"] = pcsv.ParseOptions(newlines_in_values=job.multiline)
        read["convert_options"] = pcsv.ConvertOptions(null_values=[""], strings_can_be_null=True)
    write = {"compression": job.codec, "compression_level": job.level}
    return lambda: pq.write_table(load(job.source, **read), job.target, **write)


PEERS = {"Polars": _polars, "DuckDB": _duckdb, "ClickHouse": _clickhouse, "pyarrow": _pyarrow}


def usual_calls(peer: str, source_format: str) -> list[str]:
    """Left out as slower: pyarrow's streaming readers, and Polars with `try_parse_dates`."""
    if peer == "pyarrow":
        return [] if source_format == "json" else ["read", "read, large blocks"]
    if peer == "Polars":
        return ["read"] if source_format == "json" else ["scan", "read"]
    return ["default"]


def thorough_calls(peer: str, source_format: str) -> list[str]:
    """Calls that type the whole input, for a peer whose sample misled it. pyarrow's always do."""
    return [] if peer == "pyarrow" else [f"{usual_calls(peer, source_format)[0]}, full inference"]


def _time(job: Job) -> None:
    seconds, peaks = [], []
    for _ in range(job.repeats):
        Path(job.target).unlink(missing_ok=True)
        work = PEERS[job.peer](job)
        # The alarm's default action ends the process, even inside native code.
        signal.setitimer(signal.ITIMER_REAL, job.limit)
        start = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - start)
        signal.setitimer(signal.ITIMER_REAL, 0)
        peaks += re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    print(min(seconds), int(peaks[0]) * 1024)


if __name__ == "__main__":
    _time(Job(**json.loads(sys.argv[1])))
