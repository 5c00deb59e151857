#pragma once

// What tune-compile tells of a payload, so that a space can be written for it.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace tiletune::inline core {

/// The forms of kernel that fused ops can take, from the most general to the most special.
enum class FusionRule : std::uint8_t { Rows, Contraction, Attention };

std::string_view nameOf(FusionRule rule);

/// Ops that become one kernel.
struct FusionGroup {
  std::string name; ///< Of its function.
  FusionRule rule = FusionRule::Rows;
  std::string description; ///< As in "contraction of 128 x 768 by 768 x 3072".
  std::string text;        ///< The function, as a payload of its own.
  std::size_t count = 0;   ///< How often the payload calls it.
  double cost = 0;         ///< An estimate of one call's time, in no unit.
  /// For a contraction, its batch, m, n and k. For attention, its batch, queries, keys and the
  /// larger head size. For rows, their number and their length.
  std::vector<std::int64_t> sizes;
  int elementBits = 32;        ///< Of the factors of a product.
  bool hasHalfFactors = false; ///< Whether tensor cores can multiply them.
  /// Whether wgmma can multiply the factors, and TMA can fetch them. Not so for f32, which wgmma
  /// would round.
  bool suitsWgmma = false;
  // For a contraction.
  bool isContiguousInK = false; ///< Whether the right operand is, as the weights of a layer are.
  bool hasConstantRight = false;
  // For rows.
  bool reduces = false;
  bool acrossRows = false; ///< Whether a vector holds consecutive rows.
  bool canSplit = false;
};

/// A linalg op that belongs to no group. The extent of a loop that cannot be tiled is 1.
struct LoopNest {
  std::string name;
  std::vector<std::int64_t> extents; ///< 0 where it is dynamic.
  std::vector<bool> reduces;
  int innermost = -1;     ///< The loop that runs along the last dimension of its first input.
  bool isTopLevel = true; ///< If not, it stands in a loop or a branch.
};

/// A dynamic size that the others follow from.
struct SizeName {
  std::string name;
  std::int64_t guess = 1;
};

/// An argument whose shape or value the payload leaves open.
struct OpenArgument {
  std::size_t position = 0;
  std::vector<std::string> shape; ///< Expressions of the names; empty for an index.
};

struct PayloadOutline {
  std::string entry;
  std::vector<FusionGroup> groups;
  std::vector<LoopNest> nests; ///< In the order in which transform.structured.match finds them.
  std::vector<SizeName> names;
  std::vector<OpenArgument> openArguments;
};

std::string dumpOutline(const PayloadOutline &outline);
PayloadOutline parseOutline(std::string_view bytes);

} // namespace tiletune::inline core
