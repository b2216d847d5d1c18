"""The commands as functions: keywords, reports, exceptions, threads and Ctrl-C."""

import ctypes
import errno
import html
import json
import locale
import pickle
import re
import signal
import subprocess
import sys
import threading
import time
from decimal import Decimal
from pathlib import Path

import program
import pyarrow.parquet as pq
import pytest
from program import PYTHON_ENVIRONMENT, ROOT, write

import decant
from decant import _native
from tools import keyword_types

TRIPS = ROOT / "examples" / "trips.csv"
COMMANDS = [name for name in keyword_types.FUNCTIONS if name not in ("read", "write")]


def printed(*arguments):
    return program.attempt(*arguments).out.decode()


@pytest.mark.parametrize("command", COMMANDS)
def test_every_option_is_a_keyword(command):
    options = re.findall(r"(?m)^  (?:-\w, +| +)--([a-z-]+)", printed(command, "--help"))
    expected = {option.removeprefix("no-").replace("-", "_") for option in options}
    keywords = [name for name, *_ in _native.keywords(command)]
    assert {name.rstrip("_") for name in keywords} == expected - {"help", "json", "output"}
    assert all(f"    {name}: " in getattr(decant, command).__doc__ for name in keywords)


def test_the_types_of_the_keywords_are_current():
    assert keyword_types.TARGET.read_text() == keyword_types.module_text(_native.keywords)


def test_keywords_of_each_kind():
    write("odd.data", "skipped\n1;NA;x\n2;-;y\n")
    decant.convert(
        Path("odd.data"),
        "out.txt",
        from_="csv",
        to="csv",
        delimiter=";",
        header=False,
        skip_rows=1,
        null=["NA", "-"],
        cast={"column_1": "float"},
        rename={"column_3": 'a="b", c'},
        derive={"twice=": "column_1 * 2"},
        sort_by=['a="b", c:desc'],
        out_null="?",
        memory="64MB",
        limit=None,
        overwrite=False,
    )
    assert Path("out.txt").read_text() == (
        'column_1,column_2,"a=""b"", c",twice=\n2.0,?,y,4.0\n1.0,?,x,2.0\n'
    )
    decant.convert(
        write("fixed.txt", "ab12\n"),
        "out.txt",
        to="csv",
        widths=[2, 2],
        header=False,
        out_header=False,
        overwrite=True,
    )
    assert Path("out.txt").read_text() == "ab,12\n"


@pytest.mark.parametrize(
    ("keywords", "failure", "message"),
    [
        ({"compresion": "zstd"}, TypeError, "'compresion'. Did you mean 'compression'"),
        ({"json": True}, TypeError, "unexpected keyword"),
        ({"limit": 1.5}, TypeError, "limit takes int, not float"),
        ({"limit": True}, TypeError, "limit takes int, not bool"),
        ({"verify": "no"}, TypeError, "verify takes bool, not str"),
        ({"select": [1]}, TypeError, r"select takes Iterable\[str\], not int"),
        ({"sort_by": {"fare": "desc"}}, TypeError, r"sort_by takes Iterable\[str\], not dict"),
        ({"where": ["a"]}, TypeError, "where takes str, not list"),
        ({"select": []}, decant.Error, "no column"),
        ({"limit": -1}, decant.Error, "limit= takes a whole number from 0"),
        ({"memory": "lots"}, decant.Error, "memory= takes a size"),
        ({"select": ["--null"]}, decant.Error, "select= names '--null'"),
    ],
)
def test_a_wrong_keyword_is_named(keywords, failure, message):
    with pytest.raises(failure, match=message):
        decant.convert(TRIPS, "trips.parquet", **keywords)
    assert list(Path().iterdir()) == []


def test_several_inputs_never_lose_the_last_to_the_output():
    inputs = [write("a.csv", "n\n1\n"), write("b.csv", "n\n2\n")]
    with pytest.raises(TypeError, match="needs an output"):
        decant.convert(inputs, overwrite=True)
    summary = decant.convert(inputs, "both/")
    assert (summary.rows, summary["columns"], summary.files) == (2, 1, 1)
    assert repr(summary).startswith("wrote 2 rows and 1 column to both/")
    assert decant.convert("both", in_place=True).rows == 2


def test_reports_are_the_command_lines():
    decant.convert(TRIPS, "trips.parquet")
    decant.convert(TRIPS, "cheap.orc", where="fare < 20", select=["trip_id", "fare"])
    pair = ["trips.parquet", "cheap.orc"]
    for report, arguments, is_yes in [
        (decant.inspect("trips.parquet", scan=True), ["inspect", pair[0], "--scan"], True),
        (decant.diff(TRIPS, pair[0]), ["diff", TRIPS, pair[0]], True),
        (decant.diff(*pair, key=["trip_id"]), ["diff", *pair, "--key=trip_id"], False),
        (decant.compat(pair, mode="backward"), ["compat", *pair, "--mode=backward"], True),
    ]:
        assert report == json.loads(printed(*arguments, "--json"))
        assert repr(report) + "\n" == printed(*arguments)
        assert bool(report) is is_yes
        assert pickle.loads(pickle.dumps(report)) == report
    assert not decant.compat([write("a.csv", "n\nx\n"), write("b.csv", "n\n1\n")], mode="full")
    assert decant.count(TRIPS) == 12
    assert decant.schema(TRIPS) == printed("schema", TRIPS, "--json")
    assert decant.schema(TRIPS, as_="sql") == printed("schema", TRIPS, "--as=sql")
    assert decant.formats() == json.loads(printed("formats", "--json"))


def test_a_report_keeps_every_digit():
    long = "1.0000000000000000000001"
    report = decant.diff(write("a.csv", f"n\n{long}\n"), write("b.csv", "n\n1.5\n"))
    assert repr(Decimal(long)) in repr(report.first_differences)


def test_validate_reports_each_file():
    decant.convert(TRIPS, "whole.parquet")
    write("cut.parquet", Path("whole.parquet").read_bytes()[:-9])
    assert decant.validate("whole.parquet")
    report = decant.validate(["whole.parquet", "cut.parquet"], quiet=True)
    assert not report
    assert [file["verdict"] for file in report.files] == ["whole", "invalid"]


def test_pack_and_unpack():
    Path("notes").mkdir()
    write("notes/a.txt", "first")
    assert decant.pack("notes", "notes.seq") == {"files": 1, "bytes": 5}
    decant.unpack("notes.seq", "again")
    assert Path("again/a.txt").read_text() == "first"


def test_advice_shows_its_page_in_a_notebook():
    advice = decant.advise(
        TRIPS, formats=["parquet:zstd", "csv"], price_per_gb=0.02, rows_per_day=10, report="a.html"
    )
    assert advice.recommendation["winner"] in [each["name"] for each in advice.candidates]
    frame = re.fullmatch(
        r'<iframe sandbox [^<>]*srcdoc="([^"<>]*)"></iframe>', advice._repr_html_()
    )
    assert html.unescape(frame[1]) == Path("a.html").read_text()


def test_an_exception_carries_its_address():
    with pytest.raises(decant.Error, match="rejects=FILE sets bad rows aside") as caught:
        decant.convert(write("ages.csv", "age\n12\n300\n"), "ages.orc", cast={"age": "int8"})
    for error in [caught.value, pickle.loads(pickle.dumps(caught.value))]:
        assert (error.file, error.line, error.column, error.text) == ("ages.csv", 3, "age", "300")
        assert (error.reason, error.offset) == ("this value does not fit int8", None)


def test_failures_of_the_system_are_pythons_too():
    for call in [decant.read, decant.count, decant.inspect]:
        with pytest.raises(FileNotFoundError, match=r"absent\.csv") as caught:
            call("absent.csv")
        assert isinstance(pickle.loads(pickle.dumps(caught.value)), decant.Error)
    with pytest.raises(OSError, match="No space") as caught:
        decant.convert(TRIPS, "/dev/full", to="csv")
    assert caught.value.errno == errno.ENOSPC


def test_explain_goes_to_standard_error(capsys):
    decant.count(TRIPS, explain=True)
    assert "decant: files: read 1, skipped 0\n" in capsys.readouterr().err


def test_the_locale_is_left_alone():
    before = locale.setlocale(locale.LC_CTYPE)
    locale.setlocale(locale.LC_CTYPE, "C")
    try:
        assert repr(decant.read(write("a.csv", "都,n\nx,1\n"))).startswith("都      ")
        assert locale.setlocale(locale.LC_CTYPE) == "C"
    finally:
        locale.setlocale(locale.LC_CTYPE, before)


def test_another_user_of_libhdf5_keeps_its_plug_ins():
    """In a conda environment, h5py shares the library."""
    library, state = ctypes.CDLL(_native.__file__), ctypes.c_uint()
    decant.convert(TRIPS, "trips.h5")
    assert decant.count("trips.h5") == 12
    assert library.H5PLget_loading_state(ctypes.byref(state)) == 0
    assert state.value != 0


def test_other_threads_run_meanwhile():
    """The job cannot end unless Python feeds its pipe."""
    subprocess.run(["mkfifo", "pipe"], check=True)
    feeder = threading.Timer(0.05, write, ["pipe", "n\n1\n"])
    feeder.start()
    decant.convert("pipe", "numbers.parquet")
    feeder.join()
    assert pq.read_table("numbers.parquet")["n"].to_pylist() == [1]


# Each would take minutes: it reads one file a hundred thousand times.
ENDLESS = {
    "convert": "decant.convert(paths, 'out.csv.gz')",
    "folder": "decant.convert(paths, 'out', partition_by=['k'], sort_by=['k'])",
    "validate": "decant.validate(paths)",
    "to_arrow": "decant.read(paths, where='n % 1000 = 1001').to_arrow()",
    "stream": "pyarrow.table(decant.read(paths, where='n % 1000 = 1001'))",
    "write": "decant.write(decant.read(paths), 'out.csv.gz')",
}


@pytest.mark.parametrize("call", ENDLESS.values(), ids=ENDLESS)
def test_ctrl_c_stops_a_job_and_leaves_nothing(call):
    decant.convert(
        write("n.csv", "n,k\n" + "".join(f"{i},{i % 3}\n" for i in range(500_000))), "n.parquet"
    )
    before = sorted(Path().iterdir())
    script = f"""
import time, decant, pyarrow
paths = ['n.parquet'] * 100_000
try:
    print(flush=True)
    try:
        {call}
    finally:
        time.sleep(0)
except KeyboardInterrupt:
    print(decant.count('n.parquet'))
"""
    command = [sys.executable, "-c", script]
    with subprocess.Popen(command, env=PYTHON_ENVIRONMENT, stdout=subprocess.PIPE) as process:
        try:
            process.stdout.readline()
            time.sleep(1)
            process.send_signal(signal.SIGINT)
            assert process.communicate(timeout=30)[0] == b"500000\n"
        finally:
            process.kill()
    assert sorted(Path().iterdir()) == before


def test_a_signal_stops_a_diff():
    decant.convert(write("n.csv", "n\n" + "".join(f"{i}\n" for i in range(500_000))), "n.parquet")
    Path("many").mkdir()
    for i in range(5000):
        Path(f"many/{i}.parquet").hardlink_to("n.parquet")
    script = """
import signal, sys, decant
signal.signal(signal.SIGALRM, lambda *_: sys.exit())
signal.alarm(1)
decant.diff('many', 'many')
sys.exit(1)
"""
    subprocess.run([sys.executable, "-c", script], env=PYTHON_ENVIRONMENT, check=True, timeout=10)


@pytest.mark.parametrize("use", ["batches.read_all()", "decant.write(table, 'out.csv')"])
def test_ctrl_c_while_one_batch_is_awaited(use):
    decant.convert(write("n.csv", "n\n" + "".join(f"{i}\n" for i in range(500_000))), "n.parquet")
    script = f"""
import signal, sys, time, decant
table = decant.read(['n.parquet'] * 500, sort_by='n')
batches = table.to_batches()
signal.signal(signal.SIGALRM, signal.default_int_handler)
signal.setitimer(signal.ITIMER_REAL, 0.5)
try:
    try:
        {use}
    finally:
        time.sleep(0)
except KeyboardInterrupt:
    sys.exit()
sys.exit(1)
"""
    subprocess.run([sys.executable, "-c", script], env=PYTHON_ENVIRONMENT, check=True, timeout=60)
