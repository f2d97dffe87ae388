// A few plain conclusions about the selected samples, each with its evidence.
#pragma once

#include "views/view.h"

struct finding {
    const char *id; // for programs, such as "refused-image"
    char *title;    // whole sentences, all three
    char *evidence;
    char *advice;
    double percent;    // the share that it concerns
    uint32_t function; // what it is about, or 0
    uint32_t module;
};

// An stb_ds array of at most five, the largest first.
struct finding *findings_of(const struct view *view);
void findings_free(struct finding *findings);

// As paragraphs of text, or as the JSON member "findings".
void findings_write(const struct view *view, struct output *out);
