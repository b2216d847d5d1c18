"""What every way of installing decant must give."""

import json
import os
import subprocess
import sys
from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

import h5py
import numpy as np
import pyarrow.parquet
import pyorc
from program import ROOT, decant, read

TOOLCHAIN = ROOT / ".dev" / "env"
TRIPS = ROOT / "examples" / "trips.csv"
# Nothing in it leads to the toolchain or to the checkout.
BARE = {"PATH": os.defpath}

MODULE_JOB = """
import sys, decant
for name in sys.argv[1:]:
    decant.convert(name, f"{name}.module.parquet")
    decant.write(decant.read(name), f"{name}.stream.parquet")
"""


def run(*command, **options):
    """The output of a command that must succeed."""
    done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def package(kind, folder):
    return Path(
        run(sys.executable, ROOT / "tools" / "package.py", kind, "--output", folder).strip()
    )


def version():
    return decant("--version").out.decode().split()[1]


def write_inputs():
    """Files that need time zones' rules and libhdf5, and the rows of each."""
    zone = ZoneInfo("America/Los_Angeles")
    times = [datetime(2024, 1, 1, 12), datetime(2024, 7, 1, 12, 0, 0, 250_000)]
    with Path("a.orc").open("wb") as file, pyorc.Writer(file, "timestamp", timezone=zone) as writer:
        writer.writerows(time.replace(tzinfo=zone) for time in times)
    with h5py.File("a.h5", "w") as file:
        rows = np.array([(1, 0.5), (2, -1.5)], dtype=[("id", "i4"), ("x", "f8")])
        file.create_dataset("rows", data=rows, compression="gzip")
    Path("a.csv").write_bytes(TRIPS.read_bytes())
    return {
        "a.orc": [{"value": time} for time in times],
        "a.h5": [{"id": 1, "x": 0.5}, {"id": 2, "x": -1.5}],
        "a.csv": read(TRIPS).to_pylist(),
    }


def check_main_job(command, python, env=BARE):
    inputs = write_inputs()
    run(python, "-c", MODULE_JOB, *inputs, env=env)
    for name, rows in inputs.items():
        run(command, "convert", name, f"{name}.command.parquet", env=env)
        for way in ("command", "module", "stream"):
            made = Path(f"{name}.{way}.parquet")
            assert pyarrow.parquet.read_table(made).to_pylist() == rows, made
            made.unlink()
    for copy in ("copy.orc", "copy.h5"):
        run(command, "convert", "a.orc", copy, "--overwrite", "--verify", env=env)


def check_prefix(prefix):
    """The main job, and the files that go with it, in an environment."""
    python = prefix / "bin" / "python"
    check_main_job(prefix / "bin" / "decant", python)
    facts = """
import decant, json
from importlib.metadata import version
print(json.dumps([decant.__path__[0], decant.__version__, version("decant-data")]))
"""
    folder, *versions = json.loads(run(python, "-c", facts, env=BARE))
    assert Path(folder).is_relative_to(prefix)
    assert versions == [version(), version()]
    assert (Path(folder) / "py.typed").exists()
    assert (Path(folder) / "_native.pyi").exists()
    for name, command in {
        "man/man1/decant.1": ["manual"],
        "bash-completion/completions/decant": ["completions", "bash"],
        "zsh/site-functions/_decant": ["completions", "zsh"],
        "fish/vendor_completions.d/decant.fish": ["completions", "fish"],
    }.items():
        assert (prefix / "share" / name).read_bytes() == decant(*command).out


def check_cpp_example(prefix):
    """Builds and runs examples/cpp, with nothing to lead it to decant but `prefix`."""
    build = ["-B", "build", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix};{TOOLCHAIN}"]
    run(
        "cmake",
        "-S",
        ROOT / "examples" / "cpp",
        *build,
        f"-DCMAKE_CXX_COMPILER={TOOLCHAIN}/bin/g++",
    )
    run("cmake", "--build", "build")
    fares = [fare for fare in read(TRIPS)["fare"].to_pylist() if fare and fare > 20]
    assert run("build/fares", TRIPS, "trips.parquet", env=BARE).splitlines() == [
        f"{len(read(TRIPS))} trips",
        f"{len(fares)} fares over 20 come to {sum(fares):g}",
    ]
    again = subprocess.run(
        ["build/fares", TRIPS, "trips.parquet"], capture_output=True, check=False
    )
    assert again.returncode == 1
    assert b"trips.parquet" in again.stderr
