"""Each page's examples run from top to bottom in one folder, and print what the page shows."""

import shlex
import subprocess
import sys
from pathlib import Path

import doc_inputs
import pytest
from doc_examples import PAGES, blocks
from packages import TOOLCHAIN, run
from program import PROGRAM, PYTHON_ENVIRONMENT, ROOT, TIMEOUT_SECONDS, on_terminal, write

RUNNABLE = "sh", "console", "python"
OFFLINE = "import duckdb; duckdb.sql('set autoinstall_known_extensions = false')\n"


def each(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


def succeeds(*command, **options):
    done = subprocess.run(
        command, capture_output=True, text=True, timeout=TIMEOUT_SECONDS, check=False, **options
    )
    assert done.returncode == 0, f"{command[-1]}\n{done.stderr}"


def upload_lake(bucket):
    for file in Path("lake").rglob("*"):
        if file.is_file():
            bucket.put(str(file.relative_to("lake")), file.read_bytes())


# Spark's page is in the second tier.
@each([page for page in PAGES if blocks(page, *RUNNABLE) and page.stem != "spark"])
def test_examples_run(page, bucket, monkeypatch):
    monkeypatch.setenv("PATH", str(PROGRAM.parent), prepend=":")
    monkeypatch.setenv("NO_COLOR", "1")
    doc_inputs.save(page)
    upload_lake(bucket)
    for block in blocks(page, "sh", "console"):
        if block.language == "console":
            command, _, shown = block.text.partition("\n")
            assert on_terminal(*shlex.split(command.removeprefix("$ decant")))[1] == shown
            continue
        for command in block.commands():
            succeeds("bash", "-c", command.replace("s3://lake/", bucket.url()))
    if code := "".join(block.text for block in blocks(page, "python")):
        succeeds(sys.executable, "-c", OFFLINE + code, env=PYTHON_ENVIRONMENT)


@each(PAGES)
def test_no_command_hides_in_a_plain_block(page):
    for block in blocks(page, ""):
        assert not block.text.startswith(("decant ", "$ ", "import "))


def test_cpp_example_compiles():
    (block,) = blocks(ROOT / "docs" / "cpp.md", "cpp")
    includes, _, statements = block.text.partition("\n\n")
    source = write("example.cc", f"{includes}\nint main() {{\n{statements}}}\n")
    folders = ["-I", ROOT / "include", "-I", TOOLCHAIN / "include"]
    run(TOOLCHAIN / "bin" / "g++", "-std=c++20", "-fsyntax-only", *folders, source)
