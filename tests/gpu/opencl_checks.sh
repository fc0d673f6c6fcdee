# shellcheck shell=bash
# shellcheck disable=SC2034,SC2154,SC2317 # scripts/check-gpu sources this, and calls the checks by name
# The loader on the library path must load layers; the CUDA toolkit's must draw a warning.

sources=nvtx,opencl
opencl=$build/tests/opencl pipeline=$build/examples/pipeline toolkit=$cuda_home/lib64

prepare() {
    [[ -x $opencl && -x $pipeline ]] && return
    echo "$opencl or $pipeline is missing; scripts/test builds them."
    return 1
}

check_durations_are_the_drivers() {
    record 0 "$opencl" timed && kernels 50 && is_sound &&
        expect durations "SELECT dur FROM spans WHERE kind = 'kernel' ORDER BY ts" \
            "$(while read -r start end; do echo $((end - start)); done <out)"
}

check_kernels_survive_an_immediate_exit() {
    record 0 "$opencl" sizes && kernels 2 &&
        expect grid "SELECT value FROM args JOIN spans ON id = event_id
            WHERE name = 'a' AND key LIKE 'grid%' ORDER BY key" $'4\n3\n1'
}

check_copies_have_their_sizes() {
    record 0 "$opencl" memory && is_sound &&
        expect bytes "SELECT value FROM args JOIN spans ON id = event_id
            WHERE key = 'bytes' AND kind IN ('memcpy', 'memset') ORDER BY value" \
            "$(printf '%s\n' {1,2,3,4,6,7,8,9}00 1024 2048 4096 5000 5000)"
}

check_waits_are_linked() {
    record 0 "$opencl" dependencies && is_sound &&
        expect waits "SELECT a.name, b.name FROM links l JOIN spans a ON a.id = from_id
            JOIN spans b ON b.id = to_id WHERE l.kind = 'event_wait' ORDER BY 1" \
            $'a,b\nb,c\nclSetUserEventStatus,a'
}

after_signal="FROM spans WHERE kind = 'kernel' AND
    ts >= (SELECT ts FROM spans WHERE name = 'clSetUserEventStatus')"

check_held_kernels_follow_their_signal() {
    record 0 "$opencl" gated 0 && is_sound &&
        expect "kernels after the signal" "SELECT count(*) $after_signal" 3
}

# The signal comes 20 ms after the launches, so a late stamp would move the offset by that much.
check_held_kernels_leave_the_clock_alone() {
    record 0 "$opencl" gated 5 && kernels 8 && is_sound &&
        expect "kernels after the signal" "SELECT count(*) $after_signal" 3 || return
    local placed started moved
    mapfile -t placed < <(query "SELECT ts FROM spans WHERE kind = 'kernel' ORDER BY ts")
    mapfile -t started < <(cut -d ' ' -f 1 out)
    moved=$((placed[7] - placed[4] - (started[7] - started[4])))
    echo "  the offset moved by $moved ns; the clock is from $(query "SELECT value FROM meta
        WHERE key = 'device_clock'")"
    ((${moved#-} < 1000000))
}

check_the_program_cannot_tell() {
    record 0 "$opencl" observations && kernels 6 &&
        same output "$(<out)" "$(timeout 30 "$opencl" observations)"
}

check_a_killed_program_leaves_a_report() {
    record $((128 + 14)) "$opencl" killed && kernels 5000 && problems device_work_unfinished &&
        expect "open calls" "SELECT name FROM spans WHERE unfinished AND kind = 'api'" clFinish
}

check_the_example_computes_the_same() {
    record 0 "$pipeline" && kernels $((31 * 360)) && is_sound &&
        same output "$(<out)" "$(timeout 30 "$pipeline")"
}

check_the_toolkits_loader_is_named() {
    [[ -e $toolkit/libOpenCL.so.1 ]] || return "$skipped"
    LD_LIBRARY_PATH=$toolkit${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH} record 0 "$opencl" sizes &&
        problems layerless_loader && grep -F "$toolkit/libOpenCL.so.1" errors | sed 's/^/  /'
}
