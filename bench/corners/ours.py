"""Times one call of decant's from Python."""

import json
import sys
import warnings
from functools import partial
from typing import Any

import decant
from bench.corners.timing import print_best


def call(command: str, paths: list[str], options: dict[str, Any], target: str) -> object:
    match command:
        case "head":
            return decant.read(paths[0], limit=10).to_arrow()
        case "cat":
            return decant.convert(paths[0], target, to="jsonl", **options)
        case "compat":
            return decant.compat(paths)
    return getattr(decant, command)(*paths, **options)


if __name__ == "__main__":
    job, output, repeats = sys.argv[1:]
    warnings.simplefilter("ignore", decant.Notice)
    name, inputs, keywords = json.loads(job)
    print_best(partial(call, name, inputs, keywords, output), output, int(repeats))
