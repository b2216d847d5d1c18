"""The conversions that are timed."""

from dataclasses import dataclass
from typing import Literal

type Codec = Literal["none", "snappy", "zstd", "lz4"]

ZSTD_LEVEL = 1


@dataclass(frozen=True)
class Job:
    """Formats go by their extensions. `aim` is the ratio to the fastest peer that decant wants."""

    source: str
    target: str
    codec: Codec
    aim: float = 1

    @property
    def name(self) -> str:
        return f"{self.source}-{self.target}"


JOBS = {
    job.name: job
    for job in (
        Job("avro", "parquet", "snappy", aim=3),
        Job("orc", "parquet", "snappy", aim=2),
        Job("parquet", "csv", "none", aim=2),
        Job("parquet", "jsonl", "none", aim=2),
        Job("parquet", "avro", "snappy", aim=2),
        Job("parquet", "orc", "snappy", aim=2),
        Job("parquet", "parquet", "zstd"),
        Job("parquet", "feather", "lz4"),
        Job("feather", "parquet", "snappy"),
    )
}
