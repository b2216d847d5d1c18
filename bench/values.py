"""Checks a table against the values that its input was made from.

Each row is reduced to a hash of its leaves, so that these differences do not count: the width of
a number; a time, boolean or UUID against its text; a map or JSON text against a struct; the order
of keys; and null against an absent key or an empty list.
"""

import json
import zlib
from dataclasses import dataclass

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from bench.draw import uuid_text

type Hashes = NDArray[np.uint64]

INSTANT = pa.timestamp("ns", "UTC")


@dataclass(frozen=True)
class Digest:
    rows: Hashes
    columns: dict[str, int]

    def difference(self, other: Digest) -> str | None:
        """What is wrong with `other`, whatever the order of its rows."""
        if len(self.rows) != len(other.rows):
            return f"{len(other.rows):,} rows for {len(self.rows):,}"
        for name in self.columns | other.columns:
            if self.columns.get(name, 0) != other.columns.get(name, 0):
                return f"values differ in {name}"
        if not np.array_equal(np.sort(self.rows), np.sort(other.rows)):
            return "values moved between rows"
        return None

    def same_order(self, other: Digest) -> bool:
        return np.array_equal(self.rows, other.rows)


def digest(table: pa.Table) -> Digest:
    rows = np.zeros(len(table), np.uint64)
    columns = {}
    for name, column in zip(table.column_names, table.columns, strict=True):
        hashes = _label(_hash(column.combine_chunks()), name)
        rows += hashes
        columns[name] = int(hashes.sum())
    return Digest(rows, columns)


def _mix(hashes: Hashes, salt: Hashes | np.uint64) -> Hashes:
    """Scrambles differently for each salt, and keeps zero, which stands for no value."""
    mixed = hashes * (salt * np.uint64(2) + np.uint64(1))
    mixed ^= mixed >> np.uint64(29)
    return mixed * np.uint64(0xBF58476D1CE4E5B9)


def _label(hashes: Hashes, key: str) -> Hashes:
    return _mix(hashes, np.uint64(zlib.crc32(key.encode())))


def _hash(array: pa.Array) -> Hashes:
    hashes = np.zeros(len(array), np.uint64)
    if array.null_count == 0 and len(array) > 0:
        return _hash_filled(array)
    if array.null_count < len(array):
        hashes[array.is_valid().to_numpy(zero_copy_only=False)] = _hash_filled(array.drop_null())
    return hashes


def _hash_filled(array: pa.Array) -> Hashes:
    kind = array.type
    if isinstance(kind, pa.JsonType):
        return _hash(pa.array(json.loads(f"[{','.join(array.storage.to_pylist())}]")))
    if isinstance(kind, pa.UuidType):
        return _hash(uuid_text(b"".join(array.storage.to_pylist())).to_arrow())
    if pa.types.is_dictionary(kind):
        return _hash(array.dictionary_decode())
    if pa.types.is_struct(kind):
        fields = zip(kind.names, array.flatten(), strict=True)
        empty = np.zeros(len(array), np.uint64)
        return sum((_label(_hash(child), name) for name, child in fields), empty)
    if pa.types.is_nested(kind):
        return _hash_repeated(array)
    leaves = pl.Series(_canonical(array)).to_physical()
    return (leaves.hash() | 1).to_numpy()


def _hash_repeated(array: pa.Array) -> Hashes:
    offsets = array.offsets.to_numpy()
    items = array.values[offsets[0] : offsets[-1]]
    owners = np.repeat(np.arange(len(array)), np.diff(offsets))
    hashes = np.zeros(len(array), np.uint64)
    if pa.types.is_map(array.type):
        keys, items = items.flatten()
        for key in keys.unique():
            chosen = pc.equal(keys, key).to_numpy(zero_copy_only=False)
            np.add.at(hashes, owners[chosen], _label(_hash(items.filter(chosen)), key.as_py()))
    else:
        places = np.arange(offsets[0], offsets[-1]) - offsets[owners]
        np.add.at(hashes, owners, _mix(_hash(items), places.astype(np.uint64)))
    return hashes


def _canonical(array: pa.Array) -> pa.Array:
    kind = array.type
    if pa.types.is_integer(kind) or pa.types.is_floating(kind):
        return array.cast(pa.float64())
    if pa.types.is_decimal(kind):
        # Arrow's direct cast does not round to the nearest double.
        return array.cast(pa.string()).cast(pa.float64())
    if pa.types.is_temporal(kind):
        return array.cast(INSTANT)
    text = array.cast(pa.large_string())
    if pc.all(pc.match_substring_regex(text[:100], r"^\d{4}-\d\d-\d\d")).as_py():
        return pc.utf8_rtrim(text, "Z").cast(pa.timestamp("ns")).cast(INSTANT)
    return text
