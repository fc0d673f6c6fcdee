"""python_sum and the pstats export, against pstats, cProfile, PyTorch and SnakeViz."""

import cProfile
import gzip
import io
import itertools
import json
import pstats
import random
import re
import sys
from collections import Counter
from pathlib import Path

import pytest
from support import built, conda_tool, public_trace, run, tutti

MAIN, WORK, WAIT = ("/a/m.py", 1, "<module>"), ("/a/m.py", 10, "work"), ("/l/t.py", 300, "wait")
SCRIPT = """
def fib(n):
    return n if n < 2 else fib(n - 1) + fib(n - 2)
def even(n):
    return n == 0 or odd(n - 1)
def odd(n):
    return n != 0 and even(n - 1)
def numbers():
    yield fib(3)
    yield fib(4)
def fail():
    raise ValueError(fib(2))
class Thing:
    def work(self):
        for n in numbers():
            even(n + 4)
        try:
            fail()
        except ValueError:
            fib(7)
def main():
    Thing().work()
    odd(3)
main()
"""


def write_scene(events, path):
    """Each event is (what, thread, row, start, length, *frames): see python_scene.c."""
    lines = ("\t".join(map(str, itertools.chain(e[:5], *e[5:]))) + "\n" for e in events)
    return run(built("python_scene"), path, input="".join(lines), errors="surrogateescape")


def scene(*events, path="r.tutti"):
    write_scene(events, path)
    return path


def trace_of(names, category="python_function"):
    common = {"ph": "X", "cat": category, "pid": 1, "tid": 1, "dur": 1}
    events = [{**common, "name": name, "ts": 2 * n} for n, name in enumerate(names)]
    Path("t.json").write_text(json.dumps(events))
    return "t.json"


def table(*words):
    rows = json.loads(tutti("stats", "-r", "python_sum", "-f", "json", *words).stdout)
    return {(row["File"], row["Line"], row["Function"]): row for row in rows}


def columns(rows, *names):
    return {place: tuple(row[name] for name in names) for place, row in rows.items()}


def times(*words):
    return columns(table(*words), "Self Time (ns)", "Total Time (ns)")


def loaded(*words):
    tutti("export", "-f", "-o", "r.pstats", *words)
    return pstats.Stats("r.pstats", stream=io.StringIO())


def in_ns(stats):
    def numbers(entry):
        return (*entry[:2], round(entry[2] * 1e9), round(entry[3] * 1e9))

    return {
        place: (*numbers(entry), {caller: numbers(e) for caller, e in entry[4].items()})
        for place, entry in stats.items()
    }


def clocked_run(script):
    """The calls of a script, and cProfile's answer, on a clock that both read alike."""
    code = compile(script, "/a/x.py", "exec")

    def clock():
        steps = random.Random(1)
        return itertools.accumulate(steps.randrange(1, 1000) for _ in itertools.count())

    ticks, opened, calls = clock(), [], []

    def note(frame, event, _):
        if event == "call":
            opened.append(next(ticks))
        elif event == "return":
            start, code = opened.pop(), frame.f_code
            place = (code.co_filename, code.co_firstlineno, code.co_name)
            calls.append(("call", 0, len(code.co_name) % 3, start, next(ticks) - start, place))

    sys.setprofile(note)
    exec(code, {})
    sys.setprofile(None)
    profiler = cProfile.Profile(clock().__next__, 1e-9, builtins=False)
    profiler.enable()
    exec(code, {})
    profiler.disable()
    profiler.snapshot_stats()
    return calls, profiler.stats


def crowd():
    """Functions that tie in each way, and that have namesakes in other folders."""
    chance = random.Random(2)
    files, names = ["/a/m.py", "/b/m.py", "/a/z.py", "é.py"], ["f", "g", "G", "<lambda>", "ü"]
    places = list(itertools.product(files, [3, 20, 40], names)) + [("", 0, "<built-in x>")]
    events = []
    for start in range(0, 20_000, 100):
        outer = chance.choice(places)
        inner = chance.choice([outer, chance.choice(places)])
        events.append(("call", 0, 0, start, chance.choice([50, 90]), outer))
        events.append(("call", 0, 0, start + 1, chance.choice([10, 20]), inner))
    return scene(*events)


def test_counts_times_and_callers_are_cprofiles():
    calls, theirs = clocked_run(SCRIPT)
    assert in_ns(theirs)["/a/x.py", 2, "fib"][:2] == (4, 58)
    report = scene(*calls)
    assert in_ns(loaded(report).stats) == in_ns(theirs)
    rows = table(report)
    names = "Primitive Calls", "Calls", "Self Time (ns)", "Total Time (ns)"
    assert columns(rows, *names) == {place: entry[:4] for place, entry in in_ns(theirs).items()}
    for place, (primitive, count, own, total, _) in in_ns(theirs).items():
        assert rows[place]["Self/Call (ns)"] == pytest.approx(own / count, abs=0.06)
        assert rows[place]["Total/Call (ns)"] == pytest.approx(total / primitive, abs=0.06)


def test_threads_and_files_add_up_as_in_pstats():
    calls, _ = clocked_run(SCRIPT)
    one = scene(*calls, path="one.tutti")
    two = scene(*calls, *[("call", 1, *call[2:]) for call in calls], path="two.tutti")
    doubled = in_ns(loaded(one).add("r.pstats").stats)
    assert in_ns(loaded(two).stats) == doubled
    assert times(one, one) == {place: entry[2:4] for place, entry in doubled.items()}


def test_every_order_is_that_of_pstats():
    report = crowd()
    stats = loaded(report)
    several = [("file", "line"), ("name", "calls", "cumtime"), ("pc", "tot", "pcalls")]
    for keys in [(key,) for key in stats.sort_arg_dict_default] + several + [(-1,), (0,), (2,)]:
        option = "--sort=" + ",".join(map(str, keys))
        assert list(table(option, report)) == stats.sort_stats(*keys).fcn_list, keys
    assert list(table(report)) == stats.sort_stats("tottime").fcn_list


@pytest.mark.full
def test_every_prefix_that_pstats_takes():
    report = crowd()
    stats = loaded(report)
    for key in stats.get_sort_arg_defs():
        assert list(table("--sort", key, report)) == stats.sort_stats(key).fcn_list, key


@pytest.mark.parametrize(
    "option, message",
    [
        ("--sort=time,speed", "unknown --sort key 'speed'; choose calls, ncalls, "),
        ("--sort=c", "ambiguous --sort key 'c'; choose calls, cumulative or cumtime"),
        ("--python-from=both", "choose calls or samples"),
    ],
)
def test_wrong_options(option, message):
    assert message in tutti("stats", option, "absent.tutti", status=2).stderr


def test_folders_are_stripped_as_by_pstats():
    report = crowd()
    whole = len(loaded(report).stats)
    theirs = loaded(report).strip_dirs()
    ours = in_ns(loaded("--strip-dirs", report).stats)
    assert len(ours) < whole
    expected = {place: entry[:4] for place, entry in in_ns(theirs.stats).items()}
    assert {place: entry[:4] for place, entry in ours.items()} == expected
    assert times("--strip-dirs", report) == {place: e[2:] for place, e in expected.items()}
    # Of callers that become one, pstats keeps only the last.
    assert all(ours[place][4].keys() == entry[4].keys() for place, entry in theirs.stats.items())
    assert sum(by[0] for entry in ours.values() for by in entry[4].values()) == 200


def test_calls_are_cut_to_the_window():
    report = scene(
        ("call", 0, 0, 0, 1000, MAIN),
        ("call", 0, 0, 100, 200, WAIT),
        ("call", 0, 0, 400, 200, WORK),
        ("call", 0, 0, 700, 200, WORK),
    )
    assert times("--window", "500/750", report) == {MAIN: (100, 250), WORK: (150, 150)}


def test_calls_that_overlap_leave_no_negative_time():
    report = scene(
        ("call", 0, 0, 0, 100, MAIN), ("call", 0, 0, 0, 80, WAIT), ("call", 0, 0, 20, 70, WORK)
    )
    assert times(report)[MAIN] == (10, 100)


def sampled(*more):
    return scene(
        ("python", 0, 0, 10, 100, MAIN),
        ("python", 0, 0, 20, 200, MAIN, WORK),
        ("python", 0, 0, 30, 400, MAIN, WORK, WORK, WORK),
        ("python", 1, 0, 30, 800, ("", 0, "[truncated]"), WORK, WAIT),
        ("drawn", 0, 1, 10, 700, MAIN),
        *more,
    )


def test_samples_count_once_for_each_function_and_caller():
    report, cut = sampled(("cpu", 0, 2, 25, 5000, WAIT)), ("~", 0, "[truncated]")
    assert in_ns(loaded(report).stats) == {
        MAIN: (3, 3, 100, 700, {}),
        WORK: (3, 3, 600, 1400)
        + ({MAIN: (2, 2, 200, 600), WORK: (1, 1, 400, 400), cut: (1, 1, 0, 800)},),
        WAIT: (1, 1, 800, 800, {WORK: (1, 1, 800, 800)}),
        cut: (1, 1, 0, 800, {}),
    }
    rows = columns(table(report), "Self (%)", "Calls", "Primitive Calls", "Samples")
    assert rows[WORK] == (40, None, None, 2)
    assert times("--window", "15/25", report) == {WORK: (200, 200), MAIN: (0, 200)}


def test_many_distinct_stacks():
    places = [("m.py", line, "f") for line in range(1, 261)]
    pairs = enumerate(itertools.product(places, places))
    report = scene(*[("python", 0, 0, 7 * n, 1, *pair) for n, pair in pairs])
    assert times(report) == dict.fromkeys(places, (260, 519))


def test_calls_are_preferred_unless_samples_are_asked_for():
    report = sampled(("call", 0, 2, 10, 50, WORK))
    assert times(report) == times("--python-from", "calls", report) == {WORK: (50, 50)}
    assert times("--python-from", "samples", report)[WORK] == (600, 1400)
    assert set(loaded(report).stats) == {WORK}
    assert MAIN in loaded("--python-from", "samples", report).stats


def test_it_is_a_default_table_only_with_python():
    assert list(json.loads(tutti("stats", "-f", "json", sampled()).stdout)) == ["python_sum"]
    native = scene(("cpu", 0, 0, 0, 100, MAIN), path="native.tutti")
    assert list(json.loads(tutti("stats", "-f", "json", native).stdout)) == ["cpu_sum"]


def test_the_summary_leaves_out_parked_threads_where_it_can():
    def top(events, path):
        lines = write_scene(events, path).stderr.split("  cpu ")[0].splitlines()
        return [" ".join(line.split()) for line in lines]

    ticks = range(0, 2000, 100)
    samples = [("python", 0, 0, ts, 100, MAIN, WORK) for ts in ticks[:15]]
    samples += [("python", 1, 0, ts, 100, WAIT) for ts in ticks]
    running = [("cpu", 0, 1, ts + 10, 50, ("", 0, "native")) for ts in ticks]
    assert top(samples + running, "a.tutti") == ["python 800 ns 100.0 % work (m.py:10)"]
    assert top(samples, "b.tutti") == [
        "python 2.00 µs 57.1 % wait (t.py:300)",
        "1.50 µs 42.9 % work (m.py:10)",
    ]
    calls = [("call", 0, 2, 100 * n, 10 * n, ("m.py", n, "f")) for n in range(1, 5)]
    assert top(samples[:3] + calls, "c.tutti") == [
        "python 40 ns 40.0 % f (m.py:4)",
        "30 ns 30.0 % f (m.py:3)",
        "20 ns 20.0 % f (m.py:2)",
    ]


def test_what_is_missing_is_named():
    native = scene(("cpu", 0, 0, 0, 100, MAIN), path="native.tutti")
    both = "--python-sampling or --python-functions-trace"
    assert both in tutti("export", "-t", "pstats", native, status=1).stderr
    assert both in tutti("stats", "-r", "python_sum", native).stderr
    done = tutti("export", "-t", "pstats", "--python-from", "calls", sampled(), status=1)
    assert "no traced Python calls; --python-functions-trace" in done.stderr
    done = tutti("profile", "--export", "pstats", "-o", "true", "true")
    assert both in done.stderr
    assert {path.suffix for path in Path().iterdir()} == {".tutti"}


def test_any_bytes_stay_text():
    name = "=\x1b[2J\udcff\udced\udca0\udc80𝄞" + "n" * 70_000
    report = scene(("call", 0, 0, 0, 10, ("/\udcc3/é.py", 2**40, name)))
    place = ("/\\xc3/é.py", 2**31 - 1, "=\x1b[2J\\xff\\xed\\xa0\\x80𝄞" + "n" * 70_000)
    assert list(loaded(report).stats) == list(table(report)) == [place]
    assert "\x1b" not in tutti("stats", report).stdout


@pytest.mark.parametrize("category", ["python_function", "FEE", "fee"])
def test_places_are_read_from_imported_names(category):
    places = {
        "torch/nn/module.py(1501): _call_impl": ("torch/nn/module.py", 1501, "_call_impl"),
        "a (1): b/<frozen os>(791): encode": ("a (1): b/<frozen os>", 791, "encode"),
        "A.fib (/a (copy)/b:c.py:10)": ("/a (copy)/b:c.py", 10, "A.fib"),
        "<built-in method dim of T object at 0x7f>": ("~", 0, "<built-in method dim of T object>"),
        "<built-in method dim of T object at 0x80>": ("~", 0, "<built-in method dim of T object>"),
    }
    for name in ("builtins.len", "nn.Module: Linear_5", "", "<", "(): ", " (:)", "f (x:1"):
        places[name] = ("~", 0, name)
    stats = loaded(trace_of(places, category)).stats
    assert {place: entry[1] for place, entry in stats.items()} == Counter(places.values())


@pytest.mark.parametrize(
    "name",
    [
        "h100/gaunernst_bert-small-uncased__1016001",
        pytest.param("mi300/gaunernst_bert-small-uncased__1016001", marks=pytest.mark.full),
        pytest.param("b200/eager_trace", marks=pytest.mark.full),
    ],
)
def test_callers_are_those_that_pytorch_names(name):
    path = public_trace(f"tracelens/{name}.json.gz")
    events = json.loads(gzip.decompress(path.read_bytes()))["traceEvents"]
    calls = [event for event in events if event.get("cat") == "python_function"]
    names = {c["args"]["Python id"]: re.sub(r" at 0x\w+>$", ">", c["name"]) for c in calls}
    ids = [(call["args"]["Python parent id"], call["args"]["Python id"]) for call in calls]
    theirs = Counter((names[caller], names[callee]) for caller, callee in ids if caller in names)

    def spelled(place):
        return place[2] if place[0] == "~" else "{}({}): {}".format(*place)

    stats = loaded(path).stats
    assert sum(entry[1] for entry in stats.values()) == len(calls) > 1000
    assert theirs == {
        (spelled(caller), spelled(callee)): numbers[0]
        for callee, entry in stats.items()
        for caller, numbers in entry[4].items()
    }


@pytest.mark.full
def test_snakeviz_draws_what_it_would_from_cprofile():
    load = (
        "import json, pstats, sys; from snakeviz.stats import json_stats, table_rows\n"
        "stats = pstats.Stats(sys.argv[1])\n"
        "print(json.dumps([sorted(table_rows(stats), key=str), json_stats(stats)]))"
    )

    def drawn(path):
        answer = run(conda_tool("snakeviz/bin/python"), "-c", load, path).stdout
        rows, tree = json.loads(answer, parse_float=lambda text: round(float(text) * 1e9))
        return sorted((row[-1], row[0]) for row in rows), tree

    calls, theirs = clocked_run(SCRIPT)
    stats = loaded(scene(*calls, path="calls.tutti"))
    stats.stats = theirs
    stats.dump_stats("theirs.pstats")
    assert drawn("r.pstats") == drawn("theirs.pstats")
    loaded(sampled())
    assert drawn("r.pstats")[1]["/a/m.py:1(<module>)"]["children"] == {
        "/a/m.py:10(work)": [2, 2, 200, 600]
    }
