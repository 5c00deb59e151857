"""Payloads and schedules as front ends, MLIR's tests and its tutorial write them."""

import re

import pytest
from harness import COPY, TARGETS, TILE, needs_ptxas, schedule, settings
from test_export import link_and_run
from test_kernel_ops import CONTRACT, REDUCE, WIDE, apply

CANONICALIZE = """%f = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    transform.apply_patterns to %f { transform.apply_patterns.canonicalization } : !op"""
BY_ROWS = "%t, %l = transform.structured.tile_using_for %op tile_sizes [2] : (!op) -> (!op, !op)"


def assert_all_pass(bench, space, target):
    bench.run("check", *space, "--target", target)
    trials = bench.json("trials")
    assert trials
    assert not [t["reason"] for t in trials if t["status"] not in ["checked", "duplicate"]]
    return trials


def only_trial(bench, space, target="cpu"):
    bench.run("check", *space, "--target", target, status=1)
    (trial,) = bench.json("trials")
    return trial


def run_exported(bench, space, body):
    """Tunes the space, and returns what `body` prints as the main function beside its library."""
    bench.run(*space, "--target", "cpu", "--budget", 1)
    bench.run("export", "k", "--format", "library", "-o", "out")
    main = f'#include "k.h"\n#include <stdio.h>\nint main(void) {{\n{body}\n}}\n'
    return link_and_run(bench, bench.write("main.c", main))


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("size", ["12", "?"])
def test_masked_vectorization_of_a_tile_over_the_size_or_after_peeling(bench, target, size):
    payload = f"""!t = tensor<{size}xf32>
    func.func @k(%x: !t, %y: !t) -> !t {{
      %r = linalg.add ins(%x, %x : !t, !t) outs(%y : !t) -> !t
      return %r : !t
    }}"""
    body = """%t, %l = transform.structured.tile_using_for %op tile_sizes [${t}]
      : (!op) -> (!op, !transform.op<"scf.for">)
    ${'' if t == 8 else '//'} %a, %b = transform.loop.peel %l : (!transform.op<"scf.for">) -> (!op, !op)
    %all = transform.structured.match ops{["linalg.add"]} in %root : (!op) -> !op
    transform.structured.vectorize %all vector_sizes [${t}] : !op
    """
    space = bench.space(
        payload,
        schedule(
            body + "${'' if cleans else '//'}" + CANONICALIZE.replace("\n", " "), "linalg.add"
        ),
        parameters={"t": [8, 16], "cleans": [False, True]},
        arguments={"0": {"shape": [12]}, "1": {"shape": [12]}},
    )
    assert len(assert_all_pass(bench, space, target)) == 4


@pytest.mark.parametrize("target", TARGETS)
def test_a_masked_matmul_with_tiles_over_its_sizes(bench, target):
    payload = """!t = tensor<3x3xf32>
    func.func @k(%a: !t, %b: !t, %c: !t) -> !t {
      %r = linalg.matmul ins(%a, %b : !t, !t) outs(%c : !t) -> !t
      return %r : !t
    }"""
    body = """%t, %l:3 = transform.structured.tile_using_for %op tile_sizes [4, 4, ${k}]
      : (!op) -> (!op, !op, !op, !op)
    transform.structured.vectorize %t vector_sizes [4, 4, ${k}] : !op"""
    space = bench.space(payload, schedule(body, "linalg.matmul"), parameters={"k": [2, 4]})
    assert_all_pass(bench, space, target)


SOFTMAX = """!m = memref<5x8xf32>
func.func @k(%x: !m, %y: !m) {
  linalg.softmax dimension(1) ins(%x : !m) outs(%y : !m)
  linalg.softmax dimension(0) ins(%x : !m) outs(%x : !m)
  return
}"""


@pytest.mark.parametrize("target", TARGETS)
def test_softmax_on_memrefs_whole_decomposed_and_in_ragged_tiles(bench, target):
    body = """%op0, %op1 = transform.split_handle %op : (!op) -> (!op, !op)
    transform.tune.alternatives<"how"> {
    }, {
      transform.structured.decompose_interface %op0 : (!op) -> !op
    }"""
    assert_all_pass(bench, bench.space(SOFTMAX, schedule(body, "linalg.softmax")), target)
    body = body.splitlines()[0] + "\n" + BY_ROWS.replace("%op", "%op0")
    assert_all_pass(bench, bench.space(SOFTMAX, schedule(body, "linalg.softmax")), target)


def test_softmax_on_memrefs_has_the_values_of_its_definition(bench):
    body = """static _Alignas(64) float x[40] = {[9] = 1.0986123f}, y[40], workspace[1024]; /* ln 3 */
    int status = k_run(k_tuned(0), (void *[]){x, y}, workspace);
    printf("%d %.4f %.4f %.4f %.4f %.4f", status, y[0], y[8], y[9], x[0], x[9]);"""
    printed = run_exported(bench, bench.space(SOFTMAX, None), body)
    assert printed == "0 0.1250 0.1000 0.3000 0.2000 0.4286"


@needs_ptxas
def test_vector_ops_outside_loops_are_one_launch_of_one_thread(bench):
    payload = """!m = memref<2x8xf32>
    func.func @k(%x: !m, %y: !m) {
      linalg.add ins(%x, %y : !m, !m) outs(%y : !m)
      return
    }"""
    space = bench.space(payload, schedule("transform.structured.vectorize %op : !op", "linalg.add"))
    (trial,) = assert_all_pass(bench, space, "cuda")
    assert [(launch["grid"], launch["block"]) for launch in trial["launches"]] == [
        ([1, 1, 1], [1, 1, 1])
    ]


@needs_ptxas
def test_vectors_and_masks_from_outside_loops_reach_a_parallel_loop(bench):
    payload = """!v = vector<2x3xf32>
    func.func @k(%x: memref<2x3xf32>, %y: memref<40x2x3xf32>) {
      %c0 = arith.constant 0 : index
      %pad = arith.constant 0.0 : f32
      %half = arith.constant dense<0.5> : !v
      %v = vector.transfer_read %x[%c0, %c0], %pad : memref<2x3xf32>, !v
      %large = arith.cmpf ogt, %v, %half : !v
      scf.forall (%i) in (40) {
        %w = vector.transfer_read %y[%i, %c0, %c0], %pad : memref<40x2x3xf32>, !v
        %r = arith.select %large, %v, %w : vector<2x3xi1>, !v
        vector.transfer_write %r, %y[%i, %c0, %c0] : !v, memref<40x2x3xf32>
      }
      return
    }"""
    (trial,) = assert_all_pass(bench, bench.space(payload, None), "cuda")
    assert [launch["block"][0] for launch in trial["launches"]] == [1, 40]


@needs_ptxas
def test_each_thread_of_a_ragged_tile_gets_a_temporary(bench):
    payload = """!t = tensor<5x7x3xf32>
    func.func @k(%x: !t, %y: !t) -> !t {
      %r = linalg.softmax dimension(2) ins(%x : !t) outs(%y : !t) -> !t
      return %r : !t
    }"""
    body = """%t, %blocks = transform.structured.tile_using_forall %op tile_sizes [2, 4]
      (mapping = [#gpu.block<y>, #gpu.block<x>]) : (!op) -> (!op, !op)
    %p, %threads = transform.structured.tile_using_forall %t num_threads [2, 3]
      (mapping = [#gpu.thread<y>, #gpu.thread<x>]) : (!op) -> (!op, !op)"""
    assert_all_pass(bench, bench.space(payload, schedule(body, "linalg.softmax")), "cuda")


def test_a_store_just_past_the_end_is_reported_with_its_size(bench):
    payload = """func.func @k(%y: memref<64xf32>) {
      %one = arith.constant 1.0 : f32
      %at = arith.constant ${at} : index
      memref.store %one, %y[%at] : memref<64xf32>
      return
    }"""
    bench.run("check", *bench.space(payload, None, parameters={"at": [63, 64]}), "--target", "cpu")
    assert "4 bytes past the end of argument 0" in bench.trials_by("at")[64]["reason"]


def strided_copy(source, target="memref<6x10xf32>"):
    return f"""func.func @k(%x: {source}, %y: {target}) -> {target} {{
      linalg.copy ins(%x : {source}) outs(%y : {target})
      return %y : {target}
    }}"""


# The layout, and the offset and the strides that it has for the shape 6x10.
LAYOUTS = {
    "strided<[16, 1]>": (0, 16, 1),
    "strided<[32, 3], offset: 5>": (5, 32, 3),
    "affine_map<(i, j) -> (i + j * 6)>": (0, 1, 6),
    "strided<[1, ?], offset: ?>": (0, 1, 6),
    "strided<[-12, 1], offset: 60>": (60, -12, 1),
    "strided<[?, ?], offset: ?>": (0, 10, 1),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_library_reads_and_writes_only_the_elements_of_a_strided_view(bench, layout):
    offset, row, column = LAYOUTS[layout]
    places = [offset + i * row + j * column for i in range(6) for j in range(10)]
    size = max(places) + 1
    memref = f"memref<6x10xf32, {layout}>"
    body = f"""static _Alignas(64) float x[{size}], y[{size} + 16];
    for (int i = 0; i < {size}; ++i) x[i] = i + 1;
    if (k_run(k_tuned(0), (void *[]){{x, y}}, NULL)) return 1;
    for (int i = 0; i < {size} + 16; ++i) printf("%.0f ", y[i]);"""
    space = bench.space(strided_copy(memref, memref), schedule(BY_ROWS))
    expected = [i + 1 if i in places else 0 for i in range(size + 16)]
    assert list(map(int, run_exported(bench, space, body).split())) == expected
    view = f"f32[{size}] (a view [6][10] with strides [{row}][{column}] from element {offset})"
    listed = "f32[6][10]" if "?, ?" in layout else view
    assert f"Operands: {listed}, {listed}\n" in (bench.folder / "out/k.h").read_text()


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("kind", ["map", "reduce", "contract"])
def test_the_kernel_ops_take_strided_views(bench, target, kind):
    aliases = """!a = memref<20x24xf32, strided<[32, 1], offset: 3>>
    !b = memref<24x24xf32, strided<[1, 40]>>
    !c = memref<20x24xf32, strided<[28, 1], offset: 8>>
    !r = memref<20xf32, strided<[3], offset: 1>>"""
    name, op, attributes = {
        "map": ("copy", "ins(%a : !a) outs(%c : !c)", [f"tile_sizes = [8, 16], {WIDE}"]),
        "reduce": ("reduce", "{ arith.addf } ins(%a : !a) outs(%r : !r) dimensions = [1]", None),
        "contract": ("matmul", "ins(%a, %b : !a, !b) outs(%c : !c)", CONTRACT[target]),
    }[kind]
    payload = f"""{aliases}
    func.func @k(%a: !a, %b: !b, %c: !c, %r: !r) {{
      linalg.{name} {op}
      return
    }}"""
    space = bench.space(
        payload,
        apply(kind, target, f"linalg.{name}"),
        parameters={"attributes": attributes or REDUCE[target]},
    )
    assert_all_pass(bench, space, target)


def test_a_write_between_the_rows_of_a_view_is_a_wrong_result(bench):
    payload = """func.func @k(%y: memref<4x6xf32, strided<[8, 1]>>) {
      %one = arith.constant 1.0 : f32
      %v = memref.reinterpret_cast %y to offset: [0], sizes: [3, ${width}], strides: [8, 1]
        : memref<4x6xf32, strided<[8, 1]>> to memref<3x${width}xf32, strided<[8, 1]>>
      linalg.fill ins(%one : f32) outs(%v : memref<3x${width}xf32, strided<[8, 1]>>)
      return
    }"""
    bench.run("check", *bench.space(payload, None, parameters={"width": [6, 7]}), "--target", "cpu")
    statuses = {width: trial["status"] for width, trial in bench.trials_by("width").items()}
    assert statuses == {6: "checked", 7: "wrong_result"}


@pytest.mark.parametrize(
    ("layout", "reason"),
    [
        ("affine_map<(i, j) -> (i floordiv 2, j, i mod 2)>", "whose layout is not strided"),
        ("strided<[-10, 1]>", "reach before the start of the buffer"),
        (f"strided<[{2**62}, 1]>", "reach beyond any memory"),
    ],
)
def test_a_layout_that_is_no_view_of_a_buffer_is_refused(bench, layout, reason):
    space = bench.space(strided_copy(f"memref<6x10xf32, {layout}>"), None)
    assert reason in bench.refusal("check", *space, "--target", "cpu")


TOSA = """func.func @f(%a: tensor<1x4x8xf32>, %b: tensor<1x8x6xf32>) -> tensor<4x6xf32> {
  %zero = "tosa.const"() {values = dense<0.0> : tensor<1xf32>} : () -> tensor<1xf32>
  %bias = "tosa.const"() {values = dense<-10.0> : tensor<1x1x6xf32>} : () -> tensor<1x1x6xf32>
  %shape = tosa.const_shape {values = dense<[4, 6]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %p = tosa.matmul %a, %b, %zero, %zero
    : (tensor<1x4x8xf32>, tensor<1x8x6xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x4x6xf32>
  %s = tosa.add %p, %bias : (tensor<1x4x6xf32>, tensor<1x1x6xf32>) -> tensor<1x4x6xf32>
  %m = tosa.abs %s : (tensor<1x4x6xf32>) -> tensor<1x4x6xf32>
  %r = tosa.reshape %m, %shape : (tensor<1x4x6xf32>, !tosa.shape<2>) -> tensor<4x6xf32>
  return %r : tensor<4x6xf32>
}"""


def test_a_schedule_sees_the_linalg_ops_of_a_tosa_payload(bench):
    space = bench.space(TOSA, schedule(BY_ROWS.replace("[2]", "[0, 2]"), "linalg.batch_matmul"))
    body = """static _Alignas(64) float a[32] = {[9] = 3}, b[48] = {[8] = 5}, r[24], workspace[999];
    int status = k_run(k_tuned(0), (void *[]){a, b, r}, workspace);
    printf("%d %.0f %.0f", status, r[0], r[8]);"""
    assert run_exported(bench, space, body) == "0 10 5"
    stages = bench.run("show", 1, "--emit", "ir").stdout
    assert "scf.for" in stages.partition("memref")[0]


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("payload", [TOSA, SOFTMAX], ids=["tosa", "softmax-on-memrefs"])
def test_init_writes_a_space_that_passes(bench, target, payload):
    bench.run("init", bench.write("k.mlir", payload))
    result = bench.tune("check", "--space", "k.json", "--target", target, "--budget", 1)
    assert result["statuses"]["checked"] == 1
    assert bench.json("trials")[0]["config"]


def test_a_tosa_op_without_a_lowering_is_named(bench):
    payload = """func.func @f(%a: tensor<4xf32>) -> tensor<4xf32> {
      %r = tosa.custom %a {domain_name = "d", operator_name = "o", implementation_attrs = ""}
        : (tensor<4xf32>) -> tensor<4xf32>
      return %r : tensor<4xf32>
    }"""
    errors = bench.refusal("check", *bench.space(payload, None), "--target", "cpu")
    assert "payload.mlir:2:12: " in errors
    assert "tosa.custom" in errors


def test_the_part_of_a_split_file_that_has_the_entry_is_read(bench):
    def part(name, size, tile):
        return COPY.replace("@copy", name).replace("64x64", size) + TILE.replace("${tile}", tile)

    parts = [part("@a", "8x8", "4"), "func.func @broken(\n", part("@b", "4x6", "3")]
    text = "// RUN: mlir-opt %s -split-input-file\n" + "// -----\n".join(parts)
    bench.run(*bench.space(text, None, entry="b"), "--target", "cpu")
    assert bench.sql("SELECT bytes FROM studies") == [(2 * 4 * 6 * 4,)]
    assert "tensor<4x3xf32>" in bench.run("show", 1, "--emit", "ir").stdout
    for entry, message in [
        ({}, "'// -----' splits the file into 3 parts, with the functions a, b; name one"),
        ({"entry": "c"}, "none has a function 'c'"),
        ({"entry": "broken"}, f"payload.mlir:{text.partition('@broken')[0].count(chr(10)) + 1}:"),
    ]:
        assert message in bench.refusal(*bench.space(text, None, **entry), "--target", "cpu")


def test_further_arguments_of_a_schedule_are_matched_by_their_type_or_get_a_hint(bench):
    def space(kind):
        text = f"""!op = !transform.any_op
        module attributes {{transform.with_named_sequence}} {{
          transform.named_sequence @__transform_main(%root: !op, %op: {kind}) {{
            {BY_ROWS.replace("(!op) ->", f"({kind}) ->")}
            transform.yield
          }}
        }}"""
        return bench.space(COPY, text)

    errors = bench.refusal("check", *space("!op"), "--target", "cpu")
    assert "instead of argument 1, find the op with transform.structured.match" in errors
    (trial,) = assert_all_pass(bench, space('!transform.op<"linalg.copy">'), "cpu")
    assert "tensor<2x64xf32>" in bench.run("show", trial["id"], "--emit", "ir").stdout


@pytest.mark.parametrize("target", TARGETS)
def test_scalable_vectors_are_rejected(bench, target):
    body = """%t, %l:2 = transform.structured.tile_using_for %op tile_sizes [4, [8]]
      : (!op) -> (!op, !op, !op)
    transform.structured.vectorize %t vector_sizes [4, [8]] : !op"""
    trial = only_trial(bench, bench.space(COPY, schedule(body)), target)
    assert trial["status"] == "rejected"
    assert "x86 and CUDA have no scalable vectors" in trial["reason"]


def test_a_schedule_for_openmp_is_told_to_leave_the_forall(bench):
    body = """%t, %f = transform.structured.tile_using_forall %op tile_sizes [8] : (!op) -> (!op, !op)
    %a = transform.bufferization.one_shot_bufferize %root {bufferize_function_boundaries = true}
      : (!op) -> !op
    %b = transform.apply_registered_pass "scf-forall-to-parallel" to %a : (!op) -> !op
    %c = transform.apply_registered_pass "convert-scf-to-openmp" to %b : (!op) -> !op"""
    trial = only_trial(bench, bench.space(COPY, schedule(body).replace("readonly", "consumed")))
    assert "'omp.parallel'" in trial["reason"]
    assert "leave the loop an scf.forall" in trial["reason"]


@pytest.mark.parametrize("element", ["bf16", "f16"])
def test_16_bit_floats_are_not_moved_lane_by_lane_without_avx512(bench, element):
    payload = f"""!a = tensor<521x257x{element}>
    !b = tensor<257x521x{element}>
    func.func @f(%a: !a, %b: !b) -> !b {{
      %r = linalg.transpose ins(%a : !a) outs(%b : !b) permutation = [1, 0]
      return %r : !b
    }}"""
    sizes = "tile_sizes = [64, 32], step_sizes = [1, 64], total_num_threads = 1"
    text = apply("map", "cpu", "linalg.transpose", f"{sizes}, desired_bit_alignment = 256")
    words = [bench.write("k.mlir", payload + "\n" + text), "--target", "cpu", "--arch", "x86-64-v3"]
    assembly = bench.run(*words, "--emit", "asm", program="tune-compile").stdout
    assert "vpunpcklwd" in assembly
    assert len(re.findall("vp(insr|extr)w", assembly)) < 64


@pytest.mark.parametrize("element", ["bf16", "i8"])
def test_narrow_elements_are_moved_bit_for_bit_at_ragged_edges(bench, element):
    space = ["--space", "transpose.json", *settings(T=element, D0=137, D1=37), "--budget", 1]
    assert_all_pass(bench, space, "cpu")
