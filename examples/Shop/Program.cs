// Prices a day's orders, and is slower than it should be. The profile shows the two reasons.
using System.Text.Json;
using System.Text.RegularExpressions;

namespace Shop;

record Product(string Code, decimal Price);

record Item(string Code, int Quantity);

record Order(string Coupon, List<Item> Items);

class Catalog(int size)
{
    readonly List<Product> products =
        [.. Enumerable.Range(0, size).Select(n => new Product($"P{n:D5}", 1 + n % 90))];

    // The first reason: a search through a list, where a dictionary would do.
    public Product Find(string code) => products.First(product => product.Code == code);
}

class Cart(Catalog catalog)
{
    public decimal Total(List<Item> items) =>
        items.Sum(item => catalog.Find(item.Code).Price * item.Quantity);

    // The second reason: the expression is compiled again for every order.
    public static decimal Discount(string coupon)
    {
        var match = new Regex(@"^SAVE(\d{1,2})$", RegexOptions.Compiled).Match(coupon);
        return match.Success ? decimal.Parse(match.Groups[1].Value) / 100 : 0;
    }
}

static class Program
{
    const int Products = 5000;

    static IEnumerable<string> ReceiveOrders(int count)
    {
        var random = new Random(1);
        for (int n = 0; n < count; n++)
        {
            var items = Enumerable.Range(0, 60)
                .Select(_ => new Item($"P{random.Next(Products):D5}", random.Next(1, 5)));
            yield return JsonSerializer.Serialize(new Order($"SAVE{n % 30}", [.. items]));
        }
    }

    static void Main()
    {
        var cart = new Cart(new Catalog(Products));
        decimal revenue = 0;
        foreach (string message in ReceiveOrders(800))
        {
            var order = JsonSerializer.Deserialize<Order>(message)!;
            decimal total = cart.Total(order.Items);
            decimal discount = Cart.Discount(order.Coupon);
            revenue += total * (1 - discount);
        }
        Console.WriteLine($"Revenue: {revenue:N2}");
    }
}
