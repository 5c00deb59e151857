#pragma once

#include "core/PayloadFacts.h"

#include <optional>

namespace tiletune::inline runtime_verify {

/// Elements that are put where they decide the results of a reduction.
struct Planting {
  Site reduction;
  std::vector<std::int64_t> positions; ///< Along its loop. The results take them in turn.
  double value = 0;
  std::size_t perResult = 1;
  std::size_t layout = 0; ///< Which of the ways in which the reduction fits an operand's shape.
};

/// How far data keeps to the domain that was inferred for it.
enum class Confinement : std::uint8_t {
  None,
  WithoutRange, ///< For the operands that the space file gives no range.
  All,
};

/// How the inputs of one check are drawn.
struct Distribution {
  enum class Kind : std::uint8_t {
    Bits,     ///< Any finite value, so that a misplaced element is unlikely to match.
    Mixed,    ///< Both signs.
    Negative, ///< Exposes zero padding under a maximum.
    Positive, ///< Exposes zero padding under a minimum.
    Ternary,  ///< -1, 0 and 1, whose sums and products are exact.
    Zeros,
    Ones,
    Ties,       ///< Five values, with zero among them.
    Thresholds, ///< At and beside the constants that the payload compares with.
    LargeIntegers,
    Given, ///< The user's own, and Mixed for the other operands.
  };
  Kind kind = Kind::Bits;
  double density = 1; ///< The share of ternary elements that are not zero.
  double scale = 1;   ///< Of floats.
  double integerScale = 1;
  /// If given, only this operand has `kind` and the elements below, and the rest have `others`.
  std::optional<std::size_t> only;
  Kind others = Kind::Mixed;
  /// NaN or infinities, which take the place of `nonFiniteShare` of the floats.
  std::vector<double> nonFinite;
  double nonFiniteShare = 0;
  std::optional<Planting> planting;
  Confinement confinement = Confinement::WithoutRange;

  bool singlesOut(std::size_t operand) const { return only.value_or(operand) == operand; }
};

/// "all-negative data" and so on.
std::string describe(const Distribution &distribution);

} // namespace tiletune::inline runtime_verify
