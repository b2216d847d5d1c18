"""decant on Spark 4, for data beyond one machine. The executors need decant too.

>>> decant.spark.convert(spark, "s3://lake/raw/", "s3://lake/trips/", partition_by="day")
>>> trips = decant.spark.read(spark, "s3://lake/old/*.rc", where="fare > 20")
>>> trips.write.format("decant").option("to", "avro").mode("append").save("s3://lake/avro/")
"""

import pathlib
from collections.abc import Iterable
from typing import Any, Unpack

from pyspark.sql import DataFrame, SparkSession

from decant import _keywords as keywords
from decant import _native
from decant._calls import Path, Paths
from decant._report import Report
from decant.spark._options import plain_keywords
from decant.spark._reader import Plan
from decant.spark._scheduler import Scheduler
from decant.spark._source import PLAN_OPTION, DecantSource

__all__ = ["SCRIPT", "DecantSource", "convert", "read", "register"]

SCRIPT = str(pathlib.Path(__file__).with_name("__main__.py"))
"""The application to give to `spark-submit`."""


def register(spark: SparkSession) -> None:
    """Makes `format("decant")` known to the session."""
    spark.dataSource.register(DecantSource)


def convert(
    spark: SparkSession,
    inputs: Paths,
    output: Path,
    *,
    share_size: int | str | None = None,
    **options: Unpack[keywords.ConvertOptions],
) -> Report:
    """As `decant.convert`, into a folder, with each task converting `share_size` bytes of input.

    No row passes through the JVM. The folder appears whole or not at all.
    """
    given = plain_keywords(options)
    scheduler = Scheduler.on(spark, given, share_size)
    return Report(*_native.spread.convert(scheduler, inputs, output, given))


def read(
    spark: SparkSession,
    inputs: Paths,
    *,
    columns: Iterable[str] | None = None,
    share_size: int | str | None = None,
    pushdown: bool = False,
    **options: Unpack[keywords.ReadOptions],
) -> DataFrame:
    """As `spark.read.format("decant")`, but the executors find the types, not the driver alone."""
    if columns is not None and options.get("select") is not None:
        raise TypeError("read() takes columns or select, not both")
    given: dict[str, Any] = plain_keywords(
        options if columns is None else {**options, "select": columns}
    )
    plan = Plan.make(Scheduler.on(spark, given, share_size), inputs, given)
    register(spark)
    reader = spark.read.format(DecantSource.name()).option("pushdown", pushdown)
    return reader.option(PLAN_OPTION, plan.as_text()).load()
