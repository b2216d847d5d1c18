"""A Spark cluster on loopback, with two executors of one core each. The tests use it too."""

import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pyspark.sql import SparkSession

LOOPBACK = "127.0.0.1"
EXECUTORS = 2
EXECUTOR_MB = 1536
SETTINGS = {
    "spark.driver.bindAddress": LOOPBACK,
    "spark.driver.host": LOOPBACK,
    "spark.executor.memory": f"{EXECUTOR_MB}m",
    "spark.log.level": "ERROR",
    "spark.scheduler.minRegisteredResourcesRatio": "1",
    "spark.scheduler.maxRegisteredResourcesWaitingTime": "300s",
    "spark.cores.max": str(EXECUTORS),
    "spark.sql.session.timeZone": "UTC",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
}


def environment_with(package_folder: Path) -> dict[str, str]:
    """For a driver whose executors import decant from that folder."""
    paths = [str(package_folder), *filter(None, [os.environ.get("PYTHONPATH")])]
    own = {"PYTHONPATH": os.pathsep.join(paths), "PYSPARK_PYTHON": sys.executable}
    # The module in build/ needs the toolchain's C++ library, and pyarrow would load the system's.
    own["LD_PRELOAD"] = f"{sys.base_prefix}/lib/libstdc++.so.6"
    return os.environ | own | {"SPARK_LOCAL_IP": LOOPBACK}


@contextmanager
def local_cluster(settings: dict[str, str]) -> Iterator[SparkSession]:
    with tempfile.TemporaryDirectory(prefix="decant-spark-") as folder:
        # Workers write their logs into Spark's home, and find its jars only in a release.
        home = Path(folder)
        for name in "bin", "jars", "python":
            (home / name).symlink_to(Path(os.environ["SPARK_HOME"], name))
        (home / "RELEASE").touch()
        os.environ |= {
            "SPARK_HOME": folder,
            "SPARK_LOCAL_IP": LOOPBACK,
            "SPARK_SCALA_VERSION": "2.13",
        }
        folders = {"spark.local.dir": f"{folder}/local", "spark.sql.warehouse.dir": f"{folder}/sql"}
        builder = SparkSession.builder.master(f"local-cluster[{EXECUTORS},1,{EXECUTOR_MB}]")
        spark = builder.config(map=SETTINGS | folders | settings).getOrCreate()
        try:
            yield spark
        finally:
            spark.stop()
