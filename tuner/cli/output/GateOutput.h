#pragma once

// What `tune regress` and `tune compare` share.

#include "results/Checks.h"
#include "tuner/cli/Options.h"

namespace tiletune {

class GateOutput {
public:
  /// Throws InputError for a bad threshold or file name, before any work is done.
  explicit GateOutput(const Options &options);

  double threshold() const { return fraction; }
  /// Prints it at once.
  void add(const Check &check);
  /// Warns of something that is not checked, here and in each output.
  void leaveOut(const std::string &what);
  /// Writes the JSON and the files that were asked for, and returns the exit status.
  int finish() const;

private:
  const Options &options;
  double fraction;
  std::vector<Check> checks;
  std::vector<std::string> unchecked;
};

} // namespace tiletune
