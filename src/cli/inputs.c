#include "cli/inputs.h"

#include "cli/console.h"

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
        if (!(stores[input->store_count] = report_open(paths[input->store_count], error))) {
            close_stores(input);
            return false;
        }
    return true;
}

static bool has_losses(const struct catalog *catalog)
{
    vec_each (row, &catalog->diagnostics)
        if (row->severity == SEVERITY_LOSS)
            return true;
    return false;
}

void inputs_close(struct analysis_input *input, char *const *paths)
{
    for (size_t i = 0; i < input->store_count; i++) {
        const struct catalog *catalog = &input->stores[i]->catalog;
        if (input->store_count > 1 && has_losses(catalog))
            say("in %s:", paths[i]);
        say_diagnostics(catalog, SEVERITY_LOSS);
    }
    close_stores(input);
}
