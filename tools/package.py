"""Puts a self-contained wheel and a conda package in dist/, from what `./dev package` has built."""

import argparse
import tempfile
from pathlib import Path

import conda_package
import toolchain
import wheel_package

BUILDERS = {"wheel": wheel_package.build, "conda": conda_package.build}


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev package", description=__doc__)
    parser.add_argument("kind", nargs="?", choices=BUILDERS, help="only this package")
    parser.add_argument("--output", type=Path, default=toolchain.ROOT / "dist", metavar="FOLDER")
    options = parser.parse_args()
    options.output.mkdir(parents=True, exist_ok=True)
    for kind in [options.kind] if options.kind else BUILDERS:
        with tempfile.TemporaryDirectory() as stage:
            print(BUILDERS[kind](Path(stage), options.output.resolve()))


if __name__ == "__main__":
    main()
