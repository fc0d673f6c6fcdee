import csv
import io

import pytest
from support import RANGES, built, conda_tool, profile, run


def record(case):
    return profile(built("nvtx"), case)


def test_our_declarations_match_nvidias_headers():
    facts = [line.split(" ", 2) for line in run(built("nvtx_abi")).stdout.splitlines()]
    assert len(facts) > 100
    assert [what for ours, theirs, what in facts if ours != theirs] == []


def test_ranges_marks_and_thread_names():
    report = record("ranges")
    assert report.stdout == "0 1 1 0 -1 "
    assert report.rows(f"SELECT name, depth FROM {RANGES} ORDER BY ts") == [
        ("outer", 0),
        ("wide 日本 𝄞", 1),
        ("first", 0),
        ("second", 1),
    ]
    assert report.column("SELECT name FROM instants WHERE kind = 'mark' ORDER BY ts") == [
        "wide mark",
        "in worker",
    ]
    assert report.column("SELECT name FROM tracks WHERE kind = 'thread'") == ["boss", "wörker"]
    assert report.diagnostics() == {"unbalanced_pop": 1}


def test_domains_have_their_own_stacks_and_registered_strings_are_copied():
    report = record("domains")
    assert report.stdout == "0 0 0 0 "
    assert sorted((row["Range"], row["Style"]) for row in report.stats("nvtx_sum")) == [
        ("io:read", "PushPop"),
        ("nët:registered", "PushPop"),
        ("nët:wide registered", "StartEnd"),
    ]
    ends = dict(report.rows("SELECT name, ts + dur FROM spans"))
    assert ends["read"] < ends["registered"]
    assert (
        report.args("spans", "read")
        == report.args("instants", "wide registered")
        == {"domain": "io"}
    )


def test_categories_colours_payloads_and_resources():
    report = record("attributes")
    assert report.args("spans", "styled") == {
        "category": 7,
        "category_name": "loading",
        "color": "#12ab34",
    }
    assert report.args("spans", "styled elsewhere") == {
        "category": 7,
        "category_name": "saving",
        "color": "#000000",
        "domain": "other",
    }
    payloads = "SELECT name, value FROM instants JOIN args ON id = event_id WHERE key = 'payload'"
    assert dict(report.rows(payloads)) == {
        "UNSIGNED_INT64": str(2**64 - 1),
        "INT64": -(2**63),
        "DOUBLE": 0.1,
        "UNSIGNED_INT32": 2**32 - 1,
        "INT32": -5,
        "FLOAT": 1.5,
    }
    assert report.args("instants", "the pool") == {
        "address": 4242,
        "resource": "other",
        "domain": "other",
    }


def test_null_and_invalid_input():
    report = record("odd")
    assert report.column("SELECT name FROM instants") == ["é" * 999, "\ufffd" * 2, "", "", ""]
    assert report.diagnostics() == {"null_name": 4, "unbalanced_end": 1}


def test_a_fork_keeps_domains_strings_and_categories():
    report = record("forked")
    assert report.rows(
        "SELECT i.name, value, count(DISTINCT pid) FROM instants i JOIN args ON i.id = event_id "
        "JOIN tracks t ON t.id = track_id WHERE key != 'category' GROUP BY 1, 2"
    ) == [("kept string", "kept", 2), ("kept string", "kept category", 2)]


@pytest.mark.full
@pytest.mark.parametrize("case", ["ranges", "domains"])
def test_nsight_systems_sees_the_same_ranges(case):
    nsys = conda_tool("nsys/nsight-compute-*/host/target-linux-*/nsys")
    program = [built("nvtx"), case]
    run(nsys, "profile", "-t", "nvtx", "-s", "none", "-o", "n", *program, env={"LC_ALL": "C.UTF-8"})
    text = run(nsys, "stats", "-q", "-r", "nvtx_sum", "-f", "csv", "n.nsys-rep").stdout
    theirs = list(csv.DictReader(io.StringIO(text.strip())))
    ours = record(case).stats("nvtx_sum")
    assert list(ours[0]) == list(theirs[0])

    def plain(rows):
        return sorted((r["Range"], r["Style"], int(r["Instances"])) for r in rows)

    assert plain(ours) == plain(theirs)


@pytest.mark.full
@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_pythons_nvtx_package_in_a_pool(method, tmp_path):
    (tmp_path / "pool.py").write_text(
        "import multiprocessing, nvtx\n"
        "def task(_):\n"
        "    with nvtx.annotate('task'): pass\n"
        "if __name__ == '__main__':\n"
        f"    with nvtx.annotate('parent'), multiprocessing.get_context('{method}').Pool(2) as p:\n"
        "        p.map(task, range(200))\n"
    )
    report = profile(conda_tool("python-nvtx/bin/python"), "pool.py")
    assert report.counts() == {"parent": 1, "task": 200}
