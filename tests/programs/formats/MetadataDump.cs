// What System.Reflection.Metadata reads in assemblies, to compare with tests/tools/image_dump.c.
using System;
using System.IO;
using System.Linq;
using System.Reflection.Metadata;
using System.Reflection.Metadata.Ecma335;
using System.Reflection.PortableExecutable;

using var output = new StreamWriter(Console.OpenStandardOutput(), bufferSize: 1 << 16);
foreach (string path in args[1..])
{
    using var pe = new PEReader(File.OpenRead(path));
    var reader = pe.GetMetadataReader(MetadataReaderOptions.None);
    if (args[0] == "names")
    {
        new MethodNames(reader).Write(output);
        continue;
    }
    WriteIdentity(pe, reader);
    WriteTables(reader);
}

static string Hex(ReadOnlySpan<byte> bytes) => Convert.ToHexString(bytes).ToLowerInvariant();

static string Token(EntityHandle handle) =>
    handle.IsNil ? "0" : MetadataTokens.GetToken(handle).ToString("x");

void WriteIdentity(PEReader pe, MetadataReader reader)
{
    var assembly = reader.GetAssemblyDefinition();
    string mvid = Hex(reader.GetGuid(reader.GetModuleDefinition().Mvid).ToByteArray());
    output.WriteLine($"assembly {reader.GetString(assembly.Name)} {assembly.Version} {mvid}");
    string path = "", id = "", checksum = "";
    int portable = 0, embedded = 0;
    foreach (var entry in pe.ReadDebugDirectory())
    {
        if (entry.Type == DebugDirectoryEntryType.EmbeddedPortablePdb)
            embedded = 1;
        if (entry.Type == DebugDirectoryEntryType.PdbChecksum)
        {
            var data = pe.ReadPdbChecksumDebugDirectoryData(entry);
            checksum = $"{data.AlgorithmName}:{Hex(data.Checksum.AsSpan())}";
        }
        if (entry.Type != DebugDirectoryEntryType.CodeView)
            continue;
        var view = pe.ReadCodeViewDebugDirectoryData(entry);
        if (view.Path.EndsWith(".ni.pdb"))
            continue;
        (path, portable) = (view.Path, entry.IsPortableCodeView ? 1 : 0);
        id = Hex(view.Guid.ToByteArray())
            + Hex(BitConverter.GetBytes(portable == 1 ? entry.Stamp : (uint)view.Age));
    }
    output.WriteLine($"pdb {path} {id} {checksum} {portable} {embedded}");
}

void WriteTables(MetadataReader reader)
{
    foreach (var table in Enum.GetValues<TableIndex>().Where(t => reader.GetTableRowCount(t) > 0))
        output.WriteLine(
            $"table {(int)table} {reader.GetTableRowCount(table)} {reader.GetTableRowSize(table)}");
    foreach (var type in reader.TypeDefinitions.Select(reader.GetTypeDefinition))
        output.WriteLine($"type {reader.GetString(type.Namespace)} {reader.GetString(type.Name)} "
            + $"{Token(type.BaseType)} {Token(type.GetDeclaringType())} "
            + $"{type.GetMethods().Count} {type.GetGenericParameters().Count}");
    foreach (var method in reader.MethodDefinitions.Select(reader.GetMethodDefinition))
        WriteMethod(method.Name, method.GetDeclaringType(), method.RelativeVirtualAddress,
            method.GetCustomAttributes().Count, method.Signature);
    foreach (var member in reader.MemberReferences.Select(reader.GetMemberReference))
        WriteMethod(member.Name, member.Parent, 0, member.GetCustomAttributes().Count,
            member.Signature);
    foreach (var attribute in reader.CustomAttributes.Select(reader.GetCustomAttribute))
        output.WriteLine($"attribute {Token(attribute.Parent)} {Token(attribute.Constructor)} "
            + reader.GetBlobReader(attribute.Value).Length);

    void WriteMethod(StringHandle name, EntityHandle parent, int rva, int count, BlobHandle blob) =>
        output.WriteLine($"method {reader.GetString(name)} {Token(parent)} {rva:x} {count} "
            + Hex(reader.GetBlobBytes(blob)));
}
