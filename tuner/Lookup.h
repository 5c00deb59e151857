#pragma once

// The look-up of `tune best`, for programs. docs/using-results.md has an example.

#include "results/Records.h"

#include <filesystem>

namespace tiletune::inline tuner {

/// An empty or zero field matches everything.
struct LookupQuery {
  std::string space;
  Bindings values;    ///< Of the problem. One that names a parameter pins it.
  std::string device; ///< Its whole name, or a part of it.
  std::string target;
  std::string cache;
  int threads = 0;
  /// Whether a problem that was never tuned is answered from the nearest that was.
  bool nearest = false;
  /// The space's file, if it is no longer where it was tuned.
  std::string spaceFile;
};

struct Answer {
  Bindings problem;
  Bindings config;
  /// If not, `config` is valid for `problem`, but has not been run on it.
  bool exact = true;
  /// Whether `config` had to differ from the source's to be valid.
  bool adjusted = false;
  /// The trial that the answer comes from, with its device, its time and its own problem.
  TrialReport source;
};

/// An answer for each problem, device, cache mode and thread count that matches, including those
/// that are stale (`source.study.stale`). Throws InputError or EnvironmentError.
std::vector<Answer> lookUpAll(const std::filesystem::path &path, const LookupQuery &query);

/// The one answer that is not stale, if there is one. Throws InputError if there are several, so
/// that it never chooses a device for the caller.
std::optional<Answer> lookUp(const std::filesystem::path &database, const LookupQuery &query);

} // namespace tiletune::inline tuner
