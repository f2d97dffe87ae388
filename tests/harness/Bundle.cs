// Usage: Bundle HOST FOLDER NAME OUTPUT_FOLDER RUNTIME_VERSION COMPRESSED
using System;
using System.IO;
using System.Linq;
using System.Runtime.InteropServices;
using Microsoft.NET.HostModel.AppHost;
using Microsoft.NET.HostModel.Bundle;

var (host, folder, name, output) = (args[0], args[1], args[2], args[3]);
HostWriter.CreateAppHost(host, Path.Combine(folder, name), name + ".dll");
var options = bool.Parse(args[5]) ? BundleOptions.EnableCompression : BundleOptions.None;
var bundler = new Bundler(name, output, options, OSPlatform.Linux,
                          RuntimeInformation.OSArchitecture, Version.Parse(args[4]));
var files = Directory.GetFiles(folder).Order().Select(f => new FileSpec(f, Path.GetFileName(f)));
bundler.GenerateBundle(files.ToList());
