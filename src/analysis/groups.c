#include "analysis/groups.h"

void *groups_add(struct groups *groups)
{
    void *group = xcalloc(1, groups->group_size);
    *vec_push(&groups->all) = group;
    return group;
}

void *groups_find(struct groups *groups, const void *key, size_t key_size)
{
    bool is_new;
    uint32_t number = interner_add(&groups->keys, key, key_size, &is_new);
    return is_new ? groups_add(groups) : groups->all.items[number];
}

bool groups_end_pass(struct groups *groups)
{
    bool again = false;
    vec_each (group, &groups->all)
        for (size_t i = 0; i < groups->distribution_count; i++)
            again |= distribution_end_pass((struct distribution *)*group + i);
    groups->is_repeat = true;
    return again;
}

void groups_free(struct groups *groups)
{
    vec_each (group, &groups->all) {
        for (size_t i = 0; i < groups->distribution_count; i++)
            distribution_free((struct distribution *)*group + i);
        free(*group);
    }
    vec_free(&groups->all);
    interner_free(&groups->keys);
}

struct cell *add_statistics(struct cell *cells, const struct distribution *values)
{
    memset(cells, 0, STATISTIC_COUNT * sizeof *cells);
    if (values->count) {
        cells[0] = cell_real(distribution_mean(values));
        cells[1] = cell_real(distribution_median(values));
        cells[2] = cell_int(values->min);
        cells[3] = cell_int(values->max);
    }
    cells[4] = cell_real(distribution_deviation(values));
    return cells + STATISTIC_COUNT;
}
