"""Records two programs on the CPU before and after a real change, to check predictions against.

Run it in this folder, on Linux: python record.py
A recording during which other processes took the processor away is made again.
"""

import gzip
import json
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import torch
from torch.profiler import ProfilerActivity, profile, schedule
from torch.utils.data import DataLoader, Dataset

SKIPPED_STEPS = 6
RECORDED_STEPS = 4
BATCH = 16
WIDTH = 512

torch.set_num_threads(1)
model = torch.nn.Sequential(
    torch.nn.Linear(WIDTH, WIDTH), torch.nn.ReLU(), torch.nn.Linear(WIDTH, WIDTH)
)
optimizer = torch.optim.SGD(model.parameters(), lr=1e-3)


class SlowDisk(Dataset[torch.Tensor]):
    """Each sample takes a millisecond to arrive, as from a network drive."""

    def __len__(self) -> int:
        return 1 << 20

    def __getitem__(self, index: int) -> torch.Tensor:
        time.sleep(0.001)
        return sample


sample = torch.ones(32, WIDTH)


def train(batch: torch.Tensor) -> None:
    optimizer.zero_grad()
    model(batch).square().mean().backward()
    optimizer.step()


def score(count: int) -> int:
    """Stands for a metric that is computed in a Python loop, over so many predictions."""
    total = 0
    for i in range(count):
        total += i * i % 7
    return total


def time_spent_waiting_for_a_core() -> int:
    return int(Path("/proc/thread-self/schedstat").read_text().split()[1])


def running_threads() -> int:
    return int(Path("/proc/loadavg").read_text().split()[3].split("/")[0])


def undisturbed_profile(step: Callable[[], None], with_stack: bool) -> profile:
    """Profiles some steps, until the program waited for a core during less than 5% of them."""
    while True:
        while running_threads() > 4:
            time.sleep(0.2)
        steps = schedule(wait=SKIPPED_STEPS - 2, warmup=2, active=RECORDED_STEPS, repeat=1)
        profiler = profile(activities=[ProfilerActivity.CPU], schedule=steps, with_stack=with_stack)
        with profiler:
            for _ in range(SKIPPED_STEPS):
                step()
                profiler.step()
            began, waited = time.perf_counter_ns(), time_spent_waiting_for_a_core()
            for _ in range(RECORDED_STEPS):
                step()
                share = (time_spent_waiting_for_a_core() - waited) / (
                    time.perf_counter_ns() - began
                )
                profiler.step()
        if share < 0.05:
            return profiler


def record(name: str, step: Callable[[], None], with_stack: bool) -> None:
    profiler = undisturbed_profile(step, with_stack)
    with tempfile.TemporaryDirectory() as folder:
        exported = Path(folder, "trace.json")
        profiler.export_chrome_trace(str(exported))
        events = json.loads(exported.read_text())["traceEvents"]
    # The other keys of the file describe the machine.
    Path(f"{name}.pt.trace.json.gz").write_bytes(
        gzip.compress(json.dumps({"traceEvents": events}).encode(), mtime=0)
    )


def record_loader(name: str, workers: int) -> None:
    batches = iter(DataLoader(SlowDisk(), batch_size=BATCH, num_workers=workers))
    record(name, lambda: train(next(batches)), with_stack=False)


def record_section(name: str, scored: int) -> None:
    batch = torch.ones(BATCH, 32, WIDTH)

    def step() -> None:
        train(batch)
        score(scored)

    record(name, step, with_stack=True)


if __name__ == "__main__":
    for repeat in range(
        1, 6
    ):  # The speed of this program's products varies from one recording to the next.
        record_loader(f"loader-{repeat}-before", workers=0)
        record_loader(f"loader-{repeat}-after", workers=2)
    record_section("section-before", scored=400_000)
    record_section("section-after", scored=100_000)
