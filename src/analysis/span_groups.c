#include "analysis/span_groups.h"

enum { CACHE_SLOTS = 4096 };

struct grouper {
    struct span_groups *out;
    const struct span_grouping *grouping;
    struct buffer key;
    struct {
        uint64_t identity; /* of the rows that go to `group`; 0 in an empty slot */
        uint32_t group;
    } cache[CACHE_SLOTS];
};

static NOINLINE uint32_t find_group(struct grouper *grouper, struct store *store,
                                    const struct row *row)
{
    struct span_groups *out = grouper->out;
    struct label label = store_label(store, row->label);
    grouper->key.count = 0;
    grouper->grouping->add_key(&grouper->key, &label, row);
    const char *key = buffer_text(&grouper->key);

    size_t limit = grouper->grouping->tally_limit;
    if (limit && out->groups.count >= limit) {
        uint32_t known = interner_find(&out->keys, key, grouper->key.count);
        out->incomplete |= known == INTERNER_ABSENT;
        return known;
    }
    uint32_t group = interner_add(&out->keys, key, grouper->key.count, NULL);
    vec_extend(&out->groups, group + 1);
    out->groups.items[group].key = out->keys.entries.items[group].bytes;
    return group;
}

static void scan_series(struct grouper *grouper, struct store *store, const struct series *series,
                        struct filter window)
{
    uint64_t kinds = grouper->grouping->kinds;
    bool tally_only = grouper->grouping->tally_limit;
    struct cursor cursor;
    cursor_open(&cursor, store, series, window);
    for (const struct row *row; (row = cursor_next(&cursor));) {
        if (!(kinds & KIND_BIT(row->kind)))
            continue;
        uint64_t identity = (uint64_t)row->label << 32 | 1U << 16 | row->kind << 8 | row->flags;
        __typeof__(*grouper->cache) *slot = &grouper->cache[row->label % CACHE_SLOTS];
        if (UNLIKELY(slot->identity != identity)) {
            slot->identity = identity;
            slot->group = find_group(grouper, store, row);
        }
        if (UNLIKELY(slot->group == INTERNER_ABSENT))
            continue;
        struct distribution *durations = &grouper->out->groups.items[slot->group].durations;
        if (tally_only)
            distribution_tally(durations, row->dur);
        else
            distribution_add(durations, row->dur);
    }
    cursor_close(&cursor);
}

/* True if another pass is needed. */
static bool scan(struct grouper *grouper, const struct analysis_input *input)
{
    for (size_t i = 0; i < input->store_count; i++) {
        struct store *store = input->stores[i];
        memset(grouper->cache, 0, sizeof grouper->cache);
        series_each (series, store_all_series(store))
            if (series->shape == SHAPE_SPAN && (series->kinds & grouper->grouping->kinds) &&
                series_holds_events(store, series))
                scan_series(grouper, store, series, input->window);
    }
    bool again = false;
    vec_each (group, &grouper->out->groups)
        again |= distribution_end_pass(&group->durations);
    return again;
}

static int compare_groups(const void *left, const void *right)
{
    const struct span_group *a = left, *b = right;
    return a->durations.sum != b->durations.sum ? COMPARE(b->durations.sum, a->durations.sum)
                                                : strcmp(a->key, b->key);
}

void span_groups_compute(struct span_groups *out, const struct analysis_input *input,
                         const struct span_grouping *grouping)
{
    *out = (struct span_groups){0};
    struct grouper *grouper = NEW(struct grouper);
    grouper->out = out;
    grouper->grouping = grouping;
    while (scan(grouper, input))
        ;
    vec_free(&grouper->key);
    free(grouper);

    vec_sort(&out->groups, compare_groups);
    vec_each (group, &out->groups)
        out->total += (double)group->durations.sum;
}

void span_groups_free(struct span_groups *groups)
{
    vec_each (group, &groups->groups)
        distribution_free(&group->durations);
    vec_free(&groups->groups);
    interner_free(&groups->keys);
}
