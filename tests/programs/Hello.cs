System.Console.WriteLine($"Hello from .NET {System.Environment.Version.Major}");
