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

    # An empty entry in a search path would stand for the working folder.
    for program in (prefix / "bin" / "decant", ROOT / "build" / "release" / "decant"):
        run(program, "--version", env={"LD_DEBUG": "libs", "LD_DEBUG_OUTPUT": "loader"})
    tried = re.findall(
        "trying file=(.)", "".join(log.read_text() for log in Path().glob("loader.*"))
    )
    assert set(tried) == {"/"}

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
