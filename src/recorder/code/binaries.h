// The files that hold code, opened once for all processes, and their rows in the profile.
#pragma once

#include "formats/bundle.h"
#include "recorder/image_verdict.h"
#include "symbols/managed_lines.h"
#include "symbols/native_image.h"
#include "symbols/native_pdb.h"
#include "wire/records.h"

// A managed file has one row for each fate that it met.
struct module_row {
    struct binary *binary; // NULL when there is no file
    enum image_reason reason;
    uint32_t module;
    uint32_t methods_used, methods_rejected;
    bool is_marked;
};

struct binary {
    struct binaries *owner;
    char *path;
    struct mapped_file file;
    struct buffer storage; // of bytes that are not mapped
    struct span bytes;
    bool is_marked;
    bool is_pinned; // another binary points into it

    struct managed_image *managed;
    struct managed_lines *lines;
    struct module_row **rows;

    struct native_image *native;
    uint32_t native_module;
    bool debug_file_sought, bundle_sought;
    struct symbol_file debug_file;
    struct native_image *debug_names;
    struct native_pdb *pdb_names;
    struct bundle bundle;
};

struct binaries {
    struct profile *profile;
    struct search_path search;
    struct binary **all;
    struct binary_by_key *by_key;
    struct binary_by_image *by_image;
    struct binary_by_key *by_assembly; // by simple name, with its folder and without
    struct module_row **rows;
    uint64_t weight_kept, weight_opened; // of assemblies, at the last sweep and since
};

void binaries_init(struct binaries *binaries, struct profile *profile);
void binaries_deinit(struct binaries *binaries);
// Frees every binary and row that is not marked, and clears the marks. A binary and its rows stay
// or go together.
void binaries_sweep(struct binaries *binaries);
// Closes each assembly that is not marked, and clears the marks. One that comes back has its rows.
void binaries_close_unmarked(struct binaries *binaries);
// Whether so many assemblies have been opened since either of those that it is worth doing.
bool binaries_are_heavy(const struct binaries *binaries);

// The native file or composite image that a process has mapped. NULL when it is neither.
struct binary *binaries_open_mapped(struct binaries *binaries, uint32_t pid, const char *path);
// The composite image at this offset of a single-file program, or NULL. Makes `offset` its own.
struct binary *binaries_open_bundled(struct binary *program, uint64_t *offset);
// The compressed composite image of a single-file program that has this in its header, or NULL.
struct binary *binaries_open_inflated(struct binary *program, uint64_t size_of_image,
                                      uint64_t timestamp);

// The assembly that an agent reports. NULL when its bytes cannot be had.
struct binary *binaries_open_module(struct binaries *binaries, const struct wire_module *module,
                                    const char *path, const char *name, os_file attachment);
struct binary *binaries_find_image(struct binaries *binaries, const struct managed_image *image);

// With no binary, the row is for a module that has only this name.
struct module_row *binaries_row(struct binaries *binaries, struct binary *binary, const char *name,
                                enum image_reason reason);
// The row that the file's precompiled code belongs to.
struct module_row *binary_precompiled_row(struct binary *binary);
// Counts a method that ran precompiled, or was compiled after all, and revises the verdict.
void module_row_count(struct binaries *binaries, struct module_row *row, bool was_used);

uint32_t binary_native_module(struct binary *binary);
// Appends the function's name, or else its place as "libfoo.so+0x1a40".
void binary_native_name(struct binary *binary, uint64_t address, struct buffer *name);
