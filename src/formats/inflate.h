// Raw deflate, as in embedded PDBs, embedded source and single-file bundles.
#pragma once

#include "base/buffer.h"

// Appends exactly `size` bytes, or fails and appends nothing. Memory grows with what the data
// really holds, not with the size that is claimed for it.
bool inflate_exactly(struct span compressed, uint64_t size, struct buffer *out,
                     struct error *error);
