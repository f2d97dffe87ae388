// From .NET 11, one MethodDef that returns a task may have several pieces of code.
#pragma once

enum async_form {
    FORM_ORDINARY,
    FORM_TWIN,      // ordinary code that returns a task, and so may have a variant beside it
    FORM_VARIANT,   // its IL, compiled for callers that await it. The runtime can suspend this
    FORM_THUNK,     // made by the runtime, to call the variant and return a task
    FORM_RESUMPTION // made by the runtime, to enter the variant again after an await
};

// These end the names of the two that the runtime makes.
#define ASYNC_THUNK_SUFFIX " [async thunk]"
#define ASYNC_RESUMPTION_SUFFIX " [async resumption]"
