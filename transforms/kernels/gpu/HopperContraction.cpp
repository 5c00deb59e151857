// Tiles cover the innermost loops of m, n and k. To TMA, every other loop chooses among matrices.

#include "transforms/kernels/gpu/HopperContraction.h"

#include "transforms/kernels/gpu/StagedOutput.h"
#include "transforms/kernels/gpu/Warpgroups.h"

namespace tiletune::kernels {
namespace {

constexpr std::int64_t maxAccumulators = 128; ///< Of one thread.

/// An operand's two tiled loops.
struct Orientation {
  unsigned inner;
  unsigned outer;
  bool isAlongK;
};

Orientation orientationOf(const Contraction &contraction, bool isLeft) {
  const Access &access = contraction.accessOf(isLeft ? contraction.left : contraction.right);
  const unsigned side = (isLeft ? contraction.m : contraction.n).loops.back();
  const unsigned depth = contraction.k.loops.back();
  return access.stride(depth) == 1 ? Orientation{depth, side, true}
                                   : Orientation{side, depth, false};
}

const WgmmaInstruction *instructionFor(const Contraction &contraction) {
  return WgmmaInstruction::find(contraction.accessOf(contraction.left).element,
                                contraction.accumulatorType());
}

/// Whether the body multiplies the element itself, which it may widen with its sign.
bool isExact(const Contraction::Factor &factor) {
  mlir::Operation *op = factor.scalar.getDefiningOp();
  return !op || (llvm::is_contained({"arith.extf", "arith.extsi"}, op->getName().getStringRef()) &&
                 !op->getOperand(0).getDefiningOp());
}

std::int64_t consumersOf(const GpuContractOptions &options) {
  return options.tiles[0] / (4 * options.warpTiles[0]);
}

std::int64_t stageBytesOf(const Contraction &contraction, const GpuContractOptions &options) {
  const std::int64_t row =
      options.tiles[2] * bytesOf(contraction.accessOf(contraction.left).element);
  return roundUp(options.tiles[0] * row, 1024) + roundUp(options.tiles[1] * row, 1024);
}

std::int64_t sharedBytesOf(const Contraction &contraction, const GpuContractOptions &options,
                           const TmaOptions &tma) {
  return (tma.stages * (stageBytesOf(contraction, options) + StageRing::bytesPerStage)) +
         (tma.storesByTma ? consumersOf(options) * StagedOutput::bytes : 0);
}

class HopperBlock {
public:
  HopperBlock(Emitter &emit, const Contraction &contraction, const GpuContractOptions &options,
              const TmaOptions &tma, const Parts &parts, const Sizes &counts, std::int64_t clusters,
              const Point &block)
      : emit(emit), contraction(contraction), computation(contraction.computation),
        options(options), tma(tma), parts(parts), instruction(*instructionFor(contraction)),
        counts(counts), clusters(clusters), firstTask(block[0]), rank(block[1]),
        rows{{contraction.m.loops.back()}, {contraction.m.extents.back()}}, left(stage(true)),
        right(stage(false)),
        shared(emit.indexOf(
            emit.convert(emit.inSwizzledSharedMemory(sharedBytesOf(contraction, options, tma)),
                         emit.types().getIndexType()))),
        ring(emit,
             shared + (sharedBytesOf(contraction, options, tma) -
                       (tma.stages * StageRing::bytesPerStage)),
             tma.stages, consumersOf(options), tma.clusterSize) {
    if (tma.storesByTma && StagedOutput::suits(contraction, options.tiles[1]))
      output.emplace(emit, contraction);
  }

  void run() {
    const bool needsMany = accumulatorsOfThread() * (instruction.isCoarse ? 2 : 1) > 64;
    Warpgroups{consumersOf(options), tma.clusterSize, needsMany && options.blocksPerSm == 1}.run(
        emit,
        [&] {
          left.tile.prefetchMap();
          right.tile.prefetchMap();
          ring.initialize();
        },
        [&] {
          forTasks([&](const Task &task, const RingPosition &at) { return produce(task, at); });
        },
        [&](const Index &consumer, const Index &member) {
          forTasks([&](const Task &task, const RingPosition &at) {
            return consume(task, at, consumer, member);
          });
          if (output)
            output->drain(member);
        });
  }

private:
  struct Operand {
    const Access &access;
    Orientation loops;
    TmaTile tile;
  };

  Operand stage(bool isLeft) const {
    const Access &access = contraction.accessOf(isLeft ? contraction.left : contraction.right);
    const Orientation loops = orientationOf(contraction, isLeft);
    const std::int64_t side = options.tiles[isLeft ? 0 : 1];
    return {access, loops,
            TmaTile(emit, matricesOf(computation, access, loops.inner, loops.outer),
                    loops.isAlongK ? side : options.tiles[2],
                    loops.isAlongK ? options.tiles[2] : side, isLeft ? 1 : tma.clusterSize)};
  }

  std::int64_t slabs() const { return options.warpTiles[0] / 16; }
  std::int64_t accumulatorsOfThread() const { return slabs() * options.tiles[1] / 2; }
  Index addressOf(const Index &stage) const {
    return shared + (stage * stageBytesOf(contraction, options));
  }

  /// The producer and the consumers go through the same tiles, and so through the same stages.
  void forTasks(llvm::function_ref<RingPosition(const Task &, const RingPosition &)> body) {
    const auto runTask = [&](const Index &number, const Values &carried) {
      const Point index = split(number, counts);
      const Point tile = groupedTile(emit, index[3], index[4], counts[3], counts[4],
                                     ceilDiv(options.groupRows, tma.clusterSize));
      Point batch = contraction.batch.at(Point(computation.rank()), index[0]);
      if (contraction.m.loops.size() > 1)
        batch = contraction.m.withoutLast().at(batch, index[1]);
      return ring.carry(body({shifted(batch, parts.loop, index[2]),
                              ((tile[0] * tma.clusterSize) + rank) * options.tiles[0],
                              tile[1] * options.tiles[1]},
                             ring.carried(carried)));
    };
    if (const std::int64_t tasks = llvm::product_of(counts); tasks > clusters)
      emit.loop(firstTask, tasks, clusters, ring.carry({}), runTask);
    else
      runTask(firstTask, ring.carry({}));
  }

  /// A step beyond the end of k lies outside every matrix, and so loads zeros.
  Point pointOf(const Task &task, const Index &depth) const {
    Point point = task.batch;
    point[rows.loops[0]] = task.firstRow;
    point[contraction.n.loops.back()] = task.firstColumn;
    const LoopGroup outer = contraction.k.withoutLast();
    if (outer.size() == 1)
      return shifted(point, contraction.k.loops.back(), depth);
    const std::int64_t padded = roundUp(contraction.k.extents.back(), options.tiles[2]);
    const Index round = min(depth / padded, outer.size() - 1);
    return shifted(outer.at(point, round), contraction.k.loops.back(), depth - (round * padded));
  }

  RingPosition produce(const Task &task, const RingPosition &first) {
    const auto step = [&](const Index &depth, const Values &carried) {
      const RingPosition position = ring.carried(carried);
      const Point point = pointOf(task, (task.batch[parts.loop] * parts.size) + depth);
      const Index mbarrier = ring.acquire(position, left.tile.bytes() + right.tile.bytes());
      Index address = addressOf(position.stage);
      for (const Operand *operand : {&left, &right}) {
        operand->tile.load(
            address, mbarrier,
            cornerOf(operand->access, point, operand->loops.inner, operand->loops.outer), rank);
        address = address + operand->tile.paddedBytes();
      }
      return ring.carry(ring.next(position));
    };
    return ring.carried(emit.loop(0, parts.size, options.tiles[2], ring.carry(first), step));
  }

  /// Starts the products of one stage as a group.
  Values multiply(const Index &stage, const Index &consumer, Values sums, bool adds) {
    const Index address = addressOf(stage);
    const std::int64_t count = options.tiles[1] / 2;
    fenceProducts(emit);
    for (std::int64_t depth = 0; depth < options.tiles[2]; depth += instruction.depth) {
      for (std::int64_t slab = 0; slab < slabs(); ++slab) {
        const Index row = ((consumer * slabs()) + slab) * wgmmaRows;
        llvm::copy(instruction.start(emit, Values(ArrayRef(sums).slice(slab * count, count)),
                                     adds || depth > 0,
                                     left.tile.descriptor(address, row, depth, left.loops.isAlongK),
                                     right.tile.descriptor(address + left.tile.paddedBytes(), 0,
                                                           depth, right.loops.isAlongK)),
                   sums.begin() + (slab * count));
      }
    }
    commitProducts(emit);
    return sums;
  }

  /// The loop carries the ring's position, the stage before it, and the sums. One group stays in
  /// flight, so a stage is released a step late. A coarse product is instead added as soon as it
  /// ends.
  RingPosition consume(const Task &task, const RingPosition &first, const Index &consumer,
                       const Index &member) {
    Values state = ring.carry(first);
    state.push_back(emit.valueOf(0));
    const Value zero = emit.constant(emit.types().getZeroAttr(contraction.accumulatorType()));
    llvm::append_range(state, pin(emit, Values(accumulatorsOfThread(), zero)));
    state = emit.loop(
        0, parts.size, options.tiles[2], state, [&](const Index &depth, const Values &before) {
          const RingPosition position = ring.carried(before);
          const Values earlier(before.begin() + 3, before.end());
          ring.awaitLoads(position);
          Values sums = multiply(position.stage, consumer, earlier, !instruction.isCoarse);
          if (instruction.isCoarse) {
            sums = waitForProducts(emit, 0, sums);
            ring.release(position.stage, member);
            for (auto [sum, total] : llvm::zip_equal(sums, earlier))
              sum = emit.compute("arith.addf", {total, sum});
          } else {
            waitForProducts(emit, 1);
            ring.release(emit.indexOf(before[2]),
                         emit.pick(emit.within(depth, 1), warpgroupSize, member));
          }
          Values after = ring.carry(ring.next(position));
          after.push_back(emit.valueOf(position.stage));
          llvm::append_range(after, sums);
          return after;
        });
    Values sums(state.begin() + 3, state.end());
    if (!instruction.isCoarse) {
      sums = waitForProducts(emit, 0, sums);
      ring.release(emit.indexOf(state[2]), member);
    }
    finishAll(task, pairsOf(emit, sums), consumer, member);
    return ring.carried(state);
  }

  void finishAll(Task task, const Values &pairs, const Index &consumer, const Index &member) {
    const SmallVector<WarpProduct::Place> places = placesOfPairs(member, options.tiles[1]);
    task.firstRow = task.firstRow + (consumer * slabs() * wgmmaRows);
    for (std::int64_t slab = 0; slab < slabs(); ++slab, task.firstRow = task.firstRow + wgmmaRows) {
      OutputTile tile(emit, contraction, rows,
                      {options.tiles[0] * tma.clusterSize, options.tiles[1]}, task);
      const ArrayRef<Value> slice = ArrayRef(pairs).slice(slab * places.size(), places.size());
      if (output)
        output->store(tile, task, places, slice,
                      addressOf(tma.stages) + (consumer * StagedOutput::bytes), consumer, member);
      else
        tile.store(places, slice);
    }
  }

  Emitter &emit;
  const Contraction &contraction;
  const Computation &computation;
  const GpuContractOptions &options;
  const TmaOptions &tma;
  const Parts &parts;
  const WgmmaInstruction &instruction;
  /// The tasks of clusters: batches, outer rows, parts, and then rows and columns of tiles.
  const Sizes &counts;
  std::int64_t clusters;
  Index firstTask;
  Index rank;
  LoopGroup rows;
  Operand left;
  Operand right;
  Index shared;
  StageRing ring;
  std::optional<StagedOutput> output;
};

} // namespace

bool suitsHopper(const Contraction &contraction, const TmaOptions &tma) {
  const WgmmaInstruction *instruction = instructionFor(contraction);
  const Type element = contraction.accessOf(contraction.left).element;
  const auto suits = [&](bool isLeft) {
    const Contraction::Factor &factor = isLeft ? contraction.left : contraction.right;
    const Access &access = contraction.accessOf(factor);
    const Orientation loops = orientationOf(contraction, isLeft);
    return access.element == element && isExact(factor) && !access.fused && access.bounds.empty() &&
           access.stride(loops.inner) == 1 && (loops.isAlongK || instruction->transposes) &&
           matricesOf(contraction.computation, access, loops.inner, loops.outer).suitsTma();
  };
  return tma.isAvailable && instruction && (!element.isF32() || tma.allowsTf32) && suits(true) &&
         suits(false);
}

llvm::Error checkHopperOptions(const Contraction &contraction, const GpuContractOptions &options,
                               const TmaOptions &tma) {
  const std::int64_t size = bytesOf(contraction.accessOf(contraction.left).element);
  const Sizes &tiles = options.tiles;
  const std::int64_t warpRows = options.warpTiles[0];
  if ((warpRows != 16 && warpRows != 32) || (tiles[0] != 4 * warpRows && tiles[0] != 8 * warpRows))
    return refuse("with TMA a warp has 16 or 32 rows, and a tile has those of 4 or 8 warps");
  if (tiles[1] <= 0 || tiles[1] > 256 || (tiles[1] != 32 && tiles[1] % 64 != 0))
    return refuse("with TMA the tile along n must be 32, or a multiple of 64 up to 256");
  if (tiles[2] <= 0 || tiles[2] > 256 || !TmaTile::canSwizzle(tiles[2] * size))
    return refuse("with TMA the tile along k must have 32 or 64 bytes or a multiple of 128, and at "
                  "most 256 elements");
  if (const std::int64_t most = maxAccumulators / (instructionFor(contraction)->isCoarse ? 2 : 1);
      warpRows * tiles[1] / warpSize > most)
    return refuse("with TMA a warp's tile may have at most " + llvm::Twine(most * warpSize) +
                  " elements");
  if (tma.stages < 2)
    return refuse("with TMA there must be at least two stages");
  if (tma.clusterSize != 1 && tma.clusterSize != 2)
    return refuse("cluster_size must be 1 or 2");
  if (const std::int64_t bytes = sharedBytesOf(contraction, options, tma);
      bytes > maxHopperSharedBytes)
    return refuse("the stages and the epilogue need " + llvm::Twine(bytes) +
                  " bytes of shared memory, and a block has " + llvm::Twine(maxHopperSharedBytes));
  return checkBlocksPerSm(options.blocksPerSm, (1 + consumersOf(options)) * warpgroupSize);
}

void launchHopperBlocks(Emitter &emit, const Contraction &contraction,
                        const GpuContractOptions &options, const TmaOptions &tma,
                        const Parts &parts) {
  const Sizes counts = {contraction.batch.size(), contraction.m.withoutLast().size(), parts.count,
                        ceilDiv(contraction.m.extents.back(), options.tiles[0] * tma.clusterSize),
                        ceilDiv(contraction.n.size(), options.tiles[1])};
  std::int64_t clusters = llvm::product_of(counts);
  if (tma.persistentBlocks > 0)
    clusters = std::clamp<std::int64_t>(tma.persistentBlocks / tma.clusterSize, 1, clusters);
  emit.grid(
      {clusters, tma.clusterSize}, options.blocksPerSm,
      [&](const Point &block) {
        HopperBlock(emit, contraction, options, tma, parts, counts, clusters, block).run();
      },
      tma.clusterSize);
}

} // namespace tiletune::kernels
