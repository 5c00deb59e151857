#include "transforms/kernels/WarpProduct.h"

namespace tiletune::kernels {
namespace {

/// The lanes' roles are those that the PTX ISA gives for ldmatrix and mma.m16n8k16.
class TensorCores final : public WarpProduct {
public:
  TensorCores(Emitter &emit, const WarpTile &tile) : emit(emit), tile(tile) {}

  SmallVector<Place> places() const override {
    SmallVector<Place> all;
    for (std::int64_t row = 0; row < tile.rows; row += 16)
      for (std::int64_t column = 0; column < tile.columns; column += 8)
        for (const std::int64_t half : {0, 8})
          all.push_back({(tile.lane / 4) + row + half, (tile.lane % 4 * 2) + column, 2});
    return all;
  }

  Values multiply(Values sums) override {
    for (std::int64_t depth = 0; depth < tile.depth; depth += 16) {
      const SmallVector<Values> left = loadSquares(tile.left, tile.rows, depth);
      const SmallVector<Values> right = loadSquares(tile.right, tile.columns, depth);
      Value *sum = sums.begin();
      for (const Values &a : left)
        for (const Values &b : right)
          for (const int half : {0, 1})
            sum =
                llvm::copy(emit.multiplyMatrices(a, {b[half], b[half + 2]}, {sum[0], sum[1]}), sum);
    }
    return sums;
  }

private:
  /// Each 16x16 square comes as four 8x8 ones, of which the first two have the lower depths.
  SmallVector<Values> loadSquares(const StagedTile &staged, std::int64_t count,
                                  std::int64_t depth) {
    const Index row = tile.lane % 8;
    const Index index = (tile.lane / 8 % 2 * 8) + (staged.alongK ? row : 0);
    const Index along = (tile.lane / 16 * 8) + (staged.alongK ? 0 : row);
    SmallVector<Values> squares;
    for (std::int64_t first = 0; first < count; first += 16)
      squares.push_back(emit.loadMatrices(staged.buffer, staged.at(index + first, along + depth),
                                          !staged.alongK));
    return squares;
  }

  Emitter &emit;
  WarpTile tile;
};

/// The lanes form four rows of eight. Eight lanes are served together, and they read either the
/// same vector or 128 bytes in a row, so no bank is asked twice.
class MultiplyAdds final : public WarpProduct {
public:
  MultiplyAdds(Emitter &emit, const Contraction &contraction, const WarpTile &tile)
      : emit(emit), contraction(contraction), tile(tile),
        width(std::gcd(tile.columns / 8, widest(contraction.right))) {}

  SmallVector<Place> places() const override {
    SmallVector<Place> all;
    for (std::int64_t row = 0; row < tile.rows; row += 4)
      for (std::int64_t column = 0; column < tile.columns; column += 8 * width)
        all.push_back({(tile.lane / 8) + row, (tile.lane % 8 * width) + column, width});
    return all;
  }

  Values multiply(Values sums) override {
    const std::int64_t step = tile.left.alongK ? widest(contraction.left) : 1;
    return emit.loop(0, tile.depth, step, sums, [&](Index depth, Values carried) {
      Values left;
      for (std::int64_t row = 0; row < tile.rows; row += 4)
        left.push_back(contraction.widen(
            emit, contraction.left,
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
  std::int64_t widest(const Contraction::Factor &factor) const {
    return std::min<std::int64_t>(4, 16 / bytesOf(contraction.accessOf(factor).element));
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
      vectors.push_back(contraction.widen(
          emit, contraction.right, loadColumns((tile.lane % 8 * width) + column, depth, width)));
    return vectors;
  }

  Emitter &emit;
  const Contraction &contraction;
  WarpTile tile;
  std::int64_t width;
};

} // namespace

std::unique_ptr<WarpProduct> makeWarpProduct(Emitter &emit, const Contraction &contraction,
                                             const WarpTile &tile, bool tensorCores) {
  if (tensorCores)
    return std::make_unique<TensorCores>(emit, tile);
  return std::make_unique<MultiplyAdds>(emit, contraction, tile);
}

bool suitsTensorCores(const Contraction &contraction) {
  const Type element = contraction.accessOf(contraction.left).element;
  return (element.isF16() || element.isBF16()) && contraction.sumType().isF32() &&
         contraction.accessOf(contraction.right).element == element;
}

} // namespace tiletune::kernels
