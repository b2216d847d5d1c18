"""Reads the parts of a Parquet file that pyarrow does not show: page headers and page indexes."""

import io
from dataclasses import dataclass

TRUE, FALSE, BYTE, DOUBLE, BINARY, LIST, STRUCT = 1, 2, 3, 7, 8, 9, 12


class Thrift(io.BytesIO):
    """The compact protocol. A struct is a dict by field number, as in parquet.thrift."""

    def varint(self):
        number = shift = 0
        while True:
            [byte] = self.read(1)
            number |= (byte & 127) << shift
            shift += 7
            if byte < 128:
                return number

    def value(self, kind):
        if kind in (TRUE, FALSE, BYTE):
            return self.read(1)[0] == TRUE
        if kind in (DOUBLE, BINARY):
            return self.read(8 if kind == DOUBLE else self.varint())
        if kind == LIST:
            count, item = divmod(self.read(1)[0], 16)
            return [self.value(item) for _ in range(self.varint() if count == 15 else count)]
        if kind == STRUCT:
            return self.struct()
        number = self.varint()
        return (number >> 1) ^ -(number & 1)

    def struct(self):
        fields, number = {}, 0
        while head := self.read(1)[0]:
            step, kind = divmod(head, 16)
            number = number + step if step else self.value(None)
            fields[number] = kind == TRUE if kind in (TRUE, FALSE) else self.value(kind)
        return fields

    def struct_at(self, offset):
        self.seek(offset)
        return self.struct()


@dataclass
class Summary:
    """What the file says about some rows of one column. Bounds are in the PLAIN encoding."""

    start: int
    end: int
    null_count: int
    low: bytes | None
    high: bytes | None


@dataclass
class Page:
    offset: int
    size: int
    checksum: int
    body: bytes


@dataclass
class Chunk:
    name: str
    summary: Summary
    pages: list[Page]
    data_pages: list[tuple[int, int]]  # Offset and size, from the offset index.
    page_summaries: list[Summary] | None
    boundary_order: int | None


def read_pages(file, metadata):
    start = file.seek(metadata.get(11) or metadata[9])
    while (offset := file.tell()) < start + metadata[7]:
        header = file.struct()
        body = file.read(header[3])
        yield Page(offset, file.tell() - offset, header[4] % 2**32, body)


def read_chunk(file, column, start, end):
    metadata = column[3]
    statistics = metadata.get(12, {})
    locations = file.struct_at(column[4])[1]
    page_summaries = order = None
    if 6 in column:
        index = file.struct_at(column[6])
        starts = [start + location[3] for location in locations]
        rows = zip(starts, [*starts[1:], end], index[5], index[1], index[2], index[3], strict=True)
        page_summaries = [
            Summary(first, last, nulls, *((None, None) if empty else (low, high)))
            for first, last, nulls, empty, low, high in rows
        ]
        order = index[4]
    return Chunk(
        name=b".".join(metadata[3]).decode(),
        summary=Summary(start, end, statistics.get(3), statistics.get(6), statistics.get(5)),
        pages=list(read_pages(file, metadata)),
        data_pages=[(location[1], location[2]) for location in locations],
        page_summaries=page_summaries,
        boundary_order=order,
    )


def read_chunks(data):
    file = Thrift(data)
    footer = file.struct_at(len(data) - 8 - int.from_bytes(data[-8:-4], "little"))
    chunks, start = [], 0
    for group in footer[4]:
        chunks += [read_chunk(file, column, start, start + group[3]) for column in group[1]]
        start += group[3]
    return chunks
