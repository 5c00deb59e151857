"""Draws one payload's right candidates and its mutants."""

import itertools
import subprocess
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from random import Random

from graph import Payload
from operators import OPERATORS, Edit
from schedules import KERNEL_OPS, MISUSES, UPSTREAM, Recipe, ops_for, pick_op, scheduled, vectorize
from witness import Witness

RIGHT = "right"
KINDS = list(dict.fromkeys([*OPERATORS, *MISUSES]))
# Almost any data exposes these, so the other operators get two turns for each of theirs.
BLATANT = ("loop bound", "offset", "read past the end")
# The right candidates whose scheduled IR is mutated, for each payload.
PARENTS = 3
# The search for mutants ends after this many attempts for each one that is wanted.
ATTEMPTS = 3


@dataclass(frozen=True)
class Candidate:
    # RIGHT, or the kind of fault.
    kind: str
    what: str
    # The MLIR, with its schedule if that has not been applied.
    text: str
    # For a mutant: the text without the fault, and what the witness saw.
    parent: str = ""
    evidence: str = ""


@dataclass
class Parent:
    """A right kernel in which faults are planted."""

    text: str
    witness: Witness

    @cached_property
    def stable_datasets(self) -> Sequence[int]:
        return self.witness.stable_datasets(self.text)


def recipes_in_turn(
    payload: Payload, recipes: Sequence[Recipe], random: Random
) -> Iterator[Recipe]:
    usable = [recipe for recipe in recipes if ops_for(payload, recipe)]
    return itertools.cycle(random.sample(usable, len(usable)))


def draw_schedule(payload: Payload, recipe: Recipe, random: Random, generalize: bool) -> str:
    index = pick_op(payload, recipe, random)
    return scheduled(payload, recipe, index, random.random(), generalize)


def right_candidates(payload: Payload, target: str, count: int, random: Random) -> list[Candidate]:
    recipes = recipes_in_turn(payload, [*UPSTREAM, *[KERNEL_OPS[target]] * 2], random)
    found = {
        draw_schedule(payload, recipe, random, generalize=False): recipe.__name__
        for recipe in itertools.islice(recipes, ATTEMPTS * count)
    }
    return [Candidate(RIGHT, what, text) for text, what in found.items()][:count]


def draw_parents(payload: Payload, target: str, witness: Witness, random: Random) -> list[Parent]:
    """The witness runs on the CPU, so for another target the parents use no kernel op."""
    kernel_ops = [KERNEL_OPS[target]] if target == "cpu" else []
    # Only vector code has masks.
    vectors = recipes_in_turn(payload, [vectorize, *kernel_ops], random)
    scalars = recipes_in_turn(payload, [r for r in UPSTREAM if r is not vectorize], random)
    recipes = itertools.chain(itertools.islice(vectors, 1), scalars)
    parents = []
    for recipe in itertools.islice(recipes, PARENTS):
        text = draw_schedule(payload, recipe, random, generalize=True)
        command = [str(witness.compiler), "-", "--target", "cpu", "--emit", "scheduled"]
        applied = subprocess.run(command, input=text, capture_output=True, text=True)
        if applied.returncode == 0:
            parents.append(Parent(applied.stdout, witness))
    return parents


Attempt = tuple[str, str, Parent]


def edited(kind: str, parents: Sequence[Parent], random: Random) -> Iterator[Attempt]:
    """Each fault of one kind once, at one of the places where it can be planted."""
    places: dict[str, list[tuple[Edit, Parent]]] = {}
    for parent in parents:
        for edit in OPERATORS[kind](parent.text):
            places.setdefault(edit.what, []).append((edit, parent))
    for what in random.sample(list(places), len(places)):
        edit, parent = random.choice(places[what])
        yield what, edit.apply(parent.text), parent


def misused(kind: str, payload: Payload, witness: Witness, random: Random) -> Iterator[Attempt]:
    faulty, right = MISUSES[kind]
    if ops_for(payload, faulty):
        index, seed = pick_op(payload, faulty, random), random.random()
        wrong, parent = (scheduled(payload, r, index, seed, False) for r in (faulty, right))
        yield faulty.__name__.replace("_", " "), wrong, Parent(parent, witness)


def attempts(
    payload: Payload, target: str, witness: Witness, random: Random
) -> Iterator[tuple[str, Attempt]]:
    """Takes the kinds of fault in turn, so that a kind with many places does not dominate."""
    parents = draw_parents(payload, target, witness, random)
    sources = [(kind, edited(kind, parents, random)) for kind in OPERATORS]
    sources += [(kind, source) for kind, source in sources if kind not in BLATANT]
    sources += [(kind, misused(kind, payload, witness, random)) for kind in MISUSES]
    random.shuffle(sources)
    for turn in itertools.zip_longest(*(source for _, source in sources)):
        yield from ((kind, a) for (kind, _), a in zip(sources, turn, strict=True) if a)


def mutants(
    payload: Payload, target: str, count: int, witness: Witness, random: Random
) -> tuple[list[Candidate], int]:
    """At most `count` distinct mutants that change a result, and the number of discarded ones."""
    found: dict[str, Candidate] = {}
    tried = 0
    for kind, (what, text, parent) in attempts(payload, target, witness, random):
        if len(found) == count or tried == ATTEMPTS * count:
            break
        tried += 1
        kernel = witness.build(text)
        if not kernel or kernel.digest in found:
            continue
        evidence = witness.difference(kernel, parent.stable_datasets, kind == "parallel reduction")
        if evidence:
            found[kernel.digest] = Candidate(kind, what, text, parent.text, evidence)
    return list(found.values()), tried - len(found)
