"""Profiles some steps of an unchanged PyTorch program, for `veloq-lsp capture`.

Nothing here imports PyTorch. The capture begins if and when the program does so itself.
"""

from __future__ import annotations

from veloq_capture.imports import when_imported
from veloq_capture.settings import Settings
from veloq_capture.status import Status


def install() -> None:
    """Arranges for the capture to begin once the program has imported PyTorch."""
    settings = Settings.from_environment()
    if settings is None:
        return
    status = Status(settings.status_folder)
    status.write()

    def attach() -> None:
        from veloq_capture import hooks

        hooks.attach(settings, status)

    when_imported("torch", attach, status.fail)
