"""The formats that are cut into parts at any byte."""

import json

import har_files
from target import Target, of_format, reading

HIVE_COLUMNS = (
    "--schema=id bigint, city string, fare double, paid boolean, tip decimal(3,2), day date, "
    "`at` timestamp, stops array<struct<n:bigint,tags:array<string>>>, counts map<string,int>"
)


def delimited_as_typed():
    yield b"sep=;\r\nid;price;day\r\n1;12,5;31/01/2024\r\n2;1.234,5;31 Jan 2024\r\n"
    yield b"Report\n\nid\tat\n1\t2024-01-31T10:00:00+01:00\n\t\n"
    yield 'id,note\n1,"a\nb"\n2,12" pan\n'.encode("utf-16")


def marked_up():
    yield (
        b'<?xml version="1.0"?><!DOCTYPE r [<!ENTITY e "x">]><r xmlns:a="urn:a">'
        b'<i id="1"><a:b>&e;</a:b><c>1</c><c>2</c></i><i id="4">t<![CDATA[<]]><d/></i></r>'
    )


def archives():
    entries = [har_files.entry("https://example.com/a?token=1"), har_files.entry()]
    yield json.dumps(har_files.document(entries, [har_files.page()])).encode()


def aligned_columns():
    yield "id  city    fare\n--  ------  ----\n1   Łódź    1.5\n4   Oslo   12.25\n".encode()
    yield b"id name\n 1 a\n 4 b\n"


TARGETS = [
    of_format("csv", "in.csv", more=delimited_as_typed),
    of_format("json", "in.json", ["--to=jsonl"], []),
    of_format("xml", "in.xml", more=marked_up),
    Target("har", "in.har", reading("in.har"), archives),
    Target("fixed-width", "in.fwf", reading("in.fwf"), aligned_columns),
    of_format("hive", "in.hive", options=[HIVE_COLUMNS]),
]
