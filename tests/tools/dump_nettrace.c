// dump_nettrace FILE: prints "EVENT TID COUNT WEIGHT STACK" for each sample, with frames as
// module!token, and then the GC pauses and the totals.
#include "os/file.h"
#include "profile/nettrace.h"
#include <inttypes.h>

static void print_stack(const struct profile *profile, uint32_t stack)
{
    AUTO_ARRAY uint32_t *frames = NULL;
    for (; stack; stack = profile->stacks[stack].parent)
        if (profile->frames[profile->stacks[stack].frame].kind != CODE_LABEL)
            arrput(frames, profile->stacks[stack].frame);
    while (arrlenu(frames)) {
        const struct profile_function *function =
            &profile->functions[profile->frames[arrpop(frames)].function];
        printf("%s!%x%s", profile->modules[function->module].name, function->token,
               arrlenu(frames) ? ";" : "");
    }
    putchar('\n');
}

int main(int argc, char **argv)
{
    struct error error = {"usage: dump_nettrace FILE"};
    struct mapped_file file CLEANUP(mapped_file_deinit) = {0};
    struct profile profile CLEANUP(profile_deinit);
    profile_init(&profile);
    if (argc != 2 || !mapped_file_init(&file, argv[1], &error) ||
        !nettrace_read(file.bytes, false, &profile, &error)) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    array_each (sample, profile.samples) {
        printf("%s %u %u %" PRIu64 " ", profile_event_name(sample->event),
               profile.threads[sample->thread].tid, sample->count, sample->weight);
        print_stack(&profile, sample->stack);
    }
    array_each (marker, profile.markers)
        if (marker->kind == MARKER_GC_PAUSE && strcmp(marker->label, "background") != 0)
            printf("gc %" PRIu64 "\n", marker->value);
    printf("dropped %" PRIu64 "\nstart %" PRIu64 "\n", profile.info.dropped_events,
           profile.info.start_unix_ns / 1000000);
    return 0;
}
