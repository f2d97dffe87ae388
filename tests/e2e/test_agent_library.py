"""One agent loads on every C library that .NET supports."""

import platform
import re
from collections import defaultdict

import pytest

from harness import BUILD, run
from harness.dotnet import ARCH
from harness.foreign import build_for_arm64
from harness.sysroots import arm64_sysroot, debian_root

OLDEST_GLIBC = (2, 17)
# Until glibc 2.34 these were in libraries that the agent does not ask for.
MOVED_INTO_LIBC = re.compile(r"dl[^_].*|(timer|shm|mq|aio|lio)_.*|openpty|forkpty")
# An import with no version gets the oldest form of a function. For these that makes no difference.
SAME_IN_EVERY_VERSION = {"memcpy"}


def dynamic_symbols(file):
    """(name, version, address) of what the file defines, and the names that it must have."""
    defined, needed = [], set()
    for line in run("readelf", "--dyn-syms", "--wide", file).stdout.splitlines():
        found = re.match(r"\s*\d+: (\w+) .* (GLOBAL|WEAK) .* (\w+) ([^ ]+)( \(\d+\))?$", line)
        if found and found[3] != "UND":
            name, _, version = found[4].replace("@@", "@").partition("@")
            defined.append((name, version, found[1]))
        elif found and found[2] == "GLOBAL":
            needed.add(found[4])
    return defined, needed


@pytest.fixture(scope="module", params=sorted({ARCH, "arm64"}))
def files(request):
    """The agent, with glibc's library and loader, and musl, for one processor."""
    if request.param == ARCH:
        build, glibc, musl, machine = BUILD, "", "", platform.machine()
    else:
        build, machine = build_for_arm64().parents[1], "aarch64"
        glibc, musl = arm64_sysroot(), debian_root("arm64", ["musl"])
    loader = "ld-linux-aarch64.so.1" if machine == "aarch64" else "ld-linux-x86-64.so.2"
    return (build / "lib/clrlens/libclrlens_agent.so",
            [f"{glibc}/lib/{machine}-linux-gnu/{name}" for name in ("libc.so.6", loader)],
            f"{musl}/lib/{machine}-linux-musl/libc.so")


def test_only_the_entry_point_is_exported(files):
    assert [name for name, _, _ in dynamic_symbols(files[0])[0]] == ["DllGetClassObject"]


def test_only_the_c_library_is_needed(files):
    dynamic = run("readelf", "--dynamic", "--relocs", "--wide", files[0]).stdout

    assert re.findall(r"\(NEEDED\).*\[(.*)\]", dynamic) == ["libc.so.6", "libpthread.so.0"]
    assert not re.search("VERNEED|RUNPATH|RPATH|RELR", dynamic)
    assert not re.search("TPOFF|TLS_TPREL", dynamic.replace("DTPOFF", "")), \
        "musl cannot load initial-exec thread-local variables"


def test_every_import_is_in_the_oldest_glibc(files):
    imports = dynamic_symbols(files[0])[1]
    old, forms = set(), defaultdict(set)
    for library in files[1]:
        for name, version, address in dynamic_symbols(library)[0]:
            forms[name].add(address)
            if (number := re.match(r"GLIBC_(\d+)\.(\d+)", version)) and \
                    tuple(map(int, number.groups())) <= OLDEST_GLIBC:
                old.add(name)

    assert len(imports) > 30
    assert imports - old == set()
    assert set(filter(MOVED_INTO_LIBC.fullmatch, imports)) == set()
    assert {name for name in imports if len(forms[name]) > 1} <= SAME_IN_EVERY_VERSION


def test_every_import_is_in_musl(files):
    in_musl = {name for name, _, _ in dynamic_symbols(files[2])[0]}

    assert dynamic_symbols(files[0])[1] - in_musl == set()
