#pragma once

// What `tune regress` and `tune compare` share.

#include "tuner/cli/Commands.h"
#include "tuner/cli/output/Console.h"

namespace tiletune::inline tuner_cli {

class GateOutput {
public:
  /// Throws InputError for a bad file name, such as one of the `databases`, before any work is
  /// done.
  GateOutput(const GateOptions &options, bool json, const std::vector<std::string> &databases);

  /// Prints each verdict at once.
  EventHandler handler();
  /// Writes the JSON and the files that were asked for, and returns the exit status.
  int finish(const RegressionReport &report) const;

private:
  void print(const Check &check) const;

  bool json;
  std::filesystem::path markdownFile;
  std::filesystem::path junitFile;
  Console console;
};

} // namespace tiletune::inline tuner_cli
