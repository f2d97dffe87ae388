// Has the JIT throw once, and then keeps the runtime busy on the same thread.
using System;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;

static class FailedCompilation
{
    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Afterwards() => Work.Repeat(500, () =>
    {
        try
        {
            throw new InvalidOperationException();
        }
        catch (InvalidOperationException)
        {
            Work.Sink++;
        }
    });

    static void Main()
    {
        var method = new DynamicMethod("Invalid", null, null);
        method.GetILGenerator().Emit(OpCodes.Pop);
        try
        {
            method.CreateDelegate<Action>()();
        }
        catch (InvalidProgramException exception)
        {
            Console.WriteLine(exception.GetType().Name);
        }
        Afterwards();
        Work.Sink++;
    }
}
