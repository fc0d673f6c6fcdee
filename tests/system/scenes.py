"""Traces in PyTorch's format whose answers can be worked out by hand. Times are microseconds."""

import json
from collections import Counter
from pathlib import Path

from support import tutti


class Scene:
    def __init__(self):
        self.events = []

    def span(self, name, ts, dur, cat="user_annotation", tid=1, pid=1, **args):
        event = {"ph": "X", "name": name, "cat": cat, "ts": ts, "dur": dur, "args": args}
        self.events.append(event | {"pid": pid, "tid": tid})
        return ts + dur

    def call(self, name, ts, dur=5, **more):
        return self.span(name, ts, dur, "cuda_runtime", **more)

    def work(self, name, ts, dur, stream=7, cat="kernel", **args):
        args = {"stream": stream, "device": 0} | args
        return self.span(name, ts, dur, cat, tid=stream, pid=0, **args)

    def launch(self, name, at, ts, dur, tid=1, call=("cudaLaunchKernel", 5), **more):
        correlation = len(self.events) + 1
        self.call(call[0], at, call[1], tid=tid, correlation=correlation)
        return self.work(name, ts, dur, correlation=correlation, **more)

    def sync(self, ts, until):
        return self.call("cudaDeviceSynchronize", ts, until - ts)

    def save(self, path="scene.json"):
        Path(path).write_text(json.dumps({"schemaVersion": 1, "traceEvents": self.events}))
        return path


def stepped(step, count=8, path="scene.json", name=lambda index: f"ProfilerStep#{index}"):
    """`step(scene, start, index)` gives the step's end."""
    scene, now = Scene(), 0
    for index in range(count):
        end = step(scene, now, index)
        if name:
            scene.span(name(index), now, end - now)
        now = end
    return scene.save(path)


def analyze(path, *options):
    return json.loads(tutti("analyze", "-f", "json", *options, path).stdout)


def table(path, name, *options):
    return json.loads(tutti("stats", "-r", name, "-f", "json", *options, path).stdout)


def critical_times(path, *options):
    times = Counter()
    for row in table(path, "critical_path_sum", *options):
        times[row["Name"]] += row["Critical Time (ns)"]
    return +times


def kinds_found(answer):
    return [finding["kind"] for finding in answer["findings"]]
