"""`format("decant")`, for reading and for writing."""

import math
from datetime import UTC, date, datetime
from decimal import Decimal
from pathlib import Path

import doc_inputs
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from doc_examples import blocks
from folders import listed, names, snapshot
from program import ROOT, write
from pyspark.sql import datasource as filters
from pyspark.sql.pandas.types import from_arrow_schema
from pyspark.sql.types import VariantVal
from spreading import load
from values import assert_same_values

import decant.spark
from decant.spark._filters import comparable_fields, term_of

PUSHDOWN = "spark.sql.python.filterPushdown.enabled"
AWKWARD = 'it\'s "50%"'
TABLE = pa.table(
    {
        "id": range(5),
        "x": [1.5, math.nan, -0.0, None, math.inf],
        "small": pa.array([0.1, 0.2, None, math.nan, 3], "float32"),
        AWKWARD: [AWKWARD, "50x", "é", None, "a_b!"],
        "price": [Decimal("1.50"), None, Decimal("-2.25"), Decimal(0), Decimal("9.99")],
        "day": [date(1500, 1, 1), date(2024, 1, 31), None, date(1970, 1, 1), date(2024, 2, 1)],
        "at": pa.array([0, 3_600_000, None, -1, 7], pa.timestamp("ms", "Asia/Tokyo")),
        "local": pa.array([0, 3_600_000_000, None, -1, 7], pa.timestamp("us")),
        "who": [{"ok": True}, None, {"ok": False}, {"ok": None}, {"ok": True}],
    }
)
NAME = f"`{AWKWARD}`"
EPOCH = datetime(1970, 1, 1)
CONDITIONS = {
    "x > 1": filters.GreaterThan(("x",), 1.0),
    "x = double('nan')": filters.EqualTo(("x",), math.nan),
    "x <= 0": filters.LessThanOrEqual(("x",), 0.0),
    "not x <=> double('inf')": filters.Not(filters.EqualNullSafe(("x",), math.inf)),
    "small = float(0.1)": filters.EqualTo(("small",), 0.10000000149011612),
    f"{NAME} = 'it\\'s \"50%\"'": filters.EqualTo((AWKWARD,), AWKWARD),
    f"{NAME} >= 'j'": filters.GreaterThanOrEqual((AWKWARD,), "j"),
    f"contains({NAME}, '0%')": filters.StringContains((AWKWARD,), "0%"),
    f"startswith({NAME}, 'a_')": filters.StringStartsWith((AWKWARD,), "a_"),
    f"not endswith({NAME}, '!')": filters.Not(filters.StringEndsWith((AWKWARD,), "!")),
    "price not in (-2.25, 0)": filters.Not(filters.In(("price",), [Decimal("-2.25"), Decimal(0)])),
    "day < date'1582-01-01'": filters.LessThan(("day",), date(1582, 1, 1)),
    "at > timestamp'1970-01-01 00:00:00Z'": filters.GreaterThan(("at",), EPOCH.replace(tzinfo=UTC)),
    "local < timestamp_ntz'1970-01-01 00:00:00'": filters.LessThan(("local",), EPOCH),
    "who.ok is null": filters.IsNull(("who", "ok")),
    "who.ok = true": filters.EqualTo(("who", "ok"), True),
}


@pytest.fixture(scope="module", autouse=True)
def _registered(spark):
    decant.spark.register(spark)


def here(name):
    """Spark's processes have another working folder than the test."""
    return str(Path(name).resolve())


def frame(spark, *paths, **options):
    return spark.read.format("decant").options(**options).load([*map(here, paths)])


def save(rows, mode, **options):
    rows.write.format("decant").mode(mode).options(**options).save(here("out"))


def ids(rows):
    return [row.id for row in rows.collect()]


def test_options_and_partitions(spark):
    write("a.txt", "".join(f"{i};{i}x;NA\n" for i in range(100)))
    write("b.txt", "100;007;1.5\n")
    options = {"from": "csv", "header": False, "null": '["NA"]', "columns": "column_3,column_1"}
    rows = frame(spark, "a.txt", "b.txt", share_size=500, **options)
    assert rows.rdd.getNumPartitions() > 1
    want = load(["a.txt", "b.txt"], from_="csv", header=False, null="NA")
    assert rows.toArrow() == want.select(["column_3", "column_1"])
    with pytest.raises(Exception, match="Did you mean 'delimiter'"):
        frame(spark, "a.txt", delimeter=";")


def test_types_are_carried(spark, configure):
    configure("spark.sql.session.timeZone", "America/New_York")
    more = {
        "big": pa.array([2**64 - 1] * 5, "uint64"),
        "ID": pa.array(["a"] * 5).dictionary_encode(),
        "tags": pa.array([[("k", [1])]] * 5, pa.map_(pa.string(), pa.large_list(pa.uint8()))),
    }
    table = pa.table({**dict(zip(TABLE.column_names, TABLE.columns, strict=True)), **more})
    decant.write(table, "a.feather")
    rows = frame(spark, "a.feather")
    assert rows.dtypes[-3:] == [
        ("big", "decimal(20,0)"),
        ("ID_11", "string"),
        ("tags", "map<string,array<smallint>>"),
    ]
    save(rows, "append", to="orc")
    assert_same_values(load("out"), table.rename_columns({"ID": "ID_11"}))


def test_a_schema_of_the_users_gives_the_types(spark):
    write("a.csv", "id,zip,other\n1,02113,x\n2,10115,y\n")
    reader = spark.read.format("decant")
    assert reader.schema("zip string, id int").load(here("a.csv")).collect()[0] == ("02113", 1)
    with pytest.raises(Exception, match=r"a\.csv.*line 2"):
        reader.schema("other int").load(here("a.csv")).collect()


def test_each_term_keeps_the_rows_that_spark_keeps(spark):
    pq.write_table(TABLE, "a.parquet")
    rows = frame(spark, "a.parquet")
    verdicts = rows.selectExpr(*CONDITIONS).collect()
    comparable = comparable_fields(TABLE.schema, rows.schema)
    for place, (text, condition) in enumerate(CONDITIONS.items()):
        kept = load("a.parquet", where=term_of(condition, comparable) or "no term")["id"]
        assert kept.to_pylist() == [i for i, row in enumerate(verdicts) if row[place]], text


def test_a_filter_that_might_differ_is_left_to_spark():
    own = pa.schema({"a.b": pa.int8(), "a": pa.struct({"b": pa.int8()}), "n": pa.int8()})
    comparable = comparable_fields(own, from_arrow_schema(own))
    assert list(comparable) == ['"n"']
    for condition in filters.In(("n",), [1, None]), filters.EqualTo(("n",), 1.5):
        assert term_of(filters.Not(condition), comparable) is None


def test_a_decimal_that_pyspark_has_rounded_is_left_to_spark():
    def term(number):
        """A constant reaches Python as a variant."""
        value = VariantVal(b"\x28\0" + number.to_bytes(16, "little"), b"\1\0\0").toPython()
        return term_of(filters.EqualTo(("n",), value), {'"n"': "number"})

    assert term(10**26 + 1) == f'"n" = {10**26 + 1}'
    assert term(10**31 + 1) is None


def test_options_that_would_lose_data_are_refused():
    schema = from_arrow_schema(pa.schema({"a": pa.int64(), "b": pa.int64()}))
    source = decant.spark.DecantSource({"path": "out", "partitionOverwriteMode": "dynamc"})
    with pytest.raises(ValueError, match="partitionOverwriteMode is"):
        source.writer(schema, overwrite=True)
    source = decant.spark.DecantSource({"path": write("a.csv", "a,b\n1,2\n"), "columns": "a"})
    with pytest.raises(ValueError, match="names the columns"):
        source.reader(schema)


@pytest.mark.parametrize("is_enabled", [False, True])
def test_pushdown(spark, configure, is_enabled):
    configure(PUSHDOWN, is_enabled)
    decant.write(TABLE, "in", partition_by="id", quiet=True)
    text = " and ".join(["id in (0, 1, 4)", *list(CONDITIONS)[:1], *list(CONDITIONS)[-4:-3]])
    kept = frame(spark, "in", share_size="3kB", pushdown=True, where="id < 4").filter(text)
    assert ids(kept) == [1]
    assert kept.rdd.getNumPartitions() == (2 if is_enabled else 4)


def test_a_frame_can_be_used_again_after_a_filter(spark, configure):
    """Spark would give every use the reader that the last filter was pushed into."""
    configure(PUSHDOWN, True)
    rows = frame(spark, write("a.csv", "id,name\n1,a\n2,b\n"))
    assert ids(rows.filter("id = 1").union(rows.filter("id = 2")).union(rows)) == [1, 2, 1, 2]


def test_save_modes(spark):
    def rows(*numbers):
        return spark.range(*numbers, numPartitions=2).selectExpr("id", "id % 2 as odd")

    def saved():
        return sorted(load("out")["id"].to_pylist())

    save(rows(0, 4), "append", if_exists="error", partition_by="odd")
    assert names("out")[:3] == ["_SUCCESS", "odd=0/part-00000.parquet", "odd=0/part-00001.parquet"]
    save(rows(4, 6), "append", partition_by="odd")
    save(rows(6, 8), "append", if_exists="ignore")
    with pytest.raises(Exception, match="the folder is not empty"):
        save(rows(6, 8), "append", if_exists="error")
    assert saved() == [0, 1, 2, 3, 4, 5]
    with pytest.raises(Exception, match="needs the option partitionOverwriteMode"):
        save(rows(7, 8), "overwrite", partition_by="odd")
    save(rows(7, 8), "overwrite", partition_by="odd", partitionOverwriteMode="dynamic")
    assert saved() == [0, 2, 4, 7]
    save(rows(8, 10), "overwrite")
    assert saved() == [8, 9]


def test_a_failed_write_changes_nothing(spark):
    decant.write(pa.table({"id": [1]}), "out/")
    before = snapshot()
    rows = spark.range(4, numPartitions=2).selectExpr("if(id < 3, id, raise_error('no')) as id")
    with pytest.raises(Exception, match="USER_RAISED_EXCEPTION"):
        save(rows, "overwrite")
    assert (snapshot(), listed()) == (before, ["out"])


def test_examples_in_the_manual_run(spark):
    page = ROOT / "docs" / "spark.md"
    doc_inputs.save(page)
    code = "".join(block.text for block in blocks(page, "python"))
    exec(code.replace("s3://lake", str(Path("lake").resolve())), {"spark": spark})
    assert decant.read("lake/trips").to_pandas()["trip_id"].tolist() == [1, 2]
    assert decant.read("lake/fares").to_pandas()["fare"].tolist() == [31.75]
