"""Runs decant's module and the peers on one job, each in a Python process of its own."""

from dataclasses import dataclass, replace
from typing import override

from bench import measure, peers
from bench.measure import Decant, Run
from bench.python import calls
from bench.race import LONGEST_SECONDS, Race, Result


@dataclass(kw_only=True)
class PythonRace(Race):
    """Every call is repeated: how much the first run loses to fresh memory differs by tool."""

    repeats: int
    stream: Result | None = None

    @override
    def run(self, decant: Decant) -> None:
        super().run(replace(decant, repeats=1))

    @override
    def _running_order(self) -> list[str]:
        # pyarrow is never far behind, so it sets a good time limit for the rest.
        return sorted(super()._running_order(), key=lambda peer: peer != "pyarrow")

    @override
    def _calls(self, peer: str) -> list[str]:
        return calls.usual_calls(peer, self.job)

    @override
    def _run_peer(self, trial: peers.Trial) -> Run:
        limit = LONGEST_SECONDS if trial.peer == "decant" else trial.limit
        return measure.run_peer(
            replace(trial, repeats=self.repeats, limit=limit), "bench.python.calls"
        )

    @override
    def _run_decant(self, decant: Decant) -> None:
        if self.job.source == calls.ARROW:
            return self._try("decant", ["write"])
        self._try("decant", ["stream"])
        self.stream = self.results.pop("decant", None)
        return self._try("decant", ["to_arrow"])
