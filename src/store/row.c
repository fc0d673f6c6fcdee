#include "store/row.h"

const char *event_kind_name(unsigned kind)
{
    static const char *const names[KIND_COUNT] = {
        "other",  "range",    "api",         "library",      "os",      "python",
        "kernel", "memcpy",   "memset",      "graph",        "video",   "collective",
        "draw",   "frame",    "instruction", "thread_state", "cpu",     "overhead",
        "mark",   "resource", "core",        "memory",       "message",
    };
    return names[kind < KIND_COUNT ? kind : KIND_OTHER];
}

const char *link_kind_name(unsigned kind)
{
    static const char *const names[LINK_KIND_COUNT] = {
        "launch", "event_wait", "sync", "wakeup", "message", "parent",
    };
    return kind < LINK_KIND_COUNT ? names[kind] : "other";
}

static int compare_rows(const void *a, const void *b)
{
    return row_compare(a, b);
}

void batch_sort(struct batch *batch)
{
    vec_sort(&batch->rows, compare_rows);
}

void batch_clear(struct batch *batch)
{
    batch->rows.count = batch->args.count = 0;
}

void batch_free(struct batch *batch)
{
    vec_free(&batch->rows);
    vec_free(&batch->args);
}
