#include "recorder/instrument/is_patterns.h"

#include "recorder/instrument/shapes.h"

enum {
    MOST_TRIES = 64 // at the extent of one pattern
};

void is_patterns_init(struct is_patterns *patterns, const struct source_method *method,
                      const struct statement *statement, const uint32_t *tests, size_t count)
{
    // An optimized `if` or loop is one more decision, and leaves the statement.
    bool leaves = false;
    for (size_t i = 0; i < count; i++)
        for (uint32_t way = 0; way < il_way_count(method->body, tests[i]); way++)
            leaves |= !is_in_statement(
                method, skip_jumps(method, il_way_target(method->body, tests[i], way)),
                method->facts[*tests].governor);
    *patterns =
        (struct is_patterns){method, statement, tests, count, statement->operators + leaves};
}

// Whether the code from `index` goes straight to one of the next `count` tests.
static bool leads_to_test(const struct is_patterns *patterns, size_t count, uint32_t index)
{
    const struct source_method *method = patterns->method;
    for (int steps = 0; steps < LONGEST_WALK && !method->facts[index].starts_point; steps++) {
        if (il_way_count(method->body, index) != 1)
            return il_flow(method->body, index) == FLOW_CONDITION && index > *patterns->tests &&
                   index <= patterns->tests[count - 1];
        index = il_way_target(method->body, index, 0);
    }
    return false;
}

// Appends the ways out of the next `count` tests, and says if they lead to just two places.
static bool add_exits(const struct is_patterns *patterns, size_t count,
                      struct decision_edge **edges)
{
    const struct source_method *method = patterns->method;
    uint32_t exits[3], exit_count = 0;
    for (const uint32_t *test = patterns->tests; test < patterns->tests + count; test++)
        for (uint32_t way = 0; way < il_way_count(method->body, *test); way++) {
            uint32_t target = skip_jumps(method, il_way_target(method->body, *test, way));
            if (leads_to_test(patterns, count, target))
                continue;
            arrput(*edges, ((struct decision_edge){*patterns->tests, target, *test, way}));
            uint32_t known = 0;
            while (known < exit_count && exits[known] != target)
                known++;
            if (known == exit_count && exit_count < COUNT_OF(exits))
                exits[exit_count++] = target;
        }
    return exit_count == 2;
}

// A later test of a pattern starts from its subject, or from a part that an earlier test stored.
static bool continues_pattern(const struct is_patterns *patterns, size_t test)
{
    const struct source_method *method = patterns->method;
    uint32_t start = patterns->tests[test - 1] + 1, first = *patterns->tests;
    while (start < patterns->tests[test] && any_variable(method, start) == NO_VARIABLE)
        start++;
    int32_t variable = any_variable(method, start);
    for (uint32_t index = start; variable != NO_VARIABLE && index > 0;) {
        index--;
        if (index < first && il_flow(method->body, index) == FLOW_CONDITION)
            break;
        if (any_variable(method, index) == variable)
            return true;
        if (method->facts[index].starts_point || start - index > 4 * LONGEST_WALK)
            break;
    }
    return false;
}

// The most tests that the next pattern can have.
static size_t longest_extent(const struct is_patterns *patterns, size_t spare)
{
    if (patterns->next_pattern == patterns->statement->pattern_count)
        return spare + 1;
    size_t count = 1;
    while (count <= spare && continues_pattern(patterns, count))
        count++;
    return count;
}

static void take(struct is_patterns *patterns, size_t count)
{
    patterns->tests += count;
    patterns->count -= count;
}

// A pattern may only yield true or false, for a later branch to test. Then it decides nothing.
static bool skip_value(struct is_patterns *patterns, size_t most)
{
    uint32_t join = find_join(patterns->method, *patterns->tests);
    size_t count = 0;
    while (count < patterns->count && patterns->tests[count] < join)
        count++;
    if (count > most)
        return false;
    take(patterns, count);
    return count > 0;
}

bool is_patterns_next(struct is_patterns *patterns, struct decision_edge **edges)
{
    const struct statement *statement = patterns->statement;
    if (!patterns->count || patterns->decided == patterns->written)
        return false;
    size_t needed = patterns->written - patterns->decided, count = 1;
    if (patterns->next_pattern < statement->pattern_count &&
        statement->operators_before[patterns->next_pattern] <= patterns->decided) {
        patterns->next_pattern++;
        size_t spare = patterns->count - min_u64(needed, patterns->count);
        count = longest_extent(patterns, spare);
        if (skip_value(patterns, min_u64(count, spare)))
            return true;
    }
    size_t start = arrlenu(*edges);
    for (int tries = 1; !add_exits(patterns, count, edges) && count > 1; tries++) {
        arrsetlen(*edges, start);
        count = tries < MOST_TRIES ? count - 1 : 1;
    }
    take(patterns, count);
    patterns->decided++;
    return true;
}
