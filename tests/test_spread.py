"""Input that is cut into tiny shares gives what it gives on one machine."""

import gzip
import json
from datetime import datetime
from pathlib import Path
from random import Random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from deltalake import DeltaTable, write_deltalake
from program import write, write_stream
from random_tables import MicrosecondRandom, random_fields, random_table
from spreading import (
    Cluster,
    assert_as_on_one_machine,
    assert_same_table,
    load,
    problem_of,
    steps,
    with_notices,
)
from values import assert_same_values

import decant

FORMATS = json.loads(decant._commands._run("formats", [], {})[1])
DIVISIBLE = {"parquet", "orc", "avro", "feather", "hdf5", "sequencefile", "delta"}
FIELDS = [
    '"top\n1,a\n2,b\nend"',
    '"\n"',
    '",\n"',
    '"""\n"""',
    '"\n1,"',
    '12" pan',
    '"a\r\nb"',
    "日本",
]


def people(rows, first=0):
    ids = range(first, first + rows)
    return pa.table({"id": ids, "name": [f"name {i * 7919 % 10007}" for i in ids]})


def lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def put(path, content):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    return pq.write_table(content, path) if isinstance(content, pa.Table) else write(path, content)


@pytest.mark.parametrize(
    "form",
    [form for form in FORMATS if form["write"] and form["read"] and form["types"] != "requests"],
    ids=lambda form: form["name"],
)
def test_every_format_in_and_out(form):
    name = form["name"]
    table = people(40_000)
    if form["types"] == "one string":
        table = pa.table({"line": table["name"]})
    source = f"in.{form['extensions'][0]}"
    decant.write(table, source, to=name, row_group_size=2000, quiet=True)
    size = sum(path.stat().st_size for path in [Path(source), *Path(source).glob("*.parquet")])
    reading = {"from_": name}
    assert_as_on_one_machine(source, size // 7, **reading)
    is_divided = name in DIVISIBLE or form["types"] in ("inferred", "one string")
    assert (len(list(Path("many").glob("part-*"))) > 1) == is_divided
    assert_same_values(Cluster(reading, size // 7).read(source), load(source, **reading))

    if name != "delta":
        decant.write(table, "typed.parquet", row_group_size=10_000)
        options = {"to": name, "overwrite": "all", "quiet": True}
        Cluster(options, 10_000).convert("typed.parquet")
        decant.convert("typed.parquet", "one/", **options)
        got, want = load("many", **reading), load("one", **reading)
        assert got.schema == want.schema
        assert_same_values(got, want)


@pytest.mark.parametrize("seed", range(12))
def test_random_types(seed):
    rng = MicrosecondRandom(seed)
    fields = random_fields(rng, 6, 2)
    for name in "abc":
        write_stream(f"{name}.arrows", random_table(rng, fields, [20, 7]))
    assert_as_on_one_machine("*.arrows", 1, to="feather")
    # Spark's types are Delta's, which other readers see without decant's metadata.
    decant.convert("*.arrows", "table", to="delta")
    [stored] = Path("table").glob("*.parquet")
    assert_same_values(Cluster({}, 1).read("*.arrows"), pq.read_table(stored))


@pytest.mark.parametrize("seed", range(10))
def test_csv_with_quoted_line_ends(seed):
    rng = Random(seed)
    fields, ends = rng.sample(FIELDS, 3), rng.sample(["\n", "\r\n", "\r"], rng.randint(1, 3))
    rows = [f"{i},{rng.choice(fields)}{rng.choice(ends)}" for i in range(60)]
    write("a.csv", "id,body\n" + "".join(rows))
    size = rng.choice([3, 11, 37, 150])
    assert_as_on_one_machine("a.csv", size)
    assert_same_table(Cluster({}, size).read("a.csv"), load("a.csv"))

    write("schema.json", decant.schema("a.csv"))
    assert_as_on_one_machine("a.csv", size, schema="schema.json")
    assert_same_table(Cluster({"schema": "schema.json"}, size).read("a.csv"), load("a.csv"))

    rows[rng.randrange(30, 60)] = "1,2,3\n"
    write("a.csv", "id,body\n" + "".join(rows))
    want = problem_of(lambda: decant.convert("a.csv", "bad/"))
    assert problem_of(lambda: Cluster({}, size).convert("a.csv", "bad")) == want
    assert problem_of(lambda: Cluster({}, size).read("a.csv")) == want
    assert want["line"] > 30


GROUPS = "".join(
    f'<g n="{g}">' + "".join(f"<r><a>{g}{i}</a><!-- <r> --></r>" for i in range(1, 5)) + "</g>\n"
    for g in range(1, 9)
)
RECORDS = [
    {"a": i, "b": [{"a": "x"}, {"c": i}], **({"late": 0.5} if i > 25 else {})} for i in range(30)
]
TEXTS = {
    "array.json": (json.dumps(RECORDS, indent=1), {}),
    "inner.json": (json.dumps({"x": RECORDS, "y": [{"z": 1}] * 40}), {"records": "x"}),
    "lines.jsonl": (lines(RECORDS), {}),
    "groups.xml": (f"<all>{GROUPS}</all><!--{' <r>' * 40}-->", {"row": "r"}),
    "header.csv": ("a very long name," * 9 + "z\n", {}),
    "blank.csv": ("x\n" + "1\n\n\n" * 30, {}),
    "european.csv": ("a;b;\n" + "1;01/01/2020;\n" * 30 + "1,5;31/01/2020;\n", {}),
    "wide.csv": (("a,b\n" + "1,é\n" * 50).encode("utf-16"), {}),
    "packed.csv": (gzip.compress(b"a,b\n" + b"".join(b"%d,x\n" % i for i in range(99))), {}),
    "notice.csv": ("Title\n\na,b\n" + "1,2\n" * 30 + "NA,3\n", {}),
    "empty.csv": ("", {"to": "feather"}),
}


@pytest.mark.parametrize("name", TEXTS)
@pytest.mark.parametrize("size", [17, 120])
def test_kinds_of_text(name, size):
    content, options = TEXTS[name]
    assert_as_on_one_machine(write(name, content), size, **options)


def test_a_right_guess_takes_one_pass_and_a_wrong_one_stops_early():
    rows = [f"{i},x{i}\n" for i in range(100_000, 400_000)]
    size = len("".join(rows)) // 20
    write("a.csv", "n,s\n" + "".join(rows))
    assert assert_as_on_one_machine("a.csv", size).task_counts == [8, 13]

    rows[100_000] = "0.5,x\n"
    write("a.csv", "n,s\n" + "".join(rows))
    # The first round, a survey of the rest, and all again.
    assert assert_as_on_one_machine("a.csv", size).task_counts == [8, 8, 4, 8, 12]
    assert load("many").schema.field("n").type == pa.float64()


def test_a_later_file_raises_the_limit_on_keys():
    write("a.jsonl", lines({f"k{i}": i} for i in range(1100)))
    write("b.jsonl", lines([{f"k{i}": i for i in range(600)}] * 2))
    assert_as_on_one_machine("*.jsonl", 30_000)
    assert_as_on_one_machine("*.jsonl", 15_000)
    assert load("many").num_columns == 1100


@pytest.fixture
def lake():
    """Files that differ in format, columns and types."""
    put("lake/year=2023/kind=1/a.csv", "id,zip,at\n1,10115,2023-01-01T10:00:00+02:00\n2,,\n")
    put(
        "lake/year=2023/kind=2/b.parquet", pa.table({"id": pa.array([3], "int8"), "zip": ["02113"]})
    )
    put("lake/year=2024/kind=x/c.jsonl", lines([{"id": 4.5, "tags": ["a", "b"], "who": {"n": 1}}]))
    put("lake/year=2024/kind=x/d.csv", "only,id\nhere,5\n")
    return "lake"


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"to": "csv"},
        {"where": "year = 2023 and id > 1"},
        {"where": "year = 1999"},
        {"where": "year = 2023", "select": ["id", "only"]},
        {"select": ["who.n", "kind"], "filename_column": None},
        {"cast": {"id": "string", "year": "int16"}, "filename_column": "file"},
        {"explode": "tags", "flatten": True, "rename": {"id": "n"}, "derive": {"twice": "n * 2"}},
        {"partition_by": ["kind", "year"], "verify": True},
        {"max_file_size": "1MB", "to": "avro", "compression": "snappy", "check": "id > 0"},
    ],
    ids=lambda options: " ".join(options) or "plain",
)
@pytest.mark.parametrize("size", [20, 500, None])
def test_a_data_set_under_options(lake, options, size):
    assert_as_on_one_machine(lake, size, **options)


def test_errors_of_planning_and_of_rows_are_the_same(lake):
    pq.write_table(people(100), "rows.parquet", row_group_size=10)
    for inputs, options in [
        (lake, {"select": ["nothing"]}),
        (lake, {"cast": {"only": "int64"}}),
        ("rows.parquet", {"check": "id != 77"}),
        ("missing.csv", {}),
    ]:
        want = problem_of(lambda: decant.convert(inputs, "out/", **options))  # noqa: B023
        assert problem_of(lambda: Cluster(options, 200).convert(inputs)) == want  # noqa: B023
    assert sorted(path.name for path in Path().iterdir()) == ["lake", "rows.parquet"]


def test_only_a_pass_shows_the_unit_of_time_and_whether_dates_have_times():
    for year, unit in (2020, "us"), (9999, "ns"):
        put("t/a.parquet", pa.table({"t": pa.array([datetime(2020, 1, 1)], pa.timestamp("ns"))}))
        put("t/b.parquet", pa.table({"t": pa.array([datetime(year, 1, 1)], pa.timestamp("us"))}))
        assert_as_on_one_machine("t", 1)
        assert load("many").schema.field("t").type.unit != unit
    for name, tick in ("a", 86_400_000), ("b", 5):
        write_stream(f"{name}.arrows", pa.table({"d": pa.array([tick]).view(pa.date64())}))
    assert_as_on_one_machine("*.arrows", 1)
    assert {str(pq.read_schema(path)[0].type) for path in Path("many").glob("part-*")} == {
        "timestamp[ms]"
    }


def test_a_bad_row_near_the_start_is_reported_before_the_rest_is_read():
    write("a.csv", "n,s\n1001,x\nragged\n" + "".join(f"{i},x\n" for i in range(1002, 1600)))
    cluster = Cluster({"to": "parquet"}, 21)
    assert problem_of(lambda: cluster.convert("a.csv"))["line"] == 3
    assert sum(cluster.task_counts) < 40


def test_a_name_in_another_case_is_refused_and_gives_no_nulls():
    write("a.csv", "id,s\n1,x\n")
    wanted = pa.schema({"ID": pa.int32()}).empty_table()
    problem = problem_of(lambda: Cluster({"select": ["ID"]}).read("a.csv", wanted))
    assert (problem["column"], problem["reason"]) == ("ID", "the file has this column as 'id'")


def test_a_task_tells_what_its_schema_left_out():
    write("a.avsc", '{"type": "record", "name": "r", "fields": [{"name": "a", "type": "long"}]}')
    path = write("a.jsonl", '{"a": 1, "z": 2}\n')
    _, said = with_notices(lambda: Cluster({"schema": "a.avsc"}).read(path))
    assert said == ["left out, since the schema lacks them: z"]


def test_a_delta_table_is_read_at_one_version_without_its_log():
    for day in range(4):
        rows = people(50, 50 * day).append_column("day", [[day] * 50])
        write_deltalake("t", rows, mode="append", partition_by=["day"])
    DeltaTable("t").delete("id < 10")
    assert_as_on_one_machine("t", 1)
    assert_as_on_one_machine("t", 2000, version=2)
    assert assert_as_on_one_machine("t", 2000, where="day > 0 and id < 60").task_counts == [1]

    job, tasks, _, _ = steps.plan_reading(Cluster({}, 2000), "t", None, {})
    want = load("t")
    Path("t/_delta_log").rename("gone")
    assert_same_values(
        pa.concat_tables(pa.table(steps.read_share(job, t, {})) for t in tasks), want
    )


def test_what_a_task_is_sent_does_not_grow_with_the_input():
    sizes = []
    for count in 10, 300:
        for number in range(count):
            put(f"in{count:03}/day={number + 1000}/a.csv", "a,b\n1,x\n")
        cluster = Cluster({}, 8)
        cluster.convert(f"in{count:03}", f"out{count:03}")
        sizes.append(max(len(job) + len(task) for job, tasks in cluster.rounds for task in tasks))
    assert sizes[0] == sizes[1]


def test_a_further_filter_spares_shares(lake):
    cluster = Cluster({}, 2000)
    job, tasks, _, _ = steps.plan_reading(Cluster({}, 500), lake, None, {})
    assert 0 < len(steps.with_rows(job, tasks, {"where": "year = 2024"})) < len(tasks)
    where = "year = 2024 and id > 4.7"
    assert cluster.read(lake, where=where)["only"].to_pylist() == ["here"]


def test_a_value_that_spark_cannot_hold_is_refused():
    pq.write_table(pa.table({"t": pa.array([1000, 2000], pa.timestamp("ns"))}), "whole.parquet")
    assert Cluster({}).read("whole.parquet")["t"].cast("int64").to_pylist() == [1, 2]
    pq.write_table(pa.table({"t": pa.array([1001], pa.timestamp("ns"))}), "fine.parquet")
    with pytest.raises(pa.ArrowInvalid, match=r"fine\.parquet.*would change"):
        Cluster({}).read("fine.parquet")
    assert Cluster({"cast": "t=timestamp[us]"}).read("fine.parquet").num_rows == 1


def test_a_sync_marker_inside_a_value_is_refused():
    table = pa.table({"value": [b"a" * 5000, b"M" * 16, b"c" * 100]})
    decant.write(table, "a.avro", compression="none")
    data = Path("a.avro").read_bytes()
    write("a.avro", data.replace(b"M" * 16, data[-16:]))
    assert load("a.avro").num_rows == 3
    with pytest.raises(decant.Error, match="sync marker"):
        Cluster({}, 3000).convert("a.avro")
