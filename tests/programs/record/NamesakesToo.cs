// A second file of Namesakes.cs.
using System.Runtime.CompilerServices;

file static class Local
{
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static long Run() => Work.Spin(40) + 2;
}

static class OtherFile
{
    public static long Run() => Local.Run() + 1;
}
