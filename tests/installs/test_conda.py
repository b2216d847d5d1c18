"""The conda package in an environment that has only what the package asks for."""

import json
import shutil

from packages import check_cpp_example, check_prefix, package, run


def test_fresh_environment(tmp_path):
    channel = package("conda", tmp_path / "dist").parent.parent
    prefix = tmp_path / "env"
    installer = next(filter(None, map(shutil.which, ["micromamba", "mamba", "conda"])))
    channels = ["--override-channels", "-c", channel.as_uri(), "-c", "conda-forge"]
    run(installer, "create", "--yes", "--prefix", prefix, *channels, "decant-data")
    check_prefix(prefix)

    [module, *_] = prefix.glob("lib/python3.*/site-packages/decant/_native*.so")
    for file in (module, prefix / "bin" / "decant"):
        loaded = [line for line in run("ldd", file).splitlines() if "=>" in line]
        outside = {line.split(".")[0].strip() for line in loaded if str(prefix) not in line}
        assert outside <= {"libc", "libm", "libdl", "librt", "libpthread", "libresolv"}
    [record] = prefix.glob("conda-meta/decant-data-*.json")
    needs = {spec.split()[0] for spec in json.loads(record.read_text())["depends"]}
    assert {"libarrow", "hdf5", "libstdcxx"} <= needs
    assert not needs & {"gtest", "libthrift", "nanobind"}
    check_cpp_example(prefix)
