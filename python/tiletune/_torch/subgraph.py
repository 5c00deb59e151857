"""A part as a function of its own, on contiguous tensors."""

import hashlib
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import torch
from torch.fx import Graph, GraphModule, Node

from .._arrays import tensors
from .._kernel import Kernel
from .._variant import Variant
from ..lib import _native
from .partition import PRODUCTS, Part, Partition
from .tracing import name_of

Order = tuple[int, ...] | None
PERMUTE = torch.ops.aten.permute.default


def memory_order(tensor: Any) -> Order:
    """The permutation that makes `tensor` contiguous; None if it already is, or none does."""
    order = tuple(sorted(range(tensor.dim()), key=lambda i: -tensor.stride(i)))
    return None if tensor.is_contiguous() or not tensor.permute(order).is_contiguous() else order


def inverse(order: Order) -> Order:
    return order and tuple(order.index(i) for i in range(len(order)))


def permuted(values: Sequence[Any], orders: Sequence[Order]) -> list[Any]:
    return [x.permute(order) if order else x for x, order in zip(values, orders, strict=True)]


def is_of_model(tensor: Any) -> bool:
    """A parameter, or a buffer as small as a norm's statistics. A cache of keys is a buffer too."""
    is_buffer = hasattr(tensor, "_dynamo_static_input_type") and tensor.dim() <= 1
    return is_buffer or isinstance(tensor, torch.nn.Parameter)


@cache
def model_of(device: Any) -> str:
    if device.type == "cuda":
        return str(torch.cuda.get_device_name(device))
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    return next((line for line in lines if line.startswith("model name")), "")


def digest(*facts: object) -> str:
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:12]


class Subgraph:
    """Its inputs and results keep the layouts that they have in eager PyTorch."""

    def __init__(self, part: Part, partition: Partition) -> None:
        self.nodes = part.nodes
        self.ops = [name_of(node) for node in part.nodes]
        bases = (
            partition.base_of(source) for node in part.nodes for source in node.all_input_nodes
        )
        self.inputs = [base for base in dict.fromkeys(bases) if base not in part.nodes]
        self.outputs = [node for node in part.nodes if partition.is_used_outside(node, part)]
        given = [partition.values[node] for node in self.inputs]
        self.given = given
        self.parameters = [i for i, x in enumerate(given) if is_of_model(x)]
        self.constants = [
            i for i, x in enumerate(given) if isinstance(x, torch.nn.Parameter) and x.dim() > 1
        ]
        self._input_orders = [memory_order(x) for x in given]
        self._output_orders = [memory_order(partition.values[node]) for node in self.outputs]
        self.arguments = permuted(given, self._input_orders)
        self.device = given[0].device
        self._graph = self._extract()

        # Parts of one family differ only in the sizes of their activations.
        kinds = [
            (x.dtype, x.shape if i in self.parameters else x.dim()) for i, x in enumerate(given)
        ]
        machine = (_native.version, torch.__version__, model_of(self.device))
        self.title = next((op for op in self.ops if op in PRODUCTS), self.ops[0])
        self.family = f"torch-{self.title}-{digest(self.ops, kinds, machine)}"
        self.elements = sum(x.numel() for x in given)
        shapes = [tuple(x.shape) for x in self.arguments]
        self.name = f"{self.family}-{self.elements}-{digest(str(self._graph), shapes)}"

    def _extract(self) -> Graph:
        graph = Graph()
        copies = {node: graph.placeholder(f"input{i}") for i, node in enumerate(self.inputs)}
        for node, order in zip(self.inputs, self._input_orders, strict=True):
            if order:
                copies[node] = graph.call_function(PERMUTE, (copies[node], inverse(order)))

        def copy(node: Node) -> Node:
            if node not in copies:
                args, kwargs = torch.fx.map_arg((node.args, node.kwargs), copy)
                # An intermediate value may have another layout here than in eager PyTorch.
                is_view = node.target is torch.ops.aten.view.default
                target = torch.ops.aten.reshape.default if is_view else node.target
                copies[node] = graph.call_function(target, args, dict(kwargs))
            return copies[node]

        graph.output(
            tuple(
                graph.call_function(PERMUTE, (copy(node), order)) if order else copy(node)
                for node, order in zip(self.outputs, self._output_orders, strict=True)
            )
        )
        return graph

    def module(self) -> GraphModule:
        return GraphModule(torch.nn.Module(), self._graph)

    def expected(self) -> list[Any]:
        """Computed anew, since a mutation may have changed the values of the first run."""
        results = torch.fx.Interpreter(torch.nn.Module(), graph=self._graph).run(*self.arguments)
        return permuted(results, [inverse(order) for order in self._output_orders])

    def calling(self, native: _native.Kernel) -> Callable[..., Sequence[Any]]:
        """A function from the values of `inputs` to those of `outputs`."""
        # Weights that were mapped from a file are often unaligned.
        copied = [i for i in self.parameters if not tensors().is_plain(self.arguments[i])]
        kernel = Kernel([Variant(native, copied)])
        before = self._input_orders if any(self._input_orders) else None
        after = (
            [inverse(order) for order in self._output_orders] if any(self._output_orders) else None
        )

        def tuned_part(*inputs: Any) -> Sequence[Any]:
            results = kernel(*(permuted(inputs, before) if before else inputs))
            results = results if type(results) is tuple else (results,)
            return permuted(results, after) if after else results

        return tuned_part
