"""`symbols create` and `symbols lookup`, with LLVM's and Microsoft's readers as the judges."""

import functools
import hashlib
import json
import os
import re
import shutil
import struct
import uuid
from pathlib import Path

import pytest

from harness import (LATEST, PROGRAMS, Assembly, clrlens, compile_csharp, crossgen, run, sdk,
                     single_file)
from harness.dotnet import ARCH
from harness.image_maps import read_map
from harness.peers import msdia
from harness.wine import compile_for_windows, windows_path, wine

SHAPES = PROGRAMS / "formats/Shapes.cs"


def line_of(marker):
    return next(number for number, text in enumerate(SHAPES.read_text().splitlines(), 1)
                if marker in text)


def create(*arguments, **options):
    return clrlens("symbols", "create", *arguments, "-o", "store", **options)


def created(*arguments):
    return Path(create(*arguments).stdout.strip())


def methods_of(image):
    return read_map(created(image, "--format", "r2rmap"))[1]


def lookup(image, rvas, *options):
    found = clrlens("symbols", "lookup", "--format", "json", *options, image, *map(hex, rvas))
    return json.loads(found.stdout)["addresses"]


def with_pdb_entry(assembly, runtime=LATEST, arch="x64"):
    """A Windows image as the SDK publishes it, with an entry for X.ni.pdb in its debug directory.

    crossgen2 writes that entry only along with a PDB of its own, which it makes only on Windows.
    So the entry of a perf map, which has the same layout, is rewritten into one.
    """
    image = crossgen(assembly, runtime, os="windows", arch=arch,
                     flags=["--perfmap", "--perfmap-format-version", "1"]).copy_to(Path("app"))
    data = bytearray(image.path.read_bytes())
    header = data.index(struct.pack("<II", 21, 284))
    [entry] = struct.unpack_from("<I", data, header + 12)
    guid = uuid.UUID(bytes_le=bytes(data[entry + 4:entry + 20]))
    name = image.path.stem.encode() + b".ni.pdb"
    data[entry:entry + 4] = b"RSDS"
    # The name that was there is longer. From .NET 11, other data follows it at once.
    data[entry + 24:entry + 25 + len(name)] = name + b"\0"
    data[header] = 2
    image.path.write_bytes(data)
    return image, guid


def sample_addresses(methods, every=1):
    return [rva + offset for rva, size in list(methods)[::every]
            for offset in sorted({0, size // 3, size // 2, size - 1})]


def symbolize_with_llvm(image, pdb, rvas):
    shutil.copy(pdb, image.folder)
    output = run("llvm-symbolizer", "--relative-address", "--no-demangle", "--output-style=JSON",
                 f"--obj={image}", input="".join(f"{rva:#x}\n" for rva in rvas)).stdout
    frames = [json.loads(line)["Symbol"][0] for line in output.splitlines()]
    return [(frame["FunctionName"], frame["FileName"], frame["Line"]) for frame in frames]


def places(answers):
    return [(answer["name"], answer.get("file", ""), answer.get("line", 0)) for answer in answers]


@pytest.mark.parametrize("arch", ["x64", "arm64"])
def test_llvm_reads_the_pdb(runtime, arch):
    image, guid = with_pdb_entry(compile_csharp(SHAPES), runtime, arch)
    pdb = created(image)
    assert pdb == Path(f"store/Shapes.ni.pdb/{guid.hex.upper()}1/Shapes.ni.pdb")
    dump = run("llvm-pdbutil", "dump", "--all", pdb).stdout
    assert f"GUID: {{{str(guid).upper()}}}" in dump and "Age: 1" in dump
    assert hashlib.sha256(SHAPES.read_bytes()).hexdigest().upper() in dump
    methods = methods_of(image)
    for kind in ("S_GPROC32", "S_PUB32", "S_PROCREF"):
        assert set(re.findall(kind + r" \[size = \d+\] `(.*)`", dump)) == set(methods.values())

    rvas = sample_addresses(methods)
    ours = places(lookup(image, rvas))
    theirs = symbolize_with_llvm(image, pdb, rvas)
    assert [place[0] for place in theirs] == [place[0] for place in ours]
    # For code that has no line, this reader gives the last one before it.
    assert [b for a, b in zip(ours, theirs) if a[2]] == [a for a in ours if a[2]]


def test_lines_are_those_of_the_source(runtime):
    image = crossgen(compile_csharp(SHAPES, pdb="embedded"), runtime)
    [(rva, size)] = [key for key, name in methods_of(image).items() if "Guarded" in name]
    answers = lookup(image, range(rva, rva + size))
    lines = {answer["line"] for answer in answers}
    assert {line_of("line of the division"), line_of("line of the handler")} <= lines
    assert all(line_of("int Guarded") < line < line_of("object Use") for line in lines)
    assert clrlens("symbols", "lookup", image, f"{rva:X}").stdout == (
        f"{rva:#x}\tShop.Cart.Guarded(int)\t{image.sources[0]}:{answers[0]['line']}\n")


if ARCH == "x64":
    def check_with_microsoft_reader(run_in_wine, image, guid, every):
        methods = methods_of(image)
        rvas = sample_addresses(methods, every)
        source = PROGRAMS / "formats/dia_lookup.c"
        reader = [compile_for_windows(source, "-municode", "-luuid", "-lole32"),
                  windows_path(msdia()),
                  windows_path(created(image))]
        run_in_wine(*reader, f"{{{uuid.UUID(int=guid.int ^ 1)}}}", input="", status=1)
        output = run_in_wine(*reader, f"{{{guid}}}",
                             input="".join(f"{rva:x}\n" for rva in rvas)).stdout
        rows = [line.split("\t") for line in output.splitlines()]
        ours = lookup(image, rvas)
        assert [(name, file, int(line)) for name, *_, file, line in rows] == places(ours)
        for (name, start, size, public, found_by_name, *_), answer in zip(rows, ours):
            assert methods[int(start), int(size)] == name == public and found_by_name == "1"
            assert int(start) == answer["method_rva"]
        return sum("line" in answer for answer in ours)

    def test_microsoft_reader_reads_the_pdb():
        with wine() as run_in_wine:
            check = functools.partial(check_with_microsoft_reader, run_in_wine)
            assert check(*with_pdb_entry(compile_csharp(SHAPES)), every=1) > 150
            shutil.rmtree("app")
            assert check(*with_pdb_entry(fsharp_core()), every=3) > 1000
            assert check(*windows_core_library(), every=50) == 0


def windows_core_library():
    """An image as Microsoft ships it, and the identity that LLVM reads in its first entry."""
    package = LATEST.package("Microsoft.NETCore.App.Runtime.win-x64")
    image = next(package.rglob("System.Private.CoreLib.dll"))
    entries = run("llvm-readobj", "--coff-debug-directory", image).stdout
    guid, name = re.search(r"PDBGUID: (.*)\n.*\n *PDBFileName: (.*)", entries).groups()
    assert name == "System.Private.CoreLib.ni.pdb"
    if guid.startswith("{"):
        return image, uuid.UUID(guid)
    return image, uuid.UUID(bytes_le=bytes.fromhex(guid.strip("()")))


def fsharp_core():
    """A real library with an embedded PDB."""
    Path("library").mkdir()
    copy = shutil.copy(sdk().folder / "FSharp/FSharp.Core.dll", "library")
    return Assembly(Path(copy).resolve(), ())


def test_pdb_of_a_very_large_image():
    """Past 16 MB, a PDB has further maps of free blocks between its data."""
    image = sdk().folder / "FSharp/FSharp.Compiler.Service.dll"
    made = create(image)
    pdb = Path(made.stdout.strip())
    assert pdb.stat().st_size > 20e6
    total, with_lines = map(int, re.search(r"(\d+) methods, (\d+) with", made.stderr).groups())
    assert with_lines > total / 4
    dump = run("llvm-pdbutil", "dump", "--symbols", "-l", pdb).stdout
    assert re.findall(r"S_GPROC32 \[size = \d+\] `(.*)`", dump) == list(methods_of(image).values())
    assert len(set(re.findall(r"(\d{4}:[0-9A-F]{8})-", dump))) == with_lines


def test_image_with_no_identity_is_known_by_its_contents():
    image = crossgen(compile_csharp(SHAPES))
    guid = uuid.UUID(bytes_le=hashlib.sha256(image.path.read_bytes()).digest()[:16])
    pdb = created(image)
    assert pdb.parts[1:] == ("Shapes.ni.pdb", f"{guid.hex.upper()}1", "Shapes.ni.pdb")
    first = pdb.read_bytes()
    pdb.unlink()
    assert created(image).read_bytes() == first


def without_pdb():
    # Without the path map, the PDB would be found where the compiler wrote it.
    built = compile_csharp(SHAPES, flags=["-pathmap:/=/_/"])
    image = crossgen(built).copy_to(Path("my äpp"))
    Path("pdbs").mkdir()
    image.pdb.rename("pdbs/Shapes.pdb")
    return image


def test_lines_come_from_the_given_folder_and_are_not_lost():
    image = without_pdb()
    assert ", 0 with lines" in create(image).stderr
    rva = next(iter(methods_of(image)))[0]
    assert clrlens("symbols", "lookup", image, hex(rva)).stdout.endswith("\tIL_0000\n")
    assert "line" in lookup(image, [rva], "--lines", "pdbs")[0]
    assert "Shapes.pdb" in create(image, "--lines", "elsewhere").stderr

    pdb = created(image, "--lines", "pdbs")
    with_lines = pdb.read_bytes()
    assert b"Shapes.cs" in with_lines
    assert "kept" in create(image).stderr
    assert pdb.read_bytes() == with_lines
    pdb.write_bytes(with_lines[:5000])
    assert "kept" not in create(image).stderr and "kept" not in create(image).stderr


def test_stale_pdb_is_reported_with_both_ids():
    image = without_pdb()
    shutil.copy(compile_csharp(SHAPES, optimize=False).pdb, "pdbs")
    made = create(image, "--lines", "pdbs", status=1)
    assert "another build" in made.stderr
    assert len(set(re.findall(r"[0-9a-f]{32}-[0-9a-f]{8}", made.stderr))) == 2
    assert b"Shapes.cs" not in Path(made.stdout.strip()).read_bytes()


def test_composite_image_has_the_lines_of_each_component(runtime):
    program = compile_csharp("formats/Customer.cs", references=[compile_csharp(SHAPES)])
    image = crossgen(program, runtime, composite=True)
    pdb = created(image.folder)
    assert pdb.name == "Customer.r2r.ni.pdb"
    files = run("llvm-pdbutil", "dump", "--files", pdb).stdout
    assert "Customer.cs" in files and "Shapes.cs" in files


def test_composite_image_is_missing():
    image = crossgen(compile_csharp(SHAPES), composite=True).copy_to(Path("app"))
    Path("app/Shapes.r2r.dll").unlink()
    assert "Shapes.r2r.dll, which is not beside it" in create(image, status=1).stderr


@pytest.mark.parametrize("compressed", [False, True], ids=["plain", "compressed"])
def test_single_file_application(compressed):
    image = crossgen(compile_csharp(SHAPES, pdb="embedded"))
    expected = created(image)
    contents = expected.read_bytes()
    shutil.rmtree("store")
    made = create(single_file(image, compressed=compressed)).stdout.splitlines()
    assert expected.read_bytes() == contents
    assert len(made) > 50 if compressed else len(made) == 1


def test_composite_image_in_a_single_file_application():
    image = crossgen(compile_csharp(SHAPES), composite=True)
    assert methods_of(single_file(image)) == methods_of(image)


def test_folder_passes_over_what_has_no_code_and_goes_on_after_damage():
    image = crossgen(compile_csharp(SHAPES))
    Path("app/deep").mkdir(parents=True)
    shutil.copy(image, "app/deep/SHAPES.DLL")
    shutil.copy(compile_csharp("Hello.cs"), "app")
    shutil.copy(msdia(), "app")
    Path("app/notes.dll").write_text("not a program")
    os.symlink("..", "app/deep/loop")
    assert len(create("app").stdout.splitlines()) == 1
    Path("app/Cut.dll").write_bytes(image.path.read_bytes()[:3000])
    made = create("app", status=1)
    assert "Cut.dll: the file is damaged" in made.stderr and len(made.stdout.splitlines()) == 1
    Path("empty").mkdir()
    assert ".exe file in this folder has precompiled code" in create("empty", status=1).stderr


def patched(data, marker, offset, replacement):
    at = data.index(marker) + offset
    return data[:at] + replacement + data[at + len(replacement):]


HEADER = b"RTR\0\x1a\0"
BAD_IMAGES = {
    "an IL-only assembly": lambda _: compile_csharp("Hello.cs").path.read_bytes(),
    "a .NET Framework NGEN image": lambda data: patched(data, HEADER, 0, b"NGE\0"),
    "version 27.0 is newer": lambda data: patched(data, HEADER, 4, b"\x1b\0\0"),
    "version 5.0 is older": lambda data: patched(data, HEADER, 4, b"\x05\0\0"),
    "damaged: it is cut short": lambda data: data[:len(data) // 2],
    "damaged: its metadata": lambda data: data.replace(b"BSJB", b"XXXX"),
    "damaged: its ReadyToRun sections": lambda data: patched(data, HEADER, 12, b"\xff\xff"),
    "not a .NET assembly": lambda _: b"",
}


@pytest.mark.parametrize("message", BAD_IMAGES)
def test_bad_image_is_called_what_it_is(message):
    data = crossgen(compile_csharp(SHAPES)).path.read_bytes()
    Path("Bad.dll").write_bytes(BAD_IMAGES[message](data))
    for result in (create("Bad.dll", status=1),
                   clrlens("symbols", "lookup", "Bad.dll", "1000", status=1)):
        assert result.stderr.startswith("clrlens: Bad.dll: ") and message in result.stderr
        assert result.stderr.count("\n") == 1 and not result.stdout
    assert not Path("store").exists()


@pytest.mark.parametrize("name", ["../../../out.ni.r2rmap", "..\\..\\out.ni.r2rmap", "..", "C:x"])
def test_name_in_an_image_cannot_write_outside(name):
    image = crossgen(compile_csharp(SHAPES), flags=["--perfmap", "--perfmap-format-version", "1"])
    Path("a/b").mkdir(parents=True)
    Path("a/b/Bad.dll").write_bytes(
        patched(image.path.read_bytes(), b"R2RM", 24, name.encode() + b"\0"))
    create("Bad.dll", "--format", "r2rmap", cwd="a/b")
    [written] = [file for file in Path().rglob("*") if file.is_file() and file.name != "Bad.dll"]
    assert written.parts[:3] == ("a", "b", "store") and len(written.parts) == 6


def test_name_of_a_method_cannot_add_a_line_to_a_map():
    image = crossgen(compile_csharp(SHAPES))
    Path("Odd.dll").write_bytes(image.path.read_bytes().replace(b"Guarded\0", b"Gu\n\x1bded\0"))
    names = methods_of("Odd.dll")
    assert names.keys() == methods_of(image).keys()
    assert "Shop.Cart.Gu\ufffd\ufffdded(int)" in names.values()


def test_usage_and_output_errors():
    image = crossgen(compile_csharp(SHAPES))
    assert "-o" in clrlens("symbols", "create", image, status=2).stderr
    assert "lines" in create(image, "--format", "r2rmap", "--lines", ".", status=2).stderr
    assert "absent.dll" in create("absent.dll", status=1).stderr
    for rva in ("zz", "0x", "7f12345678ab"):
        assert "not an RVA" in clrlens("symbols", "lookup", image, rva, status=2).stderr
    assert clrlens("symbols", "lookup", image, "0", status=1).stdout == "0x0\t[unknown]\n"
    Path("store").touch()
    assert "store" in create(image, status=1).stderr
