"""Seeded random columns, skewed the way real ones are."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

LATIN = (
    "a e i o an en in on ar er or al el es is at it be ca co de di fa ge ho la li ma mo ne no "
    "pa pro ra re ro sa se sta ta te ti tra un ve wi tion ment ing ed ly"
)
SCRIPTS = (
    "é à ü ñ ça lé rö stå ße kø ła že ma ri to ne",
    "ка ро ни ст ве ло ми пр да те ко на ль ов",
    "東 京 都 市 大 学 日 本 語 商 品 新 の と カ メ ラ 😀",
    "ال مد ين ة كت اب سو ق بي ت نو ر",
)


class Draw:
    """Makes columns of `rows` values each."""

    def __init__(self, seed: int, rows: int) -> None:
        self.random = np.random.default_rng(seed)
        self.rows = rows

    def ranks(self, size: int, count: int | None = None) -> NDArray[np.int64]:
        """Numbers below `size` by Zipf's law: a few are common, most are rare."""
        uniform = self.random.random(self.rows if count is None else count)
        return ((size + 1.0) ** uniform).astype(np.int64) - 1

    def ids(self, size: int, first: int = 1) -> pl.Series:
        return pl.Series(self.random.permutation(size)[self.ranks(size)] + first)

    def pick(self, values: Sequence[Any] | pl.Series) -> pl.Series:
        return pl.Series(values).gather(self.ranks(len(values)))

    def weighted(self, weights: dict[Any, float]) -> pl.Series:
        shares = np.array(list(weights.values()))
        picks = self.random.choice(len(shares), self.rows, p=shares / shares.sum())
        return pl.Series(list(weights)).gather(picks)

    def chance(self, share: float) -> pl.Series:
        return pl.Series(self.random.random(self.rows) < share)

    def gaps(self, column: pl.Series, share: float) -> pl.Series:
        return pl.select(pl.when(~self.chance(share)).then(column)).to_series()

    def integers(self, low: int, high: int) -> pl.Series:
        return pl.Series(self.random.integers(low, high, self.rows))

    def amounts(self, median: float, spread: float = 0.8, places: int = 2) -> pl.Series:
        return pl.Series(self.random.lognormal(np.log(median), spread, self.rows).round(places))

    def times(self, days: int, step: int, jitter: int = 0) -> pl.Series:
        """Rising times that are multiples of `step` microseconds, up to `jitter` seconds late."""
        micros = np.sort(self.random.integers(0, days * 86_400_000_000, self.rows))
        micros += self.random.integers(0, jitter * 1_000_000 + 1, self.rows)
        return pl.Series(micros // step * step).cast(pl.Duration("us")) + datetime(2024, 1, 1)

    def uuids(self) -> pl.Series:
        octets = self.random.integers(0, 256, (self.rows, 16), dtype=np.uint8)
        octets[:, 6] = octets[:, 6] & 0x0F | 0x40
        octets[:, 8] = octets[:, 8] & 0x3F | 0x80
        return uuid_text(octets.tobytes())

    def words(self, size: int, syllables: str = LATIN) -> pl.Series:
        """A vocabulary with its short words first, so that they are the common ones."""
        parts = np.array(syllables.split())[
            self.random.integers(0, len(syllables.split()), (size, 4))
        ]
        lengths = np.sort(self.random.choice([1, 2, 3, 4], size, p=[0.002, 0.1, 0.5, 0.398]))
        return pl.Series(["".join(row[:n]) for row, n in zip(parts.tolist(), lengths, strict=True)])

    def phrases(self, words: pl.Series, mean: float, count: int | None = None) -> pl.Series:
        count = self.rows if count is None else count
        lengths = self.random.gamma(3, mean / 3, count).astype(np.int64) + 1
        owners = np.repeat(np.arange(count), lengths)
        frame = pl.DataFrame(
            {"owner": owners, "word": words.gather(self.ranks(len(words), len(owners)))}
        )
        groups = frame.set_sorted("owner").group_by("owner", maintain_order=True)
        return groups.agg(pl.col("word").str.join(" "))["word"]


def uuid_text(octets: bytes) -> pl.Series:
    """The usual spelling of each run of 16 bytes."""
    digits = np.frombuffer(octets.hex().encode(), np.uint8).reshape(-1, 32)
    dashed = np.ascontiguousarray(np.insert(digits, [8, 12, 16, 20], ord("-"), axis=1))
    return pl.Series(dashed.view("S36").ravel()).cast(pl.String)
