// The modules and methods that a trace describes, and from them the frame at an address and a time.
#pragma once

#include "profile/nettrace/stream.h"
#include "profile/profile.h"

struct trace_code;

struct trace_code *trace_code_new(struct profile *profile, bool use_assemblies);
void trace_code_free(struct trace_code *code);

// Takes in any event of the runtime or its rundown. Its bytes are borrowed.
void trace_code_add(struct trace_code *code, struct trace_event *event, uint32_t thread);
// After the last event. Adds the profile's method loads.
void trace_code_finish(struct trace_code *code);

struct trace_modules *trace_code_modules(struct trace_code *code);

uint32_t trace_code_frame(struct trace_code *code, uint64_t address, uint64_t time);
