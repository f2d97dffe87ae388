// What the names that compilers make up say about the source.
#pragma once

#include "base/span.h"

enum generated_kind {
    GENERATED_NONE,
    GENERATED_CLOSURE,        // type <>c or <>c__DisplayClass3_0
    GENERATED_STATE_MACHINE,  // type <Load>d__3, or Visual Basic's VB$StateMachine_3_Load
    GENERATED_LAMBDA,         // method <Total>b__3_0
    GENERATED_LOCAL_FUNCTION, // method <Total>g__Sum|3_0
    GENERATED_RENAMED         // method <Main>$, or the file-local type <File>F1A2B__Name
};

enum {
    NO_ORDINAL = -1
};

struct generated_name {
    enum generated_kind kind;
    struct span source; // the source's name for it, or for the method that holds it
    struct span local;  // of a local function
    int method_ordinal; // tells overloads of the source method apart
    int ordinal;        // of a lambda or local function within that method
};

// `name` has no `N arity suffix.
struct generated_name generated_name_parse(struct span name);
// Less what the compiler adds to a `file` type, or to a top-level Main.
struct span type_name_in_source(struct span bare_name);
