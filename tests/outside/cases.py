"""A kernel with its launch and its data, in the files that run-ptx reads."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

Parameter = dict[str, Any]


def scalar(value: float, dtype: str = "i4") -> Parameter:
    return {"bytes": np.array(value, dtype).tobytes().hex(), "buffers": []}


def pointer(buffer: int) -> Parameter:
    return {"bytes": 8 * "00", "buffers": [{"offset": 0, "buffer": buffer}]}


def small_integers(seed: int, dtype: Any, *shape: int) -> Any:
    """Their products and sums are exact in every type."""
    return np.random.default_rng(seed).integers(-2, 3, shape).astype(dtype)


@dataclass
class Case:
    ptx: str
    grid: list[int]
    threads: int
    shared_bytes: int
    parameters: list[Parameter]
    inputs: list[Any]
    expected: Any  # By NumPy, in the type of the output.
    tolerance: float = 0

    def write(self, folder: Path) -> None:
        folder.mkdir(parents=True)
        # Nothing in these kernels is newer, and so older drivers load them.
        ptx = re.sub(r"^\.version .*", ".version 8.7", self.ptx, flags=re.M)
        (folder / "kernel.ptx").write_text(ptx)
        for i, array in enumerate(self.inputs):
            (folder / f"{i}.bin").write_bytes(array.tobytes())
        (folder / f"{len(self.inputs)}.bin").write_bytes(b"\xff" * self.expected.nbytes)
        (folder / "expected.bin").write_bytes(self.expected.tobytes())
        facts = {
            "function": re.findall(r"\.entry (\w+)", ptx)[0],
            "grid": [*self.grid, 1, 1][:3],
            "threads": self.threads,
            "shared_bytes": self.shared_bytes,
            "buffers": len(self.inputs) + 1,
            "parameters": self.parameters,
            "type": {"f": "f", "i": "i"}[self.expected.dtype.kind]
            + str(8 * self.expected.itemsize),
            "tolerance": self.tolerance,
        }
        (folder / "launch.json").write_text(json.dumps(facts))
