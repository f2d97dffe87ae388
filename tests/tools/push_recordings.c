// push_recordings URL SPOOL_BYTES PATIENCE_MS: pushes each recording that a line of standard input
// names, and answers that line with "spooled". At the end it prints the counts.
#include "os/clock.h"
#include "views/push/pusher.h"
#include <inttypes.h>
#include <stdio.h>

static void notify(const char *message)
{
    fprintf(stderr, "%s\n", message);
}

int main(int count, char **words)
{
    if (count != 4)
        return 2;
    struct error error;
    struct push_labels labels = {0};
    push_labels_add_default(&labels, LABEL_SERVICE, span_of_string("shop"));
    struct pusher_options options = {
        .url = words[1], .spool_size = strtoull(words[2], NULL, 10), .notify = notify};
    struct pusher *pusher = pusher_new(&options, &labels, &error);
    if (!pusher) {
        notify(error.message);
        return 1;
    }
    for (char path[4096]; fgets(path, sizeof path, stdin);) {
        path[strcspn(path, "\n")] = '\0';
        pusher_submit(pusher, path);
        puts("spooled");
        fflush(stdout);
    }
    struct push_counts counts = pusher_finish(pusher, strtoull(words[3], NULL, 10) * MILLISECOND);
    printf("sent %" PRIu64 " refused %" PRIu64 " dropped %" PRIu64 " abandoned %" PRIu64 "\n",
           counts.sent, counts.refused, counts.dropped, counts.abandoned);
    return 0;
}
