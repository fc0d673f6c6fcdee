#include "analysis/span_groups.h"

#include "analysis/span_args.h"
#include "analysis/team.h"

static const char *const size_keys[] = {"bytes"};
static const char *const dimension_keys[] = {"grid_x",  "grid_y",  "grid_z",
                                             "block_x", "block_y", "block_z"};

struct grouper {
    struct span_groups *out;
    const struct span_grouping *grouping;
    struct span_args args;
};

static inline struct span_group *group_of_name(struct span_groups *out, struct span_name *name)
{
    if (UNLIKELY(!name->group)) {
        struct span_group *group = groups_add(&out->groups);
        group->name = name;
        name->group = group;
    }
    return name->group;
}

static struct span_group *group_of_dimensions(struct span_groups *out, const struct span_name *name,
                                              const struct cell *cells)
{
    int64_t key[COUNT_OF(dimension_keys) + 1] = {[COUNT_OF(dimension_keys)] = (intptr_t)name};
    for (size_t i = 0; i < COUNT_OF(dimension_keys); i++)
        key[i] = cells[i].type == CELL_INT ? cells[i].integer : i % 3 ? 1 : NO_VALUE;
    struct span_group *group = groups_find(&out->groups, key, sizeof key);
    if (!group->name) {
        group->name = name;
        group->dimensions = (const int64_t *)vec_last(&out->groups.keys.entries).bytes;
    }
    return group;
}

static NOINLINE void add_by_args(struct grouper *grouper, struct span_name *name,
                                 const struct cursor *cursor, const struct row *row)
{
    struct cell cells[COUNT_OF(dimension_keys)];
    span_args_read(&grouper->args, cursor, row, cells);
    if (grouper->grouping->measure == MEASURE_TIME_BY_DIMENSIONS)
        distribution_add(&group_of_dimensions(grouper->out, name, cells)->values, row->dur);
    else if (cells[0].type == CELL_INT)
        distribution_add(&group_of_name(grouper->out, name)->values, cells[0].integer);
}

static void scan_series(struct grouper *grouper, struct store *store, const struct series *series,
                        struct filter window)
{
    const struct span_grouping grouping = *grouper->grouping;
    struct span_groups *out = grouper->out;
    struct cursor cursor;
    cursor_open(&cursor, store, series, window);
    cursor.skips_args = grouping.measure == MEASURE_TIME;
    for (const struct row *row; (row = cursor_next(&cursor));) {
        struct span_name *name =
            grouping.kinds & KIND_BIT(row->kind) ? span_name_of(out->names, store, row) : NULL;
        if (UNLIKELY(!name))
            continue;
        if (grouping.measure != MEASURE_TIME)
            add_by_args(grouper, name, &cursor, row);
        else if (grouping.tally_limit)
            distribution_tally(&group_of_name(out, name)->values, row->dur);
        else
            distribution_add(&group_of_name(out, name)->values, row->dur);
    }
    cursor_close(&cursor);
}

/* Afterwards every member has every group, as if it had read all the reports in their order. */
static void share_pass(struct span_groups *out, struct team *team)
{
    struct buffer all = {0};
    vec_each (each, &out->groups.all) {
        struct span_group *group = *each;
        span_name_pack(&all, group->name);
        buffer_add_section(
            &all, view_of(group->dimensions,
                          group->dimensions ? COUNT_OF(dimension_keys) * sizeof(int64_t) : 0));
        distribution_hand_over(&group->values, &all);
    }
    team_gather(team, &all);
    for (struct view bytes = buffer_view(&all); bytes.size;) {
        struct span_name *name = span_names_unpack(out->names, &bytes);
        struct view dimensions = view_section(&bytes);
        struct cell cells[COUNT_OF(dimension_keys)];
        bool has_dimensions = dimensions.size;
        for (size_t i = 0; i < COUNT_OF(cells); i++) {
            cells[i].type = CELL_INT;
            view_copy(&dimensions, &cells[i].integer, sizeof(int64_t));
        }
        distribution_take_in(
            &(has_dimensions ? group_of_dimensions(out, name, cells) : group_of_name(out, name))
                 ->values,
            &bytes);
    }
    vec_free(&all);
}

static bool is_wanted(const struct span_grouping *grouping, const struct store *store,
                      const struct series *series)
{
    return series_has_spans(store, series, grouping->kinds) ||
           (grouping->counts_instants && series->shape == SHAPE_INSTANT &&
            (series->kinds & grouping->kinds));
}

static int compare_groups(const void *left, const void *right)
{
    const struct span_group *a = *(void *const *)left, *b = *(void *const *)right;
    int order = COMPARE(b->values.sum, a->values.sum);
    order = order ? order : span_name_compare(a->name, b->name);
    for (size_t i = 0; !order && a->dimensions && i < COUNT_OF(dimension_keys); i++)
        order = COMPARE(a->dimensions[i], b->dimensions[i]);
    return order;
}

void span_groups_compute(struct span_groups *out, const struct analysis_input *input,
                         const struct span_grouping *grouping)
{
    *out = (struct span_groups){{sizeof(struct span_group), 1}, .names = span_names_create(input)};
    out->names->naming = grouping->naming;
    out->names->limit = grouping->tally_limit;
    struct grouper grouper = {out, grouping, {dimension_keys, COUNT_OF(dimension_keys)}};
    if (grouping->measure == MEASURE_BYTES)
        grouper.args = (struct span_args){size_keys, COUNT_OF(size_keys)};
    do {
        for (size_t i = 0; i < input->store_count; i++)
            series_each (series, store_all_series(input->stores[i]))
                if (is_wanted(grouping, input->stores[i], series))
                    scan_series(&grouper, input->stores[i], series, input->window);
        if (input->team)
            share_pass(out, input->team);
    } while (groups_end_pass(&out->groups));

    span_names_shorten_kernels(out->names);
    vec_sort(&out->groups.all, compare_groups);
    vec_each (group, &out->groups.all)
        out->total += (double)((const struct span_group *)*group)->values.sum;
}

void span_groups_free(struct span_groups *groups)
{
    groups_free(&groups->groups);
    span_names_free(groups->names);
}
