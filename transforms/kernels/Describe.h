#pragma once

#include "transforms/kernels/Computation.h"

namespace tiletune::kernels {

/// Which neighbours a computation takes in. A linalg.fill of its output always joins it.
struct Fusion {
  enum class Pads : std::uint8_t { None, OfZeros, All };
  Pads pads = Pads::None;
  bool consumer = false; ///< An elementwise op that is the only user of the result.
};

struct Described {
  Computation computation;
  /// The op whose result the computation gives: the target, or its consumer.
  mlir::Operation *last = nullptr;
};

/// Describes a linalg op, a tensor.pad, a linalg.pack or a linalg.unpack. A pad has no destination,
/// so its output has no source.
llvm::Expected<Described> describe(mlir::Operation *target, Fusion fusion);

} // namespace tiletune::kernels
