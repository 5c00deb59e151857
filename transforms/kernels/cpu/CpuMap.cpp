#include "transforms/kernels/Map.h"
#include "transforms/kernels/cpu/CpuGenerators.h"

namespace tiletune::kernels {
namespace {

/// A larger block would not fit in registers, and would take long to compile.
constexpr std::int64_t maxBlockVectors = 512;

/// Asks for the lines that lie `bytes` beyond those that the block at `origin` reads.
void prefetchBlock(Emitter &emit, const Map &map, const Point &origin, std::int64_t bytes) {
  for (const Access &input : map.computation.inputs) {
    const std::optional<unsigned> loop = contiguousLoop(input);
    if (bytes == 0 || !loop)
      continue;
    const std::int64_t perLine = lineBytes / bytesOf(input.element);
    Sizes counts = map.steps;
    counts[*loop] = ceilDiv(counts[*loop], perLine);
    const Index ahead = input.offset.at(origin) + (bytes / bytesOf(input.element));
    for (std::int64_t i = 0; i < llvm::product_of(counts); ++i) {
      Point line = split(i, counts);
      line[*loop] = line[*loop] * perLine;
      emit.prefetch(input.source, ahead + input.offset.at(line) - input.offset.constant,
                    /*soon=*/true);
    }
  }
}

void emitLoops(Emitter &emit, const Map &map, const MapOptions &options, const Point &point,
               std::size_t depth) {
  if (depth == map.order.size()) {
    prefetchBlock(emit, map, point, options.prefetchBytes);
    map.splitAtEdges(emit, point, map.steps, [&](const Edges &edges) {
      for (const Map::Result &result : map.computeBlock(emit, point, edges))
        write(emit, result.vector, map.computation.output, result.point, map.lanes(), edges);
    });
    return;
  }
  const unsigned loop = map.order[depth];
  const std::int64_t tile = map.tiles[loop];
  const bool whole = tile == map.steps[loop] || map.reach(loop) % tile == 0;
  emit.loop(
      0, whole ? tile : min(tile, map.reach(loop) - point[loop]), map.steps[loop],
      [&](Index step) { emitLoops(emit, map, options, shifted(point, loop, step), depth + 1); });
}

} // namespace

llvm::Error mapOnCpu(Emitter &emit, Computation computation, const MapOptions &options) {
  llvm::Expected<Map> created = Map::create(std::move(computation), options);
  if (!created)
    return created.takeError();
  Map &map = *created;

  // Stores that do not straddle lines are faster, and only aligned ones can stream.
  const Access &output = map.computation.output;
  const std::int64_t perLine = std::max(map.width, lineBytes / bytesOf(output.element));
  const std::int64_t run =
      std::gcd(roundUp(std::max<std::int64_t>(1, map.steps[map.along]), map.width), perLine);
  if (!map.across && output.offset.constant == 0 && output.stride(map.along) == 1 &&
      alignedWidth(output, map.along, run) < run &&
      map.computation.extents[map.along] >= 8 * std::max(run, map.steps[map.along]))
    map.skew = run;
  map.cut();
  if (const std::int64_t vectors = llvm::product_of(map.steps) / map.width;
      vectors > maxBlockVectors)
    return refuse("a step would hold " + llvm::Twine(vectors) + " vectors; the limit is " +
                  llvm::Twine(maxBlockVectors));

  const Sizes counts = map.tileCounts();
  const std::int64_t tiles = llvm::product_of(counts);
  const std::int64_t chunks = std::min(options.threads, tiles);
  emit.parallel(Emitter::Level::Cores, chunks, [&](const Point &chunk) {
    const Index first = (chunk[0] * tiles) / chunks;
    const auto emitTile = [&](Index tile) {
      emitLoops(emit, map, options, map.originOfTile(split(tile, counts)), 0);
    };
    if (chunks == tiles)
      emitTile(chunk[0]);
    else
      emit.loop(first, ((chunk[0] + 1) * tiles) / chunks, 1, emitTile);
  });
  return llvm::Error::success();
}

} // namespace tiletune::kernels
