#pragma once

#include "core/Json.h"

#include <vector>

namespace tiletune {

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

} // namespace tiletune
