"""Runs the steps of a job for many machines in this process, in the place of Spark."""

import contextlib
import warnings
from dataclasses import dataclass, field
from pathlib import Path

import pyarrow as pa
from folders import names
from values import assert_same_values

import decant
from decant import _native

steps = _native.spread


@dataclass
class Cluster:
    """Its tasks work in another folder than the driver, as an executor's do."""

    keywords: dict
    share_size: int | None = None
    slots: int = 2
    rounds: list = field(default_factory=list)

    def run(self, job, tasks):
        self.rounds.append((job, tasks))
        return [self.answer(job, task) for task in tasks]

    def answer(self, job, task):
        with contextlib.chdir("/"):
            return steps.run_task(job, task, self.keywords)

    def convert(self, inputs, output="many"):
        return decant.Report(*steps.convert(self, inputs, output, self.keywords))

    def read(self, inputs, demanded=None, **narrower):
        job, tasks, schema, _ = steps.plan_reading(self, inputs, demanded, self.keywords)
        with contextlib.chdir("/"):
            shares = [steps.read_share(job, task, self.keywords | narrower) for task in tasks]
            return pa.concat_tables([pa.schema(schema).empty_table(), *map(pa.table, shares)])

    @property
    def task_counts(self):
        return [len(tasks) for _, tasks in self.rounds]


def with_notices(call):
    with warnings.catch_warnings(record=True, action="always") as said:
        result = call()
    return result, [str(notice.message).replace(f"{Path.cwd()}/", "") for notice in said]


def load(path, **options):
    return decant.read(path, quiet=True, **options).to_arrow()


def assert_same_table(got, want):
    assert got.schema == want.schema
    assert got.schema.metadata == want.schema.metadata
    assert_same_values(got, want)


def assert_as_on_one_machine(inputs, share_size, **options):
    """Converts both ways, to `one` and `many`, and returns the cluster."""
    cluster = Cluster({"to": "parquet", "overwrite": "all", **options}, share_size)
    want, expected = with_notices(lambda: decant.convert(inputs, "one/", **cluster.keywords))
    got, said = with_notices(lambda: cluster.convert(inputs))
    assert (got.rows, got.columns) == (want.rows, want.columns)
    assert_same_table(load("many"), load("one"))
    assert {Path(name).parent for name in names("many")} == {Path(n).parent for n in names("one")}
    assert said == expected
    assert not list(Path().glob(".decant*"))
    return cluster


def problem_of(call):
    """What a call that must fail says, with the file's name only."""
    try:
        call()
    except decant.Error as error:
        return vars(error) | {"file": error.file and Path(error.file).name}
    raise AssertionError("it did not fail")
