"""Trains a small transformer on one thread. Each line of input asks what five steps take."""

import sys
import time

import torch  # type: ignore

torch.set_num_threads(1)
model = torch.nn.TransformerEncoderLayer(128, 4, 512, batch_first=True)
optimizer = torch.optim.AdamW(model.parameters())
batch = torch.randn(8, 64, 128)


def train(steps: int) -> float:
    start = time.perf_counter()
    for _ in range(steps):
        optimizer.zero_grad()
        model(batch).square().mean().backward()
        optimizer.step()
    return (time.perf_counter() - start) / steps


train(50)
for _ in sys.stdin:
    print(train(5) * 1000, flush=True)
