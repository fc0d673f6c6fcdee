"""`-t openmp`, on LLVM's runtime."""

from ranks import MS
from support import built, profile

LLVM = ["-e", "LD_PRELOAD=libomp.so.5"]


def test_regions_barriers_and_tasks():
    report = profile("-t", "openmp", "-s", "none", *LLVM, built("openmp"))
    assert report.stdout == "6\n"
    rows = {(row["Construct"], row["Place"]): row for row in report.stats("openmp_sum")}
    region = "relax (openmp.c:9)"
    assert [rows[name, region]["Instances"] for name in ("parallel", "implicit task")] == [3, 6]
    barrier = rows["barrier wait", "relax._omp_fn.0 (openmp.c:12)"]
    assert barrier["Instances"] == 6
    assert barrier["Max (ns)"] > 10 * MS
    assert [row["Instances"] for (name, _), row in rows.items() if name == "task"] == [3]


def test_a_runtime_without_ompt_is_named():
    report = profile("-t", "openmp", built("openmp"))
    assert report.stdout == "6\n"
    assert "LD_PRELOAD=libomp.so.5" in report.stderr
