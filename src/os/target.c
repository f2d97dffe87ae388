#include "os/target.h"

#include "base/table.h"

void target_deinit(struct target *target)
{
    array_each (word, target->command)
        free(*word);
    arrfree(target->command);
    free(target->user);
    free(target->runtime);
    free(target->endpoint);
    os_file_close(target->folder);
}
