// Attention with an online softmax on Hopper. Each consumer has 64 queries. While the tensor cores
// add the weighted values of one tile of keys, the softmax of the next tile runs. The weights stay
// in registers, where they lie as the left operand of a wgmma must.

#include "transforms/kernels/Softmax.h"
#include "transforms/kernels/gpu/AttentionTiles.h"
#include "transforms/kernels/gpu/GpuFusedGenerators.h"
#include "transforms/kernels/gpu/TmaTile.h"
#include "transforms/kernels/gpu/Warpgroups.h"

#include <numbers>

namespace tiletune::kernels {
namespace {

constexpr std::int64_t threadsPerRow = 4;
constexpr std::int64_t rowsPerThread = 2;

std::int64_t paddedExtentOf(Expr loop) { return roundUp(loop->extent(), 64); }

std::int64_t sharedBytesOf(const fusion::AttentionForm &form, const GpuAttentionOptions &options) {
  const std::int64_t depth = paddedExtentOf(form.depth);
  const std::int64_t stage = options.keys * (depth + paddedExtentOf(form.feature));
  return (2 * ((options.queries * depth) + (options.stages * stage))) +
         (((2 * options.stages) + 1) * StageRing::bytesPerStage);
}

/// `score` times log2(e), if that takes no further instruction and cannot overflow; else null.
Expr inBaseTwo(fusion::Graph &graph, Expr score) {
  if (fusion::floatOf(score) == -INFINITY || fusion::floatOf(score) == 0)
    return score;
  if (score->is("arith.select") || score->is("arith.addf")) {
    Exprs operands = score->operands;
    for (Expr &operand : llvm::MutableArrayRef(operands).take_back(2))
      operand = inBaseTwo(graph, operand);
    return llvm::is_contained(operands, nullptr) ? nullptr : graph.rebuild(score, operands, {});
  }
  const bool divides = score->is("arith.divf");
  for (unsigned i = divides ? 1 : 0; (divides || score->is("arith.mulf")) && i < 2; ++i) {
    const double given = fusion::floatOf(score->operands[i]).value_or(NAN);
    const double factor = std::numbers::log2e * (divides ? 1 / given : given);
    if (std::abs(factor) <= 1 && score->type.isF32())
      return graph.apply("arith.mulf", score->type,
                         {score->operands[1 - i],
                          graph.constant(graph.types.getF32FloatAttr(static_cast<float>(factor)))});
  }
  return nullptr;
}

class HopperAttention {
public:
  HopperAttention(Environment &environment, const fusion::AttentionForm &form,
                  const GpuAttentionOptions &options, const Point &block)
      : emit(environment.emit), form(form), options(options), frame(environment),
        f32(emit.types().getF32Type()),
        instruction(*WgmmaInstruction::find(form.scores.left->type, f32)),
        isInBaseTwo(inBaseTwo(*form.kernel.graph, form.score) &&
                    inBaseTwo(*form.kernel.graph, form.unmaskedScore)),
        queries(stage(form.scores.left, form.depth, form.query, options.queries)),
        keys(stage(form.scores.right, form.depth, form.key, options.keys)),
        values(stage(form.output.right, form.feature, form.key, options.keys)),
        shared(emit.indexOf(emit.convert(emit.inSwizzledSharedMemory(sharedBytesOf(form, options)),
                                         emit.types().getIndexType()))),
        queryRing(ringAt(0, 1)), keyRing(ringAt(1, options.stages)),
        valueRing(ringAt(1 + options.stages, options.stages)),
        // Under a causal mask the last queries have the most keys, so they start first.
        firstQuery((Index(ceilDiv(form.query->extent(), options.queries) - 1) - block[1]) *
                   options.queries),
        batch(block[0]) {}

  void run() {
    Warpgroups{options.queries / wgmmaRows, 1, true}.run(
        emit,
        [&] {
          for (const StageRing *ring : {&queryRing, &keyRing, &valueRing})
            ring->initialize();
        },
        [&] { produce(); },
        [&](const Index &consumer, const Index &member) { consume(consumer, member); });
  }

private:
  struct Operand {
    Expr start; ///< Of its matrix.
    TmaTile tile;
  };

  /// What a thread knows of its two rows after some tiles of keys.
  struct Rows {
    Values maxima;
    Values sums;    ///< Its own part of them.
    Values weights; ///< Of the last tile, as scalars or in packed pairs.
    Values decays;  ///< What the last tile multiplies the earlier ones by.
  };

  Operand stage(Expr load, Expr inner, Expr outer, std::int64_t rows) {
    Expr offset = load->operands[0];
    TmaMatrices matrices{frame.bufferOf(load->source), fusion::constantOf(offset), inner->extent(),
                         outer->extent(), fusion::strideOf(offset, outer).value_or(0)};
    SmallVector<fusion::Term> terms = fusion::termsOf(offset);
    llvm::erase_if(terms, [&](const fusion::Term &term) {
      return term.index == inner || term.index == outer;
    });
    for (const fusion::Term &term : terms)
      matrices.addStep(term.factor, term.index->most);
    return {form.kernel.graph->sum(terms), TmaTile(emit, matrices, rows, paddedExtentOf(inner))};
  }

  Index keysAt(const Index &stage) const {
    return shared + queries.tile.bytes() + (stage * (keys.tile.bytes() + values.tile.bytes()));
  }
  Index valuesAt(const Index &stage) const { return keysAt(stage) + keys.tile.bytes(); }
  StageRing ringAt(std::int64_t firstStage, std::int64_t stages) const {
    return {emit, keysAt(options.stages) + (firstStage * StageRing::bytesPerStage), stages,
            options.queries / wgmmaRows};
  }

  /// The first key of the first tile that may have an unmasked score, and the end of the last.
  /// There is always a tile.
  std::pair<Index, Index> keyRange(const Frame &block) const {
    Index first = 0;
    Index end = form.key->extent();
    for (Expr index : form.unmasked) {
      Frame corner(&block);
      corner.bind(form.query,
                  firstQuery + (fusion::strideOf(index, form.query) > 0 ? options.queries - 1 : 0));
      corner.bind(form.key, Index(0));
      const Index atZero = corner.indexOf(index);
      if (const std::int64_t stride = fusion::strideOf(index, form.key).value_or(0); stride < 0)
        end = min(end, emit.indexOf(emit.valueOf(max(atZero, 0))) / -stride + 1);
      else if (stride > 0)
        first = max(first, emit.indexOf(emit.valueOf(max(atZero * -1, 0))) / stride);
    }
    if (!first.known())
      first = emit.indexOf(emit.valueOf(min(first, form.key->extent() - 1))) / options.keys *
              options.keys;
    return {first, end};
  }

  void produce() {
    Frame block(&frame);
    block.bind(form.batch, batch);
    const auto [first, end] = keyRange(block);
    queries.tile.load(shared, queryRing.acquire({}, queries.tile.bytes()),
                      {block.indexOf(queries.start), firstQuery, 0});
    const Index keyStart = block.indexOf(keys.start);
    const Index valueStart = block.indexOf(values.start);
    emit.loop(first, max(end, first + 1), options.keys, keyRing.carry({}),
              [&](const Index &key, const Values &carried) {
                const RingPosition at = keyRing.carried(carried);
                keys.tile.load(keysAt(at.stage), keyRing.acquire(at, keys.tile.bytes()),
                               {keyStart, key, 0});
                values.tile.load(valuesAt(at.stage), valueRing.acquire(at, values.tile.bytes()),
                                 {valueStart, key, 0});
                return keyRing.carry(keyRing.next(at));
              });
  }

  Value number(float value) { return emit.constant(emit.types().getF32FloatAttr(value)); }

  Values startScores(const RingPosition &at, const Index &consumer) {
    keyRing.awaitLoads(at);
    fenceProducts(emit);
    Values scores(options.keys / 2, number(0));
    for (std::int64_t depth = 0; depth < form.depth->extent(); depth += instruction.depth)
      scores = instruction.start(emit, scores, depth > 0,
                                 queries.tile.descriptor(shared, consumer * wgmmaRows, depth, true),
                                 keys.tile.descriptor(keysAt(at.stage), 0, depth, true));
    commitProducts(emit);
    return scores;
  }

  Values startOutput(const RingPosition &at, Values output, ArrayRef<Value> weights) {
    fenceProducts(emit);
    for (std::int64_t key = 0; key < options.keys; key += instruction.depth)
      output = instruction.start(emit, output, weights.slice(key / 4, 4),
                                 values.tile.descriptor(valuesAt(at.stage), 0, key, false));
    commitProducts(emit);
    return output;
  }

  /// A result that is too small for a normal float is zero.
  Value weightOf(Value score, Value shift) {
    Value exponent = emit.compute("arith.subf", {score, shift});
    if (!isInBaseTwo)
      exponent = emit.compute("arith.mulf", {exponent, number(std::numbers::log2e_v<float>)});
    return emit.assembly("ex2.approx.ftz.f32 $0, $1;", {exponent}, f32)[0];
  }

  Values scoresOf(Expr score, const Frame &block, const Index &row, const Index &member,
                  const Index &firstKey, const Values &products, bool keysOverhang) {
    Values scores;
    for (auto [place, pair] :
         llvm::zip_equal(placesOfPairs(member, options.keys), pairsOf(emit, products))) {
      Frame vector(&block);
      enterTile(vector, form.query, row + place.row, form.query->extent() % options.queries != 0,
                form.key, firstKey + place.column, 2, keysOverhang);
      vector.define(form.scores.sum, pair);
      Value value = emit.splat(
          emit.convert(vector.valueOf(isInBaseTwo ? inBaseTwo(*form.kernel.graph, score) : score),
                       f32),
          2);
      if (keysOverhang)
        value = vector.orElse(value, emit.types().getF32FloatAttr(-INFINITY));
      llvm::append_range(scores, emit.scalarsOf(value));
    }
    return scores;
  }

  /// Whether no mask reaches into a consumer's tile, and it has no key beyond the last. Null if
  /// that is always so.
  Value isUnmasked(const Frame &block, const Index &row, const Index &firstKey) {
    const std::int64_t count = form.key->extent();
    Value all =
        count % options.keys == 0 ? nullptr : emit.within(firstKey + (options.keys - 1), count);
    for (Expr index : form.unmasked) {
      Frame corner(&block);
      corner.bind(form.query, row + (fusion::strideOf(index, form.query) < 0 ? wgmmaRows - 1 : 0));
      corner.bind(form.key,
                  firstKey + (fusion::strideOf(index, form.key) < 0 ? options.keys - 1 : 0));
      all = emit.both(all, emit.within(corner.indexOf(index), INT32_MAX));
    }
    return all;
  }

  /// A NaN among the scores need not reach the maximum, since it reaches the sum.
  Rows takeScores(const Frame &block, const Index &row, const Index &member, const Index &firstKey,
                  const Values &products, Rows rows) {
    const auto larger = [&](Value a, Value b) {
      return emit.assembly("max.f32 $0, $1, $2;", {emit.scalarOf(a), emit.scalarOf(b)}, f32)[0];
    };
    const Values scores = emit.choose(
        isUnmasked(block, row, firstKey),
        [&] { return scoresOf(form.unmaskedScore, block, row, member, firstKey, products, false); },
        [&] {
          return scoresOf(form.score, block, row, member, firstKey, products,
                          form.key->extent() % options.keys != 0);
        });
    Values maxima = rows.maxima;
    for (auto [i, score] : llvm::enumerate(scores))
      maxima[i / 2 % 2] = larger(maxima[i / 2 % 2], score);
    Values shifts;
    for (std::int64_t i = 0; i < rowsPerThread; ++i) {
      const Value maximum =
          acrossRow(emit, emit.splat(maxima[i], 1), threadsPerRow,
                    [&](Value a, Value b) { return emit.splat(larger(a, b), 1); });
      shifts.push_back(softmax.shiftFor(maximum));
      rows.decays.push_back(weightOf(std::exchange(rows.maxima[i], maximum), shifts[i]));
      rows.sums[i] = emit.compute("arith.mulf", {rows.sums[i], rows.decays[i]});
    }
    for (auto [i, score] : llvm::enumerate(scores)) {
      rows.weights.push_back(weightOf(score, shifts[i / 2 % 2]));
      rows.sums[i / 2 % 2] =
          emit.compute("arith.addf", {rows.sums[i / 2 % 2], rows.weights.back()});
    }
    return rows;
  }

  /// What the loop carries: the position of the last tile, the maxima, the sums, that tile's packed
  /// weights, and the output of the tiles before it.
  Values carry(const RingPosition &at, const Rows &rows, const Values &output) {
    Values state = keyRing.carry(at);
    llvm::append_range(state, llvm::concat<const Value>(rows.maxima, rows.sums));
    Values packed;
    for (const Value pair : pairsOf(emit, rows.weights))
      packed.push_back(emit.wordsOf(emit.convert(pair, form.output.right->type))[0]);
    llvm::append_range(state, pin(emit, packed));
    llvm::append_range(state, pin(emit, output));
    return state;
  }
  static Rows rowsIn(ArrayRef<Value> state) {
    return {Values(state.slice(2, 2)), Values(state.slice(4, 2))};
  }
  ArrayRef<Value> weightsIn(ArrayRef<Value> state) const {
    return state.slice(6, options.keys / 4);
  }
  Values outputIn(ArrayRef<Value> state) const {
    return Values(state.drop_front(6 + (options.keys / 4)));
  }

  void consume(const Index &consumer, const Index &member) {
    Frame block(&frame);
    block.bind(form.batch, batch);
    const auto [first, end] = keyRange(block);
    const Index row = firstQuery + (consumer * wgmmaRows);
    queryRing.awaitLoads({});
    const Values products = waitForProducts(emit, 0, startScores({}, consumer));
    keyRing.release(0, member);
    const Rows firstRows =
        takeScores(block, row, member, first, products,
                   {Values(rowsPerThread, number(-INFINITY)), Values(rowsPerThread, number(0))});
    // The first decays are zeros. ptxas would set constant ones only behind the fence.
    Values zeros;
    for (std::int64_t i = 0; i < paddedExtentOf(form.feature) / 2; ++i)
      zeros.push_back(firstRows.decays[i / 2 % 2]);
    Values state = carry({}, firstRows, zeros);
    state = emit.loop(first + options.keys, end, options.keys, state,
                      [&](const Index &key, const Values &before) {
                        const RingPosition last = keyRing.carried(before);
                        const RingPosition at = keyRing.next(last);
                        valueRing.awaitLoads(last);
                        Values scores = startScores(at, consumer);
                        Values output = startOutput(last, outputIn(before), weightsIn(before));
                        scores = waitForProducts(emit, 1, scores);
                        keyRing.release(at.stage, member);
                        const Rows rows =
                            takeScores(block, row, member, key, scores, rowsIn(before));
                        // This passes at once. But it is a loop, which ptxas will not lift the next
                        // wait over.
                        valueRing.awaitLoads(last);
                        output = waitForProducts(emit, 0, output);
                        valueRing.release(last.stage, member);
                        for (auto [i, total] : llvm::enumerate(output))
                          total = emit.compute("arith.mulf", {total, rows.decays[i / 2 % 2]});
                        return carry(at, rows, output);
                      });
    const RingPosition last = keyRing.carried(state);
    valueRing.awaitLoads(last);
    storeOutput(block, row, member, rowsIn(state),
                waitForProducts(emit, 0, startOutput(last, outputIn(state), weightsIn(state))));
  }

  void storeOutput(const Frame &block, const Index &row, const Index &member, const Rows &rows,
                   const Values &output) {
    Values normalizers;
    for (const Value sum : rows.sums)
      normalizers.push_back(
          softmax.normalizerFor(acrossRow(emit, emit.splat(sum, 1), threadsPerRow,
                                          [&](Value a, Value b) { return emit.add(a, b); }),
                                form));
    const std::int64_t features = paddedExtentOf(form.feature);
    for (auto [place, pair] :
         llvm::zip_equal(placesOfPairs(member, features), pairsOf(emit, output))) {
      Frame vector(&block);
      enterTile(vector, form.query, row + place.row, form.query->extent() % options.queries != 0,
                form.feature, place.column, 2, features != form.feature->extent());
      vector.define(form.output.sum,
                    emit.compute("arith.mulf", {pair, normalizers[place.rowNumber]}));
      storeAll(vector, form.kernel.stores);
    }
  }

  Emitter &emit;
  const fusion::AttentionForm &form;
  const GpuAttentionOptions &options;
  Frame frame;
  OnlineSoftmax softmax{emit};
  Type f32;
  const WgmmaInstruction &instruction;
  bool isInBaseTwo; ///< Whether the scores are computed times log2(e).
  Operand queries;
  Operand keys;
  Operand values;
  Index shared;
  StageRing queryRing;
  StageRing keyRing;
  StageRing valueRing;
  Index firstQuery;
  Index batch;
};

} // namespace

llvm::Error attentionOnHopper(Environment &environment, const fusion::AttentionForm &form,
                              const GpuAttentionOptions &options) {
  if ((options.queries != 64 && options.queries != 128) || options.keys % 16 != 0 ||
      options.keys > 128)
    return refuse("with TMA queries must be 64 or 128, and keys a multiple of 16, up to 128");
  if (options.stages < 2 || options.stages > 16)
    return refuse("with TMA there must be 2 to 16 stages");
  if (const std::int64_t bytes = sharedBytesOf(form, options); bytes > maxHopperSharedBytes)
    return refuse("the stages need " + llvm::Twine(bytes) +
                  " bytes of shared memory, and a block has " + llvm::Twine(maxHopperSharedBytes));
  Emitter &emit = environment.emit;
  emit.compareIn32Bits(std::max(form.query->extent(), form.key->extent()) < 1 << 30 &&
                       llvm::all_of(fusion::nodesOf(form.kernel.roots()), [](Expr node) {
                         return node->kind != fusion::Node::Kind::Within ||
                                std::max({node->number, node->operands[0]->most,
                                          -node->operands[0]->least}) < 1 << 30;
                       }));
  emit.grid({fusion::iterationsOf(form.batch), ceilDiv(form.query->extent(), options.queries)}, 1,
            [&](const Point &block) { HopperAttention(environment, form, options, block).run(); });
  emit.compareIn32Bits(false);
  return llvm::Error::success();
}

} // namespace tiletune::kernels
