#include "recorder/instrument/counter_placement.h"

#include "recorder/instrument/probes.h"

// Above every counter's number.
#define UNCOUNTED UINT32_MAX

struct place {
    uint32_t counter; // one that counts the arrivals here
    bool needed;
};

// Whether each arrival at the instruction is an arrival at its first way's target.
static bool always_goes_on(const struct il_body *body, uint32_t index)
{
    enum il_flow flow = il_flow(body, index);
    return flow == FLOW_NEXT || flow == FLOW_PREFIX || flow == FLOW_JUMP ||
           !way_is_live(body, index, 1) ||
           (flow == FLOW_MAY_THROW && il_returns_tail_call(body, index + 1));
}

// An edge to a place with no other entry is counted there.
static bool has_own_target(const struct source_method *method, const struct decision_edge *edge)
{
    return method->facts[il_way_target(method->body, edge->branch, edge->way)].entries == 1;
}

static void mark_needs(const struct source_method *method, const bool *wanted,
                       const struct decision_edge *edges, struct place *places)
{
    const struct il_body *body = method->body;
    for (size_t i = 0; i < arrlenu(method->points); i++) {
        uint32_t index = method->points[i].index;
        // Nothing may come between a tail call and its `ret`, so the call stands in.
        if (il_returns_tail_call(body, index))
            for (index--; index > 0 && il_flow(body, index - 1) == FLOW_PREFIX;)
                index--;
        places[index].needed |= wanted[i];
    }
    array_each (edge, edges)
        if (has_own_target(method, edge))
            places[il_way_target(body, edge->branch, edge->way)].needed = true;
}

bool place_counters(struct plan_builder *plan, const struct source_method *method,
                    const bool *wanted, const struct decision_edge *edges, uint32_t *point_counters,
                    uint32_t *edge_counters)
{
    uint16_t local;
    if (!probes_begin_counting(plan, &local))
        return false;
    const struct il_body *body = method->body;
    AUTO_FREE struct place *places = xcalloc(il_count(body), sizeof *places);
    for (uint32_t i = 0; i < il_count(body); i++)
        places[i].counter = UNCOUNTED;
    mark_needs(method, wanted, edges, places);

    for (uint32_t i = 0; i < il_count(body); i++) {
        if (places[i].needed && places[i].counter == UNCOUNTED)
            places[i].counter = probe_count(plan, local, PLACE_BEFORE, i, 0);
        if (!method->facts[i].entries || !always_goes_on(body, i))
            continue;
        uint32_t next = il_way_target(body, i, 0);
        if (next > i && method->facts[next].entries == 1)
            places[next].counter = places[i].counter;
    }

    for (size_t i = 0; i < arrlenu(method->points); i++)
        point_counters[i] = places[method->points[i].index].counter;
    for (size_t i = 0; i < arrlenu(edges); i++)
        edge_counters[i] = has_own_target(method, &edges[i])
                               ? places[il_way_target(body, edges[i].branch, edges[i].way)].counter
                               : probe_count(plan, local, PLACE_WAY, edges[i].branch, edges[i].way);
    return true;
}
