#pragma once

#include "transforms/kernels/Contraction.h"

#include <memory>

namespace tiletune::kernels {

/// One operand's tile in shared memory. Its rows run as the operand's do.
struct StagedTile {
  Value buffer;
  bool alongK = true;
  Index first; ///< The warp's first row, for the left operand; its first column, for the right.

  /// The position of the `index`th of the warp's rows or columns, at `depth` along k.
  Point at(const Index &index, const Index &depth) const {
    return alongK ? Point{first + index, depth} : Point{depth, first + index};
  }
};

struct WarpTile {
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  std::int64_t depth = 0;
  Index lane;
  StagedTile left;
  StagedTile right;
  bool isInLoop = false;      ///< Whether further tiles follow along k.
  std::int64_t registers = 0; ///< The most that a thread may have.
};

/// The elements of the staged tiles, and how a vector of them becomes one of the accumulators'
/// type.
struct FactorTypes {
  Type left;
  Type right;
  Type accumulator;
  std::function<Value(Value)> widenLeft;
  std::function<Value(Value)> widenRight;
};

/// How the lanes of a warp share its tile of the output, and multiply into it.
class WarpProduct {
public:
  /// One of a lane's vectors of accumulators, within the warp's tile.
  struct Place {
    Index row;
    Index column;
    std::int64_t width = 1;
    std::int64_t rowNumber = 0; ///< Among the rows of this lane.
  };

  virtual ~WarpProduct() = default;
  virtual SmallVector<Place> places() const = 0;
  /// So many neighbouring lanes share each row.
  virtual std::int64_t lanesPerRow() const = 0;
  /// What the loop along k carries at first: an accumulator for each of `places`, and then any
  /// fragments that have been loaded but not yet multiplied.
  virtual Values start() = 0;
  /// Takes in the product of the staged tiles, which are not needed afterwards.
  virtual Values multiply(Values carried) = 0;
  /// Multiplies what is left, and returns the accumulators.
  virtual Values finish(Values carried) { return carried; }
};

bool suitsTensorCores(const Contraction &contraction);

/// Tensor cores, or else fused multiply-adds. The tile's rows and columns must be multiples of 16,
/// and its depth a multiple of 16 for the former and of 4 for the latter.
std::unique_ptr<WarpProduct> makeWarpProduct(Emitter &emit, const FactorTypes &types,
                                             const WarpTile &tile, bool tensorCores);

} // namespace tiletune::kernels
