using Shop;
using Xunit;

public class Tests
{
    // The benchmark sets this, to make the loops long.
    static readonly int Turns = int.Parse(Environment.GetEnvironmentVariable("TURNS") ?? "1000");

    [Fact]
    public void Small() => Assert.Equal(1, Till.Fee("xunit"));

    [Fact]
    public void HotLoop() => Assert.True(Till.Steps(7, Turns) > 0);

    [Fact]
    public void ParallelFor() => Assert.True(Till.StepsInParallel(100, Turns / 100) > 0);
}
