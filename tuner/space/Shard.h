#pragma once

#include <cstdint>
#include <string>

namespace tiletune::inline tuner_space {

/// One of `count` parts of a space.
struct Shard {
  std::uint64_t index = 0;
  std::uint64_t count = 1;

  bool isWhole() const { return count == 1; }

  /// The number of this part's item among items `round * count` to `(round + 1) * count`. Rounds
  /// are dealt from different starts, so no part is left with one value of a parameter.
  std::uint64_t itemIn(std::uint64_t round) const;
  bool owns(std::uint64_t item) const { return itemIn(item / count) == item; }
  /// How many of `items` it owns.
  std::uint64_t shareOf(std::uint64_t items) const {
    return (items / count) + (itemIn(items / count) < items ? 1 : 0);
  }
};

/// Reads "2/8". Throws InputError.
Shard parseShard(const std::string &text);

} // namespace tiletune::inline tuner_space
