"""Public files written by other tools, in the folder that DECANT_CORPUS names."""

import os
from pathlib import Path

import pytest
from program import decant, read

CORPUS = Path(os.environ.get("DECANT_CORPUS", "")).resolve()
needs_corpus = pytest.mark.skipif("DECANT_CORPUS" not in os.environ, reason="set DECANT_CORPUS")


def each_file(*patterns, leaving=()):
    paths = []
    if "DECANT_CORPUS" in os.environ:
        for pattern in patterns:
            found = sorted(CORPUS.glob(pattern))
            assert found, f"{CORPUS} has no {pattern}"
            paths += [path for path in found if path.name not in {"LICENSE", *leaving}]
    return pytest.mark.parametrize("path", paths, ids=lambda path: str(path.relative_to(CORPUS)))


def readings(path, *options):
    """The table as it is read, and after a trip through Parquet and then Feather."""
    yield read(path, *options)
    decant("convert", path, "trip.parquet", *options)
    decant("convert", "trip.parquet", "trip.feather")
    yield read("trip.feather")
