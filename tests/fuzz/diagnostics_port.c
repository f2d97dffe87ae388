// The input is a runtime's answer to the request for an event session: a reply, then its rundown.
#include "recorder/rundown.h"
#include "support/answered_call.h"
#include "support/fuzz.h"

// The seeds give their modules these IDs.
enum {
    WITH_FILE = 1,
    COLLECTIBLE,
    EMITTED
};

static void list_code(struct span trace)
{
    static struct binary binary;
    struct module_row file = {&binary}, emitted = {0};
    struct process process = {.map = code_map_new()};
    code_map_load_module(process.map, WITH_FILE, &file, false);
    code_map_load_module(process.map, COLLECTIBLE, &file, true);
    code_map_load_module(process.map, EMITTED, &emitted, false);
    AUTO_BUFFER struct buffer list = {0};
    rundown_list_code(trace, &process, &list, NULL);
    code_map_release(process.map);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct port_call call CLEANUP(port_call_deinit) = answered_call(span_of(data, size));
    if (port_call_read_reply(&call, NULL) && port_call_read_stream(&call, NULL))
        list_code(buffer_span(&call.stream));
    return 0;
}
