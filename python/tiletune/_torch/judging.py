"""Holds a kernel to eager PyTorch's results and speed."""

import time
from collections.abc import Callable, Sequence
from typing import Any

import torch

TOLERANCES = {torch.float64: 1e-9, torch.float32: 1e-4, torch.float16: 1e-2, torch.bfloat16: 5e-2}


def agrees(result: Any, expected: Any) -> bool:
    """An element may be off by the tolerance, relative to itself plus the typical element."""
    if result.shape != expected.shape or result.dtype != expected.dtype:
        return False
    if not expected.is_floating_point():
        return bool(torch.equal(result, expected))
    magnitudes = expected.abs()
    # Masks hold the type's most negative value.
    usual = magnitudes < torch.finfo(expected.dtype).max / 2
    typical = magnitudes.where(usual, 0).sum(dtype=torch.float64) / usual.sum().clamp(min=1)
    tolerance = TOLERANCES[expected.dtype]
    return bool(
        torch.allclose(result, expected, tolerance, tolerance * float(typical), equal_nan=True)
    )


def microseconds(
    calls: Sequence[Callable[[], object]], is_on_gpu: bool, rounds: int = 25
) -> list[float]:
    """The least time of each, since noise only adds. They take turns until a clear gap shows."""
    samples: list[list[float]] = [[] for _ in calls]
    for done in range(1, rounds + 1):
        for call, times in zip(calls, samples, strict=True):
            start = time.perf_counter()
            call()
            if is_on_gpu:
                torch.cuda.synchronize()
            times.append(1e6 * (time.perf_counter() - start))
        fastest = [min(times) for times in samples]
        gap = 1.3 if done < 9 else 1.05
        if done >= 3 and min(fastest) > 200 and max(fastest) > gap * min(fastest):
            break
    return [min(times) for times in samples]
