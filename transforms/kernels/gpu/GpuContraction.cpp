// A block has a tile of the output, whose accumulators stay in registers while the operands pass
// through shared memory. The loop along k has the form that tiletune-pipeline-copies overlaps.

#include "transforms/kernels/Reduction.h"
#include "transforms/kernels/gpu/GpuGenerators.h"
#include "transforms/kernels/gpu/StagedOperand.h"

namespace tiletune::kernels {
namespace {

constexpr std::int64_t maxWarpTile = std::int64_t{128} * 128;
constexpr std::int64_t maxDepth = 256;
constexpr std::int64_t maxSplits = 4096;
constexpr std::int64_t maxRegisters = 255;
constexpr std::int64_t registersPerSm = 65536;

bool usesTensorCores(const Contraction &contraction, const GpuContractOptions &options) {
  return options.hasTensorCores && suitsTensorCores(contraction);
}

Sizes warpsOf(const GpuContractOptions &options) {
  return {options.tiles[0] / options.warpTiles[0], options.tiles[1] / options.warpTiles[1]};
}

/// The parts into which k is cut. All have the same size, so the last may reach beyond k's end.
struct Parts {
  unsigned loop = 0; ///< The computation's loop over them.
  std::int64_t count = 1;
  std::int64_t size = 0; ///< A multiple of the tile.
};

/// One block's share of the work.
struct Task {
  Point batch; ///< With the part's number in its loop.
  Index firstRow;
  Index firstColumn;
};

class BlockEmitter {
public:
  BlockEmitter(Emitter &emit, const Contraction &contraction, const GpuContractOptions &options,
               const Parts &parts, Task given)
      : emit(emit), contraction(contraction), options(options), parts(parts),
        task(std::move(given)), left(stage(contraction.left, contraction.m, options.tiles[0])),
        right(stage(contraction.right, contraction.n, options.tiles[1])) {
    if (contraction.n.size() % options.tiles[1] != 0)
      limits.push_back(contraction.computation.boundOf(contraction.n.loops.back()));
  }

  void run() {
    const Sizes warps = warpsOf(options);
    const std::int64_t threads = llvm::product_of(warps) * warpSize;
    emit.parallel(Emitter::Level::Threads, threads, [&](const Point &thread) {
      const Index warp = thread[0] / warpSize;
      const Index row = warp / warps[1] * options.warpTiles[0];
      const Index column = warp % warps[1] * options.warpTiles[1];
      const std::unique_ptr<WarpProduct> product = makeWarpProduct(
          emit, factorTypes(),
          {options.warpTiles[0], options.warpTiles[1], options.tiles[2], thread[0] % warpSize,
           left.seenFrom(row), right.seenFrom(column), parts.size > options.tiles[2],
           std::min(maxRegisters, registersPerSm / (threads * options.blocksPerSm))},
          usesTensorCores(contraction, options));
      const Index firstDepth = task.batch[parts.loop] * parts.size;
      const auto iteration = [&](Index depth, Values carried) {
        left.copy(task.batch, task.firstRow, firstDepth + depth, thread[0], threads);
        right.copy(task.batch, task.firstColumn, firstDepth + depth, thread[0], threads);
        emit.barrier();
        carried = product->multiply(carried);
        emit.barrier();
        return carried;
      };
      const Values accumulators =
          product->finish(emit.loop(0, parts.size, options.tiles[2], product->start(), iteration));
      finishAll(product->places(), accumulators, task.firstRow + row, task.firstColumn + column);
    });
  }

private:
  FactorTypes factorTypes() const {
    return {contraction.accessOf(contraction.left).element,
            contraction.accessOf(contraction.right).element, contraction.accumulatorType(),
            [this](Value vector) { return contraction.widen(emit, contraction.left, vector); },
            [this](Value vector) { return contraction.widen(emit, contraction.right, vector); }};
  }

  StagedOperand stage(const Contraction::Factor &factor, const LoopGroup &side,
                      std::int64_t tile) const {
    return {emit,
            contraction.accessOf(factor),
            {&side, tile, side.size() % tile != 0},
            {&contraction.k, options.tiles[2], parts.count * parts.size != contraction.k.size()},
            options.vectorBits};
  }

  /// Several reads of the output are started before the first write, which they could not pass.
  void finishAll(ArrayRef<WarpProduct::Place> places, const Values &accumulators, const Index &row,
                 const Index &column) {
    const Computation &computation = contraction.computation;
    const unsigned loop = contraction.n.loops.back();
    const std::int64_t whole = places.front().width;
    const Lanes lanes{
        loop, contraction.n.size() == 1 ? 1 : alignedWidth(computation.output, loop, whole)};
    struct Piece {
      Point point;
      Edges edges;
      Value total;
    };
    SmallVector<Piece, 8> pieces;
    for (auto [i, place] : llvm::enumerate(places)) {
      Edges edges{limits};
      if (contraction.m.size() % options.tiles[0] != 0)
        edges.active = emit.within(row + place.row, contraction.m.size());
      for (std::int64_t first = 0; first < whole; first += lanes.width) {
        const Point point = shifted(contraction.m.at(task.batch, row + place.row), loop,
                                    column + place.column + first);
        Value total = emit.slice(accumulators[i], accumulators[i], first, lanes.width);
        if (computation.initial.source)
          total = emit.add(read(emit, computation.initial, point, lanes, edges), total);
        pieces.push_back({point, edges, total});
      }
      if (pieces.size() < 8 && i + 1 < places.size())
        continue;
      for (const Piece &piece : pieces)
        finish(emit, computation, piece.total, piece.point, lanes, piece.edges);
      pieces.clear();
    }
  }

  Emitter &emit;
  const Contraction &contraction;
  const GpuContractOptions &options;
  const Parts &parts;
  Task task;
  StagedOperand left;
  StagedOperand right;
  SmallVector<Bound> limits;
};

/// The row and column of the tile that the block at `row` and `column` of the grid gets.
/// Consecutive blocks cover `group` rows of tiles column by column, so that those that run together
/// share tiles of both operands in L2. The last group has the rows that are left.
Point groupedTile(Emitter &emit, const Index &row, const Index &column, std::int64_t rows,
                  std::int64_t columns, std::int64_t group) {
  group = std::min(group, rows);
  if (group == 1 || columns == 1)
    return {row, column};
  const Index top = row / group * group;
  const Index position = (row % group * columns) + column;
  const std::int64_t rest = rows % group;
  if (rest == 0)
    return {top + (position % group), position / group};
  const Value isFull = emit.within(row, rows - rest);
  const Index down = emit.pick(isFull, position % group, position % rest);
  return {top + down, emit.pick(isFull, position / group, position / rest)};
}

/// Considers every position that is checked against an edge, and leaves room for whole tiles.
bool positionsFitIn32Bits(const Contraction &contraction, const Parts &parts,
                          const GpuContractOptions &options) {
  constexpr std::int64_t most = std::int64_t{1} << 30;
  const auto fits = [&](const Bound &bound) {
    std::int64_t reach = std::abs(bound.position.constant) + bound.size;
    for (auto [factor, extent] :
         llvm::zip_equal(bound.position.factors, contraction.computation.extents))
      reach += std::abs(factor) * extent;
    return reach < most;
  };
  return std::max({contraction.m.size(), contraction.n.size(), parts.count * parts.size,
                   std::max(options.tiles[0], options.tiles[1]) * options.tiles[2]}) < most &&
         llvm::all_of(
             contraction.computation.inputs,
             [&](const Access &input) { return llvm::all_of(input.bounds, fits); });
}

/// For the launch that adds up the parts. Threads share a result once each has a few parts to read.
ReduceOptions optionsForAdding(const Parts &parts) {
  ReduceOptions options;
  options.threads = 128;
  options.unroll = 4;
  options.threadsPerResult =
      std::min<std::int64_t>(16, llvm::PowerOf2Ceil(ceilDiv(parts.count, options.unroll)));
  return options;
}

llvm::Error checkOptions(const Contraction &contraction, const GpuContractOptions &options) {
  const auto isMultiple = [](std::int64_t size, std::int64_t of) {
    return size > 0 && size % of == 0;
  };
  for (const int i : {0, 1})
    if (!isMultiple(options.warpTiles[i], 16) ||
        !isMultiple(options.tiles[i], options.warpTiles[i]))
      return refuse("warp_tile_sizes must be multiples of 16 that divide tile_sizes");
  const std::int64_t depthStep = usesTensorCores(contraction, options) ? 16 : 4;
  if (!isMultiple(options.tiles[2], depthStep) || options.tiles[2] > maxDepth)
    return refuse("the tile along k must be a multiple of " + llvm::Twine(depthStep) + ", up to " +
                  llvm::Twine(maxDepth));
  if (llvm::product_of(options.warpTiles) > maxWarpTile)
    return refuse("a warp's tile may have at most " + llvm::Twine(maxWarpTile) + " elements");
  if (options.splits > maxSplits)
    return refuse("splits may be at most " + llvm::Twine(maxSplits) + ", not " +
                  llvm::Twine(options.splits));
  return checkBlocksPerSm(options.blocksPerSm, llvm::product_of(warpsOf(options)) * warpSize);
}

} // namespace

llvm::Error contractOnGpu(Emitter &emit, Computation computation,
                          const GpuContractOptions &options) {
  llvm::Expected<Contraction> created = Contraction::create(std::move(computation));
  if (!created)
    return created.takeError();
  Contraction &contraction = *created;
  if (llvm::Error error = checkOptions(contraction, options))
    return error;

  Parts parts{.size = roundUp(ceilDiv(contraction.k.size(), options.splits), options.tiles[2])};
  parts.count = ceilDiv(contraction.k.size(), parts.size);
  parts.loop = contraction.computation.addLoop(parts.count, false);
  std::optional<Reduction> rest;
  if (parts.count > 1)
    rest = Reduction::ofParts(emit, contraction.computation, parts.loop);
  emit.compareIn32Bits(positionsFitIn32Bits(contraction, parts, options));

  const std::int64_t rows = ceilDiv(contraction.m.size(), options.tiles[0]);
  const std::int64_t columns = ceilDiv(contraction.n.size(), options.tiles[1]);
  const Sizes counts = {contraction.batch.size(), parts.count, rows, columns};
  emit.grid(counts, options.blocksPerSm, [&](const Point &block) {
    const Point batch = contraction.batch.at(Point(contraction.computation.rank()), block[0]);
    const Point tile = groupedTile(emit, block[2], block[3], rows, columns, options.groupRows);
    BlockEmitter(emit, contraction, options, parts,
                 {shifted(batch, parts.loop, block[1]), tile[0] * options.tiles[0],
                  tile[1] * options.tiles[1]})
        .run();
  });
  emit.compareIn32Bits(false);
  if (rest)
    runOnGpu(emit, std::move(*rest), optionsForAdding(parts));
  return llvm::Error::success();
}

} // namespace tiletune::kernels
