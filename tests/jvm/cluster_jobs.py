"""The jobs of test_spark_cluster.py, in a process of their own, since one has only one Spark."""

import json
import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import decant.spark
from bench.spark.cluster import local_cluster

# The jobs are short, so the optimising compiler would cost more than it gains.
QUICK_START = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"
SETTINGS = {f"spark.{side}.extraJavaOptions": QUICK_START for side in ("driver", "executor")}
SHARE_SIZE = "100kB"


def ancestors(process):
    """The parent first."""
    parent = int(Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()[1])
    return [parent, *ancestors(parent)] if parent else []


def an_executor(spark):
    """A Python worker's parent is Spark's daemon, whose parent is the executor."""
    [worker] = spark.sparkContext.parallelize([0], 1).map(lambda _: os.getppid()).collect()
    executor = ancestors(worker)[0]
    assert os.getpid() in ancestors(executor)
    assert b"CoarseGrainedExecutorBackend" in Path(f"/proc/{executor}/cmdline").read_bytes()
    return executor


def kill_once_files_appear(executor, job):
    while not job.done() and not any(Path().glob(".decant-*.tmp-*/*/part-*")):
        time.sleep(0.005)
    # While it stands still, it surely has a task or is given one.
    os.kill(executor, signal.SIGSTOP)
    time.sleep(1)
    os.kill(executor, signal.SIGKILL)


def failed_tasks(spark):
    tracker = spark.sparkContext.statusTracker()
    jobs = map(tracker.getJobInfo, tracker.getJobIdsForGroup())
    return sum(tracker.getStageInfo(stage).numFailedTasks for job in jobs for stage in job.stageIds)


def main():
    with local_cluster(SETTINGS) as spark, ThreadPoolExecutor() as pool:
        decant.spark.convert(spark, "in", "converted", share_size=SHARE_SIZE)
        rows = decant.spark.read(spark, "in", share_size="1MB")
        rows.write.format("decant").mode("overwrite").save(str(Path("copied").resolve()))
        before = failed_tasks(spark)

        executor = an_executor(spark)
        job = pool.submit(decant.spark.convert, spark, "in", "disturbed", share_size=SHARE_SIZE)
        kill_once_files_appear(executor, job)
        job.result()
        print(json.dumps({"failed before": before, "failed after": failed_tasks(spark)}))


if __name__ == "__main__":
    main()
