// The text of --show-il: methods before and after rewriting, with their offset maps and source.
#pragma once

#include "recorder/instrument/filter.h"
#include "recorder/instrument/plan.h"

struct il_listing {
    struct name_pattern *patterns;
    const struct search_path *search;
    struct source_finder *sources;
    struct buffer text; // safe for a terminal
};

// Appends the method that the builder has just encoded, if a pattern fits it.
void listing_add(struct il_listing *listing, const struct plan_builder *plan);
