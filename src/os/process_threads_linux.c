#include "os/process_threads.h"

#include "base/table.h"
#include "base/text.h"
#include "os/file.h"
#include "os/folder_listing.h"

static void add_id(void *ids, const char *name)
{
    uint32_t id = (uint32_t)strtoul(name, NULL, 10);
    if (id)
        arrput(*(uint32_t **)ids, id);
}

uint32_t *process_ids_in(const char *folder)
{
    uint32_t *ids = NULL;
    folder_each_name(folder, add_id, &ids);
    return ids;
}

uint32_t *process_thread_ids(uint32_t pid)
{
    AUTO_FREE char *folder = xasprintf("/proc/%u/task", pid);
    return process_ids_in(folder);
}

char *process_thread_name(uint32_t pid, uint32_t thread)
{
    AUTO_FREE char *path = xasprintf("/proc/%u/task/%u/comm", pid, thread);
    struct buffer text AUTO_BUFFER = {0};
    file_read(path, &text, NULL);
    return xasprintf("%.*s", (int)strcspn(buffer_text(&text), "\n"), buffer_text(&text));
}

uint32_t process_thread_inner_id(uint32_t pid, uint32_t thread)
{
    static const char label[] = "\nNSpid:";
    AUTO_FREE char *path = xasprintf("/proc/%u/task/%u/status", pid, thread);
    struct buffer status AUTO_BUFFER = {0};
    char *next = file_read(path, &status, NULL) ? strstr(buffer_text(&status), label) : NULL;
    if (!next)
        return 0;
    // Its ID in our namespace, then in each one further in.
    uint32_t inner = 0;
    for ((void)strtoul(next + strlen(label), &next, 10); *next == '\t';)
        inner = (uint32_t)strtoul(next + 1, &next, 10);
    return inner;
}
