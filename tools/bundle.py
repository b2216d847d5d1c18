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
# conda-forge's libstdc++ seeks these from its own folder, and else uses older rules that it holds.
ZONE_RULES = ("../share/zoneinfo/tzdata.zi", "../share/zoneinfo/leapseconds")
MOST_WANTED = 24

Tables = dict[Path, list[elf.Symbol]]


def search_order(tables: Tables, libraries: list[Path]) -> list[str]:
    """The loader tries library after library for each symbol, so the most wanted come first."""
    wanted = Counter(s.name for table in tables.values() for s in table if not s.is_defined)
    demand = {file: sum(wanted[s.name] for s in tables[file] if s.is_defined) for file in libraries}
    first = [file for file, _ in Counter(demand).most_common(MOST_WANTED)]
    return ["libc.so.6", *(file.name for file in first)]


def make_private(package: Path, glibc: set[Path]) -> None:
    folder = package / "lib"
    names = {path.name: path.name.replace(".so", "-decant.so", 1) for path in folder.iterdir()}
    libraries = [(folder / old).rename(folder / new) for old, new in sorted(names.items())]
    tables = {file: list(elf.symbols(file.read_bytes())) for file in elf.files_in(package)}
    users = Counter(name for table in tables.values() for name in {s.name for s in table})
    of_glibc = {s.name for file in glibc for s in elf.symbols(file.read_bytes()) if s.is_defined}
    order = search_order(tables, libraries)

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
        if file not in libraries:
            elf.ask_first_for(file, order)
        elf.set_search_path(file, folder)

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(seal, tables))


def bundle(package: Path) -> set[Path]:
    """Fills the package's lib/ folder, which has libdecant. Returns the files that were copied."""
    folder = package / "lib"
    found = {
        name: place for file in elf.files_in(package) for name, place in elf.libraries(file).items()
    }
    glibc = {found.pop(name) for name in list(found) if elf.GLIBC.fullmatch(name)}
    copied = {name: place for name, place in found.items() if not (folder / name).exists()}
    copied |= {name: (found["libstdc++.so.6"].parent / name).resolve() for name in ZONE_RULES}
    for name, place in copied.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(place, folder / name)
    make_private(package, glibc)
    return set(copied.values())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("package", type=Path)
    bundle(parser.parse_args().package)
