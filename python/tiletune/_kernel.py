"""Calls tuned kernels on the arrays of any library."""

import numbers
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from ._arrays import NUMPY, TYPE_NAMES, Arrays, library_of
from ._queries import FilePath
from ._variant import Shapes, Variant
from .lib import _native


def batch_of(variant: Variant, shapes: Shapes) -> int | None:
    """The batch size of a call that `variant` serves; None if it does not."""
    pairs = list(zip(variant.arguments, shapes, strict=True))
    rows = next((shape[0] for one, shape in pairs if one.is_batched and shape), 0)
    fits = all(
        shape == ((rows, *one.shape[1:]) if one.is_batched else one.shape) for one, shape in pairs
    )
    return rows if fits else None


class Kernel:
    """The tuned kernels of one payload.

    It takes the payload's arguments, and returns its results: None, one array, or a tuple.
    """

    def __init__(
        self, variants: list[Variant], compile_for: Callable[[Shapes], Variant | None] | None = None
    ) -> None:
        self._variants = variants
        self._compile_for = compile_for
        self._first = variants[0]
        # For a kind of call that has run as it was: by the types and shapes of its arguments.
        self._known: dict[tuple[Any, ...], tuple[Variant, Arrays]] = {}

    @property
    def problems(self) -> list[dict[str, Any]]:
        """What the kernels were tuned for."""
        return [variant.problem for variant in self._variants]

    def __repr__(self) -> str:
        return f"<tiletune.Kernel for {' or '.join(map(str, self._variants))}>"

    def __call__(self, *args: Any) -> Any:
        key = (*map(type, args), *[getattr(value, "shape", None) for value in args])
        if known := self._known.get(key):
            variant, arrays = known
            device = arrays.device_of(args[variant.buffers[0]])
            operands = [*args]
            for output in variant.outputs:
                operands.append(arrays.empty(output.shape, output.type, device))
            try:
                if variant.run(arrays, operands, device):
                    return self._finish(variant, arrays, operands)
            except BufferError:
                pass  # The checks say which argument DLPack cannot describe.
        return self._check_and_call(args, key)

    def _finish(self, variant: Variant, arrays: Arrays, operands: list[Any]) -> Any:
        for i in variant.written:
            arrays.mark_written(operands[i])
        if len(variant.results) == 1:
            return operands[variant.results[0]]
        return tuple(operands[i] for i in variant.results) or None

    def _check_and_call(self, args: Sequence[Any], key: tuple[Any, ...]) -> Any:
        buffers = self._first.buffers
        self._check_kinds(args)
        libraries = [library_of(args[i]) for i in buffers]
        arrays = next((library for library in libraries if library is not NUMPY), NUMPY)
        operands = [arrays.adopt(value) if i in buffers else value for i, value in enumerate(args)]
        devices = {arrays.device_of(operands[i]) for i in buffers} or {"cpu"}
        device = devices.pop()
        wanted = "cuda" if self._first.is_on_gpu else "cpu"
        if devices or not str(device).startswith(wanted):
            found = " and ".join(sorted(map(str, {device, *devices})))
            raise ValueError(f"the kernel was tuned for {wanted}, but its arguments are on {found}")
        variant, rows = self._choose(arrays, operands)
        if buffers and rows == variant.rows and all(operands[i] is args[i] for i in buffers):
            self._known[key] = variant, arrays
        for output in variant.outputs:
            shape = (rows, *output.shape[1:]) if output.is_batched else output.shape
            operands.append(arrays.empty(shape, output.type, device))
        for first in range(0, rows, variant.rows) if variant.rows else [0]:
            piece = [
                value[first : first + variant.rows] if operand.is_batched else value
                for value, operand in zip(operands, variant.operands, strict=True)
            ]
            if not variant.run(arrays, piece, device):
                variant.run_on_copies(arrays, piece, device)
        return self._finish(variant, arrays, operands)

    def _check_kinds(self, args: Sequence[Any]) -> None:
        arguments = self._first.arguments
        if len(args) != len(arguments):
            raise TypeError(
                f"the kernel takes {len(arguments)} arguments, {self._first}, not {len(args)}"
            )
        for i, (value, operand) in enumerate(zip(args, arguments, strict=True)):
            kind = numbers.Real if "f" in operand.type else numbers.Integral
            if not (isinstance(value, kind) if operand.is_scalar else hasattr(value, "__dlpack__")):
                raise TypeError(f"argument {i} is a {type(value).__name__}, but must be {operand}")

    def _choose(self, arrays: Arrays, args: Sequence[Any]) -> tuple[Variant, int]:
        """The kernel for these arguments, and the size of their batch."""
        types = {i: arrays.type_of(args[i]) for i in self._first.buffers}
        shapes = tuple(tuple(value.shape) if i in types else () for i, value in enumerate(args))
        given = ", ".join(
            f"{types[i]}{list(shapes[i])}" if i in types else "a number" for i in range(len(args))
        )
        complaint = f"the kernel takes {' or '.join(map(str, self._variants))}, not ({given})"
        typed = [
            variant
            for variant in self._variants
            if all(TYPE_NAMES[variant.arguments[i].type] == name for i, name in types.items())
        ]
        if not typed:
            raise TypeError(complaint)
        serving = [(one, rows) for one in typed if (rows := batch_of(one, shapes)) is not None]
        if exact := [(one, rows) for one, rows in serving if rows == one.rows]:
            return exact[0]
        if serving:
            return min(serving, key=lambda pair: -(-pair[1] // pair[0].rows) * pair[0].time_us)
        if self._compile_for and (new := self._compile_for(shapes)):
            self._variants.append(new)
            if batch_of(new, shapes) == new.rows:
                return new, new.rows
        raise ValueError(complaint)


def load(path: FilePath) -> Kernel:
    """Loads an exported library, from its folder or its C file. It needs no compiler."""
    source = Path(path)
    if source.is_dir():
        found = sorted(file for file in source.glob("*.c") if file.with_suffix(".h").exists())
        if len(found) != 1:
            names = ", ".join(file.name for file in found)
            advice = f"several libraries; name one of {names}" if found else "no exported library"
            raise _native.InputError(f"{source} holds {advice}")
        source = found[0]
    return Kernel([Variant(kernel) for kernel in _native.load_export(source)])
