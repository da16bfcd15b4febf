"""Trains a small model on a slow data set, and prints a digest of the weights that it ends with."""

import argparse
import hashlib
import os
import signal
import time

import torch
from torch import nn
from torch.utils.data import DataLoader, Dataset


class SlowData(Dataset[torch.Tensor]):
    """Takes 10 ms for each sample. Like many data sets, it runs a module on the sample."""

    def __init__(self, size: int) -> None:
        self.size = size
        self.transform = nn.Linear(8, 8).requires_grad_(False)

    def __len__(self) -> int:
        return self.size

    def __getitem__(self, index: int) -> torch.Tensor:
        time.sleep(0.01)
        sample: torch.Tensor = self.transform(torch.randn(8))
        return sample


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--steps", type=int, default=10)
    parser.add_argument("--accumulate", type=int, default=1)
    parser.add_argument("--workers", type=int, default=0)
    parser.add_argument("--trouble", choices=["raise", "terminate", "kill", "profile"])
    parser.add_argument("--trouble-step", type=int, default=5)
    parser.add_argument("--rendezvous", help="a file through which the ranks find each other")
    args = parser.parse_args()

    torch.manual_seed(0)
    model: nn.Module = nn.Sequential(nn.Linear(8, 8), nn.Dropout(), nn.Linear(8, 1))
    if args.rendezvous:
        rank, size = int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"])
        torch.distributed.init_process_group(
            "gloo", f"file://{args.rendezvous}", rank=rank, world_size=size
        )
        model = nn.parallel.DistributedDataParallel(model)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
    scheduler = torch.optim.lr_scheduler.StepLR(optimizer, step_size=2)
    data = SlowData(4 * args.steps * args.accumulate)
    loader = DataLoader(data, batch_size=4, num_workers=args.workers)

    for index, batch in enumerate(loader):
        model(batch).square().mean().backward()
        if index == args.trouble_step and args.trouble:
            make_trouble(args.trouble)
        if (index + 1) % args.accumulate == 0:
            optimizer.step()
            scheduler.step()
            optimizer.zero_grad()

    weights = nn.utils.parameters_to_vector(model.parameters()).tolist()
    print("weights", hashlib.sha256(repr(weights).encode()).hexdigest())
    if args.rendezvous:
        torch.distributed.destroy_process_group()


def make_trouble(kind: str) -> None:
    if kind == "raise":
        raise RuntimeError("the loss is not finite")
    if kind == "profile":
        with torch.profiler.profile() as profiler:
            torch.ones(4).cumsum(0)
        print("own profile has", sorted({event.key for event in profiler.key_averages()}))
    else:
        os.kill(os.getpid(), signal.SIGTERM if kind == "terminate" else signal.SIGKILL)


if __name__ == "__main__":
    main()
