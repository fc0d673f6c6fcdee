#include "record/metrics/alignment.h"

#include "base/hash.h"
#include "record/metrics/traced.h"

#define KERNELS (KIND_BIT(KIND_KERNEL) | KIND_BIT(KIND_GRAPH))

enum { MOST_KERNELS = 1 << 22 };

struct kernel {
    uint64_t name; /* its hash */
    int64_t ts, end;
};

struct kernels {
    struct kernel *items;
    size_t count, capacity;
};

static int compare_kernels(const void *left, const void *right)
{
    const struct kernel *a = left, *b = right;
    return a->name != b->name ? COMPARE(a->name, b->name) : COMPARE(a->ts, b->ts);
}

static struct kernels kernels_of(struct run_on_gpu run, size_t *left_out)
{
    struct kernels kernels = {0};
    struct merge merge;
    traced_merge(&merge, run.store, run.devices, SHAPE_SPAN, KERNELS);
    for (const struct merge_source *next; (next = merge_next(&merge));) {
        const char *name = store_label(run.store, next->row->label).name;
        if (kernels.count == MOST_KERNELS)
            ++*left_out;
        else
            *vec_push(&kernels) = (struct kernel){hash_bytes(0, name, strlen(name)), next->row->ts,
                                                  row_end(next->row)};
    }
    merge_free(&merge);
    vec_sort(&kernels, compare_kernels);
    return kernels;
}

static int compare_anchors(const void *left, const void *right)
{
    const struct anchor *a = left, *b = right;
    return a->from != b->from ? COMPARE(a->from, b->from) : COMPARE(a->to, b->to);
}

/* Kernels of different streams may change places. The longest rising sequence leaves those out. */
static void keep_rising(struct alignment *alignment)
{
    struct anchor *anchors = alignment->anchors.items;
    size_t count = alignment->anchors.count, longest = 0;
    size_t *last_of_length = xcalloc(count + 1, sizeof(size_t));
    size_t *before = xcalloc(count + 1, sizeof(size_t));
    for (size_t i = 0; i < count; i++) {
        size_t low = 0, high = longest;
        while (low < high) {
            size_t middle = (low + high + 1) / 2;
            if (anchors[last_of_length[middle]].to <= anchors[i].to)
                low = middle;
            else
                high = middle - 1;
        }
        before[i] = last_of_length[low];
        last_of_length[low + 1] = i;
        longest = MAX(longest, low + 1);
    }
    for (size_t length = longest; length > 1; length--)
        last_of_length[length - 1] = before[last_of_length[length]];
    for (size_t i = 0; i < longest; i++)
        anchors[i] = anchors[last_of_length[i + 1]];
    alignment->anchors.count = longest;
    free(last_of_length);
    free(before);
}

struct alignment alignment_find(struct run_on_gpu from, struct run_on_gpu to)
{
    struct alignment alignment = {0};
    struct kernels a = kernels_of(from, &alignment.unmatched);
    struct kernels b = kernels_of(to, &alignment.unmatched);
    for (size_t i = 0, k = 0; i < a.count && k < b.count;) {
        int order = COMPARE(a.items[i].name, b.items[k].name);
        if (!order) {
            *vec_push(&alignment.anchors) = (struct anchor){a.items[i].ts, b.items[k].ts};
            *vec_push(&alignment.anchors) = (struct anchor){a.items[i].end, b.items[k].end};
        }
        i += order <= 0;
        k += order >= 0;
    }
    alignment.unmatched += a.count + b.count - alignment.anchors.count;
    vec_free(&a);
    vec_free(&b);
    *vec_push(&alignment.anchors) = (struct anchor){0, 0};
    *vec_push(&alignment.anchors) = (struct anchor){from.store->catalog.end, to.store->catalog.end};
    vec_sort(&alignment.anchors, compare_anchors);
    keep_rising(&alignment);
    return alignment;
}

int64_t alignment_apply(const struct alignment *alignment, int64_t ts)
{
    const struct anchor *low = alignment->anchors.items, *high = &vec_last(&alignment->anchors);
    if (ts <= low->from || ts >= high->from)
        return ts <= low->from ? low->to : high->to;
    while (high - low > 1) {
        const struct anchor *middle = low + (high - low) / 2;
        *(middle->from <= ts ? &low : &high) = middle;
    }
    return low->to + (int64_t)((__int128_t)(ts - low->from) * (high->to - low->to) /
                               (high->from - low->from));
}
