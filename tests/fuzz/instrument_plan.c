// The input is an assembly with an embedded PDB, whose methods `cover` and `trace` rewrite.
#include "recorder/instrument/cover.h"
#include "recorder/instrument/trace.h"
#include "support/fuzz.h"
#include "support/memory_file.h"

static void plan_cover(const char *path, bool counts)
{
    struct instrument_session session CLEANUP(instrument_session_deinit);
    struct cover cover CLEANUP(cover_deinit);
    cover_init(&cover, &session, counts, false);
    instrument_session_init(&session, &cover.instrumenter, NULL, 0, NULL, 0);
    instrument_session_offer_file(&session, path);
}

static void plan_trace(const char *path)
{
    struct instrument_session session CLEANUP(instrument_session_deinit);
    struct trace trace CLEANUP(trace_deinit);
    trace_init(&trace, &session);
    instrument_session_init(&session, &trace.instrumenter, NULL, 0, NULL, 0);
    name_patterns_add(&session.includes, "*", NULL);
    instrument_session_offer_file(&session, path);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    // The last byte is padding in every seed.
    const char *path = as_file(span_of(data, size));
    uint8_t mode = size ? data[size - 1] % 3 : 0;
    if (mode == 2)
        plan_trace(path);
    else
        plan_cover(path, mode);
    return 0;
}
