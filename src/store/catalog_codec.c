#include "store/catalog_codec.h"

/* A reader passes over an unknown tag, and over unknown fields at the end of a record. */
enum tag {
    TAG_TRACK = 1,
    TAG_NOTES, /* the diagnostics that follow replace all earlier ones */
    TAG_DIAGNOSTIC,
    TAG_META,
    TAG_CLOCK,
    TAG_END,
    TAG_SERIES,
    TAG_PAGE,
    TAG_FIRST_REQUIRED = 64, /* from here on, an unknown tag refuses the file */
};

#define TRACK_NUMBERS(X) X(rank) X(process_id) X(pid) X(tid) X(device) X(context) X(stream)

struct record_writer {
    struct buffer records, fields;
};

static void end_record(struct record_writer *out, enum tag tag)
{
    buffer_add_varint(&out->records, tag);
    buffer_add_section(&out->records, buffer_view(&out->fields));
    out->fields.count = 0;
}

static void write_track(struct record_writer *out, const struct track *track)
{
    buffer_add_varint(&out->fields, track->id);
    buffer_add_varint(&out->fields, track->parent);
    buffer_add_string(&out->fields, track->kind);
    buffer_add_string(&out->fields, track->name);
    buffer_add_string(&out->fields, track->host);
    buffer_add_string(&out->fields, track->unit);
#define WRITE_NUMBER(field) buffer_add_signed(&out->fields, track->field);
    TRACK_NUMBERS(WRITE_NUMBER)
    buffer_add_varint(&out->fields, track->flags);
    buffer_add_varint(&out->fields, track->color);
    end_record(out, TAG_TRACK);
}

static bool read_track(struct catalog *catalog, struct view *in)
{
    struct track track;
    track.id = view_at_most(in, TRACK_LIMIT - 1);
    track.parent = view_at_most(in, TRACK_LIMIT - 1);
    track.kind = view_string(in);
    track.name = view_string(in);
    track.host = view_string(in);
    track.unit = view_string(in);
#define READ_NUMBER(field) track.field = view_signed(in);
    TRACK_NUMBERS(READ_NUMBER)
    track.flags = view_at_most(in, UINT32_MAX);
    track.color = view_at_most(in, UINT32_MAX);
    if (in->bad || track.parent >= track.id)
        return false;
    catalog_put_track(catalog, &track);
    return true;
}

static void write_notes(struct record_writer *out, const struct catalog *catalog)
{
    end_record(out, TAG_NOTES);
    vec_each (row, &catalog->diagnostics) {
        buffer_add_varint(&out->fields, row->severity);
        buffer_add_string(&out->fields, row->source);
        buffer_add_string(&out->fields, row->name);
        buffer_add_string(&out->fields, row->message);
        buffer_add_signed(&out->fields, row->count);
        buffer_add_varint(&out->fields, row->track);
        buffer_add_varint(&out->fields, row->timed);
        buffer_add_signed(&out->fields, row->ts);
        buffer_add_signed(&out->fields, row->dur);
        end_record(out, TAG_DIAGNOSTIC);
    }
    vec_each (entry, &catalog->meta) {
        buffer_add_string(&out->fields, entry->key);
        buffer_add_string(&out->fields, entry->value);
        end_record(out, TAG_META);
    }
}

static bool read_diagnostic(struct catalog *catalog, struct view *in)
{
    struct diagnostic row;
    row.severity = view_at_most(in, SEVERITY_LOSS);
    row.source = view_string(in);
    row.name = view_string(in);
    row.message = view_string(in);
    row.count = view_signed(in);
    row.track = view_at_most(in, TRACK_LIMIT - 1);
    row.timed = view_varint(in);
    row.ts = view_signed(in);
    row.dur = view_signed(in);
    if (in->bad || !row.source || !row.name || !row.message)
        return false;
    catalog_diagnose(catalog, &row);
    return true;
}

static bool read_meta(struct catalog *catalog, struct view *in)
{
    const char *key = view_string(in);
    const char *value = view_string(in);
    if (key && value)
        catalog_set_meta(catalog, key, value);
    return key && value;
}

static void write_clock(struct record_writer *out, const struct clock_snapshot *clock)
{
    buffer_add_string(&out->fields, clock->domain);
    buffer_add_signed(&out->fields, clock->reading);
    buffer_add_signed(&out->fields, clock->ts);
    end_record(out, TAG_CLOCK);
}

static bool read_clock(struct catalog *catalog, struct view *in)
{
    const char *domain = view_string(in);
    int64_t reading = view_signed(in);
    int64_t ts = view_signed(in);
    if (domain)
        catalog_add_clock(catalog, domain, reading, ts);
    return domain && !in->bad;
}

static void write_locations(struct record_writer *out, const struct catalog *catalog)
{
    vec_each (series, &catalog->series) {
        buffer_add_varint(&out->fields, series->serial);
        buffer_add_varint(&out->fields, series->track);
        buffer_add_varint(&out->fields, series->shape);
        buffer_add_varint(&out->fields, series->lane);
        buffer_add_varint(&out->fields, series->kinds);
        tree_entry_encode(&out->fields, &series->root);
        end_record(out, TAG_SERIES);
    }
    for (unsigned kind = 0; kind < DICTIONARY_COUNT; kind++)
        vec_each (page, &catalog->pages[kind]) {
            buffer_add_varint(&out->fields, kind);
            buffer_add_varint(&out->fields, page->first_id);
            buffer_add_varint(&out->fields, page->count);
            buffer_add_varint(&out->fields, page->offset);
            end_record(out, TAG_PAGE);
        }
}

static bool read_series(struct catalog *catalog, struct view *in)
{
    struct series *series = vec_push(&catalog->series);
    series->serial = view_at_most(in, UINT32_MAX);
    series->track = view_at_most(in, TRACK_LIMIT - 1);
    series->shape = view_at_most(in, SHAPE_COUNT - 1);
    series->lane = view_at_most(in, LANE_DEEPEST);
    series->kinds = view_varint(in);
    tree_entry_decode(in, &series->root);
    return !in->bad && catalog_track(catalog, series->track);
}

static bool read_page(struct catalog *catalog, struct view *in)
{
    unsigned kind = view_at_most(in, DICTIONARY_COUNT - 1);
    struct dictionary_page *page = vec_push(&catalog->pages[kind]);
    page->first_id = view_at_most(in, UINT32_MAX);
    page->count = view_at_most(in, DICTIONARY_PAGE_BYTES);
    page->offset = view_varint(in);
    return !in->bad;
}

bool catalog_has_changes(const struct catalog *catalog)
{
    return catalog->changed_tracks.count || catalog->notes_changed;
}

void catalog_write(struct catalog *catalog, enum catalog_extent extent, struct block_file *file,
                   struct codec *codec)
{
    struct record_writer out = {0};
    bool all = extent != CATALOG_CHANGES;
    size_t track_count = all ? catalog->tracks.count - 1 : catalog->changed_tracks.count;
    for (size_t i = 0; i < track_count; i++)
        write_track(&out, &catalog->tracks.items[all ? i + 1 : catalog->changed_tracks.items[i]]);
    if (all || catalog->notes_changed)
        write_notes(&out, catalog);
    for (size_t i = all ? 0 : catalog->clocks_written; i < catalog->clocks.count; i++)
        write_clock(&out, &catalog->clocks.items[i]);
    buffer_add_signed(&out.fields, catalog->end);
    buffer_add_signed(&out.fields, catalog->stored_origin);
    end_record(&out, TAG_END);
    if (extent == CATALOG_WHOLE)
        write_locations(&out, catalog);
    catalog->changed_tracks.count = 0;
    catalog->notes_changed = false;
    catalog->clocks_written = catalog->clocks.count;

    codec_pack(codec, &out.fields, buffer_view(&out.records));
    if (extent == CATALOG_WHOLE)
        block_append_trailer(file, block_append(file, BLOCK_FOOTER, 0, buffer_view(&out.fields)));
    else
        block_append(file, BLOCK_CATALOG, 0, buffer_view(&out.fields));
    vec_free(&out.records);
    vec_free(&out.fields);
}

static bool read_record(struct catalog *catalog, enum catalog_extent extent, uint64_t tag,
                        struct view *in)
{
    switch (tag) {
    case TAG_TRACK:
        return read_track(catalog, in);
    case TAG_NOTES:
        catalog->diagnostics.count = 0;
        interner_free(&catalog->diagnostic_keys);
        return true;
    case TAG_DIAGNOSTIC:
        return read_diagnostic(catalog, in);
    case TAG_META:
        return read_meta(catalog, in);
    case TAG_CLOCK:
        return read_clock(catalog, in);
    case TAG_END:
        catalog_set_end(catalog, view_signed(in));
        catalog->stored_origin = view_signed(in);
        return true;
    case TAG_SERIES:
        return extent != CATALOG_WHOLE || read_series(catalog, in);
    case TAG_PAGE:
        return extent != CATALOG_WHOLE || read_page(catalog, in);
    default:
        return true;
    }
}

enum catalog_result catalog_read(struct catalog *catalog, enum catalog_extent extent,
                                 struct view payload, struct codec *codec)
{
    struct buffer bytes = {0};
    enum catalog_result result =
        codec_unpack(codec, &payload, &bytes, 1024 * MIB) ? CATALOG_READ : CATALOG_DAMAGED;
    if (result == CATALOG_READ && extent != CATALOG_CHANGES)
        catalog->clocks.count = catalog->clocks_written = 0;
    for (struct view records = buffer_view(&bytes); result == CATALOG_READ && records.size;) {
        uint64_t tag = view_varint(&records);
        struct view fields = view_section(&records);
        if (tag >= TAG_FIRST_REQUIRED)
            result = CATALOG_TOO_NEW;
        else if (records.bad || !read_record(catalog, extent, tag, &fields))
            result = CATALOG_DAMAGED;
    }
    vec_free(&bytes);
    return result;
}
