// Maps, reductions and row-wise chains. A row is read from memory once; later passes find it in the
// cache, with the values that were costly to compute.

#include "transforms/kernels/Rows.h"
#include "transforms/kernels/cpu/CpuFusedGenerators.h"

#include <bit>
#include <deque>

namespace tiletune::kernels {
namespace {

using fusion::RowsForm;
using Kind = fusion::Node::Kind;

constexpr std::int64_t maxTasks = 256;
constexpr double instructionsPerTask = 16384;
constexpr std::int64_t maxKeptBytes = 512 << 10;

std::int64_t tasksFor(const RowsForm &form) {
  return static_cast<std::int64_t>(
      std::clamp<double>(form.instructions / instructionsPerTask, 1, maxTasks));
}

/// The work to compute `roots` for one vector along `loops`, if `known` are at hand.
double weightWithout(ArrayRef<Expr> roots, ArrayRef<Expr> loops, ArrayRef<Expr> known) {
  llvm::SmallPtrSet<Expr, 32> seen(known.begin(), known.end());
  double weight = 0;
  for (Exprs pending(roots); !pending.empty();) {
    Expr node = pending.pop_back_val();
    if (!node->dependsOnAny(loops) || !seen.insert(node).second)
      continue;
    weight += node->kind == Kind::Load ? 1 : fusion::weightOf(node);
    llvm::append_range(pending, node->operands);
  }
  return weight;
}

class CpuRows {
public:
  CpuRows(Environment &environment, const RowsForm &form, const CpuRowsOptions &options)
      : environment(environment), emit(environment.emit), form(form), options(options),
        lanes(environment.registerBits / 32),
        width(lanes * static_cast<std::int64_t>(std::bit_floor<std::uint64_t>(options.vectors))),
        rows(form.rows.empty() ? Exprs{form.kernel.graph->number(0)} : form.rows),
        streams(form.acrossRows ? 1 : std::min(options.streams, rows.back()->extent())) {}

  void run() {
    // The outer loops are cut until there are enough tasks.
    Sizes sizes;
    Sizes counts;
    std::int64_t wanted = tasksFor(form);
    for (Expr loop : rows) {
      const std::int64_t last = form.acrossRows ? width : streams;
      const std::int64_t step = loop == rows.back() ? last : 1;
      sizes.push_back(
          roundUp(ceilDiv(loop->extent(), wanted), loop == form.transposed ? lanes : step));
      counts.push_back(ceilDiv(loop->extent(), sizes.back()));
      wanted = counts.back() < 32 ? ceilDiv(wanted, counts.back()) : 1;
    }
    emit.parallel(Emitter::Level::Cores, counts, [&](const Point &task) {
      SmallVector<Tile> tiles;
      for (auto [loop, index, size] : llvm::zip_equal(rows, task, sizes))
        tiles.emplace_back(loop, index * size, size);
      Frame frame(environment);
      form.acrossRows ? sweepAcross(frame, tiles) : sweepAlong(frame, tiles);
    });
  }

private:
  /// A value that one pass leaves on the stack for later ones.
  struct Kept {
    Expr node;
    std::size_t pass;
    Expr offset;
    Values buffers; ///< For each stream.
  };

  void sweepAcross(Frame &frame, ArrayRef<Tile> tiles) {
    const Exprs roots = form.kernel.roots();
    sweep(frame, tiles, roots, {width, lanes, form.transposed}, [&](Frame &vector) {
      if (form.passes.empty() && form.columns.empty() && !form.transposed)
        prefetchAhead(vector, roots);
      computeAcrossRows(vector, form);
    });
  }

  void prefetchAhead(Frame &frame, ArrayRef<Expr> roots) const {
    for (Expr node : options.prefetchBytes > 0 ? fusion::nodesOf(roots) : Exprs())
      if (node->kind == Kind::Load && node->operands[0]->dependsOn(rows.front()) &&
          !node->type.isIndex())
        frame.prefetch(node->source, node->operands[0],
                       options.prefetchBytes / std::max<std::int64_t>(1, bytesOf(node->type)));
  }

  void sweepAlong(Frame &frame, ArrayRef<Tile> tiles) {
    planKept();
    const std::function<void(Frame &, ArrayRef<Tile>)> nest = [&](Frame &outer,
                                                                  ArrayRef<Tile> rest) {
      forSteps(emit, rest.front(), rest.size() == 1 ? streams : 1, [&](const Step &step) {
        std::deque<Frame> frames;
        for (std::int64_t i = 0; i < step.count; ++i)
          frames.emplace_back(&outer).bind(rest.front().loop, step[i]);
        rest.size() == 1 ? computeRows(frames) : nest(frames.front(), rest.drop_front());
      });
    };
    nest(frame, tiles);
  }

  void planKept() {
    constexpr double leastWeight = 4;
    fusion::Graph &graph = *form.kernel.graph;
    std::int64_t room = maxKeptBytes;
    Exprs known;
    double mostWeight = 0;
    for (auto [i, pass] : llvm::enumerate(form.passes)) {
      if (const double weight = weightWithout(termsOf(pass), pass.loops, known);
          i > 0 && weight > mostWeight) {
        mostWeight = weight;
        busiest = i;
      }
      const Sizes extents =
          llvm::map_to_vector(pass.loops, [](Expr loop) { return loop->extent(); });
      const std::int64_t size = fusion::iterationsOf(pass.loops) + width;
      for (Expr node : form.keptAfter(i)) {
        if (node->type.isIndex() || weightWithout(node, pass.loops, known) < leastWeight ||
            streams * size * bytesOf(node->type) > room || node->type.isInteger(1))
          continue;
        room -= streams * size * bytesOf(node->type);
        known.push_back(node);
        kept.push_back({node, i, graph.linearize(pass.loops, extents)});
        for (std::int64_t stream = 0; stream < streams; ++stream)
          kept.back().buffers.push_back(emit.onStack(size, node->type));
      }
    }
  }

  /// While a pass works in the cache, the next rows and these rows' outputs are fetched.
  void prefetchNeighbours(Frame &frame, ArrayRef<Expr> loops) const {
    for (Expr node : fusion::nodesOf(termsOf(form.passes[0])))
      if (node->kind == Kind::Load && form.passes[0].loops == loops)
        if (const std::int64_t stride =
                fusion::strideOf(node->operands[0], rows.back()).value_or(0))
          frame.prefetch(node->source, node->operands[0], stride * streams);
    for (const Store &store : form.columns == loops ? form.columnStores() : SmallVector<Store, 2>())
      frame.prefetch(store.target, store.offset, 0);
  }

  using Body = llvm::function_ref<void(Frame &, std::size_t, Values &)>;

  /// Reads back what earlier passes over the same loops have kept.
  void recallKept(Frame &frame, std::size_t stream, std::size_t pass, ArrayRef<Expr> loops) const {
    fusion::Graph &graph = *form.kernel.graph;
    for (const Kept &value : kept)
      if (value.pass < pass && form.passes[value.pass].loops == loops)
        frame.define(value.node, frame.valueOf(graph.load(value.buffers[stream], value.offset,
                                                          graph.truth(true))));
  }

  /// Pass number `pass`, for all the rows side by side. The one after the last stores.
  Values runPass(std::deque<Frame> &frames, std::size_t pass, ArrayRef<Expr> loops,
                 ArrayRef<Expr> roots, const Values &initial, Body body) {
    for (Frame &frame : frames)
      frame.hoist(roots, loops);
    const auto visit = [&](Frame &outer, const Step &step, Values carried) {
      for (auto [stream, row] : llvm::enumerate(frames)) {
        Frame frame(&row);
        for (Expr loop : loops.drop_back())
          frame.bind(loop, outer.indexOf(loop));
        frame.bindLanes(loops.back(), step);
        recallKept(frame, stream, pass, loops);
        if (pass == 0)
          prefetchAhead(frame, roots);
        if (options.prefetchBytes > 0 && pass == busiest && pass > 0)
          prefetchNeighbours(frame, loops);
        for (const Kept &value : kept)
          if (value.pass == pass)
            frame.store({value.buffers[stream], value.offset, value.node, /*isPadded=*/true});
        body(frame, stream, carried);
      }
      return carried;
    };
    return forEachIteration(
        frames.front(), loops.drop_back(), initial, [&](Frame &outer, Values carried) {
          return forVectors(emit, loops.back(), widthAlong(loops.back()), roots, std::move(carried),
                            [&](const Step &step, Values before) {
                              return visit(outer, step, std::move(before));
                            });
        });
  }

  std::int64_t widthAlong(Expr loop) const {
    return std::min<std::int64_t>(width, llvm::PowerOf2Ceil(loop->extent()));
  }

  void computeRows(std::deque<Frame> &frames) {
    for (std::size_t number = 0; number < form.passes.size(); ++number) {
      const RowsForm::Pass &pass = form.passes[number];
      const std::size_t count = pass.reductions.size();
      Values totals;
      for (std::size_t i = 0; i < frames.size() * count; ++i)
        totals.push_back(
            emit.constant(mlir::cast<mlir::TypedAttr>(pass.reductions[i % count]->attribute),
                          widthAlong(pass.loops.back())));
      totals = runPass(frames, number, pass.loops, termsOf(pass), totals,
                       [&](Frame &frame, std::size_t stream, Values &carried) {
                         for (auto [i, reduction] : llvm::enumerate(pass.reductions))
                           carried[(stream * count) + i] =
                               frame.accumulate(reduction, carried[(stream * count) + i]);
                       });
      for (auto [i, total] : llvm::enumerate(totals))
        frames[i / count].define(pass.reductions[i % count],
                                 foldLanes(emit, pass.reductions[i % count], total));
    }
    const SmallVector<Store, 2> stores = form.columnStores();
    for (Frame &frame : frames) {
      frame.hoist(form.kernel.roots(), form.columns);
      for (const Store &store : form.rowStores())
        frame.store(store);
    }
    if (!stores.empty())
      runPass(frames, form.passes.size(), form.columns, fusion::rootsOf(stores), {},
              [&](Frame &frame, std::size_t, Values &) { storeAll(frame, stores); });
  }

  Environment &environment;
  Emitter &emit;
  const RowsForm &form;
  const CpuRowsOptions &options;
  std::int64_t lanes; ///< Of a register.
  std::int64_t width;
  Exprs rows;
  std::int64_t streams;
  SmallVector<Kept, 2> kept;
  std::size_t busiest = 1; ///< The pass, after the first, that computes most.
};

} // namespace

void rowsOnCpu(Environment &environment, const RowsForm &form, const CpuRowsOptions &options) {
  constexpr std::int64_t fewRows = 8;
  const std::int64_t independent =
      ceilDiv(fusion::iterationsOf(form.rows), form.acrossRows ? environment.registerBits / 8 : 1);
  const std::int64_t needed =
      independent < fewRows ? std::min<std::int64_t>(64, tasksFor(form) / independent) : 1;
  generateRows(environment.emit, form, options.splits == 0 ? needed : options.splits,
               [&](const RowsForm &part) { CpuRows(environment, part, options).run(); });
}

} // namespace tiletune::kernels
