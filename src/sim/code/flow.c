/* A function's segments, and their ranks: an order in which each comes after all that lead to it,
 * and a loop is finished before what follows it. */
#include "base/heap.h"
#include "sim/code/decoder.h"

struct vertex {
    VEC(struct vertex *) next, previous;
    VEC(struct vertex *) latches; /* that branch back to it */
    const struct vertex *last_loop;
    enum { UNSEEN, ENTERED, LEFT } state;
    uint32_t depth, awaited, followed;
};

static void cut_segments(struct program *program, uint32_t function, uint32_t first_op,
                         uint32_t first_target)
{
    struct op *ops = program->ops.items;
    bool *is_target = xcalloc(program->ops.count - first_op, sizeof *is_target);
    for (size_t i = first_target; i < program->targets.count; i++)
        is_target[program->targets.items[i] - first_op] = true;
    for (uint32_t i = first_op; i < program->ops.count; i++) {
        if (i == first_op || is_target[i - first_op] || op_meets(&ops[i]) ||
            op_ends_segment(&ops[i - 1]))
            *vec_push(&program->segments) = (struct segment){i, 0, function};
        vec_last(&program->segments).count++;
        ops[i].segment = (uint32_t)program->segments.count - 1;
    }
    for (size_t i = first_target; i < program->targets.count; i++)
        program->targets.items[i] = ops[program->targets.items[i]].segment;
    free(is_target);
}

static void connect_vertices(const struct program *program, uint32_t entry, struct vertex *vertices,
                             size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const struct segment *segment = &program->segments.items[entry + i];
        const struct op *last = &program->ops.items[segment->first + segment->count - 1];
        bool leaves =
            last->opcode == OP_BRANCH || last->opcode == OP_RETURN || last->opcode == OP_EXIT;
        if (!leaves || last->guard != NOWHERE)
            *vec_push(&vertices[i].next) = &vertices[i + 1];
        for (uint32_t k = 0; last->opcode == OP_BRANCH && k < last->targets.size; k++)
            *vec_push(&vertices[i].next) =
                &vertices[program->targets.items[last->targets.offset + k] - entry];
    }
}

/* Leaves only the forward edges in `next`, and puts their likes in `previous`. */
static void find_back_edges(struct vertex *entry)
{
    VEC(struct vertex *) stack = {0};
    *vec_push(&stack) = entry;
    while (stack.count) {
        struct vertex *own = vec_last(&stack);
        own->state = ENTERED;
        if (own->followed == own->next.count) {
            own->state = LEFT;
            stack.count--;
            continue;
        }
        struct vertex *next = own->next.items[own->followed];
        if (next->state == ENTERED) {
            *vec_push(&next->latches) = own;
            vec_remove_unordered(&own->next, own->followed);
            continue;
        }
        own->followed++;
        next->awaited++;
        *vec_push(&next->previous) = own;
        if (next->state == UNSEEN)
            *vec_push(&stack) = next;
    }
    vec_free(&stack);
}

static void deepen_loop(struct vertex *header)
{
    VEC(struct vertex *) found = {0};
    vec_each (latch, &header->latches)
        *vec_push(&found) = *latch;
    header->last_loop = header;
    header->depth++;
    while (found.count) {
        struct vertex *own = found.items[--found.count];
        if (own->last_loop == header)
            continue;
        own->last_loop = header;
        own->depth++;
        vec_each (other, &own->previous)
            *vec_push(&found) = *other;
        vec_each (other, &own->latches)
            *vec_push(&found) = *other;
    }
    vec_free(&found);
}

static bool is_deeper(const void *left, const void *right)
{
    const struct vertex *a = left, *b = right;
    return a->depth != b->depth ? a->depth > b->depth : a < b;
}

void flow_cut(struct program *program, uint32_t function, uint32_t first_op, uint32_t first_target)
{
    uint32_t entry = program->functions[function].entry = (uint32_t)program->segments.count;
    cut_segments(program, function, first_op, first_target);
    size_t count = program->segments.count - entry;
    struct vertex *vertices = xcalloc(count, sizeof *vertices);
    connect_vertices(program, entry, vertices, count);
    find_back_edges(vertices);
    for (size_t i = 0; i < count; i++)
        if (vertices[i].latches.count)
            deepen_loop(&vertices[i]);
    struct heap ready = {.precedes = is_deeper};
    heap_push(&ready, vertices);
    for (uint32_t rank = 0; heap_top(&ready); rank++) {
        const struct vertex *own = heap_pop(&ready);
        program->segments.items[entry + (own - vertices)].rank = rank;
        vec_each (next, &own->next)
            if (!--(*next)->awaited)
                heap_push(&ready, *next);
    }
    for (size_t i = 0; i < count; i++) {
        vec_free(&vertices[i].next);
        vec_free(&vertices[i].previous);
        vec_free(&vertices[i].latches);
    }
    vec_free(&ready.nodes);
    free(vertices);
}
