"""Expressions, types and the languages of schemas."""

from program import attempt, write_stream
from target import INPUT, NESTED, Target, tables

EXPRESSIONS = [
    "id between 3 and 5 or city like '%d_' and not paid",
    "cast(fare as decimal(9, 2)) * -tip / 2 % 3 >= 1e2",
    "case when city is null then lower('A') else city || 'x' end in ('a', 'b')",
    "day < date '2000-01-01' and \"at\" > timestamp '2024-02-29 01:00:00'",
    "coalesce(year(day), length(substr(city, 1, 2)), round(abs(fare), 1)) <> id + 1",
]


def save_table():
    write_stream("table.arrows", NESTED)


def schemas(*forms):
    for table in tables(12):
        for form in forms:
            result = attempt("schema", write_stream("seed.arrows", table), form)
            if result.status == 0:
                yield result.out


def of_schemas(name, file, *forms):
    commands = [["schema", file], ["compat", "table.arrows", file]]
    commands += [["cat", "table.arrows", "--schema", file, "--to=jsonl"]]
    return Target(name, file, commands, lambda: schemas(*forms), save_table)


TARGETS = [
    Target(
        "expression",
        "unused",
        [
            ["cat", "table.arrows", "--to=jsonl", "--derive", INPUT],
        ],
        lambda: (f"x={text}".encode() for text in EXPRESSIONS),
        save_table,
    ),
    of_schemas("json-schemas", "in.avsc", "--json", "--as=avro"),
    of_schemas("hive-statement", "in.hql", "--as=hive"),
    of_schemas("thrift-idl", "in.thrift", "--as=thrift"),
]
