"""Puts a self-contained wheel in dist/.

The wheel installs the native program as `bin/decant`, so no Python starts when it runs, and every
library that it needs, other than glibc, in `lib/decant-data/` beside `bin/`.
"""

import argparse
import platform
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import elf
import licenses

ROOT = Path(__file__).resolve().parent.parent
TOOLCHAIN = (ROOT / ".dev" / "env").resolve()
NAME = "decant-data"
SUMMARY = "Converts tables among big-data file formats, exactly and fast"
LIBRARIES = f"lib/{NAME}"


def project_version() -> str:
    text = (ROOT / "CMakeLists.txt").read_text()
    found = re.search(r"project\(\s*decant\s+VERSION\s+(\d+\.\d+\.\d+)", text)
    if not found:
        sys.exit("package: CMakeLists.txt has no project(decant VERSION x.y.z)")
    return found[1]


def bundle(program: Path, libraries: dict[str, Path], data: Path) -> list[Path]:
    """Copies the program and its libraries into the wheel's data folder, linked to each other."""
    # Under their usual names, a process that had loaded the system's libstdc++ or another Arrow
    # would be given those instead.
    names = {name: name.replace(".so", "-decant.so", 1) for name in libraries}
    command = data / "scripts" / "decant"
    elf.relink(program, command, names, f"$ORIGIN/../{LIBRARIES}")
    copies = [command]
    for name, library in libraries.items():
        copies.append(data / "data" / LIBRARIES / names[name])
        elf.relink(library, copies[-1], names, "$ORIGIN", soname=names[name])
    return copies


def write_metadata(info: Path, version: str, tag: str) -> None:
    notices = info / "licenses"
    files = sorted(path.relative_to(notices) for path in notices.rglob("*") if path.is_file())
    metadata = ["Metadata-Version: 2.4", f"Name: {NAME}", f"Version: {version}"]
    metadata += [f"Summary: {SUMMARY}", *(f"License-File: {file}" for file in files)]
    (info / "METADATA").write_text("\n".join(metadata) + "\n")
    (info / "WHEEL").write_text(
        f"Wheel-Version: 1.0\nGenerator: decant\nRoot-Is-Purelib: false\nTag: {tag}\n"
    )


def build_wheel(program: Path, output: Path) -> Path:
    version = project_version()
    stem = f"{NAME.replace('-', '_')}-{version}"
    libraries = elf.libraries(program, TOOLCHAIN)
    with tempfile.TemporaryDirectory() as folder:
        info = Path(folder, f"{stem}.dist-info")
        licenses.collect(TOOLCHAIN, set(libraries.values()), info / "licenses" / "bundled")
        shutil.copy(ROOT / "LICENSE", info / "licenses")
        copies = bundle(program, libraries, Path(folder, f"{stem}.data"))
        major, minor = max(map(elf.glibc_needed, copies))
        tag = f"py3-none-manylinux_{major}_{minor}_{platform.machine()}"
        write_metadata(info, version, tag)
        output.mkdir(parents=True, exist_ok=True)
        pack = [sys.executable, "-m", "wheel", "pack", folder, "--dest-dir", str(output)]
        subprocess.run(pack, check=True, stdout=subprocess.DEVNULL)
    return output / f"{stem}-{tag}.whl"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=Path, default=ROOT / "build" / "release" / "decant")
    parser.add_argument("--output", type=Path, default=ROOT / "dist", help="folder for the wheel")
    options = parser.parse_args()
    if not options.program.is_file():
        parser.error(f"{options.program} is missing; ./dev build makes it")
    print(build_wheel(options.program, options.output))


if __name__ == "__main__":
    main()
