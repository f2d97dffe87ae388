"""First inputs for each fuzz target, made from the test programs.

Each function runs in the folder that its target will run in, and may leave files there.
"""

import re
import shutil
import struct
from collections.abc import Callable, Iterator
from pathlib import Path

from .build import Assembly, compile_csharp, crossgen, single_file
from .dotnet import LATEST, OLDEST
from .paths import BUILD, tool
from .process import clrlens, run
from .recording import record
from .subjects import native_library

Seeds = Iterator[bytes]

RECORD_HEADER = struct.Struct("<IIQII")  # struct wire_header
RECORDS_A_SEED = 40


def _assemblies() -> list[Assembly]:
    return [compile_csharp("Hello.cs"), compile_csharp("cover/Scenes.cs"),
            compile_csharp("cover/Scenes.cs", optimize=False, pdb="embedded"),
            compile_csharp("async/Awaits.cs", "Work.cs"), _busy()]


def _busy() -> Assembly:
    return compile_csharp("nettrace/Busy.cs", "Work.cs")


def _part(data: bytes) -> bytes:
    return struct.pack("<I", len(data)) + data


def bundle() -> Seeds:
    yield single_file(compile_csharp("Hello.cs")).read_bytes()


def coverage_json() -> Seeds:
    clrlens("cover", "--counts", "--format", "json", "-o", "run.json", "--",
            *LATEST.command(_busy()))
    yield Path("run.json").read_bytes()


def debug_file() -> Seeds:
    yield native_library("native.cpp", "-g").read_bytes()


def il_body() -> Seeds:
    for assembly in _assemblies():
        image = assembly.path.read_bytes()
        for fat in re.finditer(rb"[\x03\x0b\x13\x1b]\x30.\0(..)\0\0", image, re.DOTALL):
            # With room for the exception clauses that may follow the code.
            yield image[fat.start():fat.end() + int.from_bytes(fat[1], "little") + 128]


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


def managed_image() -> Seeds:
    for assembly in _assemblies():
        yield assembly.path.read_bytes()
    for runtime in (OLDEST, LATEST):
        yield crossgen(_busy(), runtime).path.read_bytes()


def nettrace() -> Seeds:
    events = ("Microsoft-DotNETCore-SampleProfiler:0:5,"
              "Microsoft-Windows-DotNETRuntime:0x100003C01D:5")
    for runtime, rundown in [(OLDEST, 0), (LATEST, 0), (LATEST, 1)]:
        run(*runtime.command(compile_csharp("Hello.cs")), env={
            "DOTNET_EnableEventPipe": 1, "DOTNET_EventPipeOutputPath": "run.nettrace",
            "DOTNET_EventPipeConfig": events, "DOTNET_EventPipeRundown": rundown})
        yield Path("run.nettrace").read_bytes()
    yield b"Shop.Cart`1+<Total>d__2[System.__Canon]"
    yield b"instance int32  (class System.Collections.Generic.List`1<!0>,int32&,string[])"


def portable_pdb() -> Seeds:
    yield from (assembly.pdb.read_bytes() for assembly in _assemblies() if assembly.pdb.exists())


def recording() -> Seeds:
    for program in (compile_csharp("Hello.cs"), _busy()):
        file = record(LATEST.command(program), "--rate", 100, "--wall", "--alloc").path.read_bytes()
        yield file
        [size] = struct.unpack_from("<I", file, 12)
        yield run("zstd", "-dc", input=file[20:20 + size], text=False, status=None).stdout


def sampler_channel() -> Seeds:
    run(tool("capture_channel"), BUILD / "lib/clrlens/libclrlens_agent.so",
        *LATEST.command(_busy()))
    rest, records = memoryview(Path("records").read_bytes()), []
    while rest:
        size = RECORD_HEADER.unpack_from(rest)[0]
        records.append(bytes(rest[:size]))
        rest = rest[size:]
    hello, module, mappings, code = 2, 4, 5, 11  # enum record_type

    def of_type(*types: int) -> list[bytes]:
        return [each for each in records if RECORD_HEADER.unpack_from(each)[1] in types]

    # Each seed is a stretch of the run, after what gives its addresses a meaning. Few have the
    # runtime's own files, since opening those takes far longer than all the rest.
    whole = of_type(hello, module, mappings, code)
    light = of_type(hello) + of_type(module)[1:2] + of_type(code)[-RECORDS_A_SEED:]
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


SEEDS: dict[str, Callable[[], Seeds]] = {make.__name__: make for make in (
    bundle, coverage_json, debug_file, il_body, instrumenter_channel, managed_image, nettrace,
    portable_pdb, recording, sampler_channel, search_path, signature)}
