#pragma once

#include "core/Time.h"

#include <optional>
#include <string>
#include <variant>

namespace tiletune::inline tuner_loop {

/// Lasts until a faster kernel is unlikely, or the best is at the device's limit.
struct AutoBudget {
  /// For a part of a larger payload, its share of the whole's time. A small part stops sooner.
  double share = 1;
};

/// For one problem: a number of trials, a time, or as long as it is worth it.
using Budget = std::variant<std::size_t, Seconds, AutoBudget>;

/// Reads "200", "90s", "5m", "1.5h" or "auto". Throws InputError.
Budget parseBudget(const std::string &text);

/// None unless it is a number of trials.
inline std::optional<std::size_t> trialsOf(const Budget &budget) {
  const auto *trials = std::get_if<std::size_t>(&budget);
  return trials ? std::optional(*trials) : std::nullopt;
}

} // namespace tiletune::inline tuner_loop
