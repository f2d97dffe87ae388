// Keeps collectible assemblies from unloading while an attach catches up. A rundown that meets one
// half unloaded crashes the runtime.
//
// The finalizer thread unloads in batches. It announces every assembly of a batch, and only then
// destroys each module, pauses the program and frees the code. So an announcement is the safe place
// to hold it. See LoaderAllocator::GCLoaderAllocators in vm/loaderallocator.cpp of dotnet/runtime.
#pragma once

#include <stdbool.h>
#include <stdint.h>

void unload_hold_begin(void);
// Lets a batch finish that was announced before the hold began.
void unload_hold_settle(void);
// It also ends by itself, when a batch has waited some seconds with no call of unload_hold_enter.
void unload_hold_end(void);

// False if the hold has ended. Else no module is destroyed until unload_hold_leave.
bool unload_hold_enter(void);
void unload_hold_leave(void);
// Whether one has been all the same, since the hold settled.
bool unload_hold_has_leaked(void);

// The runtime's callbacks.
void unload_hold_on_announcement(void);
void unload_hold_on_destruction(void);
void unload_hold_on_pause(uint32_t reason);
void unload_hold_on_resumption(void);
