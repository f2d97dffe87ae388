// Keeps collectible assemblies from unloading while an attach catches up. A rundown that meets one
// half unloaded crashes the runtime.
//
// The finalizer thread unloads in batches. It announces every assembly of a batch, and only then
// destroys each module and frees the code. So an announcement is the safe place to hold it.
// See LoaderAllocator::GCLoaderAllocators in vm/loaderallocator.cpp of dotnet/runtime.
#pragma once

#include "agent/sampler/sampler.h"

// Fails if a batch that was announced earlier may still be under way, after some seconds.
enum agent_trouble unload_hold_begin(clr_id core_library);
// It also ends by itself, when a batch has waited some seconds with no call of unload_hold_enter.
void unload_hold_end(void);

// False if the hold has ended. Else nothing unloads until unload_hold_leave.
bool unload_hold_enter(void);
void unload_hold_leave(void);

// From the finalizer thread.
void unload_hold_on_announcement(void);
void unload_hold_between_finalizers(void);
