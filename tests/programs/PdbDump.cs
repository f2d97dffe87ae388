// Prints what System.Reflection.Metadata reads from an assembly's PDB.
using System;
using System.IO;
using System.IO.Compression;
using System.Linq;
using System.Reflection.Metadata;
using System.Reflection.Metadata.Ecma335;
using System.Reflection.PortableExecutable;
using System.Security.Cryptography;

using var image = new PEReader(File.OpenRead(args[0]));
if (!image.TryOpenAssociatedPortablePdb(
        args[0], path => File.Exists(path) ? File.OpenRead(path) : null, out var provider, out _))
    throw new FileNotFoundException("no PDB");
var pdb = provider.GetMetadataReader();
using var output = new StreamWriter(Console.OpenStandardOutput());

var id = new BlobContentId(pdb.DebugMetadataHeader.Id);
output.WriteLine($"id {id.Guid:N}-{id.Stamp:x8}");
var link = Custom(EntityHandle.ModuleDefinition, "CC110556-A091-4D38-9FEC-25AB9A351A6A");
output.WriteLine($"link {Hex(SHA256.HashData(link))}");

foreach (var handle in pdb.Documents)
{
    var document = pdb.GetDocument(handle);
    string algorithm = pdb.GetGuid(document.HashAlgorithm).ToString() switch
    {
        "406ea660-64cf-4c82-b6f0-42d48172a799" => "MD5:",
        "ff1816ec-aa5e-4d10-87f7-6f4963833460" => "SHA1:",
        "8829d00f-11b8-4213-878b-770e8597ac16" => "SHA256:",
        _ => "",
    };
    string hash = document.Hash.IsNil ? "" : algorithm + Hex(pdb.GetBlobBytes(document.Hash));
    output.WriteLine($"document {pdb.GetString(document.Name)} {hash}");
    byte[] source = Custom(handle, "0E8A571B-6926-466E-B4AD-8AB04611F5FE");
    if (source.Length == 0)
        continue;
    Stream content = new MemoryStream(source, 4, source.Length - 4);
    if (BitConverter.ToInt32(source) != 0)
        content = new DeflateStream(content, CompressionMode.Decompress);
    output.WriteLine($"source {Hex(SHA256.HashData(content))}");
}

var steps = pdb.MethodDebugInformation.ToLookup(
    handle => pdb.GetMethodDebugInformation(handle).GetStateMachineKickoffMethod(),
    handle => MetadataTokens.GetToken(handle.ToDefinitionHandle()));
foreach (var handle in pdb.MethodDebugInformation)
{
    var method = pdb.GetMethodDebugInformation(handle);
    int token = MetadataTokens.GetToken(handle.ToDefinitionHandle());
    output.WriteLine($"method {token:x8} step {steps[handle.ToDefinitionHandle()].LastOrDefault():x8}");
    var points = method.GetSequencePoints().ToArray();
    var visible = points.Where(point => !point.IsHidden).ToArray();
    int Line(int offset) =>
        visible.LastOrDefault(point => point.Offset <= offset, visible.FirstOrDefault()).StartLine;
    foreach (var point in points)
    {
        string span = point.IsHidden ? "hidden"
            : $"{point.StartLine}:{point.StartColumn}-{point.EndLine}:{point.EndColumn}";
        output.WriteLine($"{point.Offset} {MetadataTokens.GetRowNumber(point.Document)} {span}"
            + $" {Line(point.Offset)} {Line(point.Offset + 1)}");
    }
}

byte[] Custom(EntityHandle parent, string kind) =>
    pdb.GetCustomDebugInformation(parent).Select(pdb.GetCustomDebugInformation)
        .Where(row => pdb.GetGuid(row.Kind) == new Guid(kind))
        .Select(row => pdb.GetBlobBytes(row.Value)).FirstOrDefault([]);

static string Hex(byte[] bytes) => Convert.ToHexString(bytes).ToLowerInvariant();
