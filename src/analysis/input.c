#include "analysis/input.h"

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
