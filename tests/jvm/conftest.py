"""The second tier: one JVM serves every test, as Spark and as Java's Avro."""

import os
import shutil
from pathlib import Path

import pytest
from java_avro import JavaAvro
from program import ROOT
from pyspark.sql import SparkSession

from bench.spark.cluster import environment_with

pytest.register_assert_rewrite("stored")

LOOPBACK = "127.0.0.1"
SETTINGS = {
    "spark.driver.bindAddress": LOOPBACK,
    "spark.driver.host": LOOPBACK,
    # The tests are short, so the optimising compiler would cost more than it gains.
    "spark.driver.extraJavaOptions": (
        "-Duser.timezone=UTC -XX:TieredStopAtLevel=1 -XX:+UseSerialGC"
        " -Dderby.stream.error.file=/dev/null"
    ),
    "spark.hadoop.javax.jdo.option.ConnectionURL": "jdbc:derby:memory:metastore;create=true",
    "spark.log.level": "ERROR",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.sql.adaptive.enabled": "false",
    "spark.sql.caseSensitive": "true",
    "spark.sql.codegen.wholeStage": "false",
    "spark.sql.session.timeZone": "UTC",
    "spark.sql.shuffle.partitions": "1",
}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if item.path.parent == Path(__file__).parent:
            item.add_marker(pytest.mark.xdist_group("jvm"))
            item.add_marker(pytest.mark.filterwarnings("ignore:PySpark does not yet fully support"))


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    os.environ["SPARK_LOCAL_IP"] = LOOPBACK
    folder = tmp_path_factory.mktemp("spark")
    folders = {"spark.local.dir": folder / "local", "spark.sql.warehouse.dir": folder / "warehouse"}
    folders["spark.hadoop.hive.exec.scratchdir"] = folder / "hive"
    workers = environment_with(ROOT / "build" / "release" / "python")
    own = {f"spark.executorEnv.{name}": workers[name] for name in ("PYTHONPATH", "LD_PRELOAD")}
    builder = SparkSession.builder.master("local[1]").enableHiveSupport()
    session = builder.config(map=SETTINGS | folders | own).getOrCreate()
    yield session
    session.stop()


@pytest.fixture
def configure(spark):
    """Changes a setting of Spark's until the test ends."""
    before = {}

    def change(name, value):
        before.setdefault(name, spark.conf.get(name))
        spark.conf.set(name, value)

    yield change
    for name, value in before.items():
        spark.conf.set(name, value)


@pytest.fixture
def hive_table(spark, tmp_path_factory):
    """Reads a file as a table of Hive's, given what follows the name in CREATE TABLE."""

    def frame(file, definition):
        folder = tmp_path_factory.mktemp("hive_table")
        shutil.copy(file, folder)
        spark.sql(f"CREATE EXTERNAL TABLE {folder.name} {definition} LOCATION '{folder}'")
        return spark.table(folder.name)

    return frame


@pytest.fixture(scope="session")
def java(spark):
    return JavaAvro(spark._jvm)
