#pragma once

#include "results/merge/Merge.h"
#include "results/merge/Row.h"

namespace tiletune::inline results {

/// One source, on its way into the target. "Ours" are the target's rows, and "theirs" the source's.
struct MergeContext {
  Tables &ours;
  Tables &theirs;
  std::string sourceName;
  std::map<RowId, RowId> runs; ///< Our id for each of theirs.
  std::set<RowId> sharedRuns;  ///< By our ids, those that both had before the merge.
  MergeCounts &counts;
  MergeResult &result;
};

/// A trial, and the occasions on which it was timed.
struct TrialRecord {
  Row trial;
  std::vector<Row> samples;
};

/// A study's trials, by their `config_key`.
using TrialRecords = std::map<std::string, TrialRecord>;

TrialRecords loadRecords(Tables &tables, RowId study);

struct MergedTrials {
  std::map<RowId, RowId> ids; ///< Ours, for each of theirs.
  bool anyTaken = false;      ///< Whether one of their verdicts is ours now.
  bool anyTimeTaken = false;

  /// Our id for theirs; null for null.
  Cell find(const Cell &theirs) const;
};

/// Adds `theirs` to our `study`, which has `ours`. A configuration keeps one trial, with the
/// samples of both, and the `in_space` that it has here.
MergedTrials mergeTrials(MergeContext &context, RowId study, const TrialRecords &ours,
                         TrialRecords theirs);

/// Copies a kernel, if they have it and we do not.
void mergeKernel(MergeContext &context, const Cell &digest);

} // namespace tiletune::inline results
