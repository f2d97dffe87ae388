// Keeps collectible assemblies from unloading while an attach catches up. A rundown that meets one
// half unloaded crashes the runtime.
//
// The finalizer thread unloads in batches. It announces every assembly of a batch, and only then
// destroys each module and frees the code. So an announcement is the safe place to hold it.
// See LoaderAllocator::GCLoaderAllocators in vm/loaderallocator.cpp of dotnet/runtime.
#pragma once

#include <stdbool.h>

void unload_hold_begin(void);
// Lets a batch finish that was announced before the hold began.
void unload_hold_settle(void);
// It also ends by itself, if it has kept a batch waiting too long.
void unload_hold_end(void);

// False if the hold has ended. Else no module is destroyed until unload_hold_leave.
bool unload_hold_enter(void);
void unload_hold_leave(void);
// Whether one has been all the same, since the hold settled.
bool unload_hold_has_leaked(void);

// The runtime's callbacks.
void unload_hold_on_announcement(void);
void unload_hold_on_destruction(void);
