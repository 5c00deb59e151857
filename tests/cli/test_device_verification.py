"""Resetting and comparing on the GPU, against the stand-in driver."""

from harness import DATA, settings

COPIES = ["--space", DATA / "three-copies.json", "--strategy", "exhaustive"]
HOST_COMPARES = "the host compares the results"

# Adds to an operand in place. `fault` plants a fault; its first value is right.
UPDATE = """func.func @f(%in: memref<1001xf32>, %out: memref<1001xf32>) {
  %c0 = arith.constant 0 : index
  %step = arith.constant 0.${7007 if fault == 'inexact' else 7000001 if fault == 'rounded' else 7} : f32
  scf.forall (%i) in (${1001 + (fault == 'past') - (fault == 'short')}) {
    %x = memref.load %in[%i] : memref<1001xf32>
    %y = memref.load %out[${'%c0' if fault == 'past' else '%i'}] : memref<1001xf32>
    %scaled = arith.mulf %x, %step : f32
    %sum = arith.addf %scaled, %y : f32
    memref.store %sum, %out[%i] : memref<1001xf32>
    ${'memref.store %step, %in[%i] : memref<1001xf32>' if fault == 'input' else ''}
  }
  return
}"""


def log_of(gpu):
    lines = (gpu.folder / "calls.log").read_text().splitlines()
    return [line.split(" ", 2)[2].strip() for line in lines]


def transferred(log):
    return sum(int(call.split()[1]) for call in log if call.startswith("transferred"))


def test_a_passing_trial_moves_no_operand_and_loads_its_code_once(gpu):
    gpu.run(*COPIES, *settings(D0=64, D1=32))
    log = log_of(gpu)
    operand = 64 * 32 * 512 * 2
    first = next(i for i, call in enumerate(log) if "tiletune_kernel" in call)
    assert transferred(log[:first]) > 3 * operand
    # Three candidates, and the same again as finalists.
    assert transferred(log[first:]) < 6 * 100_000 < operand
    assert log[first:].count("cuModuleLoadData") <= 5


def test_each_fault_is_found_and_explained_as_on_the_host(gpu):
    faults = ["none", "rounded", "inexact", "short", "past", "input"]
    words = [*gpu.space(UPDATE, None, parameters={"fault": faults}), "--strategy", "exhaustive"]
    assert HOST_COMPARES not in gpu.run(*words).stderr
    trials = gpu.trials_by("fault")
    assert [trials[fault]["status"] for fault in faults] == 2 * ["ok"] + 4 * ["wrong_result"]
    assert "argument 1 is wrong" in trials["inexact"]["reason"]
    assert "1 of 1001 elements differ; [1000] was not written" in trials["short"]["reason"]
    assert "past the end of argument 1" in trials["past"]["reason"]
    assert "argument 0 is an input but changed" in trials["input"]["reason"]


def test_an_operand_in_place_is_restored_on_the_device_before_each_sample(gpu):
    gpu.run(*gpu.space(UPDATE, None, parameters={"fault": ["none"]}))
    log = log_of(gpu)
    samples = [
        i for i, call in enumerate(log) if "tiletune_kernel" in call and "hold" in log[i - 2]
    ]
    assert len(samples) >= 6
    for at in samples:
        assert log[at - 5] == "cuMemcpyDtoDAsync"
    # The stopwatch, the comparison, and the kernel for its screening and for the finals.
    assert log.count("cuModuleLoadData") == 4


def test_a_comparison_that_finds_nothing_stops_the_run(gpu):
    gpu.env["STAND_IN"] = "blind=1"
    assert "missed a wrong first element" in gpu.refusal(*COPIES, status=3)
    assert gpu.stored() == 0


def test_the_host_compares_where_the_test_data_does_not_fit(gpu):
    gpu.env["STAND_IN"] = f"memory={5 << 19} wrong-block=64"
    assert HOST_COMPARES in gpu.run(*COPIES, *settings(D0=32, D1=32)).stderr
    trials = gpu.trials_by("total_num_threads")
    assert [trials[threads]["status"] for threads in [64, 128]] == ["wrong_result", "ok"]


def test_the_test_data_gives_up_its_memory_for_a_workspace(gpu):
    payload = """func.func @f(%in: memref<262144xf32>, %out: memref<262144xf32>) {
      %between = memref.alloc() : memref<1048576xf32>
      %part = memref.subview %between[0][262144][4]
        : memref<1048576xf32> to memref<262144xf32, strided<[4]>>
      linalg.copy ins(%in : memref<262144xf32>) outs(%part : memref<262144xf32, strided<[4]>>)
      linalg.copy ins(%part : memref<262144xf32, strided<[4]>>) outs(%out : memref<262144xf32>)
      return
    }"""
    # Room for the operands, and for either the datasets or the workspace.
    gpu.env["STAND_IN"] = f"memory={13 << 20}"
    run = gpu.run("check", "--on-gpu", *gpu.space(payload, None))
    assert "is needed for a kernel" in run.stderr


def test_a_workspace_that_never_fits_does_not_cost_the_test_data_its_place(gpu):
    payload = """!scratch = memref<${size}xf32>
    func.func @f(%in: memref<64xf32>, %out: memref<64xf32>) {
      %between = memref.alloc() : !scratch
      %part = memref.subview %between[0][64][2] : !scratch to memref<64xf32, strided<[2]>>
      linalg.copy ins(%in : memref<64xf32>) outs(%part : memref<64xf32, strided<[2]>>)
      linalg.copy ins(%part : memref<64xf32, strided<[2]>>) outs(%out : memref<64xf32>)
      return
    }"""
    gpu.env["STAND_IN"] = f"memory={7 << 20}"
    space = gpu.space(payload, None, parameters={"size": [128, 2**29, 256]})
    run = gpu.run("check", "--on-gpu", *space, "--strategy", "exhaustive")
    assert HOST_COMPARES not in run.stderr
    assert [trial["status"] for trial in gpu.json("trials")] == ["checked", "over_limit", "checked"]
    launches = [call for call in log_of(gpu) if call.startswith("cuLaunchKernel")]
    assert "tiletune_compare" in launches[-1]


def test_test_data_that_a_kernel_overwrites_fails_no_other(gpu):
    gpu.env["STAND_IN"] = "wild-block=64"
    assert gpu.tune(*COPIES)["best"]["config"]["total_num_threads"] == 256
    assert gpu.trials_by("total_num_threads")[128]["status"] == "ok"


def test_a_check_on_the_gpu_times_nothing_and_is_kept_apart_from_the_emulators(gpu):
    gpu.env["STAND_IN"] = "wrong-block=64"
    assert gpu.tune("check", *COPIES)["statuses"] == {"checked": 3}
    result = gpu.tune("check", "--on-gpu", *COPIES)
    assert (result["statuses"], result["reused"]) == ({"checked": 2, "wrong_result": 1}, 0)
    assert {trial["source"] for trial in result["trials"]} == {"measured"}
    assert "cuEventRecord" not in log_of(gpu)
    gpu.run("best", status=1)


def test_under_a_tool_each_candidate_runs_again_without_guards_and_nothing_is_stored(gpu):
    gpu.run(*COPIES)
    before = gpu.json("trials")
    (gpu.folder / "calls.log").unlink()
    assert gpu.tune("check", "--profile", *COPIES)["statuses"] == {"checked": 3}
    log = log_of(gpu)
    # Three candidates, each on three datasets.
    assert sum("tiletune_kernel" in call for call in log) == 9
    assert not any("tiletune_compare" in call or "cuEventRecord" in call for call in log)
    assert gpu.json("trials") == before
    # Like compute-sanitizer, the stand-in sees an access beyond an allocation.
    space = gpu.space(UPDATE, None, parameters={"fault": ["none", "past"]})
    assert gpu.tune("check", "--profile", *space)["statuses"] == {"checked": 1, "crashed": 1}


def test_a_check_on_the_gpu_needs_one(bench):
    assert "need a GPU" in bench.refusal("check", "--on-gpu", *COPIES, status=3)
    assert "not for the CPU" in bench.refusal("check", "--profile", *COPIES, "--target", "cpu")
