"""The errors of the inline math functions, measured on an exported kernel."""

import ctypes
import math
import subprocess

import numpy as np
import pytest
from graphs import Graph
from harness import schedule

COUNT = 1 << 17
FUNCTIONS = {
    "exp": (np.exp, 2),
    "exp2": (np.exp2, 2),
    "log": (np.log, 2),
    "log1p": (np.log1p, 2),
    "erf": (np.vectorize(math.erf), 2),
    "tanh": (np.tanh, 2),
    "expm1": (np.expm1, 3),
    "log2": (np.log2, 3),
    "sin": (np.sin, 3),
    "cos": (np.cos, 3),
}


def run_export(bench, payload, inputs, result_type):
    bench.write("f.mlir", payload)
    bench.tune("--space", "f.mlir", "--target", "cpu", "--budget", 1)
    bench.run("export", "f", "--format", "library", "-o", ".")
    subprocess.run(
        ["cc", "-shared", "-fPIC", "f.c", "-o", "f.so", "-lm"], cwd=bench.folder, check=True
    )
    library = ctypes.CDLL(str(bench.folder / "f.so"))
    library.f_tuned.restype = ctypes.c_void_p
    room = np.zeros(8 * COUNT + 64, np.uint8)
    room = room[-room.ctypes.data % 64 :]
    given, result = (
        room[: 4 * COUNT].view(inputs.dtype),
        room[4 * COUNT :][: 4 * COUNT].view(result_type),
    )
    given[:COUNT] = inputs
    operands = (ctypes.c_void_p * 2)(given.ctypes.data, result.ctypes.data)
    assert library.f_run(ctypes.c_void_p(library.f_tuned(0)), operands, None) == 0
    return result[:COUNT]


def arguments():
    """Sorted by size, so that few vectors mix small and large ones."""
    random = np.random.default_rng(0)
    ends = [0, np.inf, np.nan, 1, 88.72283, 88.72284, 103.9, 128, 149.5, 1e-45, 0.625, 0.92]
    quarter = COUNT // 4
    zeros = random.integers(10000, size=quarter) * np.pi / 2
    parts = [random.uniform(-4, 4, quarter), random.uniform(-160, 160, quarter), zeros]
    values = np.concatenate(
        [
            random.integers(2**32, size=quarter, dtype=np.uint32).view(np.float32),
            *map(np.float32, parts),
        ]
    )
    values[: 2 * len(ends)] = [*np.float32(ends), *-np.float32(ends)]
    return values[np.argsort(np.abs(values))]


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_function_is_within_its_stated_error(bench, name):
    function, most = FUNCTIONS[name]
    graph = Graph()
    x = arguments()
    got = run_export(bench, graph.text(graph.op(f"math.{name}", graph.input(COUNT))), x, np.float32)
    with np.errstate(all="ignore"):
        exact = function(x.astype(np.float64))
        rounded = exact.astype(np.float32)
        is_special = ~np.isfinite(rounded) | (exact == 0)
        ulps = np.abs(got - exact) / np.spacing(np.abs(rounded))
    np.testing.assert_array_equal(got[is_special], rounded[is_special])
    assert np.array_equal(np.signbit(got[exact == 0]), np.signbit(exact[exact == 0]))
    assert ulps[~is_special].max() <= most
    assert (
        name in {"sin", "cos"} or f"{name}f@PLT" not in bench.run("show", 1, "--emit", "asm").stdout
    )


def test_bf16_is_rounded_inline_to_the_nearest_even(bench):
    graph = Graph()
    x = arguments()
    x.view(np.uint32)[::3] &= 0xFFFF8000
    got = run_export(bench, graph.text(graph.cast(graph.input(COUNT), "bf16")), x, np.uint16)
    got = (got.astype(np.uint32) << 16).view(np.float32)
    with np.errstate(all="ignore"):
        step = np.exp2(np.maximum(np.frexp(x.astype(np.float64))[1], -125) - 8.0)
        np.testing.assert_array_equal(got, (np.rint(x / step) * step).astype(np.float32))
    assert "bf2" not in bench.run("show", 1, "--emit", "asm").stdout


def test_a_narrowing_store_of_one_last_element_stays_in_its_buffer(bench):
    payload = """func.func @f(%x: tensor<5x2503xf32>) -> tensor<5xbf16> {
  %zeros = arith.constant dense<0.0> : tensor<5xf32>
  %sums = linalg.reduce {arith.addf} ins(%x : tensor<5x2503xf32>) outs(%zeros : tensor<5xf32>) dimensions = [1]
  %empty = tensor.empty() : tensor<5xbf16>
  %y = linalg.map ins(%sums : tensor<5xf32>) outs(%empty : tensor<5xbf16>) (%sum: f32, %unused: bf16) {
    %narrow = arith.truncf %sum : f32 to bf16
    linalg.yield %narrow : bf16
  }
  return %y : tensor<5xbf16>
}"""
    attributes = "total_num_threads = 1, desired_bit_alignment = 128, splits = 3"
    body = f"transform.tiletune.cpu.reduce %op {{{attributes}}} : !op"
    space = bench.space(payload, schedule(body, matching="linalg.reduce"))
    assert bench.tune("check", *space, "--target", "cpu")["statuses"] == {"checked": 1}
