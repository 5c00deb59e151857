#pragma once

// How the lanes of a warp share the matrices of mma and wgmma.

#include "runtime/emulator/instructions/Decoder.h"
#include "runtime/emulator/instructions/TensorCore.h"
#include "runtime/emulator/machine/Registers.h"

namespace tiletune::inline runtime_emulator_instructions {

struct MatrixShape {
  std::size_t m;
  std::size_t n;
  std::size_t k;
};

/// From a modifier such as m16n8k16.
MatrixShape takeShape(Decoder &decoder);

/// Four lanes share each row of A or column of B, and the registers alternate between the strips.
void readFactors(const Registers &registers, const Slots &slots, Factors &factors);

/// Four lanes share each row of a strip, with two neighbours each.
void readSums(Registers &registers, const Slots &slots, ValueType type, std::span<double> sums);
/// An integer wraps, unless it `saturates`.
void writeSums(Registers &registers, const Slots &slots, ValueType type,
               std::span<const double> sums, bool saturates);

} // namespace tiletune::inline runtime_emulator_instructions
