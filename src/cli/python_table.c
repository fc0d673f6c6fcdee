#include "cli/python_table.h"

#include "analysis/python/order.h"

bool python_table_read_options(struct arguments *arguments, struct python_options *options,
                               struct error *error)
{
    static const char *const origins[] = {"calls", "samples", NULL};
    int is_sampled;
    *options = (struct python_options){.strips_dirs = arguments_flag(arguments, OPTION_STRIP_DIRS)};
    if (!arguments_choice(arguments, OPTION_PYTHON_FROM, origins, &is_sampled, error))
        return false;
    if (arguments->values[OPTION_PYTHON_FROM])
        options->origin = is_sampled ? PYTHON_FROM_SAMPLES : PYTHON_FROM_CALLS;
    char *list = arguments->values[OPTION_SORT];
    for (const char *key; (key = list_next(&list));)
        if (!python_order_add(&options->order, key, error))
            return false;
    return true;
}
