"""build.py CASES WORK: writes the outside kernels into CASES. CUTLASS's programs are kept in WORK."""

import hashlib
import json
import re
import subprocess
import sys
import sysconfig
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import triton_cases
from cases import Case, small_integers

PACKAGES = Path(sysconfig.get_paths()["purelib"])
SOURCE = Path(__file__).with_name("cutlass_gemm.cu")


def cutlass_case(work: Path, ping_pong: bool) -> Case:
    folder = work / f"{hashlib.sha256(SOURCE.read_bytes()).hexdigest()[:12]}-{ping_pong:d}"
    folder.mkdir(parents=True, exist_ok=True)
    toolkit = PACKAGES / "nvidia/cu13"
    if not (folder / "gemm").exists():
        command = [
            *(toolkit / "bin/nvcc", "-std=c++17", "-O1", "-DNDEBUG", "--expt-relaxed-constexpr"),
            *("-gencode=arch=compute_90a,code=compute_90a", "--keep", f"-DPING_PONG={ping_pong:d}"),
            *("-DCUTLASS_ENABLE_DIRECT_CUDA_DRIVER_CALL", f"-L{toolkit}/lib"),
            *(f"-I{PACKAGES}/cutlass_library/source/include", SOURCE, "-o", "gemm"),
        ]
        subprocess.run(list(map(str, command)), cwd=folder, check=True)
    m, n, k = 328, 296, 392
    a, b = small_integers(7, np.float16, m, k), small_integers(8, np.float16, k, n)
    launch = json.loads(subprocess.check_output([folder / "gemm", str(m), str(n), str(k)]))
    # CUTLASS gives the cluster's size at the launch, and run-ptx finds it in the kernel.
    ptx = (folder / "cutlass_gemm.ptx").read_text()
    ptx = re.sub(r"^\.minnctapersm", r".reqnctapercluster 2, 1, 1\n\g<0>", ptx, flags=re.M)
    return Case(ptx, **launch, inputs=[a, b], expected=(a.astype("f8") @ b).astype("f2"))


def main() -> None:
    cases, work = map(Path, sys.argv[1:])
    for name, case in triton_cases.all_cases():
        case.write(cases / f"triton-{name}")
    with ThreadPoolExecutor() as pool:
        built = pool.map(lambda ping_pong: cutlass_case(work, ping_pong), (False, True))
        for name, case in zip(("cooperative", "ping-pong"), built, strict=True):
            case.write(cases / f"cutlass-{name}")


if __name__ == "__main__":
    main()
