"""What a kernel needs of an array library. Any array that supports DLPack becomes one of these two."""

import re
import sys
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from .lib import _native

ALIGNMENT = 64
DLPACK_CPU = 1
TYPE_NAMES = {
    "i1": "bool",
    "i8": "int8",
    "i16": "int16",
    "i32": "int32",
    "i64": "int64",
    "f16": "float16",
    "bf16": "bfloat16",
    "f32": "float32",
    "f64": "float64",
    "f8E4M3FN": "float8_e4m3fn",
    "f8E5M2": "float8_e5m2",
}


class Arrays:
    """NumPy's arrays. A subclass stands for another library's."""

    def adopt(self, value: Any) -> Any:
        return value if isinstance(value, np.ndarray) else np.from_dlpack(value)

    def export(self, array: Any) -> Any:
        return array

    def type_of(self, array: Any) -> str:
        return str(array.dtype)

    def device_of(self, array: Any) -> Any:
        return "cpu"

    def empty(self, shape: Sequence[int], element: str, device: Any) -> Any:
        dtype = np.dtype(TYPE_NAMES[element])
        count = dtype.itemsize
        for size in shape:
            count *= size
        block = np.empty(count + ALIGNMENT, np.uint8)
        return np.ndarray(shape, dtype, block, -_native.address(block) % ALIGNMENT)

    def is_plain(self, array: Any) -> bool:
        return bool(array.flags.c_contiguous) and _native.address(array) % ALIGNMENT == 0

    def may_write(self, array: Any) -> bool:
        return bool(array.flags.writeable)

    def copy(self, target: Any, source: Any) -> None:
        target[...] = source

    def equal(self, a: Any, b: Any) -> bool:
        return bool(a.tobytes() == b.tobytes())

    def mark_written(self, array: Any) -> None:
        """Tells the library that a kernel may have changed `array`."""

    def stamp(self, array: Any) -> object:
        """A value that changes whenever `array` does; None if there is none."""
        return None

    def stream(self, device: Any) -> int:
        return 0

    def threads(self) -> int:
        """How many of OpenMP's threads run a kernel; 0 for tiletune's own pool."""
        return 0


class Tensors(Arrays):
    def __init__(self) -> None:
        import torch

        self.torch = torch
        self.types = {ours: getattr(torch, theirs) for ours, theirs in TYPE_NAMES.items()}
        self.export = torch.utils.dlpack.to_dlpack  # type: ignore[method-assign]
        library = Path(torch.__file__).with_name("lib") / "libtorch_cpu.so"
        if _native.find_openmp(str(library.resolve())):
            self.threads = torch.get_num_threads  # type: ignore[method-assign]

    def adopt(self, value: Any) -> Any:
        return value if isinstance(value, self.torch.Tensor) else self.torch.from_dlpack(value)

    def type_of(self, array: Any) -> str:
        return str(array.dtype).removeprefix("torch.")

    def device_of(self, array: Any) -> Any:
        return array.device

    def empty(self, shape: Sequence[int], element: str, device: Any) -> Any:
        return self.torch.empty(shape, dtype=self.types[element], device=device)

    def is_plain(self, array: Any) -> bool:
        return bool(array.is_contiguous() and array.data_ptr() % ALIGNMENT == 0)

    def may_write(self, array: Any) -> bool:
        return True

    def copy(self, target: Any, source: Any) -> None:
        target.detach().copy_(source.detach())

    def equal(self, a: Any, b: Any) -> bool:
        a, b = (tensor.detach().flatten().contiguous().view(self.torch.uint8) for tensor in (a, b))
        return bool(self.torch.equal(a, b))

    def mark_written(self, array: Any) -> None:
        self.torch.autograd.graph.increment_version(array)

    def stamp(self, array: Any) -> object:
        if array.is_inference():
            return None
        # A change through `.data` or NumPy leaves the version as it was.
        return (
            array.data_ptr(),
            array.stride(),
            array.dtype,
            array._version,
            _native.fingerprint(self.export(array)),
        )

    def stream(self, device: Any) -> int:
        return int(self.torch.cuda.current_stream(device).cuda_stream)


NUMPY = Arrays()
tensors = cache(Tensors)


def library_of(value: Any) -> Arrays:
    """PyTorch stands in for the others where NumPy cannot: on a GPU, and for bf16 and fp8."""
    torch = sys.modules.get("torch")
    if torch and isinstance(value, torch.Tensor):
        return tensors()
    if isinstance(value, np.ndarray) or not hasattr(value, "__dlpack_device__"):
        return NUMPY
    dtype = str(getattr(value, "dtype", ""))
    is_plain = value.__dlpack_device__()[0] == DLPACK_CPU and not re.search("bfloat|float8", dtype)
    return NUMPY if is_plain else tensors()
