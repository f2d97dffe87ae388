// A second implementation of docs/names.md for ordinary methods. It writes a line for each method:
// its name; "=N" when it must read as the method N lines away; or "?" when it has no opinion.
using System.Collections.Generic;
using System.Collections.Immutable;
using System.IO;
using System.Linq;
using System.Reflection;
using System.Reflection.Metadata;
using System.Reflection.Metadata.Ecma335;
using System.Text.RegularExpressions;

// A type before its arguments are known.
record TypeName(string Namespace, string[] Path)
{
    public static TypeName Of(string text) => new("", [text]);

    public string With(string[] arguments)
    {
        var parts = new List<string>();
        for (int i = 0; i < Path.Length; i++)
        {
            int tick = Path[i].LastIndexOf('`'), arity = 0;
            bool hasArity = tick >= 0 && int.TryParse(Path[i][(tick + 1)..], out arity);
            int taken = i + 1 == Path.Length ? arguments.Length : int.Min(arity, arguments.Length);
            parts.Add((hasArity ? Path[i][..tick] : Path[i]) + MethodNames.List(arguments[..taken]));
            arguments = arguments[taken..];
        }
        return string.Join('.', parts);
    }
}

class MethodNames(MetadataReader reader) : ISignatureTypeProvider<TypeName, object>
{
    static readonly Dictionary<string, string> Keywords =
        ("Void void,Boolean bool,Char char,SByte sbyte,Byte byte,Int16 short,UInt16 ushort,"
        + "Int32 int,UInt32 uint,Int64 long,UInt64 ulong,Single float,Double double,String string,"
        + "IntPtr nint,UIntPtr nuint,Object object,Decimal decimal")
        .Split(',').Select(pair => pair.Split(' ')).ToDictionary(pair => pair[0], pair => pair[1]);

    string[] classParameters, methodParameters;
    bool sawGenerated, qualifies;

    public static string List(string[] items) =>
        items.Length == 0 ? "" : $"<{string.Join(", ", items)}>";

    public void Write(TextWriter output)
    {
        var kickoffs = Kickoffs();
        var methods = reader.MethodDefinitions.Select(reader.GetMethodDefinition);
        object Key(MethodDefinition method) => (method.GetDeclaringType(), method.Name, Describe(method));
        var alike = methods.ToLookup(Key);
        foreach (var handle in reader.MethodDefinitions)
        {
            var method = reader.GetMethodDefinition(handle);
            if (reader.StringComparer.Equals(method.Name, "MoveNext") && kickoffs.TryGetValue(
                string.Join('+', Name(method.GetDeclaringType()).Path), out int row))
                output.WriteLine($"={row - MetadataTokens.GetRowNumber(handle)}");
            else
                output.WriteLine(Describe(method, alike[Key(method)].Count() > 1));
        }
    }

    // The row of each method that names a state machine in an attribute, by that type's path.
    Dictionary<string, int> Kickoffs()
    {
        var found = new List<(string Path, int Row)>();
        foreach (var attribute in reader.CustomAttributes.Select(reader.GetCustomAttribute))
        {
            var value = reader.GetBlobReader(attribute.Value);
            if (attribute.Parent.Kind != HandleKind.MethodDefinition || value.Length < 12
                || value.ReadUInt16() != 1 || !value.TryReadCompressedInteger(out int size)
                || size != value.RemainingBytes - 2)
                continue;
            string type = value.ReadUTF8(size).Replace("\\", "");
            if (type.Contains("+<") && type.Contains(">d"))
                found.Add((type[(type.LastIndexOf('.', type.IndexOf('+')) + 1)..],
                    MetadataTokens.GetRowNumber(attribute.Parent)));
        }
        return found.GroupBy(pair => pair.Path).Where(group => group.Count() == 1)
            .ToDictionary(group => group.Key, group => group.First().Row);
    }

    string[] Names(GenericParameterHandleCollection parameters) =>
        parameters.Select(p => reader.GetString(reader.GetGenericParameter(p).Name)).ToArray();

    string Describe(MethodDefinition method, bool isQualified = false)
    {
        (sawGenerated, qualifies) = (false, isQualified);
        var type = Name(method.GetDeclaringType());
        string name = reader.GetString(method.Name);
        classParameters =
            Names(reader.GetTypeDefinition(method.GetDeclaringType()).GetGenericParameters());
        methodParameters = Names(method.GetGenericParameters());
        var signature = method.DecodeSignature(this, null);
        var parameters = signature.ParameterTypes.Select(Short).ToArray();
        foreach (var parameter in method.GetParameters().Select(reader.GetParameter))
        {
            int i = parameter.SequenceNumber - 1;
            var way = parameter.Attributes & (ParameterAttributes.In | ParameterAttributes.Out);
            if (i >= 0 && parameters[i].StartsWith("ref ")
                && way is ParameterAttributes.In or ParameterAttributes.Out)
                parameters[i] = way.ToString().ToLowerInvariant() + parameters[i][3..];
        }
        if (signature.Header.CallingConvention == SignatureCallingConvention.VarArgs)
            parameters = [.. parameters, "__arglist"];

        if (sawGenerated || type.Path[^1].Contains('@') || name.StartsWith("op_")
            || name.IndexOfAny(['<', '.', '-'], name.StartsWith('.') ? 1 : 0) >= 0)
            return "?";
        if (name is ".ctor" or ".cctor")
            name = (name == ".ctor" ? "" : "static ") + TypeName.Of(type.Path[^1]).With([]);
        else if (method.Attributes.HasFlag(MethodAttributes.SpecialName)
            && name.Split('_', 2) is [("get" or "set" or "add" or "remove") and var verb, var rest])
            name = $"{rest}.{verb}";
        return $"{type.Namespace}{(type.Namespace == "" ? "" : ".")}{type.With(classParameters)}"
            + $".{name}{List(methodParameters)}({string.Join(", ", parameters)})";
    }

    TypeName Nest(TypeName outer, StringHandle space, StringHandle name)
    {
        string text = reader.GetString(name);
        sawGenerated |= text.StartsWith('<') || text.StartsWith("VB$State");
        return new(outer?.Namespace ?? reader.GetString(space), [.. outer?.Path ?? [], text]);
    }

    TypeName Name(TypeDefinitionHandle handle)
    {
        var type = reader.GetTypeDefinition(handle);
        var outer = type.GetDeclaringType();
        return Nest(outer.IsNil ? null : Name(outer), type.Namespace, type.Name);
    }

    TypeName Name(TypeReferenceHandle handle)
    {
        var type = reader.GetTypeReference(handle);
        bool isNested = type.ResolutionScope.Kind == HandleKind.TypeReference;
        return Nest(isNested ? Name((TypeReferenceHandle)type.ResolutionScope) : null,
            type.Namespace, type.Name);
    }

    TypeName ArrayOf(TypeName element, string brackets)
    {
        string text = Short(element);
        return TypeName.Of(text.Insert(Regex.Match(text, @"(\[[,*]*\])*$").Index, brackets));
    }

    string Short(TypeName type) =>
        type is ("System", [var name]) && Keywords.TryGetValue(name, out string keyword)
            ? keyword : Prefix(type) + type.With([]);

    string Prefix(TypeName type) => qualifies && type.Namespace != "" ? type.Namespace + "." : "";

    public TypeName GetPrimitiveType(PrimitiveTypeCode code) => new("System", [code.ToString()]);
    public TypeName GetTypeFromDefinition(MetadataReader r, TypeDefinitionHandle h, byte k) => Name(h);
    public TypeName GetTypeFromReference(MetadataReader r, TypeReferenceHandle h, byte k) => Name(h);
    public TypeName GetTypeFromSpecification(
        MetadataReader r, object c, TypeSpecificationHandle h, byte k) => TypeName.Of("?");
    public TypeName GetSZArrayType(TypeName type) => ArrayOf(type, "[]");
    public TypeName GetArrayType(TypeName type, ArrayShape shape) =>
        ArrayOf(type, $"[{(shape.Rank == 1 ? "*" : new string(',', shape.Rank - 1))}]");
    public TypeName GetByReferenceType(TypeName type) => TypeName.Of("ref " + Short(type));
    public TypeName GetPointerType(TypeName type) => TypeName.Of(Short(type) + "*");
    public TypeName GetPinnedType(TypeName type) => type;
    public TypeName GetModifiedType(TypeName modifier, TypeName type, bool isRequired) => type;
    public TypeName GetGenericTypeParameter(object c, int i) => TypeName.Of(classParameters[i]);
    public TypeName GetGenericMethodParameter(object c, int i) => TypeName.Of(methodParameters[i]);

    public TypeName GetGenericInstantiation(TypeName type, ImmutableArray<TypeName> arguments) =>
        TypeName.Of(type is ("System", ["Nullable`1"])
            ? Short(arguments[0]) + "?" : Prefix(type) + type.With(arguments.Select(Short).ToArray()));

    public TypeName GetFunctionPointerType(MethodSignature<TypeName> signature) =>
        TypeName.Of((signature.Header.CallingConvention == 0 ? "delegate*" : "delegate* unmanaged")
            + List(signature.ParameterTypes.Append(signature.ReturnType).Select(Short).ToArray()));
}
