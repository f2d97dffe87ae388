// Reading the variable parts of a record.
#pragma once

#include "base/cursor.h"

static inline struct span wire_part(struct cursor *record)
{
    return cursor_bytes(record, cursor_u32(record));
}
