#include "analysis/allocations.h"

#include "analysis/span_args.h"
#include "model/memory.h"

struct replay {
    struct cursor cursor;
    struct span_args args;
    struct map live; /* by address */
    double in_use;
    int64_t steps;
};

static struct replay *start_replay(struct store *store, const struct series *series, int64_t until)
{
    static const char *const keys[] = {"change", "bytes", "address"};
    struct replay *replay = NEW(struct replay);
    replay->args.keys = keys;
    replay->args.count = COUNT_OF(keys);
    cursor_open(&replay->cursor, store, series, filter_by_time(INT64_MIN, until));
    return replay;
}

static void end_replay(struct replay *replay)
{
    cursor_close(&replay->cursor);
    map_free(&replay->live, free);
    free(replay);
}

/* Gives FATE_COUNT for a release. */
static enum allocation_fate apply(struct replay *replay, const struct row *row,
                                  struct allocation *out)
{
    struct cell cells[3];
    span_args_read(&replay->args, &replay->cursor, row, cells);
    const char *change = cells[0].type == CELL_TEXT ? cells[0].text : "";
    *out = (struct allocation){row->label, row->stack};
    out->bytes =
        cells[1].type == CELL_INT || cells[1].type == CELL_REAL ? cell_number(&cells[1]) : 0;
    replay->steps++;
    if (strcmp(change, MEMORY_REFUSED) == 0)
        return FATE_REFUSED;
    bool is_new = strcmp(change, MEMORY_ALLOCATED) == 0;
    uint64_t address = cells[2].type == CELL_INT ? (uint64_t)cells[2].integer : 0;
    struct allocation *gone = is_new ? map_put(&replay->live, address, xmemdup(out, sizeof *out))
                                     : map_remove(&replay->live, address);
    replay->in_use += (is_new ? out->bytes : 0) - (gone ? gone->bytes : 0);
    free(gone);
    return is_new ? FATE_ALLOCATED : FATE_COUNT;
}

/* After how many steps. What is in use as the window opens counts too. */
static int64_t find_peak(struct store *store, const struct series *series, struct filter window)
{
    struct replay *replay = start_replay(store, series, window.max_ts);
    struct allocation allocation;
    int64_t peak = 0;
    double most = 0;
    for (const struct row *row; (row = cursor_next(&replay->cursor));) {
        apply(replay, row, &allocation);
        if (row->ts < window.min_end || replay->in_use > most) {
            most = replay->in_use;
            peak = replay->steps;
        }
    }
    end_replay(replay);
    return peak;
}

const struct track *allocations_pool(const struct store *store, const struct series *series)
{
    const struct track *row = catalog_track(&store->catalog, series->track);
    return row->parent && strcmp(row->kind, MEMORY_REFUSALS_ROW) == 0
               ? catalog_track(&store->catalog, row->parent)
               : row;
}

void allocations_visit(struct store *store, const struct series *series, struct filter window,
                       allocation_visitor *visit, void *context)
{
    int64_t peak = find_peak(store, series, window);
    struct replay *replay = start_replay(store, series, window.max_ts);
    struct allocation allocation;
    for (const struct row *row; (row = cursor_next(&replay->cursor));) {
        enum allocation_fate fate = apply(replay, row, &allocation);
        if (fate != FATE_COUNT && row->ts >= window.min_end)
            visit(context, fate, &allocation);
        if (replay->steps == peak)
            map_each (slot, &replay->live)
                visit(context, FATE_AT_PEAK, slot->value);
    }
    map_each (slot, &replay->live)
        visit(context, FATE_NEVER_FREED, slot->value);
    end_replay(replay);
}
