#pragma once

// What the GPU check is to tune and verify, as files/full.txt writes it.

#include <filesystem>
#include <string>
#include <vector>

namespace tiletune {

using Words = std::vector<std::string>;

inline Words operator+(Words first, const Words &second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

/// One line of a plan.
struct Case {
  std::string kind;
  std::string name;           ///< The space with its settings, for the summary.
  std::filesystem::path file; ///< A space file, or MLIR that holds a payload and its schedule.
  Words options;              ///< For `tune`, with the budget.
};

/// The check's own files.
std::filesystem::path filesFolder();

/// `plan` is "full", "hopper", "small" or a file. Spaces are looked for beside it, then among the
/// shipped ones. `extra` options are added to each case, and a budget among them replaces the
/// case's.
std::vector<Case> readPlan(const std::string &plan, const Words &extra);
/// Cases of the kind "speed", from lines that hold a space, a number of seconds and options.
std::vector<Case> readRuns(const std::string &text, const Words &extra);

Words splitAtBlanks(const std::string &text);

} // namespace tiletune
