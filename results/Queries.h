#pragma once

#include "core/Protocol.h"
#include "results/Database.h"
#include "results/Filter.h"

namespace tiletune::inline results {

/// Visits the winners of the current studies: without imported ones, the rows of the `best` view.
void forEachWinner(Database &database, const Filter &filter, const TrialVisitor &visit);
/// Visits up to `most` timed trials of each current study: its winner, then the others by time.
/// Those that were only screened are left out.
void forEachLeader(Database &database, const Filter &filter, std::size_t most,
                   const TrialVisitor &visit);
/// Visits up to `most` trials of each study of every version: the fastest first, or the oldest if
/// the filter asks for a status that has no time.
void forEachFastest(Database &database, const Filter &filter, std::size_t most,
                    const TrialVisitor &visit);
/// Visits trials of every version of their space, oldest first.
void forEachTrial(Database &database, const Filter &filter, const TrialVisitor &visit);
/// Visits the current studies' trials that are inside their space, study by study.
void forEachCurrentTrial(Database &database, const Filter &filter, const TrialVisitor &visit);
/// Whether each of `values` is in the problem or in the configuration.
bool hasValues(const TrialReport &report, const Bindings &values);
/// Those that `best` answers from, with or without a winner. Only the problem is set against
/// values.
std::vector<Study> currentStudies(Database &database, const Filter &filter);
/// The version of this study's space that was tuned last; its own if none was.
std::string latestDigest(Database &database, const Study &study);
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
/// Those that the trial's time comes from: its last, but for controls.
std::vector<double> decidingSamples(Database &database, RowId trial);
/// The spaces that have trials.
std::vector<std::string> spaceNames(Database &database);

} // namespace tiletune::inline results
