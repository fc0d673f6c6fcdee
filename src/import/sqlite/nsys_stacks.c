/* Call chains, and the CPU samples that have them. */
#include "import/sqlite/nsys.h"

enum { CHAIN_ID, DEPTH, SYMBOL, MODULE, ADDRESS };

/* The made-up frames at which a chain ends early. */
static bool is_cut(const char *symbol)
{
    return symbol &&
           (strcmp(symbol, "[Max depth]") == 0 || strcmp(symbol, "[Broken backtraces]") == 0);
}

uint32_t nsys_stack(struct nsys *nsys, struct nsys_chains *chains, const struct scan *scan,
                    int column)
{
    static const char *const columns[] = {"id", "stackDepth", "symbol", "module", "?originalIP"};
    int64_t id;
    if (!scan_number(scan, column, &id))
        return 0;
    if (!chains->is_open)
        chains->lookup = lookup_open(nsys->database, chains->table, COLUMNS(columns));
    chains->is_open = true;

    uint32_t stack = 0;
    struct scan *frames = &chains->lookup;
    for (lookup_seek(frames, id); lookup_next(frames);) {
        struct location location = {
            .function = string_table_find(nsys->strings, frames, SYMBOL),
            .module = string_table_find(nsys->strings, frames, MODULE),
            .address = (uint64_t)scan_int(frames, ADDRESS, 0),
        };
        if (!stack && is_cut(location.function))
            location = (struct location){.function = "[truncated]"};
        stack = model_stack(nsys->model, stack, &location);
    }
    return stack;
}

void nsys_read_samples(struct nsys *nsys)
{
    enum { ID, TIME, THREAD, CYCLES };
    static const char *const columns[] = {"id", "start", "globalTid", "?cpuCycles"};
    struct nsys_chains chains = {"SAMPLING_CALLCHAINS"};
    /* Samples may be taken without their chains. */
    bool has_chains = database_table(nsys->database, chains.table);
    struct scan scan = scan_table(nsys->database, "COMPOSITE_EVENTS", COLUMNS(columns));
    while (scan_next(&scan)) {
        struct event event = {0};
        if (!scan_instant(&scan, TIME, &event))
            continue;
        uint32_t thread = nsys_thread(nsys, scan_int(&scan, THREAD, 0))->track;
        event.track = import_row(nsys->importer, thread, "samples", "CPU samples");
        event.label = model_label(nsys->model, (struct label){"samples", "cpu"});
        event.stack = has_chains ? nsys_stack(nsys, &chains, &scan, ID) : 0;
        /* One without cycles was taken as its thread left the CPU, and stands for no CPU time. */
        model_sample(nsys->model, &event, scan_int(&scan, CYCLES, 1) != 0);
    }
    scan_close(&chains.lookup);
}
