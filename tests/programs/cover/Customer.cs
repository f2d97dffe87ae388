using System;

// The call is small enough to be inlined, even ahead of time.
Console.WriteLine(Shop.Cart.Discount(int.Parse(args[0])));
