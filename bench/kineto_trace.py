"""Writes a trace laid out as torch.profiler writes them: operators with shapes, then launches,
kernels and the flows between them. Every operator launches a kernel."""

import random
from pathlib import Path

HEAD = """{
  "schemaVersion": 1,
  "deviceProperties": [{"id": 0, "name": "NVIDIA H100 80GB HBM3"}],
  "traceEvents": [
"""
OPERATOR = """  {
    "ph": "X", "cat": "cpu_op", "name": "aten::%s", "pid": 4242, "tid": 4242,
    "ts": %d.%03d, "dur": %.3f,
    "args": {
      "External id": %d,"Record function id": 0, "Sequence number": %d, "Fwd thread id": 0, \
"Input type": ["float", "float"], "Input Dims": [[32, %d], [%d, 1024]], "Ev Idx": %d
    }
  },
"""
LAUNCH = """  {
    "ph": "X", "cat": "kernel", "name": "%s", "pid": 0, "tid": 7,
    "ts": %d.%03d, "dur": %.3f,
    "args": {
      "External id": %d, "queued": 0, "device": 0, "context": 1, "stream": 7, "correlation": %d,
      "registers per thread": 32, "shared memory": 0, "blocks per SM": 7.757576, \
"warps per SM": 31.030304,
      "grid": [%d, 1, 1], "block": [128, 1, 1], "est. achieved occupancy %%": 48
    }
  },
  {
    "ph": "f", "id": %d, "pid": 0, "tid": 7, "ts": %d.%03d,
    "cat": "ac2g", "name": "ac2g", "bp": "e"
  },
  {
    "ph": "X", "cat": "cuda_runtime", "name": "cudaLaunchKernel", "pid": 4242, "tid": 4242,
    "ts": %d.%03d, "dur": %.3f,
    "args": {
      "External id": %d, "cbid": 211, "correlation": %d
    }
  },
  {
    "ph": "s", "id": %d, "pid": 4242, "tid": 4242, "ts": %d.%03d,
    "cat": "ac2g", "name": "ac2g"
  },
"""
TAIL = """  {"name": "process_name", "ph": "M", "pid": 4242, "tid": 0, "args": {"name": "python"}}
  ]
}
"""
KERNEL = (
    "void at::native::vectorized_elementwise_kernel<4, at::native::Functor%d<float>, "
    "std::array<char*, 3ul> >(int, at::native::Functor<float>, std::array<char*, 3ul>)"
)
START_US, STEP_US = 1_365_627_862_000, 40


def operators(step: int, chance: random.Random) -> str:
    """An operator, and the one within it that launches."""
    size = 64 << step % 5
    return "".join(
        OPERATOR
        % (
            *(
                f"op{step % 90}_{depth}",
                START_US + step * STEP_US + 2 * depth,
                chance.randrange(1000),
            ),
            *(
                30 - 8 * depth + chance.random(),
                2 * step + depth,
                step,
                size,
                size,
                2 * step + depth,
            ),
        )
        for depth in (0, 1)
    )


def launch(step: int, chance: random.Random) -> str:
    call = (START_US + step * STEP_US + 5, chance.randrange(1000))
    kernel = (call[0] + 12, chance.randrange(1000))
    return LAUNCH % (
        *(
            KERNEL % (step % 90),
            *kernel,
            2 + 30 * chance.random(),
            2 * step + 1,
            step,
            1 << step % 9,
        ),
        *(step, *kernel),
        *(*call, 4 + 3 * chance.random(), 2 * step + 1, step),
        *(step, *call),
    )


def write(path: Path, size: int) -> int:
    """Gives the number of kernels."""
    chance = random.Random(1)
    typical = size // 2000
    steps = size // len(operators(typical, chance) + launch(typical, chance))
    with path.open("w") as trace:
        trace.write(HEAD)
        for part in (operators, launch):
            trace.writelines(part(step, chance) for step in range(steps))
        trace.write(TAIL)
    return steps
