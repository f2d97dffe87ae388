// What a command that records needs for --push. Without that option each call does nothing.
#pragma once

#include "cli/command.h"

#define PUSH_OPTIONS                                                                            \
    {"push", 0, "URL", "also send each finished recording to this Grafana Pyroscope server"},   \
        {"service", 0, "NAME", "the service_name to push under (default: the program's name)"}, \
        {"label", 0, "NAME=VALUE", "push with this label too; repeatable"},                     \
        {"raw-frames", 0, NULL, "push async code as it ran, with the task machinery"},          \
    {                                                                                           \
        "spool", 0, "MIB", "memory for profiles that wait to be pushed (default: 32)"           \
    }

struct pushing {
    struct pusher *pusher; // NULL without --push
};

// Checks the options and the credentials, and ends with a usage error on a bad option. It starts
// no thread and makes no connection, so call it before the program starts.
bool pushing_init(struct pushing *pushing, const struct arguments *arguments, const char *program,
                  struct error *error);
void pushing_deinit(struct pushing *pushing);

// Copies a finished recording, so the file may then be removed. Never waits for the server.
void pushing_submit(struct pushing *pushing, const char *path);

// Sends what still waits, for a few seconds at most, and reports the counts: with `quiet`, only if
// a profile was lost. False if one was.
bool pushing_finish(struct pushing *pushing, bool quiet);
