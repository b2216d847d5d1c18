"""Apache Avro's Java library, called inside Spark's JVM. Rows cross in Avro's JSON encoding."""

import json
from decimal import Decimal
from pathlib import Path
from uuid import UUID

import numpy as np
from values import DAY, NANOSECONDS, exact_float

CODEC_NAMES = {"none": "null", "gzip": "deflate", "zstd": "zstandard"}
TICKS = {"date": DAY, "millis": NANOSECONDS["ms"], "micros": NANOSECONDS["us"], "nanos": 1}


class JavaAvro:
    def __init__(self, jvm):
        avro = jvm.org.apache.avro
        self._file, self._bytes = jvm.java.io.File, jvm.java.io.ByteArrayOutputStream
        self._parser, self._compatibility = avro.Schema.Parser, avro.SchemaCompatibility
        self._reader, self._writer = avro.file.DataFileReader, avro.file.DataFileWriter
        self._datum_reader = avro.generic.GenericDatumReader
        self._datum_writer = avro.generic.GenericDatumWriter
        self._codecs, self._encoders = avro.file.CodecFactory, avro.io.EncoderFactory.get()
        self._random_data = avro.util.RandomData

    def parse(self, text):
        """Checks the names and the defaults too."""
        return self._parser().parse(text)

    def can_read(self, reader, writer):
        verdict = self._compatibility.checkReaderWriterCompatibility(
            self.parse(reader), self.parse(writer)
        )
        return verdict.getType().name() == "COMPATIBLE"

    def codec(self, name):
        reader = self._open(name)
        codec = reader.getMetaString("avro.codec")
        reader.close()
        return codec or "null"

    def schema(self, name):
        """A file's schema. Unlike Java's reader, this holds its names to the specification."""
        reader = self._open(name)
        text = reader.getMetaString("avro.schema")
        reader.close()
        return self.parse(text)

    def read(self, name, schema=None):
        """The rows as `Decoder` gives them, resolved to `schema` if there is one."""
        schema = schema or self.schema(name)
        reader, text = self._open(name, schema), self._bytes()
        encoder, writer = self._encoders.jsonEncoder(schema, text), self._datum_writer(schema)
        while reader.hasNext():
            writer.write(reader.next(), encoder)
        encoder.flush()
        reader.close()
        decoder = Decoder(json.loads(schema.toString()))
        return [decoder.row(json.loads(line)) for line in bytes(text.toByteArray()).splitlines()]

    def copy(self, source, target, codec):
        """Decodes each row and encodes it again, under the schema alone of the metadata."""
        reader = self._open(source)
        self._write(target, reader.getSchema(), reader, codec)
        reader.close()

    def write_random(self, name, schema, count, seed):
        self._write(name, schema, self._random_data(schema, count, seed).iterator(), "none")

    def _open(self, name, schema=None):
        datum_reader = self._datum_reader()
        datum_reader.setExpected(schema)
        return self._reader(self._file(str(Path(name).resolve())), datum_reader)

    def _write(self, name, schema, rows, codec):
        writer = self._writer(self._datum_writer(schema))
        writer.setCodec(self._codecs.fromString(CODEC_NAMES.get(codec, codec)))
        writer.setSyncInterval(1000)
        writer.create(schema, self._file(str(Path(name).resolve())))
        while rows.hasNext():
            writer.append(rows.next())
        writer.close()


class EitherZero:
    """Java's JSON encoder drops the sign of a 32-bit zero. `JavaAvro.copy` keeps it."""

    __hash__ = None

    def __eq__(self, other):
        return other in (exact_float(0.0), exact_float(-0.0))


class Decoder:
    """Gives Avro's JSON encoding the form of `stored.stored_values`, with maps as dicts."""

    def __init__(self, schema):
        self._named = {}
        self._root = self._resolve(schema, "")

    def row(self, datum):
        return self._value(datum, self._root)

    def _resolve(self, schema, space):
        """Makes each type a dict with the `tag` that a union knows it by."""
        if isinstance(schema, list):
            return {"type": "union", "branches": [self._resolve(each, space) for each in schema]}
        if isinstance(schema, str):
            named = self._named.get(f"{space}.{schema}") or self._named.get(schema)
            return named or {"type": schema, "tag": schema}
        schema["tag"] = schema["type"]
        if "name" in schema:
            space = schema.get("namespace", space)
            schema["tag"] = f"{space}.{schema['name']}".lstrip(".")
            self._named[schema["tag"]] = schema
        for field in schema.get("fields", []):
            field["type"] = self._resolve(field["type"], space)
        for inner in {"items", "values"} & schema.keys():
            schema[inner] = self._resolve(schema[inner], space)
        return schema

    def _value(self, datum, schema):
        logical = schema.get("logicalType", "")
        match schema["type"]:
            case _ if datum is None:
                return None
            case "union":
                [(tag, inner)] = datum.items()
                members = [each for each in schema["branches"] if each["tag"] != "null"]
                found = [self._value(inner, m) if m["tag"] == tag else None for m in members]
                return found[0] if len(found) == 1 else tuple(found)
            case "record":
                return tuple(self._value(datum[f["name"]], f["type"]) for f in schema["fields"])
            case "array":
                return [self._value(item, schema["items"]) for item in datum]
            case "map":
                return {key: self._value(item, schema["values"]) for key, item in datum.items()}
            case "float":
                return EitherZero() if datum == 0 else exact_float(np.float32(datum))
            case "double":
                return exact_float(datum)
            case "bytes" | "fixed" if logical == "decimal":
                digits = int.from_bytes(datum.encode("latin-1"), signed=True)
                return Decimal(f"{digits}e-{schema.get('scale', 0)}")
            case "bytes" | "fixed":
                return datum.encode("latin-1")
            case "int" | "long" if logical:
                return datum * TICKS[logical.split("-")[-1]]
            case _:
                return UUID(datum).bytes if logical == "uuid" else datum
