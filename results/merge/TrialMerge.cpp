#include "results/merge/TrialMerge.h"

#include "core/Interrupt.h"
#include "results/Rows.h"

#include <fmt/format.h>

#include <algorithm>

namespace tiletune::inline results {
namespace {

bool isTimed(const Row &trial) { return trial.has("time_us"); }

/// Of two verdicts on one configuration that were reached apart, the weightier stands. A kernel
/// that has once been wrong is not to be trusted, while other failures may be a machine's.
std::pair<int, double> weightOf(const Row &trial, bool hasSamples) {
  const std::string status = trial.text("status");
  if (status == "wrong_result" || (hasSamples && status == "crashed"))
    return {5, 0};
  const std::map<std::string, int> weights = {
      {"ok", 4}, {"timed_out", 2}, {"checked", 1}, {"duplicate", 0}};
  return {weights.contains(status) ? weights.at(status) : 3,
          trial.real(status == "timed_out" ? "timeout_s" : "coverage")};
}

/// Whether `trial` has passed the full verification with the code that `other` only screened.
bool verifies(const Row &trial, const Row &other) {
  return isTimed(trial) && trial.text("verification") == "full" &&
         other.text("verification") == "screened" && trial["kernel"] == other["kernel"];
}

class TrialMerge {
public:
  TrialMerge(MergeContext &context, RowId study, const TrialRecords &ourRecords,
             TrialRecords theirRecords)
      : context(context), ours(context.ours), study(study), ourRecords(ourRecords),
        theirRecords(std::move(theirRecords)) {}

  MergedTrials run() {
    std::map<RowId, TrialRecord *> inOrder;
    for (auto &[key, record] : theirRecords)
      inOrder[record.trial.id()] = &record;
    for (const auto &[id, record] : inOrder)
      mergeTrial(*record);
    addSamples();
    linkTrials();
    return merged;
  }

private:
  /// Leaves in `theirs` the samples that `mine` lacks.
  void dropKnownSamples(TrialRecord &theirs, const TrialRecord &mine) {
    KnownRows known;
    for (const Row &samples : mine.samples)
      known.add(samples.without({"id", "trial", "phase"}), samples.id());
    std::erase_if(theirs.samples, [&](const Row &samples) {
      const RowId id = known.take(samples.without({"id", "trial", "phase"}));
      if (id != 0)
        sampleIds[samples.id()] = id;
      return id != 0;
    });
  }

  bool supersedes(const Row &trial, const Row &other) const {
    return trial.has("replaces") &&
           !ours.query(fmt::format("SELECT 1 FROM runs AS r, (SELECT ? AS status) AS t "
                                   "WHERE r.id = ? AND instr(?, {})",
                                   verdictName),
                       {other["status"], other["run"], trial["replaces"]})
                .empty();
  }

  /// `theirs` has only the samples that are new.
  bool prevails(const TrialRecord &theirs, bool hadSamples, const TrialRecord &mine) const {
    if (isTimed(theirs.trial) && isTimed(mine.trial))
      return std::ranges::any_of(theirs.samples, isDeciding) &&
             (theirs.trial.has("finals") || !mine.trial.has("finals"));
    if (const bool isLater = supersedes(theirs.trial, mine.trial);
        isLater != supersedes(mine.trial, theirs.trial))
      return isLater;
    return weightOf(theirs.trial, hadSamples) > weightOf(mine.trial, !mine.samples.empty());
  }

  static bool isDeciding(const Row &samples) {
    return samples.text("phase") != "control" && samples.text("phase") != "merged";
  }

  /// Returns whether their verdict takes the place of ours.
  bool settle(TrialRecord &theirs, const TrialRecord &mine) {
    const bool hadSamples = !theirs.samples.empty();
    dropKnownSamples(theirs, mine);
    const bool wins = prevails(theirs, hadSamples, mine);
    const Row &kept = wins ? theirs.trial : mine.trial;
    if (verifies(mine.trial, theirs.trial))
      for (const char *column : {"verification", "gaps"})
        theirs.trial[column] = mine.trial[column];
    const bool gainsVerification = verifies(theirs.trial, mine.trial);
    if (gainsVerification) {
      ours.query("UPDATE trials SET verification = 'full', gaps = ? WHERE id = ?",
                 {theirs.trial["gaps"], mine.trial.id()});
      merged.anyTaken = true;
    }
    const bool changes = wins || gainsVerification || !theirs.samples.empty();
    ++(changes ? context.counts.updated : context.counts.known);
    if (changes && !isTimed(kept) && isTimed(wins ? mine.trial : theirs.trial))
      context.result.warnings.push_back(
          fmt::format("{}: trial {} passed in one database and is {} in the other, which stands",
                      context.sourceName, mine.trial.id(), kept.text("status")));
    for (Row &samples : theirs.samples)
      if (!wins && isDeciding(samples))
        samples["phase"] = "merged";
    theirs.trial["in_space"] = mine.trial["in_space"];
    return wins;
  }

  void mergeTrial(TrialRecord &theirs) {
    throwIfInterrupted();
    Row &trial = theirs.trial;
    const RowId theirId = trial.id();
    trial["run"] = context.runs.at(trial.integer("run"));
    for (Row &samples : theirs.samples)
      samples["run"] = context.runs.at(samples.integer("run"));
    trial["study"] = study;
    const auto mine = ourRecords.find(trial.text("config_key"));
    const bool isNew = mine == ourRecords.end();
    if (isNew) {
      ++context.counts.added;
      Row unlinked = trial;
      unlinked["duplicate_of"] = {};
      ours.insert("trials", unlinked);
      trial["id"] = unlinked.id();
    } else {
      trial["id"] = mine->second.trial.id();
    }
    merged.ids[theirId] = trial.id();
    if (isNew || settle(theirs, mine->second)) {
      taken.push_back(&trial);
      merged.anyTaken = true;
      merged.anyTimeTaken |= isTimed(trial);
      mergeKernel(context, trial["kernel"]);
    }
  }

  /// In their order, by which a winner tells its challengers.
  void addSamples() {
    std::map<RowId, Row> fresh;
    for (auto &[key, record] : theirRecords) {
      for (Row &samples : record.samples) {
        samples["trial"] = record.trial.id();
        fresh.emplace(samples.id(), samples);
      }
    }
    for (auto &[id, samples] : fresh) {
      ours.insert("samples", samples);
      sampleIds[id] = samples.id();
    }
  }

  void linkTrials() {
    for (Row *trial : taken) {
      (*trial)["duplicate_of"] = merged.find((*trial)["duplicate_of"]);
      const auto round = sampleIds.find(trial->integer("finals"));
      (*trial)["finals"] = round == sampleIds.end() ? Cell() : round->second;
      ours.update("trials", *trial);
    }
  }

  MergeContext &context;
  Tables &ours;
  RowId study;
  const TrialRecords &ourRecords;
  TrialRecords theirRecords;
  MergedTrials merged;
  std::vector<Row *> taken;
  std::map<RowId, RowId> sampleIds; ///< Ours, for each of theirs.
};

} // namespace

TrialRecords loadRecords(Tables &tables, RowId study) {
  TrialRecords records;
  for (Row &trial : tables.query("SELECT * FROM trials WHERE study = ?", {study})) {
    throwIfInterrupted();
    TrialRecord &record = records[trial.text("config_key")];
    record.samples =
        tables.query("SELECT * FROM samples WHERE trial = ? ORDER BY id", {trial.id()});
    record.trial = std::move(trial);
  }
  return records;
}

Cell MergedTrials::find(const Cell &theirs) const {
  const auto *id = std::get_if<RowId>(&theirs);
  return id && ids.contains(*id) ? Cell(ids.at(*id)) : Cell();
}

MergedTrials mergeTrials(MergeContext &context, RowId study, const TrialRecords &ours,
                         TrialRecords theirs) {
  return TrialMerge(context, study, ours, std::move(theirs)).run();
}

void mergeKernel(MergeContext &context, const Cell &digest) {
  if (context.ours.query("SELECT 1 FROM kernels WHERE digest = ?", {digest}).empty())
    for (Row &kernel : context.theirs.query("SELECT * FROM kernels WHERE digest = ?", {digest}))
      context.ours.insert("kernels", kernel);
}

} // namespace tiletune::inline results
