// Asking a running .NET process to load the agent, or to wake the one that it has.
#pragma once

#include "os/target.h"

#define NO_THREADS_MESSAGE "it cannot start more threads; see its limits on processes and memory"

// Says why not, when the process is not one that we can attach to.
bool attach_is_possible(const struct target *target, struct error *error);

// `settings` is as SAMPLER_VARIABLE. On success the agent has connected to the channel.
bool attach_agent(const struct target *target, const char *settings, struct error *error);

// Appends a string as the diagnostics server reads one.
void port_add_text(struct buffer *payload, const char *text);
