"""The transform.tiletune ops on payloads that no shipped space has."""

import re

import pytest
from harness import COPY, DATA, TARGETS, needs_ptxas, schedule

WIDE = "total_num_threads = 64, desired_bit_alignment = 128"
CONTRACT = {
    "cpu": [
        "tile_sizes = [8, 32, 16], pack_sizes = [3, 0], prefetch_rhs = true",
        "tile_sizes = [0, 0, 16], pack_sizes = [4, 8], pack_lhs = true, pack_rhs = false, unroll = 3",
    ],
    "cuda": [
        "tile_sizes = [32, 32, 16], warp_tile_sizes = [16, 32]",
        "tile_sizes = [16, 16, 16], warp_tile_sizes = [16, 16], splits = 2, group_m = 2",
    ],
}
REDUCE = {
    "cpu": [f"{WIDE}, streams = 3, unroll = 2, splits = 3"],
    "cuda": [f"{WIDE}, threads_per_result = 4, splits = 3", f"{WIDE}, threads_per_result = 64"],
}
PASSES = {
    "cpu": "tiletune-stream-stores",
    "cuda": "tiletune-swizzle-shared,tiletune-pipeline-copies{stages=2}",
}


def apply(kind, target, matching, attributes="${attributes}"):
    prefix = "gpu" if target == "cuda" else "cpu"
    return schedule(
        f"transform.tiletune.{prefix}.{kind} %op {{{attributes}}} : !op\n"
        f'transform.tiletune.defer_passes "{PASSES[target]}" for %root : !op',
        matching,
    )


def function(body, **types):
    """Its arguments are named and typed by `types`. It returns %r, of the last one's type."""
    aliases = "".join(f"!{name} = tensor<{shape}>\n" for name, shape in types.items())
    arguments = ", ".join(f"%{name}: !{name}" for name in types)
    last = list(types)[-1]
    return f"{aliases}func.func @f({arguments}) -> !{last} {{\n{body}\nreturn %r : !{last}\n}}\n"


def binary(op, a, b, c):
    return function(f"%r = linalg.{op} ins(%a, %b : !a, !b) outs(%c : !c) -> !c", a=a, b=b, c=c)


def maps(loops, *results):
    listed = ", ".join(f"affine_map<({loops}) -> ({result})>" for result in results)
    return f"indexing_maps = [{listed}]"


def generic(loops, results, body, **types):
    """The scalars of `body` are named like the arguments, with an x in front. It yields %y."""
    *inputs, output = types
    kinds = ['"parallel"' if loop in results[-1] else '"reduction"' for loop in loops.split(", ")]
    scalars = ", ".join(f"%x{name}: {shape.split('x')[-1]}" for name, shape in types.items())
    return function(
        f"""%r = linalg.generic {{{maps(loops, *results)}, iterator_types = [{", ".join(kinds)}]}}
        ins({", ".join("%" + i for i in inputs)} : {", ".join("!" + i for i in inputs)})
        outs(%{output} : !{output}) {{
        ^bb0({scalars}):
          {body}
          linalg.yield %y : {types[output].split("x")[-1]}
        }} -> !{output}""",
        **types,
    )


TURNED = "matmul " + maps("m, n, k", "k, m", "n, k", "m, n")
NARROWED = function(
    f"""%p = linalg.matmul ins(%a, %b : !a, !b) outs(%c : !c) -> !c
    %r = linalg.generic {{{maps("i, j", "j, i", "i, j")}, iterator_types = ["parallel", "parallel"]}}
      ins(%p : !c) outs(%d : !d) {{
    ^bb0(%x: f32, %unused: f16):
      %y = arith.truncf %x : f32 to f16
      linalg.yield %y : f16
    }} -> !d""",
    a="9x40xf32",
    b="40x21xf32",
    c="9x21xf32",
    d="21x9xf16",
)
ITSELF = function("%r = linalg.matmul ins(%c, %c : !c, !c) outs(%c : !c) -> !c", c="37x37xf32")
CONTRACTIONS = {
    "batch": binary("batch_matmul", "3x9x21xf64", "3x21x35xf64", "3x9x35xf64"),
    "turned-half": binary(TURNED, "40x24xf16", "56x40xf16", "24x56xf32"),
    "turned": binary(TURNED, "21x9xf32", "35x21xf32", "9x35xf32"),
    "bytes": binary("matmul", "9x36xi8", "36x35xi8", "9x35xi32"),
    "matvec": binary("matvec", "19x37xf32", "37xf32", "19xf32"),
    "nchw": binary("conv_2d_nchw_fchw", "2x3x9x11xf32", "5x3x2x3xf32", "2x5x8x9xf32"),
    "narrowed": NARROWED,
    "itself": ITSELF,
}
REDUCTIONS = {
    "all": generic("i, j", ["i, j", ""], "%y = arith.addf %xa, %xb : f32", a="7x301xf32", b="f32"),
    "middle": generic(
        "i, j, k",
        ["i, j, k", "k, i"],
        "%y = arith.minsi %xb, %xa : i8",
        a="3x50x21xi8",
        b="21x3xi8",
    ),
    "outer-and-inner": generic(
        "i, j, k",
        ["i, j, k", "k", "j"],
        "%t = arith.mulf %xa, %xb : f64\n%y = arith.addf %t, %xc : f64",
        a="3x5x77xf64",
        b="77xf64",
        c="5xf64",
    ),
}
UNPACK = function(
    """%r = linalg.unpack %a outer_dims_perm = [1, 0] inner_dims_pos = [1, 0] inner_tiles = [8, 4]
      into %b : !a -> !b""",
    a="3x5x8x4xf32",
    b="18x21xf32",
)
MAPS = {
    "mixed": generic(
        "i, j",
        ["j, i", "i", "j", "i, j"],
        """%w = arith.extf %xa : f16 to f32
        %p = arith.cmpf olt, %xb, %xc : f32
        %y = arith.select %p, %w, %xd : f32""",
        a="40x24xf16",
        b="24xf32",
        c="40xf32",
        d="24x40xf32",
    ),
    "strided": generic(
        "i, j",
        ["8 - i, 2 * j + 1", "i, j"],
        "%y = arith.negf %xa : f32",
        a="9x75xf32",
        b="9x37xf32",
    ),
    "divided": generic(
        "i, j",
        ["i, j", "i, j"],
        """%five = arith.constant 5 : i32
        %y = arith.divsi %five, %xa : i32""",
        a="13x37xi32",
        b="13x37xi32",
    ),
    "in-place": function(
        "%r = linalg.transpose ins(%a : !a) outs(%a : !a) permutation = [1, 0]", a="20x20xi16"
    ),
    "memrefs": """func.func @f(%a: memref<5x99xf32>, %b: memref<5x99xf32>) {
      linalg.copy ins(%a : memref<5x99xf32>) outs(%b : memref<5x99xf32>)
      return
    }""",
    "unpack": UNPACK,
}


def passes(bench, kind, target, payload, choices):
    matching = re.search(r"linalg\.\w+", payload)[0]
    keys = {"arguments": {"0": {"range": [1, 9]}}} if "divsi" in payload else {}
    text = apply(kind, target, matching)
    space = bench.space(payload, text, parameters={"attributes": choices}, **keys)
    done = bench.run("check", *space, "--target", target, "--jobs", 1)
    assert "warning" not in done.stderr
    assert [trial["status"] for trial in bench.json("trials")] == ["checked"] * len(choices), (
        done.stdout
    )


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("name", CONTRACTIONS)
def test_contractions(bench, name, target):
    passes(bench, "contract", target, CONTRACTIONS[name], CONTRACT[target])


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("name", REDUCTIONS)
def test_reductions(bench, name, target):
    passes(bench, "reduce", target, REDUCTIONS[name], REDUCE[target])


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("name", MAPS)
def test_maps(bench, name, target):
    tiles = [2, 1, 0, 3] if name == "unpack" else [8, 32]
    passes(bench, "map", target, MAPS[name], [f"tile_sizes = {tiles}, {WIDE}"])


@pytest.mark.parametrize(
    ("kind", "attributes", "reason"),
    [
        ("map", f"tile_sizes = [8], {WIDE}", "it has 2 loops, and needs a size for each"),
        ("map", f"tile_sizes = [8, -1], {WIDE}", "tile_sizes must be from 0 to"),
        ("map", f"tile_sizes = [8, 8], order = [0, 0], {WIDE}", "order must be a permutation"),
        ("reduce", WIDE, "it reduces no input"),
        ("reduce", f"{WIDE}, splits = 0", "splits must be from 1 to"),
        ("contract", CONTRACT["cpu"][0], "it must sum the products of two inputs"),
    ],
)
def test_what_an_op_cannot_do_rejects_the_candidate(bench, kind, attributes, reason):
    space = bench.space(COPY, apply(kind, "cpu", "linalg.copy", attributes))
    bench.run("check", *space, "--target", "cpu", status=1)
    (trial,) = bench.json("trials")
    assert trial["status"] == "rejected"
    assert f"cannot lower linalg.copy: {reason}" in trial["reason"]


@needs_ptxas
@pytest.mark.parametrize(
    ("attribute", "reason"),
    [
        ("splits = 0", "splits must be from 1 to"),
        ("splits = 5000", "splits may be at most 4096, not 5000"),
        ("group_m = -1", "group_m must be from 1 to"),
        ("blocks_per_sm = 0", "blocks_per_sm must be from 1 to"),
        ("blocks_per_sm = 17", "blocks_per_sm may be at most 16 for blocks of 128 threads, not 17"),
    ],
)
def test_a_gpu_contraction_refuses_bad_counts(bench, attribute, reason):
    attributes = f"tile_sizes = [32, 32, 16], warp_tile_sizes = [16, 16], {attribute}"
    space = bench.space(ITSELF, apply("contract", "cuda", "linalg.matmul", attributes))
    bench.run("check", *space, "--target", "cuda", status=1)
    (trial,) = bench.json("trials")
    assert trial["status"] == "rejected"
    assert reason in trial["reason"]


@needs_ptxas
def test_the_passes_improve_a_schedule_of_upstream_ops(bench):
    text = (DATA / "kernels" / "matmul-ldmatrix.mlir").read_text().replace("512", "64")
    defer = 'transform.tiletune.defer_passes "${passes}" for %mma : !op\n    transform.yield'
    space = bench.space(
        text.replace("transform.yield", defer), None, parameters={"passes": ["", PASSES["cuda"]]}
    )
    bench.run("check", *space, "--target", "cuda")
    plain, improved = (bench.trials_by("passes")[passes] for passes in ["", PASSES["cuda"]])
    before, after = (t["launches"][0]["bank_conflicts_per_request"] for t in (plain, improved))
    assert after < before / 10
    assert "cp.async.wait_group" in bench.run("show", improved["id"], "--emit", "ptx").stdout
