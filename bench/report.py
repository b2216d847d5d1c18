"""Markdown for the benchmark's findings."""

import os
import platform
import re
import subprocess
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

from bench import outputs, peers
from bench.jobs import ZSTD_LEVEL
from bench.measure import TooSlowError
from bench.pipeline_race import PipelineRace
from bench.race import Race

ABSENT = "-"
SPEED_HEADER = ["Data", "MB", "decant", *peers.PEERS, "Ratio", "Size"]
SPEED_NOTE = (
    "Seconds: decant's whole process, and each peer after its imports. Ratio is the fastest peer's "
    "time over decant's; Size is decant's file over that peer's. Every timed file holds the right "
    "values."
)
FORMATS_HEADER = ["Job", *SPEED_HEADER, "Aim", "Peak MB"]
FORMATS_NOTE = (
    f"{SPEED_NOTE} Peak MB is decant's. A dash marks a peer that lacks a format. The codec is "
    "Snappy, or lz4 for Feather; text has none, and parquet-parquet writes zstd at "
    f"level {ZSTD_LEVEL}. Nested columns go to CSV as JSON text."
)
PIPELINES_HEADER = ["Case", *FORMATS_HEADER[1:]]
PIPELINES_NOTE = (
    "Seconds: decant by its own clock, without the {:.1f} ms that its process takes to start and "
    "end, and each peer after its imports. "
    "All write Snappy Parquet to memory, and every timed output holds the right rows. "
    "Ratio is the fastest peer's time over decant's. Sorting, distinct rows and groups are timed "
    "beside DuckDB only."
)
CALLS_HEADER = [
    *["Data", "Tool", "Call", "Seconds", "CPU seconds"],
    *["File MB", "Leaf columns", "Peak MB", "Remark"],
]
CALLS_NOTE = "Each tool's best call, and the calls that did not count."


def table(title: str, note: str, header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    if rows:
        print(markdown(title, note, header, rows), flush=True)


def markdown(title: str, note: str, header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    lines = [
        "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |\n"
        for cells in (header, ["---"] * len(header), *rows)
    ]
    return f"## {title}\n\n{note}\n\n{''.join(lines)}"


def megabytes(size: int) -> str:
    return f"{size / 1e6:.0f}"


def hardware() -> str:
    models = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return ", ".join([*models[:1], platform.machine(), f"{os.process_cpu_count()} cores"])


def machine(program: Path, repeats: int, scale: float) -> None:
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    ours = subprocess.check_output([program, "--version"], text=True).strip()
    names = ("polars", "duckdb", "chdb", "chdb-core", "pyarrow")
    versions = ", ".join(f"{name} {version(name)}" for name in names)
    print(f"# Benchmark\n\n{hardware()}, {memory / 2**30:.0f} GiB. {ours}; {versions}.")
    print(f"Best of {repeats}, at scale {scale:g}.\n", flush=True)


def speed_row(race: Race, per_second: float = 1) -> list[str]:
    row = [race.dataset.name, megabytes(outputs.size_of(race.source))]
    row += [_outcome(race, tool, per_second) for tool in ("decant", *peers.PEERS)]
    if "decant" not in race.results or race.fastest_peer is None:
        return [*row, ABSENT, ABSENT]
    ours, theirs = race.results["decant"], race.results[race.fastest_peer]
    return [*row, f"{theirs.run.seconds / ours.run.seconds:.2f}x", f"{ours.size / theirs.size:.2f}"]


def formats_row(race: Race) -> list[str]:
    return _aimed_row(race.job.name, race, race.job.aim)


def pipeline_row(race: PipelineRace) -> list[str]:
    return _aimed_row(race.pipeline.name, race, race.pipeline.aim)


def _aimed_row(name: str, race: Race, aim: float | None) -> list[str]:
    ours = race.results.get("decant")
    peak = megabytes(ours.run.peak_bytes) if ours else ABSENT
    return [name, *speed_row(race), f"{aim:g}x" if aim else ABSENT, peak]


def _outcome(race: Race, tool: str, per_second: float) -> str:
    if tool in race.results:
        seconds = f"{race.results[tool].run.seconds * per_second:.3f}"
        return f"**{seconds}**" if tool == race.fastest_peer else seconds
    if tool not in race.errors:
        return ABSENT
    slow = [error for _, error in race.errors[tool] if isinstance(error, TooSlowError)]
    return str(slow[0]) if slow else "failed"


def call_rows(race: Race, mode: str) -> list[list[str]]:
    rows = []
    name = f"{race.dataset.name}, {mode}"
    for tool in ("decant", *peers.PEERS):
        if result := race.results.get(tool):
            run, leaves = result.run, str(result.leaves or ABSENT)
            times = f"{run.seconds:.3f}", f"{run.cpu_seconds:.3f}"
            sizes = f"{result.size / 1e6:.1f}", leaves, megabytes(run.peak_bytes)
            remark = "" if result.in_order else "rows reordered"
            rows.append([name, tool, result.call, *times, *sizes, remark])
        for call, error in race.errors.get(tool, []):
            remark = " ".join(str(error).replace(f"{race.source.parent}/", "").split())
            rows.append([name, tool, call, *[ABSENT] * 5, remark])
    return rows
