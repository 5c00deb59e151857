#include "results/Verification.h"
#include "tuner/formats/T4.h"

#include <nlohmann/json.hpp>

#include <algorithm>

namespace tiletune::inline tuner_formats {
namespace {

std::string_view invalidityOf(const Trial &trial) {
  constexpr auto compilerStages =
      std::to_array<std::string_view>({"parse", "transform", "lower", "codegen", "assemble"});
  Status status = trial.status == Status::OverLimit ? Status::Rejected : trial.status;
  if (status == Status::Crashed &&
      std::ranges::find(compilerStages, trial.stage) != compilerStages.end())
    status = Status::CompileError;
  for (const auto &[word, meaning] : t4Invalidities)
    if (meaning == status)
      return word;
  return "runtime";
}

} // namespace

Json t4Header() {
  return {{"schema_version", "1.0.0"}, {"metadata", {{"timeunit", "milliseconds"}}}};
}

Json t4Result(const TrialReport &report, const Trial &outcome, std::span<const double> samplesUs) {
  const auto &[trial, study, run, date] = report;
  Json runtimes = Json::array();
  Json measurements = Json::array();
  if (outcome.time) {
    for (const double sample : samplesUs)
      runtimes.push_back(sample / 1e3);
    measurements.push_back(
        {{"name", "time"}, {"value", outcome.median().count() / 1e3}, {"unit", "ms"}});
  }
  Json ours = {{"space", study.space},
               {"problem", toJson(study.problem)},
               {"device", study.device},
               {"cache", study.cache},
               {"threads", study.threads},
               {"source", study.source},
               {"study", std::to_string(study.id)},
               {"id", trial.id},
               {"status", nameOf(outcome.status)}};
  if (outcome.time)
    ours["verification"] = verificationNameOf(outcome, study);
  if (!outcome.gaps.empty())
    ours["gaps"] = outcome.gaps;
  if (!outcome.reason.empty())
    ours["reason"] = outcome.reason;
  if (!outcome.metrics.empty())
    ours["metrics"] = Json::parse(outcome.metrics);
  if (trial.duplicateOf != 0)
    ours["duplicate_of"] = trial.duplicateOf;
  return {{"timestamp", date},
          {"configuration", toJson(trial.config)},
          {"objectives", {"time"}},
          {"times", {{"runtimes", runtimes}}},
          {"invalidity", invalidityOf(outcome)},
          {"correctness", outcome.time ? 1 : 0},
          {"measurements", measurements},
          {"tiletune", ours}};
}

} // namespace tiletune::inline tuner_formats
