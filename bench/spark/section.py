"""The benchmark's `spark` section. It needs PySpark on the path, SPARK_HOME and Java."""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from bench import measure, report
from bench.datasets import DATASETS
from bench.sections import Benchmark, scratch
from bench.spark.cluster import EXECUTORS, environment_with

DATA = ("taxi", "events")
RACE_HEADER = ["Data", "MB", "Types", "Spark", "decant", "Ratio", "Remark"]
RACE_NOTE = (
    "Seconds from CSV to Snappy Parquet in memory, on a running Spark {} with {} executors of one "
    "core each, after a first run of the same job. The aim is 3x."
)
RATES = {
    "decant-inferred": "`convert`",
    "survey": "The pass for types and boundaries",
    "rows": "Rows into a DataFrame",
}
RATE_NOTE = "MB of CSV in a second, for each core, with the fixed costs of the job and its tasks."
COSTS = {
    "decant": "A task of `convert`, on an executor's core",
    "idle": "A Python task of Spark's that does nothing",
    "driver": "The driver's Python process, for each task with one file in and one out",
}


def _time(benchmark: Benchmark, folder: Path) -> dict[str, Any]:
    cache, data = benchmark.cache, {}
    for name in DATA:
        (folder / name).mkdir()
        data[name] = {
            "source": str(cache.source(DATASETS[name])),
            "truth": str(cache.truth(DATASETS[name])),
            "targets": str(folder / name),
        }
    plan = {"data": data, "folder": str(folder), "repeats": benchmark.decant.repeats}
    done = subprocess.run(
        [sys.executable, "-m", "bench.spark.timing", json.dumps(plan)],
        cwd=measure.HERE.parent,
        env=environment_with(benchmark.decant.program.parent / "python"),
        stdout=subprocess.PIPE,
        check=True,
    )
    return dict(json.loads(done.stdout.splitlines()[-1]))


def _wrong_columns(folder: Path, truth: pa.Table) -> list[str]:
    found = pa.concat_tables(map(pq.read_table, sorted(folder.glob("part-*"))))
    if found.column_names != truth.column_names:
        return list(truth.column_names)

    def is_right(field: pa.Field) -> bool:
        try:
            return bool(found[field.name].cast(field.type).equals(truth[field.name]))
        except pa.ArrowInvalid:
            return False

    return [field.name for field in truth.schema if not is_right(field)]


def run(benchmark: Benchmark) -> None:
    sizes = {name: benchmark.cache.source(DATASETS[name]).stat().st_size for name in DATA}
    races = []
    with scratch() as folder:
        found = _time(benchmark, folder)
        for name, seconds in found["seconds"].items():
            truth = pq.read_table(benchmark.cache.truth(DATASETS[name]))
            for types in "inferred", "given":
                if wrong := _wrong_columns(folder / name / f"decant-{types}", truth):
                    benchmark.faults.append(f"spark, {name}: wrong values in {', '.join(wrong)}")
                    continue
                wrong = _wrong_columns(folder / name / f"spark-{types}", truth)
                theirs, ours = seconds[f"spark-{types}"], seconds[f"decant-{types}"]
                times = [f"{theirs:.3f}", f"{ours:.3f}", f"{theirs / ours:.2f}x"]
                remark = f"Spark changed values in {', '.join(wrong)}" if wrong else ""
                races.append([name, report.megabytes(sizes[name]), types, *times, remark])
    report.table("On Spark", RACE_NOTE.format(found["version"], EXECUTORS), RACE_HEADER, races)

    def rate(name: str, job: str) -> str:
        return report.megabytes(round(sizes[name] / found["seconds"][name][job] / EXECUTORS))

    rates = [[text, *(rate(name, job) for name in DATA)] for job, text in RATES.items()]
    report.table("Throughput on Spark", RATE_NOTE, ["Job", *DATA], rates)
    costs = [[text, f"{found['costs'][name] * 1000:.1f}"] for name, text in COSTS.items()]
    report.table("Fixed costs on Spark", "Each task has a file of one row.", ["What", "ms"], costs)
