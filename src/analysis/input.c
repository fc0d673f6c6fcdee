#include "analysis/input.h"

bool sample_label_is_time(struct store *store, uint32_t label, const char *source)
{
    struct label found = store_label(store, label);
    return strcmp(found.source, source) == 0 && strcmp(found.name, "ns") == 0;
}

bool series_has_sampled_time(struct store *store, const struct series *series, const char *source)
{
    return series->shape == SHAPE_SAMPLE &&
           sample_label_is_time(store, (uint32_t)series->root.summary.longest_label, source);
}

bool series_has_pc_samples(struct store *store, const struct series *series)
{
    uint32_t label = (uint32_t)series->root.summary.longest_label;
    return series->shape == SHAPE_SAMPLE && strcmp(store_label(store, label).source, "gpu") == 0;
}

bool input_has_sampled_time(const struct analysis_input *input, const char *source)
{
    for (size_t i = 0; i < input->store_count; i++)
        series_each (series, store_all_series(input->stores[i]))
            if (series_has_sampled_time(input->stores[i], series, source))
                return true;
    return false;
}

bool input_has_kinds(const struct analysis_input *input, uint64_t kinds)
{
    for (size_t i = 0; i < input->store_count; i++)
        series_each (series, store_all_series(input->stores[i]))
            if (series_has_spans(input->stores[i], series, kinds))
                return true;
    return false;
}

void input_merge_spans(const struct analysis_input *input, uint64_t kinds, struct merge *merge)
{
    merge_init(merge);
    for (size_t i = 0; i < input->store_count; i++)
        series_each (series, store_all_series(input->stores[i]))
            if (series_has_spans(input->stores[i], series, kinds))
                merge_add(merge, input->stores[i], series, input->window);
}
