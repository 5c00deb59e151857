#pragma once

// What tune-compile tells of a payload, so that a space can be written for it.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace tiletune::inline core {

/// A linalg op. A dynamic extent is 0, and that of a loop which cannot be tiled is 1.
struct LoopNest {
  std::string name;
  std::vector<std::int64_t> extents;
  std::vector<bool> reduces;
  int innermost = -1;     ///< The loop that runs along the last dimension of its first input.
  bool isTopLevel = true; ///< If not, it stands in a loop or a branch.
};

struct PayloadOutline {
  std::vector<LoopNest> nests; ///< In the order in which transform.structured.match finds them.
  /// For each argument, its shape, with 0 for a dynamic size. An index has the shape {-1}.
  std::vector<std::vector<std::int64_t>> shapes;
  // These ops are among the nests only once the schedule has turned them into linalg ops.
  bool hasSoftmax = false;
  bool hasTensorArithmetic = false;
};

std::string dumpOutline(const PayloadOutline &outline);
PayloadOutline parseOutline(std::string_view bytes);

} // namespace tiletune::inline core
