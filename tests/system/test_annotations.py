"""tutti.h, and through it the probe's core."""

import csv
import io
import re
import resource

import pytest
from support import APIS_ONLY, PROBE, RANGES, ROOT, built, installed, profile, run, tutti


def record(case, *arguments, **options):
    return profile(built("annotations"), case, *arguments, **options)


def test_ranges_marks_counters_and_threads():
    report = profile(*APIS_ONLY, built("annotations"), "basics")
    threads = "tracks row ON row.id = track_id JOIN tracks thread ON thread.id = row.parent_id"
    assert report.rows(
        f"SELECT s.name, depth, thread.name, thread.tid = thread.pid FROM {RANGES} s "
        f"JOIN {threads} ORDER BY ts"
    ) == [
        ("outer", 0, "annotations", 1),
        ("across", 0, "annotations", 1),
        *[("inner", 1, "annotations", 1)] * 3,
        ("in helper", 0, "helper", 0),
    ]
    ends = dict(report.rows("SELECT name, ts + dur FROM spans"))
    assert ends["in helper"] <= ends["across"] <= ends["outer"]
    assert report.rows("SELECT name, kind, source FROM instants") == [("moment", "mark", "nvtx")]
    assert report.column("SELECT value FROM counters ORDER BY ts") == [0.5, 1.5, 2.5]
    assert report.diagnostics() == {}


@pytest.mark.parametrize("clock", ["", "system"])
def test_times_agree_with_the_programs_own_clock(clock):
    report = record("timed", env={"TUTTI_CLOCK": clock})
    origin = report.meta("origin_monotonic_raw")
    spans = report.rows(f"SELECT ts, ts + dur FROM {RANGES} ORDER BY ts")
    for (start, end), line in zip(spans, report.stdout.splitlines(), strict=True):
        a, b, c, d = (int(word) - origin for word in line.split())
        assert a - 2000 <= start <= b + 2000 and c - 2000 <= end <= d + 2000


def test_odd_names_are_kept_and_every_output_stays_valid():
    report = profile(*APIS_ONLY, built("annotations"), "names")
    names = ["", "", r"bad\xff\xc3", "=cmd()", 'a,"b"\nc', "\x1b[2Jred", "日本語"]
    names += ["x" * 100_000, "y" * 262_144]
    assert report.column("SELECT name FROM spans ORDER BY ts") == names
    assert report.diagnostics() == {"null_name": 1, "invalid_utf8": 1, "name_truncated": 1}
    assert [e["name"] for e in report.export()["traceEvents"] if e["ph"] == "X"] == names

    csv.field_size_limit(1 << 20)
    text = tutti("query", "-f", "csv", report.path, "SELECT name FROM spans ORDER BY ts").stdout
    guarded = [["'=cmd()" if name == "=cmd()" else name] for name in names]
    assert list(csv.reader(io.StringIO(text)))[1:] == guarded
    assert "\x1b" not in report.stderr + tutti("stats", report.path).stdout


def test_names_of_every_length_are_copied_exactly():
    expected = [chr(ord("a") + n % 26) * n for n in range(200) for _ in range(2)]
    found = record("lengths").column("SELECT name FROM spans WHERE kind = 'range' ORDER BY id")
    assert found == expected


def test_unbalanced_ends_are_counted_and_printed():
    report = record("unbalanced")
    assert report.counts() == {"fine": 1, "ended twice": 1}
    assert report.diagnostics() == {"unbalanced_pop": 2, "unbalanced_end": 1}
    assert "[unbalanced_pop: 2]" in report.stderr


def test_any_depth_is_kept():
    report = record("deep")
    found = report.rows("SELECT depth, unfinished FROM spans WHERE kind = 'range' ORDER BY id")
    assert found == [(depth, depth < 10_000) for depth in range(20_000)]


def test_many_distinct_names():
    report = record("distinct", 300_000)
    assert report.value("SELECT count(DISTINCT name) FROM spans WHERE kind = 'range'") == 300_000


def test_thousands_of_threads_with_few_descriptors():
    report = record(
        "threads", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64))
    )
    assert report.counts() == {"brief": 19_000}
    assert report.diagnostics() == {}


def test_signal_handlers_may_interrupt_a_write():
    report = record("handlers")
    in_main, in_handlers = map(int, report.stdout.split())
    counts = report.counts()
    assert counts["main"] == in_main
    assert counts["handler"] + report.diagnostics().get("dropped", 0) == in_handlers
    assert "NVTX (signal handlers)" in report.column("SELECT name FROM tracks")
    assert report.value("SELECT sum(unfinished) FROM spans") == 0


def test_a_handler_may_fork_in_the_middle_of_a_write():
    assert record("fork_in_handler").counts()["child"] == 30


def test_a_handler_may_jump_out_of_a_write():
    assert record("jump_from_handler").counts()["later"] == 1000


def test_a_threads_destructor_may_end_a_range():
    report = record("thread_destructor")
    assert (report.counts(), report.diagnostics()) == ({"whole thread": 1}, {})


def test_a_program_may_lower_its_address_space():
    assert record("lowered_address_space").counts() == {"kept": 500_000}


def test_a_fork_without_descriptors_has_its_losses_counted():
    assert record("fork_without_descriptors").diagnostics() == {"no_buffer": 100}


def test_dropping_accounts_for_every_range_and_ends_those_that_it_keeps():
    report = profile(*APIS_ONLY, "--on-full", "drop", built("annotations"), "churn")
    lost = report.diagnostics()
    assert list(lost) == ["dropped"]
    assert sum(report.counts().values()) + lost["dropped"] == 400 * 3001 + 1


def test_errno_is_kept_and_no_descriptor_is_needed():
    assert record("errno_and_descriptors").counts() == {"kept": 1_000_000}


def test_an_annotated_program_runs_without_tutti():
    assert run(built("annotations"), "basics").stderr == ""


def test_a_source_that_is_off_records_nothing():
    assert profile("-t", "opencl", built("annotations"), "basics").counts() == {}


@pytest.mark.parametrize(
    "compiler", ["gcc -xc -std=c89", "g++ -xc++ -std=c++11", "gcc -xc -no-pie"]
)
def test_the_header_serves_c_and_cpp(compiler):
    source = '#include <tutti.h>\nint main(void) { tutti_range_push("x"); return 0; }\n'
    strict = ["-Wall", "-Wextra", "-Wpedantic", "-Werror", f"-I{ROOT / 'include'}"]
    run(*compiler.split(), *strict, "-", "-ldl", input=source)
    assert profile("./a.out").counts() == {"x": 1}
    run(*compiler.split(), *strict, "-DTUTTI_DISABLE", "-", input=source)
    assert profile("./a.out").counts() == {}


def test_the_probe_needs_only_an_old_libc_and_exports_only_hooks():
    listing = run(installed("objdump"), "-pT", PROBE).stdout
    assert set(re.findall(r"NEEDED\s+(\S+)", listing)) <= {
        "libc.so.6",
        "libdl.so.2",
        "libpthread.so.0",
    }
    assert max(int(minor) for minor in re.findall(r"GLIBC_2\.(\d+)", listing)) <= 28
    imported = set(re.findall(r"\*UND\*.* (\w+)$", listing, re.M))
    assert not imported & {"malloc", "calloc", "pthread_create", "pthread_mutex_lock", "exit"}
    exported = set(re.findall(r" \.(?:text|data|bss).* (\w+)$", listing, re.M))
    hooks = {
        name
        for name in exported
        if re.match("f?exec|posix_spawn|system$|popen$|(_*secure_)?getenv$", name)
    }
    hooks |= set(re.findall(r"X\((\w+),", (ROOT / "src/wire/os_calls.h").read_text()))
    assert exported - hooks == {
        "dlclose",
        "mprotect",
        "prctl",
        "pthread_condattr_setclock",
        "pthread_create",
        "pthread_sigmask",
        "thrd_create",
        "sigprocmask",
        "sigaction",
        "signal",
        "InitializeInjection",
        "InitializeInjectionNvtx2",
        "cuptiActivityRegisterCallbacks",
        "cuptiSubscribe",
        "cuptiSubscribe_v2",
        "tutti_cuda_complaint_v1",
        "clGetLayerInfo",
        "clInitLayer",
        *(f"ncclProfiler_v{version}" for version in range(3, 7)),
        "tutti_get_annotations_v1",
        "tutti_get_capture_v1",
        "tutti_join_v1",
        "tutti_leave_v1",
        "tutti_vulkan_negotiate_v1",
    }
