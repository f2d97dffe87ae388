// The multi-stream file: the container of a Windows PDB.
#pragma once

#include "base/buffer.h"

// Fills `out`, an empty buffer. Fails when the streams are too large for it.
bool msf_write(const struct buffer *streams, uint32_t count, struct buffer *out,
               struct error *error);
