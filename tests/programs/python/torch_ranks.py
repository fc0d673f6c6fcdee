"""Two gloo ranks, of which rank 1 is slow. With an argument, through DistributedDataParallel."""

import sys
import time

import torch
import torch.distributed as dist


def augment():
    time.sleep(0.04)


dist.init_process_group("gloo")
model = torch.nn.Linear(16, 16)
if len(sys.argv) > 1:
    model = torch.nn.parallel.DistributedDataParallel(model)
for _ in range(15):
    if dist.get_rank() == 1:
        augment()
    model(torch.ones(4, 16)).sum().backward()
    if len(sys.argv) == 1:
        dist.all_reduce(model.weight.grad)
if dist.get_rank() == 0:
    dist.send(torch.ones(25), 1)
else:
    dist.recv(torch.ones(25), 0)
dist.barrier()
dist.destroy_process_group()
