// ReadyToRun images: assemblies that also hold precompiled code, for any system and processor.
// See docs/design/coreclr/botr/readytorun-format.md in dotnet/runtime.
#pragma once

#include "base/word_table.h"
#include "formats/async_forms.h"
#include "formats/il_map.h"
#include "formats/metadata.h"
#include "formats/pe.h"

enum {
    R2R_OLDEST_VERSION = 9,       // .NET 8
    R2R_FIRST_ASYNC_VERSION = 17, // with async methods that the runtime itself suspends
    R2R_NEWEST_VERSION = 26,      // .NET 11
    R2R_FLAG_PARTIAL = 0x04,
    R2R_FLAG_COMPONENT = 0x20, // the code is in the composite image that `owner_composite` names
    R2R_FLAG_VERSION_BUBBLE = 0x40
};

enum r2r_section {
    R2R_COMPILER = 100,
    R2R_FUNCTIONS = 102,
    R2R_METHOD_ENTRY_POINTS = 103,
    R2R_DEBUG_INFO = 105,
    R2R_THUNKS = 106,
    R2R_INSTANCE_ENTRY_POINTS = 109,
    R2R_MANIFEST = 112,
    R2R_COMPONENTS = 115,
    R2R_OWNER_COMPOSITE = 116,
    R2R_MANIFEST_MVIDS = 118,
    R2R_HOT_COLD_MAP = 120
};

enum r2r_status {
    R2R_READABLE,
    R2R_IL_ONLY,
    R2R_NGEN,
    R2R_OTHER_VERSION, // the version and target are known, and no more
    R2R_DAMAGED
};

struct r2r_image {
    enum r2r_status status;
    uint16_t major_version, minor_version;
    uint32_t flags;
    const char *os;              // "linux", "windows", "osx", ... or "unknown"
    const char *processor;       // "x64", "arm64", "x86", "arm", ... or "unknown"
    uint16_t machine;            // a PE_MACHINE value
    const char *owner_composite; // a file name, or ""
    bool is_composite;
    uint32_t component_count;
    struct pe_range thunks;  // the stubs through which code calls its imports
    uint32_t function_count; // of bodies, funclets and cold parts

    const struct pe_image *pe;
    struct span section_table, functions, debug_info, hot_cold_map;
    struct r2r_owner *owners;   // one for each function, built on first use
    struct word_table variants; // the MethodDefs whose async variants have code; likewise
    bool has_bad_entry_point;
};

// `pe` must stay where it is. After a failure, `status` says what the image is instead.
bool r2r_init(struct r2r_image *image, const struct pe_image *pe, struct error *error);
void r2r_deinit(struct r2r_image *image);

// Empty when it is absent.
struct span r2r_section(const struct r2r_image *image, enum r2r_section section);
// The section of one component of a composite image, or the image's own if it is not one.
struct span r2r_component_section(const struct r2r_image *image, uint32_t component,
                                  enum r2r_section section);

// Functions are numbered in address order. A method's body comes first, and then its funclets.
struct pe_range r2r_function_range(const struct r2r_image *image, uint32_t function);
bool r2r_find_function(const struct r2r_image *image, uint32_t rva, uint32_t *function);
// The RVA of its unwind data, in the format that Windows uses on that processor.
uint32_t r2r_unwind_data(const struct r2r_image *image, uint32_t function);
// Whether a function is a cold part that runs in the frame of its method's body.
bool r2r_continues_frame(const struct r2r_image *image, uint32_t function);

// Signatures number the modules that they refer to. This is the image's own assembly, followed by
// its AssemblyRef rows, the manifest itself, and the manifest's AssemblyRef rows. A composite image
// has no assembly of its own, and its components lead the manifest.
enum {
    R2R_OWN_MODULE = 0,
    R2R_FIRST_COMPONENT_MODULE = 2,
    R2R_CORE_LIBRARY = -1 // stands for the module of a primitive type, which has no number
};

// Types in a signature: see name_signature_type.
struct r2r_types {
    struct span bytes;
    uint32_t count;
    uint32_t module;
};

struct r2r_method {
    uint32_t first_function; // its body, and its identity in the image
    uint32_t hot_count;      // of functions from there on
    uint32_t first_cold_function, cold_count;
    uint32_t module; // where the token belongs
    uint32_t token;  // a MethodDef; or a MemberRef of the manifest, for another assembly's generic
    struct r2r_types class_arguments, method_arguments;
    enum async_form form; // only metadata tells a thunk from FORM_ORDINARY
};

// The method that a function is part of. To list all methods, ask for each function and keep those
// that are their method's `first_function`.
bool r2r_function_method(struct r2r_image *image, uint32_t function, struct r2r_method *method);

// Reads the whole table of functions, and fails if one is out of place or belongs to no method.
bool r2r_check_functions(struct r2r_image *image, struct error *error);

// Whether a MethodDef has code that is not an instantiation. `component` is 0 unless composite.
bool r2r_has_code(const struct r2r_image *image, uint32_t component, uint32_t token);
// The same for its async variant, in an image that is not composite.
bool r2r_has_variant(struct r2r_image *image, uint32_t token);

// The offset that the IL map has for an address in the method. Cold code follows the hot code.
uint32_t r2r_native_offset(const struct r2r_image *image, const struct r2r_method *method,
                           uint32_t rva);
// Replaces the contents of an stb_ds array with the method's map, as it is stored.
void r2r_read_il_map(const struct r2r_image *image, uint32_t first_function,
                     struct il_map_entry **entries);
