// The copies of CpuContraction.h.

#include "transforms/kernels/cpu/CpuContraction.h"

namespace tiletune::kernels {
namespace {

/// The rows of a block lie too far apart for the hardware to see the next ones coming.
constexpr std::int64_t rowsAhead = 8;

/// For a right operand that is contiguous along k, as the weights of a layer are: squares of it are
/// read along k, and transposed in registers.
void packTransposed(Emitter &emit, const CpuContraction &plan, const CpuBlock &block,
                    const Point &start, const Index &firstDepth, const Span &columns) {
  const Access &right = plan.accessOf(plan.right);
  const std::int64_t width = plan.lanes.width;
  const Lanes along{plan.k.loops.back(), width};
  const Index panel = (columns.first - block.firstColumn) * plan.blockDepth();
  const auto packSquares = [&](const Index &inner, std::int64_t rows, const Edges &edges) {
    for (std::int64_t first = 0; first < columns.count; first += width) {
      Values square(width, emit.zeros(plan.accumulatorType(), width));
      for (std::int64_t i = 0; i < std::min(width, columns.count - first); ++i) {
        const Point point =
            shifted(shifted(start, along.loop, inner), plan.lanes.loop, columns.first + first + i);
        square[i] = plan.widen(emit, plan.right, read(emit, right, point, along, edges));
      }
      square = emit.transpose(square);
      for (std::int64_t i = 0; i < rows; ++i)
        emit.store(square[i], block.packedRight,
                   {panel + ((firstDepth + inner + i) * plan.packColumns) + first});
    }
  };
  const Index whole = block.innerIterations / width * width;
  emit.loop(0, whole, width, [&](Index inner) { packSquares(inner, width, {}); });
  const Bound limit = plan.computation.boundOf(along.loop);
  if (const std::int64_t rest = plan.k.extents.back() % width)
    emit.when(emit.within(0, block.innerIterations - whole),
              [&] { packSquares(whole, rest, {limit}); });
}

} // namespace

void packLeft(Emitter &emit, const CpuContraction &plan, const CpuBlock &block, const Span &rows) {
  const Access &left = plan.accessOf(plan.left);
  // A vector may run past the end of its iteration of the outer loops; the next iteration
  // overwrites that.
  const Lanes lanes{plan.k.loops.back(),
                    std::min<std::int64_t>(16, llvm::PowerOf2Ceil(plan.blockInner))};
  SmallVector<Bound> limits;
  if (plan.k.extents.back() % lanes.width != 0)
    limits.push_back(plan.computation.boundOf(lanes.loop));
  emit.loop(0, rows.count, 1, [&](Index row) {
    const Point start = plan.m.at(block.origin, rows.first + row);
    emit.loop(0, block.outerIterations, 1, [&](Index outer) {
      const Point line = plan.outerK.at(start, block.firstOuter + outer);
      emit.loop(0, block.innerIterations, lanes.width, [&](Index inner) {
        const Value vector = read(emit, left, shifted(line, lanes.loop, inner), lanes, {limits});
        emit.store(plan.widen(emit, plan.left, vector), block.packedLeft,
                   {(row * packedRowSize(plan)) + (outer * plan.blockInner) + inner});
      });
    });
  });
}

void packRight(Emitter &emit, const CpuContraction &plan, const CpuBlock &block) {
  const Access &right = plan.accessOf(plan.right);
  const Lanes &lanes = plan.lanes;
  const unsigned innerLoop = plan.k.loops.back();
  const Bound limit = plan.computation.boundOf(lanes.loop);
  const auto packRow = [&](const Point &row, const Index &depth, const Span &columns) {
    const Index panel = (columns.first - block.firstColumn) * plan.blockDepth();
    for (std::int64_t i = 0; i < columns.count; i += lanes.width) {
      const Point point = shifted(row, lanes.loop, columns.first + i);
      emit.prefetch(right.source, right.offset.at(shifted(point, innerLoop, rowsAhead)));
      const Edges edges = i + lanes.width > columns.count ? Edges{limit} : Edges{};
      emit.store(plan.widen(emit, plan.right, read(emit, right, point, lanes, edges)),
                 block.packedRight, {panel + (depth * plan.packColumns) + i});
    }
  };
  emit.loop(0, block.outerIterations, 1, [&](Index outer) {
    const Point start = plan.outerK.at(block.origin, block.firstOuter + outer);
    if (right.stride(innerLoop) == 1 && right.stride(lanes.loop) > 1 && lanes.width > 1 &&
        lanes.width <= 16 && plan.k.extents.back() >= lanes.width) {
      forSpans(emit, block.firstColumn, plan.tileColumns, plan.packColumns, plan.n.size(),
               [&](const Span &columns) {
                 packTransposed(emit, plan, block, start, outer * plan.blockInner, columns);
               });
      return;
    }
    emit.loop(0, block.innerIterations, 1, [&](Index inner) {
      forSpans(emit, block.firstColumn, plan.tileColumns, plan.packColumns, plan.n.size(),
               [&](const Span &columns) {
                 packRow(shifted(start, innerLoop, inner), (outer * plan.blockInner) + inner,
                         columns);
               });
    });
  });
}

} // namespace tiletune::kernels
