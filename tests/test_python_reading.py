"""`decant.read`: a lazy table that other libraries take."""

import os
import pickle
import subprocess
import sys
import time
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from random import Random

import deltalake
import pandas as pd
import polars as pl
import program
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from program import ROOT, connect_duckdb, write, write_stream
from random_tables import random_fields, random_table
from values import assert_same_values

import decant

TRIPS = ROOT / "examples" / "trips.csv"
ROUTES = {
    "to_arrow": decant.Table.to_arrow,
    "stream": pa.table,
    "to_batches": lambda table: table.to_batches().read_all(),
    "after the schema": lambda table: (table.columns, pa.table(table))[1],
}
each_route = pytest.mark.parametrize("route", ROUTES.values(), ids=ROUTES)


def late_text(name="late.csv", rows=300_000):
    """A column of integers with one word, where neither the sample nor the last rows show it."""
    cells = [str(i) for i in range(rows)]
    cells[rows * 3 // 4] = "many"
    return write(name, "id,n\n" + "".join(f"{i},{cell}\n" for i, cell in enumerate(cells))), cells


@pytest.mark.parametrize(
    "extension", ["csv", "jsonl", "parquet", "orc", "avro", "feather", "pkl", "h5", "ion", "delta"]
)
@each_route
def test_a_table_is_what_the_command_reads(extension, route):
    path = f"trips.{extension}"
    decant.convert(TRIPS, path)
    assert route(decant.read(path)).equals(program.read(path))


@pytest.mark.parametrize("seed", range(12))
@each_route
def test_random_types_cross_unchanged(seed, route):
    rng = Random(seed)
    table = random_table(rng, random_fields(rng, 6, depth=3), [9, 0, 17])
    back = route(decant.read(write_stream("table.arrows", table)))
    back.validate(full=True)
    assert back.schema.equals(table.schema)
    assert_same_values(back, table)


@each_route
@pytest.mark.parametrize("memory", [None, "1MB"])
def test_types_come_from_the_whole_text(route, memory):
    path, cells = late_text()
    assert route(decant.read(path, memory=memory))["n"].to_pylist() == cells


def test_text_that_inflates_past_the_memory_is_streamed():
    path, cells = late_text()
    decant.convert(path, "late.csv.xz")
    assert Path("late.csv.xz").stat().st_size < 500_000
    assert pa.table(decant.read("late.csv.xz", memory=500_000))["n"].to_pylist() == cells


def test_sql_over_an_rcfile_and_a_pickle():
    decant.convert(TRIPS, "trips.rc")
    pd.DataFrame({"zone": ["Harbour"], "borough": ["East"]}).to_pickle("zones.pkl")
    trips, zones = decant.read("trips.rc"), decant.read("zones.pkl")
    joined = "select borough, count(*) from trips join zones using (zone) group by all"
    in_harbour = TRIPS.read_text().count(",Harbour,")
    duckdb = connect_duckdb()
    assert duckdb.sql(joined).fetchall() == [("East", in_harbour)]
    assert duckdb.sql("select count(*) from trips a, trips b").fetchall() == [(trips.count() ** 2,)]
    assert zones.columns == ["zone", "borough"]


def test_polars_and_pandas_get_exact_values():
    table = decant.read(write("ids.csv", "id,zip\n9007199254740993,02113\n,\n"), quiet=True)
    rows = [{"id": 9007199254740993, "zip": "02113"}, {"id": None, "zip": None}]
    assert pl.DataFrame(table).to_dicts() == rows
    assert table.to_polars().to_dicts() == rows
    assert table.to_pandas().to_dict("records") == rows
    assert table.to_pandas(types_mapper=None)["id"].dtype == "float64"


def test_pyarrow_and_pandas_copy_nothing():
    rows = 1_000_000
    pq.write_table(pa.table({"n": range(rows)}), "numbers.parquet")
    before = pa.total_allocated_bytes()
    held = [pa.table(decant.read("numbers.parquet")), decant.read("numbers.parquet").to_pandas()]
    assert [len(table) for table in held] == [rows, rows]
    assert pa.total_allocated_bytes() - before < rows


def test_columns_where_and_transforms():
    table = decant.read(TRIPS, ["zone", "fare"], where="fare > 20", sort_by=["fare:desc"])
    expected = program.read(TRIPS, "--select=zone,fare", "--where=fare > 20", "--sort-by=fare:desc")
    assert 2 < expected.num_rows < 12
    assert table.to_arrow().equals(expected)
    assert (table.count(), table.columns, table.schema) == (
        expected.num_rows,
        ["zone", "fare"],
        expected.schema,
    )
    assert table.head(5).head(2).head(3).to_arrow().equals(expected.slice(0, 2))


def test_nothing_is_read_until_it_is_needed():
    table = decant.read(write("cut.csv", 'a\n"never closed'))
    with pytest.raises(decant.Error, match="quote"):
        table.to_arrow()


def test_each_use_reads_the_files_as_they_are_then():
    Path("days").mkdir()
    write("days/1.csv", "n\n1\n")
    table = decant.read("days", columns=iter(["n"]))
    assert table.schema.types == [pa.int64()]
    write("days/2.csv", "n\nx\n")
    assert pa.table(table)["n"].to_pylist() == ["1", "x"]
    assert table.schema.types == [pa.string()]
    write("days/2.csv", "n\n2\n\n")
    assert pa.table(table)["n"].to_pylist() == [1, 2, None]
    assert pa.table(table)["n"].to_pylist() == [1, 2, None]


def test_threads_share_a_table():
    table = decant.read(late_text()[0])
    with ThreadPoolExecutor(4) as threads:
        counts = threads.map(lambda _: (table.columns, pa.table(table).num_rows), range(8))
    assert list(counts) == [(["id", "n"], 300_000)] * 8


def test_a_table_can_be_pickled():
    table = decant.read(TRIPS, ["zip"], limit=2)
    assert pickle.loads(pickle.dumps(table)).to_arrow()["zip"].to_pylist() == ["02113", "02110"]


def test_a_pipe_is_refused_since_a_second_read_would_be_empty():
    os.mkfifo("pipe")
    for path in ["pipe", "-"]:
        with pytest.raises(decant.Error, match="only once"):
            decant.read(path)


def test_paths_of_every_kind(monkeypatch):
    monkeypatch.setenv("HOME", str(Path.cwd()))
    name = write(os.fsdecode(b"caf\xe9.csv"), "n\n1\n")
    for paths in [name, Path(name), os.fsencode(name), f"~/{name}", "*.csv", iter([Path(name)])]:
        assert decant.read(paths).count() == 1
    with Path(name).open() as file, pytest.raises(TypeError, match="PathLike"):
        decant.read(file)


@pytest.mark.parametrize("route", [*ROUTES.values(), pl.DataFrame])
def test_a_notice_is_one_warning(route):
    table = decant.read(write("gaps.csv", "n\n1\nNA\n"))
    with pytest.warns(decant.Notice, match="column 'n' stays text.*null=") as caught:
        route(table)
    assert len(caught) == 1


def test_a_warning_points_at_the_caller_and_quiet_holds_it_back():
    path = write("gaps.csv", "n\n1\nNA\n")
    with pytest.warns(decant.Notice) as caught:
        decant.read(path).to_arrow()
    assert caught[0].filename == __file__
    with warnings.catch_warnings(action="error"):
        assert decant.read(path, quiet=True).to_arrow().num_rows == 2


def test_a_notice_arrives_through_duckdb():
    gaps = decant.read(write("gaps.csv", "n\n1\nNA\n"))
    with pytest.warns(decant.Notice, match="stays text"):
        rows = connect_duckdb().sql("from gaps").fetchall()
    assert rows == [("1",), ("NA",)]
    assert gaps.count() == 2


def test_an_error_within_a_stream_keeps_its_address():
    table = decant.read(write("ages.csv", "age\n12\n300\n"), cast={"age": "int8"})
    with pytest.raises(pa.ArrowInvalid, match=r"ages\.csv, line 3, column 'age'.*rejects=FILE"):
        table.to_batches().read_all()


def test_looking_saves_no_rejects():
    table = decant.read(write("rows.csv", "a,b\nx,y\nbad\nz,w\n"), header=True, rejects="bad.jsonl")
    assert (table.count(), table.columns, "bad" in repr(table)) == (2, ["a", "b"], False)
    assert not Path("bad.jsonl").exists()
    with pytest.warns(decant.Notice, match="1 bad row"):
        assert table.to_arrow().num_rows == 2
    assert '"record":"bad"' in Path("bad.jsonl").read_text()


def test_a_table_shows_its_first_rows_and_data_stays_text():
    rows = "".join(f"{i},<script>\x1b\n" for i in range(11))
    table = decant.read(write("rows.csv", "n,<b>\n" + rows))
    lines = repr(table).splitlines()
    assert [line.split()[0] for line in lines] == ["n", "int64", *map(str, range(10)), "…"]
    page = table._repr_html_()
    assert (page.count("<tr>"), page.count("&lt;script&gt;")) == (13, 10)
    assert not any(
        mark in page + repr(table)[20:].replace("<script>", "") for mark in ["<b>", "\x1b"]
    )


def test_a_stream_left_unfinished_lets_python_exit():
    late_text()
    script = "import decant; batches = decant.read('late.csv').to_batches(); next(batches)"
    done = subprocess.run(
        [sys.executable, "-c", script],
        env=program.PYTHON_ENVIRONMENT,
        capture_output=True,
        timeout=60,
        check=True,
    )
    assert (done.stdout, done.stderr) == (b"", b"")


@pytest.mark.parametrize("route", ROUTES.values(), ids=ROUTES)
def test_a_table_with_rejects_is_read_again(route):
    path = write("rows.csv", "a,b\n1,2\nbad\n3,4\n")
    table = decant.read(path, rejects="bad.jsonl", quiet=True)
    assert [route(one).num_rows for one in (table.head(1), table, table)] == [1, 2, 2]
    assert route(table.head(1)).num_rows == 1
    assert Path("bad.jsonl").read_text().count("\n") == 1
    other = decant.read(path, rejects="bad.jsonl")
    for _ in range(2):
        with pytest.raises(FileExistsError):
            route(other)


def test_a_view_of_a_dict_is_copied():
    wanted = {"fare": None}
    table = decant.read(TRIPS, columns=wanted.keys())
    wanted["zone"] = None
    assert pickle.loads(pickle.dumps(table)).columns == ["fare"]


def test_a_forked_child_ends_beside_an_unfinished_stream():
    pq.write_table(pa.table({"n": range(100_000)}), "n.parquet")
    script = """
import os, signal, sys, decant
batches = decant.read(['n.parquet'] * 1000).to_batches()
batches.read_next_batch()
if os.fork() == 0:
    signal.alarm(10)
    sys.exit()
assert os.wait()[1] == 0
"""
    subprocess.run([sys.executable, "-c", script], env=program.PYTHON_ENVIRONMENT, check=True)


def test_many_tables_hold_few_files_open():
    before = len(list(Path("/proc/self/fd").iterdir()))
    tables = [decant.read(TRIPS, ["zip"]) for _ in range(100)]
    assert [table.columns for table in tables] == [["zip"]] * 100
    assert len(list(Path("/proc/self/fd").iterdir())) < before + 20
    assert pa.table(tables[0]).num_rows == pa.table(tables[-1]).num_rows == 12


def test_a_name_that_would_be_cut_is_refused():
    path = write("keys.jsonl", '{"a\\u0000b": 1}\n')
    with pytest.raises(decant.Error, match=r"NUL.*rename="):
        decant.read(path).to_arrow()
    assert decant.read(path, rename={"a\0b": "ab"}).columns == ["ab"]


def test_a_column_that_is_kept_does_not_hold_the_others(tmp_path):
    numbers = pa.array(range(500_000))
    table = pa.table({f"c{i}": numbers for i in range(40)}, metadata={"origin": "counted"})
    pq.write_table(table, tmp_path / "wide.parquet")

    def resident():
        return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")

    read = decant.read(tmp_path / "wide.parquet").to_arrow()
    assert read.equals(table)
    assert read.schema.metadata[b"origin"] == b"counted"
    kept, with_all = read["c7"], resident()
    del read
    deadline = time.monotonic() + 30
    while with_all - resident() <= table.nbytes * 3 // 4 and time.monotonic() < deadline:
        time.sleep(0.1)
    assert with_all - resident() > table.nbytes * 3 // 4
    assert kept.equals(table["c7"])


def test_long_batches_of_a_delta_table_come_under_its_types(tmp_path):
    rows = range(40_000)
    table = pa.table(
        {
            "name": pa.array([f"n{i}" if i % 7 else None for i in rows], pa.large_string()),
            "kind": pa.array([f"k{i % 3}" for i in rows], pa.large_string()),
            "count": pa.array([i % 100 for i in rows], pa.int16()),
        }
    )
    (tmp_path / "table").mkdir()
    pq.write_table(table, tmp_path / "table" / "rows.parquet")
    deltalake.convert_to_deltalake(tmp_path / "table")
    read = decant.read(tmp_path / "table").to_arrow()
    read.validate(full=True)
    assert read.to_pydict() == table.to_pydict()
