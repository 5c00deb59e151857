#include "tuner/cli/output/SummaryJson.h"

#include "results/TrialJson.h"
#include "tuner/cli/output/JsonOutput.h"
#include "tuner/run/GroupJson.h"

namespace tiletune::inline tuner_cli {
namespace {

Json trialJson(const std::optional<TrialReport> &report) {
  return report ? toJson(*report) : Json();
}

Json summaryJson(const Summary &summary) {
  Json statuses = Json::object();
  for (const auto &[status, count] : summary.statuses)
    statuses[std::string(nameOf(status))] = count;
  Json ties = Json::array();
  for (const Trial &tie : summary.ties)
    ties.push_back(tie.id);
  Json sources = Json::array();
  for (const auto &[study, trials] : summary.warmStart)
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
      {"strategy", nameOf(summary.strategy)},
      {"warm_start", sources},
      {"copy_gb_per_s", summary.study.copyRate > 0 ? Json(summary.study.copyRate / 1e9) : Json()},
      {"gaps", summary.gaps},
      {"screened", summary.screened},
      {"stopped", nameOf(summary.stopped)}};
  addShareOfLimit(result, summary.best ? summary.best->trial : Trial(), summary.study);
  if (!summary.shard.isWhole())
    result["in_shard"] = countToJson(summary.inShard);
  if (!summary.groups.empty())
    result["groups"] = groupsToJson(summary);
  for (const TrialReport &verdict : summary.verdicts)
    result["trials"].push_back(toJson(verdict));
  return result;
}

} // namespace

Json toJson(const RunReport &report) {
  Json json = {{"space", report.space},
               {"target", nameOf(report.target)},
               {"device", report.device},
               {"results", Json::array()}};
  for (const Summary &summary : report.summaries)
    json["results"].push_back(summaryJson(summary));
  for (const auto &[host, gpu, kernels, losses] : report.runners)
    json["runners"].push_back({{"host", host.empty() ? Json() : Json(host)},
                               {"gpu", gpu ? Json(*gpu) : Json()},
                               {"kernels", kernels},
                               {"losses", losses}});
  return json;
}

} // namespace tiletune::inline tuner_cli
