// Maps, reductions and row-wise chains. Several threads share a row, and keep it in their registers
// if it fits. They combine their results by shuffles, and beyond a warp through shared memory.

#include "transforms/kernels/Rows.h"
#include "transforms/kernels/gpu/GpuFusedGenerators.h"

#include <bit>
#include <deque>
#include <map>
#include <numeric>

namespace tiletune::kernels {
namespace {

using fusion::RowsForm;

constexpr std::int64_t maxThreads = 1024;
constexpr std::int64_t registersPerSm = 65536;
/// For addresses, accumulators and the library's functions.
constexpr std::int64_t reservedRegisters = 28;
constexpr std::int64_t maxKeptRegisters = 128;

std::int64_t storedBytesOf(Type element) {
  return element.isIndex() ? 8 : std::max<std::int64_t>(1, bytesOf(element));
}

/// So many lanes that even the narrowest floats or integers along `loop` fill `bits`.
std::int64_t lanesFor(const RowsForm &form, Expr loop, std::int64_t bits) {
  std::int64_t narrowest = 8;
  const auto note = [&](Expr offset, Type element) {
    if (offset->dependsOn(loop) && !element.isInteger(1))
      narrowest = std::min(narrowest, storedBytesOf(element));
  };
  for (Expr node : fusion::nodesOf(form.kernel.roots()))
    if (node->kind == fusion::Node::Kind::Load)
      note(node->operands[0], node->type);
  for (const Store &store : form.kernel.stores)
    note(store.offset, store.value->type);
  return static_cast<std::int64_t>(
      std::bit_floor<std::uint64_t>(std::clamp<std::int64_t>(bits / 8 / narrowest, 1, 16)));
}

/// Each thread has one vector of rows, or one square of them.
void runAcrossRows(Environment &environment, const RowsForm &form, const GpuRowsOptions &options) {
  Emitter &emit = environment.emit;
  const Exprs rows = form.rows.empty() ? Exprs{form.kernel.graph->number(0)} : form.rows;
  Expr along = rows.back();
  std::int64_t width = lanesFor(form, along, options.vectorBits);
  // Rows that follow each other stay aligned only if their vectors are whole.
  if (rows.size() > 1 || !form.passes.empty() || !form.columns.empty())
    width = std::gcd(width, along->extent());
  const std::int64_t height = form.transposed ? std::gcd(width, form.transposed->extent()) : 1;
  // Neighbouring threads lie along both sides of the squares, so that all use whole sectors.
  const std::int64_t abreast =
      form.transposed ? std::gcd(4, form.transposed->extent() / height) : 1;
  Sizes counts;
  for (Expr loop : ArrayRef(rows).drop_back())
    counts.push_back(loop->extent() / (loop == form.transposed ? height * abreast : 1));
  counts.append({ceilDiv(along->extent(), width), abreast});
  const std::int64_t items = llvm::product_of(counts);
  const std::int64_t threads = std::min(options.threads, roundUp(items, warpSize));
  const Exprs roots = form.kernel.roots();
  const auto runItem = [&](const Point &item) {
    Frame frame(environment);
    Step across;
    for (auto [loop, index] : llvm::zip(ArrayRef(rows).drop_back(), item)) {
      if (loop == form.transposed)
        across = Step(((index * abreast) + item.back()) * height, loop, height, height);
      else
        frame.bind(loop, index);
    }
    forVectors(emit, {along, item[rows.size() - 1] * width, width}, width, {}, {},
               [&](const Step &step, const Values &) {
                 forSquare(frame, roots, along, step, form.transposed ? form.transposed : along,
                           across, [&](Frame &vector) { computeAcrossRows(vector, form); });
                 return Values();
               });
  };
  emit.grid(ceilDiv(items, threads), 1, [&](const Point &block) {
    emit.parallel(Emitter::Level::Threads, threads, [&](const Point &thread) {
      const Index item = (block[0] * threads) + thread[0];
      emit.when(items % threads == 0 ? nullptr : emit.within(item, items),
                [&] { runItem(split(item, counts)); });
    });
  });
}

class SharedRows {
public:
  SharedRows(Environment &environment, const RowsForm &form, const GpuRowsOptions &options)
      : environment(environment), emit(environment.emit), form(form), options(options) {
    std::int64_t length = fusion::iterationsOf(form.columns);
    for (const RowsForm::Pass &pass : form.passes)
      length = std::max(length, fusion::iterationsOf(pass.loops));
    const std::int64_t vectors = length / widthAlong(form.passes[0].loops);
    // Short rows still get the threads that make their accesses coalesce.
    sharers = std::min<std::int64_t>(
        maxThreads, llvm::PowerOf2Ceil(std::clamp(ceilDiv(length, options.elementsPerThread),
                                                  std::min<std::int64_t>(8, vectors), vectors)));
    threads = std::max(
        sharers, std::min<std::int64_t>(options.threads, roundUp(sharers * rowCount(), warpSize)));
    threads = roundUp(threads, sharers);
    std::int64_t bytes = 0;
    for (std::size_t i = 0; i < form.passes.size(); ++i) {
      std::int64_t kept = 0;
      for (Expr node : form.keptAfter(i))
        kept += std::max<std::int64_t>(4, storedBytesOf(node->type));
      bytes = std::max(bytes, kept);
    }
    keepsRow =
        bytes > 0 && ceilDiv(length, sharers) * bytes / 4 <=
                         std::min(maxKeptRegisters, (registersPerSm / threads) - reservedRegisters);
  }

  void run() {
    const std::int64_t abreast = threads / sharers;
    emit.grid(ceilDiv(rowCount(), abreast), 1, [&](const Point &block) {
      for (const RowsForm::Pass &pass : form.passes)
        for (Expr reduction : sharers > warpSize ? pass.reductions : Exprs())
          partials[reduction] = emit.inSharedMemory(threads / warpSize, exchangedType(reduction));
      emit.parallel(Emitter::Level::Threads, threads, [&](const Point &point) {
        thread = point[0];
        const Index row = (block[0] * abreast) + (thread / sharers);
        Frame frame(environment);
        frame.restrictTo(rowCount() % abreast == 0 ? nullptr : emit.within(row, rowCount()));
        frame.bind(form.rows, row);
        computeRow(frame);
      });
    });
  }

private:
  using Body = llvm::function_ref<void(Frame &, Values &)>;

  std::int64_t rowCount() const { return fusion::iterationsOf(form.rows); }
  std::int64_t widthAlong(ArrayRef<Expr> loops) const {
    return std::gcd(lanesFor(form, loops.back(), options.vectorBits), loops.back()->extent());
  }
  Type exchangedType(Expr reduction) const {
    const Type type = reduction->type;
    if (type.isIndex() || type.isInteger(1))
      return form.kernel.graph->types.getIntegerType(type.isIndex() ? 64 : 32);
    return type;
  }

  /// Runs `body` for each of this thread's vectors.
  Values sweepRow(Frame &row, const Exprs &loops, ArrayRef<Expr> roots, Values carried, Body body) {
    constexpr std::int64_t unroll = 4;
    row.hoist(roots, loops);
    const std::int64_t width = widthAlong(loops);
    const std::int64_t vectors = fusion::iterationsOf(loops) / width;
    const auto enter = [&](Frame &frame, const Index &iteration, bool mayOvershoot) {
      const Index vector = (iteration * sharers) + (thread % sharers);
      const std::int64_t perLine = loops.back()->extent() / width;
      frame.bind(ArrayRef(loops).drop_back(), vector / perLine);
      frame.bindLanes(loops.back(), Step((loops.size() == 1 ? vector : vector % perLine) * width,
                                         loops.back(), width, width));
      frame.restrictTo(mayOvershoot ? emit.within(vector, vectors) : nullptr);
    };
    const std::int64_t whole = vectors / sharers;
    const std::int64_t looped = keepsRow || whole <= unroll ? 0 : whole / unroll * unroll;
    carried = emit.loop(0, looped, unroll, carried, [&](Index first, Values values) {
      for (std::int64_t i = 0; i < unroll; ++i) {
        Frame frame(&row);
        enter(frame, first + i, false);
        body(frame, values);
      }
      return values;
    });
    // These frames live on, so the next pass finds their values.
    std::deque<Frame> &frames = unrolled[loops];
    if (!keepsRow)
      frames.clear();
    for (std::int64_t i = looped + std::ssize(frames); i < ceilDiv(vectors, sharers); ++i)
      enter(frames.emplace_back(&row), i, i >= whole);
    for (Frame &frame : frames)
      body(frame, carried);
    return carried;
  }

  Value combineInWarp(Expr reduction, Value total, std::int64_t lanes) {
    for (std::int64_t distance = 1; distance < lanes; distance *= 2) {
      const Value other = emit.exchange(emit.convert(total, exchangedType(reduction)), distance);
      total = emit.compute(reduction->name, {total, emit.convert(other, reduction->type)});
    }
    return total;
  }

  void runPass(Frame &row, const RowsForm::Pass &pass) {
    Values totals;
    for (Expr reduction : pass.reductions)
      totals.push_back(
          emit.constant(mlir::cast<mlir::TypedAttr>(reduction->attribute), widthAlong(pass.loops)));
    totals = sweepRow(row, pass.loops, termsOf(pass), totals, [&](Frame &frame, Values &carried) {
      for (auto [reduction, total] : llvm::zip_equal(pass.reductions, carried))
        total = frame.accumulate(reduction, total);
    });
    for (auto [reduction, total] : llvm::zip_equal(pass.reductions, totals))
      total =
          combineInWarp(reduction, foldLanes(emit, reduction, total), std::min(sharers, warpSize));
    if (const std::int64_t warps = sharers / warpSize; warps > 1) {
      emit.when(emit.within(thread % warpSize, 1), [&] {
        for (auto [reduction, total] : llvm::zip_equal(pass.reductions, totals))
          emit.store(emit.convert(total, exchangedType(reduction)), partials[reduction],
                     {thread / warpSize});
      });
      emit.barrier();
      for (auto [reduction, total] : llvm::zip_equal(pass.reductions, totals)) {
        const Value partial =
            emit.load(partials[reduction], {(thread / sharers * warps) + (thread % warps)}, 1);
        total = combineInWarp(reduction, emit.convert(partial, reduction->type), warps);
      }
    }
    for (auto [reduction, total] : llvm::zip_equal(pass.reductions, totals))
      row.define(reduction, total);
  }

  void computeRow(Frame &row) {
    for (const RowsForm::Pass &pass : form.passes)
      runPass(row, pass);
    emit.when(emit.within(thread % sharers, 1), [&] {
      Frame first(&row);
      storeAll(first, form.rowStores());
    });
    const SmallVector<Store, 2> stores = form.columnStores();
    if (!stores.empty())
      sweepRow(row, form.columns, fusion::rootsOf(stores), {},
               [&](Frame &frame, Values &) { storeAll(frame, stores); });
  }

  Environment &environment;
  Emitter &emit;
  const RowsForm &form;
  const GpuRowsOptions &options;
  std::int64_t sharers = 1; ///< The threads of one row.
  std::int64_t threads = 1;
  bool keepsRow = false; ///< Whether a thread's part of the row stays in registers between passes.
  Index thread;
  llvm::DenseMap<Expr, Value> partials; ///< In shared memory, one for each warp.
  std::map<Exprs, std::deque<Frame>> unrolled;
};

/// Enough parts to occupy the GPU, while each thread still has some elements to reduce.
std::int64_t splitsFor(const RowsForm &form) {
  constexpr std::int64_t wantedThreads = 65536;
  if (form.passes.empty())
    return 1;
  const std::int64_t length = fusion::iterationsOf(form.passes[0].loops);
  const std::int64_t rows = fusion::iterationsOf(form.rows);
  const std::int64_t threads = form.acrossRows ? ceilDiv(rows, 4) : rows * maxThreads;
  const std::int64_t parts =
      std::min(wantedThreads / threads, length / (form.acrossRows ? 64 : 16384));
  return parts < 4 ? 1 : parts;
}

} // namespace

llvm::Error rowsOnGpu(Environment &environment, const RowsForm &form,
                      const GpuRowsOptions &options) {
  if (!llvm::isPowerOf2_64(options.threads) || options.threads < warpSize ||
      options.threads > maxThreads)
    return refuse("total_num_threads must be a power of two from 32 to 1024");
  generateRows(environment.emit, form, options.splits == 0 ? splitsFor(form) : options.splits,
               [&](const RowsForm &part) {
                 if (part.acrossRows)
                   runAcrossRows(environment, part, options);
                 else
                   SharedRows(environment, part, options).run();
               });
  return llvm::Error::success();
}

} // namespace tiletune::kernels
