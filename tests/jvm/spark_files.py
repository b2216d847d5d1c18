"""Files in and out of Spark, and random tables within the types and times that it has."""

from datetime import date
from pathlib import Path
from unittest.mock import patch

import pyarrow as pa
import random_tables
from pyarrow import types
from values import DAY, tick

FIRST_DAY, LAST_DAY = ((day - date(1970, 1, 1)).days for day in (date.min, date.max))


def load(spark, name):
    return spark.read.format(Path(name).suffix[1:]).load(str(Path(name).resolve()))


def save(frame, form, **options):
    """The one file that Spark writes for a frame."""
    folder = Path(f"spark-{form}").resolve()
    frame.coalesce(1).write.format(form).mode("overwrite").options(**options).save(str(folder))
    [path] = folder.glob("part-*")
    return path


def spark_has(kind, form):
    if types.is_union(kind) and form == "orc":
        return False
    if kind.num_fields:
        return all(spark_has(kind.field(i).type, form) for i in range(kind.num_fields))
    if types.is_timestamp(kind):
        return kind.unit != "ns"
    if types.is_decimal(kind):
        return kind.precision <= 38
    is_empty_struct = types.is_struct(kind)
    return not (is_empty_struct or types.is_time(kind) or kind in (pa.float16(), pa.uuid()))


def random_fields(rng, count, form):
    fields = {}
    while len(fields) < count:
        [field] = random_tables.random_fields(rng, 1, depth=3)
        if spark_has(field.type, form):
            fields[field.name] = field
    return list(fields.values())


def random_table(rng, fields, batch_lengths, form):
    """Times lie in the years 1 to 9999. Java's ORC has no form for the last second of 1969."""
    unbounded = random_tables.random_ticks

    def ticks(rng, kind):
        if not (types.is_date(kind) or types.is_timestamp(kind)):
            return unbounded(rng, kind)
        per_day = DAY // tick(kind)
        if types.is_date(kind):
            return random_tables.between(rng, FIRST_DAY, LAST_DAY) * per_day
        time = random_tables.between(rng, FIRST_DAY * per_day, (LAST_DAY + 1) * per_day - 1)
        per_second = per_day // 86_400
        return time - per_second if form == "orc" and -per_second < time < 0 else time

    with patch.object(random_tables, "random_ticks", ticks):
        return random_tables.random_table(rng, fields, batch_lengths)
