"""The tier of a method's code, which the runtime does not tell."""

from harness import compile_csharp, record

METHODS = 200
HOST = """using System.Runtime.CompilerServices;
static class Host {
    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Slow(long x) => (x * 31 + 7) / (x | 3) % 1009;
    static void Main(string[] args) {
        var context = new System.Runtime.Loader.AssemblyLoadContext(null, isCollectible: true);
        foreach (var method in context.LoadFromAssemblyPath(args[0]).GetType("Many").GetMethods())
            if (method.IsStatic) RuntimeHelpers.PrepareMethod(method.MethodHandle);
        for (int i = 0; i < 30_000_000; i++) Slow(i);
    }
}"""


def test_collectible_code_does_not_make_tier_0_look_optimized(runtime, tmp_path):
    methods = "".join(f"public static int M{n}(int x) => x * {n};" for n in range(METHODS))
    (tmp_path / "Many.cs").write_text(f"public static class Many {{ {methods} }}")
    (tmp_path / "Host.cs").write_text(HOST)
    command = runtime.command(compile_csharp(tmp_path / "Host.cs"),
                              compile_csharp(tmp_path / "Many.cs", library=True))

    recording = record(command, env={"DOTNET_TC_BackgroundWorkerTimeoutMs": "FFFF",
                                     "DOTNET_TC_CallCountingDelayMs": "FFFF"})

    [slow] = [row for row in recording.report()["functions"] if row["name"] == "Host.Slow(long)"]
    assert slow["kind"] == "tier 0"
