"""Two gloo ranks on loopback. Each checks its own results."""

import os

import torch
import torch.distributed as dist
from torch.distributed import all_reduce
from torch.distributed.algorithms.ddp_comm_hooks.default_hooks import allreduce_hook
from torch.distributed.distributed_c10d import broadcast


def rank_main(rank):
    store = f"file://{os.getcwd()}/store"
    dist.init_process_group("gloo", init_method=store, rank=rank, world_size=2)
    value = torch.tensor([rank + 1.0])
    all_reduce(value)
    dist.all_reduce(value, async_op=True).wait()
    broadcast(value, 0)
    assert value.item() == 6

    exchange = dist.P2POp(dist.irecv if rank else dist.isend, value, 1 - rank)
    dist.batch_isend_irecv([exchange])[0].wait()

    model = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(4, 1))
    model.register_comm_hook(None, allreduce_hook)
    model(torch.full((1, 4), rank + 1.0)).sum().backward()
    assert model.module.weight.grad.tolist() == [[1.5] * 4]

    @torch.compile(backend="eager", fullgraph=True)
    def total(x):
        dist.all_reduce(x)
        return x + 1

    assert total(value).item() == 13
    dist.barrier()
    dist.destroy_process_group()


if __name__ == "__main__":
    os.environ["GLOO_SOCKET_IFNAME"] = "lo"
    torch.multiprocessing.start_processes(rank_main, nprocs=2, start_method="fork")
