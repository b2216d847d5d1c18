"""`diff`, against Python's own comparison of the same rows."""

import json
from collections import Counter
from decimal import Decimal
from random import Random

import pyarrow as pa
import pytest
from program import attempt, decant, write, write_stream
from random_tables import LEAVES, random_array, random_fields, random_table
from test_round_trip import TABLE_FORMATS, conversions, each, seeded
from values import values

MODES = [[], ["--unordered"]]


def diff(*arguments, **options):
    result = attempt("diff", *arguments, "--json", **options)
    assert result.status in (0, 1), result.err
    report = json.loads(result.out)
    assert report["same"] == (result.status == 0)
    return report


def diff_tables(a, b, *options):
    return diff(write_stream("a.arrows", a), write_stream("b.arrows", b), *options)


def assert_same_after_convert(table, form):
    for written, target, reading in conversions(table, form):
        # Their nested values show no types, and Hive's columns have no names.
        options = reading if form["name"] in ("hive", "xml") else ["--header"]
        for mode in MODES:
            report = diff("source.arrows", target, *options, *mode)
            assert report["same"], report
            assert report["rows"] == {"a": len(written), "b": len(written)}


def test_xml_needs_no_schema_for_flat_or_plain_nested_columns():
    columns = {
        "code": ["20", "35"],
        "span": pa.array([1, 2], pa.duration("s")),
        "raw": [b"a", b"b"],
        "place": [{"city": "x", "floor": 1}, {"city": "y", "floor": 2}],
    }
    decant("convert", write_stream("a.arrows", pa.table(columns)), "a.xml")
    assert diff("a.arrows", "a.xml", "--cast", "code=string")["same"]
    other = write_stream("b.arrows", pa.table(columns | {"raw": [b"a", b"c"], "place": [[1], [2]]}))
    found = diff(other, "a.xml", "--cast", "code=string")["first_differences"]
    assert {(one["row"], one["column"]) for one in found} == {
        (1, "place"),
        (2, "place"),
        (2, "raw"),
    }


@each(TABLE_FORMATS)
def test_every_leaf_type_is_the_same_after_convert(form):
    fields = [pa.field(f"c{i}", kind) for i, kind in enumerate(LEAVES)]
    assert_same_after_convert(random_table(seeded(form, 0), fields, [60, 40]), form)


@each(TABLE_FORMATS)
@pytest.mark.parametrize("seed", range(20))
def test_random_table_is_the_same_after_convert(form, seed):
    rng = seeded(form, seed)
    fields = random_fields(rng, rng.choice([1, 2, 6, 10]), depth=3)
    lengths = rng.choice([[], [1], [2], [40], [9, 0, 17]])
    assert_same_after_convert(random_table(rng, fields, lengths), form)


@pytest.mark.parametrize("extension", ["arrows", "parquet", "csv", "jsonl"])
@pytest.mark.parametrize("seed", range(6))
def test_changed_rows_are_those_that_python_finds(extension, seed):
    rng = Random(seed)
    fields = random_fields(rng, 6, depth=2)
    a = random_table(rng, fields, [50])
    changed = rng.sample(range(6), 3)
    columns = [random_array(rng, f, 50) if i in changed else a[i] for i, f in enumerate(fields)]
    b = pa.table(columns, schema=a.schema)
    decant("convert", write_stream("other.arrows", b), f"b.{extension}")
    report = diff(write_stream("a.arrows", a), f"b.{extension}", "--header", "--show", 1000)
    found = [(one["row"], one["column"]) for one in report["first_differences"]]
    cells = {name: (values(a[name]), values(b[name])) for name in a.column_names}
    assert found == [
        (row + 1, name) for row in range(50) for name, (x, y) in cells.items() if x[row] != y[row]
    ]


def one(value, kind):
    return pa.array([value, None], kind)


NAN = float("nan")
TWENTY = [one(20, kind) for kind in ("int8", "uint64", "int64", "float16", "float32", "float64")]
EQUAL = [
    [*TWENTY, one(Decimal(20), pa.decimal32(4, 2)), one(Decimal(20), pa.decimal256(76, 70))],
    [one(2**63, "uint64"), one(2.0**63, "float64"), one(Decimal(2**63), pa.decimal128(38, 0))],
    [one(2**53 + 1, "int64"), one(2**53 + 1, "uint64")],
    [one(2**53, "int64"), one(2.0**53, "float32")],
    [one(0.1, "float64"), one(Decimal("0.10"), pa.decimal128(3, 2))],
    [one(NAN, "float32"), one(-NAN, "float64")],
    [one(0, "int64"), one(0.0, "float64")],
    [one(-0.0, "float64"), one(-0.0, "float32")],
    [one(1, "date32"), one(86_400, pa.timestamp("s")), one(86_400_000, "date64")],
    [one(86_400, pa.timestamp("s", "UTC")), one(86_400 * 10**9, pa.timestamp("ns", "-08:00"))],
    [one(2**62, pa.timestamp("s"))],
    [one(20, pa.time32("s")), one(20 * 10**9, pa.time64("ns"))],
    [one(20, pa.duration("s")), one(20_000, pa.duration("ms"))],
    [one("20", "string"), one("20", "string_view"), one("20", "large_string").dictionary_encode()],
    [one(b"20", "binary"), one(b"20", pa.binary(2))],
    [one([20], pa.list_(pa.int8(), 1)), one([20.0], pa.large_list(pa.float64()))],
    [
        one({"x": 1, "y": [2]}, None),
        one({"z": None, "y": [2.0], "x": Decimal(1)}, None),
        one('{ "y": [2e0], "\\u0078": 1.0 }', pa.json_()),
    ],
]


@pytest.mark.parametrize("mode", MODES, ids=str)
def test_values_are_equal_across_types_only_where_they_mean_the_same(mode):
    """Each value is a column, and is set against each other."""
    forms = [(group, array) for group, arrays in enumerate(EQUAL) for array in arrays]
    pairs = [(a, b) for a in forms for b in forms if not mode or a[0] == b[0]]
    names = [f"{i}: {a[1].type} {b[1].type}" for i, (a, b) in enumerate(pairs)]
    tables = [pa.table([pair[side][1] for pair in pairs], names=names) for side in (0, 1)]
    report = diff_tables(*tables, *mode)
    differing = {name: 1 for name, (a, b) in zip(names, pairs, strict=True) if a[0] != b[0]}
    assert {column["name"]: column["rows"] for column in report["changed_columns"]} == differing
    assert report["same"] == bool(mode)


def random_rows(rng, count, keys):
    return [(rng.randrange(keys), rng.choice(["x", "y" * 40, None])) for _ in range(count)]


def table_of(rows, key_type):
    return pa.table({"k": pa.array([k for k, _ in rows], key_type), "v": [v for _, v in rows]})


@pytest.mark.parametrize("running", [["--threads", 3], ["--memory", "256kB"]], ids=str)
def test_unordered_and_keyed_counts_are_those_of_multisets(running):
    rng = Random(1)
    a, b = (random_rows(rng, count, keys=60_000) for count in (70_000, 50_000))
    tables = table_of(a, "int32"), table_of(b, "float64").select(["v", "k"])
    only = (Counter(a) - Counter(b)).total(), (Counter(b) - Counter(a)).total()
    report = diff_tables(*tables, "--unordered", *running)
    assert report["rows"] == {"a": len(a), "b": len(b)}
    assert report["rows_only_in"] == {"a": only[0], "b": only[1]}

    in_a, in_b = (Counter(key for key, _ in rows) for rows in (a, b))
    last_a, last_b = dict(a), dict(b)
    changed = [k for k in sorted(in_a) if in_a[k] == in_b[k] == 1 and last_a[k] != last_b[k]]
    repeated = sorted(key for key, count in (in_a | in_b).items() if count > 1)
    report = diff_tables(*tables, "--key", "k", "--show", 300, *running)
    assert report["changed_rows"] == len(changed)
    assert report["rows_only_in"] == {"a": only[0] - len(changed), "b": only[1] - len(changed)}
    assert report["repeated_keys"] == len(repeated)
    assert report["first_repeated_keys"] == [
        {"key": {"k": k}, "rows": {"a": in_a[k], "b": in_b[k]}} for k in repeated[:300]
    ]
    shown = [one for one in report["first_differences"] if "column" in one]
    assert len(shown) > 10
    assert shown == [
        {"key": {"k": k}, "column": "v", "a": last_a[k], "b": last_b[k]}
        for k in changed[: len(shown)]
    ]


@pytest.mark.parametrize("from_pipe", [False, True])
def test_a_late_value_that_changes_a_type_is_the_only_difference(from_pipe):
    numbers = range(300_000)
    write_stream("a.arrows", pa.table({"n": numbers, "code": [f"c{n}" for n in numbers]}))
    text = "n,code\n" + "".join(f"{'oops' if n == 200_000 else n},c{n}\n" for n in numbers)
    report = diff("a.arrows", "-" if from_pipe else write("b.csv", text), stdin=text.encode())
    assert report["first_differences"] == [
        {"row": 200_001, "column": "n", "a": 200_000, "b": "oops"}
    ]
    assert report["changed_rows"] == 1
