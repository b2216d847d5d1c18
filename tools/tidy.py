"""Runs clang-tidy on the project's sources in parallel, skipping those that have already passed.

The toolchain must be on PATH. Its clang-tidy finds GCC's libstdc++ and sysroot by itself, and
takes `stddef.h` and the intrinsics from the `clang-22` package.
"""

import argparse
import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "decant", "tidy")
# Only flags that change the meaning of the code are kept; GCC's others would trouble clang.
JOINED_FLAGS = ("-D", "-U", "-I", "-std=", "-m", "-O", "-pthread", "-fno-exceptions", "-fno-rtti")
PAIRED_FLAGS = ("-isystem", "-iquote", "-include")


@dataclass(frozen=True)
class Unit:
    source: Path
    directory: Path
    compiler: str
    flags: list[str]


def is_ours(file: Path) -> bool:
    return file.is_relative_to(ROOT) and not file.is_relative_to(ROOT / ".dev")


def read_units(build: Path) -> list[Unit]:
    units: dict[Path, Unit] = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        source = Path(entry["directory"], entry["file"]).resolve()
        # nanobind's sources are compiled here too, from the toolchain's folder.
        if source.is_relative_to(build) or not is_ours(source):
            continue
        words = [word for word in shlex.split(entry["command"]) if Path(word).name != "ccache"]
        unit = Unit(source, Path(entry["directory"]), words[0], portable_flags(words[1:]))
        units.setdefault(source, unit)
    return list(units.values())


def portable_flags(words: list[str]) -> list[str]:
    """Drops the precompiled header too, so a source must include what it uses."""
    flags = []
    rest = iter(words)
    for word in rest:
        if word in PAIRED_FLAGS:
            value = next(rest)
            flags += [] if "cmake_pch" in value else [word, value]
        elif word.startswith(JOINED_FLAGS):
            flags.append(word)
    return flags


def cache_key(unit: Unit, tools: str) -> str | None:
    """A hash of all that decides the findings, or None if an include is missing."""
    # -MM would miss a project header reached through a library's, as Highway's kernels are.
    command = [unit.compiler, *unit.flags, "-M", "-MT", "unit", str(unit.source)]
    rule = subprocess.run(command, cwd=unit.directory, capture_output=True, text=True, check=False)
    if rule.returncode != 0:
        return None
    names = shlex.split(rule.stdout.replace("\\\n", " "))[1:]
    files = {(unit.directory / name).resolve() for name in names}
    files.update(folder / ".clang-tidy" for folder in unit.source.parents)
    parts = [tools, str(unit.source), *unit.flags]
    for file in sorted(files):
        if is_ours(file) and file.exists():
            parts += [str(file), hashlib.sha256(file.read_bytes()).hexdigest()]
    return hashlib.sha256("\0".join(parts).replace(str(ROOT), "").encode()).hexdigest()


def toolchain_identity() -> str:
    """The tool's version, this script, and the pins that stand for the libraries' headers."""
    version = re.findall(
        r"version \S+", subprocess.check_output(["clang-tidy", "--version"], text=True)
    )
    return "".join([*version, Path(__file__).read_text(), (ROOT / "environment.yml").read_text()])


def check(unit: Unit, tools: str) -> str:
    """Returns "cached", "passed" or "failed", and prints any findings."""
    key = cache_key(unit, tools)
    if key and (CACHE / key).exists():
        return "cached"
    command = [
        "clang-tidy",
        "--quiet",
        "--warnings-as-errors=*",
        str(unit.source),
        "--",
        *unit.flags,
        # GCC searches its own environment unasked, so CMake leaves that folder out.
        f"-isystem{Path(unit.compiler).parent.parent / 'include'}",
    ]
    done = subprocess.run(command, cwd=unit.directory, capture_output=True, text=True, check=False)
    # clang-tidy complains of a malformed configuration, then passes with its default checks.
    if done.returncode != 0 or "Error parsing" in done.stderr:
        print(done.stdout + done.stderr, end="", flush=True)
        return "failed"
    # A file edited during the run must not be recorded under its earlier content.
    if key and key == cache_key(unit, tools):
        (CACHE / key).touch()
    return "passed"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, help="sources to check (default: all)")
    chosen = {file.resolve() for file in parser.parse_args().files}
    units = read_units(ROOT / "build" / "release")
    if unknown := chosen - {unit.source for unit in units}:
        parser.error(f"not compiled by the build: {', '.join(map(str, sorted(unknown)))}")
    units = [unit for unit in units if not chosen or unit.source in chosen]
    CACHE.mkdir(parents=True, exist_ok=True)
    tools = toolchain_identity()
    with ThreadPoolExecutor(os.process_cpu_count()) as pool:
        results = list(pool.map(lambda unit: check(unit, tools), units))
    counts = (f"{results.count(result)} {result}" for result in ("passed", "cached", "failed"))
    print(f"clang-tidy: {', '.join(counts)}", file=sys.stderr)
    return int("failed" in results)


if __name__ == "__main__":
    sys.exit(main())
