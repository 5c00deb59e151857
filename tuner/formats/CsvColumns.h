#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace tiletune::inline tuner_formats {

/// What a column of a table of trials holds.
struct CsvColumn {
  enum class Role : std::uint8_t { Ignored, Parameter, Time, Kernel, Error };

  std::string heading;
  Role role = Role::Ignored;
  std::string unit; ///< Of a time, as the heading spells it; may be empty.
};

/// Nothing if the row is not the header of a table of trials. In a plain table, each column with a
/// heading is a parameter, but for one such as time_ms. A table of KTT's starts with "Kernel name",
/// has a duration or an error message, and has other measurements beside its parameters.
std::optional<std::vector<CsvColumn>> parseCsvHeader(const std::vector<std::string> &headings);

} // namespace tiletune::inline tuner_formats
