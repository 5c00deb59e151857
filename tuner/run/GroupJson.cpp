#include "tuner/run/GroupJson.h"

#include "results/TrialJson.h"

#include <nlohmann/json.hpp>

namespace tiletune::inline tuner_run {

double shareOf(const GroupSummary &group, const Summary &summary) {
  const auto timeOf = [](const GroupSummary &one) {
    return one.best ? one.best->median().count() * static_cast<double>(one.count) : 0;
  };
  double total = 0;
  for (const GroupSummary &other : summary.groups)
    total += timeOf(other);
  return total > 0 ? timeOf(group) / total : 0;
}

Json groupsToJson(const Summary &summary) {
  Json groups = Json::array();
  for (const GroupSummary &group : summary.groups) {
    groups.push_back({{"name", group.name},
                      {"description", group.description},
                      {"count", group.count},
                      {"tried", group.tried},
                      {"trial", group.best ? Json(group.best->id) : Json()},
                      {"time_us", group.best ? Json(group.best->median().count()) : Json()},
                      {"share", shareOf(group, summary)}});
    addShareOfLimit(groups.back(), group.best.value_or(Trial()), group.study);
  }
  return groups;
}

} // namespace tiletune::inline tuner_run
