#pragma once

#include "core/Signature.h"

#include <span>

namespace tiletune::inline runtime_verify {

/// How the inputs of one check are drawn.
struct Distribution {
  enum class Kind : std::uint8_t {
    Bits,     ///< Any finite value, so that a misplaced element is unlikely to match.
    Mixed,    ///< Both signs.
    Negative, ///< Exposes zero padding under a maximum.
    Positive, ///< Exposes zero padding under a minimum.
    Ternary,  ///< -1, 0 and 1, whose sums and products are exact.
  };
  Kind kind = Kind::Bits;
  double density = 1; ///< The share of ternary elements that are not zero.
};

/// "all-negative data" and so on.
std::string_view nameOf(Distribution::Kind kind);

/// Fills `bytes` with the elements of `operand`, within the range that `spec` allows. The same
/// `seed` gives the same data.
void generateData(std::span<std::byte> bytes, const Operand &operand, const ArgumentSpec &spec,
                  Distribution distribution, const Arithmetic &arithmetic, std::uint64_t seed);

} // namespace tiletune::inline runtime_verify
