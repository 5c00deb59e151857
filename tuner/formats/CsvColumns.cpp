#include "tuner/formats/CsvColumns.h"

#include "tuner/formats/TimeUnit.h"

#include <algorithm>

namespace tiletune::inline tuner_formats {
namespace {

using Role = CsvColumn::Role;

/// What follows `word` in a heading such as time_ms or "Time (us)": a unit, or nothing.
std::optional<std::string> unitAfter(std::string_view word, const std::string &heading) {
  const std::string folded = foldSpelling(heading);
  if (!folded.starts_with(word) || (folded == "times" && heading.size() == folded.size()))
    return std::nullopt;
  const std::string unit = folded.substr(word.size());
  return unit.empty() || parseTimeUnit(unit) ? std::optional(unit) : std::nullopt;
}

std::optional<std::vector<CsvColumn>> parseKttHeader(const std::vector<std::string> &headings) {
  if (foldSpelling(headings[0]) != "kernelname")
    return std::nullopt;
  std::vector<CsvColumn> columns;
  bool isPastParameters = false;
  for (const std::string &heading : headings) {
    isPastParameters |= foldSpelling(heading) == "maximumworkgroupsize";
    // Parameters are macros. The launch's sizes and NVIDIA's counters have other names.
    const bool isMacro = !heading.empty() && heading.find_first_of(" .") == std::string::npos;
    columns.push_back({heading, isMacro && !isPastParameters ? Role::Parameter : Role::Ignored});
  }
  columns[0].role = Role::Kernel;
  for (const char *word : {"totalduration", "computationduration", "kernelduration"}) {
    for (CsvColumn &column : columns) {
      if (const std::optional<std::string> unit = unitAfter(word, column.heading)) {
        column = {column.heading, Role::Time, *unit};
        return columns;
      }
    }
  }
  if (foldSpelling(headings[1]) != "errormessage")
    return std::nullopt;
  columns[1].role = Role::Error;
  return columns;
}

} // namespace

std::optional<std::vector<CsvColumn>> parseCsvHeader(const std::vector<std::string> &headings) {
  if (headings.size() < 2)
    return std::nullopt;
  std::vector<CsvColumn> columns;
  for (const std::string &heading : headings) {
    // A column without a heading is an index, or nothing.
    columns.push_back({heading, heading.empty() ? Role::Ignored : Role::Parameter});
    if (const std::optional<std::string> unit = unitAfter("time", heading))
      columns.back() = {heading, Role::Time, *unit};
  }
  if (std::ranges::count(columns, Role::Time, &CsvColumn::role) > 0)
    return columns;
  return parseKttHeader(headings);
}

} // namespace tiletune::inline tuner_formats
