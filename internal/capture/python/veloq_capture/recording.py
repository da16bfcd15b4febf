"""One session of torch.profiler, and the file that it becomes."""

from __future__ import annotations

import gzip
import itertools
import json
import os
import tempfile

import torch
from torch.profiler import ProfilerActivity

from veloq_capture.settings import Settings


class Recording:
    """A profiler that is warming up or recording. Only the thread that made it may use it."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._rank = _rank()
        self._profiler = torch.profiler.profile(
            activities=_activities(),
            record_shapes=True,
            with_stack=settings.stacks,
            profile_memory=settings.memory,
        )
        self._open_step: torch.profiler.record_function | None = None
        self.started = False
        self.whole_steps = 0
        self._profiler.prepare_trace()
        # The first annotation of a process is slow, and would lengthen the first step.
        with torch.profiler.record_function("warm-up"):
            pass

    def start(self) -> None:
        self._profiler.start_trace()
        self.started = True
        if self._rank is not None and not _in_process_group():
            self._profiler.add_metadata_json("distributedInfo", json.dumps({"rank": self._rank}))

    def begin_step(self, number: int) -> None:
        self._open_step = torch.profiler.record_function(f"ProfilerStep#{number}")
        self._open_step.__enter__()

    def end_step(self) -> None:
        if self._open_step is not None:
            self._open_step.__exit__(None, None, None)
            self._open_step = None
            self.whole_steps += 1

    def stop(self) -> None:
        if self._open_step is not None:
            self._open_step.__exit__(None, None, None)
        self._profiler.stop_trace()

    def save(self, path: str) -> str:
        """Writes the trace of a stopped recording to a path, or to a new one if that is empty.

        A step that was cut short keeps its events, but is renamed so that it counts as no step.
        """
        with tempfile.TemporaryDirectory(dir=self._settings.status_folder) as scratch:
            plain, packed = os.path.join(scratch, "trace.json"), os.path.join(scratch, "trace.gz")
            self._profiler.export_chrome_trace(plain)
            unfinished = f'"{self._open_step.name}"'.encode() if self._open_step else None
            with open(plain, "rb") as source, gzip.open(packed, "wb", compresslevel=1) as target:
                while lines := source.readlines(1 << 20):
                    block = b"".join(lines)
                    if unfinished:
                        block = block.replace(unfinished, b'"unfinished step"')
                    target.write(block)
            path = path or self._claim_path()
            os.replace(packed, path)
        return path

    def _claim_path(self) -> str:
        """Creates a file that no other process has, although several may have the same rank."""
        stem = os.path.join(self._settings.trace_folder, f"rank{self._rank or 0}")
        copies = itertools.count(2)
        path = f"{stem}.pt.trace.json.gz"
        while True:
            try:
                with open(path, "x"):
                    return path
            except FileExistsError:
                path = f"{stem}-process{next(copies)}.pt.trace.json.gz"


def _activities() -> set[ProfilerActivity]:
    """Returns all that can be recorded, less a GPU that the program does not use."""
    activities = set(torch.profiler.supported_activities())
    if not torch.cuda.is_initialized():
        activities.discard(ProfilerActivity.CUDA)
    return activities


def _in_process_group() -> bool:
    return torch.distributed.is_available() and torch.distributed.is_initialized()


def _rank() -> int | None:
    """Returns the process's rank in its group, or else the one that its launcher gave it."""
    if _in_process_group():
        return torch.distributed.get_rank()
    given = os.environ.get("RANK", "")
    return int(given) if given.isdecimal() else None
