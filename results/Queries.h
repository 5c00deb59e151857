#pragma once

#include "core/Protocol.h"
#include "results/Database.h"
#include "results/Records.h"

namespace tiletune {

/// What to look for. An empty field matches everything.
struct Filter {
  std::string space;
  std::string target;
  std::string cache;
  int threads = 0;
  std::string status;
  Bindings values; ///< Each must be in the problem or in the configuration.
  RowId id = 0;
  std::string studyKey;
  bool imported = false; ///< Whether imported studies count among the current ones.
};

using TrialVisitor = std::function<void(const TrialReport &)>;

/// Visits the winners of the current studies: without imported ones, the rows of the `best` view.
void forEachWinner(Database &database, const Filter &filter, const TrialVisitor &visit);
/// Visits trials of every version of their space, oldest first.
void forEachTrial(Database &database, const Filter &filter, const TrialVisitor &visit);
/// Visits the current studies' trials that are inside their space, study by study.
void forEachCurrentTrial(Database &database, const Filter &filter, const TrialVisitor &visit);
/// The studies of a space that have a timed trial, the latest first.
std::vector<Study> timedStudies(Database &database, const std::string &space);
/// A study's trials, with each duplicate given the time of its original. Of a study with over
/// `most`, the fastest and an even sample of the rest, `most` of each at most.
std::vector<Trial> sampleTrials(Database &database, RowId study, std::int64_t most);
std::optional<TrialReport> findTrial(Database &database, RowId id);
/// The code of a trial that has a time.
Kernel loadKernel(Database &database, const std::string &digest);
Recipe loadRecipe(Database &database, RowId study);
/// Each occasion's phase and times in microseconds, oldest first.
std::vector<std::pair<std::string, std::vector<double>>> loadSamples(Database &database,
                                                                     RowId trial);
/// The spaces that have trials.
std::vector<std::string> spaceNames(Database &database);

} // namespace tiletune
