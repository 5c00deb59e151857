"""The test data follows from the payload, and is shown to expose faults.

In each payload the value "right" of the parameter `v` gives the reference.
"""

import pytest
from harness import TARGETS, schedule


def choice(variants):
    """MLIR text that `v` selects from `variants`."""
    cases = "".join(f"'{text}' if v == '{name}' else " for name, text in variants.items())
    return "${" + cases + "''}"


def signature(types, shape):
    return ", ".join(f"%a{i}: memref<{shape}x{t}>" for i, t in enumerate(types))


def loads(types, shape, indices):
    return "\n".join(
        f"%x{i} = affine.load %a{i}[{indices}] : memref<{shape}x{t}>" for i, t in enumerate(types)
    )


def elementwise(types, result, body):
    """`body` computes %y from %x0, %x1 and so on."""
    return f"""func.func @f({signature(types, 1000)}, %out: memref<1000x{result}>) {{
  affine.for %i = 0 to 1000 {{
    {loads(types, 1000, "%i")}
    {body}
    affine.store %y, %out[%i] : memref<1000x{result}>
  }}
  return
}}"""


def rowwise(types, result, start, body, rows=1, length=1000, skipped="0 >= 1"):
    """`body` computes %y from %s, %x0 and so on. It is left out where `skipped` holds for d0."""
    shape = f"{rows}x{length}"
    return f"""func.func @f({signature(types, shape)}, %out: memref<{rows}x{result}>) {{
  %start = arith.constant {start}{"" if result == "i1" else " : " + result}
  affine.for %i = 0 to {rows} {{
    %r = affine.for %j = 0 to {length} iter_args(%s = %start) -> {result} {{
      {loads(types, shape, "%i, %j")}
      {body}
      %next = affine.if affine_set<(d0) : ({skipped})>(%j) -> {result} {{
        affine.yield %s : {result}
      }} else {{
        affine.yield %y : {result}
      }}
      affine.yield %next : {result}
    }}
    affine.store %r, %out[%i] : memref<{rows}x{result}>
  }}
  return
}}"""


def check(bench, payload, names, body=None, target="cpu", **keys):
    """The trials by the value of `v`."""
    space = bench.space(payload, body, parameters={"v": list(names)}, **keys)
    bench.run("check", *space, "--target", target, "--strategy", "exhaustive")
    return bench.trials_by("v")


def assert_only_right_passes(trials, gaps=()):
    verdicts = {name: trial["status"] for name, trial in trials.items()}
    wanted = {name: "checked" if "right" in name else "wrong_result" for name in trials}
    assert verdicts == wanted, {name: trial.get("reason") for name, trial in trials.items()}
    assert trials["right"]["gaps"] == list(gaps)


def constants(element, **values):
    return " ".join(f"%{name} = arith.constant {x} : {element}" for name, x in values.items())


ELEMENTWISE = {
    "clamp": (
        ["f32"],
        "f32",
        constants("f32", lo="-300.0", hi="6.0", scale="0.5")
        + " %h = arith.mulf %x0, %scale : f32 %m = arith.maximumf %h, {} : f32"
        " %y = arith.minimumf %m, {} : f32",
        {"right": ("%lo", "%hi"), "no floor": ("%h", "%hi"), "no ceiling": ("%lo", "%m")},
    ),
    "threshold": (
        ["f16"],
        "i1",
        constants("f16", c="20.0") + " %y = arith.cmpf {}, %x0, %c : f16",
        {"right": ("ogt",), "at the constant": ("oge",), "at NaN": ("ugt",)},
    ),
    "tie": (
        ["i32", "i32"],
        "i1",
        "%y = arith.cmpi {}, %x0, %x1 : i32",
        {"right": ("slt",), "equal": ("sle",), "unsigned": ("ult",)},
    ),
    "mask": (
        ["f32", "i8"],
        "f32",
        "%z = arith.constant 0 : i8 %fill = arith.constant -1.0e4 : f32"
        " %keep = arith.cmpi ne, %x1, %z : i8 %y = arith.select %keep, %x0, {} : f32",
        {"right": ("%fill",), "ignored": ("%x0",)},
    ),
    "narrow integers": (
        ["i64", "i64"],
        "i64",
        "%p = arith.muli %x0, %x1 : i64 %n = arith.trunci %p : i64 to i32"
        " %w = arith.extsi %n : i32 to i64 %y = arith.bitcast {} : i64 to i64",
        {"right": ("%p",), "i32": ("%w",)},
    ),
    "overflow": (
        ["f32"],
        "f32",
        constants("f32", one="1.0") + " %t = math.tanh %x0 : f32 %d = arith.addf %x0, %x0 : f32"
        " %e = math.exp %d : f32 %n = math.expm1 %d : f32 %p = arith.addf %e, %one : f32"
        " %q = arith.divf %n, %p : f32 %y = arith.bitcast {} : f32 to f32",
        {"right": ("%t",), "through exp": ("%q",)},
    ),
    "infinity": (
        ["f32", "f32"],
        "f32",
        "%p = arith.addf %x0, %x1 : f32 %z = arith.subf %x0, %x0 : f32"
        " %c = arith.addf %p, %z : f32 %y = arith.bitcast {} : f32 to f32",
        {"right": ("%p",), "subtracts it from itself": ("%c",)},
    ),
}


@pytest.mark.parametrize("case", ELEMENTWISE)
def test_faults_at_unusual_values_are_caught(bench, case):
    types, result, text, variants = ELEMENTWISE[case]
    body = choice({name: text.format(*words) for name, words in variants.items()})
    assert_only_right_passes(check(bench, elementwise(types, result, body), variants))


REDUCTIONS = {
    "max": (["f32"], "f32", "0xFF800000", "%y = arith.maximumf %s, %x0 : f32"),
    "min": (["i32"], "i32", "2147483647", "%y = arith.minsi %s, %x0 : i32"),
    "any": (["i1"], "i1", "false", "%y = arith.ori %s, %x0 : i1"),
    "all equal": (
        ["i32", "i32"],
        "i1",
        "true",
        "%e = arith.cmpi eq, %x0, %x1 : i32 %y = arith.andi %s, %e : i1",
    ),
    "f16 squares": (
        ["f16"],
        "f16",
        "0.0",
        "%q = arith.mulf %x0, %x0 : f16 %y = arith.addf %s, %q : f16",
    ),
}


@pytest.mark.parametrize("case", REDUCTIONS)
def test_one_element_dropped_at_an_end_or_a_tile_edge_is_caught(bench, case):
    variants = {
        "right": "-1 >= 0",
        "first": "d0 == 0",
        "last": "d0 - 9000 == 0",
        "end of each tile": "d0 mod 2048 - 2047 == 0",
        "start of the remainder": "d0 - 8992 == 0",
    }
    payload = rowwise(*REDUCTIONS[case], length=9001, skipped=choice(variants))
    assert_only_right_passes(check(bench, payload, variants))


def test_a_dropped_tail_is_caught_before_it_wins_a_large_problem(bench):
    variants = {"right": "-1 >= 0", "short": "d0 - 1499999 >= 0"}
    payload = rowwise(*REDUCTIONS["max"], length=1500000, skipped=choice(variants))
    space = bench.space(payload, None, parameters={"v": list(variants)})
    assert bench.tune(*space, "--set", "v=short", status=1)["statuses"] == {"wrong_result": 1}


def test_a_lost_nan_is_caught_unless_a_range_excludes_it(bench):
    variants = {"right": "maximumf", "loses NaN": "maxnumf"}
    body = f"%y = arith.{choice(variants)} %s, %x0 : f32"
    payload = rowwise(["f32"], "f32", "0xFF800000", body, skipped="-1 >= 0")
    assert_only_right_passes(check(bench, payload, variants))
    ranged = check(bench, payload, variants, arguments={"0": {"range": [-9, 9]}})
    assert ranged["loses NaN"]["status"] == "checked"


def generic(types, results, body, shape="16x100"):
    """A reduction of each row; `results` maps the type of each result to its start."""
    inputs = [f"tensor<{shape}x{t}>" for t in types]
    outputs = [f"tensor<{shape.split('x')[0]}x{t}>" for t in results]
    fills = "\n".join(
        f"""%c{i} = arith.constant {start}{"" if t == "i1" else " : " + t}
  %e{i} = tensor.empty() : {outputs[i]}
  %f{i} = linalg.fill ins(%c{i} : {t}) outs(%e{i} : {outputs[i]}) -> {outputs[i]}"""
        for i, (t, start) in enumerate(results.items())
    )
    maps = len(types) * ["affine_map<(i, j) -> (i, j)>"] + len(results) * [
        "affine_map<(i, j) -> (i)>"
    ]

    def listed(letter, kinds, typed=True):
        return ", ".join(f"%{letter}{i}" + typed * f": {t}" for i, t in enumerate(kinds))

    return f"""func.func @f({listed("a", inputs)}) -> {outputs[-1]} {{
  {fills}
  %r:{len(results)} = linalg.generic {{indexing_maps = [{", ".join(maps)}], iterator_types = ["parallel", "reduction"]}}
    ins({listed("a", inputs, False)} : {", ".join(inputs)})
    outs({listed("f", outputs, False)} : {", ".join(outputs)}) {{
  ^bb0({listed("x", types)}, {listed("s", results)}):
    {body}
    linalg.yield {listed("y", results, False)} : {", ".join(results)}
  }} -> ({", ".join(outputs)})
  return %r#{len(results) - 1} : {outputs[-1]}
}}"""


PACK = schedule(
    "transform.structured.pack %op packed_sizes = [0, ${4 if v == 'right' else 16}] : (!op) -> !op",
    "linalg.generic",
)
PADDED = {
    "all": (["i1"], {"i1": "true"}, "%y0 = arith.andi %s0, %x0 : i1"),
    "max of products": (
        ["f32", "f32"],
        {"f32": "0xFF800000"},
        "%p = arith.mulf %x0, %x1 : f32 %y0 = arith.maximumf %s0, %p : f32",
    ),
    "cross-entropy": (
        ["f32", "f32"],
        {"f32": "0.0"},
        constants("f32", one="1.0") + " %q = arith.subf %one, %x0 : f32 %l = math.log %q : f32"
        " %m = math.log %x0 : f32 %d = arith.subf %l, %m : f32 %t = arith.mulf %d, %x1 : f32"
        " %y0 = arith.addf %s0, %t : f32",
    ),
}


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("case", PADDED)
def test_zero_padding_is_caught_where_it_is_not_neutral(bench, case, target):
    assert_only_right_passes(check(bench, generic(*PADDED[case]), ["right", "pads"], PACK, target))


def test_an_argmax_must_take_the_first_of_equal_elements(bench):
    variants = {"right": "ogt", "last": "oge"}
    body = f"""%j = linalg.index 1 : index %n = arith.index_cast %j : index to i32
    %up = arith.cmpf {choice(variants)}, %x0, %s0 : f32
    %y0 = arith.select %up, %x0, %s0 : f32 %y1 = arith.select %up, %n, %s1 : i32"""
    payload = generic(["f32"], {"f32": "0xFF800000", "i32": "0"}, body)
    assert_only_right_passes(check(bench, payload, variants))


# Each second form agrees with the first exactly where the first is defined.
PARTIAL = {
    "fptoui": (
        ["f32"],
        "i8",
        constants("f32", k="255.0") + " %p = arith.mulf %x0, %k : f32 {}",
        "%y = arith.fptoui %p : f32 to i8",
        "%z = arith.constant 0.0 : f32 %l = arith.maxnumf %p, %z : f32"
        " %h = arith.minnumf %l, %k : f32 %y = arith.fptoui %h : f32 to i8",
    ),
    "difference to fptoui": (
        ["f32", "f32"],
        "i32",
        constants("f32", k="9.0") + " %d = arith.subf %x0, %x1 : f32"
        " %p = arith.mulf %d, %k : f32 {}",
        "%y = arith.fptoui %p : f32 to i32",
        "%z = arith.constant 0.0 : f32 %l = arith.maxnumf %p, %z : f32"
        " %y = arith.fptoui %l : f32 to i32",
    ),
    "division": (
        ["i32", "i32"],
        "i32",
        "{}",
        "%y = arith.divsi %x0, %x1 : i32",
        "%p = arith.sitofp %x0 : i32 to f64 %q = arith.sitofp %x1 : i32 to f64"
        " %d = arith.divf %p, %q : f64 %y = arith.fptosi %d : f64 to i32",
    ),
    "shift": (
        ["i32", "i32"],
        "i32",
        "{}",
        "%y = arith.shli %x0, %x1 : i32",
        "%p = arith.extsi %x0 : i32 to i64 %q = arith.extsi %x1 : i32 to i64"
        " %w = arith.shli %p, %q : i64 %y = arith.trunci %w : i64 to i32",
    ),
}


@pytest.mark.parametrize("case", PARTIAL)
def test_no_kernel_is_judged_where_the_payload_is_undefined(bench, case):
    types, result, text, first, second = PARTIAL[case]
    variants = {"right": first, "also right": second}
    trials = check(bench, elementwise(types, result, text.format(choice(variants))), variants)
    assert [trial["status"] for trial in trials.values()] == 2 * ["checked"], trials


def test_indices_cover_their_table_and_no_more(bench):
    variants = {"right": "%k", "misses the last row": "%short"}
    payload = f"""func.func @f(%ids: memref<200xi64>, %table: memref<5000xf32>, %out: memref<200xf32>) {{
  %most = arith.constant 4998 : index
  affine.for %i = 0 to 200 {{
    %id = affine.load %ids[%i] : memref<200xi64>
    %k = arith.index_cast %id : i64 to index
    %short = arith.minsi %k, %most : index
    %x = memref.load %table[{choice(variants)}] : memref<5000xf32>
    affine.store %x, %out[%i] : memref<200xf32>
  }}
  return
}}"""
    assert_only_right_passes(check(bench, payload, variants))


def test_offsets_are_sorted_and_draw_a_warning(bench):
    payload = """func.func @f(%x: memref<512xf32>, %starts: memref<9xi32>, %sums: memref<8xf32>) {
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f32
  affine.for %row = 0 to 8 {
    %a = affine.load %starts[%row] : memref<9xi32>
    %b = affine.load %starts[%row + 1] : memref<9xi32>
    %first = arith.index_cast %a : i32 to index
    %end = arith.index_cast %b : i32 to index
    %lower = arith.minsi %first, %end : index
    %sum = scf.for %i = ${'%first' if v == 'right' else '%lower'} to %end step %c1 iter_args(%s = %zero) -> f32 {
      %v = memref.load %x[%i] : memref<512xf32>
      %next = arith.addf %s, %v : f32
      scf.yield %next : f32
    }
    %inOrder = arith.cmpi sle, %first, %end : index
    %nan = arith.constant 0x7FC00000 : f32
    %y = arith.select %inOrder, %sum, ${'%sum' if v == 'right' else '%nan'} : f32
    affine.store %y, %sums[%row] : memref<8xf32>
  }
  return
}"""
    space = bench.space(payload, None, parameters={"v": ["right", "needs order"]})
    assert "data decides how much work" in bench.run("check", *space).stderr
    assert bench.trials_by("v")["needs order"]["status"] == "checked"


def test_other_data_is_tried_where_the_tolerance_would_pass_zeros(bench):
    body = constants("f32", k="${'1.0' if v == 'right' else '0.0'}", shift="-9.0")
    body += """ %d = arith.addf %x0, %shift : f32 %t = math.tanh %d : f32
    %one = arith.constant 1.0 : f32 %p = arith.addf %t, %one : f32 %y = arith.mulf %p, %k : f32"""
    payload = elementwise(["f32"], "f32", body)
    trials = check(bench, payload, ["right", "zeros"], tolerance={"relative": 0, "absolute": 0.01})
    assert trials["zeros"]["status"] == "wrong_result"


@pytest.mark.parametrize(
    ("body", "keys", "message"),
    [
        (
            "%y = math.tanh %x0 : f32",
            {"tolerance": {"relative": 0, "absolute": 2}},
            'writes only zeros to argument 1 would pass, since its values, of up to 1, are all within the tolerance; give a smaller "tolerance"',
        ),
        (
            "%y = math.log %x0 : f32",
            {"arguments": {"0": {"range": [-2, -1]}}},
            'argument 1 is NaN or infinite on all the test data, so a wrong kernel would pass; under "arguments", give the inputs a "range"',
        ),
        (
            "%u = arith.fptoui %x0 : f32 to i8 %y = arith.uitofp %u : i8 to f32",
            {"arguments": {"0": {"range": [300, 400]}}},
            "undefined on all the test data, last in arith.fptoui at payload.mlir:4",
        ),
    ],
)
def test_a_problem_that_no_data_can_verify_is_refused(bench, body, keys, message):
    space = bench.space(elementwise(["f32"], "f32", body), None, **keys)
    assert message in bench.refusal("check", *space, "--target", "cpu")


def test_a_payload_that_only_writes_zeros_is_not_refused(bench):
    payload = elementwise(["f32"], "f32", constants("f32", y="${'0.0' if v == 'right' else '1.0'}"))
    assert_only_right_passes(check(bench, payload, ["right", "ones"]))


def test_what_the_data_cannot_expose_is_named(bench):
    body = (
        constants("f32", six="6.0", z="0.0")
        + """
    %m = arith.minimumf %x0, %six : f32
    %p = arith.mulf %x1, %z : f32 %y = arith.addf %m, %p : f32"""
    )
    ranges = {"0": {"range": [-1, 1]}, "1": {"range": [-1, 1]}}
    trials = check(bench, elementwise(["f32", "f32"], "f32", body), ["right"], arguments=ranges)
    assert_only_right_passes(
        trials,
        [
            "no test data exposes a kernel that ignores argument 1",
            "no test data exposes a kernel that leaves out the clamp arith.minimumf at payload.mlir:6",
        ],
    )


def test_a_fault_at_one_unremarkable_value_needs_the_users_data(bench):
    body = (
        constants("i32", odd="${-7654321 if v == 'odd' else 0}", z="0")
        + """
    %is = arith.cmpi eq, %x0, %odd : i32 %w = arith.select %is, %z, %x0 : i32
    %y = arith.muli %w, %w : i32"""
    )
    trials = check(bench, elementwise(["i32"], "i32", body), ["right", "odd"])
    assert trials["odd"]["status"] == "checked"


def test_an_error_below_the_tolerance_passes(bench):
    variants = {"right": "1.5", "also right": "1.5000001", "off": "1.5001"}
    body = constants("f32", k=choice(variants)) + " %y = arith.mulf %x0, %k : f32"
    assert_only_right_passes(check(bench, elementwise(["f32"], "f32", body), variants))


def test_a_loop_of_unknown_length_gets_plain_data_and_a_gap(bench):
    body = (
        constants("i32", z="0", two="2")
        + """
    %y = scf.while (%n = %x0) : (i32) -> i32 {
      %more = arith.cmpi sgt, %n, %two : i32
      scf.condition(%more) %n : i32
    } do {
    ^bb0(%n: i32):
      %half = arith.divsi %n, %two : i32
      scf.yield %half : i32
    }"""
    )
    (gap,) = check(bench, elementwise(["i32"], "i32", body), ["right"])["right"]["gaps"]
    assert gap.startswith("only plain data was tested")


@pytest.mark.parametrize(
    ("element", "right", "other"),
    [
        (
            "f32",
            "%y = arith.maximumf %x0, %x1 fastmath<nnan> : f32",
            "%y = arith.maxnumf %x0, %x1 : f32",
        ),
        (
            "i32",
            "%y = arith.muli %x0, %x1 overflow<nsw> : i32",
            "%a = arith.sitofp %x0 : i32 to f64 %b = arith.sitofp %x1 : i32 to f64"
            " %p = arith.mulf %a, %b : f64 %y = arith.fptosi %p : f64 to i32",
        ),
    ],
)
def test_values_that_flags_exclude_are_not_tested(bench, element, right, other):
    variants = {"right": right, "also right": other}
    trials = check(bench, elementwise(2 * [element], element, choice(variants)), variants)
    assert [trial["status"] for trial in trials.values()] == 2 * ["checked"], trials


def test_a_kernel_may_skip_what_the_payload_masks_by_adding_minus_infinity(bench):
    variants = {
        "right": "%m = arith.select %odd, %low, %z : f32 %s = arith.addf %x0, %m : f32",
        "also right": "%s = arith.select %odd, %low, %x0 : f32",
    }
    body = (
        constants("f32", z="0.0", low="0xFF800000")
        + " %odd = arith.index_cast %i : index to i1 "
        + choice(variants)
        + " %y = math.exp %s : f32"
    )
    trials = check(bench, elementwise(["f32"], "f32", body), variants)
    assert [trial["status"] for trial in trials.values()] == 2 * ["checked"], trials
    assert any("adding minus infinity" in gap for gap in trials["right"]["gaps"])


def test_faults_that_a_slow_reference_leaves_untried_are_a_gap(bench):
    """A large operand makes the reference count as slow."""
    steps = " ".join(
        f"%c{i} = arith.constant {i / 32 - 0.5:.5f} : f32"
        f" %p{i} = arith.cmpf ogt, %x0, %c{i} : f32"
        f" %s{i + 1} = arith.select %p{i}, %c{i}, %s{i} : f32"
        for i in range(32)
    )
    body = f"%s0 = arith.negf %x0 : f32 {steps} %y = arith.negf %s32 : f32"
    payload = elementwise(["f32"], "f32", body)
    assert check(bench, payload, ["right"])["right"]["gaps"] == []
    (bench.folder / "tune.db").unlink(missing_ok=True)
    payload = payload.replace("@f(", "@f(%unused: memref<33000000xi16>, ")
    gaps = check(bench, payload, ["slow"])["slow"]["gaps"]
    assert any("the reference is too slow to try them all" in gap for gap in gaps)
