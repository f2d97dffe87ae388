#include "os/channel_windows.h"

#include "os/wait.h"

enum {
    BUSY_PATIENCE_MS = 2000,
    SMALL_MESSAGE = 256
};

// Each message starts with one.
struct envelope {
    uint32_t attachment; // a handle, or 0
    uint32_t is_receivers;
};

struct channel_state {
    HANDLE pipe;
    HANDLE peer; // the process, if this end is to copy handles to or from it
    bool accepts_handles, is_reading;
    OVERLAPPED read;
    uint8_t received[sizeof(struct envelope) + CHANNEL_MAX_MESSAGE];
};

// Not from the heap, whose lock a paused thread may hold.
static void *take_pages(size_t size)
{
    return VirtualAlloc(NULL, size, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
}

bool channel_init(struct channel *channel, HANDLE pipe, bool is_recorder, enum trust trust)
{
    struct channel_state *state = take_pages(sizeof *state);
    *channel = (struct channel){.handle = OS_NO_FILE, .state = state};
    if (!state) {
        close_handle(&pipe);
        return false;
    }
    state->pipe = pipe;
    state->read.hEvent = CreateEventW(NULL, TRUE, TRUE, NULL);
    channel->handle = os_file_of(state->read.hEvent);
    ULONG pid = 0;
    (is_recorder ? GetNamedPipeClientProcessId : GetNamedPipeServerProcessId)(pipe, &pid);
    channel->peer_pid = pid;
    state->accepts_handles = !is_recorder || trust == TRUST_SAME_USER;
    if (is_recorder || trust == TRUST_SAME_USER)
        state->peer = OpenProcess(PROCESS_DUP_HANDLE, FALSE, pid);
    if (state->read.hEvent && pipe != INVALID_HANDLE_VALUE)
        return true;
    channel_deinit(channel);
    return false;
}

static HANDLE open_pipe(const char *name)
{
    char path[sizeof PIPE_PREFIX + CHANNEL_ADDRESS_SIZE];
    snprintf(path, sizeof path, PIPE_PREFIX "%s", name);
    HANDLE pipe;
    // Only a burst of more processes than the listener has spare pipes ever waits here.
    do
        pipe = CreateFileA(
            path, GENERIC_READ | FILE_WRITE_DATA | FILE_WRITE_ATTRIBUTES, 0, NULL, OPEN_EXISTING,
            FILE_FLAG_OVERLAPPED | SECURITY_SQOS_PRESENT | SECURITY_IDENTIFICATION, NULL);
    while (pipe == INVALID_HANDLE_VALUE && GetLastError() == ERROR_PIPE_BUSY &&
           WaitNamedPipeA(path, BUSY_PATIENCE_MS));
    return pipe;
}

bool channel_connect(const char *address, struct channel *channel)
{
    *channel = (struct channel){.handle = OS_NO_FILE};
    char *rest;
    unsigned long recorder = strtoul(address, &rest, 10);
    if (*rest != ':' || strlen(rest) <= sizeof ":S:" + CHANNEL_SECRET_SIZE)
        return false;
    const char *secret = rest + strlen(":S:");
    DWORD mode = PIPE_READMODE_MESSAGE;
    if (channel_init(channel, open_pipe(secret + CHANNEL_SECRET_SIZE + 1), false, rest[1]) &&
        channel->peer_pid == recorder &&
        SetNamedPipeHandleState(channel->state->pipe, &mode, NULL, NULL) &&
        channel_send(channel, span_of(secret, CHANNEL_SECRET_SIZE), OS_NO_FILE))
        return true;
    channel_deinit(channel);
    return false;
}

void channel_deinit(struct channel *channel)
{
    struct channel_state *state = channel->state;
    if (state) {
        DWORD size;
        if (state->is_reading) {
            CancelIoEx(state->pipe, &state->read);
            GetOverlappedResult(state->pipe, &state->read, &size, TRUE);
        }
        close_handle(&state->pipe);
        close_handle(&state->peer);
        close_handle(&state->read.hEvent);
        VirtualFree(state, 0, MEM_RELEASE);
    }
    channel->state = NULL;
    channel->handle = OS_NO_FILE;
}

static bool write_at_once(HANDLE pipe, const void *bytes, size_t size)
{
    HANDLE done AUTO_CLOSE = CreateEventW(NULL, TRUE, FALSE, NULL);
    OVERLAPPED write = {.hEvent = done};
    DWORD written;
    if (!done || WriteFile(pipe, bytes, (DWORD)size, NULL, &write))
        return done;
    if (GetLastError() != ERROR_IO_PENDING)
        return false;
    CancelIoEx(pipe, &write); // the pipe is full
    return GetOverlappedResult(pipe, &write, &written, TRUE);
}

bool channel_send(const struct channel *channel, struct span message, os_file attachment)
{
    const struct channel_state *state = channel->state;
    if (!state || message.size > CHANNEL_MAX_MESSAGE)
        return false;
    HANDLE self = GetCurrentProcess(), holder = state->peer ? state->peer : self, copy = NULL;
    if (attachment != OS_NO_FILE && !DuplicateHandle(self, HANDLE_OF(attachment), holder, &copy, 0,
                                                     FALSE, DUPLICATE_SAME_ACCESS))
        return false;
    struct envelope envelope = {(uint32_t)(uintptr_t)copy, holder != self};
    uint8_t few[SMALL_MESSAGE];
    size_t size = sizeof envelope + message.size;
    uint8_t *bytes = size <= sizeof few ? few : take_pages(size);
    if (bytes) {
        memcpy(bytes, &envelope, sizeof envelope);
        memcpy(bytes + sizeof envelope, message.data, message.size);
    }
    bool sent = bytes && write_at_once(state->pipe, bytes, size);
    if (bytes && bytes != few)
        VirtualFree(bytes, 0, MEM_RELEASE);
    if (!sent && copy)
        DuplicateHandle(holder, copy, NULL, NULL, 0, FALSE, DUPLICATE_CLOSE_SOURCE);
    return sent;
}

// Leaves a read under way when there is nothing yet, so that the channel's event tells of the next.
static enum channel_result read_message(struct channel_state *state, DWORD *size)
{
    for (;;) {
        if (!state->is_reading &&
            !ReadFile(state->pipe, state->received, sizeof state->received, NULL, &state->read) &&
            GetLastError() != ERROR_IO_PENDING)
            break;
        bool is_whole = GetOverlappedResult(state->pipe, &state->read, size, FALSE);
        state->is_reading = !is_whole && GetLastError() == ERROR_IO_INCOMPLETE;
        if (state->is_reading)
            return CHANNEL_NOTHING;
        if (is_whole && *size > sizeof(struct envelope))
            return CHANNEL_MESSAGE;
        // A read is cancelled when the thread that began it ends.
        if (is_whole || GetLastError() != ERROR_OPERATION_ABORTED)
            break;
    }
    SetEvent(state->read.hEvent);
    return CHANNEL_CLOSED;
}

static os_file take_attachment(const struct channel_state *state)
{
    struct envelope envelope;
    memcpy(&envelope, state->received, sizeof envelope);
    HANDLE named = (HANDLE)(uintptr_t)envelope.attachment, taken = NULL;
    if (envelope.is_receivers)
        return state->accepts_handles ? os_file_of(named) : OS_NO_FILE;
    if (named && state->peer)
        DuplicateHandle(state->peer, named, GetCurrentProcess(), &taken, 0, FALSE,
                        DUPLICATE_SAME_ACCESS | DUPLICATE_CLOSE_SOURCE);
    return os_file_of(taken);
}

enum channel_result channel_receive(struct channel *channel, int timeout_ms, void *storage,
                                    size_t capacity, struct channel_message *message)
{
    *message = (struct channel_message){.attachment = OS_NO_FILE};
    struct channel_state *state = channel->state;
    DWORD size = 0;
    enum channel_result result = state ? read_message(state, &size) : CHANNEL_CLOSED;
    if (result == CHANNEL_NOTHING && timeout_ms != 0 &&
        wait_for_any(&(struct wait_item){channel->handle}, 1, timeout_ms))
        result = read_message(state, &size);
    if (result != CHANNEL_MESSAGE)
        return result;
    struct span bytes =
        span_of(state->received + sizeof(struct envelope), size - sizeof(struct envelope));
    if (channel->awaited_secret) {
        if (!span_equal(bytes, span_of_string(channel->awaited_secret)))
            return CHANNEL_CLOSED;
        channel->awaited_secret = NULL;
        return channel_receive(channel, timeout_ms, storage, capacity, message);
    }
    bytes.size = min_u64(bytes.size, capacity);
    memcpy(storage, bytes.data, bytes.size);
    *message = (struct channel_message){span_of(storage, bytes.size), take_attachment(state)};
    return CHANNEL_MESSAGE;
}
