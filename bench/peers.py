"""Each peer's ways to convert a file. `python -m bench.peers TRIAL` times one of them.

Every function imports and connects, then returns the work to be timed. Imports are local so that
a peer's process holds no other peer.
"""
# ruff: noqa: PLC0415

import json
import math
import re
import shutil
import signal
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from bench.jobs import ZSTD_LEVEL, Codec, Job

type Work = Callable[[], object]

LARGE_BLOCK_BYTES = 32 << 20
TEXT_FORMATS = {"csv", "jsonl", "json"}
CLICKHOUSE_FORMATS = {
    "csv": "CSVWithNames",
    "jsonl": "JSONEachRow",
    "json": "JSONEachRow",
    "parquet": "Parquet",
    "feather": "Arrow",
    "avro": "Avro",
    "orc": "ORC",
}
POLARS_FORMATS = {"jsonl": "ndjson", "feather": "ipc"}


@dataclass(frozen=True)
class Trial:
    peer: str
    call: str
    source: str
    source_format: str
    multiline: bool
    target: str
    target_format: str
    codec: Codec
    # Nested columns that go to CSV, and so are to be printed as JSON.
    json_columns: list[str]
    repeats: int
    limit: float

    @property
    def level(self) -> int | None:
        return ZSTD_LEVEL if self.codec == "zstd" else None

    @property
    def scans_all(self) -> bool:
        return self.call.endswith("full inference")

    @property
    def blocks(self) -> dict[str, int]:
        return {"block_size": LARGE_BLOCK_BYTES} if "large blocks" in self.call else {}

    def select_list(self, to_json: str) -> str:
        printed = ", ".join(f'{to_json}("{name}") AS "{name}"' for name in self.json_columns)
        return f"* REPLACE ({printed})" if printed else "*"


def duckdb_connection() -> Any:
    import duckdb

    offline = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
    connection = duckdb.connect(config={**offline})
    connection.execute("SET enable_progress_bar = false")
    return connection


def _duckdb(trial: Trial) -> Work:
    connection = duckdb_connection()
    reader, writer = (
        name.replace("jsonl", "json") for name in (trial.source_format, trial.target_format)
    )
    options = ", sample_size = -1" if trial.scans_all else ""
    level = f", COMPRESSION_LEVEL {trial.level}" if trial.level else ""
    query = (
        f"COPY (SELECT {trial.select_list('to_json')} FROM read_{reader}($source{options})) "
        f"TO $target (FORMAT {writer}, COMPRESSION '{trial.codec}'{level})"
    )
    return lambda: connection.execute(query, {"source": trial.source, "target": trial.target})


def clickhouse_connection(trial: Trial) -> Any:
    import chdb

    settings: dict[str, str | int] = {
        "output_format_parquet_compression_method": f"'{trial.codec}'",
        "output_format_orc_compression_method": "'snappy'",
        "output_format_avro_codec": "'snappy'",
        "output_format_arrow_compression_method": "'lz4_frame'",
        "output_format_compression_level": ZSTD_LEVEL,
        "format_csv_null_representation": "''",
        # A repeat must infer the types again, as a first run would.
        "schema_inference_use_cache_for_file": 0,
        # Without these, doubles may be rounded, and `1e-5` or a quoted number is read as text.
        "precise_float_parsing": 1,
        "input_format_try_infer_exponent_floats": 1,
        "input_format_csv_try_infer_numbers_from_strings": 1,
    }
    if trial.scans_all:
        settings["input_format_max_rows_to_read_for_schema_inference"] = 1 << 40
        settings["input_format_max_bytes_to_read_for_schema_inference"] = 1 << 40
    connection = chdb.connect()
    for name, value in settings.items():
        connection.query(f"SET {name} = {value}")
    return connection


def _clickhouse(trial: Trial) -> Work:
    connection = clickhouse_connection(trial)
    query = (
        f"INSERT INTO FUNCTION file({{target:String}}, {CLICKHOUSE_FORMATS[trial.target_format]}) "
        f"SELECT {trial.select_list('toJSONString')} "
        f"FROM file({{source:String}}, {CLICKHOUSE_FORMATS[trial.source_format]})"
    )
    return lambda: connection.query(query, params={"source": trial.source, "target": trial.target})


def _polars(trial: Trial) -> Work:
    import polars as pl

    def as_json(name: str) -> pl.Expr:
        # Only a struct can be printed as JSON, so the column is wrapped in one.
        wrapped = pl.struct(v=name).struct.json_encode()
        return wrapped.str.strip_prefix('{"v":').str.strip_suffix("}").alias(name)

    reader, writer = (
        POLARS_FORMATS.get(name, name) for name in (trial.source_format, trial.target_format)
    )
    read: dict[str, Any] = {"infer_schema_length": None} if trial.scans_all else {}
    write: dict[str, Any] = {} if trial.codec == "none" else {"compression": trial.codec}
    if trial.level:
        write["compression_level"] = trial.level
    if writer == "avro":
        # The default, no name, is not valid Avro.
        write["name"] = "row"
    load, save = ("scan", "sink") if trial.call.startswith("scan") else ("read", "write")

    def convert() -> None:
        frame = getattr(pl, f"{load}_{reader}")(trial.source, **read)
        if trial.json_columns:
            frame = frame.with_columns(map(as_json, trial.json_columns))
        getattr(frame, f"{save}_{writer}")(trial.target, **write)

    return convert


def pyarrow_read_csv(trial: Trial, columns: list[str] | None = None) -> Any:
    import pyarrow.csv as pcsv

    return pcsv.read_csv(
        trial.source,
        pcsv.ReadOptions(**trial.blocks),
        pcsv.ParseOptions(newlines_in_values=trial.multiline),
        pcsv.ConvertOptions(null_values=[""], strings_can_be_null=True, include_columns=columns),
    )


def pyarrow_reader(trial: Trial) -> Callable[[str], Any]:
    import pyarrow.csv  # noqa: F401 - not inside the timed call.
    import pyarrow.feather as feather
    import pyarrow.json as pjson
    import pyarrow.orc as orc
    import pyarrow.parquet as pq

    readers: dict[str, Callable[[str], Any]] = {
        "csv": lambda _: pyarrow_read_csv(trial),
        "jsonl": partial(pjson.read_json, read_options=pjson.ReadOptions(**trial.blocks)),
        "parquet": pq.read_table,
        "feather": feather.read_table,
        "orc": orc.read_table,
    }
    return readers[trial.source_format]


def _pyarrow(trial: Trial) -> Work:
    import pyarrow.csv as pcsv
    import pyarrow.feather as feather
    import pyarrow.orc as orc
    import pyarrow.parquet as pq

    if trial.call == "stream":
        return _pyarrow_stream(trial)
    load = pyarrow_reader(trial)
    save = {
        "csv": pcsv.write_csv,
        "parquet": partial(pq.write_table, compression=trial.codec, compression_level=trial.level),
        "feather": partial(feather.write_feather, compression=trial.codec),
        "orc": partial(orc.write_table, compression=trial.codec),
    }[trial.target_format]
    return lambda: save(load(trial.source), trial.target)


def _pyarrow_stream(trial: Trial) -> Work:
    """The scanner decodes ahead on other threads while this one writes."""
    import pyarrow as pa
    import pyarrow.csv as pcsv
    import pyarrow.dataset as ds
    import pyarrow.orc as orc
    import pyarrow.parquet as pq

    writers: dict[str, Callable[[str, pa.Schema], Any]] = {
        "csv": pcsv.CSVWriter,
        "parquet": partial(
            pq.ParquetWriter, compression=trial.codec, compression_level=trial.level
        ),
        "feather": partial(pa.ipc.new_file, options=pa.ipc.IpcWriteOptions(compression="lz4")),
        "orc": lambda path, _: orc.ORCWriter(path, compression=trial.codec),
    }

    def convert() -> None:
        dataset = ds.dataset(trial.source, format=trial.source_format)
        with writers[trial.target_format](trial.target, dataset.schema) as writer:
            for batch in dataset.to_batches():
                writer.write(pa.Table.from_batches([batch]))

    return convert


PEERS = {"Polars": _polars, "DuckDB": _duckdb, "ClickHouse": _clickhouse, "pyarrow": _pyarrow}
# DuckDB's Avro extension is a separate download.
LACKS = {"Polars": {"orc"}, "DuckDB": {"avro", "orc", "feather"}, "pyarrow": {"json", "avro"}}


def running_order(job: Job) -> list[str]:
    """The first to finish sets a time limit for the rest, and Polars can be very slow on Avro."""
    return sorted(PEERS, key=lambda peer: (peer, job.source) == ("Polars", "avro"))


def usual_calls(peer: str, job: Job) -> list[str]:
    """Left out as slower: pyarrow's streaming text readers, and Polars with `try_parse_dates`."""
    formats = {job.source, job.target}
    if formats & LACKS.get(peer, set()) or (peer, job.target) == ("pyarrow", "jsonl"):
        return []
    if peer == "pyarrow":
        return ["read", "read, large blocks" if job.source in TEXT_FORMATS else "stream"]
    if peer == "Polars":
        return ["read"] if formats & {"json", "avro"} else ["scan", "read"]
    return ["default"]


def thorough_calls(peer: str, job: Job) -> list[str]:
    """Calls that type the whole input, for a peer whose sample misled it. pyarrow's always do."""
    if peer == "pyarrow" or job.source not in TEXT_FORMATS:
        return []
    return [f"{usual_calls(peer, job)[0]}, full inference"]


def remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    path.unlink(missing_ok=True)


def time_trial(trial: Trial, prepare: Callable[[], Work], enough_seconds: float = math.inf) -> None:
    times, peaks = [], []
    for _ in range(trial.repeats):
        remove(Path(trial.target))
        work = prepare()
        # The alarm's default action ends the process, even inside native code.
        signal.setitimer(signal.ITIMER_REAL, trial.limit)
        start, cpu_start = time.perf_counter(), time.process_time()
        work()
        times.append((time.perf_counter() - start, time.process_time() - cpu_start))
        signal.setitimer(signal.ITIMER_REAL, 0)
        peaks += re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
        if sum(seconds for seconds, _ in times) > enough_seconds:
            break
    print(*min(times), int(peaks[0]) * 1024)


def _main() -> None:
    trial = Trial(**json.loads(sys.argv[1]))
    time_trial(trial, lambda: PEERS[trial.peer](trial))


if __name__ == "__main__":
    _main()
