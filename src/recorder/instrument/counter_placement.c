#include "recorder/instrument/counter_placement.h"

#include "recorder/instrument/probes.h"

// Above every counter's number.
#define UNCOUNTED UINT32_MAX

// What is known about one instruction.
struct place {
    uint32_t counter;                   // of the arrivals here
    uint32_t first_edge, counted_ways;  // the edges that leave it are a list through `next_edges`
    uint32_t last_inflow, inflow_count; // the entries whose counters are known
    bool needed;
};

struct inflow {
    uint32_t counter, previous;
};

struct placer {
    struct plan_builder *plan;
    const struct source_method *method;
    const struct il_body *body;
    uint16_t local;
    struct place *places;
    struct inflow *inflows;
    uint32_t *next_edges;
    const uint32_t *edge_counters;
    struct counter_sum **sums;
};

// Whether each arrival at the instruction is an arrival at its first way's target.
static bool always_goes_on(const struct il_body *body, uint32_t index)
{
    enum il_flow flow = il_flow(body, index);
    return flow == FLOW_NEXT || flow == FLOW_PREFIX || flow == FLOW_JUMP ||
           !way_is_live(body, index, 1) ||
           (flow == FLOW_MAY_THROW && il_returns_tail_call(body, index + 1));
}

// A later instruction that is reached exactly as often, or 0.
static uint32_t twin_of(const struct placer *placer, uint32_t index)
{
    if (!always_goes_on(placer->body, index))
        return 0;
    uint32_t next = il_way_target(placer->body, index, 0);
    return next > index && placer->method->facts[next].entries == 1 ? next : 0;
}

static void add_inflow(struct placer *placer, uint32_t index, uint32_t counter)
{
    struct place *place = &placer->places[index];
    arrput(placer->inflows, ((struct inflow){counter, place->last_inflow}));
    place->last_inflow = (uint32_t)arrlenu(placer->inflows) - 1;
    place->inflow_count++;
}

static uint32_t count_edge(struct placer *placer, const struct decision_edge *edge, uint32_t number)
{
    struct place *branch = &placer->places[edge->branch];
    placer->next_edges[number] = branch->first_edge;
    branch->first_edge = number;
    branch->counted_ways++;

    // An edge to a place with no other entry is counted there.
    uint32_t target = il_way_target(placer->body, edge->branch, edge->way);
    if (placer->method->facts[target].entries == 1)
        return placer->places[target].counter =
                   probe_count(placer->plan, placer->local, PLACE_BEFORE, target, 0);
    uint32_t counter = probe_count(placer->plan, placer->local, PLACE_WAY, edge->branch, edge->way);
    add_inflow(placer, target, counter);
    return counter;
}

// What comes in by all its entries arrives at an instruction.
static bool sum_inflows(struct placer *placer, uint32_t index)
{
    struct place *place = &placer->places[index];
    if (!place->inflow_count || place->inflow_count != placer->method->facts[index].entries)
        return false;
    place->counter = placer->plan->counter_count++;
    for (uint32_t i = 0, at = place->last_inflow; i < place->inflow_count; i++) {
        arrput(*placer->sums, ((struct counter_sum){place->counter, placer->inflows[at].counter}));
        at = placer->inflows[at].previous;
    }
    return true;
}

// What cannot throw on its way to a branch leaves by one of that branch's ways.
static bool sum_outflows(struct placer *placer, uint32_t index)
{
    uint32_t last = index;
    for (uint32_t twin; (twin = twin_of(placer, last));)
        last = twin;
    const struct place *branch = &placer->places[last];
    if (!branch->counted_ways || branch->counted_ways != il_way_count(placer->body, last))
        return false;
    uint32_t sum = placer->places[index].counter = placer->plan->counter_count++;
    for (uint32_t i = 0, edge = branch->first_edge; i < branch->counted_ways; i++) {
        arrput(*placer->sums, ((struct counter_sum){sum, placer->edge_counters[edge]}));
        edge = placer->next_edges[edge];
    }
    return true;
}

static void count_place(struct placer *placer, uint32_t index)
{
    struct place *place = &placer->places[index];
    if (place->counter == UNCOUNTED && !sum_inflows(placer, index) && place->needed &&
        !sum_outflows(placer, index))
        place->counter = probe_count(placer->plan, placer->local, PLACE_BEFORE, index, 0);
    if (place->counter == UNCOUNTED || !always_goes_on(placer->body, index))
        return;
    uint32_t twin = twin_of(placer, index);
    if (twin)
        placer->places[twin].counter = place->counter;
    else
        add_inflow(placer, il_way_target(placer->body, index, 0), place->counter);
}

// Nothing may come between a tail call and its `ret`, so the call stands in for that.
static uint32_t probe_site(const struct il_body *body, uint32_t index)
{
    if (il_returns_tail_call(body, index))
        for (index--; index > 0 && il_flow(body, index - 1) == FLOW_PREFIX;)
            index--;
    return index;
}

bool place_counters(struct plan_builder *plan, const struct source_method *method,
                    const bool *wanted, const struct decision_edge *edges, uint32_t *counters,
                    struct counter_sum **sums)
{
    const struct il_body *body = method->body;
    size_t point_count = arrlenu(method->points);
    AUTO_FREE struct place *places = xcalloc(il_count(body), sizeof *places);
    AUTO_FREE uint32_t *next_edges = xcalloc(arrlenu(edges), sizeof *next_edges);
    struct placer placer = {plan, method, body, 0, places, NULL, next_edges, counters + point_count,
                            sums};
    if (!probes_begin_counting(plan, &placer.local))
        return false;
    for (uint32_t i = 0; i < il_count(body); i++)
        places[i].counter = UNCOUNTED;
    for (size_t i = 0; i < point_count; i++)
        places[probe_site(body, method->points[i].index)].needed |= wanted[i];

    for (uint32_t i = 0; i < arrlenu(edges); i++)
        counters[point_count + i] = count_edge(&placer, &edges[i], i);
    for (uint32_t i = 0; i < il_count(body); i++)
        if (method->facts[i].entries)
            count_place(&placer, i);
    for (size_t i = 0; i < point_count; i++)
        counters[i] = places[method->points[i].index].counter;
    arrfree(placer.inflows);
    return true;
}
