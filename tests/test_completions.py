"""The completion scripts in the shells themselves, and the man page in groff."""

import json
import os
import pty
import re
import subprocess
from pathlib import Path

import pytest
from program import TIMEOUT_SECONDS, attempt, decant, refusal, write

# Control-T puts every completion on the line, and a function in decant's place notes them.
SETUP = {
    "bash": r"""bind '"\C-t": insert-completions'; source ./script""",
    "zsh": r"""
        fpath=($PWD/functions $fpath); autoload -U compinit; compinit -D -u
        insert-all() { _main_complete; (( compstate[nmatches] )) && compstate[insert]=all }
        zle -C insert-all complete-word insert-all; bindkey -e; bindkey '^T' insert-all
    """,
}
INTERACTIVE = {"bash": ["bash", "--norc", "-i"], "zsh": ["zsh", "--no-rcs", "-i"]}


def typed(shell, setup, lines):
    """The words that each line has become, once its keys have been pressed."""
    write("setup", setup + '\ndecant() { echo "$*" >> .typed; }\n')
    write(".typed", "")
    ours, theirs = pty.openpty()
    environment = {"PATH": os.environ["PATH"], "TERM": "dumb", "HOME": str(Path.cwd())}
    streams = dict.fromkeys(["stdin", "stdout", "stderr"], theirs)
    command = ["setsid", "--ctty", "--wait", "timeout", "--foreground", str(TIMEOUT_SECONDS)]
    with subprocess.Popen([*command, *INTERACTIVE[shell]], env=environment, **streams):
        os.close(theirs)
        os.write(ours, "\n".join(["source ./setup", *lines, "exit\n"]).encode())
        with pytest.raises(OSError, match="Input/output error"):  # That is a terminal's end.
            b"".join(iter(lambda: os.read(ours, 4096), b""))
    os.close(ours)
    return [line.split() for line in Path(".typed").read_text().splitlines()]


def offers(shell, *lines):
    """For each line, what the shell would put in place of its last word."""
    script = decant("completions", shell).out
    write("script", script)
    if shell == "fish":
        asks = "".join(f"complete -C 'decant {line}'; echo @;" for line in lines)
        command = ["fish", "--no-config", "-c", f"source script; {asks}"]
        done = subprocess.run(command, capture_output=True, text=True, check=True)
        assert done.stderr == ""
        return [
            set(re.findall(r"^\S+", text, re.MULTILINE)) for text in done.stdout.split("@\n")[:-1]
        ]
    Path("functions").mkdir(exist_ok=True)
    write("functions/_decant", script)
    results = typed(shell, SETUP[shell], [f"decant {line}\x14" for line in lines])
    return [set(words[line.count(" ") :]) for line, words in zip(lines, results, strict=True)]


def commands():
    listing = decant("--help").out.decode().partition("SUBCOMMANDS:")[2].partition("Examples:")[0]
    return re.findall(r"^  (\w+) ", listing, re.MULTILINE)


def options(command):
    text = decant(command, "--help").out.decode().partition("Examples:")[0]
    return set(
        re.findall(r"^ +(?:-\w, +)?(--[\w-]+)", re.sub(r"\n {20,}", " ", text), re.MULTILINE)
    )


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])
class TestShell:
    def test_offers_every_command_and_its_options(self, shell):
        names = commands()
        assert {"convert", "advise", "manual"} <= set(names)
        first, *rest = offers(shell, "", *(f"{name} --" for name in names))
        assert first - {"--help", "--version"} == set(names)
        for name, offered in zip(names, rest, strict=True):
            assert {word.rstrip("=") for word in offered} == options(name), name

    def test_offers_values(self, shell):
        write("trips.csv", "")
        formats = json.loads(decant("formats", "--json").out)
        codecs = {codec for entry in formats for codec in entry["compression"]}
        cases = {
            "convert a --from ": {entry["name"] for entry in formats if entry["read"]},
            "convert a --to ": {entry["name"] for entry in formats if entry["write"]},
            "convert a --compression ": codecs,
            "pack a --compression ": codecs - {"xz", "brotli"},
            "convert --to=parq": {"--to=parquet"},
            "cat a --to tab": {"table"},
            "cat a --keep ": {"first", "last"},
            "advise a --engine spark,du": {"spark,duckdb"},
            "completions ": {"bash", "fish", "zsh"},
            "convert --json tri": {"trips.csv"},
            "convert a -o tri": {"trips.csv"},
            "convert a --schema tri": {"trips.csv"},
        }
        *offered, number = offers(shell, *cases, "head --limit tri")
        assert dict(zip(cases, offered, strict=True)) == cases
        assert "trips.csv" not in number


@pytest.mark.parametrize("shell", ["bash", "zsh"])
def test_a_sourced_script_answers_tab(shell):
    write("script", decant("completions", shell).out)
    write("two words.csv", "")
    setup = {"bash": "", "zsh": "autoload -U compinit; compinit -D -u; "}[shell] + "source ./script"
    [words] = typed(shell, setup, ["decant conv\ttw\t--compression zs\t"])
    assert " ".join(words) == "convert two words.csv --compression zstd"


@pytest.mark.parametrize(
    "line", ["schema a --as", "advise a --workload", "advise a --needs", "advise a --engine"]
)
def test_offered_names_are_those_that_a_refusal_lists(line):
    write("a", "n\n1\n")
    [offered] = offers("fish", line + " ")
    message = refusal(*line.split(), "unheard", "--from", "csv")
    listed = re.search(r"(?:takes|one of) (.+?)(?:, not .*)?$", message)[1]
    assert set(re.split(", | or ", listed)) == offered


def test_offered_modes_are_those_of_compat():
    write("a.csv", "n\n1\n")
    [offered] = offers("fish", "compat --mode ")
    report = decant("compat", "a.csv", "a.csv").out.decode()
    assert (
        set(re.findall(r"^(?:backward|forward|full)[\w-]*", report, re.MULTILINE)) | {"none"}
        == offered
    )


def test_another_shell_is_refused():
    assert "bash, fish or zsh, not 'csh'" in refusal("completions", "csh")
    assert attempt("completions").status == 2


def test_the_manual_has_all_that_help_says():
    command = ["groff", "-man", "-ww", "-Tutf8", "-P-cbou", "-rLL=200n"]
    done = subprocess.run(command, input=decant("manual").out, capture_output=True, check=True)
    assert done.stderr == b""
    page = done.stdout.decode()
    lines = {line.strip() for line in page.splitlines()}
    for name in commands():
        examples = decant(name, "--help").out.decode().partition("Examples:")[2].split("\n")
        assert {line.strip() for line in examples} <= lines
        assert options(name) - {"--help"} <= set(
            re.findall(r"^ +(?:-\w, )?(--[\w-]+)", page, re.MULTILINE)
        )
    assert "≥ or ≤" in page
    assert page.count("Leave out rows of bare delimiters") == 1
