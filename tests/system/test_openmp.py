"""`-t openmp`, on LLVM's runtime."""

from ranks import MS
from support import built, profile

LLVM = ["-e", "LD_PRELOAD=libomp.so.5"]


def test_regions_barriers_and_tasks():
    report = profile("-t", "openmp", "-s", "none", *LLVM, built("openmp"))
    assert report.stdout == "6\n"
    rows = report.stats("openmp_sum")
    assert 0, rows


def test_a_runtime_without_ompt_is_named():
    report = profile("-t", "openmp", built("openmp"))
    assert report.stdout == "6\n"
    assert "LD_PRELOAD=libomp.so.5" in report.stderr
