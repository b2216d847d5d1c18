"""Reads and rewrites how Linux programs are linked. The toolchain must be on PATH."""

import platform
import re
import shutil
import subprocess
import sys
from pathlib import Path

BINUTILS = f"{platform.machine()}-conda-linux-gnu-"
GLIBC = re.compile(r"lib(c|m|mvec|dl|rt|pthread|resolv|util)\.so\.\d|ld-linux.*")
# conda-forge builds for this glibc, so nothing older is claimed.
OLDEST_GLIBC = (2, 17)


def _output(*command: str | Path) -> str:
    return subprocess.check_output(command, text=True)


def libraries(program: Path, prefix: Path) -> dict[str, Path]:
    """Every library that the program loads, other than glibc, by the name it is asked for."""
    found = {}
    for name, place in re.findall(
        r"(\S+) => (.+?)(?: \(0x.*)?$", _output("ldd", program), re.MULTILINE
    ):
        if GLIBC.fullmatch(Path(name).name):
            continue
        found[name] = Path(place).resolve()
        if not found[name].is_relative_to(prefix):
            sys.exit(f"package: {name} must come from {prefix}, but is: {place}")
    return found


def glibc_needed(path: Path) -> tuple[int, int]:
    needs = _output(BINUTILS + "readelf", "--version-info", "--wide", path)
    # Packed relocations are asked for by name, and came with glibc 2.36.
    needs = needs.replace("GLIBC_ABI_DT_RELR", "GLIBC_2.36")
    if unnumbered := re.search(r"Name: (GLIBC_\D\S*)", needs):
        sys.exit(f"package: {path.name} needs {unnumbered[1]}, which no platform tag promises")
    versions = re.findall(r"Name: GLIBC_(\d+)\.(\d+)", needs)
    return max([OLDEST_GLIBC, *((int(major), int(minor)) for major, minor in versions)])


def relink(
    source: Path, target: Path, names: dict[str, str], search_path: str, soname: str | None = None
) -> None:
    """Makes a copy that asks for its libraries by their new `names`, in `search_path`."""
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(source, target)
    target.chmod(0o755)
    if ".debug_info" in _output(BINUTILS + "readelf", "--sections", "--wide", target):
        _output(BINUTILS + "strip", "--strip-debug", target)
    edits = ["--set-soname", soname] if soname else []
    for name in _output("patchelf", "--print-needed", target).split():
        if name in names:
            edits += ["--replace-needed", name, names[name]]
    if edits:
        _output("patchelf", *edits, target)
    # Removing first wipes the build's path. RPATH, unlike RUNPATH, outranks LD_LIBRARY_PATH.
    _output("patchelf", "--remove-rpath", target)
    _output("patchelf", "--force-rpath", "--set-rpath", search_path, target)
