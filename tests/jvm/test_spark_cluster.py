"""Two executors give what one machine gives, even if one of them dies."""

import json
import os
import subprocess
import sys
from pathlib import Path
from random import Random

from folders import listed
from program import ROOT, write
from spreading import assert_same_table, load

import decant
import decant.spark
from bench.spark.cluster import LOOPBACK, environment_with

ENVIRONMENT = environment_with(Path(decant.__file__).parent.parent)


def run(*command):
    environment = ENVIRONMENT | {"PYTHONPATH": f"{ROOT}{os.pathsep}{ENVIRONMENT['PYTHONPATH']}"}
    return subprocess.run(
        command, env=environment, capture_output=True, text=True, timeout=900, check=False
    )


def test_two_executors_and_one_killed():
    rng = Random(1)
    notes = ['"two\n1,lines"', "plain", "", '""', '"say ""hi"""']
    for day in 1, 2:
        Path(f"in/day={day}").mkdir(parents=True)
        rows = (f"{i},{rng.choice(notes)},2024-01-0{day}T10:00:00\n" for i in range(40_000))
        # Only the very last row shows that the first column has fractions.
        last = "0.5,,\n" if day == 2 else ""
        write(f"in/day={day}/rows.csv", "n,note,at\n" + "".join(rows) + last)

    done = run(sys.executable, Path(__file__).with_name("cluster_jobs.py"))
    assert done.returncode == 0, done.stderr
    failed = json.loads(done.stdout.splitlines()[-1])
    assert failed["failed before"] == 0
    assert failed["failed after"] > 0
    decant.convert("in", "one/")
    for folder in "converted", "copied", "disturbed":
        assert_same_table(load(folder), load("one"))
    assert listed("disturbed") == listed("converted")
    assert listed() == ["converted", "copied", "disturbed", "in", "one"]


def test_spark_submit():
    write("a.csv", "a,b,c\n1,x,NA\n2,y,5\n")
    Path("out").mkdir()
    write("out/part-00000.parquet", "")
    done = run(
        *(Path(os.environ["SPARK_HOME"], "bin", "spark-submit"), "--master", "local[1]"),
        *("--driver-java-options", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"),
        *("--conf", f"spark.driver.host={LOOPBACK}", "--conf", "spark.ui.enabled=false"),
        *(decant.spark.SCRIPT, "a.csv", "out", "--overwrite=all", "--select", "c,a"),
        *("--null", "NA", "--null", "n/a", "--to", "csv", "--no-out-header", "--share-size", "1MB"),
    )
    assert done.returncode == 0, done.stderr
    assert "decant: wrote 2 rows and 2 columns to out" in done.stdout + done.stderr
    assert Path("out/part-00000.csv").read_text() == ",1\n5,2\n"
