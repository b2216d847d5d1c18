"""What a person sees: the aligned table and the progress bar."""

import re

from program import on_terminal, write


def test_table_is_aligned_by_display_width():
    write("a.csv", "city,count\n日本,5\nŁódź x,12345678\n")
    status, shown = on_terminal("head", "a.csv")
    lines = shown.splitlines()
    assert status == 0
    assert lines[0] == "city       count"
    assert lines[-2:] == ["日本           5", "Łódź x  12345678"]


def test_table_shortens_long_values_and_escapes_control_characters():
    write("a.csv", f'note\n{"x" * 500}\n"\x1b[2J\nnext"\n')
    _, shown = on_terminal("cat", "a.csv")
    assert "x…" in shown
    assert "\x1b" not in shown
    assert "next" in shown.splitlines()[-1]
    assert "[2J" in shown.splitlines()[-1]


def test_a_named_format_is_printed_unless_it_is_binary():
    write("a.csv", "a\n1\n")
    assert on_terminal("cat", "a.csv", "--to", "jsonl") == (0, '{"a":1}\n')
    assert on_terminal("cat", "a.csv", "--to", "parquet") == (2, "")
    assert on_terminal("convert", "a.csv", "-", "--to", "csv", "--compression", "gzip") == (2, "")


def slow_conversion(*options):
    """A full pipe holds the job up, so the bar is due however fast the machine is."""
    write("a.csv", "word\n" + f"{'w' * 99}\n" * 120_000)
    arguments = ["convert", "a.csv", "-", "--to", "csv", *options]
    return on_terminal(*arguments, stream="stderr", wait=0.3)


def test_progress_bar_is_wiped_before_the_summary():
    status, shown = slow_conversion()
    assert status == 0
    assert re.search(r"\[#* *\] +\d+%  [\d,]+ rows", shown)
    assert shown.rpartition("\r\x1b[K")[2].startswith("decant: wrote 120,000 rows")


def test_quiet_shows_nothing():
    assert slow_conversion("--quiet") == (0, "")


def test_table_escapes_what_would_reverse_the_line():
    write("a.csv", "name\nreport\u202efdp.exe\n")
    assert "report\\xe2\\x80\\xaefdp.exe" in on_terminal("cat", "a.csv")[1]
