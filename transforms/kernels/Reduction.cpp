#include "transforms/kernels/Reduction.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

#include <bit>

namespace tiletune::kernels {
namespace {

/// Of the loops that do or do not reduce, the one along which `access` moves least. Adds a loop if
/// there is none.
unsigned innermostLoop(Computation &computation, bool reduces, const Access &access) {
  std::optional<unsigned> best;
  const auto pace = [&](unsigned loop) {
    return static_cast<std::uint64_t>(std::abs(access.stride(loop)) - 1);
  };
  for (unsigned loop = 0; loop < computation.rank(); ++loop)
    if (computation.reduces[loop] == reduces && (!best || pace(loop) <= pace(*best)))
      best = loop;
  return best ? *best : computation.addLoop(1, reduces);
}

void chooseLoops(Reduction &reduction) {
  Computation &loops = reduction.computation;
  loops.simplify();
  reduction.kept = innermostLoop(loops, false, loops.output);
  reduction.reduced = innermostLoop(loops, true, loops.inputs.front());
  reduction.part = loops.addLoop(1, false);
  reduction.partSize = loops.extents[reduction.reduced];
}

} // namespace

llvm::Expected<Reduction> Reduction::create(Computation computation) {
  mlir::Block *body = computation.body;
  if (!body || computation.inputs.empty() || !llvm::is_contained(computation.reduces, true))
    return refuse("it reduces no input");
  mlir::Operation *combiner = resultOf(*body).getDefiningOp();
  const Value sum = body->getArguments().back();
  const std::optional<mlir::TypedAttr> neutral =
      combiner && sum.hasOneUse() && *sum.user_begin() == combiner
          ? mlir::arith::getNeutralElement(combiner)
          : std::nullopt;
  if (!neutral)
    return refuse("its body must end in one sum, product, maximum, minimum or bitwise op");
  Reduction reduction{std::move(computation),
                      combiner->getOperand(combiner->getOperand(0) == sum ? 1 : 0), combiner,
                      *neutral};
  chooseLoops(reduction);
  return reduction;
}

Reduction Reduction::ofParts(Emitter &emit, Computation &computation, unsigned part) {
  mlir::Operation *combiner = resultOf(*computation.body).getDefiningOp();
  Access partials = computation.output;
  partials.fused = nullptr;
  partials.coordinates.clear();
  partials.element = combiner->getResult(0).getType();
  partials.offset.factors[part] = roundUp(partials.size, 64);
  partials.size = partials.stride(part) * computation.extents[part];
  partials.source = emit.inWorkspace(partials.size, partials.element);

  Reduction rest{computation, nullptr, combiner,
                 mlir::arith::getNeutralElement(combiner).value_or(nullptr)};
  Computation &loops = rest.computation;
  for (unsigned loop = 0; loop < loops.rank(); ++loop)
    if (loops.reduces[loop])
      loops.extents[loop] = 1;
  loops.inputs = {partials};
  loops.reduces[part] = true;
  chooseLoops(rest);

  computation.output = partials;
  computation.initial.source = nullptr;
  computation.epilogue = nullptr;
  return rest;
}

std::int64_t Reduction::widthFor(std::int64_t bits) const {
  const Type element = computation.inputs.front().element;
  const std::int64_t lanes = element.isIntOrFloat() ? bits / element.getIntOrFloatBitWidth() : 1;
  return std::min<std::int64_t>(
      std::bit_floor<std::uint64_t>(std::max<std::int64_t>(1, lanes)),
      llvm::PowerOf2Ceil(computation.extents[alongRows() ? reduced : kept]));
}

std::optional<Reduction> Reduction::split(Emitter &emit, std::int64_t parts, std::int64_t step) {
  const std::int64_t extent = computation.extents[reduced];
  partSize = roundUp(ceilDiv(extent, parts), step);
  computation.extents[part] = ceilDiv(extent, partSize);
  if (computation.extents[part] == 1)
    return std::nullopt;
  return ofParts(emit, computation, part);
}

Sizes Reduction::taskCounts(std::int64_t tile) const {
  Sizes counts;
  for (auto [extent, reduces] : llvm::zip_equal(computation.extents, computation.reduces))
    counts.push_back(reduces ? 1 : extent);
  counts[kept] = ceilDiv(counts[kept], tile);
  return counts;
}

Values Reduction::sweep(Emitter &emit, const Point &point, std::int64_t step,
                        const Values &accumulators, Step body, unsigned loop) const {
  if (loop < computation.rank())
    return emit.loop(
        0, computation.reduces[loop] && loop != reduced ? computation.extents[loop] : 1, 1,
        accumulators, [&](Index iteration, const Values &carried) {
          return sweep(emit, shifted(point, loop, iteration), step, carried, body, loop + 1);
        });
  const std::int64_t extent = computation.extents[reduced];
  const std::int64_t whole = extent / step * step;
  const Index begin = point[part] * partSize;
  Values totals = emit.loop(begin, min(begin + partSize, whole), step, accumulators,
                            [&](Index iteration, const Values &carried) {
                              return body(shifted(point, reduced, iteration), step, carried);
                            });
  if (whole == extent)
    return totals;
  return emit.choose(
      emit.within(point[part] - (computation.extents[part] - 1), 1),
      [&] { return body(shifted(point, reduced, whole), extent - whole, totals); },
      [&] { return totals; });
}

Value Reduction::termAt(Emitter &emit, const Point &point, const Lanes &lanes,
                        const Edges &edges) const {
  const auto input = [&](unsigned i) {
    return read(emit, computation.inputs[i], point, lanes, edges);
  };
  return term ? emit.evaluate(*computation.body, term, lanes.width, input) : input(0);
}

Value Reduction::lastTermAt(Emitter &emit, const Point &point, const Lanes &lanes,
                            const Edges &edges) const {
  SmallVector<Bound> bounds(edges.bounds);
  bounds.push_back(computation.boundOf(reduced));
  const Value value = termAt(emit, point, lanes, {bounds});
  const Value inside = lanesInside(emit, point, lanes, {bounds});
  return emit.select(inside, value, emit.constant(neutral, lanes.width));
}

Value Reduction::fold(Emitter &emit, ArrayRef<Value> vectors, bool lanesToo) const {
  Value total = vectors.front();
  for (const Value vector : vectors.drop_front())
    total = combine(emit, total, vector);
  for (std::int64_t half = widthOf(total) / 2; lanesToo && half > 0; half /= 2) {
    const Value low = emit.slice(total, total, 0, half);
    total = combine(emit, low, emit.slice(total, total, half, half));
  }
  return total;
}

void Reduction::finish(Emitter &emit, Value total, const Point &point, const Edges &edges) const {
  const Lanes lanes{kept, widthOf(total)};
  if (computation.initial.source)
    total = combine(emit, read(emit, computation.initial, point, lanes, edges), total);
  kernels::finish(emit, computation, total, point, lanes, edges);
}

} // namespace tiletune::kernels
