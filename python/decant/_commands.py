"""The command line's commands, as functions."""

from collections.abc import Mapping
from typing import Any, Unpack

from decant import _keywords as keywords
from decant import _native
from decant._calls import Path, Paths, with_keywords
from decant._errors import Error
from decant._report import Report, parse_json


def _run(
    command: str, paths: Paths, options: Mapping[str, Any], output: Path | None = None
) -> tuple[str, str, str, bool]:
    reports: list[_native.Shown] = []
    _native.run(command, paths, output, options, reports)
    return reports[0]


@with_keywords
def convert(
    inputs: Paths, output: Path | None = None, **options: Unpack[keywords.ConvertOptions]
) -> Report:
    """Writes the inputs as one table at `output`, which appears whole or not at all."""
    # The command would take the last input for the output.
    if not output and not options.get("in_place"):
        raise TypeError("convert() needs an output, or in_place=True")
    return Report(*_run("convert", inputs, options, output))


@with_keywords
def count(inputs: Paths, **options: Unpack[keywords.CountOptions]) -> int:
    """The number of rows."""
    return int(_run("count", inputs, options)[0])


@with_keywords
def schema(inputs: Paths, **options: Unpack[keywords.SchemaOptions]) -> str:
    """The text of a file for `schema=`, or with `as_` a schema for other tools."""
    described, own, _, _ = _run("schema", inputs, options)
    return own or described


@with_keywords
def inspect(inputs: Paths, **options: Unpack[keywords.InspectOptions]) -> Report:
    """The layout, sizes and statistics of files."""
    return Report(*_run("inspect", inputs, options))


@with_keywords
def validate(inputs: Paths, **options: Unpack[keywords.ValidateOptions]) -> Report:
    """Decodes every value of each file. The report is true if all are whole."""
    reports: list[_native.Shown] = []
    try:
        _native.run("validate", inputs, None, options, reports)
    except Error as error:
        if reports:
            error.add_note("".join(text for text, *_ in reports).rstrip())
        raise
    text = "".join(text for text, *_ in reports)
    files = ",".join(members for _, members, *_ in reports if members)
    return Report(text, f'{{"files": [{files}]}}', "", is_yes=reports[-1][3])


@with_keywords
def diff(a: Path, b: Path, **options: Unpack[keywords.DiffOptions]) -> Report:
    """Compares two tables by column name and value. The report is true if they are the same."""
    return Report(*_run("diff", [a, b], options))


@with_keywords
def compat(versions: Paths, **options: Unpack[keywords.CompatOptions]) -> Report:
    """Checks the last schema against the earlier ones. The report is false if `mode` fails."""
    return Report(*_run("compat", versions, options))


@with_keywords
def advise(inputs: Paths, **options: Unpack[keywords.AdviseOptions]) -> Report:
    """Measures which format, codec and layout suit a table."""
    if options.get("report") == "-":
        raise ValueError("report takes a file, not standard output")
    return Report(*_run("advise", inputs, options))


@with_keywords
def pack(folder: Path, output: Path, **options: Unpack[keywords.PackOptions]) -> Report:
    """Gathers a folder's files into one SequenceFile."""
    return Report(*_run("pack", [folder, output], options))


@with_keywords
def unpack(packed: Path, folder: Path, **options: Unpack[keywords.UnpackOptions]) -> Report:
    """Restores the files that a SequenceFile holds."""
    return Report(*_run("unpack", [packed, folder], options))


def formats() -> list[dict[str, Any]]:
    """Each format's name, extensions and codecs, and whether it is read and written."""
    return list(parse_json(_run("formats", [], {})[1]))
