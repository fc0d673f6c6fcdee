#include "analysis/path/ledger.h"

static struct ledger_entry *find(const struct ledger *ledger, uint32_t name)
{
    uintptr_t number = (uintptr_t)map_get(&ledger->by_name, name);
    return number ? &ledger->entries.items[number - 1] : NULL;
}

static void note_example(struct ledger_entry *entry, const struct piece *piece, int64_t time)
{
    struct example *latest = &entry->latest;
    uint64_t id = piece->node ? piece->node->id : 0;
    if (!latest->weight || id != latest->id || (!id && piece->time.from != latest->time.to))
        *latest = (struct example){id ? node_time(piece->node) : piece->time, id,
                                   piece->actor ? piece->actor->track : 0};
    latest->time.to = id ? latest->time.to : piece->time.to;
    latest->weight += time;
    if (latest->weight >= entry->example.weight)
        entry->example = *latest;
}

void ledger_add(struct ledger *ledger, const struct piece *piece, int64_t time)
{
    if (time <= 0)
        return;
    struct ledger_entry *entry = find(ledger, piece->name);
    if (!entry) {
        *(entry = vec_push(&ledger->entries)) =
            (struct ledger_entry){piece->name, .function = NONE};
        map_put(&ledger->by_name, piece->name, (void *)(uintptr_t)ledger->entries.count);
    }
    entry->time += time;
    ledger->total += time;
    note_example(entry, piece, time);
    if (piece->function != NONE && piece->function != piece->name) {
        uint64_t key = (uint64_t)piece->name << 32 | piece->function;
        uintptr_t sum = (uintptr_t)map_get(&ledger->by_function, key) + (uintptr_t)time;
        map_put(&ledger->by_function, key, (void *)sum);
    }
}

void ledger_visit(const struct piece *piece, void *ledger)
{
    ledger_add(ledger, piece, interval_length(piece->time));
}

int64_t ledger_time_of(const struct ledger *ledger, uint32_t name)
{
    const struct ledger_entry *entry = find(ledger, name);
    return entry ? entry->time : 0;
}

static int compare_entries(const void *left, const void *right)
{
    const struct ledger_entry *a = left, *b = right;
    return a->time != b->time ? COMPARE(b->time, a->time) : COMPARE(a->name, b->name);
}

void ledger_sort(struct ledger *ledger)
{
    map_each (slot, &ledger->by_function) {
        struct ledger_entry *entry = find(ledger, (uint32_t)(slot->key >> 32));
        if ((int64_t)(uintptr_t)slot->value > entry->time / 2)
            entry->function = (uint32_t)slot->key;
    }
    vec_sort(&ledger->entries, compare_entries);
    for (size_t i = 0; i < ledger->entries.count; i++)
        map_put(&ledger->by_name, ledger->entries.items[i].name, (void *)(uintptr_t)(i + 1));
}

void ledger_free(struct ledger *ledger)
{
    vec_free(&ledger->entries);
    map_free(&ledger->by_name, NULL);
    map_free(&ledger->by_function, NULL);
    ledger->total = 0;
}
