"""Spaces that are derived from a payload: their files, their groups and their open sizes."""

import json
import shutil
import subprocess

import pytest
from graphs import Graph
from harness import COPY, TARGETS, schedule

CPU = ["--target", "cpu"]


def two_layers(activation="math.tanh", rows=24):
    """Two equal layers, and a softmax."""
    graph = Graph()
    x = graph.input(rows, 40)
    for _ in range(2):
        x = graph.op(activation, graph.linear(x, 40))
    return graph.text(graph.softmax(graph.matmul(x, graph.input(40, 300)), 1))


def test_groups_are_tuned_apart_and_the_whole_is_the_answer(bench):
    bench.write("f.mlir", two_layers())
    result = bench.tune("--space", "f.mlir", *CPU, "--budget", 9)
    groups = result["groups"]
    assert [(group["name"], group["count"]) for group in groups] == [
        ("group0", 2),
        ("group1", 1),
        ("group2", 1),
    ]
    assert sum(group["share"] for group in groups) == pytest.approx(1)
    assert 3 <= sum(group["tried"] for group in groups) <= 8
    whole = [trial["config"] for trial in bench.json("trials")]
    winners = {
        f"{group['name']}_{name}": value
        for group in groups
        for name, value in bench.json("show", group["trial"])["config"].items()
    }
    assert len(whole) <= 2
    assert whole[-1] == winners
    (best,) = bench.json("best")
    assert (best["space"], best["verification"]) == ("f", "full")
    assert bench.sql("SELECT space FROM best") == [("f",)]
    assert len(bench.json("trials", "rows-group")) == groups[2]["tried"]
    bench.run("export", "f", "--format", "library", "-o", "lib")
    assert "unchanged" in bench.run("regress", "--space", "f.mlir").stdout


def test_equal_groups_of_two_payloads_share_their_trials(bench):
    bench.write("f.mlir", two_layers())
    bench.write("g.mlir", two_layers("math.erf"))
    first, second = (
        bench.tune("--space", name, *CPU, "--budget", 3)["groups"] for name in ["f.mlir", "g.mlir"]
    )
    studies = [
        [bench.sql(f"SELECT study FROM trials WHERE id = {group['trial']}") for group in groups]
        for groups in (first, second)
    ]
    assert [a == b for a, b in zip(*studies, strict=True)] == [False, True, True]


def test_a_pin_reaches_its_group(bench):
    bench.write("f.mlir", two_layers())
    result = bench.tune("--space", "f.mlir", *CPU, "--budget", 6, "--set", "group2_vectors=16")
    assert {trial["config"]["vectors"] for trial in bench.json("trials", "rows-group")} == {16}
    assert result["best"]["config"]["group2_vectors"] == 16


def test_the_written_files_and_the_payload_alone_are_one_space(bench):
    bench.write("f.mlir", COPY)
    bench.tune("--space", "f.mlir", *CPU, "--budget", 2)
    assert [path.name for path in bench.folder.glob("f.*")] == ["f.mlir"]
    assert not bench.json("best")[0]["stale"]
    bench.run("init", "f.mlir")
    assert bench.tune("--space", "f.json", *CPU, "--budget", 2)["reused"] == 2


def test_an_edit_of_the_payload_makes_its_results_stale(bench):
    bench.write("f.mlir", COPY)
    bench.tune("--space", "f.mlir", *CPU, "--budget", 1)
    bench.write("f.mlir", COPY.replace("64x64", "64x32"))
    assert bench.json("best")[0]["stale"]


def test_a_group_without_a_sequence_is_refused(bench):
    bench.write("f.mlir", two_layers())
    bench.run("init", "f.mlir")
    text = (bench.folder / "f.cpu.mlir").read_text()
    bench.write("f.cpu.mlir", text.replace("@group1", "@mine"))
    assert "no transform.named_sequence @group1" in bench.refusal(
        "--space", "f.json", *CPU, "--budget", 4
    )


CONVOLUTION = """!t = tensor<?xf32>
func.func @f(%in: !t, %filter: !t, %out: !t) -> !t {
  %r = linalg.conv_1d ins(%in, %filter : !t, !t) outs(%out : !t) -> !t
  return %r : !t
}"""

MATMUL = """!t = memref<?x?xf32>
func.func @f(%a: !t, %b: !t, %c: !t) {
  linalg.matmul ins(%a, %b : !t, !t) outs(%c : !t)
  return
}"""


def shapes_of(bench):
    lines = (bench.folder / "f.json").read_text().splitlines()
    space = json.loads("".join(line for line in lines if not line.lstrip().startswith("//")))
    (names,) = space["problems"]
    return names, [argument["shape"] for argument in space["arguments"].values()]


def test_open_sizes_get_names_and_fit_together(bench):
    bench.write("f.mlir", CONVOLUTION)
    bench.run("init", "f.mlir")
    assert shapes_of(bench) == ({"B": 3, "D1": 256}, [["B + D1 - 1"], ["B"], ["D1"]])
    assert bench.tune("check", "--space", "f.json", *CPU, "--budget", 1)["statuses"] == {
        "checked": 1
    }


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("rows", [1, 5])
def test_another_size_may_change_the_rule(bench, target, rows):
    bench.write("f.mlir", MATMUL)
    bench.run("init", "f.mlir")
    assert shapes_of(bench)[1] == [["B", "D1"], ["D1", "D2"], ["B", "D2"]]
    words = ["--target", target, "--budget", 1, "--set", f"B={rows}", "--set", "D2=33"]
    result = bench.tune("check", "--space", "f.json", *words)
    assert result["statuses"] == {"checked": 1}
    # It accumulates in place.
    assert target == "cpu" or rows == 1 or len(result["default"]["launches"]) == 1


def test_a_loop_that_runs_backwards_is_not_tiled_where_it_cannot_be_fused(bench):
    payload = """func.func @f(%a: memref<60xf32, strided<[2]>>, %b: memref<60xf32>) {
      linalg.generic {indexing_maps = [affine_map<(i) -> (59 - i)>, affine_map<(i) -> (i)>],
                      iterator_types = ["parallel"]}
        ins(%a : memref<60xf32, strided<[2]>>) outs(%b : memref<60xf32>) {
      ^bb0(%x: f32, %y: f32):
        linalg.yield %x : f32
      }
      return
    }"""
    bench.write("f.mlir", payload)
    assert bench.tune("check", "--space", "f.mlir", *CPU)["statuses"] == {"checked": 1}


def test_a_kernel_op_takes_parameters_and_returns_its_kernel(bench):
    graph = Graph()
    payload = graph.text(graph.matmul(graph.input(30, 20), graph.input(20, 70)))
    body = """%n = transform.param.constant ${vectors} : i64 -> !transform.param<i64>
    %kernel = transform.tiletune.cpu.gemm %op with ["NAME", "tile_sizes[0]"]
      = (%n, %n : !transform.param<i64>, !transform.param<i64>) {tile_sizes = [0, 0, 0]} : !op -> !op
    transform.match.operation_name %kernel ["tiletune.buffers"] : !op"""

    def space(name):
        text = schedule(body.replace("NAME", name), "linalg.generic")
        return ["check", *bench.space(payload, text, parameters={"vectors": [1, 2, -1]}), *CPU]

    assert bench.tune(*space("vectors"))["statuses"] == {"checked": 2, "rejected": 1}
    assert "has no attribute 'width'" in bench.refusal(*space("width"))


def test_bytecode_is_read_as_text_is(bench):
    bench.write("text.mlir", COPY)
    subprocess.run(
        [
            shutil.which("mlir-opt-22") or "mlir-opt",
            "text.mlir",
            "--emit-bytecode",
            "-o",
            "f.mlirbc",
        ],
        cwd=bench.folder,
        check=True,
    )
    assert bench.tune("--space", "f.mlirbc", *CPU, "--budget", 1)["statuses"] == {"ok": 1}
    bench.write("f.mlirbc", (bench.folder / "f.mlirbc").read_bytes()[:40])
    assert "cannot read this MLIR bytecode" in bench.refusal("init", "f.mlirbc")


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        ("%r = stablehlo.abs %a : tensor<4xf32>", "--stablehlo-legalize-to-linalg"),
        ("%r = torch.aten.abs %a : !torch.vtensor -> !torch.vtensor", "linalg-on-tensors"),
        ("%r = util.global.load @w : tensor<4xf32>", "weights as arguments"),
    ],
)
def test_a_foreign_dialect_gets_the_command_that_lowers_it(bench, line, advice):
    bench.write("f.mlir", f"func.func @f(%a: tensor<4xf32>) {{\n  {line}\n  return\n}}")
    assert advice in bench.refusal("init", "f.mlir")
