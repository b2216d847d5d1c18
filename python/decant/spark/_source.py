"""`format("decant")`. Spark runs each step in a process of its own, and pickles its result."""

from collections.abc import MutableMapping
from typing import Any

from pyspark.sql.datasource import DataSource
from pyspark.sql.types import StructType

from decant.spark._options import as_flag, keywords_from, take_paths
from decant.spark._reader import Plan, PushingReader, Reader
from decant.spark._scheduler import Scheduler
from decant.spark._writer import Writer

PLAN_OPTION = "plan"
"""Carries what `decant.spark.read` has found."""


class DecantSource(DataSource):  # type: ignore[misc]
    def __init__(self, options: MutableMapping[str, str]) -> None:
        self.options = {name.lower(): value for name, value in options.items()}
        self._plan: Plan | None = None

    @classmethod
    def name(cls) -> str:
        return "decant"

    def schema(self) -> StructType:
        self._plan = self._make_plan(None)
        return self._plan.schema

    def reader(self, schema: StructType) -> Reader:
        plan = self._plan or self._make_plan(schema)
        takes_filters = as_flag("pushdown", self.options.get("pushdown", "false"))
        # Spark sends this copy of the source to every task, and the plan grows with the input.
        self._plan, self.options = None, {}
        return PushingReader(plan) if takes_filters else Reader(plan)

    def writer(self, schema: StructType, overwrite: bool) -> Writer:
        options = dict(self.options)
        [path] = take_paths(options)
        if_exists = options.pop("if_exists", None)
        if overwrite and "partition_by" in options and "partitionoverwritemode" not in options:
            # A session that is set to "dynamic" would lose the partitions that it means to keep.
            raise ValueError(
                'with partition_by, mode("overwrite") needs the option partitionOverwriteMode: '
                '"static" replaces all partitions, and "dynamic" those that are written'
            )
        scope = options.pop("partitionoverwritemode", "static").lower()
        if scope not in ("static", "dynamic"):
            raise ValueError(f'partitionOverwriteMode is "static" or "dynamic", not {scope!r}')
        mode: dict[str, Any] = {"append": True}
        if overwrite:
            mode = {"overwrite": True if scope == "dynamic" else "all"}
        if if_exists is not None:
            if if_exists not in ("error", "ignore") or overwrite:
                raise ValueError('if_exists is "error" or "ignore", and goes with mode("append")')
            mode = {}
        keywords = keywords_from("write", options)
        if keywords.keys() & {"append", "overwrite"}:
            raise ValueError("mode() says whether to append or to overwrite, not an option")
        return Writer(path, schema, keywords | mode, may_skip=if_exists == "ignore")

    def _make_plan(self, schema: StructType | None) -> Plan:
        if PLAN_OPTION in self.options:
            return Plan.from_text(self.options.pop(PLAN_OPTION))
        options = dict(self.options)
        options.pop("pushdown", None)
        paths = take_paths(options)
        scheduler = Scheduler.here(options.pop("share_size", None))
        return Plan.make(scheduler, paths, keywords_from("read", options), schema)
