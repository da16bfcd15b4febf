"""Decides what a step is, and which steps are recorded.

A step ends each time that one object, the pacer, returns. The pacer is the first optimizer to get
through the steps that are skipped. Until an optimizer has stepped, it is the first outermost
module to do so. A program may evaluate before it trains, or call its model many times for each
optimizer step, so a recording that a module paced is replaced by one that an optimizer paces.
"""

from __future__ import annotations

import contextlib
import os
import threading
import warnings
import weakref
from collections.abc import Callable, Iterator, MutableMapping

import torch
from torch.utils.weak import WeakIdKeyDictionary

from veloq_capture.calls import has_weights, in_main_loop
from veloq_capture.exits import ExitGuard
from veloq_capture.recording import Recording
from veloq_capture.settings import Settings
from veloq_capture.status import Status


class Session:
    """The capture in one process. No method raises: a failure ends it, and goes to the status."""

    def __init__(self, settings: Settings, status: Status) -> None:
        self._settings = settings
        self._status = status
        self._lock = threading.RLock()
        self._exit_guard = ExitGuard(self.finish)
        self._calls: MutableMapping[object, int] = WeakIdKeyDictionary()
        self._pacer: weakref.ref[object] | None = None
        self._recording: Recording | None = None
        self._recording_thread = 0
        self._follows_optimizer = False
        self._modules_done = False
        self._busy = False  # The session itself is using the profiler.

        self.done = False
        self.optimizer_exists = False
        self.watch_modules: Callable[[bool], None] = lambda wanted: None

    def call_begins(self, caller: object) -> bool:
        """Reports whether this call of an outermost module or optimizer may be a step."""
        try:
            if not isinstance(caller, torch.nn.Module):
                return in_main_loop()
            counts = not self._modules_done and (caller in self._calls or has_weights(caller))
            if not counts or not in_main_loop():
                return False
        except Exception as error:
            self._fail(error)
            return False
        if self._settings.skip == 0 and not self._calls:
            self._begin_first_step()
        return True

    def _begin_first_step(self) -> None:
        """Starts with the model's first call. Any later step starts where another ends."""
        with self._guarded():
            if self._recording is None:
                self._begin_step(self._prepare(), 0)
                if self.optimizer_exists and torch.is_grad_enabled():
                    self._follows_optimizer = True
                    self._stop_watching_modules()

    def call_ends(self, caller: object) -> None:
        with self._guarded():
            if self.done or (self._recording and self._recording_thread != threading.get_ident()):
                return
            if _is_optimizer(caller) and not self._follows_optimizer:
                self._follows_optimizer = True
                self._stop_watching_modules()
                self._stop()
                self._pacer = None
                self._status.steps_seen = 0
            if _is_optimizer(caller) or not self._modules_done:
                self._count(caller)

    def _count(self, caller: object) -> None:
        calls = self._calls[caller] = self._calls.get(caller, 0) + 1
        if self._pacer is None:
            if calls > self._status.steps_seen:
                self._status.steps_seen = calls
                self._status.write()
            # The last step that is skipped warms the profiler up.
            if self._recording is None and calls >= self._settings.skip - 1:
                self._prepare()
            if calls >= self._settings.skip:
                self._pacer = weakref.ref(caller)
        if self._recording is None or self._pacer is None or self._pacer() is not caller:
            return

        self._recording.end_step()
        if self._recording.whole_steps < self._settings.record:
            self._begin_step(self._recording, calls)
            return
        self._stop()
        self._stop_watching_modules()
        self.done = self._follows_optimizer
        self._announce(caller)

    def _stop_watching_modules(self) -> None:
        self._modules_done = True
        self.watch_modules(False)

    def _prepare(self) -> Recording:
        self._recording = Recording(self._settings)
        self._recording_thread = threading.get_ident()
        self._status.on_main_thread = threading.current_thread() is threading.main_thread()
        self._exit_guard.install()
        return self._recording

    def _begin_step(self, recording: Recording, number: int) -> None:
        if not recording.started:
            self._status.recording = True
            self._status.write()
            self._start(recording)
        recording.begin_step(number)

    def _start(self, recording: Recording) -> None:
        # The tracer of stacks learns once, as it first starts, which function calls a module.
        self.watch_modules(False)
        recording.start()
        self.watch_modules(not self._modules_done)

    def _stop(self) -> None:
        """Ends the recording, and saves it unless that would replace whole steps with none."""
        # PyTorch's profiler belongs to its thread, and stopping it from another can crash.
        if self._recording is None or self._recording_thread != threading.get_ident():
            return
        recording, self._recording = self._recording, None
        try:
            warming_up = not recording.started
            if warming_up:
                self._start(recording)  # A profiler can be stopped only once it has started.
            recording.stop()
            if recording.whole_steps > 0 or not (warming_up or self._status.trace):
                self._status.trace = recording.save(self._status.trace)
                self._status.steps_recorded = recording.whole_steps
        finally:
            self._exit_guard.remove()
        self._status.recording = False
        self._status.write()

    def _announce(self, pacer: object) -> None:
        """Says, once for each host, that the user need not wait for a long program to end."""
        if os.environ.get("LOCAL_RANK", "0") != "0":
            return
        steps = "optimizer steps" if _is_optimizer(pacer) else "calls"
        if self.optimizer_exists and not _is_optimizer(pacer):
            outlook = "If the program takes optimizer steps, those will be recorded instead."
        else:
            outlook = "The findings follow when the program ends, or when you stop it."
        message = f"veloq-lsp: the {steps} of {type(pacer).__name__} are recorded. {outlook}\n"
        with contextlib.suppress(OSError):
            os.write(2, message.encode())

    def finish(self) -> None:
        """Ends the capture, and saves what there is."""
        with self._guarded():
            self.done = True
            self._stop_watching_modules()
            self._stop()

    def yield_to_own_profiler(self) -> None:
        """Makes way for the program's own profiler. A process can run only one at a time."""
        if self._busy or self.done:
            return
        self._status.own_profiler = True
        self._status.write()
        self.finish()

    def after_fork(self) -> None:
        """Starts anew in a child, which may be a rank. It cannot use an inherited profiler."""
        self._lock = threading.RLock()
        self._exit_guard.remove()
        if self._recording is not None:
            self.done = True
            self._recording_thread = 0
        self._calls.clear()
        self._status.reset()
        self._status.imported_torch = True

    def _fail(self, error: Exception) -> None:
        self.done = True
        with contextlib.suppress(Exception):
            self._stop()
        self._status.fail(error)

    @contextlib.contextmanager
    def _guarded(self) -> Iterator[None]:
        """Keeps the profiler's errors and warnings from the program."""
        with self._lock, self._exit_guard.postponed(), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            was_busy, self._busy = self._busy, True
            try:
                yield
            except Exception as error:
                self._fail(error)
            finally:
                self._busy = was_busy


def _is_optimizer(caller: object) -> bool:
    return isinstance(caller, torch.optim.Optimizer)
