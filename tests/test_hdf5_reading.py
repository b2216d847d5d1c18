"""Files that h5py and PyTables write."""

import datetime
import gzip
import struct
from compression import zstd
from pathlib import Path
from random import Random

import h5py
import numpy as np
import pyarrow as pa
import pytest
import tables
from hdf5_values import (
    assert_reads_as_h5py,
    columns_of,
    read_columns,
    tables_of,
    text_metadata,
)
from program import attempt, decant, read, refusal, write

TEXT = h5py.string_dtype()
COLOR = h5py.enum_dtype({"red": 7, "green": -1}, "i2")


def save(name="a.h5", **datasets):
    with h5py.File(name, "w") as file:
        for key, values in datasets.items():
            file[key.replace("__", "/")] = values
    return name


def records(count):
    inner = [("note", TEXT), ("x", ">f4"), ("tags", TEXT, (2,))]
    kinds = [("id", ">i8"), ("name", TEXT), ("code", "S5"), ("inner", inner), ("ok", "?")]
    kinds += [("steps", h5py.vlen_dtype("i2")), ("color", COLOR), ("grid", "u1", (2, 3))]
    rows = np.zeros(count, kinds)
    for i in range(count):
        nested = ("é" * (i % 4), i / 4, (str(i), ""))
        steps = np.arange(i % 5, dtype="i2")
        rows[i] = (
            i - 5,
            f"name {i}",
            b"abcde"[: i % 6],
            nested,
            i % 3,
            steps,
            [7, -1][i % 2],
            i % 9,
        )
    return rows


@pytest.mark.parametrize(
    "storage",
    [{}, {"chunks": (7,), "compression": "gzip", "shuffle": True}, {"compression": "lzf"}],
    ids=["contiguous", "gzip", "lzf"],
)
@pytest.mark.parametrize("user_block", [0, 512, 8192])
def test_compound_with_values_of_variable_length(storage, user_block):
    with h5py.File("a.data", "w", userblock_size=user_block) as file:
        file.create_dataset("rows", data=records(300), **storage)
    assert_reads_as_h5py("a.data", "rows")


def test_every_number_in_both_byte_orders():
    kinds = [*(sign + size for sign in "iu" for size in "1248"), "f2", "f4", "f8"]
    codes = [order + kind for order in "<>" for kind in kinds]
    rng = np.random.default_rng(0)
    arrays = {f"c{i:02}": np.frombuffer(rng.bytes(800), code)[:99] for i, code in enumerate(codes)}
    arrays["z"] = np.arange(99) * (1 + 2j)
    table = read(save(**arrays))
    assert table.column_names == list(arrays)
    assert table["z"][3].as_py() == {"r": 3, "i": 6}
    for name, array in list(arrays.items())[:-1]:
        assert table[name].to_numpy().tobytes() == array.astype(array.dtype.str[1:]).tobytes()


@pytest.mark.parametrize("seed", range(30))
def test_random_shapes_chunks_and_filters(seed):
    rng = Random(seed)
    shape = [rng.choice([1, 5, 40, 300])] + [rng.randint(1, 7) for _ in range(rng.randrange(3))]
    options = {
        "chunks": tuple(rng.randint(1, side) for side in shape),
        "maxshape": tuple(rng.choice([side, side + 9, None]) for side in shape),
        "compression": rng.choice([None, "gzip", "lzf"]),
        "shuffle": rng.random() < 0.5,
        "fillvalue": rng.choice([None, 9]),
        **rng.choice([{}, {"fletcher32": True}, {"fletcher32": True}, {"scaleoffset": 0}]),
    }
    with h5py.File("a.h5", "w", libver=rng.choice(["earliest", "latest"])) as file:
        dataset = file.create_dataset("v", shape, rng.choice(["u1", ">i2", "i4", "i8"]), **options)
        written = tuple(slice(rng.choice([0, 0, side // 2]), None) for side in shape)
        dataset[written] = np.random.default_rng(seed).integers(0, 99, dataset[written].shape)
    assert_reads_as_h5py("a.h5", "v")


def test_columns_whose_chunks_and_parts_do_not_line_up():
    count = 300_000
    columns = {"a": np.arange(count), "b": np.arange(3 * count, dtype="f4").reshape(count, 3)}
    columns["c"] = (np.arange(count) % 1000).astype("i2")
    with h5py.File("a.h5", "w") as file:
        file.create_dataset("a", data=columns["a"], chunks=(70_001,), compression="gzip")
        file.create_dataset("b", data=columns["b"], chunks=(count, 2), shuffle=True)
        file.create_dataset("c", data=columns["c"], chunks=(999,), compression="szip")
    table = read("a.h5", "--threads", 3)
    assert np.array_equal(table["a"], columns["a"])
    assert np.array_equal(table["b"].combine_chunks().flatten(), columns["b"].ravel())
    assert np.array_equal(table["c"], columns["c"])


@pytest.mark.parametrize("codec", ["zlib", "bzip2", "blosc:blosclz", "blosc:lz4", "blosc:zstd"])
def test_pytables(codec):
    rows = np.zeros(5000, [("n", "i4"), ("ok", "?"), ("s", "S3"), ("in", [("x", "f8", (2,))])])
    rows["n"], rows["ok"][::3], rows["s"][::2] = np.arange(5000), True, b"a\0b"
    with tables.open_file("a.h5", "w") as file:
        filters = tables.Filters(5, codec, fletcher32=True)
        file.create_table("/", "t", rows, "Trips", filters).cols.n.create_index()
    assert read_columns("a.h5") == columns_of("t", rows)
    assert text_metadata(read("a.h5").schema) == {"TITLE": "Trips"}


def test_zstd_and_lz4_chunks():
    values = np.arange(1000) // 10
    block = pa.compress(values.tobytes(), "lz4_raw", asbytes=True)
    chunks = {
        32015: zstd.compress(values.tobytes()),
        32004: struct.pack(">QII", values.nbytes, values.nbytes, len(block)) + block,
        32008: b"anything",
    }
    with h5py.File("a.h5", "w") as file:
        for number, chunk in chunks.items():
            options = {"chunks": (1000,), "compression": number, "allow_unknown_filter": True}
            dataset = file.create_dataset(f"f{number}", (1000,), "i8", **options)
            dataset.id.write_direct_chunk((0,), chunk)
    assert "column 'f32008': the values need filter 32008 (bitshuffle)" in refusal("cat", "a.h5")
    table = read("a.h5", "--select", "f32015,f32004")
    assert np.array_equal(table["f32015"], values)
    assert np.array_equal(table["f32004"], values)


def test_szip_without_a_block_size():
    with h5py.File("a.h5", "w") as file:
        dataset = file.create_dataset("v", data=np.arange(64), compression="szip")
        parameters = dataset.id.get_create_plist().get_filter(0)[2]
    stored = struct.pack("<4I", *parameters)
    write("a.h5", Path("a.h5").read_bytes().replace(stored, stored[:4] + bytes(4) + stored[8:]))
    assert "the szip data is damaged" in refusal("cat", "a.h5")


def test_numbers_of_odd_widths():
    with h5py.File("a.h5", "w") as file:
        kind = h5py.h5t.STD_I16BE.copy()
        kind.set_precision(12)
        kind.set_offset(2)
        h5py.h5d.create(file.id, b"v", kind, h5py.h5s.create_simple((3,)))
        file["v"][:] = [-2048, 5, 2047]
    assert read("a.h5").to_pydict() == {"v": [-2048, 5, 2047]}


def test_times():
    moments = np.array(["2024-02-29T12:00:00.250", "NaT"], "M8[ms]")
    table = read(save(at=moments.astype(h5py.opaque_dtype(moments.dtype))))
    assert table["at"].equals(pa.chunked_array([moments]))
    with tables.open_file("b.h5", "w") as file:
        kinds = {"a": tables.Time32Col(), "b": tables.Time64Col()}
        file.create_table("/", "t", kinds).append([(86400, -1.5)])
    epoch, second = datetime.datetime(1970, 1, 1), datetime.timedelta(seconds=1)
    assert read("b.h5").to_pylist() == [{"a": epoch + 86400 * second, "b": epoch - 1.5 * second}]


def test_strings_end_as_their_type_says():
    with h5py.File("a.h5", "w") as file:
        for name, padding in {"c": h5py.h5t.STR_NULLTERM, "f": h5py.h5t.STR_SPACEPAD}.items():
            kind = h5py.h5t.C_S1.copy()
            kind.set_size(5)
            kind.set_strpad(padding)
            dataset = h5py.h5d.create(file.id, name.encode(), kind, h5py.h5s.create_simple((1,)))
            stored = b"ab\0\xff\xff" if name == "c" else b"a b  "
            dataset.write(h5py.h5s.ALL, h5py.h5s.ALL, np.array([stored]), kind)
    assert read("a.h5").to_pylist() == [{"c": "ab", "f": "a b"}]


def test_what_a_cast_reads():
    save(raw=np.array([b"\xff"]), color=np.array([3], COLOR))
    assert "--cast COLUMN=binary" in refusal("cat", "a.h5", "--select", "raw")
    assert "no label in its enum" in refusal("cat", "a.h5", "--select", "color")
    casts = ["--cast", "raw=binary", "--cast", "color=int64"]
    assert read("a.h5", *casts).to_pylist() == [{"color": 3, "raw": b"\xff"}]


def test_inexact_columns_are_refused_unless_left_out():
    with h5py.File("a.h5", "w") as file:
        kinds = [("long", np.longdouble), ("to", h5py.ref_dtype), ("n", "i4"), ("s", TEXT)]
        file["t"] = np.array([(0.1, file.ref, 5, "x")], kinds)
    assert "column 'long': decant has no type that holds a long double" in refusal("cat", "a.h5")
    assert "holds a reference" in refusal("cat", "a.h5", "--select", "to")
    assert read("a.h5", "--select", "s,n").to_pylist() == [{"s": "x", "n": 5}]
    assert b"a long double" in decant("inspect", "a.h5").out
    assert decant("count", "a.h5").out == b"1\n"


def test_attributes_are_metadata():
    with h5py.File("a.h5", "w") as file:
        file.attrs.update(source="buoy", note="outer", pointer=file.ref)
        group = file.create_group("g", track_order=True)
        group["z"], group["a"] = [1, 2], [3, 4]
        group.attrs.update(note="inner", range=[[0.5, 2]], names=["a", "é"], ok=True)
        group["z"].attrs["units"] = np.bytes_("m/s")
    schema = read("a.h5").schema
    assert schema.names == ["z", "a"]
    assert text_metadata(schema.field("z")) == {"units": "m/s"}
    wanted = {"note": "inner", "range": "[[0.5,2.0]]", "names": '["a","é"]', "ok": "true"}
    assert text_metadata(schema) == {"source": "buoy", **wanted}


def test_several_tables():
    save(g__a=[1, 2], g__b=[[3], [4]], g__version=7, odd__x=[1], odd__y=[1, 2], t=records(3))
    assert [tuple(table.values()) for table in tables_of("a.h5")] == [
        ("/g", "group of columns", 2, 2),
        ("/g/version", "scalar", 1, 1),
        ("/odd/x", "array", 1, 1),
        ("/odd/y", "array", 2, 1),
        ("/t", "compound data set", 3, 8),
    ]
    assert "5 tables: '/g', '/g/version', '/odd/x', '/odd/y', '/t'" in refusal("cat", "a.h5")
    assert "it has '/g', " in refusal("cat", "a.h5", "--table", "odd")
    assert read("a.h5", "--table", "g").to_pydict() == {"a": [1, 2], "b": [[3], [4]]}
    assert read("a.h5", "--table", "/g/b").to_pydict() == {"b": [[3], [4]]}
    assert b"9 rows" in decant("validate", "a.h5").out


def test_cycles_of_links_end():
    with h5py.File("a.h5", "w") as file, h5py.File("b.h5", "w") as other:
        file["g/v"] = [1]
        file["g/up"] = file["/"]
        for name, path in {"again": "/g/v", "loop": "/loop", "nowhere": "/no"}.items():
            file[name] = h5py.SoftLink(path)
        file["out"] = h5py.ExternalLink("b.h5", "/")
        other["back"] = h5py.ExternalLink("./a.h5", "/")
    assert [table["name"] for table in tables_of("a.h5")] == ["/g/v", "/out"]
    assert read("a.h5", "--follow-links").to_pydict() == {"v": [1]}


@pytest.mark.parametrize("name", ["link", "alias", "raw", "virtual"])
def test_another_file_is_opened_only_when_asked(name):
    Path("in").mkdir()
    save("in/b.h5", v=np.arange(3))
    write("in/raw.bin", np.arange(3).tobytes())
    with h5py.File("in/a.h5", "w") as file:
        file["link"] = h5py.ExternalLink("b.h5", "/v")
        file["alias"] = h5py.SoftLink("/link")
        file.create_dataset("raw", (3,), "i8", external=[("raw.bin", 0, 24)])
        layout = h5py.VirtualLayout((3,), "i8")
        layout[:] = h5py.VirtualSource("b.h5", "v", (3,))
        file.create_virtual_dataset("virtual", layout)
    assert "--follow-links allows that" in refusal("cat", "in/a.h5", "--table", name)
    assert read("in/a.h5", "--table", name, "--follow-links").to_pydict() == {name: [0, 1, 2]}
    assert b"int64" in decant("inspect", "in/a.h5", "--table", name, "--follow-links").out
    Path("in/b.h5").unlink()
    Path("in/raw.bin").unlink()
    refusal("cat", "in/a.h5", "--table", name, "--follow-links")


def test_virtual_data_set_of_itself():
    with h5py.File("a.h5", "w") as file:
        layout = h5py.VirtualLayout((3,), "i8")
        layout[:] = h5py.VirtualSource(".", "v", (3,))
        file.create_virtual_dataset("v", layout)
    assert "made of virtual" in refusal("cat", "a.h5")


def test_pipes_compressed_files_and_folders():
    content = Path(save(t=records(20))).read_bytes()
    wanted = read_columns("a.h5")
    assert read_columns("-", stdin=content) == wanted
    assert read_columns(write("a.h5.gz", gzip.compress(content))) == wanted
    Path("all").mkdir()
    for name in ["1.h5", "2.hdf5", "3.he5"]:
        write(f"all/{name}", content)
    assert read("all", "--select", "id", "--where", "id < -4").to_pydict() == {"id": [-5] * 3}


@pytest.mark.parametrize("chunks", [None, (10, 10)])
def test_what_was_never_written_is_bounded(chunks):
    with h5py.File("a.h5", "w") as file:
        file.create_dataset("v", (10**12, 10), "f8", chunks=chunks)
    assert "under 1% of it was written" in refusal("convert", "a.h5", "a.parquet")


def test_validate_finds_damage_in_any_table():
    with h5py.File("a.h5", "w") as file:
        file["a"] = np.zeros(1, np.longdouble)
        dataset = file.create_dataset("b", data=np.arange(99), fletcher32=True)
        offset = dataset.id.get_chunk_info(0).byte_offset
    result = attempt("validate", "a.h5")
    assert (result.status, b"long double, in table '/a'" in result.out) == (2, True)
    content = bytearray(Path("a.h5").read_bytes())
    content[offset + 9] ^= 1
    result = attempt("validate", write("a.h5", content))
    assert result.status == 1
    assert f"byte {offset}" in result.out.decode().replace(",", "")
    assert b"checksum does not match, in table '/b'" in result.out


@pytest.mark.parametrize("version", ["earliest", "latest"])
def test_cuts_and_flipped_bits(version):
    with h5py.File("a.h5", "w", libver=version) as file:
        file.create_dataset("t", data=records(30), chunks=(8,), compression="lzf", shuffle=True)
    content = Path("a.h5").read_bytes()
    rng = Random(0)
    for size in rng.sample(range(100, len(content)), 5):
        assert "the file is cut" in refusal("cat", write("b.h5", content[:size]))
    used = [place for place, byte in enumerate(content) if byte != 0]
    for place in rng.sample(used, 30):
        damaged = bytearray(content)
        damaged[place] ^= 1 << rng.randrange(8)
        result = attempt("cat", write("b.h5", damaged))
        assert (result.status, len(result.err.splitlines())) in {(0, 0), (2, 1), (2, 2)}, result.err


def test_unwritten_chunks_of_strings_with_a_fill_value():
    with h5py.File("a.h5", "w") as file:
        for name, fill in [("empty", ""), ("word", "none")]:
            file.create_dataset(name, (3,), TEXT, chunks=(2,), fillvalue=fill)[0] = "a"
    assert read("a.h5", "--select", "empty").to_pydict() == {"empty": ["a", "", ""]}
    assert "fill value of variable length" in refusal("cat", "a.h5")


def test_heap_object_that_takes_no_room_does_not_hang_the_library():
    with h5py.File("a.h5", "w") as file:
        file.create_dataset("t", data=[1]).attrs["note"] = "hello"
    data = bytearray(Path("a.h5").read_bytes())
    data[data.index(b"hello") - 8] ^= 64
    assert "takes no room" in refusal("cat", write("a.h5", data))
