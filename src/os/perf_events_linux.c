#include "os/perf_events.h"

#include "base/cursor.h"
#include "base/table.h"
#include "os/process_threads.h"
#include <errno.h>
#include <linux/perf_event.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
    LARGEST_RING = 8 << 20,
    RINGS_TOTAL = 64 << 20,
    GRANTED_RING = 512 << 10, // what every user may lock for each processor, by default
    SMALLEST_RING = 64 << 10,
    SAMPLES_IN_A_RING = 128, // how long the recorder may be kept from running, at 1,000 Hz
    SMALLEST_STACK = 512,
    LARGEST_STACK = 62 << 10, // leaves room for the chain in the largest record
    MAX_RECORD = 1 << 16,
    ATTACH_ATTEMPTS = 4
};

static size_t page_size(void)
{
    return (size_t)sysconf(_SC_PAGESIZE);
}

static long read_setting(const char *name, long fallback)
{
    AUTO_FREE char *path = xasprintf("/proc/sys/kernel/%s", name);
    struct buffer text AUTO_BUFFER = {0};
    return file_read(path, &text, NULL) ? strtol(buffer_text(&text), NULL, 10) : fallback;
}

// Thread 0 is our own.
static int open_event(const struct perf_events *events, uint64_t period, size_t ring_size, int cpu,
                      uint32_t thread)
{
    struct perf_event_attr wanted = {
        .type = PERF_TYPE_SOFTWARE,
        .size = sizeof wanted,
        .config = PERF_COUNT_SW_CPU_CLOCK,
        .sample_period = period,
        .sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CALLCHAIN |
                       PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
        .sample_regs_user = registers_perf_mask(),
        .sample_stack_user = (uint32_t)events->stack_size,
        // Ours stays off. A child's copy comes on when it runs its program.
        .disabled = !thread,
        .inherit = thread || events->follows_children,
        .enable_on_exec = events->follows_children,
        .exclude_kernel = !events->samples_kernel,
        .exclude_hv = 1,
        .mmap = 1,
        .comm = 1,
        .comm_exec = 1,
        .task = 1,
        .sample_id_all = 1,
        .use_clockid = 1,
        .clockid = CLOCK_MONOTONIC,
        .watermark = 1,
        .wakeup_watermark = (uint32_t)(ring_size / 4)};
    return (int)syscall(SYS_perf_event_open, &wanted, thread, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

static void close_rings(struct perf_events *events)
{
    array_each (ring, events->rings) {
        munmap(ring->memory, page_size() + ring->size);
        os_file_close(ring->handle);
    }
    arrfree(events->rings);
}

enum opening {
    OPENED,
    REFUSED,
    TOO_LARGE
};

static enum opening open_rings(struct perf_events *events, uint64_t period, size_t size, long cpus)
{
    uint64_t samples = SAMPLES_IN_A_RING * max_u64(1000000 / period, 1);
    events->stack_size =
        align_up(min_u64(max_u64(size / samples, SMALLEST_STACK), LARGEST_STACK), sizeof(uint64_t));
    for (int cpu = 0; cpu < cpus; cpu++) {
        int handle = open_event(events, period, size, cpu, 0);
        if (handle < 0 && errno == EACCES && events->samples_kernel && !events->needs_kernel) {
            events->samples_kernel = false;
            handle = open_event(events, period, size, cpu, 0);
        }
        if (handle < 0 && errno == ENODEV) // the processor is off
            continue;
        if (handle < 0)
            return REFUSED;
        void *memory =
            mmap(NULL, page_size() + size, PROT_READ | PROT_WRITE, MAP_SHARED, handle, 0);
        if (memory == MAP_FAILED) {
            close(handle);
            return TOO_LARGE;
        }
        arrput(events->rings, ((struct perf_ring){handle, memory, size, .cpu = cpu}));
    }
    return events->rings ? OPENED : REFUSED;
}

static bool explain_refusal(int cause, struct error *error)
{
    long level = read_setting("perf_event_paranoid", 0);
    if (cause == EACCES && level > 1)
        return error_set(error, "perf_event_open is denied, as kernel.perf_event_paranoid is %ld",
                         level);
    if (cause == EACCES || cause == EPERM)
        return error_set(error, "perf_event_open is denied by a seccomp filter or security policy");
    return error_set(error, "perf_event_open failed: %s", strerror(cause));
}

// A seccomp filter may deny a call by killing the caller, as systemd's do. So a child tries first.
static bool is_fatal_to_ask(void)
{
    if (prctl(PR_GET_SECCOMP) <= 0)
        return false;
    void (*inherited_action)(int) = signal(SIGCHLD, SIG_DFL); // if ignored, no status comes
    pid_t child = fork();
    if (child == 0) {
        prctl(PR_SET_DUMPABLE, 0);
        syscall(SYS_perf_event_open, NULL, 0, 0, -1, 0);
        _exit(0);
    }
    int status;
    bool has_ended = child > 0 && waitpid(child, &status, 0) == child;
    signal(SIGCHLD, inherited_action);
    return has_ended && WIFSIGNALED(status) && WTERMSIG(status) == SIGSYS;
}

static bool open_largest_rings(struct perf_events *events, uint64_t period, struct error *error)
{
    if (is_fatal_to_ask())
        return explain_refusal(EPERM, error);
    events->samples_kernel = true;
    events->chain_limit = (size_t)read_setting("perf_event_max_stack", PERF_MAX_STACK_DEPTH);
    long cpus = sysconf(_SC_NPROCESSORS_CONF);
    size_t size = LARGEST_RING;
    while (size > GRANTED_RING && size * (size_t)cpus > RINGS_TOTAL)
        size /= 2;
    for (; size >= SMALLEST_RING; size /= 2) {
        enum opening result = open_rings(events, period, size, cpus);
        if (result == OPENED) {
            events->scratch = xcalloc(MAX_RECORD, 1);
            return true;
        }
        int cause = errno;
        close_rings(events);
        if (result == REFUSED)
            return explain_refusal(cause, error);
    }
    return error_set(error, "the limit on locked memory (ulimit -l) leaves no room for samples");
}

bool perf_events_init(struct perf_events *events, uint64_t period, bool needs_kernel,
                      struct error *error)
{
    *events = (struct perf_events){.needs_kernel = needs_kernel, .follows_children = true};
    return open_largest_rings(events, period, error);
}

static void detach(struct perf_events *events)
{
    array_each (handle, events->attached)
        os_file_close(*handle);
    arrfree(events->attached);
}

// The rings belong to our own idle events, so that they outlast any thread of the process.
static bool attach_threads(struct perf_events *events, const uint32_t *threads, uint64_t period)
{
    array_each (thread, threads) {
        array_each (ring, events->rings) {
            int handle = open_event(events, period, ring->size, ring->cpu, *thread);
            if (handle < 0 && errno == ESRCH)
                break;
            if (handle < 0)
                return false;
            arrput(events->attached, handle);
            if (ioctl(handle, PERF_EVENT_IOC_SET_OUTPUT, (int)ring->handle) != 0)
                return false;
        }
    }
    return true;
}

bool perf_events_attach(struct perf_events *events, uint32_t pid, uint64_t period,
                        bool needs_kernel, struct error *error)
{
    *events = (struct perf_events){.needs_kernel = needs_kernel};
    if (!open_largest_rings(events, period, error))
        return false;
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
    // A thread that is born meanwhile may or may not inherit the events, so that calls for another
    // attempt. The youngest thread is the last in the list.
    for (int attempt = 1;; attempt++) {
        AUTO_ARRAY uint32_t *before = process_thread_ids(pid);
        if (!attach_threads(events, before, period)) {
            explain_refusal(errno, error);
            perf_events_deinit(events);
            return false;
        }
        AUTO_ARRAY uint32_t *after = process_thread_ids(pid);
        if (!before || !after || arrlast(before) == arrlast(after) || attempt == ATTACH_ATTEMPTS)
            return true;
        detach(events);
    }
}

void perf_events_deinit(struct perf_events *events)
{
    detach(events);
    close_rings(events);
    if (events->switch_counter)
        os_file_close(events->switch_counter);
    free(events->scratch);
    *events = (struct perf_events){0};
}

static uint64_t count_of(os_file event)
{
    uint64_t count;
    return read((int)event, &count, sizeof count) == sizeof count ? count : 0;
}

uint64_t perf_events_cpu_time(const struct perf_events *events)
{
    uint64_t total = 0;
    array_each (ring, events->rings)
        total += count_of(ring->handle);
    array_each (handle, events->attached)
        total += count_of(*handle);
    return total;
}

void perf_events_count_switches(struct perf_events *events)
{
    struct perf_event_attr wanted = {.type = PERF_TYPE_SOFTWARE,
                                     .size = sizeof wanted,
                                     .config = PERF_COUNT_SW_CONTEXT_SWITCHES,
                                     .disabled = 1,
                                     .inherit = 1,
                                     .enable_on_exec = 1,
                                     .use_clockid = 1,
                                     .clockid = CLOCK_MONOTONIC};
    long handle = syscall(SYS_perf_event_open, &wanted, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
    events->switch_counter = handle < 0 ? 0 : (os_file)handle;
}

uint64_t perf_events_switches(const struct perf_events *events)
{
    return events->switch_counter ? count_of(events->switch_counter) : 0;
}

// Records are aligned to 8 bytes, so a word never wraps.
static const void *word_at(const struct perf_ring *ring, uint64_t position)
{
    static size_t data_offset;
    if (!data_offset)
        data_offset = page_size();
    return ring->memory + data_offset + (position & (ring->size - 1));
}

bool perf_ring_is_filling(const struct perf_ring *ring)
{
    const struct perf_event_mmap_page *control = (const void *)ring->memory;
    return __atomic_load_n(&control->data_head, __ATOMIC_ACQUIRE) - ring->position > ring->size / 3;
}

bool perf_ring_peek(struct perf_ring *ring, uint64_t *time)
{
    struct perf_event_mmap_page *control = (void *)ring->memory;
    __atomic_store_n(&control->data_tail, ring->position, __ATOMIC_RELEASE);
    if (__atomic_load_n(&control->data_head, __ATOMIC_ACQUIRE) == ring->position)
        return false;
    const struct perf_event_header *header = word_at(ring, ring->position);
    size_t offset = header->type == PERF_RECORD_SAMPLE ? 16 : header->size - sizeof *time;
    *time = *(const uint64_t *)word_at(ring, ring->position + offset);
    return true;
}

// The chain is a marker and the kernel's addresses, then a marker, the user's pc and its callers.
static void read_chain(const struct perf_events *events, struct cursor *in,
                       struct perf_record *record)
{
    struct cursor chain = cursor_of(cursor_bytes(in, cursor_u64(in) * sizeof(uint64_t)));
    struct span *part = NULL;
    size_t addresses = 0;
    while (cursor_remaining(&chain)) {
        uint64_t entry = cursor_u64(&chain);
        if (entry < (uint64_t)PERF_CONTEXT_MAX) {
            addresses++;
            if (part)
                part->size += sizeof entry;
            continue;
        }
        bool is_user = entry == (uint64_t)PERF_CONTEXT_USER;
        if (is_user) {
            cursor_u64(&chain);
            addresses++;
        }
        part = is_user ? &record->user_chain : &record->kernel_chain;
        *part = span_of(chain.bytes.data + chain.position, 0);
    }
    record->chain_is_cut = addresses >= events->chain_limit;
}

static void read_sample(const struct perf_events *events, struct cursor *in,
                        struct perf_record *record)
{
    record->type = PERF_SAMPLE;
    cursor_u64(in); // the time
    read_chain(events, in, record);
    uint64_t abi = cursor_u64(in), values[8] = {0};
    if (abi != PERF_SAMPLE_REGS_ABI_NONE)
        cursor_copy(in, sizeof *values * (size_t)__builtin_popcountll(registers_perf_mask()),
                    values);
    record->has_registers = abi == PERF_SAMPLE_REGS_ABI_64;
    record->registers = registers_of_perf(values);
    struct span room = cursor_bytes(in, cursor_u64(in));
    span_slice(room, 0, room.size ? cursor_u64(in) : 0, &record->stack);
}

static struct span take_record(struct perf_events *events, struct perf_ring *ring)
{
    const struct perf_event_header *header = word_at(ring, ring->position);
    size_t before_end = ring->size - (ring->position & (ring->size - 1));
    ring->position += header->size;
    if (header->size <= before_end)
        return span_of(header, header->size);
    memcpy(events->scratch, header, before_end);
    memcpy(events->scratch + before_end, word_at(ring, 0), header->size - before_end);
    return span_of(events->scratch, header->size);
}

void perf_ring_read(struct perf_events *events, struct perf_ring *ring, struct perf_record *record)
{
    struct cursor in = cursor_of(take_record(events, ring));
    struct perf_event_header header;
    cursor_copy(&in, sizeof header, &header);
    *record = (struct perf_record){0};
    record->pid = cursor_u32(&in);
    record->tid = cursor_u32(&in);
    switch (header.type) {
    case PERF_RECORD_SAMPLE:
        read_sample(events, &in, record);
        break;
    case PERF_RECORD_MMAP:
        record->type = PERF_MAPPING;
        record->start = cursor_u64(&in);
        record->size = cursor_u64(&in);
        record->offset = cursor_u64(&in);
        record->name = cursor_string(&in);
        break;
    case PERF_RECORD_COMM:
        record->type = header.misc & PERF_RECORD_MISC_COMM_EXEC ? PERF_EXEC : PERF_RENAME;
        record->name = cursor_string(&in);
        break;
    case PERF_RECORD_FORK:
    case PERF_RECORD_EXIT:
        record->type = header.type == PERF_RECORD_FORK ? PERF_BIRTH : PERF_DEATH;
        record->parent_pid = record->tid;
        record->tid = cursor_u32(&in);
        record->parent_tid = cursor_u32(&in);
        break;
    case PERF_RECORD_LOST:
        record->type = PERF_LOSS;
        record->lost = cursor_u64(&in);
        break;
    default:
        break;
    }
}
