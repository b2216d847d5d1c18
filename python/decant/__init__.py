"""Pours tables between big-data file formats. Every value arrives, or it refuses.

>>> trips = decant.read("trips.orc", columns=["zip", "fare"], where="fare > 20")
>>> duckdb.sql("select zip, avg(fare) from trips group by zip")
>>> decant.convert("trips.csv", "trips.parquet")
"""

from decant import _native
from decant._commands import (
    advise,
    compat,
    convert,
    count,
    diff,
    formats,
    inspect,
    pack,
    schema,
    unpack,
    validate,
)
from decant._errors import Error, Notice
from decant._report import Report
from decant._table import Table, read
from decant._write import write

__version__ = _native.version

__all__ = [
    "Error",
    "Notice",
    "Report",
    "Table",
    "advise",
    "compat",
    "convert",
    "count",
    "diff",
    "formats",
    "inspect",
    "pack",
    "read",
    "schema",
    "unpack",
    "validate",
    "write",
]
