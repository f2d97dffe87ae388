// Types that differ only by their assembly, and exceptions that differ only by their outer type.
extern alias North;
extern alias South;

using System;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;
using System.Runtime.Loader;
using static System.Runtime.CompilerServices.MethodImplOptions;

struct Own { }
class Cart { public class Failure : Exception { public Failure(string why = "") { } } }
class Order { public class Failure : Exception { } public class Late : Exception { } }
class Result { public class Failure { } public class Late { } }

static class Twins
{
    static object kept;

    [MethodImpl(NoInlining)]
    static long Over<T>() => Work.Spin(40) + 1;

    // It is also compiled by the JIT when it has been precompiled.
    [MethodImpl(NoInlining)]
    static long Often<T>() => Work.Spin(2) + 1;

    static void Allocate(Func<object> make)
    {
        for (long end = GC.GetAllocatedBytesForCurrentThread() + 4_000_000;
             GC.GetAllocatedBytesForCurrentThread() < end;)
            kept = make();
    }

    static Func<object> Emitted(string assembly)
    {
        Type type = AssemblyBuilder.DefineDynamicAssembly(new(assembly), AssemblyBuilderAccess.Run)
            .DefineDynamicModule(assembly).DefineType("Made.Proxy").CreateType();
        return () => Activator.CreateInstance(type);
    }

    static Exception EmittedLate() => (Exception)Activator.CreateInstance(AssemblyBuilder
        .DefineDynamicAssembly(new("Made"), AssemblyBuilderAccess.Run).DefineDynamicModule("Made")
        .DefineType("Late", default, typeof(Exception)).CreateType());

    static void Catch(int times, Action action)
    {
        while (times-- > 0)
            try { action(); } catch (Exception) { }
    }

    static void Either(bool isCart)
    {
        if (isCart)
            throw new Cart.Failure($"at {kept}");
        throw new Order.Failure();
    }

    static void Raise(Exception exception) => throw exception;

    [MethodImpl(AggressiveInlining)]
    static void RefuseOrder(bool isDue)
    {
        if (isDue)
            throw new Order.Failure();
    }

    // A trace does not say that RefuseOrder is inlined here.
    static void AfterOrder(bool isDue)
    {
        RefuseOrder(isDue);
        throw new Cart.Failure();
    }

    static void Main()
    {
        Over<North::Shop.Key>();
        Over<South::Shop.Key>();
        for (int i = 0; i < 200; i++)
        {
            Often<North::Shop.Key>();
            Often<ValueTuple<Own>>(); // of an assembly that forwards it
        }

        Catch(1, North::Shop.Counter.Refuse);
        Catch(2, () => throw new South::Shop.Refusal());
        Catch(3, () => Raise(new Order.Late()));
        Catch(10, () => throw new Cart.Failure());
        Catch(20, () => throw new Order.Failure());
        Catch(100, () => Raise(new Cart.Failure()));
        Catch(4, () => Either(true));
        Catch(5, () => Either(false));
        Catch(6, () => AfterOrder(true));

        Allocate(North::Shop.Counter.Make);
        Allocate(South::Shop.Counter.Make);
        Allocate(() => new North::Shop.Key[10]);
        Allocate(Emitted("East"));
        Allocate(Emitted("West"));
        Type again = new AssemblyLoadContext("again")
            .LoadFromAssemblyPath(typeof(North::Shop.Key).Assembly.Location).GetType("Shop.Key");
        Allocate(() => Array.CreateInstance(again, 10));

        Catch(7, () => Raise(EmittedLate()));
        Catch(30, () => throw new Order.Late());
    }
}
