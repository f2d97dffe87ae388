// As instructions and unwind data both number them.
#pragma once

enum {
    FP = 29,
    LR = 30,
    SP = 31
};
