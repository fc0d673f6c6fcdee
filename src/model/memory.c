#include "model/memory.h"

#include "model/open_spans.h"

static const uint32_t REFUSAL_COLOR = 0xffde3b40;

struct live_block {
    enum memory_pool pool;
    uint64_t size;
    struct open_span *lifetime; /* NULL outside a spool */
};

static uint32_t row_of_pool(struct memory_usage *usage, enum memory_pool pool)
{
    static const char *const names[POOL_COUNT] = {"Device memory", "Pinned memory"};
    if (!usage->tracks[pool]) {
        struct track row =
            model_child_of(usage->model, usage->process, "memory_usage", names[pool]);
        row.unit = "B";
        usage->tracks[pool] = model_put_track(usage->model, row);
    }
    return usage->tracks[pool];
}

/* A row of their own, so that no crowd of allocations hides them. */
static uint32_t row_of_refusals(struct memory_usage *usage, enum memory_pool pool)
{
    if (!usage->refusal_tracks[pool])
        usage->refusal_tracks[pool] = model_add_named_track(
            usage->model, row_of_pool(usage, pool), MEMORY_REFUSALS_ROW, "Failed allocations", 0);
    return usage->refusal_tracks[pool];
}

static struct open_span *begin_lifetime(struct memory_usage *usage, enum memory_pool pool,
                                        struct event allocation)
{
    if (!usage->lifetime_tracks[pool])
        usage->lifetime_tracks[pool] = model_add_named_track(usage->model, allocation.track,
                                                             MEMORY_LIFETIMES_ROW, "Lifetimes", 0);
    allocation.track = usage->lifetime_tracks[pool];
    return span_start(usage->model, &allocation);
}

/* Gives the lifetime that it begins, if any. */
static struct open_span *add_instant(struct memory_usage *usage, const struct memory_change *change,
                                     struct live_block block, const char *what, int64_t growth)
{
    struct model *model = usage->model;
    uint32_t track = row_of_pool(usage, block.pool);
    bool is_refusal = strcmp(what, MEMORY_REFUSED) == 0;
    struct arg args[] = {
        model_text_arg(model, "change", what),
        {model_string(model, "bytes"), block.size > INT64_MAX ? ARG_UINT : ARG_INT,
         (int64_t)block.size},
        model_int_arg(model, "address", (int64_t)change->address),
    };
    struct label label = {change->name, change->source, .color = is_refusal ? REFUSAL_COLOR : 0};
    struct event event = {is_refusal ? row_of_refusals(usage, block.pool) : track,
                          model_label(model, label),
                          change->stack,
                          KIND_MEMORY,
                          .ts = change->ts,
                          .args = args,
                          .arg_count = COUNT_OF(args) - is_refusal};
    uint64_t id = model_instant(model, &event).id;
    if (change->call.id)
        model_link(model, LINK_PARENT, change->call.id, change->call.ts, id, change->ts);
    usage->bytes[block.pool] = wrapping_add(usage->bytes[block.pool], growth);
    model_counter(model, track, change->ts, (double)usage->bytes[block.pool]);
    return model->store->is_spool && strcmp(what, MEMORY_ALLOCATED) == 0
               ? begin_lifetime(usage, block.pool, event)
               : NULL;
}

void memory_allocate(struct memory_usage *usage, const struct memory_change *change,
                     enum memory_pool pool, uint64_t size)
{
    /* The address can be had again only if its release was missed. */
    memory_release(usage, &(struct memory_change){change->name, change->source, .ts = change->ts,
                                                  .address = change->address});
    struct live_block block = {pool, size};
    block.lifetime = add_instant(usage, change, block, MEMORY_ALLOCATED, (int64_t)size);
    map_put(&usage->live, change->address, xmemdup(&block, sizeof block));
}

void memory_refuse(struct memory_usage *usage, const struct memory_change *change,
                   enum memory_pool pool, uint64_t size)
{
    add_instant(usage, change, (struct live_block){pool, size}, MEMORY_REFUSED, 0);
}

void memory_release(struct memory_usage *usage, const struct memory_change *change)
{
    struct live_block *block = map_remove(&usage->live, change->address);
    if (block)
        add_instant(usage, change, *block, MEMORY_RELEASED, (int64_t)(0 - block->size));
    if (block && block->lifetime)
        span_stop(usage->model, block->lifetime, change->ts, 0);
    free(block);
}

void memory_usage_free(struct memory_usage *usage, int64_t end)
{
    map_each (slot, &usage->live) {
        const struct live_block *block = slot->value;
        if (block->lifetime)
            span_stop(usage->model, block->lifetime, end, ROW_UNFINISHED);
    }
    map_free(&usage->live, free);
}
