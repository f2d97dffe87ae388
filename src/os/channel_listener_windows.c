#include "os/channel_windows.h"

#include <bcrypt.h>
#include <inttypes.h>
#include <sddl.h>

enum {
    SPARE_PIPES = 32,
    PIPE_ROOM = 1 << 20
};

// Reading, writing and setting the mode, but not adding a pipe of that name.
#define OPEN_TO_ANYONE L"D:(A;;GA;;;OW)(A;;GA;;;BA)(A;;GA;;;SY)(A;;0x12018b;;;WD)"

// Each pipe serves one agent, and an agent can connect only to one that is waiting.
struct spare_pipe {
    HANDLE pipe;
    OVERLAPPED connection;
    bool is_connecting;
};

struct listener_state {
    char path[sizeof PIPE_PREFIX + CHANNEL_ADDRESS_SIZE];
    enum trust trust;
    SECURITY_ATTRIBUTES security;
    HANDLE event;
    struct spare_pipe spares[SPARE_PIPES];
};

static bool offer(struct listener_state *pool, struct spare_pipe *spare, DWORD flags)
{
    *spare = (struct spare_pipe){
        CreateNamedPipeA(pool->path, PIPE_ACCESS_DUPLEX | FILE_FLAG_OVERLAPPED | flags,
                         PIPE_TYPE_MESSAGE | PIPE_READMODE_MESSAGE | PIPE_REJECT_REMOTE_CLIENTS,
                         PIPE_UNLIMITED_INSTANCES, PIPE_ROOM, PIPE_ROOM, 0, &pool->security),
        {.hEvent = pool->event}};
    if (spare->pipe == INVALID_HANDLE_VALUE)
        return false;
    spare->is_connecting =
        !ConnectNamedPipe(spare->pipe, &spare->connection) && GetLastError() == ERROR_IO_PENDING;
    return true;
}

static bool listen_with(struct channel_listener *listener, enum trust trust, struct error *error)
{
    *listener = (struct channel_listener){.handle = OS_NO_FILE};
    uint64_t random[3];
    if (BCryptGenRandom(NULL, (void *)random, sizeof random, BCRYPT_USE_SYSTEM_PREFERRED_RNG) != 0)
        return error_set(error, "cannot get random bytes");
    struct listener_state *pool = listener->state = xcalloc(1, sizeof *pool);
    snprintf(pool->path, sizeof pool->path, PIPE_PREFIX "clrlens-%016" PRIx64, random[0]);
    snprintf(listener->secret, sizeof listener->secret, "%016" PRIx64 "%016" PRIx64, random[1],
             random[2]);
    snprintf(listener->address, sizeof listener->address, "%lu:%c:%s:clrlens-%016" PRIx64,
             GetCurrentProcessId(), trust, listener->secret, random[0]);
    pool->trust = trust;
    pool->security.nLength = sizeof pool->security;
    pool->event = CreateEventW(NULL, TRUE, FALSE, NULL);
    listener->handle = os_file_of(pool->event);
    bool is_ready = pool->event && (trust == TRUST_SAME_USER ||
                                    ConvertStringSecurityDescriptorToSecurityDescriptorW(
                                        OPEN_TO_ANYONE, SDDL_REVISION_1,
                                        &pool->security.lpSecurityDescriptor, NULL));
    for (size_t i = 0; is_ready && i < SPARE_PIPES; i++)
        is_ready = offer(pool, &pool->spares[i], i ? 0 : FILE_FLAG_FIRST_PIPE_INSTANCE);
    if (is_ready)
        return true;
    error_set_system(error, "cannot open a pipe for the agent");
    channel_listener_deinit(listener);
    return false;
}

bool channel_listener_init(struct channel_listener *listener, struct error *error)
{
    return listen_with(listener, TRUST_SAME_USER, error);
}

bool channel_listener_init_for_anyone(struct channel_listener *listener, struct error *error)
{
    return listen_with(listener, TRUST_NONE, error);
}

void channel_listener_deinit(struct channel_listener *listener)
{
    struct listener_state *pool = listener->state;
    if (!pool)
        return;
    for (struct spare_pipe *spare = pool->spares; spare < pool->spares + SPARE_PIPES; spare++) {
        if (spare->is_connecting && CancelIoEx(spare->pipe, &spare->connection))
            // The event is shared, so it does not tell when this one is done.
            while (!HasOverlappedIoCompleted(&spare->connection))
                SleepEx(1, TRUE);
        close_handle(&spare->pipe);
    }
    close_handle(&pool->event);
    LocalFree(pool->security.lpSecurityDescriptor);
    free(pool);
    listener->state = NULL;
    listener->handle = OS_NO_FILE;
}

bool channel_accept(struct channel_listener *listener, struct channel *channel)
{
    struct listener_state *pool = listener->state;
    if (!pool)
        return false;
    ResetEvent(pool->event);
    for (struct spare_pipe *spare = pool->spares; spare < pool->spares + SPARE_PIPES; spare++) {
        if (spare->pipe == INVALID_HANDLE_VALUE ||
            (spare->is_connecting && !HasOverlappedIoCompleted(&spare->connection)))
            continue;
        HANDLE pipe = spare->pipe;
        offer(pool, spare, 0);
        SetEvent(pool->event); // that reset it, and others may be waiting
        if (channel_init(channel, pipe, true, pool->trust)) {
            channel->awaited_secret = listener->secret;
            return true;
        }
    }
    return false;
}
