"""Knobs, alternatives, libraries, and help for schedules from an earlier MLIR."""

import pytest
from harness import COPY, schedule, settings

KNOBS = schedule("""// transform.tune.knob<"gone"> options = [1]
    %k = transform.tune.knob<"tile-size">
      options = [4, 8 : i64, 16] -> !transform.param<i64>
    %fixed = transform.tune.knob<"fixed"> = 2 from options = [1, 2] -> !transform.param<i64>
    %word = transform.tune.knob<"word"> options = ["a, b]", true, 1.0 : f32, unit] -> !transform.any_param
    %t, %l = transform.structured.tile_using_for %op tile_sizes [0, %k]
      : (!op, !transform.param<i64>) -> (!op, !op)
    %r = transform.tune.alternatives<"body"> -> !op {
      transform.structured.vectorize %t {vectorize_nd_extract} : !op
      transform.yield %l : !op
    }, {
      transform.yield %l : !op
    }""")


def test_open_choices_are_parameters(bench):
    space = bench.space(COPY, KNOBS)
    assert bench.json("space", "k.json") == {"declared": 24, "valid": 24}
    result = bench.tune("check", *space)
    assert result["statuses"] == {"checked": 6, "duplicate": 18}
    values = {
        name: {t["config"][name] for t in result["trials"]}
        for name in ("tile-size", "word", "body")
    }
    assert values == {"tile-size": {4, 8, 16}, "word": {"a, b]", True, "unit"}, "body": {0, 1}}


def test_the_space_narrows_and_constrains_choices(bench):
    keys = {
        "parameters": {"tile-size": [4, 16]},
        "constraints": ["word == 'unit'"],
        "default": {"body": 1},
    }
    result = bench.tune(*bench.space(COPY, KNOBS, **keys))
    assert (result["valid"], result["default"]["config"]["body"]) == (4, 1)
    assert "schedule.mlir:6:10: 5 is not among the options" in bench.refusal(
        "space", "k.json", *settings(**{"tile-size": 5})
    )


def test_options_may_follow_the_problem(bench):
    text = KNOBS.replace("[4, 8 : i64, 16]", "${divisors(N)}").replace(
        '"a, b]", true, 1.0 : f32, unit', "${N}"
    )
    result = bench.tune("check", *bench.space(COPY, text, problems=[{"N": 4}]))
    assert (result["valid"], result["statuses"]) == (6, {"checked": 6})


LIBRARY = """module @tools attributes {transform.with_named_sequence} {
  transform.named_sequence @tile(%op: !transform.any_op {transform.consumed}) {
    %t, %l = transform.structured.tile_using_for %op tile_sizes [0, ${tile}]
      : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
    transform.yield
  }
}
"""
DECLARATION = "transform.named_sequence private @tile(!op {transform.consumed})\n  transform.named_sequence @__"


@pytest.mark.parametrize("callee", ["@tile", "@tools::@tile"])
def test_a_library_is_included_and_is_part_of_the_key(bench, callee):
    text = schedule(f"transform.include {callee} failures(propagate) (%op) : (!op) -> ()")
    library = LIBRARY if callee == "@tile" else f"module {{\n{LIBRARY}}}"
    if callee == "@tile":
        text = text.replace("transform.named_sequence @__", DECLARATION)
    bench.write("lib.mlir", library)
    space = bench.space(COPY, text, libraries=["lib.mlir"], parameters={"tile": [4, 8]})
    assert bench.tune(*space)["statuses"] == {"ok": 2}
    bench.write("lib.mlir", library.replace("[0, ${tile}]", "[${tile}, 0]"))
    assert bench.tune(*space)["reused"] == 0


@pytest.mark.parametrize(
    ("op", "warning"),
    [
        (
            "pad %op {pack_paddings = [1, 0], padding_dimensions = [0], padding_values = [0.0 : f32, 0.0 : f32]} : (!op) -> (!op, !op, !op)",
            "ignores 'pack_paddings'; it is now nofold_flags",
        ),
        (
            "pad_tiling_interface %op to padding_sizes [64] {padding_dimensions = [0], padding_values = [0.0 : f32, 0.0 : f32]} : (!op) -> (!op, !op)",
            "ignores 'padding_dimensions'",
        ),
        ("vectorize %op {vectorize_nd_extrct} : !op", "did you mean 'vectorize_nd_extract'?"),
    ],
)
def test_an_ignored_attribute_gets_one_warning(bench, op, warning):
    space = bench.space(COPY, schedule("transform.structured." + op), parameters={"n": [1, 2]})
    assert bench.run("check", *space).stderr.count(warning) == 1


@pytest.mark.parametrize(
    ("op", "advice"),
    [
        ("tile %op [8] : (!op) -> (!op, !op)", "transform.structured.tile_using_for,"),
        ("tile_to_forall_op %op num_threads [2]", "transform.structured.tile_using_forall"),
        ("tile_to_foreach_thread_op %op num_threads [2]", "transform.structured.tile_using_forall"),
        ("vectorize %root : (!op) -> !op", "vectorize_children_and_apply_patterns"),
        ("fuse %op [8] : (!op) -> (!op, !op)", "tile_sizes [...]"),
        (
            "tile_using_forall %op num_threads [2] (mapping = [#gpu.linear<x>])",
            "#gpu.thread<linear_dim_0>",
        ),
    ],
)
def test_a_renamed_op_gets_its_new_name(bench, op, advice):
    errors = bench.refusal(*bench.space(COPY, schedule("transform.structured." + op)))
    assert "schedule.mlir:5:" in errors
    assert advice in errors


@pytest.mark.parametrize("options", ["#sizes", "array<i64: 4, 8, 16>"])
def test_options_may_be_an_alias_or_a_dense_array(bench, options):
    text = "#sizes2 = [1]\n#sizes = [4, 8, 16]\n" + KNOBS.replace("[4, 8 : i64, 16]", options)
    result = bench.tune("check", *bench.space(COPY, text), *settings(word="unit", body=0))
    assert result["statuses"] == {"checked": 3}


def test_choices_that_cannot_be_tuned_are_refused(bench):
    bench.space(COPY, KNOBS.replace('"fixed"> = 2 from', '"tile-size">'))
    assert "4 is not among the options" in bench.refusal("space", "k.json")
    generic = (
        '%k = "transform.tune.knob"() <{name = "k", options = [1]}> : () -> !transform.any_param'
    )
    bench.space(COPY, schedule(generic))
    assert "generic form" in bench.refusal("space", "k.json")
