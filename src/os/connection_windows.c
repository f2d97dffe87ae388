#include "os/connection.h"

#include "os/system_windows.h"

enum {
    SEND_PATIENCE_MS = 5000
};

// Waits for a read or write that has just been begun.
static bool finish(HANDLE pipe, BOOL is_done, OVERLAPPED *transfer, int timeout_ms, DWORD *size)
{
    if (!is_done && GetLastError() != ERROR_IO_PENDING)
        return false;
    if (WaitForSingleObject(transfer->hEvent, (DWORD)timeout_ms) != WAIT_OBJECT_0)
        CancelIoEx(pipe, transfer);
    return GetOverlappedResult(pipe, transfer, size, TRUE);
}

bool connection_send(os_file connection, struct span bytes)
{
    HANDLE pipe = HANDLE_OF(connection), event AUTO_CLOSE = CreateEventW(NULL, TRUE, FALSE, NULL);
    OVERLAPPED transfer = {.hEvent = event};
    DWORD size;
    return finish(pipe, WriteFile(pipe, bytes.data, (DWORD)bytes.size, NULL, &transfer), &transfer,
                  SEND_PATIENCE_MS, &size);
}

// The server goes deaf for good if a client comes while it is making its next pipe, which it does
// before it reads from this one. See ds_ipc_listen in ds-ipc-pal-namedpipe.c of dotnet/runtime.
void connection_await_acceptance(os_file connection)
{
    FlushFileBuffers(HANDLE_OF(connection));
}

bool connection_receive(os_file connection, void *storage, size_t capacity, int timeout_ms,
                        size_t *size)
{
    HANDLE pipe = HANDLE_OF(connection), event AUTO_CLOSE = CreateEventW(NULL, TRUE, FALSE, NULL);
    OVERLAPPED transfer = {.hEvent = event};
    DWORD received;
    bool has_come = finish(pipe, ReadFile(pipe, storage, (DWORD)capacity, NULL, &transfer),
                           &transfer, timeout_ms, &received);
    *size = has_come ? received : 0;
    return has_come || GetLastError() != ERROR_OPERATION_ABORTED;
}
