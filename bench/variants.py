"""Inputs derived from a data set: a longer one, and one in which a column changes type."""

import gzip
import re
import struct
import zlib
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from bench import typed_inputs
from bench.datasets import Dataset

ODD_VALUE = "unknown"
GZIP_HEADER = b"\x1f\x8b\x08\0\0\0\0\0\0\xff"
GZIP_LEVEL = 6


def _read(source: Path) -> bytes:
    content = source.read_bytes()
    return gzip.decompress(content) if source.suffix == ".gz" else content


def write_repeated(dataset: Dataset, source: Path, target: Path, times: int) -> None:
    text = _read(source)
    start = text.index(b"\n") + 1 if dataset.format == "csv" else 0
    pieces = [text[:start], *[text[start:]] * times]
    with target.open("wb") as file:
        file.writelines(_one_gzip_member(pieces) if target.suffix == ".gz" else pieces)


def write_typed_repeated(source: Path, truth: Path, target: Path, times: int) -> None:
    if source.suffix == ".avro":
        # Its blocks stand alone, and copying them is far quicker than fastavro.
        header, sync, blocks = source.read_bytes().partition(typed_inputs.AVRO_SYNC)
        with target.open("wb") as file:
            file.writelines([header, sync, *[blocks] * times])
    else:
        typed_inputs.write(pa.concat_tables([pq.read_table(truth)] * times), target)


def _one_gzip_member(pieces: list[bytes]) -> list[bytes]:
    """Compresses each distinct piece once: after a full flush, deflate never refers back."""
    packer = zlib.compressobj(GZIP_LEVEL, wbits=-zlib.MAX_WBITS)
    packed = {p: packer.compress(p) + packer.flush(zlib.Z_FULL_FLUSH) for p in set(pieces)}
    checksum = 0
    for piece in pieces:
        checksum = zlib.crc32(piece, checksum)
    trailer = struct.pack("<II", checksum, sum(map(len, pieces)) % (1 << 32))
    return [GZIP_HEADER, *(packed[piece] for piece in pieces), packer.flush(), trailer]


def with_odd_value(dataset: Dataset, source: Path, column: str, row: int) -> Path:
    """A cached copy with text in one row of an integer column. No quoted field may precede it."""
    target = source.with_name(f"{dataset.name}-{column}-{row}{dataset.suffix}")
    if target.exists() and target.stat().st_mtime > source.stat().st_mtime:
        return target
    lines = _read(source).split(b"\n")
    if dataset.format == "csv":
        fields = lines[row + 1].split(b",")
        fields[lines[0].decode().split(",").index(column)] = ODD_VALUE.encode()
        lines[row + 1] = b",".join(fields)
    else:
        odd = f'"{column}":"{ODD_VALUE}"'.encode()
        lines[row] = re.sub(rf'"{column}":\d+'.encode(), odd, lines[row])
    text = b"\n".join(lines)
    unfinished = target.with_suffix(".partial")
    unfinished.write_bytes(gzip.compress(text, GZIP_LEVEL) if target.suffix == ".gz" else text)
    return unfinished.replace(target)
