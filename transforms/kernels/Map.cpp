#include "transforms/kernels/Map.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

#include <bit>

namespace tiletune::kernels {

namespace {

/// Where tiles hold whole rows that follow each other in memory, the rows' ends need not be edges.
void joinRows(Map &map) {
  const std::int64_t inner = std::ssize(map.order) - 1;
  for (std::int64_t loop = inner - 1; loop >= 0 && map.order[inner] == inner; --loop) {
    const std::int64_t row = map.computation.extents[inner];
    const std::int64_t tile = map.tiles[inner] == 0 ? row : map.tiles[inner];
    if (map.order[loop] != loop || tile < row || map.steps[loop] > 1 ||
        !map.computation.merge(loop, inner))
      return;
    map.tiles[inner] = std::min(tile, std::int64_t{1} << 31) * std::exchange(map.tiles[loop], 1);
  }
}

} // namespace

llvm::Expected<Map> Map::create(Computation computation, const MapOptions &options) {
  const unsigned rank = computation.rank();
  if (llvm::is_contained(computation.reduces, true) || rank == 0)
    return refuse("it must have loops, and none that reduces");
  if (options.tiles.size() != rank || (!options.steps.empty() && options.steps.size() != rank))
    return refuse("it has " + llvm::Twine(rank) + " loops, and needs a size for each");
  Map map{std::move(computation), options.order};
  if (map.order.empty())
    map.order.assign(llvm::to_vector(llvm::seq<std::int64_t>(rank)));
  if (map.order.size() != rank || !mlir::isPermutationVector(map.order))
    return refuse("order must be a permutation of its " + llvm::Twine(rank) + " loops");

  map.tiles = options.tiles;
  map.steps = options.steps.empty() ? Sizes(rank, 1) : options.steps;
  joinRows(map);

  map.along = contiguousLoop(map.computation.output).value_or(rank - 1);
  std::int64_t widest = bytesOf(map.computation.output.element);
  for (const Access &input : map.computation.inputs) {
    if (input.element.isIntOrFloat())
      widest = std::max(widest, bytesOf(input.element));
    if (!map.across && std::abs(input.stride(map.along)) > 1)
      map.across = contiguousLoop(input);
  }
  map.width = static_cast<std::int64_t>(
      std::bit_floor<std::uint64_t>(std::max<std::int64_t>(1, options.vectorBits / 8 / widest)));
  for (const unsigned loop : {map.along, map.across.value_or(map.along)})
    map.width =
        std::min<std::int64_t>(map.width, llvm::PowerOf2Ceil(map.computation.extents[loop]));
  return map;
}

void Map::cut(bool shrink) {
  for (unsigned loop = 0; loop < computation.rank(); ++loop) {
    const std::int64_t unit = loop == along || loop == across ? width : 1;
    steps[loop] = roundUp(std::clamp<std::int64_t>(steps[loop], 1, reach(loop)), unit);
    const std::int64_t tile = tiles[loop];
    tiles[loop] =
        roundUp(tile == 0 || (shrink && tile > reach(loop)) ? reach(loop) : tile, steps[loop]);
    if (computation.extents[loop] % tiles[loop] != 0 || (loop == along && skew > 1))
      limits.push_back(computation.boundOf(loop));
  }
}

bool Map::isTransposed(const Access &input) const {
  return across && input.stride(*across) == 1 && std::abs(input.stride(along)) > 1;
}

Lanes Map::lanes() const {
  return {along, width, skew > 1 ? &computation.output.offset : nullptr, realigns};
}

Sizes Map::inOrder(ArrayRef<std::int64_t> values) const {
  return mlir::applyPermutation(values, order);
}

Point Map::fromOrder(const Point &ordered) const {
  Point point(ordered.size());
  for (auto [loop, index] : llvm::zip_equal(order, ordered))
    point[loop] = index;
  return point;
}

Sizes Map::tileCounts() const {
  Sizes counts;
  for (const std::int64_t loop : order)
    counts.push_back(ceilDiv(reach(loop), tiles[loop]));
  return counts;
}

Point Map::originOfTile(const Point &ordered) const {
  Point origin = fromOrder(ordered);
  for (auto [index, tile] : llvm::zip_equal(origin, tiles))
    index = index * tile;
  return origin;
}

void Map::splitAtEdges(Emitter &emit, Point origin, Sizes sizes,
                       llvm::function_ref<void(const Edges &)> body) const {
  SmallVector<Bound> bounds = limits;
  bounds.append(computation.output.bounds);
  for (const Access &input : computation.inputs)
    bounds.append(input.bounds);
  origin[along] = origin[along] - (skew - 1);
  sizes[along] += skew - 1;
  emit.when(
      boxInside(emit, bounds, origin, sizes), [&] { body({.interior = true}); },
      [&] { body({limits}); });
}

SmallVector<Map::Result> Map::computeBlock(Emitter &emit, const Point &origin,
                                           const Edges &edges) const {
  // The vectors of a row come together, so that a cache line is written in one go.
  Sizes counts = steps;
  counts[along] = 1;
  SmallVector<Result> results;
  llvm::DenseMap<std::pair<const Access *, std::int64_t>, Value> transposed;
  const Sizes strides = mlir::computeSuffixProduct(counts);
  const std::int64_t perRow = steps[along] / width;
  for (std::int64_t i = 0; i < llvm::product_of(counts) * perRow; ++i) {
    Point point = split(i / perRow, counts);
    for (auto [index, start] : llvm::zip_equal(point, origin))
      index = index + start;
    const Index rowStart = computation.output.offset.at(shifted(point, along, 0 - point[along]));
    point[along] = point[along] + (i % perRow * width) - (rowStart % skew);
    const auto fetch = [&](const Access &input) {
      if (!isTransposed(input))
        return read(emit, input, point, lanes(), edges);
      if (!transposed.contains({&input, i}))
        for (auto [row, vector] : llvm::enumerate(readSquare(emit, input, point, edges)))
          transposed[{&input, i + (row * strides[across.value_or(0)] * perRow)}] = vector;
      return transposed[{&input, i}];
    };
    results.push_back({point, compute(emit, fetch)});
  }
  return results;
}

Values Map::readSquare(Emitter &emit, const Access &input, const Point &point,
                       const Edges &edges) const {
  Values rows;
  for (std::int64_t i = 0; i < width; ++i)
    rows.push_back(read(emit, input, shifted(point, along, i), {across.value_or(0), width}, edges));
  return emit.transpose(rows);
}

Value Map::compute(Emitter &emit, llvm::function_ref<Value(const Access &)> fetch) const {
  if (!computation.body)
    return fetch(computation.inputs.front());
  return emit.evaluate(*computation.body, resultOf(*computation.body), width, [&](unsigned i) {
    return fetch(i < computation.inputs.size() ? computation.inputs[i] : computation.initial);
  });
}

} // namespace tiletune::kernels
