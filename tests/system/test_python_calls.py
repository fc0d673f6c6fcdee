"""Python's functions, its GIL and its collector."""

import json
import pstats
from pathlib import Path

import pytest
from pythons import PYTHON, interpreter, line_of, on_every_version, on_every_version_but, program
from support import RANGES, ROOT, conda_tool, profile, run

QUIET = ["-s", "none", "-t", "none", "--python-sampling", "false"]
POOL = ROOT / "bench" / "workloads" / "pool.py"
CALLS = "spans JOIN tracks ON tracks.id = track_id WHERE spans.kind = 'python'"

WITNESS = """
import json, sys
sys.path.insert(0, sys.argv[1])
import calling
calls, depth = [], 0
def witness(frame, event, _):
    global depth
    if event == "call":
        calls.append((depth, frame.f_code.co_name, frame.f_code.co_firstlineno))
    depth += (event == "call") - (event == "return")
sys.setprofile(witness)
calling.main()
sys.setprofile(None)
print(json.dumps(calls))
"""


def traced(selection, *command, threshold=0, **options):
    words = ["--python-functions-trace", selection, "--python-functions-threshold", threshold]
    return profile(*QUIET, *words, *command, **options)


@on_every_version
def test_calls_nest_as_a_profile_function_sees_them(version):
    python = interpreter(version)
    expected = json.loads(run(python, "-Bc", WITNESS, program("calling").parent).stdout)
    report = traced("module:__main__", python, program("calling"))
    found = report.rows(
        f"SELECT depth - 1, function, line FROM stacks, {CALLS} AND stacks.id = stack_id "
        "AND tid = pid ORDER BY spans.id"
    )
    assert found[[name for _, name, _ in found].index("main") :] == list(map(tuple, expected))
    assert report.counts("python")["__main__.Shape.area.<locals>.local"] == 20
    of_thread = report.rows(
        f"SELECT depth, spans.name FROM {CALLS} AND tid != pid ORDER BY spans.id"
    )
    assert of_thread == [
        (depth, f"__main__.{name}")
        for depth, name in [
            (0, "catches"),
            (1, "passes_on"),
            (2, "fails"),
            (3, "leaf"),
            (1, "leaf"),
        ]
    ]
    assert report.diagnostics() == {}


@on_every_version
@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_a_pool_keeps_all_its_tasks(version, method):
    report = traced("module:__main__", interpreter(version), POOL, method, threshold=80000)
    assert report.counts("python")["__main__.task"] == 200
    assert report.counts("python")["__main__.main"] == 1
    tasks = "name = '__main__.task' AND (unfinished OR dur < 80000)"
    assert report.value(f"SELECT count(*) FROM spans WHERE {tasks}") == 0


@pytest.mark.full
@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_the_nvtx_package(method):
    report = profile(conda_tool("python-nvtx/bin/python"), POOL, method)
    assert report.counts() == {"task": 200, "parent": 1}
    assert report.value(f"SELECT sum(unfinished) FROM {RANGES}") == 0


def write_package():
    Path("shop/cart").mkdir(parents=True)
    Path("shop/__init__.py").write_text("def open_up(): pass\ndef close(): pass\n")
    Path("shop/cart/__init__.py").write_text(
        "def add(): pass\nclass Cart:\n def add(self): pass\n def pay(self): pass\n"
    )
    Path("shopping.py").write_text("def stroll(): pass\n")
    Path("app.py").write_text(
        "import shop, shopping\nfrom shop import cart\n"
        "def visit():\n shop.open_up(), shop.close(), cart.add(), cart.Cart().add()\n"
        " cart.Cart().pay(), shopping.stroll()\nvisit()"
    )


def domains(report):
    domain = "(SELECT value FROM args WHERE event_id = id AND key = 'domain')"
    return dict(report.rows(f"SELECT name, {domain} FROM spans WHERE name NOT LIKE '%>'"))


@on_every_version
def test_the_forms_of_a_selection(version):
    write_package()
    python = interpreter(version)
    within = {"shop.cart." + name for name in ("add", "Cart", "Cart.add", "Cart.pay")}
    assert set(domains(traced("module:shop.cart", python, "app.py"))) == within
    assert set(domains(traced("module:app", python, "app.py"))) == {"__main__.visit"}
    assert set(domains(traced("module:app", python, "-m", "app"))) == {"__main__.visit"}

    pay = {"function": "Cart.pay", "module": "shop.cart", "domain": "till"}
    entries = [
        {"module": "shop.cart", "domain": "early", "functions": ["add", "Cart.add"]},
        {"module": "shop", "domain": "door", "functions": ["close", pay, "never"]},
        {"module": "shop.cart", "domain": "late", "functions": ["add"]},
        {"module": "shopping"},
        {"module": "absent"},
    ]
    text = json.dumps(entries, indent=1).replace("\n", "\r\n")
    Path("rules.json").write_bytes(text.encode("utf-8-sig"))
    report = traced("rules.json", python, "app.py")
    assert domains(report) == {
        "shop.close": "door",
        "shop.cart.add": "late",
        "shop.cart.Cart.add": "early",
        "shop.cart.Cart.pay": "till",
        "shopping.stroll": None,
    }
    assert report.diagnostics() == {"function_unseen": 2}
    assert ": shop.never, absent.* [" in report.stderr


def test_the_threshold_leaves_out_brief_calls_and_says_so():
    write_package()
    source = "import shop, time\ndef slow(): time.sleep(.3)\ndef quick(): pass\nquick(), slow()"
    report = traced("module:__main__,shop", PYTHON, "-c", source, threshold="250ms")
    assert report.counts("python") == {"__main__.<module>": 1, "__main__.slow": 1}
    assert report.diagnostics() == {"function_too_brief": 1} and "shop.*" in report.stderr


def test_a_killed_program_shows_the_calls_that_it_was_in():
    source = "import os\ndef die(): os.kill(os.getpid(), 9)\ndie()"
    report = traced("module:__main__", PYTHON, "-c", source, threshold="10s", status=137)
    assert report.rows("SELECT name, depth, unfinished FROM spans ORDER BY depth") == [
        ("__main__.<module>", 0, 1),
        ("__main__.die", 1, 1),
    ]


@on_every_version
def test_more_functions_than_a_table_holds_and_deep_recursion(version):
    source = """
import sys
def each():
    for number in range(20000):
        exec(f"def f{number}(): pass\\nf{number}()", {"__name__": "made"})
each()
sys.setrecursionlimit(10**6)
def down(depth): return depth and 1 + down(depth - 1)
print(down(100000 if sys.version_info >= (3, 11) else 5000))
"""
    report = traced("module:made,__main__", interpreter(version), "-c", source)
    counts = report.counts("python")
    assert all(counts[f"made.f{number}"] == 1 for number in range(20000))
    assert counts["__main__.each"] == 1 and "unfinished" not in report.diagnostics()
    assert counts["__main__.down"] == int(report.stdout) + 1 or "half of its stack" in report.stderr


@on_every_version
def test_small_stacks_suffice_and_code_objects_are_freed(version):
    source = """
import gc, sys, threading, weakref
def down(depth): return depth and 1 + down(depth - 1)
threading.stack_size(128 << 10 if sys.version_info >= (3, 11) else 0)
threading.Thread(target=down, args=[900]).start()
def make(number):
    names = {"__name__": "made" if number % 2 else "other"}
    exec(f"def f{number}(): pass\\nf{number}()", names)
    return weakref.ref(names.pop(f"f{number}").__code__)
codes = [make(number) for number in range(200)]
gc.collect()
print(sum(code() is not None for code in codes))
"""
    report = traced("module:made", interpreter(version), "-c", source)
    assert report.stdout == run(interpreter(version), "-c", source).stdout


ALL_ON = ["--python-functions-trace", "module:__main__,calling", "--python-functions-threshold", 0]
ALL_ON += ["--python-backtrace", "--pytorch", "-s", "none"]


@on_every_version
def test_the_start_of_python_is_unchanged(version):
    Path("custom").mkdir()
    Path("custom/sitecustomize.py").write_text("print('customized')")
    source = """
import sys
def show(): print(sys.path, sys.flags, sys.getprofile(), sys.gettrace())
show()
"""
    for flags in ([], ["-I"], ["-S"]):
        command, env = [interpreter(version), *flags, "-c", source], {"PYTHONPATH": "custom"}
        report = profile(*ALL_ON, *command, env=env)
        assert report.stdout == run(*command, env=env).stdout
        assert ("customized" in report.stdout) == (not flags)
        assert report.counts("python")["__main__.show"] == 1


def call_counts(path):
    found = pstats.Stats(path).stats.items()
    return {name: calls for (file, _, name), (_, calls, *_) in found if "calling" in file}


@on_every_version_but("3.13t")  # its cProfile can hang by itself when a thread starts
def test_cprofile_and_pdb_work_beside_it(version):
    python, script = interpreter(version), program("calling")
    run(python, "-m", "cProfile", "-o", "alone", script)
    report = profile(*ALL_ON, python, "-m", "cProfile", "-o", "beside", script)
    assert call_counts("beside") == call_counts("alone")
    assert report.counts("python")["__main__.recurse"] == call_counts("alone")["recurse"] == 120

    line = line_of("calling", "return recurse(depth - 1) if depth else leaf()")
    commands = f"break {line}, depth == 2\ncontinue\np depth * 21\nclear 1\ncontinue\nquit\n"
    report = profile(*ALL_ON, python, "-m", "pdb", script, input=commands)
    assert "(Pdb) 42" in report.stdout
    assert report.counts("python")["__main__.recurse"] == 120


@pytest.mark.full
@pytest.mark.parametrize("core", ["ctrace", "sysmon"])
def test_coverage_works_beside_it(core):
    command = [conda_tool("python-tools/bin/python"), "-m", "coverage"]
    options = {"env": {"COVERAGE_CORE": core}}
    run(*command, "run", program("calling"), **options)
    alone = run(*command, "report", "-m").stdout
    report = profile(*ALL_ON, *command, "run", program("calling"), **options)
    assert run(*command, "report", "-m").stdout == alone and "100%" in alone
    assert report.counts("python")["__main__.recurse"] == 120


@pytest.mark.full
def test_greenlets_do_no_harm():
    source = """
from greenlet import greenlet
def ping():
    for _ in range(100): second.switch()
def pong():
    while True: first.switch()
def main(): first.switch()
first, second = greenlet(ping), greenlet(pong)
main()
"""
    report = profile(*ALL_ON, conda_tool("python-tools/bin/python"), "-c", source)
    ended = report.column("SELECT name FROM spans WHERE kind = 'python' AND NOT unfinished")
    assert sorted(ended) == ["__main__.<module>", "__main__.main", "__main__.ping"]


@on_every_version
def test_the_gil_has_one_holder_and_passes_along_links(version):
    report = profile("-s", "none", "-t", "python-gil", interpreter(version), program("contending"))
    *threads, collected = map(int, report.stdout.split())
    generation, count = (
        f"(SELECT value FROM args WHERE event_id = id AND key = '{key}')"
        for key in ("generation", "collected")
    )
    collections = report.rows(f"SELECT {generation}, {count} FROM spans WHERE name LIKE 'Garbage%'")
    assert (1, collected) in collections and collected >= 1234

    holds = report.rows("SELECT ts, ts + dur FROM spans WHERE name = 'Holding GIL' ORDER BY ts")
    if version.endswith("t"):
        assert holds == []
        return
    assert all(a[1] <= b[0] for a, b in zip(holds, holds[1:], strict=False))
    hand_offs = report.rows(
        "SELECT a.name, b.name, a.track_id != b.track_id, from_ts = a.ts + a.dur, "
        "to_ts = b.ts + b.dur, from_ts BETWEEN b.ts AND to_ts, count(*) FROM links "
        "JOIN spans a ON a.id = from_id JOIN spans b ON b.id = to_id GROUP BY 1, 2, 3, 4, 5, 6"
    )
    waits = report.counts("other")["Waiting for GIL"]
    assert hand_offs == [("Holding GIL", "Waiting for GIL", 1, 1, 1, 1, waits)] and waits > 5

    table = {row["TID"]: row for row in report.stats("gil_sum")}
    for tid in threads:
        own = f"spans JOIN tracks ON tracks.id = track_id WHERE tid = {tid} AND spans.name LIKE"
        assert table[tid]["Held (ns)"] == report.value(f"SELECT sum(dur) FROM {own} 'Holding%'")
        assert table[tid]["Waits"] == report.value(f"SELECT count(*) FROM {own} 'Waiting%'")
    assert sum(table[tid]["Held (ns)"] for tid in threads) > 0.1e9
    assert sum(row["Collections"] for row in table.values()) == len(collections)


def test_a_gil_that_one_thread_has_to_itself_is_left_out():
    report = profile("-s", "none", PYTHON, "-c", "import time; time.sleep(0.01)")
    assert report.value("SELECT count(*) FROM tracks WHERE kind = 'gil'") == 0


@on_every_version
def test_collections_at_the_recursion_limit_are_harmless_and_recorded(version):
    source = """
import gc
def count(): return sum(generation["collections"] for generation in gc.get_stats())
def down(keep): down([keep, [], {1: []}])
before = count()
for size in range(1500):
    padding = [[] for _ in range(size * 37 % 700)]
    try: down(None)
    except RecursionError: pass
print(count() - before)
"""
    report = profile("-s", "none", "-t", "python-gil", interpreter(version), "-c", source)
    assert "Exception ignored" not in report.stderr
    assert report.counts("other")["Garbage collection"] >= int(report.stdout)
