// What the profiling API does not tell, from the runtime's own descriptors of methods and classes.
// An ID is the address of one, and must be in use.
#pragma once

#include "agent/sampler/sampler.h"
#include "formats/async_forms.h"

// For a method that has metadata. FORM_ORDINARY on a runtime whose layout is not known.
enum async_form descriptor_async_form(clr_id function);
// For the class of an object. 0 on such a runtime.
clr_id descriptor_base_class(clr_id type);
