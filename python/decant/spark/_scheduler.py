"""Spark as the carrier of messages between decant's driver and its tasks."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

from pyspark import TaskContext
from pyspark.sql import SparkSession

from decant import _native

Keywords = Mapping[str, Any]


@dataclass(frozen=True)
class Scheduler:
    run: Callable[[bytes, list[bytes]], list[bytes]] | None
    """Answers each task of a job. Without it they run in this process."""
    slots: int
    share_size: int | str | None

    @classmethod
    def on(cls, spark: SparkSession, keywords: Keywords, share_size: int | str | None) -> Self:
        context = spark.sparkContext

        def run(job: bytes, tasks: list[bytes]) -> list[bytes]:
            answers = context.parallelize(tasks, len(tasks)).map(partial(_answer, job, keywords))
            return list(answers.collect())

        cores_for_each = int(context.getConf().get("spark.task.cpus", "1"))
        return cls(run, context.defaultParallelism // cores_for_each, share_size)

    @classmethod
    def here(cls, share_size: int | str | None) -> Self:
        return cls(None, len(os.sched_getaffinity(0)), share_size)


def for_task(keywords: Keywords) -> dict[str, Any]:
    """A task takes the cores that Spark has given it, and not all of its machine's."""
    return {"threads": TaskContext.get().cpus(), **keywords}


def _answer(job: bytes, keywords: Keywords, task: bytes) -> bytes:
    return _native.spread.run_task(job, task, for_task(keywords))
