"""Reads the weights in a `.caffemodel`, which is a protocol buffer, without Caffe."""

from collections.abc import Iterator

import numpy as np

from watchlist.arrays import Floats

# By the field that holds a layer, in Caffe's present and older forms: its name's, and its blobs'.
_LAYER_FIELDS = {100: (1, 7), 2: (4, 6)}
_BLOB_DATA = 5
_VARINT, _SIZED = 0, 2
_FIXED_BYTES = {1: 8, 5: 4}


def read_caffemodel(content: bytes) -> dict[str, list[Floats]]:
    """Each layer's blobs, flat. Raises ValueError or LookupError if it is something else."""
    layers = {}
    for number, layer in _fields(memoryview(content)):
        if number in _LAYER_FIELDS:
            name, blob = _LAYER_FIELDS[number]
            fields = list(_fields(layer))
            layers[str(dict(fields)[name], "utf-8")] = [
                np.frombuffer(dict(_fields(value))[_BLOB_DATA], "<f4")
                for field, value in fields
                if field == blob
            ]
    return dict(layers)


def _fields(message: memoryview) -> Iterator[tuple[int, memoryview]]:
    """The number and bytes of each field, apart from integers."""
    place = 0
    while place < len(message):
        key, place = _varint(message, place)
        number, kind = divmod(key, 8)
        if kind == _VARINT:
            _, place = _varint(message, place)
            continue
        size, place = _varint(message, place) if kind == _SIZED else (_FIXED_BYTES[kind], place)
        if place + size > len(message):
            raise ValueError("it is cut short")
        yield number, message[place : place + size]
        place += size


def _varint(message: memoryview, start: int) -> tuple[int, int]:
    value = 0
    for count, byte in enumerate(message[start : start + 10]):
        value |= (byte & 127) << (7 * count)
        if byte < 128:
            return value, start + count + 1
    raise ValueError("a number has no end")
