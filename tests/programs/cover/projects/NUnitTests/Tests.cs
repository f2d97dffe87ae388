using NUnit.Framework;

public class Tests
{
    [Test]
    public void Small() => Assert.That(Shop.Till.Fee("nunit"), Is.EqualTo(2));
}
