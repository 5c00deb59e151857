#include "report/Details.h"

#include "core/Text.h"
#include "report/Findings.h"
#include "report/Thinning.h"
#include "results/LaunchFacts.h"
#include "results/Queries.h"
#include "results/Rows.h"
#include "results/Verification.h"

#include <map>

namespace tiletune::inline report {
namespace {

constexpr std::size_t longestText = 2000;
constexpr std::size_t mostSamples = 100;
/// With this many bytes per trial, every trial shows its samples. Otherwise only finalists do.
constexpr std::size_t bytesWithSamples = 1000;

/// Makes the rows that page/model.js unpacks.
class RowMaker {
public:
  RowMaker(Database &database, const StudyScan &scan, bool allSamples)
      : database(database), scan(scan), allSamples(allSamples),
        details(database.sql(),
                "SELECT t.time_us, t.low_us, t.high_us, t.date, r.git_commit, t.stage, "
                "t.reason, t.note, t.duplicate_of, t.coverage, t.blocks_run, t.verification, "
                "t.launches "
                "FROM trials AS t JOIN runs AS r ON r.id = t.run WHERE t.id = ?") {
    std::uint32_t count = 0;
    for (const ScannedTrial &trial : scan.trials)
      tries.push_back(count += trial.outcome == Status::Checked ? 0 : 1);
  }

  Json make(std::size_t index) {
    const ScannedTrial &trial = scan.trials[index];
    Json values = Json::array();
    for (const ScannedParameter &parameter : scan.parameters) {
      const std::uint32_t choice = parameter.choices[index];
      values.push_back(choice == 0 ? Json() : Json(parameter.values[choice]));
    }
    details.reset();
    details.bind(1, trial.id);
    details.executeStep();
    RowReader row(details);
    const Estimate time{Micros(row.real()), Micros(row.real()), Micros(row.real())};
    return Json::array({trial.id, tries[index], nameOf(trial.status), std::move(values),
                        trial.status == Status::Ok ? timeToJson(time) : Json(), row.text(),
                        row.text().substr(0, 10), extrasOf(trial, row)});
  }

private:
  /// The fields that only some trials have.
  Json extrasOf(const ScannedTrial &trial, RowReader &row) {
    Json extras = Json::object();
    for (const char *name : {"stage", "reason", "note"})
      if (const std::string text = row.text(); !text.empty())
        extras[name] = abbreviate(text, longestText);
    if (const RowId original = row.integer(); original != 0)
      extras["original"] = {{"id", original},
                            {"status", nameOf(trial.outcome)},
                            {"time", rounded(trial.time.value_or(Micros()).count())}};
    const Trial checked{.status = trial.status, .coverage = row.real(), .blocksRun = row.real()};
    if (isPartialPass(checked))
      extras["blocks"] = describeBlocks(checked);
    // Without this key the page takes a pass for one of an earlier check, or of an import.
    if (const std::string level = row.text(); !level.empty())
      extras["verification"] = level;
    if (const std::vector<std::string> lines = describeLaunchFacts(row.text()); !lines.empty())
      extras["launches"] = lines;
    if (trial.time && trial.screeningTime != *trial.time)
      extras["screening"] = rounded(trial.screeningTime.count());
    if (trial.retimed)
      extras["retimed"] = true;
    if (trial.status == Status::Ok && (allSamples || trial.retimed))
      addSamples(trial.id, extras);
    return extras;
  }

  /// Adds the samples that the trial's time comes from.
  void addSamples(RowId trial, Json &extras) {
    const std::vector<double> times = decidingSamples(database, trial);
    if (times.empty())
      return;
    const std::size_t shown = std::min(times.size(), mostSamples);
    extras["sampleCount"] = times.size();
    for (std::size_t i = 0; i < shown; ++i)
      extras["samples"].push_back(rounded(times[i * times.size() / shown], 5));
  }

  Database &database;
  const StudyScan &scan;
  bool allSamples;
  std::vector<std::uint32_t> tries;
  SQLite::Statement details;
};

} // namespace

Json detailStudy(Database &database, const ListedStudy &listed, ByteBudget &budget) {
  const StudyScan scan = scanStudy(database.sql(), listed.study.id);
  Json details = findingsOf(scan, listed.validConfigs);
  details["exactMaps"] = false;
  details["trials"] = Json::array();
  if (!budget.take(details))
    return {};

  RowMaker maker(database, scan, budget.left() >= scan.trials.size() * bytesWithSamples);
  std::map<std::size_t, Json> rows;
  const std::array pinned = {listed.study.winner, listed.defaultTrial};
  details["exactMaps"] = offerTrials(scan, pinned, [&](std::size_t index) {
    Json row = maker.make(index);
    return budget.take(row) && rows.emplace(index, std::move(row)).second;
  });
  for (auto &[index, row] : rows)
    details["trials"].push_back(std::move(row));
  return details;
}

} // namespace tiletune::inline report
