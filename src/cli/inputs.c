#include "cli/inputs.h"

#include "base/progress.h"
#include "cli/console.h"
#include "import/import.h"

static void close_stores(struct analysis_input *input)
{
    for (size_t i = 0; i < input->store_count; i++)
        store_close(input->stores[i]);
    free((void *)input->stores);
}

bool inputs_open(struct analysis_input *input, char *const *paths, size_t count,
                 struct error *error)
{
    struct store **stores = xcalloc(count, sizeof *stores);
    *input = (struct analysis_input){stores, 0, FILTER_ALL};
    for (; input->store_count < count; input->store_count++)
        if (!(stores[input->store_count] = import_open(paths[input->store_count], error))) {
            close_stores(input);
            return false;
        }
    for (size_t i = 0; i < count; i++)
        stores[i]->shows_progress = true;
    progress_start("Reading");
    return true;
}

/* A file that was imported just now has not had its repairs told yet. */
static enum severity least_told(const struct store *store)
{
    return store->was_imported ? SEVERITY_NOTE : SEVERITY_LOSS;
}

static bool has_news(const struct store *store)
{
    vec_each (row, &store->catalog.diagnostics)
        if (row->severity >= least_told(store))
            return true;
    return false;
}

void inputs_close(struct analysis_input *input, char *const *paths)
{
    progress_stop();
    for (size_t i = 0; i < input->store_count; i++) {
        if (input->store_count > 1 && has_news(input->stores[i]))
            say("in %s:", paths[i]);
        say_diagnostics(&input->stores[i]->catalog, least_told(input->stores[i]));
    }
    close_stores(input);
}
