#pragma once

// The commands of `tune`, each with its options. A command returns its exit status.

#include "tuner/export/Export.h"
#include "tuner/run/Options.h"

namespace tiletune::inline tuner_cli {

/// The options of `tune` itself, which may also stand before the name of a command. Each means the
/// same in every command that takes it.
struct SharedOptions {
  TunerOptions tuner;
  TuneOptions tuning;
  /// Their defaults differ between commands, so these are set only if they were given.
  std::optional<Budget> budget;
  std::optional<CacheMode> cache;
  bool json = false;

  std::string database() const { return tuner.database.string(); }
};

struct TuneCommand {
  std::string spaceFile;
  std::optional<CheckMode> check;
  int run(const SharedOptions &shared) const;
};

struct InitCommand {
  std::string payloadFile;
  std::string entry;
  bool force = false;
  int run(const SharedOptions &shared) const;
};

struct ShowCommand {
  enum class Emit : std::uint8_t { Nothing, Ir, Llvm, Ptx, Assembly };
  RowId trial = 0;
  Emit emit = Emit::Nothing;
  std::string reproFolder;
  bool force = false;
  int run(const SharedOptions &shared) const;
};

struct SpaceCommand {
  std::string spaceFile;
  bool list = false;
  std::size_t sample = 0;
  int run(const SharedOptions &shared) const;
};

/// What chooses stored trials, besides the shared options.
struct QueryOptions {
  std::string space;
  std::string spaceFile;
  std::string device;
  std::string status;
  bool imported = false;
};

/// What `best` and `trials` share.
struct ListOptions : QueryOptions {
  std::size_t top = 0;
  bool csv = false;
};

struct BestCommand : ListOptions {
  bool nearest = false;
  int run(const SharedOptions &shared) const;
};

struct TrialsCommand : ListOptions {
  int run(const SharedOptions &shared) const;
};

struct ExportCommand : QueryOptions {
  ExportFormat format = ExportFormat::Csv;
  std::string output; ///< Empty or "-" for stdout.
  bool nearest = false;
  int run(const SharedOptions &shared) const;
};

struct ReportCommand {
  std::string space;
  std::string output = "report.html";
  bool watch = false;
  int run(const SharedOptions &shared) const;
};

/// What `regress` and `compare` share.
struct GateOptions {
  double threshold = RegressOptions().threshold;
  std::string markdownFile;
  std::string junitFile;
};

struct RegressCommand : GateOptions {
  std::string spaceFile;
  bool accept = false;
  int run(const SharedOptions &shared) const;
};

struct CompareCommand : GateOptions {
  std::vector<std::string> databases; ///< The baseline, then the newer one.
  QueryOptions query;
  int run(const SharedOptions &shared) const;
};

struct ImportCommand {
  std::vector<std::string> files;
  std::string space;
  std::string device;
  std::string timeUnit;
  int run(const SharedOptions &shared) const;
};

struct MergeCommand {
  std::vector<std::string> databases;
  int run(const SharedOptions &shared) const;
};

struct ReplayCommand {
  std::string file;
  std::vector<std::string> priors;
  std::string timeUnit;
  std::size_t seeds = 1;
  std::size_t batch = 1;
  double noise = 0;
  int run(const SharedOptions &shared) const;
};

struct DoctorCommand {
  static int run(const SharedOptions &shared);
};

} // namespace tiletune::inline tuner_cli
