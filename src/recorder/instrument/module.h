// An assembly that `cover` or `trace` has been offered, and what became of it.
#pragma once

#include "base/table.h"
#include "os/shared_memory.h"
#include "symbols/managed_image.h"
#include "symbols/search.h"
#include "symbols/source.h"

struct refusal {
    uint32_t key; // the method's token
    char *value;  // why it runs as it is
};

struct guest_module {
    char *path;
    char *home; // PDB and source are sought from here: `path`, or where a copy of the file might be
    struct span bytes; // in the layout of a file
    void *owned_bytes;
    struct managed_image *image;
    const struct metadata *metadata;
    const char *name;
    bool is_installed; // in the folders of the runtime or the SDK
    bool is_platform;  // that, or named like one of theirs in a self-contained app
    // It was precompiled together with other modules, and may have inlined their methods. It gets a
    // plan, if only an empty one, so that its precompiled code is refused.
    bool holds_copies;
    bool is_wanted; // by the instrumenter

    uint32_t plan_id;
    os_file plan_file; // OS_NO_FILE when it has no plan
    struct shared_memory plan;
    uint32_t offers, loads;   // how often it was loaded, and how often its plan took effect
    struct refusal *refusals; // stb_ds hash table

    struct symbol_file symbols;
    bool symbols_sought;
};

// Borrows `bytes`. NULL when they are no assembly.
struct guest_module *guest_module_open(const char *path, struct span bytes);
void guest_module_close(struct guest_module *module);

// Sets `is_installed`, `is_platform` and `holds_copies`. `runtime_folder` may be NULL.
void guest_module_classify(struct guest_module *module, const char *runtime_folder);

// Copies the bytes, since a build may overwrite the file while the command runs. Results of
// earlier calls, such as `metadata` and `name`, are replaced.
void guest_module_keep(struct guest_module *module);

// NULL when no matching PDB is found. `symbols.attempts` then says why.
const struct portable_pdb *guest_module_pdb(struct guest_module *module,
                                            const struct search_path *search);

// After a search that failed: makes `folder` the module's home if a matching PDB is there.
bool guest_module_try_home(struct guest_module *module, const struct search_path *search,
                           const char *folder);

// Finds the text of one of the PDB's documents.
bool guest_module_source(const struct guest_module *module, struct source_finder *finder,
                         uint32_t document, struct source *source);

// The IL of a method, from its header on; empty when it has none.
struct span guest_module_body(const struct guest_module *module, uint32_t method);

// Replaces the contents of `name`.
void guest_module_method_name(const struct guest_module *module, uint32_t method,
                              struct buffer *name);

void guest_module_refuse(struct guest_module *module, uint32_t method, const char *reason);
// NULL for a method that was not refused, alone or with its whole plan.
const char *guest_module_refusal(struct guest_module *module, uint32_t method);
