"""Seeded Avro schemas, and the changes that people make to them.

A schema is a graph of dicts in which a named type may be used often, or inside itself. `text`
defines each at its first use, so a schema is still valid after any change.
"""

import json
from contextlib import suppress
from copy import deepcopy

PRIMITIVES = ["null", "boolean", "int", "long", "float", "double", "bytes", "string"]
LOGICAL = {
    "int": [{"logicalType": name} for name in ("date", "time-millis")],
    "long": [
        {"logicalType": name}
        for name in (
            "time-micros",
            "timestamp-millis",
            "timestamp-micros",
            "local-timestamp-micros",
        )
    ],
    "bytes": [{"logicalType": "decimal", "precision": p, "scale": s} for p, s in ((9, 2), (20, 4))],
    "string": [{"logicalType": "uuid"}],
}
NEAR = [["int", "long", "float", "double"], ["bytes", "string"]]
NAMESPACES = ["", "shop", "shop.orders", "crm"]
# How often a type is the one that changes.
WEIGHTS = {"record": 4, "enum": 3}
ZEROS = {"null": None, "boolean": False, "bytes": "\0", "string": "", "array": [], "map": {}}


class NoDefaultError(Exception):
    """Java takes no default of a record inside that record."""


class Generator:
    def __init__(self, rng, plain=False):
        """A `plain` schema is for Java's random data: no logical types, and no recursion."""
        self.rng = rng
        self._plain = plain
        self._count = 0
        self._named = []

    def name(self, prefix):
        self._count += 1
        return f"{prefix}{self._count}"

    def record(self, depth):
        record = self._new_named("record", fields=[])
        if not self._plain:
            self._named.append(record)
        record["fields"] += [self.field(depth - 1) for _ in range(self.rng.randint(1, 4))]
        self._named.append(record)
        return record

    def field(self, depth):
        kind = self.type(depth)
        return {"name": self.name("f"), "type": kind, "default": self.rng.random() < 0.4}

    def primitive(self, name):
        is_logical = not self._plain and name in LOGICAL and self.rng.random() < 0.3
        return {"type": name} | (self.rng.choice(LOGICAL[name]) if is_logical else {})

    def type(self, depth):
        rng = self.rng
        kinds = ["primitive"] * 4 + ["enum", "enum", "fixed", "reference"]
        if depth > 0:
            kinds += ["record", "record", "array", "map", "union", "union", "optional", "optional"]
        match kind := rng.choice(kinds):
            case "record":
                return self.record(depth)
            case "array" | "map":
                return {"type": kind, "of": self.type(depth - 1)}
            case "union":
                return union([self.type(depth - 1) for _ in range(rng.randint(1, 4))])
            case "optional":
                return union([{"type": "null"}, self.type(depth - 1)])
            case "reference" if self._named:
                return union([{"type": "null"}, rng.choice(self._named)])
            case "enum":
                symbols = rng.sample("ABCDE", rng.randint(1, 4))
                self._named.append(
                    self._new_named(kind, symbols=symbols, default=rng.random() < 0.3)
                )
                return self._named[-1]
            case "fixed":
                self._named.append(self._new_named(kind, size=rng.choice([1, 4, 16])))
                return self._named[-1]
            case _:
                return self.primitive(rng.choice(PRIMITIVES))

    def _new_named(self, kind, **attributes):
        name, space = self.name(kind.title()), self.rng.choice(NAMESPACES)
        return {"type": kind, "name": name, "namespace": space, **attributes}

    def changed(self, root, changes):
        root = deepcopy(root)
        self._named = [] if self._plain else [kind for kind in _types(root) if "name" in kind]
        for _ in range(changes):
            kinds = _types(root)
            [kind] = self.rng.choices(kinds, [WEIGHTS.get(each["type"], 1) for each in kinds])
            if "name" in kind and self.rng.random() < 0.2:
                self._rename(kind)
            elif kind["type"] == "record":
                self._change_fields(kind["fields"])
            elif kind["type"] == "union":
                self._change_list(kind["branches"], self.type(0))
            elif kind["type"] == "enum":
                self._change_list(kind["symbols"], self.name("S"))
                kind["default"] ^= self.rng.random() < 0.4
            elif kind["type"] == "fixed":
                kind["size"] = self.rng.choice([1, 4, 16])
            elif "of" in kind:
                kind["of"] = self._retyped(kind["of"])
            else:
                promoted = self._promoted(kind)
                kind.clear()
                kind |= promoted
        return root

    def _rename(self, kind):
        old, space = kind["name"], kind["namespace"]
        if self.rng.random() < 0.75:
            kind["name"] = self.name("Renamed")
        # Java's reader forgets the aliases of fields once their record has moved.
        if not self._plain and self.rng.random() < 0.5:
            kind["namespace"] = self.rng.choice(NAMESPACES)
        kind["aliases"] = self.rng.choice([[], [old], [f"{space}.{old}"], [f"elsewhere.{old}"]])

    def _change_list(self, items, new):
        match self.rng.choice(["add", "drop", "shuffle"]):
            case "add":
                items.insert(self.rng.randint(0, len(items)), new)
            case "drop" if len(items) > 1:
                del items[self.rng.randrange(len(items))]
            case _:
                self.rng.shuffle(items)

    def _change_fields(self, fields):
        field = self.rng.choice(fields)
        match self.rng.choice(["list", "list", "rename", "retype", "retype", "default"]):
            case "list":
                self._change_list(fields, self.field(1))
            case "rename":
                field["aliases"] = self.rng.choice([[], [field["name"]], ["x", field["name"]]])
                field["name"] = self.name("f")
            case "retype":
                field["type"] = self._retyped(field["type"])
            case _:
                field["default"] ^= True

    def _promoted(self, kind):
        near = next((names for names in NEAR if kind["type"] in names), PRIMITIVES)
        return self.primitive(self.rng.choice(near))

    def _retyped(self, kind):
        if kind["type"] == "union" and self.rng.random() < 0.7:
            return self.rng.choice(kind["branches"])
        wrapped = [union([{"type": "null"}, kind]), union([kind, self.type(0)])]
        return self.rng.choice([*wrapped, {"type": "array", "of": kind}, self.type(1)])


def union(branches):
    return {"type": "union", "branches": branches}


def text(root):
    return json.dumps(_render(root, "", {}, inside=()))


def _branches(kind):
    """A union may hold neither a union nor two types of one name."""
    flat = [
        each
        for branch in kind["branches"]
        for each in (_branches(branch) if branch["type"] == "union" else [branch])
    ]
    return list({branch.get("name", branch["type"]): branch for branch in flat}.values())


def _types(root):
    found, waiting = {}, [root]
    while waiting:
        kind = waiting.pop()
        if id(kind) not in found:
            found[id(kind)] = kind
            waiting += [field["type"] for field in kind.get("fields", [])]
            waiting += [kind["of"]] if "of" in kind else kind.get("branches", [])
    return list(found.values())


def _default(kind, inside=()):
    match kind["type"]:
        case "union":
            return _default(_branches(kind)[0], inside)
        case "record" if kind["name"] in inside:
            raise NoDefaultError
        case "record":
            return {f["name"]: _default(f["type"], (*inside, kind["name"])) for f in kind["fields"]}
        case "enum":
            return kind["symbols"][0]
        case "fixed":
            return "\0" * kind["size"]
        case "string" if "logicalType" in kind:
            return "00000000-0000-0000-0000-000000000000"
        case name:
            return ZEROS.get(name, 0)


def _render_field(field, space, defined, inside):
    out = {**field, "type": _render(field["type"], space, defined, inside)}
    if out.pop("default"):
        with suppress(NoDefaultError):
            out["default"] = _default(field["type"], inside)
    return out


def _render(kind, space, defined, inside):
    if kind["type"] == "union":
        return [_render(branch, space, defined, inside) for branch in _branches(kind)]
    if "of" in kind:
        key = "items" if kind["type"] == "array" else "values"
        return {"type": kind["type"], key: _render(kind["of"], space, defined, inside)}
    if "name" not in kind:
        return kind if len(kind) > 1 else kind["type"]
    name = kind["name"]
    if name in defined:
        return name if defined[name] == space else f"{defined[name]}.{name}"
    # Inside a namespace nothing can refer to a name without one, so the two are never mixed.
    own_space = "" if defined and not space else kind["namespace"] or space
    defined[name] = own_space
    out = dict(kind)
    if own_space == space:
        del out["namespace"]
    if out.pop("default", False):
        out["default"] = _default(kind)
    if "fields" in kind:
        inside = (*inside, name)
        out["fields"] = [_render_field(f, own_space, defined, inside) for f in kind["fields"]]
    return out
