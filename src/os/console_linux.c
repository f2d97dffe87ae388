// Linux passes bytes through as they are.
#include "os/console.h"

#include <fcntl.h>
#include <unistd.h>

// The number of a closed stream would go to the first file that we open, and our messages with it.
// Its stand-in fails just as it would, and is closed again for a program that we run.
void console_prepare(void)
{
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        if (fcntl(stream, F_GETFD) < 0)
            open("/", O_PATH | O_CLOEXEC);
}

void console_restore(void)
{
}
