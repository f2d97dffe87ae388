"""What the tests of lines and symbols share."""

import json
import struct
import threading
import uuid
from contextlib import chdir, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

from harness import LATEST, PROGRAMS, clrlens, compile_csharp, record, run
from harness.paths import CACHE
from harness.tls import secure

SOURCE = (PROGRAMS / "Lines.cs").read_text(encoding="utf-8")
NATIVE_SOURCE = """\
static __attribute__((noinline)) long hidden(int count)
{
    volatile long value = count;
    for (int i = 0; i < count; i++) value = value * value + i; // heavy
    return value;
}

long crunch(int count)
{
    return hidden(count) + 1; // call
}
"""


def line_of(mark, source=SOURCE):
    """The number of the line that ends in this comment."""
    [number] = [number for number, text in enumerate(source.splitlines(), 1)
                if text.endswith(f"// {mark}")]
    return number


def build_elsewhere(*flags, source="Lines.cs", root="/_", **options):
    """Lines.dll as a deterministic build makes it: no path in it exists on this machine."""
    return compile_csharp(source, "Work.cs", flags=[f"-pathmap:{CACHE}={root}", *flags], **options)


def record_without_pdb(program, folder, runtime=LATEST, **how):
    copy = program.copy_to(folder)
    copy.pdb.unlink()
    with chdir(folder.parent):
        return record(runtime.command(copy), **how)


def build_native(folder, *flags, source=NATIVE_SOURCE):
    """Leaves libcrunch.so in `folder`, with its DWARF."""
    folder.mkdir(exist_ok=True)
    (folder / "crunch.c").write_text(source)
    run("gcc", "-O1", "-g", "-fno-omit-frame-pointer", "-shared", "-fPIC", "-Wl,--build-id",
        *flags, "crunch.c", "-o", "libcrunch.so", cwd=folder)
    return folder / "libcrunch.so"


def split_debug_file(library, debug_file, link=False):
    debug_file.parent.mkdir(parents=True, exist_ok=True)
    run("objcopy", "--only-keep-debug", library, debug_file)
    run("objcopy", "--strip-all", *([f"--add-gnu-debuglink={debug_file}"] if link else []), library)


def record_native(library):
    return record(LATEST.command(compile_csharp("NativeLines.cs", "Work.cs"), library))


def build_id(library):
    return run("readelf", "-n", library).stdout.split("Build ID: ")[1].split()[0]


def pdb_id(pdb):
    """The GUID and the stamp, read straight from the #Pdb stream."""
    data = pdb.read_bytes()
    [offset] = struct.unpack_from("<I", data, data.index(b"#Pdb\0") - 8)
    [stamp] = struct.unpack_from("<I", data, offset + 16)
    return f"{uuid.UUID(bytes_le=data[offset:offset + 16]).hex}-{stamp:08x}"


def pdb_key(pdb):
    name = pdb.name.lower()
    return f"{name}/{pdb_id(pdb)[:32]}FFFFFFFF/{name}"


def place(file, contents):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(contents)
    return file


def lines_of(recording, function, *options):
    """The rows of the lines view, the costliest first."""
    return recording.report("--view", "lines", "--function", function, *options)["lines"]


def hottest(recording, *options):
    return lines_of(recording, "Lines.Hot", *options)[0]


def listing(recording, function, *options):
    return clrlens("report", recording.path, "--view", "lines", "--function", function, *options)


def status_of(recording, module, *options, **how):
    result = clrlens("symbols", "status", recording.path, "--format", "json", *options, **how)
    [row] = [row for row in json.loads(result.stdout)["modules"] if row["name"] == module]
    return row


class Server(ThreadingHTTPServer):
    """Serves `files` on loopback. A value is bytes, or a function that is given the handler."""

    def __init__(self, certificate=None):
        super().__init__(("127.0.0.1", 0), Handler)
        if certificate:
            secure(self, certificate)
        self.files = {}
        self.requests = []
        self.url = f"{'https' if certificate else 'http'}://127.0.0.1:{self.server_port}"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        path = unquote(self.path)[1:]
        self.server.requests.append((path, self.headers))
        answer = self.server.files.get(path)
        if callable(answer):
            answer(self)
        else:
            self.answer(404 if answer is None else 200, answer or b"")

    def answer(self, status, body, headers=None):
        self.send_response(status)
        for name, value in ({"Content-Length": len(body)} if headers is None else headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


@contextmanager
def serving(certificate=None):
    with Server(certificate) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield server
        server.shutdown()
