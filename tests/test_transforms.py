"""The transforms against DuckDB and pyarrow, on data of several parts."""

import json
import random
import re
from decimal import Decimal
from pathlib import Path

import fastavro
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq
import pytest
from program import connect_duckdb, decant, json_lines, read, refusal, write, write_stream
from values import assert_same_values

ROWS = 300_000


@pytest.fixture(scope="module")
def trips(tmp_path_factory):
    """One table as CSV, and as Parquet of several row groups. `n` numbers the rows."""
    folder = tmp_path_factory.mktemp("trips")
    rng = random.Random(1)
    cities = ["Oslo", "Łódź", "a\nb", "New York", "New York City", None]
    table = pa.table(
        {
            "n": range(ROWS),
            "city": rng.choices(cities, k=ROWS),
            "rider": [rng.randrange(-50_000, 50_000) for _ in range(ROWS)],
            "fare": [rng.choice([None, rng.randrange(4000) / 4]) for _ in range(ROWS)],
            "tip": [rng.random() * 10 for _ in range(ROWS)],
            "day": pa.array([rng.randrange(19_000, 19_030) for _ in range(ROWS)], pa.date32()),
        }
    )
    pyarrow.csv.write_csv(table, folder / "trips.csv")
    pq.write_table(table, folder / "trips.parquet", row_group_size=70_000)
    return folder


def by_duckdb(query, path):
    return connect_duckdb().sql(query.replace("TRIPS", f"'{path}'")).to_arrow_table()


QUERIES = [
    ("--sort-by city,fare:desc", "select * from TRIPS order by city, fare desc, n"),
    (
        "--sort-by rider --select tip --limit 999",
        "select tip from TRIPS order by rider, n limit 999",
    ),
    (
        "--distinct --select city,day,fare",
        "select city, day, fare from TRIPS group by all order by min(n)",
    ),
    (
        "--distinct-on rider --keep last",
        "from TRIPS qualify n = max(n) over (partition by rider) order by n",
    ),
    (
        "--distinct-on rider,city --select tip --sort-by day:desc",
        "select tip from TRIPS qualify n = min(n) over (partition by rider, city)"
        " order by day desc, n",
    ),
    (
        "--group-by city,day --agg count(*),count(fare),sum(fare),s=sum(rider*2),avg(n)",
        "select city, day, count(*) count, count(fare) count_fare, sum(fare) sum_fare,"
        " sum(rider * 2)::bigint s, avg(n) avg_n from TRIPS group by all order by city, day",
    ),
    (
        "--group-by rider --agg min(city),max(day),max(fare),count(*) --sort-by count:desc",
        "select rider, min(city) min_city, max(day) max_day, max(fare) max_fare, count(*) count"
        " from TRIPS group by all order by count desc, rider",
    ),
    (
        "--distinct-on rider --group-by day --agg min(tip)",
        "select day, min(tip) min_tip from (from TRIPS qualify n = min(n) over"
        " (partition by rider)) group by all order by day",
    ),
    (
        "--rename fare=price --derive paid=price+tip --where paid>900 --select n,fare --limit 9000",
        "select n, fare price, fare + tip paid from TRIPS where paid > 900 order by n limit 9000",
    ),
]


@pytest.mark.parametrize("run", ["trips.csv --threads 3", "trips.parquet --memory 1M"])
@pytest.mark.parametrize(("options", "query"), QUERIES, ids=[options for options, _ in QUERIES])
def test_agrees_with_duckdb(trips, options, query, run):
    name, *run_options = run.split()
    decant("convert", trips / name, "out.parquet", *options.split(), *run_options)
    assert_same_values(pq.read_table("out.parquet"), by_duckdb(query, trips / "trips.parquet"))


@pytest.mark.parametrize("name", ["trips.csv", "trips.parquet"])
def test_sums_of_floats_are_the_same_for_any_threads_and_memory(trips, name):
    options = ["--group-by", "day", "--agg", "sum(tip), mean(tip)"]
    runs = [("--threads", 1), ("--threads", 2), ("--threads", 7), ("--memory", "1M")]
    first, *others = (read(trips / name, *options, *run) for run in runs)
    assert all(other == first for other in others)
    want = by_duckdb("select fsum(tip) from TRIPS group by day order by day", trips / name)
    assert first["sum_tip"].to_pylist() == pytest.approx(want[0].to_pylist(), rel=1e-12)


@pytest.mark.parametrize("threads", [1, 5])
@pytest.mark.parametrize("name", ["trips.csv", "trips.parquet"])
def test_failed_checks_are_set_aside_in_order(trips, name, threads):
    checks = ["--check", "rider < 49900", "--check", "fare > 1"]
    decant("convert", trips / name, "a.parquet", *checks, "--rejects", "r", "--threads", threads)
    table = pq.read_table(trips / "trips.parquet")
    fails = pc.or_(
        pc.greater_equal(table["rider"], 49900), pc.less_equal(table["fare"], 1).fill_null(False)
    )
    assert_same_values(pq.read_table("a.parquet"), table.filter(pc.invert(fails)))
    rejects = json_lines(Path("r").read_text())
    failed = table.filter(fails)["n"].to_pylist()
    assert [reject["row"] - 1 for reject in rejects] == failed
    assert [json.loads(reject["record"])["n"] for reject in rejects] == failed

    message = refusal("convert", trips / name, "b.parquet", *checks, "--threads", threads)
    assert f"{name}, row {failed[0] + 1}: it fails --check" in message


def test_rejects_of_small_files_name_their_files():
    for number in range(3):
        pq.write_table(pa.table({"a": [1, -number, 2]}), f"{number}.parquet")
    read("0.parquet", "1.parquet", "2.parquet", "--check", "a >= 0", "--rejects", "r")
    rejects = json_lines(Path("r").read_text())
    assert [(r["file"], r["row"]) for r in rejects] == [("1.parquet", 2), ("2.parquet", 2)]


def test_a_sort_makes_full_row_groups_and_leaves_no_files(trips):
    Path("spool").mkdir()
    options = ["--sort-by", "tip", "--memory", "2M"]
    decant("convert", trips / "trips.csv", "a.parquet", *options, env={"TMPDIR": "spool"})
    assert pq.read_metadata("a.parquet").row_group(0).num_rows == pytest.approx(131_072, rel=0.1)
    assert not list(Path("spool").iterdir())
    message = refusal("convert", trips / "trips.csv", "b.parquet", *options, env={"TMPDIR": "none"})
    assert "TMPDIR" in message


def with_late_value(value):
    """Numbers, with `value` in the middle, where a sample does not look."""
    cells = [str(i % 1000) for i in range(1_000_000)]
    cells[600_000] = value
    write("late.csv", "a,b\n" + "".join(f"{cell},1\n" for cell in cells))
    return cells


def test_a_wrong_guess_of_types_changes_no_order():
    cells = with_late_value("x")
    decant("convert", "late.csv", "a.parquet", "--distinct-on", "a", "--sort-by", "a", "--limit", 5)
    assert pq.read_table("a.parquet")["a"].to_pylist() == sorted(set(cells))[:5]


@pytest.mark.parametrize("derived", ["upper(a)", "a || 'z'"])
def test_a_wrong_guess_of_types_refuses_no_expression(derived):
    with_late_value("x")
    decant("convert", "late.csv", "a.parquet", "--derive", f"c={derived}")
    assert pq.read_table("a.parquet")["c"][600_000].as_py() in ("X", "xz")


def test_a_wrong_guess_of_types_causes_no_overflow():
    cells = with_late_value("0.5")
    decant("convert", "late.csv", "a.parquet", "--agg", "m=max(a * 9000000000000000000)")
    assert pq.read_table("a.parquet")["m"].to_pylist() == [max(map(float, cells)) * 9e18]


def test_sums_never_wrap():
    largest = 2**63 - 1
    name = write_stream(
        "a.arrows", pa.table({"k": [1, 1, 1, 2, 2], "x": [largest, largest, -largest, largest, 1]})
    )
    options = ["--group-by", "k", "--agg", "s=sum(x)"]
    assert read(name, "--where", "k = 1", *options)["s"].to_pylist() == [largest]
    assert "the sum 9223372036854775808 does not fit int64" in refusal("cat", name, *options)
    assert read(name, "--cast", "x=decimal(38, 0)", *options)["s"].to_pylist() == [largest, 2**63]

    nines = pa.array([Decimal("9" * 38)] * 4, pa.decimal128(38, 0))
    name = write_stream("b.arrows", pa.table({"x": nines}))
    assert "does not fit decimal(38, 0)" in refusal("cat", name, "--agg", "sum(x)")
    wide = read(name, "--cast", "x=decimal256(57, 0)", "--agg", "sum(x)")
    assert int(wide[0][0].as_py()) == 4 * (10**38 - 1)


def test_an_ordered_dictionary_keeps_its_entries():
    levels = pa.array(["low", "unused", "medium", "high"])
    column = pa.DictionaryArray.from_arrays(
        pa.array([3, 0, None, 2], pa.int8()), levels, ordered=True
    )
    name = write_stream("a.arrows", pa.table({"a": column}))
    for option in ["--sort-by", "--distinct-on", "--group-by"]:
        got = read(name, option, "a")["a"].combine_chunks()
        assert (got.type, got.dictionary) == (column.type, levels)


def test_dictionaries_that_outgrow_their_index_type():
    indices = pa.array(range(100), pa.int8())
    chunks = [
        pa.DictionaryArray.from_arrays(indices, [f"{i}/{chunk}" for i in range(100)])
        for chunk in range(5)
    ]
    table = pa.table({"a": pa.chunked_array(chunks)})
    for option in ["--sort-by", "--group-by"]:
        got = read(write_stream("a.arrows", table), option, "a")
        assert got.schema == table.schema
        assert got["a"].to_pylist() == sorted(table["a"].to_pylist())


def test_other_tools_metadata_stays_only_while_it_is_true():
    metadata = {b"pandas": b"{}", b"geo": b"{}", b"owner": b"me"}
    name = write_stream("a.arrows", pa.table({"a": [2, 1]}, metadata=metadata))
    assert read(name, "--check", "a > 0").schema.metadata == metadata
    assert set(read(name, "--sort-by", "a").schema.metadata) == {b"geo", b"owner"}
    assert set(read(name, "--distinct").schema.metadata) == {b"owner"}
    assert set(read(name, "--derive", "a=a+1").schema.metadata) == {b"owner"}


def test_an_avro_schema_applies_to_the_result():
    fields = [{"name": "total", "type": "int"}, {"name": "town", "type": "string"}]
    write("a.avsc", json.dumps({"type": "record", "name": "Town", "fields": fields}))
    write("a.csv", "city,fare\nOslo,1\nBern,2\nOslo,3\n")
    options = ["--rename", "city=town", "--group-by", "town", "--agg", "total=sum(fare)"]
    decant("convert", "a.csv", "a.avro", *options, "--avro-schema", "a.avsc")
    decant("convert", "a.csv", "a.avro", *options, "--append", "--limit", 1)
    with Path("a.avro").open("rb") as file:
        rows = [tuple(row.values()) for row in fastavro.reader(file)]
    assert rows == [(2, "Bern"), (4, "Oslo"), (2, "Bern")]


def written_with(fields, *arguments):
    fields = [{"name": name, "type": kind} for name, kind in fields.items()]
    write("a.avsc", json.dumps({"type": "record", "name": "Row", "fields": fields}))
    decant("convert", *arguments, "-o", "a.avro", "--avro-schema", "a.avsc", "--overwrite")
    with Path("a.avro").open("rb") as file:
        return [tuple(row.values()) for row in fastavro.reader(file)]


@pytest.mark.parametrize(
    "options",
    [
        (),
        ("--sort-by", "id"),
        ("--distinct",),
        ("--check", "id > 0"),
        ("--derive", "id = id * 1"),
        ("--group-by", "id,price,zip,at,flag,ratio,kind,either,v"),
    ],
)
def test_text_reaches_an_avro_schema_as_it_does_without_a_transform(options):
    Path("in/v=1.10").mkdir(parents=True)
    write(
        "in/v=1.10/a.csv",
        "id,price,zip,at,flag,ratio,kind,either\n"
        "1,1.50,007,2024-01-01 10:00:00+02:00,TRUE,0.1,B,5\n"
        "3,1,1,2024-01-01 10:00:00Z,true,1,C,5\n"
        "2,2,008,2024-01-01 10:00:00Z,False,0.5,A,true\n",
    )
    fields = {
        "id": "int",
        **dict.fromkeys(["price", "zip", "at", "flag"], "string"),
        "ratio": "float",
        "kind": {"type": "enum", "name": "Kind", "symbols": ["A", "B"]},
        "either": ["long", "boolean"],
        "v": "string",
    }
    tenth = pa.scalar(0.1, pa.float32()).as_py()
    assert written_with(fields, "in", *options, "--rejects", "bad.jsonl") == [
        (1, "1.50", "007", "2024-01-01 10:00:00+02:00", "TRUE", tenth, "B", 5, "1.10"),
        (2, "2", "008", "2024-01-01 10:00:00Z", "False", 0.5, "A", True, "1.10"),
    ]
    assert [row["line"] for row in json_lines(Path("bad.jsonl").read_text())] == [3]


def test_text_reaches_an_avro_schema_under_another_name_and_beside_other_formats():
    write("a.csv", "a,b\n1.50,1.50\n")
    write("b.jsonl", '{"a": "2020-01-01 10:00:00", "b": 2}\n')
    pq.write_table(pa.table({"a": [7], "b": [3]}), "c.parquet")
    options = ["--rename", "a=b", "--rename", "b=a"]
    rows = written_with({"b": "string", "a": "double"}, "a.csv", "b.jsonl", "c.parquet", *options)
    assert rows == [("1.50", 1.5), ("2020-01-01 10:00:00", 2), ("7", 3)]


def test_nested_strings_reach_an_avro_schema_as_they_were_written():
    moment = "2020-01-01 10:00:00+02:00"
    write("a.jsonl", json.dumps({"s": {"at": moment}, "all": [moment]}))
    options = ["--explode", "all", "--flatten", "--rename", "s.at=at"]
    assert written_with({"at": "string", "all": "string"}, "a.jsonl", *options) == [(moment,) * 2]


def test_what_is_computed_is_not_parsed_as_the_avro_schema_s_type():
    write("a.csv", "fare\n1.5\n2.5\n")
    assert written_with({"fare": "int"}, "a.csv", "--agg", "fare=sum(fare)") == [(4,)]
    assert written_with({"fare": "int"}, "a.csv", "--derive", "fare=fare*2") == [(3,), (5,)]


@pytest.mark.parametrize(
    ("options", "ids"),
    [
        (("--where", "T < '2024-01-01T06:00:00Z'"), [1, 3]),
        (("--sort-by", "T"), [1, 3, 2]),
        (("--distinct-on", "T"), [1, 2]),
        (("--derive", "h=hour(T)", "--where", "h = 5"), [1, 3]),
        (("--flatten", "--rename", "T=u", "--sort-by", "u:desc"), [2, 1, 3]),
        (("--group-by", "T", "--agg", "id=max(id)"), [3, 2]),
    ],
)
@pytest.mark.parametrize("name", ["t", "s.t", "p"])
def test_instants_compare_as_instants_for_a_text_target_too(options, ids, name):
    moments = ["2024-01-01T10:00:00+05:00", "2024-01-01T09:00:00+00:00", "2024-01-01T05:00:00Z"]
    paths = []
    for number, t in enumerate(moments, 1):
        Path(f"in/p={t}").mkdir(parents=True)
        row = {"id": number, "t": t, "s": {"t": t, "other": t}}
        paths.append(write(f"in/p={t}/a.jsonl", json.dumps(row)))
    named = [re.sub(r"\bT\b", name, option) for option in options]
    rows = json_lines(decant("cat", *paths, *named).out)
    assert [row["id"] for row in rows] == ids
    assert all(row["s"]["other"] == moments[row["id"] - 1] for row in rows if "s" in row)
