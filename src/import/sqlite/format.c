/* Tells whose database a file is, by its tables. */
#include "import/formats.h"
#include "import/sqlite/nsys.h"
#include "import/sqlite/nvprof.h"

static bool recognizes(struct view head)
{
    static const char magic[] = "SQLite format 3";
    return head.size >= sizeof magic && memcmp(head.at, magic, sizeof magic) == 0;
}

struct signature {
    const char *table, *column;
};

static const struct signature nsys_signatures[] = {
    {"StringIds", "value"},
    {"META_DATA_EXPORT", "name"},
    {"EXPORT_META_DATA", "name"},
    {"TARGET_INFO_SESSION_START_TIME", "utcEpochNs"},
    {"NVTX_EVENTS", "start"},
    {"OSRT_API", "start"},
    {CUPTI_TABLE("KERNEL"), "demangledName"},
    {CUPTI_TABLE("RUNTIME"), "globalTid"},
    {CUPTI_TABLE("MEMCPY"), "globalPid"},
    {0},
};

static const struct signature nvprof_signatures[] = {
    {"StringTable", "_id_"},          {CUPTI_TABLE("CONCURRENT_KERNEL"), "name"},
    {CUPTI_TABLE("RUNTIME"), "cbid"}, {CUPTI_TABLE("MARKER"), "timestamp"},
    {CUPTI_TABLE("MEMCPY"), "_id_"},  {0},
};

static bool matches(struct database *database, const struct signature *signatures)
{
    while (signatures->table &&
           !database_column(database, signatures->table, signatures->column).exists)
        signatures++;
    return signatures->table;
}

static bool refuse(struct database *database)
{
    struct error *error = database->importer->error;
    vec_each (table, &database->table_names.entries)
        if (strncmp(table->bytes, "rocpd_", strlen("rocpd_")) == 0)
            return fail(error, "it is a rocpd database, which Tutti does not read; record with "
                               "`rocprofv3 --output-format json`, or run `rocpd convert -i FILE "
                               "--output-format csv`");
    if (database_table(database, "spans") && database_table(database, "tracks"))
        return fail(error, "it is Tutti's own SQL export, which is for other tools; read the file "
                           "that it was exported from");
    if (database->is_damaged)
        return fail(error, "it is a SQLite database that is cut short or damaged, and no table of "
                           "a trace is left");
    if (!database->table_names.entries.count)
        return fail(error, "it is a SQLite database without tables");
    return fail(error,
                "it is a SQLite database, but not from Nsight Systems or nvprof; its first table "
                "is %.100s",
                database->table_names.entries.items[0].bytes);
}

static bool read_database(struct database *database)
{
    bool is_nsys = matches(database, nsys_signatures);
    if (!is_nsys && !matches(database, nvprof_signatures))
        return refuse(database);
    model_set_meta(database->importer->model, "format", "%s-sqlite", is_nsys ? "nsys" : "nvprof");
    (is_nsys ? nsys_import : nvprof_import)(database);
    database_count_unread(database);
    return true;
}

static bool import(struct importer *importer)
{
    struct database database;
    bool imported = database_open(&database, importer) && read_database(&database);
    database_close(&database);
    return imported;
}

const struct import_format sqlite_format = {"sqlite", recognizes, import, .is_binary = true,
                                            .needs_path = true};
