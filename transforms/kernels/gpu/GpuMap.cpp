#include "transforms/kernels/Map.h"
#include "transforms/kernels/gpu/Distribute.h"
#include "transforms/kernels/gpu/GpuGenerators.h"

namespace tiletune::kernels {
namespace {

/// How many vectors a thread has in flight.
constexpr std::int64_t batchVectors = 16;

/// A GPU splits an access that is not aligned, so narrower vectors are better: they still coalesce.
void chooseWidth(Map &map) {
  const Computation &computation = map.computation;
  const Access &output = computation.output;
  const bool alike = llvm::all_of(computation.inputs, [&](const Access &input) {
    return input.stride(map.along) == 0 ||
           (input.stride(map.along) == 1 && congruent(input.offset, output.offset, map.width));
  });
  const std::int64_t aligned = alignedWidth(output, map.along, map.width);
  if (alike && aligned < map.width && output.stride(map.along) == 1 &&
      output.offset.constant == 0 && computation.extents[map.along] >= 8 * map.width) {
    map.skew = map.width;
    return;
  }
  map.width = aligned;
  while (map.width > 1 && !map.across && computation.extents[map.along] % map.width != 0 &&
         llvm::any_of(computation.inputs,
                      [&](const Access &input) { return input.offset.constant % map.width != 0; }))
    map.width /= 2;
  map.realigns = !map.across;
  for (const Access &input : computation.inputs)
    map.width = alignedWidth(input, map.isTransposed(input) ? map.across.value_or(0) : map.along,
                             map.width, map.realigns);
}

class TileEmitter {
public:
  TileEmitter(Emitter &emit, const Map &map, std::int64_t threads, Point origin)
      : emit(emit), map(map), threads(threads), origin(std::move(origin)) {}

  /// Each thread moves whole blocks through its registers.
  void direct(const Index &thread, const Edges &edges) {
    Sizes counts;
    for (auto [tile, step] : llvm::zip_equal(map.tiles, map.steps))
      counts.push_back(tile / step);
    const std::int64_t batch = ceilDiv(batchVectors * map.width, llvm::product_of(map.steps));
    distribute(emit, thread, threads, map.inOrder(counts), batch, [&](ArrayRef<WorkItem> items) {
      SmallVector<SmallVector<Map::Result>, 4> blocks;
      for (const WorkItem &item : items) {
        Point point = map.fromOrder(item.position);
        for (auto [index, start, step] : llvm::zip_equal(point, origin, map.steps))
          index = start + (index * step);
        blocks.push_back(map.computeBlock(emit, point, of(item, edges)));
      }
      for (auto [item, block] : llvm::zip_equal(items, blocks))
        for (const Map::Result &result : block)
          write(emit, result.vector, map.computation.output, result.point, map.lanes(),
                of(item, edges));
    });
  }

  /// Neighbouring threads read along the input's rows, and leave transposed squares in `buffer`.
  void stage(const Access &input, Value buffer, const Index &thread, const Edges &edges) {
    const Sizes counts = {map.tiles[map.along] / map.width, squaresAcross()};
    distribute(emit, thread, threads, counts, ceilDiv(batchVectors, map.width),
               [&](ArrayRef<WorkItem> items) {
                 SmallVector<Values, 4> squares;
                 for (const WorkItem &item : items)
                   squares.push_back(map.readSquare(
                       emit, input, at(item.position[1] * map.width, item.position[0] * map.width),
                       of(item, edges)));
                 for (const auto &[item, square] : llvm::zip_equal(items, squares))
                   emit.when(item.active, [&, &position = item.position, &rows = square] {
                     for (std::int64_t i = 0; i < map.width; ++i)
                       emit.store(rows[i], buffer,
                                  {rowOf(position[1], i), position[0] * map.width});
                   });
               });
  }

  /// Neighbouring threads write along the output's rows.
  void drain(const llvm::DenseMap<const Access *, Value> &buffers, const Index &thread,
             const Edges &edges) {
    const Sizes counts = {squaresAcross(), map.width, map.tiles[map.along] / map.width};
    distribute(emit, thread, threads, counts, batchVectors, [&](ArrayRef<WorkItem> items) {
      for (const WorkItem &item : items) {
        const Point &position = item.position;
        const Index column = position[2] * map.width;
        const Point point = at((position[0] * map.width) + position[1], column);
        const auto fetch = [&](const Access &input) {
          if (const Value buffer = buffers.lookup(&input))
            return emit.load(buffer, {rowOf(position[0], position[1]), column}, map.width);
          return read(emit, input, point, map.lanes(), edges);
        };
        emit.when(item.active, [&] {
          write(emit, map.compute(emit, fetch), map.computation.output, point, map.lanes(), edges);
        });
      }
    });
  }

private:
  static Edges of(const WorkItem &item, Edges edges) {
    edges.active = item.active;
    return edges;
  }
  std::int64_t squaresAcross() const { return map.tiles[map.across.value_or(0)] / map.width; }
  Point at(const Index &row, const Index &column) const {
    return shifted(shifted(origin, map.across.value_or(0), row), map.along, column);
  }
  /// Neighbouring squares get neighbouring rows, which a swizzle spreads over the banks.
  Index rowOf(const Index &square, const Index &row) const {
    return (row * squaresAcross()) + square;
  }

  Emitter &emit;
  const Map &map;
  std::int64_t threads;
  Point origin;
};

void emitTile(Emitter &emit, const Map &map, const MapOptions &options, const Point &origin) {
  llvm::DenseMap<const Access *, Value> buffers;
  for (const Access &input : map.computation.inputs)
    if (options.staged && map.isTransposed(input))
      buffers[&input] = emit.inSharedMemory(
          {map.tiles[map.across.value_or(0)], map.tiles[map.along]}, input.element);
  TileEmitter tile(emit, map, options.threads, origin);
  emit.parallel(Emitter::Level::Threads, options.threads, [&](const Point &thread) {
    const auto phase = [&](llvm::function_ref<void(const Edges &)> body) {
      map.splitAtEdges(emit, origin, map.tiles, body);
    };
    if (buffers.empty()) {
      phase([&](const Edges &edges) { tile.direct(thread[0], edges); });
      return;
    }
    for (const Access &input : map.computation.inputs)
      if (const Value buffer = buffers.lookup(&input))
        phase([&](const Edges &edges) { tile.stage(input, buffer, thread[0], edges); });
    emit.barrier();
    phase([&](const Edges &edges) { tile.drain(buffers, thread[0], edges); });
  });
}

} // namespace

llvm::Error mapOnGpu(Emitter &emit, Computation computation, const MapOptions &options) {
  llvm::Expected<Map> created = Map::create(std::move(computation), options);
  if (!created)
    return created.takeError();
  if (llvm::Error error = checkBlocksPerSm(options.blocksPerSm, options.threads))
    return error;
  Map &map = *created;
  chooseWidth(map);
  const bool staged = options.staged && map.across;
  for (unsigned loop = 0; loop < map.tiles.size(); ++loop)
    if (staged && loop != map.along && loop != map.across)
      map.tiles[loop] = 1;
  // A staged tile that shrank to an odd shape could not be swizzled well.
  map.cut(/*shrink=*/!staged);
  emit.grid(map.tileCounts(), options.blocksPerSm,
            [&](const Point &tile) { emitTile(emit, map, options, map.originOfTile(tile)); });
  return llvm::Error::success();
}

} // namespace tiletune::kernels
