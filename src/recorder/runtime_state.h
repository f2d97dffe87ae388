// What the recorder remembers about one running .NET runtime, and the records that change it.
#pragma once

#include "recorder/session.h"

// A thread may get its name before it starts.
struct managed_thread {
    uint64_t key;
    uint32_t tid;
    const char *name;
};

struct runtime_state {
    struct wire_hello hello;

    size_t module_count;
    uint16_t image_version; // of the core library
    bool core_is_refused;
    struct images_in_use *images_in_use;

    struct word_table functions; // the history of each
    struct awaited_code *awaited_code;
    struct managed_thread *threads;
    struct dynamic_code *dynamic_code;
    struct type_frame *type_frames;
    struct listed_mapping *lasting_libraries;
    uint64_t code_losses_heeded, module_losses_heeded; // see ring_losses

    struct buffer rundown; // after an attach
    bool awaits_code_list;

    struct profile_marker pause; // a collection is under way when its label is set
    uint64_t pause_start;
    bool knows_pause_reason;
};

// module_records.c and method_records.c
void handle_module(struct session *session, struct process *process, struct agent_record *record);
void handle_method(struct session *session, struct process *process, struct agent_record *record);
void handle_code(struct session *session, struct process *process, struct agent_record *record);
void forget_all_dynamic_code(struct process *process);

// A body that was compiled before the attach.
void handle_earlier_code(struct session *session, struct process *process, struct cursor *body);
// Replaces each index into the profile's functions that the history of methods holds. A method
// whose new index is 0 is forgotten.
void renumber_methods(struct runtime_state *runtime, uint32_t (*renumber)(void *, uint32_t),
                      void *context);

// awaited_code.c: the start and the end of the compilation of function `id`.
void start_awaiting(struct runtime_state *runtime, const struct wire_header *header, uint64_t id);
void stop_awaiting(struct runtime_state *runtime, const struct wire_header *header, uint64_t id);

// Frees what each of those keeps.
void forget_modules(struct runtime_state *runtime);
void forget_methods(struct runtime_state *runtime);
void forget_types(struct runtime_state *runtime);
