"""Several reports as one job: clocks, merging, bad sets, and analysis on MPI."""

import json
import shutil
import sqlite3
import tarfile
from pathlib import Path

import pytest
from ranks import LOCAL, MPIS, MS, analysis, by_rank, merged, mpirun, rank_links, record, table
from support import ROOT, TUTTI, Report, built, conda_tool, profile, public_trace, run, tutti

S = 1000 * MS
# How much earlier each rank's recording began, how far its clocks are ahead, and their drift.
SKEWS = [(0, 2 * S, 0), (3 * S, -7 * S, 100), (0, 5 * S, -100), (S, 3600 * S, 100)]


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    folder = tmp_path_factory.mktemp("job") / "run"
    record("openmpi", 4, "steps", 2, output=f"{folder}/")
    return folder


@pytest.fixture
def own(job):
    return Path(shutil.copytree(job, "run"))


def generated(ranks, events):
    Path("made").mkdir()
    run(built("job_reports"), "made", ranks, events)
    return "made"


def starts(report):
    sql = "SELECT t.rank, s.ts FROM spans s JOIN tracks t ON t.id = track_id WHERE s.source = 'mpi'"
    rows = report.rows(sql + " ORDER BY 1, 2")
    return [(rank, ts - rows[0][1]) for rank, ts in rows]


def skewed(job):
    Path("skewed").mkdir()
    for rank, skew in enumerate(SKEWS):
        run(built("skew"), job / f"rank{rank}.tutti", f"skewed/rank{rank}.tutti", *skew)
    return merged("skewed", name="aligned")


def test_offsets_and_drift_are_recovered_within_the_stated_error(job):
    truth, aligned = merged(job), skewed(job)
    assert "with an error of at most" in aligned.stderr
    clocks = aligned.stats("clock_sum")
    errors = by_rank(clocks, "Error (ns)")
    assert [row["Basis"] for row in clocks] == ["reference", "fitted", "fitted", "fitted"]
    for (rank, real), (_, found) in zip(starts(truth), starts(aligned), strict=True):
        assert abs(found - real) <= errors[rank] < S / 10
        assert abs(found - real) < 10 * MS
    messages = rank_links(aligned, "message")
    assert len(messages) == 48
    assert min(link[-1] for link in messages) >= 0
    assert analysis("skewed")["job"]["straggler"] == 2
    assert table("clock_sum", "skewed") == clocks
    assert "%" not in tutti("stats", "-r", "clock_sum", "skewed").stdout


@pytest.mark.full
def test_drift_is_measured_on_a_long_run():
    record("openmpi", 4, "long")
    drifts = by_rank(skewed(Path("run")).stats("clock_sum"), "Drift (ppm)")
    assert [drifts[rank] for rank in range(4)] == pytest.approx([-ppm for *_, ppm in SKEWS], abs=10)


def test_a_merged_report_holds_all_that_its_parts_do(job):
    parts, whole = [Report(path) for path in sorted(job.iterdir())], merged(job)
    spans = """SELECT t.rank, s.name, s.dur, s.depth,
        (SELECT group_concat(key || value) FROM args WHERE event_id = s.id),
        (SELECT function FROM stacks WHERE id = stack_id)
        FROM spans s JOIN tracks t ON t.id = track_id"""
    assert sorted(whole.rows(spans), key=str) == sorted(
        (row for part in parts for row in part.rows(spans)), key=str
    )
    assert whole.value("SELECT count(DISTINCT process_id) FROM tracks") == 4
    for name in ("rank_sum", "mpi_event_sum", "rank_step_sum", "collective_trace", "nvtx_sum"):
        assert whole.stats(name) == table(name, job), name
    again = merged(whole.path, name="again")
    assert rank_links(again, "wakeup") == rank_links(whole, "wakeup") != []


def test_every_reading_command_takes_a_folder_or_its_files(own):
    files = sorted(own.iterdir())
    count = "SELECT count(*) FROM spans WHERE name = 'step'"
    assert tutti("query", "-f", "csv", own, count).stdout.split()[-1] == "48"
    assert tutti("query", "-f", "csv", *files, count).stdout.split()[-1] == "48"
    assert table("rank_sum", *files) == table("rank_sum", own)
    assert analysis(*files)["job"] == analysis(own)["job"]
    tutti("export", "-t", "sqlite", "run/")
    assert sqlite3.connect("run.sqlite").execute(count).fetchone() == (48,)
    tutti("import", own)
    assert Report("run.tutti").value(count) == 48
    assert json.loads(tutti("diff", "-f", "json", own, "run.tutti").stdout)["change_percent"] == 0
    assert table("critical_path_sum", own) == Report("run.tutti").stats("critical_path_sum")
    tutti("stats", "-r", "rank_sum", "-o", ".", "run/")
    assert (
        Path("run_rank_sum.csv")
        .read_text()
        .startswith("Rank,Compute (ns),Comm (ns),Wait (ns),Caused Wait (ns)")
    )


def test_a_window_is_in_the_jobs_time(job):
    aligned = skewed(job)
    window = ["--window-range", "rebalance/5"]
    ranges = {row["Range"]: row["Instances"] for row in table("nvtx_sum", *window, "skewed")}
    assert (ranges[":step"], ranges[":rebalance"]) == (4, 1)
    apart, whole = (
        by_rank(table("rank_sum", *window, path), "Wait (ns)") for path in ("skewed", aligned.path)
    )
    assert apart == pytest.approx(whole, abs=MS)
    assert apart[0] > 10 * MS


def test_the_path_crosses_ranks_and_a_what_if_stops_at_the_next_slowest(job):
    answer = analysis("--what-if", "rebalance=0", job)
    assert answer["recorded_step_ns"] > 25 * MS
    assert 4 * MS < answer["predicted_step_ns"] < answer["recorded_step_ns"] - 15 * MS


def test_a_missing_a_duplicate_and_a_truncated_rank_are_named(own):
    (own / "rank3.tutti").unlink()
    shutil.copy(own / "rank0.tutti", own / "rank0 copy.tutti")
    cut = own / "rank1.tutti"
    cut.write_bytes(cut.read_bytes()[:-100])
    (own / "rank9.tutti").write_bytes(b"")
    (own / "notes.txt").write_text("slow since Monday")
    done = tutti("stats", "-r", "rank_sum", "-f", "json", own)
    assert [row["Rank"] for row in json.loads(done.stdout)] == [0, 1, 2]
    for words in (
        "rank 3 is missing",
        "rank 0 has a duplicate",
        "rank 1 has a truncated",
        "rank9.tutti",
    ):
        assert words in done.stderr
    assert "notes.txt" not in done.stderr
    assert "rank 3 is missing" in tutti("analyze", merged(own).path).stdout
    assert analysis(own)["job"]["straggler"] == 2


def test_reports_of_different_jobs_are_called_so(own):
    record("mpich", 2, output="other/")
    done = tutti("stats", "-r", "rank_sum", "-f", "json", own, "other/rank1.tutti")
    assert "different jobs" in done.stderr
    assert "other/rank1.tutti" in done.stderr
    assert json.loads(done.stdout) == table("rank_sum", own)


def test_with_nothing_to_align_by_wall_clocks_are_used():
    for rank in range(2):
        tutti("profile", "-o", "r", "true", env={"RANK": str(rank), "WORLD_SIZE": "2"})
        run(built("skew"), f"r.rank{rank}.tutti", f"far{rank}.tutti", 0, 9 * S * rank, 0)
    report = merged("far0.tutti", "far1.tutti")
    assert "wall clocks are used" in report.stderr
    clock = report.stats("clock_sum")[1]
    assert (clock["Basis"], clock["Error (ns)"]) == ("wall clock", None)
    assert clock["Offset (ns)"] > 9 * S


def test_what_is_no_job_is_refused(own):
    Path("empty").mkdir()
    assert "no reports or traces" in tutti("merge", "empty", status=1).stderr
    assert "nowhere" in tutti("merge", own, "nowhere", status=1).stderr
    before = (own / "rank0.tutti").read_bytes()
    assert "an input" in tutti("merge", "-f", "-o", own / "rank0", own, status=1).stderr
    assert (own / "rank0.tutti").read_bytes() == before


def test_pytorchs_eight_ranks_are_matched_by_order():
    with tarfile.open(public_trace("param/dlrm_kineto.tar.gz")) as archive:
        archive.extractall("ranks")
    report = merged("ranks")
    collectives = report.stats("collective_trace")
    assert [row["Ranks"] for row in collectives] == [8] * 8
    assert [row["Last Rank"] for row in collectives[:5]] == [7] * 5
    groups = report.column("SELECT count(*) FROM args WHERE key = 'group' GROUP BY value")
    assert groups == [8] * 8
    caused = by_rank(report.stats("rank_sum"), "Caused Wait (ns)")
    assert max(caused, key=caused.get) == 7
    assert {link[0] for link in rank_links(report, "wakeup")[:35]} == {7}


@pytest.mark.parametrize("mpi", MPIS)
def test_several_processes_give_the_answer_of_one(mpi, job):
    skewed(job)
    reports = "rank_sum,clock_sum,rank_step_sum,rank_traffic_sum,collective_trace"
    reports += ",mpi_msg_size_sum,nvtx_sum,nvtx_pushpop_trace"
    commands = [["stats", "-r", reports, "-f", "csv"], ["analyze"]]
    for command in commands if mpi == "mpich" else [["stats"]]:
        alone = tutti(*command, "skewed")
        spread = run(*mpirun(mpi, 3), TUTTI, *command, "skewed", env=LOCAL)
        assert (spread.stdout, spread.stderr) == (alone.stdout, alone.stderr)


def test_a_large_job_is_judged_rank_by_rank():
    folder = generated(24, 90_000)
    alone = tutti("analyze", "-f", "json", folder).stdout
    answer = json.loads(alone)
    assert answer["job"]["straggler"] == 12
    assert "in solve" in answer["findings"][0]["detail"]
    assert answer["findings"][0]["cost_ns"] == pytest.approx(9000 * 300_000, rel=0.05)
    assert "rank 12 alone" in answer["notes"][-1]
    assert (
        run(*mpirun("mpich", 2), TUTTI, "analyze", "-f", "json", folder, env=LOCAL).stdout == alone
    )


def test_without_a_library_the_first_process_works_alone(job):
    done = run(*mpirun("mpich", 2), TUTTI, "stats", job, env={"TUTTI_MPI": "libabsent.so"})
    assert done.stdout == tutti("stats", job).stdout
    assert done.stderr.count("libabsent.so is missing") == 1
    assert "mpi" not in run("ldd", TUTTI).stdout


@pytest.mark.full
@pytest.mark.parametrize("through", [[], ["ddp"]])
def test_the_slow_gloo_rank_under_torchrun_is_named(through):
    launcher = [
        conda_tool("pytorch/bin/torchrun"),
        "--nproc-per-node",
        2,
        "--master-addr",
        "127.0.0.1",
    ]
    script = ROOT / "tests" / "programs" / "python" / "torch_ranks.py"
    report = profile(*launcher, script, *through, env={"GLOO_SOCKET_IFNAME": "lo"})
    answer = analysis(report.path)
    assert answer["job"]["straggler"] == 1
    assert "augment" in answer["findings"][0]["detail"]
    assert by_rank(report.stats("rank_sum"), "Wait (ns)")[0] > 15 * 25 * MS
    assert [tuple(row.values()) for row in report.stats("rank_traffic_sum")] == [(0, 1, 1, 100)]
