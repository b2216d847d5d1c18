"""Arrow values as Python values that compare exactly, whichever type carries them."""

from itertools import pairwise, zip_longest

import pyarrow as pa
from pyarrow import types

NANOSECONDS = {"s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}
DAY = 86_400 * 10**9


def exact_float(number):
    """NaN equals NaN, and the two zeros differ."""
    return None if number is None else float(number).hex()


def tick(kind):
    """The nanoseconds in one step of a temporal type."""
    if types.is_date(kind):
        return DAY if types.is_date32(kind) else NANOSECONDS["ms"]
    return NANOSECONDS[kind.unit]


def is_list(kind):
    return types.is_nested(kind) and hasattr(kind, "value_field")


def values(array):
    """Times are nanoseconds, structs are tuples, and a union's value is (member, value)."""
    if isinstance(array, pa.ChunkedArray):
        return [value for chunk in array.chunks for value in values(chunk)]
    kind = array.type
    if isinstance(kind, pa.BaseExtensionType):
        return values(array.storage)
    if types.is_dictionary(kind):
        entries = values(array.dictionary)
        return [None if i is None else entries[i] for i in array.indices.to_pylist()]
    if types.is_run_end_encoded(kind):
        runs = zip(values(array.values), pairwise([0, *array.run_ends.to_pylist()]), strict=False)
        whole = [value for value, (start, end) in runs for _ in range(end - start)]
        return whole[array.offset : array.offset + len(array)]
    if types.is_union(kind):
        return [union_value(kind, cell) for cell in array]
    if types.is_struct(kind):
        members = [values(array.field(i)) for i in range(kind.num_fields)]
        valid = array.is_valid().to_pylist()
        return [tuple(m[i] for m in members) if ok else None for i, ok in enumerate(valid)]
    if types.is_map(kind) or is_list(kind):
        return [values(cell.values) if cell.is_valid else None for cell in array]
    if types.is_floating(kind):
        return [exact_float(number) for number in array.to_pylist()]
    if types.is_temporal(kind) and not types.is_interval(kind):
        counts = array.view(pa.int32() if kind.bit_width == 32 else pa.int64()).to_pylist()
        step = tick(kind)
        return [None if count is None else count * step for count in counts]
    return array.to_pylist()


def union_value(kind, cell):
    if not cell.is_valid:
        return None
    [value] = values(pa.repeat(cell.value, 1))
    return None if value is None else (kind.type_codes.index(cell.type_code), value)


def assert_same_list(got, want, label=""):
    """Reports the first difference only: a full comparison of long lists takes minutes."""
    if got != want:
        for row, (ours, theirs) in enumerate(zip_longest(got, want, fillvalue="no such row")):
            assert ours == theirs, f"{label} row {row}"


def assert_same_values(got, want):
    assert got.column_names == want.column_names
    assert got.num_rows == want.num_rows
    for field, ours, theirs in zip(want.schema, got.columns, want.columns, strict=True):
        # Arrow's own comparison is quick, but takes -0.0 for 0.0.
        has_floats = "float" in str(field.type) or "double" in str(field.type)
        if has_floats or not ours.equals(theirs):
            assert_same_list(values(ours), values(theirs), str(field))
