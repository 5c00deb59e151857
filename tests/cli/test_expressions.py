"""Random expressions mean here what they mean in Python."""

import ast
import itertools
import json
import random

import pytest

ARITHMETIC = ["+", "-", "*", "/", "//", "%"] * 3 + ["**", "<<", ">>", "&", "|", "^"]
COMPARISONS = ["<", "<=", ">", ">=", "==", "!="]


class Writer:
    """Leaves brackets out at random, so that precedence is tested too."""

    def __init__(self, seed, names=()):
        self.random = random.Random(seed)
        self.names = list(names)

    def pick(self, *choices):
        return self.random.choice(choices)

    def leaf(self):
        if self.names and self.random.random() < 0.6:
            return self.pick(*self.names)
        return self.pick(*map(str, range(9)), "12", "64", "0x1f", "0.5", "2.0", "1e2", "True")

    def items(self, depth):
        def number():
            return self.number(depth - 1)

        def comprehension():
            source = f"range({self.pick('4', '1, 9, 3', '5, -2, -2')})"
            self.names.append("i")
            text = f"[{number()} for i in {source} if ({number()})]"
            self.names.pop()
            return text

        return self.pick(
            lambda: f"[{number()}, {number()}]",
            lambda: f"([{number()}] * {self.pick(0, 2)} + list(range({self.pick(0, 3)})))",
            comprehension,
        )()

    def number(self, depth):
        if depth <= 0:
            return self.leaf()

        def part():
            text = self.number(depth - self.pick(1, 1, 2))
            return self.pick(text, f"({text})")

        forms = [lambda: f"{part()} {self.pick(*ARITHMETIC)} {part()}"] * 8 + [
            lambda: f"{self.pick('-', '+', 'not ')}{part()}",
            lambda: f"{part()} {self.pick(*COMPARISONS)} {part()}",
            lambda: f"{part()} {self.pick(*COMPARISONS)} {part()} < {part()}",
            lambda: f"{part()} {self.pick('and', 'or')} {part()}",
            lambda: f"{part()} if {part()} else {part()}",
            lambda: f"{self.pick('min', 'max')}({part()}, {part()})",
            lambda: f"{self.pick('abs', 'int')}({part()})",
            lambda: f"({part()} {self.pick('in', 'not in')} {self.items(depth)})",
            lambda: f"{self.pick('sum', 'len', 'max', 'any', 'all')}({self.items(depth)})",
            lambda: f"{self.items(depth)}[{self.pick(0, 1, -1)}]",
        ]
        return self.pick(*forms)()


class OutOfRangeError(Exception):
    """Python goes on where we stop with an error: beyond 64 bits, and with complex numbers."""


class Bounded(ast.NodeTransformer):
    def visit_BinOp(self, node):  # noqa: N802
        self.generic_visit(node)
        if isinstance(node.op, ast.Pow | ast.LShift):
            node.right = ast.Call(
                ast.Name("bounded", ast.Load()), [node.right, ast.Constant(99)], []
            )
        return ast.Call(ast.Name("bounded", ast.Load()), [node], [])


def bounded(value, limit=2**53):
    if isinstance(value, complex) or (not isinstance(value, list) and abs(value) >= limit):
        raise OutOfRangeError
    return value


def in_python(text, **names):
    """The value of `text`; None if it is an error."""
    try:
        tree = ast.fix_missing_locations(Bounded().visit(ast.parse(text, mode="eval")))
        return eval(compile(tree, "", "eval"), {"bounded": bounded, **names})
    except (ArithmeticError, IndexError, SyntaxError, TypeError, ValueError):
        return None


def write_t1(bench, values, conditions=()):
    space = {
        "TuningParameters": [{"Name": name, "Values": text} for name, text in values.items()],
        "Conditions": [{"Expression": text} for text in conditions],
    }
    return bench.write("t1.json", json.dumps({"ConfigurationSpace": space}))


@pytest.mark.parametrize("seed", range(3))
def test_values_and_errors_agree_with_python(bench, seed):
    writer = Writer(seed)
    expected = {}
    while len(expected) < 1000:
        text = writer.number(3)
        try:
            expected[text] = in_python(text)
        except OutOfRangeError:
            continue
    valid = [text for text, value in expected.items() if value is not None]
    file = write_t1(bench, {text: f"[{text}]" for text in valid})
    (listed,) = bench.json("space", file, "--list")
    for text, value in listed["config"].items():
        assert value == expected[text], text
        assert isinstance(value, bool) == isinstance(expected[text], bool), text
    assert len(listed["config"]) == len(valid) > 600
    for text in expected.keys() - valid:
        assert "Values" in bench.refusal("space", write_t1(bench, {"a": f"[{text}]"})), text


def test_constraints_admit_what_python_admits(bench):
    values = {"a": [-7, -1, 2, 3, 16], "b": [-4, 1, 5, 8], "c": [True, 6, 1.5]}
    configs = [dict(zip(values, row, strict=True)) for row in itertools.product(*values.values())]
    writer = Writer(7, values)
    compared = 0
    while compared < 200:
        text = writer.number(3)
        try:
            truths = [in_python(text, **config) for config in configs]
        except OutOfRangeError:
            continue
        if None in truths or not 0 < sum(map(bool, truths)) < len(configs):
            continue
        listed = bench.json("space", write_t1(bench, values, [text]), "--list")
        admitted = list(itertools.compress(configs, truths))
        assert sorted(str(entry["config"]) for entry in listed) == sorted(map(str, admitted)), text
        compared += 1
