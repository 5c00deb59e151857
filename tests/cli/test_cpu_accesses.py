"""Bounds and races on the CPU. Every faulty kernel here gives the right values on one thread."""

import subprocess
from pathlib import Path

import pytest
from harness import schedule

BUFFER = "memref<100xf32>"
CONSTANTS = "\n".join(f"%c{n} = arith.constant {n} : index" for n in (0, 1, 2, 50, 96, 100))


def verdicts(bench, signature, plain, variants, before="", **keys):
    """The reason for which each variant fails, or None. `plain` is the reference."""
    lines = [
        f"${{'' if variant == '{name}' else '//'}}{line}"
        for name, body in {"plain": plain, **variants}.items()
        for line in body.splitlines()
    ]
    payload = "\n".join([before, f"func.func @f({signature}) {{", CONSTANTS, *lines, "return }"])
    space = bench.space(payload, None, parameters={"variant": ["plain", *variants]}, **keys)
    bench.run("check", *space, "--target", "cpu", "--threads", 1, "--budget", 99)
    trials = bench.trials_by("variant")
    for trial in trials.values():
        assert trial["status"] == ("wrong_result" if trial["reason"] else "checked"), trial
    assert trials.pop("plain")["status"] == "checked"
    return {name: trial["reason"] for name, trial in trials.items()}


def peek(load, lanes=8):
    """Copies %in to %out. It needs every lane of %v, but hardly any value changes the result."""
    return f"""memref.copy %in, %out : {BUFFER} to {BUFFER}
%pass = arith.constant dense<0.0> : vector<{lanes}xf32>
{load}
%bits = arith.bitcast %v : vector<{lanes}xf32> to vector<{lanes}xi32>
%hash = vector.reduction <xor>, %bits : vector<{lanes}xi32> into i32
%rare = arith.constant 0x12345679 : i32
%found = arith.cmpi eq, %hash, %rare : i32
scf.if %found {{
  %one = arith.constant 1.0 : f32
  memref.store %one, %out[%c0] : {BUFFER}
}}"""


def peeks(bench, loads, before="", **keys):
    variants = {
        name: peek(*load) if isinstance(load, tuple) else peek(load) for name, load in loads.items()
    }
    plain = f"memref.copy %in, %out : {BUFFER} to {BUFFER}"
    arguments = f"%in: {BUFFER}, %out: {BUFFER}, %n: index"
    keys["arguments"] = {"2": {"value": 4}}
    return verdicts(bench, arguments, plain, variants, before, **keys)


def outside(access, name, size=400):
    return f"out-of-bounds access: it {access} of {name}, which has {size} bytes"


def masked(operation, extra, start="%c96", lanes=8):
    """With 4 + `extra` active lanes, which the compiler cannot know."""
    indices = ("", "")
    if operation == "gather":
        indices = ("[%lanes]", "vector<8xi32>, ")
    return f"""%extra = arith.constant {extra} : index
%count = arith.addi %n, %extra : index
%mask = vector.create_mask %count : vector<{lanes}xi1>
%lanes = arith.constant dense<[3, 2, 1, 0, 4, 5, 6, 7]> : vector<8xi32>
%v = vector.{operation} %in[{start}]{indices[0]}, %mask, %pass
  : {BUFFER}, {indices[1]}vector<{lanes}xi1>, vector<{lanes}xf32> into vector<{lanes}xf32>"""


def test_only_the_active_lanes_of_a_load_must_be_in_bounds(bench):
    loads = {
        f"{operation}{extra}": masked(operation, extra)
        for operation in ("maskedload", "gather", "expandload")
        for extra in (0, 1)
    }
    loads["wide0"] = (masked("maskedload", 96, "%c0", 128), 128)
    loads["wide1"] = (masked("maskedload", 97, "%c0", 128), 128)
    assert peeks(bench, loads) == {
        "maskedload0": None,
        "maskedload1": outside("reads 20 bytes at offset 384", "argument 0"),
        "gather0": None,
        "gather1": outside("reads 4 bytes at offset 400", "argument 0"),
        "expandload0": None,
        "expandload1": outside("reads 20 bytes at offset 384", "argument 0"),
        "wide0": None,
        "wide1": outside("reads 148 bytes at offset 256", "argument 0"),
    }


@pytest.mark.skipif("avx2" not in Path("/proc/cpuinfo").read_text(), reason="needs AVX2")
def test_intrinsics_that_a_kernel_names_are_checked(bench):
    floats, integers = "vector<8xf32>", "vector<8xi32>"

    def call(name, operands, types, extra):
        return f"""{masked("maskedload", extra).partition("%v =")[0]}
%base = memref.extract_aligned_pointer_as_index %in : {BUFFER} -> index
%skip = arith.constant 384 : index
%sum = arith.addi %base, %skip : index
%address = arith.index_cast %sum : index to i64
%p = llvm.inttoptr %address : i64 to !llvm.ptr
%signs = arith.extsi %mask : vector<8xi1> to {integers}
%floats = arith.bitcast %signs : {integers} to {floats}
%all = arith.constant dense<true> : vector<8xi1>
%length = arith.index_cast %count : index to i32
%four = llvm.mlir.constant(4 : i8) : i8
%v = llvm.call_intrinsic "llvm.{name}"({operands}) : ({types}) -> {floats}"""

    intrinsics = [
        ("x86.avx.maskload.ps.256", "%p, %signs", f"!llvm.ptr, {integers}"),
        (
            "x86.avx2.gather.d.ps.256",
            "%pass, %p, %lanes, %floats, %four",
            f"{floats}, !llvm.ptr, {integers}, {floats}, i8",
        ),
        ("vp.load", "%p, %all, %length", "!llvm.ptr, vector<8xi1>, i32"),
    ]
    loads = {
        f"{extra} {intrinsic[0]}": call(*intrinsic, extra)
        for intrinsic in intrinsics
        for extra in (0, 1)
    }
    for name, reason in peeks(bench, loads).items():
        assert "out-of-bounds" in reason if name.startswith("1") else reason is None


def test_chunks_may_store_to_other_lanes_of_one_vector(bench):
    vector, mask = "vector<8xi32>", "vector<8xi1>"

    def storing(operation, lanes):
        """Chunk c stores from element 4 * c on."""
        indices = ("[%lanes]", f"{vector}, ") if operation == "scatter" else ("", "")
        return chunks(f"""%first = arith.muli %chunk, %n : index
%extra = arith.constant {lanes - 4} : index
%spill = arith.subi %c1, %chunk : index
%more = arith.muli %spill, %extra : index
%count = arith.addi %n, %more : index
%mask = vector.create_mask %count : {mask}
%lanes = arith.constant dense<[3, 2, 1, 0, 4, 5, 6, 7]> : {vector}
%x = arith.index_cast %chunk : index to i32
%v = vector.broadcast %x : i32 to {vector}
vector.{operation} %out[%first]{indices[0]}, %mask, %v
  : memref<8xi32>, {indices[1]}{mask}, {vector}""")

    plain = f"""%v = arith.constant dense<[0, 0, 0, 0, 1, 1, 1, 1]> : {vector}
vector.store %v, %out[%c0] : memref<8xi32>, {vector}"""
    variants = {
        f"{lanes} {operation}": storing(operation, lanes)
        for operation in ("maskedstore", "scatter", "compressstore")
        for lanes in (4, 5)
    }
    signature = "%out: memref<8xi32>, %n: index"
    found = verdicts(bench, signature, plain, variants, arguments={"1": {"value": 4}})
    for name, reason in found.items():
        assert "writes offset 16 of argument 0" in reason if name[0] == "5" else reason is None


def test_a_read_past_one_temporary_does_not_pass_for_one_of_the_next(bench):
    kind = "memref<96xf32>"

    def load(at):
        fill = "\n".join(
            f"%x{name} = memref.load %in[%i] : {BUFFER}\nmemref.store %x{name}, %{name}[%i] : {kind}"
            for name in "st"
        )
        return f"""%s = memref.alloc() : {kind}
%t = memref.alloc() : {kind}
{each("%c0", "%c96", fill)}
%skip = arith.constant {at - 4} : index
%at = arith.addi %n, %skip : index
%a = vector.load %s[%at] : {kind}, vector<8xf32>
%b = vector.load %t[%n] : {kind}, vector<8xf32>
%v = arith.addf %a, %b : vector<8xf32>"""

    assert peeks(bench, {"last": load(88), "next": load(96)}) == {
        "last": None,
        "next": outside("reads 32 bytes at offset 384", "a buffer in the workspace", 384),
    }


def test_every_kind_of_buffer_has_bounds(bench):
    def load(source, back, make="", kind=BUFFER):
        return f"""{make}
%back = arith.constant {back} : index
%at = arith.subi %n, %back : index
%v = vector.load {source}[%at] : {kind}, vector<8xf32>"""

    def filled(operation, kind=BUFFER):
        return f"%t = {operation} : {kind}\nmemref.copy %in, %t : {BUFFER} to {kind}"

    dynamic = "memref<?xf32>"
    on_heap = "%size = arith.addi %n, %c96 : index\n" + filled("memref.alloc(%size)", dynamic)
    makers = {
        "stack": (filled("memref.alloca()"), BUFFER),
        "workspace": (filled("memref.alloc()"), BUFFER),
        "heap": (on_heap, dynamic),
        "constant": (f"%t = memref.get_global @table : {BUFFER}", BUFFER),
    }
    loads = {"before": load("%in", 5)}
    for name, maker in makers.items():
        loads[name + "_last"] = load("%t", -88, *maker)
        loads[name] = load("%t", -89, *maker)
    table = f'memref.global "private" constant @table : {BUFFER} = dense<{[float(i) for i in range(100)]}>'
    found = peeks(bench, loads, table)
    assert "of a buffer on the heap" in found.pop("heap")
    assert found == {
        "before": outside("reads 32 bytes at offset -4", "argument 0"),
        "stack": outside("reads 32 bytes at offset 372", "a buffer on the stack"),
        "workspace": outside("reads 32 bytes at offset 372", "a buffer in the workspace"),
        "constant": outside("reads 32 bytes at offset 372", "a constant"),
        **{name + "_last": None for name in makers},
    }


def test_a_write_that_leaves_the_guard_zone_as_it_was_is_out_of_bounds(bench):
    plain = f"memref.copy %in, %out : {BUFFER} to {BUFFER}"
    # The compiler cannot tell that it adds zero.
    restore = f"""{plain}
%at = arith.addi %n, %c96 : index
%zero = arith.subi %at, %c100 : index
%bytes = arith.index_cast %zero : index to i32
%raw = memref.atomic_rmw addi %bytes, %counts[%at] : (i32, memref<100xi32>) -> i32"""
    arguments = f"%in: {BUFFER}, %out: {BUFFER}, %n: index, %counts: memref<100xi32>"
    found = verdicts(bench, arguments, plain, {"v": restore}, arguments={"2": {"value": 4}})
    assert found == {"v": outside("updates 4 bytes at offset 400", "argument 3")}


MAXIMUM = """func.func @f(%a: tensor<1000xf32>) -> tensor<f32> {
  %start = arith.constant 0xFF800000 : f32
  %empty = tensor.empty() : tensor<f32>
  %init = linalg.fill ins(%start : f32) outs(%empty : tensor<f32>) -> tensor<f32>
  %r = linalg.reduce { arith.maxnumf } ins(%a : tensor<1000xf32>) outs(%init : tensor<f32>)
    dimensions = [0]
  return %r : tensor<f32>
}
"""


def test_a_loop_that_reads_past_its_input_fails_in_its_last_iteration(bench):
    unmasked = """%t, %l = transform.structured.tile_using_for %op tile_sizes [${w}]
      : (!op) -> (!op, !op)
    transform.structured.vectorize %t vector_sizes [${w}] {assume_dynamic_dims_match_vec_sizes}
      : !op"""
    space = bench.space(MAXIMUM, schedule(unmasked, "linalg.reduce"), parameters={"w": [8, 16]})
    assert bench.tune(*space, "--target", "cpu")["best"]["config"] == {"w": 8}
    reason = bench.trials_by("w")[16]["reason"]
    assert reason == outside("reads 64 bytes at offset 3968", "argument 0", 4000)


INTEGERS = "memref<100xi32>"


def chunks(body, count=2):
    return f"scf.forall (%chunk) in ({count}) {{\n{body}\n}}"


def each(start, end, body, step="%c1"):
    return f"scf.for %i = {start} to {end} step {step} {{\n{body}\n}}"


def halves(body, overlap=0):
    return chunks(f"""%first = affine.apply affine_map<(c) -> (c * {50 - overlap})>(%chunk)
%end = affine.apply affine_map<(c) -> (c * {50 - overlap} + {50 + overlap})>(%chunk)
{each("%first", "%end", body)}""")


def test_chunks_may_share_a_sum_only_through_atomics(bench):
    term = f"%x = memref.load %in[%i] : {INTEGERS}\n"
    add = f"""{term}%old = memref.load %sum[] : memref<i32>
%new = arith.addi %old, %x : i32
memref.store %new, %sum[] : memref<i32>"""
    atomic = term + "memref.atomic_rmw addi %x, %sum[] : (i32, memref<i32>) -> i32"
    swap = f"""{term}memref.generic_atomic_rmw %sum[] : memref<i32> {{
^bb0(%old: i32):
  %new = arith.addi %old, %x : i32
  memref.atomic_yield %new : i32
}}"""
    mixed = f"""%isFirst = arith.cmpi eq, %chunk, %c0 : index
scf.if %isFirst {{\n{add}\n}} else {{\n{atomic}\n}}"""
    bodies = {"add": add, "atomic": atomic, "swap": swap, "mixed": mixed}
    found = verdicts(
        bench,
        f"%in: {INTEGERS}, %sum: memref<i32>",
        each("%c0", "%c100", add),
        {name: halves(body) for name, body in bodies.items()},
    )
    race = "race: chunk 1 of parallel loop 0 {} 4 bytes at offset 0 of argument 1, which another chunk writes"
    assert found == {
        "add": race.format("reads"),
        "atomic": None,
        "swap": None,
        "mixed": race.format("updates"),
    }


def test_chunks_may_overlap_only_where_their_order_cannot_matter(bench):
    square = f"""%x = memref.load %in[%i] : {INTEGERS}
%y = arith.muli %x, %x : i32
memref.store %y, %out[%i] : {INTEGERS}"""
    copy = f"%x = memref.load %in[%i] : {INTEGERS}\nmemref.store %x, %out[%i] : {INTEGERS}"
    in_place = square.replace("%in[", "%out[")
    # Each chunk ends with a wrong element, which the next overwrites.
    spill = chunks(f"""%first = arith.muli %chunk, %c50 : index
%end = arith.addi %first, %c50 : index
%junk = arith.constant 2 : i32
memref.store %junk, %out[%c50] : {INTEGERS}
{each("%first", "%end", square)}""")
    two_passes = halves(copy, 3).removesuffix("}") + each("%first", "%end", in_place) + "\n}"
    wrap = "%j = arith.remui %i, %n : index\n"
    staged = halves(wrap + copy.replace("%out[%i]", "%t[%j]")).removesuffix("}")
    staged += each("%first", "%end", wrap + square.replace("%in[%i]", "%t[%j]")) + "\n}"
    scratch = f"%t = memref.alloca() : {INTEGERS}\n"
    variants = {
        "adjacent": halves(square),
        "overlapping": halves(square, 3),
        "two_loops": halves(copy, 3) + "\n" + halves(in_place),
        "spill": spill,
        "two_passes": two_passes,
        "own_scratch": staged.replace("%first =", scratch + "%first ="),
        "shared_scratch": scratch + staged,
    }
    arguments = f"%in: {INTEGERS}, %out: {INTEGERS}, %n: index"
    plain = each("%c0", "%c100", square)
    found = verdicts(bench, arguments, plain, variants, arguments={"2": {"value": 50}})
    assert {name for name, reason in found.items() if reason} == {
        "spill",
        "two_passes",
        "shared_scratch",
    }
    assert found["spill"].endswith("of argument 1, where another chunk writes a different value")
    assert found["two_passes"].startswith("race: chunk 1 ")
    assert "of a buffer on the stack" in found["shared_scratch"]


def test_interleaved_chunks_do_not_race_through_llvms_wide_loads(bench):
    kind = "memref<4096x2xi32>"
    update = f"""%x = memref.load %data[%i, %chunk] : {kind}
%y = arith.muli %x, %x : i32
%z = arith.muli %y, %y : i32
memref.store %z, %data[%i, %chunk] : {kind}"""
    loop = "%rows = arith.constant 4096 : index\n" + each("%c0", "%rows", update)
    plain = f"scf.for %chunk = %c0 to %c2 step %c1 {{\n{loop}\n}}"
    assert verdicts(bench, f"%data: {kind}", plain, {"v": chunks(loop)}) == {"v": None}


SUMS = """func.func @f(%a: tensor<4x4096xi32>, %sums: tensor<4xi32>) -> tensor<4xi32> {
  %r = linalg.reduce { arith.addi } ins(%a : tensor<4x4096xi32>) outs(%sums : tensor<4xi32>)
    dimensions = [1]
  return %r : tensor<4xi32>
}
"""
CALLER = """#include "k.h"
#include <stdlib.h>
int main(void) {
  int32_t *in = aligned_alloc(64, 4 * 4096 * 4), *sums = aligned_alloc(64, 64);
  for (int i = 0; i < 4 * 4096; ++i) in[i] = i / 4096;
  for (int row = 0; row < 4; ++row) sums[row] = 0;
  for (int call = 0; call < 100; ++call)
    if (k_run(k_tuned(0), (void *[]){in, sums}, NULL)) return 2;
  for (int row = 0; row < 4; ++row)
    if (sums[row] != 100 * 4096 * row) return 1;
}
"""


def test_a_library_tuned_on_one_thread_is_right_on_more(bench):
    tile = "transform.structured.tile_using_forall %op tile_sizes ${tile} : (!op) -> (!op, !op)"
    tiles = {"tile": [[1, 0], [0, 1024]]}
    space = bench.space(SUMS, schedule(tile, "linalg.reduce"), parameters=tiles)
    result = bench.tune(*space, "--target", "cpu", "--threads", 1)
    assert result["statuses"] == {"ok": 1, "wrong_result": 1}
    assert result["best"]["config"] == {"tile": [1, 0]}
    bench.run("export", "k", "--format", "library", "-o", "out")
    bench.write("main.c", CALLER)
    for threads in (1, 3, 7):
        build = ["cc", f"-DTILETUNE_THREADS={threads}", "-Iout", "main.c", "out/k.c", "-pthread"]
        subprocess.run([*build, "-lm"], cwd=bench.folder, check=True)
        subprocess.run(["./a.out"], cwd=bench.folder, check=True)
