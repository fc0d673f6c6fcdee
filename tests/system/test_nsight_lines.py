"""The ways in which vLLM's and SGLang's guides call nsys, on small programs."""

import json
import re
import subprocess
from pathlib import Path

import pytest
from capturing import files, session_named
from support import TUTTI, Puppet, Report, built, tutti, wait_until

USUAL = ["--trace-fork-before-exec=true", "--cuda-graph-trace=node"]
FORKING = """
import multiprocessing, subprocess, sys
worker = multiprocessing.get_context("fork").Process(target=subprocess.run, args=[sys.argv[1]])
worker.start()
worker.join()
"""


@pytest.mark.parametrize(
    ("options", "asked", "written"),
    [
        ([], "report1.nsys-rep", "report1.tutti"),
        (["-o", "report.nsys-rep"], "report.nsys-rep", "report.nsys-rep.tutti"),
        (["-o", "server.out", "--python-backtrace=cuda"], "server.out.qdrep", "server.out.tutti"),
    ],
)
def test_a_whole_run_is_summed_up_under_their_name(options, asked, written):
    program = ["/usr/bin/python3", "-c", FORKING, built("puppet"), "--batch-size", "16"]
    tutti("profile", *options, *USUAL, *program, input="ranges 3\n")
    assert files() == [written]
    done = tutti("stats", asked)
    assert done.stdout == tutti("stats", written).stdout
    assert re.search(r" 3 .*range", done.stdout)
    assert f"there is no {asked}; reading {written}" in done.stderr


def test_a_file_of_their_name_is_never_passed_over():
    tutti("profile", "true")
    Path("report1.nsys-rep").write_text("not a report")
    assert "report1.nsys-rep" in tutti("stats", "report1.nsys-rep", status=1).stderr
    assert "other.nsys-rep" in tutti("stats", "other.nsys-rep", status=1).stderr


def test_a_server_is_found_in_the_list_and_stopped():
    words = [*USUAL, "-o", "server.out", "--delay", "1", "--duration", "9999", built("puppet")]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([TUTTI, "profile", *words], text=True, **pipes) as process:
        server = Puppet(process)
        name = f"profile-{server.pid}"
        wait_until(lambda: session_named(name).get("State") == "tracing")
        assert name in tutti("sessions", "list").stdout.split()
        server.tell("ranges 2")
        tutti("stop", f"--session={name}")
        ranges = tutti("stats", "-r", "nvtx_sum", "-f", "json", "server.out.nsys-rep").stdout
        assert [row["Instances"] for row in json.loads(ranges)] == [2]
        server.finish()
    assert Report("server.out.tutti").meta("capture_start") == 1_000_000_000


@pytest.mark.parametrize(
    ("ending", "written"),
    [
        (["--capture-range-end=stop", "-o", "layers"], ["layers.tutti"]),
        (["--capture-range-end", "repeat"], ["report1.1.tutti", "report1.2.tutti"]),
    ],
)
def test_a_server_captures_when_it_is_asked_to(ending, written):
    """tutti_capture_start stands for cudaProfilerStart, which test_cuda.py covers."""
    script = "ranges 1\nbegin\nranges 2\nend\n" * 2
    words = [*USUAL, "--capture-range=cudaProfilerApi", *ending, built("puppet")]
    tutti("profile", *words, input=script)
    assert files() == written
    assert all(Report(name).counts() == {"range": 2} for name in written)
