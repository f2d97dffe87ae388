// Names and unwinds places all over a native image, for the property test and the fuzzers.
#pragma once

#include "symbols/native_image.h"

enum {
    EXERCISED_PLACES = 128
};

// How many of the places have a rule.
static inline size_t exercise_native(struct span bytes, uint64_t code_offset)
{
    struct native_image *image = native_image_open(bytes);
    if (!image)
        return 0;
    struct native_segment text = {0};
    native_image_segment(image, code_offset, bytes.size, &text);
    native_image_is_c_library(image);
    size_t described = 0;
    for (uint64_t at = 0; at <= text.code.size; at += 1 + text.code.size / EXERCISED_PLACES) {
        AUTO_BUFFER struct buffer name = {0};
        uint64_t address = text.address + at;
        native_image_function(image, address);
        native_image_name(image, address, &name);
        native_image_unwind_rule(image, address, false);
        described += native_image_unwind_rule(image, address, true).base != UNWIND_UNKNOWN;
    }
    native_image_close(image);
    return described;
}
