// Questions about single instructions, from which the shapes of compiled code are told.
#pragma once

#include "recorder/instrument/source_method.h"

// Shapes are matched at offsets from a branch, so an index may lie outside the code, or have
// wrapped below 0. What is there reads as `break`, which no shape has.
static inline enum il_opcode opcode_at(const struct source_method *method, uint32_t index)
{
    return index < il_count(method->body) ? method->body->instructions[index].opcode : IL_BREAK;
}

static inline uint32_t token_at(const struct source_method *method, uint32_t index)
{
    return (uint32_t)method->body->instructions[index].operand;
}

// The name of the method that a call instruction calls, or "".
const char *called_name(const struct source_method *method, uint32_t index);

static inline bool is_call(const struct source_method *method, uint32_t index, const char *name)
{
    return strcmp(called_name(method, index), name) == 0;
}

// The name of the field that the instruction uses, if it has this opcode; else "".
const char *field_name(const struct source_method *method, uint32_t index, enum il_opcode opcode);

static inline bool are_alike(const struct source_method *method, uint32_t first, uint32_t second)
{
    return opcode_at(method, first) != IL_BREAK &&
           opcode_at(method, first) == opcode_at(method, second) &&
           token_at(method, first) == token_at(method, second);
}

enum variable_use {
    LOADS_LOCAL, // or its address
    STORES_LOCAL,
    LOADS_ARGUMENT
};

enum {
    NO_VARIABLE = -1
};

// The number of the local or argument that the instruction uses in this way, or NO_VARIABLE.
int32_t variable_at(const struct source_method *method, uint32_t index, enum variable_use use);
// One number for the argument or local that the instruction uses, or NO_VARIABLE.
int32_t any_variable(const struct source_method *method, uint32_t index);
