"""GPUs' metrics: from the real CUPTI with no GPU, from doubles, and from traced work."""

import json
import os
import shutil
import signal
from pathlib import Path

import pytest
from support import (
    APIS_ONLY,
    BUILD,
    ROOT,
    built,
    conda_tool,
    configured,
    installed,
    profile,
    puppet,
    run,
    tutti,
    wait_until,
)

CAPTURES = ROOT / "tests" / "fixtures" / "cupti"
DOUBLES = BUILD / "tests" / "metrics"
ONLY_CUDA = ["-s", "none", "-t", "cuda"]
WITH_OWN_CUPTI = ["env", "-u", "TUTTI_CUPTI"]
CAPTURED = "sm_clock,sm_active,sm_issue,tensor_active,dram_read,dram_write,pcie_in,pcie_out"
TWO_PASSES = "l1_hit_rate,l1_throughput,sm_occupancy,sm_issue,tensor_active,sm_active"
METRICS = (
    "(SELECT c.*, t.name, t.unit, g.name AS category, m.device FROM counters c "
    "JOIN tracks t ON t.id = track_id JOIN tracks g ON g.id = t.parent_id "
    "JOIN tracks m ON m.id = g.parent_id WHERE m.kind = 'gpu_metrics')"
)


@pytest.fixture(autouse=True)
def without_the_machines_gpus(monkeypatch):
    monkeypatch.setenv("TUTTI_SYSFS", "sys")


@pytest.fixture
def real_cupti(monkeypatch):
    monkeypatch.setenv("TUTTI_CUPTI", configured("CUPTI_LIBRARY"))


@pytest.fixture(scope="session")
def capture(tmp_path_factory):
    folder = tmp_path_factory.mktemp("capture")
    run(installed("zstd"), "-dq", "--output-dir-flat", folder, *CAPTURES.glob("pm_*.zst"))
    shutil.copy(CAPTURES / "pm_sampling.txt", folder)
    return folder


@pytest.fixture
def h100(monkeypatch, capture):
    """Gives the program that ran while the samples were taken."""
    configured("CUPTI_LIBRARY")
    monkeypatch.setenv("LD_LIBRARY_PATH", str(DOUBLES))
    monkeypatch.setenv("TUTTI_CUPTI", str(DOUBLES / "libpm_double.so.1"))
    monkeypatch.setenv("PM_CAPTURE", str(capture))
    monkeypatch.setenv("OCL_ICD_VENDORS", "none")
    return [*WITH_OWN_CUPTI, built("replay_log"), capture / "pm_sampling.log", "shift"]


@pytest.fixture
def radeon(monkeypatch):
    monkeypatch.setenv("OCL_ICD_VENDORS", "none")
    card = Path("sys/bus/pci/drivers/amdgpu/0000:03:00.0")
    (card / "hwmon/hwmon4").mkdir(parents=True)
    for name, text in {
        "vendor": "0x1002",
        "product_name": "AMD Instinct MI210",
        "gpu_busy_percent": 63,
        "mem_info_vram_used": 1 << 33,
        "power_dpm_force_performance_level": "manual",
        "hwmon/hwmon4/power1_average": 41500000,
        "hwmon/hwmon4/temp1_input": 52000,
        "hwmon/hwmon4/freq1_input": 1700000000,
        "hwmon/hwmon4/freq2_input": "",
    }.items():
        (card / name).write_text(f"{text}\n")
    return card


def only(names):
    return ["--gpu-metrics-set", "none", "--gpu-metrics-list", names]


def highest(report, where="1"):
    return dict(report.rows(f"SELECT name, max(value) FROM {METRICS} WHERE {where} GROUP BY 1"))


def area(report, name):
    """The sum over time of a rate, for seconds."""
    steps = f"SELECT value, lead(ts) OVER (ORDER BY ts) - ts AS dur FROM {METRICS}"
    return report.value(f"SELECT sum(value * dur) / 1e9 FROM ({steps} WHERE name = '{name}')")


def check(names, *options, **more):
    return tutti("profile", "--check-gpu-metrics-list", names, *options, **more)


def refusal(*options):
    done = tutti("profile", "-o", "refused", *options, "touch", "ran", status=2)
    assert not Path("ran").exists() and not Path("refused.tutti").exists()
    return done.stderr


@pytest.mark.parametrize("name", ["summary", "throughput", "memory"])
def test_each_set_takes_one_pass_on_each_chip(real_cupti, name):
    lines = check(name).stdout.splitlines()
    verdicts = dict(line.split(": ") for line in lines if line[0] != " ")
    assert {"GA100", "AD102", "GH100"} < set(verdicts)
    assert set(verdicts.values()) == {"PASS, 1 pass"}
    lacking_ones = {"GA100": {"l2_hit_rate"}, "AD102": {"nvlink_in", "nvlink_out"}, "GH100": set()}
    for chip, expected in lacking_ones.items():
        left_out = check(name, "--architecture", chip).stdout.partition("this chip:")[2].split()
        assert set(left_out) <= expected


def test_lists_are_checked_for_a_named_chip(real_cupti):
    assert check("sm_active,dram__bytes.sum", "--architecture=Hopper").stdout == (
        "GH100: PASS, 1 pass\n  pass 1: sm_active dram__bytes.sum\n"
    )
    assert "FAIL, 2 passes" in check(TWO_PASSES, "--chip=gh100", status=1).stdout
    assert "PASS, 2 passes" in check(TWO_PASSES, "--chip=gh100", "--multi-pass-metrics").stdout
    assert "this chip: nvlink_in" in check("nvlink_in", "--architecture=Ada", status=1).stdout
    for typed, complaint in (
        ("sm__cycles_activ.avg", "did you mean 'sm__cycles_active.avg'"),
        ("dram__bytes", "did you mean 'dram__bytes.sum'"),
        ("sm__inst_executed_pipe_adu.sum", "needs 2 passes by itself"),
    ):
        assert complaint in check(typed, "--chip=GH100", status=2).stderr
    listing = tutti("profile", "--gpu-metrics-list", "help", "--chip", "AD102").stdout
    assert "  sm_active " in listing and "\n  lts__t_sectors: " in listing


def test_counters_equal_what_the_gpu_counted(h100):
    report = profile(*ONLY_CUDA, *only(CAPTURED), *h100)
    assert report.diagnostics() == {} and Path("intervals").read_text() == "1000000\n"
    lines = (CAPTURES / "pm_sampling.txt").read_text().splitlines()
    theirs = [line.partition("values=")[2].split(",") for line in lines if "values=" in line][1:]
    for place, name in ((1, "SM active"), (2, "SM issue")):
        ours = report.column(f"SELECT value FROM {METRICS} WHERE name = '{name}' ORDER BY ts")
        assert ours == pytest.approx([float(values[place]) for values in theirs])
    assert highest(report)["SM clock"] == pytest.approx(1980, abs=0.1)
    # The program copied 1 GiB eight times, and sent 256 MiB.
    assert area(report, "DRAM read") == pytest.approx(8 << 30, rel=0.001)
    assert area(report, "PCIe in") == pytest.approx(256 << 20, rel=0.05)

    by_metric = {row["Metric"]: row for row in report.stats("gpu_metrics_sum")}
    assert {row["Name"] for row in by_metric.values()} == {"spin"}
    active = by_metric["SM active"]
    assert [active[key] for key in ("Min", "Samples", "Measured", "Instances")] == [100, 19, 1, 2]
    assert by_metric["SM issue"]["Avg"] == pytest.approx(66.5589)


def test_a_list_is_merged_with_the_set(h100):
    listed = ["--gpu-metrics-list", "power,dram__bytes_read.sum,dram_read"]
    report = profile(
        *ONLY_CUDA, "--gpu-metrics-set=throughput", *listed, "--gpu-metrics-frequency=200", *h100
    )
    rows = report.rows(f"SELECT DISTINCT name, category, unit FROM {METRICS}")
    assert {
        ("Power", "Sensors", "W"),
        ("dram__bytes_read.sum", "Memory", "bytes"),
        ("L2 hit rate", "Caches", "%"),
        ("Busy", "Traced activity", "%"),
    } < set(rows)
    assert "Temperature" not in highest(report) and Path("intervals").read_text() == "5000000\n"
    assert report.value("SELECT count(*) FROM tracks WHERE name = 'DRAM read'") == 1


def test_nvidias_sensors(h100):
    report = profile("--gpu-metrics-device", "0", "true", env={"CUDA_VISIBLE_DEVICES": ""})
    assert highest(report, "category = 'Sensors'") == {
        "GPU utilization": 2,
        "Memory utilization": 0,
        "Memory used": 503316480,
        "Power": 151.466,
        "Temperature": 37,
        "GPU clock": 1980,
        "Memory clock": 2619,
    }
    assert report.diagnostics() == {}
    report = profile(*only("power,temperature"), "true", env={"GPU_DOUBLE": "no_power"})
    assert highest(report) == {"Temperature": 37} and "does not give power" in report.stderr


def test_traced_work_finds_its_gpu_among_twins(h100):
    program = [*WITH_OWN_CUPTI, built("replay_made"), "second_gpu"]
    twins = {"GPU_DOUBLE": "twins"}
    report = profile(*ONLY_CUDA, *only("busy,utilization"), *program, env=twins)
    assert report.rows(f"SELECT DISTINCT device, name FROM {METRICS} ORDER BY 1, 2") == [
        (0, "GPU utilization"),
        (1, "Busy"),
        (1, "GPU utilization"),
    ]
    report = profile("--gpu-metrics-device=1", *only("utilization"), *program, env=twins)
    assert report.rows(f"SELECT DISTINCT device, value FROM {METRICS}") == [(1, 3)]
    listing = tutti("profile", "--gpu-metrics-device", "help", env=twins).stdout
    assert "0: NVIDIA H100 80GB HBM3, at 0000:3b:00.0, chip GH100 (Hopper)" in listing
    assert "but no counters: CUDA's driver does not show this GPU" in listing


def test_amds_sensors(radeon):
    report = profile("--gpu-metrics-device", "all", "sleep", "0.1")
    assert highest(report) == {
        "GPU utilization": 63,
        "Memory used": 1 << 33,
        "Power": 41.5,
        "Temperature": 52,
        "GPU clock": 1700,
    }
    name = report.value("SELECT name FROM tracks WHERE kind = 'gpu_metrics'")
    assert name == "Metrics of GPU 0, AMD Instinct MI210" and report.diagnostics() == {}
    script = f"echo 7 >new; mv new {radeon}/gpu_busy_percent; sleep 0.5"
    report = profile(*only("utilization"), "sh", "-c", script)
    values = report.column(f"SELECT value FROM {METRICS} ORDER BY ts")
    assert values[-1] == 7


def test_metrics_of_traced_work_add_up_to_it():
    report = profile(*APIS_ONLY, "--gpu-metrics-device", "all", built("pipeline"), "--batched")
    work = "FROM spans WHERE kind IN ('kernel', 'memcpy', 'memset')"
    busy = end = 0
    for start, stop in report.rows(f"SELECT ts, ts + dur {work} ORDER BY ts"):
        busy, end = busy + max(stop - max(start, end), 0), max(end, stop)
    # The last value has no next, so what it stands for is missing from the sums.
    assert area(report, "Busy") / 100 == pytest.approx(busy / 1e9, abs=0.001)
    in_flight = report.value(
        "SELECT sum(ts + dur - min(from_ts, ts)) / 1e9 FROM links JOIN spans ON id = to_id "
        "WHERE links.kind = 'launch'"
    )
    assert area(report, "Queue depth") == pytest.approx(in_flight, rel=0.02)
    sent = report.value(
        "SELECT sum(value) FROM args JOIN spans ON id = event_id "
        "WHERE key = 'bytes' AND name = 'memcpy Host-to-Device'"
    )
    assert area(report, "Copies to device") == pytest.approx(sent, rel=0.001)
    assert report.diagnostics() == {}


def test_a_second_pass_is_laid_onto_the_first(h100):
    assert "2 passes on GH100, where sm_active is the first" in refusal(*only(TWO_PASSES))
    script = 'test ! -e runs || sleep 0.3; echo >>runs; exec "$@"'
    passes = [*ONLY_CUDA, *only(TWO_PASSES), "--multi-pass-metrics", "sh", "-c"]
    report = profile(*passes, script, "sh", *h100)
    assert Path("runs").read_text() == "\n\n" and report.meta("gpu_metrics_passes") == 2
    assert report.counts("kernel") == {"spin": 2, "copy_words": 16} and report.diagnostics() == {}
    by_metric = {row["Metric"]: row for row in report.stats("gpu_metrics_sum")}
    assert [by_metric["SM active"][key] for key in ("Min", "Samples")] == [100, 19]

    report = profile(*passes, "test ! -e once && touch once")
    assert report.diagnostics()["passes_missing"] == 1
    assert "it ended with status 1, and the first with 0" in report.stderr


def test_sets_are_chosen_by_architecture(h100):
    def sensors(*options):
        return set(highest(profile(*options, "true"), "category = 'Sensors'"))

    memory = {"Memory utilization", "Memory used", "Memory clock"}
    assert sensors("--architecture=Ada,Hopper", "--metric-set-id=1,2") == memory
    assert "Power" in sensors("--architecture=Ada", "--metric-set-id=2")
    entries = [
        {"architecture": "GH100", "metric-set-name": "Memory Metrics", "multi-pass-metrics": False},
        {"architecture": "Ampere", "metric-set-id": 1},
    ]
    text = json.dumps(entries, indent=2).replace("\n", "\r\n")
    Path("sets.json").write_text(text, encoding="utf-8-sig")
    assert sensors("--gpu-metrics-config", "sets.json") == memory
    Path("sets.json").write_text('[\n{"architecture": "Hoper"}]')
    complaint = refusal("--per-arch-config-path", "sets.json")
    assert "sets.json:2:18" in complaint and "did you mean 'Hopper'" in complaint


@pytest.mark.parametrize(
    ("fault", "name", "words"),
    [
        ("denied", "gpu_metrics_unavailable", "NVreg_RestrictProfilingToAdminUsers=0"),
        ("taken", "gpu_metrics_unavailable", "dcgmi profile --pause"),
        ("cupti_crash", "gpu_metrics_unavailable", "CUPTI crashed or hung"),
        ("nvml_crash", "gpu_metrics_unavailable", "only traced work gives metrics"),
        ("late_crash", "gpu_metrics_stopped", "a driver crashed or hung"),
        ("overflow", "gpu_metrics_overflow", "lower --gpu-metrics-frequency"),
    ],
)
def test_a_fault_costs_only_what_it_must(h100, fault, name, words):
    report = profile(*ONLY_CUDA, "--gpu-metrics-device", "all", *h100, env={"GPU_DOUBLE": fault})
    assert report.diagnostics() == {name: 1} and report.stderr.count(words) == 1
    given = highest(report)
    assert report.counts("kernel")["spin"] == 2 and given["Busy"] == 100
    assert ("Power" in given, "SM active" in given) == (fault != "nvml_crash", fault == "overflow")


def test_without_a_cupti_or_a_gpu(h100, monkeypatch):
    report = profile("--gpu-metrics-device", "all", "true", env={"TUTTI_CUPTI": "libm.so.6"})
    assert "libm.so.6 is no CUPTI of CUDA 12.6 to 13" in report.stderr
    assert "Power" in highest(report)
    assert profile("true").rows(f"SELECT * FROM {METRICS}") == []
    if shutil.which("nvidia-smi"):
        return
    monkeypatch.delenv("LD_LIBRARY_PATH")
    assert profile("--gpu-metrics-device", "all", "true").diagnostics() == {"no_gpu_metrics": 1}
    assert "did you mean 'sm_active'" in refusal("--gpu-metrics-list=sm__cycles_active.avg")


def test_wrong_options_are_refused_before_the_launch(h100):
    for option, complaint in (
        ("--gpu-metrics-device=3", "unknown GPU '3'; choose all, or from 0 (NVIDIA H100"),
        ("--ppu-metrics-device=first", "unknown GPU 'first'"),
        ("--gpu-metrics-set=througput", "did you mean 'throughput'"),
        ("--gpu-metrics-list=dram_raed", "nearest to 'dram_read'"),
        ("--gpu-metrics-list=dram__bytes_raed.sum", "did you mean 'dram__bytes_read.sum'"),
        ("--ppu-metrics-list=ce__cycles_active.avg", "(a PPU's), nearest to 'sm_active'"),
        ("--ppu-metrics-list=kvd__transaction_hit_rate.pct", "nearest to 'l1_hit_rate'"),
        ("--gpu-metrics-frequency=0", "--gpu-metrics-frequency"),
        ("--metric-set-id=1,2", "needs an --architecture"),
        ("--gpu-clocks=bost", "did you mean 'boost'"),
    ):
        assert complaint in refusal(option)
    for option in ("device", "set", "list", "frequency"):
        answer = tutti("profile", f"--ppu-metrics-{option}", "help").stdout
        assert answer.startswith(f"--gpu-metrics-{option} ")


def test_clocks_are_held_while_the_program_runs(h100):
    profile("--gpu-metrics-device", "all", "true")
    assert not Path("clocks").exists()
    assert profile("--gpu-clocks", "base", "cat", "clocks").stdout == "0 base\n"
    profile("--gpu-clocks", "boost", "sh", "-c", "kill -SEGV $$", status=128 + signal.SIGSEGV)
    assert "2 passes" in refusal("--gpu-clocks", "base", *only(TWO_PASSES))
    changes = Path("clocks").read_text().splitlines()
    assert changes[:4] == ["0 base", "0 free", "0 1980", "0 free"] and changes[-1] == "0 free"
    report = profile("--gpu-clocks", "base", "true", env={"GPU_DOUBLE": "denied"})
    assert "stay as they are: that needs root" in report.stderr


def children_of(pid):
    lists = Path(f"/proc/{pid}/task").glob("*/children")
    return [int(word) for path in lists for word in path.read_text().split()]


@pytest.mark.parametrize("victim", ["recorder", "keeper"])
def test_clocks_are_put_back_after_a_kill(h100, radeon, victim):
    level = radeon / "power_dpm_force_performance_level"
    with puppet("--gpu-clocks", "boost") as program:
        assert level.read_text() == "profile_peak\n"
        if victim == "recorder":
            os.killpg(program.recorder.pid, signal.SIGKILL)
            wait_until(lambda: level.read_text() == "manual\n")
            assert Path("clocks").read_text() == "0 1980\n0 free\n"
            return
        (leader,) = [
            pid
            for pid in children_of(program.recorder.pid)
            if Path(f"/proc/{pid}/comm").read_text() == "clock-keeper\n"
        ]
        os.kill(*children_of(leader), signal.SIGKILL)
        program.finish()
    assert level.read_text() == "manual\n" and Path("clocks").read_text() == "0 1980\n0 free\n"


def compile_against(*folders):
    includes = [word for folder in folders for word in ("-isystem", folder)]
    source = ROOT / "tests" / "metrics" / "abi.cc"
    return run("g++", "-std=c++17", "-fsyntax-only", "-I", ROOT / "src", *includes, source).stderr


def test_our_declarations_match_cuptis_headers():
    assert "checked PM sampling" in compile_against(configured("CUPTI_INCLUDE_DIR"))


@pytest.mark.full
def test_our_declarations_match_nvml_and_cuda_12():
    assert "checked NVML" in compile_against(conda_tool("nvml13/targets/*/include"))
    notes = compile_against(conda_tool("cupti12.8/targets/*/include"))
    assert "checked NVML" in notes and "checked PM sampling" in notes
    library = conda_tool("cupti12.8/targets/*/lib/libcupti.so.12")
    chips = ["--architecture", "GA100,AD102,GH100"]
    for name in ("summary", "throughput", "memory"):
        assert check(name, *chips, env={"TUTTI_CUPTI": str(library)}).stdout.count("PASS") == 3
