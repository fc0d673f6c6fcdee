"""`--pytorch`, on conda-forge's CPU build."""

import json
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from pythons import VERSIONS, interpreter
from support import APIS_ONLY, RANGES, ROOT, conda_tool, installed, profile, run

pytestmark = pytest.mark.full

OPERATORS_WITH_SHAPES = ["--pytorch"]
STEPS = 12
NO_CUDA = "has no CUDA, so it emits no operator ranges"

# PyTorch's own NVTX observer is in every build. Only this back end is missing without CUDA.
NVTX_BACKEND = """
#include <torch/csrc/profiler/stubs/base.h>
#include <tutti.h>
using namespace torch::profiler::impl;
using Event = ProfilerVoidEventStub;
static struct Backend : ProfilerStubs {
    Backend() { registerCUDAMethods(this); }
    bool enabled() const override { return true; }
    void rangePush(const char *name) const override { tutti_range_push(name); }
    void rangePop() const override { tutti_range_pop(); }
    void mark(const char *) const override {}
    void record(c10::DeviceIndex *, Event *, int64_t *) const override {}
    float elapsed(const Event *, const Event *) const override { return 0; }
    void onEachDevice(std::function<void(int)>) const override {}
    void synchronize() const override {}
} backend;
"""

BARE_INSTALL = """
import sys
class Probe:
    push = pop = None
    note = print
modules, finders = set(sys.modules), list(sys.meta_path)
hooks = {"__name__": "tutti_pytorch"}
exec(compile(open(sys.argv[1], "rb").read(), "<tutti pytorch>", "exec"), hooks)
remove = hooks["install"](Probe, True, True)
assert set(sys.modules) - modules <= set(sys.builtin_module_names)
sys.path.append(".")
import torch
assert torch.__loader__ is torch.__spec__.loader is torch.loader_during_import
assert type(torch.__loader__).__name__ == "SourceFileLoader"
remove()
assert sys.meta_path == finders
"""


def program(name, *arguments):
    script = ROOT / "tests" / "programs" / "python" / f"torch_{name}.py"
    return [conda_tool("pytorch/bin/python"), script, *arguments]


def joined_hooks():
    """As the probe embeds them."""
    files = sorted((ROOT / "src/probe/python/pytorch").glob("*.py"))
    Path("hooks.py").write_text("".join(file.read_text() for file in files))
    return "hooks.py"


def traced(*words, options=("--pytorch", *APIS_ONLY)):
    report = profile(*options, *words)
    assert report.value(f"SELECT count(*) FROM {RANGES} WHERE unfinished") == 0
    assert "unbalanced_pop" not in report.diagnostics()
    assert " gets no " not in report.stderr
    return report


def traced_and_unchanged(*words, **options):
    with ThreadPoolExecutor() as pool:
        untraced = pool.submit(run, *words)
        report = traced(*words, **options)
    assert report.stdout == untraced.result().stdout != ""
    return report


def inside(report, outer, kind="range"):
    """The names of what ran on the same thread during each range of that name, in order."""
    spans = "(SELECT s.*, t.tid FROM spans s JOIN tracks t ON t.id = track_id)"
    return report.column(
        f"SELECT b.name FROM {spans} a JOIN {spans} b ON a.tid = b.tid AND a.id != b.id "
        "AND b.ts >= a.ts AND b.ts + b.dur <= a.ts + a.dur "
        f"WHERE a.name = '{outer}' AND b.kind = '{kind}' ORDER BY b.ts, b.depth"
    )


def by_process(report, name):
    join = f"{RANGES} s JOIN tracks t ON t.id = track_id"
    return dict(report.rows(f"SELECT pid, count(*) FROM {join} WHERE s.name = '{name}' GROUP BY 1"))


def assert_two_workers_fetch(report):
    (trainer,) = by_process(report, "Classifier")
    assert by_process(report, "DataLoader wait") == {trainer: STEPS + 2}  # each epoch's end too
    workers = by_process(report, "DataLoader fetch")
    assert list(workers.values()) == [STEPS // 2] * 2 and trainer not in workers


def test_training_shows_modules_workers_and_blas_on_one_timeline():
    report = traced_and_unchanged(*program("train"), options=["--pytorch", "-t", "all"])
    assert report.counts() == {
        "Classifier": STEPS,
        "encoder (Encoder)": STEPS,
        "encoder.layers.0 (Linear)": STEPS,
        "encoder.layers.1 (Linear)": STEPS,
        "encoder.activation (Tanh)": 2 * STEPS,
        "head (Linear)": STEPS,
        "CrossEntropyLoss": STEPS,
        "backward": STEPS,
        "Optimizer.step (SGD)": STEPS,
        "DataLoader start": 2,
        "DataLoader wait": STEPS + 2,
        "DataLoader fetch": STEPS,
    }
    assert_two_workers_fetch(report)
    for layer in "encoder.layers.0", "encoder.layers.1", "head":
        assert inside(report, f"{layer} (Linear)", "library") == ["sgemm_"] * STEPS
    # Gradients of three weights and two inputs.
    assert inside(report, "backward", "library") == ["sgemm_"] * 5 * STEPS


def test_spawned_workers_show_their_fetches_and_a_cpu_build_gets_a_note():
    report = traced(*program("train", "cpu", "spawn"), options=[*OPERATORS_WITH_SHAPES, *APIS_ONLY])
    assert_two_workers_fetch(report)
    assert NO_CUDA in report.stderr


def test_awkward_models_are_named_and_unchanged():
    report = traced_and_unchanged(*program("modules"))
    expected = {
        "Shared": ["0 (Sequential)", "0.0 (Tanh)", "1 (Sequential)", "1.0 (ReLU)", "1.1 (Tanh)"],
        "SecondOwner": ["0 (ReLU)", "1 (Tanh)"],
        "Changed": [
            *["layers.0 (Tanh)"],
            *["layers.0 (LazyLinear)", "layers.1 (Tanh)"],
            *["layers.0 (Linear)", "layers.1 (Tanh)", "layers.2 (ReLU)"],
        ],
        "Strays": ["Sequential", "body.1 (Tanh)", "Softmax"],
        "student (Student)": ["student.0 (ReLU)"],
        "Copied": ["0 (Sequential)", "0.0 (ReLU)"],
        "Raising": ["0 (Sequential)", "0.0 (Linear)"],
        "0 (InThread)": ["0.0 (ReLU)"],
        "backward": ["0 (Sigmoid)", "backward"],  # a checkpoint's second run
        "DataLoader wait": ["DataLoader fetch"] * 3,
        "TransformerEncoderLayer": [],  # its fused path calls no module
    }
    assert {name: inside(report, name) for name in expected} == expected
    counts = report.counts()
    assert counts["backward"] == 4 and counts["TransformerEncoderLayer"] == 1
    steps = {name: n for name, n in counts.items() if name.startswith("Optimizer")}
    assert steps == {
        f"Optimizer.step ({kind})": 1 for kind in ("SGD", "Derived", "Adam", "Failing")
    }


def test_compilation_has_ranges_and_is_unchanged():
    report = traced_and_unchanged(*program("compile", "eager", "aot_eager"))
    counts = report.counts()
    # Each back end compiles three models whole, and one up to its graph break.
    assert counts["torch.compile (forward)"] == 2 * 4
    assert counts["torch.compile (train_step)"] == counts["torch.compile (step)"] == 2
    assert counts["torch.compile (backward)"] == 2  # aot_eager's two models that train
    assert inside(report, "torch.compile (forward)") == []
    assert counts["0 (Breaking)"] == counts["Optimizer.step (SGD)"] == 2 * 3
    assert counts["backward"] == 2 * 2 * 3


def test_collectives_are_ranges_on_both_ranks():
    report = traced(*program("collectives"))
    for name, n in ("all_reduce", 3), ("broadcast", 1), ("barrier", 1), ("_broadcast_coalesced", 1):
        assert list(by_process(report, name).values()) == [n, n], name
    assert report.counts("collective")["all_reduce"] == 2 * 3
    assert sorted(inside(report, "batch_isend_irecv")) == ["irecv", "isend"]
    assert inside(report, "DistributedDataParallel") == ["module (Linear)"] * 2
    assert inside(report, "backward") == ["all_reduce"] * 2


def test_operators_have_shapes_and_give_way_to_other_profilers():
    prefix = conda_tool("pytorch")
    Path("backend.cpp").write_text(NVTX_BACKEND)
    run(
        *[installed("g++"), "-std=c++20", "-shared", "-fPIC", "backend.cpp", "-o", "backend.so"],
        *[f"-I{prefix}/include", f"-I{ROOT}/include"],
        *[f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib", "-ltorch_cpu"],
    )
    options = [*OPERATORS_WITH_SHAPES, *APIS_ONLY]
    report = traced(*program("operators", "./backend.so"), options=options)
    assert "[W" not in report.stderr and NO_CUDA not in report.stderr
    assert "lack shapes from the first use of symbolic ones" in report.stderr

    names = report.column(f"SELECT name FROM {RANGES}")
    everything = Counter(name.split(",")[0] for name in names)
    with_shape = Counter(name.split(",")[0] for name in names if "sizes = [[2, 3]]" in name)
    # The other cosine went to torch.profiler, and this one is in backward.
    for name in "sin", "cos", "tan", "log", "sigmoid", "sqrt":
        assert everything[f"aten::{name}"] == with_shape[f"aten::{name}"] == 1, name
    for name in "exp", "ceil":  # under the program's emit_nvtx, and after torch.export
        assert (everything[f"aten::{name}"], with_shape[f"aten::{name}"]) == (1, 0), name
    assert any(name.startswith("SinBackward0") for name in inside(report, "backward"))
    assert inside(report, "torch.compile (<lambda>)") == []


def test_a_running_program_is_hooked_and_released_repeatedly():
    done = run(*program("late", joined_hooks()), env={"GLOO_SOCKET_IFNAME": "lo"})
    first, second, (note, *without_one_hook) = json.loads(done.stdout)
    assert first == [
        *["DataLoader start", "DataLoader wait", "DataLoader fetch", "Sequential", "0 (Linear)"],
        *["backward", "Optimizer.step (SGD)", "all_reduce", "DataLoader wait"],
    ]
    assert second == without_one_hook == first
    assert "gets no ranges for DataLoader fetches: AttributeError" in note


def test_installing_imports_nothing_and_survives_an_unknown_torch():
    Path("torch.py").write_text("__version__ = '9.0'\nloader_during_import = __loader__\n")
    for python in map(interpreter, ["system", *VERSIONS]):
        notes = run(
            python, "-I", "-S", "-B", "-c", BARE_INSTALL, joined_hooks()
        ).stdout.splitlines()
        assert len(notes) == 6 and all(note.startswith("PyTorch 9.0 gets no ") for note in notes)
