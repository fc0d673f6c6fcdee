"""Tiny training steps, eager and as a CUDA graph: torch_step.py plain|profiled."""

import collections
import sys
from pathlib import Path

import torch


def print_mapped_cupti(moment):
    lines = Path("/proc/self/maps").read_text().splitlines()
    paths = {line.split()[-1] for line in lines if "libcupti.so" in line}
    owners = sorted("wheel" if "site-packages" in path else "toolkit" for path in paths)
    print(f"moment={moment} cupti={','.join(owners)}")


def measured(step, graph):
    with torch.cuda.nvtx.range("measured"):
        step()
        for _ in range(3):
            graph.replay()
        torch.cuda.synchronize()


def print_profile(step, graph):
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
        measured(step, graph)
    on_device = [e for e in profile.events() if e.device_type == torch.autograd.DeviceType.CUDA]
    print(f"device_events={len(on_device)}")
    for name, count in sorted(collections.Counter(e.name for e in on_device).items()):
        print(f"count={count} name={name}")


def main():
    print(f"torch={torch.__version__}")
    print_mapped_cupti("imported")
    torch.manual_seed(0)
    layers = [torch.nn.Linear(64, 128), torch.nn.ReLU(), torch.nn.Linear(128, 8)]
    model = torch.nn.Sequential(*layers).cuda()
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
    inputs, targets = torch.randn(32, 64).cuda(), torch.randn(32, 8).cuda()

    def step():
        optimizer.zero_grad()
        with torch.cuda.nvtx.range("forward"):
            loss = torch.nn.functional.mse_loss(model(inputs), targets)
        with torch.cuda.nvtx.range("backward"):
            loss.backward()
        with torch.cuda.nvtx.range("update"):
            optimizer.step()

    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        step()
    torch.cuda.synchronize()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        step()
    measured(step, graph)
    if sys.argv[1] == "profiled":
        print_profile(step, graph)
        measured(step, graph)
    print_mapped_cupti("finished")


main()
