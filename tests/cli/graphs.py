"""Writes payloads as front ends do: one op at a time, each with a tensor of its own."""

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class Tensor:
    name: str
    shape: tuple
    element: str

    @property
    def type(self):
        return f"tensor<{''.join(f'{size}x' for size in self.shape)}{self.element}>"


def dims(count):
    return [f"d{i}" for i in range(count)]


class Graph:
    def __init__(self, element="f32"):
        self.element, self.arguments, self.lines = element, [], []

    def input(self, *shape, element=None):
        self.arguments.append(Tensor(f"%a{len(self.arguments)}", shape, element or self.element))
        return self.arguments[-1]

    def emit(self, shape, element, text):
        """In `text`, $ stands for the result's type."""
        result = Tensor(f"%v{len(self.lines)}", tuple(shape), element)
        self.lines.append(f"{result.name} = {text.replace('$', result.type)}")
        return result

    def number(self, value, element):
        infinities = {"f16": "0xFC00", "bf16": "0xFF80", "f32": "0xFF800000"}
        text = infinities[element] if value == -math.inf else value
        return self.emit((), element, f"arith.constant {text} : {element}").name

    def generic(self, loops, operands, shape, element, body, start=None, kept=None):
        """`operands` pairs each tensor with its subscripts. `body` computes %y from %x0, %x1 and
        so on, and from %sum. The loops that `kept` lacks reduce."""
        kept = dims(loops) if kept is None else kept
        out = self.emit(shape, element, "tensor.empty() : $")
        if start is not None:
            value = self.number(start, element)
            out = self.emit(
                shape, element, f"linalg.fill ins({value} : {element}) outs({out.name} : $) -> $"
            )
        maps = ", ".join(
            f"affine_map<({', '.join(dims(loops))}) -> ({', '.join(subscripts)})>"
            for subscripts in [*(subscripts for _, subscripts in operands), kept]
        )
        kinds = ", ".join('"parallel"' if loop in kept else '"reduction"' for loop in dims(loops))
        tensors = [tensor for tensor, _ in operands]
        ins = f"ins({', '.join(t.name for t in tensors)} : {', '.join(t.type for t in tensors)})"
        scalars = "".join(f"%x{i}: {tensor.element}, " for i, tensor in enumerate(tensors))
        return self.emit(
            shape,
            element,
            f"linalg.generic {{indexing_maps = [{maps}], iterator_types = [{kinds}]}}\n"
            f"  {ins if tensors else ''} outs({out.name} : $) {{\n"
            f"^bb0({scalars}%sum: {element}):\n  {body}\n  linalg.yield %y : {element}\n}} -> $",
        )

    def map(self, body, *tensors, element=None):
        """Broadcasts as NumPy does. In `body`, @ is the element type of the last tensor."""
        rank = max(len(tensor.shape) for tensor in tensors)
        padded = [(1,) * (rank - len(tensor.shape)) + tensor.shape for tensor in tensors]
        shape = [max(sizes) for sizes in zip(*padded, strict=True)]
        operands = [
            (
                t,
                [
                    f"d{i}" if sizes[i] == shape[i] else "0"
                    for i in range(rank - len(t.shape), rank)
                ],
            )
            for t, sizes in zip(tensors, padded, strict=True)
        ]
        own = tensors[-1].element
        return self.generic(rank, operands, shape, element or own, body.replace("@", own))

    def op(self, name, *tensors):
        return self.map(
            f"%y = {name} {', '.join(f'%x{i}' for i in range(len(tensors)))} : @", *tensors
        )

    def scalar_op(self, name, x, value):
        return self.map(f"%k = arith.constant {value:e} : @ %y = {name} %x0, %k : @", x)

    def cast(self, x, element):
        if x.element == element:
            return x
        name = "extf" if element == "f32" else "truncf"
        return self.map(f"%y = arith.{name} %x0 : @ to {element}", x, element=element)

    def reduce(self, name, x, *axes):
        """Keeps the reduced dimensions, with a size of one."""
        loops = dims(len(x.shape))
        shape = [1 if i in axes else size for i, size in enumerate(x.shape)]
        kept = ["0" if i in axes else loop for i, loop in enumerate(loops)]
        body = f"%y = arith.{name} %x0, %sum : {x.element}"
        start = 0.0 if name == "addf" else -math.inf
        return self.generic(len(loops), [(x, loops)], shape, x.element, body, start, kept)

    def softmax(self, x, axis):
        powers = self.op("math.exp", self.op("arith.subf", x, self.reduce("maximumf", x, axis)))
        return self.op("arith.divf", powers, self.reduce("addf", powers, axis))

    def rms_norm(self, x, *axes):
        total = self.reduce("addf", self.op("arith.mulf", x, x), *axes)
        mean = self.scalar_op("arith.divf", total, math.prod(x.shape[axis] for axis in axes))
        return self.op(
            "arith.mulf", x, self.op("math.rsqrt", self.scalar_op("arith.addf", mean, 0.01))
        )

    def transpose(self, x, *order):
        shape = [x.shape[i] for i in order]
        out = self.emit(shape, x.element, "tensor.empty() : $")
        text = f"linalg.transpose ins({x.name} : {x.type}) outs({out.name} : $)"
        return self.emit(shape, x.element, f"{text} permutation = {list(order)}")

    def reshape(self, x, *shape):
        sizes = self.emit([len(shape)], "i64", f"arith.constant dense<{list(shape)}> : $")
        text = f"tensor.reshape {x.name}({sizes.name}) : ({x.type}, {sizes.type}) -> $"
        return self.emit(shape, x.element, text)

    def slice(self, x, axis, first, count, step=1):
        def along(own, others):
            return [own if i == axis else other for i, other in enumerate(others)]

        rank, shape = len(x.shape), along(count, x.shape)
        lists = f"{along(first, rank * [0])} {shape} {along(step, rank * [1])}"
        return self.emit(shape, x.element, f"tensor.extract_slice {x.name}{lists} : {x.type} to $")

    def flip(self, x, axis):
        loops = dims(len(x.shape))
        loops[axis] = f"{x.shape[axis] - 1} - d{axis}"
        body = f"%y = arith.negf %x0 : {x.element}"
        return self.generic(len(loops), [(x, loops)], x.shape, x.element, body)

    def concat(self, axis, a, b):
        shape = [size + b.shape[i] if i == axis else size for i, size in enumerate(a.shape)]
        text = f"tensor.concat dim({axis}) {a.name}, {b.name} : ({a.type}, {b.type}) -> $"
        return self.emit(shape, a.element, text)

    def pad(self, x, low, high, value=0.0):
        shape = [sum(parts) for parts in zip(x.shape, low, high, strict=True)]
        indices = ", ".join(f"%i{i}: index" for i in range(len(shape)))
        body = f"^bb0({indices}): tensor.yield {self.number(value, x.element)} : {x.element}"
        text = f"tensor.pad {x.name} low{low} high{high} {{\n{body}\n}} : {x.type} to $"
        return self.emit(shape, x.element, text)

    def gather(self, table, count):
        rows = self.input(count, element="i64")
        body = (
            "%row = arith.index_cast %x0 : i64 to index %column = linalg.index 1 : index "
            f"%y = tensor.extract {table.name}[%row, %column] : {table.type}"
        )
        return self.generic(2, [(rows, ["d0"])], [count, table.shape[1]], table.element, body)

    def products(self, loops, a, a_subscripts, b, b_subscripts, shape):
        """Sums in f32 over the loops behind those of `shape`, and rounds back."""
        operands = [(self.cast(a, "f32"), a_subscripts), (self.cast(b, "f32"), b_subscripts)]
        body = "%p = arith.mulf %x0, %x1 : f32 %y = arith.addf %sum, %p : f32"
        total = self.generic(loops, operands, shape, "f32", body, 0.0, dims(len(shape)))
        return self.cast(total, a.element)

    def matmul(self, a, b):
        """`b` has all the batch dimensions of `a`, or none."""
        *batch, m, n, k = dims(len(a.shape) + 1)
        subscripts = [*batch[: len(b.shape) - 2], k, n]
        return self.products(
            len(a.shape) + 1, a, [*batch, m, k], b, subscripts, [*a.shape[:-1], b.shape[-1]]
        )

    def linear(self, x, outputs):
        weights = self.transpose(self.input(outputs, x.shape[-1], element=x.element), 1, 0)
        return self.op(
            "arith.addf", self.matmul(x, weights), self.input(outputs, element=x.element)
        )

    def window(self, x, axes, size, stride, dilation, first_loop, value):
        """Pads `x`. Returns it, with its subscripts and the output's shape."""
        margin = [size // 2 * dilation if i in axes else 0 for i in range(len(x.shape))]
        padded = self.pad(x, margin, margin, value)
        subscripts, shape = dims(len(x.shape)), list(x.shape)
        for loop, axis in enumerate(axes, first_loop):
            subscripts[axis] = f"d{axis} * {stride} + d{loop} * {dilation}"
            shape[axis] = (padded.shape[axis] - (size - 1) * dilation - 1) // stride + 1
        return padded, subscripts, shape

    def conv(self, x, channel_axis, filters, size, stride=1, dilation=1):
        """Without `filters` it is depthwise."""
        rank = len(x.shape)
        axes = [axis for axis in range(1, rank) if axis != channel_axis]
        first = rank + bool(filters)
        padded, subscripts, shape = self.window(x, axes, size, stride, dilation, first, 0.0)
        loops = dims(first + len(axes))
        channels = [filters, x.shape[channel_axis]] if filters else [x.shape[channel_axis]]
        kernel = self.input(*channels, *len(axes) * [size], element=x.element)
        if filters:
            subscripts[channel_axis], shape[channel_axis] = loops[rank], filters
        taps = [loops[channel_axis], *loops[rank:]]
        return self.products(len(loops), padded, subscripts, kernel, taps, shape)

    def max_pool(self, x, axes, size, stride):
        rank = len(x.shape)
        padded, subscripts, shape = self.window(x, axes, size, stride, 1, rank, -math.inf)
        loops = dims(rank + len(axes))
        taps = self.emit(len(axes) * [size], x.element, "tensor.empty() : $")
        body = f"%y = arith.maximumf %x0, %sum : {x.element}"
        operands = [(padded, subscripts), (taps, loops[rank:])]
        return self.generic(len(loops), operands, shape, x.element, body, -math.inf, loops[:rank])

    def attention(self, q, k, v, mask=None):
        """`mask` is "causal", or a tensor of booleans."""
        scores = self.scalar_op("arith.mulf", self.matmul(q, self.transpose(k, 0, 2, 1)), 0.25)
        if mask == "causal":
            body = "%i = linalg.index 0 : index %j = linalg.index 1 : index %y = arith.cmpi sle, %j, %i : index"
            mask = self.generic(2, [], scores.shape[1:], "i1", body)
        if mask:
            low = self.number(-math.inf, scores.element)
            scores = self.map(f"%y = arith.select %x0, %x1, {low} : @", mask, scores)
        return self.matmul(self.softmax(scores, 2), v)

    def text(self, *results):
        arguments = ", ".join(f"{tensor.name}: {tensor.type}" for tensor in self.arguments)
        types = ", ".join(tensor.type for tensor in results)
        ending = f"return {', '.join(tensor.name for tensor in results)} : {types}"
        return "\n".join([f"func.func @f({arguments}) -> ({types}) {{", *self.lines, ending, "}\n"])


SIZES = [1, 2, 3, 5, 8, 13, 16, 24, 37, 67]


def random_step(graph, draw, x, earlier):
    """One more op, or a few that belong together, applied to `x`."""
    rank, axis = len(x.shape), draw.randrange(len(x.shape))
    size = x.shape[axis]

    def like_x(change=lambda i, size: size):
        return graph.input(*(change(i, size) for i, size in enumerate(x.shape)), element=x.element)

    def margins():
        return [draw.choice([0, 0, 1, 3]) for _ in x.shape]

    def attention():
        keys, features = draw.choice(SIZES[1:]), draw.choice(SIZES[1:])
        k, v = (graph.input(x.shape[0], keys, depth) for depth in (x.shape[2], features))
        return graph.attention(x, k, v, draw.choice([None, "causal"]))

    def conv():
        filters, window = draw.choice([0, 2, 7, 19]), draw.choice([1, 2, 3])
        return graph.conv(
            x, draw.choice([1, rank - 1]), filters, window, draw.randint(1, 2), draw.randint(1, 2)
        )

    twins = [tensor for tensor in earlier if tensor.shape == x.shape]
    steps = [
        lambda: graph.op(draw.choice(["math.tanh", "math.erf", "math.absf", "math.sin"]), x),
        lambda: graph.op("arith.mulf", x, like_x(lambda i, size: draw.choice([1, size]))),
        lambda: graph.op(draw.choice(["arith.addf", "arith.maximumf"]), x, draw.choice(twins)),
        lambda: graph.reduce(draw.choice(["addf", "maximumf"]), x, axis),
        lambda: graph.softmax(x, axis),
        lambda: graph.rms_norm(x, *range(axis, rank)),
        lambda: graph.transpose(x, *draw.sample(range(rank), rank)),
        lambda: graph.reshape(x, *draw.sample(x.shape, rank)),
        lambda: graph.reshape(x, math.prod(x.shape[:axis]), math.prod(x.shape[axis:])),
        lambda: graph.slice(x, axis, size // 3, (size - size // 3 + 1) // 2, draw.randint(1, 2)),
        lambda: graph.flip(x, axis),
        lambda: graph.concat(
            axis, x, like_x(lambda i, own: draw.choice(SIZES) if i == axis else own)
        ),
        lambda: graph.pad(x, margins(), margins(), draw.choice([0.0, 0.5])),
        lambda: graph.max_pool(x, [axis], draw.randint(2, 3), draw.randint(1, 2)),
        *2 * [lambda: graph.linear(x, draw.choice(SIZES))],
        lambda: graph.matmul(x, graph.input(*x.shape[:-2], x.shape[-1], draw.choice(SIZES))),
        *([lambda: graph.gather(x, draw.choice(SIZES))] if rank == 2 else 2 * [conv]),
        *([attention] if rank == 3 else []),
    ]
    return draw.choice(steps)()


def random_payload(draw):
    graph = Graph(draw.choice(["f32", "f32", "f32", "f16", "bf16"]))
    shape = [draw.randint(1, 3), *(draw.choice(SIZES) for _ in range(draw.randint(1, 3)))]
    while math.prod(shape) > 6000:
        shape[shape.index(max(shape))] //= 2
    tensors = [graph.input(*shape)]
    for _ in range(draw.randint(2, 5 if graph.element == "f32" else 3)):
        tensors.append(random_step(graph, draw, tensors[-1], tensors))
    return graph.text(tensors[-1], *draw.sample(tensors[1:-1], draw.randint(0, 1)))
