"""Tells the calls that can be steps from those that cannot."""

from __future__ import annotations

import sys
import traceback

import torch


def has_weights(module: torch.nn.Module) -> bool:
    """Tells a model from a loss or an image transform, which are modules too."""
    if isinstance(module, torch.jit.ScriptModule):
        return True  # Freezing turns its weights into constants.
    return any(
        part._parameters or part._buffers or "_packed_params" in vars(part)
        for part in torch.nn.Module.modules(module)
    )


def in_main_loop() -> bool:
    """Rules out a call that is no part of the program's loop, or must not be disturbed."""
    in_backward_pass = torch._C._current_graph_task_id() != -1
    being_traced = torch._C._get_tracing_state() is not None or (
        torch.cuda.is_initialized() and torch.cuda.is_current_stream_capturing()
    )
    return not (in_backward_pass or being_traced or _in_data_loader())


def _in_data_loader() -> bool:
    if torch.utils.data.get_worker_info() is not None:
        return True
    next_batch = torch.utils.data.dataloader._BaseDataLoaderIter.__next__.__code__
    return any(frame.f_code is next_batch for frame, _ in traceback.walk_stack(sys._getframe()))
