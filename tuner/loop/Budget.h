#pragma once

#include "core/Time.h"

#include <string>
#include <variant>

namespace tiletune::inline tuner_loop {

/// For one problem: a number of trials, or a time.
using Budget = std::variant<std::size_t, Seconds>;

/// Reads "200", "90s", "5m" or "1.5h". Throws InputError.
Budget parseBudget(const std::string &text);

} // namespace tiletune::inline tuner_loop
