// Compiles the sources and references listed in the file $INPUTS, and writes the assembly to $OUTPUT.
using Microsoft.CodeAnalysis;
using Microsoft.CodeAnalysis.CSharp;
using Xunit;

public class Tests
{
    [Fact]
    public void Compile()
    {
        var inputs = File.ReadAllLines(Environment.GetEnvironmentVariable("INPUTS")).Select(line => line.Split('"')[1]).ToList();
        var compilation = CSharpCompilation.Create(
            "Generated",
            inputs.Where(path => path.EndsWith(".cs")).Select(path => CSharpSyntaxTree.ParseText(File.ReadAllText(path))),
            inputs.Where(path => path.EndsWith(".dll")).Select(path => MetadataReference.CreateFromFile(path)),
            new CSharpCompilationOptions(OutputKind.DynamicallyLinkedLibrary, deterministic: true));
        using var output = File.Create(Environment.GetEnvironmentVariable("OUTPUT"));
        Assert.True(compilation.Emit(output).Success);
    }
}
