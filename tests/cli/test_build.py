"""How the programs are put together."""

import re
import subprocess
from collections import Counter

import pytest
from harness import BUILD


def read_elf(option, program):
    return subprocess.check_output(["readelf", option, BUILD / "bin" / program], text=True)


def test_tune_links_neither_mlir_nor_cuda_and_the_runner_loads_the_driver_late():
    assert not re.search("LLVM|MLIR|cuda", read_elf("--dynamic", "tune"))
    assert "cuda" not in read_elf("--dynamic", "tune-run")


@pytest.mark.parametrize("program", ["tune", "tune-compile", "tune-run"])
def test_no_unwind_entry_hides_another(program):
    """If two start at one address, an exception that passes there ends the program."""
    starts = Counter(re.findall(r"FDE .* pc=(\w+)\.\.", read_elf("--debug-dump=frames", program)))
    if program == "tune-compile" and "libMLIR" not in read_elf("--dynamic", program):
        # MLIR's archives have such entries, but no exception passes through MLIR.
        ours = re.findall(r": (\w+) +\w+ FUNC .*tiletune", read_elf("-sW", program))
        starts = {address: starts[address] for address in ours}
    assert max(starts.values()) == 1
