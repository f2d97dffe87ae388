"""First inputs for each fuzz target, made from the test programs.

Each function runs in the folder that its target will run in, and may leave files there.
"""

import itertools
import re
import shutil
import struct
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path

from .agent_records import CODE, HELLO, MAPPINGS, MODULE, capture_records, of_type
from .build import Assembly, compile_csharp, crossgen, single_file
from .described import described, row, sample
from .dotnet import LATEST, OLDEST, RUNTIMES, Runtime
from .image_maps import recompiled
from .nettrace_thinning import thinned
from .paths import PROGRAMS
from .process import clrlens, run
from .subjects import native_library
from .windows import compile_library

Seeds = Iterator[bytes]

RECORDS_A_SEED = 40
EVENTS_READ = {0, 1, 3, 9, 10, 55, 80, 81, 91, 143, 144, 145, 149, 150, *range(152, 157), 190}


def _assemblies() -> list[Assembly]:
    return [compile_csharp("Hello.cs"), compile_csharp("cover/Scenes.cs"),
            compile_csharp("cover/Scenes.cs", optimize=False, pdb="embedded"),
            compile_csharp("async/Awaits.cs", "Work.cs"), _busy()]


def _busy() -> Assembly:
    return compile_csharp("nettrace/Busy.cs", "Work.cs")


def _customer() -> Assembly:
    """A program that instantiates the generics of a library with methods of every shape."""
    return compile_csharp("formats/Customer.cs", references=[compile_csharp("formats/Shapes.cs")])


def _trace(runtime: Runtime) -> bytes:
    events = ("Microsoft-DotNETCore-SampleProfiler:0:5,"
              "Microsoft-Windows-DotNETRuntime:0x100003C01D:5")
    run(*runtime.command(_busy()), env={
        "DOTNET_EnableEventPipe": 1, "DOTNET_EventPipeOutputPath": "run.nettrace",
        "DOTNET_EventPipeConfig": events})
    return Path("run.nettrace").read_bytes()


def _part(data: bytes) -> bytes:
    return struct.pack("<I", len(data)) + data


def bundle() -> Seeds:
    whole = single_file(compile_csharp("Hello.cs")).read_bytes()
    yield whole
    # Without the host, whose bytes would take nearly all mutations. One file is compressed.
    marker = whole[whole.index(b"\x8b\x12\x02\xb9\x6a\x61"):][:32]
    text = b"to and fro, " * 20
    packed = zlib.compress(text, wbits=-15)
    yield (struct.pack("<Q", 40 + len(packed)) + marker + packed + struct.pack("<III41x", 6, 0, 2)
           + struct.pack("<QQQB6p", 40, len(text), len(packed), 1, b"a.dll")
           + struct.pack("<QQQB6p", 8, len(marker), 0, 1, b"b.dll"))


def coverage_json() -> Seeds:
    clrlens("cover", "--counts", "--format", "json", "-o", "run.json", "--",
            *LATEST.command(_busy()))
    yield Path("run.json").read_bytes()


def diagnostics_port() -> Seeds:
    yield b"DOTNET_IPC_V1\0" + struct.pack("<HBBHI", 24, 0xff, 0xff, 0, 0x80131385)
    yield thinned(_trace(LATEST), 9, {144})


def il_body() -> Seeds:
    for assembly in _assemblies():
        image = assembly.path.read_bytes()
        for fat in re.finditer(rb"[\x03\x0b\x13\x1b]\x30.\0(..)\0\0", image, re.DOTALL):
            # With room for the exception clauses that may follow the code.
            yield image[fat.start():fat.end() + int.from_bytes(fat[1], "little") + 128]


def instrument_plan() -> Seeds:
    for source, optimize in itertools.product(("Branches", "Lines"), (False, True)):
        image = compile_csharp(f"cover/{source}.cs", optimize=optimize, pdb="embedded").path
        yield from (image.read_bytes()[:-1] + bytes([mode]) for mode in range(3))


def instrumenter_channel() -> Seeds:
    program = compile_csharp("Hello.cs").copy_to(Path("program").resolve())
    shutil.copy(program.path, "1")
    module = (struct.pack("<II", 0, 1) + program.path.read_bytes()[:1024]
              + str(program.path).encode("utf-16-le"))
    image, applied, refused = (struct.pack("<III", kind, 0, 0x06000001) for kind in (2, 5, 6))
    header = struct.pack("<QIIdd", 1024, 64, 0, 1, 2).ljust(64, b"\0")
    nodes = [(0, 0, 176), (2, 128, 224), (1, 176, 0)]  # ID, parent, child
    arena = (header + struct.pack("<III", 0, len(nodes), 0).ljust(64, b"\0")
             + b"".join(struct.pack("<3I12x3Q", *node, 3, 500, 0) for node in nodes))
    for messages in ([(1, module), (0, applied), (0, refused)], [(0, module), (1, image)]):
        yield _part(arena) + b"".join(struct.pack("<I", attachment) + _part(message)
                                      for attachment, message in messages)


def machine_code() -> Seeds:
    # push rbp; sub rsp, 32; lea rbp, [rsp + 32]; call; add rsp, 32; pop rbp; ret
    yield bytes.fromhex("0f00 01 08  01 05 02 00 05 32 01 50"
                        "55 4883ec20 488d6c2420 e800000000 4883c420 5d c3")


def machine_code_arm64() -> Seeds:
    # stp fp, lr, [sp, #-32]!; mov fp, sp; bl; ldp fp, lr, [sp], #32; ret
    yield bytes.fromhex("0c00 01 0c  05004008 03004000 e183e4e4"
                        "fd7bbea9 fd030091 00000094 fd7bc2a8 c0035fd6")


def managed_image() -> Seeds:
    for assembly in [*_assemblies(), compile_csharp("formats/Shapes.cs")]:
        yield assembly.path.read_bytes()
    yield crossgen(_customer()).path.read_bytes()
    # A class that is large enough to be searched through an index.
    Path("Crowd.cs").write_text("class Crowd {" + "".join(
        f"async void M{number}() {{ void L() {{ }} L(); }}" if number < 3
        else f"void M{number}() {{ }}" for number in range(520)) + "}")
    yield compile_csharp(Path("Crowd.cs").resolve(), library=True).path.read_bytes()


def native_elf() -> Seeds:
    for flags in (["-g"], ["-s", "-Wl,-z,noseparate-code,-z,norelro"]):
        yield native_library("native.cpp", *flags).read_bytes()


def native_pe() -> Seeds:
    run("x86_64-w64-mingw32-strip", "-o", "bare", compile_library(PROGRAMS / "windows/physics.c"))
    yield Path("bare").read_bytes()


def nettrace() -> Seeds:
    for trace in (_trace(OLDEST), _trace(LATEST)):
        for each in (1, 3):
            yield thinned(trace, each, EVENTS_READ)
    yield b"Shop.Cart`1+<Total>d__2[System.__Canon]"
    yield b"instance int32  (class System.Collections.Generic.List`1<!0>,int32&,string[])"


def portable_pdb() -> Seeds:
    yield from (assembly.pdb.read_bytes() for assembly in _assemblies() if assembly.pdb.exists())
    link = Path("link.json").resolve()
    link.write_text('{"documents": {"/*": "https://source.invalid/*", "/a": "https://b.invalid"}}')
    # The compiler compresses all but the smallest sources that it embeds.
    Path("Tiny.cs").write_text("class Tiny { }", encoding="utf-16")
    Path("Latin.cs").write_bytes(b"// \xe9\r\n" + b"// and so on\r\n" * 30)
    yield compile_csharp("Hello.cs", Path("Tiny.cs").resolve(), Path("Latin.cs").resolve(),
                         flags=["-embed", f"-sourcelink:{link}"]).pdb.read_bytes()


def readytorun() -> Seeds:
    program = _customer()
    others = program.copy_to(Path("others")).folder
    for name in ("System.Private.CoreLib", "System.Runtime", "System.Collections"):
        shutil.copy(LATEST.framework / f"{name}.dll", others)
    for runtime in (OLDEST, RUNTIMES[10], LATEST):
        image = (crossgen(program, runtime).folder / "Shapes.dll").read_bytes()
        yield image[:-1] + bytes([runtime == OLDEST])  # which kind of symbol file
    for runtime, system, arch in [(LATEST, "linux", "arm64"), (LATEST, "linux", "arm"),
                                  (LATEST, "windows", "x86"), (OLDEST, "windows", "x86")]:
        yield crossgen(program, runtime, os=system, arch=arch).path.read_bytes()
    yield (crossgen(program, composite=True).folder / "Customer.r2r.dll").read_bytes()
    yield recompiled("System.Collections", LATEST, "--hot-cold-splitting", "--mapcsv").read_bytes()
    for flags in (["--opt-cross-module:*"],
                  ["--inputbubble", "--inputbubbleref", str(program.folder / "Shapes.dll")]):
        yield crossgen(program, flags=flags).path.read_bytes()


def recording() -> Seeds:
    rows = [row("module", name="Shop.dll", image="refused", reason="why"),
            row("function", name="Cart.Total(int)", file="Cart.cs", line=7, il=3),
            sample("Main()", "Cart.Total(int)"), row("flush"), row("thread", tid=2, name="Other"),
            sample("Main()", "Load()", "Load()", event="wall"),
            sample("Main()", "byte[]", event="alloc"), row("jit", function="Main()", time=1),
            row("gc", time=5, duration=9, reason="asked"), row("pool", time=7, workers=2)]
    for first in (row("info"), row("info", calls=True)):
        file = described(first, *rows).path.read_bytes()
        yield file
        payloads, rest = b"", file[12:]
        while size := int.from_bytes(rest[:4], "little"):
            payload = run("zstd", "-dc", input=rest[8:8 + size], text=False, status=None).stdout
            payloads += struct.pack("<H", len(payload)) + payload
            rest = rest[8 + size:]
        yield payloads


def sampler_channel() -> Seeds:
    records = capture_records(LATEST.command(_busy()))
    # Each seed is a stretch of the run, after what gives its addresses a meaning. Few have the
    # runtime's own files, since opening those takes far longer than all the rest.
    whole = of_type(records, HELLO, MODULE, MAPPINGS, CODE)
    light = (of_type(records, HELLO) + of_type(records, MODULE)[1:2]
             + of_type(records, CODE)[-RECORDS_A_SEED:])
    starts = range(0, len(records), max(RECORDS_A_SEED, len(records) // 50))
    for number, start in enumerate(starts):
        yield b"".join((light if number % 25 < 24 else whole)
                       + records[start:start + RECORDS_A_SEED])
    yield b"".join(whole + records[-RECORDS_A_SEED:])


def search_path() -> Seeds:
    yield b"symbols;cache*kept;srv*store*https://symbols.invalid/files"


def signature() -> Seeds:
    yield bytes.fromhex("30 01 03 01 15 12 09 01 1e 00 10 08 14 0e 02 00 02 00 00")
    yield bytes.fromhex("00 02 1d 0e 0f 05 1b 00 01 01 1f 05 08")
    yield from (b"<Total>g__Sum|3_0", b"<>c__DisplayClass3_0", b"VB$StateMachine_3_Load")


def windows_json() -> Seeds:
    yield rb'{"a": [1, -2.5e3, true, false, null, {}], "b\n": "\u00e9\ud83d\ude00\/"}'


def windows_pdb() -> Seeds:
    yield Path(clrlens("symbols", "create", crossgen(compile_csharp("Hello.cs")), "--format", "pdb",
                       "-o", "store").stdout.strip()).read_bytes()
    # With blocks of 64 bytes: the header, the list of the directory's blocks, it, and one stream.
    yield (b"Microsoft C/C++ MSF 7.00\r\n\x1aDS\0\0\0" + struct.pack("<6I8x", 64, 1, 4, 28, 0, 1)
           + struct.pack("<I60x7I36x", 2, 4, 0, 64, 0, 64, 3, 3) + bytes(64))


SEEDS: dict[str, Callable[[], Seeds]] = {make.__name__: make for make in (
    bundle, coverage_json, diagnostics_port, il_body, instrument_plan, instrumenter_channel,
    machine_code, machine_code_arm64, managed_image, native_elf, native_pe, nettrace, portable_pdb,
    readytorun, recording, sampler_channel, search_path, signature, windows_json, windows_pdb)}
