// The input is read as a whole file, and as the payload of a chunk.
#include "profile/recording.h"
#include "support/every_view.h"
#include "support/fuzz.h"
#include "support/recording_bytes.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static FILE *sink;
    if (!sink && !(sink = tmpfile()))
        abort();
    struct buffer file AUTO_BUFFER = {0};
    append_recording_header(&file);
    append_chunk(&file, span_of(data, size));
    struct profile profile CLEANUP(profile_deinit);
    profile_init(&profile);
    struct span input = span_of(data, size);
    if (recording_read(recording_detect(input) ? input : buffer_span(&file), &profile, NULL))
        run_every_view(&profile, sink);
    return 0;
}
