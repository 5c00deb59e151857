#pragma once

// The arithmetic of tensor cores. The PTX ISA leaves their rounding open. This follows the models
// that Khattak and Mikaitis (arXiv 2512.07004) and Microsoft's MMA-Sim validated on hardware: a
// group of exact products and the accumulator are aligned to the largest exponent among them,
// truncated, and added; an f32 sum is then rounded toward zero.

#include "core/Signature.h"

#include <array>

namespace tiletune::inline runtime_emulator {

/// A row of A or a column of B.
struct Factors {
  static constexpr std::size_t most = 32;

  std::array<double, most> values;
  std::array<int, most> exponents;

  void set(std::size_t index, double value, ElementType type);
};

class TensorCore {
public:
  /// For `depth` products of `input`, where F32 stands for tf32, on a GPU of the compute capability
  /// `capability`, as in 90.
  TensorCore(ElementType input, ElementType accumulator, std::size_t depth, int capability);

  /// `start` plus the products of `row` and `column`. Integers and f64 are not truncated.
  double accumulate(double start, const Factors &row, const Factors &column) const;

private:
  double addGroup(double start, const Factors &row, const Factors &column, std::size_t first) const;

  ElementType accumulator;
  std::size_t depth;
  std::size_t groupSize;
  int fractionBits;
};

} // namespace tiletune::inline runtime_emulator
