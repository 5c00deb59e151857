#include "tuner/loop/Summary.h"

#include "tuner/loop/Finals.h"

#include <algorithm>
#include <regex>

namespace tiletune {

std::string gistOf(std::string_view message) {
  static const std::regex place(R"(^[^ ]*:\d+:\d+: )");
  static const std::regex number(R"(-?\d+(\.\d+)?(e[-+]?\d+)?)");
  const std::string line(message.substr(0, std::min<std::size_t>(message.find('\n'), 400)));
  std::smatch match;
  const std::string kept = std::regex_search(line, match, place) ? match.str() : "";
  return kept + std::regex_replace(line.substr(kept.size()), number, "#");
}

Summary summarize(const TrialIndex &index, Study study,
                  const std::optional<Config> &defaultConfig) {
  Summary summary{
      .study = std::move(study), .tried = index.trials().size(), .reused = index.reused()};
  std::map<std::pair<Status, std::string>, ReasonGroup> groups;
  for (const auto &[config, trial] : index.trials()) {
    ++summary.statuses[trial.status];
    if (trial.reason.empty())
      continue;
    ReasonGroup &group = groups[{trial.status, gistOf(trial.reason)}];
    if (group.count++ == 0)
      group.example = trial;
  }
  for (auto &[gist, group] : groups)
    summary.reasons.push_back(std::move(group));
  std::ranges::sort(summary.reasons, std::greater(), [](const ReasonGroup &group) {
    return std::pair(group.count, -group.example.id);
  });

  if (const Trial *best = findBest(index, summary.study.winner)) {
    summary.best = *best;
    summary.ties = findTies(index, *best);
  }
  if (const Trial *trial = defaultConfig ? index.find(*defaultConfig) : nullptr) {
    summary.defaultTrial = *trial;
    summary.defaultOriginal = index.original(*trial);
  }
  return summary;
}

} // namespace tiletune
