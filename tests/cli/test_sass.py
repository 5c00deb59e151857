"""The machine code of the shipped defaults at their shipped sizes. Nothing here runs a kernel."""

import json
import math
import os
import re
import subprocess
from collections import Counter
from pathlib import Path

import pytest
from harness import BUILD, ROOT, needs_ptxas, settings

pytestmark = needs_ptxas

SPACES = ROOT / "search-spaces"
USER_CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
NVDISASM = USER_CACHE / "tiletune/nvdisasm/bin/nvdisasm"
needs_nvdisasm = pytest.mark.skipif(
    not NVDISASM.exists(), reason="no nvdisasm; scripts/setup.sh test installs it"
)

SM_REGISTERS = 65536
SM_SHARED_BYTES = {"sm_80": 164 * 1024, "sm_90": 228 * 1024}
LARGE = {"M": 4096, "N": 4096, "K": 4096, "T": "f16"}


def read_space(name):
    space = json.loads(re.sub(r"^\s*//.*", "", (SPACES / f"{name}.json").read_text(), flags=re.M))
    return {**space, **space.get("targets", {}).get("cuda", {})}


def evaluate(expression, values):
    """A space's expressions are Python, with a few functions of their own."""
    functions = {
        "bitwidth": lambda name: int(re.sub(r"\D", "", name)),
        "ceildiv": lambda a, b: -(-a // b),
        "divisors": lambda n: [d for d in range(1, n + 1) if n % d == 0],
    }
    return eval(expression, {**functions, **values})


def default_of(space, problem):
    """`problem` holds the GPU's limits too."""
    default = {}
    for name, value in space["default"].items():
        listed = space["parameters"][name]
        listed = evaluate(listed, problem) if isinstance(listed, str) else listed
        is_expression = isinstance(value, str) and not isinstance(listed[0], str)
        default[name] = evaluate(value, problem) if is_expression else value
        assert default[name] in listed
    return default


def render(path, values):
    def spell(match):
        value = evaluate(match[1], values)
        return value if isinstance(value, str) else json.dumps(value)

    return re.sub(r"\$\{(.*?)\}", spell, re.sub(r"^\s*//.*", "", path.read_text(), flags=re.M))


def compile_default(bench, name, problem, arch, *options, **pins):
    """What tune-compile prints. `tune` would first compute a reference, which takes minutes."""
    space = read_space(name)
    limits = {"has_wgmma": arch == "sm_90a"}
    values = {**problem, **default_of(space, {**problem, **limits}), **pins}
    spelled = {
        key: value if isinstance(value, str) else json.dumps(value) for key, value in values.items()
    }
    counts = bench.json("space", f"{name}.json", "--arch", arch, *settings(**spelled))
    assert counts["valid"] == 1
    sources = [space["payload"], space["schedule"], *space.get("libraries", [])]
    files = [
        bench.write(f"{i}.mlir", render(SPACES / path, values)) for i, path in enumerate(sources)
    ]
    done = bench.run(*files, "--target", "cuda", "--arch", arch, *options, program="tune-compile")
    assert "warning" not in done.stderr
    return done.stdout


def launches_of(bench, name, problem, arch="sm_90", **pins):
    pattern = (
        r"grid (\S+), block (\S+), .* (\d+) registers, (\d+) bytes spilled, (\d+) bytes shared"
    )
    keys = ["blocks", "threads", "registers", "spill_bytes", "shared_bytes"]
    found = re.findall(pattern, compile_default(bench, name, problem, arch, **pins))
    assert found
    return [
        {key: math.prod(map(int, text.split("x"))) for key, text in zip(keys, row, strict=True)}
        for row in found
    ]


def resident_blocks(launch, arch):
    """A thread's registers come in eights, and the driver takes 1 KiB of shared memory a block."""
    registers = math.ceil(launch["registers"] / 8) * 8 * launch["threads"]
    return min(SM_REGISTERS // registers, SM_SHARED_BYTES[arch] // (launch["shared_bytes"] + 1024))


def sass_of(bench, name, problem, arch="sm_90", **pins):
    ptx = compile_default(bench, name, problem, arch, "--emit", "asm", **pins)
    cubin = bench.folder / "kernel.cubin"
    ptxas = BUILD / "libexec/tiletune/ptxas"
    command = [ptxas, f"-arch={arch}", "-O3", "-v", bench.write("kernel.ptx", ptx), "-o", cubin]
    report = subprocess.run(command, check=True, capture_output=True, text=True).stderr
    assert "(C75" not in report
    assert set(re.findall(r"(\d+) bytes (?:stack frame|spill)", report)) == {"0"}
    return subprocess.check_output([NVDISASM, "--print-code", cubin], text=True)


def instructions_in(sass):
    """Without their predicates."""
    return re.findall(r"/\*[0-9a-f]{4,}\*/\s+(?:@\S+\s+)?(.*?)\s*;", sass)


def main_loop(sass, needed=("LDGSTS", "HMMA")):
    """The instructions of the innermost loop that has all of these."""
    loops = [
        sass[label.end() : branch.end()]
        for label in re.finditer(r"^(\.L\w+):", sass, re.M)
        for branch in re.finditer(rf"BRA .*\({re.escape(label[1])}\).*;", sass)
        if branch.start() > label.start()
    ]
    # ptxas moves the retries of a wait behind the kernel's end, from where they jump back.
    loops = [loop for loop in loops if all(name in loop for name in needed) and "EXIT" not in loop]
    return instructions_in(min(loops, key=len))


def opcodes(instructions):
    return Counter(re.match(r"\w+", instruction)[0] for instruction in instructions)


def fragment_copies(loop):
    """The instructions besides HMMA that read what an LDSM or HMMA has written."""
    fragments = set()
    # The second pass starts with what the loop carries.
    for _ in range(2):
        copies = []
        for instruction in loop:
            registers = [int(number) for number in re.findall(r"\bR(\d+)", instruction)]
            target = [registers.pop(0)] if re.match(r"\S+ R\d", instruction) else []
            if instruction.startswith(("LDSM", "HMMA")):
                fragments.update(range(target[0], target[0] + 4))
                continue
            if fragments.intersection(registers):
                copies.append(instruction)
            fragments.difference_update(target)
    return copies


@needs_nvdisasm
@pytest.mark.parametrize("arch", ["sm_80", "sm_90"])
@pytest.mark.parametrize(
    "pins", [{}, {"pack_n": 32, "blocks_per_sm": 2}], ids=["default", "eight-warps"]
)
def test_the_half_matmul_has_a_tight_main_loop_and_two_blocks_per_sm(bench, arch, pins):
    loop = main_loop(sass_of(bench, "matmul", LARGE, arch, **pins))
    counts = opcodes(loop)
    assert fragment_copies(loop) == []
    assert len(loop) <= 3.5 * counts["HMMA"]
    assert (counts["BAR"], counts["BRA"]) == (1, 1)
    (launch,) = launches_of(bench, "matmul", LARGE, arch, **pins)
    assert launch["spill_bytes"] == 0
    assert resident_blocks(launch, arch) >= 2


@needs_nvdisasm
@pytest.mark.parametrize("element", ["f16", "bf16"])
def test_the_hopper_matmul_keeps_a_group_of_products_in_flight(bench, element):
    sass = sass_of(bench, "matmul", {**LARGE, "T": element}, "sm_90a")
    loop = main_loop(sass, ["HGMMA"])
    counts = opcodes(loop)
    assert counts["HGMMA"] == sum("HGMMA.64x256x16" in line for line in loop) == 4
    assert len(loop) <= 15 * counts["HGMMA"]
    assert not counts.keys() & {"BAR", "R2UR", "MEMBAR"}
    assert [line.split()[-1] for line in loop if "WARPGROUP.DEPBAR" in line] == ["0x1"]
    assert "UTMASTG" in sass


@needs_nvdisasm
@pytest.mark.parametrize("element", ["f16", "bf16"])
def test_the_hopper_attention_overlaps_its_softmax_with_the_products(bench, element):
    problem = {**read_space("attention")["problems"][0], "T": element}
    loop = main_loop(sass_of(bench, "attention", problem, "sm_90a"), ["HGMMA"])
    counts = opcodes(loop)
    assert len(loop) <= 36 * counts["HGMMA"]
    assert not counts.keys() & {"STS", "STSM", "LDS", "LDSM"}
    last_wait = max(i for i, line in enumerate(loop) if "WARPGROUP.DEPBAR" in line)
    assert opcodes(loop[:last_wait])["MUFU"] >= 0.9 * counts["MUFU"]


SHIPPED = [
    pytest.param(path.stem, problem, id="-".join(map(str, [path.stem, *problem.values()])))
    for path in sorted(SPACES.glob("*.json"))
    for problem in read_space(path.stem)["problems"]
]


@pytest.mark.parametrize("arch", ["sm_80", "sm_90a"])
@pytest.mark.parametrize(("name", "problem"), SHIPPED)
def test_no_default_spills(bench, name, problem, arch):
    assert {launch["spill_bytes"] for launch in launches_of(bench, name, problem, arch)} == {0}


@pytest.mark.parametrize(
    "changes", [{"T": "f64"}, {"T": "f32"}, {"M": 4000, "N": 4008, "K": 4040}], ids=str
)
def test_the_large_matmul_does_not_spill_at_other_types_and_sizes(bench, changes):
    (launch,) = launches_of(bench, "matmul", {**LARGE, **changes})
    assert launch["spill_bytes"] == 0


def test_a_long_k_with_few_tiles_is_split_to_fill_the_gpu(bench):
    parts, _ = launches_of(bench, "matmul", {"M": 128, "N": 128, "K": 65536, "T": "f16"})
    assert parts["blocks"] >= 128


@needs_nvdisasm
def test_a_reduction_is_unrolled_as_its_schedule_says_and_takes_maxima_natively(bench):
    problem = {"D0": 8192, "D1": 8192, "AXIS": 1, "OP": "max", "T": "f32"}
    code = instructions_in(sass_of(bench, "reduce", problem, unroll=4))
    assert opcodes(code)["LDG"] == 4
    assert any(instruction.startswith("FMNMX.NAN") for instruction in code)
    assert "FSETP" not in opcodes(code)
