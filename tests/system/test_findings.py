"""Steps, findings, verdicts and differences, on traces that each have one fault."""

import csv
import io
import json

import pytest
from scenes import Scene, analyze, kinds_found, stepped, table
from support import tutti

WIDE = {"registers per thread": 32, "grid": [4096, 1, 1], "blocks per SM": 31.0}


def healthy(scene, now, _):
    end = scene.launch("gemm", now, now + 10, 9000, **WIDE)
    scene.span("prepare_next", now + 10, 3000)
    return scene.sync(now + 3010, end + 5)


def starved(scene, now, index):
    loaded = scene.span("enumerate(DataLoader)#_SingleProcessDataLoaderIter.__next__", now, 12000)
    return healthy(scene, loaded, index)


def slow_host(scene, now, _):
    end = scene.span("tokenize", now, 9000)
    scene.launch("gemm", end, end + 10, 1000)
    return end + 5


def tiny(scene, now, _):
    for index in range(100):
        scene.launch("add", now + 20 * index, now + 20 * index + 8, 2)
    return now + 2000


def syncing(scene, now, _):
    for _ in range(5):
        end = scene.launch("gemm", now, now + 10, 1000)
        now = scene.span("log_loss", scene.call("cudaStreamSynchronize", now + 5, end - now), 600)
    return now


def copying(memory):
    def step(scene, now, index):
        name, call = f"Memcpy HtoD ({memory} -> Device)", ("cudaMemcpy", 12020)
        end = scene.launch(name, now, now + 10, 12000, call=call, cat="gpu_memcpy")
        return healthy(scene, end + 10, index)

    return step


def allocating(scene, now, index):
    return healthy(scene, scene.call("cudaMalloc", now, 2000), index)


def communicating(overlaps):
    def step(scene, now, _):
        end = scene.launch("gemm", now, now + 10, 5000 + 9000 * overlaps)
        start = now + 20 if overlaps else end + 1
        reduced = scene.launch("ncclDevKernel_AllReduce", now + 5, start, 9000, stream=8)
        return scene.sync(now + 20, max(end, reduced) + 5)

    return step


def serialised(scene, now, _):
    narrow = {"registers per thread": 32, "grid": [4, 1, 1], "blocks per SM": 0.03}
    end = scene.launch("left", now, now + 10, 4000, **narrow)
    return scene.sync(now + 10, scene.launch("right", now + 5, end + 1, 5000, **narrow) + 5)


def thin(scene, now, _):
    end = scene.launch("stencil", now, now + 10, 9000, **WIDE, **{"est. achieved occupancy %": 12})
    return scene.sync(now + 5, end + 5)


@pytest.mark.parametrize(
    ("step", "verdict", "kind", "name", "cost_us"),
    [
        (starved, "host", "input_starvation", "enumerate(DataLoader)", 12000),
        (slow_host, "host", "slow_host", "tokenize", 7000),
        (tiny, "host", "launch_bound", "add", 2000),
        (syncing, "device", "needless_sync", "cudaStreamSynchronize", 5 * 615),
        (copying("Pageable"), "transfers", "pageable_copy", "memcpy Host-to-Device", 12000),
        (copying("Pinned"), "transfers", "synchronous_copy", "memcpy Host-to-Device", 12020),
        (allocating, "device", "allocation_in_loop", "cudaMalloc", 1750),
        (communicating(False), "communication", "exposed_communication", "ncclDev", 9000),
        (serialised, "device", "serialised_work", "right", 4000),
        (thin, "device", "low_occupancy", "stencil", 9000),
    ],
)
def test_each_fault_is_found(step, verdict, kind, name, cost_us):
    path = stepped(step)
    answer = analyze(path)
    (finding,) = [each for each in answer["findings"] if each["kind"] == kind]
    assert answer["verdict"] == verdict and finding["name"].startswith(name)
    assert finding["cost_ns"] == pytest.approx(8 * cost_us * 1000, rel=0.03)
    assert kinds_found(answer) == (["low_occupancy", kind] if step is serialised else [kind])
    evidence = finding["evidence"][0]
    sql = f"SELECT name, ts FROM spans WHERE id = {evidence['event_id']}"
    assert json.loads(tutti("query", "-f", "json", path, sql).stdout) == [
        {"name": finding["name"], "ts": evidence["start_ns"]}
    ]
    text = " ".join(tutti("analyze", path).stdout.split())
    assert finding["title"] in text and finding["advice"] in text


@pytest.mark.parametrize("step", [healthy, communicating(True)])
def test_a_healthy_trace_has_no_findings(step):
    answer = analyze(stepped(step))
    assert (answer["verdict"], answer["findings"], answer["predicted_ns"]) == ("device", [], None)


def test_the_verdict_is_that_of_the_steady_state():
    def step(scene, now, index):
        now = scene.span("autotune", now, 500_000) if index < 2 else now
        return healthy(scene, scene.span("checkpoint", now, 4000) if index == 15 else now, index)

    path = stepped(step, 20)
    answer = analyze(path)
    assert answer["verdict"] == "device" and answer["start_up"][0]["name"] == "autotune"
    assert [
        (slow["index"], slow["more_of"], slow["excess_ns"]) for slow in answer["steps"]["slowest"]
    ] == [(15, "checkpoint", 4000_000)]
    (row,) = table(path, "step_sum")
    keys = ("Kind", "Steps", "Warm-up", "Slow", "Med (ns)", "Max (ns)")
    assert [row[key] for key in keys] == ["ProfilerStep", 18, 2, 1, 9015_000, 13015_000]
    answer = analyze(path, "--what-if", "gemm=0.5")
    assert answer["recorded_step_ns"] - answer["predicted_step_ns"] == 4500_000


def serving(scene, now, index):
    kernel, dur = ("flash_prefill", 8000) if index % 5 == 0 else ("paged_decode", 900)
    end = scene.launch("norm", now, now + 10, 100)
    return scene.sync(now + 10, scene.launch(kernel, now + 5, end + 1, dur) + 5)


@pytest.mark.parametrize(
    ("name", "kinds"),
    [
        (lambda index: "decode" if index % 5 else "prefill", ["prefill", "decode"]),
        (lambda index: f"step {index}", ["step with flash_prefill", "step with paged_decode"]),
    ],
)
def test_kinds_of_step_are_told_apart(name, kinds):
    rows = table(stepped(serving, 20, name=name), "step_sum")
    assert [(row["Kind"], row["Steps"], row["Slow"], row["Med (ns)"]) for row in rows] == [
        (kinds[0], 4, 0, 8116_000),
        (kinds[1], 16, 0, 1016_000),
    ]


def test_steps_are_found_from_kernels_alone():
    def step(scene, now, _):
        for name, dur in [("embed", 200), *[("attend", 300), ("mlp", 400)] * 4, ("adam", 500)]:
            now = scene.work(name, now, dur) + 1
        return now

    steps = analyze(stepped(step, 12, name=None))["steps"]
    assert (steps["found_from"], steps["count"]) == ("kernels", 11)
    assert steps["kinds"][0]["median_ns"] == 3510_000


@pytest.mark.parametrize(("last", "trains"), [("Optimizer.step (SGD)", True), ("update", False)])
def test_a_brief_loop_stands_for_the_run_only_if_it_trains(last, trains):
    scene = Scene()
    scene.span("import", 0, 1_000_000)
    for start in range(1_000_000, 1_010_000, 1000):
        scene.span("forward", start, 500)
        scene.span(last, start + 500, 300)
    answer = analyze(scene.save())
    assert answer["steps"]["stand_for_run"] == trains
    assert answer["critical_path"][0]["name"] == ("forward" if trains else "import")
    assert ("were guessed" in str(answer["notes"])) != trains


def timed(path, **times):
    def step(scene, now, index):
        jitter = [0, 150, -100, 60][index % 4]
        for name, dur in times.items():
            now = scene.launch(name, now, now + 10, dur + jitter * (name == "noisy"))
        return scene.sync(now, now + 5)

    return stepped(step, 12, path)


def test_growth_from_next_to_nothing_is_exact_only_in_data():
    before, after = timed("a.json", gemm=5000, tiny=1), timed("b.json", gemm=5000, tiny=2000)
    (line,) = [line for line in tutti("diff", before, after).stdout.splitlines() if "tiny" in line]
    assert ">9999%" in line
    assert ",199900.0," in tutti("diff", "-f", "csv", before, after).stdout


def test_diff_tells_change_from_noise():
    before = timed("a.json", gemm=5000, noisy=1000, old=300)
    after = timed("b.json", gemm=6000, noisy=1040, fresh=200)
    diff = json.loads(tutti("diff", "-f", "json", before, after).stdout)
    assert (diff["verdict"], diff["per"], diff["little_in_common"]) == ("slower", "step", False)
    kernels = {
        row["Name"]: (row["Verdict"], row["Change (ns)"])
        for row in diff["changes"]
        if row["Kind"] == "kernel"
    }
    assert kernels == {
        "gemm": ("slower", 1000_000),
        "old": ("gone", -300_000),
        "fresh": ("new", 200_000),
        "noisy": ("noise", 40_000),
    }
    assert {row["Kind"] for row in diff["changes"]} == {"kernel", "call", "range"}
    rows = list(csv.DictReader(io.StringIO(tutti("diff", "-f", "csv", before, after).stdout)))
    assert [row["Name"] for row in rows] == [row["Name"] for row in diff["changes"]]
    assert "noisy" not in tutti("diff", before, after).stdout

    assert "14.8% longer" in tutti("diff", "--fail-over", "5%", before, after, status=1).stderr
    tutti("diff", "--fail-over", "15", before, after)
    tutti("diff", "--fail-over", "0%", after, before)
    assert "a percentage" in tutti("diff", "--fail-over", "5ms", before, after, status=2).stderr
    assert "two reports" in tutti("diff", before, status=2).stderr


def test_reports_with_little_in_common_are_called_so():
    other = stepped(slow_host, name=None, path="other.json")
    assert "little in common" in tutti("diff", timed("a.json", blur=900), other).stdout


def test_several_reports_are_answered_each_by_itself():
    paths = [stepped(healthy, path="a.json"), stepped(starved, path="b.json")]
    answers = json.loads(tutti("analyze", "-f", "json", *paths).stdout)
    assert [(each["file"], each["verdict"]) for each in answers] == [
        ("a.json", "device"),
        ("b.json", "host"),
    ]
