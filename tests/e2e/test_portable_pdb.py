"""Our reading of portable PDBs, against System.Reflection.Metadata's."""

from pathlib import Path

import pytest

from harness import LATEST, compile_csharp, crossgen, nuget_package, run, sdk, tool
from harness.dotnet import ilasm


def assert_same_reading(assembly):
    """Returns how many methods were compared."""
    expected = run(*LATEST.command(compile_csharp("PdbDump.cs"), assembly)).stdout.splitlines()
    ours = run(tool("pdb_dump"), assembly).stdout.splitlines()
    assert [pair for pair in zip(ours, expected) if pair[0] != pair[1]][:3] == []
    assert len(ours) == len(expected)
    return sum(line.startswith("method ") for line in ours)


@pytest.mark.parametrize("path, methods", [
    ("FSharp/FSharp.Compiler.Service.dll", 50_000),
    ("FSharp/FSharp.Core.dll", 5_000),
    ("vstest.console.dll", 1_000),
])
def test_precompiled_images_of_the_sdk(path, methods):
    assert assert_same_reading(sdk().folder / path) > methods


@pytest.mark.parametrize("name, version, methods", [
    ("ICSharpCode.Decompiler", "11.2.0.10050", 15_000),
    ("Mono.Cecil", "0.11.6", 3_000),
])
def test_nuget_packages(name, version, methods):
    assembly = nuget_package(name, version) / "lib" / "netstandard2.0" / f"{name}.dll"
    assert assert_same_reading(assembly) > methods


def test_debug_build_with_embedded_source_and_sha1_hashes():
    program = compile_csharp("Lines.cs", "Work.cs", optimize=False,
                             flags=["-embed", "-checksumalgorithm:SHA1"])
    assert assert_same_reading(program) > 5


def test_image_for_windows_names_its_own_pdb_first():
    assert assert_same_reading(crossgen(compile_csharp("Lines.cs", "Work.cs"), os="windows")) > 5


def test_pdb_from_ilasm_whose_checksum_is_of_another_kind():
    Path("A.il").write_text(".assembly A {}\n.method static void M() {\n"
                            ".line 7,7:1,5 'A.il'\nret }\n")
    run(ilasm(), "-quiet", "-dll", "-debug", "A.il")
    assert assert_same_reading(Path("A.dll").resolve()) == 1
