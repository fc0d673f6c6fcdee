"""The layer, on the cases of tests/vulkan."""

import itertools
import os
import statistics

import pytest
from lavapipe import ONLY_VULKAN, VALIDATION, driver, quirks
from support import Report, built, profile, run, tutti

EVERY_ACTION = "--time-every-action"
WORK = "kind IN ('kernel', 'draw', 'memcpy', 'memset')"


def record(*words, options=(), env=None):
    env = {**driver(), **(env or {})}
    return profile(*ONLY_VULKAN, *options, built("vulkan_cases"), *words, env=env)


def work(report, *keys, where=WORK):
    """In order of time: each one's name, and those arguments."""
    values = "".join(
        f", (SELECT value FROM args WHERE event_id = id AND key = '{key}')" for key in keys
    )
    return report.rows(f"SELECT name{values} FROM spans WHERE {where} ORDER BY ts, id")


def row(report, kind):
    """The spans of a row below the queue: name, depth, and how much work lies within."""
    within = f"SELECT count(*) FROM spans w WHERE w.{WORK} AND w.ts >= s.ts"
    return report.rows(
        f"SELECT s.name, depth, ({within} AND w.ts + w.dur <= s.ts + s.dur) FROM spans s "
        f"JOIN tracks t ON t.id = track_id WHERE t.kind = '{kind}' ORDER BY ts, depth"
    )


def assert_sound(report, diagnostics=()):
    """All work follows its submit and the work before it, and no effect precedes its cause."""
    launched = "SELECT to_id FROM links JOIN spans ON id = from_id WHERE name LIKE 'vkQueueSubmit%'"
    assert not report.rows(f"SELECT name FROM spans WHERE {WORK} AND id NOT IN ({launched})")
    assert not report.rows("SELECT * FROM links WHERE from_ts > to_ts")
    times = report.rows(f"SELECT ts, ts + dur FROM spans WHERE {WORK} ORDER BY 1, 2")
    assert all(end <= start for (_, end), (start, _) in itertools.pairwise(times))
    assert set(report.diagnostics()) == set(diagnostics)


def test_runs_of_like_actions_are_timed_as_one():
    report = record("actions")
    assert_sound(report)
    assert work(report, "actions", "pipeline", "grid_x", "bytes", "barriers", "dst_name") == [
        ("churn", 3, 1, 2, None, None, None),
        ("compute pipeline 2", 1, 2, 5, None, None, None),
        ("vkCmdCopyBuffer", 2, None, None, 1536, 2, "data"),
        ("vkCmdFillBuffer", 1, None, None, 400, None, "data"),
        ("vkCmdUpdateBuffer", 1, None, None, 8, None, "data"),
    ]
    assert row(report, "submits") == [("submit", 0, 5)]
    assert row(report, "command_buffers") == [("actions", 0, 5)]
    assert report.links("event_wait") == [("compute pipeline 2", "vkCmdCopyBuffer")]
    assert report.links("sync") == [("vkCmdUpdateBuffer", "vkQueueWaitIdle")]
    calls = report.counts("api")
    assert calls["vkCreateInstance"] == calls["vkQueueSubmit"] == calls["vkDestroyDevice"] == 1
    assert not [name for name in calls if name.startswith("vkCmd")]


def test_tables_and_exports_count_work_once():
    report = record("passes")
    total = report.value(f"SELECT sum(dur) FROM spans WHERE {WORK}")
    summed = report.stats("gpu_sum")
    assert sum(each["Total Time (ns)"] for each in summed) == total
    assert {each["Category"] for each in summed} == {"VULKAN_DRAW", "MEMORY_OPER"}
    assert report.stats("gpu_time_sum")[0]["Busy (ns)"] == total
    assert "draw" in tutti("analyze", report.path).stdout
    drawn = [event for event in report.export()["traceEvents"] if event.get("cat") == "draw"]
    assert len(drawn) == 12


def test_every_action_has_its_time_and_statistics():
    report = record("actions", options=[EVERY_ACTION, "--vulkan-commands"])
    assert_sound(report)
    assert work(report, "compute_invocations", "bytes") == [
        *[("churn", 2 * 64, None)] * 3,
        ("compute pipeline 2", 5 * 64, None),
        ("vkCmdCopyBuffer", None, 1024),
        ("vkCmdCopyBuffer", None, 512),
        ("vkCmdFillBuffer", None, 400),
        ("vkCmdUpdateBuffer", None, 8),
    ]
    calls = {name: n for name, n in report.counts("api").items() if name.startswith("vkCmd")}
    assert calls == {
        **dict.fromkeys(["vkCmdBindPipeline", "vkCmdBindDescriptorSets"], 4),
        **{"vkCmdPushConstants": 4, "vkCmdDispatch": 4, "vkCmdPipelineBarrier": 3},
        **{"vkCmdCopyBuffer": 2, "vkCmdFillBuffer": 1, "vkCmdUpdateBuffer": 1},
    }


def test_a_dispatch_with_four_times_the_work_takes_about_four_times_as_long():
    """The quickest of each, of many too short to be preempted. scripts/bench holds it to 10%."""
    report = record("scaling", 150, 200, env={"LP_NUM_THREADS": "1"})
    durations = report.column("SELECT dur FROM spans WHERE kind = 'kernel' ORDER BY ts")
    assert len(durations) == 300
    assert 2.5 < min(durations[1::2]) / min(durations[::2]) < 6.5


@pytest.mark.parametrize(
    ("quirk", "clock"), [("", "timer"), ("no_clock narrow_counter", "launch calls")]
)
def test_work_lies_between_its_submit_and_the_end_of_its_wait(quirk, clock):
    report = record("scaling", 3, 200, env=quirks(quirk))
    assert report.meta("device_clock") == clock
    starts = report.column("SELECT ts FROM spans WHERE name = 'vkQueueSubmit' ORDER BY ts")
    ends = report.column("SELECT ts + dur FROM spans WHERE name = 'vkQueueWaitIdle' ORDER BY ts")
    kernels = report.rows("SELECT ts, ts + dur FROM spans WHERE kind = 'kernel' ORDER BY ts")
    for submit, (start, end), wait in zip(starts, kernels, ends, strict=True):
        assert submit <= start < end <= wait + 2000


def test_each_simultaneous_execution_has_its_own_values():
    report = record("simultaneous", options=[EVERY_ACTION])
    assert_sound(report)
    growing = work(report, "compute_invocations", "correlation", where=f"{WORK} AND name = 'churn'")
    assert growing == [("churn", 64 * 4**i, 1 if i < 4 else 2) for i in range(5)]
    assert row(report, "submits") == [("submit", 0, 6), ("submit", 0, 2), ("submit", 0, 2)]


def test_secondaries_nest_and_a_shared_one_is_timed_whole():
    report = record("secondaries")
    assert_sound(report, ["timed_whole"])
    once = [
        ("churn", 1, 1),
        ("compute pipeline 2", 2, None),
        ("churn", 1, 3),
        ("compute pipeline 2", 2, None),
    ]
    assert work(report, "actions", "grid_x") == 2 * once
    buffers = [("primary", 0, 4), ("shared", 1, 1), ("plain", 1, 1), ("shared", 1, 1)]
    assert row(report, "command_buffers") == 2 * buffers
    assert row(report, "labels") == 2 * [("inner", 0, 1)]


def test_labels_span_submits():
    report = record("labels", env=quirks(""))
    assert_sound(report)
    assert sorted(row(report, "labels")) == [
        ("across <b>", 0, 2),
        ("moment", 0, 0),
        ("nested", 1, 1),
    ]
    assert row(report, "queue_labels") == [("endless", 0, 4), ("last submit", 1, 2)]
    assert report.column("SELECT name FROM spans WHERE unfinished") == ["endless"]
    assert report.args("spans", "nested")["color"] == "#ff8000"
    assert report.column("SELECT name FROM tracks WHERE kind = 'stream'") == ["main queue"]


def test_a_render_pass_is_one_piece_of_work():
    report = record("passes")
    assert_sound(report)
    named, unnamed = "classic pass", "render pass 64x64"
    passes = [(named, 2, 3), (named, 1, 3), (named, 2, 3)]
    passes += [(unnamed, 40, 5), (unnamed, 0, None), (unnamed, 3, 4)]
    assert work(report, "actions", "pipeline", where="kind = 'draw'") == 2 * passes
    assert row(report, "render_passes") == 2 * [(name, 0, 1) for name, _, _ in passes]
    assert work(report, "bytes", where="kind = 'memcpy'") == [("vkCmdCopyImageToBuffer", 32768)]


def test_every_draw_is_counted_over_its_views():
    report = record("passes", options=[EVERY_ACTION])
    assert_sound(report, ["timed_whole"])
    draws = work(report, "vertex_invocations", "primitives", where="kind = 'draw'")
    once = 3 * [("classic", 3, 1)] + [("classic pass", None, None)] + 40 * [("stereo", 6, 2)]
    assert draws == 2 * (once + [("render pass 64x64", None, None)] + 3 * [("dynamic", 3, 1)])
    assert [count for _, _, count in row(report, "render_passes")] == 2 * [2, 1, 1, 40, 1, 3]
    # Helpers along the edges of a clipped triangle may count too.
    _, fragments = work(report, "fragment_invocations", where="kind = 'draw'")[4]
    assert 2 * 64 * 64 <= fragments < 3 * 64 * 64


@pytest.mark.full
def test_the_heavy_draw_takes_the_time():
    report = record("heavy_draw", options=[EVERY_ACTION], env=driver(is_new=True))
    durations = report.column("SELECT dur FROM spans WHERE kind = 'draw' ORDER BY ts")
    before, heavy, after = (statistics.median(durations[i::3]) for i in range(3))
    assert len(durations) == 27
    assert heavy > 5 * max(before, after)


@pytest.mark.parametrize(("quirk", "streams"), [("", 1), ("two_queues", 2)])
def test_semaphores_and_fences_are_links(quirk, streams):
    report = record("order", env=quirks(quirk))
    assert_sound(report)
    assert report.value("SELECT count(*) FROM tracks WHERE kind = 'stream'") == streams
    name = "coalesce((SELECT value FROM args WHERE event_id = {0}.id AND key = 'grid_x'), {0}.name)"
    links = report.rows(
        f"SELECT {name.format('a')}, l.kind, {name.format('b')} FROM links l "
        "JOIN spans a ON a.id = from_id JOIN spans b ON b.id = to_id "
        "WHERE l.kind IN ('sync', 'event_wait')"
    )
    waits = [("vkSignalSemaphore", 1), (1, 2), (2, 3), (3, 4)]
    syncs = [(2, "vkWaitSemaphores"), (4, "vkWaitForFences")]
    syncs += [(3, "vkDeviceWaitIdle")] * (streams - 1)
    expected = [(a, "event_wait", b) for a, b in waits] + [(a, "sync", b) for a, b in syncs]
    assert sorted(links, key=str) == sorted(expected, key=str)


def test_a_capture_times_a_command_buffer_from_before_it():
    options = ["-t", "nvtx", "--capture-range", "nvtx", "--nvtx-capture", "wanted"]
    report = record("late", options=options, env=VALIDATION)
    assert "Validation" not in report.stdout
    assert report.counts("api") == {"vkQueueSubmit": 1, "vkQueueWaitIdle": 1}
    assert row(report, "command_buffers") == [("early", 0, 1)]
    assert report.links("launch") == [("vkQueueSubmit", "churn")]


def test_queries_within_passes_are_reset_outside_a_capture_too():
    options = [EVERY_ACTION, "--start-after-submits", 2, "--limit-to-submits", 1]
    report = record("passes", options=options, env=VALIDATION)
    assert "Validation" not in report.stdout
    assert [count for _, _, count in row(report, "render_passes")] == [2, 1, 1, 40, 1, 3]
    assert row(report, "submits") == [("submit", 0, 48)]


def test_the_programs_own_statistics_stay_right():
    report = record("own_statistics", options=[EVERY_ACTION])
    assert f"invocations {3 * 64}\n" in report.stdout
    assert work(report, "compute_invocations") == [("churn", None), ("churn", 5 * 64)]
    assert_sound(report, ["no_statistics"])


def test_push_constants_for_graphics_too_harm_no_dispatch():
    report = record("shared_constants", options=[EVERY_ACTION])
    (counted,) = work(report, "compute_invocations")
    assert counted == ("churn", 2 * 64) or "no_statistics" in report.diagnostics()


def test_a_dispatch_after_a_draw_has_its_time():
    report = record("dispatch_after_draw")
    launched = (
        "spans JOIN links ON id = to_id WHERE spans.kind = 'kernel' AND links.kind = 'launch'"
    )
    shares = report.column(f"SELECT 1.0 * dur / (ts + dur - from_ts) FROM {launched} ORDER BY ts")
    assert len(shares) == 4 and max(shares[1:]) > 0.5


def test_timestamps_and_names_go_with_their_command_buffers():
    budgets = ["--allocated-timestamps", 32, "--allocated-event-buffer-memory-kb", 1]
    report = record("recycling", options=budgets)
    assert_sound(report)
    names = [name for name, _, _ in row(report, "command_buffers")]
    assert names == ["first"] + 399 * ["command buffer"]


@pytest.mark.parametrize(
    ("option", "size", "loss", "kept"),
    [
        ("--allocated-timestamps", 64, {"out_of_timestamps": 68}, 33),
        ("--allocated-event-buffer-memory-kb", 1, {"event_buffer_full": 1}, 1),
    ],
)
def test_an_overflow_names_the_option_to_raise(option, size, loss, kept):
    report = record("many", options=[option, size])
    assert f"raise {option} " in report.stderr
    assert report.diagnostics() == loss
    assert report.counts("kernel") == {"churn": kept}
    assert work(report, "grid_x")[-1] == ("churn", 2)


@pytest.mark.parametrize(
    ("quirk", "diagnostics", "kernels"),
    [
        ("no_timestamps", {"untimed_queue": 4}, 0),
        ("video_only", {"untimed_queue": 4}, 0),
        ("transfer_only", {"untimed_work": 1}, 0),
        ("no_pools", {"no_resources": 2, "out_of_timestamps": 4}, 0),
        ("refusing", {"device_work_failed": 1}, 3),
        ("lost", {"device_lost": 1, "device_work_failed": 1}, 1),
    ],
)
def test_a_failing_device_is_noted_and_harms_nothing(quirk, diagnostics, kernels):
    untraced = run(built("vulkan_cases"), "stubborn", env={**driver(), **quirks(quirk)})
    report = record("stubborn", env=quirks(quirk))
    assert report.stdout == untraced.stdout
    assert report.diagnostics() == diagnostics
    assert len(work(report)) == kernels
    assert report.counts("api")["vkQueueSubmit"] == 4


@pytest.mark.parametrize(("quirk", "pool"), [("", "Device"), ("host_memory", "Pinned")])
def test_allocations_and_refusals(quirk, pool):
    report = record("memory", options=["--gpu-memory-usage"], env=quirks(quirk))
    value = "(SELECT value FROM args WHERE event_id = i.id AND key = '{}')"
    changes = report.rows(
        f"SELECT i.name, {value.format('change')}, {value.format('bytes')} FROM instants i "
        "WHERE i.kind = 'memory' ORDER BY ts"
    )
    assert changes == [
        ("vkAllocateMemory", "allocated", 1 << 20),
        ("vkAllocateMemory", "allocated", 12288),
        ("vkFreeMemory", "released", 12288),
        ("vkAllocateMemory", "refused", 1 << 60),
        ("vkFreeMemory", "released", 1 << 20),
    ]
    (name,) = report.column("SELECT DISTINCT name FROM counters JOIN tracks ON id = track_id")
    assert name.startswith(pool)
    assert report.args("spans", "vkAllocateMemory") == {"result": -2}


def test_a_queue_for_transfers_is_read_by_the_host():
    """The double aborts on the commands that such a queue lacks."""
    report = record(
        "transfers", options=["--allocated-timestamps", 32], env=quirks("transfer_only")
    )
    assert_sound(report)
    assert work(report, "bytes") == [("vkCmdFillBuffer", size) for size in (4, 4, 8, 8, 12, 12)]


def test_copies_know_the_hosts_memory():
    report = record("passes", env=quirks("host_memory"))
    assert report.args("spans", "vkCmdCopyImageToBuffer")["direction"] == "Device-to-Host"


def test_several_instances_are_contexts_of_one_device():
    report = record("devices")
    assert_sound(report)
    placed = "SELECT device, context FROM spans s JOIN tracks t ON t.id = track_id"
    assert report.rows(f"{placed} WHERE s.kind = 'kernel' ORDER BY ts") == [(0, 2), (0, 1), (0, 3)]


def test_it_is_on_by_default_in_a_child_with_no_environment_that_leaves_at_once():
    variables = [f"{name}={value}" for name, value in driver().items()]
    report = profile(
        "sh", "-c", 'env -i "$@" abrupt; true', "sh", *variables, built("vulkan_cases")
    )
    assert report.counts("kernel") == {"churn": 1}
    assert not profile("-t", "nvtx", built("vulkan_cases"), "abrupt", env=driver()).counts("api")


@pytest.mark.parametrize(("given", "kept"), [("", "/etc/xdg"), ("/a:/b", "/a:/b")])
def test_the_users_search_path_stays_and_the_manifest_goes(given, kept):
    report = profile("printenv", "XDG_CONFIG_DIRS", env={"XDG_CONFIG_DIRS": given})
    theirs, _, ours = report.stdout.strip().rpartition(":")
    assert theirs == kept
    assert not os.path.exists(ours)


CASES = ["actions", "simultaneous", "secondaries", "order", "recycling", "own_statistics", "passes"]


def assert_valid(case, env, options):
    untraced = run(built("vulkan_cases"), case, env=env)
    assert "Validation" not in untraced.stdout
    assert record(case, options=options, env=env).stdout == untraced.stdout


@pytest.mark.parametrize("case", CASES)
def test_validation_finds_nothing_and_results_are_the_same(case):
    assert_valid(case, {**driver(), **VALIDATION}, [EVERY_ACTION])


@pytest.mark.full
@pytest.mark.parametrize("options", [[], [EVERY_ACTION]])
@pytest.mark.parametrize("case", [*CASES, "labels", "devices", "many"])
def test_likewise_on_a_new_driver(case, options):
    assert_valid(case, {**driver(is_new=True), **VALIDATION}, options)


def test_likewise_on_a_queue_for_transfers():
    env = {**driver(), **quirks("transfer_only"), **VALIDATION}
    env["VK_LAYER_PATH"] += ":/usr/share/vulkan/explicit_layer.d"
    env["VK_INSTANCE_LAYERS"] = "VK_LAYER_TEST_quirks:" + env["VK_INSTANCE_LAYERS"]
    assert_valid("transfers", env, [])
    assert len(work(Report())) == 6


def test_the_loader_puts_validation_below():
    printed = record("abrupt", env={**VALIDATION, "VK_LOADER_DEBUG": "layer"}).stderr
    chain = printed[printed.index("vkCreateDevice layer callstack") :]
    assert chain.index("VK_LAYER_TUTTI_trace") < chain.index("VK_LAYER_KHRONOS_validation")


def test_status():
    assert "llvmpipe" in tutti("status", env=driver()).stdout.split("\nvulkan ")[1].splitlines()[0]
    hidden = {**driver(), "VK_LOADER_LAYERS_DISABLE": "~implicit~"}
    assert "leaves out Tutti's implicit layer" in tutti("status", env=hidden).stdout


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--vsync on", "application"),
        ("--allocated-timestamps 0", "--allocated-timestamps"),
        ("--allocated-event-buffer-memory-kb lots", "lots"),
        ("-t nvtx --time-every-action", "needs vulkan"),
        ("-t nvtx --vsync off", "needs vulkan"),
    ],
)
def test_wrong_options_are_refused(words, cause):
    assert cause in tutti("profile", *words.split(), "true", status=2).stderr
