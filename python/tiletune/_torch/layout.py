"""Puts the channels of a convolutional network last, where its weights can be packed once."""

import operator

import torch
from torch.fx import Graph, Node

from .tracing import aten, is_aten, is_mutation, name_of

# With fewer, changing the layout and changing it back costs more than it gains.
LEAST_CONVOLUTIONS = 3


def is_blind_to_layout(node: Node) -> bool:
    if node.op != "call_function" or node.target is operator.getitem:
        return True
    if not is_aten(node) or is_mutation(node) or name_of(node).startswith("as_strided"):
        return False
    is_random = torch.Tag.nondeterministic_seeded in node.target.tags
    return not is_random or name_of(node) == "scaled_dot_product_attention"


def put_channels_last(graph: Graph) -> None:
    convolutions = [
        node
        for node in graph.nodes
        if node.target is aten.conv2d.default and node.meta["val"].dim() == 4
    ]
    output = graph.output_node()
    results = {node: node.meta.get("val") for node in output.all_input_nodes}
    if (
        len(convolutions) < LEAST_CONVOLUTIONS
        or not all(map(is_blind_to_layout, graph.nodes))
        or not all(torch.is_tensor(value) and value.is_contiguous() for value in results.values())
    ):
        return
    for node in results:
        with graph.inserting_before(output):
            output.replace_input_with(node, graph.call_function(aten.contiguous.default, (node,)))
    for node in convolutions:
        users = list(node.users)
        with graph.inserting_after(node):
            moved = graph.call_function(
                aten.contiguous.default, (node,), {"memory_format": torch.channels_last}
            )
        for user in users:
            user.replace_input_with(node, moved)
    for node in graph.find_nodes(op="call_function", target=aten.view.default):
        node.target = aten.reshape.default
