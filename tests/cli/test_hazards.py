"""Inputs that crash or hang MLIR, or give wrong code. Each is a candidate in a run that ends."""

import pytest
from harness import COPY, DATA, needs_ptxas

pytestmark = needs_ptxas
HAZARDS = {
    "for-any-param": "crashed",
    "forall-all-zero": "crashed",
    "hang-negative-tile": "rejected",
    "mapcopy-complex": "crashed",
    "mapcopy-empty": "crashed",
    "mapcopy-index": "crashed",
    "mapcopy-memref": "crashed",
    "mapcopy-rank0": "crashed",
    "multitile-0": "rejected",
    "multitile-big": "crashed",
    "multitile-div0": "rejected",
    "pad-guard-allocs": "wrong_result",
    "pad-multiple-0": "rejected",
    "pti-param": "compile_error",
    "slow-huge-vector": "timed_out",
    "wrong-mma-block-128x1": "wrong_result",
    "wrong-no-barrier": "wrong_result",
    "wrong-pack-max": "wrong_result",
    "wrong-pad-max": "wrong_result",
    "wrong-pti-max": "wrong_result",
    "wrong-reduction-race": "wrong_result",
    # These two are wrong only under a lowering that assumes alignment or has 32-bit indices.
    "wrong-vector-align": "checked",
    "wrong-index32-overflow": "checked",
}


def test_every_file_is_covered():
    assert {path.stem for path in (DATA / "hazards").iterdir()} == set(HAZARDS)


def inside_a_copy(element, shape):
    """No argument may have such a type, so the hazard's copy moves into a payload's body."""
    odd = f"tensor<{shape}x{element}>"
    copy = f"%e = tensor.empty() : {odd}\n%odd = linalg.copy ins(%e : {odd}) outs(%e : {odd}) -> {odd}\n"
    return COPY.replace("  return", copy + "  return")


@pytest.mark.parametrize("name", HAZARDS)
def test_a_hazard_does_not_end_the_run_or_pass(bench, name):
    text = (DATA / "hazards" / f"{name}.mlir").read_text()
    text = text.replace("16384x512x512", "2x512x512")
    if name in ("mapcopy-complex", "mapcopy-empty"):
        payload = inside_a_copy(
            *(("complex<f32>", "16x16") if "complex" in name else ("f32", "0x16"))
        )
        text = text[: text.index("func.func")] + payload + text[text.index("transform.named_seq") :]
        text = text.replace(
            "%l, %r = transform.structured.gpu.map_copy_to_threads %t",
            "%two:2 = transform.split_handle %t : (!op) -> (!op, !op)\n%l, %r = transform.structured.gpu.map_copy_to_threads %two#1",
        )
    # The hazard's sequence is the entry point for one value, and an empty one for the other.
    text = text.replace("@__transform_main", "@${'__transform_main' if hazard else 'unused'}")
    text += """module attributes {transform.with_named_sequence} {
  transform.named_sequence @${'unused' if hazard else '__transform_main'}(%root: !op {transform.readonly}) {
    transform.yield
  }
}"""
    space = bench.space(text, None, parameters={"hazard": [True, False]})
    timeout = 8 if name.startswith("slow") else 60
    bench.tune(
        "check", *space, "--target", "cuda", "--strategy", "exhaustive", "--timeout", timeout
    )
    trials = bench.trials_by("hazard")
    assert trials[False]["status"] == "checked"
    # What crashes MLIR is undefined behaviour, and may also end in an error.
    allowed = (
        {"crashed", "rejected", "compile_error"} if HAZARDS[name] == "crashed" else {HAZARDS[name]}
    )
    assert trials[True]["status"] in allowed, trials[True]["reason"]


def test_indices_have_64_bits(bench):
    hazard = DATA / "hazards" / "wrong-index32-overflow.mlir"
    ir = bench.run(hazard, "--target", "cuda", "--emit", "llvm", program="tune-compile").stdout
    offsets = [line for line in ir.splitlines() if "getelementptr" in line]
    assert offsets
    assert all(", i64 " in line for line in offsets)
