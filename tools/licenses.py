"""Gathers the licences of the packages whose code goes into ours."""

import shutil
import sys
from collections.abc import Collection
from importlib.metadata import distributions
from pathlib import Path

import toolchain

# These are compiled in, so no library file gives them away.
COMPILED_IN = {"cli11", "fast_float", "xxhash"}


def collect(libraries: Collection[Path], target: Path) -> None:
    """Copies each package's licence texts into a folder of `target`, and writes an index."""
    index = []
    for package in toolchain.packages(libraries, also=COMPILED_IN):
        _copy_texts(package, target / package["name"])
        index.append(f"{package['name']} {package['version']}: {package['license']}\n")
    index.append(_copy_nanobind(target / "nanobind"))
    heading = "The libraries are conda-forge's builds, whose recipes name their source code.\n\n"
    (target / "INDEX.txt").write_text(heading + "".join(index))


def _copy_nanobind(target: Path) -> str:
    """It is compiled in, and comes from pip. Returns its line of the index."""
    sites = [str(site) for site in toolchain.PREFIX.glob("lib/python3.*/site-packages")]
    nanobind = next(iter(distributions(name="nanobind", path=sites)))
    target.mkdir(parents=True)
    for file in nanobind.files or []:
        if file.match("*.dist-info/licenses/*"):
            shutil.copyfile(file.locate(), target / file.name)
    return f"nanobind {nanobind.version}: BSD-3-Clause\n"


def _copy_texts(package: toolchain.Package, target: Path) -> None:
    # Most texts stay in the package cache; GCC's runtime installs its own.
    cached = toolchain.info_of(package) / "licenses"
    texts = {path.relative_to(cached): path for path in cached.rglob("*") if path.is_file()}
    for file in package["files"]:
        if file.startswith("share/licenses/"):
            texts[Path(Path(file).name)] = toolchain.PREFIX / file
    if not texts:
        sys.exit(f"package: no licence in {cached}")
    for name, text in texts.items():
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(text, target / name)
