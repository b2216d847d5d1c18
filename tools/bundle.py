"""Gives an installed Python package private copies of all its libraries, other than glibc.

A process may hold another Arrow, AWS SDK, protobuf or libstdc++. New file names do not keep the two
apart: the loader prefers whatever was loaded with RTLD_GLOBAL, and merges GCC's unique symbols
across the whole process. It does both by symbol name, so no name in the bundle stays as it was.
"""

import argparse
import os
import re
import shutil
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import elf

PYTHON_API = re.compile(r"_?Py[A-Z_]\w*")


def bundle(package: Path) -> set[Path]:
    """Fills the package's lib/ folder, which has libdecant. Returns the files that were copied."""
    folder = package / "lib"
    found = {
        name: place for file in elf.files_in(package) for name, place in elf.libraries(file).items()
    }
    system = {found.pop(name) for name in list(found) if elf.GLIBC.fullmatch(name)}
    copied = {name: place for name, place in found.items() if not (folder / name).exists()}
    for name, place in copied.items():
        shutil.copyfile(place, folder / name)

    names = {path.name: path.name.replace(".so", "-decant.so", 1) for path in folder.iterdir()}
    for old, new in names.items():
        (folder / old).rename(folder / new)
    tables = {file: list(elf.symbols(file.read_bytes())) for file in elf.files_in(package)}
    users = Counter(name for table in tables.values() for name in {s.name for s in table})
    of_glibc = {s.name for file in system for s in elf.symbols(file.read_bytes()) if s.is_defined}

    def seal(file: Path) -> None:
        if lacking := [n for n in elf.needed(file) if not (n in names or elf.GLIBC.fullmatch(n))]:
            sys.exit(f"bundle: {file.name} needs {lacking[0]}, which was not found")
        own = [s for s in tables[file] if not (s.name in of_glibc or PYTHON_API.fullmatch(s.name))]
        # Most symbols serve one file alone. Hiding those also spares the loader its searches.
        alone = {s.name for s in own if s.is_defined and users[s.name] == 1}
        elf.strip(file)
        elf.hide_symbols(file, alone)
        elf.rename_symbols(file, {s.name: f"{s.name}.decant" for s in own if s.name not in alone})
        elf.rename_libraries(file, names)
        elf.set_search_path(file, folder)

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(seal, tables))
    return set(copied.values())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("package", type=Path)
    bundle(parser.parse_args().package)
