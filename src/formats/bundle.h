// Single-file applications: a native host with the application's files appended to it.
#pragma once

#include "base/buffer.h"

enum bundle_entry_type {
    BUNDLE_UNKNOWN,
    BUNDLE_ASSEMBLY,
    BUNDLE_NATIVE_BINARY,
    BUNDLE_DEPS_JSON,
    BUNDLE_RUNTIME_CONFIG,
    BUNDLE_SYMBOLS
};

struct bundle_entry {
    char *path; // relative, with forward slashes
    enum bundle_entry_type type;
    uint64_t offset;    // in the bundle
    uint64_t size;      // once decompressed
    struct span stored; // the file itself, unless it is compressed
    bool is_compressed;
};

struct bundle {
    struct bundle_entry *entries; // stb_ds array
};

bool bundle_is_present(struct span bytes);
// Borrows `bytes`. Fails when they are not a bundle, or a damaged one.
bool bundle_init(struct bundle *bundle, struct span bytes, struct error *error);
void bundle_deinit(struct bundle *bundle);

// Each gives NULL when there is no such entry. ASCII letters match in either case.
const struct bundle_entry *bundle_find(const struct bundle *bundle, const char *path);
// The entry whose stored bytes hold this offset of the bundle.
const struct bundle_entry *bundle_find_offset(const struct bundle *bundle, uint64_t offset);

// The entry's file. It lies in the bundle, or in `storage`, an empty buffer, if it was compressed.
bool bundle_read(const struct bundle_entry *entry, struct buffer *storage, struct span *contents,
                 struct error *error);
