#define STB_DS_IMPLEMENTATION
#include "base/table.h"
