// A block has a tile of the output, whose accumulators stay in registers while the operands pass
// through shared memory. The loop along k has the form that tiletune-pipeline-copies overlaps.

#include "transforms/kernels/Reduction.h"
#include "transforms/kernels/gpu/ContractionTiles.h"
#include "transforms/kernels/gpu/HopperContraction.h"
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

class BlockEmitter {
public:
  BlockEmitter(Emitter &emit, const Contraction &contraction, const GpuContractOptions &options,
               const Parts &parts, Task given)
      : emit(emit), contraction(contraction), options(options), parts(parts),
        task(std::move(given)), left(stage(contraction.left, contraction.m, options.tiles[0])),
        right(stage(contraction.right, contraction.n, options.tiles[1])) {}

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
      OutputTile(emit, contraction, contraction.m, options.tiles,
                 {task.batch, task.firstRow + row, task.firstColumn + column})
          .store(product->places(), accumulators);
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

  Emitter &emit;
  const Contraction &contraction;
  const GpuContractOptions &options;
  const Parts &parts;
  Task task;
  StagedOperand left;
  StagedOperand right;
};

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
  return checkBlocksPerSm(options.blocksPerSm, llvm::product_of(warpsOf(options)) * warpSize);
}

/// Tiles that suit every GPU and type, in place of those that were chosen for TMA.
GpuContractOptions fallbackFor(const Contraction &contraction, GpuContractOptions options) {
  options.tma.reset();
  options.blocksPerSm = 1;
  const bool isLarge = usesTensorCores(contraction, options) && options.tiles[0] >= 128;
  options.tiles = isLarge ? Sizes{128, 128, 32} : Sizes{64, 64, 16};
  options.warpTiles = isLarge ? Sizes{64, 64} : Sizes{32, 32};
  return options;
}

void launchBlocks(Emitter &emit, const Contraction &contraction, const GpuContractOptions &options,
                  const Parts &parts) {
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
}

} // namespace

llvm::Error contractOnGpu(Emitter &emit, Computation computation, const GpuContractOptions &given) {
  llvm::Expected<Contraction> created = Contraction::create(std::move(computation));
  if (!created)
    return created.takeError();
  Contraction &contraction = *created;
  const bool fallsBack = given.tma && !suitsHopper(contraction, *given.tma);
  const GpuContractOptions options = fallsBack ? fallbackFor(contraction, given) : given;
  if (options.splits > maxSplits)
    return refuse("splits may be at most " + llvm::Twine(maxSplits) + ", not " +
                  llvm::Twine(options.splits));
  if (llvm::Error error = options.tma ? checkHopperOptions(contraction, options, *options.tma)
                                      : checkOptions(contraction, options))
    return error;

  const std::int64_t depth =
      options.tma ? paddedDepthOf(contraction, options.tiles[2]) : contraction.k.size();
  Parts parts{.size = roundUp(ceilDiv(depth, options.splits), options.tiles[2])};
  parts.count = ceilDiv(depth, parts.size);
  parts.loop = contraction.computation.addLoop(parts.count, false);
  std::optional<Reduction> rest;
  if (parts.count > 1)
    rest = Reduction::ofParts(emit, contraction.computation, parts.loop);
  emit.compareIn32Bits(positionsFitIn32Bits(contraction, parts, options));
  if (options.tma)
    launchHopperBlocks(emit, contraction, options, *options.tma, parts);
  else
    launchBlocks(emit, contraction, options, parts);
  emit.compareIn32Bits(false);
  if (rest)
    runOnGpu(emit, std::move(*rest), optionsForAdding(parts));
  return llvm::Error::success();
}

} // namespace tiletune::kernels
