"""The wheel does the main job with none of the toolchain, and keeps its libraries to itself."""

import os
import re
import shutil
import subprocess
import sys
import threading
import zipfile
from pathlib import Path

import pytest
from object_store import SETTINGS
from packages import BARE, TOOLCHAIN, check_main_job, check_prefix, package, run, write_inputs
from program import ROOT
from werkzeug.serving import make_server

# Each worker would build the wheel again.
pytestmark = pytest.mark.xdist_group("wheel")

GLIBC = re.compile(r"lib(c|m|mvec|dl|rt|pthread|resolv|util)\.so\.\d|ld-linux.*")
PIP = [TOOLCHAIN / "bin" / "python", "-m", "pip"]
INSTALL = ["install", "--quiet", "--no-index", "--no-compile"]


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    return package("wheel", tmp_path_factory.mktemp("dist"))


@pytest.fixture(scope="module")
def target(wheel, tmp_path_factory):
    """A folder to put on any Python's path. Its name must not be taken for a pattern."""
    folder = tmp_path_factory.mktemp("target") / "a [b] {c,d}"
    run(*PIP, *INSTALL, "--target", folder, wheel)
    return folder


def plain_python():
    folders = [Path(folder) for folder in [*os.get_exec_path(), *os.get_exec_path(BARE)]]
    plain = [
        str(folder)
        for folder in folders
        if not any((folder.parent / mark).exists() for mark in ("conda-meta", "pyvenv.cfg"))
    ]
    find = [TOOLCHAIN / "bin" / "uv", "python", "find", "--system", "--offline", ">=3.14"]
    return run(*find, env={"PATH": os.pathsep.join(plain), "HOME": str(Path.home())}).strip()


def test_plain_virtual_environment(wheel, tmp_path):
    venv = tmp_path / "venv"
    run(plain_python(), "-m", "venv", "--without-pip", venv)
    run(*PIP, "--python", venv / "bin" / "python", *INSTALL, wheel)
    check_prefix(venv)

    # pipx and uv link to the command.
    Path("linked").symlink_to(venv / "bin" / "decant")
    trace = {"LD_DEBUG": "libs", "LD_DEBUG_OUTPUT": str(tmp_path / "loader")}
    run("./linked", "cat", "a.orc", env=trace)
    log = "".join(path.read_text() for path in tmp_path.glob("loader.*"))
    loaded = [Path(path).resolve() for path in re.findall(r"calling init: (.+)", log)]
    assert any(path.name.startswith("libparquet") for path in loaded)
    outside = [path for path in loaded if not path.is_relative_to(venv.resolve())]
    assert [path for path in outside if not GLIBC.fullmatch(path.name)] == []

    shutil.copy("linked", "copied")
    lost = subprocess.run(["./copied", "formats"], capture_output=True, text=True, check=False)
    assert lost.returncode == 2
    assert "link to this command rather than copy it" in lost.stderr


def test_target_folder(target):
    env = BARE | {"PYTHONPATH": str(target)}
    check_main_job(target / "bin" / "decant", PIP[0], env)


def test_user_folder_and_debian_layout(wheel, tmp_path):
    base = tmp_path / "local"
    env = BARE | {"PYTHONUSERBASE": str(base)}
    run(*PIP, *INSTALL, "--user", wheel, env=env)
    # Another Python's older decant shares the folder.
    (base / "lib" / "python3.10" / "site-packages" / "decant_data-0.0.1.dist-info").mkdir(
        parents=True
    )
    check_main_job(base / "bin" / "decant", PIP[0], env)

    [package] = base.glob("lib/*/site-packages/decant")
    site = package.parent.rename(package.parent.with_name("dist-packages"))
    check_main_job(base / "bin" / "decant", PIP[0], BARE | {"PYTHONPATH": str(site)})


def test_contents(wheel, target):
    assert re.fullmatch(
        r"decant_data-[\d.]+-cp314-abi3-manylinux_2_(1\d|2[0-8])_\w+\.whl", wheel.name
    )
    with zipfile.ZipFile(wheel) as archive:
        licensed = {Path(name).parent.name for name in archive.namelist() if "/licenses/" in name}
    assert {"licenses", "libarrow", "libparquet", "libstdcxx", "fast_float", "nanobind"} <= licensed
    rules = "share/zoneinfo/tzdata.zi"
    assert (target / "decant" / rules).read_bytes() == (TOOLCHAIN / rules).read_bytes()
    toolchain = bytes(TOOLCHAIN.resolve())
    assert [p for p in target.rglob("*") if p.is_file() and toolchain in p.read_bytes()] == []


def system_library(name):
    return re.search(rf"{re.escape(name)} .*=> (.+)", run("/sbin/ldconfig", "--print-cache"))[1]


@pytest.mark.parametrize("order", [list, reversed], ids=["decant first", "decant last"])
@pytest.mark.parametrize("neighbour", ["pyarrow", "twins"])
def test_no_symbol_crosses_into_or_out_of_the_bundle(target, tmp_path, neighbour, order):
    """Everything is loaded with RTLD_GLOBAL. The twins are what the bundle was copied from."""
    write_inputs()
    load = "ctypes.CDLL({!r}, os.RTLD_GLOBAL)".format
    others = {
        "pyarrow": load(system_library("libstdc++.so.6")) + "; import pyarrow.parquet",
        "twins": load(str(ROOT / "build" / "release" / "libdecant.so")),
    }
    script = [
        "import ctypes, os, sys; sys.setdlopenflags(os.RTLD_GLOBAL | os.RTLD_NOW)",
        *order(["import decant", others[neighbour]]),
        "decant.convert('a.orc', 'a.parquet'); print(decant.count('a.parquet'))",
    ]
    trace = {"LD_DEBUG": "bindings", "LD_DEBUG_OUTPUT": str(tmp_path / "loader")}
    env = BARE | trace | {"PYTHONPATH": str(target)}
    assert run(sys.executable, "-c", "\n".join(script), env=env) == "2\n"

    log = "".join(path.read_text() for path in tmp_path.glob("loader.*"))
    bindings = set(re.findall(r"binding file (.+) \[0\] to (.+) \[0\]: \w+ symbol `(.+)", log))
    inside = {path for pair in bindings for path in pair[:2] if path.startswith(str(target))}
    assert len(inside) > 100
    crossing = [
        (user, owner, symbol)
        for user, owner, symbol in bindings
        if (user in inside) != (owner in inside)
        and not (GLIBC.fullmatch(Path(owner).name) or re.match(r"_?Py|.*\[GLIBC_", symbol))
    ]
    assert crossing[:10] == []


BESIDE = """
import ctypes, importlib, os, sys
for name in sys.argv[2:]:
    ctypes.CDLL(name) if name.startswith("/") else importlib.import_module(name)
import decant, duckdb, h5py, pandas, polars, pyarrow as pa, pyarrow.fs, pyarrow.orc
import pyarrow.parquet as pq
from google.protobuf import descriptor_pb2

trips = decant.read("a.csv")
table = pa.table(trips)
table.validate(full=True)
assert polars.DataFrame(trips).height == len(trips.to_pandas()) == len(table)
offline = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
assert duckdb.connect(config=offline).sql("from trips").fetchall()[0][3] == "02113"

decant.write(table, "b.orc")
assert pyarrow.orc.read_table("b.orc")["fare"] == table["fare"]
decant.write(pandas.DataFrame({"n": [1, 2]}), "b.h5")
with h5py.File("a.h5") as file:
    assert file["rows"]["x"].tolist() == pa.table(decant.read("a.h5"))["x"].to_pylist()
decant.write(table.select(["trip_id"]), "b.pb", to="protobuf")
assert pa.table(decant.read("b.pb"))["trip_id"] == table["trip_id"]
assert descriptor_pb2.FileDescriptorProto(name="a").SerializeToString() == b"\\n\\x01a"

# Each has an AWS SDK of its own to start, and to shut down at exit.
endpoint = os.environ["AWS_ENDPOINT_URL"]
store = pyarrow.fs.S3FileSystem(endpoint_override=endpoint, region="us-east-1")
decant.write(table, f"s3://{sys.argv[1]}/ours.parquet")
pq.write_table(pq.read_table(f"{sys.argv[1]}/ours.parquet", filesystem=store),
               f"{sys.argv[1]}/theirs.parquet", filesystem=store)
assert pa.table(decant.read(f"s3://{sys.argv[1]}/theirs.parquet")).equals(table)
print(pa.__version__)
"""


@pytest.mark.parametrize("order", [list, reversed], ids=["decant first", "decant last"])
@pytest.mark.parametrize("version", ["22", "25", "pinned"])
def test_beside_other_packages(target, bucket, version, order):
    write_inputs()
    peers = ["pyarrow.fs", "polars", "duckdb", "pandas", "h5py", "google.protobuf.descriptor_pb2"]
    imports = order(["decant", *peers, system_library("libstdc++.so.6")])
    path = [target] if version == "pinned" else [target, ROOT / ".dev" / "pyarrow" / version]
    env = BARE | SETTINGS | {"AWS_ENDPOINT_URL": bucket.server.endpoint}
    env["PYTHONPATH"] = os.pathsep.join(map(str, path))
    used = run(sys.executable, "-c", BESIDE, bucket.name, *imports, env=env)
    assert version in ("pinned", used.split(".")[0])


def test_certificates_are_found_at_run_time(target, bucket):
    request = "req -x509 -newkey rsa:2048 -nodes -keyout key -out certificate -subj /CN=test"
    run(TOOLCHAIN / "bin" / "openssl", *request.split(), "-addext", "subjectAltName=IP:127.0.0.1")
    listener = make_server("127.0.0.1", 0, bucket.server, ssl_context=("certificate", "key"))
    threading.Thread(target=listener.serve_forever, daemon=True).start()
    env = SETTINGS | {"AWS_ENDPOINT_URL": f"https://127.0.0.1:{listener.server_port}"}
    command = [target / "bin" / "decant", "count", bucket.put("a.csv", b"n\n1\n2\n")]
    try:
        assert run(*command, env=env | {"SSL_CERT_FILE": "certificate"}) == "2\n"
        untrusted = subprocess.run(command, env=env, capture_output=True, text=True, check=False)
    finally:
        listener.shutdown()
    # libcurl's code for a stranger's certificate. Without the system's own, it would be 77.
    assert "curlCode: 60" in untrusted.stderr
