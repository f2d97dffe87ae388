// What managed_image.c and managed_code.c share.
#pragma once

#include "base/arena.h"
#include "formats/readytorun.h"
#include "symbols/managed_image.h"

// Where a MemberRef of the manifest led.
struct method_definition {
    struct managed_image *image;
    uint32_t token;
};

struct managed_image {
    struct pe_image pe;
    struct pe_debug_info debug_info;
    struct metadata metadata;
    struct metadata_cache metadata_cache;
    struct module_identity identity;
    const char *version;
    struct arena strings;
    struct r2r_image r2r;

    struct image_resolver resolver;
    struct metadata manifest;
    struct managed_image **modules; // by the numbers of formats/readytorun.h; NULL until found
    struct method_definition *definitions; // by MemberRef row of the manifest
    struct il_map_entry *il_map;           // stb_ds array, of the method that was last asked about
    uint32_t il_map_method;
};
