// A block has a tile of the output, whose sums stay in registers while the operands pass through
// shared memory. The loop along k has the form that tiletune-pipeline-copies overlaps.

#include "transforms/kernels/Deal.h"
#include "transforms/kernels/WarpProduct.h"

#include <bit>

namespace tiletune::kernels {
namespace {

constexpr std::int64_t maxWarpTile = std::int64_t{128} * 128;
constexpr std::int64_t maxDepth = 256;

bool usesTensorCores(const Contraction &contraction, const GpuContractOptions &options) {
  return options.hasTensorCores && suitsTensorCores(contraction);
}

/// One operand's way into shared memory.
class Stage {
public:
  /// `side` is m for the left operand and n for the right one.
  Stage(Emitter &emit, const Contraction &contraction, const Access &access, const LoopGroup &side,
        std::int64_t tile, const GpuContractOptions &options)
      : emit(emit), access(access), alongK(access.stride(side.loops.back()) != 1),
        groups{&side, &contraction.k}, sizes{tile, options.tiles[2]} {
    if (!alongK) {
      std::swap(groups[0], groups[1]);
      std::swap(sizes[0], sizes[1]);
    }
    const auto most = static_cast<std::int64_t>(std::bit_floor<std::uint64_t>(
        std::clamp<std::int64_t>(options.vectorBits / 8, bytesOf(access.element), 16) /
        bytesOf(access.element)));
    lanes.loop = groups[1]->loops.back();
    lanes.width = alignedWidth(access, lanes.loop,
                               std::gcd(most, std::gcd(sizes[1], groups[1]->extents.back())));
    buffer = emit.inSharedMemory(sizes, access.element);
  }

  StagedTile seenFrom(const Index &first) const { return {buffer, alongK, first}; }

  /// What lies beyond the operand's edges is staged as zeros.
  void copy(const Point &batch, const Index &first, const Index &depth, const Index &thread,
            std::int64_t threads) const {
    const Point origin = alongK ? Point{first, depth} : Point{depth, first};
    deal(emit, thread, threads, {sizes[0], sizes[1] / lanes.width}, 16,
         [&](ArrayRef<Share> shares) {
           Values vectors;
           for (const Share &share : shares)
             vectors.push_back(fetch(batch, origin, share));
           for (std::size_t i = 0; i < shares.size(); ++i)
             emit.when(shares[i].active,
                       [&] { emit.store(vectors[i], buffer, positionOf(shares[i])); });
         });
  }

private:
  Point positionOf(const Share &share) const {
    return {share.position[0], share.position[1] * lanes.width};
  }

  Value fetch(Point point, const Point &origin, const Share &share) const {
    Edges edges{.active = share.active};
    for (auto [group, size, start, offset] :
         llvm::zip_equal(groups, sizes, origin, positionOf(share))) {
      point = group->at(point, start + offset);
      if (group->size() % size != 0)
        edges.active = emit.both(edges.active, emit.within(start + offset, group->size()));
    }
    return read(emit, access, point, lanes, edges);
  }

  Emitter &emit;
  const Access &access;
  bool alongK;
  std::array<const LoopGroup *, 2> groups; ///< Of the buffer's rows and columns.
  Sizes sizes;
  Lanes lanes;
  Value buffer;
};

class BlockEmitter {
public:
  BlockEmitter(Emitter &emit, const Contraction &contraction, const GpuContractOptions &options,
               const Point &block)
      : emit(emit), contraction(contraction), options(options),
        batch(contraction.batch.at(Point(contraction.computation.rank()), block[0])),
        firstRow(block[1] * options.tiles[0]), firstColumn(block[2] * options.tiles[1]),
        left(emit, contraction, contraction.accessOf(contraction.left), contraction.m,
             options.tiles[0], options),
        right(emit, contraction, contraction.accessOf(contraction.right), contraction.n,
              options.tiles[1], options) {
    if (contraction.n.size() % options.tiles[1] != 0)
      limits.push_back(contraction.computation.boundOf(contraction.n.loops.back()));
  }

  void run() {
    const Sizes warps = {options.tiles[0] / options.warpTiles[0],
                         options.tiles[1] / options.warpTiles[1]};
    const std::int64_t threads = llvm::product_of(warps) * warpSize;
    emit.parallel(Emitter::Level::Threads, threads, [&](const Point &thread) {
      const Index warp = thread[0] / warpSize;
      const Index row = warp / warps[1] * options.warpTiles[0];
      const Index column = warp % warps[1] * options.warpTiles[1];
      const std::unique_ptr<WarpProduct> product =
          makeWarpProduct(emit, contraction,
                          {options.warpTiles[0], options.warpTiles[1], options.tiles[2],
                           thread[0] % warpSize, left.seenFrom(row), right.seenFrom(column)},
                          usesTensorCores(contraction, options));
      const Values zeros(product->places().size(),
                         emit.zeros(contraction.sumType(), product->places().front().width));
      const Values sums = emit.loop(0, contraction.k.size(), options.tiles[2], zeros,
                                    [&](Index depth, Values carried) {
                                      left.copy(batch, firstRow, depth, thread[0], threads);
                                      right.copy(batch, firstColumn, depth, thread[0], threads);
                                      emit.barrier();
                                      carried = product->multiply(carried);
                                      emit.barrier();
                                      return carried;
                                    });
      finishAll(product->places(), sums, firstRow + row, firstColumn + column);
    });
  }

private:
  /// Several reads of the output are started before the first write, which they could not pass.
  void finishAll(ArrayRef<WarpProduct::Place> places, const Values &sums, const Index &row,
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
        const Point point =
            shifted(contraction.m.at(batch, row + place.row), loop, column + place.column + first);
        const Value initial = read(emit, computation.initial, point, lanes, edges);
        pieces.push_back(
            {point, edges, emit.add(initial, emit.slice(sums[i], sums[i], first, lanes.width))});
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
  Point batch;
  Index firstRow;
  Index firstColumn;
  Stage left;
  Stage right;
  SmallVector<Bound> limits;
};

} // namespace

llvm::Error contractOnGpu(Emitter &emit, Computation computation,
                          const GpuContractOptions &options) {
  llvm::Expected<Contraction> contraction = Contraction::create(std::move(computation));
  if (!contraction)
    return contraction.takeError();
  const auto isMultiple = [](std::int64_t size, std::int64_t of) {
    return size > 0 && size % of == 0;
  };
  for (const int i : {0, 1})
    if (!isMultiple(options.warpTiles[i], 16) ||
        !isMultiple(options.tiles[i], options.warpTiles[i]))
      return refuse("warp_tile_sizes must be multiples of 16 that divide tile_sizes");
  const std::int64_t depthStep = usesTensorCores(*contraction, options) ? 16 : 4;
  if (!isMultiple(options.tiles[2], depthStep) || options.tiles[2] > maxDepth)
    return refuse("the tile along k must be a multiple of " + llvm::Twine(depthStep) + ", up to " +
                  llvm::Twine(maxDepth));
  if (llvm::product_of(options.warpTiles) > maxWarpTile)
    return refuse("a warp's tile may have at most " + llvm::Twine(maxWarpTile) + " elements");
  emit.parallel(
      Emitter::Level::Blocks,
      {contraction->batch.size(), ceilDiv(contraction->m.size(), options.tiles[0]),
       ceilDiv(contraction->n.size(), options.tiles[1])},
      [&](const Point &block) { BlockEmitter(emit, *contraction, options, block).run(); });
  return llvm::Error::success();
}

} // namespace tiletune::kernels
