"""OpenACC: GCC's runtime, which runs constructs on the host, and a double of one with a device."""

from support import built, profile, run

OPENACC = ["-s", "none", "-t", "openacc"]
PROGRAM = """#include <stdio.h>
    int main(void) {
        static int a[1000];
        long sum = 0;
    #pragma acc data copy(a)
        for (int step = 0; step < 3; step++) {
    #pragma acc parallel loop async(2)
            for (int i = 0; i < 1000; i++) a[i] += i;
    #pragma acc wait
    #pragma acc update self(a)
        }
        for (int i = 0; i < 1000; i++) sum += a[i];
        printf("%ld\\n", sum); }"""
TOOL = """#include <acc_prof.h>
    #include <stdio.h>
    static void tell(acc_prof_info *a, acc_event_info *b, acc_api_info *c) { printf("tool "); }
    void acc_register_library(acc_prof_reg add, acc_prof_reg remove, acc_prof_lookup_func find) {
        add(acc_ev_compute_construct_start, tell, acc_reg); }
    """
COUNTS = {"device init": 1, "enter data": 1, "parallel": 3, "update": 3, "exit data": 1}


def test_a_program_built_by_gcc():
    run("gcc", "-fopenacc", "-xc", "-", input=PROGRAM)
    report = profile(*OPENACC, "./a.out")
    assert report.stdout == "1498500\n" and report.diagnostics() == {}
    assert report.counts() == COUNTS
    rows = "SELECT DISTINCT t.name, source, unfinished FROM spans JOIN tracks t ON t.id = track_id"
    assert report.rows(rows) == [("OpenACC", "openacc", 0)]
    assert profile("-t", "blas", "./a.out").counts() == {}


def test_the_programs_own_tool_still_works():
    run("gcc", "-shared", "-fPIC", "-o", "tool.so", "-xc", "-", input=TOOL)
    run("gcc", "-fopenacc", "-xc", "-", input=PROGRAM)
    # The shell of `system` gets the variable back after the program has replaced it.
    script = "import os; os.environ['ACC_PROFLIB'] = './tool.so'; os.system('./a.out')"
    for command in (["./a.out"], ["/usr/bin/python3", "-c", script]):
        report = profile(*OPENACC, *command, env={"ACC_PROFLIB": "./tool.so"})
        assert report.stdout == "tool tool tool 1498500\n" and "libgomp" not in report.stderr
        assert report.counts() == COUNTS


def test_files_lines_copies_and_launches():
    report = profile(*OPENACC, built("openacc_runtime"))
    starts = {"device init": 1, "enter data": 10, "enqueue upload": 20, "kernels": 16, "serial": 16}
    starts |= {"enqueue launch": 18, "wait": 24, "update": 14, "exit data": 12}
    starts |= {"device shutdown": 3}
    assert report.rows("SELECT name, depth, unfinished FROM spans ORDER BY ts") == [
        *[
            (f"{name} solver.f90:{100 + n}", name == "enqueue launch", 0)
            for name, n in starts.items()
        ],
        ("enqueue download", 0, 0),
    ]
    marks = report.column("SELECT name FROM instants WHERE source = 'openacc' ORDER BY ts")
    assert [mark.split()[0] for mark in marks] == ["alloc", "create", "delete", "free"]
    place = {"file": "/src/solver.f90", "function": "relax"}
    data = {**place, "implicit": 1, "variable": "grid", "bytes": 4096}
    assert report.args("instants", marks[0]) == {**data, "line": 108}
    assert report.args("spans", "enqueue upload solver.f90:120") == {**data, "line": 120}
    launch = {"kernel": "relax_gpu", "gangs": 80, "workers": 4, "vector_length": 128, "async": 3}
    assert report.args("spans", "enqueue launch solver.f90:118") == {**place, **launch, "line": 118}
    assert report.args("spans", "enqueue download") == {"implicit": 1}
