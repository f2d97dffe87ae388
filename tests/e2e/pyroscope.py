"""A loopback stand-in for Pyroscope's push.v1 API, with its default limits. It is not Pyroscope."""

import gzip
import json
import re
import threading
import time
from collections import Counter, defaultdict
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

PATH = "/push.v1.PusherService/Push"
BURST = 2 << 20


class Invalid(Exception):
    pass


def require(condition, message):
    if not condition:
        raise Invalid(message)


def varint(data, at):
    value = shift = 0
    while data[at] & 0x80:
        value |= (data[at] & 0x7f) << shift
        at, shift = at + 1, shift + 7
    return value | data[at] << shift, at + 1


def packed(fields):
    values = []
    for data in fields:
        at = 0
        while at < len(data):
            value, at = varint(data, at)
            values.append(value)
    return values


def message(data, sized=(), numbers=()):
    """Lists of values by field number. Any field that the schema lacks is an error."""
    fields, at = defaultdict(list), 0
    while at < len(data):
        key, at = varint(data, at)
        value, at = varint(data, at)
        number, kind = key >> 3, key & 7
        require(number in {0: numbers, 2: sized}.get(kind, ()), f"field {number} of type {kind}")
        if kind == 2:
            require(at + value <= len(data), "a field is cut short")
            value, at = data[at:at + value], at + value
        fields[number].append(value)
    return fields


def last(fields, number, default=0):
    return (fields[number] or [default])[-1]


@dataclass
class Profile:
    labels: dict[str, str]
    values: dict[str, Counter]  # by profile type, and then by stack from the root
    time: int
    duration: int
    raw: bytes
    size: int


def read_labels(pairs):
    fields = [message(pair, (1, 2)) for pair in pairs]
    labels = {last(pair, 1, b"").decode(): last(pair, 2, b"").decode() for pair in fields}
    require(len(labels) == len(pairs) <= 30, "too many labels, or one of them twice")
    require(labels.get("__name__") and labels.get("service_name"), "a label is missing")
    for name, value in labels.items():
        require(re.fullmatch(r"[a-zA-Z_][a-zA-Z0-9_]{0,1023}", name), f"invalid label name {name}")
        require(len(value.encode()) <= 2048, "label value too long")
    return labels


def read_profile(labels, raw):
    plain = gzip.decompress(raw)
    top = message(plain, (1, 2, 3, 4, 5, 6, 11, 13), (7, 8, 9, 10, 12, 14))
    require(len(plain) <= 4 << 20, "the profile exceeds the size limit")
    require(len(top[2]) <= 16000, "the profile exceeds the samples count limit")
    require(-3600 < last(top, 9) / 1e9 - time.time() < 600, "outside of the ingestion window")
    strings = [text.decode() for text in top[6]]
    require(strings[0] == "", "the first string is not empty")

    def value_type(data):
        fields = message(data, numbers=(1, 2))
        require("-" not in strings[last(fields, 1)], "sample type contains -")
        return f"{strings[last(fields, 1)]}:{strings[last(fields, 2)]}"

    def by_id(rows, sized, numbers):
        table = {last(row, 1): row for row in (message(data, sized, numbers) for data in rows)}
        require(0 not in table and len(table) == len(rows), "an ID is 0, or is used twice")
        return table

    mappings = by_id(top[3], (), range(1, 11))
    functions = by_id(top[5], (), range(1, 6))
    locations = {}
    for key, row in by_id(top[4], (4,), (1, 2, 3, 5)).items():
        require(last(row, 2) in mappings or not last(row, 2), "no such mapping")
        locations[key] = [strings[last(functions[last(message(line, numbers=(1, 2, 3)), 1)], 2)]
                          for line in row[4]]
    period = value_type(last(top, 11, b""))
    values = {f"{labels['__name__']}:{value_type(data)}:{period}": Counter() for data in top[1]}
    for sample in (message(data, (1, 2, 3)) for data in top[2]):
        require(not sample[3], "each label of a sample would make a series of its own")
        stack = tuple(name for key in packed(sample[1]) for name in locations[key])[::-1]
        for by_stack, value in zip(values.values(), packed(sample[2]), strict=True):
            by_stack[stack] += value
    return Profile(labels, values, last(top, 9), last(top, 10), raw, len(plain))


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.requests.append((time.monotonic(), self.path, self.headers))
        try:
            self.answer(*(self.server.interfere(self) or self.ingest(body)))
        except Exception as problem:
            self.server.faults.append(repr(problem))
            self.answer(400, error=repr(problem))

    def ingest(self, body):
        require(self.path == self.server.prefix + PATH, "no such path")
        require(self.headers["Content-Type"] == "application/proto", "wrong content type")
        profiles = []
        for series in (message(data, (1, 2, 3)) for data in message(body, (1,))[1]):
            profiles += [read_profile(read_labels(series[1]), last(message(data, (1, 2)), 1))
                         for data in series[2]]
        require(profiles, "no profiles received")
        require(sum(profile.size for profile in profiles) <= BURST, "throttled for ever")
        self.server.profiles += profiles
        return (200,)

    def answer(self, status, error=None, headers=None, body=""):
        data = (json.dumps({"code": "unknown", "message": error}) if error else body).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(data), **(headers or {})}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *arguments):
        pass


class Pyroscope(ThreadingHTTPServer):
    """Holds its port from the start, but refuses connections until `start`."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler, bind_and_activate=False)
        self.server_bind()
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.prefix = ""
        self.interfere = lambda handler: None  # may give the arguments of Handler.answer
        self.requests, self.profiles, self.faults = [], [], []
        self.is_up = False

    def start(self):
        self.server_activate()
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()
        self.is_up = True
        return self

    def stop(self):
        if self.is_up:
            self.shutdown()
        self.server_close()

    def stored(self):
        """What a query would show. Of one series, each millisecond holds one profile."""
        kept = {(kind, *sorted(profile.labels.items()), profile.time // 1_000_000): values
                for profile in self.profiles for kind, values in profile.values.items()}
        merged = defaultdict(Counter)
        for (kind, *_), values in kept.items():
            merged[kind].update(values)
        return dict(merged)
