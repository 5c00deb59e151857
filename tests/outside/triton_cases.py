"""Compiles Triton's kernels for a GPU that is not there, and gives them data at ragged sizes."""

from collections.abc import Iterator
from typing import Any

import ml_dtypes
import numpy as np
import triton
import triton.language as tl
import triton_kernels as kernels
from cases import Case, Parameter, pointer, scalar, small_integers
from triton.backends.compiler import GPUTarget

TYPES = {
    "fp16": np.float16,
    "bf16": ml_dtypes.bfloat16,
    "fp32": np.float32,
    "i8": np.int8,
    "i32": np.int32,
    "fp8e4nv": ml_dtypes.float8_e4m3fn,
    "fp8e5": ml_dtypes.float8_e5m2,
}
NAMES = {np.dtype(dtype): name for name, dtype in TYPES.items()}
Tile = tuple[int, int]


def described(buffer: int, array: Any, layout: dict[str, Any]) -> list[Parameter]:
    """Triton passes a tensor map, and then the array's sizes and strides."""
    rows, length = array.shape
    tensor_map = {
        "offset": 0,
        "buffer": buffer,
        "element_bytes": array.itemsize,
        "sizes": [length, rows],
        "strides": [length * array.itemsize],
        "box": layout["block_size"][::-1],
        "swizzle_bytes": [0, 32, 64, 128][layout["swizzle"]],
    }
    sizes = [scalar(rows), scalar(length), scalar(length, "i8"), scalar(1, "i8")]
    return [{"bytes": 128 * "00", "buffers": [tensor_map]}, *sizes]


def case_of(
    kernel: Any,
    arrays: list[Any],
    tiles: list[Tile] | None,
    numbers: list[int],
    constants: list[Any],
    grid: list[int],
    capability: int = 90,
    warps: int = 4,
    tolerance: float = 0,
) -> Case:
    """The last array is the expected output. With `tiles`, the arrays are passed for TMA."""
    types = [f"*{NAMES[array.dtype]}" for array in arrays]
    if tiles:
        types = [f"tensordesc<{t[1:]}[{r},{c}]>" for t, (r, c) in zip(types, tiles, strict=True)]
    types += len(numbers) * ["i32"]
    source = triton.compiler.ASTSource(
        kernel,
        dict(zip(kernel.arg_names, types + len(constants) * ["constexpr"], strict=True)),
        dict(zip(kernel.arg_names[len(types) :], constants, strict=True)),
        # Otherwise it would use neither wide accesses nor cp.async.
        {(i,): [["tt.divisibility", 16]] for i, t in enumerate(types) if "tensordesc" not in t},
    )
    options = {"num_warps": warps, "num_stages": 2 if kernel is kernels.attention else 3}
    made = triton.compile(source, target=GPUTarget("cuda", capability, 32), options=options)
    parameters = [
        parameter
        for i, array in enumerate(arrays)
        for parameter in (
            described(i, array, made.metadata.tensordesc_meta[i]) if tiles else [pointer(i)]
        )
    ]
    # The last two point to scratch memory, of which these kernels have none.
    parameters += [*map(scalar, numbers), scalar(0, "i8"), scalar(0, "i8")]
    ptx, shared_bytes = made.asm["ptx"], made.metadata.shared
    return Case(ptx, grid, 32 * warps, shared_bytes, parameters, arrays[:-1], arrays[-1], tolerance)


def product_by_pointers(capability: int) -> Case:
    m, n, k = 176, 272, 400
    a, b = small_integers(1, np.float16, m, k), small_integers(2, np.float16, k, n)
    arrays = [a, b, (a.astype("f8") @ b).astype("f2")]
    return case_of(
        kernels.product_by_pointers, arrays, None, [m, n, k], [128, 64], [3, 2], capability
    )


def product_by_tma(factors: str, output: str, tile: list[int], along_k: tuple[bool, bool]) -> Case:
    height, width, step = tile
    m, n, k = height + 72, width + 40, 5 * step + 16
    a, b = small_integers(3, TYPES[factors], m, k), small_integers(4, TYPES[factors], k, n)
    arrays = [
        a if along_k[0] else a.T,
        b.T if along_k[1] else b,
        (a.astype("f8") @ b.astype("f8")).astype(TYPES[output]),
    ]
    tiles = [
        (height, step) if along_k[0] else (step, height),
        (width, step) if along_k[1] else (step, width),
        (height, width),
    ]
    constants = [*tile, *along_k, tl.int32 if factors == "i8" else tl.float32]
    grid = [-(-n // width), -(-m // height)]
    warps = 8 if width == 256 else 4
    return case_of(kernels.product_by_tma, arrays, tiles, [k], constants, grid, warps=warps)


def softmax_of(x: Any) -> Any:
    powers = np.exp(x - x.max(1, keepdims=True))
    return powers / powers.sum(1, keepdims=True)


def softmax() -> Case:
    x = np.random.default_rng(5).normal(size=(5, 976)).astype("f4")
    arrays = [x, softmax_of(x.astype("f8")).astype("f4")]
    return case_of(kernels.softmax, arrays, None, [976], [1024], [5], tolerance=3e-8)


def attention(dtype: str, size: int, capability: int, by_tma: bool) -> Case:
    q, k, v = np.random.default_rng(6).normal(size=(3, 384, size)).astype(TYPES[dtype])
    weights = softmax_of(q.astype("f8") @ k.astype("f8").T * size**-0.5)
    arrays = [q, k, v, (weights @ v.astype("f8")).astype("f2")]
    return case_of(
        kernels.attention,
        arrays,
        4 * [(128, size)] if by_tma else None,
        [384],
        [128, 128 if by_tma else 64, size, by_tma],
        [3],
        capability,
        warps=8 if by_tma else 4,
        tolerance=1e-3 if dtype == "fp16" else 4e-3,
    )


def all_cases() -> Iterator[tuple[str, Case]]:
    yield "softmax", softmax()
    for capability in (80, 90):
        yield f"matmul-pointers-sm{capability}", product_by_pointers(capability)
        yield f"attention-pointers-sm{capability}", attention("fp16", 64, capability, False)
    yield "attention-tma-f16", attention("fp16", 128, 90, True)
    yield "attention-tma-bf16", attention("bf16", 64, 90, True)
    # Together these have each swizzle, for operands that are contiguous along k and across it.
    for name, tile, along_k in [
        ("nn", [128, 256, 64], (True, False)),
        ("nt", [128, 256, 64], (True, True)),
        ("nt-deep", [128, 128, 128], (True, True)),
        ("tn", [128, 128, 64], (False, False)),
        ("swizzle64", [64, 32, 32], (True, False)),
        ("swizzle32", [64, 16, 16], (True, False)),
        ("unswizzled", [64, 8, 16], (True, False)),
    ]:
        yield f"matmul-f16-{name}", product_by_tma("fp16", "fp16", tile, along_k)
    yield "matmul-bf16", product_by_tma("bf16", "fp32", [64, 128, 64], (True, False))
    for factors, output, step in [
        ("fp32", "fp32", 32),
        ("i8", "i32", 128),
        ("fp8e4nv", "fp32", 128),
        ("fp8e5", "fp32", 64),
    ]:
        yield f"matmul-{factors}", product_by_tma(factors, output, [64, 128, step], (True, True))
