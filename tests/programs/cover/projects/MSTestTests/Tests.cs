using Microsoft.VisualStudio.TestTools.UnitTesting;

[TestClass]
public class Tests
{
    [TestMethod]
    public void Small() => Assert.AreEqual(3, Shop.Till.Fee("mstest"));
}
