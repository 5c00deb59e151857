#include "transforms/kernels/Sweep.h"

#include "transforms/fusion/Rules.h"

#include <bit>
#include <deque>
#include <numeric>
#include <set>

namespace tiletune::kernels {
namespace {

/// More loops than this would take long to compile.
constexpr std::size_t maxCuts = 6;

/// The multiples of `width` between which each condition of `roots` always holds, always fails, or
/// changes within one vector.
std::set<std::int64_t> cutsOf(Expr loop, std::int64_t width, ArrayRef<Expr> roots) {
  const std::int64_t whole = loop->extent() / width * width;
  std::set<std::int64_t> cuts = {0, whole};
  for (Expr node : fusion::nodesOf(roots)) {
    if (node->kind != fusion::Node::Kind::Within)
      continue;
    Expr position = node->operands[0];
    const std::int64_t stride = fusion::strideOf(position, loop).value_or(0);
    if (stride == 0)
      continue;
    const std::int64_t least = position->least - std::min<std::int64_t>(0, stride * loop->most);
    const std::int64_t most = position->most - std::max<std::int64_t>(0, stride * loop->most);
    // The condition holds throughout from one of these iterations to before the other.
    const std::int64_t low = stride > 0 ? -least : node->number - 1 - most;
    const std::int64_t high = stride > 0 ? node->number - 1 - most : -least;
    for (const std::int64_t edge :
         {llvm::divideCeilSigned(low, stride), llvm::divideFloorSigned(high, stride) + 1})
      if (edge > 0 && edge < whole && cuts.size() < maxCuts)
        cuts.insert({edge / width * width, roundUp(edge, width)});
  }
  return cuts;
}

} // namespace

void forSteps(Emitter &emit, const Tile &tile, std::int64_t step,
              llvm::function_ref<void(const Step &)> body) {
  const std::int64_t extent = tile.loop->extent();
  const std::int64_t whole = extent / step * step;
  emit.loop(0,
            extent % tile.size == 0 && whole == extent ? tile.size
                                                       : min(tile.size, whole - tile.first),
            step, [&](Index i) { body(Step(tile.first + i, tile.loop, step, step)); });
  if (whole < extent)
    emit.when(emit.within(whole - tile.first, tile.size),
              [&] { body(Step(whole, extent - whole)); });
}

Values forVectors(Emitter &emit, const Tile &tile, std::int64_t width, ArrayRef<Expr> roots,
                  Values carried, llvm::function_ref<Values(const Step &, Values)> body) {
  constexpr std::int64_t leastCut = 16;
  const std::int64_t extent = tile.loop->extent();
  width = tile.isWhole() ? width : std::gcd(width, tile.size);
  const std::int64_t whole = extent / width * width;
  const std::set<std::int64_t> cuts =
      tile.isWhole() ? cutsOf(tile.loop, width, roots) : std::set<std::int64_t>{0, whole};
  for (auto [begin, end] : llvm::zip(cuts, llvm::drop_begin(cuts))) {
    const Index count = extent % tile.size == 0 ? tile.size : min(tile.size, whole - tile.first);
    const std::pair range(begin, end - width);
    carried =
        emit.loop(begin, tile.isWhole() ? end : count, width, carried, [&](Index i, Values before) {
          Step step(tile.first + i, tile.loop, width, width);
          std::tie(step.least, step.most) = range;
          return body(step, std::move(before));
        });
  }
  if (whole == extent)
    return carried;
  const auto finish = [&] {
    Values values = carried;
    for (std::int64_t first = whole, count = 0; first < extent; first += count) {
      count = extent - first;
      if (count > leastCut && 4 * count <= 3 * static_cast<std::int64_t>(llvm::PowerOf2Ceil(count)))
        count = static_cast<std::int64_t>(std::bit_floor<std::uint64_t>(count));
      values = body(Step(first, count), values);
    }
    return values;
  };
  return emit.choose(emit.within(whole - tile.first, tile.size), finish, [&] { return carried; });
}

void forSquare(Frame &frame, ArrayRef<Expr> roots, Expr alongLoop, const Step &along,
               Expr acrossLoop, const Step &across, llvm::function_ref<void(Frame &)> body) {
  Emitter &emit = frame.emit;
  std::deque<Frame> rows;
  for (std::int64_t i = 0; i < across.count; ++i) {
    rows.emplace_back(&frame).bind(acrossLoop, across[i]);
    rows.back().bindLanes(alongLoop, along);
  }
  const auto side =
      static_cast<std::int64_t>(llvm::PowerOf2Ceil(std::max(along.count, across.count)));
  for (Expr node : fusion::nodesOf(roots)) {
    if (along.count == 1 || across.count == 1 || !fusion::isTransposed(node, alongLoop, acrossLoop))
      continue;
    Values columns(side, emit.zeros(node->type, side));
    for (std::int64_t i = 0; i < along.count; ++i) {
      Frame column(&frame);
      column.bind(alongLoop, along[i]);
      column.bindLanes(acrossLoop, across);
      columns[i] = column.vectorOf(node);
      while (widthOf(columns[i]) < side)
        columns[i] = emit.slice(columns[i], columns[i], 0, 2 * widthOf(columns[i]));
    }
    for (auto [row, vector] : llvm::zip(rows, emit.transpose(columns)))
      row.define(node, emit.slice(vector, vector, 0, row.width()));
  }
  for (Frame &row : rows)
    body(row);
}

void sweep(Frame &frame, ArrayRef<Tile> tiles, ArrayRef<Expr> roots, const SweepOptions &options,
           llvm::function_ref<void(Frame &)> body) {
  Step across;
  const std::function<void(Frame &, ArrayRef<Tile>)> nest = [&](Frame &outer, ArrayRef<Tile> rest) {
    const Tile &tile = rest.front();
    if (rest.size() == 1) {
      outer.hoist(roots, tile.loop);
      forVectors(frame.emit, tile, options.transposed ? options.square : options.width, roots, {},
                 [&](const Step &along, const Values &) {
                   forSquare(outer, options.transposed ? roots : ArrayRef<Expr>(), tile.loop, along,
                             options.transposed ? options.transposed : tile.loop, across, body);
                   return Values();
                 });
      return;
    }
    const bool isAcross = tile.loop == options.transposed;
    const std::int64_t step = tile.isWhole() ? options.square : std::gcd(options.square, tile.size);
    forSteps(frame.emit, tile, isAcross ? step : 1, [&](const Step &iterations) {
      Frame inner(&outer);
      if (isAcross)
        across = iterations;
      else
        inner.bind(tile.loop, iterations);
      nest(inner, rest.drop_front());
    });
  };
  nest(frame, tiles);
}

Values forEachIteration(Frame &frame, ArrayRef<Expr> loops, const Values &carried,
                        llvm::function_ref<Values(Frame &, Values)> body) {
  if (loops.empty())
    return body(frame, carried);
  return frame.emit.loop(0, loops.front()->extent(), 1, carried,
                         [&](Index i, const Values &before) {
                           Frame inner(&frame);
                           inner.bind(loops.front(), i);
                           return forEachIteration(inner, loops.drop_front(), before, body);
                         });
}

Value foldLanes(Emitter &emit, Expr reduction, Value vector) {
  for (std::int64_t half = widthOf(vector) / 2; half > 0; half /= 2) {
    const Value low = emit.slice(vector, vector, 0, half);
    vector = emit.compute(reduction->name, {low, emit.slice(vector, vector, half, half)});
  }
  return vector;
}

} // namespace tiletune::kernels
