// The profile model: what a recording holds, and all that a view may look at.
// Tables are stb_ds arrays whose rows refer to each other by index. Row 0 of each indexed table is
// blank, so 0 means "none". Rows are only ever appended, and refer only to earlier rows.
// Strings are valid UTF-8, never NULL, and owned by the profile. Times are nanoseconds from the
// start of the recording.
#pragma once

#include "base/arena.h"
#include "base/table.h"
#include "symbols/identity.h"

enum profile_event {
    EVENT_CPU,        // weight: nanoseconds
    EVENT_WALL,       // weight: nanoseconds, which start at the sample's time
    EVENT_ALLOC,      // weight: bytes; the leaf frame is the type
    EVENT_LOCKS,      // weight: nanoseconds, which end at the sample's time
    EVENT_EXCEPTIONS, // weight: throws; the leaf frame is the type
    EVENT_COUNT
};

enum code_kind {
    CODE_LABEL,   // not code: [truncated], a type, a stub with no caller
    CODE_UNKNOWN, // [unknown]
    CODE_PRECOMPILED,
    CODE_TIER0, // compiled by the JIT without optimization
    CODE_OPTIMIZED,
    CODE_INLINED, // the parent frame is what it was inlined into
    CODE_DYNAMIC,
    CODE_GC,
    CODE_JIT,
    CODE_RUNTIME,
    CODE_NATIVE,
    CODE_KERNEL,
    CODE_TRACED, // a traced method, over all the tiers that it ran in
    CODE_KIND_COUNT
};

#define FRAME_UNKNOWN "[unknown]"
#define FRAME_TRUNCATED "[truncated]"

enum image_use {
    IMAGE_NONE,
    IMAGE_USED,
    IMAGE_REFUSED
};

// What became of a managed module's ReadyToRun code.
struct profile_image {
    enum image_use use;
    const char *reason; // in plain words
    const char *remedy;
    const char *target; // such as "linux-x64"
    uint16_t major_version, minor_version;
};

struct profile_module {
    const char *name; // the file's name, or a label such as "[kernel]"
    const char *path;
    const char *version; // of the assembly
    uint64_t size;
    struct module_identity identity;
    struct profile_image image;
};

struct profile_function {
    const char *name;
    uint32_t module;
    uint32_t token; // the MethodDef that holds the IL, or 0
    // With the namespaces and assemblies that `name` leaves out, for when another function has
    // that name too: see formats/namesakes.h. Empty when it would add nothing.
    const char *qualified_name;
};

// One position in one function.
struct profile_frame {
    uint32_t function;
    enum code_kind kind;
    int32_t il_offset; // managed code; NO_IL_OFFSET when unknown
    uint32_t line;     // 0 when unknown
    uint64_t address;  // native code: the ELF virtual address or RVA, inside the instruction
    const char *file;
    const char *file_hash; // of the source file, such as "SHA256:" and hex
};

// A node of the call tree. Its parent is its caller, or 0 at the root.
struct profile_stack {
    uint32_t parent;
    uint32_t frame;
};

struct profile_process {
    uint32_t pid;
    const char *name;
    const char *runtime; // such as "10.0.12"; empty when the process is not .NET
};

struct profile_thread {
    uint32_t process;
    uint32_t tid;
    const char *name;
};

// Samples are in no strict order of time.
struct profile_sample {
    uint64_t time;
    uint64_t weight;
    uint32_t thread;
    uint32_t stack;
    uint32_t count; // observations merged into this row; in a traced profile, calls of the leaf
    enum profile_event event;
};

enum method_outcome {
    METHOD_PRECOMPILED, // its precompiled code ran
    METHOD_REJECTED,    // it had precompiled code, which the runtime turned down; compiled
    METHOD_COMPILED,    // compiled for the first time
    METHOD_RECOMPILED,  // compiled again, for another tier
    METHOD_ADDITIONAL   // an async form was compiled, of a method that another load counts
};

struct profile_method_load {
    uint64_t time;
    uint64_t duration; // spent in the JIT
    uint32_t thread;
    uint32_t function;
    enum method_outcome outcome;
};

enum marker_kind {
    MARKER_GC_PAUSE,   // value: generation; label: reason
    MARKER_THREAD_POOL // value: worker threads; label: reason
};

struct profile_marker {
    uint64_t time;
    uint64_t duration;
    uint64_t value;
    uint32_t thread;
    enum marker_kind kind;
    const char *label;
};

struct profile_info {
    const char *program;  // a name alone, never arguments
    const char *source;   // "perf", "timer", "trace", "nettrace"
    const char *platform; // such as "linux-x64"
    uint64_t start_unix_ns;
    uint64_t duration;
    uint64_t period; // the nominal time between samples; 0 in a traced profile
    uint64_t dropped_samples;
    uint64_t dropped_events;
    uint32_t events; // a bit for each enum profile_event that was asked for
    bool has_calls;
    bool complete;          // false when the recording was cut short
    uint64_t wall_interval; // the longest mean time between looks at the threads; 0 if not known
};

struct profile {
    struct profile_info info;
    struct profile_module *modules;
    struct profile_function *functions;
    struct profile_frame *frames;
    struct profile_stack *stacks;
    struct profile_process *processes;
    struct profile_thread *threads;
    // Not indexed, so these have no blank row. Append with arrput.
    struct profile_sample *samples;
    struct profile_method_load *method_loads;
    struct profile_marker *markers;

    const char *damage; // why a reader left out the end of the file; empty when it did not

    struct arena arena;
    struct profile_index *index; // private: finds equal rows
};

void profile_init(struct profile *profile);
void profile_deinit(struct profile *profile);

// The profile's one copy of `text`, made valid UTF-8. NULL gives "".
const char *profile_string(struct profile *profile, const char *text);

// The words that options and outputs use: "cpu", "tier 0".
const char *profile_event_name(enum profile_event event);
const char *code_kind_name(enum code_kind kind);

// Each appends a row, copies its strings (NULL is taken as ""), and returns its index.
// These rows may be changed later, with strings from profile_string.
uint32_t profile_add_module(struct profile *profile, const struct profile_module *module);
uint32_t profile_add_process(struct profile *profile, const struct profile_process *process);
uint32_t profile_add_thread(struct profile *profile, const struct profile_thread *thread);

// Each returns the index of the equal row, which it appends if there is none.
uint32_t profile_function(struct profile *profile, const struct profile_function *function);
uint32_t profile_frame(struct profile *profile, const struct profile_frame *frame);
uint32_t profile_stack(struct profile *profile, uint32_t parent, uint32_t frame);

// For a step that has rewritten the stacks in place: keeps the first `count`.
void profile_cut_stacks(struct profile *profile, size_t count);

// Cuts each wall sample that crosses an end of this range down to its part inside.
void profile_clip_wall_time(struct profile *profile, uint64_t from, uint64_t to);

// Whether the pattern occurs in either of the function's names. What follows " [" is taken for a
// label, which only a view can check.
bool profile_function_fits(const struct profile_function *function, const char *pattern);

// The frame for an allocated or thrown type.
uint32_t profile_type_frame(struct profile *profile, const char *name, const char *qualified_name);
// The frame for a name that is not code, such as FRAME_TRUNCATED.
uint32_t profile_label_frame(struct profile *profile, enum code_kind kind, const char *name);
