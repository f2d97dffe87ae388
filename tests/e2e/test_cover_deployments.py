"""cover finds the user's assemblies however they were built, published and loaded."""

import json
import shutil
from pathlib import Path

import pytest

from harness import LATEST, PROGRAMS, RUNTIMES, compile_csharp, run, sdk, single_file
from harness.paths import CACHE
from instrumented import Covered, customer, scenes, shop

# As on a build machine: the assembly does not tell where its PDB is.
DETERMINISTIC = {"flags": [f"-pathmap:{CACHE / 'built'}=/_"]}
SOURCE_PATH = ["--source-path", CACHE / "built"]


@pytest.mark.parametrize("pdb", ["embedded", "portable"])
@pytest.mark.parametrize("self_contained", [False, True], ids=["shared", "self-contained"])
def test_a_single_file_app_is_covered(tmp_path, self_contained, pdb):
    program = customer(pdb=pdb, **DETERMINISTIC)
    published = tmp_path / "publié ici"
    published.mkdir()
    for file in [single_file(program, self_contained=self_contained),
                 *program.folder.glob("*.pdb")]:
        shutil.copy(file, published)
    covered = Covered([published / "Customer", 200], *SOURCE_PATH, env={"DOTNET_ROOT": LATEST.root})
    assert list(covered.modules) == ["Customer", "Shop"]
    assert covered.hits("Shop.cs", "large") == 1


def test_a_self_contained_app_may_have_a_library_that_is_named_like_the_frameworks(tmp_path):
    library = shop(name="System.Shopping")
    program = compile_csharp("cover/Customer.cs", references=[library]).copy_to(tmp_path / "app")
    for file in [*LATEST.framework.glob("*.dll"), *LATEST.framework.glob("*.so"),
                 *LATEST.root.glob("host/fxr/*/*"), LATEST.dotnet]:
        shutil.copy(file, program.folder)
    host = (LATEST.hosts / "apphost").read_bytes()
    placeholder = b"c3ab8ff13720e8ad9047dd39466b3c8974e592c2fa383d4a3960714caef0c4f2"
    app = program.folder / "dotnet"  # for its permissions
    app.write_bytes(host.replace(placeholder, b"Customer.dll".ljust(len(placeholder), b"\0")))
    (program.folder / "Customer.runtimeconfig.json").write_text(json.dumps({"runtimeOptions": {
        "includedFrameworks": [{"name": "Microsoft.NETCore.App", "version": LATEST.version}],
        "configProperties": {"System.Globalization.Invariant": True}}}))
    covered = Covered([app.rename(program.folder / "Customer"), 200])
    assert list(covered.modules) == ["Customer", "System.Shopping"]
    assert covered.hits("Shop.cs", "large") == 1


def test_a_library_that_is_loaded_from_bytes_has_its_pdb_beside_the_program(tmp_path):
    program = scenes().copy_to(tmp_path / "app")
    library = shop(**DETERMINISTIC).copy_to(program.folder)
    covered = Covered(LATEST.command(program, "plugins", library, "bytes"), "--counts",
                      *SOURCE_PATH)
    assert covered.hits("Shop.cs", "large") == 5


def test_a_build_of_older_source_is_named_and_adds_no_lines(tmp_path):
    def build(folder, text):
        Path(folder).mkdir()
        Path("Shop.cs").write_text(text, encoding="utf-8-sig", newline="\r\n")
        run(sdk().dotnet, sdk().csc, "-noconfig", "-target:library", "-debug:portable",
            f"-out:{folder}/Shop.dll", "Shop.cs",
            *(f"-r:{file}" for file in RUNTIMES[8].references()))
        return " ".join(map(str, LATEST.command(scenes(), "plugins", f"$PWD/{folder}/Shop.dll",
                                                "file")))

    text = (PROGRAMS / "cover/Shop.cs").read_text()
    old, new = build("old", "\n\n" + text), build("new", text)
    alone = Covered(["sh", "-c", new], "--include", "[Shop]*")
    both = Covered(["sh", "-c", f"{old} && {new}"], "--include", "[Shop]*")
    assert both.files == alone.files and alone.hits("Shop.cs", "large") == 1
    assert f"old/Shop.dll was built from another version of {tmp_path}" in both.result.stderr
    assert "another version" not in alone.result.stderr
