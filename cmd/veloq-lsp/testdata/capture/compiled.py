"""Runs a compiled model whose ten layers each break the graph, and prints the number of graphs."""

from collections.abc import Callable

import torch
from torch import nn


class Layer(nn.Module):
    def __init__(self, offset: int) -> None:
        super().__init__()
        self.linear = nn.Linear(8, 8)
        self.offset = offset  # It makes each layer's graphs its own.

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        x = self.linear(x) + self.offset
        torch._dynamo.graph_break()
        return x * self.offset


graphs: list[torch.fx.GraphModule] = []


def keep(graph: torch.fx.GraphModule, inputs: list[torch.Tensor]) -> Callable[..., object]:
    graphs.append(graph)
    return graph


torch._dynamo.config.cache_size_limit = 10
layers = nn.Sequential(*[Layer(offset) for offset in range(2, 12)])
model = torch.compile(lambda x: layers(x), backend=keep, dynamic=False)
with torch.no_grad():
    for _ in range(10):
        model(torch.randn(4, 8))
print("graphs:", len(graphs))
