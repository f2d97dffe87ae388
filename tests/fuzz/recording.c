// The input is a whole file, or else the payloads of chunks, each after its size in two bytes.
#include "profile/recording.h"
#include "base/cursor.h"
#include "support/every_view.h"
#include "support/fuzz.h"
#include "support/recording_bytes.h"

enum {
    MOST_CHUNKS = 4,
    MOST_VIEWED_ROWS = 100 // more would reach nothing new, and take nearly all the time
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static FILE *sink;
    if (!sink && !(sink = tmpfile()))
        abort();
    struct buffer file AUTO_BUFFER = {0};
    append_recording_header(&file);
    struct cursor in = cursor_of(span_of(data, size));
    for (int chunks = 0; chunks < MOST_CHUNKS && cursor_remaining(&in); chunks++) {
        uint16_t stated = cursor_u16(&in);
        append_chunk(&file, cursor_bytes(&in, min_u64(stated, cursor_remaining(&in))));
    }
    struct profile profile CLEANUP(profile_deinit);
    profile_init(&profile);
    struct span input = span_of(data, size);
    if (recording_read(recording_detect(input) ? input : buffer_span(&file), &profile, NULL) &&
        arrlenu(profile.stacks) + arrlenu(profile.samples) <= MOST_VIEWED_ROWS)
        run_every_view(&profile, sink);
    return 0;
}
