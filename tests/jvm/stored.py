"""What a reader sees that knows nothing of the types which decant records."""

import pyarrow as pa
from pyarrow import types
from values import assert_same_list, is_list, tick, values


def stored_values(column, form=None):
    """Like `values`, but a union is a struct with one member set and a duration is its count.

    Java reads the maps of `form` into a Map, which loses their order and repeated keys.
    """

    def is_java_map(kind):
        return form == "orc" or (form == "avro" and kind.key_type == pa.string())

    def stored(value, kind):
        if value is None:
            return None
        if types.is_union(kind):
            member, inner = value
            return tuple(stored(inner, f.type) if i == member else None for i, f in enumerate(kind))
        if types.is_struct(kind):
            return tuple(stored(v, field.type) for v, field in zip(value, kind, strict=True))
        if types.is_map(kind) or is_list(kind):
            items = [stored(item, kind.field(0).type) for item in value]
            return dict(items) if types.is_map(kind) and is_java_map(kind) else items
        return value // tick(kind) if types.is_duration(kind) else value

    return [stored(value, column.type) for value in values(column)]


def stored_rows(table, form=None):
    return list(zip(*(stored_values(column, form) for column in table.columns), strict=True))


def assert_same_rows(got, want, schema):
    """Compares by position, since Avro changes some names."""
    assert len(got) == len(want)
    assert {len(row) for row in [*got, *want]} <= {len(schema)}
    for place, field in enumerate(schema):
        assert_same_list([row[place] for row in got], [row[place] for row in want], str(field))


def assert_same_stored(got, want, form=None):
    assert_same_rows(stored_rows(got, form), stored_rows(want, form), want.schema)
