"""`tune export`: schedules, libraries and Google Benchmark's JSON."""

import json
import re
import resource
import shutil
import subprocess
from pathlib import Path

import pytest
from harness import CACHE, COPY, ROOT, SANITIZED, settings

STRICT = ["-std=c11", "-O2", "-Wall", "-Wextra", "-Werror"]
# A program that loads the stand-in driver needs what that was built with.
SANITIZERS = f"-fsanitize=address,undefined {CACHE.get('CMAKE_EXE_LINKER_FLAGS_SANITIZE')}".split()


def command(bench, *words):
    done = subprocess.run(words, cwd=bench.folder, env=bench.env, text=True, capture_output=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def link_and_run(bench, main):
    (library,) = (bench.folder / "out").glob("*.c")
    flags = STRICT + (SANITIZERS if SANITIZED else [])
    command(bench, "cc", *flags, "-Iout", main, library, "-pthread", "-lm", "-ldl", "-o", "main")
    return command(bench, "./main")


@pytest.mark.parametrize("space", ["examples/knobs.json", "examples/pack-matmul.json"])
def test_stock_mlir_opt_applies_an_exported_schedule(bench, space):
    name = bench.json("--space", space, "--target", "cpu", "--budget", 2)["space"]
    assert not bench.run("export", name, "--format", "schedule", "-o", "s.mlir").stderr
    text = (bench.folder / "s.mlir").read_text()
    assert "${" not in text
    option = text.partition("mlir-opt FILE ")[2].split()[0]
    applied = command(bench, shutil.which("mlir-opt-22") or "mlir-opt", "s.mlir", option)
    assert applied.count("linalg.pack ") + applied.count("scf.for") > 0
    assert "scf.for" not in text


def test_a_schedule_says_that_it_needs_our_ops_and_is_for_one_problem(bench):
    for size in (8, 16):
        bench.run("--space", "transpose.json", "--budget", 1, *settings(D0=size, D1=8))
    export = ["export", "transpose", "--format", "schedule", "-o", "s.mlir"]
    assert "2 winners match" in bench.refusal(*export)
    assert "needs tiletune's own ops" in bench.run(*export, "--set", "D0=16").stderr
    scheduled = bench.run("s.mlir", "--emit", "scheduled", program="tune-compile").stdout
    assert "vector.shuffle" in scheduled


def test_the_example_program_runs_each_tuned_size(bench):
    for m, n, k in [(37, 200, 50), (1, 1, 1)]:
        bench.run("--space", "matmul.json", "--budget", 1, *settings(M=m, N=n, K=k))
    bench.run("export", "matmul", "--format", "library", "-o", "out")
    assert link_and_run(bench, ROOT / "docs/examples/matmul.c").splitlines() == [
        "37x200x50: status 0, 0 wrong",
        "1x1x1: status 0, 0 wrong",
    ]
    assert "LLVM" not in command(bench, "readelf", "--dynamic", "main")


def test_a_library_can_be_unloaded_while_its_threads_spin(bench):
    bench.run("--space", "copy3d.json", "--budget", 1, *settings(D0=8, D1=8, D2=64))
    bench.run("export", "copy3d", "--format", "library", "-o", "out")
    command(
        bench,
        "cc",
        *STRICT,
        "-DTILETUNE_THREADS=3",
        "-fPIC",
        "-shared",
        "out/copy3d.c",
        "-o",
        "k.so",
    )
    main = """#include "copy3d.h"
    #include <dlfcn.h>
    #include <unistd.h>
    int main(void) {
      static _Alignas(64) short in[4096] = {[4095] = 7}, out[4096];
      void *library = dlopen("./k.so", RTLD_NOW);
      __typeof__(copy3d_run) *run = dlsym(library, "copy3d_run");
      int status = run(&(copy3d_problem){8, 8, 64, "f16"}, (void *[]){in, out}, NULL);
      return dlclose(library) || usleep(50000) || status || out[4095] != 7;
    }"""
    command(bench, "cc", "-Iout", bench.write("main.c", main), "-ldl", "-o", "main")
    command(bench, "./main")


def test_users_text_stays_text_and_bad_calls_get_a_status(bench):
    nasty = 'a"); */ ??/\\\n@NAME@ é'
    payload = """func.func @f(%x: f32, %a: memref<20xf32>, %b: memref<20xbf16>) {
      linalg.map ins(%a : memref<20xf32>) outs(%b : memref<20xbf16>) (%e: f32, %o: bf16) {
        %t = math.tanh %e : f32
        %s = arith.mulf %t, %x : f32
        %r = arith.truncf %s : f32 to bf16
        linalg.yield %r : bf16
      }
      return
    }"""
    bench.run(*bench.space(payload, None, name="9 */ k", problems=[{"double": nasty, "x": 0.1}]))
    bench.run("export", "9 */ k", "--format", "library", "-o", "out")
    main = """#include "k9____k.h"
    #include <stdio.h>
    int main(void) {
      static _Alignas(64) float a[21] = {0.5f};
      static _Alignas(64) unsigned short b[20];
      float x = 3;
      k9____k_problem other = {"other", 0.1};
      printf("%d %d %d ", k9____k_run(k9____k_tuned(0), (void *[]){&x, a, b}, NULL),
             k9____k_run(k9____k_tuned(0), (void *[]){&x, a + 1, b}, NULL),
             k9____k_run(&other, (void *[]){&x, a, b}, NULL));
      printf("%x %s", b[0], k9____k_tuned(0)->double_);
    }"""
    # 3 * tanh(0.5) is 1.386, or 3fb1 in bf16.
    assert link_and_run(bench, bench.write("main.c", main)) == f"0 -2 -1 3fb1 {nasty}"


COPY_STATUS = """#include "k.h"
#include <stdio.h>
int main(void) {
  static _Alignas(64) float in[4096] = {[4095] = 7}, out[4096];
  int status = k_run(k_tuned(0), (void *[]){in, out}, NULL);
  printf("%d %g", status, out[4095]);
}"""


def exported_needs(bench, name):
    bench.run("export", name, "--format", "library", "-o", "out")
    header = (bench.folder / "out" / f"{name}.h").read_text()
    return " ".join(re.search(r"Needs:(.*?)Measured:", header, re.DOTALL)[1].split())


def test_a_library_tests_the_cpu_for_the_instruction_sets_of_its_architecture(bench):
    main = bench.write("main.c", COPY_STATUS)
    bench.run(*bench.space(parameters={"tile": [8]}), "--arch", "x86-64-v2")
    needs = exported_needs(bench, "k")
    assert "sse4.2" in needs
    assert "avx" not in needs
    assert link_and_run(bench, main) == "0 7"

    def retarget(arch):
        bench.sql(f"UPDATE studies SET recipe = json_set(recipe, '$.machine.arch', '{arch}')")
        return exported_needs(bench, "k")

    # No CPU that has AVX-512 has XOP, so at least one of these two is a wrong machine.
    flags = set(Path("/proc/cpuinfo").read_text().split())
    for arch, feature, flag in [
        ("bdver4", "xop", "xop"),
        ("sapphirerapids", "avx512fp16", "avx512_fp16"),
    ]:
        needs = retarget(arch)
        assert feature in needs
        assert not re.search("sgx|pconfig|amx", needs)
        if flag not in flags:
            assert link_and_run(bench, main) == "-3 0"


def test_tuning_for_an_architecture_that_this_cpu_lacks_says_so(bench):
    space = [*bench.space(parameters={"tile": [8]}), "--target", "cpu"]
    assert "lacks" not in bench.run(*space, "--arch", "x86-64-v2").stderr
    has_xop = "xop" in Path("/proc/cpuinfo").read_text().split()
    arch, feature = ("sapphirerapids", "avx512f") if has_xop else ("bdver4", "xop")
    _, warning = bench.start(*space, "--arch", arch).communicate()
    assert re.search(f"code for {arch} may use .*{feature}.*, which this CPU lacks", warning)


COLUMN_SUMS = ROOT / "tests/gpu/files/column-sums.c"


def export_column_sums(gpu, *options):
    problem = settings(D0=1100, D1=8, AXIS=0, OP="sum", splits=4)
    gpu.run("--space", "reduce.json", "--budget", 1, *problem, *options)
    return exported_needs(gpu, "reduce")


def test_a_cuda_library_finds_its_context_from_any_thread(gpu):
    export_column_sums(gpu)
    assert link_and_run(gpu, COLUMN_SUMS).count("status 0, 0 wrong, context kept") == 5
    for setting in ["gpus=2", "gpus=2 pool-memory=1"]:
        gpu.env["STAND_IN"] = setting
        assert command(gpu, "./main", "1").count("status 0, 0 wrong, context kept") == 5


@pytest.mark.parametrize(("setting", "contexts"), [("", 2), ("managed-memory=1", 3)])
def test_managed_memory_does_not_move_a_call_off_the_current_gpu(gpu, setting, contexts):
    export_column_sums(gpu)
    link_and_run(gpu, COLUMN_SUMS)
    gpu.env["STAND_IN"] = "gpus=2 " + setting
    (gpu.folder / "calls.log").unlink()
    command(gpu, "./main", "1")
    assert (gpu.folder / "calls.log").read_text().count("cuModuleLoadData") == contexts


def test_a_cuda_library_names_its_needs_and_refuses_a_machine_without_them(gpu):
    gpu.env["STAND_IN"] = "capability=86"
    needs = export_column_sums(gpu)
    ptxas = re.search(r"ptxas ((\d+)[\d.]+)", gpu.json("best")[0]["toolchain"])
    assert "compute capability 8.6 or a later 8.x" in needs
    assert f"ptxas {ptxas[1]}, a driver for CUDA {ptxas[2]} (release" in needs
    gpu.env["STAND_IN"] = "capability=89"
    link_and_run(gpu, COLUMN_SUMS)
    for setting in [
        "capability=80",
        "capability=90",
        f"capability=86 version={int(ptxas[2]) * 1000 - 920}",
        "capability=86 cuInit=34",
        "capability=86 cuInit=100",
        "capability=86 missing-cuCtxGetId=1",
        "capability=86 cuModuleLoadData=200",
    ]:
        gpu.env["STAND_IN"] = setting
        assert command(gpu, "./main", "status") == "-3\n", setting
    # This one is no driver at all.
    gpu.env["LD_LIBRARY_PATH"] = str(gpu.folder)
    command(gpu, "cc", "-shared", gpu.write("empty.c", "int empty;"), "-o", "libcuda.so.1")
    assert command(gpu, "./main", "status") == "-3\n"


def test_a_library_for_one_chip_alone_refuses_a_later_one(gpu):
    assert "capability 9.0, and" in export_column_sums(gpu, "--arch", "sm_90a")
    link_and_run(gpu, COLUMN_SUMS)
    gpu.env["STAND_IN"] = "capability=91"
    assert command(gpu, "./main", "status") == "-3\n"


def test_benchmark_json_has_each_sample_and_the_median(bench):
    best = bench.tune(*bench.space(parameters={"tile": [8, 16]}), "--threads", 1)["best"]
    runs = json.loads(bench.run("export", "k", "--format", "benchmark").stdout)["benchmarks"]
    samples = bench.json("show", best["id"])["samples"][-1]["times_us"]
    assert [run["real_time"] for run in runs if run["run_type"] == "iteration"] == samples
    assert {run["run_name"] for run in runs} == {"k/cpu/cold/threads:1"}
    (median,) = (run for run in runs if run.get("aggregate_name") == "median")
    assert (median["real_time"], median["time_unit"]) == (best["time_us"], "us")


@pytest.mark.parametrize("kind", ["schedule", "library", "csv", "benchmark"])
def test_a_failed_export_leaves_what_was_there(bench, kind):
    export = ["export", "k", "--format", kind, "-o", "out" if kind == "library" else "out/k.c"]
    assert "start with `tune --space" in bench.refusal(*export, status=1)
    bench.run(*bench.space(COPY, parameters={"tile": [8, 16]}))
    bench.sql("PRAGMA journal_mode = DELETE")
    bench.write("out/k.c", "old")

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (300, 300))

    assert "cannot write" in bench.refusal(*export, status=3, preexec_fn=limit)
    assert {path.name: path.read_text() for path in (bench.folder / "out").iterdir()} == {
        "k.c": "old"
    }
