#pragma once

// A structured op as the generators see it: loops over flat buffers, at offsets that are linear in
// the loops' indices.

#include "transforms/support/Index.h"

#include "llvm/Support/Error.h"

namespace tiletune::kernels {

/// A constant, plus each loop's index times a factor.
struct Linear {
  Sizes factors;
  std::int64_t constant = 0;

  Index at(const Point &point) const;
  void add(const Linear &other, std::int64_t times);
};

/// The condition 0 <= position < size.
struct Bound {
  Linear position;
  std::int64_t size = 0;
};

/// Where a vector lies among the coordinates of an access.
struct FusedPlace {
  Point coordinates;
  std::optional<std::size_t> along; ///< The coordinate that the lanes follow, if any does.
  std::int64_t width = 1;
  Value condition; ///< A scalar or a mask, outside which nothing may be accessed; may be null.
};

/// How the loops reach one operand.
struct Access {
  Value source; ///< A flat buffer or a scalar. Until the op is replaced, the op's own operand.
  Type element;
  std::int64_t size = 0; ///< Of the buffer, in elements.
  Linear offset;
  /// Outside these, a read gives `padding`, or zero without one, and a write does nothing.
  SmallVector<Bound, 1> bounds;
  Value padding;
  /// If set, this computes the vector that is read, or takes the one that is written. The offset
  /// then only says how the data lies.
  std::function<Value(const FusedPlace &, Value written)> fused;
  /// If set besides, `fused` stores just one vector, at `offset`, and this computes it.
  std::function<Value(const FusedPlace &, Value written)> fusedValue;
  SmallVector<Linear, 0> coordinates; ///< What `fused` needs to know of the loops.

  std::int64_t stride(unsigned loop) const { return offset.factors[loop]; }
};

struct Computation {
  Sizes extents;
  SmallVector<bool> reduces;
  SmallVector<Access, 2> inputs;
  Access initial; ///< What the output starts as.
  Access output;
  /// Scalar code from the inputs and the output's value to its next one. Null for a copy.
  mlir::Block *body = nullptr;
  /// Scalar code that is applied to each finished result; may be null. Where an input of it has no
  /// source, it receives that result.
  mlir::Block *epilogue = nullptr;
  SmallVector<Access, 2> epilogueInputs;

  unsigned rank() const { return extents.size(); }
  SmallVector<Access *> accesses();
  /// Adds a loop that no access follows yet, and returns its number.
  unsigned addLoop(std::int64_t extent, bool reduction);
  /// If every access walks the two loops as one, gives `inner` the iterations of both.
  bool merge(unsigned loop, unsigned inner);
  /// Merges loops where it can, and drops those of one iteration.
  void simplify();
  Bound boundOf(unsigned loop) const;
};

/// The innermost loop along which `access` is contiguous.
std::optional<unsigned> contiguousLoop(const Access &access);

/// The value that a scalar body yields.
inline Value resultOf(mlir::Block &body) { return body.getTerminator()->getOperand(0); }

/// Why an op or a choice of sizes is declined. It ends the sentence "cannot lower this op: ".
inline llvm::Error refuse(const llvm::Twine &reason) { return llvm::createStringError(reason); }

} // namespace tiletune::kernels
