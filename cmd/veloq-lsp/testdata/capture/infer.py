"""Runs a model on some requests, with no optimizer. Its argument is the number of requests."""

import sys

import torch
from torch import nn

torch.manual_seed(0)
prepare = nn.Softsign()  # A module without weights, called more often than the model.
model = nn.Sequential(nn.Linear(8, 8), nn.ReLU(), nn.Linear(8, 2)).eval()
with torch.inference_mode():
    for _ in range(int(sys.argv[1])):
        model(torch.stack([prepare(torch.randn(8)) for _ in range(4)]))
