#include "tuner/cli/output/SummaryJson.h"

#include "results/Queries.h"
#include "results/TrialJson.h"
#include "tuner/cli/output/JsonOutput.h"

namespace tiletune {

Json toJson(const Summary &summary, Database &database) {
  const auto trialJson = [&](const std::optional<Trial> &trial) {
    const std::optional<TrialReport> report = findTrial(database, trial ? trial->id : 0);
    return report ? toJson(*report) : Json();
  };
  Json statuses = Json::object();
  for (const auto &[status, count] : summary.statuses)
    statuses[std::string(nameOf(status))] = count;
  Json ties = Json::array();
  for (const Trial &tie : summary.ties)
    ties.push_back(tie.id);
  Json sources = Json::array();
  for (const auto &[study, trials] : summary.sources)
    sources.push_back({{"problem", toJson(study.problem)},
                       {"device", study.device},
                       {"source", study.source},
                       {"trials", trials}});
  Json result = {
      {"problem", toJson(summary.study.problem)},
      {"device", summary.study.device},
      {"declared", countToJson(summary.declared)},
      {"valid", countToJson(summary.valid)},
      {"valid_is_estimate", summary.validIsEstimate},
      {"tried", summary.tried},
      {"reused", summary.reused},
      {"statuses", statuses},
      {"best", trialJson(summary.best)},
      {"default", trialJson(summary.defaultTrial)},
      {"ties", ties},
      {"strategy", summary.strategy},
      {"warm_start", sources},
      {"copy_gb_per_s", summary.study.copyRate > 0 ? Json(summary.study.copyRate / 1e9) : Json()}};
  if (!summary.shard.isWhole())
    result["in_shard"] = countToJson(summary.inShard);
  for (const Trial &trial : summary.verdicts)
    result["trials"].push_back(trialJson(trial));
  return result;
}

} // namespace tiletune
