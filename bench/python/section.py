"""The benchmark's `python` section."""

import sys
from collections.abc import Iterator
from dataclasses import replace

import polars as pl

from bench import peers, report, tables
from bench.datasets import DATASETS, Cache, Dataset
from bench.draw import Draw
from bench.jobs import Job
from bench.python.calls import ARROW
from bench.python.race import PythonRace
from bench.race import Truth
from bench.sections import FORMATS_DATASETS, Benchmark, scratch

AIMS = {"csv": 2, "jsonl": 2, "avro": 3, "parquet": 1, "orc": 1, ARROW: 2}
SMALL_RUNS_PER_REPEAT = 20

HEADER = ["Job", *report.SPEED_HEADER, "Aim", "Stream", "Peak MB", "Fastest peer's peak MB"]
NOTE = (
    "Seconds after the imports, for `decant.read(path).to_arrow()` or for `decant.write` of a "
    "pyarrow table as Snappy Parquet. Polars reads into its own DataFrame, and writes from one. "
    "Ratio is the fastest peer's time over decant's, and Size is decant's table or file over that "
    "peer's. Stream is `pyarrow.table(decant.read(path))`. Every result holds the right values."
)
SMALL_HEADER = ["Job", "Call", "kB", "decant", *peers.PEERS, "Ratio", "Stream"]
SMALL_NOTE = "Milliseconds for the same calls on a few rows: the first in a process, or the best."


def few_events(draw: Draw) -> pl.DataFrame:
    return tables.events(draw).select("event_time", "event_type", "user_id", "title", "price")


SMALL_CSV = replace(DATASETS["events"], name="small", make=few_events, rows=14)
SMALL_JSON = Dataset("small-lines", ".jsonl", few_events, 8)


def _races(
    benchmark: Benchmark, cache: Cache, dataset: Dataset, sources: list[str], repeats: int
) -> Iterator[PythonRace]:
    truth = Truth.read(cache.typed_source(dataset, "parquet"))
    for source in sources:
        job = Job(source, "parquet" if source == ARROW else ARROW, "snappy", AIMS[source])
        print(f"timing {dataset.name}, {job.name}", file=sys.stderr)
        path = cache.laid_out(dataset, "parquet" if source == ARROW else source, "one file")
        with scratch() as folder:
            race = PythonRace(dataset, path, truth, folder, job, repeats=repeats)
            race.run(benchmark.decant)
        yield race


def _row(race: PythonRace) -> list[str]:
    results = (race.results.get(tool) for tool in ("decant", race.fastest_peer or ""))
    return [
        *(race.job.name, *report.speed_row(race), f"{race.job.aim:g}x"),
        f"{race.stream.run.seconds:.3f}" if race.stream else report.ABSENT,
        *(report.megabytes(one.run.peak_bytes) if one else report.ABSENT for one in results),
    ]


def _small_row(race: PythonRace, call: str) -> list[str]:
    *times, ratio, _ = report.speed_row(race, per_second=1e3)[2:]
    stream = f"{race.stream.run.seconds * 1e3:.3f}" if race.stream else report.ABSENT
    return [race.job.name, call, f"{race.source.stat().st_size / 1e3:.1f}", *times, ratio, stream]


def _small_races(benchmark: Benchmark) -> Iterator[tuple[PythonRace, str]]:
    cache = replace(benchmark.cache, scale=1)
    many = SMALL_RUNS_PER_REPEAT * benchmark.decant.repeats
    for dataset, sources, call, repeats in (
        (SMALL_CSV, ["csv"], "first", 1),
        (SMALL_JSON, ["jsonl"], "best", many),
        (SMALL_CSV, ["csv", "avro", "parquet", "orc", ARROW], "best", many),
    ):
        for race in _races(benchmark, cache, dataset, sources, repeats):
            yield race, call


def run(benchmark: Benchmark) -> None:
    races: list[PythonRace] = []
    for dataset in benchmark.among(FORMATS_DATASETS):
        sources = [dataset.format, "avro", "parquet", "orc", ARROW]
        races += _races(benchmark, benchmark.cache, dataset, sources, benchmark.decant.repeats)
    races.sort(key=lambda race: list(AIMS).index(race.job.source))
    report.table("Through Python", NOTE, HEADER, [_row(race) for race in races])
    small = list(_small_races(benchmark))
    report.table("Small files", SMALL_NOTE, SMALL_HEADER, [_small_row(*each) for each in small])
    races += [race for race, _ in small]
    calls = [row for race in races for row in benchmark.account(race, race.job.name)]
    report.table("Calls through Python", report.CALLS_NOTE, report.CALLS_HEADER, calls)
