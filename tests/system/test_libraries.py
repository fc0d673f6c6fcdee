"""BLAS and oneDNN, and the stacks of cuBLAS and cuDNN."""

import os
import re
from pathlib import Path

import pytest
from support import ROOT, built, conda_tool, configured, profile, run

PYTHON = "/usr/bin/python3"
SCRIPT = """if True:
    import numpy
    numbers = numpy.random.default_rng(1).random
    a, b = numbers((300, 200)), numbers((200, 100))
    c = a.astype('f4')
    print((a @ b).sum(), (c @ c[0]).sum(), a[0] @ a[1], c[0] @ c[1], ((a + 1j) @ (b - 1j)).sum())
    print(numpy.linalg.solve(a[:200], b).sum(), 'openblas' in open('/proc/self/maps').read())"""


def test_numpy_with_openblas():
    alone = run(PYTHON, "-c", SCRIPT).stdout
    report = profile("-t", "blas", "--library-backtrace-threshold", 0, PYTHON, "-c", SCRIPT)
    assert report.stdout == alone and alone.endswith("True\n")
    assert report.args("spans", "cblas_dgemm") == {"m": 300, "n": 100, "k": 200}
    assert report.args("spans", "cblas_zgemm") == {"m": 300, "n": 100, "k": 200}
    assert sorted(report.args("spans", "cblas_sgemv").values()) == [200, 300]
    assert report.args("spans", "cblas_ddot") == {"n": 200}
    assert "Py_BytesMain" in report.stacks_of("spans", "cblas_dgemm")[0]
    assert "cblas_dgemm" in [row["Name"] for row in report.stats("library_sum")]
    assert profile(PYTHON, "-c", SCRIPT).counts("library") == {}


def test_the_fortran_interface():
    source = """void dgemm_(); int main(void) {
        int m = 2, n = 3, k = 4; double one = 1, half = 0.5, a[8] = {6}, b[12] = {7}, c[6] = {2};
        dgemm_("N", "N", &m, &n, &k, &one, a, &m, b, &k, &half, c, &m, 1L, 1L); return c[0]; }"""
    run("gcc", "-std=gnu17", "-xc", "-", "-l:libblas.so.3", input=source)
    report = profile("-t", "blas", "./a.out", status=43)
    assert report.args("spans", "dgemm_") == {"m": 2, "n": 3, "k": 4}


@pytest.mark.parametrize("version", ["system", pytest.param("onednn3", marks=pytest.mark.full)])
def test_onednn(version):
    folders = []
    if version != "system":
        prefix = conda_tool(version)
        folders = [f"-I{prefix}/include", f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib"]
    run("gcc", ROOT / "tests/programs/onednn.c", "-ldnnl", *folders)
    report = profile("-t", "dnn", "./a.out", env={"DNNL_VERBOSE": "1"})
    assert report.counts("library") == {"matmul": 1}
    assert report.args("spans", "matmul") == {
        "implementation": re.search(r"exec,cpu,matmul,([^,]+)", report.stdout)[1],
        "src_shape": "64x128",
        "weights_shape": "128x32",
        "dst_shape": "64x32",
    }


def test_long_calls_that_are_told_through_nvtx_get_stacks():
    built("nvtx")
    headers = configured("NVTX_INCLUDE_DIR")
    source = """#include <nvtx3/nvToolsExt.h>
        #include <unistd.h>
        void call(const char *domain, const char *name, int depth, int us) {
            nvtxEventAttributes_t event = {.messageType = 1, .message.ascii = name};
            nvtxDomainRangePushEx(nvtxDomainCreateA(domain), &event);
            depth ? call("cuBLASLt", "inner", depth - 1, us) : (void)(us && usleep(us));
            nvtxDomainRangePop(nvtxDomainCreateA(domain));
        }
        void large(void) { char buffer[65536]; call("cuDNN", "large", 0, 60000); }
        int main(void) {
            call("cuDNN", "long", 10, 60000), call("cuBLAS", "brief", 0, 0), large();
            call("mine", "range", 0, 60000); }"""
    run("gcc", "-I", headers, "-xc", "-", "-ldl", input=source)
    report = profile("-t", "nvtx,blas,dnn", "--library-backtrace-threshold", "50ms", "./a.out")
    with_stacks = "SELECT name, count(stack_id) FROM spans WHERE kind IN ('range', 'library')"
    found = dict(report.rows(with_stacks + " GROUP BY 1"))
    assert found == {"long": 1, "inner": 10, "large": 1, "brief": 0, "range": 0}
    assert [stack.count("call") for stack in report.stacks_of("spans", "inner")] == [*range(2, 12)]
    assert "main" in report.stacks_of("spans", "large")[0]


def test_the_real_cublas_and_cudnn_get_stacks():
    folder = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda")) / "lib64"
    if not (folder / "libcudnn.so").exists():
        pytest.skip("needs a CUDA toolkit with cuDNN")
    source = """int cublasSgemm_v2(), cudnnCreate();
        void work(void *handle) { cublasSgemm_v2(NULL), cudnnCreate(&handle); }
        int main(void) { work(0); }""".replace("NULL", ", ".join(["0L"] * 14))
    libraries = [f"-L{folder}", f"-Wl,-rpath,{folder}", "-lcublas", "-lcudnn"]
    run("gcc", "-std=gnu17", "-xc", "-", *libraries, input=source)
    report = profile("-t", "blas,dnn", "--acompute-backtrace-threshold", 0, "./a.out")
    frames = report.frames()
    calls = report.rows("SELECT source, stack_id FROM spans WHERE kind = 'library'")
    assert {source for source, _ in calls} == {"blas", "dnn"}
    assert all("work" in frames[stack] for _, stack in calls)
