// Preloaded into clrlens, raises SIGNAL just before it asks for the rundown.
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

ssize_t send(int socket, const void *data, size_t size, int flags)
{
    static const char stop_tracing[] = "DOTNET_IPC_V1\0\34\0\2\1";
    if (size >= sizeof stop_tracing && memcmp(data, stop_tracing, sizeof stop_tracing) == 0) {
        usleep(200000); // for the session to send its header and go quiet
        raise(SIGNAL);
    }
    return sendto(socket, data, size, flags, NULL, 0);
}
