"""Under the default options, a program gives the output and status that it gives alone."""

import resource
import signal
import sys
from pathlib import Path

import pytest
from support import ROOT, built, installed, lacking, profile, run


@pytest.fixture
def unharmed(sampler):
    def compare(*command, status=0, **options):
        alone = run(*command, status=status, **options)
        status = 128 - status if status < 0 else status
        report = profile("-q", *command, status=status, before=sampler, **options)
        assert report.stdout == alone.stdout != ""
        assert [line for line in report.stderr.splitlines() if not line.startswith("tutti: ")] == (
            alone.stderr.splitlines()
        )
        assert set(report.diagnostics()) <= {"unfinished", "binary_unreadable", "sandboxed"}
        return report

    return compare


@pytest.mark.parametrize("allocator", ["libjemalloc.so.2", "libtcmalloc_minimal.so.4"])
def test_other_allocators(unharmed, allocator):
    path = next(Path("/usr/lib").glob(f"*/{allocator}"), None) or lacking(allocator)
    report = unharmed(built("awkward"), "allocate", env={"LD_PRELOAD": str(path)})
    assert report.counts("os")["pthread_join"] >= 1
    run("gcc", ROOT / "tests/programs/awkward.c", path, "-pthread")
    unharmed("./a.out", "allocate")


@pytest.mark.parametrize("sanitizer", ["address", "address -static-libasan"])
def test_sanitizers(unharmed, sanitizer):
    run("gcc", *f"-fsanitize={sanitizer}".split(), ROOT / "tests/programs/awkward.c", "-pthread")
    unharmed("./a.out", "allocate", env={"ASAN_OPTIONS": "detect_leaks=1"})
    script = "echo $ASAN_OPTIONS"
    seen = profile("sh", "-c", script, env={"ASAN_OPTIONS": "exitcode=9"}).stdout
    assert set(seen.strip().split(":")) == {"exitcode=9", "verify_asan_link_order=0"}


def test_a_parallel_make(unharmed):
    for n in range(12):
        Path(f"p{n}.c").write_text(f"int f{n}(void) {{ return {n}; }}\n")
    objects = " ".join(f"p{n}.o" for n in range(12))
    Path("Makefile").write_text(f"all: {objects}\n\tcat $^ | cksum\n")
    report = unharmed(installed("make"), "-sBj8", "CC=gcc")
    assert report.value("SELECT count(*) FROM tracks WHERE kind = 'process' AND name = 'cc1'") == 12


def test_a_pipeline(unharmed):
    report = unharmed("sh", "-c", "yes | head -n 3000000 | gzip | gzip -d | sort | uniq -c")
    assert report.value("SELECT count(*) FROM links WHERE kind = 'wakeup'") > 0


def test_python(unharmed):
    script = """if True:
        import asyncio, concurrent.futures as futures
        for Pool in (futures.ThreadPoolExecutor, futures.ProcessPoolExecutor):
            with Pool(4) as pool: print(sum(pool.map(sum, [range(10**6)] * 8)))
        print(asyncio.run(asyncio.sleep(0.01, 'slept')))"""
    assert unharmed(sys.executable, "-c", script).counts("os")["epoll_wait"] >= 1


def test_node(unharmed):
    script = """const {Worker} = require('worker_threads');
        console.log(require('child_process').execSync('echo child').toString());
        new Worker('let x = 0; for (let i = 0; i < 2e8; i++) x ^= i; console.log(x)', {eval: true})
            .on('exit', () => { process.exitCode = 3; });"""
    unharmed(installed("node"), "-e", script, status=3)


def test_java(unharmed):
    Path("Main.java").write_text("""public class Main { public static void main(String[] a) {
        System.out.println(java.util.stream.LongStream.range(0, 5000000).parallel()
            .mapToObj(Long::toString).mapToLong(String::length).sum());
        try { a = null; a[0] = ""; } catch (NullPointerException e) { System.exit(4); } } }""")
    unharmed(installed("java"), "Main.java", status=4)


def test_two_thousand_threads_with_few_descriptors(unharmed):
    limit = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (1024, 1024))}
    report = unharmed(built("awkward"), "crowd", **limit)
    assert report.value("SELECT count(*) FROM tracks WHERE kind = 'thread'") == 2001
    assert report.counts("os")["pthread_barrier_wait"] >= 1999


def test_cancellation(unharmed):
    assert unharmed(built("awkward"), "cancel").stdout == "300\n"


def test_a_handler_that_raises_again(unharmed):
    unharmed(built("awkward"), "abort", status=-signal.SIGABRT)


def test_exec_in_a_loop(unharmed):
    report = unharmed(built("awkward"), "exec_loop", 300)
    assert report.value("SELECT count(*) FROM tracks WHERE kind = 'process'") == 301


def test_a_coroutines_stack(unharmed):
    report = unharmed(built("awkward"), "coroutine")
    assert report.share(lambda stack: "run_on_small_stack" in stack) > 0.5


def test_a_handler_for_the_timers_signal(unharmed):
    report = unharmed(built("awkward"), "own_sigurg")
    assert report.share(lambda stack: "case_own_sigurg" in stack) > 0.5


def test_that_handler_outlasts_a_vfork(unharmed):
    script = """if True:
        import os, signal, subprocess
        signal.signal(signal.SIGURG, lambda *_: print('urgent'))
        subprocess.run(['true'])
        os.kill(os.getpid(), signal.SIGURG)"""
    unharmed(sys.executable, "-c", script)


@pytest.mark.parametrize("case", ["robust", "guarded_coroutine"])
def test_rare_locks_and_stacks(unharmed, case):
    unharmed(built("awkward"), case)


def test_a_sandbox(unharmed):
    assert unharmed(built("awkward"), "sandbox").diagnostics() == {"sandboxed": 1}


def test_a_c11_thread_that_blocks_all_signals(unharmed):
    report = unharmed(built("awkward"), "blocked_c11_thread")
    assert report.share(lambda stack: "work_with_signals_blocked" in stack) > 0.5


def test_threadsanitizer_still_sees_the_order_of_locks(sampler):
    run("gcc", "-fsanitize=thread", ROOT / "tests/programs/awkward.c", "-pthread")
    report = profile("setarch", "-R", "./a.out", "lock_order", status=66, before=sampler)
    assert "lock-order-inversion" in report.stderr
