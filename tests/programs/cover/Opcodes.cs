// Prints the runtime's own table of IL instructions, and counts the bodies in the given assemblies.
using System;
using System.IO;
using System.Linq;
using System.Reflection.Emit;
using System.Reflection.Metadata;
using System.Reflection.PortableExecutable;

foreach (var field in typeof(OpCodes).GetFields())
    if (field.GetValue(null) is OpCode { OpCodeType: not OpCodeType.Nternal } code)
        Console.WriteLine($"{(code.Value & 0xff) + (code.Size - 1) * 0x100} {code.Name} {code.OperandType} {code.FlowControl}");

Console.WriteLine(args.Sum(path =>
{
    using var image = new PEReader(File.OpenRead(path));
    var metadata = image.GetMetadataReader();
    return metadata.MethodDefinitions.Count(method => metadata.GetMethodDefinition(method).RelativeVirtualAddress != 0);
}));
