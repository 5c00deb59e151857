#include "tuner/search/Order.h"

#include <limits>
#include <set>
#include <unordered_map>

namespace tiletune::inline tuner_search {
namespace {

/// A Fisher-Yates shuffle that stores only the positions it has disturbed.
Order shuffledOrder(const ValidSet &valid, std::uint64_t seed) {
  return
      [&valid, random = Random(seed), left = static_cast<std::uint64_t>(valid.size()),
       moved =
           std::unordered_map<std::uint64_t, std::uint64_t>()]() mutable -> std::optional<Config> {
        if (left == 0)
          return std::nullopt;
        const auto indexAt = [&](std::uint64_t position) {
          const auto found = moved.find(position);
          return found == moved.end() ? position : found->second;
        };
        const std::uint64_t position = randomBelow(random, left--);
        const std::uint64_t index = indexAt(position);
        moved[position] = indexAt(left);
        moved.erase(left);
        return valid.at(index);
      };
}

/// When samples stop bringing anything new, a walk finds whatever is left.
Order sampledOrder(const ValidSet &valid, std::uint64_t seed) {
  return [&valid, random = Random(seed), seen = std::set<Config>(), misses = 0,
          rest = listedOrder(valid)]() mutable -> std::optional<Config> {
    for (; misses < 200; ++misses) {
      if (Config config = valid.sample(random);
          valid.isInShard(config) && seen.insert(config).second) {
        misses = 0;
        return config;
      }
    }
    while (std::optional<Config> config = rest())
      if (!seen.contains(*config))
        return config;
    return std::nullopt;
  };
}

} // namespace

Order listedOrder(const ValidSet &valid) {
  if (valid.isIndexed())
    return [&valid, index = std::uint64_t{0}]() mutable {
      return static_cast<double>(index) < valid.size() ? std::optional(valid.at(index++))
                                                       : std::nullopt;
    };
  return [&valid, walk = valid.walk()]() mutable -> std::optional<Config> {
    while (walk.next(std::numeric_limits<std::uint64_t>::max()))
      if (valid.isInShard(walk.config()))
        return walk.config();
    return std::nullopt;
  };
}

Order randomOrder(const ValidSet &valid, std::uint64_t seed) {
  return valid.isIndexed() ? shuffledOrder(valid, seed) : sampledOrder(valid, seed);
}

} // namespace tiletune::inline tuner_search
