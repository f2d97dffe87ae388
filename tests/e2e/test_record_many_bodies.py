"""A method may have any number of bodies."""

import json

from harness import clrlens, compile_csharp, record

LOOPS = 80


def test_every_replaced_loop_has_its_name(runtime, tmp_path):
    cases = "".join(f"case {n}: for (int i = 0; i < 4_000_000; i++) v = v * {n} + i; break;\n"
                    for n in range(LOOPS))
    source = tmp_path / "Loops.cs"
    source.write_text(f"""static class Loops {{
        static long Run(int which) {{ long v = 1; switch (which) {{ {cases} }} return v; }}
        static void Main() {{ for (int n = 0; n < {LOOPS}; n++) Run(n); }} }}""")

    # While the method stays at tier 0, each loop gets a body of its own.
    recording = record(runtime.command(compile_csharp(source)),
                       env={"DOTNET_TC_BackgroundWorkerTimeoutMs": "FFFF",
                            "DOTNET_TC_CallCountingDelayMs": "FFFF"})

    images = clrlens("images", recording.path, "--module", "Loops", "--format", "json").stdout
    assert json.loads(images)["modules"][0]["recompiled"] >= LOOPS
    running = recording.folded.leaf("Loops.Run(int)").total
    assert running > 40
    assert recording.folded.leaf("Loops.Main()").total <= running * 0.05
