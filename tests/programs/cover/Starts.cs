// Code that the runtime starts by itself, and methods that it fails to start. Run without Shop.dll.
using System;
using System.CodeDom.Compiler;
using System.IO;
using System.Runtime.CompilerServices;

static class Starts
{
    static int sink;

    [ModuleInitializer]
    internal static void Initialize() => sink++; // module initializer

    static class Sound
    {
        public static readonly int Value;

        static Sound() => Value = 1; // static constructor
    }

    static class Broken
    {
        public static readonly int Value;

        static Broken() => Value = int.Parse("");
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Uncompilable() => Shop.Cart.Discount(1); // uncompilable

    static void Afterwards() => sink++;

    static void Catcher()
    {
        try
        {
            Uncompilable();
        }
        catch (FileNotFoundException)
        {
            System.Threading.Thread.Sleep(200);
        }
        Afterwards();
    }

    static void Outer()
    {
        Catcher();
        Afterwards();
    }

    static void Main()
    {
        try
        {
            sink += Sound.Value;
            sink += Broken.Value; // failed to initialize
            sink++; // never
        }
        catch (TypeInitializationException)
        {
        }
        Outer();
    }
}

partial class Client
{
    public int Written() => 1; // written part
}

[GeneratedCode("tool", "1")]
class Proxy
{
    public int Made() => 2; // generated type
}
