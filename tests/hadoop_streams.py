"""Text in the framings that decant reads and does not write."""

import struct
import subprocess
import zlib
from functools import partial
from random import Random

import cramjam


def words(count, seed=0):
    rng = Random(seed)
    lines = (f"w{rng.randbytes(rng.randrange(6)).hex()}{'z' * (i % 40)}\n" for i in range(count))
    return ("word\n" + "".join(lines)).encode()


def lzop(text, *options):
    return subprocess.run(["lzop", *options], input=text, capture_output=True, check=True).stdout


def lzo_block(text):
    """The one block of an lzop file without checksums, which lies just before its end."""
    whole = lzop(text, "-F")
    sizes = whole.index(struct.pack(">I", len(text)), 34)
    return whole[sizes + 8 : -4]


def blocks(compress, text, block=100_000, chunk=60_000):
    """A large write becomes one block of several chunks."""
    out = b""
    for start in range(0, len(text), block):
        contents = text[start : start + block]
        out += struct.pack(">I", len(contents))
        for at in range(0, len(contents), chunk):
            packed = bytes(compress(contents[at : at + chunk]))
            out += struct.pack(">I", len(packed)) + packed
    return out


WRITERS = {
    "deflate": ("deflate", zlib.compress),
    "lzop": ("lzo", lzop),
    "lzop at its best, with CRCs": ("lzo", lambda text: lzop(text, "-9", "--crc32", "-C")),
    "framed snappy": ("snappy", lambda text: bytes(cramjam.snappy.compress(text))),
    "snappy": ("snappy", partial(blocks, cramjam.snappy.compress_raw)),
    "lz4": ("lz4", partial(blocks, partial(cramjam.lz4.compress_block, store_size=False))),
    "lzo": ("lzo_deflate", partial(blocks, lzo_block)),
}
