#include "transforms/kernels/gpu/WarpProduct.h"

namespace tiletune::kernels {
namespace {

/// The lanes' roles are those that the PTX ISA gives for ldmatrix and mma.m16n8k16.
///
/// The fragments are double-buffered: those of each step of 16 along k are loaded before the last
/// step's are multiplied. A tile's last step is multiplied in the next iteration, so the tensor
/// cores have work while the first loads after the barrier are under way.
class TensorCores final : public WarpProduct {
public:
  TensorCores(Emitter &emit, FactorTypes given, const WarpTile &tile)
      : emit(emit), types(std::move(given)), tile(tile) {}

  SmallVector<Place> places() const override {
    SmallVector<Place> all;
    for (std::int64_t row = 0; row < tile.rows; row += 16)
      for (std::int64_t column = 0; column < tile.columns; column += 8)
        for (const std::int64_t half : {0, 8})
          all.push_back(
              {(tile.lane / 4) + row + half, (tile.lane % 4 * 2) + column, 2, (row + half) / 8});
    return all;
  }

  std::int64_t lanesPerRow() const override { return 4; }

  /// The first iteration has no fragments from an earlier one, and multiplies zeros.
  Values start() override {
    Values carried(accumulatorCount(), emit.zeros(types.accumulator, 2));
    if (carriesFragments())
      carried.append(pairsInStep(), emit.zeros(types.left, 2));
    return carried;
  }

  Values multiply(Values carried) override {
    for (std::int64_t depth = 0; depth < tile.depth; depth += 16) {
      const Values next = loadFragments(depth);
      carried = finish(carried);
      llvm::append_range(carried, next);
    }
    return carriesFragments() ? carried : finish(carried);
  }

  Values finish(Values carried) override {
    Values accumulators(carried.begin(), carried.begin() + accumulatorCount());
    const ArrayRef<Value> fragments = ArrayRef(carried).drop_front(accumulatorCount());
    if (fragments.empty())
      return accumulators;
    const ArrayRef<Value> left = fragments.take_front(tile.rows / 4);
    const ArrayRef<Value> right = fragments.drop_front(tile.rows / 4);
    Value *sum = accumulators.begin();
    for (std::size_t a = 0; a < left.size(); a += 4)
      for (std::size_t b = 0; b < right.size(); b += 2)
        sum = llvm::copy(emit.multiplyMatrices(Values(left.slice(a, 4)), Values(right.slice(b, 2)),
                                               {sum[0], sum[1]}),
                         sum);
    return accumulators;
  }

private:
  std::int64_t accumulatorCount() const { return tile.rows * tile.columns / warpSize / 2; }
  /// Each pair of a fragment takes one register.
  std::int64_t pairsInStep() const { return (tile.rows + tile.columns) / 4; }

  /// With one step in a tile, the two sets of fragments could swap places only by being copied. And
  /// a second set is not worth a spill.
  bool carriesFragments() const {
    constexpr std::int64_t addressRegisters = 24;
    return tile.isInLoop && tile.depth > 16 &&
           (2 * accumulatorCount()) + (2 * pairsInStep()) + addressRegisters <= tile.registers;
  }

  /// The pairs of one step: those of the left operand, and then those of the right.
  Values loadFragments(std::int64_t depth) {
    // ldmatrix fills four consecutive registers, and mma takes consecutive ones. So the 8x8
    // matrices of a 16x16 square come in mma's order: along m first on the left, along k first on
    // the right.
    const Index fast = tile.lane / 8 % 2 * 8;
    const Index slow = tile.lane / 16 * 8;
    Values pairs;
    for (std::int64_t row = 0; row < tile.rows; row += 16)
      llvm::append_range(pairs, loadSquare(tile.left, fast + row, slow + depth));
    for (std::int64_t column = 0; column < tile.columns; column += 16)
      llvm::append_range(pairs, loadSquare(tile.right, slow + column, fast + depth));
    return pairs;
  }

  /// `index` and `depth` are the corner of the 8x8 matrix to one of whose rows this lane points.
  Values loadSquare(const StagedTile &staged, const Index &index, const Index &depth) {
    return emit.loadMatrices(staged.buffer, shifted(staged.at(index, depth), 0, tile.lane % 8),
                             !staged.alongK);
  }

  Emitter &emit;
  FactorTypes types;
  WarpTile tile;
};

/// The lanes form four rows of eight. Eight lanes are served together, and they read either the
/// same vector or 128 bytes in a row, so no bank is asked twice.
class MultiplyAdds final : public WarpProduct {
public:
  MultiplyAdds(Emitter &emit, FactorTypes given, const WarpTile &tile)
      : emit(emit), types(std::move(given)), tile(tile),
        width(std::gcd(tile.columns / 8, widest(types.right))) {}

  SmallVector<Place> places() const override {
    SmallVector<Place> all;
    for (std::int64_t row = 0; row < tile.rows; row += 4)
      for (std::int64_t column = 0; column < tile.columns; column += 8 * width)
        all.push_back({(tile.lane / 8) + row, (tile.lane % 8 * width) + column, width, row / 4});
    return all;
  }

  std::int64_t lanesPerRow() const override { return 8; }

  Values start() override {
    Values accumulators(places().size(), emit.zeros(types.accumulator, width));
    return accumulators;
  }

  Values multiply(Values accumulators) override {
    const std::int64_t step = tile.left.alongK ? widest(types.left) : 1;
    // Unrolled, the loads of one step overlap with the multiply-adds of another.
    return emit.unrollableLoop(0, tile.depth, step, accumulators, [&](Index depth, Values carried) {
      Values left;
      for (std::int64_t row = 0; row < tile.rows; row += 4)
        left.push_back(types.widenLeft(
            emit.load(tile.left.buffer, tile.left.at((tile.lane / 8) + row, depth), step)));
      for (std::int64_t i = 0; i < step; ++i) {
        const Values right = loadRight(depth + i);
        Value *sum = carried.begin();
        for (const Value row : left)
          for (const Value columns : right) {
            *sum = emit.multiplyAdd(emit.splat(emit.slice(row, row, i, 1), width), columns, *sum);
            ++sum;
          }
      }
      return carried;
    });
  }

private:
  static std::int64_t widest(Type element) {
    return std::min<std::int64_t>(4, 16 / bytesOf(element));
  }

  /// `count` columns from `column` on.
  Value loadColumns(const Index &column, const Index &depth, std::int64_t count) {
    if (!tile.right.alongK || count == 1)
      return emit.load(tile.right.buffer, tile.right.at(column, depth), count);
    const Value low = loadColumns(column, depth, count / 2);
    return emit.slice(low, loadColumns(column + (count / 2), depth, count / 2), 0, count);
  }

  Values loadRight(const Index &depth) {
    Values vectors;
    for (std::int64_t column = 0; column < tile.columns; column += 8 * width)
      vectors.push_back(
          types.widenRight(loadColumns((tile.lane % 8 * width) + column, depth, width)));
    return vectors;
  }

  Emitter &emit;
  FactorTypes types;
  WarpTile tile;
  std::int64_t width;
};

} // namespace

std::unique_ptr<WarpProduct> makeWarpProduct(Emitter &emit, const FactorTypes &types,
                                             const WarpTile &tile, bool tensorCores) {
  if (tensorCores)
    return std::make_unique<TensorCores>(emit, types, tile);
  return std::make_unique<MultiplyAdds>(emit, types, tile);
}

bool suitsTensorCores(const Contraction &contraction) {
  const Type element = contraction.accessOf(contraction.left).element;
  return (element.isF16() || element.isBF16()) && contraction.accumulatorType().isF32() &&
         contraction.accessOf(contraction.right).element == element;
}

} // namespace tiletune::kernels
