"""The formats that are cut into parts at any byte.

The first commands of each target set bad rows aside, so that an input with some reaches the rest.
"""

import json
from pathlib import Path
from random import Random

import har_files
import pyarrow as pa
from program import decant, write, write_stream
from random_tables import LEAVES, random_table
from sample_tables import NESTED
from target import Target, reading, tables, written

HIVE_COLUMNS = (
    "--schema=id bigint, city string, fare double, paid boolean, tip decimal(3,2), day date, "
    "`at` timestamp, stops array<struct<n:bigint,tags:array<string>>>, counts map<string,int>"
)
HIVE_RARITIES = (
    "--schema=a tinyint, b binary, c float, d char(3), e uniontype<int,string,array<date>>, "
    "f map<int,struct<x:decimal(38,9),y:timestamp>>"
)
GOING_ON = ["--rejects=rejects.jsonl", "--overwrite"]
CASTS = ["--cast=id=uint8", "--cast=fare=decimal(5,1)", "--cast=at=timestamp[s]"]
DATES = "--date-format=%d/%m/%y %H:%M:%S.%f%z"


def of_every_type(seed):
    fields = [pa.field(f"c{i}", leaf) for i, leaf in enumerate(LEAVES) if leaf != pa.null()]
    table = random_table(Random(seed), fields, [2])
    for name in NESTED.column_names:
        table = table.append_column(name, NESTED[name][seed : seed + 2])
    return table


def save_schema():
    source = write_stream("seed.arrows", of_every_type(0))
    write("types.json", decant("schema", source, "--json").out)


def sources():
    yield from tables(12)
    yield from map(of_every_type, range(6))
    yield pa.concat_tables([NESTED] * 2)


def leniently(file, *options):
    """A limit makes the parts small."""
    return ["convert", file, "out.jsonl", "--limit=1000", *GOING_ON, *options]


def of_text(name, file, first_commands, more, *forms, options=()):
    def seeds():
        return [*written(file, *forms, sources=sources), *more()]

    # A cast fails where its column is missing.
    commands = [*first_commands, *reading(file, *options)[:3], leniently(file, *options, *CASTS)]
    return Target(name, file, commands, seeds, save_schema)


def delimited_as_typed():
    yield b"sep=;\r\nid;price;day\r\n1;12,5;31/01/2024\r\n2;1.234,5;31 Jan 2024\r\n\x1a"
    yield b"Report\n\nid\tat\n1\t2024-01-31T10:00:00+01:00\n\t\n"
    yield b'#TYPE T\n"id", "fare", "at"\n1, "1,5 ""a""", 31/01/24 10:00:00.5+0100\n2, NA, 1/2/24\n'
    yield b"# id fare at\n1   1e3  2024-01-31\n2   -inf 2024-01-31T10:00\n"
    yield b"id|fare|at|\n--|--|--|\n" + b'1|"a\n\nb"|Jan 31, 2024 1:05 PM|\n' * 30 + b"x|1|2|3\n"
    yield 'id,note\n1,"a\nb"\n2,12" pan\n'.encode("utf-16")


def json_as_typed():
    yield (
        b'{"id":1,"id":NaN,"":"\\ud83d\\ude42\\n","fare":[1,"a",{}],"at":"2024-01-31T10:00Z"}\n' * 9
    )
    yield json.dumps([{"id": i, "m": {f"k{i}": [[i]]}} for i in range(20)], indent=1).encode()
    yield b"[1,2.5,null]\n[1e400]\n"


def documents():
    for text in written("in.json", sources=lambda: tables(2)):
        yield b'{"page": [{"a": "\\n"}], "data": {"items": ' + text + b', "next": 1}, "z": null}'


def marked_up():
    yield (
        b'<?xml version="1.0"?><!DOCTYPE r [<!ENTITY e "x"><!ATTLIST i k CDATA "&e;">]>'
        b'<r xmlns:a="urn:a"><i id="1"><a:b>&e;</a:b><c>1</c><c>2</c></i>'
        b'<i id="4">t<![CDATA[<]]><d xsi:nil="true"/></i></r>'
    )
    shelf = b'<s n="1"><!-- c --><row><id>4</id><p>a <b>b</b></p></row><row><id/></row>t</s>'
    yield b'<?xml version="1.0" encoding="latin1"?><r>' + shelf * 12 + b"</r>"
    yield "<r><row id='1'/><row id='2'/></r>".encode("utf-16")


def archives():
    pairs = har_files.pairs(("Cookie", "a=1; b=2"), ("Referer", "https://u:p@a.example/?k=%41#f"))
    posted = {"mimeType": "application/x-www-form-urlencoded", "text": "a=1", "params": pairs}
    content = {"size": 2, "mimeType": "image/png", "text": "AAE=", "encoding": "base64"}
    full = har_files.entry(
        request={"headers": pairs, "cookies": pairs, "queryString": pairs, "postData": posted},
        response={"headers": pairs, "content": content, "redirectURL": "/a;s=1?b=2"},
        pageref="page_1",
        serverIPAddress="[::1]",
        _own={"a": [1]},
    )
    for entry in [har_files.entry("https://example.com/a?token=1"), full]:
        yield json.dumps(har_files.document([entry], [har_files.page()])).encode()


def aligned_columns():
    yield "id  city    fare\n--  ------  ----\n1   Łódź    1.5\n4   Oslo   12.25\n".encode()
    yield "+----+------+\n| id | name |\n+----+------+\n|  4 | 東京 |\n(1 row)\n".encode()
    yield "Title\n\nid\xa0\xa0at\n1\xa0\xa0\xa02024-01-31 10:00\n".encode()
    yield b"id name\n" + b" 1 a\n 4 b c\n" * 60


def hive_as_typed():
    yield b"1\1AAE=\0011e3\1abcd\0012\0022024-01-31\0011\0031.5\0042024-01-31 10:00:00.123\n"
    yield b"1\1a\\\1b\\n\1\\N\n\n" * 40


def save_layout():
    Path("places.csv").write_text("column,start,length\nid,0,2\nname,4,70\npart,5,2\n")


TARGETS = [
    of_text(
        "csv",
        "in.txt",
        [
            leniently("in.txt", "--schema=types.json", "--no-header", "--delimiter=,"),
            leniently("in.txt", "--header", "--skip-rows=0", "--null=NA", DATES),
        ],
        delimited_as_typed,
        ["--to=csv"],
        [],
    ),
    of_text(
        "json",
        "in.json",
        [leniently("in.json", "--schema=types.json"), leniently("in.json", DATES)],
        json_as_typed,
        ["--to=jsonl"],
        [],
    ),
    Target("json-records", "in.json", reading("in.json", "--records=data.items"), documents),
    of_text(
        "xml",
        "in.xml",
        [leniently("in.xml", "--row=/*/*", "--schema=types.json"), leniently("in.xml")],
        marked_up,
    ),
    Target(
        "har",
        "in.har",
        [
            *reading("in.har")[:3],
            ["convert", "in.har", "out.har", "--overwrite", "--keep-secrets"],
            ["convert", "in.har", "out.har", "--overwrite"],
        ],
        archives,
    ),
    Target(
        "fixed-width",
        "in.fwf",
        [leniently("in.fwf", "--layout=places.csv"), leniently("in.fwf"), *reading("in.fwf")],
        aligned_columns,
        save_layout,
    ),
    of_text(
        "hive",
        "in.hive",
        [
            leniently("in.hive", HIVE_RARITIES, "--escape=\\"),
            leniently("in.hive", "--schema=types.json"),
            leniently("in.hive", HIVE_COLUMNS),
            leniently("in.hive"),
        ],
        hive_as_typed,
        options=[HIVE_COLUMNS],
    ),
]
