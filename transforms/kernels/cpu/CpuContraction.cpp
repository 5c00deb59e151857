// The sizes and the outer loops of CpuContraction.h.

#include "transforms/kernels/cpu/CpuContraction.h"

namespace tiletune::kernels {
namespace {

/// Packed blocks lie on the stack of the thread that uses them.
constexpr std::int64_t maxPackedBytes = (1 << 20) + (1 << 18);
constexpr std::int64_t maxStepProducts = 1024;

void chooseSizes(CpuContraction &plan) {
  const CpuContractOptions &options = plan.options;
  const std::int64_t columns = plan.n.size();
  std::int64_t width = std::min<std::int64_t>(
      options.registerBits / 8 / bytesOf(plan.accumulatorType()), llvm::PowerOf2Ceil(columns));
  plan.packRows = std::clamp<std::int64_t>(options.packs[0], 1, plan.m.size());
  // Beside the accumulators, registers hold one row of the right operand and one element of the
  // left.
  const std::int64_t fitting =
      std::max<std::int64_t>(1, (options.registers - 1) / (options.packs[0] + 1));
  const std::int64_t wanted = options.packs[1] == 0 ? fitting * width : options.packs[1];
  width = std::gcd(width, wanted);
  plan.lanes = {plan.n.loops.back(), width};
  plan.packColumns = std::min(wanted, roundUp(columns, width));
  plan.tileRows = evenTile(plan.m.size(), options.tiles[0], plan.packRows);
  plan.tileColumns = evenTile(columns, options.tiles[1], plan.packColumns);

  plan.outerK = plan.k.withoutLast();
  const std::int64_t inner = plan.k.extents.back();
  const std::int64_t depth = options.tiles[2];
  plan.blockInner = std::min(inner, evenTile(inner, depth, std::lcm(16, options.unroll)));
  plan.blockOuter = evenTile(plan.outerK.size(), ceilDiv(depth, inner), 1);
}

void emitBlock(Emitter &emit, const CpuContraction &plan, const CpuBlock &block) {
  using Body = llvm::function_ref<void(const Span &)>;
  const auto forRows = [&](Body body) {
    forSpans(emit, block.firstRow, plan.tileRows, plan.packRows, plan.m.size(), body);
  };
  const auto forColumns = [&](Body body) {
    forSpans(emit, block.firstColumn, plan.tileColumns, plan.packColumns, plan.n.size(), body);
  };
  if (block.packedRight)
    packRight(emit, plan, block);
  if (!plan.options.rowsOutermost) {
    forColumns([&](const Span &columns) {
      forRows([&](const Span &rows) { multiplyTile(emit, plan, block, rows, columns); });
    });
    return;
  }
  forRows([&](const Span &rows) {
    if (block.packedLeft)
      packLeft(emit, plan, block, rows);
    forColumns([&](const Span &columns) { multiplyTile(emit, plan, block, rows, columns); });
  });
}

/// After the last block along k comes the first of the next columns.
Index distanceToNext(const CpuContraction &plan, const Index &firstOuter, const Index &firstInner) {
  const Sizes counts = {ceilDiv(plan.outerK.size(), plan.blockOuter),
                        ceilDiv(plan.k.extents.back(), plan.blockInner)};
  const auto offsetOf = [&](const Index &number) {
    const Point block = split(number, {2, counts[0], counts[1]});
    Point point = plan.outerK.at(Point(plan.computation.rank()), block[1] * plan.blockOuter);
    point[plan.k.loops.back()] = block[2] * plan.blockInner;
    point[plan.lanes.loop] = block[0] * plan.tileColumns;
    return plan.accessOf(plan.right).offset.at(point);
  };
  const Index number = (firstOuter / plan.blockOuter * counts[1]) + (firstInner / plan.blockInner);
  const Index next = offsetOf(number + 1);
  return next - offsetOf(number);
}

void emitTask(Emitter &emit, const CpuContraction &plan, const Point &task) {
  CpuBlock block{plan.batch.at(Point(plan.computation.rank()), task[0]), task[2] * plan.tileRows,
                 task[1] * plan.tileColumns};
  if (plan.options.packLhs)
    block.packedLeft = emit.onStack(plan.packRows * packedRowSize(plan), plan.accumulatorType());
  if (plan.options.packRhs)
    block.packedRight = emit.onStack(plan.tileColumns * plan.blockDepth(), plan.accumulatorType());
  const std::int64_t outer = plan.outerK.size();
  const std::int64_t inner = plan.k.extents.back();
  const auto iterations = [](const Index &first, std::int64_t step, std::int64_t size) {
    return size % step == 0 ? step : min(step, size - first);
  };
  emit.loop(0, outer, plan.blockOuter, [&](Index firstOuter) {
    emit.loop(0, inner, plan.blockInner, [&](Index firstInner) {
      block.origin[plan.k.loops.back()] = firstInner;
      block.firstOuter = firstOuter;
      block.outerIterations = iterations(firstOuter, plan.blockOuter, outer);
      block.innerIterations = iterations(firstInner, plan.blockInner, inner);
      block.isFirst = emit.within(firstOuter + firstInner, 1);
      const Value lastOuter = emit.within(outer - 1 - firstOuter, plan.blockOuter);
      block.isLast = emit.both(lastOuter, emit.within(inner - 1 - firstInner, plan.blockInner));
      block.toNext = distanceToNext(plan, firstOuter, firstInner);
      emitBlock(emit, plan, block);
    });
  });
}

llvm::Error check(const CpuContraction &plan) {
  const CpuContractOptions &options = plan.options;
  if (options.packLhs && !options.rowsOutermost)
    return refuse("pack_lhs needs rows_outermost");
  const std::int64_t bytes =
      ((options.packLhs ? plan.packRows : 0) + (options.packRhs ? plan.tileColumns : 0)) *
      plan.blockDepth() * bytesOf(plan.accumulatorType());
  if (bytes > maxPackedBytes)
    return refuse("its packed blocks would take " + llvm::Twine(bytes) + " bytes; the limit is " +
                  llvm::Twine(maxPackedBytes));
  if (plan.packRows * (plan.packColumns / plan.lanes.width) * options.unroll > maxStepProducts)
    return refuse("the register tile's vectors times unroll may be at most " +
                  llvm::Twine(maxStepProducts));
  return llvm::Error::success();
}

} // namespace

void forSpans(Emitter &emit, const Index &first, std::int64_t tile, std::int64_t step,
              std::int64_t size, llvm::function_ref<void(const Span &)> body) {
  const std::int64_t whole = size / step * step;
  emit.loop(0, whole % tile == 0 && whole == size ? tile : min(tile, whole - first), step,
            [&](Index iteration) { body({first + iteration, step}); });
  if (whole < size)
    emit.when(emit.within(whole - first, tile), [&] { body({whole, size - whole}); });
}

llvm::Error contractOnCpu(Emitter &emit, Computation computation,
                          const CpuContractOptions &options) {
  llvm::Expected<Contraction> contraction = Contraction::create(std::move(computation));
  if (!contraction)
    return contraction.takeError();
  CpuContraction plan{std::move(*contraction), options};
  chooseSizes(plan);
  if (llvm::Error error = check(plan))
    return error;
  plan.partials = plan.computation.output;
  if (plan.partials.element != plan.accumulatorType() && plan.blockDepth() < plan.k.size()) {
    plan.partials.element = plan.accumulatorType();
    plan.partials.source = emit.inWorkspace(plan.partials.size, plan.accumulatorType());
  }
  emit.parallel(Emitter::Level::Cores,
                {plan.batch.size(), ceilDiv(plan.n.size(), plan.tileColumns),
                 ceilDiv(plan.m.size(), plan.tileRows)},
                [&](const Point &task) { emitTask(emit, plan, task); });
  return llvm::Error::success();
}

} // namespace tiletune::kernels
