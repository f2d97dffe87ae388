// Loads the library ImagePlugin in one of several ways, and runs it. Arguments: pairs of a way and
// a path. Prints how many methods the JIT compiled.
using System;
using System.IO;
using System.Reflection;
using System.Runtime.Loader;

for (int i = 0; i < args.Length; i += 2)
{
    string path = args[i + 1];
    Assembly plugin = args[i] switch
    {
        "default" => AssemblyLoadContext.Default.LoadFromAssemblyPath(path),
        "context" => new AssemblyLoadContext(null).LoadFromAssemblyPath(path),
        "collectible" => new AssemblyLoadContext(null, true).LoadFromAssemblyPath(path),
        "bytes" => Assembly.Load(File.ReadAllBytes(path)),
        _ => throw new ArgumentException(args[i]),
    };
    var run = plugin.GetType("ImagePlugin").GetMethod("Run").CreateDelegate<Func<int, long>>();
    Work.Repeat(60, () => Work.Sink = run(50_000));
}
Console.WriteLine(System.Runtime.JitInfo.GetCompiledMethodCount());
