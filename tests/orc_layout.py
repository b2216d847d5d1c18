"""ORC's metadata as nested lists, to look inside files and to change what they say."""

from pathlib import Path

POSTSCRIPT_FOOTER_LENGTH = 1
STRIPES, TYPES, ROWS, STATISTICS, WRITER, CALENDAR = 3, 4, 6, 7, 9, 11
PRESENT, DATA, LENGTH, DICTIONARY_DATA, SECONDARY, ROW_INDEX = 0, 1, 2, 3, 5, 6


def varint(number):
    rest = number >> 7
    return bytes([number & 0x7F | 0x80]) + varint(rest) if rest else bytes([number])


def take_varint(data, at):
    number = shift = 0
    while True:
        number |= (data[at] & 0x7F) << shift
        at, shift = at + 1, shift + 7
        if data[at - 1] < 0x80:
            return number, at


class Message:
    """Fields are [number, wire type, value]; a value is an integer or bytes."""

    def __init__(self, data):
        self.fields = []
        at = 0
        while at < len(data):
            key, at = take_varint(data, at)
            if key & 7 == 1:
                value, at = data[at : at + 8], at + 8
            else:
                value, at = take_varint(data, at)
            if key & 7 == 2:
                value, at = data[at : at + value], at + value
            self.fields.append([key >> 3, key & 7, value])

    def __getitem__(self, number):
        return next((value for own, _, value in self.fields if own == number), None)

    def __setitem__(self, number, value):
        """None removes the field."""
        self.fields = [field for field in self.fields if field[0] != number]
        if value is not None:
            self.fields.insert(0, [number, 0 if isinstance(value, int) else 2, value])

    def all(self, number):
        return [Message(value) for own, _, value in self.fields if own == number]

    def change(self, number, index, inner_number, value):
        """Sets a field of one of the messages inside."""
        field = [field for field in self.fields if field[0] == number][index]
        inner = Message(field[2])
        inner[inner_number] = value
        field[2] = bytes(inner)

    def __bytes__(self):
        def encoded(wire, value):
            if wire == 0:
                return varint(value)
            return varint(len(value)) + value if wire == 2 else value

        return b"".join(varint(n << 3 | wire) + encoded(wire, v) for n, wire, v in self.fields)


class PlainFile:
    """A file without compression."""

    def __init__(self, name):
        data = Path(name).read_bytes()
        end = len(data) - 1 - data[-1]
        self.postscript = Message(data[end:-1])
        start = end - self.postscript[POSTSCRIPT_FOOTER_LENGTH]
        self.body, self.footer = bytearray(data[:start]), Message(data[start:end])

    def stripe_footer(self, index=0):
        stripe = self.footer.all(STRIPES)[index]
        start = stripe[1] + stripe[2] + stripe[3]
        return Message(bytes(self.body[start : start + stripe[4]]))

    def stream(self, column, kind):
        """Where it lies in the first stripe."""
        at = self.footer.all(STRIPES)[0][1]
        for stream in self.stripe_footer().all(1):
            if (stream[2], stream[1]) == (column, kind):
                return slice(at, at + stream[3])
            at += stream[3]
        raise KeyError((column, kind))

    def save(self, name, footer_length=None):
        footer = bytes(self.footer)
        self.postscript[POSTSCRIPT_FOOTER_LENGTH] = footer_length or len(footer)
        postscript = bytes(self.postscript)
        Path(name).write_bytes(self.body + footer + postscript + bytes([len(postscript)]))
        return name
