// The input is read as a .nettrace file, and as a type name and a signature from one.
#include "profile/nettrace.h"
#include "profile/nettrace/event_names.h"
#include "support/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct profile profile CLEANUP(profile_deinit);
    profile_init(&profile);
    if (nettrace_read(span_of(data, size), false, &profile, NULL))
        return 0;
    struct buffer text AUTO_BUFFER = {0}, name AUTO_BUFFER = {0};
    buffer_append(&text, data, size);
    event_method_name(buffer_text(&text), "MoveNext", buffer_text(&text), NAME_SHORT, &name);
    event_type_name(buffer_text(&text), NAME_SHORT, &name);
    return 0;
}
