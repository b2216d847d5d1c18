"""The lazy table."""

import os
import threading
import weakref
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Set, ValuesView
from typing import TYPE_CHECKING, Any, Unpack

from decant import _keywords as keywords
from decant import _native
from decant._calls import Paths, with_keywords
from decant._commands import count

if TYPE_CHECKING:
    import pandas
    import polars
    import pyarrow

_MOST_KEEPERS = 16
_keepers: deque[weakref.ref[Table]] = deque()


class Table:
    """Files as one table. Each use reads them as they are then.

    Anything that speaks Arrow's PyCapsule protocol takes it: `pyarrow.table(t)`,
    `polars.DataFrame(t)`, `duckdb.sql("from t")`.
    """

    __module__ = "decant"

    def __init__(self, paths: Paths, options: Mapping[str, Any]) -> None:
        self._options = {name: _lasting(value) for name, value in options.items()}
        self._paths = _native.check_read(paths, self._options)
        # Finding text's types takes a pass. While the files keep their stamp, its schema holds, and
        # the stream that made it serves the next read.
        self._lock = threading.Lock()
        self._stamp: str | None = None
        self._typed: _native.Stream | None = None
        self._unread: _native.Stream | None = None
        self._owns_rejects = False

    @property
    def columns(self) -> list[str]:
        return self._typed_stream().names()

    @property
    def schema(self) -> pyarrow.Schema:
        import pyarrow

        return pyarrow.schema(self._typed_stream())

    def count(self) -> int:
        """The number of rows, from metadata where the format has it."""
        return count(self._paths, **self._only_looking())

    def head(self, rows: int = 10) -> Table:
        """The first rows. Text is typed by those alone."""
        limit = self._options.get("limit")
        fewest = rows if limit is None else min(rows, int(limit))
        return Table(self._paths, self._saving_no_rejects() | {"limit": fewest})

    def to_arrow(self) -> pyarrow.Table:
        import pyarrow

        streams = self._begin(_native.load, by_column=True)
        parts = [pyarrow.RecordBatchReader.from_stream(one).read_all() for one in streams]
        if len(parts) == 1:
            return parts[0]
        schema = pyarrow.schema([part.field(0) for part in parts], parts[0].schema.metadata)
        return pyarrow.Table.from_arrays([part.column(0) for part in parts], schema=schema)

    def to_polars(self) -> polars.DataFrame:
        import polars

        return polars.DataFrame(self._begin(_native.load, by_column=False)[0])

    def to_pandas(self, **options: Any) -> pandas.DataFrame:
        """Columns keep their Arrow types, with no copy. The options are pyarrow's.

        `types_mapper=None` gives NumPy's types, in which integers with gaps become floats.
        """
        import pandas

        return self.to_arrow().to_pandas(**{"types_mapper": pandas.ArrowDtype, **options})

    def to_batches(self) -> pyarrow.RecordBatchReader:
        """An iterator over the rows in batches, for a table of any size."""
        import pyarrow

        return pyarrow.RecordBatchReader.from_stream(self._stream(is_read_at_once=False))

    def __arrow_c_schema__(self) -> object:
        return self._typed_stream().__arrow_c_schema__()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._stream(is_read_at_once=True).__arrow_c_stream__()

    def __reduce__(self) -> tuple[type[Table], tuple[list[str], dict[str, Any]]]:
        return Table, (self._paths, self._options)

    def __repr__(self) -> str:
        return _native.preview(self._paths, self._only_looking())[0].rstrip("\n")

    def _repr_html_(self) -> str:
        return _native.preview(self._paths, self._only_looking())[2]

    def _only_looking(self) -> dict[str, Any]:
        """The options for a look that is no read: it warns of nothing and saves no bad rows."""
        return self._saving_no_rejects() | {"quiet": True, "explain": False}

    def _saving_no_rejects(self) -> dict[str, Any]:
        return self._options | ({"rejects": os.devnull} if self._options.get("rejects") else {})

    def _begin[Begun](self, begin: Callable[..., Begun], **how: bool) -> Begun:
        """Once a read has found the place for bad rows free, later ones replace what it saved."""
        again = {"overwrite": True} if self._owns_rejects else {}
        stream = begin(self._paths, self._options | again, **how)
        self._owns_rejects = bool(self._options.get("rejects"))
        return stream

    def _typed_stream(self) -> _native.Stream:
        with self._lock:
            stamp = _native.stamp(self._paths, self._options)
            if self._typed is None or stamp is None or stamp != self._stamp:
                self._typed = self._begin(_native.open, is_read_at_once=False)
                self._stamp, self._unread = stamp, None
                unread = self._typed.detach()
                if stamp is not None:
                    self._keep(unread)
            return self._typed

    def _keep(self, unread: _native.Stream) -> None:
        """A stream holds files open, so only the last few tables keep theirs."""
        self._unread = unread
        _keepers.append(weakref.ref(self))
        if len(_keepers) > _MOST_KEEPERS and (oldest := _keepers.popleft()()):
            oldest._unread = None

    def _stream(self, is_read_at_once: bool) -> _native.Stream:
        with self._lock:
            unread, self._unread = self._unread, None
            if unread and self._stamp == _native.stamp(self._paths, self._options):
                return unread
        return self._begin(_native.open, is_read_at_once=is_read_at_once)


def _lasting(value: Any) -> Any:
    """Options are read at each use, so an iterator must not run dry, nor a list change."""
    if isinstance(value, Mapping):
        return dict(value)
    return list(value) if isinstance(value, list | Set | ValuesView | Iterator) else value


@with_keywords
def read(
    inputs: Paths, columns: Iterable[str] | None = None, **options: Unpack[keywords.ReadOptions]
) -> Table:
    """Files, folders, globs or URLs as one lazy table.

    Only `columns` are read, and only the rows for which the SQL condition `where` is true.
    """
    if columns is None:
        return Table(inputs, options)
    if options.get("select") is not None:
        raise TypeError("read() takes columns or select, not both")
    return Table(inputs, {**options, "select": columns})
