"""The witness's inputs: many random recipes, which share nothing with tiletune's test data."""

import math
from typing import Any, TypeAlias

import numpy as np
from graph import Argument, Payload, bits_of, is_float

Array: TypeAlias = np.ndarray[Any, Any]
Generator: TypeAlias = np.random.Generator

STORAGE = {"bf16": "u2", "f16": "f2", "f32": "f4", "f64": "f8", "i1": "u1"}


def storage_of(element: str) -> str:
    return STORAGE.get(element, f"i{bits_of(element) // 8}")


def encode(values: Array, element: str) -> Array:
    if element == "bf16":
        values = values.astype("f4").view("u4") >> 16
    return np.ascontiguousarray(values.astype(storage_of(element)))


def decode(stored: Array, element: str) -> Array:
    if element == "bf16":
        stored = (stored.astype("u4") << 16).view("f4")
    return stored.astype("f8") if is_float(element) else stored


def float_recipe(count: int, constants: list[float], random: Generator) -> Array:
    scale = random.choice([1, 1, 1, 10.0 ** random.integers(-4, 7)])
    recipes = [
        lambda: random.normal(size=count) * scale,
        lambda: random.random(count) * scale,
        lambda: -random.random(count) * scale,
        lambda: random.normal(size=count) * 10 ** random.uniform(-7, 7, count),
        lambda: random.integers(-2, 3, count) * random.choice([0.5, 1]),
        lambda: np.full(count, random.choice([0, 0, 1, -1, scale, -scale, *constants])),
        lambda: random.choice(constants, count) * random.choice([1, 1, -1, 0.995, 1.005], count),
        lambda: 1 + random.normal(size=count) / 16,
    ]
    values: Array = recipes[random.integers(len(recipes))]()
    return values.astype("f8")


def integer_recipe(count: int, bits: int, constants: list[int], random: Generator) -> Array:
    top = 2 ** (bits - 1)
    recipes = [
        lambda: random.integers(-top, top, count),
        lambda: random.integers(-top, top, count) >> random.integers(bits, size=count),
        lambda: random.integers(0, top, count) >> random.integers(bits),
        lambda: random.integers(-top, 0, count) >> random.integers(bits),
        lambda: random.integers(-2, 3, count),
        lambda: np.full(count, random.choice([0, 1, -1, -top, top - 1])),
        lambda: random.choice(constants, count) + random.integers(-1, 2, count),
    ]
    values: Array = recipes[random.integers(len(recipes))]()
    return values


def plant(values: Array, choices: list[Any], random: Generator) -> None:
    """Puts one of `choices` into each line along one axis: at an end, at a tile edge or anywhere."""
    axis = int(np.argmax(values.shape)) if random.random() < 0.7 else random.integers(values.ndim)
    lines = np.moveaxis(values, axis, -1)
    size, shape = lines.shape[-1], (*lines.shape[:-1], 1)
    edges = 2 ** random.integers(1, 11, shape) - random.integers(2, size=shape)
    places = [0, size - 1, edges % size, edges % size, random.integers(size, size=shape)]
    chosen = np.choose(random.integers(len(places), size=shape), places)
    np.put_along_axis(lines, chosen, choices[random.integers(len(choices))], -1)


def draw(argument: Argument, payload: Payload, random: Generator) -> Array:
    shape, element = argument.tensor.shape, argument.tensor.element
    count = math.prod(shape)
    constants = [0, *(value for value, _ in payload.graph.constants.values())]
    outliers: list[Any]
    if is_float(element):
        finite = [float(value) for value in constants if math.isfinite(value)]
        values = float_recipe(count, finite, random)
        large = 1000 * (float(np.abs(values).max()) or 1)
        outliers = [large, large, -large, -large, 1, 0, math.nan, math.inf, -math.inf]
    elif element == "i1":
        values, outliers = random.random(count) < random.choice([0, 0, 0.5, 1, 1]), [False, True]
    else:
        whole = [int(value) for value in constants if isinstance(value, int)]
        values = integer_recipe(count, bits_of(element), whole, random)
        outliers = [-(2 ** (bits_of(element) - 1)), 2 ** (bits_of(element) - 1) - 1]
    values = values.reshape(shape)
    if random.random() < 0.5:
        plant(values, outliers, random)
    if argument.domain and is_float(element):
        values = np.nan_to_num(values if argument.domain[0] < 0 else np.abs(values))
        values = np.clip(values, *argument.domain)
    elif argument.domain:
        low, high = map(int, argument.domain)
        values = low + (values - low) % (high - low + 1)
    return encode(values, element)


def datasets(payload: Payload, count: int, seed: int) -> list[list[Array]]:
    """Each dataset has an array for each argument, inside the argument's domain."""
    random = np.random.default_rng(seed)
    return [[draw(a, payload, random) for a in payload.graph.arguments] for _ in range(count)]
