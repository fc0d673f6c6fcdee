# shellcheck shell=bash
# shellcheck disable=SC2034,SC2154,SC2317 # scripts/check-gpu sources this, and calls the checks by name
# The first device must have Vulkan 1.3. With VK_INSTANCE_LAYERS set, validation's complaints count as
# changes of output.

sources=vulkan
cases=$build/tests/vulkan_cases

prepare() {
    [[ -x $cases ]] && return
    echo "$cases is missing; scripts/test builds it."
    return 1
}

values() { echo "SELECT value FROM args JOIN spans ON id = event_id WHERE key = '$1' AND $2 ORDER BY ts"; }

check_output_is_unchanged() {
    local name options
    for name in actions simultaneous secondaries order recycling own_statistics passes; do
        for options in --time-every-action={false,true}; do
            record 0 "$options" "$cases" "$name" && is_sound &&
                same "$name $options" "$(cat out)" "$("$cases" "$name")" || return
        done
    done
}

check_work_lies_within_its_wait() {
    record 0 "$cases" scaling 20 1000 && kernels 40 && is_sound &&
        expect "late ends" "SELECT count(*) FROM links l JOIN spans w ON w.id = from_id
            WHERE l.kind = 'sync' AND w.ts + w.dur > to_ts + 20000" 0 &&
        echo "  the clock is mapped from: $(query "SELECT value FROM meta WHERE key = 'device_clock'")"
}

check_each_execution_has_its_own_statistics() {
    record 0 --time-every-action "$cases" simultaneous &&
        expect invocations "$(values compute_invocations "name = 'churn'")" $'64\n256\n1024\n4096\n16384'
}

check_the_heavy_draw_takes_the_time() {
    record 0 --time-every-action "$cases" heavy_draw &&
        expect "places of the nine longest" "SELECT DISTINCT place % 3 FROM (SELECT dur,
            row_number() OVER (ORDER BY ts) AS place FROM spans WHERE kind = 'draw'
            ORDER BY dur DESC LIMIT 9)" 2
}

check_semaphores_are_linked() {
    record 0 "$cases" order && is_sound &&
        expect waits "SELECT count(*) FROM links WHERE kind = 'event_wait'" 4 &&
        echo "  queues: $(query "SELECT count(*) FROM tracks WHERE kind = 'stream'")"
}
