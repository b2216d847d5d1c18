"""The files that each page's examples take for granted. `save` makes them in the working folder."""

import gzip
import json
import pickle
import shutil
from datetime import datetime
from pathlib import Path

import h5py
import har_files
import numpy as np
import pandas as pd
import protobuf_files
from hdf4_files import write_data_sets
from program import ROOT, decant, write
from sequence_files import SequenceFile, blob, text

TRIPS = (
    "trip_id,year,month,day,pickup,zone,city,zip,fare,tip,note\n"
    "1,2024,1,2024-01-31,2024-01-31 10:00:00,7,Oslo,02113,16.5,2.5,late\n"
    "2,2024,2,2024-02-01,2024-02-01 11:30:00,42,Bergen,02110,31.75,0.0,\n"
)
SALES = "day,state,total,tax\n2024-03-01,Kansas,120.5,7.25\n2024-02-01,Ohio,80.0,4.5\n"
EVENT = {
    "type": "push",
    "repo": "apache/arrow",
    "created_at": datetime(2024, 1, 31).isoformat(),
    "actor": {"login": "mergebot"},
    "payload": {"commits": [{"sha": "a1"}, {"sha": "b2"}]},
}
EVENTS = f"{json.dumps(EVENT)}\n" * 3
ORDERS = "1\1x\2y\n2\1\\N\n"
ORDERS_TABLE = "CREATE TABLE orders (id int, tags array<string>)"
BOOKS = '<catalog><book id="1"><title>Tides</title></book><book id="2"/></catalog>'


def put(name, content):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    content = content.encode() if isinstance(content, str) else content
    return write(name, gzip.compress(content) if name.endswith(".gz") else content)


def made(name, content, *options):
    """What decant makes of some text."""
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    decant("convert", "-", name, *options, stdin=content.encode())


def trips(*names):
    for name in names:
        put(name, TRIPS) if name.endswith(".csv") else made(name, TRIPS)


def record(*fields):
    fields = [{"name": name, "type": kind} for name, kind in fields]
    return json.dumps({"type": "record", "name": "Row", "fields": fields})


def advise():
    trips("trips.csv")
    put("logs/a.jsonl", EVENTS)
    put("events.jsonl.gz", EVENTS)


def avro():
    trips("trips.csv", "tuesday.csv")
    put("trip.avsc", decant("schema", "trips.csv", "--as=avro").out)


def datasets():
    made("events/a.parquet", EVENTS)
    put("logs/2024-01/31/a.jsonl.gz", EVENTS)
    made("lake/sales/", SALES, "--partition-by=state")


def delta():
    for _ in range(13):
        made("sales/", SALES, "--to=delta", "--append")
    shutil.copytree("sales", "lake/sales")
    decant("convert", "sales", "backup.parquet")


def delta_writing():
    trips("trips.csv", "today.csv")
    put("today.jsonl", '{"trip_id": 3, "year": 2025, "fare": 9.5, "driver": "K"}\n')


def evolution():
    put("monday.csv", "id,email\n1,a@example.com\n")
    made("old.parquet", "id,email\n1,a@example.com\n")
    put("v2.avsc", record(("id", ["null", "long"]), ("email", ["null", "string"])))
    put("v3.avsc", record(("id", ["null", "long"])))


def expressions():
    trips("trips.parquet")
    put("events.jsonl", EVENTS)
    put("sales.csv", SALES)


def fixed_width():
    for name in "report.fwf", "report.txt":
        put(name, "id  name\n 1  Ann\n22  Bo\n")
    put("census.dat", "KS002937880\nOH011799448\n")
    put("places.csv", "column,start,length\nstate,1,2\npopulation,3,9\n")


def folders():
    trips("trips.csv", "today.csv")
    put("logs/a.jsonl", EVENTS)


def hdf5():
    trips("trips.parquet")
    with h5py.File("run.h5", "w") as file:
        file["detector/events"] = np.zeros(3, [("energy", "f8"), ("hits", "i4")])


def hive():
    for name in "warehouse/orders/000000_0", "000000_0":
        put(name, ORDERS)
    put("orders.sql", ORDERS_TABLE)
    made("orders.rc", ORDERS, "--schema=orders.sql")


def ion():
    put("orders.ion", "{id: 1, price: 1.5}\n")
    made("export.10n", SALES)
    put("tables.ion", '$ion_shared_symbol_table::{name: "t", version: 1, symbols: ["id"]}')


def looking():
    decant("convert", ROOT / "examples" / "trips.csv", "trips.parquet")
    put("all/a.csv", "id,name\n1,Al\n2,Bo\n3,Cy,spare\n")
    put("a.csv", "id,name\n1,Al\n2,Bo\n3,Cy\n")
    for name in "all/b.parquet", "all/c.orc", "b.parquet":
        made(name, "id,name\n1,Al\n2,Bob\n")


def pickles():
    trips("trips.parquet")
    frame = pd.DataFrame({"score": [1.5, 2.5]})
    frame.to_pickle("frame.pkl")
    put("results.pkl.gz", pickle.dumps({"scores": frame, "losses": frame}))


def protobuf():
    put("event.proto", 'syntax = "proto3"; package shop; message Event { int64 id = 1; }')
    event = protobuf_files.compiled("event.proto", "shop.Event")
    Path("compiled.desc").rename("shop.desc")
    put("events.pb", protobuf_files.stream([event(id=7).SerializeToString()]))
    put("trips.csv", "id,fare\n1,16.5\n")
    put("trip.proto", 'syntax = "proto3"; message Trip { int64 id = 1; double fare = 2; }')


def rcfile():
    put("trips.hql", ORDERS_TABLE.replace("int", "bigint") + " STORED AS RCFILE")
    for name in "warehouse/trips/000000_0", "000000_0":
        made(name, '{"id": 1, "tags": ["x"]}', "--to=rcfile")


def sequencefile():
    trips("trips.csv")
    put("photos/a.jpg", b"\xff\xd8")
    for name in "clicks", "warehouse/orders":
        Path(name).mkdir(parents=True)
    SequenceFile("Text", "Text", [(text("home"), text("ad"))]).save("clicks/part-00000")
    rows = [(blob(b""), text("1\1late\1x\2y"))]
    SequenceFile("BytesWritable", "Text", rows).save("warehouse/orders/000000_0")


def spark():
    trips("lake/raw/a.csv", "lake/old/a.seq")


def thrift():
    for name in "events.thrift", "complex.thrift":
        put(name, "struct Event { 1: i64 id }")
    put("events.bin", b"\x16\x0e\x00")
    rows = [(blob(b""), blob(b"\x0a\x00\x01" + (7).to_bytes(8) + b"\x00"))]
    SequenceFile("BytesWritable", "BytesWritable", rows).save("hive.seq")
    put("trips.csv", "id,fare\n1,16.5\n")
    put("trip.thrift", "struct Trip { 1: i64 id, 2: double fare }")


def transforms():
    trips("trips.csv")
    put("events.jsonl", EVENTS)
    put("users.csv", "id,name\n1,Al\n1,Alf\n")


def xml():
    put("books.xml", BOOKS)
    put("map.xml.gz", '<osm><node id="1"/><way id="2"><nd ref="1"/></way></osm>')


MAKERS = {
    maker.__name__.replace("_", "-"): maker
    for maker in (
        *(advise, avro, datasets, delta, delta_writing, evolution, expressions, fixed_width),
        *(folders, hdf5, hive, ion, looking, protobuf, rcfile, sequencefile, spark, thrift),
        *(transforms, xml),
    )
} | {
    "commands": lambda: trips("monday.csv", "tuesday.csv"),
    "har": lambda: har_files.save("site.har", har_files.document([har_files.entry()])),
    "hdf4": lambda: write_data_sets("granule.hdf", Temperature=np.zeros((2, 3), "f4")),
    "orc": lambda: trips("trips.csv", "trips.parquet", "warehouse/part-0.orc"),
    "pickle": pickles,
}


def save(page):
    """What belongs in the bucket s3://lake is in the folder lake/."""
    Path("examples").symlink_to(ROOT / "examples")
    MAKERS.get(page.stem, lambda: None)()
