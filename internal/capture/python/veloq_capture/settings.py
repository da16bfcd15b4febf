"""What `veloq-lsp capture` asks of this process."""

from __future__ import annotations

import json
import os
from typing import NamedTuple


class Settings(NamedTuple):
    """The command's flags, which arrive as JSON in the variable VELOQ_CAPTURE."""

    trace_folder: str
    status_folder: str
    skip: int
    record: int
    stacks: bool
    memory: bool

    @staticmethod
    def from_environment() -> Settings | None:
        """Returns None in a process that inherited PYTHONPATH but not the settings."""
        text = os.environ.get("VELOQ_CAPTURE")
        return Settings(**json.loads(text)) if text else None
