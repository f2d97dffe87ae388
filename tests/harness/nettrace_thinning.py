"""Cuts a .nettrace file down to a few events of each type, so that a fuzzer can get somewhere."""

import io
import re
import struct
from collections import Counter
from collections.abc import Container, Iterator

_BLOCK = re.compile(rb"\x05\x05\x01.{12}(\w+Block)\x06(.{4})", re.DOTALL)
_METHOD_EVENTS = (143, 144)
_STACKS, _FRAMES = 4, 4


def _varint(stream: io.BytesIO) -> int:
    [byte] = stream.read(1)
    return byte & 0x7f | (_varint(stream) << 7 if byte & 0x80 else 0)


def _varints(*numbers: int) -> bytes:
    return b"".join(bytes([number]) if number < 0x80
                    else bytes([number & 0x7f | 0x80]) + _varints(number >> 7)
                    for number in numbers)


def _events(trace: bytes, name: bytes) -> Iterator[tuple[int, bytes]]:
    """The type and the payload of each event in the blocks of this name."""
    for block in _BLOCK.finditer(trace):
        body = trace[block.end() + -block.end() % 4:][:int.from_bytes(block[2], "little")]
        stream, kind, size = io.BytesIO(body[body[0]:] if block[1] == name else b""), 0, 0
        while header := stream.read(1):
            [flags] = header
            kind = _varint(stream) if flags & 1 else kind
            for _ in range(3 * bool(flags & 2) + (flags & 12).bit_count() + 1):
                _varint(stream)
            stream.read(16 * (flags & 48).bit_count())
            size = _varint(stream) if flags & 128 else size
            yield kind, stream.read(size)


def _add_block(file: bytearray, name: bytes, body: bytes) -> None:
    file += b"\5\5\1" + struct.pack("<III", 2, 2, len(name)) + name
    file += struct.pack("<BI", 6, len(body))
    file += bytes(-len(file) % 4) + body + b"\6"


def _event_block(events: list[tuple[int, bytes]]) -> bytes:
    return struct.pack("<HH16x", 20, 1) + b"".join(
        b"\x8d" + _varints(kind, 7, 1 + number % _STACKS, 1000, len(payload)) + payload
        for number, (kind, payload) in enumerate(events))


def thinned(trace: bytes, each: int, kept_ids: Container[int]) -> bytes:
    """Keeps the first events of each kept type, all on one thread, with stacks in their methods."""
    types = {}
    for _, definition in _events(trace, b"MetadataBlock"):
        provider = definition[4:].decode("utf-16-le", "replace").partition("\0")[0]
        head = definition[:4 + 2 * len(provider) + 2 + 4]  # up to its name
        types[int.from_bytes(head[:4], "little")] = head
    counts: Counter[int] = Counter()
    events, starts = [], []
    for kind, payload in _events(trace, b"EventBlock"):
        event_id = int.from_bytes(types[kind][-4:], "little")
        if counts[kind] < each and payload and event_id in kept_ids:
            counts[kind] += 1
            events.append((kind, payload))
            if event_id in _METHOD_EVENTS:
                starts.append(int.from_bytes(payload[16:24], "little"))

    [start, *_] = _BLOCK.finditer(trace)
    file = bytearray(trace[:start.start()])
    struct.pack_into("<Q", file, len(file) - 33, 0)  # when the trace began
    _add_block(file, b"MetadataBlock",
               _event_block([(0, types[kind] + struct.pack("<10xI", 1)) for kind in counts]))
    _add_block(file, b"StackBlock", struct.pack("<II", 1, _STACKS) + b"".join(
        struct.pack(f"<I{_FRAMES}Q", 8 * _FRAMES, *(starts[(stack + frame) % len(starts)] + 9
                                                    for frame in range(_FRAMES)))
        for stack in range(_STACKS)))
    _add_block(file, b"EventBlock", _event_block(events))
    _add_block(file, b"SPBlock", struct.pack("<QIQI", 0, 1, 0, len(events) + 1))
    return bytes(file + b"\1")
