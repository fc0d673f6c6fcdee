/* The reports of `tutti stats`. */
#pragma once

#include "analysis/input.h"
#include "analysis/table.h"

struct report_kind {
    const char *name, *title;
    uint64_t kinds; /* of the spans that it needs */
    bool by_default;
    void (*run)(const struct analysis_input *input, struct table_sink *sink);
};

extern const struct report_kind report_kinds[];
extern const size_t report_kind_count;

const struct report_kind *report_kind_named(const char *name);
bool input_has_kinds(const struct analysis_input *input, uint64_t kinds);

#define MEMORY_KINDS (KIND_BIT(KIND_MEMCPY) | KIND_BIT(KIND_MEMSET))
#define DEVICE_KINDS (KIND_BIT(KIND_KERNEL) | KIND_BIT(KIND_GRAPH) | MEMORY_KINDS)

void report_nvtx_sum(const struct analysis_input *input, struct table_sink *sink);
void report_api_sum(const struct analysis_input *input, struct table_sink *sink);
void report_gpu_kern_sum(const struct analysis_input *input, struct table_sink *sink);
void report_gpu_mem_time_sum(const struct analysis_input *input, struct table_sink *sink);
void report_gpu_tree(const struct analysis_input *input, struct table_sink *sink);
