"""Runs the benchmarks named, or all. Exits with 1 if a target is missed."""

import os
import platform
import re
import sys
import tempfile
from pathlib import Path

import analyzing
import capturing
import graphics
import importing
import interpreters
import jobs
import recording
import simulating
import threads
import viewing
from measure import Figures

BENCHMARKS = {
    benchmark.__name__: benchmark
    for benchmark in (
        recording.range_cost,
        recording.scale,
        recording.growth,
        recording.start_up,
        recording.opencl,
        graphics.vulkan_frames,
        graphics.vulkan_dispatches,
        recording.cuda_replay,
        capturing.waiting,
        capturing.flight_recorder,
        threads.sampling,
        threads.os_calls,
        interpreters.python_sampling,
        interpreters.python_calls,
        interpreters.pytorch_loop,
        importing.nsight_export,
        importing.kineto_import,
        analyzing.what_if,
        analyzing.analysis_scale,
        jobs.many_ranks,
        simulating.simulator,
        viewing.viewer,
        viewing.viewer_motion,
    )
}


def main(names: list[str]) -> int:
    if unknown := set(names) - set(BENCHMARKS):
        sys.exit(f"unknown benchmark {unknown.pop()}; choose from {', '.join(BENCHMARKS)}")
    cpu = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    print(f"{cpu[1] if cpu else platform.machine()}, {os.cpu_count()} cores")
    figures = Figures()
    for name in names or BENCHMARKS:
        print(f"\n{name}: {BENCHMARKS[name].__doc__}", flush=True)
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            BENCHMARKS[name](figures)
            os.chdir("/")
    return 1 if figures.missed else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
