// One .NET assembly or composite image: its identity, its methods' names, and its precompiled code.
// Indexes are built on first use, so images that resolve to each other belong to one thread.
#pragma once

#include "formats/async_forms.h"
#include "formats/names.h"
#include "formats/pe.h"
#include "symbols/identity.h"

struct il_map_entry;
struct managed_image;
struct r2r_image;

// Finds another image by simple name ("System.Runtime"), or gives NULL. Precompiled generic code
// and composite images refer to other assemblies. The result must outlive the image that asked.
// An answer is remembered; after NULL the name is asked for again when it is next needed.
struct image_resolver {
    struct managed_image *(*find)(void *context, const char *name); // may be NULL
    void *context;
};

// Borrows `bytes`, and takes constant time. NULL when they are not a .NET image. Precompiled code
// that cannot be read is no failure here: see managed_image_readytorun.
struct managed_image *managed_image_open(struct span bytes, enum pe_layout layout,
                                         struct image_resolver resolver, struct error *error);
void managed_image_close(struct managed_image *image);

// Results live as long as the image.
const struct module_identity *managed_image_identity(const struct managed_image *image);
const char *managed_image_name(const struct managed_image *image);    // "" for a composite image
const char *managed_image_version(const struct managed_image *image); // "8.0.0.0"
const struct pe_image *managed_image_pe(const struct managed_image *image);
const struct pe_debug_info *managed_image_debug_info(const struct managed_image *image);
// For name_type and the like. A composite image has no tables.
const struct metadata *managed_image_metadata(const struct managed_image *image);

// The header of the precompiled code (formats/readytorun.h). NULL when there is none to read, with
// an error that says why: IL only, an NGEN image, an unknown version, or damage.
struct r2r_image *managed_image_readytorun(struct managed_image *image, struct error *error);

// The same header whatever its `status`, to describe an image that cannot be read.
const struct r2r_image *managed_image_native_header(const struct managed_image *image);

// Appends the name of a MethodDef, as name_method does.
void managed_image_method_name(const struct managed_image *image, uint32_t token,
                               struct type_arguments class_arguments,
                               struct type_arguments method_arguments, struct buffer *out);

enum precompiled_kind {
    PRECOMPILED_NONE,
    PRECOMPILED_METHOD,
    PRECOMPILED_STUB // a thunk that jumps to an import or has it bound
};

struct precompiled_code {
    enum precompiled_kind kind;
    // The rest is for a method.
    uint32_t method_index;         // the same for all code of one method, and unique in the image
    uint32_t method_rva;           // its entry point
    struct pe_range function;      // the body, funclet or cold part that holds the address
    uint32_t unwind_data;          // the RVA of that function's
    bool is_funclet;               // a handler or filter, with a prolog of its own
    bool is_cold;                  // split from the rest, and running in its frame
    struct managed_image *definer; // where `token` is a MethodDef; NULL when that is absent
    uint32_t token;
    enum async_form form;
};

// Says what lies at `rva`, without naming it. False, and PRECOMPILED_NONE, when it is not code.
// For a component of a composite image, ask the composite image.
bool managed_image_find_code(struct managed_image *image, uint32_t rva,
                             struct precompiled_code *code);
// The same by number, below the header's `function_count`, to list the code in address order.
bool managed_image_function_code(struct managed_image *image, uint32_t function,
                                 struct precompiled_code *code);
// Appends the name of a method that was found in this image. What an absent assembly would have
// named is written as that assembly's name and a token: "Shop!0x06000012".
void managed_image_code_name(struct managed_image *image, const struct precompiled_code *code,
                             enum name_form form, struct buffer *out);
// Replaces the contents of an stb_ds array with the method's map, in which every entry has an
// offset.
void managed_image_il_map(const struct managed_image *image, const struct precompiled_code *code,
                          struct il_map_entry **entries);
// The IL offset of the instruction at `rva`, or NO_IL_OFFSET. For a return address, pass rva - 1.
int32_t managed_image_il_offset(struct managed_image *image, const struct precompiled_code *code,
                                uint32_t rva);
