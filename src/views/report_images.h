// What became of each managed module's precompiled code.
#pragma once

#include "profile/profile.h"
#include "views/output.h"

// "used", "refused" or "none".
const char *image_use_name(enum image_use use);

// `pattern` picks modules by name, and may be NULL. False when there are none to show.
bool report_images(const struct profile *profile, const char *pattern, bool with_methods,
                   struct output *out, struct error *error);
