// Preloaded into clrlens, raises the signal numbered SIGNAL once it has sent FILES open files.
#include <signal.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

ssize_t sendmsg(int socket, const struct msghdr *message, int flags)
{
    static int files;
    ssize_t sent = syscall(SYS_sendmsg, socket, message, flags);
    const char *wanted = getenv("FILES"), *number = getenv("SIGNAL");
    if (wanted && number && message->msg_controllen && ++files == strtol(wanted, NULL, 10))
        raise((int)strtol(number, NULL, 10));
    return sent;
}
