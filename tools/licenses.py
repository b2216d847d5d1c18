"""Gathers the licences of the conda packages whose code goes into the wheel."""

import json
import shutil
import sys
from pathlib import Path
from typing import Any

# These are compiled into the program, so no library file gives them away.
HEADER_ONLY = {"cli11", "fast_float"}


def collect(prefix: Path, libraries: set[Path], target: Path) -> None:
    """Copies each package's licence texts into a folder of `target`, and writes an index."""
    unclaimed = {str(library.relative_to(prefix)) for library in libraries}
    index = []
    for record in sorted((prefix / "conda-meta").glob("*.json")):
        package = json.loads(record.read_text())
        if package["name"] in HEADER_ONLY or not unclaimed.isdisjoint(package["files"]):
            unclaimed.difference_update(package["files"])
            _copy_texts(prefix, package, target / package["name"])
            index.append(f"{package['name']} {package['version']}: {package['license']}\n")
    if unclaimed:
        sys.exit(f"package: no conda package owns {', '.join(sorted(unclaimed))}")
    heading = "Bundled as built by conda-forge, whose recipes name each package's source code.\n\n"
    (target / "INDEX.txt").write_text(heading + "".join(index))


def _copy_texts(prefix: Path, package: dict[str, Any], target: Path) -> None:
    # Most texts stay in the package cache; GCC's runtime installs its own.
    cached = Path(package["extracted_package_dir"], "info", "licenses")
    texts = {path.relative_to(cached): path for path in cached.rglob("*") if path.is_file()}
    for file in package["files"]:
        if file.startswith("share/licenses/"):
            texts[Path(Path(file).name)] = prefix / file
    if not texts:
        sys.exit(f"package: no licence in {cached}; remove .dev/env to fetch the packages again")
    for name, text in texts.items():
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(text, target / name)
