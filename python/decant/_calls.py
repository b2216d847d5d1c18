"""What the public functions share."""

from collections.abc import Callable, Iterable
from os import PathLike

from decant import _native

type Path = str | PathLike[str]
type Paths = Path | Iterable[Path]


def with_keywords[Function: Callable[..., object]](function: Function) -> Function:
    """Adds the options of the command of its name to its docstring, for `help`."""
    lines = [f"    {name}: {text}" for name, _, _, text in _native.keywords(function.__name__)]
    function.__doc__ = "\n".join([(function.__doc__ or "").rstrip(), "", "Keywords:", *lines])
    return function
