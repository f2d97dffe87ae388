#include "cli/pushing.h"

#include "base/text.h"
#include "os/clock.h"
#include "os/host_name.h"
#include "views/push/pusher.h"
#include "views/push/server.h"
#include <inttypes.h>
#include <stdio.h>

// Well within the ten seconds that Docker allows between asking a container to stop and killing it.
#define LAST_FLUSH_TIME (4 * SECOND)

enum {
    DEFAULT_SPOOL_MIB = 32,
    LARGEST_SPOOL_MIB = 4096
};

static void notify(const char *message)
{
    note("%s", message);
    fflush(stderr);
}

static void read_labels(const struct arguments *arguments, const char *program,
                        struct push_labels *labels)
{
    struct error error;
    const char *service = option_value(arguments, "service", NULL);
    if (service && !push_labels_add(labels, span_of_string(LABEL_SERVICE), service, &error))
        usage_error(arguments, "--service: %s", error.message);
    AUTO_ARRAY const char **given = option_values(arguments, "label");
    array_each (label, given) {
        const char *equals = strchr(*label, '=');
        if (!equals)
            usage_error(arguments, "--label needs NAME=VALUE, not '%s'", *label);
        if (!push_labels_add(labels, span_of(*label, (size_t)(equals - *label)), equals + 1,
                             &error))
            usage_error(arguments, "--label: %s", error.message);
    }
    struct span name = span_of_string(path_file_name(program));
    if (text_ends_with(program, ".dll") || text_ends_with(program, ".exe"))
        name.size -= strlen(".dll");
    push_labels_add_default(labels, LABEL_SERVICE, name.size ? name : span_of_string("dotnet"));
    AUTO_FREE char *host = host_name();
    push_labels_add_default(labels, "hostname", span_of_string(host));
}

bool pushing_init(struct pushing *pushing, const struct arguments *arguments, const char *program,
                  struct error *error)
{
    *pushing = (struct pushing){0};
    struct pusher_options options = {
        .url = option_value(arguments, "push", NULL),
        .spool_size = option_number(arguments, "spool", 1, LARGEST_SPOOL_MIB, DEFAULT_SPOOL_MIB)
                      << 20,
        .raw_frames = option_given(arguments, "raw-frames"),
        .notify = notify};
    if (!options.url) {
        static const char *const dependents[] = {"service", "label", "spool", "raw-frames"};
        for (size_t i = 0; i < COUNT_OF(dependents); i++)
            if (option_given(arguments, dependents[i]))
                usage_error(arguments, "--%s needs --push", dependents[i]);
        return true;
    }
    if (!push_check_url(options.url, error))
        usage_error(arguments, "--push: %s", error->message);
    struct push_labels labels CLEANUP(push_labels_deinit) = {0};
    read_labels(arguments, program, &labels);
    pushing->pusher = pusher_new(&options, &labels, error);
    return pushing->pusher || error_prefix(error, "cannot push");
}

void pushing_deinit(struct pushing *pushing)
{
    if (pushing->pusher)
        pusher_finish(pushing->pusher, 0);
    pushing->pusher = NULL;
}

void pushing_submit(struct pushing *pushing, const char *path)
{
    if (pushing->pusher)
        pusher_submit(pushing->pusher, path);
}

bool pushing_finish(struct pushing *pushing, bool quiet)
{
    if (!pushing->pusher)
        return true;
    struct push_counts counts = pusher_finish(pushing->pusher, LAST_FLUSH_TIME);
    pushing->pusher = NULL;
    uint64_t lost = counts.refused + counts.dropped + counts.abandoned;
    if (lost)
        note("pushed %" PRIu64 " of %" PRIu64 " profiles: %" PRIu64 " refused, %" PRIu64
             " dropped, %" PRIu64 " still waiting at the end",
             counts.sent, counts.sent + lost, counts.refused, counts.dropped, counts.abandoned);
    else if (!quiet)
        note("pushed %" PRIu64 " profile%s", counts.sent, counts.sent == 1 ? "" : "s");
    // The closing summary leaves the stream buffered, and after Ctrl-C a signal ends this process.
    fflush(stderr);
    return !lost;
}
