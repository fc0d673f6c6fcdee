#include "query/catalog_tables.h"

#include <stdio.h>

struct inserter {
    sqlite3_stmt *statement;
    int column;
    bool failed;
};

static void put_null(struct inserter *out)
{
    sqlite3_bind_null(out->statement, ++out->column);
}

static void put_int(struct inserter *out, int64_t value)
{
    sqlite3_bind_int64(out->statement, ++out->column, value);
}

static void put_unless(struct inserter *out, int64_t value, int64_t absent)
{
    if (value == absent)
        put_null(out);
    else
        put_int(out, value);
}

static void put_text(struct inserter *out, const char *text)
{
    sqlite3_bind_text(out->statement, ++out->column, text, -1, SQLITE_TRANSIENT);
}

static void end_row(struct inserter *out)
{
    out->failed |= sqlite3_step(out->statement) != SQLITE_DONE;
    sqlite3_reset(out->statement);
    out->column = 0;
}

static void fill_tracks(struct inserter *out, struct store *store)
{
    for (const struct track *track = store->catalog.tracks.items + 1;
         track <= &vec_last(&store->catalog.tracks); track++) {
        char color[8];
        snprintf(color, sizeof color, "#%06x", track->color & 0xffffff);
        put_int(out, track->id);
        put_unless(out, track->parent, 0);
        put_text(out, track->kind);
        put_text(out, track->name);
        put_text(out, track->host);
        const int64_t numbers[] = {track->rank,   track->process_id, track->pid,   track->tid,
                                   track->device, track->context,    track->stream};
        for (size_t i = 0; i < COUNT_OF(numbers); i++)
            put_unless(out, numbers[i], NO_VALUE);
        put_text(out, track->unit);
        put_int(out, !!(track->flags & TRACK_FOLDED));
        put_int(out, !!(track->flags & TRACK_ROLLS_UP));
        put_text(out, track->color ? color : NULL);
        end_row(out);
    }
}

static void fill_stacks(struct inserter *out, struct store *store)
{
    struct frame frame;
    for (uint32_t id = 0; store_next_frame(store, &id, &frame);) {
        put_int(out, id);
        put_unless(out, frame.parent, 0);
        put_text(out, store_string(store, frame.function));
        put_text(out, store_string(store, frame.module));
        put_unless(out, (int64_t)frame.address, 0);
        put_text(out, store_string(store, frame.file));
        put_unless(out, frame.line, 0);
        put_text(out, store_string(store, frame.language));
        end_row(out);
    }
}

static void fill_diagnostics(struct inserter *out, struct store *store)
{
    store_verify(store);
    vec_each (row, &store->catalog.diagnostics) {
        put_text(out, severity_name(row->severity));
        put_text(out, row->source);
        put_text(out, row->name);
        put_int(out, row->count);
        put_text(out, row->message);
        put_unless(out, row->track, 0);
        put_unless(out, row->timed ? row->ts : INT64_MIN, INT64_MIN);
        put_unless(out, row->dur, 0);
        end_row(out);
    }
}

static bool is_plain_integer(const char *text, int64_t *value)
{
    char again[24];
    *value = strtoll(text, NULL, 10);
    snprintf(again, sizeof again, "%lld", (long long)*value);
    return strcmp(text, again) == 0;
}

static void fill_meta(struct inserter *out, struct store *store)
{
    vec_each (entry, &store->catalog.meta) {
        int64_t number;
        put_text(out, entry->key);
        if (is_plain_integer(entry->value, &number) && strncmp(entry->key, "env.", 4) != 0)
            put_int(out, number);
        else
            put_text(out, entry->value);
        end_row(out);
    }
}

static void fill_clocks(struct inserter *out, struct store *store)
{
    vec_each (clock, &store->catalog.clocks) {
        put_text(out, clock->domain);
        put_int(out, clock->reading);
        put_int(out, clock->ts);
        end_row(out);
    }
}

static const struct catalog_table {
    const char *name, *columns;
    void (*fill)(struct inserter *, struct store *);
} tables[] = {
    {"tracks",
     "id INTEGER PRIMARY KEY, parent_id INTEGER, kind TEXT, name TEXT, host TEXT, rank INTEGER, "
     "process_id INTEGER, pid INTEGER, tid INTEGER, device INTEGER, context INTEGER, "
     "stream INTEGER, unit TEXT, folded INTEGER, rolls_up INTEGER, color TEXT",
     fill_tracks},
    {"stacks",
     "id INTEGER PRIMARY KEY, parent_id INTEGER, function TEXT, module TEXT, address INTEGER, "
     "file TEXT, line INTEGER, language TEXT",
     fill_stacks},
    {"diagnostics",
     "severity TEXT, source TEXT, name TEXT, count INTEGER, message TEXT, track_id INTEGER, "
     "ts INTEGER, dur INTEGER",
     fill_diagnostics},
    {"meta", "key TEXT, value", fill_meta},
    {"clocks", "domain TEXT, reading INTEGER, ts INTEGER", fill_clocks},
};

static bool execute(sqlite3 *db, char *sql)
{
    int status = sqlite3_exec(db, sql, NULL, NULL, NULL);
    free(sql);
    return status == SQLITE_OK;
}

bool catalog_tables_create(sqlite3 *db)
{
    bool created = true;
    for (size_t i = 0; created && i < COUNT_OF(tables); i++)
        created = execute(db, xformat("CREATE TABLE %s(%s)", tables[i].name, tables[i].columns));
    return created;
}

unsigned catalog_table_bit(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        if (strcasecmp(tables[i].name, name) == 0)
            return 1U << i;
    return 0;
}

static bool fill_table(sqlite3 *db, struct store *store, const struct catalog_table *table)
{
    struct buffer sql = {0};
    buffer_format(&sql, "INSERT OR IGNORE INTO %s VALUES (?", table->name);
    for (const char *comma = table->columns; (comma = strchr(comma, ',')); comma++)
        buffer_add_text(&sql, ", ?");
    buffer_add_char(&sql, ')');

    struct inserter out = {0};
    out.failed = sqlite3_prepare_v2(db, buffer_text(&sql), -1, &out.statement, NULL) != SQLITE_OK;
    if (!out.failed)
        table->fill(&out, store);
    sqlite3_finalize(out.statement);
    vec_free(&sql);
    return !out.failed && execute(db, xformat("ANALYZE %s", table->name));
}

bool catalog_tables_fill(sqlite3 *db, struct store *store, unsigned table_bits)
{
    bool filled = execute(db, xstrdup("BEGIN"));
    for (size_t i = 0; filled && i < COUNT_OF(tables); i++)
        filled = !(table_bits & 1U << i) || fill_table(db, store, &tables[i]);
    return filled && execute(db, xstrdup("COMMIT"));
}
