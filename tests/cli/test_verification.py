"""No wrong kernel passes, and no right one fails."""

import pytest
from harness import schedule

# `fault` plants a fault in the payload. Its first value is right, and is the reference.
LOOP = """func.func @f(%in: memref<1000xi8>, %out: memref<1000xi8>) {
  %c1 = arith.constant 1 : index
  %start = arith.constant 0 : index
  %end = arith.constant ${1000 + (fault == 'past') - (fault == 'short')} : index
  scf.for %i = %start to %end step %c1 {
    %x = memref.load %in[%i] : memref<1000xi8>
    memref.store %x, %out[%i] : memref<1000xi8>
  }
  %zero = arith.constant 0 : i8
  %address = memref.extract_aligned_pointer_as_index %out : memref<1000xi8> -> index
  %lower = arith.subi %address, %c1 : index
  %bits = arith.index_cast %lower : index to i64
  %before = llvm.inttoptr %bits : i64 to !llvm.ptr
  ${'llvm.store %zero, %before : i8, !llvm.ptr' if fault == 'before' else ''}
  ${'memref.store %zero, %in[%c1] : memref<1000xi8>' if fault == 'input' else ''}
  return
}"""


def reduction(operation, start, length=100, element="f32", rows=8):
    source, result = f"tensor<{rows}x{length}x{element}>", f"tensor<{rows}x{element}>"
    return f"""func.func @reduce(%in: {source}) -> {result} {{
  %start = arith.constant {start} : {element}
  %empty = tensor.empty() : {result}
  %init = linalg.fill ins(%start : {element}) outs(%empty : {result}) -> {result}
  %r = linalg.reduce {{ arith.{operation} }} ins(%in : {source}) outs(%init : {result})
    dimensions = [1]
  return %r : {result}
}}
"""


def test_every_element_guard_and_input_is_checked(bench):
    faults = ["none", "short", "past", "before", "input"]
    bench.tune(*bench.space(LOOP, None, parameters={"fault": faults}), "--strategy", "exhaustive")
    trials = bench.trials_by("fault")
    assert [trials[fault]["status"] for fault in faults] == ["ok"] + 4 * ["wrong_result"]
    assert "1 of 1000 elements differ; [999] was not written" in trials["short"]["reason"]
    assert "past the end of argument 1" in trials["past"]["reason"]
    assert "before the start of argument 1" in trials["before"]["reason"]
    assert "argument 0 is an input but changed" in trials["input"]["reason"]


@pytest.mark.parametrize(
    ("operation", "element", "neutral"),
    [
        ("maximumf", "f32", "0xFF800000"),
        ("minimumf", "f16", "0x7C00"),
        ("mulf", "f32", "1.0"),
        ("mulf", "bf16", "1.0"),
        ("maxsi", "i8", "-128"),
        ("muli", "i32", "1"),
    ],
)
def test_zero_padding_is_caught_under_min_max_and_product(bench, operation, element, neutral):
    zero = "0" if element.startswith("i") else "0.0"
    padding = f"""transform.structured.pad %op pad_to_multiple_of [64]
      {{padding_values = [${{value}} : {element}, {neutral} : {element}], padding_dimensions = [1]}}
      : (!op) -> (!op, !op, !op)"""
    payload = reduction(operation, neutral, 1000, element)
    space = bench.space(
        payload, schedule(padding, "linalg.reduce"), parameters={"value": [neutral, zero]}
    )
    bench.tune(*space)
    trials = bench.trials_by("value")
    assert (trials[neutral]["status"], trials[zero]["status"]) == ("ok", "wrong_result")


@pytest.mark.parametrize("element", ["f16", "bf16", "f32", "f64"])
@pytest.mark.parametrize(("rows", "length"), [(1, 4096), (16, 64), (2, 65536)])
def test_a_sum_in_another_order_passes(bench, element, rows, length):
    split = """transform.structured.split_reduction %op
      {split_factor = ${factor}, insert_split_dimension = 1} : (!op) -> (!op, !op, !op, !op)"""
    payload = reduction("addf", "0.0", length, element, rows)
    space = bench.space(
        payload, schedule(split, "linalg.reduce"), parameters={"factor": [2, 8, 32]}
    )
    assert bench.tune(*space)["statuses"] == {"ok": 3}, bench.json("trials")


def test_one_dropped_term_of_a_long_f16_sum_is_caught(bench):
    payload = """func.func @sum(%in: memref<8192xf16>) -> f16 {
  %zero = arith.constant 0.0 : f16
  %sum = affine.for %i = 0 to ${8192 - dropped} iter_args(%s = %zero) -> f16 {
    %x = affine.load %in[%i] : memref<8192xf16>
    %next = arith.addf %s, %x : f16
    affine.yield %next : f16
  }
  return %sum : f16
}"""
    bench.tune(*bench.space(payload, None, parameters={"dropped": [0, 1]}))
    assert "result 0 is wrong on small integers" in bench.trials_by("dropped")[1]["reason"]


def test_an_in_place_operand_is_restored_between_samples(bench):
    # It aborts if it ever sees its own output.
    payload = """func.func private @abort()
func.func @once(%x: memref<i32>) {
  %mark = arith.constant 1000 : i32
  %old = memref.load %x[] : memref<i32>
  %again = arith.cmpi sgt, %old, %mark : i32
  scf.if %again { func.call @abort() : () -> () }
  %new = arith.addi %old, %mark : i32
  memref.store %new, %x[] : memref<i32>
  return
}"""
    space = bench.space(payload, None, arguments={"0": {"range": [1, 9]}})
    assert bench.tune(*space)["statuses"] == {"ok": 1}


def test_the_spaces_tolerance_decides(bench):
    payload = """func.func @scale(%x: f32) -> f32 {
  %factor = arith.constant ${factor} : f32
  %y = arith.mulf %x, %factor : f32
  return %y : f32
}"""
    keys = {"parameters": {"factor": [1.5, 1.501]}}
    assert bench.tune(*bench.space(payload, None, **keys))["statuses"] == {
        "ok": 1,
        "wrong_result": 1,
    }
    assert bench.tune(*bench.space(payload, None, tolerance=0.01, **keys))["statuses"] == {"ok": 2}


def test_a_payload_without_an_effect_is_refused(bench):
    payload = "func.func @nothing(%x: memref<4xf32>) { return }"
    assert "nothing to verify" in bench.refusal(*bench.space(payload, None))


@pytest.mark.parametrize("element", ["f16", "bf16"])
def test_a_long_low_precision_sum_is_strictly_checked_before_an_epilogue(bench, element):
    payload = """func.func @mean(%in: memref<16x4096xT>, %out: memref<16xT>) {
  %zero = arith.constant 0.0 : T
  %factor = arith.constant 0.3 : T
  affine.for %row = 0 to 16 {
    %sum = affine.for %i = 0 to ${4096 - dropped} iter_args(%s = %zero) -> T {
      %x = affine.load %in[%row, %i] : memref<16x4096xT>
      %next = arith.addf %s, %x : T
      affine.yield %next : T
    }
    %mean = arith.mulf %sum, %factor : T
    affine.store %mean, %out[%row] : memref<16xT>
  }
  return
}""".replace("T", element)
    space = bench.space(payload, None, parameters={"dropped": [0, 1, 4095]})
    assert bench.tune("check", *space)["statuses"] == {"checked": 1, "wrong_result": 2}


def test_an_elementwise_loop_gets_no_reductions_tolerance(bench):
    payload = """func.func @halve(%x: memref<4096xbf16>) {
  %factor = arith.constant ${factor} : bf16
  affine.for %i = 0 to 4096 {
    %old = affine.load %x[%i] : memref<4096xbf16>
    %new = arith.mulf %old, %factor : bf16
    affine.store %new, %x[%i] : memref<4096xbf16>
  }
  return
}"""
    space = bench.space(payload, None, parameters={"factor": [0.6, 0.7]})
    assert bench.tune("check", *space)["statuses"] == {"checked": 1, "wrong_result": 1}


def test_a_pin_cannot_make_a_kernel_its_own_reference(bench):
    space = bench.space(LOOP, None, parameters={"fault": ["none", "short"]})
    assert bench.tune(*space, "--set", "fault=short", status=1)["statuses"] == {"wrong_result": 1}
    other = bench.space(LOOP, None, parameters={"fault": ["short"]})
    assert bench.tune(*other)["reused"] == 0


def test_a_slow_reference_is_cached_and_a_damaged_file_is_passed_over(bench):
    payload = """func.func @slow(%x: f64) -> f64 {
  %y = affine.for %i = 0 to 5000000 iter_args(%s = %x) -> f64 {
    %next = math.cos %s : f64
    affine.yield %next : f64
  }
  return %y : f64
}"""
    space = bench.space(payload, None)
    bench.run("check", *space)
    files = {
        path: (path.stat().st_ino, path.read_bytes()) for path in bench.folder.glob("cache/*/*")
    }
    damaged, *others = files
    damaged.write_bytes(files[damaged][1][:-2] + b"xx")
    assert bench.tune("check", *space, "--db", "second.db")["statuses"] == {"checked": 1}
    assert damaged.read_bytes() == files[damaged][1]
    assert others
    assert all(path.stat().st_ino == files[path][0] for path in others)


@pytest.mark.parametrize(
    ("element", "result", "op"),
    [("f32", "f32", "math.exp"), ("f16", "f16", "math.floor"), ("f16", "i8", "arith.fptosi")],
)
def test_what_magnifies_a_sums_rounding_fails_only_wrong_kernels(bench, element, result, op):
    inner, out = f"tensor<32x32x{element}>", f"tensor<32x32x{result}>"
    payload = f"""func.func @f(%a: tensor<32x96x{element}>, %b: tensor<96x32x{element}>, %c: {inner}) -> {out} {{
  %p = linalg.matmul ins(%a, %b : tensor<32x96x{element}>, tensor<96x32x{element}>) outs(%c : {inner}) -> {inner}
  %r = {op} %p : {inner} {"" if inner == out else "to " + out}
  return %r : {out}
}}"""
    body = f"""%padded, %pad, %back = transform.structured.pad %op pad_to_multiple_of [100]
      {{padding_dimensions = [2], padding_values = [${{x}}.0 : {element}, ${{x}}.0 : {element}, 0.0 : {element}]}}
      : (!op) -> (!op, !op, !op)
    transform.structured.split_reduction %padded {{split_factor = 4}} : (!op) -> (!op, !op, !op, !op)"""
    bench.run(
        "check", *bench.space(payload, schedule(body, "linalg.matmul"), parameters={"x": [0, 1]})
    )
    trials = bench.trials_by("x")
    assert (trials[0]["status"], trials[1]["status"]) == ("checked", "wrong_result"), trials[0][
        "reason"
    ]
