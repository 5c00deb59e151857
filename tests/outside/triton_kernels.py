"""Triton's programs. Its compiler chooses their layouts, barriers and instructions."""

# mypy: ignore-errors
# Triton reads the annotations, and takes no others than its own.

import triton
import triton.language as tl


@triton.jit
def product_by_pointers(
    left, right, out, rows, columns, depth, tile: tl.constexpr, step: tl.constexpr
):
    down = (tl.program_id(1) * tile + tl.arange(0, tile))[:, None]
    across = (tl.program_id(0) * tile + tl.arange(0, tile))[None, :]
    total = tl.zeros((tile, tile), tl.float32)
    for start in range(0, depth, step):
        along = start + tl.arange(0, step)
        a = tl.load(
            left + down * depth + along[None, :], (down < rows) & (along[None, :] < depth), 0.0
        )
        b = tl.load(
            right + along[:, None] * columns + across,
            (along[:, None] < depth) & (across < columns),
            0.0,
        )
        total += tl.dot(a, b)
    tl.store(
        out + down * columns + across, total.to(tl.float16), (down < rows) & (across < columns)
    )


@triton.jit
def product_by_tma(
    left,
    right,
    out,
    depth,
    height: tl.constexpr,
    width: tl.constexpr,
    step: tl.constexpr,
    left_along_k: tl.constexpr,
    right_along_k: tl.constexpr,
    sums: tl.constexpr,
):
    top, side = tl.program_id(1) * height, tl.program_id(0) * width
    total = tl.zeros((height, width), sums)
    for start in range(0, depth, step):
        a = left.load([top, start]) if left_along_k else left.load([start, top]).T
        b = right.load([side, start]).T if right_along_k else right.load([start, side])
        total = tl.dot(a, b, total, out_dtype=sums)
    out.store([top, side], total.to(out.dtype))


@triton.jit
def softmax(rows, out, length, width: tl.constexpr):
    columns = tl.arange(0, width)
    places = tl.program_id(0) * length + columns
    row = tl.load(rows + places, columns < length, float("-inf"))
    powers = tl.exp(row - tl.max(row))
    tl.store(out + places, powers / tl.sum(powers), columns < length)


@triton.jit
def tile_of(matrix, first, rows: tl.constexpr, size: tl.constexpr, by_tma: tl.constexpr):
    if by_tma:
        return matrix.load([first, 0])
    else:
        return tl.load(matrix + (first + tl.arange(0, rows))[:, None] * size + tl.arange(0, size))


@triton.jit
def attention(
    queries,
    keys,
    values,
    out,
    length,
    rows: tl.constexpr,
    step: tl.constexpr,
    size: tl.constexpr,
    by_tma: tl.constexpr,
):
    first = tl.program_id(0) * rows
    ours = tile_of(queries, first, rows, size, by_tma)
    maxima = tl.full((rows, 1), float("-inf"), tl.float32)
    sums = tl.zeros((rows, 1), tl.float32)
    total = tl.zeros((rows, size), tl.float32)
    for start in range(0, length, step):
        scores = tl.dot(ours, tile_of(keys, start, step, size, by_tma).T) * size**-0.5
        higher = tl.maximum(maxima, tl.max(scores, 1, keep_dims=True))
        weights, decays = tl.exp(scores - higher), tl.exp(maxima - higher)
        sums = sums * decays + tl.sum(weights, 1, keep_dims=True)
        theirs = tile_of(values, start, step, size, by_tma)
        total = tl.dot(weights.to(theirs.dtype), theirs, total * decays)
        maxima = higher
    result = (total / sums).to(tl.float16)
    if by_tma:
        out.store([first, 0], result)
    else:
        tl.store(out + (first + tl.arange(0, rows))[:, None] * size + tl.arange(0, size), result)
