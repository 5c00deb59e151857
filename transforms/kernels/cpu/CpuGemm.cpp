// A fused contraction. The right factor is packed a block at a time, through its prologue, with
// vectors along n. The left one is read in place where it can be. Register tiles add into a local
// buffer, and the epilogue runs on a strip of its rows while those are in the cache.

#include "transforms/kernels/cpu/CpuFusedGenerators.h"
#include "transforms/kernels/cpu/CpuPanels.h"

#include <numeric>
#include <set>

namespace tiletune::kernels {
namespace {

/// Of each buffer on a thread's stack.
constexpr std::int64_t maxBlockBytes = 512 << 10;
/// A right factor up to this size is packed once, for all the tasks.
constexpr std::int64_t maxSharedBytes = 4 << 20;

struct Loops {
  Expr m;
  Expr outerN;
  Expr outerK;
};

/// A convolution lists its window last. If its image has the channels last, they make longer rows.
void orderDepth(fusion::ContractionForm &form) {
  const auto *longer = llvm::find_if(form.k, [&](Expr loop) {
    return loop->extent() >= 2 * form.k.back()->extent() &&
           llvm::any_of(fusion::nodesOf(form.product.left),
                        [&](Expr node) { return fusion::isTransposed(node, form.k.back(), loop); });
  });
  if (longer == form.k.end())
    return;
  Expr loop = *longer;
  form.k.erase(longer);
  form.k.push_back(loop);
}

/// Leaves one loop for m, and two each for n and k.
Loops flatten(fusion::ContractionForm &form) {
  fusion::Graph &graph = *form.kernel.graph;
  fusion::Substitution substitution(graph);
  const Loops loops{flattenLoops(graph, substitution, form.m),
                    flattenLoops(graph, substitution, ArrayRef(form.n).drop_back()),
                    flattenLoops(graph, substitution, ArrayRef(form.k).drop_back())};
  form.kernel.substitute(substitution);
  for (Expr *node : {&form.product.sum, &form.product.left, &form.product.right})
    *node = substitution(*node);
  return loops;
}

class CpuGemm {
public:
  CpuGemm(Environment &environment, fusion::ContractionForm &form, const Loops &loops,
          const CpuGemmOptions &options)
      : environment(environment), emit(environment.emit), form(form), graph(*form.kernel.graph),
        type(form.product.sum->type),
        lanes(std::min<std::int64_t>(
            {16, environment.registerBits / 8 / bytesOf(type),
             static_cast<std::int64_t>(llvm::PowerOf2Ceil(fusion::iterationsOf(form.n)))})),
        vectors(std::clamp<std::int64_t>(
            options.vectors == 0 ? environment.registers / 8 : options.vectors, 1,
            std::min<std::int64_t>(6, ceilDiv(fusion::iterationsOf(form.n), lanes)))),
        rows(std::min(rowsInRegisters(environment, vectors), loops.m->extent())),
        storesAlongM(fusion::strideOf(form.kernel.stores[0].offset, form.n.back()) != 1 &&
                     fusion::strideOf(form.kernel.stores[0].offset, loops.m) == 1),
        n(graph, loops.outerN, form.n.back(),
          std::min<std::int64_t>(options.tiles[1] == 0 ? 1024 : options.tiles[1], 1024),
          vectors * lanes, lanes),
        columns(roundUp(n.size(), n.hasRows() ? lanes : vectors * lanes)),
        k(graph, loops.outerK, form.k.back(), fit(options.tiles[2], columns), 16),
        strip(graph, loops.m, stripRows(), stripRows()),
        m(graph, loops.m, k.count() > 1 ? fit(options.tiles[0], columns) : options.tiles[0],
          stripRows()),
        panel(n.hasRows() ? columns + lanes : vectors * lanes),
        blockSize((ceilDiv(columns, panel) * panel * k.size()) + (4 * lanes)),
        blockStart(graph.loop(blockSize * blocks())),
        isConstant(fusion::readsOnlyConstants(form.product.right)) {}

  void run() {
    const Sizes counts = {fusion::iterationsOf(form.batch), n.count(), m.count()};
    Value packed;
    if (isConstant || (m.count() > 1 && blockSize * blocks() * bytesOf(type) <= maxSharedBytes)) {
      packed = emit.inWorkspace(blockSize * blocks(), type);
      const auto packAll = [&] {
        emit.parallel(Emitter::Level::Cores, {counts[0], counts[1], k.count()},
                      [&](const Point &task) {
                        Frame frame = frameOf(task);
                        enterBlock(frame, task, task[2], /*isShared=*/true);
                        packRight(frame, packed);
                      });
      };
      if (isConstant)
        emit.whenPreparing(packAll);
      else
        packAll();
    }
    emit.parallel(Emitter::Level::Cores, counts, [&](const Point &task) { runTask(task, packed); });
  }

private:
  /// `wanted` rows of `length` elements, or as many as a buffer has room for.
  std::int64_t fit(std::int64_t wanted, std::int64_t length) const {
    const std::int64_t most = std::min<std::int64_t>(2048, maxBlockBytes / bytesOf(type) / length);
    return wanted == 0 ? most : std::min(wanted, most);
  }
  std::int64_t stripRows() const { return storesAlongM ? std::lcm(rows, lanes) : rows; }
  std::int64_t blocks() const { return fusion::iterationsOf(form.batch) * n.count() * k.count(); }
  /// Of the sums. The extra vector spreads the rows over the sets of the cache.
  std::int64_t rowSize() const { return columns + lanes; }
  Expr widen(Expr factor) const { return graph.convert(factor, type); }

  Frame frameOf(const Point &task) const {
    Frame frame(environment);
    frame.bind(form.batch, task[0]);
    n.enter(frame, task[1]);
    return frame;
  }

  void enterBlock(Frame &frame, const Point &task, const Index &block, bool isShared) const {
    k.enter(frame, block);
    const Index number = isShared ? (((task[0] * n.count()) + task[1]) * k.count()) + block : 0;
    frame.bind(blockStart, Step(number * blockSize, blockStart, 1, lanes));
  }

  void packRight(Frame &frame, Value buffer) const {
    // A register tile reads whole vectors, and would be slowed by stray subnormal values.
    if (n.size() % lanes != 0 || n.lastSize() % lanes != 0) {
      const Index last = (n.sizeIn(frame) - 1) / lanes * lanes;
      const Index first =
          frame.indexOf(blockStart) + (last / panel * (panel * k.size())) + (last % panel);
      emit.loop(0, k.size(), 1, [&](Index depth) {
        emit.store(emit.zeros(type, lanes), buffer, {first + (depth * panel)});
      });
    }
    Expr place = columns <= panel
                     ? n.position
                     : graph.sum({{graph.quotient(n.position, panel), panel * k.size()},
                                  {graph.remainder(n.position, panel)}});
    const Store store{buffer, graph.sum({{blockStart}, {k.position, panel}, {place}}),
                      widen(form.product.right), /*isPadded=*/true};
    storeTile(frame, store, k, n, lanes, n.hasRows() ? 4 * lanes : std::gcd(4, vectors) * lanes);
  }

  void runTask(const Point &task, Value shared) {
    Frame frame = frameOf(task);
    m.enter(frame, task[2]);
    const Value packed = shared ? shared : emit.onStack(blockSize, type);
    const Axis &kept = k.count() > 1 ? m : strip;
    const Value sums = emit.onStack(kept.size() * rowSize(), type);
    Expr place = graph.sum({{kept.position, rowSize()}, {n.position}});
    fusion::FusedKernel epilogue = form.kernel;
    fusion::Substitution substitution(graph);
    substitution.replace(form.product.sum, graph.load(sums, place, graph.truth(true)));
    epilogue.substitute(substitution);

    RegisterProduct product{form.product.left, 1, m.inner, &k, lanes, /*prefetchesLeft=*/true};
    std::optional<Store> packedLeft;
    if (const std::optional<std::int64_t> stride = strideInPlace(product.left, type, k)) {
      product.leftStride = *stride;
    } else {
      const std::int64_t length = roundUp(k.size(), lanes) + (5 * lanes);
      packedLeft = {emit.onStack(strip.size() * length, type),
                    graph.sum({{strip.position, length}, {k.position}}), widen(product.left), true};
      product.left = graph.load(packedLeft->target, packedLeft->offset, graph.truth(true));
      product.prefetchesLeft = false;
    }
    emit.loop(0, k.count(), 1, [&](Index number) {
      Frame block(&frame);
      enterBlock(block, task, number, shared != nullptr);
      if (!shared)
        packRight(block, packed);
      const Tile tile = m.innerTileIn(block);
      emit.loop(0, tile.count(), strip.size(), [&](Index first) {
        Frame part(&block);
        strip.enter(part, (tile.first + first) / strip.size());
        if (packedLeft)
          storeTile(part, *packedLeft, strip, k, lanes, 4 * lanes);
        forSteps(emit, strip.innerTileIn(part), rows, [&](const Step &step) {
          const Index row = step.first - kept.innerTileIn(part).first;
          multiplyRows(part, product, step, packed, {sums, row * rowSize(), rowSize()},
                       emit.within(number, 1), (step.first - tile.first) / rows);
        });
        emit.when(emit.within(k.count() - 1 - number, 1), [&] {
          Frame last(&part);
          storeTile(last, epilogue.stores, storesAlongM ? n : strip, storesAlongM ? strip : n,
                    lanes, 2 * lanes);
        });
      });
    });
  }

  /// Weights that were packed long ago come from memory, so each register tile of one block fetches
  /// a share of the next. `turn` counts the tile's rows, and `number` its columns.
  Panel upcoming(Frame &frame, Value packed, const Index &turn, const Index &number) const {
    if (!isConstant)
      return {};
    const std::int64_t across = ceilDiv(columns, vectors * lanes);
    const std::int64_t stride = std::min(lanes, ceilDiv(columns, ceilDiv(m.size(), rows) * across));
    return {packed,
            frame.indexOf(blockStart) + blockSize +
                (((turn * across) + number) * (k.size() * stride)),
            stride};
  }

  void multiplyRows(Frame &frame, const RegisterProduct &product, const Step &step, Value packed,
                    const Panel &sums, Value isFirst, const Index &turn) const {
    const auto multiply = [&](const Index &number, std::int64_t count) {
      const std::int64_t width = vectors * lanes;
      const Panel right{
          packed, frame.indexOf(blockStart) + (number * (n.hasRows() ? width : width * k.size())),
          panel};
      const Panel output{sums.buffer, sums.offset + (number * width), sums.stride};
      const Values initial = emit.choose(
          isFirst, [&] { return Values(step.count * count, emit.zeros(type, lanes)); },
          [&] { return product.load(emit, output, step.count, count); });
      product.store(emit, output, count,
                    product.multiply(frame, step, count, right, initial,
                                     upcoming(frame, packed, turn, number)));
    };
    const Index all = (n.sizeIn(frame) + (lanes - 1)) / lanes;
    emit.loop(0, all / vectors, 1, [&](Index number) { multiply(number, vectors); });
    for (const std::int64_t rest :
         std::set{ceilDiv(n.size(), lanes) % vectors, ceilDiv(n.lastSize(), lanes) % vectors})
      if (rest != 0)
        emit.when(emit.within((all % vectors) - rest, 1), [&] { multiply(all / vectors, rest); });
  }

  Environment &environment;
  Emitter &emit;
  const fusion::ContractionForm &form;
  fusion::Graph &graph;
  Type type; ///< Of the accumulators.
  std::int64_t lanes;
  std::int64_t vectors; ///< A register tile has these, for each of its `rows`.
  std::int64_t rows;
  bool storesAlongM;
  Axis n;
  std::int64_t columns; ///< Of a tile, in whole vectors.
  Axis k;
  Axis strip;
  Axis m;
  std::int64_t panel; ///< The columns that are packed side by side.
  std::int64_t blockSize;
  Expr blockStart; ///< In the buffer of packed blocks.
  bool isConstant; ///< The right factor.
};

} // namespace

void gemmOnCpu(Environment &environment, fusion::ContractionForm form,
               const CpuGemmOptions &options) {
  if (options.swaps)
    form.swapOperands();
  orderDepth(form);
  const Loops loops = flatten(form);
  CpuGemm(environment, form, loops, options).run();
}

} // namespace tiletune::kernels
