"""A C++ project finds the installed library with CMake."""

import re
from pathlib import Path

from packages import BARE, TOOLCHAIN, check_cpp_example, run, version
from program import ROOT


def test_example_builds_against_the_installed_package(tmp_path):
    run("cmake", "--install", ROOT / "build" / "release", "--prefix", tmp_path / "first")
    prefix = (tmp_path / "first").rename(tmp_path / "moved")
    check_cpp_example(prefix)
    assert run(prefix / "bin" / "decant", "--version", env=BARE).split() == ["decant", version()]

    soname = "libdecant.so." + version().rpartition(".")[0]
    assert f"{soname} => {prefix}/lib/{soname}" in run("ldd", "build/fares")
    targets = (prefix / "lib" / "cmake" / "decant" / "decantTargets.cmake").read_text()
    assert re.findall(r'INTERFACE_(?:LINK_LIBRARIES|COMPILE_FEATURES) "(.*)"', targets) == [
        "cxx_std_20",
        "Arrow::arrow_shared",
    ]
    headers = sorted((prefix / "include" / "decant").iterdir())
    Path("all.cc").write_text("".join(f"#include <decant/{path.name}>\n" for path in headers))
    strictly = ["-std=c++20", "-pedantic-errors", "-fsyntax-only"]
    run(TOOLCHAIN / "bin" / "g++", *strictly, "-I", prefix / "include", "all.cc")
