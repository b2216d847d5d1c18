"""What a command found."""

import html
import json
from collections.abc import Iterator, Mapping
from decimal import Decimal
from typing import Any


def parse_json(text: str) -> Any:
    return json.loads(text, parse_float=_exact_number)


def _exact_number(digits: str) -> float | Decimal:
    """A report may quote a decimal that no float holds."""
    number = float(digits)
    return number if Decimal(repr(number)) == Decimal(digits) else Decimal(digits)


class Report(Mapping[str, Any]):
    """The members that the command prints with `--json`, by key or as attributes.

    It prints as the command does, and is false where the command's answer is no.
    """

    __module__ = "decant"

    def __init__(self, text: str, members: str, page: str, is_yes: bool) -> None:
        self._text = text.rstrip("\n")
        self._members: dict[str, Any] = parse_json(members)
        self._page = page
        self._is_yes = is_yes

    def __getitem__(self, key: str) -> Any:
        return self._members[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._members)

    def __len__(self) -> int:
        return len(self._members)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name not in self._members:
            raise AttributeError(f"the report has no {name!r}", name=name, obj=self)
        return self._members[name]

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self._members]

    def __bool__(self) -> bool:
        return self._is_yes

    def __repr__(self) -> str:
        return self._text

    def _repr_html_(self) -> str | None:
        if not self._page:
            return None
        # A frame keeps the page's styles apart from the notebook's.
        style = "width:100%;height:80vh;border:0"
        return f'<iframe sandbox style="{style}" srcdoc="{html.escape(self._page)}"></iframe>'
