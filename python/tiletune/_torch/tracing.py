"""Turns dynamo's graph into one of ATen's ops, for fixed shapes."""

from collections.abc import Sequence
from typing import Any

import torch
from torch.fx import Graph, GraphModule, Node
from torch.fx.experimental.proxy_tensor import make_fx
from torch.utils._pytree import tree_leaves

aten = torch.ops.aten


class LeftToTorchError(Exception):
    """Says why something runs in PyTorch."""


def first_line(error: BaseException) -> str:
    return str(error).strip().partition("\n")[0][:300] or type(error).__name__


def is_aten(node: Node) -> bool:
    return isinstance(node.target, torch._ops.OpOverload) and node.target.namespace == "aten"


def name_of(node: Node) -> str:
    return str(getattr(node.target, "__name__", node.target)).partition(".")[0]


def argument_of(node: Node, *names: str) -> Any:
    """The first of these arguments that an ATen op has, by name; else None."""
    for i, parameter in enumerate(node.target._schema.arguments):
        if parameter.name in names:
            given = node.args[i] if i < len(node.args) else parameter.default_value
            return node.kwargs.get(parameter.name, given)
    return None


def may_alias(node: Node) -> bool:
    return not is_aten(node) or bool(node.target.is_view) or node.target._schema.is_mutable


def without_mutation(node: Node, positions: dict[Node, int]) -> Any:
    """The op to use for an in-place one whose change nothing else can see; else None."""
    changed = node.args[0] if node.args else None
    name = name_of(node)
    if (
        not isinstance(changed, Node)
        or may_alias(changed)
        or not name.endswith("_")
        or not is_aten(node)
    ):
        return None
    others = (user for user in changed.users if user is not node)
    if any(positions[user] > positions[node] or may_alias(user) for user in others):
        return None
    # Without the mutation, a wider operand would widen the result.
    dtype = changed.meta["val"].dtype
    if any(getattr(one.meta.get("val"), "dtype", None) != dtype for one in node.all_input_nodes):
        return None
    op = getattr(getattr(aten, name[:-1], None), node.target._overloadname, None)
    return op if op is not None and torch.Tag.pointwise in op.tags else None


def is_mutation(node: Node) -> bool:
    return isinstance(node.target, torch._ops.OpOverload) and node.target._schema.is_mutable


def may_be_an_input(node: Node) -> bool:
    if node.op != "call_function":
        return True
    sources = node.all_input_nodes[:1] if is_aten(node) else node.all_input_nodes
    return may_alias(node) and any(map(may_be_an_input, sources))


def refuse_unless_repeatable(node: Node) -> None:
    """Planning runs the graph once more than the caller asked for."""
    if "autocast" in name_of(node):
        raise LeftToTorchError("it uses autocast")
    if isinstance(node.target, torch._ops.HigherOrderOperator):
        raise LeftToTorchError(f"it uses {name_of(node)}")
    if not isinstance(node.target, torch._ops.OpOverload):
        return
    if argument_of(node, "running_mean") and argument_of(node, "training", "use_input_stats"):
        raise LeftToTorchError("a norm in training mode mutates its statistics; call model.eval()")
    written: list[Node] = []
    for parameter in node.target._schema.arguments:
        if parameter.alias_info and parameter.alias_info.is_write:
            torch.fx.map_arg(argument_of(node, parameter.name), written.append)
    if torch.Tag.inplace_view in node.target.tags or any(map(may_be_an_input, written)):
        raise LeftToTorchError(f"{name_of(node)} mutates an input, or a tensor's shape")


def does_nothing(node: Node) -> bool:
    is_dropout = name_of(node).startswith(("dropout", "feature_dropout"))
    if is_dropout and not argument_of(node, "train"):
        return True
    is_detached = name_of(node) == "detach_" and not may_be_an_input(node)
    return is_detached or name_of(node) == "_assert_tensor_metadata"


def simplify(graph: Graph) -> None:
    for node in [node for node in graph.nodes if is_aten(node) and does_nothing(node)]:
        node.replace_all_uses_with(node.args[0])
        graph.erase_node(node)
    positions = {node: i for i, node in enumerate(graph.nodes)}
    for node in graph.nodes:
        if is_mutation(node):
            node.target = without_mutation(node, positions) or node.target
        refuse_unless_repeatable(node)


def trace(module: GraphModule, args: Sequence[Any]) -> GraphModule:
    tensors = [value for value in args if torch.is_tensor(value)]
    if any(
        type(x) not in (torch.Tensor, torch.nn.Parameter) or x.layout != torch.strided
        for x in tensors
    ):
        raise LeftToTorchError("an input is sparse, or a subclass of torch.Tensor")
    if any(torch.is_autocast_enabled(device) for device in ("cpu", "cuda")):
        raise LeftToTorchError("autocast is enabled")

    def forward(*inputs: Any) -> Any:
        remaining = iter(inputs)
        outputs = module(*(next(remaining) if torch.is_tensor(value) else value for value in args))
        if any(getattr(value, "requires_grad", False) for value in tree_leaves(outputs)):
            raise LeftToTorchError(
                "it needs gradients; for inference, call it under torch.no_grad()"
            )
        return outputs

    tracer = make_fx(forward, tracing_mode="fake", pre_dispatch=True, _allow_non_fake_inputs=True)
    try:
        with torch.set_grad_enabled(torch.is_grad_enabled()):
            traced = tracer(*tensors)
    except LeftToTorchError:
        raise
    except Exception as error:
        raise LeftToTorchError(
            f"it cannot be traced for fixed shapes: {first_line(error)}"
        ) from error
    simplify(traced.graph)
    return traced
