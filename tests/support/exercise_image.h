// Reads all that an assembly offers, for the property test and the fuzzer.
#pragma once

#include "formats/metadata_query.h"
#include "formats/readytorun.h"
#include "symbols/managed_image.h"

enum {
    EXERCISED_ROWS = 600
};

static inline void exercise_metadata(const struct metadata *metadata)
{
    const char *items[] = {"int", NULL, "List<__Canon>"};
    AUTO_BUFFER struct buffer name = {0};
    uint32_t methods = metadata_row_count(metadata, TABLE_METHOD_DEF);
    for (uint32_t row = 0; row <= min_u64(methods + 1, EXERCISED_ROWS); row++) {
        struct type_arguments arguments = {items, row % 4};
        uint32_t method = token_of(TABLE_METHOD_DEF, row);
        buffer_truncate(&name, 0);
        name_method(metadata, method, arguments, arguments, &name);
        name_type(metadata, token_of(TABLE_TYPE_DEF, row), arguments, NAME_SHORT, &name);
        name_qualified_type(metadata, token_of(TABLE_TYPE_REF, row), arguments, &name);
        name_overload(metadata, token_of(TABLE_MEMBER_REF, row), &name);
        name_parameters(metadata_method_signature(metadata, method), NO_SIGNATURE_CLASSES, &name);
        metadata_find_attribute(metadata, method, NULL, "ObsoleteAttribute");
        metadata_user_string(metadata, row);
        if (strlen(name.data) != name.size)
            abort();
    }
    for (int column = 0; column < COLUMN_COUNT; column++)
        metadata_get(metadata, 1, column);
}

static inline void exercise_code(struct managed_image *image, struct r2r_image *r2r)
{
    AUTO_BUFFER struct buffer name = {0};
    r2r_check_functions(r2r, NULL);
    for (uint32_t function = 0; function < min_u64(r2r->function_count, EXERCISED_ROWS);
         function++) {
        struct pe_range range = r2r_function_range(r2r, function);
        uint32_t rva = range.rva + range.size / 2;
        struct precompiled_code code;
        r2r_has_code(r2r, function % 2, token_of(TABLE_METHOD_DEF, function));
        r2r_has_variant(r2r, token_of(TABLE_METHOD_DEF, function));
        if (!managed_image_find_code(image, rva, &code) || code.kind != PRECOMPILED_METHOD)
            continue;
        buffer_truncate(&name, 0);
        managed_image_code_name(image, &code, NAME_SHORT, &name);
        if (!pe_range_holds(code.function, rva) ||
            managed_image_il_offset(image, &code, rva) < NO_IL_OFFSET)
            abort();
    }
}

// Every other assembly resolves to the image itself, whose tokens are then all wrong.
static inline struct managed_image *resolve_to_itself(void *context, const char *name)
{
    return strlen(name) % 4 ? *(struct managed_image **)context : NULL;
}

// True if the image opened.
static inline bool exercise_image(struct span bytes, enum pe_layout layout)
{
    struct managed_image *image = NULL;
    image =
        managed_image_open(bytes, layout, (struct image_resolver){resolve_to_itself, &image}, NULL);
    if (!image)
        return false;
    exercise_metadata(managed_image_metadata(image));
    struct r2r_image *r2r = managed_image_readytorun(image, NULL);
    if (r2r)
        exercise_code(image, r2r);
    managed_image_close(image);
    return true;
}
