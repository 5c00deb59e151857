"""Several GPUs, as the stand-in driver plays them. Its times are made up."""

import pytest
from harness import SMALL_COPY

SOME = [*SMALL_COPY, "--strategy", "exhaustive", "--budget", 16]


def calls(gpu):
    return [line.split(" ", 3) for line in (gpu.folder / "calls.log").read_text().splitlines()]


def opened(gpu):
    """Each process's GPU."""
    return {process: int(detail) for process, _, name, detail in calls(gpu) if name == "opened"}


def test_each_gpu_has_a_runner_and_the_finals_are_on_one(gpu):
    gpu.env["STAND_IN"] = "gpus=3"
    output = gpu.json(*SOME, "--devices", "all")
    assert sorted(opened(gpu).values()) == [0, 1, 2]
    assert [runner["gpu"] for runner in output["runners"]] == [0, 1, 2]
    assert sum(runner["kernels"] > 0 for runner in output["runners"]) > 1
    assert output["results"][0]["tried"] == 16
    # Only the finals time the device's own copy.
    timed = [(process, name) for process, stream, name, _ in calls(gpu) if stream == "held"]
    assert len({process for process, name in timed if "DtoD" in name}) == 1
    assert gpu.tune(*SOME)["reused"] == 16


@pytest.mark.parametrize(("devices", "used"), [("all", [1, 3]), ("0", [3]), ("1", [1])])
def test_the_numbers_count_among_the_visible_gpus(gpu, devices, used):
    gpu.env.update(STAND_IN="gpus=4", CUDA_VISIBLE_DEVICES="3,1")
    gpu.run(*SOME, "--devices", devices)
    assert sorted(opened(gpu).values()) == used


def test_unlike_gpus_are_tuned_apart(gpu):
    gpu.env["STAND_IN"] = "gpus=3 older-gpu=1"
    results = gpu.json(*SOME, "--devices", "0,1,2")["results"]
    assert [(result["device"], result["best"]["arch"], result["tried"]) for result in results] == [
        ("Stand-in (not a GPU)", "sm_90a", 16),
        ("Older stand-in (not a GPU)", "sm_80", 16),
    ]
    assert gpu.json("best") == [result["best"] for result in results]


def test_a_gpu_that_does_not_open_is_left_out(gpu):
    gpu.env["STAND_IN"] = "gpus=2 busy-gpu=0"
    assert "GPU 0: opening the GPU: the GPU is busy" in gpu.run(*SOME, "--devices", "all").stderr
    assert gpu.stored() == 16
    assert "the GPU is busy" in gpu.refusal(*SOME, "--devices", 0, status=3)


@pytest.mark.parametrize("odd", [0, 2])
def test_so_is_the_only_one_of_its_model(gpu, odd):
    gpu.env["STAND_IN"] = f"gpus=3 older-gpu={odd} busy-gpu={odd}"
    assert gpu.tune(*SOME, "--devices", "all")["best"]["arch"] == "sm_90a"


def test_runners_on_one_gpu_free_it_after_a_fault(gpu):
    gpu.env["STAND_IN"] = "fault-block=1024"
    words = ["--set", "total_num_threads=1024", "--launcher", "env", "--runners", 2]
    gpu.start(*SOME, *words).wait(200)
    assert gpu.stored() == 16


def test_a_gpu_on_which_every_kernel_faults_gets_none_blamed(gpu):
    # The second runner is the broken one, and comes once a kernel has passed.
    wait = f"until {gpu.bin / 'tune'} best >/dev/null 2>&1; do sleep 0.1; done"
    gpu.script("launch", f'mkdir one || {{ {wait}; export STAND_IN=launch-error=719; }}; exec "$@"')
    process = gpu.start(*SMALL_COPY, "--budget", "5m", "--launcher", "./launch", "--runners", 2)
    assert "seems broken" in next(line for line in process.stderr if "going on without" in line)
    process.terminate()
    process.wait(30)
    assert gpu.json("trials", "--status", "crashed", status=1) == []


def test_finals_on_a_broken_gpu_demote_nobody(gpu):
    gpu.run(*SOME)
    before = gpu.json("trials")
    gpu.sql("UPDATE studies SET awaits_finals = 1")
    gpu.env["STAND_IN"] = "launch-error=719"
    assert "seems broken" in gpu.refusal(*SOME, status=3)
    assert gpu.json("trials") == before


def test_one_node_without_its_gpu_does_not_turn_the_run_to_the_cpu(gpu):
    gpu.script(
        "launch", 'if mkdir one; then export STAND_IN=cuInit=100; else sleep 2; fi; exec "$@"'
    )
    words = [*SMALL_COPY, "--budget", "5m", "--launcher", "./launch", "--runners", 2]
    assert "give --target cuda" in gpu.refusal(*words, status=3)


def test_a_fault_on_one_of_several_blames_only_its_kernel(gpu):
    gpu.env["STAND_IN"] = "gpus=2 fault-block=64"
    gpu.run(*SOME, "--devices", "all", "--set", "tile_1=2", "--set", "tile_2=256")
    for trial in gpu.json("trials", "--status", "crashed") or [None]:
        assert trial["config"]["total_num_threads"] == 64
    assert gpu.json("best")[0]["config"]["total_num_threads"] != 64


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--devices", "0,2"], "there is no GPU 2"),
        (["--devices", "1,1"], "names GPU 1 twice"),
        (["--devices", "0,"], "expected `all`"),
        (["--devices", ""], "expected `all`"),
        (["--devices", "99999999999"], "expected `all`"),
        (["--devices", "0", "--target", "cpu"], "not for the CPU"),
        (["--devices", "all", "--runners", 3], "--runners is 3"),
    ],
)
def test_bad_devices(gpu, words, message):
    gpu.env["STAND_IN"] = "gpus=2"
    assert message in gpu.refusal(*SOME, *words)


def test_devices_never_fall_back_to_the_cpu(bench):
    assert "--devices needs a GPU" in bench.refusal(*SOME, "--devices", "all", status=3)
