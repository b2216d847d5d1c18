"""What a fuzzing target is, and the tables that its seeds are written from."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from random import Random

import pyarrow as pa
from program import attempt, decant, write_stream
from random_tables import random_fields, random_table
from sample_tables import FLAT, NESTED

FINDINGS = Path(__file__).parent / "findings"
# In a command, this stands for the input itself.
INPUT = "{}"
# If a target sets this file up, its bytes come before each input's.
HEAD = Path("head")


@dataclass(frozen=True)
class Target:
    """All paths are in the working folder. The commands run in order, until one fails."""

    name: str
    file: str
    commands: list[list[str]]
    seeds: Callable[[], Iterable[bytes]]
    # Makes the other files that the commands need.
    set_up: Callable[[], object] = lambda: None

    def findings(self):
        return sorted(path for path in (FINDINGS / self.name).glob("*") if path.suffix != ".says")


def reading(path, *options):
    """Each way into a reader: whole, by metadata, and under a filter."""
    return [
        ["convert", path, "out.parquet", "--overwrite", "--compression=none", *options],
        ["cat", path, "--to=jsonl", *options],
        ["inspect", path, *options],
        ["count", path, "--where=id between 3 and 5", *options],
    ]


def tables(count=24):
    """Small tables, which between them have every type."""
    yield FLAT
    yield NESTED
    for seed in range(count):
        rng = Random(seed)
        table = random_table(rng, random_fields(rng, 3, 2), [5, 4])
        yield table.append_column("id", pa.array(range(len(table))))


def written(file, *forms, sources=tables):
    """What decant writes of the tables, with the lists of options in turn."""
    forms = forms or [[]]
    for i, table in enumerate(sources()):
        source = write_stream("seed.arrows", table)
        for options in forms if i < 2 else [forms[i % len(forms)]]:
            # A format may have no form for a table.
            if attempt("convert", source, file, "--overwrite", *options).status == 0:
                yield Path(file).read_bytes()


def codecs(*names):
    return [[f"--compression={name}"] for name in names]


def of_format(name, file, *forms, more=tuple, options=()):
    """The target of a format that decant writes. `more` gives seeds that it would not write."""
    return Target(name, file, reading(file, *options), lambda: [*written(file, *forms), *more()])


def save_nested(file, *options):
    decant("convert", write_stream("seed.arrows", NESTED), file, "--overwrite", *options)
