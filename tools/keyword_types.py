"""Writes the types of the Python package's keywords, from the option table."""

import importlib.util
import itertools
import sys
import textwrap
from collections.abc import Callable
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TARGET = ROOT / "python" / "decant" / "_keywords.py"
FUNCTIONS = (
    *("read", "write", "convert", "count", "schema", "inspect", "validate", "diff", "compat"),
    *("advise", "pack", "unpack"),
)
HEAD = '''"""The keywords of each function, for type checkers. `./dev format` writes this file."""

from collections.abc import Iterable, Mapping
from os import PathLike
from typing import TypedDict
'''

# A name, its annotation, its heading and its help.
Keyword = tuple[str, str, str, str]


def class_text(name: str, bases: list[str], keywords: list[Keyword]) -> str:
    arguments = [*bases, "total=False"]
    lines = [f"class {name}(", *(f"    {argument}," for argument in arguments), "):"]
    if not bases:
        lines = [f"class {name}(TypedDict, total=False):"]
    for keyword, annotation, _, text in keywords:
        lines.append(f"    {keyword}: {annotation} | None")
        lines += textwrap.wrap(
            f'"""{text}"""', 100, initial_indent="    ", subsequent_indent="    "
        )
    return "\n".join(lines if keywords else [*lines, "    pass"]) + "\n"


def module_text(keywords_of: Callable[[str], list[Keyword]]) -> str:
    """The keywords under one heading make a class, which the functions that have them share."""
    classes: dict[str, str] = {}
    for function in FUNCTIONS:
        bases, own = [], []
        for heading, group in itertools.groupby(keywords_of(function), lambda keyword: keyword[2]):
            if heading.isupper():
                own += list(group)
                continue
            bases.append("_" + heading.title().replace(" ", ""))
            classes.setdefault(bases[-1], class_text(bases[-1], [], list(group)))
        classes[function] = class_text(f"{function.title()}Options", bases, own)
    return "\n\n".join([HEAD, *classes.values()])


def main() -> None:
    # The module alone, since the package imports the file that this writes.
    [built] = (ROOT / "build" / "release" / "python" / "decant").glob("_native.*.so")
    specification = importlib.util.spec_from_file_location("_native", built)
    if specification is None or specification.loader is None:
        sys.exit(f"{built} is no module")
    native = importlib.util.module_from_spec(specification)
    specification.loader.exec_module(native)
    TARGET.write_text(module_text(native.keywords))


if __name__ == "__main__":
    main()
