"""`pip install git+file://...`, with the environment that environment.yml made."""

import os
import shutil
import sys
from pathlib import Path

import pytest
from packages import BARE, TOOLCHAIN, check_prefix, run
from program import ROOT


def repository(folder):
    """The working tree, committed."""
    names = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT)
    for name in filter(lambda name: (ROOT / name).is_file(), names.split("\0")):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, folder / name)
    # ccache knows the toolchain's headers by their paths from the build folder.
    (folder / ".dev").symlink_to(ROOT / ".dev")
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.com"]
    for step in (["init"], ["add", "--all", "--force"], ["commit", "--message", "Test"]):
        run(*git, *step, cwd=folder, env=BARE)
    return folder


@pytest.mark.parametrize("isolation", [[], ["--no-build-isolation"]], ids=["isolated", "shared"])
def test_install(tmp_path, isolation):
    source = repository(tmp_path / "source")
    # This keeps the toolchain as it is.
    venv = tmp_path / "venv"
    run(TOOLCHAIN / "bin" / "python", "-m", "venv", "--without-pip", "--system-site-packages", venv)
    activated = {
        "PATH": f"{TOOLCHAIN / 'bin'}{os.pathsep}{os.defpath}",
        "CONDA_PREFIX": str(TOOLCHAIN),
        "HOME": str(Path.home()),
    }
    # The compiler's work is taken from `./dev build`, since doing it again takes many minutes.
    cached = {name: value for name, value in os.environ.items() if name.startswith("CCACHE_")}
    cached |= {"CMAKE_CXX_COMPILER_LAUNCHER": "ccache", "TMPDIR": str(tmp_path)}
    cached |= {"CCACHE_BASEDIR": str(tmp_path), "LANG": "C.UTF-8"}
    assert "CCACHE_SLOPPINESS" in cached, "run this through ./dev test --all"
    unneeded = [f"-Ccmake.define.CMAKE_DISABLE_FIND_PACKAGE_{n}=ON" for n in ("GTest", "Snappy")]
    install = ["install", "--no-index", "--find-links", ROOT / ".dev" / "backend", *isolation]
    command = [venv / "bin" / "python", "-m", "pip", *install, *unneeded, f"git+{source.as_uri()}"]
    run(*command, env=activated | cached)
    check_prefix(venv)

    # pyarrow 25 from PyPI has libraries of the same names as the environment's.
    [site] = venv.glob("lib/*/site-packages")
    env = BARE | {"PYTHONPATH": f"{site}{os.pathsep}{ROOT / '.dev' / 'pyarrow' / '25'}"}
    script = "import pyarrow.parquet, decant; print(pyarrow.table(decant.read('a.orc')).num_rows)"
    assert run(sys.executable, "-c", script, env=env) == "2\n"
