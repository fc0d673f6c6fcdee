#include "query/event_tables.h"
#include "model/flame_chart.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "base/hash.h"
#include "query/scan_plan.h"

struct virtual_table {
    sqlite3_vtab base;
    struct store *store;
    const struct event_table *schema;
    struct table_size size;
};

struct scan {
    sqlite3_vtab_cursor base;
    struct store *store;
    const struct event_table *schema;
    struct scan_plan plan;
    struct series_range remaining;
    struct cursor cursor;
    const struct row *row; /* NULL at the end */
    struct row turned; /* a link that was read at its effect, seen from its cause */
    size_t arg_index;
    struct named_arg arg;
};

static bool shows_series(const struct store *store, const struct event_table *schema,
                         unsigned shapes, const struct series *series)
{
    const struct track *track = &store->catalog.tracks.items[series->track];
    return (shapes & 1U << series->shape) &&
           series_holds_events(store, series) != schema->derived &&
           strcmp(track->kind, FLAME_CHART_ROW) != 0;
}

static struct table_size measure(const struct store *store, const struct event_table *schema)
{
    struct table_size size = {1, 1, 1};
    uint32_t last_track = 0;
    series_each (series, store_all_series(store))
        if (shows_series(store, schema, schema->shapes, series)) {
            size.rows += MAX((double)series->root.summary.count, 0) * (1 + schema->by_argument);
            size.series++;
            size.tracks += series->track != last_track;
            last_track = series->track;
        }
    return size;
}

static int connect_table(sqlite3 *db, void *store, int count, const char *const *arguments,
                         sqlite3_vtab **out, char **message)
{
    (void)count;
    (void)message;
    const struct event_table *schema = event_tables;
    while (strcmp(schema->name, arguments[2]) != 0)
        if (++schema == event_tables + event_table_count)
            return SQLITE_ERROR;

    struct buffer sql = {0};
    for (const struct event_column *column = schema->columns; column->declaration; column++)
        buffer_format(&sql, "%s%s", sql.count ? ", " : "CREATE TABLE x(", column->declaration);
    buffer_add_char(&sql, ')');
    int status = sqlite3_declare_vtab(db, buffer_text(&sql));
    vec_free(&sql);
    if (status == SQLITE_OK) {
        struct virtual_table *table = NEW(struct virtual_table);
        *table = (struct virtual_table){.store = store, schema, measure(store, schema)};
        *out = &table->base;
    }
    return status;
}

static int disconnect_table(sqlite3_vtab *table)
{
    free(table);
    return SQLITE_OK;
}

static int choose_plan(sqlite3_vtab *base, sqlite3_index_info *info)
{
    const struct virtual_table *table = (struct virtual_table *)base;
    return scan_plan_choose(table->schema, table->size, info);
}

static int open_scan(sqlite3_vtab *base, sqlite3_vtab_cursor **out)
{
    struct scan *scan = NEW(struct scan);
    scan->store = ((struct virtual_table *)base)->store;
    scan->schema = ((struct virtual_table *)base)->schema;
    *out = &scan->base;
    return SQLITE_OK;
}

static int close_scan(sqlite3_vtab_cursor *base)
{
    cursor_close(&((struct scan *)base)->cursor);
    free(base);
    return SQLITE_OK;
}

static bool open_next_series(struct scan *scan)
{
    unsigned shapes = scan->plan.from_effects ? 1U << SHAPE_LINK_IN : scan->schema->shapes;
    cursor_close(&scan->cursor);
    while (scan->remaining.first != scan->remaining.end) {
        const struct series *series = scan->remaining.first++;
        if (shows_series(scan->store, scan->schema, shapes, series) &&
            (series->kinds & scan->plan.kinds) &&
            filter_may_pass(&scan->plan.filter, &series->root.summary)) {
            cursor_open(&scan->cursor, scan->store, series, scan->plan.filter);
            return true;
        }
    }
    return false;
}

static void next_event(struct scan *scan)
{
    scan->arg_index = 0;
    while (!(scan->row = cursor_next(&scan->cursor)) && open_next_series(scan))
        ;
    if (scan->row && scan->plan.from_effects) {
        const struct row *in = scan->row;
        scan->turned = (struct row){
            .ts = in->peer_ts, .id = in->peer, .peer = in->id, .peer_ts = in->ts, .kind = in->kind};
        scan->row = &scan->turned;
    }
}

static bool load_arg(struct scan *scan)
{
    return event_arg(scan->store, scan->row, cursor_args(&scan->cursor, scan->row), scan->arg_index,
                     &scan->arg);
}

static int advance_scan(sqlite3_vtab_cursor *base)
{
    struct scan *scan = (struct scan *)base;
    if (scan->schema->by_argument && scan->row)
        scan->arg_index++;
    else
        next_event(scan);
    while (scan->schema->by_argument && scan->row && !load_arg(scan))
        next_event(scan);
    return SQLITE_OK;
}

static int start_scan(sqlite3_vtab_cursor *base, int number, const char *choice, int count,
                      sqlite3_value **values)
{
    (void)number;
    struct scan *scan = (struct scan *)base;
    cursor_close(&scan->cursor);
    scan->row = NULL;
    scan->plan = scan_plan_bind(scan->schema, choice ? choice : "", count, values);
    scan->remaining = store_all_series(scan->store);
    if (scan->plan.track > 0) {
        uint64_t track = (uint64_t)scan->plan.track;
        scan->remaining.first = store_track_series(scan->store, track, SHAPE_SPAN).first;
        scan->remaining.end = store_track_series(scan->store, track, SHAPE_COUNT).first;
    }
    return scan->plan.is_empty ? SQLITE_OK : advance_scan(base);
}

static int scan_has_ended(sqlite3_vtab_cursor *base)
{
    return !((struct scan *)base)->row;
}

static void give_text(sqlite3_context *result, const char *text)
{
    sqlite3_result_text(result, text, -1, SQLITE_TRANSIENT);
}

static void give_arg(sqlite3_context *result, struct scan *scan, enum field field)
{
    load_arg(scan); /* again: other tables may have used the cache since */
    const struct named_arg *arg = &scan->arg;
    char digits[24];
    if (field == FIELD_ARG_KEY || arg->type == ARG_TEXT) {
        give_text(result, field == FIELD_ARG_KEY ? arg->key : arg->text);
    } else if (arg->type == ARG_REAL) {
        sqlite3_result_double(result, bits_double(arg->value));
    } else if (arg->type == ARG_UINT && arg->value < 0) {
        snprintf(digits, sizeof digits, "%" PRIu64, (uint64_t)arg->value);
        give_text(result, digits); /* too large for SQLite's integers, and a real would round it */
    } else {
        sqlite3_result_int64(result, arg->value);
    }
}

static int64_t integer_field(const struct row *row, enum field field)
{
    switch (field) {
    case FIELD_ID:
        return (int64_t)row->id;
    case FIELD_PEER:
        return (int64_t)row->peer;
    case FIELD_TRACK:
        return event_track(row->id);
    case FIELD_TS:
        return row->ts;
    case FIELD_END:
        return row_end(row);
    case FIELD_DUR:
        return row->dur;
    case FIELD_STACK:
        return row->stack;
    case FIELD_UNFINISHED:
        return !!(row->flags & ROW_UNFINISHED);
    case FIELD_CLIPPED:
        return !!(row->flags & ROW_CLIPPED);
    default:
        return row->value;
    }
}

static int read_column(sqlite3_vtab_cursor *base, sqlite3_context *result, int column)
{
    struct scan *scan = (struct scan *)base;
    const struct row *row = scan->row;
    enum field field = scan->schema->columns[column].field;
    if (field == FIELD_KIND) {
        const char *kind =
            table_is_links(scan->schema) ? link_kind_name(row->kind) : event_kind_name(row->kind);
        sqlite3_result_text(result, kind, -1, SQLITE_STATIC);
    } else if (field == FIELD_SOURCE || field == FIELD_NAME) {
        struct label label = store_label(scan->store, row->label);
        give_text(result, field == FIELD_NAME ? label.name : label.source);
    } else if (field == FIELD_ARG_KEY || field == FIELD_ARG_VALUE) {
        give_arg(result, scan, field);
    } else if (field == FIELD_NUMBER) {
        bool is_whole = scan->cursor.series->shape == SHAPE_SAMPLE && fabs(row->number) < 0x1p53 &&
                        row->number == floor(row->number);
        if (is_whole)
            sqlite3_result_int64(result, (int64_t)row->number);
        else
            sqlite3_result_double(result, row->number);
    } else if ((field == FIELD_STACK && !row->stack) ||
               (field == FIELD_TS && (row->flags & ROW_UNTIMED))) {
        sqlite3_result_null(result);
    } else {
        sqlite3_result_int64(result, integer_field(row, field));
    }
    return SQLITE_OK;
}

/* SQLite tells rows apart by this when it joins the results of an OR. */
static int read_rowid(sqlite3_vtab_cursor *base, sqlite3_int64 *rowid)
{
    const struct scan *scan = (struct scan *)base;
    const struct row *row = scan->row;
    bool id_is_unique = !scan->schema->by_argument && !table_is_links(scan->schema);
    *rowid = (int64_t)(id_is_unique ? row->id
                                    : hash_mix(hash_mix(hash_mix(0, row->id), row->peer),
                                               scan->arg_index << 8 | row->kind));
    return SQLITE_OK;
}

/* Apart from connect_table, or SQLite would also offer the module itself as a table. */
static int create_table(sqlite3 *db, void *store, int count, const char *const *arguments,
                        sqlite3_vtab **out, char **message)
{
    return connect_table(db, store, count, arguments, out, message);
}

bool event_tables_create(sqlite3 *db, struct store *store)
{
    static const sqlite3_module module = {
        .xCreate = create_table,
        .xConnect = connect_table,
        .xBestIndex = choose_plan,
        .xDisconnect = disconnect_table,
        .xDestroy = disconnect_table,
        .xOpen = open_scan,
        .xClose = close_scan,
        .xFilter = start_scan,
        .xNext = advance_scan,
        .xEof = scan_has_ended,
        .xColumn = read_column,
        .xRowid = read_rowid,
    };
    int status = sqlite3_create_module(db, "report", &module, store);
    for (size_t i = 0; status == SQLITE_OK && i < event_table_count; i++) {
        char *sql = xformat("CREATE VIRTUAL TABLE %s USING report", event_tables[i].name);
        status = sqlite3_exec(db, sql, NULL, NULL, NULL);
        free(sql);
    }
    return status == SQLITE_OK;
}
