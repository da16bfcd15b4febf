"""Starts veloq-lsp's capture in every Python process of the captured command.

Python imports this module at start-up, because `veloq-lsp capture` puts its folder first on
PYTHONPATH. It then steps aside for the `sitecustomize` that Python would otherwise have found.
The command may also run tools on an old system Python, so this file must work in any version.
"""

import importlib
import os
import sys

if sys.version_info >= (3, 9):  # noqa: UP036
    import veloq_capture

    veloq_capture.install()

# From here on the program sees the sys.path that it would have had without the capture.
folder = os.path.dirname(os.path.abspath(__file__))
sys.path[:] = [entry for entry in sys.path if entry != folder]

this_module = sys.modules.pop("sitecustomize")
try:
    importlib.import_module("sitecustomize")
except ImportError as error:
    if "sitecustomize" not in str(error):
        raise
finally:
    # The import that is running expects to find a module of this name when it ends.
    sys.modules.setdefault("sitecustomize", this_module)
