"""The ReadyToRun reader, against crossgen2's maps and the runtime's own answers."""

import collections
import csv
import os
import re
import shutil
from pathlib import Path

import pytest

from harness import (LATEST, PROGRAMS, Assembly, cached, clrlens, compile_csharp, crossgen,
                     nuget_package, run, sdk, tool)
from harness.dotnet import ARCH
from harness.image_maps import MAP_FLAGS, compare_with_crossgen, read_map, recompiled
from harness.subjects import namesakes, twins

SHAPES = PROGRAMS / "formats/Shapes.cs"
PROBE = PROGRAMS / "formats/native_code_probe.c"


def our_map(image, *options):
    made = clrlens("symbols", "create", image, "--format", "r2rmap", "-o", "store", *options)
    return read_map(Path(made.stdout.strip()))[1], made.stderr


def two_assemblies():
    """A program that instantiates the generics of a library over a type of its own."""
    library = compile_csharp(SHAPES)
    return compile_csharp("formats/Customer.cs", references=[library])


@pytest.mark.parametrize("target", ["linux-x64", "linux-arm64", "linux-arm", "osx-arm64",
                                    "windows-x64", "windows-x86"])
def test_every_target_agrees_with_crossgen(runtime, target):
    system, processor = target.split("-")
    image = crossgen(compile_csharp(SHAPES), runtime, os=system, arch=processor, flags=MAP_FLAGS)
    assert compare_with_crossgen(image.path, Path("store")) > 80
    names = set(our_map(image)[0].values())
    assert set(re.findall(r"//R2R (.*)", SHAPES.read_text())) - names == set()


@pytest.mark.parametrize("name, flags", [("System.Linq.Parallel", []),
                                         ("System.Threading.Channels", ["--opt-cross-module:*"])])
def test_framework_assemblies_agree_with_crossgen(runtime, name, flags):
    image = recompiled(name, runtime, *flags)
    assert compare_with_crossgen(image, Path("store"), "-r", runtime.framework) > 200


@pytest.mark.parametrize("arch", ["x64", "arm64"])
def test_thunks_and_resumption_stubs_agree_with_crossgen(arch):
    program = compile_csharp("async/Awaits.cs", target=LATEST, flags=["-features:runtime-async=on"])
    image = crossgen(program, arch=arch, flags=MAP_FLAGS)
    ours, theirs = our_map(image)[0], read_map(image.path.with_suffix(".ni.r2rmap"))[1]
    assert {rva for rva, _ in ours} == {rva for rva, _ in theirs}
    assert ours.keys() == theirs.keys() or arch == "arm64"  # where crossgen2 counts constants
    assert {rva for (rva, _), name in ours.items() if name.endswith(" [async resumption]")} == {
        rva for (rva, _), name in theirs.items() if name.endswith("(System.Object, System.Byte&)")}
    assert [name for name in ours.values() if name.startswith("Awaits.Inner")] == [
        "Awaits.Inner() [async thunk]", "Awaits.Inner()", "Awaits.Inner() [async resumption]"]


def test_namesakes_differ_in_a_symbol_file():
    assert set(our_map(crossgen(namesakes()))[0].values()) >= {
        f"Namesakes.Over<{argument}>()" for argument in ("Left.Key", "Right.Key", "Alone")}
    composite = crossgen(twins(), composite=True).folder / "Twins.r2r.dll"
    assert set(our_map(composite)[0].values()) >= {
        "Twins.Over<North::Shop.Key>()", "Twins.Over<South::Shop.Key>()", "Twins.Often<Key>()"}


def test_composite_image(runtime):
    program = crossgen(two_assemblies(), runtime, composite=True, flags=MAP_FLAGS)
    composite = program.folder / "Customer.r2r.dll"
    assert compare_with_crossgen(composite, Path("store")) > 80
    methods, _ = our_map(composite)
    assert "Shop.Box<Coin, Money>.Put(Coin, Money[])" in methods.values()
    assert our_map(program.folder / "Shapes.dll")[0] == methods


def test_input_bubble(runtime):
    program = crossgen(two_assemblies(), runtime,
                       flags=[*MAP_FLAGS, "--inputbubble", "--compilebubblegenerics",
                              "--inputbubbleref", str(two_assemblies().folder / "Shapes.dll"),
                              "--inputbubbleref", str(runtime.framework / "*.dll")])
    compare_with_crossgen(program.path, Path("store"), "-r", runtime.framework)
    names = our_map(program, "-r", runtime.framework)[0].values()
    assert "Shop.Box<Coin, Money>.Put(Coin, Money[])" in names
    assert "System.Collections.Generic.List<Coin>.AddWithResize(Coin)" in names


@pytest.mark.parametrize("stand_in", [None, "another build"])
def test_absent_component_gives_tokens_and_no_wrong_names(stand_in):
    program = crossgen(two_assemblies(), composite=True, flags=MAP_FLAGS).copy_to(Path("app"))
    Path("app/Shapes.dll").unlink()
    if stand_in:
        shutil.copy(compile_csharp(SHAPES, optimize=False), "app")
    methods, messages = our_map(program)
    assert "Program.Main(string[])" in methods.values()
    assert sum(bool(re.fullmatch(r"Shapes!0x06[0-9a-f]{6}", n)) for n in methods.values()) > 50
    assert not [name for name in methods.values() if name.startswith("Shop.")]
    assert "missing or from another build" in messages


def test_absent_generic_definition_keeps_its_name():
    methods, _ = our_map(recompiled("System.Threading.Channels", LATEST, "--opt-cross-module:*"))
    assert [name for name in methods.values() if name.endswith(">.GetStateMachineBox")]


def split_image(runtime):
    """Only a profile makes crossgen2 split methods, and the framework has its own embedded."""
    return recompiled("System.Collections", runtime, "--hot-cold-splitting", "--mapcsv")


def test_cold_code_and_stubs(runtime):
    image = split_image(runtime)
    nodes = collections.defaultdict(set)
    with open(image.with_suffix(".map.csv"), encoding="utf-8") as file:
        for row in csv.reader(file):
            if row[-1] in ("MethodWithGCInfo", "MethodColdCodeNode", "ImportThunk"):
                nodes[row[-1]].add((int(row[0], 16), int(row[1])))
    methods, _ = our_map(image)
    assert {rva for rva, _ in methods} == {
        rva for rva, _ in nodes["MethodWithGCInfo"] | nodes["MethodColdCodeNode"]}
    assert nodes["MethodColdCodeNode"] <= methods.keys()
    # It splits nothing for other processors.
    assert len(nodes["MethodColdCodeNode"]) > 20 or ARCH != "x64"
    stubs = [hex(rva + offset) for rva, size in nodes["ImportThunk"] for offset in (0, size - 1)]
    answers = clrlens("symbols", "lookup", image, *stubs).stdout.splitlines()
    assert {line.split("\t")[1] for line in answers} == {"[stub]"}


def without_repeats(entries):
    """The runtime merges neighbours with the same IL offset, and sorts by that offset."""
    kept = [pair for pair, before in zip(entries, [(0, None), *entries]) if pair[1] != before[1]]
    return set(kept)


def parse_map(text):
    return [tuple(map(int, entry.split(":"))) for entry in text.split()]


def check_against_runtime(dotnet, files):
    """Gives how many methods the runtime described, and how many the images hold."""
    ours = {}
    with open("wanted.txt", "w") as wanted:
        for line in run(tool("image_dump"), "code", *files).stdout.splitlines():
            image, rva, hot, cold, definer, token, arguments, il_map = line.split("\t")
            ours[image, rva] = (definer, token, hot, cold, il_map)
            print(definer, token, arguments.replace(" ", ""), sep="\t", file=wanted)
    probe = cached("native-code-probe", [PROBE], lambda out: run(
        "cc", "-O1", "-shared", "-fPIC", "-pthread", "-o", out / "probe.so", PROBE)) / "probe.so"
    answers = run(dotnet, compile_csharp("formats/PrepareAll.cs"), "wanted.txt", files[0],
                  env={"CORECLR_ENABLE_PROFILING": 1, "CORECLR_PROFILER_PATH": probe,
                       "CORECLR_PROFILER": "{6f0c6f5e-3b1a-4d0e-9a55-0d6c1b7e2f41}",
                       "DOTNET_TieredCompilation": 0}).stdout
    names = {str(file): file.stem for file in files}
    checked = 0
    for line in answers.splitlines():
        path, token, rva, hot, cold, il_map = line.split("\t")
        if path not in names:
            continue
        *facts, our_il_map = ours[names[path], rva]
        assert facts == [names[path], token, hot, cold], line
        found, expected = parse_map(our_il_map), parse_map(il_map)
        assert without_repeats(found) <= set(expected) <= set(found), (line, our_il_map)
        checked += 1
    return checked, len(ours)


def test_shared_framework_agrees_with_the_runtime(runtime):
    files = sorted(runtime.framework.glob("*.dll"))
    checked, total = check_against_runtime(runtime.dotnet, files)
    assert checked > total * 0.8


def test_fsharp_compiler_agrees_with_the_runtime():
    files = [sdk().folder / f"FSharp/FSharp.{name}.dll" for name in ("Core", "Compiler.Service")]
    checked, total = check_against_runtime(LATEST.dotnet, files)
    assert checked > total * 0.8


def test_cold_code_agrees_with_the_runtime(runtime):
    image = split_image(runtime)
    inside = runtime.framework.relative_to(runtime.root) / image.name

    def install(root):
        shutil.copytree(runtime.root, root, copy_function=os.link, dirs_exist_ok=True)
        (root / inside).unlink()
        shutil.copy(image, root / inside)

    root = cached("split-framework", [runtime, image], install)
    checked, total = check_against_runtime(root / "dotnet", [root / inside])
    assert checked > total * 0.5


def test_aspnet_package_agrees_with_the_runtime(runtime):
    files = sorted(runtime.aspnet_framework.glob("*.dll"))
    checked, total = check_against_runtime(runtime.dotnet, files)
    assert checked > total * 0.8


def test_precompiled_nuget_package(runtime):
    library = nuget_package("Markdig", "1.9.0") / "lib/net8.0/Markdig.dll"
    image = crossgen(Assembly(library, ()), runtime, flags=MAP_FLAGS)
    assert compare_with_crossgen(image.path, Path("store")) > 1500
    checked, total = check_against_runtime(runtime.dotnet, [image.path])
    assert checked > total * 0.8


@pytest.mark.parametrize("composite", [False, True], ids=["single", "composite"])
def test_damaged_images_are_read_safely(runtime, composite):
    if composite:
        image = crossgen(two_assemblies(), runtime, composite=True, flags=MAP_FLAGS)
    else:
        image = crossgen(compile_csharp(SHAPES, pdb="embedded"), runtime)
    file = image.folder / "Customer.r2r.dll" if composite else image
    assert 300 < int(run(tool("image_mutate"), file, 1500).stdout) < 1500
