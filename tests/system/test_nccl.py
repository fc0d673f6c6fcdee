"""`-t nccl`, on a driver that calls the plugin as NCCL does."""

import os
import subprocess
import time

import pytest
from ranks import MS, analysis, calls_with_args, merged, rank_links
from support import TUTTI, built, profile, tutti

OPTIONS = ["-s", "none", "-t", "nccl"]


@pytest.mark.parametrize("version", [3, 4, 5, 6])
def test_operations_have_sizes_and_rows_by_channel_and_step(version):
    report = profile(*OPTIONS, built(f"nccl_driver{version}"))
    assert report.diagnostics() == {}
    operations = [call for call in calls_with_args(report, "nccl")[None] if "sequence" in call[1]]
    assert [(name, args["sequence"], args["bytes"]) for name, args in operations] == [
        *[("ncclAllReduce", number, 4 << 20) for number in range(3)],
        ("ncclSend", 0, 1000),
    ]
    row = report.stats("nccl_sum")[0]
    assert (row["Name"], row["Algorithm"], row["Protocol"], row["Bytes"]) == (
        "ncclAllReduce",
        "RING",
        "SIMPLE",
        4 << 20,
    )
    rows = report.rows(
        "SELECT channel.name, step.name, count(*) FROM spans "
        "JOIN tracks step ON step.id = track_id "
        "JOIN tracks channel ON channel.id = step.parent_id WHERE spans.name = 'Send' GROUP BY 1, 2"
    )
    assert rows == [(f"Channel {c}", f"Send step {s}", 4) for c in range(2) for s in range(3)]


def test_ranks_are_joined_by_their_operations():
    epoch = time.time_ns() + 400 * MS
    ranks = [
        subprocess.Popen(
            [TUTTI, "profile", "-q", "-o", "run/", *OPTIONS, built("nccl_driver5"), str(epoch)],
            env=os.environ | {"RANK": str(rank), "WORLD_SIZE": "2"},
        )
        for rank in range(2)
    ]
    assert [rank.wait() for rank in ranks] == [0, 0]
    report = merged("run")
    assert [link[:4] for link in rank_links(report, "message")] == [(0, "ncclSend", 1, "ncclRecv")]
    assert [row["Ranks"] for row in report.stats("collective_trace")] == [2, 2, 2]
    assert analysis("run")["job"]["straggler"] == 1


def test_the_plugin_is_offered_only_when_asked_for():
    assert profile(built("nccl_driver5")).stdout == "no plugin\n"


def test_the_command_line_of_pccl():
    done = tutti("profile", "-t", "pccl", "hggc", "python", "test_pccl.py", status=2)
    assert "pccl,hggc" in done.stderr
    assert profile("-t", "pccl,hggc", built("nccl_driver4")).stats("nccl_sum")
