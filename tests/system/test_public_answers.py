"""The analysis of public traces, against what their authors' tools say of them."""

import csv
import gzip
import json
import math
from collections import Counter
from decimal import Decimal
from pathlib import Path

import pytest
from scenes import analyze, critical_times, kinds_found, table
from support import public_trace, tutti

BERT = "gaunernst_bert-small-uncased__1016001"
QWEN = "h100/Qwen_Qwen1.5-0.5B-Chat__1016005"
TRACELENS = {
    f"{QWEN}.json.gz": f"{QWEN}_perf_report_csvs",
    f"h100/{BERT}.json.gz": f"h100/{BERT}_perf_report_csvs",
    f"mi300/{BERT}.json.gz": f"mi300/{BERT}_perf_report_csvs",
    "inference/sglang_decode/sglang_Qwen3-8B_decode.json.gz": "inference/sglang_decode/perf_csvs",
    "inference/vllm_decode_full/graph_execution.json.gz": "inference/vllm_decode_full/perf_csvs",
    "torch_compile_triton/trace.json.gz": "torch_compile_triton/trace_perf_report_csvs",
}
THEIR_NAMES = {
    "Total": "total_time",
    "Busy": "busy_time",
    "Idle": "idle_time",
    "Compute": "computation_time",
    "Exposed Comm": "exposed_comm_time",
    "Exposed Memcpy": "exposed_memcpy_time",
}


def events_of(name):
    with gzip.open(public_trace(name)) as file:
        return json.load(file, parse_float=Decimal)["traceEvents"]


def resnet(workers):
    return next(public_trace(f"kineto/samples/resnet50_num_workers_{workers}").glob("*.gz"))


@pytest.mark.parametrize("trace", TRACELENS)
def test_device_time_equals_tracelens(trace):
    with public_trace(f"tracelens/{TRACELENS[trace]}/gpu_timeline.csv").open() as file:
        theirs = {row["type"]: float(row["time ms"]) * 1e6 for row in csv.DictReader(file)}
    ours = table(public_trace(f"tracelens/{trace}"), "gpu_time_sum", "--launched-only")[-1]
    for name, their_name in THEIR_NAMES.items():
        assert ours[f"{name} (ns)"] == pytest.approx(theirs[their_name], abs=100), name


def test_work_with_no_launch_counts_by_default():
    row = table(public_trace(f"tracelens/{QWEN}.json.gz"), "gpu_time_sum")[-1]
    assert (row["Device"], round(row["Busy (ns)"] / 1e6, 3)) == ("All", 45.647)


def test_a_custom_all_reduce_is_communication():
    row = table(public_trace("tracelens/b200/eager_trace.json.gz"), "gpu_time_sum")[-1]
    assert row["Exposed Comm (ns)"] / row["Busy (ns)"] == pytest.approx(0.2, abs=0.02)


def test_a_late_host_equals_htas_host_wait_once_times_are_rounded_as_it_does():
    kept = ("mtia_ccp_events", "mtia_runtime")
    events = [
        e
        for e in events_of("hta/mtia_trace_single_rank/mtia_rank_0.json.gz")
        if e.get("cat") in kept
    ]
    for event in events:
        start, end = math.ceil(event["ts"]), math.floor(event["ts"] + event["dur"])
        event.update(ts=start, dur=max(end - start, 0))
    Path("rounded.json").write_text(json.dumps({"traceEvents": events}, default=float))
    idle = Counter()
    for row in table("rounded.json", "gpu_idle_sum"):
        idle[row["Stream"], row["Cause"]] += row["Idle (ns)"]
    assert idle[1, "host late"] == 417_937_000


def test_the_path_on_simple_add_is_htas():
    marked = events_of(
        "hta/critical_path/end_to_end/simple_add/output/overlaid_critical_path_trace.json.gz"
    )
    critical = [event for event in marked if event["ph"] == "X" and event["args"].get("critical")]
    trace = next(public_trace("hta/critical_path/simple_add").glob("*.gz"))
    ours = critical_times(trace)
    theirs = Counter()
    for event in critical:
        theirs[event["cat"], event["name"]] += int(event["dur"] * 1000)
    for (category, name), time in theirs.items():
        if category == "cuda_runtime" and time > 10**7 and "Memcpy" not in name:
            assert ours[name] == pytest.approx(time, rel=0.001), name
    copies = sum(time for (category, _), time in theirs.items() if category == "gpu_memcpy")
    assert ours["memcpy Host-to-Device"] == copies
    # Its last kernels ended before the sync was called, so they held nothing up.
    sync = [event for event in critical if event["name"] == "cudaDeviceSynchronize"][-1]
    kernels = [event for event in critical if event["cat"] == "kernel"]
    assert len(kernels) == 5 and all(each["ts"] + each["dur"] < sync["ts"] for each in kernels)
    assert not {event["name"] for event in kernels} & set(ours)


def test_resnet_without_workers_is_starved_and_its_diff_says_so():
    answer = analyze(resnet(0))
    finding = answer["findings"][0]
    assert (answer["verdict"], finding["kind"]) == ("host", "input_starvation")
    assert "DataLoader" in finding["name"]
    assert finding["cost_ns"] / 6 == pytest.approx(69_317_000, rel=0.1)
    assert "input_starvation" not in kinds_found(analyze(resnet(4)))
    diff = json.loads(tutti("diff", "-f", "json", resnet(0), resnet(4)).stdout)
    assert diff["verdict"] == "faster" and "DataLoader" in diff["changes"][0]["Name"]
    assert any(line.startswith("Input starvation: gone") for line in diff["summary"])


def test_resnets_convolutions_have_their_known_arithmetic():
    rows = table(resnet(0), "op_sum")
    forward = sum(row["FLOPs"] for row in rows if row["Operator"] == "aten::cudnn_convolution")
    # torchvision gives 4.09 billion multiplications for an image; there are 6 batches of 32.
    assert forward / (2 * 6 * 32) == pytest.approx(4.09e9, rel=0.005)


def test_the_diff_of_two_nsight_exports():
    runs = [public_trace(f"nsys-ai/mfu_2gpu_{name}.sqlite") for name in ("before", "after")]
    assert "from 535.20 ms to 488.84 ms" in tutti("diff", *runs).stdout


def test_a_busy_gpu_has_no_findings():
    answer = analyze(next(public_trace("hta/ns_resolution_trace").glob("*.gz")))
    assert (answer["verdict"], answer["findings"]) == ("device", [])
