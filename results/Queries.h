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
};

using TrialVisitor = std::function<void(const TrialReport &)>;

/// Visits the rows of the `best` view.
void forEachWinner(Database &database, const Filter &filter, const TrialVisitor &visit);
/// Visits trials of every version of their space, oldest first.
void forEachTrial(Database &database, const Filter &filter, const TrialVisitor &visit);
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
