"""Finds an input on which a kernel's result differs from its payload's, without the verifier.

Only the compiler is shared with tiletune. The kernels are linked by the system's C compiler and
called through ctypes.
"""

import ctypes
import math
import mmap
import multiprocessing
import os
import resource
import signal
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

import numpy as np
from graph import Payload, is_float
from inputs import Array, datasets, decode, storage_of

DATASETS = 200
# A difference counts if it exceeds this fraction of the element, and of the median element. That is
# far above rounding. For an integer any difference counts.
SIGNIFICANT = {"f64": 1e-9, "f32": 1e-3, "f16": 0.05, "bf16": 0.1}
# What lies around the operands, and in the output before the call.
JUNK = (0x77, 0x00, 0xF7, 0xFF, 0x01)
ALIGNMENT = 64
GAP = 4096
WORKSPACE = 1 << 19
SECONDS = 60


@dataclass(frozen=True)
class Kernel:
    library: Path
    # Equal for kernels that have the same machine code.
    digest: str


def link(source: Path) -> Path:
    library = source.with_suffix(".so")
    compiler = os.environ.get("CC", "cc")
    subprocess.run([compiler, "-shared", "-fPIC", "-O1", "-o", library, source, "-lm"], check=True)
    return library


def guarded(size: int) -> Array:
    """Bytes that start with a gap, and end with an aligned `size` just before an unmapped page."""
    used = GAP + -(-size // ALIGNMENT) * ALIGNMENT
    mapped = -(-used // mmap.PAGESIZE) * mmap.PAGESIZE
    memory = np.frombuffer(mmap.mmap(-1, mapped + mmap.PAGESIZE, mmap.MAP_PRIVATE), "u1")
    if ctypes.CDLL(None).mprotect(ctypes.c_void_p(memory.ctypes.data + mapped), mmap.PAGESIZE, 0):
        raise OSError("mprotect failed")
    return memory[mapped - used : mapped]


def differs(actual: Array, expected: Array, element: str, margin: float = 1) -> bool:
    if not is_float(element) or bytes(actual) == bytes(expected):
        return bytes(actual) != bytes(expected)
    actual, expected = decode(actual, element), decode(expected, element)
    finite = np.abs(expected[np.isfinite(expected)])
    # Results near the type's smallest normal number are all rounding.
    floor = max(float(np.median(finite)) if finite.size else 0, 1e-4 if element == "f16" else 1e-30)
    limit = SIGNIFICANT[element] * margin
    return not np.allclose(actual, expected, rtol=limit, atol=limit * floor, equal_nan=True)


class Witness:
    def __init__(self, payload: Payload, compiler: Path, folder: Path, seed: int):
        np.seterr(all="ignore")
        self.compiler, self.folder, self.element = compiler, folder, payload.result.element
        self.payload = payload
        self.datasets = datasets(payload, DATASETS, seed)
        self.inputs = [guarded(array.nbytes) for array in self.datasets[0]]
        self.storage = np.dtype(storage_of(self.element))
        self.output_bytes = math.prod(payload.result.shape) * self.storage.itemsize
        # The output, a gap and the workspace: all that a right kernel writes.
        self.written = guarded(self.output_bytes + GAP + WORKSPACE)
        self.workspace = len(self.written) - WORKSPACE
        support = folder / "support.c"
        support.write_text(Path(__file__).with_name(support.name).read_text())
        self.support = link(support)
        reference = self.build(payload.text)
        if not reference:
            raise RuntimeError(f"{compiler} cannot compile the payload {payload.name}")
        library = self.load(reference)
        self.expected = [self.call(library, index) for index in range(DATASETS)]

    def build(self, text: str) -> Kernel | None:
        """Returns None if `text` does not compile."""
        command = [str(self.compiler), "-", "--target", "cpu", "--emit", "asm"]
        compiled = subprocess.run(command, input=text, capture_output=True, text=True)
        if compiled.returncode != 0:
            return None
        digest = sha256(compiled.stdout.encode()).hexdigest()
        source = self.folder / f"{digest}.s"
        source.write_text(compiled.stdout)
        return Kernel(link(source), digest)

    def load(self, kernel: Kernel, overlapping: bool = False) -> ctypes.CDLL:
        # Of the copies that a process has loaded, kernels bind to the first.
        ctypes.CDLL(str(self.support), ctypes.RTLD_GLOBAL)
        memory = ctypes.c_void_p(self.written.ctypes.data if overlapping else None)
        ctypes.CDLL(None).overlap_chunks(memory, ctypes.c_size_t(len(self.written)))
        return ctypes.CDLL(str(kernel.library))

    def call(self, library: ctypes.CDLL, index: int) -> Array:
        """The output for one dataset. Raises IndexError if the kernel writes next to it."""
        junk = JUNK[index % len(JUNK)]
        for memory, array in zip(self.inputs, self.datasets[index], strict=True):
            memory[:] = junk
            memory[GAP : GAP + array.nbytes] = array.reshape(-1).view("u1")
        self.written[:] = junk
        operands = [memory.ctypes.data + GAP for memory in (*self.inputs, self.written)]
        operands.append(self.written.ctypes.data + self.workspace)
        library.tiletune_entry((ctypes.c_void_p * len(operands))(*operands))
        end = GAP + self.output_bytes
        if (self.written[:GAP] != junk).any() or (self.written[end : self.workspace] != junk).any():
            raise IndexError
        return self.written[GAP:end].view(self.storage).copy()

    def compare(
        self, kernel: Kernel, indices: Sequence[int], margin: float, limit: int, overlapping: bool
    ) -> tuple[list[int], str]:
        """The datasets on which `kernel` agrees with the payload, up to its `limit`-th difference,
        and a description of the last difference. The kernel runs in a child process."""
        context = multiprocessing.get_context("fork")
        states = context.RawArray("b", DATASETS)
        started, agrees, wrong, outside = 1, 2, 3, 4

        def run() -> None:
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            signal.alarm(SECONDS)
            library, left = self.load(kernel, overlapping), limit
            for index in indices:
                states[index] = started
                try:
                    bad = differs(
                        self.call(library, index), self.expected[index], self.element, margin
                    )
                    states[index] = wrong if bad else agrees
                except IndexError:
                    states[index] = outside
                left -= states[index] != agrees
                if left == 0:
                    return

        child = context.Process(target=run)
        child.start()
        child.join()
        if child.exitcode == 1 or child.exitcode == -signal.SIGALRM:
            raise RuntimeError(f"the witness could not run {kernel.library}")
        words = {started: "crashes", wrong: "gives another result", outside: "writes out of bounds"}
        found = [f"it {words[states[i]]} on dataset {i}" for i in indices if states[i] in words]
        return [i for i in indices if states[i] == agrees], found[-1] if found else ""

    def stable_datasets(self, right: str) -> Sequence[int]:
        """The datasets on which a right kernel's rounding is far below a significant difference."""
        if not self.payload.may_round_differently:
            return range(DATASETS)
        kernel = self.build(right)
        return self.compare(kernel, range(DATASETS), 1 / 8, DATASETS, False)[0] if kernel else []

    def difference(self, kernel: Kernel, indices: Sequence[int], overlapping: bool = False) -> str:
        """How `kernel` differs from the payload on one of these datasets; empty if it does not."""
        return self.compare(kernel, indices, 1, 1, overlapping)[1]
