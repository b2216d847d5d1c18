"""Seeded Avro schemas, values of them, and later versions that can read those values."""

import copy
import itertools
import struct

PRIMITIVES = ["boolean", "int", "long", "float", "double", "string", "bytes"]
PROMOTIONS = {
    "int": ["long", "float", "double"],
    "long": ["float", "double"],
    "float": ["double"],
    "string": ["bytes"],
    "bytes": ["string"],
}
WORDS = ["", "a", "two words", "é", 'say "hi"', "line\nend", "12", "null"]


def kind_of(schema):
    if isinstance(schema, list):
        return "union"
    return schema if isinstance(schema, str) else schema["type"]


class Schemas:
    def __init__(self, rng):
        self.rng = rng
        self.numbers = itertools.count()

    def name(self, prefix):
        return f"{prefix}{next(self.numbers)}"

    def record(self, depth=3):
        fields = [self.field(depth - 1) for _ in range(self.rng.randint(1, 4))]
        return {"type": "record", "name": self.name("R"), "fields": fields}

    def field(self, depth):
        return {"name": self.name("f"), "type": self.any(depth)}

    def any(self, depth):
        chance = self.rng.random()
        if chance < 0.55:
            return self.single(depth)
        if chance < 0.8:
            return self.rng.sample(["null", self.single(depth)], 2)
        # No two of these promote to one type, so the branch of each value is beyond doubt.
        branches = [self.rng.choice(["int", "long", "double"]), "string", "boolean", "null"]
        branches += [self.record(depth), {"type": "array", "items": self.any(depth - 1)}][
            : 2 * (depth > 0)
        ]
        return self.rng.sample(branches, self.rng.randint(2, 4))

    def single(self, depth):
        kind = self.rng.choice(
            PRIMITIVES + ["enum", "fixed"] + ["record", "record", "array", "map"] * 2 * (depth > 0)
        )
        match kind:
            case "enum":
                return {"type": "enum", "name": self.name("E"), "symbols": ["A", "B", "C"]}
            case "fixed":
                return {"type": "fixed", "name": self.name("F"), "size": 3}
            case "record":
                return self.record(depth)
            case "array":
                return {"type": "array", "items": self.any(depth - 1)}
            case "map":
                return {"type": "map", "values": self.any(depth - 1)}
        return kind

    def value(self, schema, as_default=False):
        """Every number fits a float, and all bytes are text, so that any promotion is exact."""
        rng = self.rng
        match kind_of(schema):
            case "null":
                return None
            case "boolean":
                return rng.random() < 0.5
            case "int" | "long":
                return rng.randint(-100_000, 100_000)
            case "float" | "double":
                return struct.unpack("f", struct.pack("f", rng.randint(-999, 999) / 8))[0]
            case "string":
                return rng.choice(WORDS)
            case "bytes":
                return rng.choice(WORDS) if as_default else rng.choice(WORDS).encode()
            case "fixed":
                return "a\x00ÿ" if as_default else rng.randbytes(3)
            case "enum":
                return rng.choice(schema["symbols"])
            case "union":
                return self.value(schema[0] if as_default else rng.choice(schema), as_default)
            case "array":
                return [self.value(schema["items"], as_default) for _ in range(rng.randint(0, 3))]
            case "map":
                keys = rng.sample(["k", "l", "m"], rng.randint(0, 3))
                return {key: self.value(schema["values"], as_default) for key in keys}
        return {f["name"]: self.value(f["type"], as_default) for f in schema["fields"]}

    def evolved(self, schema, promotions=PROMOTIONS, in_union=False):
        rng = self.rng
        schema = copy.copy(schema)
        match kind := kind_of(schema):
            case "union":
                branches = [self.evolved(branch, promotions, in_union=True) for branch in schema]
                if "null" not in branches and rng.random() < 0.3:
                    branches.append("null")
                return rng.sample(branches, len(branches))
            case "record":
                schema["fields"] = self.evolved_fields(schema["fields"], promotions)
                if rng.random() < 0.2:
                    schema |= {"name": self.name("R"), "aliases": [schema["name"]]}
            case "enum" if rng.random() < 0.5:
                schema |= {"symbols": ["Z", "C", "A"], "default": "Z"}
            case "array":
                schema["items"] = self.evolved(schema["items"], promotions)
            case "map":
                schema["values"] = self.evolved(schema["values"], promotions)
            case _ if kind in promotions and rng.random() < 0.4:
                schema = rng.choice(promotions[kind])
        if in_union or rng.random() < 0.7:
            return schema
        other = "int" if schema == "boolean" else "boolean"
        return rng.sample([schema, rng.choice(["null", other])], 2)

    def evolved_fields(self, old, promotions):
        rng = self.rng
        fields = []
        for field in old:
            if fields and rng.random() < 0.2:
                continue
            fields.append(field | {"type": self.evolved(field["type"], promotions)})
            if rng.random() < 0.2:
                fields[-1] |= {"name": self.name("f"), "aliases": ["unused", field["name"]]}
        while rng.random() < 0.4:
            field = self.field(1)
            fields.append(field | {"default": self.value(field["type"], as_default=True)})
        return rng.sample(fields, len(fields))
