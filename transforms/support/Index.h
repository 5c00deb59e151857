#pragma once

#include "mlir/IR/Builders.h"
#include "mlir/IR/BuiltinTypes.h"

namespace tiletune::kernels {

using llvm::ArrayRef;
using llvm::SmallVector;
using mlir::Type;
using mlir::Value;
using Sizes = SmallVector<std::int64_t>;
using Values = SmallVector<Value>;

/// An index in the code being emitted: a constant, plus perhaps a value. Arithmetic emits ops only
/// for the part that is not constant, so the accesses of an unrolled loop share one address.
class Index {
public:
  Index(std::int64_t constant = 0) : constant(constant) {}
  Index(mlir::ImplicitLocOpBuilder &builder, Value value) : builder(&builder), variable(value) {}

  std::optional<std::int64_t> known() const {
    return variable ? std::nullopt : std::optional(constant);
  }
  Value emit(mlir::ImplicitLocOpBuilder &where) const;

  friend Index operator+(const Index &a, const Index &b);
  friend Index operator-(const Index &a, const Index &b) { return a + (b * -1); }
  friend Index operator*(const Index &a, std::int64_t factor);
  /// The dividend must be a sum of terms that are not negative.
  friend Index operator/(const Index &a, std::int64_t divisor);
  friend Index operator%(const Index &a, std::int64_t divisor);
  friend Index min(const Index &a, const Index &b);
  friend Index max(const Index &a, const Index &b) { return min(a * -1, b * -1) * -1; }

private:
  mlir::ImplicitLocOpBuilder *builder = nullptr;
  Value variable;
  std::int64_t constant = 0;
};

/// An index for each loop of a computation.
using Point = SmallVector<Index>;

/// Splits `linear` into an index for each count. The last varies fastest, and the first is not
/// wrapped.
Point split(Index linear, ArrayRef<std::int64_t> counts);

inline std::int64_t ceilDiv(std::int64_t a, std::int64_t b) { return (a + b - 1) / b; }
inline std::int64_t roundUp(std::int64_t a, std::int64_t b) { return ceilDiv(a, b) * b; }

/// The multiple of `step` that cuts `extent` evenly into as many tiles as `wanted` does. A `wanted`
/// of 0 means one tile.
inline std::int64_t evenTile(std::int64_t extent, std::int64_t wanted, std::int64_t step) {
  return roundUp(ceilDiv(extent, wanted == 0 ? 1 : ceilDiv(extent, roundUp(wanted, step))), step);
}

} // namespace tiletune::kernels
