"""The wheel does the main job in a plain virtual environment, with none of the toolchain."""

import os
import re
import subprocess
import sys
import zipfile
from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
import pyorc

ROOT = Path(__file__).resolve().parent.parent
TOOLCHAIN = ROOT / ".dev" / "env"
TRIPS = ROOT / "examples" / "trips.csv"
GLIBC = re.compile(r"lib(c|m|mvec|dl|rt|pthread|resolv|util)\.so\.\d|ld-linux.*")


# One test, because parallel test workers would each build a shared fixture again.
def test_wheel_converts_with_its_own_libraries(tmp_path):
    tools = os.environ | {"PATH": f"{TOOLCHAIN / 'bin'}{os.pathsep}{os.environ['PATH']}"}
    package = [sys.executable, ROOT / "tools" / "package.py", "--output", tmp_path]
    subprocess.run(package, env=tools, check=True)
    [wheel] = tmp_path.glob("decant_data-*-manylinux_*.whl")
    with zipfile.ZipFile(wheel) as archive:
        licensed = {Path(name).parent.name for name in archive.namelist() if "/licenses/" in name}
    assert {"licenses", "libarrow", "libparquet", "libstdcxx", "fast_float"} <= licensed

    venv = tmp_path / "venv"
    subprocess.run([sys.executable, "-m", "venv", venv], check=True)
    subprocess.run([venv / "bin" / "pip", "install", "--quiet", "--no-index", wheel], check=True)

    target = tmp_path / "trips.parquet"
    trace = {"LD_DEBUG": "libs", "LD_DEBUG_OUTPUT": str(tmp_path / "loader")}
    subprocess.run([venv / "bin" / "decant", "convert", TRIPS, target], env=trace, check=True)

    options = pyarrow.csv.ConvertOptions(
        column_types={"zip": pa.string()},
        null_values=[""],
        strings_can_be_null=True,
        quoted_strings_can_be_null=False,
    )
    expected = pyarrow.csv.read_csv(TRIPS, convert_options=options)
    assert pyarrow.parquet.read_table(target).to_pylist() == expected.to_pylist()

    # A time zone's rules are found with no variable that points to them.
    zone = ZoneInfo("America/Los_Angeles")
    summer = tmp_path / "summer.orc"
    with summer.open("wb") as file, pyorc.Writer(file, "timestamp", timezone=zone) as writer:
        writer.write(datetime(2024, 7, 1, 12, tzinfo=zone))
    shown = subprocess.check_output([venv / "bin" / "decant", "cat", summer], env={})
    assert shown == b'{"value":"2024-07-01T12:00:00"}\n'

    log = "".join(path.read_text() for path in tmp_path.glob("loader.*"))
    loaded = [Path(path).resolve() for path in re.findall(r"calling init: (.+)", log)]
    assert any(path.name.startswith("libparquet") for path in loaded)
    outside = [path for path in loaded if not path.is_relative_to(venv.resolve())]
    assert [path for path in outside if not GLIBC.fullmatch(path.name)] == []
    assert str(TOOLCHAIN) not in log
