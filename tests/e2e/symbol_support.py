"""What the tests of lines and symbols share."""

import json
from contextlib import chdir

from harness import LATEST, PROGRAMS, clrlens, compile_csharp, record, run
from harness.paths import CACHE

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
