#include "import/importer.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/progress.h"

/* Times that start before this are taken to count from the start of their recording already. */
#define NEAR_ORIGIN (1000 * NS_PER_S)

const struct repair repair_cut_short = {
    SEVERITY_LOSS, "input_cut_short",
    "the file is cut short or damaged; what came before that was read"};
const struct repair repair_unusable_event = {SEVERITY_LOSS, "unusable_event",
                                             "events without a usable time or form were left out"};
const struct repair repair_number_as_string = {SEVERITY_NOTE, "number_as_string",
                                               "numbers were written as strings"};
const struct repair repair_missing_table = {SEVERITY_WARNING, "missing_table",
                                            "a table is missing"};
const struct repair repair_missing_column = {SEVERITY_WARNING, "missing_column",
                                             "a column is missing"};

struct repair_count {
    const struct repair *repair;
    int64_t count;
};

void import_count(struct importer *importer, const struct repair *repair, int64_t count)
{
    if (!count)
        return;
    struct repair_count *counted = map_get(&importer->repairs, (uintptr_t)repair);
    if (!counted) {
        counted = NEW(struct repair_count);
        counted->repair = repair;
        map_put(&importer->repairs, (uintptr_t)repair, counted);
    }
    counted->count += count;
}

static struct diagnostic diagnostic_of(const struct repair *repair, int64_t count)
{
    return (struct diagnostic){repair->severity, "import", repair->name, .count = count};
}

void import_count_named(struct importer *importer, const struct repair *repair, const char *what)
{
    model_diagnose(importer->model, diagnostic_of(repair, 1), "%s: %.200s", repair->message, what);
}

/* The slot for what is known by these numbers and this text. It lasts until the next call. */
static void **keyed(struct importer *importer, char type, int64_t first, int64_t second,
                    const char *text)
{
    struct buffer *key = &importer->key;
    key->count = 0;
    buffer_add(key, &first, sizeof first);
    buffer_add(key, &second, sizeof second);
    buffer_add_char(key, type);
    buffer_add_text(key, text);
    uint32_t index = interner_add(&importer->keys, key->items, key->count, NULL);
    vec_extend(&importer->keyed, index + 1);
    return &importer->keyed.items[index];
}

static uint32_t keep_track(void **slot, uint32_t track)
{
    *slot = (void *)(uintptr_t)track;
    return track;
}

uint32_t import_process(struct importer *importer, int64_t pid, const char *name)
{
    void **slot = keyed(importer, 'p', pid, 0, "");
    if (*slot)
        return (uint32_t)(uintptr_t)*slot;
    char *standard = xformat("Process %" PRId64, pid);
    uint32_t track = model_add_process(importer->model, pid, name && *name ? name : standard);
    free(standard);
    return keep_track(slot, track);
}

uint32_t import_thread(struct importer *importer, uint32_t process, int64_t tid, const char *name)
{
    void **slot = keyed(importer, 't', process, tid, "");
    if (*slot)
        return (uint32_t)(uintptr_t)*slot;
    char *standard = xformat("Thread %" PRId64, tid);
    uint32_t track =
        model_add_thread(importer->model, process, tid, name && *name ? name : standard);
    free(standard);
    return keep_track(slot, track);
}

uint32_t import_row(struct importer *importer, uint32_t parent, const char *kind, const char *name)
{
    void **slot = keyed(importer, 'r', parent, 0, name);
    return *slot ? (uint32_t)(uintptr_t)*slot
                 : keep_track(slot, model_add_named_track(importer->model, parent, kind, name, 0));
}

uint32_t import_counter(struct importer *importer, uint32_t parent, const char *name,
                        const char *unit)
{
    void **slot = keyed(importer, 'c', parent, 0, name);
    return *slot ? (uint32_t)(uintptr_t)*slot
                 : keep_track(slot, model_add_counter(importer->model, parent, name, unit));
}

static struct device *import_device(struct importer *importer, uint32_t process, const char *source,
                                    int64_t number)
{
    void **slot = keyed(importer, 'd', process, number, source);
    if (!*slot)
        *slot = device_create(importer->model, process, source, number, NULL);
    return *slot;
}

struct stream *import_stream(struct importer *importer, const struct stream_address *address)
{
    struct device *device =
        import_device(importer, address->process, address->source, address->device);
    void **slot = keyed(importer, 'x', (intptr_t)device, address->context, "");
    if (!*slot)
        *slot = context_create(device, address->context);
    struct context *context = *slot;
    slot = keyed(importer, 's', (intptr_t)context, address->stream, "");
    if (!*slot)
        *slot = stream_create(context, address->stream, true);
    return *slot;
}

bool import_check_times(struct importer *importer, struct event *event)
{
    static const struct repair negative = {
        SEVERITY_WARNING, "negative_duration",
        "events that ended before they began were given no length"};
    if (event->ts <= -IMPORT_TIME_LIMIT || event->ts >= IMPORT_TIME_LIMIT ||
        event->dur >= IMPORT_TIME_LIMIT) {
        import_count(importer, &repair_unusable_event, 1);
        return false;
    }
    if (event->dur < 0) {
        import_count(importer, &negative, 1);
        event->dur = 0;
    }
    return true;
}

void import_free_sorter(struct importer *importer, struct sorter *sorter)
{
    int failure = sorter_free(sorter);
    importer->scratch_failure = failure ? failure : importer->scratch_failure;
}

struct store *import_seal(struct importer *importer)
{
    struct error ignored;
    struct store *store = NULL;
    store_seal(importer->model->store);
    if (!store_failure(importer->model->store))
        store_open(importer->model->store->file.fd, &store, &ignored);
    return store;
}

static void count_reader_repairs(struct importer *importer)
{
    static const struct repair mark = {SEVERITY_NOTE, "byte_order_mark",
                                       "the file begins with a byte-order mark"};
    static const struct repair utf16 = {SEVERITY_NOTE, "utf16", "the file is in UTF-16"};
    import_count(importer, &mark, importer->reader.had_mark);
    import_count(importer, &utf16, importer->reader.is_utf16);
    if (importer->reader.cut_short && !map_get(&importer->repairs, (uintptr_t)&repair_cut_short))
        import_count(importer, &repair_cut_short, 1);
}

static int compare_repairs(const void *a, const void *b)
{
    return strcmp(((const struct repair_count *)a)->repair->name,
                  ((const struct repair_count *)b)->repair->name);
}

static void store_repairs(struct importer *importer)
{
    VEC(struct repair_count) counts = {0};
    map_each (slot, &importer->repairs)
        *vec_push(&counts) = *(struct repair_count *)slot->value;
    vec_sort(&counts, compare_repairs);
    vec_each (counted, &counts)
        model_diagnose(importer->model, diagnostic_of(counted->repair, counted->count), "%s",
                       counted->repair->message);
    vec_free(&counts);
}

static void choose_origin(struct importer *importer)
{
    struct catalog *catalog = &importer->model->store->catalog;
    int64_t earliest = INT64_MAX;
    vec_each (series, &catalog->series)
        if (series->root.summary.last_ts) /* untimed samples all lie at 0 */
            earliest = MIN(earliest, series->root.summary.first_ts);
    if (!importer->keeps_origin && earliest != INT64_MAX &&
        (earliest > NEAR_ORIGIN || earliest < 0))
        catalog->stored_origin = earliest;
    model_set_meta(importer->model, "origin", "%" PRId64,
                   wrapping_add(importer->origin, catalog->stored_origin));
    model_set_meta(importer->model, "duration", "%" PRId64,
                   wrapping_sub(catalog->end, catalog->stored_origin));
}

void importer_finish(struct importer *importer)
{
    progress_start("Linking");
    device_links_resolve(importer);
    progress_start("Sorting");
    store_seal(importer->model->store);
    count_reader_repairs(importer);
    store_repairs(importer);
    choose_origin(importer);
}

void importer_free(struct importer *importer)
{
    device_links_free(&importer->links);
    map_free(&importer->repairs, free);
    interner_free(&importer->keys);
    vec_free(&importer->keyed);
    vec_free(&importer->key);
    reader_close(&importer->reader);
}
