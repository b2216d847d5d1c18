"""Writing a DataFrame. Spark hands `commit` the message of one attempt for each partition."""

from collections.abc import Iterator
from dataclasses import dataclass

import pyarrow as pa
from pyspark.sql.datasource import DataSourceArrowWriter, WriterCommitMessage
from pyspark.sql.pandas.types import to_arrow_schema
from pyspark.sql.types import StructType

from decant import _native
from decant._errors import ExistsError
from decant.spark._scheduler import Keywords, for_task


@dataclass(frozen=True)
class Answer(WriterCommitMessage):  # type: ignore[misc]
    files: bytes


class Writer(DataSourceArrowWriter):  # type: ignore[misc]
    def __init__(self, path: str, schema: StructType, keywords: Keywords, may_skip: bool) -> None:
        """With `may_skip`, a folder that is not empty stays as it is."""
        self._keywords = dict(keywords)
        self._schema = to_arrow_schema(schema, timezone="UTC")
        self._job = b""
        try:
            self._job = _native.spread.begin_writing(path, self._schema.empty_table(), keywords)
        except ExistsError:
            if not may_skip:
                raise

    def write(self, iterator: Iterator[pa.RecordBatch]) -> Answer:
        if not self._job:
            return Answer(b"")
        # Spark's batches are in the session's time zone, and may have large strings.
        batches = (batch.cast(self._schema) for batch in iterator)
        rows = pa.RecordBatchReader.from_batches(self._schema, batches)
        return Answer(_native.spread.write_share(self._job, rows, for_task(self._keywords)))

    def commit(self, messages: list[Answer]) -> None:
        if self._job:
            answers = [message.files for message in messages]
            _native.spread.commit_writing(self._job, answers, self._keywords)

    def abort(self, messages: list[Answer | None]) -> None:  # noqa: ARG002
        if self._job:
            _native.spread.abort_writing(self._job, self._keywords)
