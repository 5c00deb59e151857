"""One compiled kernel, with its workspace and its packed constants."""

import json
import operator
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from ._arrays import NUMPY, TYPE_NAMES, Arrays
from .lib import _native

Shapes = tuple[tuple[int, ...], ...]


@dataclass(frozen=True)
class Operand:
    type: str
    shape: tuple[int, ...]
    is_scalar: bool
    is_result: bool
    is_read_only: bool
    is_constant: bool
    is_batched: bool

    def __str__(self) -> str:
        return TYPE_NAMES[self.type] + ("" if self.is_scalar else str(list(self.shape)))


class Workspace:
    def __init__(self, size: int, arrays: Arrays = NUMPY, device: Any = None) -> None:
        self.size = size
        self.block = arrays.empty((max(1, size),), "i8", device)
        self.address = _native.address(arrays.export(self.block))


# All kernels take their scratch memory from here, so that it stays in the cache.
_scratch: list[Workspace] = []


@dataclass
class Constants:
    """The constant arguments of an earlier call, in the form that the kernel reads."""

    stamps: list[object] = field(default_factory=list)
    given: list[Any] = field(default_factory=list)  # Keeps their addresses from being reused.
    usable: list[Any] = field(default_factory=list)
    packed: Workspace | None = None


def take(idle: list[Any]) -> Any:
    """Another thread may empty the list at any moment."""
    try:
        return idle.pop()
    except IndexError:
        return None


class Variant:
    def __init__(self, native: _native.Kernel, also_constant: Sequence[int] = ()) -> None:
        facts = json.loads(native.describe())
        self.native = native
        self.operands = [
            Operand(**{**one, "shape": tuple(one["shape"])}) for one in facts["operands"]
        ]
        self.arguments = [operand for operand in self.operands if not operand.is_result]
        self.outputs = self.operands[len(self.arguments) :]
        self.results: list[int] = facts["results"]
        self.problem: dict[str, Any] = facts["problem"]
        self.time_us: float = facts["time_us"]
        self.is_on_gpu: bool = facts["target"] != "cpu"
        self.packs: bool = facts["packs"]
        self.workspace_bytes: int = facts["workspace_bytes"]
        self.scalars = [i for i, one in enumerate(self.arguments) if one.is_scalar]
        self.buffers = [i for i, one in enumerate(self.arguments) if not one.is_scalar]
        self.written = [i for i in self.buffers if not self.arguments[i].is_read_only]
        self.constants = [
            i for i in self.buffers if self.arguments[i].is_constant or i in also_constant
        ]
        self.rows = next((one.shape[0] for one in self.operands if one.is_batched), 0)
        self._idle: list[Constants] = []

    def __str__(self) -> str:
        return f"({', '.join(map(str, self.arguments))})"

    def run(self, arrays: Arrays, operands: list[Any], device: Any) -> bool:
        """Returns False, and does nothing, unless the kernel can use the operands as they are."""
        if self.written and not all(arrays.may_write(operands[i]) for i in self.written):
            return False
        if not self.constants:
            return self._launch(arrays, operands, device, None)
        held = take(self._idle) or Constants()
        operands = operands.copy()
        if not self._hold(arrays, operands, device, held):
            return False
        for i, usable in zip(self.constants, held.usable, strict=True):
            operands[i] = usable
        has_run = self._launch(arrays, operands, device, held.packed)
        self._idle.append(held)
        return has_run

    def run_on_copies(self, arrays: Arrays, operands: Sequence[Any], device: Any) -> None:
        """Takes any layout, and fewer rows than the batch has. The types must be right."""
        staged = [
            value if i in self.constants else self._stage(arrays, value, operand, device)
            for i, (value, operand) in enumerate(zip(operands, self.operands, strict=True))
        ]
        if not self.run(arrays, staged, device):
            raise ValueError("the arguments are not all on one device")
        for i, (value, copy, operand) in enumerate(
            zip(operands, staged, self.operands, strict=True)
        ):
            if copy is value or operand.is_scalar or operand.is_read_only:
                continue
            outcome = copy[: len(value)] if operand.is_batched else copy
            if not operand.is_result and arrays.equal(value, outcome):
                continue
            if not arrays.may_write(value):
                raise ValueError(f"the kernel writes to argument {i}, which is read-only")
            arrays.copy(value, outcome)

    def _stage(self, arrays: Arrays, value: Any, operand: Operand, device: Any) -> Any:
        if operand.is_scalar:
            return float(value) if "f" in operand.type else operator.index(value)
        is_whole = tuple(value.shape) == operand.shape
        may_overlap = not operand.is_read_only and not operand.is_result
        if is_whole and not may_overlap and arrays.is_plain(value):
            return value
        copy = arrays.empty(operand.shape, operand.type, device)
        if not operand.is_result:
            arrays.copy(copy if is_whole else copy[: len(value)], value)
            if not is_whole:
                arrays.copy(copy[len(value) :], value[:1])
        return copy

    def _hold(self, arrays: Arrays, operands: list[Any], device: Any, held: Constants) -> bool:
        """Copies and packs the constants again if they have changed."""
        given = [operands[i] for i in self.constants]
        stamps = [arrays.stamp(value) for value in given]
        if stamps == held.stamps and None not in stamps:
            return True
        held.stamps, held.given, held.usable = stamps, given, given.copy()
        values: list[Any] = [None] * len(operands)
        for n, (i, value) in enumerate(zip(self.constants, given, strict=True)):
            operand = self.operands[i]
            if arrays.type_of(value) != TYPE_NAMES[operand.type] or value.shape != operand.shape:
                return False
            if not arrays.is_plain(value):
                held.usable[n] = arrays.empty(operand.shape, operand.type, device)
                arrays.copy(held.usable[n], value)
            values[i] = arrays.export(held.usable[n])
        if not self.packs:
            return True
        held.packed = held.packed or Workspace(self.workspace_bytes)
        return self.native.run(values, True, held.packed.address, 0, arrays.threads())

    def _launch(
        self, arrays: Arrays, operands: list[Any], device: Any, packed: Workspace | None
    ) -> bool:
        if self.scalars:
            values = [
                value if i in self.scalars else arrays.export(value)
                for i, value in enumerate(operands)
            ]
        else:
            values = list(map(arrays.export, operands))
        if self.is_on_gpu:
            if not str(device).startswith("cuda"):
                return False
            # PyTorch's allocator reuses it only behind the work on this stream.
            on_device = Workspace(self.workspace_bytes, arrays, device)
            return self.native.run(values, False, on_device.address, arrays.stream(device), 0)
        if packed or self.workspace_bytes == 0:
            return self.native.run(
                values, False, packed.address if packed else 0, 0, arrays.threads()
            )
        scratch = take(_scratch)
        if scratch is None or scratch.size < self.workspace_bytes:
            scratch = Workspace(self.workspace_bytes)
        has_run = self.native.run(values, False, scratch.address, 0, arrays.threads())
        _scratch.append(scratch)
        return has_run
