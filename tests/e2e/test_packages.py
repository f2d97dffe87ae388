"""Each way to install clrlens gives one that records a real program, for an ordinary user."""

import os
import re
import shutil
import tempfile
from pathlib import Path

import pytest

from harness import BUILD, LATEST, ROOT, Folded, run, sdk
from harness.dotnet import RID
from harness.subjects import BUSY, subject
from harness.symbol_server import serving

NOBODY = 65534
IS_ROOT = os.geteuid() == 0
AS_USER = {"user": NOBODY, "group": NOBODY, "extra_groups": []} if IS_ROOT else {}


@pytest.fixture(scope="module")
def place():
    """A folder outside the checkout that any user can use, with .NET and a program."""
    with tempfile.TemporaryDirectory(" é") as name:
        folder = Path(name)
        shutil.copytree(LATEST.root, folder / "dotnet")
        subject("Puppet").copy_to(folder / "app")
        run("chmod", "-R", "a+rX", folder)
        folder.chmod(0o777)
        yield folder


def assert_records(program, place):
    home = Path(tempfile.mkdtemp(dir=place))
    home.chmod(0o777)
    how = {"cwd": home, "env": {"HOME": home, "XDG_CACHE_HOME": home}, **AS_USER}
    recorded = run(program, "record", "-o", "a.clens", "--", place / "dotnet/dotnet",
                   place / "app/Puppet.dll", "busy=200", "say=ran", "exit=7", status=7, **how)
    folded = Folded.parse(run(program, "export", "a.clens", "--format", "folded", "-o", "-",
                              **how).stdout)
    assert recorded.stdout == "ran\n"
    assert folded.through(BUSY).total == pytest.approx(200, rel=0.2)


def test_installation_can_be_moved(place):
    run("make", "-o", "all", "install", f"BUILD={BUILD}", f"PREFIX={place / 'first'}", cwd=ROOT)
    moved = (place / "first").rename(place / "moved")

    assert_records(moved / "bin/clrlens", place)
    for file in ("man/man1/clrlens.1", "bash-completion/completions/clrlens",
                 "doc/clrlens/LICENSE"):
        assert (moved / "share" / file).stat().st_size > 500


def test_fresh_clone(place):
    # The files of the working tree, so that this tests what is about to be committed.
    origin = place / "origin"
    listing = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT)
    for name in listing.stdout.split("\0"):
        if (ROOT / name).is_file():
            (origin / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, origin / name)
    run("git", "init", "-q", cwd=origin)
    run("git", "add", "-A", cwd=origin)
    run("git", "-c", "user.name=test", "-c", "user.email=", "commit", "-qm", "All", cwd=origin)
    run("chmod", "-R", "a+rX", origin)
    if IS_ROOT:
        run("chown", "-R", str(NOBODY), origin)
    how = {"env": {"HOME": place, "MAKEFLAGS": ""}, "timeout": 1200, **AS_USER}

    run("git", "clone", "-q", origin.as_uri(), place / "clone", cwd=place, **how)
    # Without optimization and the tests' programs, which would take a minute.
    run("make", "BUILD=build", "CMAKE_FLAGS=-DCMAKE_BUILD_TYPE=None -DBUILD_TESTING=OFF",
        cwd=place / "clone", **how)

    assert_records(place / "clone/build/bin/clrlens", place)


def check_deb(package, place):
    run("dpkg-deb", "--extract", package, place / "deb")

    assert_records(place / "deb/usr/bin/clrlens", place)
    depends = run("dpkg-deb", "--field", package, "Depends").stdout
    assert {"libc6", "libzstd1"} <= set(re.findall(r"lib[\w.+-]+", depends))
    assert (place / "deb/usr/share/doc/clrlens/copyright").exists()


def check_tarball(package, place):
    run("tar", "-xzf", package, "-C", place)
    prefix = place / package.name.removesuffix(".tar.gz")

    assert_records(prefix / "bin/clrlens", place)
    notices = prefix / "share/doc/clrlens/licenses"
    assert "elfutils=" in (notices / "README.txt").read_text()
    assert "GNU LESSER GENERAL PUBLIC LICENSE" in "".join(
        file.read_text() for file in notices.glob("LGPL*"))
    return prefix


def check_bare_root(prefix, place):
    """The root has only what .NET itself needs; at first, not even that."""
    root = place / "root"
    shutil.copytree(prefix, root / "opt", copy_function=os.link)
    for name in ("proc", "dev", "tmp"):
        (root / name).mkdir()

    def inside(*command, **options):
        return run("unshare", *([] if IS_ROOT else ["--map-root-user"]), "--mount", "sh", "-c",
                   'for d in proc dev; do mount --rbind /$d "$0/$d"; done; '
                   'PATH=$PATH:/usr/sbin exec chroot "$0" "$@"',
                   root, *command, **options,
                   env={"HOME": "/tmp", "XDG_CACHE_HOME": "/tmp", "no_proxy": "127.0.0.1"})

    assert inside("/opt/bin/clrlens", "--version").stdout.startswith("clrlens ")

    for name in ("dotnet", "app"):
        shutil.copytree(place / name, root / name, copy_function=os.link)
    needed = run("ldd", LATEST.dotnet, LATEST.framework / "libcoreclr.so").stdout
    for library in {*re.findall(r"(/\S+) \(0x", needed)}:
        (root / library[1:]).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(library, root / library[1:])
    inside("/opt/bin/clrlens", "record", "-o", "/tmp/a.clens", "--", "/dotnet/dotnet",
           "/app/Puppet.dll", "busy=200")
    assert BUSY in inside("/opt/bin/clrlens", "report", "/tmp/a.clens", "--top", "0").stdout
    return inside


def check_network(inside):
    with serving() as server:
        inside("/opt/bin/clrlens", "symbols", "fetch", "/tmp/a.clens", "--symbol-path", server.url,
               status=None)
    assert server.requests


def check_tool(feed, place):
    settings = place / "nuget.config"
    settings.write_text('<configuration><packageSources><clear/><add key="local" '
                        f'value="{feed}"/></packageSources></configuration>')
    run(sdk().dotnet, "tool", "install", "clrlens", "--tool-path", place / "tool",
        "--configfile", settings, cwd=place, env={"NUGET_PACKAGES": place / "nuget"})
    run("chmod", "-R", "a+rX", place / "tool")  # NuGet lets only the owner run what it unpacks

    assert_records(place / "tool/clrlens", place)


def test_packages(place, monkeypatch):
    """One test, so that they are made once however the tests are shared out."""
    # The portable package runs its own copy of the loader, whose memory LeakSanitizer cannot tell
    # from the program's.
    monkeypatch.setenv("LSAN_OPTIONS", "detect_leaks=0")
    feed = place / "packages"
    run(ROOT / "scripts/package", "linux", BUILD, feed, timeout=1200)

    check_deb(*feed.glob("clrlens_*.deb"), place)
    prefix = check_tarball(*feed.glob(f"clrlens-*-{RID}.tar.gz"), place)
    check_network(check_bare_root(prefix, place))
    check_tool(feed, place)
