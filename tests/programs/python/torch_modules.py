"""Awkward models, optimizers and loaders. Prints what profiling must leave as it is."""

import copy
import gc
import hashlib
import json
import pickle
import sys
import threading
import warnings
import weakref

import torch
import torch.fx
from torch import nn
from torch.utils.checkpoint import checkpoint
from torch.utils.data import DataLoader, IterableDataset

torch.manual_seed(0)
X = torch.randn(2, 4)


def kind(name, base=nn.Sequential):
    """A class of its own for each case, by which the test finds its ranges."""
    return type(name, (base,), {})


def shared():
    leaf = nn.Tanh()
    kind("Shared")(nn.Sequential(leaf), nn.Sequential(nn.ReLU(), leaf))(X)
    kind("SecondOwner")(nn.ReLU(), leaf)(X)


def changed():
    class Changed(nn.Module):
        def forward(self, x):
            for layer in self.layers:
                x = layer(x)
            return x

    model = Changed()
    model.layers = nn.ModuleList([nn.Tanh()])
    model(X)
    model.layers.insert(0, nn.LazyLinear(4))
    model(X)
    model.layers.append(nn.ReLU())
    model(X)


def strays():
    class Strays(nn.Module):
        def __init__(self):
            super().__init__()
            self.body = nn.Sequential(nn.ReLU(), nn.Tanh())

        def forward(self, x):
            return nn.Softmax(1)(self.body[1:](x))

    Strays()(X)


def never_called():
    model = nn.ModuleDict({"student": kind("Student")(nn.ReLU())})
    model.student(X)


def copied():
    copy.deepcopy(kind("Copied")(nn.Sequential(nn.ReLU())))(X)


def raising():
    model = kind("Raising")(nn.Sequential(nn.Linear(5, 5)), nn.ReLU())
    try:
        model(X)
    except RuntimeError as error:
        return str(error)


def keywords():
    class Keywords(nn.Module):
        def forward(self, module, args):
            return module + args

    return Keywords()(module=1, args=2)


def threaded():
    class Threaded(nn.Sequential):
        def forward(self, x):
            thread = threading.Thread(target=self[0], args=[x])
            thread.start()
            thread.join()

    Threaded(kind("InThread")(nn.ReLU()))(X)


def gradients():
    class Recomputed(nn.Sequential):
        def forward(self, x):
            return checkpoint(self[0], x, use_reentrant=True)

    model, x = Recomputed(nn.Sigmoid()), X.clone().requires_grad_()
    model(x).sum().backward()
    torch.autograd.backward(x.exp().sum())
    return torch.autograd.grad(x.sin().sum(), x)[0].tolist(), x.grad.tolist()


def optimizers():
    class Derived(torch.optim.SGD):
        def step(self):
            super().step()

    class Failing(torch.optim.Optimizer):
        def step(self):
            raise KeyError

    weights = [nn.Parameter(X.clone())]
    weights[0].grad = X
    plain = torch.optim.SGD(weights, lr=0.1)
    scheduler = torch.optim.lr_scheduler.StepLR(plain, 1)
    for optimizer in plain, Derived(weights, lr=0.1), copy.deepcopy(torch.optim.Adam(weights)):
        optimizer.step()
    scheduler.step()
    try:
        Failing(weights, {}).step()
    except KeyError:
        return weights[0].tolist()


def streamed():
    class Stream(IterableDataset):
        def __iter__(self):
            return iter(range(4))

    return [batch.tolist() for batch in DataLoader(Stream(), 2)]


def transformed():
    model = nn.Sequential(nn.Linear(4, 4), nn.Sequential(nn.ReLU()))
    result = model(X)
    return {
        "result": result.tolist(),
        "attributes": [list(vars(module)) for module in model.modules()],
        "state": list(model.state_dict()),
        "pickle": hashlib.sha256(pickle.dumps(model[1])).hexdigest(),
        "script": torch.jit.script(model).code,
        "scripted": torch.jit.script(model)(X).tolist(),
        "trace": torch.jit.trace(model, X).code,
        "fx": torch.fx.symbolic_trace(model).code,
        "fx result": torch.fx.symbolic_trace(model)(X).tolist(),
    }


def fast_path():
    layer = nn.TransformerEncoderLayer(4, 2, 8, batch_first=True).eval()
    with torch.no_grad():
        return layer(X[None]).tolist()


def freed():
    gc.disable()
    model = kind("Freed")(nn.Sequential(nn.Linear(4, 4)))
    model(X)
    references = [weakref.ref(module) for module in model.modules()]
    del model
    assert not any(reference() for reference in references)


def loaders():
    return [type(torch.__loader__).__name__, type(torch.__spec__.loader).__name__]


assert "torch._dynamo" not in sys.modules
cases = [shared, changed, strays, never_called, copied, raising, keywords, threaded, gradients]
cases += [optimizers, streamed, transformed, fast_path, freed, loaders]
with warnings.catch_warnings(record=True) as caught:
    warnings.simplefilter("always")
    seen = {case.__name__: case() for case in cases}
print(json.dumps({**seen, "warnings": [str(warning.message) for warning in caught]}, indent=1))
