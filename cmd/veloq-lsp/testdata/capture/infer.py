"""Runs a model on some requests, with no optimizer. Usage: infer.py REQUESTS [--thread]"""

import sys
import threading

import torch
from torch import nn

torch.manual_seed(0)
prepare = nn.Softsign()  # A module without weights, called more often than the model.
model = nn.Sequential(nn.Linear(8, 8), nn.ReLU(), nn.Linear(8, 2)).eval()


@torch.inference_mode()
def serve(requests: int) -> None:
    for _ in range(requests):
        model(torch.stack([prepare(torch.randn(8)) for _ in range(4)]))


if "--thread" in sys.argv:
    threading.Thread(target=serve, args=[int(sys.argv[1])]).start()
else:
    serve(int(sys.argv[1]))
