"""Reading a DataFrame, with a partition for each share."""

import json
from base64 import b64decode, b64encode
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Self

import pyarrow as pa
from pyspark.sql.datasource import DataSourceReader, InputPartition
from pyspark.sql.pandas.types import from_arrow_schema, to_arrow_schema
from pyspark.sql.types import StructType

from decant import _native
from decant._calls import Paths
from decant.spark._filters import comparable_fields, term_of
from decant.spark._scheduler import Keywords, Scheduler, for_task


@dataclass(frozen=True)
class Plan:
    keywords: Keywords
    job: bytes
    tasks: list[bytes]
    schema: StructType
    comparable: dict[str, str]
    """See `comparable_fields`."""

    @classmethod
    def make(
        cls,
        scheduler: Scheduler,
        paths: Paths,
        keywords: Keywords,
        schema: StructType | None = None,
    ) -> Self:
        """With a schema of the user's, its columns are read under its types."""
        demanded = None
        if schema is not None:
            if "select" in keywords:
                raise ValueError("schema() names the columns, so leave out the option columns")
            demanded = to_arrow_schema(schema, timezone="UTC").empty_table()
            keywords = {**keywords, "select": schema.names}
        job, tasks, held, own = _native.spread.plan_reading(scheduler, paths, demanded, keywords)
        if schema is None:
            schema = from_arrow_schema(pa.schema(held), prefer_timestamp_ntz=True)
        comparable = comparable_fields(pa.schema(own), schema) if own else {}
        return cls(keywords, job, tasks, schema, comparable)

    def as_text(self) -> str:
        messages = [b64encode(message).decode() for message in [self.job, *self.tasks]]
        return json.dumps([self.keywords, messages, self.schema.jsonValue(), self.comparable])

    @classmethod
    def from_text(cls, text: str) -> Self:
        keywords, messages, schema, comparable = json.loads(text)
        job, *tasks = map(b64decode, messages)
        return cls(keywords, job, tasks, StructType.fromJson(schema), comparable)


class Reader(DataSourceReader):  # type: ignore[misc]
    def __init__(self, plan: Plan) -> None:
        self._plan = plan

    def __getstate__(self) -> dict[str, Any]:
        """Every task gets the reader, and needs only its own partition."""
        return {"_plan": replace(self._plan, tasks=[])}

    def partitions(self) -> list[InputPartition]:
        return [InputPartition(task) for task in self._plan.tasks]

    def read(self, partition: InputPartition) -> Iterator[pa.RecordBatch]:
        # Spark makes up a partition where there is none.
        if partition.value is None:
            return
        plan = self._plan
        batches = _native.spread.read_share(plan.job, partition.value, for_task(plan.keywords))
        yield from pa.RecordBatchReader.from_stream(batches)


class _Pushing:
    """Spark refuses a reader that has a `pushFilters` of its own unless pushdown is enabled, and
    does not tell the source whether it is. It goes by `__func__`, so this serves either way."""

    __func__ = staticmethod(DataSourceReader.pushFilters)

    def __init__(self, reader: PushingReader) -> None:
        self._reader = reader

    def __call__(self, filters: list[Any]) -> list[Any]:
        self._reader.narrow(filters)
        # Spark evaluates them all again, so a term need only keep no fewer rows.
        return filters


class PushingReader(Reader):
    """Not the default, since Spark keeps one filtered reader for all uses of a DataFrame."""

    @property
    def pushFilters(self) -> _Pushing:  # noqa: N802
        return _Pushing(self)

    def narrow(self, filters: list[Any]) -> None:
        plan = self._plan
        terms = [term for one in filters if (term := term_of(one, plan.comparable))]
        if not terms:
            return
        if "where" in plan.keywords:
            terms.insert(0, plan.keywords["where"])
        keywords = {**plan.keywords, "where": " and ".join(f"({term})" for term in terms)}
        tasks = _native.spread.with_rows(plan.job, plan.tasks, keywords)
        self._plan = replace(plan, keywords=keywords, tasks=tasks)
