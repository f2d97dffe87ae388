// What part a function plays in running async code, judged by its name and module.
#pragma once

#include "profile/profile.h"

enum async_role {
    ROLE_PROGRAM,   // code outside the core library, and what the core library does on its behalf
    ROLE_LIBRARY,   // other code of the core library: the machinery may call it for its own ends
    ROLE_PRIMITIVE, // of that, what is never run as a callback
    ROLE_THREAD_START,
    ROLE_STEP, // the state machine of an async method, in a traced profile

    // The rest are the machinery.
    ROLE_PLUMBING,
    ROLE_COMPLETE, // runs what waited for a task
    // The rest of those call the program's code.
    ROLE_INVOKE, // a delegate
    ROLE_START,  // a state machine, for the first time
    ROLE_RESUME  // a state machine, after an await
};

struct async_part {
    enum async_role role;
    const char *label; // what stands for machinery; otherwise NULL
};

struct async_part async_part_of(const struct profile *profile,
                                const struct profile_function *function);

// Whether two names are those of one source method, whatever their type arguments. What follows the
// parameters, as in "Read().MoveNextAsync()", does not count.
bool names_one_method(const char *a, const char *b);
