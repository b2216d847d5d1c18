"""A table of insurance claims, in every format that decant reads."""

import subprocess
from collections.abc import Callable
from pathlib import Path

import polars as pl
import pyarrow as pa
import pyarrow.feather as feather
import pyarrow.parquet as pq

from bench import tables, typed_inputs
from bench.datasets import Dataset
from bench.draw import Draw
from bench.routes import inputs as routes

SECOND = 1_000_000


def claims(draw: Draw) -> pl.DataFrame:
    """Unsorted, with signed amounts, short codes of middling variety, and columns mostly null."""
    words = draw.words(8_000)
    filed = draw.times(days=1500, step=SECOND, jitter=90 * 86_400)
    codes = [f"{chr(65 + i % 26)}{i * 37 % 100:02}.{i % 7}x" for i in range(9_000)]
    return pl.DataFrame(
        {
            "claim": "CL-" + draw.integers(10**8, 10**10).cast(pl.String),
            "member": draw.integers(-(2**40), 2**40),
            "filed": filed,
            "settled": draw.gaps(filed.dt.offset_by("17d"), 0.35),
            "code": draw.pick(codes),
            "provider": draw.pick(draw.phrases(words, 3, 70_000).str.to_uppercase()),
            "state": draw.pick(["open", "paid", "denied", "appealed", "paid in part"]),
            "units": draw.integers(0, 300),
            "billed": draw.amounts(900, 1.6),
            "adjustment": (draw.amounts(40, 1, 3) - 60).round(3),
            "risk": pl.Series(draw.random.random(draw.rows)),
            "is_urgent": draw.gaps(draw.chance(0.05), 0.1),
            "appeal": draw.gaps(draw.integers(1, 10**6), 0.98),
            "remark": draw.gaps(draw.phrases(words, 12), 0.7),
        }
    )


CLAIMS = Dataset("claims", ".csv", claims, 1_000_000)


def _by_polars(method: str, **options: object) -> Callable[[pa.Table, Path], object]:
    return lambda table, path: getattr(pl.DataFrame(table), method)(path, **options)


def _stream(table: pa.Table, path: Path) -> None:
    with pa.ipc.new_stream(path, table.schema) as writer:
        writer.write_table(table, max_chunksize=1 << 16)


def _har(table: pa.Table, path: Path) -> None:
    """Its columns are fixed, so only the rows' number is the claims'."""
    routes.har(tables.events(Draw(1, len(table))).to_arrow(), path)


# Other projects' writers. decant writes the rest.
WRITERS: dict[str, Callable[[pa.Table, Path], object]] = {
    "csv": _by_polars("write_csv"),
    "tsv": _by_polars("write_csv", separator="\t"),
    "txt": _by_polars("write_csv", separator="|"),
    "log": _by_polars("write_csv", separator=" ", quote_style="never"),
    "jsonl": _by_polars("write_ndjson"),
    "json": _by_polars("write_json"),
    "delta": _by_polars("write_delta"),
    "parquet": pq.write_table,
    "orc": typed_inputs.write,
    "avro": typed_inputs.write,
    "feather": feather.write_feather,
    "arrows": _stream,
    "pickle": routes.pickled_frame,
    # pandas cannot store a column of booleans with gaps in a table.
    "h5": lambda table, path: routes.hdf_store_table(table.drop(["is_urgent"]), path),
    "hdf": routes.hdf4_vdata,
    "ion": routes.ion,
    "10n": routes.ion,
    "xml": routes.xml,
    "har": _har,
    "fwf": lambda table, path: routes.fixed_width(table.drop(["provider", "remark"]), path),
}


class Inputs:
    """Makes each file on first use."""

    def __init__(self, program: Path, folder: Path) -> None:
        self._program = program
        self._folder = folder
        folder.mkdir(parents=True, exist_ok=True)

    def file(self, extension: str, rows: int) -> Path:
        path = self._folder / f"{rows}.{extension}"
        done = path.with_name(f"{path.name}.done")
        if not done.exists():
            self._write(extension, rows, path)
            done.touch()
        return path

    def parquet_for(self, extension: str, rows: int) -> Path:
        """Two formats take only some tables."""
        if extension not in ("log", "har"):
            return self.file("parquet", rows)
        path = self._folder / f"{rows}-{extension}.parquet"
        if not path.exists():
            self._convert(self.file(extension, rows), path)
        return path

    def _write(self, extension: str, rows: int, path: Path) -> None:
        if extension == "parquet":
            pq.write_table(claims(Draw(7, rows)).to_arrow(), path)
        elif extension in WRITERS:
            WRITERS[extension](pq.read_table(self.file("parquet", rows)), path)
        else:
            self._convert(self.file("parquet", rows), path)

    def _convert(self, source: Path, target: Path) -> None:
        subprocess.run([self._program, "convert", source, target, "-q", "--overwrite"], check=True)
