"""One table's advice, as figures that can be compared."""

from collections.abc import Iterable
from dataclasses import dataclass

from bench.advice.adviser import Json, measured
from bench.advice.inputs import Input

LABELS = {
    "csv": "CSV",
    "jsonl": "JSON Lines",
    "avro": "Avro",
    "parquet": "Parquet",
    "orc": "ORC",
    "feather": "Feather",
}
ZLIB = "gzip:6"
SIZE_NOISE = 0.01


def label(form: str) -> str:
    return LABELS.get(form, form.capitalize().replace("-", " "))


@dataclass(frozen=True, order=True)
class Figure:
    value: float
    noise: float
    form: str
    codec: str

    def beats(self, other: Figure) -> bool:
        return other.value - self.value > max(self.noise, other.noise)


@dataclass(frozen=True)
class Findings:
    table: Input
    advice: Json

    @property
    def text_bytes(self) -> int:
        """The table in its own format without compression, as decant writes that."""
        sizes = {each["name"]: each["bytes"] for each in self.advice["candidates"]}
        return int(sizes[self.table.format])

    def figures(self, measure: str) -> list[Figure]:
        """Of "size", as a share of the plain text, or of a task, in seconds."""

        def figure(candidate: Json) -> Figure:
            names = candidate["format"], candidate["compression"]
            if measure == "size":
                share = candidate["bytes"] / self.text_bytes
                return Figure(share, share * SIZE_NOISE, *names)
            timing = candidate["timings"][measure]
            return Figure(timing["seconds"], timing["noise"], *names)

        return [figure(candidate) for candidate in measured(self.advice)]

    def best(self, measure: str, forms: Iterable[str], codec: str | None = None) -> list[Figure]:
        """For each format that took the table, its figure under `codec`, or its best."""
        figures = [each for each in self.figures(measure) if codec in (None, each.codec)]
        groups = ([each for each in figures if each.form == form] for form in forms)
        return [min(group) for group in groups if group]
