"""Times one program or one peer, in a process of its own."""

import json
import re
import signal
import subprocess
import sys
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from bench import peers
from bench.jobs import ZSTD_LEVEL, Codec

HERE = Path(__file__).parent
START_UP_RUNS = 20


class RunError(Exception):
    """A conversion failed or gave wrong values."""


class TooSlowError(RunError):
    """A peer was stopped at its time limit."""


@dataclass(frozen=True, order=True)
class Run:
    seconds: float
    cpu_seconds: float
    peak_bytes: int


def run_program(command: Sequence[str | Path]) -> Run:
    return _run([sys.executable, "-I", "-S", HERE / "launch.py", *command])


def run_peer(trial: peers.Trial, module: str = "bench.peers") -> Run:
    return _run([sys.executable, "-m", module, json.dumps(asdict(trial))], trial.limit)


def run_module(module: str, *arguments: object) -> Run:
    return _run([sys.executable, "-m", module, *map(str, arguments)])


@dataclass(frozen=True)
class Decant:
    program: Path
    repeats: int

    def convert(self, source: Path, target: Path, *options: str, codec: Codec = "snappy") -> Run:
        """The best time and the worst peak of the repeats."""
        compression = f"zstd:{ZSTD_LEVEL}" if codec == "zstd" else codec
        flags = ["--compression", compression, "--overwrite", "--quiet", *options]
        runs = []
        for _ in range(self.repeats):
            peers.remove(target)
            runs.append(run_program([self.program, "convert", source, target, *flags]))
        return replace(min(runs), peak_bytes=max(run.peak_bytes for run in runs))

    def start_up(self) -> Run:
        """What the process takes when it does nothing."""
        return min(run_program([self.program, "--version"]) for _ in range(START_UP_RUNS))


def duckdb_read_seconds(path: Path, repeats: int) -> float:
    """Time to decode every column. Hashing stops DuckDB from answering out of the statistics."""
    seconds = []
    for _ in range(repeats):
        with peers.duckdb_connection() as connection:
            start = time.perf_counter()
            query = "SELECT bit_xor(hash(COLUMNS(*))) FROM read_parquet(?)"
            connection.execute(query, [str(path)]).fetchall()
            seconds.append(time.perf_counter() - start)
    return min(seconds)


def _run(command: Sequence[str | Path], limit: float = 0) -> Run:
    done = subprocess.run(command, cwd=HERE.parent, capture_output=True, text=True, check=False)
    if done.returncode == -signal.SIGALRM:
        raise TooSlowError(f"stopped after {limit:.1f} s")
    if done.returncode != 0:
        lines = done.stderr.strip().splitlines() or [f"exit status {done.returncode}"]
        reason = next((line for line in lines if re.match(r"[\w.]+: ", line)), lines[-1])
        raise RunError(f"failed: {reason[:160]}")
    seconds, cpu_seconds, peak = done.stdout.split()[-3:]
    # A job of milliseconds is lost in the spread of a process's start, so decant's clock counts.
    if "--json" in command:
        seconds = json.loads(done.stdout.splitlines()[0])["seconds"]
    return Run(float(seconds), float(cpu_seconds), int(peak))
