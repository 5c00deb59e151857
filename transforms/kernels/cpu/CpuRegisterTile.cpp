// The innermost loops of CpuContraction.h.

#include "transforms/kernels/cpu/CpuContraction.h"

namespace tiletune::kernels {
namespace {

class RegisterTile {
public:
  RegisterTile(Emitter &emit, const CpuContraction &plan, const CpuBlock &block, const Span &rows,
               const Span &columns)
      : emit(emit), plan(plan), block(block), rows(rows), columns(columns), lanes(plan.lanes),
        vectors(ceilDiv(columns.count, lanes.width)), innerLoop(plan.k.loops.back()),
        limit(plan.computation.boundOf(lanes.loop)) {
    for (std::int64_t row = 0; row < rows.count; ++row)
      starts.push_back(
          shifted(plan.m.at(block.origin, rows.first + row), lanes.loop, columns.first));
  }

  /// The accumulators start at zero and meet the output last, by when it has arrived in the cache.
  void run() {
    Values accumulators(rows.count * vectors, emit.zeros(plan.accumulatorType(), lanes.width));
    for (std::size_t i = 0; i < accumulators.size(); ++i)
      emit.prefetch(plan.partials.source, plan.partials.offset.at(pointOf(i)));
    accumulators =
        emit.loop(0, block.outerIterations, 1, accumulators,
                  [&](Index outer, const Values &carried) { return sweep(outer, carried); });
    addPartialResults(accumulators);
    const auto save = [&] {
      for (auto [i, sum] : llvm::enumerate(accumulators))
        write(emit, sum, plan.partials, pointOf(i), lanes, edgesOf(i));
    };
    const auto finishAll = [&] {
      for (auto [i, sum] : llvm::enumerate(accumulators))
        finish(emit, plan.computation, sum, pointOf(i), lanes, edgesOf(i));
    };
    emit.when(plan.computation.epilogue ? block.isLast : nullptr, finishAll, save);
  }

private:
  Point pointOf(std::int64_t sum) const {
    return shifted(starts[sum / vectors], lanes.loop, sum % vectors * lanes.width);
  }
  Edges edgesOf(std::int64_t sum) const {
    return ((sum % vectors) + 1) * lanes.width > columns.count ? Edges{limit} : Edges{};
  }

  void addPartialResults(Values &accumulators) {
    const auto adding = [&](const Access &earlier) {
      return [&] {
        Values totals;
        for (auto [i, sum] : llvm::enumerate(accumulators))
          totals.push_back(emit.add(read(emit, earlier, pointOf(i), lanes, edgesOf(i)), sum));
        return totals;
      };
    };
    const Access &initial = plan.computation.initial;
    accumulators = emit.choose(initial.source == plan.partials.source ? nullptr : block.isFirst,
                               adding(initial), adding(plan.partials));
  }

  /// Along k's last loop, for one iteration of the others.
  Values sweep(const Index &outer, Values accumulators) {
    SmallVector<Point, 8> lines;
    for (const Point &start : starts)
      lines.push_back(plan.outerK.at(start, block.firstOuter + outer));
    const std::int64_t unroll = std::min(plan.options.unroll, plan.blockInner);
    const std::int64_t rest = plan.k.extents.back() % unroll;
    const Index unrolled =
        rest == 0 ? block.innerIterations : block.innerIterations / unroll * unroll;
    const Access &right = plan.accessOf(plan.right);
    const Point distances = plan.options.prefetchRhs ? shareOfNextBlock(unroll) : Point();
    accumulators = emit.loop(0, unrolled, unroll, accumulators, [&](Index inner, Values carried) {
      if (plan.options.prefetchLhs)
        prefetchLeft(lines, inner);
      for (const Index &distance : distances)
        emit.prefetch(right.source,
                      right.offset.at(shifted(lines.front(), innerLoop, inner)) + distance);
      for (std::int64_t i = 0; i < unroll; ++i)
        multiply(lines, outer, inner + i, carried);
      return carried;
    });
    if (rest == 0)
      return accumulators;
    return emit.loop(unrolled, block.innerIterations, 1, accumulators,
                     [&](Index inner, Values carried) {
                       multiply(lines, outer, inner, carried);
                       return carried;
                     });
  }

  /// Asks for the next register tile's rows of the left operand.
  void prefetchLeft(ArrayRef<Point> lines, const Index &inner) {
    const Access &left = plan.accessOf(plan.left);
    for (const Point &line : lines)
      emit.prefetch(left.source, left.offset.at(shifted(shifted(line, innerLoop, inner),
                                                        plan.m.loops.back(), plan.packRows)));
  }

  /// The register tiles of a column share out the lines of the right operand's next block. These
  /// are this one's for `iterations` iterations, as distances from the line that it multiplies.
  Point shareOfNextBlock(std::int64_t iterations) const {
    const Access &right = plan.accessOf(plan.right);
    const std::int64_t perLine = lineBytes / bytesOf(right.element);
    const std::int64_t perRow = ceilDiv(columns.count, perLine);
    const std::int64_t each = ceilDiv(iterations * perRow, plan.tileRows / plan.packRows);
    Point distances;
    for (std::int64_t i = 0; i < each; ++i) {
      const Index line =
          (((rows.first - block.firstRow) / plan.packRows * each) + i) % (iterations * perRow);
      distances.push_back(block.toNext + (line / perRow * right.stride(innerLoop)) +
                          (line % perRow * perLine));
    }
    return distances;
  }

  void multiply(ArrayRef<Point> lines, const Index &outer, const Index &inner,
                Values &accumulators) {
    const Index depth = (outer * plan.blockInner) + inner;
    Values right;
    for (std::int64_t i = 0; i < vectors; ++i)
      right.push_back(readRight(shifted(lines.front(), innerLoop, inner), depth, i));
    for (auto [row, line] : llvm::enumerate(lines)) {
      const Value element =
          block.packedLeft ? emit.load(block.packedLeft, {depth + (row * packedRowSize(plan))}, 1)
                           : plan.widen(emit, plan.left,
                                        read(emit, plan.accessOf(plan.left),
                                             shifted(line, innerLoop, inner), {}));
      const Value left = emit.splat(element, lanes.width);
      for (std::int64_t i = 0; i < vectors; ++i) {
        Value &sum = accumulators[(row * vectors) + i];
        sum = emit.multiplyAdd(left, right[i], sum);
      }
    }
  }

  Value readRight(const Point &point, const Index &depth, std::int64_t vector) {
    if (!block.packedRight)
      return plan.widen(emit, plan.right,
                        read(emit, plan.accessOf(plan.right),
                             shifted(point, lanes.loop, vector * lanes.width), lanes,
                             edgesOf(vector)));
    const Index panel = (columns.first - block.firstColumn) * plan.blockDepth();
    return emit.load(block.packedRight,
                     {panel + (depth * plan.packColumns) + (vector * lanes.width)}, lanes.width);
  }

  Emitter &emit;
  const CpuContraction &plan;
  const CpuBlock &block;
  Span rows;
  Span columns;
  Lanes lanes;
  std::int64_t vectors; ///< In a row.
  unsigned innerLoop;
  Bound limit;
  SmallVector<Point, 8> starts; ///< Of the rows.
};

} // namespace

void multiplyTile(Emitter &emit, const CpuContraction &plan, const CpuBlock &block,
                  const Span &rows, const Span &columns) {
  RegisterTile(emit, plan, block, rows, columns).run();
}

} // namespace tiletune::kernels
