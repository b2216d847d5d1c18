"""A fixed set of expressions gives what DuckDB gives, and every type works or is refused."""

import datetime as dt
import math
import random
import re
import uuid
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from program import attempt, connect_duckdb, read, write_stream
from random_tables import LEAVES, random_fields, random_table
from values import values

ROWS = 400
DAYS = [dt.date(1969, 12, 31), dt.date(2023, 12, 31), dt.date(2024, 1, 31), dt.date(2024, 2, 29)]
TIMES = [dt.time(0), dt.time(9, 30), dt.time(23, 59, 59, 999_000)]
MOMENTS = [dt.datetime.combine(day, time) for day in DAYS for time in TIMES]
FLOATS = [-math.inf, -2.5, -0.0, 0.0, 0.1, 0.5, 2.5, 3.0, 1234.5678, math.inf, math.nan]
TEXTS = [
    "",
    "a",
    "ab",
    "abc",
    "Abc",
    "abcabc",
    " a b ",
    "50%",
    "a_c",
    "it's",
    "éclair",
    "ÉTÉ",
    "日本語",
]
COLUMNS = {
    "i": (pa.int64(), [-1250, -7, -1, 0, 1, 2, 3, 7, 1000]),
    "small": (pa.int8(), [-100, -3, 0, 2, 3, 100]),
    "big": (pa.uint64(), [0, 3, 2**53 + 1, 2**64 - 1]),
    "f": (pa.float64(), FLOATS),
    "single": (pa.float32(), FLOATS),
    "price": (
        pa.decimal128(9, 2),
        [Decimal(n) for n in ("-2.55", "0", "0.5", "2.5", "3", "19.99")],
    ),
    "s": (pa.string(), TEXTS),
    "t": (pa.string(), TEXTS),
    "digits": (pa.string(), ["0", "12", "-7"]),
    "raw": (pa.binary(), [b"", b"ab", b"\xff\x00"]),
    "b": (pa.bool_(), [False, True]),
    "c": (pa.bool_(), [False, True]),
    "d": (pa.date32(), DAYS),
    "clock": (pa.time64("us"), TIMES),
    "ts": (pa.timestamp("ms"), MOMENTS),
    "instant": (pa.timestamp("us", "UTC"), MOMENTS),
    "id": (pa.uuid(), [uuid.UUID(int=n).bytes for n in (1, 2**127 + 5)]),
    "actor": (pa.struct({"login": pa.string()}), [{"login": "ann"}, {"login": None}]),
    "tags": (pa.list_(pa.int64()), [[], [1, None]]),
    "two words": (pa.int64(), [1, 2]),
}

CONDITIONS = """
i = 3; i == 3; i != 3; i <> 3; i < 3; i <= 3; i > 3; i >= 3; 3 < i; i > 2.5; i = 2.0; i = '7'
small < 1000; small >= -3.5; big > -1; big = 9007199254740993; big > i; small = i; i <= price
f = 0; f = 0.1; single = 0.1; f > 1e300; f < 2.5; f != 0.5; f = 'nan'; f = f; f >= single; f < i
price = 2.5; price > 19.989; price between 0 and 2.5; price in (0.5, 3, 4)
s = 'ab'; s < 'abc'; s >= 'é'; s = t; s < t; s = 'it''s'; raw = 'ab'; raw > 'b'
b; not b; b and c; b or c; b = c; b < c; b = true; not b and not c or i > 0; not (b or i > 0)
b is true; b is not true; b is false; (i > 0) is not false; b and null; b or null; not null
i is null; s is not null; actor is null; tags is not null; i = 1 is null
i is distinct from small; f is not distinct from single; s is distinct from null
i in (1, 2, 3); i not in (1, 2); i in (1, null); i not in (1, null); i in (small, 7)
s in ('a', 'ab', ''); s not in ('a', t); f in (0, 2.5); d in ('2024-01-31', '1969-12-31')
i between -1 and 3; i not between 0 and 2; i between 3 and 1; i between small and 7 and b
i < 0 or i > 3 or i = 2; i > -7 and i < 7 and i != 0; s between 'a' and 'b'
s like 'a%'; s like '%c'; s like '%b%'; s like 'a_c'; s like '_'; s like '___'; s like '%'
s like ''; s like 'a%c%c'; s like '%_a%'; s like '%b_'; s like '_本%'; s like '%%a%%'; s like t
s not like 'a%'; s ilike 'AB%'; s ilike 'été'; s not ilike '%C'; s like '%!%' escape '!'
s like 'a\\_c' escape '\\'; starts_with(s, 'ab'); starts_with(s, t); ends_with(s, 'c')
contains(s, '_'); contains(s, ''); contains(s, t)
d = '2024-01-31'; d > DATE '2023-12-31'; d = ts; d < TIMESTAMP '2024-01-31 00:00:01'
ts >= '2024-01-31'; ts = '2024-01-31T09:30:00'; ts > TIMESTAMP '2023-12-31 23:59:59.9985'
instant = '2024-01-31 10:30:00+01:00'; instant < '2024-01-01'; instant >= d
clock > '09:30:00'; clock = TIME '09:30:00'; ts - interval 1 day < d; ts - d > interval 10 hour
id = '00000000-0000-0000-0000-000000000001'; id > '7fffffff-0000-0000-0000-000000000000'
actor.login = 'ann'; actor.login is null; "two words" = 1; "actor"."login" like 'a%'
7 // nullif(i, 0) > 1; i % 2 = 1; i + 1 > small * 2.0; 1 = 1; 1 + 1 = 3 or i = 1
"""

VALUES = """
i + small; i - 1; i * i; -i; +i; 2 + i * 3 - 1; (2 + i) * 3; i / 2; i / small; i // 2; i % 3
i // nullif(small, 0); big // 2; big % 10; big + i; price + 1; price - 0.005; price * price
price * i; price % 2; price / 4; -price; f + 1; f * single; single * 2; f / 0; f % 2; -f; f + price
abs(i); abs(f); abs(price); round(f); round(f, 2); round(f, -1); round(price); round(price, 1)
round(i, -2); floor(f); ceil(f); floor(price); ceil(price); floor(i)
s || t; s || '-' || i; 'on ' || d; lower(s); upper(s); length(s); length(tags); trim(s); ltrim(s)
rtrim(s); trim(s, 'aé'); replace(s, 'ab', 'x'); replace(s, t, '.'); substr(s, 2); substr(s, 2, 2)
substr(s, 0, 2); substr(s, -2); substr(s, -4, 2); substr(s, 3, -2); substr(s, small, i)
coalesce(s, t, 'none'); coalesce(i, small, 0); coalesce(price, i); coalesce(f, 0.1)
coalesce(d, '2000-01-01'); coalesce(ts, d); coalesce(null, b); nullif(s, ''); nullif(i, small)
case when i > 0 then 'up' when i < 0 then 'down' end; case when b then i else price end
case s when 'a' then 1 when t then 2 else 3 end; case when i = 0 then 0 else 7 // i end
case when b then actor end; case when b then id end; case when c then tags else null end
cast(i as varchar); cast(digits as integer); digits::bigint + 1; cast(price as int)
cast(i as double precision); cast(i as decimal(10, 2)); cast(price as numeric(5, 1))
cast(b as smallint); cast(ts as date); cast(d as timestamp); cast(id as text); cast(null as real)
cast(ts as timestamp with time zone); cast('2024-01-31' as date)
d + 1; 7 + d; d - small; d - date '2024-01-01'; d + interval 1 month; d - interval '1' year
ts + interval '1 day 2 hours'; ts - interval '1 month 3 microseconds'; instant + interval 90 minutes
d + i * interval 1 day; ts - timestamp '2024-01-01'; year(d); month(ts); day(instant); hour(ts)
minute(clock); second(ts); hour(d); date_trunc('year', d); date_trunc('quarter', ts)
date_trunc('month', instant); date_trunc('week', ts); date_trunc('day', ts); date_trunc('hour', ts)
"""


def listed(text):
    return [item.strip() for line in text.strip().splitlines() for item in line.split(";")]


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    """A Parquet file, whose columns come coded, and a stream, whose columns do not."""
    draw = random.Random(1)
    columns = {
        name: pa.array(draw.choices([*choices, None], k=ROWS), kind)
        for name, (kind, choices) in COLUMNS.items()
    }
    table = pa.table({"n": range(ROWS), **columns})
    folder = tmp_path_factory.mktemp("expressions")
    pq.write_table(table, folder / "t.parquet", row_group_size=ROWS // 2)
    with pa.ipc.new_stream(folder / "t.arrows", table.schema) as writer:
        writer.write_table(table)
    return folder / "t.parquet", folder / "t.arrows"


@pytest.fixture(scope="module")
def by_duckdb(sample):
    with connect_duckdb() as connection:
        connection.execute("SET TimeZone = 'UTC'")
        connection.execute("CREATE TABLE t AS FROM read_parquet(?)", [str(sample[0])])
        yield lambda text: connection.sql(f"SELECT {text} FROM t ORDER BY n").to_arrow_table()[0]


def comparable(column):
    """Numbers compare by value, whatever their types."""

    def plain(value):
        if isinstance(value, pa.MonthDayNano):
            return dt.timedelta(days=value.days, microseconds=value.nanoseconds // 1000)
        if isinstance(value, uuid.UUID):
            return str(value)
        return "NaN" if isinstance(value, float) and math.isnan(value) else value

    return [plain(value) for value in column.to_pylist()]


@pytest.mark.parametrize("form", [0, 1], ids=["coded", "plain"])
@pytest.mark.parametrize("texts", [CONDITIONS, VALUES], ids=["conditions", "values"])
def test_derived_columns(sample, by_duckdb, texts, form):
    expressions = listed(texts)
    options = [f"--derive=e{i}={text}" for i, text in enumerate(expressions)]
    table = read(sample[form], *options)
    different = [
        text
        for i, text in enumerate(expressions)
        if comparable(table[f"e{i}"]) != comparable(by_duckdb(text))
    ]
    assert different == []


@pytest.mark.parametrize("line", CONDITIONS.strip().splitlines())
def test_filters(sample, by_duckdb, line):
    for text in listed(line):
        expected = [n for n, value in enumerate(by_duckdb(text).to_pylist()) if value]
        assert read(sample[0], "--where", text, "--select", "n")["n"].to_pylist() == expected, text


@pytest.mark.parametrize("seed", range(4))
def test_every_type_can_be_null_and_be_chosen(seed):
    draw = random.Random(seed)
    kinds = [field.type for field in random_fields(draw, 10, depth=2)] if seed else LEAVES
    fields = [pa.field(f"c{i}", kind) for i, kind in enumerate(kinds)]
    source = write_stream("t.arrows", random_table(draw, fields, [70, 0, 9]))
    steps = {
        "null": "? is null",
        "first": "coalesce(?, ?)",
        "case": "case when ? is not null then ? end",
    }
    derives = [
        f"--derive={field.name}_{name}={text.replace('?', field.name)}"
        for field in fields
        for name, text in steps.items()
    ]
    table = read(source, *derives)
    table.validate(full=True)
    for name in pa.schema(fields).names:
        nulls = table[f"{name}_null"].to_pylist()
        assert nulls == [value is None for value in values(table[f"{name}_first"])], name
        assert values(table[f"{name}_first"]) == values(table[f"{name}_case"]), name
        if not pa.types.is_union(table[name].type):
            assert nulls == [value is None for value in values(table[name])], name


def test_every_leaf_type_equals_itself_or_is_refused_by_name():
    fields = [pa.field(f"c{i}", kind) for i, kind in enumerate(LEAVES)]
    table = random_table(random.Random(0), fields, [70])
    source = write_stream("t.arrows", table)
    refused = set()
    for field in fields:
        result = attempt("count", source, "--where", f"{field.name} = {field.name}")
        if result.status == 0:
            assert int(result.out) == sum(value is not None for value in values(table[field.name]))
        else:
            refused.add(re.findall(r": (\w+) cannot be compared", result.err)[0])
    assert refused == {"json", "month_day_nano_interval"}
