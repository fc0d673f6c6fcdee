/* One column of tiles, for as many of the strips as fit in a few milliseconds. The page asks again
 * for the rest, by which time it may want others. */
#include <math.h>

#include "analysis/timeline/tile.h"
#include "base/clock.h"
#include "server/routes.h"

#define TIME_FOR_TILES (6 * NS_PER_MS)

enum { MOST_STRIPS = 512 };

struct column_writer {
    const struct outline *outline;
    struct buffer *out, looks;
    struct interner look_keys;
    bool names_launches;
};

/* Adds its number among the reply's looks. True if it is new, and so has yet to be described. */
static bool add_look_number(struct column_writer *writer, uint32_t name, uint32_t color,
                            uint32_t kind)
{
    uint32_t key[] = {name, color, kind};
    bool is_new;
    json_add_int(writer->out, NULL, interner_add(&writer->look_keys, key, sizeof key, &is_new));
    return is_new;
}

static void add_look(struct column_writer *writer, struct look look)
{
    if (!add_look_number(writer, look.label, look.color, look.kind))
        return;
    json_open(&writer->looks, NULL, '{');
    json_add_look(&writer->looks, writer->outline, look.label, look.kind, look.color);
    json_close(&writer->looks, '}');
}

static void add_span_look(struct column_writer *writer, const struct tile_span *span)
{
    const struct track *kernel =
        writer->names_launches && span->look.kind == KIND_API
            ? event_launched_kernel(writer->outline->store, span->id, span->ts,
                                    wrapping_add(span->ts, span->dur))
            : NULL;
    if (!kernel) {
        add_look(writer, span->look);
    } else if (add_look_number(writer, kernel->id, 0, UINT32_MAX)) {
        json_open(&writer->looks, NULL, '{');
        json_add_name(&writer->looks, writer->outline->rows.items[kernel->id].name, KIND_KERNEL, 0);
        json_close(&writer->looks, '}');
    }
}

/* Each bin is its index and its least, mean, greatest and last value. */
static void add_counter_bins(struct buffer *out, const struct tile *tile)
{
    json_add_real(out, "before", tile->before);
    json_open(out, "values", '[');
    for (const struct bin *bin = tile->bins; bin < tile->bins + TILE_BINS; bin++) {
        if (!bin->is_used)
            continue;
        json_add_int(out, NULL, bin - tile->bins);
        json_add_real(out, NULL, bin->low);
        json_add_real(out, NULL, bin->count ? bin->sum / (double)bin->count : bin->low);
        json_add_real(out, NULL, bin->high);
        json_add_real(out, NULL, bin->last);
    }
    json_close(out, ']');
}

/* Each span is its start, duration and look; each bin its index, count, percent of busy time,
 * look and whether it holds an outlier. */
static void add_event_bins(struct column_writer *writer, const struct tile *tile)
{
    struct buffer *out = writer->out;
    json_open(out, "spans", '[');
    vec_each (span, &tile->spans) {
        json_add_int(out, NULL, span->ts);
        json_add_int(out, NULL, span->dur);
        add_span_look(writer, span);
    }
    json_close(out, ']');
    json_open(out, "bins", '[');
    for (const struct bin *bin = tile->bins; bin < tile->bins + TILE_BINS; bin++) {
        if (!bin->is_used)
            continue;
        json_add_int(out, NULL, bin - tile->bins);
        json_add_int(out, NULL, bin->count);
        json_add_int(out, NULL,
                     (int64_t)fmin(fmax(round(100 * ldexp(bin->busy, -tile->level)), 0), 1e6));
        add_look(writer, bin->look);
        json_add_int(out, NULL, bin->is_outlier);
    }
    json_close(out, ']');
}

static void add_tile(struct column_writer *writer, uint32_t strip_id, int level, int64_t start)
{
    const struct strip *strip = outline_strip(writer->outline, strip_id);
    struct tile tile = {level, start};
    tile_fill(&tile, writer->outline->store, strip);
    json_open(writer->out, NULL, '{');
    json_add_int(writer->out, "strip", strip_id);
    if (strip->type == STRIP_COUNTER)
        add_counter_bins(writer->out, &tile);
    else
        add_event_bins(writer, &tile);
    json_close(writer->out, '}');
    vec_free(&tile.spans);
}

static void read_strips(struct request *request, struct outline_ids *strips)
{
    const char *at = request_text(request, "strips");
    for (char *end; request_is_good(request); at = end + 1) {
        long long id = strtoll(at, &end, 10);
        if (!outline_strip(request->outline, id) || (*end && *end != ',') ||
            strips->count == MOST_STRIPS)
            request_refuse(request, MHD_HTTP_BAD_REQUEST,
                           "'strips' must list 1 to %d of the outline's strips", MOST_STRIPS);
        *vec_push(strips) = (uint32_t)id;
        if (!*end)
            break;
    }
}

void answer_tiles(struct request *request)
{
    int level = (int)request_int(request, "level", 0, TILE_HIGHEST_LEVEL);
    int64_t width = (int64_t)TILE_BINS << level, furthest = TILE_FURTHEST_START / width;
    int64_t start = request_int(request, "column", -furthest, furthest) * width;
    struct column_writer writer = {request->outline, &request->body};
    writer.names_launches = request_int_if_given(request, "launches", 0, 1);
    struct outline_ids strips = {0};
    read_strips(request, &strips);

    int64_t deadline = clock_ns(CLOCK_MONOTONIC) + TIME_FOR_TILES;
    json_open(writer.out, "tiles", '[');
    for (size_t i = 0; i < strips.count && request_is_good(request); i++)
        if (!i || clock_ns(CLOCK_MONOTONIC) < deadline)
            add_tile(&writer, strips.items[i], level, start);
    json_close(writer.out, ']');
    json_open(writer.out, "looks", '[');
    buffer_add(writer.out, writer.looks.items, writer.looks.count);
    json_close(writer.out, ']');
    vec_free(&strips);
    vec_free(&writer.looks);
    interner_free(&writer.look_keys);
}
