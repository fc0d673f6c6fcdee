/* The reports of `tutti stats`. */
#pragma once

#include "analysis/input.h"
#include "analysis/table.h"

enum report_flag {
    REPORT_BY_DEFAULT = 1,
    REPORT_PER_SOURCE = 2, /* it also has a name that begins with "cuda_" */
    REPORT_SPREADS = 4, /* the members of a team each do their part of it */
    REPORT_NEEDS_ONE_TIMELINE = 8, /* of a job, it is given the merged report */
};

typedef void report_function(const struct analysis_input *input, struct table_sink *sink);

struct report_kind {
    const char *name, *title;
    uint64_t kinds; /* of the spans that it needs */
    unsigned flags;
    report_function *run;
    const char *help;
    bool (*needs)(const struct store *, const struct series *); /* in place of `kinds` */
    bool (*applies)(const struct analysis_input *); /* in place of both */
};

extern const struct report_kind report_kinds[];
extern const size_t report_kind_count;

/* NULL if there is none. `*device_source` is set to the source that the name limits it to, or NULL.
 */
const struct report_kind *report_kind_named(const char *name, const char **device_source);

bool report_kind_applies(const struct report_kind *kind, const struct analysis_input *input);
bool series_has_gpu_metrics(const struct store *store, const struct series *series);
bool report_gpu_pc_sum_applies(const struct analysis_input *input);
bool series_is_of_mpi(const struct store *store, const struct series *series);
bool series_is_of_nccl(const struct store *store, const struct series *series);
bool series_is_of_openmp(const struct store *store, const struct series *series);
bool series_is_of_nic(const struct store *store, const struct series *series);
bool series_counts_brief_calls(const struct store *store, const struct series *series);
bool series_shows_gil_or_collector(const struct store *store, const struct series *series);

#define RANGE_HELP "the range, as domain:name"
#define STYLE_HELP "PushPop, or StartEnd for a range that is ended by its handle"

report_function report_nvtx_sum, report_nvtx_pushpop_trace, report_nvtx_gpu_proj_sum,
    report_nvtx_kern_sum, report_osrt_sum, report_api_sum, report_api_trace, report_gpu_sum,
    report_gpu_trace, report_gpu_kern_sum, report_gpu_kern_gb_sum, report_gpu_mem_time_sum,
    report_gpu_mem_size_sum, report_kern_exec_sum, report_gpu_tree, report_gpu_metrics_sum,
    report_cpu_sum, report_thread_state_sum, report_lock_sum, report_osrt_brief_sum,
    report_library_sum, report_memory_sum, report_python_sum, report_gil_sum, report_gpu_pc_sum,
    report_critical_path_sum, report_gpu_time_sum, report_gpu_idle_sum, report_step_sum,
    report_op_sum, report_frame_sum, report_frame_trace, report_pipeline_sum, report_shader_sum,
    report_rank_sum, report_clock_sum, report_rank_step_sum, report_rank_traffic_sum,
    report_collective_trace, report_mpi_event_sum, report_mpi_msg_size_sum, report_nccl_sum,
    report_openmp_sum, report_nic_sum, report_sim_kernel_sum, report_sim_line_sum,
    report_sim_instr_sum;
