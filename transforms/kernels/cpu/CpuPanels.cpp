#include "transforms/kernels/cpu/CpuPanels.h"

#include "transforms/fusion/Rules.h"

#include "mlir/IR/TypeUtilities.h"

#include <numeric>

namespace tiletune::kernels {

Axis::Axis(fusion::Graph &graph, Expr outer, Expr inner, std::int64_t wanted, std::int64_t unit,
           std::int64_t lanes)
    : outer(outer), inner(inner),
      innerTile(std::min(inner->extent(), evenTile(inner->extent(), wanted, unit))) {
  if (innerTile == inner->extent()) {
    const std::int64_t most =
        wanted == 0 ? outer->extent() : std::max<std::int64_t>(1, wanted / innerTile);
    const auto lanesUsed = [&](std::int64_t rows) {
      return (outer->extent() / rows * roundUp(rows * innerTile, lanes)) +
             roundUp(outer->extent() % rows * innerTile, lanes);
    };
    outerTile = evenTile(outer->extent(), most, 1);
    for (std::int64_t rows = std::min(most, outer->extent()); 2 * rows >= most && rows > 0; --rows)
      outerTile = lanesUsed(rows) < lanesUsed(outerTile) ? rows : outerTile;
  }
  outerOrigin = graph.loop(outer->extent() - ((outer->extent() - 1) % outerTile));
  innerOrigin = graph.loop(inner->extent() - ((inner->extent() - 1) % innerTile));
  position = graph.sum({{outer, innerTile}, {outerOrigin, -innerTile}, {inner}, {innerOrigin, -1}});
}

std::int64_t Axis::lastSize() const {
  return (outer->extent() - outerOrigin->most) * (inner->extent() - innerOrigin->most);
}

void Axis::enter(Frame &frame, const Index &tile) const {
  const Point place = split(tile, {ceilDiv(outer->extent(), outerTile), tilesInRow()});
  frame.bind(outerOrigin, Step(place[0] * outerTile, outerOrigin, 1, outerTile));
  frame.bind(innerOrigin, Step(place[1] * innerTile, innerOrigin, 1, innerTile));
}

SmallVector<Tile, 2> Axis::tilesIn(Frame &frame) const {
  return {{outer, frame.indexOf(outerOrigin), outerTile}, innerTileIn(frame)};
}

Index Axis::sizeIn(Frame &frame) const {
  const SmallVector<Tile, 2> tiles = tilesIn(frame);
  return hasRows() ? tiles[0].count() * innerTile : tiles[1].count();
}

void Axis::bindOrigin(Frame &frame) const {
  for (const Tile &tile : tilesIn(frame))
    frame.bind(tile.loop, tile.first);
}

void storeTile(Frame &frame, ArrayRef<Store> stores, const Axis &rows, const Axis &columns,
               std::int64_t lanes, std::int64_t width) {
  const Exprs roots = fusion::rootsOf(stores);
  SweepOptions options{width, lanes};
  for (Expr node : fusion::nodesOf(roots))
    if (fusion::isTransposed(node, columns.inner, rows.inner) && rows.inner->extent() > 1)
      options.transposed = rows.inner;
  SmallVector<Tile, 4> tiles(rows.tilesIn(frame));
  llvm::append_range(tiles, columns.tilesIn(frame));
  sweep(frame, tiles, roots, options, [&](Frame &vector) { storeAll(vector, stores); });
}

std::optional<std::int64_t> strideInPlace(Expr factor, Type accumulator, const Axis &depth) {
  if (factor->kind != fusion::Node::Kind::Load || factor->type != accumulator ||
      fusion::truthOf(factor->operands[1]) != true)
    return std::nullopt;
  const std::optional<std::int64_t> stride = fusion::strideOf(factor->operands[0], depth.inner);
  if (stride && depth.hasRows() &&
      fusion::strideOf(factor->operands[0], depth.outer) != *stride * depth.inner->extent())
    return std::nullopt;
  return stride;
}

Values RegisterProduct::multiply(Frame &frame, const Step &rows, std::int64_t vectors,
                                 const Panel &right, Values accumulators,
                                 const Panel &upcoming) const {
  constexpr std::int64_t unroll = 4;
  Emitter &emit = frame.emit;
  const Value buffer = frame.bufferOf(left->source);
  Point starts;
  for (std::int64_t row = 0; row < rows.count; ++row) {
    Frame start(&frame);
    start.bind(rowLoop, rows[row]);
    depth->bindOrigin(start);
    starts.push_back(start.indexOf(left->operands[0]));
  }
  const auto step = [&](const Index &k, Values &sums) {
    Values columns;
    for (std::int64_t i = 0; i < vectors; ++i)
      columns.push_back(
          emit.load(right.buffer, {right.offset + (k * right.stride) + (i * lanes)}, lanes));
    Value *sum = sums.begin();
    for (const Index &start : starts) {
      const Value element = emit.splat(emit.load(buffer, {start + (k * leftStride)}, 1), lanes);
      for (const Value column : columns) {
        *sum = emit.multiplyAdd(element, column, *sum);
        ++sum;
      }
    }
  };
  const std::int64_t ahead =
      prefetchesLeft ? rows.count * fusion::strideOf(left->operands[0], rowLoop).value_or(0) : 0;
  const Index size = depth->sizeIn(frame);
  const bool isEven = depth->size() % unroll == 0 && depth->lastSize() % unroll == 0;
  const Index unrolled = isEven ? size : size / unroll * unroll;
  accumulators = emit.loop(0, unrolled, unroll, accumulators, [&](Index k, Values sums) {
    for (const Index &start : ahead != 0 && leftStride == 1 ? starts : Point())
      emit.prefetch(buffer, start + k + ahead);
    for (std::int64_t i = 0; i < unroll * upcoming.stride; i += lanes)
      emit.prefetch(upcoming.buffer, upcoming.offset + (k * upcoming.stride) + i, /*soon=*/false);
    for (std::int64_t i = 0; i < unroll; ++i)
      step(k + i, sums);
    return sums;
  });
  if (isEven)
    return accumulators;
  return emit.loop(unrolled, size, 1, accumulators, [&](Index k, Values sums) {
    step(k, sums);
    return sums;
  });
}

Values RegisterProduct::load(Emitter &emit, const Panel &panel, std::int64_t rows,
                             std::int64_t vectors) const {
  Values values;
  for (std::int64_t i = 0; i < rows * vectors; ++i)
    values.push_back(
        emit.load(panel.buffer,
                  {panel.offset + (i / vectors * panel.stride) + (i % vectors * lanes)}, lanes));
  return values;
}

void RegisterProduct::store(Emitter &emit, const Panel &panel, std::int64_t vectors,
                            const Values &values) const {
  for (std::int64_t i = 0; i < std::ssize(values); ++i)
    emit.store(values[i], panel.buffer,
               {panel.offset + (i / vectors * panel.stride) + (i % vectors * lanes)});
}

/// Beyond twelve rows, their addresses no longer fit in the scalar registers. The count is even, so
/// that few register tiles make whole squares.
std::int64_t rowsInRegisters(const Environment &environment, std::int64_t vectors) {
  const std::int64_t rows = (environment.registers - vectors - 1) / vectors;
  return std::clamp<std::int64_t>(rows / 2 * 2, 1, 12);
}

} // namespace tiletune::kernels
