// The symbol file that a module wants: what it is called, and whether some bytes are that file.
#pragma once

#include "formats/portable_pdb.h"
#include "symbols/identity.h"

enum attempt_outcome {
    ATTEMPT_MATCHED,
    ATTEMPT_ABSENT,
    ATTEMPT_MISMATCHED, // made by another build
    ATTEMPT_UNUSABLE    // unreadable, damaged, or of another kind
};

struct wanted_file {
    char *name;        // a file name with no folder in it
    char *id;          // for people; empty for a native module with no build ID
    char *key;         // its path in a symbol store or on a server; NULL when there is no ID
    char *description; // as "App.pdb with ID 1f0c..."
};

// False, with the reason, when the module can have no symbol file. A name that could lead out of a
// folder is refused here, so `name` and `key` are safe to join to one.
bool wanted_file_init(struct wanted_file *wanted, const struct module_identity *identity,
                      const char *module_path, struct error *error);
void wanted_file_deinit(struct wanted_file *wanted);

// Whether a name from a file is safe as one step of a path, on any system.
bool wanted_name_is_plain(const char *name);

// Each gives the reason for any outcome but a match.
enum attempt_outcome wanted_check_pdb(const struct module_identity *identity,
                                      const struct portable_pdb *pdb, struct error *error);
// For a managed module it opens `pdb`, which borrows `bytes`.
enum attempt_outcome wanted_check(const struct module_identity *identity, struct span bytes,
                                  struct portable_pdb *pdb, struct error *error);
