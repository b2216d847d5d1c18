"""Each tool's ways from a file to a table in memory, and back. As a program, it times one.

Imports are local so that a tool's process holds no other tool.
"""
# ruff: noqa: PLC0415

import json
import sys
from functools import cache, partial
from typing import Any

from bench import peers
from bench.jobs import Job
from bench.peers import Trial, Work

# The format of a table in memory. One that was read is saved under it, after the timing.
ARROW = "arrow"


@cache
def _table_at(path: str) -> Any:
    import pyarrow.parquet as pq

    return pq.read_table(path)


def _decant(trial: Trial) -> Work:
    import decant

    if trial.source_format == ARROW:
        return partial(decant.write, _table_at(trial.source), trial.target, compression=trial.codec)
    import pyarrow as pa

    if trial.call == "stream":
        import pandas  # noqa: F401 - `pa.table` would import it inside the timed call.

        return lambda: pa.table(decant.read(trial.source))
    return lambda: decant.read(trial.source).to_arrow()


@cache
def _frame_at(path: str) -> Any:
    import polars as pl

    return pl.read_parquet(path)


def _polars(trial: Trial) -> Work:
    import polars as pl

    if trial.source_format == ARROW:
        return partial(_frame_at(trial.source).write_parquet, trial.target, compression=trial.codec)
    reader = peers.POLARS_FORMATS.get(trial.source_format, trial.source_format)
    options: dict[str, Any] = {"infer_schema_length": None} if trial.scans_all else {}
    if trial.call.startswith("scan"):
        return lambda: getattr(pl, f"scan_{reader}")(trial.source, **options).collect()
    return partial(getattr(pl, f"read_{reader}"), trial.source, **options)


def _duckdb(trial: Trial) -> Work:
    import pyarrow.dataset  # noqa: F401 - DuckDB would import it inside the timed call.

    connection = peers.duckdb_connection()
    if trial.source_format == ARROW:
        connection.register("rows", _table_at(trial.source))
        copy = f"COPY rows TO $target (FORMAT parquet, COMPRESSION '{trial.codec}')"
        return lambda: connection.execute(copy, {"target": trial.target})
    reader = trial.source_format.replace("jsonl", "json")
    query = f"FROM read_{reader}($source{', sample_size = -1' if trial.scans_all else ''})"
    return lambda: connection.execute(query, {"source": trial.source}).to_arrow_table()


def _clickhouse(trial: Trial) -> Work:
    import pandas  # noqa: F401 - chdb would import it inside the timed call.

    connection = peers.clickhouse_connection(trial)
    if trial.source_format == ARROW:

        def write(rows: Any) -> object:  # noqa: ARG001 - chdb finds it by its name.
            insert = (
                "INSERT INTO FUNCTION file({target:String}, Parquet) SELECT * FROM Python(rows)"
            )
            return connection.query(insert, params={"target": trial.target})

        return partial(write, _table_at(trial.source))
    connection.query("SET output_format_arrow_compression_method = 'none'")
    # A time in whole seconds would reach Arrow as a bare count.
    connection.query("SET input_format_try_infer_datetimes_only_datetime64 = 1")
    query = (
        f"SELECT * FROM file({{source:String}}, {peers.CLICKHOUSE_FORMATS[trial.source_format]})"
    )
    return lambda: connection.query(query, "ArrowTable", params={"source": trial.source})


def _pyarrow(trial: Trial) -> Work:
    import pyarrow.dataset  # noqa: F401 - `read_table` would import it inside the timed call.
    import pyarrow.parquet as pq

    if trial.source_format == ARROW:
        table = _table_at(trial.source)
        return partial(pq.write_table, table, trial.target, compression=trial.codec)
    if trial.call == "one file":
        return lambda: pq.ParquetFile(trial.source).read()
    return partial(peers.pyarrow_reader(trial), trial.source)


TOOLS = {
    "decant": _decant,
    "Polars": _polars,
    "DuckDB": _duckdb,
    "ClickHouse": _clickhouse,
    "pyarrow": _pyarrow,
}


def usual_calls(peer: str, job: Job) -> list[str]:
    if job.source == ARROW:
        return ["write"]
    if peer == "pyarrow" and job.source in {"parquet", "orc"}:
        return ["read", "one file"] if job.source == "parquet" else ["read"]
    return peers.usual_calls(peer, job)


def _save(result: Any, path: str) -> None:
    import pyarrow as pa

    table = result if isinstance(result, pa.Table) else result.to_arrow()
    with pa.ipc.new_file(path, table.schema) as file:
        file.write_table(table)


def _main() -> None:
    trial = Trial(**json.loads(sys.argv[1]))
    results: list[object] = []

    def prepare() -> Work:
        # Freeing a table is no part of reading it.
        results.clear()
        work = TOOLS[trial.peer](trial)
        return lambda: results.append(work())

    # A tool that is far behind is not repeated.
    peers.time_trial(trial, prepare, enough_seconds=trial.limit)
    if trial.target_format == ARROW:
        _save(results[0], trial.target)


if __name__ == "__main__":
    _main()
