"""The CUDA runner's calls and error paths, against the stand-in driver. Its times are made up."""

import re
import subprocess

import pytest
from harness import BUILD, DATA, ROOT

# Three kernels, with blocks of 128 (the default), 64 and 256 threads.
COPIES = ["--space", DATA / "three-copies.json", "--strategy", "exhaustive"]


def calls(gpu):
    """Each call as (process, held or free, function, detail)."""
    lines = (gpu.folder / "calls.log").read_text().splitlines()
    return [tuple(line.split(" ", 3)) for line in lines]


def tune_with(gpu, setting, *words, **options):
    gpu.env["STAND_IN"] = setting
    gpu.run(*COPIES, *words, **options)
    return gpu.trials_by("total_num_threads")


def statuses(trials):
    return {threads: trial["status"] for threads, trial in trials.items()}


def test_auto_takes_the_gpu_and_times_the_kernel_alone(gpu):
    output = gpu.json(*COPIES)
    assert (output["target"], output["device"]) == ("cuda", "Stand-in (not a GPU)")
    best = output["results"][0]["best"]
    assert best["config"]["total_num_threads"] == 256
    assert best["time_us"] == pytest.approx(10 + 6400 / 256)
    assert (best["arch"], best["threads"]) == ("sm_90", None)
    assert "CUDA 13.0" in best["driver"]
    assert "ptxas" in best["toolchain"]
    assert output["results"][0]["copy_gb_per_s"] == pytest.approx(2 * 16384 / 15 / 1e3)
    assert len({process for process, *_ in calls(gpu)}) == 1


@pytest.mark.parametrize("cache", ["cold", "warm"])
def test_a_sample_is_flushed_then_queued_behind_a_held_stream(gpu, cache):
    gpu.run(*COPIES, "--budget", 1, "--cache", cache)
    log = [" ".join(call[1:]).strip() for call in calls(gpu)]
    kernel = "cuLaunchKernel tiletune_kernel_0 4x1x1 128x1x1"
    at = log.index(f"held {kernel}")
    assert log.index(f"free {kernel}") < at
    assert (log[at - 4] == "free cuMemsetD8Async") == (cache == "cold")
    assert log[at - 3 : at + 5] == [
        "free cuStreamSynchronize",
        "held cuLaunchKernel tiletune_hold 1x1x1 1x1x1",
        "held cuEventRecord",
        f"held {kernel}",
        "held cuEventRecord",
        "held cuLaunchKernel tiletune_probe 1x1x1 1x1x1",
        "free cuStreamSynchronize",
        "free cuEventElapsedTime",
    ]


def test_warm_finals_run_a_kernel_again_after_another_has_displaced_it(gpu):
    gpu.run(*COPIES, "--budget", 1, "--cache", "warm")
    work = [
        (state, name)
        for _, state, name, detail in calls(gpu)
        if "DtoD" in name or "_kernel" in detail
    ]
    for before, sample in zip(work, work[1:], strict=False):
        assert sample[0] == "free" or before[1] == sample[1]


@pytest.mark.parametrize("setting", ["throttle=2", "give-up=2"])
def test_a_void_sample_is_taken_again(gpu, setting):
    gpu.env["STAND_IN"] = setting
    assert "throttled or disturbed" in gpu.run(*COPIES, "--budget", 1).stderr
    functions = [f"{function} {detail}" for _, _, function, detail in calls(gpu)]
    holds = sum("tiletune_hold" in function for function in functions) - 1
    assert functions.count("cuEventElapsedTime ") == holds - 2


def test_a_clock_that_is_locked_low_does_not_stop_the_run(gpu):
    assert statuses(tune_with(gpu, "throttle=1000000", "--budget", 1)) == {128: "ok"}


def test_a_sticky_error_gets_a_new_process_and_blames_only_its_kernel(gpu):
    trials = tune_with(gpu, "fault-block=64")
    assert statuses(trials) == {64: "crashed", 128: "ok", 256: "ok"}
    assert "an illegal memory access (CUDA error 700)" in trials[64]["reason"]
    assert len({process for process, *_ in calls(gpu)}) == 3


def test_a_fault_that_a_fresh_runner_does_not_repeat_is_only_noted(gpu):
    trials = tune_with(gpu, "fault-once=64", "--budget", 2)
    assert statuses(trials) == {128: "ok", 64: "ok"}
    assert "not reproduced" in trials[64]["note"]


def test_a_hung_kernel_times_out(gpu):
    trials = tune_with(gpu, "hang-block=64", "--timeout", 2)
    assert statuses(trials) == {64: "timed_out", 128: "ok", 256: "ok"}


@pytest.mark.parametrize(
    ("setting", "reason"),
    [
        ("grid=3", "grid size x is 4; the device's limit is 3"),
        ("kernel-threads=16", "registers each, the device's limit is 16"),
    ],
)
def test_limits_are_checked_before_the_launch(gpu, setting, reason):
    (trial,) = tune_with(gpu, setting, "--budget", 1, status=1).values()
    assert trial["status"] == "over_limit"
    assert reason in trial["reason"]
    assert not any("tiletune_kernel" in detail for *_, detail in calls(gpu))


def test_a_launch_without_resources_keeps_the_process(gpu):
    assert set(statuses(tune_with(gpu, "launch-error=701", status=1)).values()) == {"over_limit"}
    assert len({process for process, *_ in calls(gpu)}) == 1


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("cuInit=34", "the Toolkit's stub"),
        ("cuInit=100", "no GPU is visible"),
        ("cuDevicePrimaryCtxRetain=46", "exclusive compute mode"),
        ("cuModuleLoadData=222", "older than the toolchain"),
        ("cuStreamSynchronize=719", "before any kernel had run"),
        ("missing-cuEventRecord=1", "lacks cuEventRecord"),
        ("launch-error=209", "another architecture"),
        ("version=11080", "update the driver"),
        ("memory=100000", "has no room for argument 0"),
    ],
)
def test_a_fault_of_the_machine_is_status_3_and_is_not_stored(gpu, setting, message):
    gpu.env["STAND_IN"] = setting
    assert message in gpu.refusal(*COPIES, "--target", "cuda", status=3)
    assert gpu.stored() == 0


def test_auto_falls_back_to_the_cpu(gpu):
    gpu.env["STAND_IN"] = "cuInit=100"
    assert gpu.json(*COPIES, "--budget", 1)["target"] == "cpu"


def test_another_driver_is_not_answered_from_old_rows(gpu):
    gpu.tune(*COPIES, "--budget", 1)
    gpu.env["STAND_IN"] = "version=13010"
    again = gpu.tune(*COPIES, "--budget", 1)
    assert again["reused"] == 0
    assert gpu.json("best") == [again["best"]]


def test_the_stopwatchs_own_ptx_assembles(gpu):
    source = (ROOT / "runtime/cuda/CudaStopwatch.cpp").read_text()
    ptx = gpu.write("stopwatch.ptx", source.split('R"(')[1].split(')";')[0])
    ptxas = [BUILD / "libexec/tiletune/ptxas", "-arch=sm_90", ptx, "-o", gpu.folder / "out.cubin"]
    assert subprocess.run(ptxas, check=False).returncode == 0


def test_the_gpu_check_goes_on_after_a_failed_step_and_leaves_its_files(gpu):
    gpu.env["GPU_CHECK_OPTIONS"] = "--budget 1"
    gpu.env["GPU_CHECK_RUNS"] = """copy3d 9 --set D0=2 --set D1=8
        no-such-space 9
        pad 9 --set D0=9 --set D1=40
        transpose 9 --set D0=9 --set D1=40
        pack 9 --set D0=9 --set D1=40
        reduce 9 --set D0=1100 --set D1=8 --set AXIS=0 --set OP=sum
        matmul 9 --set M=9 --set N=16 --set K=24 --set T=f16"""
    gpu.bin = ROOT / "scripts"
    # The stand-in's kernels are slower than its copy, so the target is missed.
    table = gpu.run("out", program="gpu-check.sh", status=1).stdout
    assert "GPU tests              passed" in table
    assert "tuning copy3d          passed" in table
    assert "tuning no-such-space   FAILED" in table
    for space in ["copy3d", "pad", "transpose", "pack", "reduce"]:
        assert re.search(rf"^  {space}:\S+ +[\d.]+  target .* MISSED", table, re.MULTILINE), table
    assert re.search(r"matmul:9,16,24,f16 +NOT MEASURED: .*cublas", table, re.IGNORECASE)
    left = {path.name for path in (gpu.folder / "out").iterdir()}
    assert {"tune.db", "copy3d.json", "peers.json", "summary.txt"} <= left
