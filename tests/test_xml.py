"""XML against Python's parsers and pandas. transcripts/xml.txt has the rules and the messages."""

import bz2
import gzip
import json
import re
from pathlib import Path
from random import Random
from xml.etree import ElementTree
from xml.sax.saxutils import escape, quoteattr

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from corpus import each_file, needs_corpus, readings
from lxml import etree
from program import attempt, decant, read, refusal, write, write_stream
from random_tables import NAMES, STRINGS, random_fields, random_table
from values import assert_same_values
from xml_reference import assert_table_is, parse_rows

# By how a corpus file's name starts. The first that fits counts.
CORPUS_ROWS = {
    "ages": "person",
    "attributes": "note",
    "basket": "basket",
    "books-unicode": "書",
    "feed": "entry",
    "fias": "House",
    "map": "PMSetup",
    "mixed_children_as": "book",
    "mixed": "root",
    "nested": "parent",
    "null-empty": "row",
    "null-nested": "item",
    "null-numbers-2": "T",
    "processing": "foo",
    "struct": "Bar",
    "topics": "Topic",
    **dict.fromkeys(["books", "date", "time"], "book"),
    "": "ROW",
}
TEXTS = ["", " ", "a", " b ", "007", "a&b<c>", "x\ny", "Łódź 🙂", "<r>", "_x0041_"]
NO_DOCUMENTS = {
    "empty.xml": "the file is empty",
    **{f"fias_house.large.xml{end}": "line 182: more follows" for end in ["", ".gz", ".bz2"]},
}


@needs_corpus
@each_file(*(f"xml/spark-xml/{name}" for name in NO_DOCUMENTS))
def test_corpus_file_that_is_not_one_document(path):
    assert NO_DOCUMENTS[path.name] in refusal("cat", path)


@needs_corpus
@each_file("xml/spark-xml/*.xml*", leaving=NO_DOCUMENTS)
def test_corpus_file(path):
    opened = {".gz": gzip.decompress, ".bz2": bz2.decompress}.get(path.suffix, bytes)
    document = opened(path.read_bytes()).replace("\ufeff".encode(), b"")
    name = next(row for start, row in CORPUS_ROWS.items() if path.name.startswith(start))
    rows = parse_rows(document, name)
    assert rows
    for table in readings(path):
        assert_table_is(table, rows)
    decant("convert", path, "again.xml")
    assert_same_values(read("again.xml"), table)


def random_element(rng, name, depth):
    def text():
        return rng.choice(TEXTS) if name in "ar" else str(rng.randrange(-9, 99))

    opening = name + "".join(f" {key}={quoteattr(text())}" for key in "ak" if rng.random() < 0.1)
    if depth == 0 or (name != "r" and rng.random() < 0.7):
        content = rng.choice([escape(text()), f"<![CDATA[{text()}x]]>" if name == "a" else "1"])
    else:
        pieces = [
            random_element(rng, n, depth - 1) for n in rng.choices("abcr", k=rng.randrange(4))
        ]
        content = rng.choice(["", "\n  ", "<!-- <r> -->"]).join(pieces)
        content += " mixed" if name == "c" and rng.random() < 0.05 else ""
    return f"<{opening}>{content}</{name}>"


@pytest.mark.parametrize("seed", range(12))
def test_random_document(seed):
    rng = Random(seed)
    rows = [random_element(rng, "r", 3) for _ in range(rng.choice([2, 5, 60]))]
    document = "<all>" + "\n".join(rows) + "</all>"
    table = read(write("a.xml", document))
    assert_table_is(table, parse_rows(document, "r"))
    schema = write("schema.json", decant("schema", "a.xml", "--json").out)
    assert_same_values(read("a.xml", "--schema", schema), table)
    decant("convert", "a.xml", "b.xml", "--verify")
    assert_same_values(read("b.xml"), table)


def converted(name, *options):
    """By way of a file, so that types are guessed and parts are small."""
    result = decant("convert", name, "out.parquet", "--overwrite", "--threads", 3, *options)
    return pq.read_table("out.parquet"), result.err


ROWS = 120_000
DECOYS = {
    "comment": "<!-- <r><n>0</n></r> -->",
    "cdata": "<t><![CDATA[<r><n>0</n></r>]]></t>",
    "nested": "<t><r><n>0</n></r></t>",
}


@pytest.mark.parametrize("decoy", DECOYS)
def test_part_that_starts_at_what_only_looks_like_a_row(decoy):
    rows = "".join(f"<r>{DECOYS[decoy]}<n>{n}</n></r>\n" for n in range(ROWS))
    table, _ = converted(write("a.xml", f"<all>{rows}</all>"), "--select", "n")
    assert table["n"].to_pylist() == list(range(ROWS))


def test_rows_under_different_parents():
    def group(name):
        return f"<{name}>" + "".join(f"<r n='{n}'/>" for n in range(ROWS * 2)) + f"</{name}>"

    document = f"<all>{group('east')}<far>{group('west')}</far>{group('east')}</all>"
    write("a.xml", document)
    write("a.xml.gz", gzip.compress(document.encode(), 1))
    for name, row, groups in [("a.xml", "r", 3), ("a.xml.gz", "r", 3), ("a.xml", "west/r", 1)]:
        table, notices = converted(name, "--row", row)
        assert table["@n"].to_pylist() == list(range(ROWS * 2)) * groups
        assert ("/all/east/r/@n lies outside" in notices) == (groups == 1)
    assert "/all/east/r, /all/far/west/r" in refusal("convert", "a.xml", "a.parquet")


@pytest.mark.parametrize(
    ("late", "kind"),
    [
        ("<v>x</v>", "string"),
        ("<v>1</v><v>2</v>", "list<element: int64>"),
        ("<v u='g'/>", "struct<@u: string, #text: int64>"),
        ("<v>a<b/></v>", "struct<#xml: string>"),
    ],
)
def test_one_row_in_the_middle_changes_the_type(late, kind):
    """The values start after the sample, so only a part that converts sees them."""
    rows = ["<r><v/><w>some more text</w></r>"] * ROWS
    rows[ROWS // 3], rows[-ROWS // 10] = "<r><v>5</v></r>", f"<r>{late}</r>"
    table, _ = converted(write("a.xml", f"<all>{''.join(rows)}</all>"))
    assert str(table["v"].type) == kind
    assert "5" in str(table["v"][ROWS // 3])
    assert_same_values(table, read("a.xml"))


def test_lines_of_errors_and_rejects_far_into_the_file():
    rows = [f"<r>\r\n<n>{n}</n></r>\r\n" for n in range(ROWS)]
    rows[100_000] = "<r>\r\n<n>x</n></r>\r\n"
    write("a.xml", f"<?xml version='1.0'?>\r\n<all>\r\n{''.join(rows)}</all>")
    table, _ = converted("a.xml", "--cast", "n=int32", "--rejects", "bad.jsonl")
    assert table.num_rows == ROWS - 1
    assert json.loads(Path("bad.jsonl").read_text())["line"] == 200_003
    write("b.xml", Path("a.xml").read_bytes().replace(b">x<", b">&<"))
    assert "b.xml, line 200004: " in refusal("count", "b.xml")


@pytest.mark.parametrize(
    ("declared", "codec", "word"),
    [
        ("ISO-8859-1", "latin1", "größe"),
        ("windows-1252", "cp1252", "5€"),
        ("Shift_JIS", "shift_jis", "日本"),
        ("UTF-8", "utf-8-sig", "Łódź🙂"),
        ("utf-16", "utf-8", "Łódź🙂"),
        *[("UTF-16", codec, "Łódź🙂") for codec in ["utf-16", "utf-16-le", "utf-16-be"]],
        ("UTF-32", "utf-32", "Łódź🙂"),
    ],
)
def test_encoding(declared, codec, word):
    document = f"<?xml version='1.0' encoding='{declared}'?>\n<a><r k='{word}'/><r>{word}</r></a>"
    table = read(write("a.xml", document.encode(codec)))
    assert table.to_pydict() == {"@k": [word, None], "#text": [None, word]}


LAUGHS = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
WIDE = "".join(f"<c{n}/>" for n in range(1001))
UNBOUNDED = {
    "laughs": (f'<!DOCTYPE a [<!ENTITY e0 "ha">{LAUGHS}]><a><r>&e9;</r></a>', "expand the text"),
    "long entity": (
        f'<!DOCTYPE a [<!ENTITY e "{"x" * 100_000}">]><a><r k="{"&e;" * 100_000}"/></a>',
        "expand the text",
    ),
    "long default": (
        f'<!DOCTYPE a [<!ATTLIST r k CDATA "{"x" * 500_000}">]><a>{"<r/>" * 100_000}</a>',
        "expand the text",
    ),
    "depth": ("<a>" * 100_000, "over 1,000 levels"),
    "names": (f"<a><r><w k='1'>{WIDE}</w></r><r/></a>", "too many different names"),
    "fields": (
        "<a>"
        + "".join(f"<r><a{n % 99}><b{n // 99}/></a{n % 99}></r>" for n in range(20_000))
        + "</a>",
        "too many different names",
    ),
    "rows in an entity": ('<!DOCTYPE a [<!ENTITY e "<r/><r/>">]><a>&e;</a>', "holds a row"),
}


@pytest.mark.parametrize("name", UNBOUNDED)
def test_limit(name):
    document, reason = UNBOUNDED[name]
    assert reason in refusal("convert", write("a.xml", document), "a.parquet")


def test_what_is_too_deep_or_too_wide_for_columns_is_markup():
    deep = "<d k='1'>" * 900 + "x" + "</d><d/>" * 900
    document = f"<a><r>{deep}<w>{WIDE}</w></r><r/></a>"
    table, _ = converted(write("a.xml", document))
    assert table["w"][0].as_py() == {"#xml": WIDE}
    decant("convert", "out.parquet", "b.xml")
    rows = [ElementTree.parse(name).find("r") for name in ["a.xml", "b.xml"]]
    assert len({tuple((e.tag, e.get("k"), e.text) for e in row.iter()) for row in rows}) == 1


def test_cuts_and_flipped_bits():
    """What Python's parser refuses is refused, with a line."""
    rng = Random(0)
    whole = f"<all>{''.join(random_element(rng, 'r', 2) for _ in range(20))}</all>".encode()
    for turn in range(45):
        at = rng.randrange(1, len(whole))
        flipped = bytes([whole[at] ^ 1 << rng.randrange(8)])
        damaged = whole[:at] if turn % 3 == 0 else whole[:at] + flipped + whole[at + 1 :]
        result = attempt("cat", write("a.xml", damaged), "--row", "r")
        try:
            ElementTree.fromstring(damaged)
        except ElementTree.ParseError:
            assert result.status == 2
            assert re.search(r"a\.xml, line \d+", result.err), result.err
        else:
            assert result.status == 0, result.err


@pytest.mark.parametrize("seed", range(8))
def test_other_parsers_read_any_table(seed):
    rng = Random(seed)
    table = random_table(rng, random_fields(rng, 10, depth=3), [30])
    decant("convert", write_stream("a.arrows", table), "a.xml", "--out-row", "line")
    for parser in (ElementTree, etree):
        assert [row.tag for row in parser.parse("a.xml").getroot()] == ["line"] * 30


def test_any_name_and_string_in_any_role():
    names = [*NAMES, "", "xmlns", "xsi:nil", "_x0041_", "_x0041 ", "🙂", "-", "#text", "#xml"]
    strings = [*STRINGS, None, "]]>", "_x0001_", "_x005F_", "_x0001\x02", "\ufffe\uffff", "\t\n"]
    columns = dict.fromkeys([*names, *(f"@{name}" for name in names)], strings)
    columns["list"] = [[{"#text": [text], "@a": [text]}] for text in strings]
    table = pa.table(columns)
    source = write_stream("a.arrows", table)
    decant("convert", source, "a.xml")
    schema = write("schema.json", decant("schema", source, "--json").out)
    assert_same_values(read("a.xml", "--schema", schema), table)
    for row, text in zip(etree.parse("a.xml").getroot(), strings, strict=True):
        if not re.search("[\0-\2\x1f\ufffe]|_x", text or ""):
            assert row.findtext("größe") == row.get("größe") == text


@pytest.mark.parametrize("as_attributes", [False, True])
def test_pandas_both_ways(as_attributes):
    frame = pd.DataFrame({"n": [1, 2, 3], "x": [0.5, None, -1e300], "word": ["a&b", "<Łódź>", "c"]})
    frame.to_xml("a.xml", index=False, attr_cols=list(frame) if as_attributes else None)
    table = read("a.xml")
    assert table.column_names == [("@" if as_attributes else "") + name for name in frame]
    assert table.rename_columns(list(frame)).to_pandas().equals(frame)
    decant("convert", "a.xml", "b.xml")
    assert pd.read_xml("b.xml").equals(frame)


@pytest.mark.parametrize("other", ["<way id='1'/>", "<way><nd/></way><node id='1'/>"])
@pytest.mark.parametrize("threads", ["1", "4"])
def test_second_element_that_repeats_late(other, threads):
    nodes = "<node id='1'/>" * 100_000
    write("a.xml", f"<osm>{nodes}{other * 3}{nodes}</osm>")
    assert "could be the row: /osm/node, /osm/way" in refusal(
        "count", "a.xml", "--threads", threads
    )
    assert decant("count", "a.xml", "--row", "way").out == b"3\n"


def test_late_elements_that_differ_are_not_rows_wherever_a_block_ends():
    others = "".join(f"<o{n} k='1'/>" for n in range(50_000))
    write("a.xml", f"<osm>{'<node k="1"/>' * 100_000}{others}</osm>")
    assert decant("count", "a.xml").out == b"100000\n"


def test_each_block_gets_what_it_needs_of_the_dtd():
    many = "".join(f'<!ENTITY e{n} "v{n}">' for n in range(10_000))
    dtd = f"""<!-- <!ENTITY a "no"> --><!DOCTYPE all SYSTEM "a[>.dtd" [<?x '?>{many}
        <!ENTITY % a "no"><!-- it's <!ENTITY a "no"> --><!ENTITY\na '"]>&e1;&#38;e2;'>
        <!ENTITY a "no"><!ENTITY d "&e3;"><!ELEMENT r ANY><!ATTLIST r k CDATA "&d;>">]>"""
    rows = "".join(f"<r><v>&e{n // 4};</v><w>&a;</w></r>" for n in range(40_000))
    assert read(write("a.xml", f"{dtd}<all>{rows}</all>")).to_pylist() == [
        {"@k": "v3>", "v": f"v{n // 4}", "w": '"]>v1v2'} for n in range(40_000)
    ]


def test_names_are_refused_before_they_are_all_gathered():
    rows = "".join(f"<r><a{n % 900}><b{n // 900}/></a{n % 900}></r>" for n in range(150_000))
    write("a.xml", f"<all>{rows}<broken</all>")
    assert "too many different names" in refusal("cat", "a.xml")


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("<a><r k='1'/><r k='2'/></a>", ["@k"]),
        ("\n<!-- a, b -->\n<a>\n<r><k>1</k></r>\n</a>", ["k"]),
        ("<DATE>\t<OPEN>\n1\t2\n", ["<DATE>", "<OPEN>"]),
    ],
)
def test_pipe_without_a_declaration(text, names):
    assert list(json.loads(decant("cat", "-", stdin=text.encode()).out.splitlines()[0])) == names
