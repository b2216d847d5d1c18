"""Converts files on a Spark cluster. The options are those of `decant convert`."""

import argparse
import sys
import warnings
from typing import Any

from pyspark.sql import SparkSession

import decant
import decant.spark
from decant import _native


def _parse(arguments: list[str]) -> dict[str, Any]:
    parser = argparse.ArgumentParser(
        "spark-submit SCRIPT",
        description=__doc__,
        allow_abbrev=False,
        argument_default=argparse.SUPPRESS,
    )
    parser.add_argument("paths", nargs="+", metavar="PATH", help="INPUT OUTPUT, or the inputs")
    parser.add_argument("-o", "--output", help="The folder to write")
    parser.add_argument("--share-size", metavar="SIZE", help="Input for each task, such as 256MB")
    for name, annotation, _, text in _native.keywords("convert"):
        option = "--" + name.rstrip("_").replace("_", "-")
        shared: dict[str, Any] = {"dest": name, "help": text.replace("%", "%%")}
        if annotation == "bool":
            parser.add_argument(option, action=argparse.BooleanOptionalAction, **shared)
        elif annotation == "bool | str":
            parser.add_argument(option, action="store_true", **shared)
            parser.add_argument(f"{option}=all", action="store_const", const="all", dest=name)
        else:
            parser.add_argument(option, action="append", **shared)
    given = vars(parser.parse_intermixed_args(arguments))
    paths = given.pop("paths")
    if "output" not in given:
        if len(paths) != 2:
            parser.error("give INPUT OUTPUT, or the inputs and -o OUTPUT")
        given["output"] = paths.pop()
    # One text is split at its commas where the option takes a list of names.
    for name, value in given.items():
        given[name] = value[0] if isinstance(value, list) and len(value) == 1 else value
    return {"inputs": paths, **given}


def main(arguments: list[str]) -> int:
    given = _parse(arguments)
    spark = SparkSession.builder.getOrCreate()
    try:
        with warnings.catch_warnings(record=True, action="always", category=decant.Notice) as said:
            report = decant.spark.convert(spark, **given)
    except (decant.Error, TypeError) as error:
        print(f"decant: error: {error}", file=sys.stderr)
        return 2
    finally:
        spark.stop()
    if not given.get("quiet"):
        for line in [*(notice.message for notice in said), report]:
            print(f"decant: {line}", file=sys.stderr)
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
