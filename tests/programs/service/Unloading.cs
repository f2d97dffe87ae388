// Unloads collectible assemblies as fast as it can, until its input ends.
using System;
using System.Collections.Generic;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;
using System.Runtime.Loader;
using System.Threading;
using System.Web;

public static class Unloading
{
    struct Pair { }

    static volatile bool isOver;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void LoadAndUnload()
    {
        var context = new AssemblyLoadContext(null, isCollectible: true);
        var copy = context.LoadFromAssemblyPath(typeof(Unloading).Assembly.Location);
        Activator.CreateInstance(typeof(List<>).MakeGenericType(copy.GetType("Unloading+Pair")));
        context.LoadFromAssemblyPath(typeof(HttpUtility).Assembly.Location)
            .GetType(typeof(HttpUtility).FullName).GetMethod("HtmlDecode", [typeof(string)])
            .Invoke(null, ["text"]);
        context.Unload();

        var method = new DynamicMethod("Fleeting", null, null);
        method.GetILGenerator().Emit(OpCodes.Ret);
        method.CreateDelegate<Action>()();
    }

    static void Main()
    {
        new Thread(() => isOver = Console.ReadLine() == null).Start();
        for (Console.WriteLine("{}"); !isOver; GC.WaitForPendingFinalizers())
        {
            for (int i = 0; i < 3; i++)
                LoadAndUnload();
            GC.Collect();
        }
    }
}
