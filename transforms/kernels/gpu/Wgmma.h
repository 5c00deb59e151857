#pragma once

// Hopper's matrix instructions, which four warps run together. Each has 64 rows.

#include "transforms/kernels/gpu/WarpProduct.h"

namespace tiletune::kernels {

inline constexpr std::int64_t warpgroupSize = 128;
inline constexpr std::int64_t wgmmaRows = 64;

/// A matrix in shared memory.
struct MatrixDescriptor {
  Value bits;
  bool isTransposed = false; ///< Whether it is contiguous across k.
};

struct WgmmaInstruction {
  const char *factors; ///< Their type in PTX.
  const char *sums;
  std::int64_t depth;
  /// The constant operands that follow the one for adding: scales and then transpositions.
  bool takesScales;
  bool transposes;
  /// Whether it sums with fewer bits than an f32 has, so that long sums must be kept elsewhere.
  bool isCoarse;

  /// Null if there is none. For f32 it is that for tf32.
  static const WgmmaInstruction *find(Type factor, Type accumulator);

  /// Starts a product, which is added to `accumulators`, or else replaces them. A thread has one
  /// for every two columns.
  Values start(Emitter &emit, const Values &accumulators, bool adds, const MatrixDescriptor &left,
               const MatrixDescriptor &right) const;
  /// The same with the left operand in four registers, which lie as pairs of accumulators do.
  Values start(Emitter &emit, const Values &accumulators, ArrayRef<Value> left,
               const MatrixDescriptor &right) const;
};

/// Comes before the first product that uses registers which other instructions have written.
void fenceProducts(Emitter &emit);
void commitProducts(Emitter &emit);
/// Waits until at most `groupsLeft` groups are running. Nothing can use the returned `accumulators`
/// any earlier.
Values waitForProducts(Emitter &emit, std::int64_t groupsLeft, const Values &accumulators = {});
/// Keeps LLVM from moving what makes or uses `values` past this point.
Values pin(Emitter &emit, const Values &values);

/// Where the pairs of accumulators of a warpgroup's `member`th thread lie.
SmallVector<WarpProduct::Place> placesOfPairs(const Index &member, std::int64_t columns);
Values pairsOf(Emitter &emit, ArrayRef<Value> accumulators);

} // namespace tiletune::kernels
