// Goes past the limits of a recording, in the way that its first argument names.
using System;
using System.IO;
using System.Reflection;
using System.Runtime.CompilerServices;
using System.Threading;

struct Box<T>
{
}

static class Extremes
{
    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Descend(int left) => (left == 0 ? Work.Spin(100) : Descend(left - 1)) + 1;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Nest<T>(int left) => (left == 0 ? Work.Spin(100) : Nest<Box<T>>(left - 1)) + 1;

    // Each copy differs from the others in the unused end of its DOS header.
    static void LoadCopies(string path, int count)
    {
        byte[] image = File.ReadAllBytes(path);
        for (int i = 0; i < count; i++)
        {
            BitConverter.TryWriteBytes(image.AsSpan(0x30), i);
            Assembly.Load(image);
        }
    }

    static void Main(string[] words)
    {
        int count = int.Parse(words[1]);
        if (words[0] == "descend")
            new Thread(() => Descend(count), 64 << 20).Start();
        else if (words[0] == "nest")
            Nest<int>(count);
        else
            LoadCopies(words[2], count);
        Console.WriteLine("done");
    }
}
