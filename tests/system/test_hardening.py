"""Kills at any moment, and a program that overwrites its buffers."""

import os
import random
import signal
import struct
import subprocess
import time
from pathlib import Path

import pytest
from support import RANGES, TUTTI, Report, built, profile, wait_until


def told():
    return struct.unpack("qq", Path("told").read_bytes())


def kill_at(moment, victim):
    Path("told").write_bytes(bytes(16))
    words = [TUTTI, "profile", "-q", "-f", "-o", "r", built("counting"), "told"]
    with subprocess.Popen(words, stderr=subprocess.DEVNULL) as recorder:
        wait_until(lambda: told()[0])
        time.sleep(moment)
        if victim != "program":
            recorder.kill()
        if victim == "recorder":
            before = told()[1]
            wait_until(lambda: told()[1] > before + 2000)
        os.kill(told()[0], signal.SIGKILL)
    numbers = f"SELECT CAST(name AS INTEGER) AS n FROM {RANGES}"
    ((count, distinct, last),) = Report().rows(
        f"SELECT count(*), count(DISTINCT n), max(n) FROM ({numbers})"
    )
    assert count == distinct == (0 if last is None else last + 1), (moment, victim)
    if victim == "program":
        assert count - told()[1] in (0, 1)
    else:
        assert "truncated" in Report().diagnostics()


@pytest.mark.parametrize("kills", [6, pytest.param(200, marks=pytest.mark.full)])
def test_a_kill_at_any_moment_leaves_an_unbroken_beginning(kills):
    """All of it if the recorder lives."""
    chance = random.Random(kills)
    for kill in range(kills):
        kill_at(chance.random() ** 3 * 1.2, ("program", "recorder", "both")[kill % 3])


@pytest.mark.parametrize("rounds", [1, pytest.param(12, marks=pytest.mark.full)])
@pytest.mark.parametrize("step", [1, 8, 300])
def test_the_recorder_outlives_scribbled_buffers(rounds, step):
    for number in range(rounds):
        report = profile("-s", "none", built("scribbler"), number, step)
        assert report.counts()["before"] >= 300
        if step == 1:
            assert "corrupt_buffer" in report.diagnostics() and "corrupt_buffer" in report.stderr
