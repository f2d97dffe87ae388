// Built as two assemblies, for Twins.cs.
using System;

namespace Shop
{
    public class Item { }
    public struct Key { }
    public class Refusal : Exception { }

    public static class Counter
    {
        public static object Make() => new Item();
        public static void Refuse() => throw new Refusal();
    }
}
