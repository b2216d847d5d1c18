"""Keywords in the forms that reach an executor, and from Spark's options, which are all strings."""

import json
import os
import re
from collections.abc import Iterable, Mapping
from typing import Any

from decant import _native


def plain_keywords(keywords: Mapping[str, Any]) -> dict[str, Any]:
    """With values that JSON holds, and that can be read more than once."""
    return {name: _plain(value) for name, value in keywords.items() if value is not None}


def _plain(value: Any) -> Any:
    if isinstance(value, os.PathLike):
        return os.path.expanduser(os.fsdecode(value))  # noqa: PTH111
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Iterable) and not isinstance(value, str | bytes):
        return [_plain(item) for item in value]
    return value.__index__() if hasattr(value, "__index__") and value is not bool(value) else value


def as_flag(name: str, text: str) -> bool:
    if text.lower() not in ("true", "false"):
        raise ValueError(f"the option {name} is true or false, not {text!r}")
    return text.lower() == "true"


def keywords_from(command: str, options: Mapping[str, str]) -> dict[str, Any]:
    """An unknown option stays, for the command to refuse."""
    annotations = {name: annotation for name, annotation, _, _ in _native.keywords(command)}
    keywords = {}
    for option, text in options.items():
        name = {"from": "from_", "columns": "select"}.get(option, option.replace("-", "_"))
        keywords[name] = _value(name, text, annotations.get(name, "str"))
    return keywords


def _value(name: str, text: str, annotation: str) -> Any:
    if annotation == "bool" or (annotation == "bool | str" and text.lower() in ("true", "false")):
        return as_flag(name, text)
    if "Iterable" in annotation and re.match(r'[\[{]\s*"', text):
        return json.loads(text)
    return text


def take_paths(options: dict[str, str]) -> list[str]:
    """Spark gives one path as `path` and several as `paths`, and a table's as a `file:` URI."""
    paths = json.loads(options.pop("paths", "[]"))
    if "path" in options:
        paths.append(options.pop("path"))
    if not paths:
        raise ValueError("decant needs a path: give it to load() or save()")
    return [re.sub(r"^file:(//)?(?=/)", "", path) for path in paths]
