"""How the programs are put together."""

import re
import subprocess
from collections import Counter
from pathlib import Path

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
    """The folders' namespaces are inline, so the name would be ambiguous."""
    definitions = Counter()
    for header in library_sources():
        text = (ROOT / header).read_text() if header.suffix == ".h" else ""
        namespace = "".join(
            re.findall(r"^namespace (tiletune(?:::(?!inline)\w+)?)", text, re.M)[:1]
        )
        names = re.findall(r"^(?:class|struct|enum class) (\w+)[^;\n]*{", text, re.M)
        definitions.update(f"{namespace}::{name}" for name in names)
    assert "tiletune::Kernel" in definitions
    assert [name for name, count in definitions.items() if count > 1] == []


def read_layers():
    """What ARCHITECTURE.md lets each folder include, itself among them."""
    text = (ROOT / "ARCHITECTURE.md").read_text()
    rows = re.findall(r"^\| `([a-z/]+)` \|[^|]*\|([^|]*)\|$", text, re.M)
    allowed = {}
    for folder, column in rows:
        # A folder comes after those that it uses, so there can be no cycle.
        allowed[folder] = {folder}.union(*(allowed[used] for used in re.findall("`(.*?)`", column)))
    return allowed


def folder_of(path):
    return re.sub("^(tuner/cli|results)/.*", r"\1", str(path.parent))


def library_sources():
    folders = ["core", "python", "report", "results", "runtime", "transforms", "tuner"]
    paths = [path for folder in folders for path in (ROOT / folder).rglob("*")]
    return [path.relative_to(ROOT) for path in paths if path.suffix in {".h", ".cpp"}]


def test_the_includes_follow_the_table_of_folders():
    allowed = read_layers()
    assert {folder_of(path) for path in library_sources()} == allowed.keys()
    against = [
        f"{path} includes {name}"
        for path in library_sources()
        for name in re.findall(r'#include "(.*)"', (ROOT / path).read_text())
        if (ROOT / name).exists() and folder_of(Path(name)) not in allowed[folder_of(path)]
    ]
    assert against == []


def test_each_folder_has_its_namespace():
    for path in library_sources():
        own = "::inline " + folder_of(path).replace("/", "_")
        for name in re.findall(r"^namespace tiletune(.*) {", (ROOT / path).read_text(), re.M):
            assert name in {
                own,
                "::kernels",
                "::ops",
                "::hostbuild",
                "::accesshooks",
                "::fusion",
            }, path


def test_the_files_that_the_manual_names_exist():
    pattern = r"`((?:core|report|results|runtime|scripts|tests|transforms|tuner)/[\w/.-]*)"
    pages = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]
    names = {name for page in pages for name in re.findall(pattern, page.read_text())}
    assert "tuner/Tuner.h" in names
    assert [name for name in names if not (ROOT / name).exists()] == []
