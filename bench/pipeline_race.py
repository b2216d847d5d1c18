"""Runs decant and the peers on one pipeline, and checks what each of them wrote."""

from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import override

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset as ds

from bench import measure, pipeline_peers, values
from bench.datasets import DATASETS, Cache
from bench.jobs import Job
from bench.measure import Decant, Run
from bench.peers import Trial
from bench.pipelines import Pipeline, Steps
from bench.race import Race, Truth


@dataclass(kw_only=True)
class PipelineRace(Race):
    pipeline: Pipeline
    truth_path: Path
    start_up: Run

    @classmethod
    def prepare(
        cls, pipeline: Pipeline, cache: Cache, whole: Truth, folder: Path, start_up: Run
    ) -> PipelineRace:
        """`whole` is the data set, before the pipeline's steps."""
        dataset = DATASETS[pipeline.dataset]
        pipeline = replace(pipeline, steps=_with_bounds(pipeline, whole.table))
        expected = _after(pipeline.steps, whole.table)
        return cls(
            dataset,
            cache.laid_out(dataset, pipeline.source, pipeline.layout),
            whole if expected is whole.table else Truth(expected, values.digest(expected)),
            folder,
            Job(pipeline.source, "parquet", "snappy"),
            pipeline=pipeline,
            truth_path=cache.truth(dataset),
            start_up=start_up,
        )

    @override
    def _calls(self, peer: str) -> list[str]:
        return pipeline_peers.calls(peer, self.pipeline)

    @override
    def _thorough_calls(self, peer: str) -> list[str]:
        return []

    @override
    def _run_peer(self, trial: Trial) -> Run:
        steps, truth = self.pipeline.steps, str(self.truth_path)
        longer = pipeline_peers.Trial(**vars(trial), steps=steps, truth=truth)
        return measure.run_peer(longer, "bench.pipeline_peers")

    @override
    def _convert(self, decant: Decant, target: Path) -> Run:
        options = self.pipeline.steps.decant_options()
        run = decant.convert(self.source, target, "--to", "parquet", "--json", *options)
        return replace(run, cpu_seconds=run.cpu_seconds - self.start_up.cpu_seconds)

    @override
    def _digest_of(self, path: Path) -> values.Digest:
        if not (keys := self.pipeline.steps.partition_by):
            return super()._digest_of(path)
        schema = self.truth.table.schema
        folders = ds.partitioning(pa.schema(map(schema.field, keys)), flavor="hive")
        return values.digest(ds.dataset(path, schema, "parquet", partitioning=folders).to_table())

    @override
    def _must_keep_order(self, tool: str) -> bool:
        steps = self.pipeline.steps
        has_no_order = steps.partition_by or steps.group_by or steps.distinct
        return bool(steps.sort_by) or (tool == "decant" and not has_no_order)

    @override
    def _target(self, tool: str, call: str) -> Path:
        path = super()._target(tool, call)
        return path.with_suffix("") if self.pipeline.steps.partition_by else path


def _with_bounds(pipeline: Pipeline, table: pa.Table) -> Steps:
    """A filter starts at the value of the middle row, so that it keeps rows at any scale."""
    steps = pipeline.steps
    if not steps.where:
        return steps
    rows = (int(len(table) * share) for share in (0.5, 0.5 + pipeline.span))
    bounds = (table[steps.where][row].as_py() for row in rows)
    low, high = (bound.isoformat(" ") if isinstance(bound, datetime) else bound for bound in bounds)
    return replace(steps, low=low, high=high)


def _after(steps: Steps, table: pa.Table) -> pa.Table:
    if steps.where:
        column = table[steps.where]
        low, high = (pa.scalar(bound).cast(column.type) for bound in (steps.low, steps.high))
        table = table.filter(pc.and_(pc.greater_equal(column, low), pc.less_equal(column, high)))
    if steps.select:
        table = table.flatten().select(steps.select)
    if steps.distinct:
        table = table.group_by(table.column_names, use_threads=False).aggregate([])
    if steps.group_by:
        groups = table.group_by(steps.group_by)
        table = groups.aggregate([(column, how) for _, how, column in steps.aggregates])
        table = table.rename_columns(
            {f"{column}_{how}": name for name, how, column in steps.aggregates}
        )
    return table.sort_by([(key, "ascending") for key in steps.sort_by]) if steps.sort_by else table
