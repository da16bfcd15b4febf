"""Writes the record files beside this one: the ways of exporting that the example does not show.

It needs what examples/lowering/export.py needs, and that folder on PYTHONPATH.
"""

from pathlib import Path

import torch
from export import lower
from torch import nn

HERE = Path(__file__).resolve().parent


class Twice(nn.Module):
    def __init__(self):
        super().__init__()
        self.gate = nn.Sigmoid()

    def forward(self, x):
        x = self.gate(self.gate(x))
        return x.transpose(1, 2)


class Branch(nn.Module):
    def forward(self, x):
        def low(x):
            return x.sin()

        def high(x):
            return x.cos()

        return torch.cond(x.sum() > 0.5, low, high, [x])


for name, model, profile, strict in [
    ("strict", Twice(), "FP", True),
    ("sequential", nn.Sequential(nn.Conv2d(3, 4, 1), nn.ReLU()), "INT", False),
    ("branch", Branch(), "FP+cf", False),
]:
    text = lower(model.eval(), (torch.randn(1, 3, 4, 4),), profile, strict)
    (HERE / f"{name}.json").write_text(text.replace(str(HERE), "/src"))
