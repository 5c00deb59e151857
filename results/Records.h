#pragma once

// The rows of a database. docs/database.md describes the columns.

#include "core/Outcome.h"
#include "core/Roofline.h"
#include "core/Statistics.h"
#include "core/Value.h"

namespace tiletune::inline results {

using RowId = std::int64_t;

/// One start of `tune`.
struct Run {
  std::string startedAt; ///< Set by the store.
  std::string version;
  std::string command;
  std::string gitCommit; ///< Of the folder that holds the space file; empty outside a repository.
};

/// One problem of one space under one set of conditions. Only its trials are compared.
struct Study {
  RowId id = 0;
  std::string key; ///< A digest of everything but the configuration that could change a result.
  std::string space;
  std::string spaceDigest;
  Bindings problem;
  std::string target;
  std::string device;
  std::string arch;
  std::string driver;
  std::string toolchain;
  std::string cache;
  int threads = 0;
  std::string source = "measured";

  double bytes = 0;
  double flops = 0;
  Micros floor{};      ///< The time of a kernel that does nothing.
  double copyRate = 0; ///< The device's own copy, in bytes read plus written per second.
  RowId winner = 0;
  std::string spaceFile; ///< Its absolute path when it was last tuned; may be empty.
  bool stale = false;    ///< Not stored: whether the space has been edited since.
  /// Not read back: the values, as JSON, that the last run pinned outside the file's lists.
  std::string extraPins;
  int multiprocessors = 0; ///< Those of a GPU; 0 if unknown.
  /// Studies with the same one give the same result for the same code. Empty if it is not known.
  std::string measurementKey;
  /// Not read back: how many valid configurations the space has; 0 if that is only an estimate.
  double validCount = 0;
  Roofline roofline;

  bool isImported() const { return source == "imported"; }
};

/// How thoroughly a trial that passed was verified.
enum class Verification : std::uint8_t {
  Earlier,  ///< By a release with a weaker check; also that of a trial which did not pass here.
  Screened, ///< On the screening datasets, which is not enough for a winner.
  Full,
};

struct Trial {
  RowId id = 0;
  Bindings config;
  Status status = Status::Ok;
  std::string stage;
  std::string reason;
  std::string note;
  RowId duplicateOf = 0;
  std::string kernel;           ///< Its digest; empty if it did not compile.
  std::optional<Estimate> time; ///< Exactly if the status is Ok.
  RowId finals = 0;             ///< The round of retiming that gave `time`; 0 for the screening.
  Seconds timeout{};
  double coverage = 0;
  std::string launches; ///< See LaunchFacts.h.
  double clockMhz = 0;  ///< A GPU's median SM clock during the samples of `time`; 0 if unknown.
  Verification verification = Verification::Earlier;
  /// A sentence for each fault that the test data could not be shown to expose.
  std::vector<std::string> gaps;
  double blocksRun = 0; ///< As in Checked; 0 if unknown.
  std::string metrics;  ///< The kernel's CodeMetrics, as JSON; may be empty.

  /// For a trial that has a time.
  Micros median() const { return time.value_or(Estimate()).median; }
  /// False unless both have a time.
  bool clearlyBeats(const Trial &other) const {
    return time && other.time && clearlyFaster(*time, *other.time);
  }
};

/// A trial with its circumstances.
struct TrialReport {
  Trial trial;
  Study study;
  Run run;
  std::string date;
};

} // namespace tiletune::inline results
