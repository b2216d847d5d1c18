"""Tables long enough to cross pages, row groups and the limits of a dictionary."""

from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

ROWS = 200_000


def text(numbers, prefix=""):
    return pc.binary_join_element_wise(prefix, pa.array(numbers).cast(pa.string()), "")


def with_nulls(array, mask):
    return pc.if_else(pa.array(mask), pa.scalar(None, array.type), array)


@cache
def flat_table():
    rng = np.random.default_rng(1)
    row = np.arange(ROWS)

    def integers(kind):
        return rng.integers(np.iinfo(kind).min, np.iinfo(kind).max, ROWS, kind, endpoint=True)

    specials = np.array([np.nan, 0.0, -0.0, np.inf, -np.inf, 1.5])
    late = np.where(row % 131_072 < 50_000, row % 7, row)  # The dictionary gives up mid-column.
    signed = pa.array(integers("int32"))
    columns = {
        "row": row,
        "descending": -row,
        "flag": rng.random(ROWS) < 0.5,
        "flag_runs": row // 1000 % 2 == 0,
        **{f"{u}int{n}": integers(f"{u}int{n}") for u in ("", "u") for n in (8, 16, 32, 64)},
        "few_uint32": rng.choice(np.array([1, 2**31, 2**32 - 1], "uint32"), ROWS),
        "few_uint64": rng.choice(np.array([1, 2**63, 2**64 - 1], "uint64"), ROWS),
        **{f"int_of_{n}": rng.integers(n, size=ROWS) - 1 for n in (1, 2, 257, 5000, 70_000)},
        **{f"text_of_{n}": text(rng.integers(n, size=ROWS)) for n in (1, 3, 256, 5000, 70_000)},
        "runs": row // rng.integers(5, 7, size=ROWS) // 300,
        "late_int": late,
        "late_double": late / 8,
        "late_text": text(late, "some longer text "),
        "double": rng.normal(size=ROWS),
        "rare_nan": np.where(row == 77_777, np.nan, 5.0),
        "float": rng.normal(size=ROWS).astype("float32"),
        "specials": rng.choice(specials, ROWS),
        "zeros": rng.choice(specials[1:3], ROWS),
        "page_of_nan": np.where(row < 70_000, np.nan, row),
        "all_nan": np.full(ROWS, np.nan),
        "words": pa.array(["", "z", "é", "日本", "🙂", "a\0"]).take(rng.integers(6, size=ROWS)),
        "long_text": pa.array(["é" * 99 + "z", "a" + "日" * 99, "🙂" * 40]).take(row % 3),
        "last_text": pa.array(["a", "\U0010ffff" * 40]).take(row % 2),
        "last_bytes": pa.array([b"a", b"\xff" * 99]).take(row % 2),
        "bytes": pa.array([b"", b"\x7f", b"\x80" + b"\xff" * 99]).take(rng.integers(3, size=ROWS)),
        "decimal9": pa.array(integers("int16")).cast(pa.decimal128(9, 2)),
        "decimal18": signed.cast(pa.decimal128(18, 4)),
        "decimal38": pa.array(integers("int64")).cast(pa.decimal128(38, 10)),
        "date": pa.array(integers("int16").astype("int32"), pa.date32()),
        "moment": pa.array(integers("int32").astype("int64") * 10**6, pa.timestamp("us")),
    }
    columns = {name: pa.array(column) for name, column in columns.items()}
    masks = {
        "some": rng.random(ROWS) < 0.3,
        "most": rng.random(ROWS) < 0.999,
        "pages": (row > 30_000) & (row < 140_000),
        "all": row >= 0,
    }
    for name in "flag", "int64", "late_int", "late_text", "double", "decimal38":
        columns |= {
            f"{name}_{share}_null": with_nulls(columns[name], m) for share, m in masks.items()
        }
    return pa.table(columns)


@cache
def nested_table():
    rng = np.random.default_rng(2)

    def nulls(count, share=0.2):
        return pa.array(rng.random(count) < share)

    def offsets(count, sizes):
        return pa.array(np.append(0, np.cumsum(rng.choice(sizes, count))), pa.int32())

    def lists(make_items, count, sizes=(0, 1, 3), share=0.2):
        starts = offsets(count, sizes)
        items = make_items(starts[-1].as_py())
        return pa.ListArray.from_arrays(starts, items, mask=nulls(count, share))

    def numbers(count):
        return with_nulls(pa.array(rng.integers(10**6, size=count)), nulls(count))

    def words(count):
        return with_nulls(text(rng.integers(50, size=count)), nulls(count))

    def structs(count, share=0.2):
        members = [numbers(count), words(count), lists(numbers, count)]
        return pa.StructArray.from_arrays(members, ["n", "w", "l"], mask=nulls(count, share))

    starts = offsets(ROWS, (0, 1))
    entries = starts[-1].as_py()
    return pa.table(
        {
            "numbers": lists(numbers, ROWS),
            "flags": lists(nulls, ROWS, share=0),
            "lists": lists(lambda count: lists(words, count), ROWS),
            "rare_long_lists": lists(numbers, ROWS, sizes=[0] * 40_000 + [70_000], share=0),
            "struct": structs(ROWS),
            "sparse_struct": structs(ROWS, share=0.999),
            "structs": lists(structs, ROWS),
            "map": pa.MapArray.from_arrays(starts, text(np.arange(entries)), numbers(entries)),
        }
    )
