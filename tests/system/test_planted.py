"""The analysis of real programs. scripts/bench measures how well it predicts their times."""

import json
import os
import sys
from pathlib import Path

import pytest
from scenes import analyze, critical_times, kinds_found, table
from support import BUILD, ROOT, Report, built, needs_perf, profile, run, tutti

sys.path.append(str(ROOT / "bench"))
from planted_suite import SUITE, Planted

FINDINGS = {
    "threads lock": "lock_contention",
    "opencl host": "slow_host",
    "opencl input": "input_starvation",
    "python gil": "gil_contention",
    "python lock": "lock_contention",
}


def record(program, case, *options, factor=1, **more):
    profile(*options, *Planted(program, case).command(BUILD, 24, factor), **more)
    return Report()


@pytest.mark.parametrize("planted", SUITE, ids=str)
def test_the_planted_bottleneck_tops_the_path(planted):
    if planted.case in ("stdio", "futex", "openmp"):
        needs_perf()  # the timer's samples are too coarse for waits so short
    if planted.program == "opencl":
        run(*planted.command(BUILD, 1, 1))  # fills the driver's cache of kernels
    report = record(planted.program, planted.case)
    answer = analyze(report.path, "--what-if", f"{planted.culprit}=0.5")
    assert "planted" in answer["critical_path"][0]["label"]
    assert answer["predicted_ns"] < answer["recorded_ns"] == report.meta("duration")
    assert sum(critical_times(report.path).values()) == answer["recorded_ns"]
    if kind := FINDINGS.get(str(planted)):
        (finding,) = [each for each in answer["findings"] if each["kind"] == kind]
        assert "planted" in finding["detail"]


@pytest.mark.parametrize("program", ["threads", "python"])
def test_coming_sooner_to_a_busy_lock_gains_nothing(program):
    def share_left():
        answer = analyze(record(program, "lock").path, "--what-if", "decoy=0.1")
        return answer["predicted_ns"] / answer["recorded_ns"]

    # A thread that the machine holds up finds the lock free, and then it was not a busy lock.
    assert any(share_left() > 0.85 for _ in range(4))


def test_a_thread_does_not_hold_the_gil_while_it_joins():
    Path("join.py").write_text(
        "import threading, time\n"
        "def planted():\n"
        "    end = time.thread_time() + 0.04\n"
        "    while time.thread_time() < end:\n"
        "        sum(range(2000))\n"
        "for _ in range(25):\n"
        "    threads = [threading.Thread(target=time.sleep, args=(0.012,)) for _ in range(2)]\n"
        "    threads.append(threading.Thread(target=planted))\n"
        "    for act in (threading.Thread.start, threading.Thread.join):\n"
        "        for thread in threads:\n"
        "            act(thread)\n"
    )
    profile("/usr/bin/python3", "join.py")
    assert not analyze("r.tutti", "--what-if", "planted=0.5")["path_changes"]


def test_the_examples_fault_is_found_and_its_mending_shown():
    faulty = profile("--dependency-analysis", built("pipeline"))
    assert "Critical path of the steady steps" in faulty.stderr and "x frame" in faulty.stderr
    assert {"needless_sync", "launch_bound"} & set(kinds_found(analyze("r.tutti")))
    os.rename("r.tutti", "before.tutti")
    profile(built("pipeline"), "--batched")
    diff = json.loads(tutti("diff", "-f", "json", "before.tutti", "r.tutti").stdout)
    (launches,) = [row for row in diff["changes"] if row["Name"] == "clEnqueueNDRangeKernel"]
    assert (diff["per"], launches["Count Before"], launches["Count After"]) == ("step", 360, 1)


def test_a_late_host_is_placed_by_its_range():
    run(*Planted("opencl", "host").command(BUILD, 1, 1))
    rows = table(record("opencl", "host").path, "gpu_idle_sum")
    assert (rows[0]["Cause"], rows[0]["Range"]) in [("host late", "planted"), ("host late", "step")]


def test_a_late_host_is_placed_by_its_python_line():
    Path("late.py").write_text(
        "import pyopencl as cl\n"
        "queue = cl.CommandQueue(context := cl.Context(cl.get_platforms()[0].get_devices()))\n"
        "buffer = cl.Buffer(context, cl.mem_flags.READ_WRITE, 8)\n"
        "for _ in range(5):\n"
        "    cl.enqueue_copy(queue, buffer, bytes(8))\n"
        "    sum(range(3_000_000))\n"
    )
    profile("/usr/bin/python3", "late.py")
    assert table("r.tutti", "gpu_idle_sum")[0]["Host"] == "<module> (late.py:6)"


def test_functions_are_compared():
    os.rename(record("threads", "flag").path, "before.tutti")
    record("threads", "flag", factor=3)
    rows = json.loads(tutti("diff", "-f", "json", "before.tutti", "r.tutti").stdout)["changes"]
    function = next(row for row in rows if row["Kind"] == "function")
    assert function["Name"].startswith("planted_function") and function["Verdict"] == "slower"


def test_too_many_threads_and_a_quota():
    needs_perf()
    hogs = "for i in 1 2 3 4; do sh -c 'i=0; while [ $i -lt 60000 ]; do i=$((i+1)); done' & done"
    one_cpu = ["taskset", "-c", str(min(os.sched_getaffinity(0)))]
    profile(*one_cpu, "sh", "-c", hogs + "; wait", env={"TUTTI_SYSFS": "sys"})
    assert kinds_found(analyze("r.tutti"))[0] == "cpu_oversubscription"

    counts = [Path("sys/fs/cgroup/cpu.stat"), Path("sys/fs/cgroup/cpu/cpu.stat")]
    counts[1].parent.mkdir(parents=True)
    for path in counts:
        path.write_text("nr_throttled 1\nthrottled_usec 5\n")
    throttle = f"; wait; sed -i 's/usec 5/usec 9000005/' {counts[0]} {counts[1]}"
    report = profile(*one_cpu, "sh", "-c", hogs + throttle, env={"TUTTI_SYSFS": "sys"})
    assert report.meta("cpu_throttled") in (9 * 10**9, 18 * 10**9)
    assert kinds_found(analyze("r.tutti"))[0] == "cpu_throttling"


def test_a_program_that_sleeps_or_is_killed():
    profile("sleep", "0.2")
    answer = analyze("r.tutti")
    assert (answer["verdict"], answer["findings"][0]["name"]) == ("io", "nanosleep")
    profile("timeout", "-s", "KILL", "0.3", "sleep", "9", status=137)
    assert sum(critical_times("r.tutti").values()) == Report().meta("duration")


def test_a_join_is_linked_even_if_it_need_not_wait():
    report = record("threads", "join", "--osrt-threshold", "1ms")
    joins = "SELECT count(*) FROM links JOIN spans ON id = to_id WHERE name = 'pthread_join'"
    assert report.value(joins) == 3 * 24


def test_a_long_wait_with_no_link_is_crossed_without_perf():
    Path("future.cc").write_text(
        "#include <ctime>\n#include <future>\n"
        "void planted() { while (clock() < 400000) for (volatile int i = 0; i < 1e5; i++); }\n"
        "int main() {\n"
        "    std::promise<void> done;\n"
        "    std::thread([&] { planted(); done.set_value(); pause(); }).detach();\n"
        "    done.get_future().get();\n"
        "}\n"
    )
    run("g++", "-include", "unistd.h", "-pthread", "-o", "future", "future.cc")
    profile("./future", before=[built("without_perf")])
    answer = analyze("r.tutti")
    assert "planted" in answer["critical_path"][0]["label"]
    assert answer["inferred_ns"] > answer["recorded_ns"] / 2


def test_threads_that_join_the_same_one_do_not_contend():
    Path("join.py").write_text(
        "import threading, time\n"
        "(worker := threading.Thread(target=time.sleep, args=(0.3,))).start()\n"
        "for _ in range(3):\n"
        "    threading.Thread(target=worker.join).start()\n"
        "time.sleep(0.05)\n"
        "worker.join()\n"
    )
    profile("/usr/bin/python3", "join.py")
    assert kinds_found(analyze("r.tutti")) == ["sleep"]


def test_a_named_semaphore_links_processes():
    Path("post.py").write_text(
        "import multiprocessing, time\n"
        "def post(semaphore):\n"
        "    time.sleep(0.2)\n"
        "    semaphore.release()\n"
        "    time.sleep(0.05)\n"
        "if __name__ == '__main__':\n"
        "    context = multiprocessing.get_context('spawn')\n"
        "    context.Process(target=post, args=(semaphore := context.Semaphore(0),)).start()\n"
        "    semaphore.acquire()\n"
    )
    ends = profile("/usr/bin/python3", "post.py").rows(
        "SELECT a.pid != b.pid, i.name FROM links JOIN spans s ON s.id = to_id "
        "JOIN instants i ON i.id = from_id JOIN tracks a ON a.id = i.track_id "
        "JOIN tracks b ON b.id = s.track_id WHERE s.name = 'sem_wait' AND s.dur > 1e8"
    )
    assert ends == [(1, "sem_post")]
