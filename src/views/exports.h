// The formats of `clrlens export` that other tools read.
#pragma once

#include "views/view.h"

export_writer export_folded;
