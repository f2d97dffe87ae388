// The input is an assembly with an embedded PDB, whose methods `cover` and `trace` rewrite.
#include "support/fuzz.h"
#include "support/instrument_sessions.h"
#include "support/memory_file.h"

static void plan(struct instrument_session *session, struct span assembly)
{
    instrument_session_offer_file(session, as_file(assembly));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    // The last byte is padding in every seed.
    uint8_t mode = size ? data[size - 1] % 3 : 0;
    if (mode == 2)
        with_trace_session(plan, span_of(data, size));
    else
        with_cover_session(mode, plan, span_of(data, size));
    return 0;
}
