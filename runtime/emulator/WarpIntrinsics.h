#pragma once

#include "runtime/emulator/ScalarIntrinsics.h"
#include "runtime/emulator/WarpSize.h"

#include <array>

namespace tiletune::inline runtime_emulator {

/// Each lane's slots; null for a lane that does not take part.
using Lanes = std::array<Slots, warpSize>;

/// An operation that the lanes of a warp carry out together.
struct WarpIntrinsic {
  std::function<void(const Lanes &)> apply;
  /// The argument that names the lanes. Without one, all of them must take part.
  int maskArgument = -1;
  /// How many lanes pass the address of 16 bytes of shared memory that it reads.
  unsigned addressLanes = 0;
};

/// Shuffles, votes, reductions, ldmatrix and mma. `name` is without "llvm.nvvm.". The result has no
/// `apply` if it is none of them. `capability` is the GPU's, as in 90.
WarpIntrinsic findWarpIntrinsic(std::string_view name, int capability);

} // namespace tiletune::inline runtime_emulator
