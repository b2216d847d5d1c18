"""What the tests of written folders share."""

import ctypes
from pathlib import Path

import pyarrow as pa
from program import decant, read, refusal, write


def names(folder="out"):
    return sorted(str(p.relative_to(folder)) for p in Path(folder).rglob("*") if not p.is_dir())


def listed(folder="."):
    return sorted(path.name for path in Path(folder).iterdir())


def data_files(folder="out"):
    return [Path(folder, name) for name in names(folder) if Path(name).name.startswith("part-")]


def snapshot(folder="."):
    return {str(p): p.read_bytes() if p.is_file() else None for p in Path(folder).rglob("*")}


def harmless_refusal(*arguments, **options):
    """The message of a command that must fail and change nothing, however deep."""
    before = snapshot()
    message = refusal(*arguments, **options)
    assert snapshot() == before
    return message


def without_privilege():
    """Makes permissions count for root too; for anyone else they do already."""
    drop_capability, override_permissions = 24, 1
    ctypes.CDLL(None).prctl(drop_capability, override_permissions, 0, 0, 0)


def csv_of(rows, name="new.csv"):
    return write(name, "day,id\n" + "".join(f"{day},{number}\n" for day, number in rows))


def write_days(rows, *options, out="out", **how):
    return decant("convert", csv_of(rows), out, "--partition-by", "day", *options, **how)


def days(folder="out"):
    return [(row["day"], row["id"]) for row in read(folder).to_pylist()]


def by_id(table: pa.Table):
    return table.sort_by("id")
