"""Cuts a graph into parts, each of which becomes one kernel or a few."""

import operator
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import torch
from torch.fx import Node

from .._arrays import TYPE_NAMES
from .tracing import argument_of, is_aten, is_mutation, name_of

PRODUCTS = {
    *("linear", "addmm", "mm", "mv", "bmm", "baddbmm", "matmul", "einsum"),
    *("conv1d", "conv2d", "conv3d", "convolution", "scaled_dot_product_attention"),
    *("conv_transpose1d", "conv_transpose2d", "conv_transpose3d"),
}
REDUCTIONS = {
    *("softmax", "log_softmax", "layer_norm", "rms_norm", "group_norm", "instance_norm"),
    *("sum", "mean", "var", "std", "amax", "amin", "max", "min", "argmax", "argmin", "logsumexp"),
    *("linalg_vector_norm", "mse_loss", "l1_loss", "adaptive_avg_pool1d", "adaptive_avg_pool2d"),
    *("max_pool1d", "max_pool2d", "max_pool3d", "avg_pool1d", "avg_pool2d", "avg_pool3d"),
}
# Beside the ops that PyTorch tags as pointwise.
MAPS = {
    *("batch_norm", "cat", "stack", "pad", "constant_pad_nd", "flip", "tril", "triu", "glu"),
    *("where", "masked_fill", "gelu", "hardswish", "hardtanh", "relu6", "leaky_relu", "prelu"),
    *("mish", "softplus", "log_sigmoid", "square", "rsub", "to", "type_as", "contiguous", "clone"),
    *("reshape", "flatten"),
}
# On integers, these stop a kernel or are undefined where PyTorch raises an error.
FLOATS_ONLY = ("div", "remainder", "fmod", "pow", "shift", "gcd", "lcm")
GATHERS = {"embedding", "gather", "index", "index_select", "cross_entropy_loss", "nll_loss_nd"}
TYPES = {getattr(torch, name) for name in TYPE_NAMES.values() if "float8" not in name}


@dataclass(eq=False)
class Part:
    nodes: list[Node] = field(default_factory=list)  # Without the views between them.
    is_open: bool = True  # Until something outside has used one of its values.

    def count(self, names: set[str]) -> int:
        return sum(name_of(node) in names for node in self.nodes)

    def takes(self, node: Node) -> bool:
        """A product is followed by its epilogue alone, unless the part is attention."""
        name = name_of(node)
        products, softmaxes = self.count(PRODUCTS), self.count({"softmax"})
        multiplies_activations = self.count({"matmul", "bmm", "baddbmm", "einsum"}) == products == 1
        if name in PRODUCTS:
            return multiplies_activations and softmaxes == 1 and name in ("matmul", "bmm", "einsum")
        if name in REDUCTIONS and products > 0:
            return multiplies_activations and softmaxes == 0 and name == "softmax"
        return len(self.nodes) < 40


class Partition:
    """`values` has what eager PyTorch computed for each node."""

    def __init__(self, graph: torch.fx.Graph, values: Mapping[Node, Any]) -> None:
        self.values = values
        self.parts: list[Part] = []
        self.part_of: dict[Node, Part] = {}
        self.reasons: dict[Node, str] = {}  # For each op that stays in PyTorch.
        for node in graph.nodes:
            if not self.is_view(node):
                self._place(node)

    def is_view(self, node: Node) -> bool:
        """A view is repeated in each part that uses it."""
        if node.target is operator.getitem:
            return self.is_view(node.args[0])
        if not is_aten(node) or not node.target.is_view or len(node.all_input_nodes) != 1:
            return False
        value, source = self.values[node], self.values[node.args[0]]
        if not torch.is_tensor(value):
            return True
        # Some of these ops copy, where no view would do.
        is_alias = value.dtype == source.dtype and torch._C._is_alias_of(value, source)
        return bool(is_alias) and name_of(node) != "as_strided"

    def base_of(self, node: Node) -> Node:
        return self.base_of(node.args[0]) if self.is_view(node) else node

    def _obstacle(self, node: Node) -> str | None:
        name = name_of(node)
        if is_mutation(node):
            return "it mutates a tensor that is seen elsewhere"
        if name in GATHERS:
            return "PyTorch checks the indices of a gather"
        tags = node.target.tags if is_aten(node) else ()
        if (
            not tags
            and not is_aten(node)
            or not (torch.Tag.pointwise in tags or name in PRODUCTS | REDUCTIONS | MAPS)
        ):
            return "tiletune does not take this op"
        if argument_of(node, "dropout_p") or (
            torch.Tag.nondeterministic_seeded in tags and name not in PRODUCTS
        ):
            return "it draws random numbers"
        bases = [self.base_of(source) for source in node.all_input_nodes]
        tensors = [self.values[one] for one in (node, *node.all_input_nodes, *bases)]
        if not all(torch.is_tensor(x) and x.dtype in TYPES and x.numel() > 0 for x in tensors):
            return "it has an empty tensor, several results, or a type that tiletune lacks"
        if len({x.device for x in tensors}) > 1 or tensors[0].device.type not in ("cpu", "cuda"):
            return "its tensors are not all on the CPU, or on one CUDA GPU"
        if any(word in name for word in FLOATS_ONLY) and not tensors[0].is_floating_point():
            return "PyTorch checks the operands of this op on integers"
        return None

    def _place(self, node: Node) -> None:
        bases = [self.base_of(source) for source in node.all_input_nodes]
        producers = [self.part_of[base] for base in bases if base in self.part_of]
        chosen = None
        if node.op == "call_function":
            if reason := self._obstacle(node):
                self.reasons[node] = reason
            else:
                willing = [part for part in producers if part.is_open and part.takes(node)]
                chosen = max(willing, key=self.parts.index, default=None)
                if chosen is None:
                    self.parts.append(chosen := Part())
                chosen.nodes.append(node)
                self.part_of[node] = chosen
        # No op may move past a mutation.
        for part in self.parts if is_mutation(node) else producers:
            part.is_open &= part is chosen

    def is_used_outside(self, node: Node, part: Part) -> bool:
        return any(
            self.is_used_outside(user, part)
            if self.is_view(user)
            else self.part_of.get(user) is not part
            for user in node.users
        )
