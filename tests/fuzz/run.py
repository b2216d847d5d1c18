"""Runs libFuzzer on targets. What it learns and what it finds stay in build/fuzz/NAME/."""

import argparse
import contextlib
import hashlib
import math
import os
import re
import resource
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from program import ROOT
from targets import TARGETS

BUILD = ROOT / "build" / "fuzz"
FLAGS = [
    *["-max_len=8192", "-timeout=30", "-rss_limit_mb=3000", "-malloc_limit_mb=1024"],
    *["-close_fd_mask=1", "-print_final_stats=1", "-print_funcs=0"],
]
SANITIZERS = {
    "ASAN_OPTIONS": "quarantine_size_mb=32:malloc_context_size=6",
    "LSAN_OPTIONS": f"suppressions={Path(__file__).with_name('leaks.txt')}:print_suppressions=0",
    "UBSAN_OPTIONS": "print_stacktrace=1",
    "ASAN_SYMBOLIZER_PATH": str(ROOT / ".dev" / "env" / "bin" / "llvm-symbolizer-22"),
    "ARROW_DEFAULT_MEMORY_POOL": "system",
}
# Each restart begins with the same inputs, and soon meets the same fault.
MOST_FINDINGS = 4


@contextlib.contextmanager
def prepared(target):
    """Works in memory, since every output is synced."""
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder, contextlib.chdir(folder):
        target.set_up()
        yield


def start_fuzzer(target, arguments, **streams):
    lines = "\n".join("\t".join([*command, "--threads=1"]) for command in target.commands)
    settings = {"DECANT_FUZZ_COMMANDS": lines, "DECANT_FUZZ_FILE": target.file}
    command = [BUILD / "fuzzer", *FLAGS, *arguments]
    return subprocess.run(command, env=SANITIZERS | os.environ | settings, check=False, **streams)


def processor_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def fill_corpus(target, corpus):
    corpus.mkdir(parents=True, exist_ok=True)
    for seed in [*target.seeds(), *(path.read_bytes() for path in target.findings())]:
        (corpus / hashlib.sha1(seed).hexdigest()).write_bytes(seed)


def fuzz(target, seconds):
    """Returns whether the time passed without a finding. Other work does not shorten it."""
    corpus, found = BUILD / target.name / "corpus", BUILD / target.name / "found"
    fill_corpus(target, corpus)
    shutil.rmtree(found, ignore_errors=True)
    found.mkdir()
    start, runs, findings, edges = processor_seconds(), 0, 0, 0
    while (left := start + seconds - processor_seconds()) > 0 and findings < MOST_FINDINGS:
        limits = [f"-max_total_time={max(math.ceil(left), 20)}", f"-artifact_prefix={found}/"]
        done = start_fuzzer(target, [*limits, corpus], stderr=subprocess.PIPE)
        log = done.stderr.decode(errors="replace")
        runs += sum(map(int, re.findall(r"number_of_executed_units: (\d+)", log)))
        edges = max([edges, *map(int, re.findall(r" cov: (\d+)", log))])
        if done.returncode == 0:
            continue
        findings += 1
        saved = re.search(r"Test unit written to (.+)", log)
        report = Path(saved[1] if saved else found / "failure").with_suffix(".log")
        report.write_text(re.sub(r"(?m)^#\d+\t.*\n", "", log))
        (corpus / report.stem.rpartition("-")[2]).unlink(missing_ok=True)
        print(report, *re.findall(r"(?m)^(?:SUMMARY|a message|.*Assertion).*", log), sep="\n  ")
    spent = processor_seconds() - start
    print(f"{target.name}: {runs} inputs in {spent:.0f} s, {edges} edges, {findings} found")
    return findings == 0


def main():
    parser = argparse.ArgumentParser(prog="./dev fuzz", description=__doc__)
    parser.add_argument("names", nargs="*", choices=TARGETS, metavar="NAME", help="%(choices)s")
    parser.add_argument("--seconds", type=int, default=300, help="of processor time for each")
    parser.add_argument("--input", nargs="+", type=Path, help="run these files only")
    options = parser.parse_args()
    files = [path.resolve() for path in options.input or []]
    sys.stdout.reconfigure(line_buffering=True)
    is_clean = True
    for name in options.names or TARGETS:
        with prepared(target := TARGETS[name]):
            if files:
                is_clean &= start_fuzzer(target, files).returncode == 0
            else:
                is_clean &= fuzz(target, options.seconds)
    sys.exit(not is_clean)


if __name__ == "__main__":
    main()
