"""Reads Arrow's integration JSON into the Python values that values.values gives."""

import gzip
import json
import struct
from decimal import Decimal
from itertools import pairwise

from values import DAY, exact_float

TICKS = {"DAY": DAY, "SECOND": 10**9, "MILLISECOND": 10**6, "MICROSECOND": 10**3, "NANOSECOND": 1}


def leaf(kind, cell):
    match kind["name"]:
        case "int":
            return int(cell)
        case "floatingpoint":
            code = {"HALF": "e", "SINGLE": "f", "DOUBLE": "d"}[kind["precision"]]
            return exact_float(*struct.unpack(code, struct.pack(code, cell)))
        case "decimal":
            return Decimal(f"{cell}e{-kind['scale']}")
        case "binary" | "largebinary" | "fixedsizebinary":
            return bytes.fromhex(cell)
        case "date" | "time" | "timestamp" | "duration":
            return int(cell) * TICKS[kind["unit"]]
        case "interval":
            return tuple(map(int, cell.values())) if isinstance(cell, dict) else (cell,)
    return cell


def view(name, column, cell):
    if "INLINED" in cell:
        return cell["INLINED"] if name == "utf8view" else bytes.fromhex(cell["INLINED"])
    data = bytes.fromhex(column["VARIADIC_DATA_BUFFERS"][cell["BUFFER_INDEX"]])
    data = data[cell["OFFSET"] : cell["OFFSET"] + cell["SIZE"]]
    return data.decode() if name == "utf8view" else data


def cells(kind, column, children):
    """The values, whether or not they are valid."""
    rows = range(column["count"])
    offsets = [int(offset) for offset in column.get("OFFSET", rows)]
    match kind["name"]:
        case "null":
            return [None for _ in rows]
        case "struct":
            return [tuple(child[row] for child in children) for row in rows]
        case "list" | "largelist" | "map":
            return [children[0][start:end] for start, end in pairwise(offsets)]
        case "listview" | "largelistview":
            spans = zip(offsets, map(int, column["SIZE"]), strict=True)
            return [children[0][start : start + size] for start, size in spans]
        case "fixedsizelist":
            size = kind["listSize"]
            return [children[0][row * size : (row + 1) * size] for row in rows]
        case "union":
            members = map(kind["typeIds"].index, column.get("TYPE_ID", column.get("TYPE")))
            pairs = [(m, children[m][at]) for m, at in zip(members, offsets, strict=True)]
            return [None if pair[1] is None else pair for pair in pairs]
        case "runendencoded":
            runs = zip(children[1], pairwise([0, *children[0]]), strict=True)
            return [value for value, (start, end) in runs for _ in range(start, end)][: len(rows)]
        case "utf8view" | "binaryview":
            return [view(kind["name"], column, cell) for cell in column["VIEWS"]]
    return [leaf(kind, cell) for cell in column["DATA"]]


def column_values(field, column, dictionaries):
    valid = column.get("VALIDITY") or [True] * column["count"]
    if encoding := field.get("dictionary"):
        plain = field | {"dictionary": None}
        entries = column_values(plain, dictionaries[encoding["id"]], dictionaries)
        return [
            entries[int(i)] if ok else None for i, ok in zip(column["DATA"], valid, strict=True)
        ]
    members = zip(field["children"], column.get("children", []), strict=True)
    children = [column_values(*member, dictionaries) for member in members]
    found = cells(field["type"], column, children)
    return [value if ok else None for value, ok in zip(found, valid, strict=True)]


def read_integration(path):
    """A (name, values) pair for each column."""
    document = json.loads(gzip.decompress(path.read_bytes()))
    dictionaries = {d["id"]: d["data"]["columns"][0] for d in document.get("dictionaries", [])}
    columns = []
    for i, field in enumerate(document["schema"]["fields"]):
        parts = [column_values(field, b["columns"][i], dictionaries) for b in document["batches"]]
        columns.append((field["name"], [value for part in parts for value in part]))
    return columns
