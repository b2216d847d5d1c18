"""Runs decant and the peers on one data set, and checks what each of them wrote."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from bench import measure, peers, values
from bench.datasets import Cache, Dataset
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
    leaves: int
    in_order: bool
    path: Path


@dataclass
class Race:
    """Only a conversion that holds the right values gets a result."""

    dataset: Dataset
    source: Path
    truth: values.Digest
    folder: Path
    codec: peers.Codec
    results: dict[str, Result] = field(default_factory=dict)
    errors: dict[str, list[tuple[str, RunError]]] = field(default_factory=dict)

    @classmethod
    def prepare(cls, dataset: Dataset, cache: Cache, folder: Path) -> "Race":
        source = cache.source(dataset)
        return cls(dataset, source, values.digest(cache.truth(dataset)), folder, "snappy")

    @property
    def fastest_peer(self) -> str | None:
        finished = [peer for peer in peers.PEERS if peer in self.results]
        return min(finished, key=self.results.__getitem__, default=None)

    def run(self, decant: Decant) -> None:
        """Tries every call once, then repeats the best call of each peer that might win."""
        for peer in peers.PEERS:
            self._try(peer, peers.usual_calls(peer, self.dataset.format))
        for peer, errors in list(self.errors.items()):
            if peer not in self.results and not any(isinstance(e, TooSlowError) for _, e in errors):
                self._try(peer, peers.thorough_calls(peer, self.dataset.format))
        for peer in self._close_peers() if decant.repeats > 1 else []:
            self._repeat(peer, decant.repeats - 1)
        self._run_decant(decant)

    def rerun(self, decant: Decant, folder: Path, codec: peers.Codec) -> "Race":
        """Races the peers that were close in this race again, with another codec or folder."""
        race = replace(self, folder=folder, codec=codec, results={}, errors={})
        for peer in self._close_peers():
            race._try(peer, [self.results[peer].call], decant.repeats)
        race._run_decant(decant)
        return race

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
        job = peers.Job(
            peer=peer,
            call=call,
            source=str(self.source),
            format=self.dataset.format,
            multiline=self.dataset.multiline,
            target=str(self._target(peer, call)),
            codec=self.codec,
            repeats=repeats,
            limit=limit,
        )
        return measure.run_peer(job)

    def _try(self, peer: str, calls: list[str], repeats: int = 1) -> None:
        for call in calls:
            self._record(peer, call, partial(self._time, peer, call, repeats))

    def _repeat(self, peer: str, repeats: int) -> None:
        first = self.results[peer]
        try:
            run = self._time(peer, first.call, repeats)
        except RunError as error:
            self.errors.setdefault(peer, []).append((f"{first.call}, repeated", error))
        else:
            self.results[peer] = replace(first, run=min(first.run, run))

    def _run_decant(self, decant: Decant) -> None:
        target = self._target("decant", "convert")
        self._record(
            "decant", "convert", partial(decant.convert, self.source, target, codec=self.codec)
        )

    def _record(self, tool: str, call: str, convert: Callable[[], Run]) -> None:
        try:
            run = convert()
            if tool not in self.results or run < self.results[tool].run:
                self.results[tool] = self._verify(tool, call, run)
        except RunError as error:
            self.errors.setdefault(tool, []).append((call, error))

    def _verify(self, tool: str, call: str, run: Run) -> Result:
        path = self._target(tool, call)
        try:
            written = values.digest(path)
        except (OSError, pa.ArrowException) as error:
            raise RunError(f"output could not be checked: {error}") from error
        if difference := self.truth.difference(written):
            raise RunError(difference)
        in_order = self.truth.same_order(written)
        if tool == "decant" and not in_order:
            raise RunError("rows out of order")
        leaves = pq.read_metadata(path).num_columns
        return Result(run, call, path.stat().st_size, leaves, in_order, path)

    def _target(self, tool: str, call: str) -> Path:
        return self.folder / f"{tool} {call}.parquet".replace(",", "").replace(" ", "-")
