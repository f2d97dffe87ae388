// Loads two versions of Plugin, and gives the second three times the work of the first.
// Usage: Loader side-by-side|bytes|collectible FIRST SECOND [NATIVE_LIBRARY]
using System;
using System.Collections.Generic;
using System.IO;
using System.Reflection;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Runtime.Loader;
using static System.Runtime.CompilerServices.MethodImplOptions;

static class Loader
{
    static T Find<T>(Assembly plugin, string name) where T : Delegate =>
        plugin.GetType("Plugin").GetMethod(name).CreateDelegate<T>();

    [MethodImpl(NoInlining)]
    static void UseFirst(Assembly plugin, double time) =>
        Find<Action<Action>>(plugin, "Run")(() => Work.Spin(time));

    [MethodImpl(NoInlining)]
    static void UseSecond(Assembly plugin, double time) =>
        Find<Action<Action>>(plugin, "Run")(() => Work.Spin(time * 3));

    [MethodImpl(NoInlining)]
    static (WeakReference, nint) UseAndUnload(
        string path, Action<Assembly, double> use, nint callerAddress)
    {
        var context = new AssemblyLoadContext(null, isCollectible: true);
        var plugin = context.LoadFromAssemblyPath(path);
        use(plugin, 5);
        nint address = Find<Func<nint, nint>>(plugin, "Locate")(callerAddress);
        context.Unload();
        return (new WeakReference(context, trackResurrection: true), address);
    }

    // The runtime uses no address twice until it has used up a range that it reserves at start,
    // which is also where it maps precompiled images.
    public static void UseUpReservedAddresses()
    {
        string large = typeof(System.Xml.XmlReader).Assembly.Location;
        for (int i = 0; i < 300; i++)
        {
            string alias = File.CreateSymbolicLink($"large{i}.dll", large).FullName;
            new AssemblyLoadContext(null).LoadFromAssemblyPath(alias);
            File.Delete(alias);
        }
    }

    // Prints how many addresses held the code of both versions.
    static void Alternate(string[] paths, nint callerAddress)
    {
        UseUpReservedAddresses();
        HashSet<nint>[] addresses = [[], []];
        for (int round = 0; round < 40; round++)
        {
            int version = round % 2;
            var (context, address) =
                UseAndUnload(paths[version], version == 0 ? UseFirst : UseSecond, callerAddress);
            addresses[version].Add(address);
            // The code is freed a few collections after the context.
            for (int extra = 3; context.IsAlive || extra-- > 0;)
            {
                GC.Collect();
                GC.WaitForPendingFinalizers();
            }
        }
        addresses[0].IntersectWith(addresses[1]);
        Console.WriteLine(addresses[0].Count);
    }

    static void Main(string[] args)
    {
        switch (args[0])
        {
            case "side-by-side":
                AppDomain.CurrentDomain.AssemblyResolve += (_, _) => Assembly.LoadFile(args[2]);
                UseFirst(Assembly.LoadFrom(args[1]), 100);
                UseSecond(Assembly.Load("Plugin, Version=2.0.0.0"), 100);
                break;
            case "bytes":
                UseFirst(Assembly.Load(File.ReadAllBytes(args[1])), 50);
                UseSecond(Assembly.Load(File.ReadAllBytes(args[2])), 50);
                break;
            case "collectible":
                var library = NativeLibrary.Load(args[3]);
                Alternate(args[1..3], NativeLibrary.GetExport(library, "caller_address"));
                break;
        }
    }
}
