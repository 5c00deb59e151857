#pragma once

// Files of recorded trials: CSV, Kernel Tuner's caches, KTT's JSON and T4.

#include "results/Import.h"

namespace tiletune::inline tuner_formats {

struct ReadOptions {
  std::string timeUnit; ///< For a file that names none.
  std::function<void(const std::string &)> warn = [](const std::string &) {};
};

/// At least one recording, each with at least one trial. The format is told from the contents.
/// Throws an InputError that names the place of the fault.
std::vector<Recording> readRecordFile(const std::filesystem::path &path,
                                      const ReadOptions &options);
/// The same for the text of the file `name`.
std::vector<Recording> parseRecordFile(std::string text, const std::string &name,
                                       const ReadOptions &options);

} // namespace tiletune::inline tuner_formats
