// The source of each function, with every line's cost beside it. For text only.
#pragma once

#include "views/lines/lister.h"

// `lines` is from line_costs.
void write_listings(struct lister *lister, const struct line_cost *lines);
