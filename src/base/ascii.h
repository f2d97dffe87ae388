// The case of ASCII letters, whatever the locale. It calls nothing, so the agent may use it.
#pragma once

// Takes a byte or a UTF-16 unit, and changes only A to Z.
static inline int fold_case(int letter)
{
    return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
}
