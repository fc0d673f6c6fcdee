# shellcheck shell=bash
# shellcheck disable=SC2034,SC2154,SC2317 # scripts/check-gpu sources this, and calls the checks by name
# tests/system/test_cuda.py also runs these, on captures of the same programs. Most of those give
# each launch a grid of its own, by which the checks know it.

sources=nvtx,cuda
programs=${TUTTI_CUDA_PROGRAMS:-$scratch/programs}
python=${PYTHON:-python3}

prepare() {
    [[ -d $programs ]] || CUDA_HOME=$cuda_home CUDA_ARCH=${CUDA_ARCH:-native} "$checks/capture" build "$programs"
}

# arg KEY [TABLE]
arg() { echo "(SELECT value FROM args WHERE event_id = ${2:-spans}.id AND key = '$1')"; }
lines() { printf '%s\n' "$@"; }
grids() { expect grids "SELECT $(arg grid_x) FROM spans WHERE kind = 'kernel' ORDER BY 1" "$(lines "$@")"; }
of_links() { echo "FROM links l JOIN spans a ON a.id = from_id JOIN spans b ON b.id = to_id WHERE l.kind = '$1'"; }
# printed KEY: what the program gave for it, in each line that has it.
printed() { grep -oP "\\b$1=\\K\\S+" out; }

all_is_launched() {
    expect "work with no launch" "SELECT count(*) FROM spans WHERE kind IN ('kernel', 'memcpy', 'memset', 'graph')
        AND name NOT LIKE '%Unified%' AND id NOT IN (SELECT to_id FROM links WHERE kind = 'launch')" 0 &&
        problems "" && { [[ -e $programs/replayed ]] || is_sound; }
}

check_kernels_have_the_runtimes_shapes_occupancy_and_times() {
    local timed="FROM spans WHERE name LIKE 'void churn<%' ORDER BY ts" ours theirs
    record 0 "$programs/cuda_suite" kernels && kernels 16 && all_is_launched &&
        expect grids "SELECT $(arg grid_x), $(arg grid_y), $(arg grid_z) $timed" "$(printed grid)" &&
        expect blocks "SELECT $(arg block_x), $(arg block_y), $(arg block_z) $timed" "$(printed block)" &&
        expect "static memory" "SELECT $(arg static_shared_memory) $timed" "$(printed static)" &&
        expect "dynamic memory" "SELECT $(arg dynamic_shared_memory) $timed" "$(printed dynamic)" &&
        expect occupancy "SELECT $(arg resident_blocks) $timed" "$(printed resident_blocks)" || return
    while read -r ours theirs; do
        ((theirs >= ours && theirs - ours < 20000)) || same "duration against events" "$ours" "$theirs" || return
    done < <(paste <(query "SELECT dur $timed") <(printed event_ns))
}

check_each_way_of_launching_is_linked() {
    record 0 "$programs/cuda_suite" launches && grids {1..8} && all_is_launched &&
        expect calls "SELECT a.name $(of_links launch) ORDER BY $(arg grid_x b)" "$(lines cudaLaunchKernel{,,ExC,ExC} \
            cudaLaunchCooperativeKernel cuLaunchKernel{,Ex,})" &&
        expect rows "SELECT DISTINCT t.name FROM spans s JOIN tracks t ON t.id = track_id
            WHERE s.name LIKE '%LaunchKernel' ORDER BY 1" "$(lines "CUDA API" "CUDA driver API")" &&
        expect refused "SELECT count(*) FROM spans WHERE name = 'cudaLaunchKernel' AND $(arg result)" 1
}

check_copies_have_their_sizes_and_directions() {
    record 0 "$programs/cuda_suite" copies && all_is_launched &&
        expect bytes "SELECT $(arg bytes) FROM spans WHERE kind IN ('memcpy', 'memset') ORDER BY 1" \
            "$(lines 1{0,1,2,3,4}00 {2..9}000 {1..4}0000 $((1 << 20)) $((2 << 20)) $((3 << 20)) $((4 << 20)))" &&
        expect directions "SELECT substr(name, 8), $(arg src_memory), $(arg dst_memory)
            FROM spans WHERE $(arg bytes) IN (1000, 3000, 5000, 8000) ORDER BY ts" "$(lines Host-to-Device,pageable,device \
            Device-to-Device,device,device Device-to-Host,device,pinned Host-to-Array,pageable,array)" &&
        expect "blocking copy" "SELECT b.name $(of_links sync) AND $(arg bytes a) = 2000" cudaMemcpy
}

check_waits_are_linked() {
    record 0 "$programs/cuda_suite" streams && all_is_launched &&
        expect "between streams" "SELECT $(arg grid_x a), $(arg grid_x b) $(of_links event_wait) ORDER BY 1" \
            "$(lines 1,2 2,3 5,6 7,8)" &&
        expect "on the host" "SELECT $(arg grid_x a), b.name $(of_links sync) ORDER BY 1" \
            "$(lines {2,3,4},cudaDeviceSynchronize 7,cudaStreamSynchronize 8,cudaEventSynchronize)"
}

check_threads_wait_for_one_event() {
    record 0 "$programs/cuda_suite" threads && kernels 14 && all_is_launched &&
        expect waits "SELECT DISTINCT $(arg grid_x a), $(arg grid_x b) $(of_links event_wait) ORDER BY 2" "$(lines 2,{10..12})" &&
        expect "threads and streams" "SELECT count(DISTINCT a.track_id), count(DISTINCT b.track_id)
            $(of_links launch) AND $(arg grid_x b) >= 10" 3,3
}

check_allocations_and_refusals() {
    record 0 --gpu-memory-usage "$programs/cuda_suite" memory && problems "" &&
        expect changes "SELECT name, $(arg change instants), $(arg bytes instants) FROM instants
            WHERE kind = 'memory' AND stack_id IS NOT NULL AND name LIKE 'cuda%' ORDER BY name, $(arg bytes instants)" \
            "$(lines cudaFree,released,1000000 cudaFreeHost,released,200000 cudaHostRegister,allocated,65536 \
                cudaHostUnregister,released,65536 cudaMalloc,allocated,{3000,1000000} \
                cudaMalloc,refused,$((1 << 44)) cudaMallocHost,allocated,200000)" &&
        expect "left over" "SELECT t.name, CAST(value AS INT), max(ts) > 0 FROM counters JOIN tracks t ON id = track_id
            WHERE t.kind = 'memory_usage' GROUP BY 1" "$(lines "Device memory,3000,1" "Pinned memory,0,1")"
}

check_pools_have_the_runtimes_sizes() {
    local peak="SELECT CAST(max(value) AS INT) FROM counters JOIN tracks ON id = track_id WHERE name ="
    record 0 --gpu-memory-usage "$programs/cuda_suite" pools && problems "" &&
        expect used "$peak 'Device memory'" "$(printed used | head -n 1)" &&
        expect reserved "SELECT count(*) > 0 FROM counters JOIN tracks ON id = track_id
            WHERE name = 'Reserved by pools' AND value = $(printed reserved | head -n 1)" 1
}

check_unified_memory_moves_whole() {
    record 0 --cuda-trace-set all "$programs/cuda_suite" unified && problems "" &&
        expect bytes "SELECT name, sum($(arg bytes)) FROM spans WHERE kind = 'memcpy' GROUP BY 1" \
            "$(lines "memcpy Unified "{Device-to-Host,Host-to-Device},$((4 << 20)))" &&
        expect faults "SELECT (SELECT count(*) > 0 FROM instants WHERE name = 'CPU page fault'),
            (SELECT count(*) > 0 FROM spans WHERE name = 'GPU page faults')" 1,1
}

check_objects_have_their_nvtx_names() {
    record 0 "$programs/cuda_suite" names && all_is_launched &&
        expect names "SELECT replace(name, pid, 'PID') FROM tracks WHERE kind IN ('device', 'context', 'stream') ORDER BY 1" \
            "$(lines "first stream" "second stream of PID" "the context" "the device")" &&
        expect projections "SELECT count(*) FROM projections WHERE name = 'both'" 2
}

check_a_graphs_nodes_know_their_ranges() {
    record 0 "$programs/cuda_graphs" captured && grids 1 1 1 2 2 2 3 3 3 && all_is_launched &&
        expect ranges "SELECT DISTINCT b.kind, $(arg captured_in b), a.name $(of_links parent) ORDER BY 1, 2" \
            "$(lines kernel,outer,outer "kernel,outer > left,left" "kernel,outer > right,right" memset,outer,outer)" &&
        expect launches "SELECT a.name, count(*) $(of_links launch) GROUP BY 1" cudaGraphLaunch,15 &&
        expect wait "SELECT a.kind, b.name $(of_links sync)" memcpy,cudaStreamSynchronize
}

check_built_and_updated_graphs() {
    record 0 "$programs/cuda_graphs" built && grids 1 1 1 1 1 1 2 2 2 3 3 4 5 && all_is_launched
}

check_whole_graphs() {
    record 0 --cuda-graph-trace graph "$programs/cuda_graphs" captured whole && kernels 0 && all_is_launched &&
        expect launches "SELECT a.name, b.name, count(*) $(of_links launch) GROUP BY 1, 2" "cudaGraphLaunch,Graph 1,3"
}

check_kernels_can_run_one_at_a_time() {
    record 0 --concurrent-kernels off "$programs/cuda_suite" streams serial && grids {1..8} &&
        expect overlaps "SELECT count(*) FROM spans a, spans b WHERE a.kind = 'kernel' AND b.kind = 'kernel'
            AND a.id != b.id AND a.ts BETWEEN b.ts AND b.ts + b.dur - 1" 0
}

check_a_reset_and_a_fork_lose_nothing() {
    record 0 "$programs/cuda_lifetime" reset && grids 1 2 && all_is_launched &&
        record 0 "$programs/cuda_lifetime" forked && grids 1 2 && same child "$(printed child_status)" 0
}

check_work_that_outlasts_the_program_is_counted() {
    record 0 "$programs/cuda_lifetime" exit_busy &&
        expect "kernels and losses" "SELECT (SELECT count(*) FROM spans WHERE kind = 'kernel') +
            (SELECT coalesce(sum(count), 0) FROM diagnostics WHERE severity = 'loss')" 3
}

check_a_kill_loses_little_and_counts_it() {
    local ending
    for ending in killed_idle killed_busy; do
        record $((128 + 9)) "$programs/cuda_lifetime" $ending &&
            expect calls "SELECT count(*) FROM spans WHERE name = 'cudaLaunchKernel'" 55 &&
            expect "kernels and losses" "SELECT count(*) > 30, count(*) + (SELECT coalesce(sum(count), 0)
                FROM diagnostics WHERE severity = 'loss') FROM spans WHERE kind = 'kernel'" 1,55 || return
    done
}

check_pc_samples_find_the_lines_that_stall() {
    local top="SELECT r.function FROM samples JOIN stacks r ON r.id = stack_id WHERE source = 'gpu' AND
        r.file LIKE '%sampled_kernel.cu' AND r.line = LINE GROUP BY 1 ORDER BY sum(weight) DESC LIMIT 1"
    record 0 --gpu-pc-sampling-interval 4096 "$programs/cuda_sampled" || return
    if grep -q 'for administrators' errors; then
        sed 's/^/  /' errors
        return "$skipped"
    fi
    kernels 1 && all_is_launched &&
        expect interval "SELECT value FROM meta WHERE key = 'gpu_pc_sampling_interval'" 4096 &&
        expect "the load's stall" "${top/LINE/6}" long_scoreboard &&
        expect "the product's stall" "${top/LINE/9}" wait
}

check_cublas_and_cudnn_calls_hold_their_launches() {
    [[ -x $programs/cuda_libraries ]] || return "$skipped"
    record 0 -t blas,dnn "$programs/cuda_libraries" libraries && all_is_launched &&
        expect libraries "SELECT DISTINCT c.source FROM spans c, spans k WHERE c.kind = 'library' AND
            k.name LIKE '%LaunchKernel%' AND k.ts BETWEEN c.ts AND c.ts + c.dur ORDER BY 1" "$(lines blas dnn)"
}

check_pytorch_has_the_kernels_that_its_profiler_sees() {
    [[ ! -e $programs/replayed ]] && "$python" -c 'import torch' 2>/dev/null || return "$skipped"
    timeout 60 "$python" "$checks/torch_step.py" profiled >out 2>errors
    local theirs
    theirs=$(printed device_events)
    record 0 "$python" "$checks/torch_step.py" profiled && problems cupti_refused_tool || return
    record 0 --pytorch --python-backtrace --gpu-memory-usage "$python" "$checks/torch_step.py" plain && all_is_launched &&
        expect "device events" "SELECT count(*) FROM spans r, links l WHERE r.name = 'measured' AND
            l.kind = 'launch' AND l.from_ts BETWEEN r.ts AND r.ts + r.dur" "$theirs" &&
        expect operators "SELECT count(*) > 0 FROM projections WHERE name LIKE 'aten::addmm%'" 1
}

check_counters_measure_a_known_load() {
    local amount="SELECT CAST(sum(value * dur) / 1e9 / 1048576 AS INT) FROM (SELECT value,
        lead(ts) OVER (PARTITION BY id ORDER BY ts) - ts AS dur FROM counters JOIN tracks ON id = track_id WHERE name ="
    [[ ! -e $programs/replayed ]] || return "$skipped"
    record 0 --gpu-metrics-device all "$programs/cuda_suite" load || return
    grep gpu_metrics_unavailable errors && return "$skipped"
    problems "" &&
        expect "MiB read, of 8192" "SELECT ($amount 'DRAM read')) BETWEEN 8100 AND 9000" 1 &&
        expect "MiB sent, of 256" "SELECT ($amount 'PCIe in')) BETWEEN 250 AND 400" 1 &&
        expect power "SELECT min(value) > 0 FROM counters JOIN tracks ON id = track_id WHERE name = 'Power'" 1 &&
        same "active while spinning" "$("$tutti" stats -r gpu_metrics_sum -f csv r.tutti |
            awk -F, '/^SM active,.*spin/ { print ($2 > 95) }')" 1
}

check_what_tracing_costs() {
    [[ ! -e $programs/replayed ]] || return "$skipped"
    echo "  untraced: $(timeout 60 "$programs/cuda_lifetime" cost | paste -sd ' ')"
    record 0 "$programs/cuda_lifetime" cost && kernels 500005 && problems "" || return
    echo "  traced:   $(paste -sd ' ' out)"
    rm r.tutti # too large to keep
}
