#include "analysis/pipelines/catalog.h"

#include "analysis/span_args.h"

/* clang-format off */
#define KEYS(X) \
    X(pipeline) X(type) X(cache) X(compile_time) X(debug_name) X(executable) X(source) X(shader) \
    X(stage) X(entry_point) X(hash) X(file) X(language) X(local_size) X(bytes)
/* clang-format on */
#define KEY_NUMBER(name) KEY_##name,
#define KEY_NAME(name) #name,

enum { KEYS(KEY_NUMBER) KEY_COUNT };

static uint64_t key_of(uint32_t process, int64_t number)
{
    return event_id(process, (uint32_t)number);
}

struct pipeline *pipeline_catalog_find(const struct pipeline_catalog *catalog, uint32_t process,
                                       int64_t number)
{
    return map_get(&catalog->by_number, key_of(process, number));
}

static struct pipeline *pipeline_for(struct pipeline_catalog *catalog, uint32_t process,
                                     int64_t number)
{
    struct pipeline *pipeline = pipeline_catalog_find(catalog, process, number);
    if (pipeline)
        return pipeline;
    pipeline = *vec_push(&catalog->all) = NEW(struct pipeline);
    *pipeline = (struct pipeline){process, number, number ? "[unknown]" : "[no single pipeline]",
                                  .compile_time = -1, .use.invocations = {-1, -1, -1}};
    map_put(&catalog->by_number, key_of(process, number), pipeline);
    return pipeline;
}

static int64_t number_in(struct cell cell)
{
    return cell.type == CELL_INT && cell.integer >= 0 ? cell.integer : -1;
}

static const char *text_in(struct pipeline_catalog *catalog, struct cell cell)
{
    return cell.type == CELL_TEXT ? interner_keep(&catalog->texts, cell.text) : NULL;
}

static void add_description(struct pipeline_catalog *catalog, struct pipeline *pipeline,
                            const struct series *series, const struct row *row,
                            const struct cell *args)
{
    if (args[KEY_stage].type) {
        *vec_push(&pipeline->stages) = (struct pipeline_stage){
            text_in(catalog, args[KEY_stage]),    text_in(catalog, args[KEY_entry_point]),
            text_in(catalog, args[KEY_hash]),     text_in(catalog, args[KEY_file]),
            text_in(catalog, args[KEY_language]), text_in(catalog, args[KEY_local_size]),
            number_in(args[KEY_shader]),          number_in(args[KEY_bytes]),
            number_in(args[KEY_compile_time])};
    } else if (args[KEY_executable].type) {
        *vec_push(&pipeline->executables) = (struct pipeline_note){series, row->id};
    } else if (args[KEY_type].type) {
        pipeline->type = text_in(catalog, args[KEY_type]);
        pipeline->cache = text_in(catalog, args[KEY_cache]);
        pipeline->compile_time = number_in(args[KEY_compile_time]);
    }
    if (args[KEY_type].type || args[KEY_debug_name].type)
        pipeline->name =
            interner_keep(&catalog->texts, store_label(catalog->store, row->label).name);
}

static void read_descriptions(struct pipeline_catalog *catalog, const struct series *series,
                              uint32_t process)
{
    static const char *const keys[] = {KEYS(KEY_NAME)};
    struct span_args reader = {keys, KEY_COUNT};
    struct cursor cursor;
    cursor_open(&cursor, catalog->store, series, FILTER_ALL);
    for (const struct row *row; (row = cursor_next(&cursor));) {
        struct cell args[KEY_COUNT];
        span_args_read(&reader, &cursor, row, args);
        int64_t number = number_in(args[KEY_pipeline]);
        if (args[KEY_source].type)
            *vec_push(&catalog->sources) =
                (struct pipeline_note){series, row->id, number_in(args[KEY_shader])};
        else if (number > 0 && series->shape == SHAPE_SPAN)
            pipeline_for(catalog, process, number)->compilation = *row;
        else if (number > 0)
            add_description(catalog, pipeline_for(catalog, process, number), series, row, args);
    }
    cursor_close(&cursor);
}

static void add_use(struct pipeline *pipeline, const struct row *work, const struct cell *counts)
{
    struct pipeline_use *use = &pipeline->use;
    use->count++;
    use->time = wrapping_add(use->time, work->dur);
    for (size_t i = 0; i < PIPELINE_STATISTIC_COUNT; i++)
        if (number_in(counts[i]) >= 0)
            use->invocations[i] = wrapping_add(MAX(use->invocations[i], 0), counts[i].integer);
    if (!pipeline->longest.id || work->dur > pipeline->longest.dur)
        pipeline->longest = *work;
}

static void read_work(struct pipeline_catalog *catalog, const struct series *series,
                      uint32_t process, struct filter window, int64_t after)
{
    static const char *const keys[] = {"vertex_invocations", "fragment_invocations",
                                       "compute_invocations", "pipeline"};
    struct span_args reader = {keys, COUNT_OF(keys)};
    struct cursor cursor;
    cursor_open(&cursor, catalog->store, series, window);
    for (const struct row *work; (work = cursor_next(&cursor));) {
        struct cell args[COUNT_OF(keys)];
        span_args_read(&reader, &cursor, work, args);
        int64_t number = MAX(number_in(args[PIPELINE_STATISTIC_COUNT]), 0);
        if (!number && work->kind != KIND_DRAW &&
            strcmp(store_label(catalog->store, work->label).source, "vulkan") != 0)
            continue;
        struct pipeline *pipeline = pipeline_for(catalog, process, number);
        add_use(pipeline, work, args);
        if (work->ts > after && (!pipeline->next.id || work->ts < pipeline->next.ts))
            pipeline->next = *work;
    }
    cursor_close(&cursor);
}

static int compare_pipelines(const void *left, const void *right)
{
    const struct pipeline *a = *(struct pipeline *const *)left,
                          *b = *(struct pipeline *const *)right;
    return a->use.time != b->use.time
               ? COMPARE(b->use.time, a->use.time)
               : COMPARE(key_of(a->process, a->number), key_of(b->process, b->number));
}

void pipeline_catalog_read(struct pipeline_catalog *catalog, struct store *store,
                           struct filter window, int64_t after)
{
    *catalog = (struct pipeline_catalog){store};
    series_each (series, store_all_series(store))
        if (series->shape <= SHAPE_INSTANT &&
            strcmp(store->catalog.tracks.items[series->track].kind, "pipelines") == 0)
            read_descriptions(catalog, series,
                              track_ancestor(&store->catalog, series->track, "process"));
    bool has_pipelines = catalog->all.count;
    series_each (series, store_all_series(store))
        if (has_pipelines && (series->kinds & (KIND_BIT(KIND_DRAW) | KIND_BIT(KIND_KERNEL))) &&
            series_holds_device_work(store, series))
            read_work(catalog, series, track_ancestor(&store->catalog, series->track, "process"),
                      window, after);
    vec_sort(&catalog->all, compare_pipelines);
}

void pipeline_catalog_free(struct pipeline_catalog *catalog)
{
    vec_each (pipeline, &catalog->all) {
        vec_free(&(*pipeline)->stages);
        vec_free(&(*pipeline)->executables);
    }
    vec_free(&catalog->all);
    vec_free(&catalog->sources);
    map_free(&catalog->by_number, free);
    interner_free(&catalog->texts);
}

int64_t pipeline_invocations(const struct pipeline *pipeline, const char *stage)
{
    static const char *const stages[PIPELINE_STATISTIC_COUNT] = {"vertex", "fragment", "compute"};
    int64_t sum = -1;
    for (size_t i = 0; i < PIPELINE_STATISTIC_COUNT; i++)
        if (pipeline->use.invocations[i] >= 0 && (!stage || strcmp(stage, stages[i]) == 0))
            sum = wrapping_add(MAX(sum, 0), pipeline->use.invocations[i]);
    return sum;
}
