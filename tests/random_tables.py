"""Seeded tables of random types, filled with the values at the edges of each type."""

import struct
from decimal import Decimal
from itertools import accumulate
from random import Random

import pyarrow as pa
from pyarrow import types
from values import DAY, is_list, tick

UNITS = ["s", "ms", "us", "ns"]
STRINGS = [
    *["", " ", " a ", "a,b", 'say "hi"', '"', "'", "a\tb", "a;b|c", "\\", "\\N", "#", "=1+1"],
    *["a\nb", "a\r\nb", "\r", "\n", "\x00", "\x1f\x7f", "\ufeffx", "\u2028", "Łódź", "日本", "🙂"],
    *["007", "1", "1.50", "true", "null", "NA", "NaN", "2024-02-29", "{}", "[1]", "sep=;"],
    "long " * 60,
]
NAMES = ["a", "A", "unit price", "x.y", "a,b", 'q"', "größe", "1", "a\nb", "item", "key", "<:>"]
JSON_TEXTS = ["1", '"1"', "true", "{}", "[]", '{"a":[1,null,"x,y"]}', '"a\\nb"', "1.50", '""']
FLOATS = {16: ("e", 65504.0, 6e-8), 32: ("f", 3.4028234e38, 1e-45), 64: ("d", 1.797e308, 5e-324)}
INTEGERS = [pa.type_for_alias(f"{u}int{bits}") for u in ("", "u") for bits in (8, 16, 32, 64)]
LEAVES = [
    *[pa.null(), pa.bool_(), *INTEGERS, pa.float16(), pa.float32(), pa.float64()],
    *[pa.string(), pa.large_string(), pa.string_view(), pa.json_(), pa.uuid()],
    *[pa.binary(), pa.large_binary(), pa.binary_view(), pa.binary(1), pa.binary(5)],
    *[pa.decimal32(9, 2), pa.decimal64(18, 0), pa.decimal128(1, 1), pa.decimal128(9, 3)],
    *[pa.decimal128(18, 6), pa.decimal128(19, 0), pa.decimal128(38, 10), pa.decimal128(5, -3)],
    *[pa.decimal256(20, 4), pa.decimal256(76, 0), pa.decimal256(76, 40)],
    *[pa.date32(), pa.date64(), pa.time32("s"), pa.time32("ms"), pa.time64("us"), pa.time64("ns")],
    *[pa.timestamp(unit, zone) for unit in UNITS for zone in (None, "UTC")],
    *[pa.timestamp("us", "Asia/Kolkata"), pa.timestamp("ms", "-08:00")],
    *[pa.duration(unit) for unit in UNITS],
    pa.month_day_nano_interval(),
]
KEYS = [pa.string(), pa.int32(), pa.uint64(), pa.binary(), pa.date32(), pa.bool_(), pa.float64()]


def random_fields(rng, count, depth):
    fields = []
    for name in rng.sample(NAMES, count):
        kind = random_type(rng, depth)
        fields.append(pa.field(name, kind, always_nullable(kind) or rng.random() < 0.8))
    return fields


def always_nullable(kind):
    return types.is_null(kind) or types.is_union(kind) or types.is_run_end_encoded(kind)


def random_type(rng, depth):
    if depth == 0 or rng.random() < 0.3:
        return rng.choice(LEAVES)

    def inner():
        return random_type(rng, depth - 1)

    def union(make):
        fields = [field.with_nullable(True) for field in random_fields(rng, 2, depth - 1)]
        return make(fields, rng.sample(range(100), 2))

    texts = [pa.string(), pa.large_string(), pa.binary()]
    makers = [
        lambda: pa.list_(inner()),
        lambda: pa.list_(random_fields(rng, 1, depth - 1)[0].with_name("item")),
        lambda: rng.choice([pa.large_list, pa.list_view, pa.large_list_view])(inner()),
        lambda: pa.list_(inner(), rng.randint(1, 3)),
        lambda: pa.struct(random_fields(rng, rng.randint(0, 3), depth - 1)),
        lambda: pa.struct(random_fields(rng, 2, depth - 1)),
        lambda: pa.map_(rng.choice(KEYS), inner()),
        lambda: pa.dictionary(rng.choice(INTEGERS), rng.choice(texts)),
        lambda: pa.run_end_encoded(rng.choice([pa.int32(), pa.int64()]), rng.choice(KEYS)),
        lambda: union(rng.choice([pa.sparse_union, pa.dense_union])),
    ]
    return rng.choice(makers)()


def between(rng, low, high):
    near_zero = max(low, min(high, rng.choice([-1, 0, 1, 10, 1000, 1500])))
    return rng.choice([low, high, near_zero, rng.randint(low, high)])


class MicrosecondRandom(Random):
    """Draws only the timestamps that 64 bits of microseconds hold."""


def random_ticks(rng, kind):
    step = tick(kind)
    if types.is_timestamp(kind) and isinstance(rng, MicrosecondRandom):
        limit = (2**63 - 1) // max(step // 1000, 1000 // step)
        return between(rng, -limit, limit) * max(1000 // step, 1)
    if types.is_time(kind):
        return between(rng, 0, DAY // step - 1)
    if types.is_date(kind):
        return between(rng, -(2**31), 2**31 - 1) * (DAY // step)
    # Seconds are carried as milliseconds, so their range is narrower.
    limit = 2**63 // 1000 if types.is_timestamp(kind) and kind.unit == "s" else 2**63
    limit = rng.choice([limit, min(limit, 200_000 * DAY // step)])
    return between(rng, -limit, limit - 1)


def random_leaf(rng, kind):
    if types.is_boolean(kind):
        return rng.random() < 0.5
    if types.is_integer(kind):
        low = -(2 ** (kind.bit_width - 1)) if types.is_signed_integer(kind) else 0
        return between(rng, low, low + 2**kind.bit_width - 1)
    if types.is_floating(kind):
        code, largest, smallest = FLOATS[kind.bit_width]
        [any_bits] = struct.unpack(code, rng.randbytes(kind.byte_width))
        specials = [float(text) for text in ("nan", "inf", "-inf", "-0", "0", "0.1", "100")]
        return rng.choice([any_bits, any_bits, any_bits, -largest, smallest, *specials])
    if types.is_decimal(kind):
        largest = 10**kind.precision - 1
        return Decimal(f"{between(rng, -largest, largest)}e{-kind.scale}")
    if types.is_interval(kind):
        return tuple(between(rng, -(2**bits), 2**bits - 1) for bits in (31, 31, 63))
    if types.is_temporal(kind):
        return random_ticks(rng, kind)
    if types.is_fixed_size_binary(kind):
        return rng.randbytes(kind.byte_width)
    if "binary" in str(kind):
        return rng.choice([b"", b"\x00", b"\xff\xfe", b"text", rng.randbytes(rng.randrange(40))])
    return None if types.is_null(kind) else rng.choice(STRINGS)


def random_union(rng, kind, length):
    members = [rng.randrange(kind.num_fields) for _ in range(length)]
    codes = pa.array([kind.type_codes[member] for member in members], pa.int8())
    buffers = [None, codes.buffers()[1]]
    if kind.mode == "dense":
        buffers.append(pa.array(range(length), pa.int32()).buffers()[1])
    children = [random_array(rng, field, length) for field in kind]
    return pa.Array.from_buffers(kind, length, buffers, children=children)


def random_lists(rng, kind, valid, bitmap):
    """Null lists have items too, as Arrow allows, and no writer may let them through."""
    fixed = types.is_fixed_size_list(kind)
    sizes = [kind.list_size if fixed else rng.choice([0, 1, 1, 2, 3]) for _ in valid]
    width = pa.int64() if str(kind).startswith("large") else pa.int32()
    starts = list(accumulate(sizes, initial=0))
    buffers = [bitmap] if fixed else [bitmap, pa.array(starts, width).buffers()[1]]
    if types.is_list_view(kind) or types.is_large_list_view(kind):
        buffers.append(pa.array(sizes, width).buffers()[1])
    items = random_array(rng, kind.field(0), starts[-1])
    return pa.Array.from_buffers(kind, len(valid), buffers, children=[items])


def random_array(rng, field, length):
    kind = field.type
    null_share = rng.choice([0, 0.2, 0.2, 0.9]) if field.nullable else 0
    valid = [rng.random() >= null_share for _ in range(length)]
    bitmap = None if all(valid) else pa.array(valid).buffers()[1]

    def column(draw, as_type):
        return pa.array([draw() if ok else None for ok in valid], as_type)

    if isinstance(kind, pa.JsonType):
        return kind.wrap_array(column(lambda: rng.choice(JSON_TEXTS), kind.storage_type))
    if isinstance(kind, pa.BaseExtensionType):
        return kind.wrap_array(random_array(rng, field.with_type(kind.storage_type), length))
    if types.is_dictionary(kind):
        entries = pa.array(rng.sample(STRINGS, 5), kind.value_type)
        indices = column(lambda: rng.randrange(5), kind.index_type)
        return pa.DictionaryArray.from_arrays(indices, entries)
    if types.is_run_end_encoded(kind):
        ends = [end for end in range(1, length + 1) if end == length or rng.random() < 0.4]
        runs = random_array(rng, field.with_type(kind.value_type), len(ends))
        return pa.RunEndEncodedArray.from_arrays(pa.array(ends, kind.run_end_type), runs)
    if types.is_union(kind):
        return random_union(rng, kind, length)
    if types.is_struct(kind):
        children = [random_array(rng, member, length) for member in kind]
        return pa.Array.from_buffers(kind, length, [bitmap], children=children)
    if types.is_map(kind) or is_list(kind):
        return random_lists(rng, kind, valid, bitmap)
    return column(lambda: random_leaf(rng, kind), kind)


def random_table(rng, fields, batch_lengths):
    schema = pa.schema(fields)
    batches = [
        pa.record_batch([random_array(rng, field, length) for field in fields], schema=schema)
        for length in batch_lengths
    ]
    table = pa.Table.from_batches(batches, schema)
    table.validate(full=True)
    return table
