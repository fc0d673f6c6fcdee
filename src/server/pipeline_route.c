#include "analysis/pipelines/catalog.h"
#include "server/routes.h"

static void add_key(struct buffer *out, const char *key, const struct row *event)
{
    if (!event->id)
        return;
    json_open(out, key, '{');
    json_add_int(out, "id", (int64_t)event->id);
    json_add_int(out, "ts", event->ts);
    json_add_int(out, "dur", event->dur);
    json_close(out, '}');
}

/* As a list of pairs, which keeps the driver's order. */
static void add_note(struct buffer *out, struct store *store, const struct pipeline_note *note)
{
    struct cursor cursor;
    struct named_arg arg;
    cursor_open(&cursor, store, note->series, filter_by_id(note->id));
    const struct row *row = cursor_next(&cursor);
    json_open(out, NULL, '[');
    for (size_t i = 0; row && event_arg(store, row, cursor_args(&cursor, row), i, &arg); i++) {
        json_open(out, NULL, '[');
        json_add_text(out, NULL, arg.key);
        json_add_cell(out, NULL,
                      arg.type == ARG_TEXT   ? cell_text(arg.text)
                      : arg.type == ARG_REAL ? cell_real(bits_double(arg.value))
                                             : cell_int(arg.value));
        json_close(out, ']');
    }
    json_close(out, ']');
    cursor_close(&cursor);
}

static void add_stage(struct buffer *out, const struct pipeline_catalog *catalog, uint32_t process,
                      const struct pipeline_stage *stage)
{
    json_open(out, NULL, '{');
    json_add_text(out, "stage", stage->stage);
    json_add_text(out, "entry_point", stage->entry_point);
    json_add_text(out, "hash", stage->hash);
    json_add_text(out, "file", stage->file);
    json_add_text(out, "language", stage->language);
    json_add_text(out, "local_size", stage->local_size);
    json_add_cell(out, "bytes", cell_if_known(stage->bytes));
    json_add_cell(out, "compile_ns", cell_if_known(stage->compile_time));
    json_open(out, "sources", '[');
    vec_each (source, &catalog->sources)
        if (source->shader == stage->shader &&
            track_ancestor(&catalog->store->catalog, source->series->track, "process") == process)
            add_note(out, catalog->store, source);
    json_close(out, ']');
    json_close(out, '}');
}

static void add_pipeline(struct buffer *out, const struct pipeline_catalog *catalog,
                         const struct pipeline *pipeline, bool with_shaders)
{
    json_add_text(out, "name", pipeline->name);
    add_key(out, "compilation", &pipeline->compilation);
    add_key(out, "longest", &pipeline->longest);
    add_key(out, "next", &pipeline->next);
    json_open(out, "stages", '[');
    for (size_t i = 0; with_shaders && i < pipeline->stages.count; i++)
        add_stage(out, catalog, pipeline->process, &pipeline->stages.items[i]);
    json_close(out, ']');
    json_open(out, "executables", '[');
    vec_each (executable, &pipeline->executables)
        add_note(out, catalog->store, executable);
    json_close(out, ']');
}

void answer_pipeline(struct request *request)
{
    struct store *store = request->outline->store;
    struct filter window = request_window(request);
    int64_t pid = request_int(request, "pid", NO_VALUE, INT64_MAX);
    int64_t number = request_int(request, "number", 0, UINT32_MAX);
    int64_t after = request_int_if_given(request, "after", -FURTHEST_TIME, FURTHEST_TIME);
    if (!request_is_good(request))
        return;
    struct pipeline_catalog catalog;
    const struct pipeline *found = NULL;
    pipeline_catalog_read(&catalog, store, window, after);
    vec_each (track, &store->catalog.tracks)
        if (!found && track->pid == pid)
            found = pipeline_catalog_find(&catalog, track->id, number);
    if (found)
        add_pipeline(&request->body, &catalog, found, !request_has(request, "after"));
    else
        request_refuse(request, MHD_HTTP_NOT_FOUND, "there is no such pipeline");
    pipeline_catalog_free(&catalog);
}
