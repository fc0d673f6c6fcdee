#include "base/heap.h"

void heap_push(struct heap *heap, void *item)
{
    size_t at = heap->nodes.count;
    *vec_push(&heap->nodes) = item;
    void **nodes = heap->nodes.items;
    for (; at && heap->precedes(item, nodes[(at - 1) / 2]); at = (at - 1) / 2)
        nodes[at] = nodes[(at - 1) / 2];
    nodes[at] = item;
}

void heap_sink_top(struct heap *heap)
{
    void **nodes = heap->nodes.items;
    void *item = nodes[0];
    size_t at = 0;
    for (size_t child = 1; child < heap->nodes.count; child = 2 * at + 1) {
        if (child + 1 < heap->nodes.count && heap->precedes(nodes[child + 1], nodes[child]))
            child++;
        if (!heap->precedes(nodes[child], item))
            break;
        nodes[at] = nodes[child];
        at = child;
    }
    nodes[at] = item;
}

void *heap_pop(struct heap *heap)
{
    void *top = heap_top(heap);
    if (!top)
        return NULL;
    vec_remove_unordered(&heap->nodes, 0);
    if (heap->nodes.count)
        heap_sink_top(heap);
    return top;
}
