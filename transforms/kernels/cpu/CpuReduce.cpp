#include "transforms/kernels/Reduction.h"
#include "transforms/kernels/cpu/CpuGenerators.h"

namespace tiletune::kernels {
namespace {

/// The accumulators of a task's columns stay in the first two levels of the cache.
constexpr std::int64_t maxSumBytes = 65536;
constexpr std::int64_t maxStepVectors = 256;

class CpuReducer {
public:
  CpuReducer(Emitter &emit, Reduction reduction, const ReduceOptions &options)
      : emit(emit), reduction(std::move(reduction)), options(options),
        rows(this->reduction.alongRows()),
        lanes{rows ? this->reduction.reduced : this->reduction.kept,
              this->reduction.widthFor(options.vectorBits)} {
    const Sizes &extents = this->reduction.computation.extents;
    unroll = std::min(options.unroll, ceilDiv(extents[lanes.loop], lanes.width));
    streams =
        std::min(options.streams, extents[rows ? this->reduction.kept : this->reduction.reduced]);
  }

  /// Returns what is left to do.
  std::optional<Reduction> run(std::int64_t splits) {
    const std::int64_t run = unroll * lanes.width;
    std::optional<Reduction> rest = reduction.split(emit, splits, rows ? run : streams);
    const std::int64_t extent = reduction.computation.extents[reduction.kept];
    const std::int64_t others = llvm::product_of(reduction.taskCounts(extent));
    std::int64_t tile = ceilDiv(extent, ceilDiv(options.threads, others));
    if (!rows)
      tile = std::min(tile, maxSumBytes / bytesOf(reduction.neutral.getType()));
    tile = evenTile(extent, tile, rows ? streams : run);
    emit.parallel(Emitter::Level::Cores, reduction.taskCounts(tile), [&](Point origin) {
      origin[reduction.kept] = origin[reduction.kept] * tile;
      if (rows)
        overResults(origin, tile, streams,
                    [&](const Point &point, Index, const Edges &edges) { sumRows(point, edges); });
      else
        sumColumns(origin, tile);
    });
    return rest;
  }

private:
  using Body = llvm::function_ref<void(const Point &, Index, const Edges &)>;

  /// Runs `body` for each `step` results of a tile, with their distance from its start.
  void overResults(const Point &origin, std::int64_t tile, std::int64_t step, Body body) {
    const unsigned kept = reduction.kept;
    const Bound bound = reduction.computation.boundOf(kept);
    const std::int64_t whole = bound.size / step * step;
    emit.loop(0, min(tile, whole - origin[kept]), step,
              [&](Index iteration) { body(shifted(origin, kept, iteration), iteration, {}); });
    if (whole == bound.size)
      return;
    Point last = origin;
    last[kept] = whole;
    const Index distance = whole - origin[kept];
    emit.when(emit.within(distance, tile), [&] { body(last, distance, {bound}); });
  }

  void prefetch(const Point &point, std::int64_t vector) {
    for (const Access &input : reduction.computation.inputs)
      if (options.prefetchBytes > 0 && input.stride(lanes.loop) == 1 &&
          vector * lanes.width * bytesOf(input.element) % lineBytes == 0)
        emit.prefetch(input.source,
                      input.offset.at(point) + (options.prefetchBytes / bytesOf(input.element)),
                      /*soon=*/true);
  }

  void sumRows(const Point &origin, const Edges &edges) {
    const std::int64_t extent = reduction.computation.extents[reduction.kept];
    const std::int64_t count = edges.bounds.empty() ? streams : extent % streams;
    const auto step = [&](const Point &start, std::int64_t iterations, Values accumulators) {
      for (std::int64_t row = 0; row < count; ++row) {
        for (std::int64_t i = 0; i * lanes.width < iterations; ++i) {
          const Point point =
              shifted(shifted(start, reduction.kept, row), lanes.loop, i * lanes.width);
          prefetch(point, i);
          Value &sum = accumulators[(row * unroll) + i];
          sum = reduction.combine(emit, sum,
                                  (i + 1) * lanes.width <= iterations
                                      ? reduction.termAt(emit, point, lanes, {})
                                      : reduction.lastTermAt(emit, point, lanes, {}));
        }
      }
      return accumulators;
    };
    const Values accumulators = reduction.sweep(
        emit, origin, unroll * lanes.width,
        Values(count * unroll, emit.constant(reduction.neutral, lanes.width)), step);
    for (std::int64_t row = 0; row < count; ++row)
      reduction.finish(
          emit, reduction.fold(emit, ArrayRef(accumulators).slice(row * unroll, unroll), true),
          shifted(origin, reduction.kept, row), {});
  }

  void sumColumns(const Point &origin, std::int64_t tile) {
    const Value accumulators = emit.onStack(tile, reduction.neutral.getType());
    emit.loop(0, tile, lanes.width, [&](Index column) {
      emit.store(emit.constant(reduction.neutral, lanes.width), accumulators, {column});
    });
    reduction.sweep(emit, origin, streams, {},
                    [&](const Point &start, std::int64_t iterations, Values none) {
                      overResults(start, tile, unroll * lanes.width,
                                  [&](const Point &point, Index column, const Edges &edges) {
                                    for (std::int64_t i = 0; i < unroll; ++i)
                                      addRows(point, iterations, accumulators, column, i, edges);
                                  });
                      return none;
                    });
    overResults(
        origin, tile, lanes.width, [&](const Point &point, Index column, const Edges &edges) {
          reduction.finish(emit, emit.load(accumulators, {column}, lanes.width), point, edges);
        });
  }

  void addRows(const Point &start, std::int64_t count, Value accumulators, const Index &column,
               std::int64_t vector, const Edges &edges) {
    const Point position = {column + (vector * lanes.width)};
    Values terms = {emit.load(accumulators, position, lanes.width)};
    for (std::int64_t row = 0; row < count; ++row) {
      const Point point =
          shifted(shifted(start, reduction.reduced, row), lanes.loop, vector * lanes.width);
      prefetch(point, vector);
      terms.push_back(reduction.termAt(emit, point, lanes, edges));
    }
    emit.store(reduction.fold(emit, terms, false), accumulators, position);
  }

  Emitter &emit;
  Reduction reduction;
  const ReduceOptions &options;
  bool rows;
  Lanes lanes;
  std::int64_t unroll = 1;
  std::int64_t streams = 1;
};

} // namespace

llvm::Error reduceOnCpu(Emitter &emit, Computation computation, const ReduceOptions &options) {
  llvm::Expected<Reduction> reduction = Reduction::create(std::move(computation));
  if (!reduction)
    return reduction.takeError();
  if (options.streams * options.unroll > maxStepVectors)
    return refuse("streams times unroll may be at most " + llvm::Twine(maxStepVectors));
  if (std::optional<Reduction> rest = CpuReducer(emit, *reduction, options).run(options.splits))
    CpuReducer(emit, *rest, options).run(1);
  return llvm::Error::success();
}

} // namespace tiletune::kernels
