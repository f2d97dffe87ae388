"""Comparing our .r2rmap files with crossgen2's."""

import re
from pathlib import Path

from .cache import cached
from .dotnet import Runtime
from .process import Word, clrlens, run

MAP_FLAGS = ["--perfmap", "--perfmap-format-version", "1"]

Ranges = dict[tuple[int, int], str]

_KEYWORDS = dict(pair.split() for pair in (
    "Void void,Boolean bool,Char char,SByte sbyte,Byte byte,Int16 short,UInt16 ushort,Int32 int,"
    "UInt32 uint,Int64 long,UInt64 ulong,Single float,Double double,String string,IntPtr nint,"
    "UIntPtr nuint,Object object,Decimal decimal").split(","))
_ARM64 = "FFFFFFFC 00 2"
_PLAIN = re.compile(r"(?:.*[^,] )?(.+)::(\.?\w+)\((.*)\)")
_INNERMOST = re.compile(r"([\w.`+]+)\[([^\[\]]+)\]")


def read_map(file: Path) -> tuple[list[str], Ranges]:
    """The header's lines, and each method's name by its RVA and size."""
    lines = file.read_text(encoding="utf-8").splitlines()
    fields = (line.split(" ", 2) for line in lines[5:])
    return lines[:5], {(int(rva, 16), int(size, 16)): name for rva, size, name in fields}


def recompile_command(assembly: Path, runtime: Runtime, folder: Path) -> list[Word]:
    """Has crossgen2 compile an assembly of the framework anew, with its map."""
    return [runtime.crossgen2, assembly, "-O", *MAP_FLAGS, "-o", folder / assembly.name,
            "-r", runtime.framework / "*.dll"]


def recompiled(name: str, runtime: Runtime, *flags: str) -> Path:
    assembly = runtime.framework / f"{name}.dll"
    folder = cached(f"{name}-map", [runtime, flags, MAP_FLAGS],
                    lambda out: run(*recompile_command(assembly, runtime, out), *flags))
    return folder / assembly.name


def _as_csharp(path: str, arguments: list[str], qualified: bool = False) -> str:
    """From "System.Collections.Generic.List`1+Enumerator" and its arguments."""
    space, _, nested = path.rpartition(".")
    if space == "System" and not qualified:
        if nested == "Nullable`1":
            return arguments[0] + "?"
        nested = _KEYWORDS.get(nested, nested)
    parts = []
    for name, _, arity in (part.partition("`") for part in nested.split("+")):
        own, arguments = arguments[:int(arity or 0)], arguments[int(arity or 0):]
        parts.append(f"{name}<{'; '.join(own)}>" if own else name)
    return "/".join([space.replace(".", "/")] * (qualified and bool(space)) + parts)


def _convert(types: str, qualified: bool = False) -> str:
    """Works from the inside out, with ";", "/" and "{}" standing for ",", "." and "[]"."""
    def convert_all(text: str) -> str:
        return re.sub(r"[\w`+]+(?:[.+][\w`+]+)+", lambda name: _as_csharp(name[0], []), text)

    def convert_generic(match: re.Match[str]) -> str:
        return _as_csharp(match[1], convert_all(match[2]).split(", "),
                          qualified and match.start() == 0)

    # C# gives the outermost array's brackets first.
    types = re.sub(r"(\[,*\])+", lambda run: "".join(re.findall(r"\[,*\]", run[0])[::-1]), types)
    types = re.sub(r"\[(,*)\]", lambda rank: "{" + rank[1] + "}", types)
    if qualified and "[" not in types:
        return types.replace("+", ".")
    while _INNERMOST.search(types):
        types = _INNERMOST.sub(convert_generic, types)
    return convert_all(types).translate(str.maketrans(";/{}", ",.[]"))


def _agrees(ours: str, theirs: str) -> bool:
    """Exactly, for a method with no made-up name or shared argument. Otherwise, roughly."""
    ours = ours.removesuffix(" [async thunk]")
    # crossgen2 gives such a stub its own parameters, and we its method's.
    resumes = ours.endswith(" [async resumption]")
    if resumes and not theirs.endswith("(System.Object, System.Byte&)"):
        return False
    plain = None if resumes else _PLAIN.fullmatch(theirs)
    if not plain or re.search(r"<|__Canon|\(.*\(|::op_|\[\*", theirs):
        member = theirs.split("::")[1].split("(")[0]
        word = re.findall(r"[^\W_]+", member.split(">b__")[0].split("|")[0])[-1]
        return word in ours or word in ("ctor", "cctor", "MoveNext") or "operator" in ours
    owner, member, parameters = plain.groups()
    for space in sorted(re.findall(r"(?:\w+\.)+", theirs), key=len, reverse=True):
        ours = re.sub(rf"(?<=[ (<]){re.escape(space)}", "", ours)  # as namesakes have
    expected = re.sub(r"&", "", _convert(parameters))
    start, _, rest = re.sub(r"\b(ref|out|in) ", "", ours).rpartition("(")
    if only_argument := re.search(r"<(\w+)>\.", start):  # an overload may keep it as T
        rest = re.sub(r"\bT\b", only_argument[1], rest)
    word = re.sub(r"^(get|set|add|remove)_|^\.c?ctor", "", member)
    return (start.startswith(_convert(owner, qualified=True) + ".") and word in start
            and rest == expected + ")")


def compare_with_crossgen(image: Path, output: Path, *options: Word) -> int:
    """Fails unless our map of `image` agrees with the one beside it. Gives the count of methods."""
    made = clrlens("symbols", "create", image, "--format", "r2rmap", "-o", output, *options)
    header, ours = read_map(Path(made.stdout.strip()))
    their_header, theirs = read_map(image.with_suffix(".ni.r2rmap"))
    assert header == their_header
    if _ARM64 in header:
        # There, crossgen2 counts a method's constants, which follow its code, as part of it.
        ends = {rva: size for rva, size in theirs}
        assert all(size <= ends[rva] for rva, size in ours)
        assert len(ours.keys() & theirs.keys()) > len(theirs) * 0.8
        ours = {(rva, ends[rva]): name for (rva, _), name in ours.items()}
    assert ours.keys() == theirs.keys(), sorted(ours.keys() ^ theirs.keys())[:5]
    wrong = [(ours[key], name) for key, name in theirs.items() if not _agrees(ours[key], name)]
    assert not wrong, (len(wrong), wrong[:3])
    return len(ours)
