#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace tiletune::inline tuner_export {

/// docs/using-results.md describes them.
enum class ExportFormat : std::uint8_t { Schedule, Library, T4, Csv, Benchmark };

struct Export {
  std::size_t trials = 0; ///< 0 if nothing matched.
  std::string text;
  std::map<std::string, std::string> files; ///< For a library, by name, in place of a text.
};

} // namespace tiletune::inline tuner_export
