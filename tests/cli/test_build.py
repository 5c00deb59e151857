"""How the programs are put together."""

import re
import subprocess
from collections import Counter

import pytest
from harness import BUILD, ROOT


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


def test_no_two_headers_define_a_class_of_the_same_name():
    """The linker would silently take one class's inline members for the other's."""
    definitions = Counter()
    for folder in ["core", "report", "results", "runtime", "transforms", "tuner"]:
        for header in (ROOT / folder).rglob("*.h"):
            text = header.read_text()
            namespace = "".join(re.findall(r"^namespace (tiletune\S*) {", text, re.M)[:1])
            names = re.findall(r"^(?:class|struct|enum class) (\w+)[^;\n]*{", text, re.M)
            definitions.update(f"{namespace}::{name}" for name in names)
    assert "tiletune::Kernel" in definitions
    assert [name for name, count in definitions.items() if count > 1] == []
