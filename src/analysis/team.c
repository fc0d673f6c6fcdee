#include "analysis/team.h"

void team_gather(struct team *team, struct buffer *bytes)
{
    if (!team)
        return;
    struct view *parts = xcalloc((size_t)team->size, sizeof *parts);
    struct buffer received = {0};
    for (int i = 0; i < team->size; i++)
        parts[i] = buffer_view(bytes);
    team->exchange(team, parts, &received);
    free(parts);
    vec_free(bytes);
    *bytes = received;
}

struct buffer team_deliver(struct team *team, struct buffer *parcels)
{
    if (!team)
        return *parcels;
    struct view *parts = xcalloc((size_t)team->size, sizeof *parts);
    struct buffer received = {0};
    for (int i = 0; i < team->size; i++)
        parts[i] = buffer_view(&parcels[i]);
    team->exchange(team, parts, &received);
    for (int i = 0; i < team->size; i++)
        vec_free(&parcels[i]);
    free(parts);
    return received;
}

void team_sum(struct team *team, int64_t *numbers, size_t count)
{
    if (!team || !count)
        return;
    struct buffer all = {0};
    buffer_add(&all, numbers, count * sizeof *numbers);
    team_gather(team, &all);
    memset(numbers, 0, count * sizeof *numbers);
    for (size_t i = 0; i < all.count / sizeof *numbers; i++)
        numbers[i % count] = wrapping_add(numbers[i % count], ((const int64_t *)all.items)[i]);
    vec_free(&all);
}
