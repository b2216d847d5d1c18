"""What the public functions share."""

from collections.abc import Callable, Iterable
from os import PathLike
from typing import TypeAlias, TypeVar

from decant import _native

Path: TypeAlias = str | PathLike[str]
Paths: TypeAlias = Path | Iterable[Path]

_Function = TypeVar("_Function", bound=Callable[..., object])


def with_keywords(function: _Function) -> _Function:
    """Adds the options of the command of its name to its docstring, for `help`."""
    lines = [f"    {name}: {text}" for name, _, _, text in _native.keywords(function.__name__)]
    function.__doc__ = "\n".join([(function.__doc__ or "").rstrip(), "", "Keywords:", *lines])
    return function
