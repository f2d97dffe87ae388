"""Comparing recordings, and the gate."""

import base64
import json
import random
import re
import zlib
from pathlib import Path

from harness import clrlens
from harness.described import MS, described, row, sample


def build(path, *rows, **samples):
    return described(*rows, *(sample("Main()", name, repeat=n) for name, n in samples.items()),
                     path=path).path


def changes(*arguments):
    diff = json.loads(clrlens("diff", *arguments, "--format", "json").stdout)
    return {f["name"]: (f["self_change_percent"], f["self_noise"]) for f in diff["functions"]}


def test_functions_match_by_name_across_builds():
    before = build("a.clens", row("module", name="Old.dll", id="aa"), Hot=500, Same=400, Gone=100)
    after = build("b.clens", row("module", name="New.dll", id="bb"), New=60, Same=410, Hot=800)
    assert list(changes(before, after).items()) == [
        ("Hot", (30, False)), ("Gone", (-10, False)), ("New", (6, False)), ("Main()", (0, True)),
        ("Same", (1, True))]
    text = clrlens("diff", before, after).stdout
    assert "Change: +27.0%" in text and " ~+1.0% " in text and " +30.0% " in text.replace("\n", " ")


def test_a_function_matches_although_only_one_side_has_its_namesake():
    def keys(path, **samples):
        return build(path, *(row("function", name="Sort<Key>()", qualified=f"Sort<{space}.Key>()",
                                 as_=space) for space in samples), **samples)

    one, both = keys("a.clens", Right=1000), keys("b.clens", Left=1000, Right=1000)
    assert changes(one, both) == {
        "Main()": (0, True), "Sort<Left.Key>()": (100, False), "Sort<Right.Key>()": (0, True)}
    assert changes(both, one) == {
        "Main()": (0, True), "Sort<Left.Key>()": (-50, False), "Sort<Right.Key>()": (0, True)}


def test_a_namesake_with_no_namespace_stays_apart():
    depot = row("function", name="Item", qualified="Depot.Item", as_="Depot")
    one = build("a.clens", depot, Depot=1000)
    both = build("b.clens", row("function", name="Item", as_="Plain"), depot, Plain=500, Depot=1000)
    assert changes(one, both) == {"Main()": (0, True), "Item": (50, False), "Depot.Item": (0, True)}


def test_a_type_matches_whether_or_not_its_assembly_shows():
    def items(path, **samples):
        names = {"North": "\x1fNorth::Shop.Item", "South": "\x1fSouth::Shop.Item",
                 "Depot": "\x1fNorth::Depot.Item", "Unknown": "Shop.Item"}
        return build(path, *(row("function", name="Item", qualified=names[key], as_=key)
                             for key in samples), **samples)

    one, both = items("a.clens", South=1000), items("b.clens", North=500, South=1000, Unknown=300)
    assert changes(one, both) == {"Main()": (0, True), "North::Shop.Item": (50, False),
                                  "South::Shop.Item": (0, True), "Shop.Item": (30, False)}
    assert changes(both, one)["South::Shop.Item"] == (0, True)
    assert changes(one, items("c.clens", North=1000, Depot=500)) == {
        "Main()": (0, True), "Shop.Item": (0, True), "Depot.Item": (50, False)}


def test_the_gate():
    before, after = build("a.clens", Hot=500, Same=500), build("b.clens", Hot=800, Same=500)
    failed = clrlens("diff", before, after, "--fail-over", "5%", status=3)
    assert "Hot went from 500 ms to 800 ms" in failed.stderr and "Hot" in failed.stdout
    clrlens("diff", before, after, "--fail-over", "31%")
    clrlens("diff", after, before, "--fail-over", "0")
    clrlens("diff", before, after, "--fail-over", "5%", "--function", "Same")
    clrlens("diff", before, after, "--fail-over", "soon", status=2)


def test_the_gate_passes_over_addresses_in_a_rebuilt_library():
    def native(path, build_id, **samples):
        return described(row("module", name="libfoo.so", native=True, id=build_id),
                         *(sample(f"libfoo.so+0x{name}", repeat=n) for name, n in samples.items()),
                         path=path).path

    before = native("a.clens", "aa", a0=1000)
    clrlens("diff", before, native("b.clens", "bb", b0=1000), "--fail-over", "5%")
    clrlens("diff", before, native("b.clens", "aa", b0=1000), "--fail-over", "5%", status=3)
    slower = clrlens("diff", before, native("b.clens", "bb", b0=2000), "--fail-over", "5", status=3)
    assert "the whole went from 1.00 s to 2.00 s" in slower.stderr


def test_an_even_slowdown_fails_unless_shares_are_compared():
    before, after = build("a.clens", A=300, B=700), build("b.clens", A=600, B=1400)
    clrlens("diff", before, after, "--fail-over", "5%", status=3)
    clrlens("diff", before, after, "--fail-over", "0", "--normalize")


def test_noise_is_judged_by_samples_taken_not_by_their_weight():
    def pair(weight):
        return [described(sample("F", weight=weight * MS, repeat=time // weight),
                          path=f"{time}.clens").path for time in (800, 1000)]

    assert changes(*pair(1))["F"] == (25, False)
    assert changes(*pair(4))["F"] == (25, True)


def test_sampling_noise_alone_is_marked():
    draws = random.Random(1)
    names = [f"F{n}" for n in range(200)]
    paths = [described(*map(sample, draws.choices(names, k=10_000)), path=path).path
             for path in ("a.clens", "b.clens")]
    assert sum(not noise for _, noise in changes(*paths).values()) <= 3


def test_exact_counts_have_no_noise():
    before = described(sample("E", event="exceptions", weight=1, repeat=10), path="a.clens").path
    after = described(sample("E", event="exceptions", weight=1, repeat=11), path="b.clens").path
    assert changes(before, after) == {"E": (10, False)}


def test_long_waits_are_no_coarse_samples():
    def waiting(event, seconds):
        return described(sample("Wait", event=event, weight=1000 * MS, repeat=seconds),
                         path=f"{seconds}.clens").path

    for event in ("wall", "locks"):
        assert changes(waiting(event, 1), waiting(event, 3)) == {"Wait": (200, False)}
    thinned = [described(sample("Wait", event="locks", repeat=n), path=f"{n}.clens").path
               for n in (5000, 5050)]
    assert changes(*thinned) == {"Wait": (1, True)}


def test_wall_time_is_as_coarse_as_the_looks_were_rare():
    def waiting(interval, seconds):
        return described(row("info", wall_interval=interval),
                         sample("Wait", event="wall", weight=1000 * MS, repeat=seconds),
                         path=f"{seconds}.clens").path

    assert changes(waiting(10 * MS, 2), waiting(10 * MS, 3)) == {"Wait": (50, False)}
    assert changes(waiting(100 * MS, 2), waiting(100 * MS, 3)) == {"Wait": (50, True)}


def test_shares_of_nothing_hide_no_growth():
    def throwing(thread):
        return described(sample("E", event="exceptions", weight=1, repeat=9, tid=thread),
                         path=f"{thread}.clens").path

    clrlens("diff", throwing(1), throwing(2), "--thread", "2", "--normalize", "--fail-over", "5%",
            status=3)
    clrlens("diff", throwing(1), throwing(2), "--thread", "2", "--fail-over", "100%", status=3)
    assert changes(throwing(1), throwing(2), "--thread", "2") == {"E": (100, False)}


def page_tree(path):
    """The self weights, before and after, of each stack that a page holds."""
    packed = re.search(r'<script id="payload"[^>]*>([^<]*)', Path(path).read_text())[1]
    text, _, numbers = zlib.decompress(base64.b64decode(packed)).partition(b"\0")
    document = json.loads(text)

    def column(name):
        place = document["columns"][f"stack.{name}"]
        varints = re.findall(rb"[\x80-\xff]*[\0-\x7f]", numbers[place["offset"]:])
        return [sum((byte & 127) << 7 * i for i, byte in enumerate(varint))
                for varint in varints[1:place["length"]]]

    stack, tree = (), {}
    for rise, frame, *weights in zip(*map(column, ["rise", "frame", "before", "after"])):
        stack = (*stack[:len(stack) - rise], document["functions"][frame - 1]["name"])
        assert stack not in tree
        tree[stack] = weights
    return tree


def test_the_page_merges_both_trees():
    draws = random.Random(2)
    sides = [described(*(sample(*draws.choices(names, k=draws.randint(1, 5))) for _ in range(300)),
                       path=f"{names}.clens") for names in ("ABCD", "BCDE")]
    clrlens("diff", *(side.path for side in sides), "-o", "diff.html")
    tree = page_tree("diff.html")
    for number, side in enumerate(sides):
        assert {stack: weights[number] / MS for stack, weights in tree.items()
                if weights[number]} == side.folded.stacks


def test_what_cannot_be_compared_is_an_error_and_not_a_pass():
    good = build("a.clens", Hot=50)
    empty = described(path="empty.clens").path
    assert "empty.clens: the recording is empty" in clrlens(
        "diff", good, empty, "--fail-over", "5", status=1).stderr
    assert "no function with samples matches" in clrlens(
        "diff", good, good, "--function", "Cold", status=1).stderr
    alloc = described(sample("F", event="alloc"), path="alloc.clens").path
    assert "one recording has cpu samples" in clrlens("diff", good, alloc, status=1).stderr
    traced = build("traced.clens", row("info", calls=True), Hot=50)
    assert "one recording is a trace" in clrlens("diff", good, traced, status=1).stderr
    whole = described(sample("Hot"), "flush", sample("Hot", repeat=500)).path.read_bytes()
    for name, content in [("bad.clens", whole[:-2] + b"xx"), ("cut.clens", whole[:-2])]:
        Path(name).write_bytes(content)
        assert "cannot judge" in clrlens("diff", good, name, "--fail-over", "5", status=1).stderr
