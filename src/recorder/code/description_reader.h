// What the files that read the agent's descriptions share.
#pragma once

#include "recorder/code/descriptions.h"

struct description_reader {
    struct code_map *map;
    struct cursor in;
    enum name_form form;
    const struct profile *profile; // for NAME_FULL
    bool met_class;                // so the form may matter
};

// described_types.c
struct type_names {
    char *items[WIRE_MAX_TYPE_ARGUMENTS];
    size_t count;
};

void type_names_deinit(struct type_names *names);

static inline struct type_arguments as_arguments(const struct type_names *names)
{
    return (struct type_arguments){(const char *const *)names->items, names->count};
}

// `depth` counts the types that these are arguments of.
void read_described_type(struct description_reader *reader, unsigned depth, struct buffer *name);
void read_described_types(struct description_reader *reader, unsigned depth,
                          struct type_names *names);

void append_type_arguments(char *const *arguments, size_t count, struct buffer *name);
// "Box<int>.Lid" for "Shop.Box`1+Lid". Returns the bare name of the innermost type.
struct span append_emitted_type(const char *path, const struct type_names *arguments,
                                enum name_form form, struct buffer *name);

// generated_methods.c: `reader` is past the tag and the module. Returns whether another form may
// give another name.
bool name_generated_method(uint8_t tag, struct description_reader reader, struct buffer *name);
