"""The conda package: the command, the module and the C++ library, on conda-forge's libraries.

The recipe is written here because it is all derived: the files from the install rules, the words
from pyproject.toml, and the requirements from the very libraries that the build was linked with.
"""

import email
import json
import shutil
import subprocess
from pathlib import Path

import elf
import licenses
import toolchain


def requirements(files: list[Path]) -> list[str]:
    own = {file.name for file in files}
    linked = set()
    for file in files:
        found = elf.libraries(file)
        linked |= {found[n] for n in elf.needed(file) if not (n in own or elf.GLIBC.fullmatch(n))}
    major, minor = max(map(elf.glibc_needed, files))
    specs = [f"__glibc >={major}.{minor}"]
    for package in toolchain.packages(linked):
        # A package may say which later versions can stand in for it.
        exports = toolchain.info_of(package) / "run_exports.json"
        pins = json.loads(exports.read_text()).get("weak") if exports.exists() else None
        specs += pins or [f"{package['name']} >={package['version']}"]
    return specs


def build(stage: Path, output: Path) -> Path:
    prefix = stage / "prefix"
    # conda moves this folder to where the environment's Python has it.
    site = prefix / "site-packages"
    toolchain.install(prefix, "runtime", "development")
    toolchain.install(site, "python")
    info = toolchain.write_dist_info(site)
    (info / "WHEEL").unlink()
    (info / "INSTALLER").write_text("conda\n")
    licenses.collect([], stage / "bundled")
    shutil.copy(toolchain.ROOT / "LICENSE", stage)

    files = elf.files_in(prefix)
    run = requirements(files)
    for file in files:
        elf.strip(file)
        installed = Path(str(file).replace(str(site), f"{prefix}/lib/python3/site-packages"))
        elf.set_search_path(file, prefix / "lib", origin=installed.parent)

    metadata = email.message_from_string((info / "METADATA").read_text())
    recipe = {
        "package": {"name": metadata["Name"], "version": metadata["Version"]},
        "build": {
            "script": 'cp -a "$RECIPE_DIR"/prefix/. "$PREFIX"',
            "python": {"version_independent": True},
            "dynamic_linking": {"binary_relocation": False},
        },
        "requirements": {
            # A Python without the GIL has no stable ABI.
            "run": [*run, "tzdata", "python-gil", f"python {metadata['Requires-Python']}"],
            "run_exports": ['${{ pin_subpackage("decant-data", upper_bound="x.x") }}'],
        },
        "about": {
            "summary": metadata["Summary"],
            "license": metadata["License-Expression"],
            "license_file": ["LICENSE", "bundled/"],
        },
    }
    (stage / "recipe.yaml").write_text(json.dumps(recipe, indent=2))
    channel = stage / "channel"
    command = ["rattler-build", "build", "--recipe", str(stage), "--output-dir", str(channel)]
    subprocess.run(
        [*command, "--no-include-recipe", "--package-format", "conda:9", "--quiet"], check=True
    )
    # The package comes with an index, since conda solves its requirements only from a channel.
    [package] = channel.glob("*/*.conda")
    for folder in (package.parent.name, "noarch"):
        shutil.copytree(channel / folder, output / "conda" / folder, dirs_exist_ok=True)
    return output / "conda" / package.relative_to(channel)
