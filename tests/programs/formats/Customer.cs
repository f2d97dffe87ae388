// Instantiates the generics of other assemblies over a type of its own.
using System.Collections.Generic;
using Shop;

var box = new Box<Coin, Money>();
box.Put(new Coin(), null);
box.FetchAsync(new Coin()).Wait();
System.Console.WriteLine(new List<Coin> { box.Map(1, new Coin()) });

struct Coin { }
