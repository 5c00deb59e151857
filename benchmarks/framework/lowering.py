"""Turns a PyTorch function into a payload, with nothing but torch-mlir's own export."""

from collections.abc import Callable
from typing import Any

import torch
from functions import Function
from torch_mlir import fx


class AsModule(torch.nn.Module):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__()
        self.function = function

    def forward(self, *inputs: Any) -> Any:
        return self.function(*inputs)


def payload_of(name: str, function: Function) -> str:
    inputs = function.draw_inputs()
    dynamic = torch.export.ShapesCollection()
    if function.has_dynamic_batch:
        dynamic[inputs[0]] = {0: torch.export.Dim("batch")}
    program = torch.export.export(
        AsModule(function.in_torch), tuple(inputs), dynamic_shapes=dynamic
    )
    return str(fx.export_and_import(program, output_type="linalg-on-tensors", func_name=name))
