// A profile as the bodies of Pyroscope push requests.
#pragma once

#include "base/buffer.h"
#include "profile/profile.h"
#include "views/push/labels.h"

// An stb_ds array with a body for each event that has samples, or several where one would pass the
// server's limits.
struct buffer *push_requests(const struct profile *profile, const struct push_labels *labels);
void push_requests_free(struct buffer **requests);
