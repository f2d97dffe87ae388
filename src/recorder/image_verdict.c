#include "recorder/image_verdict.h"

#include "formats/readytorun.h"
#include "os/registers.h"

static const struct {
    enum image_use use;
    const char *reason, *remedy;
} wording[] = {
    [REASON_USED] = {IMAGE_USED, "the runtime accepted its precompiled code", ""},
    [REASON_IL_ONLY] = {IMAGE_NONE, "it holds only IL, with no ReadyToRun header",
                        "publish with -p:PublishReadyToRun=true to start faster"},
    [REASON_NO_METHODS] = {IMAGE_NONE, "it has no methods to precompile", ""},
    [REASON_EMITTED] = {IMAGE_NONE, "it was made at run time with Reflection.Emit", ""},
    [REASON_UNREADABLE] = {IMAGE_NONE, "clrlens could not read its file", ""},
    [REASON_NGEN] = {IMAGE_REFUSED, "it is a .NET Framework NGEN image, which .NET cannot run",
                     "publish the original assembly with -p:PublishReadyToRun=true"},
    [REASON_TURNED_OFF] = {IMAGE_REFUSED, "DOTNET_ReadyToRun=0 turns all precompiled code off",
                           "unset DOTNET_ReadyToRun"},
    [REASON_TURNED_OFF_BY_US] = {IMAGE_REFUSED,
                                 "--no-native-images turned all precompiled code off, by setting "
                                 "DOTNET_ReadyToRun=0",
                                 "record without --no-native-images"},
    [REASON_COLLECTIBLE] = {IMAGE_REFUSED,
                            "it was loaded into a collectible context, which cannot hold "
                            "precompiled code",
                            "load it into an AssemblyLoadContext that is not collectible"},
    [REASON_FROM_BYTES] = {IMAGE_REFUSED,
                           "it was loaded from bytes, and precompiled code runs only from a file",
                           "load it by path, with LoadFrom or LoadFromAssemblyPath"},
    [REASON_EXCLUDED] = {IMAGE_REFUSED, "DOTNET_ReadyToRunExcludeList names it",
                         "take it off that list"},
    [REASON_OTHER_PLATFORM] = {IMAGE_REFUSED, "it was compiled for another system or processor",
                               "publish it for this machine's runtime identifier"},
    [REASON_OTHER_VERSION] = {IMAGE_REFUSED,
                              "this runtime does not support its version of the ReadyToRun format",
                              "precompile it again for the version of .NET that runs it"},
    [REASON_OTHER_PROFILER] = {IMAGE_REFUSED,
                               "another profiler in the process disabled all precompiled code",
                               "run without the profiler that CORECLR_PROFILER names"},
    [REASON_OTHER_CONTEXT] =
        {IMAGE_REFUSED,
         "the same file is already loaded in another context, and its "
         "precompiled code can serve only one",
         "share the assembly between the contexts, or load a copy of the file"},
    [REASON_NO_COMPOSITE] = {IMAGE_REFUSED,
                             "the composite image that holds its code was not found or not usable",
                             "deploy the composite image beside it"},
    [REASON_METHODS_REJECTED] = {IMAGE_REFUSED,
                                 "the image loaded, but the runtime rejected every method that it "
                                 "looked at, as it does when the code needs processor instructions "
                                 "that are absent or turned off",
                                 "unset DOTNET_EnableHWIntrinsic and its kin, or precompile it for "
                                 "this processor"},
    [REASON_INSTRUMENTED] = {IMAGE_REFUSED,
                             "clrlens instrumented it, and precompiled code has no probes",
                             "leave it out with --exclude, or sample with 'clrlens record'"},
    [REASON_HOLDS_COPIES] =
        {IMAGE_REFUSED,
         "it was precompiled together with other assemblies, so clrlens "
         "refused its code, which may hold copies of their methods with no probes",
         "precompile it by itself, with no composite image or input bubble, or "
         "sample with 'clrlens record'"},
    [REASON_UNKNOWN] = {IMAGE_REFUSED, "the runtime refused it for a reason that it does not tell",
                        "set DOTNET_ReadyToRunLogFile to a path, and read that log"},
};

static bool targets_this_platform(const struct r2r_image *header)
{
    AUTO_FREE char *target = xasprintf("%s-%s", header->os, header->processor);
    return strcmp(target, platform_name()) == 0;
}

enum image_reason image_reason_for(const struct managed_image *image,
                                   const struct image_circumstances *circumstances)
{
    if (circumstances->accepted)
        return REASON_USED;
    if (!image)
        return REASON_UNREADABLE;
    const struct r2r_image *header = managed_image_native_header(image);
    if (header->status == R2R_IL_ONLY)
        return metadata_row_count(managed_image_metadata(image), TABLE_METHOD_DEF)
                   ? REASON_IL_ONLY
                   : REASON_NO_METHODS;
    if (header->status == R2R_NGEN)
        return REASON_NGEN;
    if (circumstances->turned_off)
        return circumstances->turned_off_by_us ? REASON_TURNED_OFF_BY_US : REASON_TURNED_OFF;
    if (circumstances->collectible)
        return REASON_COLLECTIBLE;
    if (circumstances->excluded)
        return REASON_EXCLUDED;
    if (circumstances->core_is_refused)
        return REASON_OTHER_PROFILER;
    if (!targets_this_platform(header))
        return REASON_OTHER_PLATFORM;
    if (circumstances->from_bytes)
        return REASON_FROM_BYTES;
    if (circumstances->core_version && header->major_version != circumstances->core_version)
        return REASON_OTHER_VERSION;
    if (circumstances->in_use_elsewhere)
        return REASON_OTHER_CONTEXT;
    return header->flags & R2R_FLAG_COMPONENT ? REASON_NO_COMPOSITE : REASON_UNKNOWN;
}

struct profile_image image_verdict(struct profile *profile, const struct managed_image *image,
                                   enum image_reason reason)
{
    struct profile_image verdict = {wording[reason].use,
                                    profile_string(profile, wording[reason].reason),
                                    profile_string(profile, wording[reason].remedy), ""};
    const struct r2r_image *header = image ? managed_image_native_header(image) : NULL;
    if (header && header->major_version) {
        AUTO_FREE char *target = xasprintf("%s-%s", header->os, header->processor);
        verdict.target = profile_string(profile, target);
        verdict.major_version = header->major_version;
        verdict.minor_version = header->minor_version;
    }
    return verdict;
}
