// Attention with an online softmax. A block has a tile of queries, 16 for each warp, and goes
// through the keys a tile at a time. Scores stay in registers; their weights pass through shared
// memory.

#include "transforms/kernels/Softmax.h"
#include "transforms/kernels/gpu/AttentionTiles.h"
#include "transforms/kernels/gpu/Distribute.h"
#include "transforms/kernels/gpu/GpuFusedGenerators.h"
#include "transforms/kernels/gpu/WarpProduct.h"

#include <numeric>

namespace tiletune::kernels {
namespace {

constexpr std::int64_t queriesPerWarp = 16;
constexpr std::int64_t widestBytes = 16;

class GpuAttention {
public:
  GpuAttention(Environment &environment, const fusion::AttentionForm &form,
               const GpuAttentionOptions &options)
      : environment(environment), emit(environment.emit), form(form),
        tensorCores(environment.hasTensorCores && form.suitsTensorCores()),
        f32(form.kernel.graph->types.getF32Type()),
        element(tensorCores ? form.scores.left->type : f32),
        queries(std::min(options.queries, roundUp(form.query->extent(), queriesPerWarp))),
        keys(std::min(options.keys, roundUp(form.key->extent(), 16))),
        depth(roundUp(form.depth->extent(), 16)), features(roundUp(form.feature->extent(), 16)),
        threads(queries / queriesPerWarp * warpSize) {}

  void run() {
    const Sizes counts = {fusion::iterationsOf(form.batch), ceilDiv(form.query->extent(), queries)};
    emit.grid(counts, 1, [&](const Point &block) {
      queryTile = allocate(queries, depth);
      // Without ldmatrix, a lane reads neighbouring keys as one vector.
      keyTile = tensorCores ? allocate(keys, depth) : allocate(depth, keys);
      valueTile = allocate(keys, features);
      weightTile = allocate(queries, keys);
      emit.parallel(Emitter::Level::Threads, threads, [&](const Point &point) {
        thread = point[0];
        firstQuery = block[1] * queries;
        Frame frame(environment);
        frame.bind(form.batch, block[0]);
        runThread(frame);
      });
    });
  }

private:
  using Places = SmallVector<WarpProduct::Place>;

  /// The padding spreads a column over the banks.
  Value allocate(std::int64_t rows, std::int64_t columns) {
    return emit.inSharedMemory({rows, columns + (widestBytes / bytesOf(element))}, element);
  }

  Index warpRow() const { return thread / warpSize * queriesPerWarp; }

  std::unique_ptr<WarpProduct> productOf(Value left, const StagedTile &right, std::int64_t columns,
                                         std::int64_t length) {
    const auto same = [](Value vector) { return vector; };
    return makeWarpProduct(
        emit, {element, element, f32, same, same},
        {queriesPerWarp, columns, length, thread % warpSize, {left, true, warpRow()}, right},
        tensorCores);
  }

  /// What lies beyond the edges is staged as zeros.
  void stage(Frame &block, Expr value, Value buffer, Expr rowLoop, const Index &first,
             std::int64_t rows, Expr columnLoop, bool transposes = false) {
    const std::int64_t columns = roundUp(columnLoop->extent(), 16);
    const std::int64_t width = std::gcd(widestBytes / bytesOf(value->type), columnLoop->extent());
    distribute(emit, thread, threads, {rows, columns / width}, 4, [&](ArrayRef<WorkItem> items) {
      Values vectors;
      for (const auto &[position, active] : items) {
        Frame frame(&block);
        frame.restrictTo(active);
        enterTile(frame, rowLoop, first + position[0], rowLoop->extent() % rows != 0, columnLoop,
                  position[1] * width, width, columns != columnLoop->extent());
        vectors.push_back(frame.orElse(emit.convert(frame.valueOf(value), element),
                                       form.kernel.graph->types.getZeroAttr(element)));
      }
      for (std::size_t i = 0; i < items.size(); ++i) {
        const Point place = {items[i].position[0], items[i].position[1] * width};
        emit.when(items[i].active, [&] {
          for (std::int64_t lane = 0; transposes && lane < width; ++lane)
            emit.store(emit.slice(vectors[i], vectors[i], lane, 1), buffer,
                       {place[1] + lane, place[0]});
          if (!transposes)
            emit.store(vectors[i], buffer, place);
        });
      }
    });
  }

  /// The state is each row's maximum, then this thread's part of each row's sum, then the output.
  void runThread(Frame &frame) {
    stage(frame, form.scores.left, queryTile, form.query, firstQuery, queries, form.depth);
    const std::unique_ptr<WarpProduct> scores =
        productOf(queryTile, {keyTile, tensorCores, 0}, keys, depth);
    const std::unique_ptr<WarpProduct> output =
        productOf(weightTile, {valueTile, false, 0}, features, keys);
    lanesPerRow = scores->lanesPerRow();
    rowCount = queriesPerWarp * lanesPerRow / warpSize;
    Values state(rowCount, emit.constant(form.kernel.graph->types.getF32FloatAttr(-INFINITY)));
    state.append(rowCount, emit.zeros(f32, scores->places().front().width));
    llvm::append_range(state, output->start());
    state = emit.loop(0, form.key->extent(), keys, state, [&](Index firstKey, Values before) {
      return emit.choose(
          hasUnmaskedScores(frame, form, firstQuery, queries, firstKey, keys),
          [&] { return takeKeys(frame, firstKey, *scores, *output, before); },
          [&] { return before; });
    });
    Values normalizers;
    for (const Value sum : ArrayRef(state).slice(rowCount, rowCount))
      normalizers.push_back(softmax.normalizerFor(
          acrossRow(emit, sum, lanesPerRow, [&](Value a, Value b) { return emit.add(a, b); }),
          form));
    for (auto [place, total] :
         llvm::zip_equal(output->places(), ArrayRef(state).drop_front(2 * rowCount))) {
      Frame vector(&frame);
      enterTile(vector, form.query, firstQuery + warpRow() + place.row,
                form.query->extent() % queries != 0, form.feature, place.column, place.width,
                features != form.feature->extent());
      vector.define(form.output.sum,
                    emit.compute("arith.mulf", {total, normalizers[place.rowNumber]}));
      storeAll(vector, form.kernel.stores);
    }
  }

  Values takeKeys(Frame &frame, const Index &firstKey, WarpProduct &scores, WarpProduct &output,
                  Values state) {
    stage(frame, form.scores.right, keyTile, form.key, firstKey, keys, form.depth, !tensorCores);
    stage(frame, form.output.right, valueTile, form.key, firstKey, keys, form.feature);
    emit.barrier();
    const Places places = scores.places();
    Values tile = scores.multiply(scores.start());
    Values maxima(state.begin(), state.begin() + rowCount);
    const auto larger = [&](Value a, Value b) { return softmax.larger(a, b); };
    for (auto [place, score] : llvm::zip_equal(places, tile)) {
      Frame vector(&frame);
      enterTile(vector, form.query, firstQuery + warpRow() + place.row,
                form.query->extent() % queries != 0, form.key, firstKey + place.column, place.width,
                form.key->extent() % keys != 0);
      vector.define(form.scores.sum, score);
      score = vector.orElse(emit.convert(vector.valueOf(form.score), f32),
                            form.kernel.graph->types.getF32FloatAttr(-INFINITY));
      maxima[place.rowNumber] = larger(emit.splat(maxima[place.rowNumber], place.width), score);
    }
    Values shifts;
    Values decays;
    for (std::int64_t row = 0; row < rowCount; ++row) {
      const Value maximum = acrossRow(emit, maxima[row], lanesPerRow, larger);
      shifts.push_back(softmax.shiftFor(maximum));
      decays.push_back(softmax.weightOf(std::exchange(state[row], maximum), shifts.back()));
      state[rowCount + row] = emit.compute("arith.mulf", {state[rowCount + row], decays.back()});
    }
    for (auto [place, score] : llvm::zip_equal(places, tile)) {
      const Value weight = softmax.weightOf(score, shifts[place.rowNumber]);
      state[rowCount + place.rowNumber] = emit.add(state[rowCount + place.rowNumber], weight);
      emit.store(emit.convert(weight, element), weightTile, {warpRow() + place.row, place.column});
    }
    emit.barrier();
    Values totals;
    for (auto [place, total] :
         llvm::zip_equal(output.places(), ArrayRef(state).drop_front(2 * rowCount)))
      totals.push_back(emit.compute("arith.mulf", {total, decays[place.rowNumber]}));
    llvm::copy(output.multiply(totals), state.begin() + (2 * rowCount));
    emit.barrier();
    return state;
  }

  Environment &environment;
  Emitter &emit;
  const fusion::AttentionForm &form;
  OnlineSoftmax softmax{emit};
  bool tensorCores;
  Type f32;
  Type element; ///< Of the tiles in shared memory.
  std::int64_t queries;
  std::int64_t keys;
  std::int64_t depth;
  std::int64_t features;
  std::int64_t threads;
  std::int64_t lanesPerRow = 1;
  std::int64_t rowCount = 1; ///< The rows that one thread has a part of.
  Index thread;
  Index firstQuery;
  Value queryTile;
  Value keyTile;
  Value valueTile;
  Value weightTile;
};

} // namespace

llvm::Error attentionOnGpu(Environment &environment, const fusion::AttentionForm &form,
                           const GpuAttentionOptions &options) {
  if (options.usesTma)
    return environment.hasWgmma && form.suitsWgmma() ? attentionOnHopper(environment, form, options)
                                                     : attentionOnGpu(environment, form, {32, 32});
  constexpr std::int64_t most = 256;
  if (options.queries % 16 != 0 || options.keys % 16 != 0 ||
      std::max(options.queries, options.keys) > most)
    return refuse("queries and keys must be multiples of 16, up to " + llvm::Twine(most));
  GpuAttention(environment, form, options).run();
  return llvm::Error::success();
}

} // namespace tiletune::kernels
