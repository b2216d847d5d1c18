"""What both packages are made from: the build, pyproject.toml and the toolchain's records."""

import json
import subprocess
import sys
from collections.abc import Collection
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
PREFIX = (ROOT / ".dev" / "env").resolve()
BUILD = ROOT / "build" / "release"

Package = dict[str, Any]


def install(prefix: Path, *components: str) -> None:
    for component in components:
        command = ["cmake", "--install", BUILD, "--component", component, "--prefix", prefix]
        subprocess.run(list(map(str, command)), check=True, stdout=subprocess.DEVNULL)


def write_dist_info(folder: Path) -> Path:
    """Has the build backend write what it would for `pip install`, and returns that folder."""
    hook = (
        "import sys, scikit_build_core.build as b; b.prepare_metadata_for_build_wheel(sys.argv[1])"
    )
    python = PREFIX / "bin" / "python"
    subprocess.run([python, "-c", hook, folder], cwd=ROOT, check=True, stdout=subprocess.DEVNULL)
    [info] = folder.glob("*.dist-info")
    return info


def packages(files: Collection[Path], also: Collection[str] = ()) -> list[Package]:
    """conda's records of the packages that own these files, and `also` of those named."""
    if outside := [file for file in files if not file.is_relative_to(PREFIX)]:
        sys.exit(f"package: {outside[0]} is linked, but is not from {PREFIX}")
    unclaimed = {str(file.relative_to(PREFIX)) for file in files}
    owners = []
    for record in sorted((PREFIX / "conda-meta").glob("*.json")):
        package = json.loads(record.read_text())
        if package["name"] in also or not unclaimed.isdisjoint(package["files"]):
            unclaimed.difference_update(package["files"])
            owners.append(package)
    if unclaimed:
        sys.exit(f"package: no conda package owns {', '.join(sorted(unclaimed))}")
    return owners


def info_of(package: Package) -> Path:
    """The part of a package that stays in the package cache."""
    info = Path(package["extracted_package_dir"], "info")
    if not info.is_dir():
        sys.exit(f"package: {info} is gone; remove .dev/env to fetch the packages again")
    return info
