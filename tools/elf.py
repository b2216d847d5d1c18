"""Reads and rewrites how Linux programs are linked. The toolchain must be on PATH."""

import os
import platform
import re
import struct
import subprocess
import sys
import tempfile
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

BINUTILS = f"{platform.machine()}-conda-linux-gnu-"
GLIBC = re.compile(r"lib(c|m|mvec|dl|rt|pthread|resolv|util)\.so\.\d|ld-linux.*")
# conda-forge builds for this glibc, so nothing older is claimed.
OLDEST_GLIBC = (2, 17)

# These are the layouts of 64-bit, little-endian ELF, less the fields that are not needed.
SECTION_TABLE = struct.Struct("<40xQ12xH")  # Offset and length.
SECTION = struct.Struct("<4xI16xQQI20x")  # Type, offset, size and linked section.
SYMBOL = struct.Struct("<I2xH16x")  # Name and section.
VISIBILITY_OFFSET = 5
SHT_DYNSYM = 11
STV_HIDDEN = 2


class Symbol(NamedTuple):
    name: str
    is_defined: bool
    offset: int


def _output(*command: str | Path) -> str:
    return subprocess.check_output(command, text=True)


def needed(path: Path) -> list[str]:
    """The libraries that a file itself asks for."""
    return _output("patchelf", "--print-needed", path).split()


def libraries(path: Path) -> dict[str, Path]:
    """Every library that is found when a file is loaded, by the name it is asked for."""
    found = re.findall(r"^\t(?:(\S+) => )?(/.+) \(0x\w+\)$", _output("ldd", path), re.MULTILINE)
    return {Path(name or place).name: Path(place).resolve() for name, place in found}


def glibc_needed(path: Path) -> tuple[int, int]:
    needs = _output(BINUTILS + "readelf", "--version-info", "--wide", path)
    # Packed relocations are asked for by name, and came with glibc 2.36.
    needs = needs.replace("GLIBC_ABI_DT_RELR", "GLIBC_2.36")
    if unnumbered := re.search(r"Name: (GLIBC_\D\S*)", needs):
        sys.exit(f"package: {path.name} needs {unnumbered[1]}, which no platform tag promises")
    versions = re.findall(r"Name: GLIBC_(\d+)\.(\d+)", needs)
    return max([OLDEST_GLIBC, *((int(major), int(minor)) for major, minor in versions)])


def symbols(image: bytes | bytearray) -> Iterator[Symbol]:
    """What a file offers to the loader, and what it asks of it."""
    table, length = SECTION_TABLE.unpack_from(image)
    sections = list(SECTION.iter_unpack(image[table : table + length * SECTION.size]))
    [(_, begin, size, link)] = (section for section in sections if section[0] == SHT_DYNSYM)
    names = sections[link][1]
    for offset in range(begin, begin + size, SYMBOL.size):
        name, section = SYMBOL.unpack_from(image, offset)
        if name:
            text = image[names + name : image.index(0, names + name)].decode()
            yield Symbol(text, section != 0, offset)


def hide_symbols(path: Path, names: Collection[str]) -> None:
    """The loader neither offers a hidden symbol to other files, nor searches them for it."""
    image = bytearray(path.read_bytes())
    for symbol in symbols(image):
        if symbol.name in names:
            image[symbol.offset + VISIBILITY_OFFSET] |= STV_HIDDEN
    path.write_bytes(image)


def rename_symbols(path: Path, names: Mapping[str, str]) -> None:
    with tempfile.NamedTemporaryFile("w") as pairs:
        pairs.writelines(f"{old} {new}\n" for old, new in names.items())
        pairs.flush()
        _output("patchelf", "--rename-dynamic-symbols", pairs.name, path)


def rename_libraries(path: Path, names: Mapping[str, str]) -> None:
    """Makes a file ask for its libraries by their new names, and answer to its own."""
    edits = ["--set-soname", path.name] if path.name in names.values() else []
    for name in needed(path):
        if name in names:
            edits += ["--replace-needed", name, names[name]]
    if edits:
        _output("patchelf", *edits, path)


def ask_first_for(path: Path, names: Sequence[str]) -> None:
    # patchelf sorts the names that it adds, so numbers hold their places.
    places = {f"{number:04}": name for number, name in enumerate(names)}
    _output("patchelf", *(word for place in places for word in ("--add-needed", place)), path)
    rename_libraries(path, places)


def set_search_path(path: Path, folder: Path, origin: Path | None = None) -> None:
    """Makes a file look in `folder`, relative to its own or to the `origin` that it will have."""
    search_path = "$ORIGIN" / Path(os.path.relpath(folder, origin or path.parent))
    # Removing first wipes the build's path. RPATH, unlike RUNPATH, outranks LD_LIBRARY_PATH.
    _output("patchelf", "--remove-rpath", path)
    _output("patchelf", "--force-rpath", "--set-rpath", search_path, path)


def strip(path: Path) -> None:
    _output(BINUTILS + "strip", "--strip-unneeded", path)


def files_in(folder: Path) -> list[Path]:
    """The programs and libraries under a folder."""

    def is_elf(path: Path) -> bool:
        with path.open("rb") as file:
            return file.read(4) == b"\x7fELF"

    files = (path for path in folder.rglob("*") if path.is_file() and not path.is_symlink())
    return sorted(filter(is_elf, files))
