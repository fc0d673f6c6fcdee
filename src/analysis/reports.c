#include "analysis/reports.h"

#include "analysis/allocations.h"
#include "analysis/console.h"
#include "analysis/pipelines/catalog.h"
#include "analysis/python/profile.h"
#include "analysis/simulation/hot_spots.h"

#define RANGES KIND_BIT(KIND_RANGE)
#define KERNELS KIND_BIT(KIND_KERNEL)
#define ACTIVITY (~KIND_BIT(KIND_CPU))

static bool has_native_samples(const struct analysis_input *input)
{
    for (size_t i = 0; i < input->store_count; i++)
        series_each (series, store_all_series(input->stores[i]))
            if (series->shape == SHAPE_SAMPLE && !series_has_pc_samples(input->stores[i], series) &&
                !series_has_sampled_time(input->stores[i], series, "python"))
                return true;
    return false;
}

static bool has_allocations(const struct store *store, const struct series *series)
{
    (void)store;
    return series_has_allocations(series);
}

const struct report_kind report_kinds[] = {
    {"rank_sum", "Ranks", 0, REPORT_BY_DEFAULT | REPORT_SPREADS, report_rank_sum,
     "A row for each rank of a job. Times are unions, from the end of MPI_Init to MPI_Finalize. "
     "The caused "
     "waits add up to the waits.",
     .applies = input_has_ranks},
    {"rank_step_sum", "Ranks, step by step", 0, REPORT_SPREADS, report_rank_step_sum,
     "A row for each rank and step. Steps are the ranges that are called so; or else each ends "
     "with the collective that the rank repeats most.",
     .applies = input_has_ranks},
    {"rank_traffic_sum", "Traffic from rank to rank", 0, REPORT_SPREADS, report_rank_traffic_sum,
     "A row for each pair of ranks with point-to-point messages. Collectives are left out, since "
     "their routes are the library's choice.",
     .applies = input_has_ranks},
    {"collective_trace", "Each collective", 0, REPORT_SPREADS, report_collective_trace,
     "A row for each collective, over all its members, in order of start.",
     .applies = input_has_ranks},
    {"clock_sum", "The ranks' clocks", 0, REPORT_SPREADS, report_clock_sum,
     "A row for each rank: its report's time t is the job's t + offset + drift * t.",
     .applies = input_has_ranks},
    {"mpi_event_sum", "MPI calls", 0, REPORT_BY_DEFAULT | REPORT_SPREADS, report_mpi_event_sum,
     "A row for each MPI function. Tests and probes count only if they found something.",
     series_is_of_mpi},
    {"mpi_msg_size_sum", "MPI calls, by size", 0, REPORT_SPREADS, report_mpi_msg_size_sum,
     "A row for each MPI function that moves data. A collective's size is what one member puts in; "
     "that of a broadcast or a scatter, what it gets.",
     series_is_of_mpi},
    {"nccl_sum", "NCCL operations", 0, REPORT_BY_DEFAULT, report_nccl_sum,
     "A row for each function, size, algorithm and protocol, with its time on the GPU. That "
     "includes waiting for other ranks, so the best bandwidth says most about the network. It "
     "needs -t nccl.",
     series_is_of_nccl},
    {"openmp_sum", "OpenMP constructs", 0, REPORT_BY_DEFAULT, report_openmp_sum,
     "A row for each construct and place in the code, over all threads. One within another counts "
     "in both. It needs -t openmp.",
     series_is_of_openmp},
    {"nic_sum", "Network devices", 0, REPORT_BY_DEFAULT, report_nic_sum,
     "A row for each device that was busy. Only time within the window counts. It needs "
     "--nic-metrics.",
     series_is_of_nic},
    {"frame_sum", "Frames", KIND_BIT(KIND_FRAME), REPORT_BY_DEFAULT, report_frame_sum,
     "A row for each process that presents frames: their times, what bound them, and their "
     "stutters. Frames that were not recorded whole are left out."},
    {"frame_trace", "Each frame", KIND_BIT(KIND_FRAME), 0, report_frame_trace,
     "A row for each frame, a process at a time. A stutter takes at least half as long again as "
     "the median of its neighbours, and at least 4 ms longer."},
    {"nvtx_sum", "Annotated ranges", RANGES, REPORT_BY_DEFAULT | REPORT_SPREADS, report_nvtx_sum,
     "A row for each name and style of range. A range's time includes that of the ranges within "
     "it."},
    {"nvtx_pushpop_trace", "Each pushed range", RANGES, 0, report_nvtx_pushpop_trace,
     "A row for each pushed range, in order of start. Its parent is the latest range of its thread "
     "that contains it, in any domain."},
    {"nvtx_gpu_proj_sum", "Ranges, projected onto the device", RANGES, 0, report_nvtx_gpu_proj_sum,
     "A row for each name and style of range that launched device work, which it does if the whole "
     "launch call lies within it, on its thread. The projection runs from that work's first start "
     "to its last end."},
    {"nvtx_kern_sum", "Kernels, by the ranges that launched them", KERNELS, 0, report_nvtx_kern_sum,
     "A row for each range, thread and kernel. A kernel counts under every range that its whole "
     "launch call lies within, and its time counts twice under a range that lies within one of the "
     "same name."},
    {"osrt_sum", "Calls to the operating system", KIND_BIT(KIND_OS),
     REPORT_BY_DEFAULT | REPORT_SPREADS, report_osrt_sum,
     "A row for each traced function of the C library, such as poll or read, over all threads."},
    {"api_sum", "Device API calls", KIND_BIT(KIND_API),
     REPORT_BY_DEFAULT | REPORT_PER_SOURCE | REPORT_SPREADS, report_api_sum,
     "A row for each function of a device API. These are times on the host: a launch may return "
     "long before its work is done."},
    {"api_trace", "Each device API call", KIND_BIT(KIND_API), REPORT_PER_SOURCE, report_api_trace,
     "A row for each call of a device API, in order of start."},
    {"gpu_sum", "Kernels, draws, copies and fills", WORK_KINDS, REPORT_PER_SOURCE | REPORT_SPREADS,
     report_gpu_sum,
     "A row for each kernel, each draw or render pass, and each kind of copy or fill, with its "
     "time on the device."},
    {"gpu_trace", "Each kernel, draw, copy and fill", WORK_KINDS, REPORT_PER_SOURCE,
     report_gpu_trace, "A row for each piece of device work, in order of start."},
    {"gpu_kern_sum", "Kernels", KERNELS, REPORT_BY_DEFAULT | REPORT_PER_SOURCE | REPORT_SPREADS,
     report_gpu_kern_sum, "A row for each kernel, over all devices and streams."},
    {"gpu_kern_gb_sum", "Kernels, by grid and block", KERNELS, REPORT_PER_SOURCE | REPORT_SPREADS,
     report_gpu_kern_gb_sum,
     "A row for each kernel and each grid and block that it was launched with."},
    {"gpu_mem_time_sum", "Copies and fills, by time", MEMORY_KINDS,
     REPORT_BY_DEFAULT | REPORT_PER_SOURCE | REPORT_SPREADS, report_gpu_mem_time_sum,
     "A row for each kind of copy, map or fill, with the time that it took on the device."},
    {"gpu_mem_size_sum", "Copies and fills, by size", MEMORY_KINDS,
     REPORT_PER_SOURCE | REPORT_SPREADS, report_gpu_mem_size_sum,
     "A row for each kind of copy, map or fill, with the bytes that it moved."},
    {"kern_exec_sum", "Kernels, from launch to end", KERNELS, REPORT_PER_SOURCE,
     report_kern_exec_sum,
     "A row for each thread, device, launch function and kernel, by TAvg descending. Kernels "
     "without a launch call are left out. Long waits mean that the host runs ahead of the device; "
     "none may mean that the device waits for the host."},
    {"gpu_tree", "Device rows, each with its share of its parent", DEVICE_KINDS, 0, report_gpu_tree,
     "A row for each device, and for each row that the timeline has under it."},
    {"gpu_metrics_sum", "GPU metrics, by kernel", 0, REPORT_BY_DEFAULT, report_gpu_metrics_sum,
     "A row for each kernel and metric, from the samples that lie wholly within the kernel; "
     "shorter kernels have none. Metrics are the whole GPU's, so they include what ran beside it. "
     "It needs --gpu-metrics-device.",
     series_has_gpu_metrics},
    {"gpu_pc_sum", "Kernels' source lines, by PC samples", 0, REPORT_BY_DEFAULT, report_gpu_pc_sum,
     "A row for each kernel and source line. It needs --gpu-pc-sampling. The samples have no "
     "times, so it always covers the whole run.",
     .applies = report_gpu_pc_sum_applies},
    {"sim_kernel_sum", "Simulated kernels", 0, REPORT_BY_DEFAULT, report_sim_kernel_sum,
     "A row for each kernel that `tutti sim` timed. It always covers the whole run.",
     series_has_simulated_code},
    {"sim_line_sum", "Simulated kernels, by source line", 0, 0, report_sim_line_sum,
     "A row for each kernel and source line, the hottest first. It always covers the whole run.",
     series_has_simulated_code},
    {"sim_instr_sum", "Simulated kernels, by instruction", 0, 0, report_sim_instr_sum,
     "A row for each kernel and instruction, in their order. It always covers the whole run.",
     series_has_simulated_code},
    {"pipeline_sum", "Pipelines", 0, REPORT_BY_DEFAULT, report_pipeline_sum,
     "A row for each pipeline, by GPU time. A pass that uses several is one row for all, unless "
     "it is recorded with --time-every-action.",
     series_describes_pipelines},
    {"shader_sum", "Shaders", 0, 0, report_shader_sum,
     "A row for each shader and stage, by the GPU time of the pipelines that use it.",
     series_describes_pipelines},
    {"library_sum", "Calls to libraries", KIND_BIT(KIND_LIBRARY),
     REPORT_BY_DEFAULT | REPORT_SPREADS, report_library_sum,
     "A row for each routine or kind of primitive. One that another calls counts in both."},
    {"cpu_sum", "CPU samples, by function", 0, REPORT_BY_DEFAULT, report_cpu_sum,
     "A row for each function in the samples' stacks, inlined ones too, by its own time.",
     .applies = has_native_samples},
    {"python_sum", "Python functions", 0, REPORT_BY_DEFAULT, report_python_sum,
     "A row for each Python function, from traced calls if there are any, and else from samples. "
     "Times are wall time within the window, added over all threads, so waiting counts too.",
     .applies = python_profile_applies},
    {"gil_sum", "The GIL and garbage collection", 0, 0, report_gil_sum,
     "A row for each Python thread, by the time that it waited for the GIL. Only time within the "
     "window counts.",
     series_shows_gil_or_collector},
    {"thread_state_sum", "Threads, by state", KIND_BIT(KIND_THREAD_STATE), 0,
     report_thread_state_sum,
     "A row for each thread, by the time that it ran. Only time within the window counts."},
    {"lock_sum", "Waits for locks", KIND_BIT(KIND_OS), 0, report_lock_sum,
     "A row for each lock, condition, semaphore or barrier, and each way of waiting for it."},
    {"osrt_brief_sum", "OS calls under the threshold", 0, 0, report_osrt_brief_sum,
     "A row for each function with calls that were too brief to store, or that found their lock "
     "free.",
     series_counts_brief_calls},
    {"console", "The program's output", 0, 0, report_console,
     "A row for each line that the program wrote, in order of time. It needs --capture-output.",
     series_has_console_lines},
    {"critical_path_sum", "The critical path", ACTIVITY, REPORT_NEEDS_ONE_TIMELINE,
     report_critical_path_sum,
     "A row for each name that has time on the critical path, or that waited. The critical times "
     "add up to the window. Time goes to the innermost span, and untraced time to \"Other\"."},
    {"gpu_time_sum", "Devices' time", DEVICE_KINDS, 0, report_gpu_time_sum,
     "A row for each device, and one for all together. Times are unions, so work that runs at once "
     "counts once. Only time within the window counts."},
    {"gpu_idle_sum", "Why streams were idle", DEVICE_KINDS, 0, report_gpu_idle_sum,
     "A row for each stream and cause of the gaps between its work, and for each place where a "
     "late host was. Only time within the window counts."},
    {"step_sum", "Steps", RANGES | DEVICE_KINDS | KIND_BIT(KIND_FRAME), REPORT_NEEDS_ONE_TIMELINE,
     report_step_sum,
     "A row for each kind of step that the run repeats. The times leave out the warm-up."},
    {"op_sum", "Device time by operator", KERNELS, 0, report_op_sum,
     "A row for each PyTorch operator and its inputs' shapes. Work counts under the innermost "
     "operator that launched it."},
    {"memory_sum", "Device and pinned memory", 0, REPORT_BY_DEFAULT, report_memory_sum,
     "A row for each process, pool and allocating function. It needs --gpu-memory-usage.",
     has_allocations},
};

const size_t report_kind_count = COUNT_OF(report_kinds);

const struct report_kind *report_kind_named(const char *name, const char **device_source)
{
    bool is_cuda = strncmp(name, "cuda_", strlen("cuda_")) == 0;
    *device_source = is_cuda ? "cuda" : NULL;
    name += is_cuda ? strlen("cuda_") : 0;
    for (const struct report_kind *kind = report_kinds; kind < report_kinds + report_kind_count;
         kind++)
        if (strcmp(kind->name, name) == 0 && (!is_cuda || (kind->flags & REPORT_PER_SOURCE)))
            return kind;
    return NULL;
}

bool report_kind_applies(const struct report_kind *kind, const struct analysis_input *input)
{
    if (kind->applies)
        return kind->applies(input);
    for (size_t i = 0; kind->needs && i < input->store_count; i++)
        series_each (series, store_all_series(input->stores[i]))
            if (kind->needs(input->stores[i], series))
                return true;
    return input_has_kinds(input, kind->kinds);
}
