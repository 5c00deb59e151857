#include "tests/gpu/check/Trials.h"

#include "core/Json.h"
#include "results/Queries.h"
#include "results/TrialJson.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <map>

namespace tiletune {
namespace {

namespace fs = std::filesystem;

template <typename T>
T valueOr(const Json &object, const char *key, const T &fallback) {
  return object.contains(key) && !object[key].is_null() ? object[key].get<T>() : fallback;
}

TrialFacts factsOf(const Json &trial) {
  const auto settings = [&](const char *key) {
    return describe(parseBindings(dumpJson(trial.at(key))));
  };
  TrialFacts facts{.name = fmt::format("{} [{}]", settings("config"), settings("problem")),
                   .status =
                       parseStatus(trial.at("status").get<std::string>()).value_or(Status::Crashed),
                   .reason = valueOr<std::string>(trial, "reason", ""),
                   .time = Micros(valueOr(trial, "time_us", 0.0))};
  if (const auto note = valueOr<std::string>(trial, "note", "");
      note.find("not reproduced") != std::string::npos) {
    facts.crashedOnce = true;
    facts.reason = note;
  }
  for (const Json &launch : valueOr(trial, "launches", Json::array()))
    facts.sectorsPerRequest.push_back({valueOr(launch, "load_sectors_per_request", 0.0),
                                       valueOr(launch, "store_sectors_per_request", 0.0)});
  return facts;
}

/// The database also has the trials of a run that ended early, and those demoted in the finals.
std::vector<TrialFacts> storedTrials(const fs::path &path) {
  std::vector<TrialFacts> trials;
  Database database(path, Database::Mode::Read);
  forEachTrial(database, {},
               [&](const TrialReport &report) { trials.push_back(factsOf(toJson(report))); });
  return trials;
}

Words tuneCommand(const StepContext &step, const Case &subject, const Words &mode) {
  fs::path space = subject.file;
  // Any other payload is lowered as it stands.
  if (space.extension() == ".mlir" && subject.kind != "framework") {
    space = step.folder / subject.file.filename().replace_extension(".json");
    writeFile(space, dumpJson({{"payload", subject.file.string()}}));
  }
  return Words{program("tune")} + mode + Words{"--space", space, "--target", "cuda", "--json"} +
         subject.options;
}

std::string countStatuses(const std::vector<TrialFacts> &trials) {
  std::map<Status, int> counts;
  for (const TrialFacts &trial : trials)
    ++counts[trial.status];
  Words parts;
  for (const auto &[status, count] : counts)
    parts.push_back(fmt::format("{} {}", count, nameOf(status)));
  return parts.empty() ? "no trial" : fmt::format("{}", fmt::join(parts, " + "));
}

std::string firstWarning(const std::string &errors) {
  const std::size_t start = errors.find("warning: ");
  return start == std::string::npos ? ""
                                    : "; " + errors.substr(start, errors.find('\n', start) - start);
}

} // namespace

bool TrialFacts::passed() const {
  return !crashedOnce &&
         (status == Status::Ok || status == Status::Checked || status == Status::Duplicate);
}

bool TrialFacts::isFault() const {
  // The limits that can be known are checked before the launch.
  const bool driverRefused = status == Status::OverLimit && reason.starts_with("launching");
  return crashedOnce || driverRefused ||
         (!passed() && status != Status::Rejected && status != Status::OverLimit);
}

std::string TrialFacts::describe() const {
  return fmt::format("{}{}{}", nameOf(status), reason.empty() ? "" : ": ", reason);
}

TuneResult runTune(StepContext &step, const Case &subject, const Words &mode,
                   const std::string &database) {
  TuneResult result{.database = step.folder / (database + ".db")};
  const Seconds start = steadyNow();
  try {
    result.command = step.run(tuneCommand(step, subject, mode) + Words{"--db", result.database});
  } catch (const Line &) {
    // A run that is cut off may have met a fault before.
    result.trials = storedTrials(result.database);
    if (subject.kind != "hazard" && std::ranges::any_of(result.trials, &TrialFacts::isFault))
      step.report(judge(result));
    throw;
  }
  result.elapsed = steadyNow() - start;
  result.trials = storedTrials(result.database);
  return result;
}

TuneResult runUnderTool(StepContext &step, const Case &subject, const Words &tool) {
  TuneResult result{step.run(tool + tuneCommand(step, subject, {"check", "--profile"}))};
  // The tool may write to the same stream, before and after.
  const std::string &text = result.command.output;
  const std::size_t start = std::min(text.find('{'), text.size());
  const Json output = Json::parse(text.substr(start, text.rfind('}') + 1 - start), nullptr, false);
  for (const Json &problem : valueOr(output, "results", Json::array()))
    for (const Json &trial : valueOr(problem, "trials", Json::array()))
      result.trials.push_back(factsOf(trial));
  return result;
}

Line judge(const TuneResult &result) {
  const std::string counts = countStatuses(result.trials);
  if (const auto fault = std::ranges::find_if(result.trials, &TrialFacts::isFault);
      fault != result.trials.end())
    return {Verdict::Failed,
            fmt::format("{}; first {}, for {}", counts, fault->describe(), fault->name)};
  if (!result.command.status.succeeded() ||
      std::ranges::none_of(result.trials, &TrialFacts::passed))
    return {Verdict::Failed, fmt::format("{}; {}", counts, result.command.describe())};
  return {Verdict::Passed, counts + firstWarning(result.command.errors)};
}

TuneResult requirePass(TuneResult result) {
  if (judge(result).verdict != Verdict::Passed)
    throw judge(result);
  return result;
}

} // namespace tiletune
