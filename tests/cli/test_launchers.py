"""Workers behind a launcher. Scripts on this machine play ssh and the cluster."""

import json
import os
import shutil
import signal
from pathlib import Path
from subprocess import TimeoutExpired

import pytest
from harness import SMALL_COPY, wait_until
from kernels import faulty

FEW = [*SMALL_COPY, "--strategy", "exhaustive", "--budget", 12]
# In a launcher: how many starts came before this one.
COUNT = 'n=0; until mkdir "start.$n" 2>/dev/null; do n=$((n + 1)); done\n'
needs_two_cpus = pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two CPUs")


def launcher(bench, body, option="--launcher"):
    return [option, bench.script("launch", COUNT + body + '\nexec "$@"')]


def starts(bench):
    return len(list(bench.folder.glob("start.*")))


def cpu_ticks(pid):
    return int(Path(f"/proc/{pid}/stat").read_text().split()[13])


def configs(bench, *words):
    return [trial["config"] for trial in bench.json("trials", *words)]


def assert_blameless(bench, count):
    statuses = [trial["status"] for trial in bench.json("trials")]
    assert len(statuses) == count
    assert set(statuses) <= {"ok", "duplicate"}
    wait_until(lambda: not bench.workers() and not bench.workers("--relay"), 20)


def test_a_far_side_with_a_banner_its_own_folders_and_a_shell(bench):
    far = bench.folder / "far side's $(bin)"
    far.mkdir()
    for program in ["tune-run", "tune-compile"]:
        shutil.copy(bench.bin / program, far)
    bench.script("ssh", 'shift 2; printf "Welcome\\n\\xff> "; echo motd >&2; cd /; exec sh -c "$*"')
    ssh = "./ssh -T host"
    words = ["--launcher", ssh, "--compile-launcher", ssh, "--worker-dir", far]
    assert bench.tune(*FEW, *words)["best"]["source"] == "measured"
    bench.tune(*FEW, "--db", "local.db")
    assert configs(bench) == configs(bench, "--db", "local.db")
    assert bench.tune(*FEW)["reused"] == 12
    assert bench.json("doctor", *words)["cpu"]["ok"]
    assert "the code is unchanged" in bench.run("regress", *SMALL_COPY, *words).stdout


def test_the_launcher_is_split_into_words_and_meets_no_shell(bench):
    bench.script("my launcher", 'printf "%s\\n" "$@" >words; shift 4; exec "$@"')
    command = r"""'./my launcher' $(touch>x);* "a \"b\" \c" '' d\ e"""
    bench.run(*FEW, "--launcher", command)
    assert (bench.folder / "words").read_text().splitlines() == [
        *["$(touch>x);*", r'a "b" \c', "", "d e"],
        *[str((bench.bin / "tune-run").resolve()), "--relay"],
    ]
    assert not (bench.folder / "x").exists()


@needs_two_cpus
def test_the_study_is_of_the_runners_device(bench):
    cpu = min(os.sched_getaffinity(0))
    assert bench.tune(*FEW, "--launcher", f"taskset -c {cpu}")["best"]["threads"] == 1


def test_kernels_are_built_for_a_gpu_that_only_the_runner_has(gpu):
    there = f"env LD_LIBRARY_PATH={gpu.env.pop('LD_LIBRARY_PATH')} STAND_IN=capability=80"
    best = gpu.tune(*SMALL_COPY, "--budget", 1, "--launcher", there)["best"]
    assert (best["target"], best["arch"]) == ("cuda", "sm_80")
    assert ".target sm_80" in gpu.run("show", best["id"], "--emit", "ptx").stdout


@pytest.mark.parametrize("runners", [1, 2])
def test_a_kernels_own_fault_is_blamed_and_costs_no_new_launch(bench, runners):
    words = [*launcher(bench, ""), "--runners", runners, "--timeout", 2]
    bench.tune(*faulty(bench, "stray", "hang"), *words)
    trials = bench.trials_by("fault")
    assert {fault: trial["status"] for fault, trial in trials.items()} == {
        "none": "ok",
        "stray": "crashed",
        "hang": "timed_out",
    }
    assert "SIGSEGV" in trials["stray"]["reason"]
    assert starts(bench) == runners


@pytest.mark.parametrize(
    ("program", "stop", "runners"),
    [
        ("tune-run", signal.SIGKILL, 1),
        ("tune-run", signal.SIGTERM, 3),
        ("tune-run", signal.SIGSTOP, 1),
        ("tune-compile", signal.SIGKILL, 1),
        ("tune-compile", signal.SIGTERM, 2),
    ],
)
def test_a_lost_workers_candidate_is_tried_again(bench, program, stop, runners):
    words = ["--launcher", "env", "--compile-launcher", "env", "--runners", runners]
    process = bench.start(*SMALL_COPY, "--budget", 60, "--timeout", 5, "--json", *words)
    wait_until(bench.stored)
    for pid, name in bench.workers("--relay").items():
        if name == program:
            os.kill(pid, stop)
    out, err = process.communicate(timeout=200)
    assert process.returncode == 0, err
    assert "was lost, and its work is tried again" in err
    assert any(runner["losses"] for runner in json.loads(out)["runners"]) == (program == "tune-run")
    assert_blameless(bench, 60)


def test_a_candidate_that_takes_its_job_down_is_left_untried(bench):
    space = faulty(bench, "hang", "abort")
    process = bench.start(*space, "--timeout", 600, *launcher(bench, 'tee "in.$n" | "$@"; exit'))
    for start in range(8):
        log = bench.folder / f"in.{start}"
        kernels = 1 if start else 2
        wait_until(lambda log=log, n=kernels: log.exists() and log.read_bytes().count(b"best") >= n)
        (runner,) = [pid for pid, program in bench.workers().items() if program == "tune-run"]
        begun = cpu_ticks(runner)
        wait_until(lambda runner=runner, begun=begun: cpu_ticks(runner) > begun + 20)
        os.killpg(os.getpgid(next(iter(bench.workers("--relay")))), signal.SIGKILL)
    _, err = process.communicate(timeout=120)
    assert process.returncode == 0, err
    assert "fault=hang is left untried" in err
    assert set(bench.trials_by("fault")) == {"none", "abort"}


def test_a_node_that_keeps_dying_does_not_end_the_run(bench):
    # The first job is queued for a while. Every other one ends once its device is open.
    flapping = (
        'if ((n == 0)); then sleep 3; else "$@" < <(stdbuf -o0 head -c 400; sleep 0.3); exit 1; fi'
    )
    bench.run(*FEW, "--target", "cpu", *launcher(bench, flapping), "--runners", 2)
    assert_blameless(bench, 12)


def test_a_worker_that_is_cut_off_frees_the_device(bench):
    # The first connection stops carrying requests, but its far end never sees it close.
    far = 'setsid "$@" < <(setsid bash -c "stdbuf -o0 head -c 9000; exec sleep 90" <&3) & wait'
    cut = f"exec 3<&0; if ((n == 0)); then {far}; fi"
    errors = bench.run(*FEW, "--target", "cpu", "--timeout", 5, *launcher(bench, cut)).stderr
    assert "was silent for 10 s" in errors
    assert "another tune is using" in errors
    assert bench.stored() == 12
    for pid in bench.workers("--relay"):
        os.kill(pid, signal.SIGKILL)


def test_a_suspended_job_is_not_a_timeout(bench):
    process = bench.start(*SMALL_COPY, "--budget", 40, "--timeout", 3, "--launcher", "env")
    wait_until(bench.stored)
    runner = {**bench.workers("--relay"), **bench.workers()}
    stopped = [pid for pid, program in runner.items() if program == "tune-run"]
    for pid in stopped:
        os.kill(pid, signal.SIGSTOP)
    for pid in stopped:
        with pytest.raises(TimeoutExpired):
            process.wait(4 if pid == stopped[0] else 0.5)
        os.kill(pid, signal.SIGCONT)
    assert process.wait(120) == 0
    assert_blameless(bench, 40)


def test_a_runner_that_stays_in_the_queue_holds_nothing_up_and_is_withdrawn(bench):
    queue = "if ((n > 0)); then trap 'touch withdrawn; exit' TERM; sleep 600 & wait; fi"
    output = bench.json(*FEW, *launcher(bench, queue), "--runners", 2)
    assert sorted(runner["host"] or "" for runner in output["runners"]) == ["", os.uname().nodename]
    assert (bench.folder / "withdrawn").exists()
    assert_blameless(bench, 12)


def test_a_wait_in_the_queue_is_told_and_is_no_timeout(bench):
    queue = "echo job 7 is queued >&2; until [[ -e granted ]]; do sleep 0.1; done"
    process = bench.start(*FEW, "--timeout", 3, *launcher(bench, queue))
    assert "job 7 is queued" in process.stderr.readline()
    bench.write("granted", "")
    assert process.wait(120) == 0
    assert_blameless(bench, 12)


def test_sigterm_ends_a_wait_in_the_queue(bench):
    process = bench.start(*FEW, *launcher(bench, "sleep 600"))
    wait_until(lambda: starts(bench))
    process.terminate()
    assert process.wait(30) == 130


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGKILL])
def test_no_runner_outlives_the_run_and_a_rerun_continues(bench, stop):
    words = [*SMALL_COPY, "--launcher", "env", "--runners", 3]
    process = bench.start(*words, "--budget", 500)
    wait_until(lambda: bench.stored() > 5)
    process.send_signal(stop)
    assert process.wait(30) == (130 if stop == signal.SIGTERM else -stop)
    stored = bench.stored()
    assert_blameless(bench, stored)
    assert bench.tune(*words, "--budget", stored + 3)["reused"] == stored


@needs_two_cpus
def test_a_runner_on_another_kind_of_device_is_left_out(bench):
    cpu = min(os.sched_getaffinity(0))
    other = f'if ((n > 0)); then sleep 1; exec taskset -c {cpu} "$@"; fi'
    process = bench.start(*SMALL_COPY, "--budget", "5m", *launcher(bench, other), "--runners", 2)
    assert "1 threads" in next(line for line in process.stderr if "do not compare" in line)
    wait_until(bench.stored)
    process.terminate()
    assert "runners: 1 of 2 came" in process.communicate(timeout=30)[0]
    assert {trial["threads"] for trial in bench.json("trials")} != {1}


def test_a_compile_worker_with_other_tools_is_left_out(gpu):
    real = (gpu.bin / "../libexec/tiletune/ptxas").resolve()
    gpu.script("ptxas", f'[[ $1 == --version ]] && echo V12.0.1 || exec {real} "$@"')
    other = "if ((n > 0)); then sleep 1; export TUNE_PTXAS=$PWD/ptxas; fi"
    words = launcher(gpu, other, "--compile-launcher")
    process = gpu.start(*SMALL_COPY, "--budget", "5m", "--jobs", 2, *words)
    assert "ptxas 12.0.1" in next(line for line in process.stderr if "going on without" in line)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("echo no such partition >&2; echo exiting >&2; exit 1", "no such partition; exiting"),
        ("echo tiletune-worker 0.0.9-abc; exec cat", "is version 0.0.9-abc, but tune is"),
        ("sleep 600 & echo refused >&2; exit 255", "exit status 255: refused"),
        ("printf 'tiletune-worker 1\\r\\n'; exec cat", "ssh -T"),
        ('"$@" | sed -u "s/^/0: /"; exit', "add nothing to its output"),
    ],
)
@pytest.mark.parametrize("option", ["--launcher", "--compile-launcher"])
def test_a_launcher_that_does_not_work_is_named(bench, body, message, option):
    assert message in bench.refusal(*FEW, *launcher(bench, body, option), status=3)
    assert bench.stored() == 0


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        (["--launcher", "no-such-srun -u"], 3, "cannot start no-such-srun"),
        (["--launcher", "env", "--worker-dir", "/nowhere"], 3, "/nowhere/tune-run"),
        (["--launcher", " "], 2, "--launcher is empty"),
        (["--compile-launcher", "ssh 'host"], 2, "--compile-launcher: the quote ' is not closed"),
        (["--launcher", "sleep 600", "--db", "no/x.db"], 2, "its folder does not exist"),
        (["--runners", 0], 2, "--runners"),
        (["--launcher", "sleep 600", "--target", "cpu", "--set", "D9=1"], 2, "D9"),
    ],
)
def test_bad_options(bench, words, status, message):
    assert message in bench.refusal(*FEW, *words, status=status)


def test_several_runners_check_and_time_equal_code_once(bench):
    space = bench.space(parameters={"tile": [8, 16, 32], "unused": [0, 1, 2, 3]})
    words = [*space, "--launcher", "env", "--runners", 3]
    assert bench.tune("check", *words)["statuses"] == {"checked": 3, "duplicate": 9}
    output = bench.json(*words)
    assert output["results"][0]["statuses"] == {"ok": 3, "duplicate": 9}
    assert sum(runner["kernels"] for runner in output["runners"]) == 3
