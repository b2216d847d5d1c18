"""Spark's filters as terms of `where`. One that might mean something else is left to Spark."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping
from datetime import date, datetime
from decimal import Decimal, getcontext
from typing import Any

import pyarrow as pa
from pyspark.sql import datasource as spark
from pyspark.sql.types import StringType, StructType

_OPERATORS = {
    "EqualTo": "=",
    "EqualNullSafe": "is not distinct from",
    "GreaterThan": ">",
    "GreaterThanOrEqual": ">=",
    "LessThan": "<",
    "LessThanOrEqual": "<=",
}
_NULL_TESTS = {"IsNull": "is null", "IsNotNull": "is not null"}
_PATTERNS = {"StringStartsWith": "{}%", "StringEndsWith": "%{}", "StringContains": "%{}%"}


def comparable_fields(own: pa.Schema, held: StructType) -> dict[str, str]:
    """The fields that have the same values in decant and in Spark, by their names in an
    expression, each with the kind of constant that it can be compared with."""
    # A column named "a.b" would hide the field b of a.
    hidden = {_name(column.split(".")) for column in own.names if "." in column}
    return {name: kind for name, kind in _fields([], own, held) if name not in hidden}


def _fields(path: list[str], own: Any, held: StructType) -> Iterator[tuple[str, str]]:
    for field, theirs in zip(own, held, strict=True):
        if field.name != theirs.name or "." in field.name or own.get_field_index(field.name) < 0:
            continue
        if pa.types.is_struct(field.type) and isinstance(theirs.dataType, StructType):
            yield from _fields([*path, field.name], field.type, theirs.dataType)
        elif kind := _kind(field.type, theirs.dataType):
            yield _name([*path, field.name]), kind


def _kind(own: pa.DataType, held: Any) -> str | None:
    if pa.types.is_dictionary(own):
        return _kind(own.value_type, held)
    if own in (pa.string(), pa.large_string(), pa.string_view()):
        # Another collation has another order.
        return "string" if held == StringType() else None
    if pa.types.is_timestamp(own):
        return "instant" if own.tz else "timestamp"
    if pa.types.is_integer(own) or (pa.types.is_decimal128(own) and held.typeName() == "decimal"):
        return "number"
    return {
        pa.float32(): "float",
        pa.float64(): "float",
        pa.bool_(): "bool",
        pa.date32(): "date",
    }.get(own)


def term_of(condition: Any, comparable: Mapping[str, str]) -> str | None:
    if isinstance(condition, spark.Not):
        term = term_of(condition.child, comparable)
        return term and f"not ({term})"
    test, name = type(condition).__name__, _name(condition.attribute)
    if name not in comparable:
        return None
    if test in _NULL_TESTS:
        return f"{name} {_NULL_TESTS[test]}"
    values = condition.value if test == "In" else [condition.value]
    if test in _PATTERNS:
        values = [_PATTERNS[test].format(re.sub(r"[%_!]", r"!\g<0>", condition.value))]
    constants = [text for value in values if (text := _constant(value, comparable[name]))]
    if not constants or len(constants) < len(values):
        return None
    if test == "In":
        return f"{name} in ({', '.join(constants)})"
    if test in _PATTERNS:
        return f"{name} like {constants[0]} escape '!'"
    return f"{name} {_OPERATORS[test]} {constants[0]}" if test in _OPERATORS else None


def _constant(value: Any, kind: str) -> str | None:
    match kind, value:
        case "bool", bool():
            return str(value).lower()
        case "number", Decimal() if len(value.as_tuple().digits) >= getcontext().prec:
            return None  # PySpark has rounded it to so many digits, if it had more.
        case "number", int() | Decimal():
            return f"{Decimal(value):f}"
        case "float", float():
            return repr(value) if math.isfinite(value) else f"'{value}'"
        case "string", str():
            return "'" + value.replace("'", "''") + "'"
        case "instant", datetime() if value.tzinfo:
            return f"TIMESTAMPTZ '{value.isoformat()}'"
        case "timestamp", datetime() if not value.tzinfo:
            return f"TIMESTAMP '{value.isoformat()}'"
        case "date", date() if not isinstance(value, datetime):
            return f"DATE '{value.isoformat()}'"
    return None


def _name(path: Iterable[str]) -> str:
    return ".".join('"' + step.replace('"', '""') + '"' for step in path)
