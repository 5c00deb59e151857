"""tune check for CUDA: what the emulator runs, catches and counts."""

import random

import pytest
from harness import DATA, needs_ptxas, settings
from kernels import except_in, hand_written, only

pytestmark = needs_ptxas
SHARED = "#gpu.address_space<workgroup>"


def verdicts(bench, options):
    bench.run(*options)
    return bench.trials_by("variant")


def assert_caught(trials, **reasons):
    assert trials["right"]["status"] == "checked", trials["right"]["reason"]
    for variant, reason in reasons.items():
        assert trials[variant]["status"] == "wrong_result", trials[variant]
        assert reason in trials[variant]["reason"], trials[variant]["reason"]


def reverse_rows(bench, rows, width, element, variants):
    """Each block reverses a row through shared memory."""
    whole, row = f"memref<{rows}x{width}x{element}>", f"memref<{width}x{element}, {SHARED}>"
    plain = f"""scf.forall (%i, %j) in ({rows}, {width}) {{
  %from = affine.apply affine_map<(j) -> ({width - 1} - j)>(%j)
  %x = memref.load %in[%i, %from] : {whole}
  memref.store %x, %out[%i, %j] : {whole}
}}"""
    body = f"""%row = memref.alloc() : {row}
%x = memref.load %in[%block, %thread] : {whole}
memref.store %x, %row[%thread] : {row}
%first = arith.cmpi ne, %thread, %c0 : index
{only("divergent", "scf.if %first {")}
{except_in("no_barrier", "gpu.barrier")}
{only("divergent", "}")}
%from = affine.apply affine_map<(j) -> ({width - 1} - j)>(%thread)
%to = affine.apply affine_map<(j) -> (j + ${{int(variant == 'off_by_one')}})>(%thread)
%home = affine.apply affine_map<(i) -> (i * ${{int(variant != 'same_row')}})>(%block)
%y = memref.load %row[%from] : {row}
{only("hole", "scf.if %first {")}
memref.store %y, %out[%home, %to] : {whole}
{only("hole", "}")}"""
    blocks = f"${{{rows} - (variant == 'last_tile')}}"
    arguments = f"%in: {whole}, %out: {whole}"
    return verdicts(bench, hand_written(bench, arguments, plain, body, variants, blocks, width))


FAULTS = {
    "no_barrier": "race",
    "divergent": "",
    "off_by_one": "",
    "same_row": "race",
    "hole": "was not written",
    "last_tile": "was not written",
}


@pytest.mark.parametrize("seed", range(4))
def test_every_planted_fault_is_caught(bench, seed):
    draw = random.Random(seed)
    shape = draw.choice([2, 3, 7, 64]), draw.choice([5, 31, 32, 67, 256])
    element = draw.choice(["i8", "f16", "f32", "i64"])
    assert_caught(reverse_rows(bench, *shape, element, ["right", *FAULTS]), **FAULTS)


def test_a_big_problem_is_checked_in_part_and_still_shows_its_faults(bench):
    faults = {
        "no_barrier": "race",
        "off_by_one": "",
        "hole": "not written",
        "last_tile": "not written",
    }
    trials = reverse_rows(bench, 40_000, 256, "i8", ["right", *faults])
    assert_caught(trials, **faults)
    assert 0 < trials["right"]["coverage"] < 0.5
    assert (trials["right"]["source"], trials["right"]["time_us"]) == ("emulated", None)
    assert bench.json("best", status=1) == []


COPY = "linalg.copy ins(%in : memref<132xf32>) outs(%out : memref<132xf32>)"
BUFFERS = "%in: memref<132xf32>, %out: memref<132xf32>"


def test_bounds_alignment_and_barriers(bench):
    body = f"""%at = affine.apply affine_map<(t) -> (4 * t)>(%thread)
%shift = arith.constant ${{(variant == 'misaligned') + 4 * (variant == 'past')}} : index
%from = arith.addi %at, %shift : index
%v = vector.load %in[%from] {{alignment = 16}} : memref<132xf32>, vector<4xf32>
%low = arith.cmpi ult, %thread, %c1 : index
{only("divergent", "scf.if %low { gpu.barrier }")}
vector.store %v, %out[%at] : memref<132xf32>, vector<4xf32>"""
    faults = {
        "misaligned": "misaligned access: it reads 16 bytes at offset 4 of argument 0",
        "past": "thread 32 of block 0: out-of-bounds access: it reads 16 bytes at offset 528",
        "divergent": "divergent barrier",
    }
    options = hand_written(bench, BUFFERS, COPY, body, ["right", *faults], threads=33)
    assert_caught(verdicts(bench, options), **faults)


def test_cp_async_lands_only_when_it_is_awaited(bench):
    stage = f"memref<132xf32, {SHARED}>"
    body = f"""%stage = memref.alloc() : {stage}
%at = affine.apply affine_map<(t) -> (4 * t)>(%thread)
%other = affine.apply affine_map<(t) -> (128 - 4 * t)>(%thread)
%copy = nvgpu.device_async_copy %in[%at], %stage[%at], 4 : memref<132xf32> to {stage}
%group = nvgpu.device_async_create_group %copy
nvgpu.device_async_wait %group {{numGroups = ${{int(variant == 'early')}} : i32}}
{except_in("no_barrier", "gpu.barrier")}
%v = vector.load %stage[%other] : {stage}, vector<4xf32>
vector.store %v, %out[%other] : memref<132xf32>, vector<4xf32>"""
    faults = {"early": "is wrong", "no_barrier": "race"}
    trials = verdicts(
        bench, hand_written(bench, BUFFERS, COPY, body, ["right", *faults], threads=33)
    )
    assert_caught(trials, **faults)
    assert trials["right"]["launches"][0]["load_bits"] == [128]


SUM = """linalg.reduce { arith.addf } ins(%in : memref<4x32xf32>) outs(%out : memref<f32>)
  dimensions = [0, 1]"""


@pytest.mark.parametrize(("mode", "lane"), [("xor", 5), ("down", 0), ("up", 31)])
def test_shuffles_and_atomics(bench, mode, lane):
    steps = "\n".join(
        f"""%d{i} = arith.constant ${{{1 << i} * (variant != 'short' or {i} < 4)}} : i32
%s{i}, %ok{i} = gpu.shuffle {mode} %x{i}, %d{i}, %width : f32
%x{i + 1} = arith.addf %x{i}, %s{i} : f32"""
        for i in range(5)
    )
    body = f"""%width = arith.constant 32 : i32
%x0 = memref.load %in[%block, %thread] : memref<4x32xf32>
{steps}
%lane = arith.constant {lane} : i32
%sum, %ok = gpu.shuffle idx %x5, %lane, %width : f32
%one = arith.cmpi eq, %thread, %c1 : index
scf.if %one {{
{except_in("plain_add", "memref.atomic_rmw addf %sum, %out[] : (f32, memref<f32>) -> f32")}
{only("plain_add", "%old = memref.load %out[] : memref<f32>")}
{only("plain_add", "%new = arith.addf %old, %sum : f32")}
{only("plain_add", "memref.store %new, %out[] : memref<f32>")}
}}"""
    faults = {"short": "is wrong", "plain_add": "of block 0 writes with no barrier"}
    arguments = "%in: memref<4x32xf32>, %out: memref<f32>"
    options = hand_written(bench, arguments, SUM, body, ["right", *faults], blocks=4)
    assert_caught(verdicts(bench, options), **faults)


def test_all_reduce_and_compare_and_swap_do_not_look_like_races(bench):
    body = """%row = affine.apply affine_map<(b, t) -> (2 * b + t floordiv 32)>(%block, %thread)
%column = affine.apply affine_map<(t) -> (t mod 32)>(%thread)
%x = memref.load %in[%row, %column] : memref<4x32xi32>
%sum = gpu.all_reduce add %x uniform {} : (i32) -> i32
%first = arith.cmpi eq, %thread, %c0 : index
scf.if %first {
  memref.generic_atomic_rmw %out[] : memref<i32> {
  ^bb0(%old: i32):
    %new = arith.addi %old, %sum : i32
    memref.atomic_yield %new : i32
  }
}"""
    arguments = "%in: memref<4x32xi32>, %out: memref<i32>"
    total = SUM.replace("f32", "i32").replace("addf", "addi")
    assert_caught(verdicts(bench, hand_written(bench, arguments, total, body, ["right"], 2, 64)))


def test_an_instruction_that_the_emulator_lacks_is_named(bench):
    body = """%now = nvvm.read.ptx.sreg.clock : i32
%time = arith.sitofp %now : i32 to f32
memref.store %time, %out[%thread] : memref<132xf32>"""
    options = hand_written(bench, BUFFERS, COPY, body, ["clock"], threads=132)
    warnings = bench.run(*options).stderr
    assert "variant=clock is left untried" in warnings
    assert "the emulator lacks %clock" in warnings
    assert list(bench.trials_by("variant")) == ["plain"]


@pytest.mark.parametrize("element", ["f32", "f16", "i8"])
@pytest.mark.parametrize("count", [3, 7, 15])
def test_a_load_is_not_widened_past_its_buffer(bench, element, count):
    buffer = f"memref<{count}x{element}>"
    payload = f"""func.func @f(%in: {buffer}, %out: {buffer}) {{
  %c0 = arith.constant 0 : index
  %x = vector.load %in[%c0] : {buffer}, vector<{count}x{element}>
  vector.store %x, %out[%c0] : {buffer}, vector<{count}x{element}>
  return
}}"""
    result = bench.tune("check", *bench.space(payload, None), "--target", "cuda")
    assert result["statuses"] == {"checked": 1}


@pytest.mark.parametrize(("stride", "sectors", "conflicts"), [(1, 4, 0), (2, 8, 1), (32, 32, 31)])
def test_sectors_and_bank_conflicts_are_counted(bench, stride, sectors, conflicts):
    wide, stage = f"memref<32x{stride}xf32>", f"memref<32x{stride}xf32, {SHARED}>"
    plain = f"""scf.forall (%i) in (32) {{
  %c0 = arith.constant 0 : index
  %x = memref.load %in[%i, %c0] : {wide}
  memref.store %x, %out[%i] : memref<32xf32>
}}"""
    body = f"""%stage = memref.alloc() : {stage}
%x = memref.load %in[%thread, %c0] : {wide}
memref.store %x, %stage[%thread, %c0] : {stage}
gpu.barrier
%other = arith.xori %thread, %c1 : index
%y = memref.load %stage[%other, %c0] : {stage}
memref.store %y, %out[%other] : memref<32xf32>"""
    options = hand_written(bench, f"%in: {wide}, %out: memref<32xf32>", plain, body, ["right"])
    (launch,) = verdicts(bench, options)["right"]["launches"]
    assert launch["load_sectors_per_request"] == sectors
    assert launch["load_sector_use"] == 4 / sectors
    assert launch["store_sectors_per_request"] == 4
    assert launch["bank_conflicts_per_request"] == conflicts
    assert (launch["shared_bytes"], launch["active_threads"]) == (128 * stride, 32)


@pytest.mark.parametrize("arch", ["sm_80", "sm_90"])
@pytest.mark.parametrize("kernel", ["matmul-ldmatrix", "matmul-mma", "transpose-shared"])
def test_tensor_core_and_shared_memory_kernels_pass(bench, kernel, arch):
    space = bench.space((DATA / "kernels" / f"{kernel}.mlir").read_text(), None)
    (trial,) = bench.tune("check", *space, "--arch", arch)["trials"]
    assert (trial["status"], trial["coverage"], trial["arch"]) == ("checked", 1, arch)
    ptx = bench.run("show", trial["id"], "--emit", "ptx").stdout
    assert ("mma.sync" in ptx, "ldmatrix" in ptx) == ("matmul" in kernel, "ldmatrix" in kernel)


def test_tf32_tensor_cores(bench):
    text = (DATA / "kernels" / "matmul-mma.mlir").read_text()
    text = text.replace("f16", "f32").replace("[16, 8, 16]", "[16, 8, 4]")
    space = bench.space(text, None, tolerance=0.05)
    assert bench.tune("check", *space, "--target", "cuda")["statuses"] == {"checked": 1}


UNARY = "exp exp2 expm1 log log2 log10 log1p sqrt rsqrt cbrt sin cos tan atan asin acos sinh cosh"
UNARY += " tanh erf erfc floor ceil round roundeven trunc absf"


@pytest.mark.parametrize("element", ["f16", "bf16", "f32", "f64"])
@pytest.mark.parametrize("target", ["cpu", "cuda"])
def test_math_functions_agree_with_the_c_library(bench, element, target):
    tensor = f"tensor<300x{element}>"
    calls = [f"math.{name} %x" for name in UNARY.split()] + [
        "math.powf %x, %x",
        "math.atan2 %x, %r0",
    ]
    payload = f"func.func @f(%x: {tensor}) -> ({', '.join([tensor] * len(calls))}) {{\n"
    payload += "".join(f"%r{i} = {call} : {tensor}\n" for i, call in enumerate(calls))
    results = ", ".join(f"%r{i}" for i in range(len(calls)))
    payload += f"return {results} : {', '.join([tensor] * len(calls))} }}"
    error = {"f16": 4e-3, "bf16": 3e-2, "f32": 2e-6, "f64": 4e-15}[element]
    result = bench.tune("check", *bench.space(payload, None, tolerance=error), "--target", target)
    assert result["statuses"] == {"checked": 1}, result["trials"]


def test_copy3d_is_reported_with_its_real_widths_and_threads(bench):
    pins = settings(
        D0=2, D1=4, tile_1=8, tile_2=64, total_num_threads=100, desired_bit_alignment=64
    )
    run = bench.run("check", "--space", "copy3d.json", "--target", "cuda", *pins)
    assert "block 100x1x1 (64 active)" in run.stdout
    assert "64-bit loads" in run.stdout
    assert "nothing was timed" in run.stdout


def test_a_run_on_a_gpu_skips_what_a_check_ruled_out(gpu):
    trials = reverse_rows(gpu, 4, 64, "f32", ["right", "no_barrier"])
    with (gpu.folder / "payload.mlir").open("a") as payload:
        payload.write("// A comment does not bring the kernel back.\n")
    result = gpu.tune("--space", "k.json", "--target", "cuda")
    assert (result["reused"], result["statuses"]) == (0, {"ok": 2, "wrong_result": 1})
    skipped = gpu.trials_by("variant")["no_barrier"]
    assert (
        skipped["note"]
        == f"not run: the emulator ruled it out in trial {trials['no_barrier']['id']}"
    )
    gpu.tune("--space", "k.json", "--target", "cuda", "--retry", "wrong_result")
    assert gpu.trials_by("variant")["no_barrier"]["stage"] == "verify"


def test_block_level_reads_come_before_the_threads_writes(bench):
    payload = """func.func @f(%a: memref<4x64xf32>) {
  %c0 = arith.constant 0 : index
  scf.forall (%b) in (4) {
    %first = memref.load %a[%b, %c0] : memref<4x64xf32>
    scf.forall (%t) in (64) {
      %x = memref.load %a[%b, %t] : memref<4x64xf32>
      %y = arith.addf %x, %first : f32
      memref.store %y, %a[%b, %t] : memref<4x64xf32>
    } {mapping = [#gpu.thread<x>]}
  } {mapping = [#gpu.block<x>]}
  return
}"""
    assert bench.tune("check", *bench.space(payload, None), "--target", "cuda")["statuses"] == {
        "checked": 1
    }


def test_a_warp_barrier_orders_only_the_lanes_that_it_names(bench):
    stage = f"memref<32xf32, {SHARED}>"
    plain = "linalg.copy ins(%in : memref<32xf32>) outs(%out : memref<32xf32>)"
    body = f"""%stage = memref.alloc() : {stage}
%x = memref.load %in[%thread] : memref<32xf32>
memref.store %x, %stage[%thread] : {stage}
%half = arith.constant 16 : index
%isLow = arith.cmpi ult, %thread, %half : index
%low = arith.constant ${{65535 if variant == 'halves' else -1}} : i32
%high = arith.constant ${{-65536 if variant == 'halves' else -1}} : i32
%mask = arith.select %isLow, %low, %high : i32
nvvm.bar.warp.sync %mask : i32
%other = arith.xori %thread, %half : index
%y = memref.load %stage[%other] : {stage}
memref.store %y, %out[%other] : memref<32xf32>"""
    arguments = "%in: memref<32xf32>, %out: memref<32xf32>"
    options = hand_written(bench, arguments, plain, body, ["right", "halves"])
    assert_caught(verdicts(bench, options), halves="race")


def test_a_partial_check_hides_neither_an_idle_block_nor_an_earlier_launch(bench):
    # The first launch fills row 0. The second is too large to be run whole without a reason.
    payload = """!out = memref<3x65536xi32>
func.func @f(%in: memref<512xi32>, %out: !out) {
  %c0 = arith.constant 0 : index
  %one = arith.constant 1 : i32
  %start = arith.constant ${77 if fault == 'earlier' else 1} : i32
  %idle = arith.constant ${512 if fault == 'idle' else -1} : index
  scf.forall (%i) in (65536) {
    %inside = arith.cmpi ne, %i, %c0 : index
    %value = arith.select %inside, %start, %one : i32
    memref.store %value, %out[%c0, %i] : !out
  }
  scf.forall (%b) in (1024) {
    %busy = arith.cmpi ne, %b, %idle : index
    scf.forall (%t) in (128) {
      scf.if %busy {
        %sum = affine.for %k = 0 to 512 iter_args(%s = %one) -> i32 {
          %x = affine.load %in[%k] : memref<512xi32>
          %lane = arith.index_cast %t : index to i32
          %mixed = arith.xori %x, %lane : i32
          %next = arith.addi %s, %mixed : i32
          affine.yield %next : i32
        }
        %row = affine.apply affine_map<(b) -> (1 + b floordiv 512)>(%b)
        %column = affine.apply affine_map<(b, t) -> (b mod 512 * 128 + t)>(%b, %t)
        memref.store %sum, %out[%row, %column] : !out
      }
    } {mapping = [#gpu.thread<x>]}
  } {mapping = [#gpu.block<x>]}
  return
}"""
    space = bench.space(payload, None, parameters={"fault": ["right", "earlier", "idle"]})
    bench.run("check", *space, "--target", "cuda")
    assert_caught(bench.trials_by("fault"), earlier="is 77", idle="was not written")
