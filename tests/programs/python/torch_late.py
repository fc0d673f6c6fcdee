"""Hooks a program that is under way, twice, as a notebook does: torch_late.py HOOKS_FILE."""

import json
import runpy
import sys

import torch
import torch._dynamo
import torch.distributed as dist
from torch.distributed import all_reduce


class Probe:
    def __init__(self):
        self.names, self.depth = [], 0
        self.note = self.names.append

    def push(self, name):
        self.names.append(name)
        self.depth += 1

    def pop(self):
        self.depth -= 1


def train():
    for batch in loader:
        model(batch).sum().backward()
        optimizer.step()
        all_reduce(batch)
        compiled(batch)


def hooked_things():
    iterator = torch.utils.data.dataloader._BaseDataLoaderIter
    return torch.nn.Module.__call__, iterator.__next__, all_reduce, dist.barrier, *sys.meta_path


dist.init_process_group("gloo", store=dist.HashStore(), rank=0, world_size=1)
model = torch.nn.Sequential(torch.nn.Linear(4, 1))
optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
scheduler = torch.optim.lr_scheduler.StepLR(optimizer, 1)
loader = torch.utils.data.DataLoader(torch.ones(1, 4))
compiled = torch.compile(lambda x: model(x), backend="eager", fullgraph=True)
train()
torch._dynamo.config.error_on_recompile = True

install = runpy.run_path(sys.argv[1], run_name="tutti_pytorch")["install"]
before, probes = hooked_things(), [Probe(), Probe(), Probe()]
for probe in probes:
    if probe is probes[-1]:
        del torch.utils.data._utils.fetch._IterableDatasetFetcher  # as a later version might
    remove = install(probe, False, False)
    train()
    remove()
    train()
    assert hooked_things() == before and probe.depth == 0
print(json.dumps([probe.names for probe in probes]))
