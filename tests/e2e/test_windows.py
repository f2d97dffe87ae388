"""What only Windows needs tested, under Wine. test_windows_same.py has the rest."""

import base64
import gzip
import json
import os
import pty
import re
import shutil
import struct
import time
import uuid
import zipfile
from pathlib import Path

import pytest

from harness import (BUILD, CLRLENS, LATEST, PROGRAMS, ROOT, Folded, Recording, clrlens,
                     compile_csharp, compiler_workload, nuget_package, record, run, started)
from harness.described import described, row, sample
from harness.paths import CACHE
from harness.subjects import BUSY, ask, plugin, puppet, rootless, subject, unnamed
from harness.symbol_server import pdb_key, serving
from harness.windows import WINDOWS_LATEST as NET
from harness.windows import PROGRAM, compile_library
from harness.wine import windows_path
from pyroscope import Pyroscope
from symbol_support import (build_elsewhere, hottest, line_of, lines_of, record_without_pdb,
                            status_of)
from test_images import UNTIERED, host, images
from test_push import BASIC, CPU, ENCODED
from test_record_names import assert_versions_kept_apart
from test_symbol_fetch import fetch
from under_wine import crossgen_for_windows, windows, windows_cache  # noqa: F401

SPIN = "Work.Spin(double)"


@pytest.fixture
def program(request):
    """Stands for clrlens.exe in a command."""
    return request.getfixturevalue("windows")


def test_csharp_compiler(tmp_path):
    _, _, *options = compiler_workload(tmp_path, files=10)
    # The SDK's own is precompiled for Linux.
    toolset = nuget_package("Microsoft.Net.Compilers.Toolset", "5.13.0")
    compiler = toolset / "tasks/netcore/bincore/csc.dll"
    inputs = Path(options.pop()[1:]).read_text().replace('"/', '"Z:/')
    (tmp_path / "inputs.rsp").write_text(inputs)

    recording = record([NET.dotnet, "exec", "--roll-forward", "Major", compiler, *options,
                        "@inputs.rsp"], env={"DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": 1})

    assert (tmp_path / "Generated.dll").exists()
    folded = recording.folded
    assert folded.share("Microsoft.CodeAnalysis.CSharp.Binder.*") > 0.05
    flawed = unnamed(folded).stacks | rootless(folded).stacks
    assert sum(flawed.values()) <= folded.total * 0.01, Folded(flawed)
    managed = folded.through("Microsoft.CodeAnalysis.*")
    starts = {"System.Threading.Thread.StartCallback", "System.GC.RunFinalizers",
              "Microsoft.CodeAnalysis.CSharp.CommandLine.Program.Main"}
    cut = managed.where(lambda stack: not any(f.split("(")[0] in starts for f in stack))
    assert cut.total <= managed.total * 0.01, cut
    assert not [frame for frame in folded.frames if re.match(r"(System|Microsoft)\.\S*\+0x", frame)]


def test_arguments_streams_and_exit_code_pass_through():
    words = ["", "two words", 'a"b', "ends\\", 'a\\"b c\\', "*"]
    data = bytes(range(256))
    orders = ["touch=out größe 日本 😀.txt"]
    result = clrlens("record", "-o", "größe 日本.clens", "--",
                     *puppet("cat", *orders, *(f"say={w}" for w in words), "exit=42",
                             runtime=NET), input=data, text=False, status=42)

    said = "".join(f"{word}\r\n" for word in words)
    assert result.stdout == data + said.encode()
    assert Path("out größe 日本 😀.txt").exists() and Path("größe 日本.clens").exists()
    assert "größe 日本.clens" in result.stderr.decode()


def test_children_of_a_batch_file():
    command = " ".join(f'"{windows_path(word)}"' for word in puppet(runtime=NET))
    Path("two runs.cmd").write_text(f"@{command} busy=200 %1\r\n@{command} busy=200 exit=3\r\n")

    recording = record(["two runs", "say=a&b"], status=3)

    assert recording.stdout == "a&b\n"
    assert recording.folded.through(BUSY).total > 200
    threads = recording.report("--view", "threads")["threads"]
    assert len({thread["pid"] for thread in threads}) == 2
    assert "percent" in record(["two runs", "%PATH%"], status=126).stderr
    assert "not found" in record(["no such program"], status=127).stderr


@pytest.mark.parametrize("folder, name", [("work", "tools/run.cmd"), ("work", "a,b=c/run.cmd"),
                                          ("topic%2F1", "./run.cmd")])
def test_a_batch_file_may_have_any_path(folder, name):
    Path(folder, name).parent.mkdir(parents=True)
    Path(folder, name).write_text("@echo %1\r\n")

    assert record([name, "word"], cwd=folder).stdout == "word\n"


def test_recording_opens_after_the_program_is_killed():
    recording = record(puppet("busy=200", "kill", runtime=NET), status=None)
    assert recording.folded.through(BUSY, SPIN).total > 100


def test_idle_threads_add_nothing_and_the_total_is_the_systems():
    recording = record(puppet("idle=50", "busy=500", "cpu", runtime=NET))
    assert recording.folded.through(BUSY).total == pytest.approx(500, rel=0.3)
    assert recording.folded.through("System.Threading.Thread.Sleep*").total <= 50
    assert recording.folded.total <= float(recording.stdout) * 1.1


def test_short_threads_are_in_the_total():
    recording = record(puppet(*["aside=busy=4"] * 250, "cpu", runtime=NET))

    assert recording.folded.through("[not sampled]").total > 700
    assert 1000 < recording.folded.total <= float(recording.stdout) * 1.1


def test_the_cost_of_sampling_is_not_the_programs():
    # Among many threads, the one that samples them uses more CPU time than all the rest.
    recording = record(puppet("idle=200", "idle=0", "idle=0", "cpu", runtime=NET))

    assert recording.folded.through("[not sampled]").total < float(recording.stdout) * 0.3


def test_net_framework_and_32_bit_programs_are_named_as_the_cause():
    shutil.copy(compile_csharp("Hello.cs"), "framework.exe")
    assert ".NET Framework program" in record(["framework"], status=None).stderr

    image = bytearray(NET.dotnet.read_bytes())
    struct.pack_into("<H", image, struct.unpack_from("<I", image, 0x3c)[0] + 4, 0x14c)
    Path("narrow.exe").write_bytes(image)
    assert "32-bit" in record(["narrow"], status=None).stderr


def test_each_image_has_its_verdict(tmp_path):
    image = crossgen_for_windows(compile_csharp("ImagePlugin.cs", library=True), NET)
    first, second = image.copy_to(tmp_path / "first"), image.copy_to(tmp_path / "second")

    recording = record(host(NET, "collectible", first, "default", second), env=UNTIERED)

    assert {row["path"]: (row["native_image"], row["precompiled"], row["target"])
            for row in images(recording, "ImagePlugin.dll")} == {
        windows_path(first.path): ("refused", 0, "windows-x64"),
        windows_path(second.path): ("used", 2, "windows-x64")}


def test_two_anycpu_versions_from_side_by_side_folders(tmp_path):
    copies = [plugin(version).copy_to(tmp_path / f"côte à côte {version}") for version in (1, 2)]

    recording = record(NET.command(subject("Loader"), "side-by-side", *copies))

    assert_versions_kept_apart(recording.folded)
    paths = {module["path"] for module in recording.report("--view", "modules")["modules"]}
    assert paths >= {windows_path(copy.path) for copy in copies}


def test_symbols_are_the_same_bytes_on_both_systems():
    image = crossgen_for_windows(compile_csharp("Lines.cs", "Work.cs"), NET)
    clrlens("symbols", "create", image.folder, "-o", "été")
    run(CLRLENS, "symbols", "create", image.folder, "-o", "linux")

    [ours], [theirs] = Path("été").rglob("*/*/*.pdb"), Path("linux").rglob("*/*/*.pdb")
    assert ours.parts[1:] == theirs.parts[1:] and ours.read_bytes() == theirs.read_bytes()


def test_a_missing_pdb_is_explained_and_then_fetched(tmp_path):
    built = crossgen_for_windows(build_elsewhere(), NET)
    recording = record_without_pdb(built, tmp_path / "app", NET, env=UNTIERED)
    assert {row["line"] for row in lines_of(recording, "Lines.Hot")} == {None}
    assert {"place": windows_path(tmp_path / "app") + "/Lines.pdb", "outcome": "absent",
            "reason": "no such file"} in status_of(recording, "Lines.dll")["attempts"]

    with serving() as server:
        server.files[pdb_key(built.pdb)] = built.pdb.read_bytes()
        fetch(recording, server)

    asked = dict(server.requests)
    assert asked[pdb_key(built.pdb)]["SymbolChecksum"].startswith("SHA256:")
    assert any(re.fullmatch(r"coreclr.pdb/[0-9a-f]{33}/coreclr.pdb", path) for path in asked)
    assert hottest(recording)["line"] in (line_of("heavy"), line_of("light"))


def test_native_code_is_unwound_and_named_from_its_pdb(tmp_path):
    built = compile_library(PROGRAMS / "windows/physics.c")
    library = Path(shutil.copy(built, tmp_path))
    recording = record(NET.command(subject("Native"), library))

    calling = recording.folded.through("run_physics")
    assert calling.share("Native.Main(string[])", "Native.CallOut()") == 1
    inside = recording.folded.leaf("physics.dll+0x*")
    assert inside.total > 0 and rootless(inside).total + unnamed(inside).total == 0
    called_back = recording.folded.through("Native.Callback()", SPIN)
    assert called_back.share("call_back") == called_back.share("Native.CallOutAndBack()") == 1

    pdb = built.with_suffix(".pdb").read_bytes()
    summary = run("llvm-pdbutil", "dump", "--summary", built.with_suffix(".pdb")).stdout
    guid = uuid.UUID(re.search(r"GUID: (\S+)", summary)[1])
    Path("physics.pdb").write_bytes(pdb.replace(guid.bytes_le, bytes(16)))
    assert status_of(recording, "physics.dll")["attempts"][0]["outcome"] == "mismatched"

    Path("physics.pdb").write_bytes(pdb)
    named = Recording(recording.path).folded
    # The assembly routine has no name there, and all its fragments count as one function.
    [split] = {frame for frame in named.frames if frame.startswith("physics.dll+")}
    assert named.leaf(split).share("Native.CallOut()", "run_physics", "simulate", split) == 1
    assert lines_of(recording, "simulate")[0]["file"].endswith("physics.c")
    fresh = record(NET.command(subject("Native"), library))
    assert "run_physics;simulate;" in run(CLRLENS, "export", fresh.path, "--format", "folded",
                                          "-o", "-").stdout


def test_recordings_open_on_the_other_system():
    run(CLRLENS, "record", "-o", "linux.clens", "--", *puppet("busy=100", runtime=LATEST))
    on_windows = record(puppet("busy=100", runtime=NET)).path

    for path, platform in (("linux.clens", "linux-x64"), (on_windows, "win-x64")):
        # pprof has lines too, and only Linux can read those of its libraries.
        for format in ("folded", "speedscope", *(["pprof"] if path == on_windows else [])):
            export = ["export", path, "--format", format, "-o", "-"]
            ours, theirs = clrlens(*export, text=False), run(CLRLENS, *export, text=False)
            unpack = gzip.decompress if format == "pprof" else bytes
            assert unpack(ours.stdout) == unpack(theirs.stdout)
        assert BUSY in Recording(Path(path)).folded.frames
        assert Recording(Path(path)).report()["platform"] == platform
    clrlens("export", "linux.clens", "--format", "html", "-o", "page.html")
    assert Path("page.html").stat().st_size > 50_000


def test_waits_and_exceptions_have_their_stacks():
    recording = record(puppet("idle=2", "nulls=100", runtime=NET), "--wall", "--exceptions")

    waiting = recording.export_folded("--event", "wall")
    assert waiting.through("Puppet.Main(string[])", "Puppet.Obey(string)", "Puppet.Idle(int)").total
    thrown = recording.export_folded("--event", "exceptions").through("Puppet.Read(*")
    assert thrown.total > 0 and thrown.share("Puppet.CatchNulls(double)") == 1


def test_ps_and_attach(program):
    with started("wine", *puppet("obey", runtime=NET)) as server:
        pid = int(ask(server, "pid"))
        ask(server, "busy=50")
        listed = json.loads(clrlens("ps", "--format", "json").stdout)["processes"]
        assert [(row["runtime"], row["state"]) for row in listed if row["pid"] == pid] == [
            (NET.version, "ready")]

        for name in ("first.clens", "second.clens"):
            with started(program, "record", "-o", name, "--pid", pid, "--duration", "2s") as ours:
                while ours.poll() is None:
                    ask(server, "busy=50")
                assert ours.returncode == 0, ours.stderr.read()
            spinning = Recording(Path(name)).folded.through(SPIN)
            assert spinning.share("Puppet.Main(string[])") == spinning.share(BUSY, SPIN) == 1
        server.communicate()
        assert server.returncode == 0


@pytest.mark.parametrize("name, word", [
    (r".\plain.clens", r".\plain.clens"), ("a & b.clens", '"a & b.clens"'),
    ("it's $5.clens", "'it''s $5.clens'")])
def test_the_next_command_is_quoted_for_windows(name, word):
    result = clrlens("record", "-o", name, "--", *puppet("busy=100", runtime=NET))
    assert f"Next: clrlens report {word}" in result.stderr


def test_push():
    server = Pyroscope().start()
    try:
        clrlens("record", "--push", server.url, "--", *puppet("busy=200", runtime=NET), env=BASIC)
    finally:
        server.stop()

    assert server.faults == [] and server.requests[0][2]["Authorization"] == f"Basic {ENCODED}"
    saved = sum(Recording(path).report()["total"] for path in Path().glob("*.clens"))
    assert server.stored()[CPU].total() == saved > 0


def test_push_obeys_a_date_to_retry_after():
    server = Pyroscope().start()
    server.interfere = lambda handler: len(server.requests) == 1 and (
        429, "busy", {"Retry-After": handler.date_time_string(time.time() + 3000)})
    try:
        result = clrlens("record", "--push", server.url, "--", *puppet("busy=100", runtime=NET))
    finally:
        server.stop()

    assert len(server.requests) == 1 and "pushed 0 of" in result.stderr


@pytest.mark.parametrize("given, meant", [("p%40ss", "p@ss"), ("日本%zz", "日本%zz")])
def test_a_symbol_servers_password_arrives_whole(given, meant):
    recording = described(row("module", name="A.dll", pdb="A.pdb", pdb_id="1" * 40, portable=True),
                          sample("Run()"))
    with serving() as server:
        server.url = server.url.replace("//", f"//me:{given}@")
        fetch(recording, server)

    [header] = {headers["Authorization"] for _, headers in server.requests}
    assert base64.b64decode(header.split()[1]).decode() == f"me:{meant}"


def test_a_recording_is_not_read_from_the_console():
    ends = pty.openpty()
    try:
        assert "from the terminal" in clrlens("report", "-", stdin=ends[1], status=1,
                                              timeout=60).stderr
    finally:
        for end in ends:
            os.close(end)


def test_the_recording_on_standard_input_is_never_the_output():
    before = described(sample("Run()"), path="a.clens").path.read_bytes()
    # Wine knows nothing about a file that Linux has redirected.
    Path("run.cmd").write_text(
        f'@"{windows_path(PROGRAM)}" export - --format folded -o a.clens < a.clens\r\n')

    assert "being read" in run("wine", "cmd", "/c", "run.cmd", status=None).stderr
    assert Path("a.clens").read_bytes() == before


def test_the_zip_records_from_any_folder(tmp_path):
    run(ROOT / "scripts/windows", "zip", BUILD / "windows", tmp_path,
        env={"CLRLENS_DEV_CACHE": CACHE})
    [archive] = tmp_path.glob("clrlens-*-win-x64.zip")
    zipfile.ZipFile(archive).extractall("Program Files é")
    folder = tmp_path / "Program Files é" / archive.stem

    run("wine", folder / "clrlens.exe", "record", "-o", "out.clens", "--",
        *puppet("busy=100", runtime=NET))

    assert Recording(Path("out.clens")).folded.through(BUSY, SPIN).total > 0
    assert {"zstd", "zlib", "vcruntime"} <= {file.stem for file in folder.glob("licenses/*")}
    imports = run("x86_64-w64-mingw32-objdump", "-p", folder / "clrlens_agent.dll").stdout
    assert set(re.findall(r"DLL Name: (.*).dll", imports)) == {"KERNEL32", "msvcrt", "ntdll"}
