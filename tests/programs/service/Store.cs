// A web service on a free loopback port, which it prints. It stops when standard input ends.
// Each request allocates and takes a lock, and one in a hundred throws and catches.
using System;
using System.Collections.Generic;
using System.Linq;
using System.Threading.Tasks;
using Microsoft.AspNetCore.Builder;
using Microsoft.Extensions.Logging;

record Item(int Id, string Name, decimal Price);

static class Store
{
    static readonly Dictionary<int, long> Visits = new();

    static long Visit(int page)
    {
        lock (Visits)
            return Visits[page] = Visits.GetValueOrDefault(page) + 1;
    }

    static int PageSize(long visit)
    {
        try
        {
            return int.Parse(visit % 100 == 0 ? "many" : "20");
        }
        catch (FormatException)
        {
            return 20;
        }
    }

    static async Task<Item[]> ListItems(int page)
    {
        await Task.Yield();
        return Enumerable.Range(page, PageSize(Visit(page)))
            .Select(n => new Item(n, $"item {n % 7}", n * 1.5m)).OrderBy(item => item.Name).ToArray();
    }

    static async Task Main()
    {
        var builder = WebApplication.CreateSlimBuilder();
        builder.Logging.ClearProviders();
        var app = builder.Build();
        app.Urls.Add("http://127.0.0.1:0");
        app.MapGet("/items/{page}", ListItems);
        await app.StartAsync();
        Console.WriteLine($"{app.Urls.Single()}/items/1");
        Console.In.ReadToEnd();
        await app.StopAsync();
    }
}
