"""Hive's TEXTFILE: its delimiters, nulls and escapes, and what its text cannot hold."""

import gzip
import json
import zlib
from datetime import UTC, date, datetime
from decimal import Decimal
from pathlib import Path
from random import Random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from corpus import each_file, needs_corpus
from program import attempt, capped, decant, json_lines, read, refusal, write, write_stream
from random_tables import STRINGS
from values import assert_same_values

CONTROLS = str.maketrans("|~^`", "\1\2\3\4")


def hive(*lines, name="000000_0", end="\n"):
    """In these lines | stands for Ctrl-A, and ~, ^ and ` for the next three."""
    return write(name, "".join(line.translate(CONTROLS) + end for line in lines))


def rows(*arguments, **options):
    return [tuple(row.values()) for row in read(*arguments, **options).to_pylist()]


VALUES = [
    ("tinyint", "-128", -128),
    ("bigint", "9223372036854775807", 2**63 - 1),
    ("int", "", None),
    ("boolean", "TRUE", True),
    ("float", "1.5E10", 15000000512.0),
    ("double", "-Infinity", float("-inf")),
    # Java 8 prints this for a double whose nearest digits end in 5.
    ("double", "1.9400994884341944E25", 1.9400994884341945e25),
    ("decimal(9,2)", "1.5", Decimal("1.50")),
    ("string", "", ""),
    ("string", ' "a" \\n ', ' "a" \\n '),
    ("string", "\\N", None),
    ("string", " \\N", " \\N"),
    ("char(4)", "ab  ", "ab  "),
    ("binary", "/wA=", b"\xff\x00"),
    ("binary", "not base64!", b"not base64!"),
    ("date", "0001-01-01", date(1, 1, 1)),
    ("timestamp", "9999-12-31 23:59:59.5", datetime(9999, 12, 31, 23, 59, 59, 500000)),
    (
        "timestamp with local time zone",
        "2020-01-02 03:00:00.0 UTC",
        datetime(2020, 1, 2, 3, tzinfo=UTC),
    ),
    ("void", "\\N", None),
    ("array<string>", "", []),
    ("array<string>", "\\N", None),
    ("array<string>", "~a~\\N", ["", "a", None]),
    ("array<string>", "NULL", ["NULL"]),
    ("array<int>", "NULL", [None]),
    ("array<array<int>>", "1^2~~\\N~3", [[1, 2], [], None, [3]]),
    ("map<string,string>", "a^b^c~d~^~a^\\N", [("a", "b\3c"), ("d", None), ("", ""), ("a", None)]),
    ("map<int,array<int>>", "1^2`3", [(1, [2, 3])]),
    ("struct<a:int,b:array<int>>", "\\N~1^2", {"a": None, "b": [1, 2]}),
    ("struct<a:int>", "\\N~", {"a": None}),
    ("struct<a:int,b:int>", "1", {"a": 1, "b": None}),
    ("uniontype<int,array<string>>", "1~a^b", ["a", "b"]),
    ("uniontype<int,string>", "\\N", None),
]


def test_values_of_each_type():
    schema = ", ".join(f"c{i} {kind}" for i, (kind, _, _) in enumerate(VALUES))
    name = hive("|".join(text for _, text, _ in VALUES), "|".join(["\\N"] * len(VALUES)))
    assert rows(name, "--schema", schema) == [
        tuple(value for _, _, value in VALUES),
        (None,) * len(VALUES),
    ]


@pytest.mark.parametrize(
    ("kind", "text", "words"),
    [
        ("int", "1.5", "does not fit int32"),
        ("tinyint", "128", "does not fit int8"),
        ("int", "NULL", "does not fit int32"),
        ("decimal(4,1)", "1.25", "does not fit decimal"),
        ("int not null", "\\N", "a value is missing"),
        ("int not null", "", "a value is missing"),
        ("timestamp", "2020-01-02 03:04:05.123456789", "timestamp(9)"),
        ("timestamp with local time zone", "2020-01-02 03:04:05.0 US/Pacific", "in UTC"),
        ("binary", "hello", "base64"),
        ("array<map<int,int>>", "1`2~3`x", "does not fit int32"),
        ("map<string,int>", "\\N^1", "key is null"),
        ("map<int,int>", "1^1~", "key is null"),
        ("struct<a:int,b:int>", "1~2~3", "has 3 fields, not 2"),
        ("uniontype<int,string>", "2~a", "tags"),
    ],
)
def test_bad_value_is_refused_or_set_aside(kind, text, words):
    good = "7" if kind == "int not null" else "\\N"
    name = hive(f"1|{good}", f"2|{text}", f"3|{good}")
    options = ["--schema", f"id int, v {kind}"]
    message = refusal("cat", name, *options)
    assert "line 2, column 'v'" in message
    assert words in message
    assert read(name, *options, "--rejects", "bad.jsonl")["id"].to_pylist() == [1, 3]
    assert [row["line"] for row in json_lines(Path("bad.jsonl").read_text())] == [2]


def test_casts_work_from_the_text():
    name = hive("007|1.26|2020-01-02 03:04:05.123456789|1~2")
    casts = ["a=string", "b=decimal(3,1)", "t=timestamp[ns]", "l=json"]
    schema = "a int, b decimal(3,1), t timestamp, l array<int>"
    out = decant("cat", name, "--schema", schema, *(f"--cast={cast}" for cast in casts)).out
    assert json.loads(out) == {
        "a": "007",
        "b": 1.3,
        "t": "2020-01-02T03:04:05.123456789",
        "l": [1, 2],
    }


@pytest.mark.parametrize("schema", [[], ["--schema", "a bigint, b string"]])
def test_short_long_and_cut_rows(schema):
    result = decant("cat", hive("1|x", "2", "", "4|"), *schema, "--to", "csv", "--no-out-header")
    assert result.out == b'1,x\n2,\n,\n4,""\n'
    assert "fewer fields" in result.err
    assert rows(hive("1|x", "", "2|y"), *schema, "--drop-empty-rows") == [(1, "x"), (2, "y")]
    assert "line 2: the row has 3 fields, not 2" in refusal("cat", hive("1|x", "2|y|z"), *schema)
    assert rows(hive("1|x", "2|y|z", "3|w"), *schema, "--rejects", "bad") == [(1, "x"), (3, "w")]
    assert "line 2: the file is cut" in refusal("cat", hive("1|x\n2", end=""), *schema)
    assert rows(hive("1|x\r\n2|y\r3|z", end=""), *schema) == [(1, "x"), (2, "y"), (3, "z")]


def test_types_come_from_the_whole_input_without_a_schema():
    lines = [f"{i}|{i}|2020-01-02|\\N" for i in range(60_000)]
    table = read(hive(*lines, '\\N|1.5|\\N|"a"'))
    kinds = [pa.int64(), pa.float64(), pa.date32(), pa.string()]
    assert table.schema == pa.schema((f"_c{i}", kind) for i, kind in enumerate(kinds))
    assert list(table.slice(60_000).to_pylist()[0].values()) == [None, 1.5, None, '"a"']
    assert read(hive("id|tree", "1|ash"), "--header").to_pylist() == [{"id": 1, "tree": "ash"}]


@pytest.mark.parametrize("schema", [[], ["--schema", "a string, b string"]])
def test_escapes_at_every_place_in_a_vector(schema):
    rng = Random(0)
    texts = ["x" + "".join(rng.choices("\\\1\n\rnN", k=rng.randrange(200))) for _ in range(300)]
    codes = str.maketrans({"\\": "\\\\", "\1": "\\\1", "\n": "\\n", "\r": "\\r"})
    lines = [f"{text.translate(codes)}\1\\N\n" for text in texts]
    got = rows(write("a.hive", "".join(lines) + "\\\\N\1end\\\n"), "--escape", "\\", *schema)
    assert got == [*((text, None) for text in texts), ("\\N", "end\\")]


def test_options_name_the_dialect():
    options = ["--from=hive", "--delimiter=tab", "--nested-delimiters", ",\\072", "--null=NA"]
    name = write("a.txt", "\\N\ta:1,b:NA\n")
    got = rows(name, *options, "--schema", "s string, m map<string,int>")
    assert got == [("\\N", [("a", 1), ("b", None)])]


def test_several_texts_for_null():
    options = ["--null=\\N", "--null=not recorded", "--schema", "a int, b array<string>"]
    got = rows(hive("not recorded|\\N~not recorded~", "\\N"), *options)
    assert got == [(None, [None, None, ""]), (None, None)]


def test_detection():
    text = b"1\1a,b\n"
    for name, content in [
        ("000000_0", text),
        ("a.txt", text),
        ("000000_0.gz", gzip.compress(text)),
        ("000000_0.deflate", zlib.compress(text)),
    ]:
        assert rows(write(name, content)) == [(1, "a,b")], name
    assert rows("-", stdin=text) == [(1, "a,b")]
    assert read(write("a.csv", b"a\1b,c\n1,2\n")).column_names == ["a\1b", "c"]

    statement = "create table t (a string, b string) row format delimited fields terminated by ';'"
    for name in ["part-00000", "a.csv", "a.dat"]:
        assert rows(write(name, '"x;y"\n'), "--schema", statement) == [('"x', 'y"')], name
    assert rows(write("export.csv", 'a,b\n"x",y\n'), "--schema", statement) == [("x", "y")]


def test_folder_of_hives_files_is_a_data_set():
    Path("t").mkdir()
    hive("1|a", name="t/000000_0")
    source = write("more.csv", "id,name\n2,b\n")
    decant("convert", source, "t", "--append")
    assert rows("t") == [(1, "a"), (2, "b")]
    assert "is hive" in refusal("convert", source, "t", "--append", "--to", "parquet")
    assert "own delimiters" in refusal("convert", "t", "--in-place")


def test_other_bytes_with_a_ctrl_a_are_not_overwritten():
    Path("t").mkdir()
    write("t/key", b"\xf7\1\x9c\n")
    source = write("a.csv", "id\n1\n")
    assert "no part of a data set" in refusal("convert", source, "t", "--to=hive", "--overwrite")


def test_diff_reads_it_under_the_options():
    pq.write_table(pa.table({"_c0": [1, None], "_c1": ["a", ""]}), "a.parquet")
    decant("diff", hive("1|a", "NA|"), "a.parquet", "--null", "NA")


def test_folder_of_a_partitioned_table():
    for folder in ["t/day=2024-01-31/shop=007", "t/day=2024-02-01/shop=__HIVE_DEFAULT_PARTITION__"]:
        Path(folder).mkdir(parents=True)
        hive("1|a~b", name=f"{folder}/000000_0")
        hive(name=f"{folder}/000001_0")
    statement = "CREATE TABLE t (id int, tags array<string>) PARTITIONED BY (day date, shop string)"
    first = (1, ["a", "b"], date(2024, 1, 31), "007")
    assert rows("t", "--schema", statement) == [first, (1, ["a", "b"], date(2024, 2, 1), None)]
    assert rows("t", "--schema", statement, "--where", "shop = '007'") == [first]
    assert read("t").column_names == ["_c0", "_c1", "day", "shop"]
    assert decant("count", "t").out == b"2\n"


def test_parts_do_not_depend_on_threads():
    rng = Random(1)
    table = pa.table(
        {
            "id": range(120_000),
            "s": rng.choices([None, *STRINGS], k=120_000),
            "l": [rng.choice([None, [], [1], [None], [*range(9)]]) for _ in range(120_000)],
        }
    )
    decant("convert", write_stream("a.arrows", table), "a.hive", "--out-escape=\\")
    options = ["--escape=\\", "--schema", "id bigint, s string, l array<bigint>"]
    for threads in (1, 3):
        assert_same_values(read("a.hive", *options, "--threads", threads), table)
    assert_same_values(read("a.hive", *options, "--select=l", "--limit=7"), table.select(["l"])[:7])


def test_written_text():
    table = pa.table(
        {
            "s": ["\ufeffa", None],
            "t": pa.array([1_500_000, None], pa.timestamp("us", "Asia/Kolkata")),
            "m": pa.array(
                [[("k", [1, None]), ("", [None])], []], pa.map_("string", pa.list_(pa.int8()))
            ),
            "o": [{"a": None}, None],
            "b": [b"\xff", b""],
        }
    )
    decant("convert", write_stream("a.arrows", table), "a.hive", "--verify")
    lines = "\ufeff\ufeffa|1970-01-01 00:00:01.500|k^1`\\N~^NULL|\\N~|/w==\n\\N|\\N||\\N|\n"
    assert Path("a.hive").read_text() == lines.translate(CONTROLS)


@pytest.mark.parametrize(
    ("good", "bad", "words"),
    [
        ("a\2\\", "a\1b", "holds a delimiter"),
        ("a\t", "a\rb", "holds a line end"),
        ("\\n", "\\N", "would read back as null"),
        (["a\3", "b"], ["a", "b\2"], "holds a delimiter"),
        ({"a": ["x", "y"]}, {"a": ["x", "\\N"]}, "would read back as null"),
    ],
)
def test_value_that_needs_an_escape(good, bad, words):
    table = pa.table({"id": range(3000), "v": [good, None] * 1400 + [bad] + [good] * 199})
    pq.write_table(table, "a.parquet")
    message = refusal("convert", "a.parquet", "a.hive")
    assert "row 2801, column 'v'" in message
    assert words in message
    assert "--out-escape" in message
    decant("convert", "a.parquet", "escaped.hive", "--out-escape", "\\", "--verify")
    decant("convert", "a.parquet", "others.hive", "--where", "id <> 2800", "--verify")


@pytest.mark.parametrize("bad", [[""], [None], [b""], [[]], [[None]]])
def test_list_that_the_text_cannot_hold(bad):
    source = write_stream("a.arrows", pa.table({"v": [bad * 2 if bad != [[None]] else [], bad]}))
    assert "row 2, column 'v': Hive's text cannot tell" in refusal("convert", source, "a.hive")
    decant("convert", source, "a.hive", "--cast", "v=json", "--verify")


def test_other_delimiters_and_nulls_are_written():
    source = write_stream("a.arrows", pa.table({"x": [0.5, None, 1.0], "s": ["null", "a,b", None]}))
    options = ["--out-delimiter=,", "--out-null=null", "--out-escape=\\", "--verify"]
    decant("convert", source, "a.hive", *options)
    assert Path("a.hive").read_text() == "0.5,n\\ull\nnull,a\\,b\n1.0,null\n"
    assert "row 1, column 'x'" in refusal("convert", source, "b.hive", "--out-delimiter=.")
    assert "row 3, column 'x'" in refusal("convert", source, "b.hive", "--out-null=1.0")


def test_nesting_past_the_usual_delimiters():
    value, kind = [1, 2], "array<bigint>"
    for _ in range(7):
        value, kind = [value, None], f"array<{kind}>"
    decant("convert", write_stream("a.arrows", pa.table({"v": [value]})), "a.hive", "--verify")
    assert Path("a.hive").read_text().count("[") == 8
    text = "1\x0b2" + "".join(f"{chr(level)}\\N" for level in range(8, 1, -1))
    assert rows(write("b.hive", text), "--schema", f"v {kind}") == [(value,)]
    too_deep = "v " + "array<" * 24 + "int" + ">" * 24
    assert "24 delimiters" in refusal("cat", "b.hive", "--schema", too_deep)


def test_any_text_gets_an_answer():
    rng = Random(2)
    schema = "a map<int,struct<x:array<string>,y:uniontype<int,binary>>>, b array<timestamp>"
    lines = ["".join(rng.choices("|~~^^`\5\\N01é", k=rng.randrange(12))) for _ in range(5000)]
    options = ["--schema", schema, "--escape=\\", "--rejects=bad.jsonl"]
    table = read(hive(*lines, name="a.hive"), *options)
    table.validate(full=True)
    assert 0 < table.num_rows == 5000 - len(Path("bad.jsonl").read_bytes().splitlines())
    assert attempt("validate", "a.hive", "--schema", schema).status == 1


@needs_corpus
@each_file("rcfile/hive/*.txt", "sequencefile/hive/*.txt", leaving=["numbers.txt"])
def test_corpus(path):
    lines = [line.split("\1") for line in path.read_text().splitlines()]
    got = rows(path)
    assert got == [
        tuple(type(v)(text) for v, text in zip(got[0], line, strict=True)) for line in lines
    ]
    assert isinstance(got[0][0], int)
    schema = ", ".join(f"c{i} string" for i in range(len(lines[0])))
    decant("convert", path, "copy.hive", "--schema", schema)
    assert Path("copy.hive").read_bytes() == path.read_bytes()


def test_partition_column_in_upper_case():
    Path("t/day=7").mkdir(parents=True)
    hive("1|a", name="t/day=7/000000_0")
    schema = ["--schema", "CREATE TABLE T (ID INT, NAME STRING) PARTITIONED BY (DAY INT)"]
    assert rows("t", *schema) == [(1, "a", 7)]
    assert rows("t", *schema, "--select", "ID,DAY", "--where", "DAY = 7") == [(1, 7)]


def test_first_row_is_not_lost_as_a_header():
    source = write("000000_0", "1\n2\n")
    schema = ["--schema", "create table t (a int)"]
    assert "--from hive" in refusal("count", source, *schema)
    assert "--from hive" in refusal("cat", source, *schema, "--select", "a")


def test_exported_header_is_no_row():
    statement = "create table t (a string, b string) row format delimited fields terminated by ','"
    assert rows(write("export.csv", 'a,b\n"x",y\n'), "--schema", statement) == [("x", "y")]


def test_sparks_counter_is_no_extension():
    Path("t").mkdir()
    hive("1|a", name="t/part-00000-5f.c000")
    decant("convert", write("more.csv", "id,name\n2,b\n"), "t", "--append")
    assert not list(Path("t").glob("*.parquet"))
    assert sorted(rows("t")) == [(1, "a"), (2, "b")]


def test_text_that_begins_like_orc():
    assert rows(hive("ORCL|1")) == [("ORCL", 1)]


def test_append_to_a_table_with_its_own_delimiter():
    Path("t").mkdir()
    write("t/000000_0", "1,a\n")
    append = ["convert", write("more.csv", "id,name\n2,b\n"), "t", "--append"]
    assert "--out-delimiter" in refusal(*append)
    assert "--out-delimiter" in refusal(*append, "--to", "hive")
    decant(*append, "--to", "hive", "--out-delimiter", ",")
    statement = "create table t (a int, b string) row format delimited fields terminated by ','"
    assert rows("t", "--schema", statement) == [(1, "a"), (2, "b")]


def test_append_to_a_table_of_deflated_text():
    Path("t").mkdir()
    write("t/000000_0.deflate", zlib.compress(b"1\x01a\n"))
    decant("convert", write("more.csv", "id,name\n2,b\n"), "t", "--append")
    assert rows("t", "--schema", "a int, b string") == [(1, "a"), (2, "b")]


def test_another_serde_is_refused():
    serde = "org.apache.hadoop.hive.serde2.OpenCSVSerde"
    statement = f"create table t (a string, b string) row format serde '{serde}'"
    assert "OpenCSVSerde" in refusal("cat", write("a.hive", '"x","y"\n'), "--schema", statement)


def test_empty_items_of_a_wide_struct_are_refused_before_they_fill_memory():
    fields = ",".join(f"f{i}:bigint" for i in range(300))
    job = "convert", write("a.hive", "\2" * 2**20 + "\n"), "a.parquet"
    message = refusal(*job, f"--schema=a array<struct<{fields}>>", preexec_fn=capped())
    assert "over 256 times its size" in message
