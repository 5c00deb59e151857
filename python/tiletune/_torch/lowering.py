"""Turns a PyTorch function into a payload, with torch-mlir."""

import subprocess
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import torch

from ..lib import _native

PIPELINE = (
    "builtin.module(torchdynamo-export-to-torch-backend-pipeline,"
    "torch-backend-to-linalg-on-tensors-backend-pipeline{allow-non-finites=true})"
)


class AsModule(torch.nn.Module):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__()
        self.function = function

    def forward(self, *inputs: Any) -> Any:
        return self.function(*inputs)


def lower(function: Callable[..., Any], args: Sequence[Any], batched: Sequence[int] = ()) -> str:
    try:
        from torch_mlir import fx
    except ImportError as error:
        raise ImportError(
            "tuning PyTorch code needs torch-mlir: pip install 'tiletune[torch]'"
        ) from error

    if torch.is_tensor(args) or not all(map(torch.is_tensor, args)):
        raise TypeError("the arguments must be a sequence of tensors; bind others with a lambda")
    with torch.inference_mode(False), torch.no_grad(), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        # PyTorch takes a batch of 1 for a constant, and one tensor given twice for one argument.
        shapes = [
            (max(2, len(x)), *x.shape[1:]) if i in batched else x.shape for i, x in enumerate(args)
        ]
        inputs = tuple(x.new_empty(shape) for x, shape in zip(args, shapes, strict=True))
        dynamic = torch.export.ShapesCollection()
        for i in batched:
            dynamic[inputs[i]] = {0: torch.export.Dim.DYNAMIC}
        program = torch.export.export(AsModule(function), inputs, dynamic_shapes=dynamic)
        imported = str(fx.export_and_import(program, func_name="forward"))
    # Its passes may abort, so they run in a process of their own.
    tool = Path(fx.__file__).with_name("_mlir_libs") / "torch-mlir-opt"
    run = subprocess.run(
        [tool, f"--pass-pipeline={PIPELINE}"],
        input=imported,
        capture_output=True,
        text=True,
        check=False,
    )
    if run.returncode != 0:
        reason = run.stderr.strip().partition("\n")[0].rpartition("error: ")[2][:300]
        raise _native.InputError(f"torch-mlir cannot lower it: {reason}")
    return run.stdout
