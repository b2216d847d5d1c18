"""Runs decant and the peers on one job and data set, and checks what each of them wrote."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from bench import measure, outputs, peers, values
from bench.datasets import Dataset
from bench.jobs import Codec, Job
from bench.measure import Decant, Run, RunError, TooSlowError

LONGEST_SECONDS = 30.0
SHORTEST_LIMIT_SECONDS = 2.0
# As multiples of the fastest peer's time: where a peer is stopped, and where it is still repeated.
HOPELESS = 3.0
CLOSE = 1.4


@dataclass(frozen=True, order=True)
class Result:
    run: Run
    call: str
    size: int
    leaves: int | None
    in_order: bool
    path: Path


@dataclass(frozen=True)
class Truth:
    table: pa.Table
    digest: values.Digest

    @classmethod
    def read(cls, path: Path) -> Truth:
        table = outputs.read(path)
        return cls(table, values.digest(table))

    def digest_of(self, path: Path) -> values.Digest:
        """Most outputs are the very same table, which is quicker to see than to hash."""
        table = outputs.read(path, self.table.schema)
        return self.digest if table.equals(self.table) else values.digest(table)


@dataclass
class Race:
    """Only a conversion that holds the right values gets a result."""

    dataset: Dataset
    source: Path
    truth: Truth
    folder: Path
    job: Job
    results: dict[str, Result] = field(default_factory=dict)
    errors: dict[str, list[tuple[str, RunError]]] = field(default_factory=dict)

    @property
    def fastest_peer(self) -> str | None:
        finished = [peer for peer in peers.PEERS if peer in self.results]
        return min(finished, key=self.results.__getitem__, default=None)

    def run(self, decant: Decant) -> None:
        """Tries every call once, then repeats the best call of each peer that might win."""
        for peer in self._running_order():
            self._try(peer, self._calls(peer))
        for peer, errors in list(self.errors.items()):
            if peer not in self.results and not any(isinstance(e, TooSlowError) for _, e in errors):
                self._try(peer, self._thorough_calls(peer))
        for peer in self._close_peers() if decant.repeats > 1 else []:
            self._repeat(peer, decant.repeats - 1)
        self._run_decant(decant)

    def rerun(self, decant: Decant, folder: Path, codec: Codec) -> Race:
        """Races the peers that were close in this race again, with another codec or folder."""
        job = replace(self.job, codec=codec)
        race = replace(self, folder=folder, job=job, results={}, errors={})
        for peer in self._close_peers():
            race._try(peer, [self.results[peer].call], decant.repeats)
        race._run_decant(decant)
        return race

    def _running_order(self) -> list[str]:
        return peers.running_order(self.job)

    def _calls(self, peer: str) -> list[str]:
        return peers.usual_calls(peer, self.job)

    def _thorough_calls(self, peer: str) -> list[str]:
        return peers.thorough_calls(peer, self.job)

    def _run_peer(self, trial: peers.Trial) -> Run:
        return measure.run_peer(trial)

    def _convert(self, decant: Decant, target: Path) -> Run:
        return decant.convert(self.source, target, codec=self.job.codec)

    def _digest_of(self, path: Path) -> values.Digest:
        return self.truth.digest_of(path)

    def _must_keep_order(self, tool: str) -> bool:
        return tool == "decant"

    def _close_peers(self) -> list[str]:
        times = {
            peer: self.results[peer].run.seconds for peer in peers.PEERS if peer in self.results
        }
        return [peer for peer, seconds in times.items() if seconds <= CLOSE * min(times.values())]

    def _time(self, peer: str, call: str, repeats: int) -> Run:
        limit = LONGEST_SECONDS
        if self.fastest_peer:
            limit = max(
                SHORTEST_LIMIT_SECONDS, HOPELESS * self.results[self.fastest_peer].run.seconds
            )
        nested = [f.name for f in self.truth.table.schema if pa.types.is_nested(f.type)]
        trial = peers.Trial(
            peer=peer,
            call=call,
            source=str(self.source),
            source_format=self.job.source,
            multiline=self.dataset.multiline,
            target=str(self._target(peer, call)),
            target_format=self.job.target,
            codec=self.job.codec,
            json_columns=nested if self.job.target == "csv" else [],
            repeats=repeats,
            limit=limit,
        )
        return self._run_peer(trial)

    def _try(self, peer: str, calls: list[str], repeats: int = 1) -> None:
        """Keeps the fastest call that is right. Slower ones are not reported, so not checked."""
        runs = []
        for call in calls:
            with self._noting(peer, call):
                runs.append((self._time(peer, call, repeats), call))
        for run, call in sorted(runs):
            with self._noting(peer, call):
                self.results[peer] = self._verify(peer, call, run)
                return

    def _repeat(self, peer: str, repeats: int) -> None:
        first = self.results[peer]
        with self._noting(peer, f"{first.call}, repeated"):
            run = self._time(peer, first.call, repeats)
            self.results[peer] = replace(first, run=min(first.run, run))

    def _run_decant(self, decant: Decant) -> None:
        with self._noting("decant", "convert"):
            run = self._convert(decant, self._target("decant", "convert"))
            self.results["decant"] = self._verify("decant", "convert", run)

    @contextmanager
    def _noting(self, tool: str, call: str) -> Iterator[None]:
        try:
            yield
        except RunError as error:
            self.errors.setdefault(tool, []).append((call, error))

    def _verify(self, tool: str, call: str, run: Run) -> Result:
        path = self._target(tool, call)
        try:
            written = self._digest_of(path)
        except (OSError, pa.ArrowException) as error:
            raise RunError(f"output could not be checked: {error}") from error
        if difference := self.truth.digest.difference(written):
            raise RunError(difference)
        in_order = self.truth.digest.same_order(written)
        if self._must_keep_order(tool) and not in_order:
            raise RunError("rows out of order")
        leaves = pq.read_metadata(path).num_columns if path.suffix == ".parquet" else None
        return Result(run, call, outputs.size_of(path), leaves, in_order, path)

    def _target(self, tool: str, call: str) -> Path:
        return self.folder / f"{tool} {call}.{self.job.target}".replace(",", "").replace(" ", "-")
