// What the files of the sampling role share.
#pragma once

#include "agent/clr.h"
#include "agent/sampler/packet.h"

struct sampler {
    struct com_object *info;
    uint64_t period;
    uint32_t options; // of enum sampler_option
    uint16_t runtime_major;
};

extern struct sampler sampler;

// sampler.c: asks the runtime for more callbacks.
bool sampler_monitor(uint32_t events);

// describe.c: adds what the recorder needs to name a function.
void describe_function(struct packet *packet, clr_id function);
void describe_dynamic_function(struct packet *packet, clr_id function);
// Called as each module loads, since methods of emitted ones are described in another way.
void describe_note_emitted_module(void);

// modules.c
void report_module(clr_id module);
// The value of the runtime's setting DOTNET_`name`, or NULL.
const char *runtime_setting(const char *name);

// code.c: reports the bodies of a function that the recorder has not seen.
void report_code(clr_id function, clr_id rejit, bool is_dynamic);
// Adds a wire_code and its parts.
void describe_code(struct packet *packet, clr_id function, struct clr_code_range range,
                   bool is_dynamic);

// mappings.c: for when the kernel does not tell the recorder what is mapped.
void mappings_invalidate(void);
void report_mappings_if_changed(void);

// timers.c
bool timers_enable(void);
bool timers_are_enabled(void);
// `is_new` says that an earlier timer for this ID belonged to a thread that has ended.
void timers_add_thread(uint32_t thread, bool is_new);
// Starts and stops timers to match the threads that exist.
void timers_follow_threads(void);
void timers_stop_all(void);
