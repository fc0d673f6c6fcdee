#include "store/lanes.h"

struct lane {
    int64_t number, end;
};

static bool ends_first(const void *a, const void *b)
{
    return ((const struct lane *)a)->end < ((const struct lane *)b)->end;
}

static bool is_lower(const void *a, const void *b)
{
    return ((const struct lane *)a)->number < ((const struct lane *)b)->number;
}

void lanes_init(struct lanes *lanes)
{
    *lanes = (struct lanes){.busy.precedes = ends_first, .idle.precedes = is_lower};
}

int64_t lanes_place(struct lanes *lanes, int64_t start, int64_t end)
{
    struct lane *lane;
    while ((lane = heap_top(&lanes->busy)) && lane->end <= start)
        heap_push(&lanes->idle, heap_pop(&lanes->busy));
    lane = heap_pop(&lanes->idle);
    if (!lane) {
        lane = NEW(struct lane);
        lane->number = lanes->count++;
    }
    lane->end = end;
    heap_push(&lanes->busy, lane);
    return lane->number;
}

void lanes_free(struct lanes *lanes)
{
    vec_each (lane, &lanes->busy.nodes)
        free(*lane);
    vec_each (lane, &lanes->idle.nodes)
        free(*lane);
    vec_free(&lanes->busy.nodes);
    vec_free(&lanes->idle.nodes);
}
