"""The PyTorch functions of which torch-mlir made the payloads in framework/.

Run this file to write those payloads again, into the folder that is its argument.
"""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from torch.nn import functional as nnf


def rms_norm(x: Any, gain: Any) -> Any:
    wide = x.float()
    return gain * (wide * (wide.pow(2).mean(-1, keepdim=True) + 1e-6).rsqrt()).to(x.dtype)


# For each name: the function, its inputs' type, and their shapes.
FUNCTIONS: dict[str, tuple[Callable[..., Any], Any, list[list[int]]]] = {
    "torch_softmax": (lambda x: x.softmax(-1), torch.float32, [[4096, 1024]]),
    "torch_layernorm": (
        lambda x, gain, bias: nnf.layer_norm(x, gain.shape, gain, bias),
        torch.float32,
        [[4096, 768], [768], [768]],
    ),
    "torch_rmsnorm": (rms_norm, torch.bfloat16, [[1024, 4096], [4096]]),
    "torch_linear_gelu": (
        lambda *inputs: nnf.gelu(nnf.linear(*inputs)),
        torch.float16,
        [[1024, 768], [3072, 768], [3072]],
    ),
    "torch_attention": (
        lambda *inputs: nnf.scaled_dot_product_attention(*inputs, is_causal=True),
        torch.float16,
        3 * [[1, 12, 512, 64]],
    ),
}


def inputs_of(name: str, device: str) -> tuple[Any, ...]:
    _, dtype, shapes = FUNCTIONS[name]
    return tuple(torch.randn(shape, dtype=dtype, device=device) for shape in shapes)


def write_payloads(folder: Path) -> None:
    from torch_mlir import fx  # A machine with a GPU need not have it.

    for name, (function, _, _) in FUNCTIONS.items():
        module = torch.nn.Module()
        module.forward = function
        payload = fx.export_and_import(
            module, *inputs_of(name, "cpu"), output_type="linalg-on-tensors", func_name=name
        )
        (folder / f"{name}.mlir").write_text(str(payload))


if __name__ == "__main__":
    write_payloads(Path(sys.argv[1]))
