"""`python -m bench.spark.timing PLAN` times Spark and decant on one cluster. The last line is JSON.

Every job is run before it is timed, so that the JVMs are warm and the Python workers have started.
"""

import json
import shutil
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow.parquet as pq
from pyspark.sql import SparkSession
from pyspark.sql.pandas.types import from_arrow_schema

import decant.spark
from bench.spark.cluster import EXECUTORS, local_cluster

JAVA_OPTIONS = "-Duser.timezone=UTC -XX:+UseParallelGC"
SETTINGS = {
    "spark.driver.extraJavaOptions": JAVA_OPTIONS,
    "spark.executor.extraJavaOptions": JAVA_OPTIONS,
    # These spare Spark its checksum files, and a second move of each output file.
    "spark.hadoop.fs.file.impl": "org.apache.hadoop.fs.RawLocalFileSystem",
    "spark.hadoop.mapreduce.fileoutputcommitter.algorithm.version": "2",
    # One equal split for each executor.
    "spark.sql.files.maxPartitionBytes": "1t",
    "spark.sql.files.openCostInBytes": "1",
    "spark.sql.parquet.outputTimestampType": "TIMESTAMP_MICROS",
    "spark.sql.timestampType": "TIMESTAMP_NTZ",
}
FEW_TASKS, MANY_TASKS = 8, 208
ONE_ROW = "id,name\n1,a\n"


def _best(repeats: int, job: Callable[[], object], target: Path | None = None) -> float:
    seconds = []
    for _ in range(1 + repeats):
        if target:
            shutil.rmtree(target, ignore_errors=True)
        start = time.perf_counter()
        job()
        seconds.append(time.perf_counter() - start)
    return min(seconds[1:])


def _time_data(spark: SparkSession, case: dict[str, str], repeats: int) -> dict[str, float]:
    source, targets = case["source"], Path(case["targets"])
    types = from_arrow_schema(pq.read_schema(case["truth"]), prefer_timestamp_ntz=True)
    schema_file = targets / "schema.json"
    schema_file.write_text(decant.schema(source))

    def theirs(target: Path, **options: Any) -> None:
        rows = spark.read.csv(source, header=True, escape='"', **options)
        rows.write.parquet(str(target), compression="snappy")

    def ours(target: Path, **options: Any) -> None:
        decant.spark.convert(spark, source, target, compression="snappy", quiet=True, **options)

    conversions: dict[str, Callable[[Path], None]] = {
        "spark-inferred": partial(theirs, inferSchema=True),
        "spark-given": partial(theirs, schema=types),
        "decant-inferred": ours,
        "decant-given": partial(ours, schema=schema_file),
    }
    seconds = {}
    for name, convert in conversions.items():
        print(f"timing {name} on {Path(source).name}", file=sys.stderr)
        seconds[name] = _best(repeats, partial(convert, targets / name), targets / name)
    read = partial(decant.spark.read, spark, source, quiet=True)
    seconds["survey"] = _best(repeats, read)
    seconds["rows"] = _best(repeats, read().write.format("noop").mode("append").save)
    return seconds


def _task_costs(spark: SparkSession, folder: Path, repeats: int) -> dict[str, float]:
    """The seconds of one core that a further task takes, each with a file of one row."""
    for count in FEW_TASKS, MANY_TASKS:
        (folder / str(count)).mkdir()
        for number in range(count):
            (folder / str(count) / f"{number}.csv").write_text(ONE_ROW)
    target = folder / "out"

    def convert(count: int) -> None:
        source = folder / str(count)
        report = decant.spark.convert(spark, source, target, share_size=len(ONE_ROW), quiet=True)
        if report.files != count:
            raise RuntimeError(f"{count} files made {report.files} tasks")

    def idle(count: int) -> None:
        spark.sparkContext.parallelize(range(count), count).map(abs).collect()

    costs = {}
    for name, job in ("decant", convert), ("idle", idle):
        few, many = (_best(repeats, partial(job, n), target) for n in (FEW_TASKS, MANY_TASKS))
        costs[name] = (many - few) / (MANY_TASKS - FEW_TASKS) * EXECUTORS
    shutil.rmtree(target, ignore_errors=True)
    start = time.process_time()
    convert(MANY_TASKS)
    return costs | {"driver": (time.process_time() - start) / MANY_TASKS}


def _main() -> None:
    plan = json.loads(sys.argv[1])
    with local_cluster(SETTINGS) as spark:
        repeats = plan["repeats"]
        seconds = {name: _time_data(spark, case, repeats) for name, case in plan["data"].items()}
        costs = _task_costs(spark, Path(plan["folder"]), repeats)
        print(json.dumps({"version": spark.version, "seconds": seconds, "costs": costs}))


if __name__ == "__main__":
    _main()
