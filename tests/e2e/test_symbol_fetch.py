"""`symbols fetch`, against servers on loopback alone."""

import contextlib
import hashlib
import json
import os
import pty
import termios
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from harness import LATEST, clrlens, record, run
from harness.symbol_server import pdb_id, pdb_key, serving
from harness.tls import self_signed
from symbol_support import (SOURCE, build_elsewhere, build_id, build_native, hottest, line_of,
                            listing, record_native, record_without_pdb, split_debug_file, status_of)


def fetch(recording, server, *options, path="srv*{0}", env=None, **how):
    """Names a server, which keeps the public ones out. So does the proxy, should that fail."""
    assert "{0}" in path
    env = {"no_proxy": "127.0.0.1", "https_proxy": server.url, "_NT_SYMBOL_PATH": "", **(env or {})}
    return clrlens("symbols", "fetch", recording.path, "--symbol-path", path.format(server.url),
                   *options, env=env, **how)


def files_in(folder):
    """Less what `record` keeps in the cache for itself."""
    return sorted(str(file.relative_to(folder)) for file in folder.rglob("*")
                  if file.is_file() and file.name != "kernel-names")


@pytest.fixture
def cache():
    return Path(os.environ["XDG_CACHE_HOME"])


@pytest.fixture
def server():
    with serving() as running:
        yield running


@pytest.fixture(scope="module")
def pdb():
    return build_elsewhere().pdb


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    return record_without_pdb(build_elsewhere(), tmp_path_factory.mktemp("run") / "app")


def test_old_recording_gains_lines(recording, pdb, server, cache):
    server.files[pdb_key(pdb)] = pdb.read_bytes()
    assert hottest(recording)["line"] is None
    assert "1 fetched" in fetch(recording, server).stderr
    assert files_in(cache) == [f"clrlens/symbols/{pdb_key(pdb)}"]
    assert hottest(recording)["line"] == line_of("heavy")

    raw_id = pdb.read_bytes().index(bytes.fromhex(pdb_id(pdb)[16:32])) - 8
    zeroed = pdb.read_bytes()[:raw_id] + bytes(20) + pdb.read_bytes()[raw_id + 20:]
    headers = dict(server.requests)[pdb_key(pdb)]
    assert headers["SymbolChecksum"] == f"SHA256:{hashlib.sha256(zeroed).hexdigest()}"

    server.requests.clear()
    fetch(recording, server)
    assert pdb_key(pdb) not in dict(server.requests)


@pytest.mark.parametrize("variable", ["SSL_CERT_FILE", "SSL_CERT_DIR"])
def test_https_with_a_trusted_certificate(recording, pdb, cache, tmp_path, variable):
    certificate = self_signed(tmp_path / "trusted")
    run("openssl", "rehash", certificate.parent)
    trusted = certificate if variable == "SSL_CERT_FILE" else certificate.parent
    with serving(certificate) as server:
        server.files[pdb_key(pdb)] = pdb.read_bytes()
        assert "1 fetched" in fetch(recording, server, env={variable: trusted}).stderr
    assert (cache / "clrlens/symbols" / pdb_key(pdb)).read_bytes() == pdb.read_bytes()
    assert hottest(recording)["line"] == line_of("heavy")


@pytest.mark.parametrize("fault", ["unknown authority", "other name"])
def test_https_with_a_wrong_certificate_asks_nothing(recording, cache, tmp_path, fault):
    trusted = self_signed(tmp_path / "trusted", "DNS:other.invalid")
    with serving(trusted if fault == "other name" else self_signed(tmp_path / "own")) as server:
        result = fetch(recording, server, env={"SSL_CERT_FILE": trusted}, status=1)
    assert "certificate" in result.stderr
    assert not server.requests and not files_in(cache)


def test_https_is_not_left_for_http(recording, pdb, server, cache, tmp_path):
    certificate = self_signed(tmp_path / "trusted")
    server.files["plain"] = pdb.read_bytes()
    with serving(certificate) as first:
        first.files[pdb_key(pdb)] = lambda handler: handler.answer(
            302, b"", {"Location": f"{server.url}/plain"})
        fetch(recording, first, env={"SSL_CERT_FILE": certificate}, status=1)
    assert pdb_key(pdb) in dict(first.requests)
    assert not server.requests and not files_in(cache)


def test_the_runtime_and_its_core_library_are_asked_for(recording, server):
    fetch(recording, server)
    asked = dict(server.requests)
    runtime_id = build_id(LATEST.framework / "libcoreclr.so")
    assert f"_.debug/elf-buildid-sym-{runtime_id}/_.debug" in asked
    assert any(path.startswith("system.private.corelib.pdb/") for path in asked)


def test_no_other_command_asks_a_server(recording, pdb, server, tmp_path, monkeypatch):
    server.files[pdb_key(pdb)] = pdb.read_bytes()
    monkeypatch.setenv("_NT_SYMBOL_PATH", f"srv*{server.url}")
    record_without_pdb(build_elsewhere(), tmp_path / "app")
    listing(recording, "Lines.Hot")
    recording.export_folded("--lines")
    status_of(recording, "Lines.dll")
    assert server.requests == []


def cut_with_length(data):
    return lambda handler: handler.answer(200, data[:-100], {"Content-Length": len(data)})


def cut_without_length(data):
    return lambda handler: handler.answer(200, data[:-100], {})


def endless(data):
    return lambda handler: handler.answer(200, data, {"Content-Length": 1 << 40})


@pytest.mark.parametrize("answer, words", [
    (cut_with_length, "the download was cut short"),
    (cut_without_length, "it is damaged"),
    (endless, "larger than the limit"),
    (lambda data: b"<html>Please sign in</html>", "it is not a portable PDB"),
    (lambda data: lambda handler: handler.answer(503, b"busy"), "HTTP status 503"),
    (lambda data: build_elsewhere(optimize=False).pdb.read_bytes(), "from another build"),
], ids=["cut", "cut unseen", "huge", "web page", "error", "stale"])
def test_bad_download_never_enters_the_cache(recording, pdb, server, cache, answer, words):
    server.files[pdb_key(pdb)] = answer(pdb.read_bytes())
    assert words in fetch(recording, server, "--quiet", status=1).stderr
    assert list(cache.iterdir()) == []


def test_later_server_makes_up_for_an_earlier_one(recording, pdb, server, tmp_path, cache):
    server.files[f"a/{pdb_key(pdb)}"] = b"junk"
    server.files[f"c/{pdb_key(pdb)}"] = lambda handler: handler.answer(
        302, b"", {"Location": "/blob", "Content-Length": 0})
    server.files["blob"] = pdb.read_bytes()
    fetch(recording, server, "--module", "Lines", path="srv*{0}/a;{0}/b;srv*near*{0}/c")
    assert files_in(tmp_path) == [f"near/{pdb_key(pdb)}"]
    assert files_in(cache) == []


def test_server_that_hangs_up_is_asked_once(recording, server):
    class HangUp(dict):
        def get(self, path):
            return lambda handler: None

    server.files = HangUp()
    result = fetch(recording, server, status=1)
    assert len(server.requests) == 1
    assert result.stderr.count("the request failed") == 1


def test_password_is_sent_but_not_printed(recording, pdb, server):
    server.files[pdb_key(pdb)] = b"junk"
    server.url = server.url.replace("//", "//me:secret@")
    assert "secret" not in fetch(recording, server, status=1).stderr
    assert dict(server.requests)[pdb_key(pdb)]["Authorization"] == "Basic bWU6c2VjcmV0"


def test_fetches_at_once_share_the_cache(recording, pdb, server, cache):
    together = threading.Barrier(4, timeout=200)

    def answer(handler):
        together.wait()
        handler.answer(200, pdb.read_bytes())

    server.files[pdb_key(pdb)] = answer
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: fetch(recording, server, "--module", "Lines"), range(4)))
    [stored] = files_in(cache)
    assert (cache / stored).read_bytes() == pdb.read_bytes()


@pytest.mark.parametrize("name, stored", [("../../../../Up.pdb", "up.pdb"), ("a/..", None)])
def test_name_in_an_assembly_cannot_leave_the_cache(pdb, server, tmp_path, cache, name, stored):
    program = build_elsewhere().copy_to(tmp_path / "app")
    program.pdb.unlink()
    image = program.path.read_bytes()
    start = image.index(b"/_/", image.index(b"RSDS") + 24)
    program.path.write_bytes(image[:start] + name.encode() + b"\0" + image[start + len(name) + 1:])
    recording = record(LATEST.command(program))
    key = pdb_key(pdb).replace("lines.pdb", stored or "..")
    server.files[key] = pdb.read_bytes()
    fetch(recording, server, "--module", "Lines")
    assert files_in(cache) == ([f"clrlens/symbols/{key}"] if stored else [])
    assert list(dict(server.requests)) == ([key] if stored else [])


def test_progress_on_a_terminal(recording, pdb, server):
    server.files[pdb_key(pdb)] = pdb.read_bytes()
    reader, writer = pty.openpty()
    termios.tcsetwinsize(writer, (24, 80))
    fetch(recording, server, "--module", "Lines", stderr=writer)
    os.close(writer)
    shown = ""
    with contextlib.suppress(OSError):  # how a terminal tells its end
        while part := os.read(reader, 1 << 16):
            shown += part.decode()
    os.close(reader)
    assert shown.startswith("[1/1] Lines.pdb: 0") and "Lines.pdb: saved as" in shown


def test_native_symbols_give_names(server, tmp_path):
    library = build_native(tmp_path / "lib")
    debug_file = tmp_path / "away" / "crunch.debug"
    split_debug_file(library, debug_file)
    recording = record_native(library)
    key = f"_.debug/elf-buildid-sym-{build_id(library)}/_.debug"
    server.files[key] = cut_without_length(debug_file.read_bytes())
    assert "it is damaged" in fetch(recording, server, status=1).stderr
    assert "hidden" not in recording.folded.frames
    server.files[key] = debug_file.read_bytes()
    fetch(recording, server)
    assert recording.export_folded().share("crunch", "hidden") > 0.5


def test_source_link(server, tmp_path, cache):
    links = tmp_path / "links.json"
    links.write_text(json.dumps({"documents": {"/_/*": f"{server.url}/raw/*"}}))
    program = build_elsewhere(f"-sourcelink:{links}")
    recording = record(LATEST.command(program.copy_to(tmp_path / "app")))
    path = hottest(recording)["file"].replace("/_/", "raw/")
    assert "`clrlens symbols fetch --sources` downloads it" in listing(recording, "Hot").stdout

    server.files[path] = b"// A later commit\n" + SOURCE.encode()
    fetch(recording, server, "--module", "Lines")
    assert server.requests == []
    result = fetch(recording, server, "--module", "Lines", "--sources", status=1)
    assert "differs from the file that was compiled" in result.stderr
    assert files_in(cache) == []

    server.files[path] = SOURCE.replace("\n", "\r\n").encode()
    fetch(recording, server, "--module", "Lines", "--sources")
    assert "Lines.cs (source link)" in listing(recording, "Lines.Hot").stdout
    assert hottest(recording)["source"].endswith("// heavy")
