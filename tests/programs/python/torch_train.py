"""Trains a small model, and prints its last loss: torch_train.py [DEVICE [START_METHOD]]."""

import sys

import torch
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

EPOCHS, BATCHES, BATCH = 2, 6, 32


class Encoder(nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = nn.ModuleList(nn.Linear(64, 64) for _ in range(2))
        self.activation = nn.Tanh()

    def forward(self, x):
        for layer in self.layers:
            x = self.activation(layer(x))
        return x


class Classifier(nn.Module):
    def __init__(self):
        super().__init__()
        self.encoder = Encoder()
        self.head = nn.Linear(64, 10)

    def forward(self, x):
        return self.head(self.encoder(x))


def main(device="cpu", start_method="fork"):
    assert not torch.cuda.is_initialized()
    torch.manual_seed(0)
    torch.set_num_threads(1)
    data = TensorDataset(torch.randn(BATCHES * BATCH, 64), torch.randint(10, (BATCHES * BATCH,)))
    loader = DataLoader(
        data,
        BATCH,
        shuffle=True,
        num_workers=2,
        multiprocessing_context=start_method,
        persistent_workers=True,
    )
    model, criterion = Classifier().to(device), nn.CrossEntropyLoss()
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1, momentum=0.9)
    for _ in range(EPOCHS):
        for inputs, labels in loader:
            optimizer.zero_grad()
            loss = criterion(model(inputs.to(device)), labels.to(device))
            loss.backward()
            optimizer.step()
    print(loss.item().hex())


if __name__ == "__main__":
    main(*sys.argv[1:])
