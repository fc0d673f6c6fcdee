/* One call of the evaluator runs a group of frames. From 3.11 a group has an anchor, an address in
 * that call's native frame. Before, or where only return addresses are known, they are counted. */
#include "record/python/mixing.h"

#define UNPLACED SIZE_MAX

struct group {
    const struct python_step *first, *end;
    uint64_t anchor;
    size_t frame; /* the native one; their count for one beyond the outermost */
};

struct groups {
    struct group *items;
    size_t count, capacity;
};

static const char *function_at(const struct walk *walk, size_t frame)
{
    return walk->sites.items[frame]->places[0].function;
}

static bool is_evaluator(const struct walk *walk, size_t frame)
{
    const char *function = function_at(walk, frame);
    return function && strcmp(function, "_PyEval_EvalFrameDefault") == 0;
}

static size_t next_evaluator(const struct walk *walk, size_t frame)
{
    while (frame < walk->sites.count && !is_evaluator(walk, frame))
        frame++;
    return MIN(frame, walk->sites.count);
}

static void split(const struct python_stack *stack, struct groups *groups)
{
    const struct python_step *first = stack->steps, *end = first + stack->count;
    for (const struct python_step *step = first; step < end; step++)
        if (step->is_entry || step + 1 == end) {
            *vec_push(groups) = (struct group){first, step + 1, step->anchor};
            first = step + 1;
        }
}

/* A frame lies between its own stack pointer and its caller's. */
static void place_by_anchors(struct groups *groups, const struct walk *walk, bool is_approximate)
{
    const uint64_t *pointers = walk->stack_pointers.items;
    size_t count = walk->sites.count, frame = 0;
    vec_each (group, groups) {
        while (group->anchor && frame + 1 < count && group->anchor >= pointers[frame + 1])
            frame++;
        if (group->anchor && frame < count && group->anchor < pointers[frame])
            group->frame = is_approximate ? UNPLACED : count;
        else if (!group->anchor || frame + 1 >= count)
            group->frame = next_evaluator(walk, frame);
        else if (is_approximate && function_at(walk, frame) && !is_evaluator(walk, frame))
            group->frame = UNPLACED;
        else
            group->frame = frame;
        frame = group->frame == UNPLACED ? frame : group->frame + 1;
    }
}

/* Two moments have their outer frames in common, if both stacks reach that far. */
static void place_by_counting(struct groups *groups, const struct walk *walk, bool from_outermost)
{
    size_t evaluators = 0, frame = next_evaluator(walk, 0);
    for (size_t i = 0; i < walk->sites.count; i++)
        evaluators += is_evaluator(walk, i);
    for (; from_outermost && evaluators > groups->count; evaluators--)
        frame = next_evaluator(walk, frame + 1);
    for (size_t i = 0; i < groups->count; i++) {
        bool has_returned = from_outermost && groups->count - i > evaluators;
        groups->items[i].frame = has_returned ? UNPLACED : frame;
        frame = has_returned ? frame : next_evaluator(walk, frame + 1);
    }
}

/* What a group that has returned was calling has returned too. */
static const struct group *innermost_kept(const struct groups *groups)
{
    size_t first = groups->count;
    while (first && groups->items[first - 1].frame != UNPLACED)
        first--;
    return groups->items + first;
}

void python_mix(struct python_places *places, const struct python_stack *stack, bool is_approximate,
                struct walk *walk)
{
    struct groups groups = {0};
    size_t count = walk->sites.count;
    split(stack, &groups);
    if (!groups.count)
        return;
    if (groups.items[0].anchor && count && walk->stack_pointers.count == count)
        place_by_anchors(&groups, walk, is_approximate);
    else
        place_by_counting(&groups, walk, is_approximate && !walk->is_cut && !stack->is_cut);

    const struct group *group = innermost_kept(&groups), *end = groups.items + groups.count;
    __typeof__(walk->sites) mixed = {0};
    /* Where Python's frames run out, the whole stack is cut, so that it has no unmarked gap. */
    bool is_cut = stack->is_cut && group < end;
    walk->is_cut |= is_cut;
    for (size_t frame = 0; frame <= count && !(is_cut && group == end); frame++) {
        size_t before = mixed.count;
        for (; group < end && group->frame == frame; group++)
            for (const struct python_step *step = group->first; step < group->end; step++)
                if (step->place)
                    *vec_push(&mixed) = python_place_site(places, step->place, is_approximate);
        if (frame < count && mixed.count == before)
            *vec_push(&mixed) = walk->sites.items[frame];
    }
    vec_free(&walk->sites);
    walk->sites = mixed;
    walk->stack_pointers.count = 0;
    vec_free(&groups);
}
