"""The critical path, what-ifs and the devices' tables, on traces with known answers."""

import random
from pathlib import Path

import pytest
from scenes import Scene, analyze, critical_times, stepped, table
from support import tutti


def in_us(times):
    return {name: ns / 1000 for name, ns in times.items()}


def two_streams():
    scene = Scene()
    scene.span("prepare", 0, 100)
    scene.span("inner", 20, 30)
    scene.launch("long", 110, 120, 1000)
    scene.launch("after", 120, 1122, 200)
    scene.launch("beside", 130, 140, 900, stream=8)
    scene.span("overlapped", 140, 600)
    scene.span("finish", scene.sync(750, 1330), 70)
    return scene.save()


def test_the_path_follows_launches_stream_order_and_syncs():
    path = two_streams()
    assert in_us(critical_times(path)) == {
        "prepare": 70,
        "inner": 30,
        "Other": 10,
        "cudaLaunchKernel": 5,
        "Launch latency": 5,
        "long": 1000,
        "Gap in queue": 2,
        "after": 200,
        "cudaDeviceSynchronize": 8,
        "finish": 70,
    }
    rows = {row["Name"]: row for row in table(path, "critical_path_sum")}
    assert rows["cudaDeviceSynchronize"] == {
        "Name": "cudaDeviceSynchronize",
        "Kind": "api",
        "Critical Time (ns)": 8000,
        "Waiting Time (ns)": (1322 - 750) * 1000,
    }
    assert in_us(critical_times(path, "--window", "1000us/1200us")) == {
        "long": 120,
        "Gap in queue": 2,
        "after": 78,
    }


@pytest.mark.parametrize(
    ("changes", "predicted_us", "path_changes"),
    [
        (["long=1"], 1400, False),
        (["long=0.9"], 1300, False),
        (["long=2"], 2400, False),
        (["beside=0"], 1400, False),
        (["overlapped=0.1"], 1400, False),
        (["overlapped=3"], 1950 + 8 + 70, True),
        (["long=50%", "after = 0"], 1040 + 8 + 70, True),
        (["prepare=0.5,finish=0"], 1280, False),
    ],
)
def test_what_if(changes, predicted_us, path_changes):
    answer = analyze(two_streams(), *(f"--what-if={change}" for change in changes))
    assert answer["recorded_ns"] == 1400_000
    assert (answer["predicted_ns"], answer["path_changes"]) == (predicted_us * 1000, path_changes)


def test_a_kind_tells_a_kernel_from_the_range_of_its_name():
    scene = Scene()
    scene.span("blur", 0, 400)
    scene.sync(400, scene.launch("blur", 380, 400, 600))
    path = scene.save()
    both, kernel, host = (
        analyze(path, "--what-if", f"{kind}blur=0.5") for kind in ("", "kernel:", "range:")
    )
    gains = [each["recorded_ns"] - each["predicted_ns"] for each in (both, kernel, host)]
    assert gains == pytest.approx([500_000, 300_000, 200_000], abs=15_000)
    is_told = ["names both" in str(each["notes"]) for each in (both, kernel, host)]
    assert is_told == [True, False, False]


def test_what_ifs_that_are_refused():
    path = two_streams()
    for change, complaint in (
        ("lnog=0.5", "did you mean 'long'"),
        ("Synchronize=0", "did you mean 'cudaDeviceSynchronize'"),
        ("zzzzzzzz=0", "critical_path_sum"),
        ("long", "write NAME=FACTOR"),
        ("long=-1", "from 0 to 1000"),
        ("long=nan", "from 0 to 1000"),
    ):
        done = tutti("analyze", "--what-if", change, path, status=2)
        assert complaint in done.stderr and not done.stdout


def test_kernels_answer_to_their_full_and_their_base_names():
    scene, name = Scene(), "void ns::gemm<float, 4>(float*, int)"
    scene.sync(10, scene.launch(name, 0, 10, 990))
    for typed in (name, "gemm"):
        assert analyze(scene.save(), "--what-if", f"{typed}=0.5")["predicted_ns"] == 505_000


def test_the_path_reaches_autograds_thread_with_no_link():
    def step(scene, now, _):
        scene.launch("forward", now, now + 10, 20)
        scene.span("aten::loss", now + 5, 995, "cpu_op")
        scene.span("MmBackward0", now + 1050, 3000, "cpu_op", tid=2)
        scene.launch("gradient", now + 1100, now + 1110, 20, tid=2)
        return scene.span("Optimizer.step", now + 4100, 900)

    path = stepped(step, 4)
    times = in_us(critical_times(path))
    assert (times["MmBackward0"], times["aten::loss"]) == (4 * 2995, 4 * 995)
    answer = analyze(path, "--what-if", "MmBackward0=0.5")
    assert answer["predicted_ns"] == 4 * 3500_000
    assert answer["inferred_ns"] > 4 * 3000_000 and "is inferred" in answer["notes"][0]


def test_a_tools_own_note_does_not_end_the_run():
    scene = Scene()
    for index in range(10):
        scene.span("work", 10 + 100 * index, 100)
    scene.span("recording", 0, 1020, tid=2)
    assert critical_times(scene.save())["work"] == 1000 * 1000


def test_a_full_queue_holds_the_host_back():
    scene = Scene()
    for index in range(1000):
        start = 10 + 100 * index
        at = 5 * index if index < 300 else start - 300 * 100
        if index >= 320:
            scene.launch("busy", at - 95, start, 100, call=("cudaLaunchKernel", 97))
        else:
            scene.launch("busy", min(at, 5 * index), start, 100)
    answer = analyze(scene.save(), "--what-if", "busy=0.5")
    assert answer["verdict"] == "device"
    assert answer["predicted_ns"] == pytest.approx(answer["recorded_ns"] / 2, rel=0.01)


def test_a_launch_that_lasts_as_long_as_its_kernel_waits_for_it():
    scene = Scene()
    scene.launch("blocking", 0, 10, 980, call=("cudaLaunchKernel", 1000))
    assert in_us(critical_times(scene.save())) == {"blocking": 980, "cudaLaunchKernel": 20}
    assert analyze("scene.json", "--what-if", "blocking=0")["predicted_ns"] == 20_000


def test_device_time_is_made_of_unions():
    scene = Scene()
    scene.launch("a", 0, 100, 200)
    scene.launch("b", 10, 250, 150, stream=8)
    scene.launch("multimem_all_reduce_kernel", 20, 350, 150, stream=9)
    scene.launch("Memcpy HtoD (Pinned -> Device)", 30, 450, 100, stream=10, cat="gpu_memcpy")
    scene.work("my_exchange", 700, 100)
    scene.launch("c", 40, 300, 600, device=1, stream=11)
    path = scene.save()

    def times(*options):
        rows = table(path, "gpu_time_sum", *options)
        return {row.pop("Device"): [ns // 1000 for ns in row.values()] for row in rows}

    assert list(table(path, "gpu_time_sum")[0]) == [
        "Device",
        *(f"{name} (ns)" for name in ("Total", "Busy", "Idle", "Compute", "Exposed Comm")),
        "Exposed Memcpy (ns)",
    ]
    assert times() == {
        "Device 0": [700, 550, 150, 400, 100, 50],
        "Device 1": [600, 600, 0, 600, 0, 0],
        "All": [800, 800, 0, 800, 0, 0],
    }
    assert times("--launched-only")["Device 0"] == [450, 450, 0, 300, 100, 50]
    assert times("--window", "380us/750us")["Device 0"] == [370, 220, 150, 70, 100, 50]
    classes = '{"communication": ["^my_ex"],\r\n"compute": ["multimem"]}'
    Path("classes.json").write_text(classes, encoding="utf-8-sig")
    assert times("--kernel-classes", "classes.json")["Device 0"] == [700, 550, 150, 400, 100, 50]
    Path("classes.json").write_text('{"communication": ["^my_ex"]}')
    assert times("--kernel-classes", "classes.json")["Device 0"][3:] == [300, 200, 50]
    for text, complaint in (
        ('{"comunication": []}', "did you mean 'communication'"),
        ('{"copy": ["(a"]}', "1:11: '(a' is no regular expression"),
        ('{"copy": "a"}', "takes a list"),
    ):
        Path("classes.json").write_text(text)
        assert complaint in tutti("analyze", "--kernel-classes=classes.json", path, status=2).stderr


def test_each_gap_has_a_cause():
    scene = Scene()
    scene.launch("a", 0, 10, 100)
    scene.launch("b", 20, 113, 100)
    scene.span("outer", 30, 1000)
    scene.span("tokenize", 300, 600)
    scene.span("model.py(7): split", 320, 500, "python_function")
    scene.launch("c", 1000, 1013, 100)
    scene.launch("producer", 1010, 1020, 500, stream=8)
    scene.launch("d", 1020, 1521, 100)
    scene.launch("e", 1030, 1921, 100)
    keys = ("Cause", "Idle (ns)", "Range", "Host")
    assert [tuple(map(row.get, keys)) for row in table(scene.save(), "gpu_idle_sum")] == [
        ("host late", 800_000, "tokenize", "model.py(7): split"),
        ("another stream", 408_000, None, None),
        ("unknown", 300_000, None, None),
        ("launch latency", 3000, None, None),
    ]


def test_operators_have_their_flops():
    scene = Scene()
    image, weight = [8, 3, 224, 224], [64, 3, 7, 7]
    operators = [
        ("aten::addmm", [[512], [100, 256], [256, 512], [], []], []),
        ("aten::bmm", [[4, 10, 20], [4, 20, 30]], []),
        ("aten::cudnn_convolution", [image, weight], ["", "", "[3, 3]", "[2, 2]", "[1, 1]", "1"]),
        ("aten::convolution_backward", [[8, 64, 112, 112], image, weight], [""] * 10),
        ("aten::relu", [[5, 5]], []),
    ]
    operators[3][2].append("[False, True, False]")
    for index, (name, shapes, values) in enumerate(operators):
        args = {"Input Dims": shapes, "Concrete Inputs": values, "Input type": ["float"]}
        scene.span("aten::linear", 100 * index, 90, "cpu_op")
        scene.span(name, 100 * index + 1, 50, "cpu_op", **args)
        scene.launch("k", 100 * index + 10, 100 * index + 20, 10)
    scene.span("aten::mm, seq = 1, op_id = 2, sizes = [[2, 3], [3, 4]], input_op_ids = []", 600, 50)
    scene.launch("k", 610, 620, 10)
    rows = {row["Operator"]: row for row in table(scene.save(), "op_sum")}
    convolution = 2 * (8 * 64 * 112 * 112) * (3 * 7 * 7)
    assert {name: row["FLOPs"] for name, row in rows.items()} == {
        "aten::addmm": 2 * 100 * 256 * 512,
        "aten::bmm": 2 * 4 * 10 * 20 * 30,
        "aten::cudnn_convolution": convolution,
        "aten::convolution_backward": convolution,
        "aten::relu": None,
        "aten::mm": 2 * 2 * 3 * 4,
    }
    assert rows["aten::addmm"]["Shapes"] == "[512], [100, 256], [256, 512]"
    assert rows["aten::addmm"]["TFLOP/s"] == pytest.approx(2.621)


def messy_scene(seed):
    """Overlaps, missing launches, unfinished spans, flows, and work before its launch."""
    chance, scene = random.Random(seed), Scene()
    for index in range(chance.randrange(1, 150)):
        ts, dur = chance.randrange(20000), chance.choice([0, 1, 40, 700, 6000])
        tid, stream = chance.randrange(1, 4), chance.randrange(7, 10)
        match chance.randrange(7):
            case 0:
                scene.span(chance.choice(["a", "b", "step"]), ts, dur, tid=tid)
            case 1:
                scene.call("cudaStreamSynchronize", ts, dur, tid=tid)
            case 2:
                scene.work("a", ts, dur, stream)
            case 3:
                scene.events.append({"ph": "B", "name": "b", "ts": ts, "pid": 1, "tid": tid})
            case 4:
                for phase in "sf":
                    place = {"ts": chance.randrange(20000), "pid": 1, "tid": chance.randrange(1, 4)}
                    scene.events.append({"ph": phase, "name": "f", "id": index, "bp": "e"} | place)
            case _:
                call = (chance.choice(["cudaLaunchKernel", "cudaMemcpy"]), chance.choice([3, 900]))
                start = max(ts + chance.randrange(-300, 900), 0)
                scene.launch("a", ts, start, dur, tid=tid, stream=stream, call=call)
    scene.span("a", 0, 10)
    return scene


@pytest.mark.parametrize("seed", range(25))
def test_any_trace_adds_up_and_replays_to_itself(seed):
    tutti("import", "-o", "r", messy_scene(seed).save())
    same, less = (analyze("r.tutti", "--what-if", f"a={factor}") for factor in (1, 0.5))
    assert sum(critical_times("r.tutti").values()) == same["recorded_ns"] == same["predicted_ns"]
    assert 0 <= less["predicted_ns"] <= same["recorded_ns"]
    scope = same["scope"]["end_ns"] - same["scope"]["start_ns"]
    assert sum(same["bound_ns"].values()) == scope >= same["inferred_ns"]
    end = min(same["recorded_ns"], 9_000_000)
    if end > 1000:
        assert sum(critical_times("r.tutti", "--window", f"1000/{end}").values()) == end - 1000
    tutti("stats", "-r", "gpu_time_sum,gpu_idle_sum,step_sum,op_sum", "r.tutti")
    assert "within the noise" in tutti("diff", "r.tutti", "r.tutti").stdout


def test_clocks_that_disagree_are_told():
    scene = Scene()
    scene.span("host", 0, 1000)
    scene.launch("early", 900, 100, 5000)
    answer = analyze(scene.save())
    assert answer["inferred_ns"] == 5000_000 and "98% of the path is inferred" in answer["notes"][0]


def test_a_report_with_nothing_timed():
    Path("folded.txt").write_text("main;f 3\n")
    assert tutti("analyze", "folded.txt").stdout == "There are no timed events to analyse.\n"
    assert analyze(two_streams(), "--window", "5s/6s")["findings"] == []


def test_names_stay_text():
    scene = Scene()
    scene.span("\x1b[31m<b>%s\n", 0, 100)
    assert "\x1b" not in tutti("analyze", scene.save()).stdout
    assert analyze("scene.json")["critical_path"][0]["name"] == "\x1b[31m<b>%s\n"
