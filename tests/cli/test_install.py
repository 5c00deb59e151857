"""`cmake --install`, and what a user does with the prefix after moving it."""

import os
import re
import shutil
import subprocess

import pytest
from harness import BUILD, CACHE, COPY, ROOT, SMALL_COPY, needs_ptxas


def cmake(*words):
    done = subprocess.run([CACHE["CMAKE_COMMAND"], *words], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("install")
    cmake("--install", BUILD, "--prefix", folder / "first place")
    yield (folder / "first place").rename(folder / "second place")
    shutil.rmtree(folder)


@pytest.fixture
def installed(bench, prefix):
    """A bench that reaches `tune` through a link, with no worker beside it."""
    bench.bin = bench.folder / "links"
    bench.bin.mkdir()
    (bench.bin / "tune").symlink_to(prefix / "bin/tune")
    return bench


def test_it_holds_what_it_should_and_nothing_of_the_tests_or_of_nvidia(prefix):
    assert {path.name for path in prefix.glob("bin/*")} == {"tune", "tune-compile", "tune-run"}
    for name in [
        "bash-completion/completions/tune",
        "tiletune/space.schema.json",
        "doc/tiletune/LICENSE",
        "doc/tiletune/NOTICE",
        "doc/tiletune/docs/installing.md",
    ]:
        assert (prefix / "share" / name).is_file()
    for path in prefix.rglob("*"):
        assert not re.search("libcuda|ptxas|libdevice", path.name)
        assert path.resolve().is_relative_to(prefix)


@pytest.mark.parametrize("program", ["tune", "tune-compile", "tune-run"])
def test_each_program_has_the_projects_version(bench, prefix, program):
    bench.bin = prefix / "bin"
    assert bench.run("--version", program=program).stdout == CACHE["CMAKE_PROJECT_VERSION"] + "\n"


def test_each_link_in_the_installed_manual_leads_to_a_file(prefix):
    links = [
        page.parent / target
        for page in (prefix / "share/doc/tiletune").rglob("*.md")
        for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    ]
    assert any("search-spaces" in str(link) for link in links)
    assert [link for link in links if not link.exists()] == []


def test_the_package_answers_a_request_for_an_earlier_minor_version(bench, prefix):
    major = CACHE["CMAKE_PROJECT_VERSION_MAJOR"]
    script = f"""set(PACKAGE_FIND_VERSION {major}.0)
      set(PACKAGE_FIND_VERSION_MAJOR {major})
      set(PACKAGE_FIND_VERSION_MINOR 0)
      include("{prefix}/lib/cmake/tiletune/tiletune-config-version.cmake")
      if(NOT PACKAGE_VERSION_COMPATIBLE)
        message(FATAL_ERROR "refused")
      endif()"""
    cmake("-P", bench.write("request.cmake", script))


def test_the_licences_of_what_is_compiled_in_come_along(prefix):
    texts = "".join(path.read_text() for path in prefix.glob("share/doc/tiletune/third-party/*"))
    for words in ["LLVM Exceptions", "Boost Software License", "Mozilla Public License", "Lohmann"]:
        assert words in texts


def test_a_file_of_no_package_has_no_licence(bench):
    script = [ROOT / "packaging/licences.sh", bench.folder / "licences"]
    stray = str(bench.write("libstray.a", ""))
    done = subprocess.run(script, input=stray + "\n", capture_output=True, text=True)
    assert done.returncode == 1
    assert f"no licence was found for {stray}" in done.stderr


@pytest.fixture(scope="module")
def examples(prefix, tmp_path_factory):
    """The build folder of the installed examples, as an outside project."""
    project = tmp_path_factory.mktemp("outside") / "project"
    shutil.copytree(prefix / "share/doc/tiletune/docs/examples", project)
    with (project / "CMakeLists.txt").open("a") as file:
        file.write("add_executable(by-source-name LookUp.cpp)\n")
        file.write("target_link_libraries(by-source-name tiletune-tuner)\n")
    # The flags carry the sanitizers, where the library was built with them.
    names = ["CMAKE_CXX_COMPILER", "CMAKE_BUILD_TYPE", "CMAKE_CXX_FLAGS"]
    kind = CACHE["CMAKE_BUILD_TYPE"].upper()
    names += {f"CMAKE_CXX_FLAGS_{kind}", f"CMAKE_EXE_LINKER_FLAGS_{kind}"} & CACHE.keys()
    same = [f"-D{name}={CACHE[name]}" for name in names]
    same += ["-G", CACHE["CMAKE_GENERATOR"], "-DCMAKE_MAKE_PROGRAM=" + CACHE["CMAKE_MAKE_PROGRAM"]]
    cmake("-S", project, "-B", project / "build", f"-DCMAKE_PREFIX_PATH={prefix}", *same)
    cmake("--build", project / "build")
    return project / "build"


def test_an_outside_project_tunes_cancels_tunes_again_and_runs_the_winner(bench, examples):
    bench.bin = examples / "bin"
    done = bench.run("tune.db", program="tune-and-run")
    first, second, third = done.stdout.splitlines()
    assert first == "cancelled the first run"
    assert re.fullmatch(r"\d+ trials, [1-9]\d* from the first run; the best is tile=\d+", second)
    assert third == "the winner's sums are right"
    assert done.stderr == ""


def test_it_tunes_and_an_outside_project_looks_the_winner_up(installed, examples):
    best = installed.tune(*SMALL_COPY, "--target", "cpu", "--budget", 2)["best"]
    installed.bin = examples
    for program in ["bin/look-up", "by-source-name"]:
        exact = installed.run("tune.db", "copy3d", "D0=8", "T=f16", program=program).stdout
        assert f"tile_1={best['config']['tile_1']} " in exact
        assert "inexact" not in exact
        assert "(inexact)" in installed.run("tune.db", "copy3d", "D0=9", program=program).stdout


def test_each_header_of_an_earlier_release_is_still_installed(prefix):
    earlier = """core/Error core/Json core/Kernel core/Outcome core/Protocol core/Signature
      core/Statistics core/Target core/Time core/Value results/Records tuner/Lookup
      tuner/expression/Expression tuner/space/Choices tuner/space/Formula tuner/space/Problem
      tuner/space/Space tuner/space/SpaceFile tuner/space/Template"""
    root = prefix / "include/tiletune"
    needed = {name + ".h" for name in earlier.split()}
    for header in root.rglob("*.h"):
        needed.update(re.findall(r'#include "(.*)"', header.read_text()))
    assert [name for name in needed if not (root / name).is_file()] == []


@pytest.mark.parametrize("header", ["tuner/Lookup.h", "tuner/Tuner.h"])
def test_the_public_headers_need_only_the_standard_library(prefix, header):
    compiler = [CACHE["CMAKE_CXX_COMPILER"], "-std=c++20", "-M", "-xc++", "-I.", header]
    headers = subprocess.check_output(compiler, cwd=prefix / "include/tiletune", text=True)
    assert "core/Value.h" in headers
    assert not re.search("/(fmt|nlohmann|SQLiteCpp|Eigen|boost|llvm|mlir)/", headers)


@needs_ptxas
@pytest.mark.parametrize(
    ("finds_ptxas", "finds_libdevice"),
    [
        ("CUDA_HOME", "CUDA_HOME"),
        ("CUDA_PATH", "CUDA_PATH"),
        ("PATH", "PATH"),
        ("PATH", "CUDA_HOME"),
    ],
)
def test_it_uses_the_users_toolkit(installed, finds_ptxas, finds_libdevice):
    real = BUILD / "libexec/tiletune"
    wrapper = f'#!/bin/sh\n: >"$0.ran"\nexec "{real}/ptxas" "$@"\n'
    ptxas = installed.write(f"my {finds_ptxas}/bin/ptxas", wrapper)
    ptxas.chmod(0o755)
    libdevice = installed.write(f"my {finds_libdevice}/nvvm/libdevice/libdevice.10.bc", "broken")
    installed.env.pop("TUNE_PTXAS", None)
    for name in ["CUDA_HOME", "CUDA_PATH"]:
        installed.env[name] = str(installed.folder / f"my {name}")
    installed.env["PATH"] = f"{installed.folder}/my PATH/bin:{os.environ['PATH']}"

    installed.run("init", installed.write("exp.mlir", COPY.replace("linalg.copy", "linalg.exp")))
    check = ["check", "exp.json", "--target", "cuda", "--budget", 1]
    assert f"my {finds_libdevice}" in installed.refusal(*check, status=3)
    shutil.copy(real / "libdevice.10.bc", libdevice)
    assert installed.tune(*check)["statuses"] == {"checked": 1}
    assert ptxas.with_suffix(".ran").exists()
