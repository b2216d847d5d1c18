"""The wheel: the module, the command, and every library that they need other than glibc."""

import platform
import subprocess
import sys
from pathlib import Path

import elf
import licenses
import toolchain
from bundle import bundle

PYTHON_TAG = "cp314-abi3"
CERTIFICATES = b"/etc/ssl/certs/ca-certificates.crt"


def forget_toolchain(file: Path) -> None:
    """conda wrote the toolchain's path into libraries that seek settings and plug-ins under it."""
    prefix = bytes(toolchain.PREFIX)
    image = file.read_bytes()
    # Only S3's client can be told at run time where certificates are; the others use libcurl's
    # default. conda leaves zeros after a path, which are room for a longer one.
    default = (prefix + b"/ssl/cacert.pem\0").ljust(len(CERTIFICATES) + 1, b"\0")
    image = image.replace(default, CERTIFICATES.ljust(len(default), b"\0"))
    file.write_bytes(image.replace(prefix, b"/nonexistent".ljust(len(prefix), b"/")[: len(prefix)]))


def add_licenses(info: Path, libraries: set[Path]) -> None:
    notices = info / "licenses"
    licenses.collect(libraries, notices / "bundled")
    texts = sorted(path for path in (notices / "bundled").rglob("*") if path.is_file())
    fields = "".join(f"\nLicense-File: {text.relative_to(notices)}" for text in texts)
    headers, gap, description = (info / "METADATA").read_text().partition("\n\n")
    (info / "METADATA").write_text(headers + fields + gap + description)


def build(stage: Path, output: Path) -> Path:
    toolchain.install(stage, "python", "wheel")
    info = toolchain.write_dist_info(stage)
    add_licenses(info, bundle(stage / "decant"))
    files = elf.files_in(stage)
    for file in files:
        forget_toolchain(file)
    major, minor = max(map(elf.glibc_needed, files))
    tag = f"{PYTHON_TAG}-manylinux_{major}_{minor}_{platform.machine()}"
    (info / "WHEEL").write_text(
        f"Wheel-Version: 1.0\nGenerator: decant\nRoot-Is-Purelib: false\nTag: {tag}\n"
    )
    pack = [sys.executable, "-m", "wheel", "pack", str(stage), "--dest-dir", str(output)]
    subprocess.run(pack, check=True, stdout=subprocess.DEVNULL)
    return output / f"{info.stem}-{tag}.whl"
