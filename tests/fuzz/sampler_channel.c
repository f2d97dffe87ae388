// The input is a sampling agent's records, as tests/tools/capture_channel.c writes them. They go
// through the recorder's handlers and unwinder, and whatever profile results must read back.
#include "os/clock.h"
#include "profile/recording.h"
#include "recorder/session.h"
#include "support/attachment.h"
#include "support/fuzz.h"
#include <sys/mman.h>
#include <unistd.h>

enum {
    NO_SUCH_PROCESS = INT32_MAX
};

static void handle_records(struct session *session, struct agent_link *link, struct cursor in)
{
    while (cursor_remaining(&in) >= sizeof(struct wire_header)) {
        struct agent_record record;
        cursor_copy(&in, sizeof record.header, &record.header);
        uint32_t size = record.header.size - (uint32_t)sizeof record.header;
        record.body = cursor_of(cursor_bytes(&in, min_u64(size, cursor_remaining(&in))));
        record.attachment = open_attachment(record.header.reserved);
        handle_agent_record(session, link, &record);
        os_file_close(record.attachment);
    }
}

static void save_and_read_back(struct profile *profile)
{
    int file = memfd_create("recording", 0);
    AUTO_FREE char *path = xasprintf("/proc/self/fd/%d", file);
    struct recording_writer *writer = recording_writer_open(path, true, NULL);
    AUTO_BUFFER struct buffer bytes = {0};
    struct profile copy CLEANUP(profile_deinit);
    profile_init(&copy);
    if (!writer || !recording_writer_flush(writer, profile, NULL) ||
        !recording_writer_close(writer, NULL) || !file_read(path, &bytes, NULL) ||
        !recording_read(buffer_span(&bytes), &copy, NULL))
        abort();
    close(file);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct profile profile CLEANUP(profile_deinit);
    profile_init(&profile);
    struct session session = {&profile, .period = MILLISECOND, .describer = {&profile}};
    binaries_init(&session.binaries, &profile);
    struct agent_link *link = agent_link_new(&(struct channel){OS_NO_FILE, NO_SUCH_PROCESS});
    static __typeof__(*link->ring.control) control; // without a ring, no hello is accepted
    link->ring.control = &control;
    handle_records(&session, link, cursor_of(span_of(data, size)));
    handle_agent_departure(&session, link);
    link->ring.control = NULL;
    agent_link_free(link);
    save_and_read_back(&profile);
    processes_deinit(&session.processes);
    binaries_deinit(&session.binaries);
    describer_deinit(&session.describer);
    unwinder_deinit(&session.unwinder);
    arrfree(session.frames);
    return 0;
}
