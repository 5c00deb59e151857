"""Decides, for one graph at one set of shapes, which parts run in tuned kernels."""

import operator
import warnings
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import torch
from torch.fx import Graph, GraphModule, Interpreter, Node

from .._queries import Record
from ..lib import _native
from .judging import agrees, microseconds
from .layout import put_channels_last
from .partition import Partition
from .settings import Settings
from .subgraph import Subgraph
from .tracing import LeftToTorchError, first_line, is_aten, is_mutation, name_of, trace
from .tuning import PartTuner

# A part with less than this share of the graph's time is not worth compiling.
LEAST_SHARE = 0.002
# Each takes seconds to compile, and packs the weights anew. Generating text has a shape for each token.
MOST_SHAPES = 8


def record_of(
    ops: list[str], torch_time: float | None, reason: str, time: float | None = None
) -> Record:
    return Record(
        ops=ops,
        backend="torch" if time is None else "tiletune",
        time_us=torch_time if time is None else time,
        torch_time_us=torch_time,
        reason=reason,
    )


def in_torch(part: Subgraph) -> Callable[[], object]:
    return partial(part.module().forward, *part.arguments)


def run_all(calls: Sequence[Callable[[], object]]) -> None:
    for call in calls:
        call()


class Planner:
    def __init__(self, traced: GraphModule, tensors: Sequence[Any], settings: Settings) -> None:
        self.traced = traced
        self.is_on_gpu = any(x.is_cuda for x in tensors)
        eager = Interpreter(traced, garbage_collect_values=False)
        eager.extra_traceback = False
        eager.run(*tensors)
        self.partition = Partition(traced.graph, eager.env)
        self.calls: dict[Subgraph, Callable[..., Sequence[Any]]] = {}
        self.records: dict[Node, Record] = {}
        for node, reason in self.partition.reasons.items():
            if is_aten(node) and not is_mutation(node):
                (time,) = microseconds([partial(eager.run_node, node)], self.is_on_gpu, rounds=3)
                self.records[node] = record_of([name_of(node)], time, reason)
            elif node.target is not operator.getitem and eager.env[node] is not None:
                self.records[node] = record_of([name_of(node)], None, reason)
        equal: dict[str, list[Subgraph]] = {}
        for part in self.partition.parts:
            if (subgraph := Subgraph(part, self.partition)).outputs:
                equal.setdefault(subgraph.name, []).append(subgraph)
        self._tune(list(equal.values()), settings)

    def _tune(self, sets: list[list[Subgraph]], settings: Settings) -> None:
        """Each set holds equal parts, which share one kernel."""
        times = {
            first: microseconds([in_torch(first)], self.is_on_gpu, rounds=3)[0]
            for first, *_ in sets
        }
        weights = {parts[0]: len(parts) * times[parts[0]] for parts in sets}
        least = LEAST_SHARE * sum(weights.values())
        kernels = PartTuner(settings).kernels(
            {part: weight for part, weight in weights.items() if weight >= least}
        )
        for parts in sets:
            first = parts[0]
            kernel = kernels.get(first.name)
            if isinstance(kernel, _native.Kernel):
                self._judge(parts, kernel)
                continue
            reason = "it takes too little of the time to be worth tuning"
            if kernel is not None:
                reason = f"it could not be tuned: {first_line(kernel)}"
                warnings.warn(
                    f"tiletune: {first.title} runs in PyTorch, since {reason}", stacklevel=1
                )
            self._leave(parts, times[first], reason)

    def _leave(self, parts: Sequence[Subgraph], time: float, reason: str) -> None:
        for part in parts:
            self.records[part.nodes[0]] = record_of(part.ops, time, reason)

    def _judge(self, parts: list[Subgraph], kernel: _native.Kernel) -> None:
        # Each has weights of its own to pack.
        calls = [part.calling(kernel) for part in parts]
        matches = [
            all(map(agrees, call(*part.given), part.expected()))
            for part, call in zip(parts, calls, strict=True)
        ]
        # One part's weights would stay in the cache, as they do not in the model.
        contenders = (
            [partial(call, *part.given) for part, call in zip(parts, calls, strict=True)],
            [in_torch(part) for part in parts],
        )
        totals = microseconds([partial(run_all, each) for each in contenders], self.is_on_gpu)
        ours, theirs = (total / len(parts) for total in totals)
        if not all(matches):
            self._leave(parts, theirs, "the kernel's result differs from PyTorch's")
        elif ours > theirs:
            self._leave(parts, theirs, f"PyTorch is faster; the kernel takes {ours:.1f} us")
        else:
            for part, call in zip(parts, calls, strict=True):
                self.calls[part] = call
                reason = "the kernel matches PyTorch's result, and is faster"
                self.records[part.nodes[0]] = record_of(part.ops, theirs, reason, ours)

    def assemble(self) -> GraphModule:
        """The graph, with each tuned part in the place of its last op."""
        graph = Graph()
        copies: dict[Node, Node] = {}
        part_of = {node: part for part in self.calls for node in part.nodes}

        def copy(node: Node) -> Node:
            if node not in copies:
                copies[node] = graph.node_copy(node, copy)
                copies[node].meta = {}
            return copies[node]

        for node in self.traced.graph.nodes:
            part = part_of.get(node)
            if part is None and not self.partition.is_view(node):
                copy(node)
            elif part is not None and node is part.nodes[-1]:
                results = graph.call_function(self.calls[part], tuple(map(copy, part.inputs)))
                for i, output in enumerate(part.outputs):
                    copies[output] = graph.call_function(operator.getitem, (results, i))
        return GraphModule(self.traced, graph)


class Plan:
    def __init__(self, module: GraphModule, args: Sequence[Any], settings: Settings | None) -> None:
        """Without settings, it leaves the whole graph to PyTorch."""
        self.run: Callable[..., Any] = module.forward
        try:
            if settings is None:
                raise LeftToTorchError(
                    f"the graph has been compiled for {MOST_SHAPES} shapes already"
                )
            traced = trace(module, args)
        except LeftToTorchError as reason:
            ops = [name_of(node) for node in module.graph.nodes if node.op.startswith("call")]
            self._records = [record_of(ops, None, str(reason))]
            return
        positions = [i for i, value in enumerate(args) if torch.is_tensor(value)]
        gpus = {args[i].device.index for i in positions if args[i].is_cuda}
        if not gpus:
            put_channels_last(traced.graph)
        with torch.no_grad(), torch.random.fork_rng(list(gpus)):
            planner = Planner(traced, [args[i] for i in positions], settings)
        self._records = [
            planner.records[node] for node in traced.graph.nodes if node in planner.records
        ]
        if planner.calls:
            forward = planner.assemble().forward
            has_sizes = len(positions) < len(args)
            self.run = (
                (lambda *values: forward(*[values[i] for i in positions])) if has_sizes else forward
            )

    def records(self) -> list[Record]:
        return self._records
