#pragma once

#include <cstdint>
#include <random>
#include <vector>

namespace tiletune::inline tuner_space {

using Random = std::mt19937_64;

/// A number below `count`. Unlike the standard's distributions, it is the same with every library.
inline std::uint64_t randomBelow(Random &random, std::uint64_t count) { return random() % count; }
/// A number from 0 up to 1.
inline double randomShare(Random &random) { return static_cast<double>(random() >> 11U) * 0x1p-53; }

/// Cuts `items` down to `most`: the first `kept`, and a random sample of the others.
template <typename Item>
void keepSample(std::vector<Item> &items, std::size_t kept, std::size_t most, Random &random) {
  if (items.size() <= most)
    return;
  for (std::size_t i = kept; i < most; ++i)
    std::swap(items[i], items[i + randomBelow(random, items.size() - i)]);
  items.resize(most);
}

} // namespace tiletune::inline tuner_space
