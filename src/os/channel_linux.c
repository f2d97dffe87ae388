// An abstract socket leaves nothing behind when the recorder is killed, but anyone can see its
// name, connect to it, or take it over later. So the agent proves itself with a secret, and checks
// the recorder's user. The address is "UID:SECRET:NAME". Another network namespace has other
// abstract names, so there the name is a path, and is guarded in the same way.
#include "os/channel.h"

#include "os/wait.h"
#include <errno.h>
#include <inttypes.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#define SOCKET_TYPE (SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK)

enum {
    UNMAPPED_USER = 65534
};

union attachment_space {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(sizeof(int))];
};

static socklen_t make_address(const char *name, struct sockaddr_un *address)
{
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    size_t length = min_u64(strlen(name), sizeof address->sun_path - 1);
    memcpy(address->sun_path + (*name != '/'), name, length);
    return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + length);
}

bool channel_listener_init(struct channel_listener *listener, struct error *error)
{
    return channel_listener_init_in(listener, NULL, NULL, error);
}

bool channel_listener_init_in(struct channel_listener *listener, const char *here,
                              const char *there, struct error *error)
{
    *listener = (struct channel_listener){.handle = OS_NO_FILE};
    uint64_t random[3];
    if (getrandom(random, sizeof random, 0) != sizeof random)
        return error_set_errno(error, "cannot get random bytes");
    char name[32];
    snprintf(name, sizeof name, "clrlens-%016" PRIx64, random[0]);
    snprintf(listener->secret, sizeof listener->secret, "%016" PRIx64 "%016" PRIx64, random[1],
             random[2]);
    snprintf(listener->address, sizeof listener->address, "%u:%s:%s%s%s", (unsigned)geteuid(),
             listener->secret, there ? there : "", there ? "/" : "", name);
    if (here)
        snprintf(listener->path, sizeof listener->path, "%s/%s", here, name);

    struct sockaddr_un address;
    socklen_t size = make_address(here ? listener->path : name, &address);
    int handle = socket(AF_UNIX, SOCKET_TYPE, 0);
    listener->handle = handle;
    mode_t mask = umask(0); // a chmod afterwards could be led astray by a link
    bool is_bound = handle >= 0 && bind(handle, (struct sockaddr *)&address, size) == 0;
    umask(mask);
    if (is_bound && listen(handle, SOMAXCONN) == 0)
        return true;
    error_format_errno(error, "cannot open a socket for the agent");
    channel_listener_deinit(listener);
    return false;
}

void channel_listener_deinit(struct channel_listener *listener)
{
    os_file_close(listener->handle);
    listener->handle = OS_NO_FILE;
    if (*listener->path)
        unlink(listener->path);
    *listener->path = 0;
}

static struct ucred peer_of(int handle)
{
    struct ucred peer = {.uid = (uid_t)-1};
    socklen_t size = sizeof peer;
    getsockopt(handle, SOL_SOCKET, SO_PEERCRED, &peer, &size);
    return peer;
}

bool channel_accept(struct channel_listener *listener, struct channel *channel)
{
    int handle = accept4((int)listener->handle, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
    if (handle < 0)
        return false;
    *channel = (struct channel){handle, (uint32_t)peer_of(handle).pid, listener->secret};
    return true;
}

// In a user namespace the recorder's user has another number: ours, or none.
static bool is_recorder(struct ucred peer, unsigned long owner)
{
    return peer.uid == owner || peer.uid == geteuid() ||
           (peer.uid == UNMAPPED_USER && peer.pid == 0);
}

bool channel_connect(const char *address, struct channel *channel)
{
    *channel = (struct channel){.handle = OS_NO_FILE};
    char *secret;
    unsigned long owner = strtoul(address, &secret, 10);
    if (*secret++ != ':' || strlen(secret) <= CHANNEL_SECRET_SIZE)
        return false;

    struct sockaddr_un name;
    socklen_t size = make_address(secret + CHANNEL_SECRET_SIZE + 1, &name);
    int handle = socket(AF_UNIX, SOCKET_TYPE, 0);
    channel->handle = handle;
    if (handle >= 0 && connect(handle, (struct sockaddr *)&name, size) == 0 &&
        is_recorder(peer_of(handle), owner) &&
        channel_send(channel, span_of(secret, CHANNEL_SECRET_SIZE), OS_NO_FILE)) {
        int room = 1 << 20; // the kernel grants what it can
        setsockopt(handle, SOL_SOCKET, SO_SNDBUF, &room, sizeof room);
        channel->peer_pid = (uint32_t)peer_of(handle).pid;
        return true;
    }
    channel_deinit(channel);
    return false;
}

void channel_deinit(struct channel *channel)
{
    os_file_close(channel->handle);
    channel->handle = OS_NO_FILE;
}

bool channel_send(const struct channel *channel, struct span message, os_file attachment)
{
    struct iovec part = {(void *)message.data, message.size};
    struct msghdr header = {.msg_iov = &part, .msg_iovlen = 1};
    union attachment_space space = {.bytes = {0}};
    if (attachment != OS_NO_FILE) {
        int descriptor = (int)attachment;
        space.header.cmsg_len = CMSG_LEN(sizeof descriptor);
        space.header.cmsg_level = SOL_SOCKET;
        space.header.cmsg_type = SCM_RIGHTS;
        memcpy(CMSG_DATA(&space.header), &descriptor, sizeof descriptor);
        header.msg_control = &space;
        header.msg_controllen = sizeof space;
    }
    return sendmsg((int)channel->handle, &header, MSG_DONTWAIT | MSG_NOSIGNAL) > 0;
}

static enum channel_result receive(int handle, void *storage, size_t capacity,
                                   struct channel_message *message)
{
    struct iovec part = {storage, capacity};
    union attachment_space space;
    struct msghdr header = {
        .msg_iov = &part, .msg_iovlen = 1, .msg_control = &space, .msg_controllen = sizeof space};
    ssize_t size = recvmsg(handle, &header, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
    // A peer that died with mail unread gives one reset, ahead of the messages it had sent.
    if (size < 0 && errno == ECONNRESET)
        size = recvmsg(handle, &header, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
    if (size <= 0)
        return size < 0 && (errno == EAGAIN || errno == EINTR) ? CHANNEL_NOTHING : CHANNEL_CLOSED;
    int descriptor = -1;
    if (header.msg_controllen >= CMSG_LEN(sizeof descriptor) &&
        space.header.cmsg_type == SCM_RIGHTS)
        memcpy(&descriptor, CMSG_DATA(&space.header), sizeof descriptor);
    *message = (struct channel_message){span_of(storage, (size_t)size), descriptor};
    return CHANNEL_MESSAGE;
}

enum channel_result channel_receive(struct channel *channel, int timeout_ms, void *storage,
                                    size_t capacity, struct channel_message *message)
{
    *message = (struct channel_message){.attachment = OS_NO_FILE};
    struct wait_item item = {channel->handle};
    if (timeout_ms != 0 && !wait_for_any(&item, 1, timeout_ms))
        return CHANNEL_NOTHING;
    enum channel_result result = receive((int)channel->handle, storage, capacity, message);
    if (result != CHANNEL_MESSAGE || !channel->awaited_secret)
        return result;
    os_file_close(message->attachment);
    if (!span_equal(message->bytes, span_of_string(channel->awaited_secret)))
        return CHANNEL_CLOSED;
    channel->awaited_secret = NULL;
    return channel_receive(channel, timeout_ms, storage, capacity, message);
}
