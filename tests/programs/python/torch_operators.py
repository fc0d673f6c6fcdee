"""Operators around the program's own profilers: torch_operators.py NVTX_BACKEND_LIBRARY."""

import ctypes
import sys
import threading

ctypes.CDLL(sys.argv[1])

import torch  # noqa: E402

x = torch.ones(2, 3, requires_grad=True)
x.sin().sum().backward()

with torch.profiler.profile() as profiler:
    x.cos()
assert [event.name for event in profiler.events()] == ["aten::cos"]
x.tan()

torch.cuda.synchronize = lambda: None
with torch.autograd.profiler.emit_nvtx():
    x.exp()
x.log()

thread = threading.Thread(target=torch.nn.Sigmoid(), args=[x])
thread.start()
thread.join()

torch.compile(lambda x: x.erf(), backend="aot_eager", dynamic=True)(x)
x.sqrt()

batch = {0: torch.export.Dim("batch")}
exported = torch.export.export(torch.nn.ReLU(), (x.detach(),), dynamic_shapes=[batch])
assert exported.range_constraints
x.ceil()
