"""Exported libraries at batch sizes that were never tuned, and with constants that are packed once."""

import ctypes
import subprocess

import numpy as np
import pytest
from harness import DATA

LAYER = (DATA / "payloads" / "layer.mlir").read_text()
NOT_TUNED = -1
GUARD = 0x5A


def aligned(values):
    """A copy that starts at a multiple of 64 bytes. Its base has guard bytes behind it."""
    block = np.full(values.nbytes + 192, GUARD, np.uint8)
    array = np.ndarray(values.shape, values.dtype, block, -block.ctypes.data % 64)
    array[...] = values
    return array


def is_guard_intact(array):
    end = array.ctypes.data - array.base.ctypes.data + array.nbytes
    return (array.base[end:] == GUARD).all()


class Library:
    def __init__(self, bench, *options):
        bench.run("export", "x", "--format", "library", "-o", "out", *options)
        flags = ["-std=c99", "-Wall", "-Wextra", "-Werror", "-shared", "-fPIC", "-pthread"]
        subprocess.run(["cc", *flags, "out/x.c", "-o", "x.so", "-lm"], cwd=bench.folder, check=True)
        self.code = ctypes.CDLL(str(bench.folder / "x.so"))
        self.code.x_workspace_bytes.restype = ctypes.c_int64

    def workspace(self, batch):
        size = self.code.x_workspace_bytes(ctypes.byref(ctypes.c_int64(batch)))
        return aligned(np.zeros(max(size, 1), np.uint8))

    def call(self, name, batch, arrays, workspace):
        pointers = (ctypes.c_void_p * len(arrays))(
            *(a is not None and a.ctypes.data or None for a in arrays)
        )
        problem = ctypes.byref(ctypes.c_int64(batch))
        return getattr(self.code, f"x_{name}")(
            problem, pointers, ctypes.c_void_p(workspace.ctypes.data)
        )


def tune(bench, payload, sizes, constants=()):
    bench.write("x.mlir", payload)
    bench.run("init", "x.mlir")
    keys = "".join(f'"{i}": {{"constant": true}}, ' for i in constants)
    text = (bench.folder / "x.json").read_text().replace('"arguments": {', '"arguments": {' + keys)
    bench.write("x.json", text)
    for size in sizes:
        pins = ["--set", "swap=false"] if constants else []
        bench.run(
            "--space", "x.json", "--target", "cpu", "--budget", 1, "--set", f"B={size}", *pins
        )


def draw(*shapes):
    random = np.random.default_rng(0)
    return [aligned(random.normal(size=shape).astype(np.float32)) for shape in shapes]


@pytest.mark.parametrize("constants", [(), (1, 2)])
def test_a_library_serves_the_batch_sizes_between_and_beyond(bench, constants):
    tune(bench, LAYER, [3, 32], constants)
    library = Library(bench)
    for batch in [1, 2, 3, 4, 31, 32, 33, 64, 100]:
        x, w, b, y = draw((batch, 37), (50, 37), 50, (batch, 50))
        workspace = library.workspace(batch)
        assert library.call("run", batch, [x, w, b, y], workspace) == 0
        np.testing.assert_allclose(y, np.maximum(x @ w.T + b, 0), atol=1e-4)
        assert is_guard_intact(y)
        assert is_guard_intact(workspace)
    assert library.call("run", 0, [x, w, b, y], workspace) == NOT_TUNED


@pytest.mark.parametrize("batch", [8, 21])
def test_prepared_weights_are_not_read_again_until_the_next_prepare(bench, batch):
    tune(bench, LAYER, [8], constants=(1,))
    library = Library(bench)
    x, w, b, y = draw((batch, 37), (50, 37), 50, (batch, 50))
    workspace = library.workspace(batch)
    assert library.call("prepare", batch, [None, w, None, None], workspace) == 0
    expected = np.maximum(x @ w.T + b, 0)
    w *= -1
    assert library.call("run_prepared", batch, [x, w, b, y], workspace) == 0
    np.testing.assert_allclose(y, expected, atol=1e-4)
    assert library.call("prepare", batch, [None, w, None, None], workspace) == 0
    assert library.call("run_prepared", batch, [x, w, b, y], workspace) == 0
    np.testing.assert_allclose(y, np.maximum(x @ w.T + b, 0), atol=1e-4)


def mapping(body, index="i", before=""):
    return f"""func.func @f(%x: tensor<?x16xf32>) -> tensor<?x16xf32> {{
  %c0 = arith.constant 0 : index
  %rows = tensor.dim %x, %c0 : tensor<?x16xf32>
  %empty = tensor.empty(%rows) : tensor<?x16xf32>
  {before}
  %y = linalg.generic {{iterator_types = ["parallel", "parallel"],
      indexing_maps = [affine_map<(i, j) -> ({index}, j)>, affine_map<(i, j) -> (i, j)>]}}
      ins(%x : tensor<?x16xf32>) outs(%empty : tensor<?x16xf32>) {{
  ^bb0(%a: f32, %unused: f32):
    {body}
    %r = arith.addf %a, %b : f32
    linalg.yield %r : f32
  }} -> tensor<?x16xf32>
  return %y : tensor<?x16xf32>
}}"""


AS_FLOAT = "%n = arith.index_cast {} : index to i32 %b = arith.sitofp %n : i32 to f32"


@pytest.mark.parametrize(
    ("payload", "status"),
    [
        (mapping("%j = linalg.index 1 : index " + AS_FLOAT.format("%j")), 0),
        (mapping("%i = linalg.index 0 : index " + AS_FLOAT.format("%i")), NOT_TUNED),
        (mapping("", before=AS_FLOAT.format("%rows")), NOT_TUNED),
        (mapping("%b = tensor.extract %x[%c0, %c0] : tensor<?x16xf32>"), NOT_TUNED),
        (mapping("%b = arith.constant 1.0 : f32", index="i floordiv 2"), NOT_TUNED),
    ],
    ids=["a column's number", "a row's number", "the batch size", "a gather", "another row"],
)
def test_only_rows_that_are_independent_are_served_in_pieces(bench, payload, status):
    tune(bench, payload, [4])
    library = Library(bench)
    assert library.call("run", 4, draw((4, 16), (4, 16)), library.workspace(4)) == 0
    assert library.call("run", 8, draw((8, 16), (8, 16)), library.workspace(8)) == status


def test_nearest_verifies_one_configuration_and_exports_it(bench):
    tune(bench, LAYER, [32])
    bench.run("export", "x", "--format", "library", "-o", "out", "--set", "B=20", status=1)
    library = Library(bench, "--nearest", "--set", "B=20")
    first, second = bench.json("trials")
    assert (second["problem"], second["config"]) == ({"B": 20}, first["config"])
    assert second["verification"] == "full"
    x, w, b, y = draw((20, 37), (50, 37), 50, (20, 50))
    assert library.call("run", 20, [x, w, b, y], library.workspace(20)) == 0
    np.testing.assert_allclose(y, np.maximum(x @ w.T + b, 0), atol=1e-4)


def test_an_argument_that_is_overwritten_cannot_be_constant(bench):
    space = bench.space(parameters={"tile": [8]}, arguments={"1": {"constant": True}})
    assert 'argument 1 cannot be "constant"' in bench.refusal(*space, "--target", "cpu")
