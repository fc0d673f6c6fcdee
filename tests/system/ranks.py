"""Launching jobs, and asking about them."""

import json

from support import TUTTI, Report, built, installed, run, tutti

MPIS = ["openmpi", "mpich"]
MS = 1_000_000
# Open MPI keeps to shared memory and loopback, and MPICH to shared memory.
LOCAL = {
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_oob_tcp_if_include": "lo",
    "UCX_TLS": "self,sm",
}


def mpirun(mpi, count):
    options = ["--allow-run-as-root", "--oversubscribe", "--bind-to", "none"]
    return [installed(f"mpirun.{mpi}"), *(options if mpi == "openmpi" else []), "-n", count]


def record(mpi, count, *words, output="run/", options=("-s", "none"), **more):
    recorder = [TUTTI, "profile", "-o", output, *options]
    return run(*mpirun(mpi, count), *recorder, built(f"mpi_{mpi}"), *words, env=LOCAL, **more)


def analysis(*operands):
    return json.loads(tutti("analyze", "-f", "json", *operands).stdout)


def table(name, *operands):
    return json.loads(tutti("stats", "-r", name, "-f", "json", *operands).stdout)


def merged(*operands, name="job"):
    return Report(f"{name}.tutti", tutti("merge", "-f", "-o", name, *operands))


def by_rank(rows, column):
    return {row["Rank"]: row[column] for row in rows}


def calls_with_args(report, source, table="spans"):
    """Each rank's calls, in order: (name, arguments)."""
    found = {}
    arguments = "SELECT json_group_object(key, value) FROM args WHERE event_id = e.id"
    for rank, name, args in report.rows(
        f"SELECT t.rank, e.name, ({arguments}) FROM {table} e JOIN tracks t ON t.id = e.track_id "
        f"WHERE e.source = '{source}' ORDER BY e.ts"
    ):
        found.setdefault(rank, []).append((name, json.loads(args)))
    return found


def rank_links(report, kind):
    """(from rank, from name, to rank, to name, time between)."""
    return report.rows(
        "SELECT ta.rank, a.name, tb.rank, b.name, to_ts - from_ts FROM links l "
        "JOIN spans a ON a.id = from_id JOIN spans b ON b.id = to_id "
        "JOIN tracks ta ON ta.id = a.track_id JOIN tracks tb ON tb.id = b.track_id "
        f"WHERE l.kind = '{kind}' AND ta.rank != tb.rank ORDER BY from_ts"
    )
