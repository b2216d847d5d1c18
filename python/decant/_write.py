"""Writing data that is in memory."""

import sys
from collections.abc import Iterator, Mapping
from typing import Any, Protocol, Unpack

from decant import _keywords as keywords
from decant import _native
from decant._calls import Path, with_keywords
from decant._errors import Error, error_for
from decant._report import Report


class ArrowData(Protocol):
    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...


@with_keywords
def write(data: ArrowData, output: Path, **options: Unpack[keywords.WriteOptions]) -> Report:
    """Writes a table of pyarrow's, pandas', Polars' or DuckDB's, or any other Arrow stream.

    The output appears whole or not at all.
    """
    if not hasattr(data, "__arrow_c_stream__"):
        kind = type(data).__name__
        hint = "; collect_batches() makes one" if hasattr(data, "collect_batches") else ""
        raise TypeError(f"write() takes a table or a stream of Arrow's, not {kind}{hint}")
    pyarrow = sys.modules.get("pyarrow")
    if pyarrow and isinstance(data, pyarrow.RecordBatchReader):
        return _write_reader(data, output, options)
    data = _with_every_value(data)
    return Report(*_native.write(data, output, options, _bytes_in_memory(data)))


def _bytes_in_memory(data: Any) -> int | None:
    """Of a table of pyarrow's or Polars'. A small one is written without starting threads."""
    for name in ("get_total_buffer_size", "estimated_size"):
        if measure := getattr(type(data), name, None):
            return int(measure(data))
    return None


def _with_every_value(data: Any) -> Any:
    """Steps in where a frame's own export would lose values."""
    pandas, polars = sys.modules.get("pandas"), sys.modules.get("polars")
    if pandas and isinstance(data, pandas.DataFrame) and data.index.name is not None:
        import pyarrow

        # `set_index` makes a range of ids that happen to be evenly spaced, and a range is exported
        # as metadata alone.
        return pyarrow.Table.from_pandas(data, preserve_index=True)
    if polars and isinstance(data, polars.DataFrame):
        for name, kind in data.schema.items():
            if kind == polars.Object:
                reason = "Polars gives the addresses of Python objects, not their values"
                raise error_for(f"column {name!r}: {reason}", 0, reason=reason, column=name)
    return data


def _write_reader(reader: Any, output: Path, options: Mapping[str, Any]) -> Report:
    """A reader may run a generator, whose exception would cross Arrow's C interface as text."""
    failures: list[BaseException] = []

    def batches() -> Iterator[Any]:
        try:
            for batch in reader:
                # The interface would take its buffers for those of the reader's types.
                if not _has_columns(batch.schema, reader.schema):
                    reason = f"a batch has other columns than its reader:\n{batch.schema}"
                    raise error_for(reason, 0, reason=reason)
                yield batch
        except BaseException as failure:
            failures.append(failure)
            raise

    watched = sys.modules["pyarrow"].RecordBatchReader.from_batches(reader.schema, batches())
    try:
        return Report(*_native.write(watched, output, options))
    except Error:
        if not failures or isinstance(failures[0], GeneratorExit):
            raise
    raise failures[0]


def _has_columns(schema: Any, wanted: Any) -> bool:
    return bool(schema.names == wanted.names and schema.types == wanted.types)
