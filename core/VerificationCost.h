#pragma once

#include "core/Signature.h"

namespace tiletune::inline core {

/// Whether every candidate of a problem gets the full verification. If not, that is kept for those
/// that may win, and the others run on the screening datasets alone.
inline bool isCheapToVerify(const Signature &signature) {
  std::size_t bytes = 0;
  for (const Operand &operand : signature.operands)
    bytes += operand.bytes();
  return bytes <= std::size_t{4} << 20 && signature.flops <= 0x1p26;
}

} // namespace tiletune::inline core
