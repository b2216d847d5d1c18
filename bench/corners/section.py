"""The benchmark's `corners` section."""

import json
import shutil
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

from bench import measure, peers, report
from bench.corners.calls import PEERS
from bench.corners.inputs import CLAIMS, Inputs
from bench.datasets import code_hash
from bench.jobs import JOBS, Job
from bench.measure import Decant, RunError
from bench.race import Race, Truth
from bench.sections import Benchmark, scratch

SMALL_ROWS = 1000
SMALL_RUNS_PER_REPEAT = 4
ROWS_IN_A_PACKED_FILE = 200
HEADER = ["Job", "Rows", "Command", "Python", "Fastest peer", "Its time", "Ratio", "From Python"]
NOTE = (
    "Milliseconds: the command's whole process, and decant's and the peers' calls after their "
    "imports. Ratio is the peer's time over the command's, and From Python over the call's."
)
READ = [
    *["csv", "tsv", "txt", "log", "jsonl", "json", "parquet", "orc", "avro", "feather", "arrows"],
    *["pickle", "h5", "hdf", "ion", "10n", "xml", "har", "fwf", "hive", "seq", "rc", "pb", "tbin"],
    *["tcompact", "delta"],
]
WRITTEN = [extension for extension in READ if extension not in ("parquet", "hdf", "fwf")]
# Of the rows, where the only peer is very slow.
SHARES = {"ion": 0.1, "10n": 0.1, "xml": 0.1, "fwf": 0.1, "hdf": 0.5, "har": 0.03, "h5": 0.5}
# These are raced as in the other sections, with each peer's best call.
RACED = JOBS | {
    f"{text}-parquet": Job(text, "parquet", "snappy") for text in ("csv", "jsonl", "json")
}


@dataclass(frozen=True)
class Case:
    command: str
    source: str
    target: str = ""
    options: dict[str, str | bool] = field(default_factory=dict)

    @property
    def share(self) -> float:
        return SHARES.get(self.source, 1) * SHARES.get(self.target, 1)


def _conversion(source: str, target: str) -> Case:
    job = RACED.get(f"{source}-{target}")
    # Else the peer's writer, if there is one, has the codec that is given here or decant's default.
    codec = job.codec if job else {"parquet": "snappy", "delta": "snappy", "h5": "none"}.get(target)
    options: dict[str, str | bool] = {"compression": codec} if codec else {}
    return Case(
        "convert", source, target, options | ({"keep_secrets": True} if source == "har" else {})
    )


ASKED: dict[str, dict[str, str | bool]] = {
    "cat": {"where": "is_urgent and billed > 5000"},
    "inspect": {"scan": True},
}
CASES = {
    **{f"{source}-parquet": _conversion(source, "parquet") for source in READ},
    **{f"parquet-{target}": _conversion("parquet", target) for target in WRITTEN},
    **{
        f"{command}-{source}": Case(command, source, options=ASKED.get(command, {}))
        for command in ("count", "head", "cat", "schema", "inspect", "validate", "diff", "compat")
        for source in ("csv", "parquet")
    },
    "advise": Case("advise", "csv"),
    "pack": Case("pack", "files", "seq", {"compression": "none"}),
    "unpack": Case("unpack", "packed", "files"),
}


def _small_files(inputs: Inputs, rows: int, folder: Path) -> Path:
    lines = inputs.file("csv", rows).read_bytes().splitlines(keepends=True)
    (files := folder / "in").mkdir()
    for first in range(0, len(lines), ROWS_IN_A_PACKED_FILE):
        (files / f"{first}.csv").write_bytes(b"".join(lines[first : first + ROWS_IN_A_PACKED_FILE]))
    return files


def _source(case: Case, inputs: Inputs, rows: int, folder: Path, decant: Decant) -> Path:
    if case.source == "parquet":
        return inputs.parquet_for(case.target, rows)
    if case.source in READ:
        return inputs.file(case.source, rows)
    files = _small_files(inputs, rows, folder)
    if case.source == "files":
        return files
    shutil.make_archive(str(files), "tar", files)
    measure.run_program([decant.program, "pack", files, f"{files}.seq", "--compression=none"])
    return files.with_suffix(".seq")


def _require_same(decant: Decant, parquet: Path, other: Path) -> None:
    """Other projects' readers and writers check these formats in the tests."""
    schema = parquet.with_name(f"{parquet.name}.schema.json")
    schema.write_bytes(subprocess.check_output([decant.program, "schema", parquet, "--json"]))
    command = [decant.program, "diff", parquet, other, "--schema", schema, "--keep-secrets"]
    if subprocess.run(list(map(str, command)), capture_output=True, check=False).returncode != 0:
        raise RunError("the output differs from the input")


def _row(name: str, rows: int, inputs: Inputs, decant: Decant) -> list[str]:
    case = CASES[name]
    repeats = decant.repeats * (SMALL_RUNS_PER_REPEAT if rows == SMALL_ROWS else 1)
    with scratch() as folder:
        source = _source(case, inputs, rows, folder, decant)
        target = folder / f"out.{case.target}"
        paths = [str(source)] * (2 if case.command in ("diff", "compat") else 1)
        paths += [str(target)] if case.target else []
        if name in RACED:
            race = Race(
                CLAIMS, source, Truth.read(inputs.file("parquet", rows)), folder, RACED[name]
            )
            race.run(Decant(decant.program, repeats))
            if "decant" not in race.results:
                raise race.errors["decant"][0][1]
            times = {tool: result.run.seconds for tool, result in race.results.items()}
            ours = times.pop("decant")
        else:
            times = {
                tool: measure.run_module(
                    "bench.corners.calls", name, tool, source, target, repeats
                ).seconds
                for tool in PEERS.get(name, {})
            }
            ours = _command_seconds(decant, case, paths, target, repeats)
            if case.command == "convert":
                _require_same(
                    decant, *((source, target) if case.source == "parquet" else (target, source))
                )
        job = json.dumps([case.command, paths, case.options])
        in_python = measure.run_module("bench.corners.ours", job, target, repeats).seconds
    row = [name, f"{rows:,}", _milliseconds(ours), _milliseconds(in_python)]
    if not times:
        return [*row, *[report.ABSENT] * 4]
    peer, seconds = min(times.items(), key=lambda item: item[1])
    return [
        *row,
        peer,
        _milliseconds(seconds),
        *(f"{seconds / own:.2f}x" for own in (ours, in_python)),
    ]


def _command_seconds(
    decant: Decant, case: Case, paths: list[str], target: Path, repeats: int
) -> float:
    flags = [
        f"--{name.replace('_', '-')}" + ("" if value is True else f"={value}")
        for name, value in case.options.items()
    ]
    times = []
    for _ in range(repeats):
        peers.remove(target)
        times.append(measure.run_program([decant.program, case.command, *paths, *flags]).seconds)
    return min(times)


def _milliseconds(seconds: float) -> str:
    return f"{seconds * 1e3:,.{1 if seconds < 0.01 else 0}f}"


def run(benchmark: Benchmark, names: list[str]) -> None:
    recipe = code_hash(("draw.py", "corners/inputs.py", "routes/inputs.py"))
    inputs = Inputs(benchmark.decant.program, benchmark.cache.folder / f"corners-{recipe[:8]}")
    for title, large in ("Corners, large", True), ("Corners, small", False):
        table = []
        for name in names:
            rows = round(CLAIMS.rows * benchmark.cache.scale * CASES[name].share)
            try:
                table.append(_row(name, rows if large else SMALL_ROWS, inputs, benchmark.decant))
                print(*table[-1], file=sys.stderr)
            except RunError as error:
                benchmark.faults.append(f"{name}: {error}")
        report.table(title, NOTE, HEADER, table)
