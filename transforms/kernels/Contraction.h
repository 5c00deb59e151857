#pragma once

// What contractions share between the CPU and the GPU.

#include "transforms/kernels/Options.h"
#include "transforms/kernels/Transfer.h"

namespace tiletune::kernels {

/// Loops that are counted as one. There is at least one, and the last varies fastest.
struct LoopGroup {
  SmallVector<unsigned> loops;
  Sizes extents;

  std::int64_t size() const { return llvm::product_of(extents); }
  /// `point`, with these loops at the `linear`th of their iterations.
  Point at(Point point, const Index &linear) const;
  LoopGroup withoutLast() const;
};

/// A sum of products, as batches of an m x k matrix times a k x n one. A convolution is one whose
/// left matrix is never stored.
struct Contraction {
  static llvm::Expected<Contraction> create(Computation computation);

  struct Factor {
    unsigned input = 0;
    Value scalar; ///< In the body: the input, perhaps converted.
  };

  Computation computation;
  Factor left;
  Factor right;
  LoopGroup batch;
  LoopGroup m;
  LoopGroup n; ///< One loop.
  LoopGroup k;

  const Access &accessOf(const Factor &factor) const { return computation.inputs[factor.input]; }
  Type accumulatorType() const { return left.scalar.getType(); }
  /// Converts a vector of a factor's elements to the type of the accumulators.
  Value widen(Emitter &emit, const Factor &factor, Value vector) const {
    return emit.evaluate(*computation.body, factor.scalar, widthOf(vector),
                         [&](unsigned) { return vector; });
  }
};

} // namespace tiletune::kernels
