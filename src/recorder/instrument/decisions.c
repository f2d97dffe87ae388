#include "recorder/instrument/decisions.h"

#include "recorder/instrument/machinery.h"

enum {
    LONGEST_WALK = 64 // instructions between one test of a switch and the next
};

enum branch_role {
    ROLE_NONE,      // no branch, or one that nobody wrote
    ROLE_SINGLE,    // a decision by itself
    ROLE_STATEMENT, // inside a statement, and perhaps one test of a switch expression
    ROLE_DISPATCH,  // in the hidden code that picks a switch's section
    ROLE_TAKEN      // already part of a decision
};

struct finder {
    const struct source_method *method;
    const struct source_text *texts;
    uint8_t *roles;    // for each instruction
    uint8_t *kinds;    // for each point: its statement_kind plus 1, once it is known
    uint32_t *members; // the branches of the decision in hand
    struct decision_edge **edges;
    bool is_switch; // the decision in hand has a jump table or a string's hash
};

static enum statement_kind kind_of(struct finder *finder, int32_t point)
{
    const struct sequence_point *at = &finder->method->points[point].at;
    if (!finder->kinds[point])
        finder->kinds[point] = (uint8_t)(statement_kind(&finder->texts[at->document], at) + 1);
    return finder->kinds[point] - 1;
}

static bool is_local_load(enum il_opcode opcode)
{
    return (opcode >= IL_LDLOC_0 && opcode <= IL_LDLOC_3) || opcode == IL_LDLOC_S ||
           opcode == IL_LDLOC;
}

static bool is_local_store(enum il_opcode opcode)
{
    return (opcode >= IL_STLOC_0 && opcode <= IL_STLOC_3) || opcode == IL_STLOC_S ||
           opcode == IL_STLOC;
}

// A debug build stores a condition, and hides the load and the branch that follow.
static bool tests_stored_condition(struct finder *finder, uint32_t index)
{
    const struct il_instruction *branch = &finder->method->body->instructions[index];
    const struct instruction_facts *facts = &finder->method->facts[index];
    enum il_opcode opcode = il_long_form(branch->opcode);
    return index >= 2 && (opcode == IL_BRTRUE || opcode == IL_BRFALSE) && facts[-1].starts_point &&
           is_local_load(branch[-1].opcode) && is_local_store(branch[-2].opcode) &&
           facts[-2].governor != NO_POINT && facts[1].starts_point &&
           kind_of(finder, facts[-2].governor) != STATEMENT_SWITCH;
}

// The last branch of an `if` or a loop needs no operator to be spelled out. A jump may follow it.
static bool ends_statement(const struct source_method *method, uint32_t index)
{
    enum il_flow next = il_flow(method->body, index + 1);
    return method->facts[index + 1].starts_point ||
           ((next == FLOW_JUMP || next == FLOW_LEAVE) && index + 2 < il_count(method->body) &&
            method->facts[index + 2].starts_point);
}

// F# hides the code that it inlines from a library, such as all the workings of `task`.
static bool is_inlined_fsharp(struct finder *finder, int32_t governor)
{
    return governor != NO_POINT &&
           finder->texts[finder->method->points[governor].at.document].language ==
               LANGUAGE_FSHARP &&
           kind_of(finder, governor) == STATEMENT_PLAIN;
}

static enum branch_role role_of(struct finder *finder, uint32_t index)
{
    const struct source_method *method = finder->method;
    const struct instruction_facts *facts = &method->facts[index];
    if (!facts->entries || !method->body->instructions[index].target_count ||
        is_machinery(method, index))
        return ROLE_NONE;
    if (facts->point != NO_POINT)
        return ends_statement(method, index) || kind_of(finder, facts->point) != STATEMENT_PLAIN
                   ? ROLE_STATEMENT
                   : ROLE_NONE;
    if (is_inlined_fsharp(finder, facts->governor))
        return ROLE_NONE;
    if (facts->resumed)
        return ROLE_STATEMENT;
    if (tests_stored_condition(finder, index))
        return ROLE_SINGLE;
    // After a protected region, a state machine replays the jumps and throws that it put off.
    return method->is_state_machine && facts->governor == NO_POINT ? ROLE_NONE : ROLE_DISPATCH;
}

// Whether the instruction could be part of testing a switch's value against a pattern.
static bool is_test_code(const struct source_method *method, uint32_t index)
{
    static const char *const helpers[] = {
        "op_Equality", "get_Length",        "get_Chars",       "get_Item", "SequenceEqual",
        "AsSpan",      "ComputeStringHash", "ComputeSpanHash", "get_Tag",  "get_TailOrNull"};
    const struct il_instruction *instruction = &method->body->instructions[index];
    if (is_local_store(instruction->opcode))
        return is_local_load(instruction[1].opcode);
    const char *name = called_name(method, index);
    for (size_t i = 0; *name && i < COUNT_OF(helpers); i++)
        if (strcmp(name, helpers[i]) == 0)
            return true;
    return il_flow(method->body, index) == FLOW_NEXT || instruction->opcode == IL_ISINST ||
           instruction->opcode == IL_UNBOX_ANY || instruction->opcode == IL_LDIND_U2 ||
           instruction->opcode == IL_BOX;
}

static uint32_t skip_jumps(const struct source_method *method, uint32_t index)
{
    for (int steps = 0; steps < LONGEST_WALK && il_flow(method->body, index) == FLOW_JUMP &&
                        !(method->facts[index].starts_point && method->facts[index].point >= 0);
         steps++)
        index = il_way_target(method->body, index, 0);
    return index;
}

// Follows hidden code to the next test, to code that somebody wrote, or to where it ends.
static uint32_t follow_dispatch(const struct source_method *method, uint32_t index)
{
    const struct il_body *body = method->body;
    for (int steps = 0; steps < LONGEST_WALK && method->facts[index].point == NO_POINT; steps++) {
        if (il_way_count(body, index) != 1 || il_flow(body, index) == FLOW_LEAVE)
            break;
        index = il_way_target(body, index, 0);
    }
    return index;
}

// Gives the next test of the same switch expression if one comes at once, or else the arm.
static uint32_t follow_statement(const struct finder *finder, uint32_t start)
{
    const struct source_method *method = finder->method;
    start = skip_jumps(method, start);
    for (uint32_t index = start; index < start + LONGEST_WALK; index++) {
        const struct instruction_facts *facts = &method->facts[index];
        if (facts->starts_point || (index > start && facts->entries > 1))
            break;
        if (finder->roles[index] == ROLE_STATEMENT || finder->roles[index] == ROLE_TAKEN)
            return index;
        if (il_flow(method->body, index) > FLOW_MAY_THROW || !is_test_code(method, index))
            break;
    }
    return start;
}

static bool shows_switch(const struct source_method *method, uint32_t branch)
{
    // The hash is stored, loaded and compared with a constant.
    return method->body->instructions[branch].opcode == IL_SWITCH ||
           strcmp(called_name(method, branch - 4), "ComputeStringHash") == 0;
}

// Gathers the branches that `first` leads to, and appends an edge for each way out of them all.
static void gather(struct finder *finder, uint32_t first, enum branch_role role)
{
    const struct source_method *method = finder->method;
    array_clear(finder->members);
    arrput(finder->members, first);
    finder->roles[first] = ROLE_TAKEN;
    finder->is_switch = false;
    for (size_t next = 0; next < arrlenu(finder->members); next++) {
        uint32_t branch = finder->members[next];
        finder->is_switch |= shows_switch(method, branch);
        for (uint32_t way = 0; way < il_way_count(method->body, branch); way++) {
            uint32_t target = il_way_target(method->body, branch, way);
            if (leads_to_unmatched_throw(method, target))
                continue;
            uint32_t end = role == ROLE_DISPATCH    ? follow_dispatch(method, target)
                           : role == ROLE_STATEMENT ? follow_statement(finder, target)
                                                    : target;
            if (role != ROLE_SINGLE && finder->roles[end] == role) {
                finder->roles[end] = ROLE_TAKEN;
                arrput(finder->members, end);
            } else if (role == ROLE_SINGLE || finder->roles[end] != ROLE_TAKEN) {
                arrput(*finder->edges, ((struct decision_edge){first, end, branch, way}));
            }
        }
    }
}

static int compare_edges(const void *left, const void *right)
{
    const struct decision_edge *a = left, *b = right;
    if (a->outcome != b->outcome)
        return compare_u64(a->outcome, b->outcome);
    return a->branch != b->branch ? compare_u64(a->branch, b->branch) : compare_u64(a->way, b->way);
}

// An optimized switch on a plain variable has no point of its own, so its first section stands in.
static int32_t dispatch_point(struct finder *finder, const struct decision_edge *edges,
                              size_t count)
{
    const struct source_method *method = finder->method;
    int32_t section = NO_POINT, governor = method->facts[edges->decision].governor;
    for (size_t i = 0; i < count && section == NO_POINT; i++)
        section = method->facts[edges[i].outcome].point;
    if (section == NO_POINT || governor == NO_POINT)
        return section;
    return kind_of(finder, governor) == STATEMENT_PLAIN ? section : governor;
}

static void decide(struct finder *finder, uint32_t first)
{
    enum branch_role role = finder->roles[first];
    int32_t point = finder->method->facts[first].governor;
    size_t start = arrlenu(*finder->edges);
    gather(finder, first, role);
    if (role == ROLE_STATEMENT && !finder->is_switch &&
        kind_of(finder, point) != STATEMENT_SWITCH) {
        array_each (member, finder->members)
            finder->roles[*member] = ROLE_SINGLE;
        arrsetlen(*finder->edges, start);
        gather(finder, first, ROLE_SINGLE);
    }
    array_each (member, finder->members)
        finder->roles[*member] = ROLE_NONE;

    size_t count = arrlenu(*finder->edges) - start;
    if (count == 0)
        return;
    struct decision_edge *edges = *finder->edges + start;
    qsort(edges, count, sizeof *edges, compare_edges);
    if (role == ROLE_DISPATCH)
        point = dispatch_point(finder, edges, count);
    for (size_t i = 0; i < count; i++)
        edges[i].point = (uint32_t)point;
    // The ways of a `using` or `lock` that skip or do the clean-up meet again at once.
    if (point == NO_POINT || edges[0].outcome == edges[count - 1].outcome)
        arrsetlen(*finder->edges, start);
}

void decisions_find(const struct source_method *method, const struct source_text *texts,
                    struct decision_edge **edges)
{
    uint32_t count = il_count(method->body);
    array_clear(*edges);
    if (!arrlenu(method->body->targets))
        return;
    AUTO_FREE uint8_t *roles = xcalloc(count + arrlenu(method->points), 1);
    struct finder finder = {method, texts, roles, roles + count, .edges = edges};
    for (uint32_t i = 0; i < count; i++)
        if (il_flow(method->body, i) == FLOW_CONDITION)
            roles[i] = (uint8_t)role_of(&finder, i);
    for (uint32_t i = 0; i < count; i++)
        if (roles[i] != ROLE_NONE)
            decide(&finder, i);
    arrfree(finder.members);
}
