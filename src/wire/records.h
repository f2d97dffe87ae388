// What the sampling agent and the recorder say to each other. Both come from one build and run on
// one machine, so a record is a header, a plain struct, and then its parts: runs of bytes, each
// after its 32-bit size. Most go through the ring. Those marked "channel" are wanted at once, and
// use the ring only when the channel is full.
#pragma once

#include "os/cpu_timer.h"
#include <stdint.h>

enum {
    OLDEST_RUNTIME = 8,
    NEWEST_RUNTIME = 11, // whose private structures and image format are known
    WIRE_VERSION = 10,   // raise it with any change to these records or to the ring
    WIRE_RING_SIZE = 8 << 20,
    WIRE_MAX_STACK = 1 << 20,               // bytes of stack in one sample
    WIRE_SHORTEST_WALL_INTERVAL = 10000000, // in nanoseconds, between looks at the threads
    WIRE_EVENTS_BEFORE_THINNING = 2000,     // of one kind, in a second
    WIRE_MAX_THREAD_NAME = 256,
    WIRE_MAX_TYPE_DEPTH = 16,     // of type arguments inside type arguments
    WIRE_MAX_TYPE_ARGUMENTS = 32, // of one class or method
};

// SAMPLER_VARIABLE holds "PERIOD,OPTIONS,ADDRESS": nanoseconds, these bits, the channel's address.
// An attach passes the same text.
enum sampler_option {
    SAMPLER_USE_TIMERS = 1, // the recorder has no samples or mappings from the kernel
    SAMPLER_WALL = 2,
    SAMPLER_ALLOC = 4,
    SAMPLER_LOCKS = 8,
    SAMPLER_EXCEPTIONS = 16
};

// What the agent answers to an attach, other than success. The runtime passes it on.
enum attach_answer {
    ATTACH_WOKEN = (int32_t)0x80131375, // the runtime's code for a profiler that declines to stay
    ATTACH_BUSY = (int32_t)0xa0c10001,  // another recorder has it
    ATTACH_STOPPING,                    // the last recorder has only just gone
    ATTACH_UNREACHABLE,                 // it could not connect to the channel
    ATTACH_FORBIDDEN,                   // by DOTNET_EnableDiagnostics_Profiler
    ATTACH_TROUBLED                     // its hello says why, if it got that far
};

enum record_type {
    RECORD_UNFINISHED,
    RECORD_PADDING,
    RECORD_HELLO,           // channel, with the ring: wire_hello
    RECORD_WAKE,            // channel: the ring is filling
    RECORD_MODULE,          // channel, with its bytes: wire_module, UTF-16 path and assembly name
    RECORD_MAPPINGS,        // channel: any number of wire_mapping, each with its path
    RECORD_MODULE_UNLOADED, // wire_subject
    RECORD_SEARCH_STARTED,  // wire_subject: the function has precompiled code
    RECORD_SEARCH_FINISHED, // wire_subject, description: that code will run
    RECORD_JIT_STARTED,     // wire_subject
    RECORD_JIT_FINISHED,    // wire_subject
    RECORD_CODE,            // wire_code, then its parts in the order of enum code_part
    RECORD_THREAD_ASSIGNED, // wire_subject: a managed thread, and the system's ID for it
    RECORD_THREAD_NAMED,    // wire_subject: a managed thread; UTF-16 name
    RECORD_THREAD_ENDED,    // wire_subject: a managed thread
    RECORD_TIMER_STARTED,   // wire_subject: the system's ID for a thread, and its CPU time
    RECORD_TIMER_STOPPED,   // wire_subject: the system's ID for a thread that has ended
    RECORD_SAMPLE,          // wire_sample, then `stack_size` bytes
    RECORD_SUSPEND,         // wire_subject: the runtime's reason
    RECORD_GC,              // wire_subject: the generation, and whether the program asked for it
    RECORD_RESUME,
    RECORD_RUNDOWN_PART,  // after an attach, a part: more of a .nettrace stream that lists code
    RECORD_RUNDOWN_ENDED, // wire_subject: the agent awaits RECORD_DESCRIBE_CODE
    RECORD_GAVE_UP,       // wire_subject: the agent leaves, with an agent_trouble as its value
    RECORD_READY,         // channel: wire_subject, with an agent_trouble as its value
    RECORD_EARLIER_CODE,  // as RECORD_CODE, from before an attach
    RECORD_CODE_UNLOADED, // wire_subject: a dynamic function
    RECORD_GC_REASON,     // wire_subject: the generation, and the runtime's reason
    RECORD_POOL,          // wire_subject: the number of workers, and the runtime's reason
    RECORD_EVENT,         // wire_event; parts: type, chain of return addresses; then the stack
    RECORD_WALL_WAITING,  // wire_wait, then the stack. In these three, the header's thread is the
    RECORD_WALL_RUNNING,  // wire_wait                  one that was looked at
    RECORD_WALL_ENDED,    // wire_wait
    RECORD_ENDED_TIME,    // wire_subject: whether all threads end now; the CPU time of ended ones
    RECORD_THREAD_TIME,   // wire_subject: as RECORD_TIMER_STARTED, now and then for a busy thread
    RECORD_MAPPINGS_IN_FLUX,  // channel: as RECORD_MAPPINGS, which they become at some moment from
                              // now
    RECORD_LIBRARIES_STAYED,  // channel: the same with no paths: those sure to be there till then
    RECORD_LASTING_LIBRARIES, // channel: the same: those that are never unloaded

    // From the recorder, on the channel.
    RECORD_LIST_MAPPINGS,    // the recorder has lost track of them
    RECORD_CHECK_MAPPINGS,   // bring `mappings_known_until` up to date
    RECORD_TIME_THREAD,      // sample the header's thread
    RECORD_TIME_ALL_THREADS, // go on as with SAMPLER_USE_TIMERS
    // An attach begins with two of these. Each brings a connection to the diagnostics server, on
    // which a command lacks only its payload. The first starts a session, and has that payload. The
    // second stops it.
    RECORD_PORT,
    // With a memory file of one part. That has any number of wire_code, each with a part: its
    // description if the method is dynamic.
    RECORD_DESCRIBE_CODE
};

struct wire_header {
    uint32_t size; // of the whole record
    uint32_t type;
    uint64_t time;
    uint32_t thread;
    uint32_t reserved;
};

struct wire_subject {
    uint64_t id, value;
};

enum agent_trouble {
    TROUBLE_NONE,
    TROUBLE_OLD_RUNTIME,
    TROUBLE_NO_MEMORY,
    TROUBLE_NO_EVENTS,
    TROUBLE_NO_TIMERS,
    TROUBLE_NO_EVENT_PIPE,
    TROUBLE_NO_FILES,
    TROUBLE_NO_THREADS,
    TROUBLE_STUCK_FINALIZER,
    TROUBLE_NO_RUNDOWN,
    TROUBLE_LONG_RUNDOWN,
    TROUBLE_INTERRUPTED
};

struct wire_hello {
    uint32_t version;
    uint32_t trouble;
    uint64_t runtime_address; // inside the runtime's own code
    uint16_t major, minor, build;
    uint8_t can_read_stacks;
    uint8_t native_images_off; // by DOTNET_ReadyToRun
    uint8_t is_attached;       // so the runtime does not tell when precompiled code first runs
};

enum module_origin {
    ORIGIN_NONE,   // made with Reflection.Emit
    ORIGIN_FILE,   // the attachment is that file
    ORIGIN_BUNDLE, // the attachment is the program
    ORIGIN_BYTES   // the attachment is a copy of them
};

struct wire_module {
    uint64_t id, base;
    uint32_t timestamp, size_of_image; // from the loaded header, to check the file against
    uint8_t origin;
    uint8_t is_flat, is_collectible, has_native_image;
    uint8_t is_excluded; // by DOTNET_ReadyToRunExcludeList
    uint8_t reserved[3];
};

// With an empty path, it is all of a composite image that the runtime has inflated from a bundle,
// and `offset` is the timestamp in its header.
struct wire_mapping {
    uint64_t start, size, offset;
};

enum wire_tier {
    TIER_UNKNOWN,
    TIER_UNOPTIMIZED,
    TIER_OPTIMIZED,
    TIER_AS_DECLARED // optimized, unless the method's or its assembly's metadata forbids that
};

struct wire_code {
    uint64_t function, start;
    uint32_t size;
    uint8_t tier;
    uint8_t reserved[3];
};

// Parts that the runtime does not give are empty.
enum code_part {
    CODE_PART_DESCRIPTION,
    CODE_PART_INSTRUCTIONS,
    CODE_PART_UNWIND,   // for the body and each funclet: wire_function, its unwind data as a part
    CODE_PART_BOUNDS,   // the runtime's compressed native-to-IL map
    CODE_PART_OFFSETS,  // in its place: wire_offset, in no order
    CODE_PART_INLINING, // the runtime's compressed inline tree and its map
    CODE_PART_INLINEES, // a description, as a part, for each node of that tree but the root
    CODE_PART_COUNT
};

struct wire_function {
    uint32_t start, end; // from the start of the code
};

struct wire_offset {
    uint32_t native_offset;
    int32_t il_offset;
};

struct wire_sample {
    struct registers registers;
    uint64_t cpu_time;
    uint64_t stack_size;
    uint64_t dropped_before; // samples of any thread
    char thread_name[THREAD_NAME_SIZE];
};

enum stack_event {
    STACK_EVENT_ALLOC,
    STACK_EVENT_LOCK,
    STACK_EVENT_EXCEPTION,
    STACK_EVENT_COUNT
};

// An allocation's type is a description, and an exception's is the runtime's UTF-16 name for it.
struct wire_event {
    struct registers registers;
    uint64_t weight;
    uint64_t kind;
};

struct wire_wait {
    struct registers registers;
    uint64_t since;
};

// A description of a method or type is one of these bytes and what follows it. A list is a count
// in one byte, and that many types. A signature is a part, and ends its description with, for each
// of its classes, the u64 token or address by which it refers to that, and a type as a part.
enum description_tag {
    DESCRIBED_NOTHING,
    // u64 module, u32 token, list of class arguments, list of method arguments, u8 async_form
    DESCRIBED_METHOD,
    // u64 module; parts: UTF-16 class name, UTF-16 method name; u8 is special; for the class and
    // then the method, a list of arguments and a part of parameter names as parts; signature
    DESCRIBED_EMITTED,
    DESCRIBED_DYNAMIC, // u64 module; UTF-16 name as a part; signature
    DESCRIBED_CLASS,   // u64 module, u32 token, list of arguments
    DESCRIBED_ARRAY,   // u8 rank, the element's type
    DESCRIBED_NAME     // a class of an emitted module: u64 module, UTF-16 name as a part, arguments
};
