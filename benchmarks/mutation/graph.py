"""Builds payloads in the form that torch-mlir and JAX emit: one linalg op for each framework op."""

import math
import struct
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

Number = int | float


def is_float(element: str) -> bool:
    return "f" in element


def bits_of(element: str) -> int:
    return int(element.lstrip("bfi"))


def literal(value: Number, element: str) -> str:
    """The text of an MLIR attribute, with its type."""
    if not is_float(element):
        return f"{int(value)} : {element}"
    if math.isfinite(value):
        return f"{value:.9e} : {element}"
    raw = struct.pack({"f16": ">e", "f64": ">d"}.get(element, ">f"), value)
    return f"0x{raw[: bits_of(element) // 8].hex().upper()} : {element}"


def neutral_of(combiner: str, element: str) -> Number:
    top: int = 2 ** (bits_of(element) - 1)
    neutrals = {
        **dict.fromkeys(["addf", "addi", "ori", "xori", "maxui"], 0),
        **dict.fromkeys(["maximumf", "maxnumf"], -math.inf),
        **dict.fromkeys(["minimumf", "minnumf"], math.inf),
        **{"mulf": 1, "andi": -1, "minui": -1, "maxsi": -top, "minsi": top - 1},
    }
    return neutrals[combiner]


@dataclass(frozen=True)
class Tensor:
    name: str
    shape: tuple[int, ...]
    element: str

    @property
    def type(self) -> str:
        return "tensor<" + "".join(f"{size}x" for size in self.shape) + self.element + ">"


@dataclass(frozen=True)
class Argument:
    tensor: Tensor
    # Where the payload is defined, if not everywhere.
    domain: tuple[Number, Number] | None
    # Whether the space file states the domain. If it does not, tiletune has to infer it.
    declared: bool


@dataclass(frozen=True)
class Op:
    """What a schedule needs to know about a linalg op."""

    name: str
    # "map", "reduce", "contract", "window" (convolution and pooling), or "indexed" (argmax and
    # gathers).
    kind: str
    extents: tuple[int, ...]
    reduced: tuple[int, ...]
    elements: tuple[str, ...]
    # For each operand, a padding value that leaves the result unchanged, if there is one.
    padding: tuple[Number, ...] | None = None
    # Whether the output keeps the reduced dimensions, with a size of 1.
    keeps_dimensions: bool = False


@dataclass(frozen=True)
class Scalar:
    """A value in the body of a linalg op."""

    graph: "Graph"
    name: str
    element: str

    def like(self, other: "Scalar | Number") -> "Scalar":
        return other if isinstance(other, Scalar) else self.graph.constant(other, self.element)

    def op(self, name: str, other: "Scalar | Number") -> "Scalar":
        operands = f"{self.name}, {self.like(other).name}"
        return self.graph.scalar(f"arith.{name} {operands} : {self.element}", self.element)

    def math(self, name: str) -> "Scalar":
        return self.graph.scalar(f"math.{name} {self.name} : {self.element}", self.element)

    def cast(self, name: str, element: str) -> "Scalar":
        return self.graph.scalar(f"arith.{name} {self.name} : {self.element} to {element}", element)

    def cmp(self, predicate: str, other: "Scalar | Number") -> "Scalar":
        name = "cmpf" if is_float(self.element) else "cmpi"
        operands = f"{predicate}, {self.name}, {self.like(other).name}"
        return self.graph.scalar(f"arith.{name} {operands} : {self.element}", "i1")

    def where(self, condition: "Scalar", otherwise: "Scalar | Number") -> "Scalar":
        operands = f"{condition.name}, {self.name}, {self.like(otherwise).name}"
        return self.graph.scalar(f"arith.select {operands} : {self.element}", self.element)

    def __add__(self, other: "Scalar | Number") -> "Scalar":
        return self.op("addf" if is_float(self.element) else "addi", other)

    def __sub__(self, other: "Scalar | Number") -> "Scalar":
        return self.op("subf" if is_float(self.element) else "subi", other)

    def __mul__(self, other: "Scalar | Number") -> "Scalar":
        return self.op("mulf" if is_float(self.element) else "muli", other)

    def __truediv__(self, other: "Scalar | Number") -> "Scalar":
        return self.op("divf", other)


Body = Callable[..., Scalar]


def listed(tensors: Sequence[Tensor]) -> str:
    return ", ".join(t.name for t in tensors) + " : " + ", ".join(t.type for t in tensors)


def loops_of(tensor: Tensor, extents: Sequence[int]) -> list[str]:
    """The indexing map's results for `tensor`, which is broadcast as in NumPy."""
    first = len(extents) - len(tensor.shape)
    return [f"d{d}" if size == extents[d] else "0" for d, size in enumerate(tensor.shape, first)]


@dataclass
class Graph:
    arguments: list[Argument] = field(default_factory=list)
    ops: list[Op] = field(default_factory=list)
    # The text of each constant, with its value and name.
    constants: dict[str, tuple[Number, str]] = field(default_factory=dict)
    lines: list[str] = field(default_factory=list)
    values: int = 0

    def input(
        self, type: str, domain: tuple[Number, Number] | None = None, declared: bool = False
    ) -> Tensor:
        *sizes, element = type.split("x")
        tensor = Tensor(f"%arg{len(self.arguments)}", tuple(map(int, sizes)), element)
        self.arguments.append(Argument(tensor, domain, declared))
        return tensor

    def fresh(self) -> str:
        self.values += 1
        return f"%v{self.values}"

    def scalar(self, text: str, element: str) -> Scalar:
        name = self.fresh()
        self.lines.append(f"{name} = {text}")
        return Scalar(self, name, element)

    def tensor(self, text: str, shape: Sequence[int], element: str) -> Tensor:
        """Adds an op whose text ends with the type of its result."""
        result = Tensor(self.fresh(), tuple(shape), element)
        self.lines.append(f"{result.name} = {text} {result.type}")
        return result

    def constant(self, value: Number, element: str) -> Scalar:
        _, name = self.constants.setdefault(literal(value, element), (value, self.fresh()))
        return Scalar(self, name, element)

    def index(self, loop: int, element: str = "index") -> Scalar:
        index = self.scalar(f"linalg.index {loop} : index", "index")
        return index if element == "index" else index.cast("index_cast", element)

    def extract(self, table: Tensor, *indices: Scalar) -> Scalar:
        names = ", ".join(index.name for index in indices)
        return self.scalar(f"tensor.extract {table.name}[{names}] : {table.type}", table.element)

    def empty(self, shape: Sequence[int], element: str) -> Tensor:
        return self.tensor("tensor.empty() :", shape, element)

    def fill(self, shape: Sequence[int], element: str, value: Number) -> Tensor:
        start, empty = self.constant(value, element), self.empty(shape, element)
        text = f"linalg.fill ins({start.name} : {element}) outs({listed([empty])}) ->"
        return self.tensor(text, shape, element)

    def pad(self, x: Tensor, widths: Sequence[int], value: Number) -> Tensor:
        indices = ", ".join(f"{self.fresh()}: index" for _ in widths)
        region = (
            f"^bb0({indices}):\ntensor.yield {self.constant(value, x.element).name} : {x.element}"
        )
        text = f"tensor.pad {x.name} low{list(widths)} high{list(widths)} {{\n{region}\n}} : {x.type} to"
        shape = [size + 2 * width for size, width in zip(x.shape, widths, strict=True)]
        return self.tensor(text, shape, x.element)

    def generic(
        self,
        op: Op,
        inputs: Sequence[Tensor],
        outputs: Sequence[Tensor],
        maps: Sequence[Sequence[str]],
        body: Callable[..., Sequence[Scalar]],
    ) -> list[Tensor]:
        loops = range(len(op.extents))
        head = ", ".join(f"d{d}" for d in loops)
        indexing = ", ".join(f"affine_map<({head}) -> ({', '.join(m)})>" for m in maps)
        iterators = ", ".join('"reduction"' if d in op.reduced else '"parallel"' for d in loops)
        results = [Tensor(self.fresh(), out.shape, out.element) for out in outputs]
        scalars = [Scalar(self, self.fresh(), t.element) for t in (*inputs, *outputs)]
        self.lines += [
            f"{', '.join(r.name for r in results)} = linalg.generic {{indexing_maps = [{indexing}], "
            f"iterator_types = [{iterators}]}} ins({listed(inputs)}) outs({listed(outputs)}) {{",
            "^bb0(" + ", ".join(f"{s.name}: {s.element}" for s in scalars) + "):",
        ]
        yielded = body(*scalars)
        names, elements = ", ".join(s.name for s in yielded), ", ".join(s.element for s in yielded)
        types = ", ".join(r.type for r in results)
        self.lines += [f"linalg.yield {names} : {elements}", f"}} -> ({types})"]
        self.ops.append(op)
        return results

    def map(self, body: Body, *inputs: Tensor, to: str = "", shape: Sequence[int] = ()) -> Tensor:
        """An elementwise op. One that reads its own indices is given its `shape`."""
        extents = tuple(shape or max((t.shape for t in inputs), key=math.prod))
        output = self.empty(extents, to or inputs[0].element)
        operands = [*inputs, output]
        elements = tuple(t.element for t in operands)
        padding = None if shape else (1,) * len(operands)
        op = Op("linalg.generic", "indexed" if shape else "map", extents, (), elements, padding)
        maps = [loops_of(t, extents) for t in operands]
        return self.generic(op, inputs, [output], maps, lambda *s: [body(*s[:-1])])[0]

    def reduce(
        self,
        combiner: str,
        *inputs: Tensor,
        axes: Sequence[int] = (1,),
        term: Body | None = None,
        to: str = "",
        keep: bool = False,
        padding: Sequence[Number] | None = None,
    ) -> Tensor:
        """Reduces `term` of the inputs. `padding` has input values that make the term neutral."""
        extents, element = inputs[0].shape, to or inputs[0].element
        kept = [d for d in range(len(extents)) if keep or d not in axes]
        neutral = neutral_of(combiner, element)
        output = self.fill([1 if d in axes else extents[d] for d in kept], element, neutral)
        padding = padding if term else [neutral]
        elements = tuple(t.element for t in (*inputs, output))
        safe = (*padding, neutral) if padding else None
        op = Op("linalg.generic", "reduce", extents, tuple(axes), elements, safe, keep)
        maps = [loops_of(t, extents) for t in inputs]
        maps.append(["0" if d in axes else f"d{d}" for d in kept])

        def body(*scalars: Scalar) -> list[Scalar]:
            return [(term(*scalars[:-1]) if term else scalars[0]).op(combiner, scalars[-1])]

        return self.generic(op, inputs, [output], maps, body)[0]

    def arg_reduce(self, combiner: str, predicate: str, x: Tensor) -> list[Tensor]:
        """The extreme of each row, and the index of its first occurrence."""
        best = self.fill(x.shape[:1], x.element, neutral_of(combiner, x.element))
        place = self.fill(x.shape[:1], "i64", 0)

        def body(value: Scalar, extreme: Scalar, index: Scalar) -> list[Scalar]:
            better = value.cmp(predicate, extreme)
            return [value.op(combiner, extreme), self.index(1, "i64").where(better, index)]

        op = Op("linalg.generic", "indexed", x.shape, (1,), (x.element, x.element, "i64"))
        return self.generic(op, [x], [best, place], [["d0", "d1"], ["d0"], ["d0"]], body)

    def column(self, x: Tensor) -> Tensor:
        text = (
            f"tensor.expand_shape {x.name} [[0, 1]] output_shape [{x.shape[0]}, 1] : {x.type} into"
        )
        return self.tensor(text, (x.shape[0], 1), x.element)

    def named(
        self, op: Op, inputs: Sequence[Tensor], output: Tensor, attributes: str = ""
    ) -> Tensor:
        self.ops.append(op)
        text = f"{op.name} {attributes} ins({listed(inputs)}) outs({listed([output])}) ->"
        return self.tensor(text, output.shape, output.element)

    def matmul(self, a: Tensor, b: Tensor, to: str = "") -> Tensor:
        """A matvec, a matmul or a batch of matmuls, according to the ranks."""
        name = ["linalg.matvec", "linalg.matmul", "linalg.batch_matmul"][len(b.shape) - 1]
        shape = a.shape[:-1] + b.shape[1:][-1:]
        output = self.fill(shape, to or a.element, 0)
        elements = (a.element, b.element, output.element)
        op = Op(name, "contract", (*shape, a.shape[-1]), (len(shape),), elements, (0, 0, 0))
        return self.named(op, [a, b], output)

    def window(
        self,
        name: str,
        x: Tensor,
        kernel: Tensor,
        output: Tensor,
        reduced: Sequence[int],
        stride: int,
    ) -> Tensor:
        """A 2-D convolution or pooling op, whose reduced loops have the extents `reduced`."""
        extents = (*output.shape, *reduced)
        elements = (x.element, kernel.element, output.element)
        op = Op(f"linalg.{name}", "window", extents, tuple(range(4, len(extents))), elements)
        steps = (
            f"{{dilations = dense<1> : vector<2xi64>, strides = dense<{stride}> : vector<2xi64>}}"
        )
        return self.named(op, [x, kernel], output, steps)


@dataclass(frozen=True)
class Payload:
    name: str
    graph: Graph
    result: Tensor

    @property
    def may_round_differently(self) -> bool:
        """Whether a right schedule can change a result, by reordering floating-point terms."""
        return any(op.reduced and is_float(op.elements[-1]) for op in self.graph.ops)

    @property
    def text(self) -> str:
        graph, result = self.graph, self.result
        arguments = ", ".join(f"{a.tensor.name}: {a.tensor.type}" for a in graph.arguments)
        constants = [
            f"{name} = arith.constant {text}" for text, (_, name) in graph.constants.items()
        ]
        body = "\n".join([*constants, *graph.lines, f"return {result.name} : {result.type}"])
        return f"func.func @{self.name}({arguments}) -> {result.type} {{\n{body}\n}}\n"
