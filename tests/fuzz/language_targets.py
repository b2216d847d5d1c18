"""Expressions, types and the languages of schemas."""

from program import attempt, write, write_stream
from target import INPUT, NESTED, Target, tables

EXPRESSIONS = [
    "id between 3 and 5 or city like '%d_' and not paid",
    "cast(fare as decimal(9, 2)) * -tip / 2 % 3 >= 1e2",
    "case when city is null then lower('A') else city || 'x' end in ('a', 'b')",
    "day < date '2000-01-01' and \"at\" > timestamp '2024-02-29 01:00:00'",
    "coalesce(year(day), length(substr(city, 1, 2)), round(abs(fare), 1)) <> id + 1",
    "date_trunc('week', \"at\" + interval '1 month 2 hours') - interval 3 day is distinct from day",
    "replace(trim(upper(city), 'A'), 'b', 'cc') not ilike '%!%' escape '!' or contains(city, 'd')",
    "case id when 1 then x'ff00' else city::blob end is not null and nullif(id // 2, 3) = 1",
    "floor(tip)::smallint + ceil(abs(fare))::ubigint + hour(timestamptz '2024-01-31 13:05:00Z')",
    "uuid '1b4e28ba-2fa1-11d2-883f-0016d3cca427'::varchar(40) || time '13:05:00' || length(stops)",
]
HIVE = rb"""-- A comment.
CREATE EXTERNAL TABLE IF NOT EXISTS `a`.`b` (id BIGINT COMMENT 'it\'s', u uniontype<int, char(2)>)
PARTITIONED BY (day date) ROW FORMAT DELIMITED FIELDS TERMINATED BY '\054' ESCAPED BY '\\'
NULL DEFINED AS '' STORED AS TEXTFILE TBLPROPERTIES ('skip.header.line.count'='1');
ALTER TABLE b SET SERDEPROPERTIES ('serialization.encoding'='UTF-8');"""
THRIFT = b"""namespace py a  typedef map<string, list<i32>> Counts  const i32 SIX = 0x6
enum Kind { A = 1, B }  union Either { 1: binary b; 2: Kind k = Kind.A }  /* a comment */
exception Oops {}  service S { oneway void f(1: i8 n) throws (1: Oops o) }
struct Row { 1: required i64 id = SIX, 2: optional Counts c = {"a": [1]} (x = "y"), 3: Either e,
4: Oops o }"""
AVRO = b"""{"type": "record", "name": "Row", "namespace": "a", "fields": [
{"name": "key", "aliases": ["id"], "type": "double"},
{"name": "kind", "default": "A",
 "type": {"type": "enum", "name": "K", "symbols": ["A"], "default": "A"}},
{"name": "f", "default": "\\u0001",
 "type": {"type": "fixed", "name": "F", "size": 1, "logicalType": "decimal", "precision": 2}},
{"name": "m", "type": {"type": "map", "values": ["int", "K"]}, "default": {"a": 1}},
{"name": "next", "type": ["null", "Row"], "default": null}]}"""
PROTO = b"""syntax = "proto2"; package a; import "google/protobuf/timestamp.proto";
message Row { required sint64 id = 1 [default = 3]; map<string, Kind> m = 2; reserved 9;
oneof o { Row next = 3; google.protobuf.Timestamp at = 4; }
repeated group G = 5 { optional bytes b = 1; } }
enum Kind { A = 0; }"""


def save_tables():
    write_stream("table.arrows", NESTED)
    write("row.jsonl", '{"id": 1}')
    write("row.hive", "1\n")


def schemas(typed, form):
    yield from typed
    for table in tables(12):
        result = attempt("schema", write_stream("seed.arrows", table), form)
        if result.status == 0:
            yield result.out


def of_schemas(name, file, form, *typed, data="row.jsonl", is_compared=True):
    commands = [["cat", data, "--schema", file, "--to=jsonl"]]
    if is_compared:
        commands += [["compat", file, file], ["compat", "table.arrows", file]]
    return Target(name, file, commands, lambda: schemas(typed, form), save_tables)


TARGETS = [
    Target(
        "expression",
        "unused",
        [["cat", "table.arrows", "--to=jsonl", "--derive", INPUT]],
        lambda: (f"x={text}".encode() for text in EXPRESSIONS),
        save_tables,
    ),
    of_schemas("schema-file", "in.json", "--json"),
    of_schemas("avro-schema", "in.avsc", "--as=avro", AVRO),
    of_schemas("hive-statement", "in.hql", "--as=hive", HIVE, data="row.hive", is_compared=False),
    of_schemas("thrift-idl", "in.thrift", "--as=thrift", THRIFT),
    of_schemas("proto", "in.proto", "--as=proto", PROTO),
]
