"""The mutation operators, which edit the text of scheduled IR.

An operator yields every edit that it can make. It need not know whether the edit compiles or
changes a result: the witness finds that out.
"""

import math
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from graph import bits_of, is_float, literal


@dataclass(frozen=True)
class Edit:
    # Names the fault, but not the place.
    what: str
    start: int
    end: int
    text: str

    def apply(self, ir: str) -> str:
        return ir[: self.start] + self.text + ir[self.end :]


Operator = Callable[[str], Iterator[Edit]]
Match = re.Match[str]

VALUE = r"%[\w.#-]+"
ELEMENT = r"(?:b?f16|f32|f64|i8|i16|i32|i64)"
# A scalar or a vector type, which ends its line.
TYPE = rf"(?P<type>(?:vector<(?:\d+x)*)?(?P<element>{ELEMENT})>?)$"
FOR = rf"^.*scf\.for {VALUE} = (?P<low>{VALUE}) to (?P<high>{VALUE}) step (?P<step>{VALUE}).*"
TILE_SIZE = rf"(?P<result>{VALUE}) = (?P<rest>affine\.min .*)"

PREDICATES = {
    "cmpf": {
        **{"ogt": "oge ugt", "oge": "ogt uge", "olt": "ole ult", "ole": "olt ule"},
        **{"ugt": "ogt uge", "ult": "olt ule", "oeq": "ueq oge", "ord": "true"},
    },
    "cmpi": {"slt": "sle ult", "sle": "slt ule", "uge": "ugt sge", "ne": "sgt", "eq": "sle"},
}
COMBINERS = {
    **{
        "maximumf": "maxnumf",
        "minimumf": "minnumf",
        "minnumf": "minimumf",
        "addf": "maximumf subf",
    },
    **{"maxsi": "maxui", "minsi": "minui", "addi": "ori maxsi", "ori": "xori", "andi": "ori"},
    **{"divsi": "divui floordivsi", "remsi": "remui", "remui": "remsi", "xori": "ori"},
    **{"shrsi": "shrui", "shrui": "shrsi", "extsi": "extui", "extui": "extsi", "sitofp": "uitofp"},
    **{"roundeven": "round floor", "mulf": "minimumf", "add": "maximumf maxsi", "mul": "add"},
}
NARROWER = {
    **{"f64": "f32", "f32": "f16 bf16", "f16": "bf16", "bf16": "f16"},
    **{"i64": "i32 i16", "i32": "i16 i8", "i16": "i8"},
}


def find(pattern: str, ir: str) -> Iterator[Match]:
    return re.finditer(pattern, ir, re.MULTILINE)


def replace(what: str, match: Match, text: str, group: str | int = 0, before: str = "") -> Edit:
    """Replaces a group of `match`, and inserts the lines `before` at the start of the match."""
    whole, ir = match.start(), match.string
    return Edit(what, whole, match.end(group), before + ir[whole : match.start(group)] + text)


def plus(value: str, amount: int) -> str:
    """Defines %fault."""
    return f"%by = arith.constant {amount} : index\n%fault = arith.addi {value}, %by : index\n"


def adjust_result(what: str, match: Match, amount: int) -> Edit:
    text = f"%right = {match['rest']}\n" + plus("%right", amount).replace("%fault", match["result"])
    return replace(what, match, text.rstrip())


def loop_bounds(ir: str) -> Iterator[Edit]:
    for loop in find(FOR, ir):
        late = f"%fault = arith.addi {loop['low']}, {loop['step']} : index\n"
        early = f"%fault = arith.subi {loop['high']}, {loop['step']} : index\n"
        yield replace("the first iteration is dropped", loop, "%fault", "low", late)
        yield replace("the last iteration is dropped", loop, "%fault", "high", early)
        yield replace("the step is one too long", loop, "%fault", "step", plus(loop["step"], 1))
    for loop in find(r"scf\.forall \(.*\) in \((?:\d+, )*(?P<count>\d+)\)", ir):
        yield replace("the last chunk is dropped", loop, str(int(loop["count"]) - 1), "count")


def ragged_edges(ir: str) -> Iterator[Match]:
    """The sizes of the problem in the maps that compute the size of a tile."""
    return find(r"affine_map<\(d0\).* -> \((?:\d+, )?(?:-d0|d0 \* -\d+) \+ (?P<size>\d+)", ir)


def dropped_elements(ir: str) -> Iterator[Edit]:
    for size in find(TILE_SIZE, ir):
        yield adjust_result("each tile drops its last element", size, -1)
    for edge in ragged_edges(ir):
        yield replace("the last tile drops an element", edge, str(int(edge["size"]) - 1), "size")
    reduction = (
        r"iterator_types = \[(?P<loops>[^]]*\"reduction\"[^]]*)\].*\n"
        rf".*\^bb0\(.*?(?P<old>{VALUE}): \w+(?P<second>, %out_\d+: \w+)?\):\n(?:.*\n)*?"
        rf"(?P<yield> *linalg\.yield (?P<new>{VALUE})(?P<others>.*?) : (?P<type>\w+))"
    )
    for op in find(reduction, ir):
        loop = max(i for i, kind in enumerate(op["loops"].split(",")) if "reduction" in kind)
        for place in (0, 1, 31, 64, 255, 1024):
            what = "a tile drops " + ("its first element" if place == 0 else "an inner element")
            text = (
                f"%at = linalg.index {loop} : index\n%place = arith.constant {place} : index\n"
                "%skip = arith.cmpi eq, %at, %place : index\n"
                f"%fault = arith.select %skip, {op['old']}, {op['new']} : {op['type']}\n"
                f"linalg.yield %fault{op['others']} : {op['type']}"
            )
            yield Edit(what, op.start("yield"), op.end("yield"), text)


def reads_past_the_end(ir: str) -> Iterator[Edit]:
    for edge in ragged_edges(ir):
        yield replace(
            "the last tile has an extra element", edge, str(int(edge["size"]) + 1), "size"
        )
    for loop in find(FOR, ir):
        late = f"%fault = arith.addi {loop['high']}, {loop['step']} : index\n"
        yield replace("the loop has an extra iteration", loop, "%fault", "high", late)


def start_values(ir: str) -> Iterator[Edit]:
    """The values that pad a tensor or start a reduction."""
    pattern = rf"^.*(?P<op>tensor\.yield |linalg\.fill ins\()(?P<value>{VALUE}) : (?P<element>\w+)"
    for use in find(pattern, ir):
        element, what = use["element"], "the padding" if "yield" in use["op"] else "the start value"
        far = 10000 if is_float(element) else 2 ** (bits_of(element) - 1) - 2
        for value in [0, 1] if element == "i1" else [0, 1, far, -far]:
            constant = f"%fault = arith.constant {literal(value, element)}\n"
            yield replace(f"{what} is {value}", use, "%fault", "value", constant)


def predicates(ir: str) -> Iterator[Edit]:
    for test in find(r"arith\.(?P<op>cmp[fi]) (?P<predicate>\w+),", ir):
        for other in PREDICATES[test["op"]].get(test["predicate"], "").split():
            yield replace(f"{test['predicate']} becomes {other}", test, other, "predicate")


def removed_clamps(ir: str) -> Iterator[Edit]:
    for op in find(rf"arith\.(?P<op>max|min)\w+ (?P<a>{VALUE}), (?P<b>%c[\w-]+) : {TYPE}", ir):
        yield replace(f"a {op['op']} with a constant is removed", op, op["a"], "b")
    for op in find(
        rf"arith\.select {VALUE}, (?P<a>{VALUE}), (?P<b>{VALUE}) : .*\b\w*{ELEMENT}", ir
    ):
        kept, dropped = ("b", "a") if op["a"].startswith("%c") else ("a", "b")
        yield replace("a select is removed", op, op[kept], dropped)


def masks(ir: str) -> Iterator[Edit]:
    pattern = rf"^.*= (?P<op>vector\.create_mask (?:{VALUE}, )*(?P<last>{VALUE})) :"
    for mask in find(pattern, ir):
        yield replace("a mask is removed", mask, "arith.constant dense<true>", "op")
        yield replace("a mask is one short", mask, "%fault", "last", plus(mask["last"], -1))
        yield replace("a mask is one too long", mask, "%fault", "last", plus(mask["last"], 1))
    for mask in find(r"vector\.constant_mask \[(?:\d+, )*(?P<last>\d+)\]", ir):
        yield replace("a mask is one short", mask, str(int(mask["last"]) - 1), "last")
        yield replace("a mask is one too long", mask, str(int(mask["last"]) + 1), "last")


def constants(ir: str) -> Iterator[Edit]:
    for constant in find(rf"arith\.constant (?:dense<)?(?P<value>[-+.\w]+)>? : {TYPE}", ir):
        text, element = constant["value"], constant["element"]
        values: list[float]
        if not is_float(element):
            values = [int(text) + 1, int(text) - 1]
        elif text.startswith("0x"):
            values = [-60000.0, 60000.0]
        else:
            factors = (1.01, 2) if bits_of(element) > 16 else (1.25, 2)
            values = [float(text) * factor for factor in factors] if float(text) else [0.01]
        for value in filter(math.isfinite, values):
            new = literal(value, element).split()[0]
            yield replace(f"{text} becomes {new}", constant, new, "value")


def combiners(ir: str) -> Iterator[Edit]:
    for op in find(r"(?:arith\.|math\.|reduction <)(?P<op>\w+)\b(?!.*index$)", ir):
        for other in COMBINERS.get(op["op"], "").split():
            yield replace(f"{op['op']} becomes {other}", op, other, "op")


def narrowed_types(ir: str) -> Iterator[Edit]:
    pattern = rf"(?P<result>{VALUE}) = (?P<rest>(?:arith|math)\.(?!const|cmp|select).* {TYPE})"
    for op in find(pattern, ir):
        wide, element = op["type"], op["element"]
        for narrower in NARROWER.get(element, "").split():
            down, up = ("truncf", "extf") if is_float(element) else ("trunci", "extsi")
            steps = [(down, narrower), (up, element)]
            if bits_of(narrower) == bits_of(element):
                steps = [(up, "f32"), (down, narrower), (up, "f32"), (down, element)]
            lines, source = [f"%step0 = {op['rest']}"], wide
            for i, (cast, to) in enumerate(steps):
                name = op["result"] if i == len(steps) - 1 else f"%step{i + 1}"
                target = wide.replace(element, to)
                lines.append(f"{name} = arith.{cast} %step{i} : {source} to {target}")
                source = target
            yield replace(f"{element} passes through {narrower}", op, "\n".join(lines))


def offsets(ir: str) -> Iterator[Edit]:
    reads = (
        r"(?:tensor\.extract_slice|tensor\.extract|vector\.load|vector\.maskedload|memref\.load)"
    )
    for read in find(rf"^.*{reads} {VALUE}\[(?:[^]]*, )?(?P<offset>{VALUE})", ir):
        for amount in (1, -1):
            shifted = plus(read["offset"], amount)
            yield replace(f"a read is off by {amount}", read, "%fault", "offset", shifted)
    for index in find(rf"(?P<result>{VALUE}) = (?P<rest>linalg\.index .*)", ir):
        yield adjust_result("an index is off by 1", index, 1)


OPERATORS: dict[str, Operator] = {
    "loop bound": loop_bounds,
    "dropped element": dropped_elements,
    "read past the end": reads_past_the_end,
    "padding value": start_values,
    "predicate": predicates,
    "removed clamp or select": removed_clamps,
    "mask": masks,
    "constant": constants,
    "combiner": combiners,
    "narrowed type": narrowed_types,
    "offset": offsets,
}
