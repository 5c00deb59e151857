#include "tuner/loop/TuningLoop.h"

#include "core/Interrupt.h"
#include "results/Messages.h"
#include "results/Verification.h"
#include "tuner/loop/Dispatch.h"
#include "tuner/loop/Finals.h"

#include <algorithm>

namespace tiletune::inline tuner_loop {
namespace {

void countOutcomes(const TrialIndex &index, Summary &summary) {
  std::map<std::pair<Status, std::string>, ReasonGroup> groups;
  for (const auto &[config, trial] : index.trials()) {
    ++summary.statuses[trial.status];
    summary.screened += awaitsVerification(trial) ? 1 : 0;
    for (const std::string &gap : trial.gaps)
      if (std::ranges::find(summary.gaps, gap) == summary.gaps.end())
        summary.gaps.push_back(gap);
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
}

Summary summarize(const LoopParts &parts, const LoopOptions &options, const Search &search) {
  const TrialIndex &index = search.trials();
  const ValidSet &valid = parts.valid;
  Summary summary{.study = parts.store.study(),
                  .declared = valid.space().declared(),
                  .valid = valid.wholeSize(),
                  .validIsEstimate = !valid.wholeIsCounted(),
                  .shard = valid.shard(),
                  .inShard = valid.size(),
                  .inShardIsEstimate = !valid.isCounted(),
                  .tried = index.trials().size(),
                  .reused = search.reused(),
                  .passed = index.passed(),
                  .isCheck = options.mode == LoopMode::Check};
  countOutcomes(index, summary);
  if (const Trial *trial = options.defaultConfig ? index.find(*options.defaultConfig) : nullptr) {
    summary.defaultTrial = parts.store.report(trial->id);
    summary.defaultOriginal = index.original(*trial);
  }
  if (summary.isCheck) {
    for (const auto &[config, trial] : index.trials())
      summary.verdicts.push_back(parts.store.report(trial.id));
    std::ranges::sort(summary.verdicts, {},
                      [](const TrialReport &report) { return report.trial.id; });
  } else if (const Trial *best = findBest(index, summary.study.winner)) {
    summary.best = parts.store.report(best->id);
    summary.ties = findTies(index, *best);
  }
  return summary;
}

} // namespace

Summary runTuningLoop(const LoopParts &parts, const LoopOptions &options) {
  Search search(parts, options);
  bool interrupted = false;
  try {
    search.resume();
    FullVerification verification(parts, options, search);
    Retiming retiming(parts, options, search, verification);
    search.carryOver();
    verification.verifyScreened();
    (options.pipelined ? dispatchPipelined : dispatchInBatches)(parts.evaluator, options, search,
                                                                verification, retiming);
    // The search may have taken over more of them from an earlier study.
    verification.verifyScreened();
    retiming.finish();
  } catch (const Interrupted &) {
    interrupted = true;
  }
  Summary summary = summarize(parts, options, search);
  summary.interrupted = interrupted;
  summary.stopped = interrupted ? StopReason::Interrupted : search.stopReason();
  // A run that the database answered has not been told of them by a runner.
  for (const std::string &gap : summary.gaps)
    parts.events.warnUnlessRepeated(describeGap(gap));
  return summary;
}

} // namespace tiletune::inline tuner_loop
