#include "analysis/reports.h"

const struct report_kind report_kinds[] = {
    {"nvtx_sum", "Annotated ranges", KIND_BIT(KIND_RANGE), true, report_nvtx_sum},
    {"api_sum", "Device API calls", KIND_BIT(KIND_API), true, report_api_sum},
    {"gpu_kern_sum", "Kernels", KIND_BIT(KIND_KERNEL), true, report_gpu_kern_sum},
    {"gpu_mem_time_sum", "Copies and fills, by time", MEMORY_KINDS, true, report_gpu_mem_time_sum},
    {"gpu_tree", "Device rows, each with its share of its parent", DEVICE_KINDS, false,
     report_gpu_tree},
};

const size_t report_kind_count = COUNT_OF(report_kinds);

const struct report_kind *report_kind_named(const char *name)
{
    for (size_t i = 0; i < report_kind_count; i++)
        if (strcmp(report_kinds[i].name, name) == 0)
            return &report_kinds[i];
    return NULL;
}

bool input_has_kinds(const struct analysis_input *input, uint64_t kinds)
{
    for (size_t i = 0; i < input->store_count; i++)
        series_each (series, store_all_series(input->stores[i]))
            if (series->shape == SHAPE_SPAN && (series->kinds & kinds))
                return true;
    return false;
}
