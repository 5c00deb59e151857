#pragma once

#include "core/Time.h"

#include <optional>
#include <string>

namespace tiletune::inline tuner_formats {

/// The length of the unit that `spelling` names, as "ms", "Microseconds" or "miliseconds" do.
std::optional<Micros> parseTimeUnit(std::string_view spelling);

/// In lower case, with only its letters and digits; for comparing names that people spell.
std::string foldSpelling(std::string_view text);

} // namespace tiletune::inline tuner_formats
