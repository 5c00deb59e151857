"""Draws schedules: right ones, and ones that misuse an upstream transform."""

from collections.abc import Callable, Sequence
from random import Random

from graph import Number, Op, Payload, literal

# Returns the transforms for the op in the handle %op, or None if it does not apply.
Recipe = Callable[[Op, Random], str | None]

TILE_SIZES = (2, 3, 4, 5, 7, 8, 12, 16, 24, 32, 48, 64, 100, 128, 256, 1000, 1024, 4096)
VECTOR_WIDTHS = (4, 8, 16, 32, 64)


def size_for(extent: int, random: Random, choices: Sequence[int] = TILE_SIZES) -> int:
    smaller = [size for size in choices if size < extent]
    return random.choice(smaller) if smaller else 0


def sizes_for(op: Op, random: Random, loops: Sequence[int] | None = None) -> list[int]:
    """Tile sizes for `loops`, which are all loops by default."""
    return [
        size_for(extent, random) if loops is None or loop in loops else 0
        for loop, extent in enumerate(op.extents)
    ]


def parallel_loops(op: Op) -> list[int]:
    return [loop for loop in range(len(op.extents)) if loop not in op.reduced]


def handles(count: int) -> str:
    return "(" + ", ".join(["!op"] * count) + ")"


def tiled(sizes: Sequence[int], options: str = "", name: str = "tile_using_for") -> str:
    """Leaves the tile in %tile, and the innermost loop in %loop0."""
    loops = [f"%loop{i}" for i in reversed(range(sum(size > 0 for size in sizes)))]
    return (
        f"{', '.join(['%tile', *loops])} = transform.structured.{name} %op "
        f"tile_sizes {list(sizes)} {options} : (!op) -> {handles(len(loops) + 1)}\n"
    )


def in_parallel(sizes: Sequence[int]) -> str | None:
    text = f"transform.structured.tile_using_forall %op tile_sizes {list(sizes)}"
    return f"%tile, %loop = {text} : (!op) -> (!op, !op)\n" if any(sizes) else None


def tile(op: Op, random: Random) -> str | None:
    return tiled(sizes_for(op, random))


def interchange(op: Op, random: Random) -> str | None:
    order = random.sample(range(len(op.extents)), len(op.extents))
    return tiled(sizes_for(op, random), f"interchange = {order}")


def forall(op: Op, random: Random) -> str | None:
    return in_parallel(sizes_for(op, random, parallel_loops(op)))


def scalar_loop(op: Op, random: Random) -> str | None:
    """Gives the last loop one element for each iteration."""
    loop = (op.reduced or [len(op.extents) - 1])[-1]
    sizes = sizes_for(op, random, parallel_loops(op))
    sizes[loop] = 1
    return tiled(sizes)


def peel(op: Op, random: Random) -> str | None:
    sizes = sizes_for(op, random)
    for_op = '!transform.op<"scf.for">'
    return (
        f"{tiled(sizes)}%for = transform.cast %loop0 : !op to {for_op}\n"
        f"%main, %rest = transform.loop.peel %for : ({for_op}) -> (!op, !op)\n"
        if any(sizes)
        else None
    )


def unroll(op: Op, random: Random) -> str | None:
    sizes = sizes_for(op, random)
    text = f"transform.loop.unroll %loop0 {{factor = {random.choice([2, 3])}}} : !op\n"
    return tiled(sizes) + text if any(sizes) else None


def fuse(op: Op, random: Random) -> str | None:
    sizes = sizes_for(op, random)
    return tiled(sizes, name="fuse") if any(sizes) and not op.reduced else None


def vectorized(op: Op, random: Random, options: str) -> str | None:
    # A vector of i1 is packed into bits in memory, and a tensor of i1 is not.
    if op.kind in ("window", "indexed") or op.keeps_dimensions or "i1" in op.elements:
        return None
    sizes = [size_for(extent, random, (1, 2)) or 1 for extent in op.extents]
    widest = max(range(len(sizes)), key=lambda loop: op.extents[loop])
    sizes[widest] = size_for(op.extents[widest], random, VECTOR_WIDTHS) or sizes[widest]
    text = f"transform.structured.vectorize %tile vector_sizes {sizes} {options} : !op\n"
    return tiled(sizes) + text


def vectorize(op: Op, random: Random) -> str | None:
    return vectorized(op, random, "")


def vectorize_without_masks(op: Op, random: Random) -> str | None:
    return vectorized(op, random, "{assume_dynamic_dims_match_vec_sizes}")


def padded(op: Op, random: Random, values: Sequence[Number]) -> str:
    loops = list(op.reduced or [len(op.extents) - 1])
    multiples = [random.choice([4, 8, 16, 64]) for _ in loops]
    typed = ", ".join(map(literal, values, op.elements))
    return (
        f"%tile, %pads, %back = transform.structured.pad %op pad_to_multiple_of {multiples} "
        f"{{padding_dimensions = {loops}, padding_values = [{typed}]}} : (!op) -> {handles(3)}\n"
    )


def pad(op: Op, random: Random) -> str | None:
    return padded(op, random, op.padding) if op.padding else None


def pad_with_wrong_value(op: Op, random: Random) -> str | None:
    if not op.padding or not op.reduced:
        return None
    # The first draws are those of `pad`, so only the values differ.
    value = Random(str(random.getstate())).choice([0, 0, 1, -1, 100, -100])
    value = value % 2 if op.elements[0] == "i1" else value
    return padded(op, random, [value] * (len(op.padding) - 1) + [op.padding[-1]])


def split_reduction(op: Op, random: Random) -> str | None:
    if op.kind not in ("reduce", "contract") or op.keeps_dimensions:
        return None
    if random.random() < 0.5:
        how = f"for %op by tile_sizes = {sizes_for(op, random, op.reduced[-1:])}"
    else:
        parts = [
            random.choice([2, 3, 4, 7]) * (d == op.reduced[-1]) for d in range(len(op.extents))
        ]
        how = f"forall %op by num_threads = {parts}"
    name = "transform.structured.tile_reduction_using_"
    return f"%fill, %tile, %total, %loop = {name}{how} : (!op) -> {handles(4)}\n"


def parallelize_reduction(op: Op, random: Random) -> str | None:
    return in_parallel(sizes_for(op, random, op.reduced[-1:]))


def kernel_op(name: str, op: Op, attributes: dict[str, object]) -> str | None:
    listed = ", ".join(f"{key} = {str(value).lower()}" for key, value in attributes.items())
    return (
        f"transform.tiletune.{name} %op {{{listed}}} : !op\n" if "i1" not in op.elements else None
    )


def kernel_kind(op: Op) -> str:
    if op.keeps_dimensions:
        return "unsupported"
    return "contract" if op.name.startswith("linalg.conv") else op.kind


def cpu_kernel(op: Op, random: Random) -> str | None:
    pick = random.choice
    shared = {"total_num_threads": pick([1, 2, 5]), "desired_bit_alignment": pick([128, 256, 512])}
    attributes: dict[str, dict[str, object]] = {
        "map": {**shared, "tile_sizes": sizes_for(op, random)},
        "reduce": {
            **shared,
            "unroll": pick([1, 2]),
            "splits": pick([1, 3]),
            "streams": pick([1, 2]),
        },
        "contract": {
            "tile_sizes": [pick([8, 64]), pick([16, 64]), pick([16, 32, 256])],
            "pack_sizes": [pick([2, 4]), 16],
            "pack_lhs": pick([False, True]),
            "unroll": pick([1, 2]),
        },
    }
    kind = kernel_kind(op)
    return kernel_op(f"cpu.{kind}", op, attributes[kind]) if kind in attributes else None


def gpu_kernel(op: Op, random: Random) -> str | None:
    pick = random.choice
    shared = {"total_num_threads": pick([32, 128]), "desired_bit_alignment": pick([64, 128])}
    attributes: dict[str, dict[str, object]] = {
        "map": {**shared, "tile_sizes": sizes_for(op, random)},
        "reduce": {**shared, "threads_per_result": pick([4, 32]), "splits": pick([1, 3])},
        "contract": {"tile_sizes": [32, 32, 16], "warp_tile_sizes": [16, pick([16, 32])]},
    }
    kind = kernel_kind(op)
    return kernel_op(f"gpu.{kind}", op, attributes[kind]) if kind in attributes else None


UPSTREAM: tuple[Recipe, ...] = (
    tile,
    interchange,
    forall,
    scalar_loop,
    peel,
    unroll,
    fuse,
    vectorize,
    pad,
    split_reduction,
)
KERNEL_OPS: dict[str, Recipe] = {"cpu": cpu_kernel, "cuda": gpu_kernel}
# For each kind of fault that a schedule can cause: the faulty recipe, and a right one like it.
MISUSES: dict[str, tuple[Recipe, Recipe]] = {
    "padding value": (pad_with_wrong_value, pad),
    "read past the end": (vectorize_without_masks, vectorize),
    "parallel reduction": (parallelize_reduction, tile),
}


def ops_for(payload: Payload, recipe: Recipe) -> list[int]:
    return [i for i, op in enumerate(payload.graph.ops) if recipe(op, Random(0))]


def pick_op(payload: Payload, recipe: Recipe, random: Random) -> int:
    """One op to which `recipe` applies. Reductions are preferred, since more can go wrong there."""
    ops = ops_for(payload, recipe)
    weights = [4 if payload.graph.ops[i].reduced else 1 for i in ops]
    return random.choices(ops, weights)[0]


def scheduled(payload: Payload, recipe: Recipe, index: int, seed: float, generalize: bool) -> str:
    """The payload, with a schedule that applies `recipe` to one op.

    With `generalize`, the scheduled IR shows the body of each op and has no dead code.
    """
    ops = payload.graph.ops
    names = ", ".join(sorted({f'"{op.name}"' for op in ops}))
    match = f"transform.structured.match ops{{[{names}]}} in %root : (!op) -> !op"
    split = ", ".join("%op" if i == index else f"%other{i}" for i in range(len(ops)))
    last = f"""%left = {match}
%generic = transform.structured.generalize %left : (!op) -> !op
transform.apply_patterns to %root {{transform.apply_patterns.canonicalization}} {{apply_cse}} : !op
"""
    return f"""{payload.text}!op = !transform.any_op
module attributes {{transform.with_named_sequence}} {{
transform.named_sequence @__transform_main(%root: !op {{transform.readonly}}) {{
%all = {match}
{split} = transform.split_handle %all : (!op) -> {handles(len(ops))}
{recipe(ops[index], Random(seed))}{last if generalize else ""}transform.yield
}}
}}
"""
