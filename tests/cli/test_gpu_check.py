"""scripts/gpu-check.sh on the stand-in driver, whose times are made up."""

import re
import shlex
import signal
import subprocess
import tarfile

import pytest
from harness import BUILD, ROOT, settings, wait_until

SCRIPT = ROOT / "scripts/gpu-check.sh"
FILES = ROOT / "tests/gpu/files"
# Its candidates have blocks of 128 (the default), 64 and 256 threads.
THREE_COPIES = ROOT / "tests/data/three-copies"


@pytest.fixture
def gpu(gpu):
    """Mock tools take the place of any that this machine has."""
    gpu.env["PATH"] = f"{gpu.folder / 'tools'}:{gpu.env['PATH']}"
    gpu.env["TMPDIR"] = str(gpu.write("tmp/.keep", "").parent)
    gpu.script("tools/nvidia-smi", "echo Clocks")
    gpu.script("tools/python3", "exit 77")
    return gpu


def mock_tool(gpu, name, log):
    """It writes what the shell command `log` prints to its log file, and runs `tune`."""
    gpu.script(
        f"tools/{name}",
        f"""all=$*
        until [[ $1 == */tune ]]; do
          [[ $1 != --log-file ]] || {{ {log}; }} >"$2"
          shift
        done
        exec "$@" """,
    )


def mock_ncu(gpu, sectors):
    rows = [
        f'"0","tiletune_kernel_0","l1tex__t_{what}_pipe_lsu_mem_global_op_{op}.sum","","{count:,}"'
        for op in ("ld", "st")
        for what, count in [("sectors", 100 * sectors), ("requests", 100)]
    ]
    mock_tool(gpu, "ncu", f"printf '%s\\n' {shlex.join(rows)}")


def check(gpu, *words, plan=None, status, folder="out"):
    if plan:
        words = ["--plan", gpu.write("plan.txt", plan), *words]
    gpu.run(*words, folder, program=SCRIPT, status=status)
    return (gpu.folder / folder / "summary.txt").read_text()


def verdicts(summary, pattern):
    return re.findall(rf"^(\w+(?: run| RUN)?) +\d+ .*{pattern}", summary, re.MULTILINE)


def archived(gpu):
    out = gpu.folder / "out"
    assert sorted(path.name for path in out.iterdir()) == ["results.tar.gz", "summary.txt"]
    with tarfile.open(out / "results.tar.gz") as archive:
        return {
            member.name: archive.extractfile(member).read() for member in archive if member.isfile()
        }


def test_the_small_plan_runs_to_its_end(gpu):
    count = "$([[ $all == *planted=* ]] && echo 1 || echo 0)"
    mock_tool(gpu, "compute-sanitizer", f'echo "========= ERROR SUMMARY: {count} errors"')
    mock_ncu(gpu, sectors=16)
    summary = check(gpu, "--plan", "small", "--at-once", 2, status=4)
    assert re.search(r"^0 failed, .* 0 unfinished$", summary, re.MULTILINE), summary
    assert "Stand-in (not a GPU)" in summary
    # The stand-in's kernels are slower than its copy.
    assert verdicts(summary, "against cuMemcpyDtoD: .*target 0.97") == ["MISSED"]
    assert verdicts(summary, "by tune's clock") == ["passed"]
    assert len(verdicts(summary, "trials a minute: .*target 2000")) == 1
    assert verdicts(summary, "against (?:cuBLAS|PyTorch)") == ["not run", "not run"]
    passed = re.findall(r"^passed +\d+ (\w+)", summary, re.MULTILINE)
    assert " ".join(dict.fromkeys(passed)) == (
        "machine basics speed kernels emulator export timing examples sanitizer counters hazards faults"
    )
    files = archived(gpu)
    assert files["results/000-machine/1.out"] == b"Clocks\n"
    gpu.write("tune.db", files["results/tune.db"])
    assert {winner["space"] for winner in gpu.json("best")} == {"copy3d", "matmul", "softmax"}
    assert [path.name for path in (gpu.folder / "tmp").iterdir()] == [".keep"]


@pytest.mark.parametrize(
    ("setting", "shown"),
    [
        ("fault-block=64", "1 crashed"),
        ("wrong-block=64", "1 wrong_result"),
        ("hang-block=64", "1 timed_out"),
        ("fault-once=64", "not reproduced"),
    ],
)
def test_one_bad_candidate_among_good_ones_fails_the_check(gpu, setting, shown):
    gpu.env["STAND_IN"] = setting
    gpu.env["GPU_CHECK_RUNS"] = f"{THREE_COPIES} 9"
    gpu.env["GPU_CHECK_OPTIONS"] = f"--budget 3 --timeout {3 if 'hang' in setting else 30}"
    summary = check(gpu, "--parts", "speed", status=1, folder=".")
    assert verdicts(summary, f"tuning .* ok.*{shown}") == ["FAILED"], summary


def test_the_gpu_and_its_tools_may_contradict_the_emulator(gpu):
    gpu.env["STAND_IN"] = "wrong-block=64"
    mock_tool(
        gpu,
        "compute-sanitizer",
        "echo RACECHECK SUMMARY: $(grep -c racecheck.*three <<<$all) hazards",
    )
    mock_ncu(gpu, sectors=32)
    plan = f"""emulator {THREE_COPIES} 3
        sanitizer {THREE_COPIES} 1
        counters {THREE_COPIES} 1
        planted {FILES}/planted 1"""
    summary = check(gpu, "--parts", "emulator,sanitizer,counters,hazards", plan=plan, status=1)
    assert verdicts(summary, "GPU says wrong_result.*emulator says checked") == ["FAILED"], summary
    assert verdicts(summary, "check on /") == ["passed", "FAILED", "passed"]
    assert verdicts(summary, "32.00 by ncu and 16.00") == ["FAILED"]
    assert verdicts(summary, "on a planted") == ["FAILED", "FAILED"]


def test_a_tool_that_may_not_use_the_gpu_is_not_run(gpu):
    mock_tool(gpu, "ncu", "echo ==ERROR== ERR_NVGPUCTRPERM")
    summary = check(gpu, "--parts", "counters", plan=f"counters {THREE_COPIES} 1", status=0)
    assert verdicts(summary, "ncu cannot use this GPU") == ["not run"]


@pytest.mark.parametrize(
    ("end", "status"), [("deadline", 5), (signal.SIGTERM, 130), (signal.SIGKILL, -signal.SIGKILL)]
)
def test_a_check_that_is_cut_off_leaves_both_files_and_passes_nothing_more(gpu, end, status):
    # SIGKILL leaves `tune` running, until its own timeout.
    gpu.env["STAND_IN"] = "hang-block=128"
    gpu.env["GPU_CHECK_RUNS"] = f"{THREE_COPIES} 9 --timeout 8 --budget 1"
    seconds = 4 if end == "deadline" else 200
    process = gpu.start("--parts", "speed,faults", "--seconds", seconds, "out", program=SCRIPT)
    if end != "deadline":
        log = gpu.folder / "calls.log"
        wait_until(lambda: log.exists() and "tiletune_kernel" in log.read_text())
        process.send_signal(end)
    assert "nvidia-smi -q" in process.communicate(timeout=60)[0]
    assert process.returncode == status
    summary = (gpu.folder / "out/summary.txt").read_text()
    assert set(verdicts(summary, "(?:speed|faults) ")) == {"NOT RUN"}
    assert summary.endswith("--parts speed,faults\n")
    assert "results/000-machine/1.out" in archived(gpu)


def test_an_archive_over_its_limit_keeps_the_summary_and_says_what_it_lacks(gpu):
    gpu.env["GPU_CHECK_RUNS"] = f"{THREE_COPIES} 9 --budget 1"
    summary = check(gpu, "--parts", "speed", "--archive-bytes", 100, status=0)
    assert "the databases are left out" in summary
    assert not [name for name in archived(gpu) if ".db" in name]


def test_without_a_gpu_nothing_passes(gpu):
    gpu.env["STAND_IN"] = "cuInit=100"
    summary = check(gpu, status=3)
    assert "no GPU is visible" in summary
    assert not verdicts(summary, "").count("passed")
    assert archived(gpu)


def test_each_case_of_the_full_plan_has_valid_configurations(gpu):
    for line in (FILES / "full.txt").read_text().splitlines():
        if not line or line.startswith("#"):
            continue
        kind, space, _, *options = line.split()
        if kind != "outside" and not space.endswith("*") and not (FILES / f"{space}.mlir").exists():
            assert gpu.json("space", f"{space}.json", "--target", "cuda", *options)["valid"], line


def test_a_wrong_winner_fails_only_its_own_ratio(gpu):
    small = settings(D0=9, D1=40)
    for space, threads in [("pad", 256), ("transpose", 128), ("pack", 256)]:
        pins = settings(total_num_threads=threads)
        gpu.run("--space", f"{space}.json", "--budget", 1, *small, *pins)
    gpu.env["STAND_IN"] = "wrong-block=128"
    ratios = gpu.run(program="gpu-peers", status=3).stdout.partition("Ratios")[2]
    assert dict(re.findall(r"(\w+):.* (MISSED|FAILED) ", ratios)) == {
        "pad": "MISSED",
        "transpose": "FAILED",
        "pack": "MISSED",
    }


def test_the_ptx_that_flushes_the_cache_in_gpu_peers_assembles(gpu):
    source = (ROOT / "benchmarks/EventLoop.cpp").read_text()
    ptx = gpu.write("flush.ptx", source.split('R"(')[1].split(')";')[0])
    ptxas = [BUILD / "libexec/tiletune/ptxas", "-arch=sm_90a", ptx, "-o", gpu.folder / "out.cubin"]
    subprocess.run(ptxas, check=True)


@pytest.mark.parametrize(("microseconds", "verdict"), [("1e9", "passed"), ("1e-3", "MISSED")])
def test_a_pytorch_function_is_held_to_torch_compiles_time(gpu, microseconds, verdict):
    gpu.write("torch_softmax.mlir", (ROOT / "tests/gpu/files/payloads/softmax.mlir").read_text())
    gpu.script("tools/python3", f"""echo '{{"1": {microseconds}}}'""")
    plan = "framework torch_softmax 1"
    summary = check(gpu, "--parts", "speed", plan=plan, status=0 if verdict == "passed" else 4)
    assert verdicts(summary, "geometric mean against torch.compile") == [verdict]
