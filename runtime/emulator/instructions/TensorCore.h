#pragma once

// The arithmetic of tensor cores. The PTX ISA leaves their rounding open. This follows the models
// that Khattak and Mikaitis (arXiv 2512.07004) and Microsoft's MMA-Sim validated on hardware: a
// group of exact products and the accumulator are aligned to the largest exponent among them,
// truncated, and added; an f32 sum is then rounded toward zero.

#include "runtime/emulator/instructions/ValueType.h"

#include <span>
#include <vector>

namespace tiletune::inline runtime_emulator_instructions {

/// The rows of A or the columns of B, in strips of eight that lie side by side.
struct Factors {
  static constexpr std::size_t strip = 8;

  Factors(ValueType type, std::size_t count, std::size_t depth)
      : type(type), depth(depth), values(count * depth) {}

  /// Takes in elements that follow each other along k, or else along the rows or columns of a
  /// strip.
  void read(std::span<const std::byte> bytes, std::size_t index, std::size_t k, bool alongK);

  ValueType type;
  std::size_t depth;
  std::vector<double> values;
};

/// Adds the products of `a` and `b` to `sums`, which lie row by row in strips of eight columns.
/// Integers and f64 are not truncated. `capability` is the GPU's, as in 90.
void multiplyOnTensorCores(const Factors &a, const Factors &b, std::span<double> sums,
                           ValueType accumulator, int capability);

} // namespace tiletune::inline runtime_emulator_instructions
