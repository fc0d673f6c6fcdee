"""Compiles in many ways, and prints what Dynamo did: torch_compile.py BACKEND..."""

import json
import sys
import warnings

import torch
from torch import nn
from torch._dynamo.utils import counters

torch.manual_seed(0)
X = torch.randn(2, 4)


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.body = nn.Sequential(nn.Linear(4, 4), nn.ReLU())

    def forward(self, x):
        return self.body(x).sum()


class Breaking(nn.Module):
    def __init__(self):
        super().__init__()
        self.net = Net()

    def forward(self, x):
        x = x.sin()
        torch._dynamo.graph_break()
        return self.net(x)


def whole(backend):
    model = torch.compile(Net(), backend=backend, fullgraph=True)

    def train():
        loss = model(X)
        loss.backward()
        return loss

    return train


def in_place(backend):
    model = Net()
    model.compile(backend=backend, fullgraph=True)
    return lambda: model(X)


def with_hook(backend):
    model = Net()
    model.body[0].register_forward_hook(lambda _module, _inputs, output: output * 2)
    model.body.register_forward_pre_hook(lambda _module, inputs: inputs[0] + 1)
    compiled = torch.compile(model, backend=backend, fullgraph=True)
    return lambda: compiled(X)


def built_in(backend):
    model = torch.compile(nn.Linear(4, 1), backend=backend, fullgraph=True)
    return lambda: model(X).sum()


def made_inside(backend):
    @torch.compile(backend=backend, fullgraph=True)
    def softmax():
        return nn.Sequential(nn.Softmax(1))(X).max()

    return softmax


def broken(backend):
    model = torch.compile(nn.Sequential(Breaking()), backend=backend)
    return lambda: model(X)


def whole_step(backend):
    model = Net()
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1)

    @torch.compile(backend=backend)
    def train_step():
        loss = model(X)
        loss.backward()
        optimizer.step()
        return loss.detach()

    return train_step


def observe(case, backend):
    torch._dynamo.reset()
    counters.clear()
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        call = case(backend)
        results = [call().item() for _ in range(3)]
    return {
        "results": results,
        "frames": counters["frames"],
        "graphs": counters["stats"],
        "breaks": sum(counters["graph_break"].values()),
        "warnings": [str(warning.message) for warning in caught],
    }


CASES = [whole, in_place, with_hook, built_in, made_inside, broken, whole_step]
seen = {f"{c.__name__} {backend}": observe(c, backend) for backend in sys.argv[1:] for c in CASES}
seen["export"] = torch.export.export(Net(), (X,), strict=True).graph_module.code
print(json.dumps(seen, indent=1))
