"""Help, the manual page and completions, in the real shells."""

import os
import pty
import re
import select
import shlex
from pathlib import Path

import pytest

from harness import BUILD, clrlens, run, started

SHARE = BUILD / "share"


def commands():
    return re.findall(r"^  ([a-z]+(?: [a-z]+)?)  +[A-Z]", clrlens("help").stdout, re.M)


def test_every_command_has_help_examples_and_a_section_in_the_manual():
    page = SHARE / "man/man1/clrlens.1"
    run("mandoc", "-Tlint", "-Werror", page)
    manual = re.sub(".\b", "", run("mandoc", "-Tascii", "-Owidth=300", page).stdout)
    assert commands()[:4] == ["record", "report", "export", "diff"]
    for command in commands():
        text = clrlens("help", *command.split()).stdout
        assert text == clrlens(*command.split(), "--help").stdout
        assert f"clrlens {command}" in text.split("Examples:")[1]
        section = manual.split(f"\n   clrlens {command}")[1].split("\n   clrlens ")[0]
        for option in re.findall(r"^  (?:-., |    )(--\S+)", text, re.M):
            assert option == "--help" or option in section


def test_examples_use_options_that_exist():
    for command in commands():
        text = clrlens("help", *command.split()).stdout
        options, examples = text.split("Examples:")
        for line in re.findall(rf"^  clrlens {command} (.*)", examples, re.M):
            own = re.split(r"(?:^| )(?:--|\|) ", line)[0]
            for word in shlex.split(own):
                assert not word.startswith("-") or word == "-" or word in options, line


def test_doctor_lists_runtimes_in_order(tmp_path):
    versions = ["6.0.36", "8.0.9", "8.0.31", "10.0.0-rc.2", "10.0.12"]
    for version in versions:
        (tmp_path / "shared/Microsoft.NETCore.App" / version).mkdir(parents=True)
    (tmp_path / "dotnet").touch(0o755)
    found = clrlens("doctor", env={"PATH": tmp_path}).stdout
    assert re.findall(r"\.NET (\S+):", found) == versions


def test_mistakes():
    assert "did you mean 'report'" in clrlens("reprot", status=2).stderr
    assert "did you mean 'symbols fetch'" in clrlens("symbols", "fech", status=2).stderr
    assert "'clrlens help' lists them" in clrlens("help", "zzz", status=2).stderr
    alone = clrlens("symbols", status=2).stderr
    assert "symbols fetch" in alone and "  report" not in alone
    assert clrlens("symbols", "--help").stdout == alone == clrlens("help", "symbols").stdout
    assert "--view takes functions|" in clrlens("report", "x", "--view", "pie", status=2).stderr
    assert "later than --from" in clrlens("report", "x", "--from", "2", "--to", "1",
                                          status=2).stderr


# What is typed, and what the line holds after a tab.
COMPLETIONS = [("clrlens repo", "clrlens report"), ("clrlens symbols fe", "clrlens symbols fetch"),
               ("clrlens report --vi", "clrlens report --view"),
               ("clrlens report x --view cal", "clrlens report x --view callers"),
               ("clrlens report x --view=cal", "clrlens report x --view=callers"),
               ("clrlens export -e all", "clrlens export -e alloc"),
               ("clrlens diff x ap", "clrlens diff x app.clens"),
               ("clrlens completions z", "clrlens completions zsh"),
               ("clrlens help dif", "clrlens help diff"),
               ("clrlens record -- cat ap", "clrlens record -- cat app.clens")]


def read_until(terminal, pattern):
    text = ""
    while not (match := re.search(pattern, text)):
        assert select.select([terminal], [], [], 120)[0], text
        text += os.read(terminal, 4096).decode(errors="replace")
    return match


@pytest.mark.parametrize("shell, setup", [
    (["bash", "--norc", "-i"], f"source {SHARE}/bash-completion/completions/clrlens"),
    (["zsh", "-f", "-i"], f"fpath=({SHARE}/zsh/site-functions $fpath); "
                          "autoload -U compinit; compinit -u -D; bindkey -e")], ids=["bash", "zsh"])
def test_completions_at_a_prompt(shell, setup):
    Path("app.clens").touch()
    terminal, line = pty.openpty()
    with started("setsid", "-wc", *shell, stdin=line, stdout=line, stderr=line,
                 env={"TERM": "xterm", "HISTFILE": "history", "INPUTRC": "/dev/null"}) as process:
        os.write(terminal, f"{setup}; echo ready$((1+1))\n".encode())
        read_until(terminal, "ready2")
        for typed, completed in COMPLETIONS:
            # Ctrl-A goes to the start, to make the line the arguments of an echo.
            os.write(terminal, f"{typed}\t END\x01echo got$((1+1)) \n".encode())
            assert read_until(terminal, r"got2 (.*) END")[1].rstrip("=") == completed
        os.write(terminal, b"exit\n")
        process.wait(120)
    os.close(terminal)
    os.close(line)


def test_fish_completions():
    Path("app.clens").touch()
    script = f"source {SHARE}/fish/vendor_completions.d/clrlens.fish\n" + "".join(
        f"complete -C '{typed}' | head -1\n" for typed, _ in COMPLETIONS)
    offers = run("fish", "--no-config", "-c", script).stdout.splitlines()
    assert [offer.split("\t")[0] for offer in offers] == [
        completed.split()[-1] for _, completed in COMPLETIONS]
