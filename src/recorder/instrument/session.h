// Runs a command with the instrumenting agent in each of its .NET processes, and answers those
// agents until the command ends.
#pragma once

#include "os/channel.h"
#include "os/process.h"
#include "recorder/instrument/listing.h"

struct guest_process {
    struct channel channel;
    struct shared_memory arena; // empty in MODE_HITS, and until the process has a plan
    char *program;              // the first assembly with an entry point; may be NULL
    char *runtime_folder;       // may be NULL
    char *awaited_path;         // of the module whose image it is sending
};

void guest_process_deinit(struct guest_process *process);

// What `cover` or `trace` adds to a session.
struct instrumenter {
    enum instrument_mode mode;
    // A quick test that reads as little as it can. It is asked once for each path.
    bool (*wants)(struct instrumenter *self, struct guest_module *module);
    // Adds methods to the plan. Modules last as long as the session.
    void (*plan)(struct instrumenter *self, struct plan_builder *plan);
    // Reads the arena of a process that has ended, or that is outliving the command.
    void (*collect)(struct instrumenter *self, const struct guest_process *process);
    // Runs last, if the command was started.
    void (*finish)(struct instrumenter *self);
};

struct instrument_session {
    struct instrumenter *instrumenter;
    struct name_pattern *includes, *excludes;
    struct search_path search;
    struct source_finder *sources;
    struct il_listing listing;

    struct child child;
    uint32_t process_count;        // that loaded the agent
    struct guest_module **modules; // stb_ds array, by plan_id
    bool failed;                   // the results are not whole, for the cause in `failure`
    struct error failure;

    struct guest_process *processes;
    struct {
        char *key;
        bool value;
    } * unwanted; // stb_ds table of module paths and IDs
};

// The caller then fills in the patterns, which the session frees. `source_roots` must outlive it.
void instrument_session_init(struct instrument_session *session, struct instrumenter *instrumenter,
                             const char *const *symbol_paths, size_t symbol_path_count,
                             const char *const *source_roots, size_t source_root_count);
// May end this process, as child_deinit does.
void instrument_session_deinit(struct instrument_session *session);

// Fails only when the command cannot be started.
bool instrument_session_run(struct instrument_session *session, char *const *command,
                            struct error *error);

// Answers one message of a process, as the run does for each.
void instrument_session_handle(struct instrument_session *session, struct guest_process *process,
                               const struct channel_message *message);

// Treats an assembly that no process loaded as if one had, but leaves its `offers` at 0.
void instrument_session_offer_file(struct instrument_session *session, const char *path);
