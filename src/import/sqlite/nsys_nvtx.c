/* NVTX_EVENTS, in two passes: the rows that name domains, categories and threads may lie anywhere.
 */
#include <inttypes.h>

#include "import/sqlite/nsys.h"

enum {
    START,
    END,
    TYPE,
    THREAD,
    DOMAIN,
    CATEGORY,
    TEXT,
    TEXT_ID,
    NAMING_COLUMNS,
    COLOR = NAMING_COLUMNS,
    END_THREAD,
    UINT64_VALUE,
    UINT32_VALUE,
    INT64_VALUE,
    INT32_VALUE,
    DOUBLE_VALUE,
    FLOAT_VALUE,
    JSON_TEXT,
    JSON_TEXT_ID,
    BINARY_DATA,
};

static const char *const columns[] = {
    "start",        "end",          "eventType",   "globalTid",   "domainId",
    "?category",    "text",         "?textId",     "?color",      "?endGlobalTid",
    "?uint64Value", "?uint32Value", "?int64Value", "?int32Value", "?doubleValue",
    "?floatValue",  "?jsonText",    "?jsonTextId", "?binaryData",
};

enum role {
    UNKNOWN,
    IGNORED,
    MARK,
    PUSH_POP,
    START_END,
    NAMES_CATEGORY,
    NAMES_THREAD,
    NAMES_DOMAIN
};

/* Each thread has such a row. Events mostly come in runs from one thread. */
struct domain_row {
    char *name;
    int64_t last_thread;
    uint32_t last_track;
};

struct domain {
    char *name; /* NULL if nothing names it */
    struct domain_row rows[2]; /* without and with ROW_DETACHED */
    struct map categories; /* names, by number */
};

struct annotations {
    struct nsys *nsys;
    struct map domains; /* by process and number */
    int64_t latest;
};

static enum role role_of(const struct scan *scan)
{
    /* Those from 64 to 74 come from NVTXT files. */
    static const uint8_t roles[] = {
        [33] = NAMES_CATEGORY, [34] = MARK,           [39] = NAMES_THREAD, [59] = PUSH_POP,
        [60] = START_END,      [64] = NAMES_CATEGORY, [65] = MARK,         [70] = PUSH_POP,
        [71] = START_END,      [72] = NAMES_THREAD,   [73] = IGNORED,      [74] = IGNORED,
        [75] = NAMES_DOMAIN,   [76] = IGNORED,
    };
    int64_t type;
    if (!scan_number(scan, TYPE, &type))
        return scan_type(scan, END) == SQLITE_NULL ? MARK : PUSH_POP;
    return (uint64_t)type < COUNT_OF(roles) ? roles[type] : UNKNOWN;
}

/* Domains without a name still nest apart, so each has rows of its own. */
static void name_rows(struct domain *domain, int64_t number)
{
    free(domain->rows[0].name);
    free(domain->rows[1].name);
    domain->rows[0].name = domain->name ? xformat("NVTX: %s", domain->name)
                           : number     ? xformat("NVTX: domain %" PRId64, number)
                                        : xstrdup("NVTX");
    domain->rows[1].name = xformat("%s (start/end)", domain->rows[0].name);
}

static struct domain *domain_of(struct annotations *annotations, const struct scan *scan,
                                int64_t global_id)
{
    int64_t number = scan_int(scan, DOMAIN, 0);
    uint64_t key = (uint64_t)global_pid(global_id) << 40 ^ (uint64_t)number;
    struct domain *domain = map_get(&annotations->domains, key);
    if (!domain) {
        domain = NEW(struct domain);
        name_rows(domain, number);
        map_put(&annotations->domains, key, domain);
    }
    return domain;
}

static void free_domain(void *value)
{
    struct domain *domain = value;
    free(domain->name);
    free(domain->rows[0].name);
    free(domain->rows[1].name);
    map_free(&domain->categories, free);
    free(domain);
}

static const char *text_of(struct nsys *nsys, const struct scan *scan)
{
    const char *registered = string_table_find(nsys->strings, scan, TEXT_ID);
    const char *text = registered ? registered : scan_text(scan, TEXT);
    if (text || scan_type(scan, TEXT_ID) == SQLITE_NULL)
        return text ? text : "";
    return string_table_name(nsys->strings, scan, TEXT_ID);
}

static void read_name(struct annotations *annotations, const struct scan *scan, enum role role)
{
    int64_t global_id = scan_int(scan, THREAD, 0);
    const char *name = text_of(annotations->nsys, scan);
    struct domain *domain = domain_of(annotations, scan, global_id);
    if (role == NAMES_THREAD) {
        nsys_name_thread(annotations->nsys, global_id, name);
    } else if (role == NAMES_CATEGORY) {
        free(map_put(&domain->categories, (uint64_t)scan_int(scan, CATEGORY, 0), xstrdup(name)));
    } else if (*name) {
        replace_string(&domain->name, name);
        name_rows(domain, 0);
    }
}

static void read_names(struct annotations *annotations)
{
    struct scan scan = scan_preview(annotations->nsys->database, "NVTX_EVENTS",
                                    (struct columns){columns, NAMING_COLUMNS});
    while (scan_next(&scan)) {
        for (int column = START; column <= END; column++) {
            int64_t time = scan_int(&scan, column, IMPORT_TIME_LIMIT);
            if (time < IMPORT_TIME_LIMIT)
                annotations->latest = MAX(annotations->latest, time);
        }
        enum role role = role_of(&scan);
        if (role >= NAMES_CATEGORY)
            read_name(annotations, &scan, role);
    }
}

static bool read_payload(struct nsys *nsys, const struct scan *scan, struct arg *arg)
{
    static const struct repair binary = {SEVERITY_NOTE, "structured_payload",
                                         "NVTX payloads in binary form were left out"};
    int column = UINT64_VALUE;
    while (column <= BINARY_DATA && scan_type(scan, column) == SQLITE_NULL)
        column++;
    if (column >= BINARY_DATA) {
        import_count(nsys->importer, &binary, column == BINARY_DATA);
        return false;
    }
    if (column >= JSON_TEXT) {
        *arg = model_text_arg(nsys->model, "payload",
                              column == JSON_TEXT ? scan_text(scan, column)
                                                  : string_table_name(nsys->strings, scan, column));
    } else if (column >= DOUBLE_VALUE) {
        *arg = (struct arg){model_string(nsys->model, "payload"), ARG_REAL,
                            double_bits(scan_real(scan, column))};
    } else {
        *arg = model_int_arg(nsys->model, "payload", scan_int(scan, column, 0));
        arg->type = column <= UINT32_VALUE ? ARG_UINT : ARG_INT;
    }
    return true;
}

static size_t read_args(struct nsys *nsys, const struct scan *scan, const struct domain *domain,
                        struct arg args[4])
{
    size_t count = 0;
    int64_t category = scan_int(scan, CATEGORY, 0), ender;
    const char *category_name = category ? map_get(&domain->categories, (uint64_t)category) : NULL;
    if (category)
        args[count++] = model_int_arg(nsys->model, "category", category);
    if (category_name)
        args[count++] = model_text_arg(nsys->model, "category_name", category_name);
    if (scan_number(scan, END_THREAD, &ender) && ender != scan_int(scan, THREAD, 0))
        args[count++] = model_int_arg(nsys->model, "end_tid", global_tid(ender));
    return count + read_payload(nsys, scan, &args[count]);
}

static bool read_times(const struct annotations *annotations, const struct scan *scan,
                       enum role role, struct event *event)
{
    if (role != MARK && scan_type(scan, END) != SQLITE_NULL)
        return scan_span(scan, START, event);
    if (!scan_instant(scan, START, event))
        return false;
    if (role != MARK) {
        event->dur = annotations->latest - event->ts;
        event->flags |= ROW_UNFINISHED;
        import_count(annotations->nsys->importer, &repair_unfinished_range, 1);
    }
    return import_check_times(annotations->nsys->importer, event);
}

static uint32_t track_of(struct nsys *nsys, struct domain_row *row, int64_t global_id)
{
    if (!row->last_track || row->last_thread != global_id)
        row->last_track =
            import_row(nsys->importer, nsys_thread(nsys, global_id)->track, "ranges", row->name);
    row->last_thread = global_id;
    return row->last_track;
}

static void read_event(struct annotations *annotations, const struct scan *scan, enum role role)
{
    struct nsys *nsys = annotations->nsys;
    struct arg args[4];
    struct event event = {.kind = role == MARK ? KIND_MARK : KIND_RANGE,
                          .flags = role == START_END ? ROW_DETACHED : 0,
                          .args = args};
    if (!read_times(annotations, scan, role, &event))
        return;
    int64_t global_id = scan_int(scan, THREAD, 0);
    struct domain *domain = domain_of(annotations, scan, global_id);
    event.track = track_of(nsys, &domain->rows[role == START_END], global_id);
    int64_t given;
    uint32_t color = scan_number(scan, COLOR, &given) ? (uint32_t)given | OPAQUE : 0;
    event.label =
        model_label(nsys->model, (struct label){text_of(nsys, scan), "nvtx", domain->name, color});
    event.arg_count = read_args(nsys, scan, domain, args);
    if (role == MARK)
        model_instant(nsys->model, &event);
    else
        model_span(nsys->model, &event);
}

void nsys_read_annotations(struct nsys *nsys)
{
    struct annotations annotations = {nsys, .latest = -IMPORT_TIME_LIMIT};
    read_names(&annotations);
    struct scan scan = scan_table(nsys->database, "NVTX_EVENTS", COLUMNS(columns));
    while (scan_next(&scan)) {
        enum role role = role_of(&scan);
        if (role == UNKNOWN)
            import_count(nsys->importer, &repair_unusable_event, 1);
        else if (role >= MARK && role <= START_END)
            read_event(&annotations, &scan, role);
    }
    map_free(&annotations.domains, free_domain);
}
