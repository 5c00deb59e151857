#include "results/merge/StudyMerge.h"

#include "core/Json.h"
#include "results/Import.h"
#include "results/Rows.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace tiletune::inline results {
namespace {

Estimate timeOf(const Row &trial) {
  return {Micros(trial.real("time_us")), Micros(trial.real("low_us")),
          Micros(trial.real("high_us"))};
}

/// A screening time is the lucky one of many, so it has to beat a retimed one clearly.
bool leads(const Row &trial, const Row &rival) {
  if (trial.has("finals") == rival.has("finals"))
    return trial.real("time_us") < rival.real("time_us");
  return trial.has("finals") ? !clearlyFaster(timeOf(rival), timeOf(trial))
                             : clearlyFaster(timeOf(trial), timeOf(rival));
}

class StudyMerge {
public:
  StudyMerge(MergeContext &context, const Row &study)
      : context(context), ours(context.ours), theirStudy(study),
        theirRecords(loadRecords(context.theirs, study.id())) {}

  void run() {
    findOrAddStudy();
    merged = mergeTrials(context, study.id(), ourRecords, theirRecords);
    mergeVersion();
    mergeChecks();
    for (const char *column :
         {"bytes", "flops", "floor_us", "copy_rate", "recipe", "measurement_key", "least_read",
          "least_written", "least_flops", "footprint", "flops_type", "peak_read", "peak_write",
          "peak_copy", "peak_flops", "fusion_groups"})
      study[column] = study.has(column) ? study[column] : theirStudy[column];
    if (!study.has("default_trial") || (isNewer && theirStudy.has("default_trial")))
      study["default_trial"] = merged.find(theirStudy["default_trial"]);
    if (merged.anyTaken || isNewer)
      chooseWinner();
    if (study.integer("awaits_finals") != 0)
      context.result.awaitingFinals.insert(study.text("space"));
    ours.update("studies", study);
  }

private:
  bool isImported() const { return theirStudy.text("source") == "imported"; }

  /// Recordings that are described alike, but differ in a time, are kept apart.
  bool contradicts() const {
    return std::ranges::any_of(theirRecords, [&](const auto &entry) {
      const auto found = ourRecords.find(entry.first);
      const Row &trial = entry.second.trial;
      return found != ourRecords.end() &&
             (found->second.trial["status"] != trial["status"] ||
              std::abs(found->second.trial.real("time_us") - trial.real("time_us")) >
                  1e-9 * trial.real("time_us"));
    });
  }

  void findOrAddStudy() {
    const Study description{.space = theirStudy.text("space"),
                            .problem = parseBindings(theirStudy.text("problem")),
                            .device = theirStudy.text("device"),
                            .cache = theirStudy.text("cache"),
                            .threads = static_cast<int>(theirStudy.integer("threads"))};
    for (int ordinal = 0;; ++ordinal) {
      const Cell key = isImported() ? importKey(description, ordinal) : theirStudy["key"];
      const std::vector<Row> found = ours.query("SELECT * FROM studies WHERE key = ?", {key});
      study = found.empty() ? theirStudy : found[0];
      if (found.empty()) {
        study["key"] = key;
        study["winner"] = study["default_trial"] = study["turn"] = study["tuned_at"] = {};
        ours.insert("studies", study);
      }
      ourRecords = loadRecords(ours, study.id());
      if (!isImported() || !contradicts())
        break;
    }
    isNewer = theirStudy["tuned_at"] > study["tuned_at"];
  }

  void setInSpace(const Cell &trial, const Cell &inSpace) {
    ours.query("UPDATE trials SET in_space = ?1 WHERE id = ?2 AND in_space != ?1",
               {inSpace, trial});
  }

  /// The version of the space that was tuned last counts. Only a run can tell whether it allows
  /// the configurations that the other alone has tried.
  void mergeVersion() {
    const Row &older = isNewer ? study : theirStudy;
    const bool differs =
        study.has("turn") &&
        (theirStudy["space_digest"] != study["space_digest"] ||
         (older.has("extra_pins") && theirStudy["extra_pins"] != study["extra_pins"]));
    if (differs && (isNewer || merged.anyTaken))
      context.result.warnings.push_back(fmt::format(
          "'{}' was tuned with other values or constraints in {}; the trials of the earlier "
          "version are kept, and count once the space is tuned again",
          study.text("space"), context.sourceName));
    for (const auto &[key, record] : theirRecords)
      if (isNewer || (differs && !ourRecords.contains(key)))
        setInSpace(merged.find(record.trial["id"]), isNewer ? record.trial["in_space"] : Cell(0));
    if (!isNewer)
      return;
    for (const auto &[key, record] : ourRecords)
      if (differs && !theirRecords.contains(key))
        setInSpace(record.trial["id"], 0);
    for (const char *column : {"space_digest", "space_file", "extra_pins", "tuned_at", "valid"})
      study[column] = theirStudy[column];
    study["turn"] = ours.query("SELECT max(turn) AS turn FROM studies")[0].integer("turn") + 1;
  }

  /// A check holds while its `turn` is its study's.
  void mergeChecks() {
    const std::string sql = "SELECT c.* FROM checks AS c JOIN trials AS t ON t.id = c.trial "
                            "WHERE t.study = ? ORDER BY c.id";
    KnownRows known;
    for (const Row &check : ours.query(sql, {study.id()}))
      known.add(check.without({"id", "turn"}), check.id());
    for (Row &check : context.theirs.query(sql, {theirStudy.id()})) {
      check["run"] = context.runs.at(check.integer("run"));
      check["trial"] = merged.find(check["trial"]);
      if (known.take(check.without({"id", "turn"})) != 0)
        continue;
      const bool holds =
          check["turn"] == theirStudy["turn"] && study["tuned_at"] == theirStudy["tuned_at"];
      check["turn"] = holds ? study["turn"] : Cell(0);
      mergeKernel(context, check["baseline"]);
      mergeKernel(context, check["kernel"]);
      ours.insert("checks", check);
    }
  }

  /// Whether they have gone on from all that we have.
  bool isSuccessor() const {
    return isNewer && std::ranges::all_of(ourRecords, [&](const auto &entry) {
             return theirRecords.contains(entry.first) &&
                    std::ranges::all_of(entry.second.samples, [&](const Row &samples) {
                      return context.sharedRuns.contains(samples.integer("run"));
                    });
           });
  }

  /// A study whose times were all only screened has no winner yet.
  bool hadTimes() const {
    return study.has("winner") || std::ranges::any_of(ourRecords, [](const auto &entry) {
             return entry.second.trial.text("verification") == "screened";
           });
  }

  void chooseWinner() {
    if (isSuccessor()) {
      study["winner"] = {};
      study["awaits_finals"] = theirStudy["awaits_finals"];
    } else if (hadTimes() && study.has("turn") && merged.anyTimeTaken) {
      study["awaits_finals"] = 1;
    }
    const std::string eligible = fmt::format(
        "SELECT * FROM trials AS t WHERE study = ? AND time_us IS NOT NULL AND in_space AND {} ",
        mayWin);
    std::vector<Row> rivals =
        ours.query(eligible + "AND id IN (?, ?) ORDER BY id",
                   {study.id(), study["winner"], merged.find(theirStudy["winner"])});
    if (rivals.empty())
      rivals = ours.query(eligible + "ORDER BY time_us, id LIMIT 1", {study.id()});
    study["winner"] = rivals.empty() ? Cell() : std::ranges::min(rivals, leads)["id"];
  }

  MergeContext &context;
  Tables &ours;
  const Row &theirStudy;
  Row study;
  // As they were before.
  TrialRecords theirRecords;
  TrialRecords ourRecords;
  bool isNewer = false;
  MergedTrials merged;
};

} // namespace

void mergeStudy(MergeContext &context, const Row &study) { StudyMerge(context, study).run(); }

} // namespace tiletune::inline results
