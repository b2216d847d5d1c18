"""The transforms on random tables of every type, against the same done to Python's lists."""

import math
import os
import random
from itertools import zip_longest

import pyarrow as pa
import pytest
from program import decant, read, write_stream
from pyarrow import types
from random_tables import LEAVES, always_nullable, random_table, random_type
from values import assert_same_list, is_list, values

SEEDS = range(int(os.environ.get("DECANT_SEEDS", "25")))
NULL = (1,)


def rank(value, kind, signed_zeros=False):
    """What `values` gave, as a Python value that compares as decant's does."""
    if value is None:
        return NULL
    if isinstance(kind, pa.BaseExtensionType):
        return rank(value, kind.storage_type, signed_zeros)
    if types.is_dictionary(kind) or types.is_run_end_encoded(kind):
        return rank(value, kind.value_type, signed_zeros)
    if types.is_floating(kind):
        number = float.fromhex(value)
        sign = math.copysign(1, number) if signed_zeros else 0
        return (0, (1,) if math.isnan(number) else (0, number, sign))
    if types.is_union(kind):
        return (0, value[0], rank(value[1], kind.field(value[0]).type, signed_zeros))
    if types.is_struct(kind):
        return (0, *(rank(v, f.type, signed_zeros) for v, f in zip(value, kind, strict=True)))
    if types.is_map(kind) or is_list(kind):
        return (0, *(rank(item, kind.field(0).type, signed_zeros) for item in value))
    return (0, value.encode() if isinstance(value, str) else value)


def rows_of(table):
    return list(zip(*map(values, table.columns), strict=True))


def sample(rng, kinds):
    """A file with columns a, b and c of these types. Each row comes once or twice."""
    fields = [
        pa.field(name, kind, always_nullable(kind) or rng.random() < 0.8)
        for name, kind in zip("abc", kinds, strict=False)
    ]
    table = random_table(rng, fields, [rng.randrange(150) for _ in range(4)])
    batches = table.to_batches()
    table = pa.Table.from_batches(batches + batches[1:3], table.schema)
    return write_stream("in.arrows", table), table.schema, rows_of(table)


def transformed(rng, name, *options):
    table = read(name, *options, *rng.choice([["--memory", "16k"], ["--threads", 3]]))
    table.validate(full=True)
    return table


@pytest.mark.parametrize("seed", SEEDS)
def test_sort(seed):
    rng = random.Random(seed)
    name, schema, rows = sample(rng, [random_type(rng, 3) for _ in range(3)])
    got = transformed(rng, name, "--sort-by", "b:desc,a")
    rows.sort(key=lambda row: rank(row[0], schema[0].type))
    rows.sort(key=lambda row: (row[1] is not None, rank(row[1], schema[1].type)), reverse=True)
    assert got.schema == schema
    assert_same_list(rows_of(got), rows)

    decant("convert", name, "out.parquet", "--sort-by", "b:desc,a")
    assert_same_list(rows_of(read("out.parquet")), rows)


@pytest.mark.parametrize("seed", SEEDS)
def test_distinct(seed):
    rng = random.Random(1000 + seed)
    name, schema, rows = sample(rng, [random_type(rng, 3) for _ in range(2)])
    first = {}
    last = {}
    for i, row in enumerate(rows):
        first.setdefault(repr(row), row)
        last[rank(row[1], schema[1].type)] = i
    got = transformed(rng, name, "--distinct")
    assert got.schema == schema
    assert_same_list(rows_of(got), list(first.values()))
    got = transformed(rng, name, "--distinct-on", "b", "--keep", "last")
    assert_same_list(rows_of(got), [rows[i] for i in sorted(last.values())])


@pytest.mark.parametrize("leaf", [leaf for leaf in LEAVES if not types.is_interval(leaf)], ids=str)
def test_groups(leaf):
    rng = random.Random(str(leaf))
    name, schema, rows = sample(rng, [random_type(rng, 2), leaf, random_type(rng, 2)])
    groups = {}
    for row in rows:
        groups.setdefault(rank(row[0], schema[0].type), []).append(row)

    def summary(key, members):
        ranked = [(rank(b, leaf, signed_zeros=True), b) for _, b, _ in members if b is not None]
        extremes = [pick(ranked, default=(NULL, None))[1] for pick in (min, max)]
        return (key, *extremes, len(members), sum(c is not None for _, _, c in members))

    got = transformed(rng, name, "--group-by", "a", "--agg", "min(b), max(b), count(*), count(c)")
    assert got.schema.types[:3] == [schema[0].type, leaf, leaf]
    assert_same_list(
        [(rank(key, schema[0].type), *rest) for key, *rest in rows_of(got)],
        [summary(key, groups[key]) for key in sorted(groups)],
    )


@pytest.mark.parametrize("kind", ["int8", "uint16", "int32", "uint32", "bool", "float16"])
def test_sums_of_narrow_types(kind):
    rng = random.Random(kind)
    numbers = [rng.choice([None, 0, 1] if kind == "bool" else [None, 127, 3]) for _ in range(999)]
    name = write_stream("in.arrows", pa.table({"x": pa.array(numbers).cast(kind)}))
    present = [number for number in numbers if number is not None]
    [got] = read(name, "--agg", "s=sum(x), m=mean(x)").to_pylist()
    assert got == {"s": sum(present), "m": sum(present) / len(present)}


@pytest.mark.parametrize("seed", SEEDS)
def test_explode(seed):
    rng = random.Random(2000 + seed)
    makers = [pa.list_, pa.large_list, pa.list_view, lambda item: pa.list_(item, 2)]
    makers.append(lambda item: pa.map_(pa.string(), item))
    outer, inner = (rng.choice(makers)(random_type(rng, 2)) for _ in range(2))
    holder = pa.struct({"x": random_type(rng, 1), "items": inner})
    name, _, rows = sample(rng, [outer, holder, random_type(rng, 2)])
    want = [
        (first, b and (b[0], second), c)
        for a, b, c in rows
        for first, second in zip_longest(a or [None], (b and b[1]) or [])
    ]
    got = transformed(rng, name, "--explode", "a,b.items")
    assert got.schema[0].type == outer.field(0).type
    assert_same_list(rows_of(got), want)


def leaves(value, kind):
    if not types.is_struct(kind) or kind.num_fields == 0:
        return [value]
    members = zip(value or [None] * kind.num_fields, kind, strict=True)
    return [leaf for member, field in members for leaf in leaves(member, field.type)]


@pytest.mark.parametrize("seed", SEEDS)
def test_flatten(seed):
    rng = random.Random(3000 + seed)
    kind = pa.struct({"p": random_type(rng, 3), "q": pa.struct({"r": random_type(rng, 2)})})
    name, _, rows = sample(rng, [kind])
    got = transformed(rng, name, "--flatten")
    assert got.column_names[-1].startswith("a.q.r")
    assert_same_list(rows_of(got), [tuple(leaves(a, kind)) for (a,) in rows])
