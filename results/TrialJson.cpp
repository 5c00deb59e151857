#include "results/TrialJson.h"

#include "results/Verification.h"

#include <nlohmann/json.hpp>

namespace tiletune::inline results {
namespace {

template <typename T>
Json orNull(const T &value) {
  return value == T() ? Json() : Json(value);
}

} // namespace

Json toJson(const TrialReport &report) {
  const auto &[trial, study, run, date] = report;
  const Estimate time = trial.time.value_or(Estimate());
  const auto rate = [&](double amount) {
    return time.median.count() > 0 ? orNull(amount / time.median.count() / 1e3) : Json();
  };
  Json json = {{"id", trial.id},
               {"space", study.space},
               {"target", orNull(study.target)},
               {"device", study.device},
               {"problem", toJson(study.problem)},
               {"config", toJson(trial.config)},
               {"status", nameOf(trial.status)},
               {"stage", orNull(trial.stage)},
               {"reason", orNull(trial.reason)},
               {"note", orNull(trial.note)},
               {"duplicate_of", orNull(trial.duplicateOf)},
               {"time_us", trial.time ? Json(time.median.count()) : Json()},
               {"interval_us", trial.time ? Json{time.low.count(), time.high.count()} : Json()},
               {"retimed", trial.finals != 0},
               {"gb_per_s", rate(study.bytes)},
               {"gflop_per_s", rate(study.flops)},
               {"source", study.source},
               {"coverage", trial.coverage},
               {"launches", trial.launches.empty() ? Json() : Json::parse(trial.launches)},
               {"arch", orNull(study.arch)},
               {"cache", orNull(study.cache)},
               {"threads", orNull(study.threads)},
               {"space_digest", study.spaceDigest},
               {"stale", study.stale},
               {"driver", orNull(study.driver)},
               {"toolchain", orNull(study.toolchain)},
               {"date", date},
               {"git_commit", orNull(run.gitCommit)},
               {"clock_mhz", orNull(trial.clockMhz)},
               {"multiprocessors", orNull(study.multiprocessors)},
               {"verification", orNull(verificationNameOf(trial, study))},
               {"gaps", trial.gaps},
               {"blocks_run", orNull(trial.blocksRun)}};
  addShareOfLimit(json, trial, study);
  return json;
}

void addShareOfLimit(Json &json, const Trial &trial, const Study &study) {
  const std::optional<double> share =
      trial.time ? study.roofline.shareAt(trial.median()) : std::nullopt;
  json["share_of_limit"] = share ? Json(*share) : Json();
  json["limit"] = share ? Json(study.roofline.limitName()) : Json();
}

} // namespace tiletune::inline results
