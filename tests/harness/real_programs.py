"""Other people's programs as workloads. Each command writes only to its current folder."""

from pathlib import Path

from .build import compile_csharp
from .cache import cached
from .dotnet import LATEST, RUNTIMES, nuget_package, sdk
from .process import Word
from .workloads import generated_source

# Keeps the SDK and PowerShell off the network.
OFFLINE: dict[str, Word] = {
    "DOTNET_CLI_TELEMETRY_OPTOUT": 1, "DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE": "true",
    "POWERSHELL_TELEMETRY_OPTOUT": 1, "POWERSHELL_UPDATECHECK": "Off"}

_PROJECT = f"""<Project Sdk="Microsoft.NET.Sdk"><PropertyGroup>
  <TargetFramework>net{LATEST.major}.0</TargetFramework>
  <NuGetAudit>false</NuGetAudit><RunAnalyzers>false</RunAnalyzers>
</PropertyGroup></Project>"""

_SCRIPT = """
class Item { [int]$Id; [string]$Name }
$items = 1..3000 | ForEach-Object { [Item]@{ Id = $_; Name = "item$($_ * 7919 % 1000)" } }
$items | Where-Object Name -match '[1-7]$' | Sort-Object Name | Group-Object { $_.Id % 50 } |
    ForEach-Object { $_.Group | ConvertTo-Json | ConvertFrom-Json } | Measure-Object Id -Sum
$sum = 0; foreach ($n in 1..300000) { $sum += $n % 7 }; $sum
"""


def _folder_of(name: str, files: dict[str, str]) -> Path:
    def write(folder: Path) -> None:
        for path, text in files.items():
            (folder / path).parent.mkdir(exist_ok=True)
            (folder / path).write_text(text)

    return cached(name, [files], write)


def fsharp_compiler(functions: int = 300) -> list[Word]:
    """It is precompiled, and has an embedded PDB for some 85,000 methods."""
    source = "module Sample\n" + "".join(
        f"let f{number} items = items |> List.map (fun item -> item + {number}) |> List.sum\n"
        for number in range(functions))
    compiler = sdk().folder / "FSharp"
    return [sdk().dotnet, compiler / "fsc.dll", "--target:library", "--noframework",
            "--targetprofile:netcore", "-o:Sample.dll", f"-r:{compiler / 'FSharp.Core.dll'}",
            *(f"-r:{file}" for file in LATEST.references()),
            _folder_of("fsharp-input", {"Sample.fs": source}) / "Sample.fs"]


def msbuild() -> list[Word]:
    """Restores and builds a solution of two libraries, with a compiler process for each."""
    projects = ["First/First.csproj", "Second/Second.csproj"]
    listing = "".join(f'<Project Path="{project}" />' for project in projects)
    folder = _folder_of("msbuild-input", {
        "All.slnx": f"<Solution>{listing}</Solution>", **dict.fromkeys(projects, _PROJECT),
        **{f"{Path(project).parent}/Part.cs": generated_source(0, 1) for project in projects}})
    return [sdk().dotnet, "build", folder / "All.slnx", "--disable-build-servers", "-m:1",
            "--source", folder, "--artifacts-path", "artifacts"]


def powershell() -> list[Word]:
    """The last version whose package is for every platform. It is precompiled for .NET 10."""
    [shell] = nuget_package("PowerShell", "7.6.10").glob("tools/*/any/unix/pwsh.dll")
    return RUNTIMES[10].command(shell, "-NoProfile", "-NonInteractive", "-Command", _SCRIPT)


def markdig(times: int = 150) -> list[Word]:
    library = nuget_package("Markdig", "1.9.0") / "lib/net8.0/Markdig.dll"
    return LATEST.command(compile_csharp("Markdown.cs", references=[library]), times)
