// A web service on a free loopback port, which it prints. It stops when standard input ends.
using System;
using System.Linq;
using System.Threading.Tasks;
using Microsoft.AspNetCore.Builder;
using Microsoft.Extensions.Logging;

record Order(int Id, string Customer, decimal Total);

static class WebShop
{
    static async Task<Order[]> ListOrders(int count)
    {
        await Task.Yield();
        return Enumerable.Range(0, count).Select(n => new Order(n, $"customer {n % 7}", n * 1.5m))
            .OrderBy(order => order.Customer).ToArray();
    }

    static async Task Main()
    {
        var builder = WebApplication.CreateSlimBuilder();
        builder.Logging.ClearProviders();
        var app = builder.Build();
        app.Urls.Add("http://127.0.0.1:0");
        app.MapGet("/orders/{count}", ListOrders);
        await app.StartAsync();
        Console.WriteLine(app.Urls.Single());
        await Task.Run(Console.In.ReadToEnd);
        await app.StopAsync();
    }
}
