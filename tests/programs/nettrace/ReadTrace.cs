// Prints what Microsoft's TraceEvent reads in a .nettrace file, as tests/tools/dump_nettrace.c does.
using System;
using System.Collections.Generic;
using System.IO;
using Microsoft.Diagnostics.Symbols;
using Microsoft.Diagnostics.Tracing;
using Microsoft.Diagnostics.Tracing.Etlx;
using Microsoft.Diagnostics.Tracing.EventPipe;
using Microsoft.Diagnostics.Tracing.Parsers.Clr;
using Microsoft.Diagnostics.Tracing.Stacks;

static class ReadTrace
{
    static void Print(string kind, TraceEvent data, long weight = 0)
    {
        var frames = new Stack<string>();
        for (var stack = data.CallStack(); stack != null; stack = stack.Caller)
        {
            var method = stack.CodeAddress.Method;
            frames.Push(method == null ? "!0" : $"{method.MethodModuleFile?.Name.ToLower()}!{method.MethodToken:x}");
        }
        Console.WriteLine($"{kind} {data.ThreadID} 1 {weight} {string.Join(';', frames)}");
    }

    static void Main(string[] args)
    {
        string index = TraceLog.CreateFromEventPipeDataFile(args[0], Path.GetFileName(args[0]) + ".etlx");
        using var log = new TraceLog(index);
        foreach (var data in log.Events)
        {
            if (data.ProviderName == SampleProfilerTraceEventParser.ProviderName)
            {
                Print("wall", data);
                if (data.EventData()[0] == (byte)ClrThreadSampleType.Managed)
                    Print("cpu", data);
            }
            else if (data is GCAllocationTickTraceData allocation)
                Print("alloc", data, allocation.AllocationAmount64);
            else if (data is ExceptionTraceData)
                Print("exceptions", data, 1);
            else if (data is ContentionStartTraceData)
                Print("locks", data);
            else if (data is GCStartTraceData collection)
                Console.WriteLine($"gc {collection.Depth}");
        }

        // The times that `dotnet-trace report` and `convert` show.
        var source = new MutableTraceEventStackSource(log) { OnlyManagedCodeStacks = true };
        using var symbols = new SymbolReader(TextWriter.Null, "");
        new SampleProfilerThreadTimeComputer(log, symbols) { IncludeEventSourceEvents = false }
            .GenerateThreadTimeStacks(source);
        double time = 0;
        source.ForEach(sample => time += sample.Metric);
        Console.WriteLine($"nanoseconds {time * 1e6:F0}");
        Console.WriteLine($"dropped {log.EventsLost}");
        Console.WriteLine($"start {new DateTimeOffset(log.SessionStartTime).ToUnixTimeMilliseconds()}");
    }
}
