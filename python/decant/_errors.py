"""Exceptions and warnings."""

import errno
import sys
import warnings
from typing import Any


class Error(Exception):
    """Why a job could not be done, and where. A part of the address that is not known is None."""

    __module__ = "decant"

    reason: str = ""
    hint: str | None = None
    """The keyword or step that helps."""
    file: str | None = None
    line: int | None = None
    """The physical line of a text input, from 1."""
    row: int | None = None
    """From 1, where there is no line."""
    offset: int | None = None
    """In bytes from 0, of a damaged part of a binary input."""
    column: str | None = None
    text: str | None = None
    """The offending text."""


class Notice(UserWarning):
    """Something that the command line would note, such as why a column stays text."""

    __module__ = "decant"


class SystemFailureError(Error, OSError):
    """The system refused or failed, as on a full disk."""


class NotFoundError(Error, FileNotFoundError):
    pass


class ExistsError(Error, FileExistsError):
    pass


class ForbiddenError(Error, PermissionError):
    pass


_BY_CAUSE: dict[int, type[Error]] = {
    0: Error,
    errno.ENOENT: NotFoundError,
    errno.EEXIST: ExistsError,
    errno.EACCES: ForbiddenError,
    errno.EPERM: ForbiddenError,
}


def error_for(message: str, cause: int, **address: Any) -> Error:
    error = _BY_CAUSE.get(cause, SystemFailureError)(message)
    vars(error).update(address)
    if isinstance(error, OSError):
        # An exception is pickled with its `vars`.
        error.errno = vars(error)["errno"] = cause
    return error


def warn(text: str) -> None:
    """Blames the first caller outside this package."""
    level, frame = 1, sys._getframe()
    while frame.f_back and frame.f_globals.get("__name__", "").partition(".")[0] == "decant":
        level, frame = level + 1, frame.f_back
    warnings.warn(text, Notice, stacklevel=level)
