"""`-t mpi` and the launchers, on real Open MPI and MPICH jobs."""

import contextlib
import os
import signal
import subprocess
from pathlib import Path

import pytest
from ranks import (
    LOCAL,
    MPIS,
    MS,
    analysis,
    by_rank,
    calls_with_args,
    merged,
    mpirun,
    rank_links,
    record,
    table,
)
from support import ROOT, TUTTI, Report, built, installed, profile, run, tutti, wait_until

STEPS, EXTRA = 12, 20 * MS


def names(folder="."):
    return sorted(path.name for path in Path(folder).glob("*.tutti"))


@pytest.mark.parametrize("mpi", MPIS)
def test_calls_have_bytes_peers_and_communicators(mpi):
    done = record(mpi, 3, "calls")
    assert done.stdout == "got tag 7 from 0\n"
    report = merged("run")
    calls = {rank: dict(reversed(each)) for rank, each in calls_with_args(report, "mpi").items()}

    def has(rank, name, **expected):
        return expected.items() <= calls[rank][name].items()

    reverse = calls[0]["MPI_Comm_split"]["new_communicator"]
    assert has(0, "MPI_Send", destination=1, tag=7, bytes=80)
    assert has(1, "MPI_Recv", sender=0, tag=7, bytes=80)
    assert has(0, "MPI_Ssend", destination=2, bytes=80, communicator=reverse)
    assert has(2, "MPI_Recv", sender=0, bytes=80, communicator=reverse)
    for rank in range(3):
        assert has(rank, "MPI_Bcast", root=2, bytes=20, ranks=3, communicator=reverse)
        assert has(rank, "MPI_Allgather", bytes=48, group=calls[0]["MPI_Allgather"]["group"])
        assert has(rank, "MPI_Iallreduce", bytes=28)
    assert sorted(link[:4] for link in rank_links(report, "message")) == [
        (0, "MPI_Send", 1, "MPI_Recv"),
        (0, "MPI_Ssend", 2, "MPI_Recv"),
        (1, "MPI_Isend", 2, "MPI_Test"),
    ]
    traffic = [tuple(row.values()) for row in table("rank_traffic_sum", "run")]
    assert traffic == [(0, 1, 1, 80), (0, 2, 1, 80), (1, 2, 1, 30)]
    counts = {row["Name"]: row["Num Calls"] for row in table("mpi_event_sum", "run")}
    assert {"MPI_Recv": 2, "MPI_Wait": 4, "MPI_Barrier": 3}.items() <= counts.items()
    sizes = {row["Name"]: row["Total (B)"] for row in table("mpi_msg_size_sum", "run")}
    assert {"MPI_Allgather": 144, "MPI_Isend": 30, "MPI_Recv": 160}.items() <= sizes.items()


@pytest.mark.parametrize("mpi", MPIS)
def test_the_planted_slow_rank_is_named(mpi):
    done = record(mpi, 4, "steps", 2)
    assert names("run") == [f"rank{rank}.tutti" for rank in range(4)]
    assert done.stderr.count("wrote ") == 1
    answer = analysis("run")
    finding = answer["findings"][0]
    assert (finding["kind"], finding["rank"], answer["job"]["straggler"]) == ("straggler", 2, 2)
    assert "rebalance" in finding["detail"]
    assert "rebalance" in answer["critical_path"][0]["label"]
    ranks = table("rank_sum", "run")
    waits, caused = by_rank(ranks, "Wait (ns)"), by_rank(ranks, "Caused Wait (ns)")
    assert sum(waits.values()) == sum(caused.values())
    assert caused[2] > 0.7 * sum(caused.values())
    assert all(waits[rank] > 0.5 * STEPS * EXTRA for rank in (0, 1, 3))
    assert "Rank 2 is the straggler" in tutti("analyze", "run").stdout


def test_blame_passes_along_a_ring_to_the_rank_that_began_it():
    record("openmpi", 4, "ring", 1)
    caused = by_rank(table("rank_sum", "run"), "Caused Wait (ns)")
    assert caused[1] > 0.7 * sum(caused.values())
    assert analysis("run")["job"]["straggler"] == 1


@pytest.mark.parametrize("mpi", MPIS)
@pytest.mark.parametrize(
    "interface", ["HEADER", pytest.param("MODULE", marks=pytest.mark.full), "F08"]
)
def test_fortran(mpi, interface):
    source = ROOT / "tests" / "programs" / "job" / "mpi.F90"
    run(installed(f"mpif90.{mpi}"), f"-D{interface}", "-o", "program", source)
    done = run(
        *mpirun(mpi, 2), TUTTI, "profile", "-s", "none", "-o", "run/", "./program", env=LOCAL
    )
    assert done.stdout == "2\n"
    report = merged("run")
    calls = calls_with_args(report, "mpi")
    assert [name for name, _ in calls[0]] == [
        "MPI_Init",
        "MPI_Send",
        "MPI_Allreduce",
        "MPI_Finalize",
    ]
    assert [args["bytes"] for _, args in calls[0][1:3]] == [80, 24]
    assert [link[:4] for link in rank_links(report, "message")] == [(0, "MPI_Send", 1, "MPI_Wait")]


def test_a_library_that_python_loads_is_traced():
    script = "from mpi4py import MPI; print(MPI.COMM_WORLD.allreduce(1)); MPI.COMM_WORLD.Barrier()"
    done = run(
        *mpirun("openmpi", 2),
        TUTTI,
        "profile",
        "-o",
        "run/",
        "/usr/bin/python3",
        "-c",
        script,
        env=LOCAL,
    )
    assert done.stdout.split() in (["2", "2"], ["22"])
    assert {row["Name"]: row["Num Calls"] for row in table("mpi_event_sum", "run")}[
        "MPI_Barrier"
    ] == 2


@pytest.mark.parametrize("mpi", MPIS)
def test_a_recorder_around_the_launcher_writes_one_linked_report(mpi):
    report = profile("-s", "none", *mpirun(mpi, 2), built(f"mpi_{mpi}"), "steps", 1, env=LOCAL)
    assert names() == ["r.tutti"]
    assert len(rank_links(report, "message")) == 2 * STEPS
    answer = analysis(report.path)
    assert answer["job"]["straggler"] == 1
    assert "rebalance" in answer["critical_path"][0]["label"]


def test_a_killed_hang_names_the_rank_that_never_came():
    launcher = [*mpirun("mpich", 3), TUTTI, "profile", "-o", "run/", built("mpi_mpich"), "hang", 1]
    done = subprocess.run(
        [str(word) for word in launcher], env=os.environ | LOCAL, capture_output=True, timeout=60
    )
    assert done.returncode
    answer = analysis("run")
    finding = answer["findings"][0]
    assert (finding["kind"], finding["title"]) == ("hang", "Rank 1 never entered MPI_Allreduce")
    assert "Ranks 0,2 had waited" in finding["detail"]
    assert "stuck in checkpoint" in finding["detail"]
    assert any("wait_for_checkpoint" in frame for frame in answer["job"]["last_stack"])


def test_a_hang_is_explained_when_the_recorders_are_killed_too():
    script = 'trap "" ALRM; echo $PPID $$; exec "$@"'
    words = [
        *mpirun("mpich", 2),
        TUTTI,
        "profile",
        "-o",
        "run/",
        "sh",
        "-c",
        script,
        "sh",
        built("mpi_mpich"),
        "hang",
        0,
    ]
    with subprocess.Popen(
        [str(word) for word in words], env=os.environ | LOCAL, stdout=subprocess.PIPE, text=True
    ) as job:
        processes = [int(pid) for _ in range(2) for pid in job.stdout.readline().split()]

        def says_so():
            done = subprocess.run([TUTTI, "analyze", "run"], capture_output=True, text=True)
            return "stuck in checkpoint" in done.stdout

        try:
            wait_until(says_so)
        finally:
            for pid in processes:
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
    done = tutti("analyze", "run")
    assert "Rank 0 never entered MPI_Allreduce" in done.stdout
    assert "ranks 0-1 have truncated reports" in done.stderr


def test_ranks_that_share_a_core_are_told_so():
    allowed = sorted(os.sched_getaffinity(0))
    if len(allowed) < 2:
        pytest.skip("needs two CPUs")
    run(
        "taskset",
        "-c",
        allowed[0],
        *mpirun("openmpi", 2),
        TUTTI,
        "profile",
        "-o",
        "run/",
        built("mpi_openmpi"),
        "steps",
        env=LOCAL,
    )
    assert "Ranks 0-1 share a core" in [finding["title"] for finding in analysis("run")["findings"]]


def test_only_the_chosen_ranks_are_recorded():
    done = record("mpich", 3, "steps", output="some", options=["--ranks", "1-2"])
    assert names() == ["some.rank1.tutti", "some.rank2.tutti"]
    assert done.stderr.count("wrote ") == 1
    assert "missing" not in tutti("stats", *names()).stderr
    assert "a list such as" in tutti("profile", "--ranks", "3-1", "true", status=2).stderr


@pytest.mark.parametrize(
    ("variables", "rank"),
    [
        ({"SLURM_PROCID": "3", "SLURM_NTASKS": "4", "SLURM_STEP_ID": "0", "SLURM_JOB_ID": "77"}, 3),
        (
            {
                "RANK": "5",
                "WORLD_SIZE": "8",
                "LOCAL_RANK": "1",
                "SLURM_PROCID": "0",
                "SLURM_STEP_NUM_TASKS": "2",
            },
            5,
        ),
        ({"SLURM_PROCID": "0", "SLURM_NTASKS": "4"}, None),
        ({"RANK": "first", "WORLD_SIZE": "2"}, None),
    ],
)
def test_ranks_are_recognised_from_the_environment(variables, rank):
    tutti("profile", "-o", "r", "true", env=variables)
    assert names() == ["r.tutti" if rank is None else f"r.rank{rank}.tutti"]
    assert Report(names()[0]).column("SELECT rank FROM tracks WHERE kind = 'process'") == [rank]


def test_default_names_collide_neither_between_ranks_nor_between_runs():
    for _ in range(2):
        run(*mpirun("mpich", 2), TUTTI, "profile", "true")
    assert len(names()) == 4
    assert "different jobs" in tutti("stats", ".").stderr
