#include "agent/instrument/link.h"

#include "os/channel.h"
#include "os/clock.h"
#include "os/guest.h"
#include "os/peek.h"
#include "os/thread.h"

enum {
    SMALLEST_PAGE = 4096
};

static struct channel channel;
static atomic_bool connected;
static struct thread_lock request_lock; // answers carry no name, so one request goes at a time

bool link_connect(const char *address)
{
    connected = channel_connect(address, &channel);
    return connected;
}

bool link_send(struct instrument_message message, os_file attachment)
{
    return connected && channel_send(&channel, span_of(&message, sizeof message), attachment);
}

// Every answer begins with its type, and this is the largest.
static bool await_answer(struct want_image_message *answer, os_file *attachment)
{
    struct channel_message message;
    enum channel_result result = CHANNEL_NOTHING;
    for (uint64_t waited = 0; result == CHANNEL_NOTHING && waited < PATIENCE_SECONDS * SECOND;) {
        uint64_t start = clock_now();
        result = channel_receive(&channel, 1000, answer, sizeof *answer, &message);
        // Ctrl-Z stops this process along with the recorder, and that time does not count.
        waited += min_u64(clock_now() - start, SECOND);
    }
    *attachment = message.attachment;
    if (result == CHANNEL_NOTHING)
        link_send((struct instrument_message){MESSAGE_GAVE_UP}, OS_NO_FILE);
    if (result != CHANNEL_MESSAGE)
        connected = false;
    return connected;
}

// The gaps between a loaded image's sections cannot be read, and stay zero.
static void copy_readable(uintptr_t from, size_t size, uint8_t *to)
{
    for (size_t done = 0; done < size;) {
        done += peek_memory(guest_thread_id(), from + done, size - done, to + done);
        done = align_up(from + done + 1, SMALLEST_PAGE) - from;
    }
}

static bool send_image(const uint8_t *base, const struct want_image_message *wanted)
{
    os_file file = memory_file_create(wanted->size);
    struct shared_memory copy = {0};
    if (file != OS_NO_FILE && shared_memory_init(&copy, file))
        for (uint32_t i = 0; i < wanted->part_count; i++)
            copy_readable((uintptr_t)base + wanted->parts[i].from, wanted->parts[i].size,
                          copy.data + wanted->parts[i].to);
    shared_memory_deinit(&copy);
    bool sent = link_send((struct instrument_message){MESSAGE_IMAGE}, file);
    os_file_close(file);
    return sent;
}

static os_file request_plan(struct com_object *info, clr_id module, uint32_t *flags)
{
    static struct module_message request; // too large for a small stack
    const uint8_t *base = NULL;
    uint32_t length = 0;
    clr_id assembly;
    request = (struct module_message){MESSAGE_MODULE};
    if (COM_CALL(info, GetModuleInfo2, module, &base, MODULE_PATH_CAPACITY - 1, &length,
                 request.path, &assembly, flags) != CLR_OK ||
        !base || (*flags & MODULE_IS_DYNAMIC))
        return OS_NO_FILE;
    request.is_flat = (*flags & MODULE_IS_FLAT) != 0;
    peek_memory(guest_thread_id(), (uintptr_t)base, sizeof request.header, request.header);

    size_t size = offsetof(struct module_message, path) + min_u64(length, MODULE_PATH_CAPACITY) * 2;
    os_file file = *flags & MODULE_ON_DISK ? guest_open_file(request.path) : OS_NO_FILE;
    bool sent = channel_send(&channel, span_of(&request, size), file);
    os_file_close(file);

    struct want_image_message answer;
    os_file plan = OS_NO_FILE;
    while (sent && await_answer(&answer, &plan) && answer.type == MESSAGE_WANT_IMAGE)
        sent = send_image(base, &answer);
    return plan;
}

bool link_request_plan(struct com_object *info, clr_id module, struct shared_memory *plan,
                       uint32_t *flags)
{
    thread_lock(&request_lock);
    os_file file = connected ? request_plan(info, module, flags) : OS_NO_FILE;
    thread_unlock(&request_lock);
    bool mapped = file != OS_NO_FILE && shared_memory_init(plan, file);
    os_file_close(file);
    return mapped;
}
