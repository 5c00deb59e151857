// Attention with an online softmax. A task has one tile of queries in the lanes of its vectors, so
// the softmax combines no lanes, and the keys and values are read in place.

#include "transforms/kernels/Softmax.h"
#include "transforms/kernels/cpu/CpuFusedGenerators.h"
#include "transforms/kernels/cpu/CpuPanels.h"

#include <bit>

namespace tiletune::kernels {
namespace {

constexpr std::int64_t maxKeys = 256;

class CpuAttention {
public:
  CpuAttention(Environment &environment, const fusion::AttentionForm &form,
               const CpuAttentionOptions &options)
      : environment(environment), emit(environment.emit), form(form), graph(*form.kernel.graph),
        type(graph.types.getF32Type()),
        lanes(std::min<std::int64_t>(environment.registerBits / 32,
                                     llvm::PowerOf2Ceil(form.query->extent()))),
        vectors(static_cast<std::int64_t>(std::bit_floor<std::uint64_t>(std::min<std::int64_t>(
            {4, options.vectors == 0 ? environment.registers / 8 : options.vectors,
             static_cast<std::int64_t>(
                 llvm::PowerOf2Ceil(ceilDiv(form.query->extent(), lanes)))})))),
        width(lanes * vectors), rows(rowsInRegisters(environment, vectors)),
        queries(graph, form.query, width, width),
        keys(graph, form.key, std::min(options.keys, maxKeys), rows),
        depth(graph, form.depth, 0, 1), features(graph, form.feature, 0, 1) {}

  void run() {
    emit.parallel(Emitter::Level::Cores, {fusion::iterationsOf(form.batch), queries.count()},
                  [&](const Point &task) {
                    Frame frame(environment);
                    frame.bind(form.batch, task[0]);
                    queries.enter(frame, task[1]);
                    runTask(frame);
                  });
  }

private:
  /// A local matrix with a row of queries for each position along `axis`.
  Store matrixOver(const Axis &axis) {
    return {emit.onStack(axis.size() * width, type),
            graph.sum({{axis.position, width}, {queries.position}}), nullptr, /*isPadded=*/true};
  }
  Expr contentsOf(const Store &matrix) const {
    return graph.load(matrix.target, matrix.offset, graph.truth(true));
  }
  void clear(const Store &matrix, const Axis &axis) {
    emit.loop(0, axis.size(), 1, [&](Index row) {
      emit.store(emit.zeros(type, width), matrix.target, {row * width});
    });
  }

  /// The keys or the values as a register tile reads them, and the copy that may be needed first.
  struct Factor {
    RegisterProduct product;
    std::optional<Store> copy;
  };

  Factor factorOf(Expr value, const Axis &columns, const Axis &own, const Axis &summed) {
    Factor factor{{value, 1, own.inner, &summed, lanes}};
    if (!strideInPlace(value, type, summed)) {
      const std::int64_t length = roundUp(columns.size(), 4 * lanes) + lanes;
      factor.copy = {emit.onStack(keys.size() * length, type),
                     graph.sum({{keys.position, length}, {columns.position}}),
                     graph.convert(value, type), /*isPadded=*/true};
      factor.product.left = contentsOf(*factor.copy);
    }
    factor.product.leftStride = strideInPlace(factor.product.left, type, summed).value_or(1);
    return factor;
  }

  void runTask(Frame &frame) {
    packedQueries = matrixOver(depth);
    scores = matrixOver(keys);
    output = matrixOver(features);
    keyFactor = factorOf(form.scores.right, depth, keys, depth);
    valueFactor = factorOf(form.output.right, features, features, keys);
    if (form.query->extent() % width != 0)
      clear(packedQueries, depth);
    clear(output, features);
    packedQueries.value = graph.convert(form.scores.left, type);
    storeTile(frame, packedQueries, depth, queries, lanes, width);

    const Values initial = {emit.constant(graph.types.getF32FloatAttr(-INFINITY), width),
                            emit.zeros(type, width)};
    const Values state = emit.loop(0, keys.count(), 1, initial, [&](Index tile, Values before) {
      Frame block(&frame);
      keys.enter(block, tile);
      const Value matters = hasUnmaskedScores(block, form, queries.innerTileIn(block).first, width,
                                              keys.innerTileIn(block).first, keys.size());
      return emit.choose(
          matters, [&] { return takeKeys(block, before[0], before[1]); }, [&] { return before; });
    });
    const Value normalizer = softmax.normalizerFor(state[1], form);
    emit.loop(0, features.size(), 1, [&](Index row) {
      emit.store(
          emit.compute("arith.mulf", {emit.load(output.target, {row * width}, width), normalizer}),
          output.target, {row * width});
    });
    fusion::FusedKernel epilogue = form.kernel;
    fusion::Substitution substitution(graph);
    substitution.replace(form.output.sum, contentsOf(output));
    epilogue.substitute(substitution);
    const bool alongQueries = fusion::strideOf(epilogue.stores[0].offset, form.query) == 1;
    storeTile(frame, epilogue.stores, alongQueries ? features : queries,
              alongQueries ? queries : features, lanes, lanes);
  }

  void computeScores(Frame &frame) {
    if (keyFactor.copy)
      storeTile(frame, *keyFactor.copy, keys, depth, lanes, 4 * lanes);
    const Tile tile = keys.innerTileIn(frame);
    forSteps(emit, tile, rows, [&](const Step &step) {
      const RegisterProduct &product = keyFactor.product;
      product.store(emit, {scores.target, (step.first - tile.first) * width, width}, vectors,
                    product.multiply(frame, step, vectors, {packedQueries.target, 0, width},
                                     Values(step.count * vectors, emit.zeros(type, lanes))));
    });
    fusion::Substitution substitution(graph);
    substitution.replace(form.scores.sum, contentsOf(scores));
    scores.value = graph.convert(substitution(form.score), type);
    if (scores.value != contentsOf(scores))
      storeTile(frame, scores, keys, queries, lanes, width);
  }

  /// Returns the new maximum and sum.
  Values takeKeys(Frame &frame, Value oldMaximum, Value oldSum) {
    computeScores(frame);
    const auto scoresOf = [&](const Index &key) {
      return emit.load(scores.target, {key * width}, width);
    };
    const Index count = keys.sizeIn(frame);
    const Value maximum = emit.loop(0, count, 1, {oldMaximum}, [&](Index key, Values most) {
      return Values{softmax.larger(most[0], scoresOf(key))};
    })[0];
    const Value shift = softmax.shiftFor(maximum);
    const Value decay = softmax.weightOf(oldMaximum, shift);
    const Value sum = emit.loop(0, count, 1, {emit.compute("arith.mulf", {oldSum, decay})},
                                [&](Index key, Values total) {
                                  const Value weight = softmax.weightOf(scoresOf(key), shift);
                                  emit.store(weight, scores.target, {key * width});
                                  return Values{emit.add(total[0], weight)};
                                })[0];

    if (valueFactor.copy)
      storeTile(frame, *valueFactor.copy, keys, features, lanes, 4 * lanes);
    forSteps(emit, form.feature, rows, [&](const Step &step) {
      const RegisterProduct &product = valueFactor.product;
      const Panel panel{output.target, step.first * width, width};
      Values sums = product.load(emit, panel, step.count, vectors);
      for (auto [i, value] : llvm::enumerate(sums))
        value = emit.compute("arith.mulf",
                             {value, emit.slice(decay, decay, i % vectors * lanes, lanes)});
      product.store(emit, panel, vectors,
                    product.multiply(frame, step, vectors, {scores.target, 0, width}, sums));
    });
    return {maximum, sum};
  }

  Environment &environment;
  Emitter &emit;
  const fusion::AttentionForm &form;
  fusion::Graph &graph;
  OnlineSoftmax softmax{emit};
  Type type;
  std::int64_t lanes;
  std::int64_t vectors;
  std::int64_t width; ///< A task's queries.
  std::int64_t rows;  ///< Of a register tile.
  Axis queries;
  Axis keys;
  Axis depth;
  Axis features;
  Store packedQueries;
  Store scores;
  Store output;
  Factor keyFactor;
  Factor valueFactor;
};

} // namespace

void attentionOnCpu(Environment &environment, const fusion::AttentionForm &form,
                    const CpuAttentionOptions &options) {
  CpuAttention(environment, form, options).run();
}

} // namespace tiletune::kernels
