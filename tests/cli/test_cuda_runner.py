"""The CUDA runner's calls and error paths, against the stand-in driver. Its times are made up."""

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
    assert (best["arch"], best["threads"]) == ("sm_90a", None)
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
    assert log[at - 4].startswith("free cuLaunchKernel tiletune_flush") == (cache == "cold")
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
        if "DtoD" in name or "_kernel" in detail or "_compare" in detail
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


def test_the_clock_and_the_multiprocessors_are_stored_with_each_trial(gpu):
    trials = tune_with(gpu, "clock=930 multiprocessors=3")
    assert {(t["clock_mhz"], t["multiprocessors"]) for t in trials.values()} == {(930, 3)}
    assert "930 MHz, on 3 SMs" in gpu.run("show", trials[64]["id"]).stdout
    gpu.env["STAND_IN"] = "multiprocessors=4"
    assert gpu.tune(*COPIES, "--budget", 1)["reused"] == 0


def test_a_clock_that_moves_between_candidates_is_warned_of(gpu):
    gpu.env["STAND_IN"] = "slow-block=128"
    assert "SM clock has varied from 500 to 1000 MHz" in gpu.run(*COPIES).stderr


@pytest.mark.parametrize(
    ("setting", "warning"),
    [
        ("processes=2", "another process is using the GPU"),
        ("clock-reasons=4", "throttled by its power cap"),
        ("clock-reasons=32", "throttled by its temperature"),
        ("power-limit=350", "capped at 350 W, below its default of 700 W"),
        ("clock-reasons=1", None),
        ("processes=2 nvmlInit=9", None),
    ],
)
def test_what_nvml_reports_is_warned_of_once(gpu, setting, warning):
    gpu.env["STAND_IN"] = setting
    errors = gpu.run(*COPIES, "--budget", 2).stderr
    assert errors.count("warning:") == (1 if warning else 0)
    assert (warning or "") in errors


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


@pytest.mark.parametrize(("error", "reason"), [(701, "too many registers"), (2, "local memory")])
def test_a_launch_without_resources_fails_its_candidate_alone(gpu, error, reason):
    trials = tune_with(gpu, f"launch-error={error}", status=1)
    assert statuses(trials) == dict.fromkeys([64, 128, 256], "over_limit")
    assert reason in trials[256]["reason"]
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
    ptxas = [BUILD / "libexec/tiletune/ptxas", "-arch=sm_90a", ptx, "-o", gpu.folder / "out.cubin"]
    assert subprocess.run(ptxas, check=False).returncode == 0
