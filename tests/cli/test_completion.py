"""Bash completion."""

import re
import subprocess

import pytest
from harness import ROOT

DRIVER = """source "$1" && shift
COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
$(complete -p tune | cut -d' ' -f3)
for word in "${COMPREPLY[@]}"; do echo "$word"; done"""


@pytest.fixture
def complete(bench):
    bench.write("my space.json", "{}")
    bench.write("more/tune.db", "")

    def offers(*words, program=bench.bin / "tune"):
        command = ["bash", "-c", DRIVER, "bash", ROOT / "packaging/completion.bash", program]
        done = subprocess.run([*command, *words], cwd=bench.folder, capture_output=True, text=True)
        assert (done.returncode, done.stderr) == (0, "")
        return set(done.stdout.splitlines())

    return offers


def test_commands(complete):
    assert complete("re") == {"regress", "replay", "report"}
    assert all(re.fullmatch("[a-z-]+", word) for word in complete(""))


def test_each_commands_options_are_those_that_it_takes(bench, complete):
    for command in [[], *([name] for name in complete(""))]:
        listed = re.findall(
            r"^ {2,10}(?:-\w, *)?(--[\w-]+)", bench.run(*command, "-h").stdout, re.M
        )
        assert complete(*command, "--") == set(listed) > {"--help"}
    assert complete("export", "-") >= {"-o", "--output"}
    assert complete("--json", "--stra") == {"--strategy"}
    assert complete("best", "--stra") == set()


def test_enumerated_values(complete):
    assert complete("--target", "c") == {"cpu", "cuda"}
    assert complete("--cache", "=") == {"cold", "warm"}
    assert complete("--cache", "=", "w") == {"warm"}
    assert complete("export", "k", "--format", "l") == {"library"}
    assert complete("best", "--format", "") == {"table", "json", "csv"}
    assert complete("--seed", "") == complete("--set", "T", "=", "m") == set()


def test_spaces_and_files(complete):
    assert complete("--space", "cop") == complete("check", "--json", "cop") == {"copy3d.json"}
    assert complete("space", "my") == complete("import", "my\\ s") == {"my space.json"}
    assert complete("best", "cop") == {"copy3d"}
    assert complete("best", "--db", "more/") == {"more/tune.db"}
    assert complete("show", "1", "--repro", "m") == {"more"}


def test_a_program_that_is_missing_has_nothing_to_offer(complete):
    assert complete("", program="absent/tune") == set()
