#include "model/flame_chart.h"

#include "model/nest.h"
#include "store/cursor.h"

enum { MOST_REMEMBERED = 1 << 18 };

struct call {
    struct frame frame;
    uint32_t stack;
};

struct painter {
    struct model *model;
    struct store *store;
    struct nest *nest;
    struct map labels; /* by function and file */
    VEC(struct call) open, found; /* from the root, and from the leaf */
};

uint32_t flame_chart_add_rows(struct model *model, uint32_t thread, const char *name)
{
    char *samples_name = xformat("%s samples", name), *chart_name = xformat("%s stacks", name);
    uint32_t samples = model_add_named_track(model, thread, "samples", samples_name, TRACK_FOLDED);
    model_add_named_track(model, samples, FLAME_CHART_ROW, chart_name, TRACK_DERIVED);
    free(samples_name);
    free(chart_name);
    return samples;
}

static uint32_t label_of(struct painter *painter, const struct frame *frame)
{
    uint64_t key = (uint64_t)frame->function << 32 | frame->file;
    uintptr_t label = (uintptr_t)map_get(&painter->labels, key);
    if (label)
        return (uint32_t)label;
    struct buffer name = {0};
    const char *function = store_string(painter->store, frame->function);
    buffer_add_text(&name, function ? function : "[unknown]");
    const char *file = store_string(painter->store, frame->file);
    if (file && *file)
        buffer_format(&name, " (%s)", basename(file));
    label = model_label(painter->model, (struct label){buffer_text(&name), "python"});
    if (label && painter->labels.count < MOST_REMEMBERED)
        map_put(&painter->labels, key, (void *)label); /* NOLINT(performance-no-int-to-ptr) */
    vec_free(&name);
    return (uint32_t)label;
}

/* A call goes on while it moves from line to line. */
static bool is_same_call(const struct frame *a, const struct frame *b)
{
    return a->function == b->function && a->file == b->file && a->address == b->address;
}

/* Stack 0 ends all calls. */
static void move_to(struct painter *painter, uint32_t stack, int64_t ts)
{
    struct frame frame;
    painter->found.count = 0;
    for (; store_frame(painter->store, stack, &frame); stack = frame.parent)
        *vec_push(&painter->found) = (struct call){frame, stack};
    size_t common = 0;
    for (; common < painter->open.count && painter->found.count &&
           is_same_call(&painter->open.items[common].frame, &vec_last(&painter->found).frame);
         common++)
        painter->found.count--;
    for (; painter->open.count > common; painter->open.count--)
        nest_end(painter->nest, ts, 0);
    for (; painter->found.count; painter->found.count--) {
        struct call call = vec_last(&painter->found);
        *vec_push(&painter->open) = call;
        nest_begin(painter->nest, ts, label_of(painter, &call.frame), KIND_PYTHON, 0);
        vec_last(&painter->nest->open).stack = call.stack;
    }
}

static int64_t weight_of(const struct row *sample)
{
    return sample->number > 0 ? (int64_t)MIN(sample->number, 1e15) : 0;
}

/* A stack changes halfway between two samples. Where some are missing, the chart has a gap. */
static void draw_series(struct painter *painter, const struct series *series)
{
    struct cursor cursor;
    struct row last = {0};
    cursor_open(&cursor, painter->store, series, FILTER_ALL);
    for (const struct row *next; (next = cursor_next(&cursor));) {
        struct row sample = *next;
        int64_t since = wrapping_sub(sample.ts, last.ts);
        if (!last.id || since > 2 * (weight_of(&sample) + weight_of(&last))) {
            move_to(painter, 0, wrapping_add(last.ts, weight_of(&last) / 2));
            move_to(painter, sample.stack, sample.ts);
        } else if (sample.stack != last.stack) {
            move_to(painter, sample.stack, wrapping_add(last.ts, since / 2));
        }
        last = sample;
    }
    cursor_close(&cursor);
    move_to(painter, 0,
            MIN(wrapping_add(last.ts, weight_of(&last) / 2),
                MAX(painter->store->catalog.end, last.ts)));
}

static bool is_chart(const struct track *track)
{
    return (track->flags & TRACK_DERIVED) && strcmp(track->kind, FLAME_CHART_ROW) == 0;
}

bool flame_charts_draw(struct model *model)
{
    struct painter painter = {model};
    struct error ignored;
    bool has_charts = false;
    vec_each (track, &model->store->catalog.tracks)
        has_charts |= is_chart(track);
    if (!has_charts || store_open(model->store->file.fd, &painter.store, &ignored) != STORE_OPENED)
        return false;
    vec_each (track, &painter.store->catalog.tracks) {
        if (!is_chart(track))
            continue;
        painter.nest = nest_create(model, track->id);
        series_each (series, store_track_series(painter.store, track->parent, SHAPE_SAMPLE))
            draw_series(&painter, series);
        nest_close(painter.nest, 0, 0);
    }
    map_free(&painter.labels, NULL);
    vec_free(&painter.open);
    vec_free(&painter.found);
    store_close(painter.store);
    return true;
}
