#include "transforms/kernels/Reduction.h"
#include "transforms/kernels/gpu/Distribute.h"
#include "transforms/kernels/gpu/GpuGenerators.h"

namespace tiletune::kernels {
namespace {

constexpr std::int64_t widestBytes = 16;
constexpr std::int64_t bankRowBytes = 128;
constexpr std::int64_t maxUnroll = 64;

/// Several threads share each result. They combine their partial results by shuffles within a warp,
/// and through shared memory beyond it. Neighbouring threads always read neighbouring vectors.
class GpuReducer {
public:
  GpuReducer(Emitter &emit, Reduction given, const ReduceOptions &options)
      : emit(emit), reduction(std::move(given)), options(options), rows(reduction.alongRows()),
        lanes{rows ? reduction.reduced : reduction.kept, reduction.widthFor(options.vectorBits)} {
    const Computation &computation = reduction.computation;
    for (const Access &input : computation.inputs)
      lanes.width = alignedWidth(input, lanes.loop, lanes.width);
    iterationsPerThread = rows ? lanes.width : 1;
    resultsPerThread = rows ? 1 : lanes.width;
    const std::int64_t pieces =
        ceilDiv(computation.extents[reduction.reduced], iterationsPerThread);
    sharers = std::min<std::int64_t>(options.threadsPerResult, llvm::PowerOf2Ceil(pieces));
    unroll = std::min(options.unroll, ceilDiv(pieces, sharers));
    abreast = options.threads / sharers;
    sharersInWarp = rows ? std::min(sharers, warpSize) : ceilDiv(warpSize, abreast);
    tile = abreast * resultsPerThread;
    rowSize = std::min(tile, bankRowBytes / bytesOf(reduction.neutral.getType()));
    if (computation.extents[reduction.kept] % tile != 0)
      limits.push_back(computation.boundOf(reduction.kept));
  }

  /// Returns what is left to do.
  std::optional<Reduction> run(std::int64_t splits) {
    std::optional<Reduction> rest = reduction.split(emit, splits, step());
    emit.grid(reduction.taskCounts(tile), options.blocksPerSm, [&](Point origin) {
      origin[reduction.kept] = origin[reduction.kept] * tile;
      const Value totals = emit.inSharedMemory({sharers / sharersInWarp * tile / rowSize, rowSize},
                                               reduction.neutral.getType());
      emit.parallel(Emitter::Level::Threads, options.threads, [&](const Point &thread) {
        const Index sharer = rows ? thread[0] % sharers : thread[0] / abreast;
        const Index result = (rows ? thread[0] / sharers : thread[0] % abreast) * resultsPerThread;
        publish(sumInWarp(shifted(origin, reduction.kept, result), sharer), totals, sharer, result);
        emit.barrier();
        finish(origin, totals, thread[0]);
      });
    });
    return rest;
  }

private:
  std::int64_t step() const { return unroll * sharers * iterationsPerThread; }
  std::int64_t widestAccumulators() const {
    return std::min(tile, widestBytes / bytesOf(reduction.neutral.getType()));
  }
  Point place(const Index &warp, const Index &result) const {
    return {(warp * (tile / rowSize)) + (result / rowSize), result % rowSize};
  }

  Value sumInWarp(const Point &origin, const Index &sharer) {
    const auto body = [&](const Point &start, std::int64_t iterations, Values terms) -> Values {
      for (std::int64_t first = 0; first < iterations; first += step() / unroll) {
        const Point point =
            shifted(start, reduction.reduced, (sharer * iterationsPerThread) + first);
        terms.push_back(first + (step() / unroll) <= iterations
                            ? reduction.termAt(emit, point, lanes, {limits})
                            : reduction.lastTermAt(emit, point, lanes, {limits}));
      }
      return {reduction.fold(emit, terms, false)};
    };
    Value sum =
        reduction.fold(emit,
                       reduction.sweep(emit, origin, step(),
                                       {emit.constant(reduction.neutral, lanes.width)}, body),
                       rows);
    for (std::int64_t distance = 1; distance < sharersInWarp; distance *= 2)
      sum = reduction.combine(emit, sum, emit.exchange(sum, distance * (rows ? 1 : abreast)));
    return sum;
  }

  void publish(Value sum, Value totals, const Index &sharer, const Index &result) {
    const std::int64_t width = std::min(resultsPerThread, widestAccumulators());
    emit.when(emit.within(sharer % sharersInWarp, 1), [&] {
      for (std::int64_t first = 0; first < resultsPerThread; first += width)
        emit.store(emit.slice(sum, sum, first, width), totals,
                   place(sharer / sharersInWarp, result + first));
    });
  }

  void finish(const Point &origin, Value totals, const Index &thread) {
    const std::int64_t extent = reduction.computation.extents[reduction.kept];
    const std::int64_t width =
        alignedWidth(reduction.computation.output, reduction.kept,
                     std::min<std::int64_t>(widestAccumulators(), llvm::PowerOf2Ceil(extent)));
    distribute(emit, thread, options.threads, tile / width, 4, [&](ArrayRef<WorkItem> items) {
      for (const WorkItem &item : items) {
        emit.when(item.active, [&] {
          const Index result = item.position[0] * width;
          Values accumulators;
          for (std::int64_t warp = 0; warp < sharers / sharersInWarp; ++warp)
            accumulators.push_back(emit.load(totals, place(warp, result), width));
          reduction.finish(emit, reduction.fold(emit, accumulators, false),
                           shifted(origin, reduction.kept, result), {limits});
        });
      }
    });
  }

  Emitter &emit;
  Reduction reduction;
  const ReduceOptions &options;
  bool rows;
  Lanes lanes;
  std::int64_t iterationsPerThread = 1; ///< Of the reduced loop, in one vector.
  std::int64_t resultsPerThread = 1;    ///< In one vector.
  std::int64_t sharers = 1;             ///< The threads of one result.
  std::int64_t sharersInWarp = 1;
  std::int64_t abreast = 1; ///< The threads of a block that work on different results.
  std::int64_t unroll = 1;
  std::int64_t tile = 1;    ///< A block's results.
  std::int64_t rowSize = 1; ///< Of the buffer in shared memory.
  SmallVector<Bound> limits;
};

} // namespace

void runOnGpu(Emitter &emit, Reduction reduction, const ReduceOptions &options) {
  if (std::optional<Reduction> rest =
          GpuReducer(emit, std::move(reduction), options).run(options.splits))
    GpuReducer(emit, *rest, options).run(1);
}

llvm::Error reduceOnGpu(Emitter &emit, Computation computation, const ReduceOptions &options) {
  llvm::Expected<Reduction> reduction = Reduction::create(std::move(computation));
  if (!reduction)
    return reduction.takeError();
  if (!llvm::isPowerOf2_64(options.threads) || options.threads < warpSize ||
      !llvm::isPowerOf2_64(options.threadsPerResult) || options.threadsPerResult > options.threads)
    return refuse("total_num_threads must be a power of two from 32 on, and threads_per_result one "
                  "that is no larger");
  if (options.unroll > maxUnroll)
    return refuse("unroll may be at most " + llvm::Twine(maxUnroll));
  if (llvm::Error error = checkBlocksPerSm(options.blocksPerSm, options.threads))
    return error;
  runOnGpu(emit, std::move(*reduction), options);
  return llvm::Error::success();
}

} // namespace tiletune::kernels
