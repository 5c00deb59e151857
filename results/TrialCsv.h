#pragma once

#include "core/Json.h"

#include <functional>
#include <vector>

namespace tiletune::inline results {

/// Turns trials' JSON into CSV, with a column for each name of a problem or a configuration. Text
/// that a spreadsheet would take for a formula gets an apostrophe in front.
class TrialCsv {
public:
  /// Every trial must be seen before the header is asked for.
  void learnColumns(const Json &trial);
  std::string header() const;
  std::string row(const Json &trial) const;

private:
  std::vector<std::string> columns;
};

/// Hands its argument each trial's JSON, and can do so again.
using JsonRows = std::function<void(const std::function<void(const Json &)> &)>;

/// Hands `emit` their CSV, piece by piece. Returns how many there were.
std::size_t writeCsv(const JsonRows &rows, const std::function<void(const std::string &)> &emit);

} // namespace tiletune::inline results
