#include "store/catalog.h"

/* Past this many rows, diagnostics of one name share a row, so that their counts stay right. */
enum { DETAILED_DIAGNOSTICS = 500 };

const char *severity_name(enum severity severity)
{
    return severity == SEVERITY_NOTE ? "note" : severity == SEVERITY_WARNING ? "warning" : "loss";
}

struct track track_blank(const char *kind, const char *name)
{
    return (struct track){
        .kind = kind,
        .name = name,
        .rank = NO_VALUE,
        .process_id = NO_VALUE,
        .pid = NO_VALUE,
        .tid = NO_VALUE,
        .device = NO_VALUE,
        .context = NO_VALUE,
        .stream = NO_VALUE,
    };
}

void catalog_init(struct catalog *catalog)
{
    *catalog = (struct catalog){0};
    *vec_push(&catalog->tracks) = track_blank("root", "");
}

void catalog_free(struct catalog *catalog)
{
    vec_free(&catalog->tracks);
    vec_free(&catalog->diagnostics);
    vec_free(&catalog->meta);
    vec_free(&catalog->clocks);
    vec_free(&catalog->series);
    for (size_t kind = 0; kind < DICTIONARY_COUNT; kind++)
        vec_free(&catalog->pages[kind]);
    interner_free(&catalog->strings);
    interner_free(&catalog->diagnostic_keys);
    interner_free(&catalog->meta_keys);
    vec_free(&catalog->changed_tracks);
}

const struct track *catalog_track(const struct catalog *catalog, uint64_t id)
{
    return id && id < catalog->tracks.count ? &catalog->tracks.items[id] : NULL;
}

void catalog_require_track(struct catalog *catalog, uint32_t id)
{
    while (catalog->tracks.count <= id) {
        struct track placeholder = track_blank("other", "[damaged]");
        placeholder.id = (uint32_t)catalog->tracks.count;
        *vec_push(&catalog->tracks) = placeholder;
    }
}

void catalog_put_track(struct catalog *catalog, const struct track *track)
{
    struct track kept = *track;
    kept.kind = interner_keep(&catalog->strings, track->kind ? track->kind : "other");
    kept.name = interner_keep(&catalog->strings, track->name ? track->name : "");
    kept.host = interner_keep(&catalog->strings, track->host);
    kept.unit = interner_keep(&catalog->strings, track->unit);
    catalog_require_track(catalog, kept.id);
    catalog->tracks.items[kept.id] = kept;
    *vec_push(&catalog->changed_tracks) = kept.id;
}

static struct diagnostic *find_diagnostic(struct catalog *catalog, struct diagnostic *wanted)
{
    struct buffer key = {0};
    buffer_add_string(&key, wanted->source);
    buffer_add_string(&key, wanted->name);
    size_t name_size = key.count;
    buffer_add_string(&key, wanted->message);
    buffer_add_varint(&key, wanted->track);
    if (catalog->diagnostics.count >= DETAILED_DIAGNOSTICS &&
        interner_find(&catalog->diagnostic_keys, key.items, key.count) == INTERNER_ABSENT) {
        key.count = name_size;
        wanted->track = 0;
    }
    uint32_t index = interner_add(&catalog->diagnostic_keys, key.items, key.count, NULL);
    vec_free(&key);
    vec_extend(&catalog->diagnostics, index + 1);
    return &catalog->diagnostics.items[index];
}

size_t catalog_diagnose(struct catalog *catalog, const struct diagnostic *diagnostic)
{
    struct diagnostic wanted = *diagnostic;
    struct diagnostic *row = find_diagnostic(catalog, &wanted);
    size_t index = (size_t)(row - catalog->diagnostics.items);
    catalog->notes_changed = true;
    if (row->name) {
        row->count = wrapping_add(row->count, wanted.count);
        row->dur = wrapping_add(row->dur, wanted.dur);
        return index;
    }
    *row = wanted;
    row->source = interner_keep(&catalog->strings, wanted.source);
    row->name = interner_keep(&catalog->strings, wanted.name);
    row->message = interner_keep(&catalog->strings, wanted.message);
    return index;
}

void catalog_set_meta(struct catalog *catalog, const char *key, const char *value)
{
    uint32_t index = interner_add(&catalog->meta_keys, key, strlen(key), NULL);
    vec_extend(&catalog->meta, index + 1);
    catalog->meta.items[index] = (struct meta_entry){
        .key = catalog->meta_keys.entries.items[index].bytes,
        .value = interner_keep(&catalog->strings, value),
    };
    catalog->notes_changed = true;
}

const char *catalog_meta(const struct catalog *catalog, const char *key)
{
    uint32_t index = interner_find(&catalog->meta_keys, key, strlen(key));
    return index == INTERNER_ABSENT ? NULL : catalog->meta.items[index].value;
}

void catalog_add_clock(struct catalog *catalog, const char *domain, int64_t reading, int64_t ts)
{
    *vec_push(&catalog->clocks) =
        (struct clock_snapshot){interner_keep(&catalog->strings, domain), reading, ts};
}

void catalog_set_end(struct catalog *catalog, int64_t end)
{
    catalog->end = MAX(catalog->end, end);
}
