// Finds the types that the runtime's events speak of. An event gives a type's namespace, name and
// arguments, but neither its assembly nor the types around it.
#pragma once

#include "profile/profile.h"
#include "symbols/call_site.h"

struct event_type {
    const struct metadata *metadata;
    uint32_t token;
};

// Adds to an stb_ds array each TypeDef that an event would call `type`.
void event_types_find(const struct metadata *metadata, const char *type, struct event_type **found);

// Whether a frame is part of how the runtime tells of an event, and not of the program.
bool frame_is_messenger(const struct profile *profile, uint32_t frame);

// Names the type of an exception. Add every module of the process, then take the frame.
struct thrown_search {
    struct profile *profile;
    struct buffer type;
    uint32_t module; // of the method that threw
    struct throw_site site;
    struct event_type *candidates;
    bool lacks_module; // which may hold the type
    bool may_be_emitted;
};

// `type` is in UTF-16, and `leaf` is the frame that threw.
void thrown_search_init(struct thrown_search *search, struct profile *profile, struct span type,
                        uint32_t leaf, bool is_whole_stack);
void thrown_search_deinit(struct thrown_search *search);
// `module` is the profile's row. `image` is NULL when there is none to read.
void thrown_search_add(struct thrown_search *search, uint32_t module,
                       const struct managed_image *image, bool is_emitted);
// Where several types may have been thrown, the frame names them all.
uint32_t thrown_search_frame(struct thrown_search *search);
