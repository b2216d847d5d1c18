"""Protobuf's own compiler and Python library as the reference, and seeded schemas and messages."""

import io
import subprocess
from pathlib import Path

import pyarrow as pa
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory, proto
from google.protobuf.descriptor import FieldDescriptor as Field
from program import read, write
from random_tables import STRINGS, between, random_leaf
from values import exact_float, is_list, values

SCALARS = {
    "double": pa.float64(),
    "float": pa.float32(),
    "bool": pa.bool_(),
    "string": pa.string(),
    "bytes": pa.binary(),
    **{name: pa.int32() for name in ("int32", "sint32", "sfixed32")},
    **{name: pa.int64() for name in ("int64", "sint64", "sfixed64")},
    **{name: pa.uint32() for name in ("uint32", "fixed32")},
    **{name: pa.uint64() for name in ("uint64", "fixed64")},
}
KINDS = {getattr(Field, f"TYPE_{name.upper()}"): kind for name, kind in SCALARS.items()}
KEYS = [name for name in SCALARS if name not in ("double", "float", "bytes")]
WELL_KNOWN = ["Timestamp", "Duration", "Int64Value", "StringValue", "BoolValue", "DoubleValue"]
IMPORTS = "".join(
    f'import "google/protobuf/{name}.proto";\n' for name in ("timestamp", "duration", "wrappers")
)
HEADS = {
    "proto2": 'syntax = "proto2";',
    "proto3": 'syntax = "proto3";',
    "2023": 'edition = "2023";',
}
DEFAULTS = {
    "string": '"é\\n"',
    "bytes": '"\\377"',
    "bool": "true",
    "double": "-inf",
    "float": "0.1",
}


def compiled(path, message="Row"):
    """The class that protoc makes of a file. Its descriptor set stays, as `compiled.desc`."""
    command = ["protoc", "--include_imports", "--descriptor_set_out=compiled.desc", path]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    pool = descriptor_pool.DescriptorPool()
    for file in descriptor_pb2.FileDescriptorSet.FromString(
        Path("compiled.desc").read_bytes()
    ).file:
        pool.Add(file)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName(message))


def schema(body, syntax="proto3", name="row.proto"):
    """Writes a file whose message `Row` has this body."""
    return write(name, f"{HEADS[syntax]}\n{IMPORTS}message Row {{ {body} }}\n")


def varint(number):
    number %= 2**64
    return bytes([number]) if number < 128 else bytes([number % 128 + 128]) + varint(number >> 7)


def sized(data):
    return varint(len(data)) + data


def stream(records):
    """Of messages, or of their bytes."""
    return b"".join(sized(r if isinstance(r, bytes) else r.SerializeToString()) for r in records)


def parsed(kind, path):
    file = io.BytesIO(Path(path).read_bytes())
    return list(iter(lambda: proto.parse_length_prefixed(kind, file), None))


def is_map(field):
    return field.message_type is not None and field.message_type.GetOptions().map_entry


def one_value(field, value):
    if field.enum_type is not None:
        names = (own.name for own in field.enum_type.values if own.number == value)
        return next(names, str(value))
    if field.message_type is None:
        return exact_float(value) if isinstance(value, float) else value
    if field.message_type.name in ("Timestamp", "Duration"):
        return value.seconds * 10**9 + value.nanos
    inner = expected(value)
    return inner[0] if field.message_type.name in WELL_KNOWN else inner


def expected(message):
    """What a message holds, in the form of `rows`."""
    row = []
    for field in message.DESCRIPTOR.fields:
        value = getattr(message, field.name)
        if is_map(field):
            item = field.message_type.fields[1]
            row.append({key: one_value(item, value[key]) for key in value})
        elif field.is_repeated:
            row.append([one_value(field, item) for item in value])
        else:
            is_null = field.has_presence and not message.HasField(field.name)
            has_default = field.has_default_value and field.containing_oneof is None
            row.append(None if is_null and not has_default else one_value(field, value))
    return tuple(row)


def with_dicts(kind, value):
    if value is None:
        return None
    if pa.types.is_map(kind):
        assert len(dict(value)) == len(value)
        return {key: with_dicts(kind.item_type, item) for key, item in value}
    if pa.types.is_struct(kind):
        return tuple(with_dicts(field.type, item) for field, item in zip(kind, value, strict=True))
    return [with_dicts(kind.value_type, item) for item in value] if is_list(kind) else value


def rows(*arguments, **options):
    table = read(*arguments, **options)
    table.validate(full=True)
    columns = [[with_dicts(c.type, value) for value in values(c)] for c in table.columns]
    return list(zip(*columns, strict=True))


def random_body(rng, syntax, depth):
    """The inside of a message. Its numbers take tags of one to five bytes."""
    numbers = iter(rng.sample([*range(1, 40), 2047, 2048, 70_000, 2**29 - 1], 24))
    lines = ["enum Colour { NONE = 0; RED = 1; FAR = 1000; BELOW = -1; }"]

    def kind():
        if depth > 0 and rng.random() < 0.25:
            name = f"Inner{len(lines)}"
            lines.append(f"message {name} {{ {random_body(rng, syntax, depth - 1)} }}")
            return name
        return rng.choice(
            [*SCALARS, "Colour", "Colour", f"google.protobuf.{rng.choice(WELL_KNOWN)}"]
        )

    def field(words, option=""):
        number = next(numbers)
        return f"{words} f{number} = {number}{option and f' [{option}]'};"

    for _ in range(rng.randint(1, 8)):
        own, form = kind(), rng.choice(["one", "one", "one", "repeated", "map", "oneof", "special"])
        label = rng.choice(
            {"proto2": ["optional"], "proto3": ["optional", ""], "2023": [""]}[syntax]
        )
        if form == "repeated":
            packs = syntax != "2023" and own in SCALARS and own not in ("string", "bytes")
            line = field(f"repeated {own}", f"packed = {rng.choice(['true', 'false'])}" * packs)
        elif form == "map":
            line = field(f"map<{rng.choice(KEYS)}, {own}>")
        elif form == "oneof":
            line = f"oneof choice{next(numbers)} {{ {field(own)} {field(kind())} }}"
        elif form == "special" and syntax != "proto3" and own in (*SCALARS, "Colour"):
            default = "FAR" if own == "Colour" else DEFAULTS.get(own, "7")
            line = field(f"{label} {own}", f"default = {default}")
        elif form == "special" and syntax == "2023" and own.startswith("Inner"):
            line = field(own, "features.message_encoding = DELIMITED")
        elif form == "special" and syntax == "proto2":
            line = field(f"required {own}")
        else:
            line = field(f"{label} {own}")
        lines.append(line)
    return "\n".join(lines)


def random_scalar(rng, field):
    if field.enum_type is not None:
        return rng.choice([0, 1, 1000, -1] + ([] if field.enum_type.is_closed else [77, -5]))
    return (
        rng.choice(STRINGS)
        if field.type == Field.TYPE_STRING
        else random_leaf(rng, KINDS[field.type])
    )


def filled(rng, message):
    message.SetInParent()
    if message.DESCRIPTOR.name in ("Timestamp", "Duration"):
        count = between(rng, -(2**63), 2**63 - 1)
        sign = -1 if count < 0 and message.DESCRIPTOR.name == "Duration" else 1
        message.seconds, message.nanos = (sign * part for part in divmod(sign * count, 10**9))
        return message
    for field in message.DESCRIPTOR.fields:
        if field.is_required or rng.random() < 0.7:
            fill_field(rng, message, field)
    return message


def fill_field(rng, message, field):
    place = getattr(message, field.name)
    for _ in range(rng.choice([1, 2, 3, 15]) if field.is_repeated else 1):
        if is_map(field):
            key, item = field.message_type.fields
            if item.message_type is None:
                place[random_scalar(rng, key)] = random_scalar(rng, item)
            else:
                filled(rng, place[random_scalar(rng, key)])
        elif field.message_type is not None:
            filled(rng, place.add() if field.is_repeated else place)
        elif field.is_repeated:
            place.append(random_scalar(rng, field))
        else:
            setattr(message, field.name, random_scalar(rng, field))
