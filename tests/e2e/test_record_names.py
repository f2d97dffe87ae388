"""Every kind of code has its name, with default runtime settings and no step beforehand."""

import shutil
from pathlib import Path

import pytest

from harness import LATEST, Recording, clrlens, crossgen, record, single_file, started
from harness.service import attached
from harness.subjects import (BUSY, ask, namesakes, native_library, plugin, puppet, rootless,
                              subject, twins, unnamed)

SPIN = "Work.Spin(double)"
SHOP_METHODS = {
    "Shop.Cart.Cart()",
    "Shop.Cart.Total(List<Item>)",
    "Shop.Cart.Total(int[], ref string)",
    "Shop.Cart.Convert<Price>(Price)",
    "Shop.Shelf<Price>.Put(Price)",
    "Shop.Shelf<T>.Put(T)",
    "Shop.Cart.Größe()",
    "Shop.Cart.CheckOutAsync()",
    "Shop.Cart.Lines()",
    "Shop.Cart.Discount.lambda#1()",
    "Shop.Cart.Tax.Round(int)",
}


def callers_of_spin(folded):
    return {stack[stack.index(SPIN) - 1] for stack in folded.through(SPIN).stacks}


def shop(form, runtime):
    """The command that runs the Names program in one form, and whether it is precompiled."""
    program = subject("Names", optimize=form != "debug")
    if form in ("debug", "tiered", "optimized"):
        return runtime.command(program), "compiled"
    if form == "il-bundle":
        return [single_file(program, runtime)], "compiled"
    image = crossgen(program, runtime, composite=form.startswith("composite"))
    if form.endswith("bundle"):
        return [single_file(image, runtime, self_contained=form == "self-contained-bundle",
                            compressed="compressed" in form)], "precompiled"
    return runtime.command(image), "precompiled"


@pytest.mark.parametrize("form", ["tiered", "optimized", "readytorun", "composite", "il-bundle",
                                  "composite-bundle", "self-contained-bundle", "compressed-bundle",
                                  "composite-compressed-bundle"])
def test_methods_read_as_the_source_does(form, runtime, clock):
    command, expected = shop(form, runtime)
    env = {"DOTNET_ROOT": runtime.root, "DOTNET_TieredCompilation": int(form != "optimized")}

    recording = record(command, clock=clock, env=env)

    assert recording.stdout.strip() == expected
    assert callers_of_spin(recording.folded) == SHOP_METHODS
    spinning = recording.folded.through(SPIN)
    assert unnamed(spinning).total + rootless(spinning).total == 0


def test_debug_build_has_the_same_names(clock):
    assert callers_of_spin(record(shop("debug", LATEST)[0], clock=clock).folded) == SHOP_METHODS


def test_all_tiers_of_a_method_are_one_function(runtime, clock):
    recording = record(runtime.command(subject("Callers"), "tiers", 600), clock=clock)

    report = recording.report()
    names = [f["name"] for f in report["functions"] if f["name"].startswith("Callers.Tiered")]
    assert names == ["Callers.Tiered()"]
    assert min(report["kinds"]["tier 0"], report["kinds"]["optimized"]) > report["total"] * 0.02
    # About a tenth goes to reading the clock between calls.
    assert recording.folded.through("Work.Repeat(*").share("Callers.Tiered()") > 0.75


def test_precompiled_framework_code(runtime, clock):
    recording = record(puppet("power=300", runtime=runtime), clock=clock,
                       env={"DOTNET_TieredCompilation": 0})

    powers = recording.folded.through("System.Numerics.BigInteger.Pow(BigInteger, int)")
    assert powers.total > 200
    assert powers.share("System.Numerics.BigIntegerCalculator.*") > 0.8


def test_image_updated_in_place_has_its_new_names(runtime, clock, tmp_path):
    for version, name in ((1, "Plugin.Old(Action)"), (2, "Plugin.New(Action)")):
        image = crossgen(plugin(version), runtime).copy_to(tmp_path / "plugin")
        folded = record(runtime.command(subject("Loader"), "side-by-side", image, plugin(2)),
                        clock=clock).folded

        assert folded.through("Loader.UseFirst(*").through(SPIN).share(name) == 1


def test_recording_stands_alone(clock, tmp_path):
    program = crossgen(subject("Names")).copy_to(tmp_path / "app")
    recording = record(LATEST.command(program), clock=clock)
    before = recording.folded

    shutil.rmtree(program.folder)
    moved = recording.path.rename(tmp_path / "moved.clens")

    assert Recording(moved).folded == before
    assert callers_of_spin(before) == SHOP_METHODS


def test_write_xor_execute_stays_on(runtime, clock):
    recording = record(puppet("busy=50", "show=/proc/self/maps", runtime=runtime),
                       clock=clock)

    assert "doublemapper" in recording.stdout
    assert recording.folded.through(BUSY, SPIN).total > 0


def assert_versions_kept_apart(folded):
    for user, method in (("Loader.UseFirst(*", "Plugin.Old(Action)"),
                         ("Loader.UseSecond(*", "Plugin.New(Action)")):
        working = folded.through(user).through(SPIN)
        assert working.total >= 20
        assert working.share(user, "Plugin.Run(Action)*", method) == 1
        assert working.share("Loader.Main(string[])") == 1


@pytest.mark.parametrize("precompiled", [False, True], ids=["anycpu", "readytorun"])
def test_two_versions_from_side_by_side_folders(precompiled, runtime, clock, tmp_path):
    copies = [(crossgen(plugin(version), runtime) if precompiled else plugin(version))
              .copy_to(tmp_path / f"côte à côte {version}") for version in (1, 2)]

    recording = record(runtime.command(subject("Loader"), "side-by-side", *copies), clock=clock)

    assert_versions_kept_apart(recording.folded)
    first, second = sorted(function["total"] for function in recording.report()["functions"]
                           if function["name"] == "Plugin.Run(Action)")
    assert second / first == pytest.approx(3, rel=0.25)
    paths = {module["path"] for module in recording.report("--view", "modules")["modules"]}
    assert paths >= {str(copy) for copy in copies}


def test_assemblies_loaded_from_bytes(runtime, clock):
    command = runtime.command(subject("Loader"), "bytes", plugin(1), plugin(2))

    assert_versions_kept_apart(record(command, clock=clock).folded)


def test_collectible_assemblies_at_reused_addresses(runtime, clock):
    recording = record(runtime.command(subject("Loader"), "collectible", plugin(1), plugin(2),
                                       native_library()), clock=clock)

    assert int(recording.stdout) > 0, "the two versions never shared an address"
    assert_versions_kept_apart(recording.folded)


def test_code_made_at_run_time(runtime, clock):
    recording = record(runtime.command(subject("Generated"), "kinds"), clock=clock)

    names = {name.split("(")[0] for name in callers_of_spin(recording.folded)}
    [awkward] = names - {"Formula", "Rule", "Emitted.Lasting.Run", "Emitted.Collectible.Run"}
    assert len(names) == 5
    assert awkward.startswith("two") and "on two lines" in awkward
    assert recording.folded.through(SPIN).share("Generated.Main(string[])", "Generated.Call(*") == 1
    assert "\x1b" not in recording.stderr + clrlens("report", recording.path).stdout


def test_parameters_of_code_made_at_run_time(runtime):
    recording = record(runtime.command(subject("Generated"), "parameters"))

    assert set(callers_of_spin(recording.folded)) == {
        "Formula(double, Generated.Order, Generated.Order.Line[], decimal?, "
        "Dictionary<string, List<Generated.Order>>, ref DateTime)",
        "Emitted.Proxy.Run(double, Proxy, List<Version>)", "UseProxy(double, Proxy)",
        "Rule(Closure, double)"}


def test_emitted_types_as_arguments_and_allocations(runtime):
    recording = record(runtime.command(subject("Generated"), "arguments"), "--alloc")

    assert callers_of_spin(recording.folded) == {
        f"Generated.Over<{argument}>()" for argument in ("Row", "Key", "Pair<Row, int>", "T")}
    allocated = {row["name"] for row in recording.report("--event", "alloc")["functions"]}
    assert allocated >= {"Proxy", "List<Proxy>"}


def test_emitted_generics_read_like_any_other(runtime):
    recording = record(runtime.command(subject("Generated"), "generic"), input="")

    assert callers_of_spin(recording.folded) == {
        "Emitted.Box<int>.Run(double, int)", "Emitted.Box<TItem>.Run(double, TItem)",
        "Emitted.Box<byte>.Lid.Close<int>(double, int[][,], Generated.Order)",
        "Emitted.Box<byte>.Lid.Close<TSeal>(double, TSeal[][,], Generated.Order)"}


def test_a_collectible_emitted_generic_from_before_an_attach():
    with started(*LATEST.command(subject("Generated"), "generic")) as program:
        program.stdout.readline()
        with attached(program.pid, "-o", "a.clens"):
            ask(program, "again")

    assert callers_of_spin(Recording(Path("a.clens")).folded) == {
        "Emitted.Box<int>.Run(double, int)"}


@pytest.mark.parametrize("precompiled", [False, True], ids=["compiled", "precompiled"])
def test_namesakes_have_their_namespaces(precompiled):
    program = crossgen(namesakes()) if precompiled else namesakes()
    recording = record(LATEST.command(program), "--alloc", "--exceptions")

    assert callers_of_spin(recording.folded) == {f"Namesakes.{name}" for name in (
        "Take(Left.Item)", "Take(Right.Item)", "Take(Alone, int[][,])",
        "Over<Left.Key>()", "Over<Right.Key>()", "Over<Alone>()")} | {
        "Local#1.Run()", "Local#2.Run()", "Box<int>.Put(T)", "Box<int>.Put(int)"}
    assert recording.export_folded("--event", "alloc").frames >= {
        "Left.Item", "Right.Item", "List<Alone?>", "int[][,]"}
    thrown = recording.report("--event", "exceptions")["functions"]
    assert {row["name"]: row["self"] for row in thrown if row["self"]} == {
        "Refused<Left.Key>": 2, "Refused<Right.Key>": 3, "Refused<Alone>": 4}


# Only these two ways precompile a generic over another assembly's type.
@pytest.mark.parametrize("how", [{}, {"composite": True}, {"flags": ["--opt-cross-module:*"]}],
                         ids=["jit", "composite", "cross-module"])
def test_types_of_two_assemblies_stay_apart(how):
    program = crossgen(twins(), **how) if how else twins()
    recording = record(LATEST.command(program), "--alloc")

    assert callers_of_spin(recording.folded) == {f"Twins.{name}()" for name in (
        "Over<North::Shop.Key>", "Over<South::Shop.Key>", "Often<Key>", "Often<ValueTuple<Own>>")}
    allocated = recording.export_folded("--event", "alloc").frames
    assert allocated >= {"North::Shop.Item", "South::Shop.Item", "Key[]",
                         "East::Made.Proxy", "West::Made.Proxy"}
    assert not allocated & {"Item", "Shop.Item", "North::Shop.Key[]"}
    chosen = recording.export_folded("--function", "Over<South::Shop.Key>")
    assert callers_of_spin(chosen) == {"Twins.Over<South::Shop.Key>()"}


@pytest.mark.parametrize("optimized", [False, True])
def test_a_thrown_type_is_named_only_as_far_as_it_is_known(runtime, optimized):
    setting = {"DOTNET_TieredCompilation": 0} if optimized else {
        "DOTNET_TC_CallCountThreshold": "ffff"}
    recording = record(runtime.command(twins()), "--exceptions", env=setting)

    thrown = recording.report("--event", "exceptions")["functions"]
    cart, order, either = (10, 26, 109) if optimized else (14, 31, 100)
    assert {row["name"]: row["self"] for row in thrown if row["self"]} == {
        "North::Shop.Refusal": 1, "South::Shop.Refusal": 2, "Order.Late": 33, "Late": 7,
        "Cart.Failure": cart, "Order.Failure": order, "Cart.Failure or Order.Failure": either}


def test_dynamic_methods_made_and_freed_in_a_loop(runtime, clock):
    recording = record(runtime.command(subject("Generated"), "churn", native_library()),
                       clock=clock)

    assert int(recording.stdout) > 10, "addresses were not reused"
    spinning = recording.folded.through(SPIN)
    for number in range(40):
        parity = "Odd" if number % 2 else "Even"
        method = spinning.through(f"{parity}{number}(double)")
        assert 0 < method.total < 60, number
        assert method.share(f"Generated.Call{parity}(*") == 1


@pytest.mark.parametrize("order, label", [("collect", "GC"), ("compile", "JIT")])
def test_time_in_the_stripped_runtime_is_labelled(order, label, runtime, clock):
    recording = record(puppet(f"{order}=400", runtime=runtime), clock=clock)

    report = recording.report()
    assert report["kinds"][label] > 0.4 * report["total"]
    # Grouped by function, a few frames hold most of the time. Grouped by address, they would not.
    costs = sorted(f["self"] for f in report["functions"] if f["kind"] == label)
    assert len(costs) > 3 and sum(costs[-100:]) > 0.5 * sum(costs)


def test_a_compilation_that_fails_does_not_claim_the_time_after_it(runtime):
    recording = record(runtime.command(subject("FailedCompilation")))

    assert recording.stdout == "InvalidProgramException\n"
    kinds = recording.report("--function", "FailedCompilation.Afterwards")["kinds"]
    assert kinds["runtime"] > 3 * kinds["JIT"]
