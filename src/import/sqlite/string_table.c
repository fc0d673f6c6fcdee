#include "import/sqlite/string_table.h"

#define GENERATION_BYTES (16 * MIB)
#define BYTES_PER_ENTRY 64 /* in the map */

static const char absent[] = "";

static void forget_older(struct string_table *strings)
{
    arena_free(&strings->older);
    map_free(&strings->texts, NULL);
    strings->older = strings->recent;
    strings->recent = (struct arena){0};
    strings->texts = (struct map){0};
    strings->recent_bytes = 0;
}

static const char *load(struct string_table *strings, int64_t id)
{
    if (!strings->is_open) {
        const char *const columns[] = {strings->id_column, "value"};
        strings->lookup = lookup_open(strings->database, strings->table, COLUMNS(columns));
        strings->is_open = true;
    }
    if (strings->recent_bytes > GENERATION_BYTES)
        forget_older(strings);
    lookup_seek(&strings->lookup, id);
    const char *text = lookup_next(&strings->lookup) ? scan_text(&strings->lookup, 1) : NULL;
    /* One byte more than the model keeps, so that it counts the cut. */
    size_t size = text ? strnlen(text, TEXT_LIMIT + 1) : 0;
    text = text ? arena_copy(&strings->recent, text, size) : absent;
    lookup_seek(&strings->lookup, id); /* lets go of the table */
    strings->recent_bytes += size + BYTES_PER_ENTRY;
    map_put(&strings->texts, (uint64_t)id, (void *)text);
    return text;
}

const char *string_table_find(struct string_table *strings, const struct scan *scan, int column)
{
    int64_t id;
    if (!scan_number(scan, column, &id))
        return NULL;
    const char *text = map_get(&strings->texts, (uint64_t)id);
    text = text ? text : load(strings, id);
    return text == absent ? NULL : text;
}

const char *string_table_name(struct string_table *strings, const struct scan *scan, int column)
{
    static const struct repair missing = {SEVERITY_WARNING, "missing_name",
                                          "names are not in the file, and became [unknown]"};
    const char *text = string_table_find(strings, scan, column);
    import_count(strings->database->importer, &missing, !text);
    return text ? text : "[unknown]";
}

void string_table_free(struct string_table *strings)
{
    scan_close(&strings->lookup);
    map_free(&strings->texts, NULL);
    arena_free(&strings->recent);
    arena_free(&strings->older);
}
