"""Exports of a damaged database, and of names that C has other uses for."""

import pytest
from harness import COPY
from test_export import STRICT, command

DAMAGE = [
    "UPDATE kernels SET code = CAST(substr(code, 1, 100) || x'cc' || substr(code, 102) AS BLOB)",
    "UPDATE kernels SET workspace_bytes = workspace_bytes + 64",
    "UPDATE kernels SET launches = '[{'",
    "DELETE FROM kernels",
]


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_kernel_is_neither_exported_nor_a_baseline_until_it_is_tuned_again(bench, damage):
    space = [*bench.space(COPY, parameters={"tile": [8]}), "--target", "cpu"]
    export = ["export", "k", "--format", "library", "-o", "out"]
    bench.run(*space)
    intact = bench.sql("SELECT * FROM kernels")
    bench.sql(damage)
    for words in [export, ["regress", *space]]:
        assert "tune.db is damaged: a stored kernel no longer matches" in bench.refusal(*words)
    assert not (bench.folder / "out").exists()
    bench.run(*space, "--retry", "ok")
    assert bench.sql("SELECT * FROM kernels") == intact
    bench.run(*export)


@pytest.mark.parametrize("name", ["features", "stdint", "string"])
def test_names_of_the_c_librarys_headers_and_macros_compile(bench, name):
    problem = {"EOF": 1, "INT8_MAX": 2, "CLOCKS_PER_SEC": 3, "defined": 4}
    space = bench.space(COPY, name=name, parameters={"tile": [8]}, problems=[problem])
    bench.run(*space, "--target", "cpu")
    bench.run("export", name, "--format", "library", "-o", "out")
    main = f"""#include <stdio.h>
    #include <stdint.h>
    #include <string.h>
    #include <time.h>
    #include "{name}.h"
    int main(void) {{
      const {name}_problem tuned = {{1, 2, 3, 4}}, other = {{0, 2, 3, 4}};
      const int64_t bytes = {name}_workspace_bytes(&tuned);
      printf("%d %d %d %zu", (int)bytes, (int){name}_workspace_bytes(&other), EOF, strlen("ab"));
    }}"""
    sources = [bench.write("main.c", main), f"out/{name}.c"]
    command(bench, "cc", *STRICT, "-Iout", *sources, "-pthread", "-lm", "-o", "main")
    assert command(bench, "./main") == "0 -1 -1 2"
    command(bench, "c++", "-Wall", "-Werror", "-Iout", "-fsyntax-only", "-xc++", "main.c")
