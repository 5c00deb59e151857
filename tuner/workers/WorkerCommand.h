#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace tiletune::inline tuner_workers {

/// Where a kind of worker is started.
struct WorkerCommand {
  std::vector<std::string> launcher; ///< Empty for this machine.
  std::string folder;                ///< Of the programs; empty for that of the running one.

  bool isRemote() const { return !launcher.empty(); }
  /// The words that start the worker `program` here, or its relay elsewhere.
  std::vector<std::string> words(const std::string &program) const;
};

/// Splits at blanks, and understands quotes and backslashes as a shell does. Nothing is expanded.
/// Throws InputError, which names `option`, if there is no word or a quote is left open.
std::vector<std::string> splitWords(std::string_view text, std::string_view option);

} // namespace tiletune::inline tuner_workers
