"""Times decant against Polars, DuckDB, ClickHouse, pyarrow and Spark, and prints Markdown tables.

The exit status is 1 if decant failed or wrote a wrong value. The `choosing` part of `advice`
rewrites docs/choosing.md and its chart.

examples:
  ./dev bench > results.md
  ./dev bench --sections speed --data taxi sales --modes snappy
  ./dev bench --sections formats --data events --jobs parquet-avro avro-parquet
  ./dev bench --sections pipelines --cases range-parquet compact
  ./dev bench python --data taxi
  ./dev bench routes --routes pickle-dicts xml
  ./dev bench corners --corners parquet-xml count-csv
  ./dev bench advice --parts sizes --data taxi
  ./dev bench --scale 0.01 --repeats 1
"""

import argparse
import sys
from pathlib import Path

from bench import report
from bench.advice import section as advice
from bench.corners import section as corners
from bench.datasets import DATASETS, Cache
from bench.delta import section as delta
from bench.hadoop import section as hadoop
from bench.jobs import JOBS
from bench.measure import Decant
from bench.pipelines import PIPELINES
from bench.protobuf_streams import section as protobuf
from bench.python import section as python
from bench.routes import section as routes
from bench.sections import MODES, Benchmark
from bench.spark import section as spark

BUILD = Path(__file__).resolve().parent.parent / "build"
SECTIONS = {
    "speed": Benchmark.speed,
    "formats": Benchmark.formats,
    "pipelines": Benchmark.pipelines,
    "memory": Benchmark.memory,
    "formats-memory": Benchmark.formats_memory,
    "late-type": Benchmark.late_type,
    "startup": Benchmark.startup,
    "hadoop": hadoop.run,
    "protobuf": protobuf.run,
    "delta": delta.run,
    "python": python.run,
    "spark": spark.run,
}
# These need few of the inputs, and make them themselves.
MAKE_THEIR_OWN = {
    "startup",
    "hadoop",
    "protobuf",
    "delta",
    "python",
    "spark",
    "routes",
    "advice",
    "corners",
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "./dev bench", description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    choices = {
        "sections": [*SECTIONS, "routes", "advice", "corners"],
        "data": list(DATASETS),
        "modes": list(MODES),
        "jobs": list(JOBS),
        "cases": list(PIPELINES),
        "routes": list(routes.ROUTES),
        "corners": list(corners.CASES),
        "parts": list(advice.PARTS),
    }
    for option, names in choices.items():
        listed = f"any of {', '.join(names)} (default: all)"
        parser.add_argument(
            f"--{option}", nargs="+", choices=names, default=names, metavar="NAME", help=listed
        )
    add = parser.add_argument
    add("section", nargs="?", choices=choices["sections"], metavar="SECTION", help="run only this")
    add("--repeats", type=int, default=3, help="runs to take the best of (default: 3)")
    add("--scale", type=float, default=1.0, help="input size; 1 is about 250 MB (default: 1)")
    add("--data-folder", type=Path, default=BUILD / "bench-data", help="where inputs are cached")
    add("--make-data", action="store_true", help="make the inputs, print their paths and stop")
    add("--decant", type=Path, default=BUILD / "release" / "decant", help="the program to time")
    add(
        "--bare-arrow",
        type=Path,
        default=BUILD / "release" / "bare_arrow",
        help="its start-up yardstick",
    )
    options = parser.parse_args()
    if options.repeats < 1 or options.scale <= 0:
        parser.error("--repeats and --scale must be positive")
    if options.section:
        options.sections = [options.section]
    return options


def main() -> int:
    options = parse_arguments()
    folder = options.data_folder.resolve()
    # A smoke run must not replace the full-size inputs.
    cache = Cache(
        folder if options.scale == 1 else folder / f"scale-{options.scale:g}", options.scale
    )
    datasets = [DATASETS[name] for name in options.data]
    jobs = [JOBS[name] for name in options.jobs]
    cases = [PIPELINES[name] for name in options.cases]
    decant = Decant(options.decant.resolve(), options.repeats)
    benchmark = Benchmark(
        decant, options.bare_arrow.resolve(), cache, datasets, options.modes, jobs, cases
    )
    needs_all = options.make_data or not set(options.sections) <= MAKE_THEIR_OWN
    sources = [cache.source(dataset) for dataset in datasets if needs_all]
    if options.make_data:
        print(*sources, *benchmark.typed_sources(), sep="\n")
        return 0
    report.machine(decant.program, options.repeats, options.scale)
    for section in options.sections:
        if section == "advice":
            advice.run(benchmark, options.parts)
        elif section == "corners":
            corners.run(benchmark, options.corners)
        elif section == "routes":
            routes.run(benchmark, options.routes)
        else:
            SECTIONS[section](benchmark)
    for fault in benchmark.faults:
        print(f"bench: decant went wrong on {fault}", file=sys.stderr)
    return int(bool(benchmark.faults))


if __name__ == "__main__":
    sys.exit(main())
