// Why a module's precompiled code ran or did not, in plain words.
#pragma once

#include "profile/profile.h"
#include "symbols/managed_image.h"

enum image_reason {
    REASON_USED,
    REASON_IL_ONLY,
    REASON_NO_METHODS,
    REASON_EMITTED,
    REASON_UNREADABLE,
    REASON_NGEN,
    REASON_TURNED_OFF,
    REASON_TURNED_OFF_BY_US,
    REASON_COLLECTIBLE,
    REASON_FROM_BYTES,
    REASON_EXCLUDED,
    REASON_OTHER_PLATFORM,
    REASON_OTHER_VERSION,
    REASON_OTHER_PROFILER,
    REASON_OTHER_CONTEXT,
    REASON_NO_COMPOSITE,
    REASON_METHODS_REJECTED,
    REASON_INSTRUMENTED,
    REASON_HOLDS_COPIES,
    REASON_UNKNOWN
};

// What is known as a module loads.
struct image_circumstances {
    bool accepted; // the runtime says that it loaded the image
    bool turned_off, turned_off_by_us, excluded;
    bool collectible, from_bytes;
    bool in_use_elsewhere; // by another module of this process
    bool core_is_refused;  // even the core library's image
    uint16_t core_version; // the one version of the format that this runtime reads; 0 when unknown
};

// The runtime has no interface for its reason, so this follows the order of its own checks, in
// ReadyToRunInfo::Initialize.
enum image_reason image_reason_for(const struct managed_image *image,
                                   const struct image_circumstances *circumstances);

// `image` may be NULL. The strings belong to `profile`.
struct profile_image image_verdict(struct profile *profile, const struct managed_image *image,
                                   enum image_reason reason);
