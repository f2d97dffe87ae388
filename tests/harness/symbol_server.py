"""A symbol server on loopback, and the keys of its files."""

import struct
import threading
import uuid
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote

from .tls import secure


def pdb_id(pdb: Path) -> str:
    """The GUID and the stamp, read straight from the #Pdb stream."""
    data = pdb.read_bytes()
    [offset] = struct.unpack_from("<I", data, data.index(b"#Pdb\0") - 8)
    [stamp] = struct.unpack_from("<I", data, offset + 16)
    return f"{uuid.UUID(bytes_le=data[offset:offset + 16]).hex}-{stamp:08x}"


def pdb_key(pdb: Path) -> str:
    name = pdb.name.lower()
    return f"{name}/{pdb_id(pdb)[:32]}FFFFFFFF/{name}"


class Server(ThreadingHTTPServer):
    """Serves `files`. A value is bytes, or a function that is given the handler."""

    def __init__(self, certificate: Path | None = None) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        if certificate:
            secure(self, certificate)
        self.files: dict[str, bytes | Callable[[Handler], None]] = {}
        self.requests: list[tuple[str, Message]] = []
        self.url = f"{'https' if certificate else 'http'}://127.0.0.1:{self.server_port}"


class Handler(BaseHTTPRequestHandler):
    server: Server

    def do_GET(self) -> None:
        path = unquote(self.path)[1:]
        self.server.requests.append((path, self.headers))
        answer = self.server.files.get(path)
        if callable(answer):
            answer(self)
        else:
            self.answer(404 if answer is None else 200, answer or b"")

    def answer(self, status: int, body: bytes, headers: Mapping[str, object] | None = None) -> None:
        self.send_response(status)
        for name, value in ({"Content-Length": len(body)} if headers is None else headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments: object, **options: object) -> None:
        pass


@contextmanager
def serving(certificate: Path | None = None) -> Iterator[Server]:
    with Server(certificate) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield server
        server.shutdown()
