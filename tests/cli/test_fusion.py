"""The kernels that derived spaces make, on both targets."""

import random

import pytest
from graphs import Graph, random_payload
from harness import TARGETS, needs_ptxas


def assert_passes(bench, payload, budget=2, targets=TARGETS, seed=0):
    """Returns the launches of the default on CUDA."""
    bench.write("f.mlir", payload)
    for target in targets:
        words = ["--space", "f.mlir", "--target", target, "--budget", budget, "--seed", seed]
        result = bench.tune("check", *words, "--jobs", 1)
        failures = [t for t in result["trials"] if t["status"] not in {"checked", "duplicate"}]
        assert failures == [], payload
    return result["default"].get("launches")


@pytest.mark.parametrize("seed", range(32))
def test_a_drawn_graph_agrees_with_the_reference(bench, seed):
    assert_passes(bench, random_payload(random.Random(seed)), seed=seed)


def attention(g, mask=None):
    return [g.attention(g.input(2, 70, 24), g.input(2, 83, 24), g.input(2, 83, 40), mask)]


def residual_and_norm(g):
    total = g.op("arith.addf", g.input(9, 300), g.input(9, 300))
    return [total, g.rms_norm(total, 1)]


def scaled_weights(g):
    weights = g.map(
        "%y = arith.sitofp %x0 : i8 to f32", g.input(40, 70, element="i8"), element="f32"
    )
    return [g.matmul(g.input(19, 70), g.transpose(g.op("arith.mulf", weights, g.input(70)), 1, 0))]


ONE_KERNEL = {
    "softmax": lambda g: [g.softmax(g.input(7, 1000), 1)],
    "softmax of columns": lambda g: [g.softmax(g.input(2, 21, 100), 1)],
    "group norm": lambda g: [
        g.reshape(g.rms_norm(g.reshape(g.input(2, 12, 35), 2, 3, 140), 2), 2, 12, 35)
    ],
    "two results": residual_and_norm,
    "linear with an epilogue": lambda g: [g.op("math.erf", g.linear(g.input(50, 72), 100))],
    "matrix times vector": lambda g: [g.linear(g.input(1, 333), 45)],
    "prologue": scaled_weights,
    "convolution in NCHW": lambda g: [g.conv(g.input(2, 5, 14, 13), 1, 18, 3)],
    "convolution in NHWC": lambda g: [g.conv(g.input(1, 11, 12, 9), 3, 20, 3, stride=2)],
    "convolution in 3-D": lambda g: [g.conv(g.input(1, 3, 4, 6, 7), 1, 5, 3, dilation=2)],
    "depthwise": lambda g: [g.conv(g.input(1, 5, 9, 150), 1, 0, 3)],
    "pooling": lambda g: [g.max_pool(g.input(3, 19, 75), [1, 2], 3, 2)],
    "transpose": lambda g: [g.op("math.absf", g.transpose(g.input(3, 40, 52), 0, 2, 1))],
    "gather": lambda g: [g.rms_norm(g.gather(g.input(50, 96), 11), 1)],
    "attention": attention,
    "causal attention": lambda g: attention(g, "causal"),
    "masked attention": lambda g: attention(g, g.input(70, 83, element="i1")),
}


@pytest.mark.parametrize("name", ONE_KERNEL)
def test_these_are_one_kernel(bench, name):
    graph = Graph()
    launches = assert_passes(bench, graph.text(*ONE_KERNEL[name](graph)), budget=3)
    assert "cuda" not in TARGETS or len(launches) == 1


def test_attention_through_the_softmax_op_is_one_kernel(bench):
    payload = """!scores = tensor<40x50xf32>
!rows = tensor<40x24xf32>
func.func @f(%q: !rows, %k: tensor<24x50xf32>, %v: tensor<50x24xf32>) -> !rows {
  %noScores = arith.constant dense<0.0> : !scores
  %noSums = arith.constant dense<0.0> : !rows
  %scores = linalg.matmul ins(%q, %k : !rows, tensor<24x50xf32>) outs(%noScores : !scores) -> !scores
  %weights = linalg.softmax dimension(1) ins(%scores : !scores) outs(%noScores : !scores) -> !scores
  %sums = linalg.matmul ins(%weights, %v : !scores, tensor<50x24xf32>) outs(%noSums : !rows) -> !rows
  return %sums : !rows
}"""
    launches = assert_passes(bench, payload, budget=1)
    assert "cuda" not in TARGETS or len(launches) == 1


@pytest.mark.parametrize("rows", [1, 3])
def test_a_long_reduction_of_few_rows_is_split(bench, rows):
    graph = Graph()
    payload = graph.text(graph.reduce("maximumf", graph.input(rows, 100_003), 1))
    launches = assert_passes(bench, payload, budget=3)
    assert "cuda" not in TARGETS or len(launches) == 2


@needs_ptxas
@pytest.mark.parametrize("element", ["f16", "bf16"])
@pytest.mark.parametrize("name", ["linear with an epilogue", "causal attention"])
def test_halves_that_were_widened_first_use_tensor_cores(bench, name, element):
    graph = Graph(element)
    assert len(assert_passes(bench, graph.text(*ONE_KERNEL[name](graph)), 1, ["cuda"])) == 1
    assert "mma.sync" in bench.run("show", 1, "--emit", "ptx").stdout


@needs_ptxas
@pytest.mark.parametrize("length", [128, 4096, 16384])
def test_a_row_is_read_once_in_whole_vectors(bench, length):
    graph = Graph()
    (launch,) = assert_passes(
        bench, graph.text(graph.softmax(graph.input(16, length), 1)), 1, ["cuda"]
    )
    assert (launch["load_bits"], launch["store_bits"], launch["spill_bytes"]) == ([128], [128], 0)
    ptx = bench.run("show", 1, "--emit", "ptx").stdout
    assert ptx.count("ld.global") == ptx.count("st.global")


def test_a_long_sum_of_squares_may_be_reordered(bench):
    graph = Graph()
    x = graph.input(1 << 20)
    payload = graph.text(graph.reduce("addf", graph.op("arith.mulf", x, x), 0))
    assert_passes(bench, payload, 1, ["cpu"])
