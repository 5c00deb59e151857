"""Tunes MLIR kernels, PyTorch functions and whole models. docs/python.md is the manual."""

from ._jit import explain, jit
from ._kernel import Kernel, load
from ._queries import Record, best, spaces, trials
from ._space import Result, Space
from .lib._native import InputError, MachineError
from .lib._native import version as __version__

__all__ = [
    "InputError",
    "Kernel",
    "MachineError",
    "Record",
    "Result",
    "Space",
    "__version__",
    "best",
    "explain",
    "jit",
    "load",
    "spaces",
    "trials",
]
