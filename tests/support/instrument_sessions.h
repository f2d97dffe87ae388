// A session of `cover` or `trace` that wants every method, and lasts for one call of `use`.
#pragma once

#include "recorder/instrument/cover.h"
#include "recorder/instrument/trace.h"

typedef void session_user(struct instrument_session *session, struct span input);

static inline void with_cover_session(bool counts, session_user *use, struct span input)
{
    struct instrument_session session CLEANUP(instrument_session_deinit);
    struct cover cover CLEANUP(cover_deinit);
    cover_init(&cover, &session, counts, false);
    instrument_session_init(&session, &cover.instrumenter, NULL, 0, NULL, 0);
    use(&session, input);
}

static inline void with_trace_session(session_user *use, struct span input)
{
    struct instrument_session session CLEANUP(instrument_session_deinit);
    struct trace trace CLEANUP(trace_deinit);
    trace_init(&trace, &session);
    instrument_session_init(&session, &trace.instrumenter, NULL, 0, NULL, 0);
    name_patterns_add(&session.includes, "*", NULL);
    use(&session, input);
    trace.instrumenter.finish(&trace.instrumenter);
}
