"""Protocol buffers without a schema.

The CEL checker takes and gives protobuf bytes but ships no Python classes for them, and importing those that build
classes at run time would cost more than compiling all of a cluster's selectors.
"""

_VARINT, _FIXED64, _DELIMITED = 0, 1, 2


def _read_varint(data: bytes, at: int) -> tuple[int, int]:
    number = shift = 0
    while (byte := data[at]) & 0x80:
        number |= (byte & 0x7F) << shift
        shift += 7
        at += 1
    return number | byte << shift, at + 1


def read_packed(data: bytes) -> list[int]:
    numbers, at = [], 0
    while at < len(data):
        number, at = _read_varint(data, at)
        numbers.append(number)
    return numbers


class Message:
    """One level of a message, by field number."""

    __slots__ = ("blobs", "numbers")

    def __init__(self, data: bytes) -> None:
        self.numbers: dict[int, int] = {}
        self.blobs: dict[int, list[bytes]] = {}
        at = 0
        while at < len(data):
            tag, at = _read_varint(data, at)
            size, at = (8, at) if tag & 7 == _FIXED64 else _read_varint(data, at)
            if tag & 7 == _VARINT:
                self.numbers[tag >> 3] = size
            else:
                self.blobs.setdefault(tag >> 3, []).append(data[at : at + size])
                at += size

    def number(self, field: int) -> int:
        return self.numbers.get(field, 0)

    def repeated(self, field: int) -> list[bytes]:
        return self.blobs.get(field, [])

    def blob(self, field: int) -> bytes:
        return self.blobs[field][0] if field in self.blobs else b""

    def text(self, field: int) -> str:
        return self.blob(field).decode()


def _varint(number: int) -> bytes:
    return bytes([number]) if number < 0x80 else bytes([number & 0x7F | 0x80]) + _varint(number >> 7)


def encode(field: int, value: int | str | bytes) -> bytes:
    if isinstance(value, int):
        return _varint(field << 3 | _VARINT) + _varint(value)
    data = value.encode() if isinstance(value, str) else value
    return _varint(field << 3 | _DELIMITED) + _varint(len(data)) + data
