"""Connects a session to PyTorch's optimizers, modules and profilers.

PyTorch's own hooks would change the program. One on a module is saved with the module and turns
off the fused path of transformer layers, and a global one is compiled into torch.compile's graphs.
An optimizer's hook runs inside the annotation of its step. So this module wraps methods instead.
"""

from __future__ import annotations

import functools
import os
import threading
from collections.abc import Callable
from typing import Any

import torch

from veloq_capture.imports import when_imported
from veloq_capture.session import Session
from veloq_capture.settings import Settings
from veloq_capture.status import Status

Method = Callable[..., Any]

# It is true while torch.compile traces its caller. Before PyTorch 2.3 it had another name.
_is_compiling: Callable[[], bool] = (
    getattr(torch.compiler, "is_compiling", None) or torch._utils.is_compiling
)


class _Nesting(threading.local):
    """Whether this thread is inside a call of one kind."""

    inside = False


def attach(settings: Settings, status: Status) -> None:
    status.imported_torch = True
    status.write()
    session = Session(settings, status)
    _watch_optimizers(session)
    _watch_modules(session)
    _watch_profilers(session)
    when_imported("torch._dynamo", lambda: _hide_from_compiler(session), status.fail)
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=session.after_fork)


def _report_outermost(original: Method, session: Session, nesting: _Nesting) -> Method:
    """Wraps a method, and tells the session of each call that lies in no other of its kind."""

    @functools.wraps(original)
    def call(self: object, /, *args: Any, **kwargs: Any) -> Any:
        if _is_compiling() or nesting.inside or session.done:
            return original(self, *args, **kwargs)
        counts = session.call_begins(self)
        nesting.inside = True
        try:
            result = original(self, *args, **kwargs)
        finally:
            nesting.inside = False
        if counts:
            session.call_ends(self)
        return result

    return call


def _watch_optimizers(session: Session) -> None:
    """Wraps the function with which PyTorch wraps the `step` of each class of optimizer."""
    annotate = torch.optim.Optimizer.profile_hook_step
    nesting = _Nesting()

    def annotate_and_watch(step: Method) -> Method:
        session.optimizer_exists = True
        return _report_outermost(annotate(step), session, nesting)

    torch.optim.Optimizer.profile_hook_step = staticmethod(annotate_and_watch)  # type: ignore[method-assign,assignment]


def _watch_modules(session: Session) -> None:
    """Wraps the call of every module, for as long as a module may pace the steps."""
    original = torch.nn.Module.__call__
    wrapper = _report_outermost(original, session, _Nesting())

    def watch(wanted: bool) -> None:
        if torch.nn.Module.__call__ in (original, wrapper):  # Or another library has wrapped it.
            torch.nn.Module.__call__ = wrapper if wanted else original  # type: ignore[method-assign]

    watch(True)
    session.watch_modules = watch


def _watch_profilers(session: Session) -> None:
    """Wraps the ways in which the program can start a profiler of its own."""

    def make_way_before(owner: object, name: str) -> None:
        original = getattr(owner, name)

        @functools.wraps(original)
        def start(*args: Any, **kwargs: Any) -> Any:
            session.yield_to_own_profiler()
            return original(*args, **kwargs)

        setattr(owner, name, start)

    make_way_before(torch.profiler.profile, "start")
    make_way_before(torch.autograd.profiler, "_prepare_profiler")
    make_way_before(torch.autograd.profiler, "_enable_profiler")


def _hide_from_compiler(session: Session) -> None:
    """Keeps torch.compile from compiling the capture, as it would after a graph break."""
    any_wrapper = _report_outermost(print, session, _Nesting())  # They all share their code.
    torch._dynamo.eval_frame.skip_code(any_wrapper.__code__)
    session.call_begins = torch._dynamo.disable(session.call_begins)  # type: ignore[method-assign]
    session.call_ends = torch._dynamo.disable(session.call_ends)  # type: ignore[method-assign]
