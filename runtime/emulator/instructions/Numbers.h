#pragma once

// Narrow types are computed in wider ones: integers in 32 bits, and floats as doubles.

#include "runtime/emulator/instructions/Decoder.h"

namespace tiletune::inline runtime_emulator_instructions {

/// One element of `type`, in the type that it is computed in.
Slot widen(Decoder &decoder, Slot value, ValueType type);
/// The reverse. A float is rounded in the mode `rounding`.
Slot narrow(Decoder &decoder, Slot value, ValueType type, int rounding = FE_TONEAREST);
Slot upperHalfOf(Decoder &decoder, Slot pair, unsigned halfBits);
Slot pairOf(Decoder &decoder, Slot lower, Slot upper, unsigned halfBits);
/// Makes a subnormal number of `type`, which has been widened, zero.
Slot flushSubnormal(Decoder &decoder, Slot value, ValueType type);
/// Keeps a widened float within the bounds. A NaN stays one, or becomes `low`.
Slot clampFloat(Decoder &decoder, Slot value, double low, double high, bool keepsNan);

/// Assigns to the first operand what `operation` makes of the others, element by element.
void mapElements(Decoder &decoder, ValueType type, std::size_t sources,
                 const std::function<Slot(const Slots &)> &operation);

} // namespace tiletune::inline runtime_emulator_instructions
