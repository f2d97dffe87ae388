// The multi-stream file: the container of a Windows PDB.
#pragma once

#include "base/buffer.h"

// Fills `out`, an empty buffer. Fails when the streams are too large for it.
bool msf_write(const struct buffer *streams, uint32_t count, struct buffer *out,
               struct error *error);

bool msf_has_signature(struct span file);
// What the first block of a stream holds; empty when `file` is not such a file, or is cut short.
struct span msf_stream_start(struct span file, uint32_t stream);
