"""Python's stacks: sampled from outside, and among native frames."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from pythons import PYTHON, interpreter, line_of, on_every_version, program, stacks
from support import ROOT, TUTTI, Report, conda_tool, needs_root, profile, run, tutti, wait_until

ONLY_SAMPLES = ["-s", "none", "-t", "none"]
SAMPLES = "samples JOIN tracks ON tracks.id = track_id WHERE source = 'python'"
SPIN = """
import time
def spin(_):
    end = time.thread_time() + 0.3
    while time.thread_time() < end:
        sum(range(2000))
def outer():
    sorted([1], key=spin)
outer()
"""


def usual_stacks(report):
    frames = stacks(report)
    by_weight = f"SELECT tid, stack_id FROM {SAMPLES} GROUP BY 1, 2 ORDER BY sum(weight)"
    return {tid: frames[stack] for tid, stack in report.rows(by_weight)}


def check_parked(report):
    sampled, expected = usual_stacks(report), json.loads(report.stdout)
    assert len(expected) == 9
    for tid, stack in expected.items():
        assert sampled[int(tid)] == tuple(map(tuple, stack))


@on_every_version
def test_a_sampled_stack_is_what_traceback_reports(version):
    check_parked(profile(*ONLY_SAMPLES, interpreter(version), program("parked")))


@on_every_version
def test_threads_that_seldom_run_are_followed(version):
    report = profile(*ONLY_SAMPLES, interpreter(version), program("stirring"))
    frames, lines = stacks(report, "function, line"), {}
    for tid, stack in report.rows(f"SELECT tid, stack_id FROM {SAMPLES} GROUP BY 1, 2"):
        if frames[stack][-1][0] == "wait":
            lines.setdefault(tid, set()).update(n for name, n in frames[stack] if name == "idle")
    both = {line_of("stirring", f"gates[{index}].wait()") for index in (0, 1)}
    assert list(lines.values()).count(both) == 40


def test_weights_add_up_to_the_time_at_any_frequency():
    for frequency in (50, 1000):
        options = ["--python-sampling-frequency", frequency]
        report = profile(*ONLY_SAMPLES, *options, PYTHON, "-Sc", "import time; time.sleep(0.3)")
        ((least, total, length),) = report.rows(
            f"SELECT min(weight), sum(weight), max(ts) - min(ts) FROM {SAMPLES}"
        )
        assert least == 1e9 / frequency and length > 0.2e9
        assert abs(total - length) < 0.1 * length + 2 * least
        assert set(report.column(f"SELECT samples.unit FROM {SAMPLES}")) == {"ns"}
    report = profile("--python-sampling", "false", PYTHON, "-Sc", SPIN)
    assert report.value("SELECT count(*) FROM stacks WHERE language = 'python'") == 0


def test_depth_keeps_the_innermost_frames():
    report = profile(*ONLY_SAMPLES, "--python-backtrace-depth", 3, PYTHON, program("parked"))
    sampled = usual_stacks(report)
    for tid, stack in json.loads(report.stdout).items():
        assert sampled[int(tid)] == (("[truncated]", None, None), *map(tuple, stack[-3:]))


def embedding(*options):
    source = ROOT / "tests" / "programs" / "embedded_python.c"
    run("gcc", "-o", "app", source, *options)
    return "./app"


def configured(*names):
    source = "import sys, sysconfig; print(*sysconfig.get_config_vars(*sys.argv[1:]), sep='\\n')"
    return run(PYTHON, "-c", source, *names).stdout.splitlines()


def renamed():
    return shutil.copy(PYTHON, "./train model")


def in_a_venv():
    run(PYTHON, "-m", "venv", "--without-pip", "venv")
    return "venv/bin/python"


def linked():
    return embedding("-l:" + configured("INSTSONAME")[0])


def loaded_later():
    return embedding(f'-DLIBRARY="{configured("INSTSONAME")[0]}"')


@pytest.mark.parametrize("make", [renamed, in_a_venv, linked, loaded_later])
def test_python_is_found_wherever_it_is(make):
    report = profile("-s", "none", "--python-functions-trace", "all", make(), program("parked"))
    check_parked(report)
    assert report.counts("python")["__main__.park"] == 9


def test_a_python_that_exports_nothing_is_only_sampled():
    folder, library, needed = configured("LIBPL", "LIBRARY", "LOCALMODLIBS")
    app = embedding("-no-pie", f"{folder}/{library}", *needed.split(), "-lm")
    report = profile("-s", "none", app, "-Sc", SPIN)
    assert report.diagnostics() == {"python_only_sampled": 1}
    assert [name for name, *_ in usual_stacks(report).popitem()[1]] == ["<module>", "outer", "spin"]

    run("strip", app)
    report = profile("-s", "none", app, "-Sc", SPIN)
    assert report.diagnostics() == {"unknown_python": 1}
    assert report.value("SELECT count(*) FROM samples") == 0


def check_only_native(python, name, sampler):
    options = ["--python-functions-trace", "all", "--python-backtrace"]
    report = profile(*options, python, "-Sc", SPIN, before=sampler)
    assert f"{name} gets only native stacks" in report.stderr
    assert report.value("SELECT count(*) FROM stacks WHERE language = 'python'") == 0
    assert report.share(lambda stack: "_PyEval_EvalFrameDefault" in stack) > 0.5


def test_a_newer_python_gets_native_stacks_and_a_note(sampler):
    image = bytearray(Path(PYTHON).read_bytes())
    version = int(run(PYTHON, "-c", "import sys; print(sys.hexversion)").stdout)
    (symbol,) = (
        s for s in run("nm", "-D", PYTHON).stdout.splitlines() if s.endswith(" Py_Version")
    )
    offset = int(symbol.split()[0], 16) % 0x1000
    places = range(offset, len(image), 0x1000)
    (place,) = (at for at in places if image[at : at + 8] == version.to_bytes(8, "little"))
    image[place + 2] = 40
    Path("future").write_bytes(image)
    Path("future").chmod(0o755)
    check_only_native("./future", "Python 3.40", sampler)


@pytest.mark.full
def test_an_older_python_gets_native_stacks_and_a_note():
    check_only_native(conda_tool("python3.7/bin/python"), "is older, or has no symbols,", [])


def check_attached(command):
    source = "import time\ndef rest():\n    print(flush=True); time.sleep(100)\nrest()"
    with subprocess.Popen([*command, "-Sc", source], stdout=subprocess.PIPE) as process:
        try:
            process.stdout.readline()
            children = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text()
            pid = int(children or process.pid)
            tutti("profile", "-o", "r", "-s", "none", "--pid", pid, "--duration", "200ms")
        finally:
            process.kill()
    assert usual_stacks(Report()) == {pid: (("<module>", "<string>", 4), ("rest", "<string>", 3))}


@on_every_version
def test_a_running_program_is_sampled_also_in_a_container(version):
    needs_root()
    check_attached([interpreter(version)])
    Path("r.tutti").unlink()
    check_attached(["unshare", "--pid", "--kill-child", interpreter(version)])


@on_every_version
def test_forks_and_execs_are_sampled_each_as_itself(version):
    source = """
import os, sys, time
def child(): time.sleep(0.2)
def parent(): os.wait()
if os.fork() == 0:
    child()
    source = "import time\\ndef new(): time.sleep(0.2)\\nnew()"
    os.execv(sys.executable, [sys.executable, "-Sc", source])
parent()
"""
    report = profile("-t", "none", interpreter(version), "-Sc", source)
    found = report.rows(
        "SELECT function, count(DISTINCT process_id), min(process_id), min(tid = pid) "
        f"FROM stacks, {SAMPLES} AND stacks.id = stack_id "
        "AND function IN ('parent', 'child', 'new') AND file = '<string>' GROUP BY 1 ORDER BY 3"
    )
    assert found == [("parent", 1, 1, 1), ("child", 1, 2, 1), ("new", 1, 3, 1)]
    before_the_exec = f"FROM stacks, {SAMPLES} AND stacks.id = stack_id AND process_id = 2"
    assert report.column(f"SELECT file {before_the_exec} AND file LIKE '%importlib%'") == []


def test_a_process_that_may_not_be_read_is_reported(public):
    needs_root()
    source = "import os, time; os.setuid(65533); os.fork() or time.sleep(0.3); os._exit(0)"
    without_ptrace = ["setpriv", "--bounding-set", "-sys_ptrace"]
    command = [public / "bin" / "tutti", "profile", "-o", "r", "-s", "none", PYTHON, "-Sc", source]
    assert "may not read the process" in run(*without_ptrace, *command).stderr


def in_order(names, stack):
    rest = iter(stack)
    return all(name in rest for name in names)


@on_every_version
def test_cpu_samples_have_approximate_python_frames_in_their_places(version, sampler):
    with open(interpreter(version), "rb") as file:  # so that reading its symbols holds up a pass
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    report = profile(interpreter(version), "-Sc", SPIN, before=sampler)
    frames = stacks(report, "function, module, language")
    found = [frames[s] for s in report.column("SELECT stack_id FROM samples WHERE source = 'cpu'")]
    spin, outer, module = (
        (name, "python (approximate)", "python") for name in ("spin", "outer", "<module>")
    )

    def is_in_place(stack):
        return (
            in_order([module, outer, spin], stack)
            and stack.index(module) > 2
            and stack.index(spin) > stack.index(outer) + 1
            and "_PyEval_EvalFrameDefault" not in [name for name, *_ in stack[: stack.index(spin)]]
        )

    mixed = [stack for stack in found if spin in stack]
    assert len(mixed) > 0.6 * len(found)
    assert sum(map(is_in_place, mixed)) > 0.9 * len(mixed)  # not those from just before it began


@on_every_version
def test_os_calls_have_exact_python_frames(version):
    options = ["-s", "none", "--python-backtrace", "--python-sampling", "false"]
    report = profile(*options, interpreter(version), program("parked"))
    frames = stacks(report, "function, file, line, module")
    by_length = "spans JOIN tracks ON tracks.id = track_id WHERE spans.kind = 'os' ORDER BY dur"
    longest = dict(report.rows(f"SELECT tid, stack_id FROM {by_length}"))
    for tid, expected in json.loads(report.stdout).items():
        stack = frames[longest[int(tid)]]
        python = [list(frame[:3]) for frame in stack if frame[3] == "python"]
        is_cut = len(expected) > 900
        assert (stack[0][0] == "[truncated]") == is_cut
        assert python == (expected[-max(len(python), 100) :] if is_cut else expected)
        assert "_PyEval_EvalFrameDefault" not in [frame[0] for frame in stack]
        assert stack[-1][3] != "python" and (is_cut or stack[0][3] != "python")


def test_device_calls_and_allocations_have_exact_python_frames():
    options = ["-s", "none", "--python-backtrace=opencl", "--gpu-memory-usage"]
    report = profile(*options, PYTHON, program("launching"))
    frames = stacks(report, "function, line, module")

    def own_frames(stack):
        return [(name, line) for name, line, module in frames[stack] if module == "python"]

    finish = report.column("SELECT stack_id FROM spans WHERE name = 'clFinish' ORDER BY ts")[0]
    lines = ("step()", "sorted([1], key=finish)", "queue.finish()")
    numbers = [line_of("launching", text) for text in lines]
    assert own_frames(finish) == list(zip(["<module>", "step", "finish"], numbers, strict=True))
    names = [name for name, *_ in frames[finish]]
    assert names.index("finish") > names.index("step") + 1

    pools = "instants JOIN tracks ON tracks.id = track_id WHERE stack_id IS NOT NULL"
    allocations = report.rows(
        f"SELECT tracks.name, stack_id FROM {pools} AND instants.name LIKE '%Buffer%'"
    )
    line = line_of("launching", "return cl.Buffer(context, flags, 4096)")
    assert len({pool for pool, _ in allocations}) == 2
    assert {own_frames(stack)[-1] for _, stack in allocations} == {("allocate", line)}


def test_a_call_that_never_returns_has_its_python_frames():
    source = "import time\ndef hang():\n    print(flush=True); time.sleep(100)\nhang()"
    command = [TUTTI, "profile", "-o", "r", "--python-backtrace", PYTHON, "-Sc", source]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as recorder:
        try:
            recorder.stdout.readline()
            asleep = f"SELECT coalesce(sum(weight), 0) > 6e8 FROM {SAMPLES}"
            wait_until(lambda: Report().value(asleep))
        finally:
            recorder.terminate()
    frames = Report().frames()
    stack = Report().value("SELECT stack_id FROM spans WHERE unfinished AND kind = 'os'")
    assert in_order(["<module>", "hang"], frames[stack])


def test_an_exported_trace_gives_the_same_functions(sampler):
    report = profile(PYTHON, "-Sc", SPIN, before=sampler)
    tutti("export", "-o", "r.json", report.path)
    assert Report("r.json").stats("python_sum") == report.stats("python_sum") != []
