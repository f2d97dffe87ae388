// Methods of every shape. Each "//=" comment is a name that the assembly must have, and "//R2R"
// one that its precompiled code must have.
using System;
using System.Collections;
using System.Collections.Generic;
using System.Runtime.CompilerServices;
using System.Threading.Tasks;

Console.WriteLine(new Shop.Cart(1).Use()); //= Program.Main(string[])
Array.ForEach(args, word => Console.Write(word)); //= Program.Main.lambda#1(string)

namespace Depot
{
    public class Item { }
    public interface IPriced { int Price { get; } }
}

namespace Shop
{
    public class Item { }
    public interface IPriced { int Price { get; } }

    public class Shelf : IPriced, Depot.IPriced
    {
        int IPriced.Price => 1; //= Shop.Shelf.Shop.IPriced.Price.get()
        int Depot.IPriced.Price => 2; //= Shop.Shelf.Depot.IPriced.Price.get()
        public async Task Add(Item[] items, int n) => await Task.Yield(); //=2 Shop.Shelf.Add(Shop.Item[], int)
        public void Add(Depot.Item[] items, int n) { } //= Shop.Shelf.Add(Depot.Item[], int)
        public void Add(Depot.Item[,][] items, int[][,,] n) { } //= Shop.Shelf.Add(Item[,][], int[][,,])
    }

    public struct Money : IComparable<Money>
    {
        public static Money operator +(Money a, Money b) => a; //= Shop.Money.operator +(Money, Money)
        public static Money operator checked +(Money a, Money b) => b; //= Shop.Money.operator checked +(Money, Money)
        public static implicit operator int(Money a) => 1; //= Shop.Money.implicit operator int(Money)
        public static explicit operator long(Money a) => 2; //= Shop.Money.explicit operator long(Money)
        int IComparable<Money>.CompareTo(Money other) => 0; //= Shop.Money.IComparable<Money>.CompareTo(Money)
    }

    public class Box<TKey, TValue> : IEnumerable<KeyValuePair<TKey, TValue>>
    {
        public class Lid<TSeal>
        {
            public TSeal Close(TKey key, TSeal seal) => seal; //= Shop.Box<TKey, TValue>.Lid<TSeal>.Close(TKey, TSeal)
            //R2R Shop.Box<int, Money>.Lid<long>.Close(int, long)
        }

        [MethodImpl(MethodImplOptions.NoInlining)]
        public void Put(TKey key, TValue[] values) { } //= Shop.Box<TKey, TValue>.Put(TKey, TValue[])
        //R2R Shop.Box<int, Money>.Put(int, Money[])
        //R2R Shop.Box<TKey, TValue>.Put(TKey, TValue[])

        [MethodImpl(MethodImplOptions.NoInlining)]
        public TOut Map<TIn, TOut>(TIn input, TOut output) => output; //R2R Shop.Box<int, Money>.Map<TIn, byte>(TIn, byte)

        public async Task<T> FetchAsync<T>(T value) //R2R Shop.Box<int, Money>.FetchAsync<double>(double)
        {
            await Task.Yield();
            return value;
        }

        public Func<T> Later<T>(T value) => () => value; //R2R Shop.Box<int, Money>.Later<short>.lambda#1()

        IEnumerator<KeyValuePair<TKey, TValue>> IEnumerable<KeyValuePair<TKey, TValue>>.GetEnumerator()
        {
            //=2 Shop.Box<TKey, TValue>.IEnumerable<KeyValuePair<TKey, TValue>>.GetEnumerator()
            yield break;
        }

        IEnumerator IEnumerable.GetEnumerator() => null; //= Shop.Box<TKey, TValue>.IEnumerable.GetEnumerator()
    }

    file class Hidden
    {
        public void Peek() { } //= Shop.Hidden.Peek()
    }

    public class Cart
    {
        static Cart() { } //= Shop.Cart.static Cart()
        public Cart(int size) => Count = size; //= Shop.Cart.Cart(int)

        public int Count { get; set; } //= Shop.Cart.Count.get()
        public Item this[int index] { set { } } //= Shop.Cart.Item.set(int, Item)
        public event Action Changed { add { } remove { } } //= Shop.Cart.Changed.add(Action)
        public int get_Plain() => 1; //= Shop.Cart.get_Plain()
        public void Größe(int? a, (int, string) b) { } //= Shop.Cart.Größe(int?, ValueTuple<int, string>)
        public void Pass(ref int a, out decimal b, in Money c) => b = 0; //= Shop.Cart.Pass(ref int, out decimal, in Money)
        public unsafe void Raw(byte** a, int[,] b, nint[][] c, delegate*<int, void> d) { } //= Shop.Cart.Raw(byte**, int[,], nint[][], delegate*<int, void>)
        public void Walk(Dictionary<int, Item>.Enumerator e) { } //= Shop.Cart.Walk(Dictionary<int, Item>.Enumerator)

        public int Total(List<Item> items) //= Shop.Cart.Total(List<Item>)
        {
            int sum = 0;
            items.RemoveAll(item => item == null); //= Shop.Cart.Total.lambda#1(Item)
            items.RemoveAll(item => ++sum > 9); //= Shop.Cart.Total.lambda#2(Item)
            Task.Run(async () => await Task.Yield()); //=2 Shop.Cart.Total.lambda#3()
            return sum;
        }

        public int Weigh(int grams)
        {
            int Scale(int by) => grams * by; //= Shop.Cart.Weigh.Scale(int)
            async Task Wait() => await Task.Yield(); //=2 Shop.Cart.Weigh.Wait()
            Wait().Wait();
            return Scale(2);
        }

        public async Task LoadAsync(int id) => await Task.Yield(); //=2 Shop.Cart.LoadAsync(int)
        public async Task LoadAsync(string name) => await Task.Yield(); //=2 Shop.Cart.LoadAsync(string)

        public IEnumerable<int> Numbers(int limit) //=2 Shop.Cart.Numbers(int)
        {
            //= Shop.Cart.Numbers(int).IDisposable.Dispose()
            for (int i = 0; i < limit; i++)
                yield return i;
        }

        public async IAsyncEnumerable<int> Stream() //=2 Shop.Cart.Stream()
        {
            await Task.Yield();
            yield return 1;
        }

        // These must only differ from each other.
        public Func<int> Twin(int a) => () => 1;
        public Func<int> Twin(long a) => () => 2;

        public int Blocks(int a)
        {
            Func<int> first, second;
            { int Step() => 1; first = Step; }
            { int b = a; int Step() => b; second = Step; }
            { int c = a; int Step() => c; return first() + second() + ((Func<int>)Step)(); }
        }

        public int Guarded(int divisor)
        {
            try
            {
                return Count / divisor; // line of the division
            }
            catch (DivideByZeroException)
            {
                Console.Error.WriteLine(divisor); // line of the handler
                throw;
            }
        }

        public object Use()
        {
            var box = new Box<int, Money>();
            box.Put(1, null);
            box.FetchAsync(1.5).Wait();
            new Box<int, string>().Put(1, null);
            return (box.Map("a", (byte)1), box.Later((short)1)(),
                new Box<int, Money>.Lid<long>().Close(1, 2), new List<Money> { default });
        }
    }
}
