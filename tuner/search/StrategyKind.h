#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace tiletune::inline tuner_search {

enum class StrategyKind : std::uint8_t { Auto, Exhaustive, Random, Genetic, Bayes };

/// The public names, in the order of the enumerators.
inline constexpr std::array<std::string_view, 5> strategyNames = {"auto", "exhaustive", "random",
                                                                  "genetic", "bayes"};

inline std::string_view nameOf(StrategyKind kind) {
  return strategyNames.at(static_cast<std::size_t>(kind));
}

/// Throws InputError unless `name` is among them.
StrategyKind parseStrategy(std::string_view name);

} // namespace tiletune::inline tuner_search
