[System.CodeDom.Compiler.GeneratedCode("tool", "1")]
partial class Client
{
    public int Made() => 2;
}
