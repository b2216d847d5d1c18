"""Gathers the licences of the conda packages whose code goes into ours."""

import shutil
import sys
from collections.abc import Collection
from pathlib import Path

import toolchain

# These are compiled in, so no library file gives them away.
COMPILED_IN = {"cli11", "fast_float", "nanobind", "xxhash"}


def collect(libraries: Collection[Path], target: Path) -> None:
    """Copies each package's licence texts into a folder of `target`, and writes an index."""
    index = []
    for package in toolchain.packages(libraries, also=COMPILED_IN):
        _copy_texts(package, target / package["name"])
        index.append(f"{package['name']} {package['version']}: {package['license']}\n")
    heading = "Bundled as built by conda-forge, whose recipes name each package's source code.\n\n"
    (target / "INDEX.txt").write_text(heading + "".join(index))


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
