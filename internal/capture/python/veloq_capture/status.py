"""Tells `veloq-lsp capture` how far this process has come."""

from __future__ import annotations

import contextlib
import json
import os


class Status:
    """One process's progress. It is written at each change, so that it outlives a crash.

    The public attributes are the fields of the type `status` in status.go.
    """

    def __init__(self, folder: str) -> None:
        self._folder = folder
        self.reset()

    def reset(self) -> None:
        """Starts a new file, as a forked process must."""
        self._name = os.urandom(8).hex()  # Process ids repeat across hosts.
        self.imported_torch = False
        self.steps_seen = 0
        self.recording = False
        self.own_profiler = False
        self.on_main_thread = True
        self.error = ""
        self.trace = ""
        self.steps_recorded = 0

    def fail(self, error: Exception) -> None:
        self.error = f"{type(error).__name__}: {error}"
        self.recording = False
        self.write()

    def write(self) -> None:
        fields = {name: value for name, value in vars(self).items() if not name.startswith("_")}
        path = os.path.join(self._folder, self._name)
        # A process may outlive the command, which removes the folder when it ends.
        with contextlib.suppress(OSError):
            with open(path + ".tmp", "w", encoding="utf-8") as file:
                json.dump(fields, file)
            os.replace(path + ".tmp", path + ".json")
