// What the .runtimeconfig.json and .deps.json files in an assembly's folder say.
#pragma once

#include <stdbool.h>

// Whether the runtime will compile the module's methods only once. It judges by our environment
// too. A wrong guess costs only speed.
bool tiering_is_off(const char *module_path);

enum assembly_origin {
    ORIGIN_UNLISTED,
    ORIGIN_PACKAGE, // or any other file that a project refers to
    ORIGIN_PROJECT
};

// An stb_ds table, by the name of an assembly's file.
struct assembly_origins {
    char *key;
    enum assembly_origin value;
};

// The caller frees the result with shfree.
struct assembly_origins *assembly_origins_read(const char *folder);
