"""The benchmark's sections. Each prints its tables, and notes where decant went wrong."""

import sys
import tempfile
from collections.abc import Container, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import pyarrow.parquet as pq

from bench import measure, outputs, report, variants
from bench.datasets import DATASETS, Cache, Dataset
from bench.jobs import ZSTD_LEVEL, Codec, Job
from bench.measure import Decant, RunError
from bench.pipeline_race import PipelineRace
from bench.pipelines import Pipeline
from bench.race import Race, Truth

MEMORY_FOLDER = Path("/dev/shm")
MODES = {
    "snappy": "Snappy, to memory",
    "zstd": f"zstd level {ZSTD_LEVEL}, to memory",
    "disk": "Snappy, to disk (decant syncs its file; the peers do not)",
}
EVERY_MODE_DATASETS = ("taxi", "events", "events-gz", "sales", "github")
MEMORY_DATASETS = ("taxi", "events-gz", "sales", "github", "wide")
FORMATS_DATASETS = ("taxi", "events", "sales", "github")
FORMATS_MEMORY_DATASETS = ("events", "github")
LONGER = 10
MEMORY_HEADER = ["Data", "Input MB", "Peak MB", f"{LONGER}x input MB", "Peak MB"]
MEMORY_NOTE = "decant's peak resident memory on 2 threads, mapped pages included."
INTEGER_COLUMNS = {"taxi": "PULocationID", "events-gz": "product_id", "sales": "quantity"}
STARTUP_BYTES = 1000
STARTUP_RUNS_PER_REPEAT = 10


@contextmanager
def scratch(parent: Path = MEMORY_FOLDER) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="decant-bench-", dir=parent) as folder:
        yield Path(folder)


def text_job(dataset: Dataset) -> Job:
    return Job(dataset.format, "parquet", "snappy")


@dataclass
class Benchmark:
    decant: Decant
    bare_arrow: Path
    cache: Cache
    datasets: list[Dataset]
    modes: list[str]
    jobs: list[Job]
    cases: list[Pipeline]
    faults: list[str] = field(default_factory=list)

    def speed(self) -> None:
        speeds: dict[str, list[list[str]]] = {mode: [] for mode in MODES}
        reads, calls = [], []
        for dataset in self.datasets:
            print(f"timing {dataset.name}", file=sys.stderr)
            with scratch() as folder:
                # The Snappy race always runs, because it finds each peer's best call.
                source, job = self.cache.source(dataset), text_job(dataset)
                first = Race(dataset, source, Truth.read(self.cache.truth(dataset)), folder, job)
                first.run(self.decant)
                reads.append(self._read_row(first))
            races = {"snappy": first}
            for mode in self.modes if dataset.name in EVERY_MODE_DATASETS else []:
                if mode != "snappy":
                    with scratch(self.cache.folder if mode == "disk" else MEMORY_FOLDER) as folder:
                        codec: Codec = "zstd" if mode == "zstd" else "snappy"
                        races[mode] = first.rerun(self.decant, folder, codec)
            for mode, race in races.items():
                speeds[mode].append(report.speed_row(race))
                calls += self.account(race, mode)
        for mode, rows in speeds.items():
            rerun = "Only the peers that were close with Snappy to memory are run."
            note = report.SPEED_NOTE if mode == "snappy" else rerun
            report.table(MODES[mode], note, report.SPEED_HEADER, rows)
        header = ["Data", "decant's file", "Fastest peer's file", "DuckDB's file"]
        report.table("Reading back", "Seconds for DuckDB to read every column.", header, reads)
        report.table("Calls, sizes and memory", report.CALLS_NOTE, report.CALLS_HEADER, calls)

    def formats(self) -> None:
        races: dict[Job, list[Race]] = {job: [] for job in self.jobs}
        for dataset in self.among(FORMATS_DATASETS):
            truth = Truth.read(self.cache.typed_source(dataset, "parquet"))
            for job in self.jobs:
                print(f"timing {dataset.name}, {job.name}", file=sys.stderr)
                source = self.cache.typed_source(dataset, job.source)
                with scratch() as folder:
                    race = Race(dataset, source, truth, folder, job)
                    race.run(self.decant)
                races[job].append(race)
        by_job = [race for job in self.jobs for race in races[job]]
        rows = [report.formats_row(race) for race in by_job]
        report.table("Between formats", report.FORMATS_NOTE, report.FORMATS_HEADER, rows)
        calls = [row for race in by_job for row in self.account(race, race.job.name)]
        report.table("Calls between formats", report.CALLS_NOTE, report.CALLS_HEADER, calls)

    def pipelines(self) -> None:
        start_up = self.decant.start_up()
        wholes: dict[str, Truth] = {}
        rows, calls = [], []
        for case in self.cases:
            for dataset in self.among([case.dataset]):
                print(f"timing {case.name}", file=sys.stderr)
                if dataset.name not in wholes:
                    wholes[dataset.name] = Truth.read(self.cache.typed_source(dataset, "parquet"))
                with scratch() as folder:
                    whole = wholes[dataset.name]
                    race = PipelineRace.prepare(case, self.cache, whole, folder, start_up)
                    race.run(self.decant)
                rows.append(report.pipeline_row(race))
                calls += self.account(race, case.name)
        note = report.PIPELINES_NOTE.format(start_up.seconds * 1e3)
        report.table("Pipelines", note, report.PIPELINES_HEADER, rows)
        report.table("Calls in pipelines", report.CALLS_NOTE, report.CALLS_HEADER, calls)

    def memory(self) -> None:
        rows = []
        for dataset in self.among(MEMORY_DATASETS):
            source = self.cache.source(dataset)
            with self._noting(dataset), scratch(self.cache.folder) as disk:
                longer = disk / source.name
                variants.write_repeated(dataset, source, longer, LONGER)
                peaks = self._peaks(dataset, text_job(dataset), source, longer)
                rows.append([dataset.name, *peaks])
        report.table("Memory", MEMORY_NOTE, MEMORY_HEADER, rows)

    def formats_memory(self) -> None:
        rows = []
        for dataset in self.among(FORMATS_MEMORY_DATASETS):
            with scratch(self.cache.folder) as disk:
                for job in self.jobs:
                    source = self.cache.typed_source(dataset, job.source)
                    longer = disk / source.name
                    if not longer.exists():
                        variants.write_typed_repeated(
                            source, self.cache.truth(dataset), longer, LONGER
                        )
                    with self._noting(dataset):
                        peaks = self._peaks(dataset, job, source, longer)
                        rows.append([job.name, dataset.name, *peaks])
        report.table("Memory between formats", MEMORY_NOTE, ["Job", *MEMORY_HEADER], rows)

    def late_type(self) -> None:
        rows = []
        for dataset in self.among(INTEGER_COLUMNS):
            source, column = self.cache.source(dataset), INTEGER_COLUMNS[dataset.name]
            count = self._rows(dataset)
            with self._noting(dataset), scratch() as folder:
                target = folder / "out.parquet"
                clean = self.decant.convert(source, target).seconds
                row = [dataset.name, f"{clean:.3f}"]
                for place in (count * 9 // 10, count - 1):
                    odd = variants.with_odd_value(dataset, source, column, place)
                    seconds = self.decant.convert(odd, target).seconds
                    written = pq.read_table(target, columns=[column])[column]
                    if len(written) != count or variants.ODD_VALUE not in str(written[place]):
                        raise RunError(f"the odd value in row {place} did not arrive")
                    row.append(f"{seconds:.3f} ({seconds / clean:.2f}x)")
                rows.append(row)
        note = "Seconds when one row of an integer column holds text."
        header = ["Data", "Clean", "90% of the way", "Last row"]
        report.table("A type that changes late", note, header, rows)

    def startup(self) -> None:
        taxi = DATASETS["taxi"]
        with self._noting(taxi), scratch() as folder, self.cache.source(taxi).open("rb") as file:
            source = folder / "small.csv"
            source.write_bytes(b"".join(file.readlines(STARTUP_BYTES)))
            once = Decant(self.decant.program, repeats=1)
            ours, bare = [], []
            for _ in range(STARTUP_RUNS_PER_REPEAT * self.decant.repeats):
                ours.append(once.convert(source, folder / "small.parquet").seconds)
                bare.append(measure.run_program([self.bare_arrow]).seconds)
            row = [
                f"{min(ours) * 1e3:.1f}",
                f"{min(bare) * 1e3:.1f}",
                f"{min(ours) / min(bare):.2f}x",
            ]
            header = ["decant, 1 kB of CSV", "Bare program linked to Arrow", "Ratio"]
            report.table("Start-up", f"Milliseconds, best of {len(ours)}.", header, [row])

    def typed_sources(self) -> list[Path]:
        formats = dict.fromkeys(job.source for job in self.jobs)
        datasets = self.among(FORMATS_DATASETS)
        paths = [self.cache.typed_source(each, name) for each in datasets for name in formats]
        paths += [
            self.cache.laid_out(each, case.source, case.layout)
            for case in self.cases
            for each in self.among([case.dataset])
        ]
        return list(dict.fromkeys(paths))

    def among(self, names: Container[str]) -> list[Dataset]:
        return [dataset for dataset in self.datasets if dataset.name in names]

    def account(self, race: Race, label: str) -> list[list[str]]:
        errors = race.errors.get("decant", [])
        self.faults += [f"{race.dataset.name}, {label}: {error}" for _, error in errors]
        return report.call_rows(race, label)

    def _peaks(self, dataset: Dataset, job: Job, source: Path, longer: Path) -> list[str]:
        once, cells = Decant(self.decant.program, repeats=1), []
        for path, times in ((source, 1), (longer, LONGER)):
            with scratch() as folder:
                target = folder / f"out.{job.target}"
                run = once.convert(path, target, "--threads", "2", codec=job.codec)
                if outputs.count_rows(target) != times * self._rows(dataset):
                    raise RunError(f"{job.name}: wrong row count at {times} times the input")
            cells += [report.megabytes(path.stat().st_size), report.megabytes(run.peak_bytes)]
        return cells

    def _rows(self, dataset: Dataset) -> int:
        return int(pq.read_metadata(self.cache.truth(dataset)).num_rows)

    def _read_row(self, race: Race) -> list[str]:
        tools = ["decant", race.fastest_peer or "", "DuckDB"]
        seconds = {
            tool: f"{measure.duckdb_read_seconds(result.path, self.decant.repeats):.3f}"
            for tool, result in race.results.items()
            if tool in tools
        }
        return [race.dataset.name, *(seconds.get(tool, report.ABSENT) for tool in tools)]

    @contextmanager
    def _noting(self, dataset: Dataset) -> Iterator[None]:
        try:
            yield
        except RunError as error:
            self.faults.append(f"{dataset.name}: {error}")
