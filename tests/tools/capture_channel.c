// capture_channel AGENT COMMAND...: runs a command with the sampling agent, on timers and with
// every event, and writes its records to the file `records`. Each attachment is saved under a
// number, which its record holds in the header's reserved field.
#include "base/table.h"
#include "os/process.h"
#include "os/wait.h"
#include "recorder/agent_link.h"
#include "wire/roles.h"

static void save(struct agent_record *record, struct buffer *records)
{
    static uint32_t attachments;
    struct mapped_file file CLEANUP(mapped_file_deinit) = {0};
    record->header.reserved = 0;
    if (record->header.type == RECORD_MODULE &&
        mapped_file_init_open(&file, record->attachment, NULL)) {
        record->header.reserved = ++attachments;
        AUTO_FREE char *name = xasprintf("%u", attachments);
        if (!file_write(name, file.bytes, NULL))
            exit(1);
    }
    struct span body = cursor_rest(&record->body);
    record->header.size = (uint32_t)(sizeof record->header + body.size);
    buffer_append(records, &record->header, sizeof record->header);
    buffer_append(records, body.data, body.size);
}

int main(int argc, char **argv)
{
    struct channel_listener listener CLEANUP(channel_listener_deinit);
    if (!channel_listener_init(&listener, NULL) || argc < 3)
        return 2;
    int options =
        SAMPLER_USE_TIMERS | SAMPLER_WALL | SAMPLER_ALLOC | SAMPLER_LOCKS | SAMPLER_EXCEPTIONS;
    AUTO_FREE char *sampler =
        xasprintf(SAMPLER_VARIABLE "=1000000,%d,%s", options, listener.address);
    AUTO_FREE char *path = xasprintf("CORECLR_PROFILER_PATH=%s", argv[1]);
    char role[] = "CORECLR_PROFILER=" SAMPLER_CLASS_ID;
    char *settings[] = {sampler, path, "CORECLR_ENABLE_PROFILING=1", role, "DOTNET_RichDebugInfo=1",
                        NULL};
    struct child child;
    struct channel channel;
    if (!child_start(&child, argv + 2, settings, NULL))
        return 1;
    while (!channel_accept(&listener, &channel)) {
        if (!child_poll(&child))
            return 1;
        wait_for_any(&(struct wait_item){listener.handle}, 1, 100);
    }

    struct agent_link *link = agent_link_new(&channel);
    AUTO_BUFFER struct buffer records = {0};
    while (!link->closed) {
        wait_for_any(&(struct wait_item){channel.handle}, 1, 20);
        agent_link_receive(link);
        for (struct agent_record record; agent_link_peek(link, &record); agent_link_consume(link))
            save(&record, &records);
    }
    agent_link_free(link);
    child_wait(&child);
    return child.exit_code || !file_write("records", buffer_span(&records), NULL);
}
