"""Times PyTorch on the problems of the winners in a file of `tune best --json`.

It prints JSON: for each winner's id, PyTorch's median time in microseconds from a cold L2 cache.
The peer of a payload from framework/ is torch.compile, and that of a shipped space is eager PyTorch.
Of several peers, as for attention and the linear layers, the fastest counts.
It exits with status 77 if there is no PyTorch with a GPU.
"""

import json
import statistics
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

try:
    import torch
    import torch_functions
except ImportError:
    sys.exit(77)

TYPES = {"f16": torch.float16, "bf16": torch.bfloat16, "f32": torch.float32}


def peer_of(space: str, problem: dict[str, Any]) -> Callable[[], object] | None:
    def random(*names: str) -> torch.Tensor:
        shape = [problem[name] for name in names]
        return torch.rand(shape, dtype=TYPES[problem["T"]], device="cuda") * 2 - 1

    if space in torch_functions.FUNCTIONS:
        compiled = torch.compile(torch_functions.FUNCTIONS[space][0], dynamic=False)
        inputs = torch_functions.inputs_of(space, "cuda")
        return lambda: compiled(*inputs)
    if problem.get("T") not in TYPES:
        return None
    if space == "copy3d":
        source, target = random("D0", "D1", "D2"), random("D0", "D1", "D2")
        return lambda: target.copy_(source)
    if space == "transpose":
        source, target = random("D0", "D1"), random("D1", "D0")
        return lambda: target.copy_(source.t())
    if space == "pad":
        source = random("D0", "D1")
        return lambda: torch.nn.functional.pad(source, (problem["LOW"], problem["HIGH"]) * 2)
    if space == "reduce":
        source = random("D0", "D1")
        reduction = torch.sum if problem["OP"] == "sum" else torch.amax
        return lambda: reduction(source, problem["AXIS"])
    if space == "matmul":
        # PyTorch's result has the operands' type, where the winner's is always f32.
        left, right, result = random("M", "K"), random("K", "N"), random("M", "N")
        return lambda: result.addmm_(left, right)
    return None


def attention_peers(problem: dict[str, Any]) -> list[Callable[[], object]]:
    from torch.nn.attention import SDPBackend, sdpa_kernel

    q, k, v = (
        torch.randn([problem[n] for n in names.split()], dtype=TYPES[problem["T"]], device="cuda")
        for names in ("B H S D", "B HKV L D", "B HKV L D")
    )

    def attend(backend: Any) -> object:
        with sdpa_kernel(backend):
            return torch.nn.functional.scaled_dot_product_attention(
                q, k, v, is_causal=problem["CAUSAL"], enable_gqa=problem["H"] != problem["HKV"]
            )

    return [
        partial(attend, one) for one in (SDPBackend.FLASH_ATTENTION, SDPBackend.CUDNN_ATTENTION)
    ]


def layer_peers(problem: dict[str, Any]) -> list[Callable[[], object]]:
    """cuBLAS with a separate epilogue, and Triton's kernel where max-autotune prefers it."""
    layer = torch_functions.FUNCTIONS["torch_linear_gelu"][0]
    inputs = [
        torch.randn([problem[name] for name in names], dtype=torch.bfloat16, device="cuda")
        for names in ("MK", "NK", "N")
    ]
    torch.compiler.reset()
    compiled = torch.compile(layer, mode="max-autotune-no-cudagraphs", dynamic=False)
    return [partial(layer, *inputs), partial(compiled, *inputs)]


def microseconds(work: Callable[[], object], zeros: torch.Tensor) -> float:
    times = []
    for _ in range(35):
        start, stop = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        # This flushes the cache by reading, and keeps the GPU busy while the work is queued.
        zeros.sum()
        start.record()
        work()
        stop.record()
        torch.cuda.synchronize()
        times.append(1e3 * start.elapsed_time(stop))
    return float(statistics.median(times[5:]))


def main() -> None:
    if not torch.cuda.is_available():
        sys.exit(77)
    zeros = torch.zeros(2**28, device="cuda")
    times = {}
    for winner in json.loads(Path(sys.argv[1]).read_text()):
        if several := {"attention": attention_peers, "layers": layer_peers}.get(winner["space"]):
            times[winner["id"]] = min(
                microseconds(one, zeros) for one in several(winner["problem"])
            )
        elif work := peer_of(winner["space"], winner["problem"]):
            times[winner["id"]] = microseconds(work, zeros)
    print(json.dumps(times))


if __name__ == "__main__":
    main()
