// Has the runtime bind the precompiled methods of some assemblies, and then has native_code_probe.c
// report on them. A file lists the methods, since compiling all the others would take minutes: an
// assembly, a token, and the signatures of the type arguments in hex.
using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Reflection;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Runtime.Loader;

Type[] numbers = [typeof(bool), typeof(char), typeof(sbyte), typeof(byte), typeof(short),
    typeof(ushort), typeof(int), typeof(uint), typeof(long), typeof(ulong), typeof(float),
    typeof(double)];
var simpleTypes = new Dictionary<int, Type>
{
    [0x18] = typeof(nint),
    [0x19] = typeof(nuint),
    [0x3e] = typeof(object),
};
for (int i = 0; i < numbers.Length; i++)
    simpleTypes[i + 2] = numbers[i];

var folder = Path.GetDirectoryName(args[1]);
AssemblyLoadContext.Default.Resolving += (context, name) =>
    Directory.GetFiles(folder, $"{name.Name}.dll").Select(context.LoadFromAssemblyPath)
        .FirstOrDefault();

foreach (var methods in File.ReadLines(args[0]).Select(line => line.Split('\t')).GroupBy(f => f[0]))
{
    var module = Assembly.Load(methods.Key).ManifestModule;
    foreach (string[] fields in methods)
        Prepare(module, int.Parse(fields[1]), Convert.FromHexString(fields[2]));
}
unsafe
{
    var probe = NativeLibrary.Load(Environment.GetEnvironmentVariable("CORECLR_PROFILER_PATH"));
    ((delegate* unmanaged<void>)NativeLibrary.GetExport(probe, "report"))();
}

void Prepare(Module module, int token, byte[] arguments)
{
    if (!arguments.All(element => simpleTypes.ContainsKey(element)))
        return;
    try
    {
        RuntimeHelpers.PrepareMethod(module.ResolveMethod(token).MethodHandle,
            Array.ConvertAll(arguments, element => simpleTypes[element].TypeHandle));
    }
    catch (Exception)
    {
        // Constraints, and references to assemblies that are absent, rule some methods out.
    }
}
