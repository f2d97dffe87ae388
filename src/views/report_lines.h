// `clrlens report --view lines`: the source of some functions with each line's cost, or with no
// function chosen, the costliest lines of all.
#pragma once

#include "views/view.h"

report_writer report_lines;
