"""Saves a recording when its process or its thread ends before the last step does."""

from __future__ import annotations

import atexit
import contextlib
import os
import signal
import threading
from collections.abc import Callable, Iterator
from types import FrameType
from typing import NoReturn

# These end a process at once unless it handles them. Ctrl-C needs nothing: it raises an exception.
_FATAL_SIGNALS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]


class _ThreadWatch:
    """Calls a function when it is dropped, as a thread's local values are when the thread ends."""

    def __init__(self, action: Callable[[], None]) -> None:
        self.action: Callable[[], None] | None = action

    def __del__(self) -> None:
        if self.action is not None:
            self.action()


class ExitGuard:
    """While installed, calls `save` before the thread or the process ends as it would have."""

    def __init__(self, save: Callable[[], None]) -> None:
        self._save = save
        self._exit_at_once = os._exit
        self._thread_local = threading.local()
        self._postponing = False
        self._pending_signal: int | None = None

    def install(self) -> None:
        atexit.register(self._save)
        # A process that multiprocessing has forked ends this way.
        self._exit_at_once = os._exit
        os._exit = self._on_exit
        if threading.current_thread() is threading.main_thread():
            for number in _FATAL_SIGNALS:
                if signal.getsignal(number) == signal.SIG_DFL:
                    signal.signal(number, self._on_signal)
        else:
            # A thread that ends while its profiler runs would crash the process.
            self._thread_local.watch = _ThreadWatch(self._save)

    def remove(self) -> None:
        """Puts back whatever the program has not replaced in the meantime."""
        atexit.unregister(self._save)
        if hasattr(self._thread_local, "watch"):
            self._thread_local.watch.action = None
        if os._exit == self._on_exit:
            os._exit = self._exit_at_once
        if threading.current_thread() is threading.main_thread():
            for number in _FATAL_SIGNALS:
                if signal.getsignal(number) == self._on_signal:
                    signal.signal(number, signal.SIG_DFL)

    @contextlib.contextmanager
    def postponed(self) -> Iterator[None]:
        """Holds back a fatal signal while the profiler is being started, stopped or saved."""
        was_postponing, self._postponing = self._postponing, True
        try:
            yield
        finally:
            self._postponing = was_postponing
            if self._pending_signal is not None and not was_postponing:
                number, self._pending_signal = self._pending_signal, None
                os.kill(os.getpid(), number)

    def _on_signal(self, number: int, frame: FrameType | None) -> None:
        if signal.getsignal(number) != self._on_signal:
            return  # The program has since installed a handler, which calls the one before it.
        if self._postponing:
            self._pending_signal = number
            return
        self._save()
        signal.signal(number, signal.SIG_DFL)
        os.kill(os.getpid(), number)

    def _on_exit(self, status: int) -> NoReturn:
        self._save()
        self._exit_at_once(status)
