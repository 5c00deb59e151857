#pragma once

#include "core/Process.h"
#include "tests/gpu/check/Plan.h"

#include <functional>

namespace tiletune {

enum class Verdict : std::uint8_t {
  Passed,
  Measured, ///< A figure that has no target.
  Missed,   ///< The results are right, but a target for speed is missed.
  Failed,
  NoTool,     ///< Not run, for want of an optional tool.
  Unfinished, ///< Not run, or not to its end, because of the deadline or a signal.
};

/// One line of the summary. Thrown, it ends its step.
struct Line {
  Verdict verdict;
  std::string detail;
  std::string label; ///< In place of the step's name.
};

struct CommandResult {
  ExitStatus status;
  std::string output;
  std::string errors;

  /// The status with the last line that the command wrote.
  std::string describe() const;
};

/// What a step runs its commands with. All that they write is kept in its folder.
class StepContext {
public:
  struct Limits {
    Seconds own;      ///< Running past this moment fails the step.
    Seconds deadline; ///< Running past this one leaves it unfinished.
  };

  /// `environment` has NAME=VALUE words for every command.
  StepContext(std::filesystem::path folder, Limits limits, Words environment,
              std::function<void(const Line &)> report);

  /// Throws a Line if it runs out of time or a signal arrives.
  CommandResult run(const Words &command);
  /// The same, but it also throws a Line unless the command succeeds.
  CommandResult require(const Words &command);

  /// The database that gathers every timed trial of the part "speed".
  std::filesystem::path sharedDatabase() const { return folder.parent_path() / "tune.db"; }

  const std::filesystem::path folder;
  const std::function<void(const Line &)> report;

private:
  ExitStatus await(Process &process) const;

  Limits limits;
  Words environment;
  int commands = 0;
};

struct Step {
  std::string name;
  std::function<void(StepContext &)> run;
  Seconds limit{90};
};

/// One of tiletune's programs.
std::string program(const std::string &name);
/// The first of `names` on the PATH or in the CUDA Toolkit. Throws a Line if there is none.
std::string findTool(const Words &names);
/// Empty if it cannot be read.
std::string readFile(const std::filesystem::path &path);
void writeFile(const std::filesystem::path &path, const std::string &text);

} // namespace tiletune
