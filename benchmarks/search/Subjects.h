#pragma once

#include "tuner/loop/Replay.h"

#include <deque>
#include <filesystem>

namespace tiletune {

inline constexpr std::size_t seeds = 20;

/// A recorded space. It is named after its file.
struct Subject {
  Subject(const std::filesystem::path &path, bool isHeldOut, bool keepsMetrics);

  std::string name;
  bool isHeldOut; ///< Whether the search's settings are chosen without it.
  Recording recording;
  RecordedSpace space;
};

/// The files of `folder` whose names end in ".gz". Every third, by name, is held out.
std::deque<Subject> readSubjects(const std::filesystem::path &folder, bool keepsMetrics = true);

struct SubjectRun {
  const Subject *subject;
  ReplayRun run;
};

using HistoryOf = std::function<std::vector<PastRun>(const Subject &, std::size_t seed)>;

/// Replays each subject with each seed, on all CPUs. The runs are in that order.
std::vector<SubjectRun> replayAll(const std::deque<Subject> &subjects, const ReplayOptions &options,
                                  const HistoryOf &historyOf = {});

} // namespace tiletune
